# SPDX-License-Identifier: MIT

# It has a private copy of libwd's error.c, and so does not need that library.
build/lib/libwdmodel.so.0: $(call objects,lib/model/*.c lib/wd/error.c) lib/model/libwdmodel.map

all: build/lib/libwdmodel.so
