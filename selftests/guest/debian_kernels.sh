#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the builds for Debian's own kernels. ALL=1 also runs the installed suite on
# Debian's 6.12 and 6.1.
# shellcheck disable=SC2317
top=$(realpath "$(dirname "$0")/../..")
. "$top/selftests/support/tap.sh"

series=() programs=()
if [ -n "${ALL:-}" ]; then
	series=(6.12 6.1)
	mapfile -t programs < <(sed 's/^warpdrive://' "$build/kselftest/kselftest-list.txt" |
		grep -vxE 'allocation_failures|device_selection|iommu|large_jobs|code_patching|local')
fi

the_kernel_is_debian_s()
{
	[[ $(uname -r) == "$1".*-amd64 ]]
}

wd_list_says_why_the_pci_device_is_missing()
{
	same 'NAME wd_soft-0' "$(wd list 2>err | cut -d' ' -f1 | xargs)"
	grep 'wd_pci cannot use 0000:.*no shared virtual addressing: this kernel has it switched off' err
}

# It runs in the guest's working directory, whose files have real writeback. The tests that need the
# PCI device must be skipped with that reason. Guard pages need Linux 6.13, and threads in the
# owner's process 6.10.
passes_on_the_software_device()
{
	local without=()

	[[ $(uname -r) != 6.1.* ]] || without=(-F own_threads)
	env -C "$shared" "$build/kselftest/warpdrive/$1" -T guard_pages -V host -V local \
		-V local_job -V local_thread -V local_program "${without[@]}" | tee out
	grep -E '^# Totals: pass:[1-9][0-9]* fail:0 xfail:0 xpass:0' out
	lacks -P 'SKIP(?! there is no device wd_pci-0)' out
}

if [ "${1:-}" = --in-guest ]; then
	tap_count=$3 shared=$PWD
	tap_run "$2.the_kernel_is_debian_s" the_kernel_is_debian_s "$2"
	tap_run "$2.wd_list_says_why_the_pci_device_is_missing" wd_list_says_why_the_pci_device_is_missing
	tap_run "$2.wd_check" wd check wd_soft-0
	for program in "${programs[@]}"; do
		tap_run "$2.$program" passes_on_the_software_device "$program"
	done
	exit $tap_failed
fi

# built_for DIRECTORY MACHINE SERIES
built_for()
{
	local module

	for module in "$build/stock/$1"/{warpdrive,wd_soft,wd_pci}.ko; do
		readelf -h "$module" | grep "Machine: .*$2"
		PATH=$PATH:/usr/sbin:/sbin modinfo -F vermagic "$module" | grep "^$3\."
	done
	lacks -i warning "$build/stock/$1/log"
}

a_kernel_that_cannot_be_booted_is_named()
{
	exits 125 "$top/qemu/wd-vm" --kernel missing true
	grep 'cannot read the kernel missing' err
	exits 125 "$top/qemu/wd-vm" --kernel "$top/README.md" true
	grep 'is not an installed kernel' err
}

tap_run the_modules_build_for_6.1 built_for 6.1-amd64 X86-64 6.1
tap_run the_modules_build_for_arm64 built_for 6.12-arm64 AArch64 6.12
tap_run_each a_kernel_that_cannot_be_booted_is_named
for one in "${series[@]}"; do
	"$top/qemu/wd-vm" --kernel "$one" --append secretmem.enable=1 --env ALL --timeout 7200 \
		"$top/selftests/guest/debian_kernels.sh" --in-guest "$one" "$tap_count" </dev/null || tap_failed=1
	((tap_count += 3 + ${#programs[@]}))
done
tap_end
