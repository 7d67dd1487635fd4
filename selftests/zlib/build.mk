# SPDX-License-Identifier: MIT

SEQUENCES := $(filter-out %/device.c %/stand-in.c,$(wildcard selftests/zlib/sequences/*.c))
STOOD_IN := wda_open wda_queue_device wda_run clock_gettime malloc calloc

$(BUILD)/selftests/zlib-sequences: $(call objects,$(SEQUENCES) selftests/zlib/sequences/device.c) \
				$(TEST_SUPPORT) $(LIBRARIES) $(BUILD)/lib/libwdz.so
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) $(TEST_LIBS) -o $@

$(BUILD)/selftests/zlib-sequences-host: $(call sanitized,$(SEQUENCES) lib/zlib/*.c lib/common/interruptions.c \
		selftests/zlib/sequences/stand-in.c) $(LIBRARIES) $(BUILD)/lib/libwdz.so
	$(call say,LD)
	$(LINK) $(SANITIZERS) $(STOOD_IN:%=-Wl,--wrap=%) $(filter %.o,$^) $(OUR_LIBS) -lz -o $@

# This program knows only zlib, and must not be linked with our libraries.
$(BUILD)/selftests/zlib-situations: $(BUILD)/obj/selftests/zlib/preload/situations.o
	$(call say,LD)
	$(LINK) -rdynamic $< -lz -lseccomp -o $@

# Debian has no zlib-ng.
$(BUILD)/zlib-ng/native/.built:
	$(call say,CONDA)
	rm -rf $(@D)
	micromamba create -q -y -p $(abspath $(@D)) --override-channels -c conda-forge --no-deps \
		$(if $(WD_ARCH),--platform linux-aarch64) zlib-ng=2.3.3
	touch $@

$(BUILD)/zlib-ng/libz.so.1: selftests/zlib/zlib-ng/zlib-ng.c selftests/zlib/zlib-ng/zlib-ng.map \
			 $(BUILD)/zlib-ng/native/.built
	$(call say,LD)
	$(CC) $(BASE_FLAGS) $(WARNINGS) $(CFLAGS) -fPIC -shared $< -L$(@D)/native/lib -lz-ng -o $@ \
		-Wl,-soname,$(@F),-z,defs,-rpath,'$$ORIGIN/native/lib' \
		-Wl,--version-script=$(filter %.map,$^)

need/zlib-ng: $(if $(shell command -v micromamba),$(BUILD)/zlib-ng/libz.so.1) ;
