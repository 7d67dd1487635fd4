# SPDX-License-Identifier: MIT
#
# Builds the programs in selftests/manifest. A subject's own build.mk has what is special to it.

# Only the tests take the debug kernel by default.
TEST_FLAVOUR := $(if $(filter file,$(origin FLAVOUR)),debug,$(FLAVOUR))
PLAIN_FLAVOUR := $(subst debug,release,$(TEST_FLAVOUR))

HARNESS := -isystem $(BUILD)/guest/linux-source/tools/testing/selftests
# The harness's macros compare signed with unsigned.
TEST_FLAGS := $(HARNESS) -Wno-sign-compare
TEST_LIBS := -lcrypto -lmnl -lz -lm
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

$(BUILD)/obj/selftests/%.o: OWN_FLAGS := $(TEST_FLAGS)
$(call objects,$(shell find selftests -name '*.c')): $(BUILD)/guest/linux-source.id | packages-test

sanitized = $(patsubst %.c,$(BUILD)/obj/sanitized/%.o,$(wildcard $(1)))

$(BUILD)/obj/sanitized/%.o: %.c $(BUILD)/guest/linux-source.id | packages-test
	$(call say,CC)
	$(COMPILE) $(SANITIZERS) -I. $(if $(filter selftests/%,$<),$(TEST_FLAGS)) -c $< -o $@

# A file that wdcc compiles, once more with nothing offloaded.
$(BUILD)/obj/cpu/%.o: %.c | packages-build
	$(call say,CC)
	$(COMPILE) -Wno-psabi -ffp-contract=off -c $< -o $@

$(BUILD)/obj/selftests/%.a:
	$(call say,AR)
	rm -f $@
	$(AR) rcs $@ $^

