#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Runs zswap over Linux's iaa_crypto. It has a guest of its own, since zswap keeps the driver.
. "$(dirname "$0")/../support/tap.sh"

# shellcheck disable=SC2317
in_guest()
{
	local group=/sys/fs/cgroup/zswap

	echo deflate-iaa >/sys/module/zswap/parameters/compressor
	echo 1 >/sys/module/zswap/parameters/enabled
	mkswap /dev/ram0
	swapon /dev/ram0
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "$group"
	(echo 0 >"$group/cgroup.procs" && cp text /dev/shm)
	# It fails when nothing is left to reclaim.
	echo '64M swappiness=max' >"$group/memory.reclaim" || true
	grep '^zswap\(ped\)\? ' "$group/memory.stat" >figures
	cp /dev/shm/text restored
}

test_pages_are_compressed_and_come_back()
{
	seq 300000 >text
	"$top/qemu/wd-vm" --timeout 300 --device iaa --trace trace \
		bash -ec "$(declare -f in_guest); in_guest"
	cmp text restored
	cat figures
	awk '{ size[$1] = $2 } END {
		exit !(size["zswapped"] > 1000000 && size["zswap"] < 0.8 * size["zswapped"]) }' figures
	grep -m 1 '^sva_translate .* access w .* device accelerator0' trace
}

tap_main
