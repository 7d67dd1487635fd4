# SPDX-License-Identifier: MIT

# libwda looks for it below its own directory.
JIT := $(BUILD)/lib/warpdrive/wd-jit
TOOLS := $(BUILD)/bin/wd $(BUILD)/bin/wdcc $(JIT)

$(BUILD)/bin/wd: $(call objects,tools/wd/*.c tools/wd/check/*.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) -lmnl -lz -o $@

# VERSION comes from debian/changelog.
WD_VERSION_FLAG = -DWD_VERSION='"$(VERSION)"'
$(BUILD)/obj/tools/wd/help.o: debian/changelog
$(BUILD)/obj/tools/wd/help.o: OWN_FLAGS = $(WD_VERSION_FLAG)
tidy-program/tools/wd/help.c sparse-program/tools/wd/help.c: LINT_FLAGS += $(WD_VERSION_FLAG)

WDCC_FLAGS := -isystem $(LLVM)/include -DLLVM_BIN='"$(LLVM)/bin"'
$(BUILD)/obj/tools/wdcc/%.o $(BUILD)/obj/tools/jit/%.o: OWN_FLAGS := $(WDCC_FLAGS)
LLVM_LIBS := $(if $(WD_ARCH),,-L$(LLVM)/lib) -lLLVM-19

$(JIT): $(call objects,tools/jit/*.c engine/rv/decode.c engine/rv/compressed.c)
	$(call say,LD)
	$(LINK) $^ $(LLVM_LIBS) -o $@

# wdcc finds all of these from its own place.
WDCC_FILES := $(BUILD)/include $(addprefix $(BUILD)/lib/wdcc/,unit.ld builtins.o libgcc.a) \
	      $(LIBRARIES) $(JIT)

$(BUILD)/bin/wdcc: $(call objects,tools/wdcc/*.c tools/wdcc/split/*.c) $(WDCC_FILES)
	$(call say,LD)
	$(LINK) $(filter $(BUILD)/obj/%,$^) $(LLVM_LIBS) -o $@

$(BUILD)/include:
	mkdir -p $(@D)
	ln -sfnr include $@

$(BUILD)/lib/wdcc/unit.ld: tools/wdcc/unit.ld
	install -D -m 644 $< $@

# $(eval $(call with_wdcc,TARGETS))
define with_wdcc
$(1): private override CC := $(WDCC)
$(1): build/bin/wdcc $(BUILD)/bin/wdcc
endef
