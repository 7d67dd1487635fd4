# SPDX-License-Identifier: MIT

build/lib/libwdmodel.so.0: $(call objects,lib/model/*.c) lib/model/libwdmodel.map

all: build/lib/libwdmodel.so
