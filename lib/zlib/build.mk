# SPDX-License-Identifier: MIT

SHIM := $(BUILD)/lib/libwdz.so

$(BUILD)/lib/libwdz.so.0: $(call objects,lib/zlib/*.c lib/common/interruptions.c) \
		       lib/zlib/libwdz.map $(BUILD)/lib/libwda.so
$(BUILD)/lib/libwdz.so.0: private OWN_LIBS := -L$(BUILD)/lib -lwda -lz -Wl,-rpath,'$$ORIGIN' -Wl,-z,nodelete

all: $(SHIM)
