#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Runs the sharing tests with the sample's driver, and with one that has only read_ring and
# read_worker. histogram.sh runs some of them in every "make test".
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/devices/histogram/variants.sh"

results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

run_both_drivers()
{
	change_driver least '/^\t\.\(pause\|resume\|reset\) = /d'
	change_sample hanging model/histogram.c \
		's/size \* HISTOGRAM_BYTE_NS/(size == 12345 ? 1LL << 50 : size) * HISTOGRAM_BYTE_NS/'
	cat >in-guest <<-EOF
	tests=$build/selftests/histogram_sharing
	insmod "$driver"
	"\$tests" -f any_driver -f with_pause -f with_reset >whole_driver.tap || status=1
	rmmod histogram
	insmod least/driver/histogram.ko
	"\$tests" -f any_driver -f withheld -f without_reset >least_driver.tap || status=1
	rmmod histogram
	exit \${status:-0}
	EOF
	trap 'cat ./*.tap; cp ./*.tap "$results"' EXIT
	flavoured_vm --model hanging/model sh -e in-guest
}

tap_run both_drivers_pass run_both_drivers
pass_on_results "$results"/*.tap
tap_end
