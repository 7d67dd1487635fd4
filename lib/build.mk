# SPDX-License-Identifier: MIT

LIBRARIES := $(BUILD)/lib/libwd.so $(BUILD)/lib/libwarpdrive.so $(BUILD)/lib/libwda.so

LIBWDA_SOURCES := $(wildcard lib/common/*.c lib/wda/*/*.c lib/runtime/grid/*.c lib/runtime/graph/*.c) $(ENGINE_SOURCES)

# UADK installs libwd.so and libwd.so.2. So programs link with our libwd as -lwarpdrive,
# and our libwd.so is never installed.
$(BUILD)/lib/libwarpdrive.so: $(BUILD)/lib/libwd.so.0
	ln -sf $(<F) $@

$(BUILD)/lib/libwd.so.0: $(call objects,lib/wd/*.c lib/common/descriptor.c) lib/wd/libwd.map
$(BUILD)/lib/libwda.so.0: $(call objects,$(LIBWDA_SOURCES)) lib/wda/libwda.map $(BUILD)/lib/libwd.so
# nodelete, because threads that outlive a dlclose() still have its destructor.
$(BUILD)/lib/libwda.so.0: private OWN_LIBS := -L$(BUILD)/lib -lwd -lisal -lnettle -lz \
	-Wl,-rpath,'$$ORIGIN' -Wl,-z,nodelete

# A job's path crosses several files; see HOT_PATH.
LIBRARY_FLAGS := -fPIC -flto -flto-partition=one -fno-semantic-interposition -fno-plt
$(BUILD)/obj/lib/%.o: OWN_FLAGS := $(LIBRARY_FLAGS)

# Link-time optimisation cannot see what their assembly refers to.
$(call objects,lib/wda/offload/frame-*.c): OWN_FLAGS := -fPIC
# A C++ exception may pass through a kernel.
$(BUILD)/obj/lib/wda/offload/plain-call.o: OWN_FLAGS := -fPIC -fexceptions

$(BUILD)/lib/%.so.0:
	$(call say,LD)
	$(LINK) $(LIBRARY_FLAGS) -shared -Wl,-soname,$(@F),-z,defs \
		-Wl,--version-script=$(filter %.map,$^) \
		$(filter %.o,$^) $(OWN_LIBS) -o $@

$(BUILD)/lib/%.so: $(BUILD)/lib/%.so.0
	ln -sf $(<F) $@
