#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests jobs on a heap whose tags the CPU checks. The guest's CPU has no memory tagging extension,
# and qemu-user's has.
. "$(dirname "$0")/../support/tap.sh"

copies_on()
{
	same "$1" "$(WD_DEVICE=$1 GLIBC_TUNABLES=glibc.mem.tagging=3 \
		timeout 60 qemu-aarch64 -cpu max -L "$build/root" "$build/selftests/memory_tags")"
}

tap_run the_embedded_device_reaches_tagged_memory copies_on local
tap_run the_cpu_reaches_tagged_memory copies_on host
tap_end
