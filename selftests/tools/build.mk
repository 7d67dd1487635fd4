# SPDX-License-Identifier: MIT

CHECK_ADAPTERS := $(patsubst selftests/tools/%.c,build/selftests/%.so, \
		    $(wildcard selftests/tools/wd_check/*.c))

build/obj/selftests/tools/wd_check/%.o: OWN_FLAGS := -fPIC

$(CHECK_ADAPTERS): build/selftests/%.so: build/obj/selftests/tools/%.o build/lib/libwd.so
	$(call say,LD)
	$(LINK) -shared $< -Lbuild/lib -lwd -o $@

need/adapters: $(ADAPTERS) $(CHECK_ADAPTERS) ;
