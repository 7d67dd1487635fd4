#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Plants a bug in Linux's SMMUv3 driver, and tests that the suite and wd check both catch it. The
# driver then forgets to invalidate a range in the device's ATC, or in the SMMU's own TLB.
. "$(dirname "$0")/../support/tap.sh"

driver=drivers/iommu/arm/arm-smmu-v3/arm-smmu-v3.c
parameters=/sys/module/arm_smmu_v3/parameters

# kbuild prefers a source file in its output directory, so only that one is compiled.
build_planted_kernel()
{
	local source

	source=$(realpath "$build/guest/linux-source")
	cp -a "$build/guest/linux-release/" "$1"
	sed -e '0,/^static bool disable_msipolling;/s//&\nstatic bool drop_atc, drop_tlb;/' \
	    -e '/^module_param(disable_msipolling/a module_param(drop_atc, bool, 0644);' \
	    -e '/^module_param(disable_msipolling/a module_param(drop_tlb, bool, 0644);' \
	    -e '/^static void __arm_smmu_domain_inv_range(/,/^}/{
			/case INV_TYPE_ATS:/a if (drop_atc && size && cur->ssid) break;
			/case INV_TYPE_S1_ASID:/a if (drop_tlb && size && !leaf) break;
		}' "$source/$driver" >"$1/$driver"
	same 5 "$(grep -cE 'drop_(atc|tlb)' "$1/$driver")"
	env -u MAKEFLAGS -u MAKELEVEL -u LLVM -u CC make -s -C "$source" O="$1" -j"$(nproc)" \
		ARCH=arm64 CROSS_COMPILE="$cross" Image
}

# A stale translation can damage the guest, so these are tests that keep their pages.
# both_end_with STATUS
both_end_with()
{
	exits "$1" "$build/selftests/memory" \
		-r memory.pci.an_address_that_is_mapped_anew_is_translated_anew | tee out
	exits "$1" wd check wd_pci-0 --adapter wda \
		--only mapping.a_replaced_one_is_translated_again | tee -a out
}

is_caught()
{
	echo N | tee "$parameters"/drop_*
	echo Y >"$parameters/$1"
	both_end_with 1
	grep '^not ok .*an_address_that_is_mapped_anew' out
	grep '^# .*that mmap had replaced' out
}

if [ "${1:-}" = --in-guest ]; then
	tap_count=1
	tap_run without_the_bug_both_pass both_end_with 0
	tap_run a_dropped_atc_invalidation_is_caught is_caught drop_atc
	tap_run a_dropped_tlb_invalidation_is_caught is_caught drop_tlb
	tap_end
fi

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
tap_run the_bug_can_be_planted build_planted_kernel "$folder/linux"
((tap_failed == 0)) || tap_end
"$top/qemu/wd-vm" --timeout 600 --qemu -kernel --qemu "$folder/linux/$kernel_image" \
	"$top/selftests/sva/dropped_invalidation.sh" --in-guest </dev/null
