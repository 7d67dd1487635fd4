#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests that "wd check" passes good devices, and fails bad ones.
. "$(dirname "$0")/../support/tap.sh"

# passes DEVICE LEAST: that many checks ran, and the plan says so.
passes()
{
	local count

	wd check "$1" | tee out
	count=$(grep -c "^ok [0-9]* $1\.[a-z_.]*$" out)
	grep -x "1\.\.$count" out
	((count >= $2))
}

with_minimal_device()
{
	insmod "$top/build/selftests/modules/release/wd_minimal.ko"
	trap 'rmmod wd_minimal' EXIT
}

test_what_a_device_lacks_is_not_counted()
{
	with_minimal_device
	passes wd_minimal-0 32
	grep '^# left out: queue.a_region_cannot_move (no region)$' out
	lacks '^ok .*a_region_cannot_move' out
}

# Lays files over the device's attributes, for this run alone.
test_bad_attributes_fail_their_checks()
{
	with_minimal_device
	echo '(null)' >api
	printf 'ecdh\ndh\n' >algorithms
	echo 6 >flags
	echo 3 >max_user_instances
	# shellcheck disable=SC2016
	exits 1 unshare -m sh -ec 'for name; do mount --bind $name /sys/class/uacce/wd_minimal-0/$name; done
		exec wd check wd_minimal-0' - api algorithms flags max_user_instances >out
	same 'api_is_one_word each_algorithm_finds_the_device flags_are_known free_queues_are_within_the_total' \
		"$(sed -n 's/^not ok .*\.//p' out | xargs)"
	grep '^# dh must come once, and before any name that contains it$' out
}

test_wd_check_says_why_it_cannot_begin()
{
	with_minimal_device
	fails 1 "takes one device's name" wd check
	fails 1 'there is no device wd_none-0' wd check wd_none-0
	fails 1 'wd_minimal-0 has no free queue' \
		wd check wd_minimal-0 3<>/dev/wd_minimal-0 4<>/dev/wd_minimal-0
	echo 1 >/sys/class/uacce/wd_minimal-0/isolate
	fails 1 'taken out of service' wd -d wd_minimal-0 check
}

tap_run the_software_device_passes passes wd_soft-0 39
tap_run the_pci_device_passes passes wd_pci-0 39
tap_main
