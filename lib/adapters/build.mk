# SPDX-License-Identifier: MIT
#
# Each C file here is an adapter for "wd check". It needs no run path, since wd has loaded libwd.

ADAPTERS := $(patsubst %.c,$(BUILD)/%.so,$(wildcard lib/adapters/*.c))

$(ADAPTERS): $(BUILD)/%.so: $(BUILD)/obj/%.o $(BUILD)/lib/libwd.so
	$(call say,LD)
	$(LINK) $(LIBRARY_FLAGS) -shared -Wl,-z,defs $< -L$(BUILD)/lib -lwd -o $@

all: $(ADAPTERS)
