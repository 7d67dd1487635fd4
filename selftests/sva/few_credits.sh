#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the PCI device with only the 32 outstanding page requests that AMD's IOMMU driver grants.
# shellcheck disable=SC2317
top=$(realpath "$(dirname "$0")/../..")
. "$top/selftests/support/tap.sh"

# The allocation is at offset 12 of the PRI capability, which follows those of ATS and PASID.
test_linux_has_granted_32()
{
	same 32 "$(od -An -tu4 -j$((0x11c)) -N4 /sys/class/uacce/wd_pci-0/device/config | xargs)"
}

# A device that stalls has no PRI, and keeps to its own limit.
[ "$arch" != arm64 ] || unset test_linux_has_granted_32

# passes PROGRAM OPTION...
passes()
{
	WD_TEST_DEVICES=pci "$build/selftests/$1" "${@:2}" | tee out
	grep -E '^# Totals: pass:[1-9][0-9]* fail:0 xfail:0 xpass:0 skip:0' out
}

test_slow_pages_of_one_user_leave_credits_for_another()
{
	passes stuck_page -t one_user_s_many_slow_pages_leave_room_for_another_s_faults
}

slow_test_every_wait_for_a_page_ends_well()
{
	passes stuck_page -T starting_a_queue_on_another_device_holds_up_nobody_else
}

# Those two tests expect groups of 64 pages.
slow_test_every_kind_of_memory_works()
{
	passes memory -T untouched_pages_are_faulted_in_by_the_device \
		-T the_device_asks_for_one_group_of_pages_ahead
}

[ "${1:-}" != --in-guest ] || tap_main
options=()
[[ -z ${ALL:-} || ${FLAVOUR:-release} == release ]] || options+=(--debug)
exec "$top/qemu/wd-vm" --timeout 1800 --env ALL "${options[@]}" \
	--qemu -global --qemu sva-device.page-requests=32 \
	"$top/selftests/sva/few_credits.sh" --in-guest </dev/null
