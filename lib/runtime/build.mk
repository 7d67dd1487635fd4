# SPDX-License-Identifier: MIT

RUNTIME := $(BUILD)/lib/libwdrt.so.0 $(BUILD)/lib/wdcc/builtins.o $(BUILD)/lib/wdcc/libgcc.a

DEVICE_FLAGS = --target=riscv64-linux-gnu -march=rv64g -mabi=lp64d -mno-relax -mno-strict-align \
		-O2 -fPIE -fno-builtin -ffp-contract=off -ffunction-sections \
		-fno-asynchronous-unwind-tables -fno-stack-protector
DEVICE_BESIDE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
DEVICE_FLAGS += -DWDRT_BESIDE_$(DEVICE_BESIDE)
DEVICE_CC = $(LLVM)/bin/clang $(DEVICE_FLAGS)
DEVICE_OBJ := $(BUILD)/obj/lib/runtime/device
DEVICE_GLIBC := /usr/riscv64-linux-gnu/lib
# These sources are compiled for the CPU too, into libwda.
SHARED_DEVICE_OBJECTS := $(patsubst lib/runtime/%.c,$(DEVICE_OBJ)/%.o, \
			   $(wildcard lib/runtime/grid/*.c lib/runtime/graph/*.c))
WDRT_IMAGE := $(DEVICE_OBJ)/image
WDRT_FLAGS := -DWDRT_IMAGE='"$(WDRT_IMAGE)"'

$(DEVICE_OBJ)/%.o: lib/runtime/device/%.c Makefile lib/runtime/build.mk | packages-build
	$(call say,RV64)
	$(DEVICE_CC) $(BASE_FLAGS) $(WARNINGS) -MMD -MP -c $< -o $@

$(SHARED_DEVICE_OBJECTS): $(DEVICE_OBJ)/%.o: lib/runtime/%.c Makefile lib/runtime/build.mk \
			  | packages-build
	$(call say,RV64)
	$(DEVICE_CC) $(BASE_FLAGS) $(WARNINGS) -MMD -MP -c $< -o $@

# This lets the linker inline each function into its entry point.
$(SHARED_DEVICE_OBJECTS): private DEVICE_FLAGS += -flto
$(DEVICE_OBJ)/grid-calls.o $(DEVICE_OBJ)/machine.o: private DEVICE_FLAGS += -flto

# A unit has no libm to call.
$(DEVICE_OBJ)/complex.o: private DEVICE_CC += -fbuiltin

$(BUILD)/lib/wdcc/builtins.o: $(addprefix $(DEVICE_OBJ)/,complex.o memory.o int128.o) | packages-build
	$(call say,LD)
	$(LLVM)/bin/ld.lld -r $^ -o $@

$(BUILD)/lib/wdcc/libgcc.a: | packages-build
	$(call say,LN)
	ln -sf "$$(realpath -e "$$($(DEVICE_CC) -print-libgcc-file-name)")" $@

$(WDRT_IMAGE).ld: lib/runtime/image.lds | packages-build
	$(call say,CPP)
	$(DEVICE_CC) -E -P -x assembler-with-cpp $< -o $@

# device/arm64-math.c has the wrappers.
WRAPPED_aarch64 := exp expf exp10f pow powf sinf cosf tanf sincosf __ieee754_exp __ieee754_expf

# Relaxation would make use of gp.
$(WDRT_IMAGE): $(WDRT_IMAGE).ld $(call objects,lib/runtime/device/*.c) $(SHARED_DEVICE_OBJECTS) \
	       $(BUILD)/lib/wdcc/libgcc.a | packages-build
	$(call say,LD)
	$(LLVM)/bin/ld.lld -T $< -pie --no-dynamic-linker --no-relax -z norelro --gc-sections \
		--discard-locals --strip-debug $(WRAPPED_$(DEVICE_BESIDE):%=--wrap=%) $(filter-out $<,$^) \
		$(DEVICE_GLIBC)/libm.a $(DEVICE_GLIBC)/libc.a -o $@

# Link-time optimisation would part the embedded image from the code that names it.
$(BUILD)/obj/lib/runtime/load.o: private OWN_FLAGS := $(LIBRARY_FLAGS) -fno-lto $(WDRT_FLAGS)
$(BUILD)/obj/lib/runtime/load.o: $(WDRT_IMAGE)

$(BUILD)/lib/libwdrt.so.0: $(call objects,lib/runtime/*.c) lib/runtime/libwdrt.map $(BUILD)/lib/libwda.so \
			| packages-build
# It needs no run path, since libwda loads it. With one, valgrind reports an error in the loader.
$(BUILD)/lib/libwdrt.so.0: private OWN_LIBS := -L$(BUILD)/lib -lwda -lm -Wl,-z,nodelete
