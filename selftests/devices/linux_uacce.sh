#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests our devices beside Linux's own uacce, in a guest that has loaded that first.
. "$(dirname "$0")/../support/tap.sh"

uacce=$build/guest/linux-release/drivers/misc/uacce/uacce.ko
ours=$build/modules/release

[ "${1:-}" = --in-guest ] ||
	exec "$top/qemu/wd-vm" --timeout 600 --no-modules --module "$uacce" \
		--module "$build/selftests/modules/release/wd_uacce.ko" --module "$ours/warpdrive.ko" \
		--module "$ours/wd_pci.ko" --module "$ours/wd_soft.ko" "$top/selftests/devices/linux_uacce.sh" --in-guest

our_core_takes_its_own_class_and_says_so_once()
{
	same 'wd_uacce-0' "$(echo /sys/class/uacce/* | xargs basename -a)"
	same 'wd_pci-0 wd_soft-0' "$(echo /sys/class/warpdrive/* | xargs basename -a | xargs)"
	same 1 "$(dmesg | grep -c 'warpdrive: .*/sys/class/warpdrive')"
}

libwd_finds_the_devices_of_both_classes()
{
	same 'NAME wd_uacce-0 wd_pci-0 wd_soft-0' "$(wd list | cut -d' ' -f1 | xargs)"
}

libwd_drives_the_in_tree_device()
{
	same 'wd_uacce-0 84' "$("$build/selftests/linux_uacce" 42)"
}

cdi_has_the_nodes_of_both_classes()
{
	same '/dev/uacce/wd_pci-0 /dev/uacce/wd_soft-0 /dev/wd_pci-0 /dev/wd_soft-0 /dev/wd_uacce-0' \
		"$(wd cdi | grep -oP '"path": "\K[^"]+' | LC_ALL=C sort -u | xargs)"
}

runs_a_job()
{
	local jobs=/sys/class/warpdrive/$1/stats/jobs before

	before=$(<"$jobs")
	same "$(sha256sum <"$top/README.md")" "$(wd -d "$1" sha256 <"$top/README.md")"
	(($(<"$jobs") > before))
}

libwda_passes_over_a_device_that_is_not_wda()
{
	exits 1 wd -d wd_uacce-0 crc32
	same 'cbf43926  -' "$(printf 123456789 | wd crc32)"
}

with_own_class_uacce_can_be_loaded_later()
{
	within 30 rmmod wd_soft wd_pci
	within 30 rmmod warpdrive wd_uacce uacce
	insmod "$ours/warpdrive.ko" own_class=1
	insmod "$ours/wd_soft.ko"
	insmod "$uacce"
	runs_a_job wd_soft-0
}

tap_run_each our_core_takes_its_own_class_and_says_so_once libwd_finds_the_devices_of_both_classes \
	    libwd_drives_the_in_tree_device libwda_passes_over_a_device_that_is_not_wda \
	    cdi_has_the_nodes_of_both_classes
for device in wd_soft-0 wd_pci-0; do
	tap_run $device.runs_a_job runs_a_job $device
done
for device in wd_uacce-0 wd_soft-0; do
	tap_run $device.passes_wd_check wd check $device
done
tap_run_each with_own_class_uacce_can_be_loaded_later
tap_end
