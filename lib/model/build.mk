# SPDX-License-Identifier: MIT

# It has a private copy of libwd's error.c, and so does not need that library.
$(BUILD)/lib/libwdmodel.so.0: $(call objects,lib/model/*.c lib/wd/error.c) lib/model/libwdmodel.map

all: $(BUILD)/lib/libwdmodel.so
