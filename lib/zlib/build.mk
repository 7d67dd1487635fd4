# SPDX-License-Identifier: MIT

SHIM := build/lib/libwdz.so

build/lib/libwdz.so.0: $(call objects,lib/zlib/*.c lib/common/interruptions.c) \
		       lib/zlib/libwdz.map build/lib/libwda.so
build/lib/libwdz.so.0: private OWN_LIBS := -Lbuild/lib -lwda -lz -Wl,-rpath,'$$ORIGIN' -Wl,-z,nodelete

all: $(SHIM)
