# SPDX-License-Identifier: MIT

HARNESS := -isystem build/guest/linux-source/tools/testing/selftests
TEST_PROGRAMS := $(patsubst %.c,build/%,$(wildcard selftests/*.c))
TEST_LIBS := -lcrypto -lmnl -lz

# The harness's macros compare signed with unsigned.
TEST_FLAGS := $(HARNESS) -Wno-sign-compare
build/obj/selftests/%.o: OWN_FLAGS := $(TEST_FLAGS)
$(call objects,selftests/*.c selftests/*/*.c selftests/*/*/*.c): build/guest/linux-source.id | packages-test

$(TEST_PROGRAMS): build/%: build/obj/%.o $(call objects,selftests/support/*.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) $(TEST_LIBS) -o $@

# Programs with kernels. Their support is the CPU's alone.
OFFLOAD_TESTS := $(patsubst selftests/offload/%.c,build/selftests/%,$(wildcard selftests/offload/*.c))
PARTS := build/obj/selftests/offload/parts
PLUGINS := $(addprefix build/selftests/,plugin.so kernels.so constructor.so)

$(eval $(call with_wdcc,$(OFFLOAD_TESTS) $(PLUGINS) \
	$(call objects,selftests/offload/*.c selftests/offload/*/*.c)))

$(OFFLOAD_TESTS): build/selftests/%: build/obj/selftests/offload/%.o \
				     $(call objects,selftests/support/*.c) | $(RUNTIME)
	$(call say,LD)
	$(LINK) -rdynamic $(filter %.o %.a,$^) $(OUR_LIBS) $(TEST_LIBS) -lm -o $@

build/selftests/calls: $(PARTS)/shapes.o build/obj/cpu/selftests/offload/parts/shapes.o \
		       $(PARTS)/other.a build/selftests/plugin.so

$(PARTS)/other.a: $(PARTS)/other.o
	rm -f $@
	$(AR) rcs $@ $^

build/selftests/programs: build/selftests/kernels.so
build/selftests/loader: build/selftests/constructor.so

$(PARTS)/plugin.o $(PARTS)/kernels.o $(PARTS)/constructor.o: private OWN_FLAGS := -fPIC
$(PLUGINS): build/selftests/%.so: $(PARTS)/%.o
	$(call say,LD)
	$(LINK) -shared $< -o $@

# The same source again, with nothing offloaded.
build/obj/cpu/%.o: %.c | packages-build
	$(call say,CC)
	$(COMPILE) -Wno-psabi -ffp-contract=off -c $< -o $@

# The engine on the host, with a body of the tests' own.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
ENGINE_TESTS := $(patsubst %.c,build/%,$(filter-out %/rig.c,$(wildcard selftests/engine/*.c)))
ENGINE_RIG := $(ENGINE_SOURCES) selftests/engine/rig.c \
	      selftests/support/data.c

build/obj/sanitized/%.o: %.c build/guest/linux-source.id | packages-test
	$(call say,CC)
	$(COMPILE) $(SANITIZERS) -I. $(if $(filter selftests/%,$<),$(TEST_FLAGS)) -c $< -o $@

$(ENGINE_TESTS): build/%: build/obj/sanitized/%.o $(ENGINE_RIG:%.c=build/obj/sanitized/%.o)
	$(call say,LD)
	$(LINK) $(SANITIZERS) $^ $(TEST_LIBS) -lnettle -lm -o $@

build/selftests/interleave: build/obj/selftests/runner/interleave.o
	$(call say,LD)
	$(LINK) $< -o $@

build/planted/%/.built: $(wildcard selftests/runner/planted/*) build/guest/linux-%.id
	$(call say,KBUILD)
	$(call kbuild,build/guest/linux-$*,selftests/runner/planted,$(@D))
	touch $@

# Only the tests take the debug kernel unasked.
TEST_FLAVOUR := $(if $(filter file,$(origin FLAVOUR)),debug,$(FLAVOUR))
IN_GUEST := guest-$(TEST_FLAVOUR) build/selftests/interleave
KSELFTESTS := $(TEST_PROGRAMS) $(OFFLOAD_TESTS)

tests: $(IN_GUEST) guest-release $(KSELFTESTS) $(ENGINE_TESTS) needs/vm needs/runner

# needs/NAME builds what one program needs. For a name that has no rule, that is everything.
needs/%: tests ;
$(patsubst build/selftests/%,needs/%,$(filter-out %/large %/deaths %/scale,$(KSELFTESTS))): needs/%: \
		build/selftests/% $(IN_GUEST) ;
$(ENGINE_TESTS:build/selftests/engine/%=needs/engine-%): needs/engine-%: build/selftests/engine/% ;
needs/large needs/deaths needs/scale: needs/%: build/selftests/% guest-release \
		build/selftests/interleave ;
$(addprefix needs/,buffers calls deflate graphs library lifetime programs tool): guest-release
needs/tool needs/watch: $(IN_GUEST) build/guest/linux-source.id | packages-test
TOOL_ON_HOST := $(addprefix needs/tool-,gzip sha256 faults)
$(TOOL_ON_HOST): build/bin/wd | packages-test
needs/wdcc needs/wdcc-options needs/wdcc-builds needs/torture needs/csmith: guest-release | packages-test
needs/vm: guest-release build/selftests/memory build/selftests/bench build/classic/release/.built
needs/runner: $(IN_GUEST) guest-release build/planted/$(TEST_FLAVOUR)/.built \
	      build/planted/release/.built kselftest

test-build: $(if $(ONLY),$(addprefix needs/,$(ONLY)),tests)

test: test-build
	WD_NO_BUILD=1 FLAVOUR=$(TEST_FLAVOUR) LLVM=$(LLVM) selftests/run $(ONLY)

kselftest: $(KSELFTESTS)
	selftests/runner/install build/kselftest $^

.PHONY: tests test-build test kselftest
.PHONY: $(addprefix needs/,large tool watch wdcc wdcc-options wdcc-builds torture csmith vm runner) \
	$(TOOL_ON_HOST)
