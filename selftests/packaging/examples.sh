#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2317
#
# The programs in the manual's pages print what the pages say, on both devices.

top=$(realpath "$(dirname "$0")/../..")
# shellcheck source=tap.sh
. "$top/selftests/support/tap.sh"

prints_as_told()
{
	local device told

	told=$(grep -oP '^It prints \x60wd_pci-0 \K[^\x60]+' "$top/Documentation/user/$1.md")
	for device in wd_soft-0 wd_pci-0; do
		same "$device $told" "$(WD_DEVICE=$device "$top/build/selftests/examples/$1")"
	done
}

for page in libwda threads programs graphs; do
	tap_run "$page" prints_as_told "$page"
done
tap_end
