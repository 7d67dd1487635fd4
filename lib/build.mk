# SPDX-License-Identifier: MIT

LIBRARIES := build/lib/libwd.so build/lib/libwarpdrive.so build/lib/libwda.so

LIBWDA_SOURCES := $(wildcard lib/common/*.c lib/wda/*/*.c lib/runtime/grid/*.c lib/runtime/graph/*.c) $(ENGINE_SOURCES)

# UADK installs libwd.so and libwd.so.2. So programs link with our libwd as -lwarpdrive,
# and our libwd.so is never installed.
build/lib/libwarpdrive.so: build/lib/libwd.so.0
	ln -sf $(<F) $@

build/lib/libwd.so.0: $(call objects,lib/wd/*.c lib/common/descriptor.c) lib/wd/libwd.map
build/lib/libwda.so.0: $(call objects,$(LIBWDA_SOURCES)) lib/wda/libwda.map build/lib/libwd.so
# nodelete, because threads that outlive a dlclose() still have its destructor.
build/lib/libwda.so.0: private OWN_LIBS := -Lbuild/lib -lwd -lnettle -lz \
	-Wl,-rpath,'$$ORIGIN' -Wl,-z,nodelete

# A job's path crosses several files; see HOT_PATH.
LIBRARY_FLAGS := -fPIC -flto -flto-partition=one -fno-semantic-interposition -fno-plt
build/obj/lib/%.o: OWN_FLAGS := $(LIBRARY_FLAGS)

# Link-time optimisation cannot see what its assembly refers to.
build/obj/lib/wda/offload/frame-x86_64.o: OWN_FLAGS := -fPIC
# A C++ exception may pass through a kernel.
build/obj/lib/wda/offload/plain-call.o: OWN_FLAGS := -fPIC -fexceptions

build/lib/%.so.0:
	$(call say,LD)
	$(LINK) $(LIBRARY_FLAGS) -shared -Wl,-soname,$(@F),-z,defs \
		-Wl,--version-script=$(filter %.map,$^) \
		$(filter %.o,$^) $(OWN_LIBS) -o $@

build/lib/%.so: build/lib/%.so.0
	ln -sf $(<F) $@
