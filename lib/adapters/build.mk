# SPDX-License-Identifier: MIT
#
# Each C file here is an adapter for "wd check". It needs no run path, since wd has loaded libwd.

ADAPTERS := $(patsubst %.c,build/%.so,$(wildcard lib/adapters/*.c))

$(ADAPTERS): build/%.so: build/obj/%.o build/lib/libwd.so
	$(call say,LD)
	$(LINK) $(LIBRARY_FLAGS) -shared -Wl,-z,defs $< -Lbuild/lib -lwd -o $@

all: $(ADAPTERS)