# sparse cannot read all of these.
WDCC_TEST_SOURCES := $(wildcard selftests/support/work/*.c selftests/offload/support/*.c)

TEST_SUPPORT := $(call objects,selftests/support/*.c)
$(BUILD)/obj/selftests/work.a: $(call objects,selftests/support/work/*.c)
$(eval $(call with_wdcc,$(call objects,selftests/support/work/*.c)))

# $(call program_COMPILER,PROGRAM,SOURCES)
define program_cc
$(1): $(call objects,$(2)) $(TEST_SUPPORT) $(LIBRARIES)
endef

define program_wdcc
$(1): $(call objects,$(2)) $(TEST_SUPPORT) $(BUILD)/obj/selftests/work.a | $(RUNTIME)
$(call with_wdcc,$(1) $(call objects,$(2)))
WDCC_TEST_SOURCES += $(wildcard $(2))
endef

define program_asan
$(1): $(call sanitized,$(2) selftests/support/data.c selftests/engine/support/*.c $(ENGINE_SOURCES)) \
	| $(JIT)
$(1): private OWN_FLAGS := $(SANITIZERS)
$(1): private OUR_LIBS := -lisal -lnettle
endef

# $(call manifest_row,SUBJECT,PROGRAM,COMPILER,NEEDS), where the needs include the places.
define manifest_row
tests needs/$(1) needs/$(2): $(addprefix need/,$(4)) | packages-test
.PHONY: needs/$(1) needs/$(2)
ifneq ($(3),-)
tests needs/$(1) needs/$(2): $(BUILD)/selftests/$(2)
TEST_PROGRAMS += $(BUILD)/selftests/$(2)
$(call program_$(3),$(BUILD)/selftests/$(2),$(addprefix selftests/$(1)/$(2),.c /*.c /kernels/*.c))
endif
# The tests of DSA would reconfigure a real one.
ifneq ($(and $(wildcard selftests/$(1)/$(2).c),$(if $(filter asan dsa_%,$(3) $(4)),,yes)),)
KSELFTESTS += $(BUILD)/selftests/$(2)
endif
endef

comma := ,
LEFT_OUT := $(if $(WD_ARCH),native) $(filter-out $(ARCH),arm64)
manifest_words = $(if $(filter $(LEFT_OUT),$(1)),, \
		   $(call manifest_row,$(word 1,$(1)),$(word 2,$(1)),$(word 3,$(1)),$(filter-out -, \
		     $(wordlist 4,$(words $(1)),$(1)))))
$(foreach row,$(shell sed -E '/^(\#|$$)/d; s/:[a-z]+//g; s/ +/,/g' selftests/manifest), \
	$(eval $(call manifest_words,$(subst $(comma), ,$(row)))))

$(TEST_PROGRAMS):
	$(call say,LD)
	$(LINK) -rdynamic $(filter %.o,$^) $(filter %.a,$^) $(OUR_LIBS) $(OWN_LIBS) $(TEST_LIBS) -o $@

# SUBJECT/plugins/NAME.c is a shared object that a test loads.
PLUGIN_SOURCES := $(wildcard selftests/*/plugins/*.c)
plugin = $(patsubst %.c,$(BUILD)/selftests/%.so,$(notdir $(1)))
PLUGINS := $(call plugin,$(PLUGIN_SOURCES))
$(foreach source,$(PLUGIN_SOURCES),$(eval $(call plugin,$(source)): $(call objects,$(source))))
$(call objects,$(PLUGIN_SOURCES)): private OWN_FLAGS := -fPIC
WDCC_PLUGINS := $(filter selftests/offload/% selftests/programs/%,$(PLUGIN_SOURCES))
$(eval $(call with_wdcc,$(foreach source,$(WDCC_PLUGINS), \
	$(call plugin,$(source)) $(call objects,$(source)))))

$(PLUGINS):
	$(call say,LD)
	$(LINK) -shared $(filter %.o,$^) -o $@

$(BUILD)/selftests/interleave: $(BUILD)/obj/selftests/runner/interleave.o
	$(call say,LD)
	$(LINK) $< -o $@

$(patsubst %,$(BUILD)/selftests/modules/%/.built,release debug 64k): $(BUILD)/selftests/modules/%/.built: \
		$(wildcard selftests/support/modules/*) $(BUILD)/modules/%/.built
	$(call say,KBUILD)
	$(call kbuild,$(BUILD)/guest/linux-$*,selftests/support/modules,$(@D)) \
		KBUILD_EXTRA_SYMBOLS=$(CURDIR)/$(BUILD)/modules/$*/Module.symvers
	touch $@

# The words of the manifest. Each has an empty recipe, so that the first rule does not apply to it.
need/%: $(BUILD)/selftests/% ;
need/host need/native need/arm64: ;
need/direct: $(if $(WD_ARCH),need/release) ;
need/local: all $(BUILD)/selftests/counters.so $(if $(WD_ARCH),need/release) ;
need/release need/alone need/dsa_release: guest-$(PLAIN_FLAVOUR) $(BUILD)/selftests/interleave ;
need/debug need/dsa_debug need/fault-injection: guest-$(TEST_FLAVOUR) $(BUILD)/selftests/interleave ;
need/modules: $(patsubst %,$(BUILD)/selftests/modules/%/.built,$(PLAIN_FLAVOUR) $(TEST_FLAVOUR)) ;
need/qemu: guest-qemu ;
need/wd: $(BUILD)/bin/wd ;
need/product: all ;
need/man: man ;
need/installation: for-libs for-dev for-tools ;
need/kselftest: kselftest ;
need/ynl: $(BUILD)/guest/linux-source.id ;

# This name is not in the manifest, and the runner says so.
needs/%:
	selftests/run --check $*

test-build: $(if $(ONLY),$(addprefix needs/,$(subst -,_,$(ONLY))),tests)

test: test-build
	WD_NO_BUILD=1 FLAVOUR=$(TEST_FLAVOUR) LLVM=$(LLVM) selftests/run $(ONLY)

kselftest: $(KSELFTESTS) $(PLUGINS)
	selftests/runner/install $(BUILD)/kselftest $(KSELFTESTS)

.PHONY: tests test-build test kselftest
