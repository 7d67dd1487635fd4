#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the patches to the SMMUv3 in other settings than wd-vm's own, and which devices the core
# admits behind it.
. "$(dirname "$0")/../support/tap.sh"

vm()
{
	"$top/qemu/wd-vm" --timeout 300 --log log "$@"
}

# works OPTION...: the PCI device restores a file, from and to untouched pages.
works()
{
	vm "$@" "$build/samples/roundtrip" wd_pci-0 "$top/README.md" out | tee figures
	cmp "$top/README.md" out.restored
	grep 'inflate .* [1-9][0-9]* device page faults' figures
}

# is_refused REASON OPTION...
is_refused()
{
	vm "${@:2}" wd list >out 2>err
	same 'NAME wd_soft-0' "$(cut -d' ' -f1 out | xargs)"
	grep "wd_pci .*no shared virtual addressing: $1" log
	grep "wd_pci cannot use .*$1" err
}

test_a_fault_is_a_stall_that_linux_resumes()
{
	works --trace trace
	grep -m 1 '^smmuv3_stall .* ssid=0x[1-9a-f]' trace
	grep -m 1 '^smmuv3_end_stall .* retry=1' trace
	grep -m 1 '^smmuv3_atc_inv .* ssv=1' trace
}

test_a_device_cannot_read_execute_only_memory()
{
	vm --module "$build/selftests/modules/release/wd_no_el0.ko" "$build/selftests/smmuv3" | tee out
	grep '^# Totals: pass:2 fail:0 xfail:0 xpass:0 skip:0' out
}

test_a_device_that_cannot_stall_is_refused()
{
	is_refused 'the device cannot stall, and the IOMMU has not enabled page requests' \
		--qemu -global --qemu sva-device.stall=off
}

# The guest powers off as soon as the command has ended, while its process is still bound.
test_no_unbind_follows_the_smmu_s_shutdown()
{
	vm --module "$build/selftests/modules/release/wd_slow_off.ko" \
		wd -d wd_pci-0 sha256 "$top/README.md"
	grep 'wd_slow_off: the wait is over' log
	lacks 'CMD_SYNC timeout' log
}

slow_test_firmware_s_word_is_not_enough()
{
	local ours=$build/modules/release

	is_refused "the IOMMU does not report the device's page faults" \
		--qemu -global --qemu arm-smmuv3.stall=off --no-modules \
		--module "$build/selftests/modules/release/wd_claim_stall.ko" \
		--module "$ours/warpdrive.ko" --module "$ours/wd_pci.ko" --module "$ours/wd_soft.ko"
}

slow_test_a_cpu_with_wider_addresses_than_the_smmu_s_is_refused()
{
	is_refused "no IOMMU can walk this CPU's page tables" --qemu -cpu --qemu neoverse-n1
}

slow_test_a_linear_table_of_context_descriptors_works()
{
	works --qemu -global --qemu arm-smmuv3.ssidsize=8
}

slow_test_substreams_work_while_other_dma_bypasses_translation()
{
	works --append iommu.passthrough=1
	lacks 'without notice' log
}

slow_test_a_device_whose_ats_stays_off_is_refused()
{
	is_refused 'the IOMMU has not enabled ATS' --qemu -global --qemu arm-smmuv3.ats=off
}

# As for a hot-plugged device, the probe then has no address space to try a binding with.
slow_test_a_device_that_a_kernel_thread_probed_is_refused_at_its_first_start()
{
	local ours=$build/modules/release

	vm --qemu -global --qemu arm-smmuv3.ats=off --no-modules --module "$ours/warpdrive.ko" \
		--module "$ours/wd_pci.ko async_probe=1" bash -c '
		until [ -e /dev/uacce/wd_pci-0 ]; do sleep 0.1; done
		! wd -d wd_pci-0 sha256 /dev/null && ! wd -d wd_pci-0 sha256 /dev/null && wd list' 2>err
	grep 'wd_pci-0.*[Nn]o such device' err
	grep 'wd_pci cannot use .*the IOMMU has not enabled ATS' err
	same 1 "$(grep -c 'no shared virtual addressing: the IOMMU has not enabled ATS' log)"
}

tap_main
