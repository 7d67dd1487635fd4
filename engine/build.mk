# SPDX-License-Identifier: MIT
#
# The engine for a process. Kbuild and qemu/devices/meson.build compile it for the other backends.

ENGINE_SOURCES := $(wildcard engine/*/*.c)

$(BUILD)/obj/engine/%.o: OWN_FLAGS := -fPIC -fno-strict-aliasing -fvisibility=hidden
# Without these, gcc merges the jumps from each instruction to the next into one.
$(BUILD)/obj/engine/rv/run.o: private COMPILE += -fno-gcse -fno-crossjumping
