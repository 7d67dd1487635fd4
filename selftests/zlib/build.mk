# SPDX-License-Identifier: MIT

SEQUENCES := $(addprefix selftests/zlib/,main.c deflate.c inflate.c whole.c file.c long.c refusals.c)
STOOD_IN := wda_open wda_queue_device wda_run clock_gettime malloc calloc

build/selftests/zlib-sequences: $(call objects,$(SEQUENCES) selftests/zlib/device.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) -lz -o $@

build/selftests/zlib-sequences-host: $(patsubst %.c,build/obj/sanitized/%.o,$(SEQUENCES) \
		selftests/zlib/stand-in.c $(wildcard lib/zlib/*.c)) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(SANITIZERS) $(STOOD_IN:%=-Wl,--wrap=%) $(filter %.o,$^) $(OUR_LIBS) -lz -o $@

build/selftests/zlib-situations: build/obj/selftests/zlib/situations.o
	$(call say,LD)
	$(LINK) -rdynamic $< -lz -lseccomp -o $@

build/obj/selftests/zlib/plugin.o: private OWN_FLAGS := -fPIC
build/selftests/zlib-plugin.so: build/obj/selftests/zlib/plugin.o
	$(call say,LD)
	$(LINK) -shared $< -o $@

# Debian has no zlib-ng.
build/zlib-ng/native/.built:
	$(call say,CONDA)
	rm -rf $(@D)
	micromamba create -q -y -p $(abspath $(@D)) --override-channels -c conda-forge --no-deps \
		zlib-ng=2.3.3
	touch $@

build/zlib-ng/libz.so.1: selftests/zlib/zlib-ng.c selftests/zlib/zlib-ng.map \
			 build/zlib-ng/native/.built
	$(call say,LD)
	$(CC) $(BASE_FLAGS) $(WARNINGS) $(CFLAGS) -fPIC -shared $< -L$(@D)/native/lib -lz-ng -o $@ \
		-Wl,-soname,$(@F),-z,defs,-rpath,'$$ORIGIN/native/lib' \
		-Wl,--version-script=$(filter %.map,$^)

needs/zlib-host needs/zlib: $(if $(shell command -v micromamba),build/zlib-ng/libz.so.1)
needs/zlib-host: build/selftests/zlib-sequences-host build/lib/libwdz.so | packages-test
needs/zlib: build/selftests/zlib-sequences build/lib/libwdz.so guest-release \
	    $(addprefix build/selftests/,interleave zlib-situations zlib-plugin.so) | packages-test
tests: needs/zlib needs/zlib-host
.PHONY: needs/zlib needs/zlib-host
