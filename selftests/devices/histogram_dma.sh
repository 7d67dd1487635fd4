#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests that a device with rings works, or is refused with the cause, when the IOMMU does not
# translate DMA addresses. The kernel may then give a device a bounce buffer in place of a ring.
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/devices/histogram/variants.sh"

# in_guest SCRIPT WD-VM-OPTION...: the script can use the functions of tap.sh.
in_guest()
{
	flavoured_vm --model "$sample/model" "${@:2}" \
		bash -exc ". '$top/selftests/support/tap.sh'; $1"
}

build_test()
{
	"${cross}gcc" -I"$top/include" "$sample"/{test,adapter}/histogram.c -L"$build/lib" -lwd \
		-o histogram-test
}

# dma_set_mask() would refuse this mask, because the guest's kernel has no ZONE_DMA.
build_small_mask()
{
	change_driver small-mask 's/err = dma_set_mask_and_coherent(.*);/pdev->dma_mask = 0x7fffffff;/'
}

# Most of this guest's memory is beyond the default DMA mask, which has 32 bits.
test_with_passthrough_a_ring_works_unless_its_dma_mask_is_below_32_bits()
{
	build_test
	change_driver no-mask '/dma_set_mask_and_coherent/d'
	build_small_mask
	in_guest "
		same identity \"\$(</sys/class/uacce/wd_pci-0/device/iommu_group/type)\"
		same \"\$(sha256sum '$top/README.md')\" \"\$(wd -d wd_pci-0 sha256 '$top/README.md')\"
		for module in '$driver' no-mask/driver/histogram.ko; do
			insmod \"\$module\"
			timeout 120 ./histogram-test histogram-0
			rmmod histogram
		done
		insmod small-mask/driver/histogram.ko
		[ ! -e /dev/histogram-0 ]
		dmesg | grep 'histogram .*dus_dma needs a DMA mask of at least 32 bits'
	" --memory 6G --append iommu.passthrough=1
}

test_a_device_that_would_get_only_bounce_buffers_is_refused()
{
	in_guest "
		wd list >out 2>err
		lacks 'histogram\|wd_pci' out
		for driver in histogram wd_pci; do
			dmesg | grep \"\$driver .*swiotlb copy of a queue (boot with iommu.passthrough=0)\"
			grep \"\$driver cannot use .*swiotlb copy\" err
		done
	" --module "$driver" --append 'iommu.passthrough=1 swiotlb=force'
}

test_the_advice_to_boot_with_translation_is_right()
{
	build_test
	build_small_mask
	in_guest 'timeout 120 ./histogram-test histogram-0' --module small-mask/driver/histogram.ko \
		--memory 6G --append 'iommu.passthrough=1 swiotlb=force iommu.passthrough=0'
}

tap_main
