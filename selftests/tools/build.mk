# SPDX-License-Identifier: MIT

CHECK_ADAPTERS := $(patsubst selftests/tools/%.c,$(BUILD)/selftests/%.so, \
		    $(wildcard selftests/tools/wd_check/*.c))

$(BUILD)/obj/selftests/tools/wd_check/%.o: OWN_FLAGS := -fPIC

$(CHECK_ADAPTERS): $(BUILD)/selftests/%.so: $(BUILD)/obj/selftests/tools/%.o $(BUILD)/lib/libwd.so
	$(call say,LD)
	$(LINK) -shared $< -L$(BUILD)/lib -lwd -o $@

need/adapters: $(ADAPTERS) $(CHECK_ADAPTERS) ;
