# SPDX-License-Identifier: MIT

SEQUENCES := $(addprefix selftests/zlib/,main.c deflate.c inflate.c whole.c file.c)
STOOD_IN := wda_queue_device wda_run clock_gettime malloc calloc realloc

build/selftests/zlib-sequences: $(call objects,$(SEQUENCES) selftests/zlib/device.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) -lz -o $@

build/selftests/zlib-sequences-host: $(patsubst %.c,build/obj/sanitized/%.o,$(SEQUENCES) \
		selftests/zlib/stand-in.c $(wildcard lib/zlib/*.c)) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(SANITIZERS) $(STOOD_IN:%=-Wl,--wrap=%) $(filter %.o,$^) $(OUR_LIBS) -lz -o $@

needs/zlib-host: build/selftests/zlib-sequences-host build/lib/libwdz.so | packages-test
needs/zlib: build/selftests/zlib-sequences build/lib/libwdz.so guest-release \
	    build/selftests/interleave | packages-test
tests: needs/zlib needs/zlib-host
.PHONY: needs/zlib needs/zlib-host
