#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Runs the subjects jobs and sva, and wd check, on a kernel with pages of 64 KiB.
. "$(dirname "$0")/../support/tap.sh"

test_a_page_has_64_kib()
{
	same 65536 "$(WD_NO_BUILD='' "$top/qemu/wd-vm" --timeout 300 --pages 64K getconf PAGESIZE)"
}

test_doorbells_that_share_a_page_are_refused()
{
	WD_NO_BUILD='' "$top/qemu/wd-vm" --timeout 300 --pages 64K \
		--qemu -global --qemu wda.doorbell-stride=4096 sh -c 'ls /sys/class/uacce; dmesg' >out
	grep -x wd_soft-0 out
	lacks -x wd_pci-0 out
	grep "a page would hold several queues' doorbells" out
}

test_the_jobs_and_the_matrix_pass()
{
	MAKEFLAGS='' WD_TEST_LOGS=$PWD/logs make -C "$top" test ARCH=arm64 FLAVOUR=64k \
		ONLY='jobs sva wd_check' | tee out
	grep -x '[1-9][0-9]* passed, 0 failed, 0 skipped' out
}

tap_main
