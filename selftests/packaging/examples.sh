#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests that the programs in the manual's pages print what the pages say.

. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/support/devices.sh"

prints_as_told()
{
	local told

	told=$(grep -oP '^It prints \x60wd_pci-0 \K[^\x60]+' "$top/Documentation/user/$1.md")
	same "$WD_DEVICE $told" "$("$build/selftests/examples/$1")"
}

for device in "${devices[@]}"; do
	for page in libwda threads programs graphs; do
		tap_run "$device.the_example_in_$page" on_device "$device" jobs prints_as_told "$page"
	done
done
tap_end
