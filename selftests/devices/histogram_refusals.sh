#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests that the kernel's log names the field or the capability for which a device is refused.
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/devices/histogram/variants.sh"

spoil=$top/selftests/devices/histogram_refusals/spoil.h

test_each_refusal_names_its_cause_and_leaves_nothing_behind()
{
	change_driver spoiled "/^#include <warpdrive.h>/a #include \"$spoil\""
	flavoured_vm --model "$sample/model" --module spoiled/driver/histogram.ko \
		sh -ec 'dmesg -t; ls /sys/class/uacce >devices' >log
	same 'histogram-0 wd_pci-0 wd_soft-0' "$(xargs <devices)"
	grep -B1 '^spoiled: ' log
	same "$(grep -c $'^\tTRY(' "$spoil")" "$(awk '
		sub(/^spoiled: refused: /, "") && index(before, $0) { named++ }
		{ before = $0 }
		END { print named }' log)"
}

tap_main
