# SPDX-License-Identifier: MIT
#
# Each file goes through checkpatch and through clang-tidy or shellcheck. C goes
# through sparse too, but for the device model, which needs QEMU's headers, and
# the tests of wdcc, which use more of the language than sparse knows.

LINT_DIRECTORIES := .ci bench debian engine include kernel lib packaging qemu samples scripts selftests tools
C_FILES := $(shell find $(LINT_DIRECTORIES) -name '*.[ch]' | sort)
SHELL_FILES := $(shell grep -rlE '^(\#!/bin/(ba)?sh|\# shellcheck shell)' $(LINT_DIRECTORIES) | sort)

MODULE_C := $(filter engine/% kernel/% bench/classic/% selftests/support/modules/% \
		     samples/histogram/driver/%, \
		     $(filter-out engine/jit/% engine/process/%,$(filter %.c,$(C_FILES))))
MODEL_C := $(filter qemu/devices/% qemu/sva/% samples/histogram/model/% \
		    selftests/tools/wd_check/model/%, \
		    $(filter %.c,$(C_FILES)))
PROGRAM_C := $(filter-out $(MODULE_C) $(MODEL_C),$(filter %.c,$(C_FILES)))

LINT_FLAGS := $(BASE_FLAGS) $(HARNESS) -I. $(WDCC_FLAGS) $(WDRT_FLAGS)

lint: lint-checkpatch lint-sparse lint-tidy lint-shell lint-python lint-verilog lint-abi \
      lint-layers lint-netlink
	echo "lint: nothing was found"

# libwdrt is libwda's own, and always of the same release.
lint-abi abi: $(filter-out %/libwdrt.so.0,$(SHARED_OBJECTS)) | packages-lint
	packaging/abi/check $(if $(filter abi,$@),--record) packaging/abi/baseline include $^

lint-layers: $(call objects,$(LIBWDA_SOURCES) lib/wd/*.c)
	scripts/layers $^

lint-netlink netlink: $(BUILD)/guest/linux-source.id | packages-lint
	scripts/netlink $(if $(filter netlink,$@),write,check) $(BUILD)/guest/linux-source

lint-checkpatch: $(addprefix checkpatch/,$(C_FILES))

checkpatch/%: $(BUILD)/guest/linux-source.id
	scripts/checkpatch $*

lint-shell: | packages-lint
	shellcheck -x -P qemu/scripts:selftests/support:selftests/tools/support $(SHELL_FILES)

lint-python: | packages-lint
	/usr/bin/python3 -m flake8 --max-line-length 100 $(LINT_DIRECTORIES)

# The bench is C++, and needs the headers that Verilator writes.
lint-verilog: | packages-lint
	mkdir -p $(BUILD)/lint/verilated
	verilator -Wall --cc --Mdir $(BUILD)/lint/verilated $(wildcard samples/histogram/verilog/*.v)
	scripts/tidy samples/histogram/verilog/bench.cpp -isystem $(BUILD)/lint/verilated \
		-isystem $$(verilator --getenv VERILATOR_ROOT)/include

lint-sparse: $(addprefix sparse-program/,$(filter-out $(WDCC_TEST_SOURCES),$(PROGRAM_C))) \
	     $(BUILD)/modules/release/.built | packages-lint
	scripts/sparse $(call kbuild,$(BUILD)/guest/linux-release,.,$(BUILD)/lint/kernel)
	scripts/sparse $(call kbuild,$(BUILD)/guest/linux-release,bench/classic,$(BUILD)/lint/classic)
	scripts/sparse $(call kbuild,$(BUILD)/guest/linux-release,selftests/support/modules,$(BUILD)/lint/tests) \
		KBUILD_EXTRA_SYMBOLS=$(CURDIR)/$(BUILD)/modules/release/Module.symvers
	scripts/sparse $(call kbuild,$(BUILD)/guest/linux-release,samples/histogram/driver,$(BUILD)/lint/histogram) \
		KBUILD_EXTRA_SYMBOLS=$(CURDIR)/$(BUILD)/modules/release/Module.symvers \
		KCPPFLAGS='-I$(CURDIR)/kernel/include -I$(CURDIR)/include'

# glibc's mutex initialiser has a 0 for a pointer, and the harness an undeclared symbol.
sparse-program/%: $(BUILD)/guest/linux-source.id | packages-build packages-test packages-lint
	cgcc -no-compile -Wsparse-error -Wno-non-pointer-null -Wno-decl $(LINT_FLAGS) $*

# sparse does not know this mode of gcc's.
sparse-program/lib/wda/offload/signals.c: LINT_FLAGS += -D__unwind_word__=__word__

# sparse does not know this builtin.
sparse-program/engine/jit/region.c: LINT_FLAGS += '-D__builtin___clear_cache(start,end)='

# liburing includes both glibc's RWF_ flags and the kernel's, which are spelt differently.
sparse-program/bench/uring.c sparse-program/selftests/sharing/process_controls.c: \
	LINT_FLAGS += -D_BITS_UIO_EXT_H

# glibc takes struct statx from the kernel only with __has_include, which sparse lacks.
sparse-program/qemu/guest/server/%: LINT_FLAGS += -include features.h -include linux/stat.h \
	-D__statx_defined -D__statx_timestamp_defined

lint-tidy: $(addprefix tidy-program/,$(PROGRAM_C)) $(addprefix tidy-module/,$(MODULE_C)) \
	   $(addprefix tidy-model/,$(MODEL_C))

tidy-program/%: $(BUILD)/guest/linux-source.id | packages-build packages-test packages-lint
	scripts/tidy $* $(if $(filter lib/runtime/device/%,$*),$(BASE_FLAGS) $(DEVICE_FLAGS),$(LINT_FLAGS))

tidy-module/%: $(BUILD)/modules/release/.built | packages-lint
	scripts/tidy $* --module

tidy-model/%: guest-qemu | packages-lint
	scripts/tidy $* --model

.PHONY: abi lint lint-abi lint-checkpatch lint-layers lint-python lint-shell lint-sparse lint-tidy \
	lint-verilog lint-netlink netlink
