# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# Runs a script's tests on each device that WD_TEST_DEVICES names, and reads the devices' counters.

devices=()
for word in ${WD_TEST_DEVICES:-soft pci}; do
	case $word in
	soft|pci) devices+=("wd_$word-0") ;;
	local) devices+=(local) ;;
	esac
done

# use_device DEVICE: for the rest of this shell. The local device counts in a file.
use_device()
{
	export WD_DEVICE=$1
	[ "$1" = local ] || return 0
	WD_TEST_COUNTERS=$(mktemp -p "${tap_scratch:-$PWD}")
	export WD_TEST_COUNTERS LD_PRELOAD=$build/selftests/counters.so
}

# counter NAME: prints that counter of WD_DEVICE. On local, only processes that have ended count.
counter()
{
	if [ "$WD_DEVICE" = local ]; then
		awk -v name="$1" '$1 == name { sum += $2 } END { printf "%.0f\n", sum }' "$WD_TEST_COUNTERS"
	else
		echo "$(<"/sys/class/uacce/$WD_DEVICE/stats/$1")"
	fi
}

# counter_exceeds NAME VALUE
counter_exceeds()
{
	(($(counter "$1") > $2))
}

# raises COUNTER AMOUNT COMMAND...: the command makes that counter rise by more than AMOUNT.
raises()
{
	local count_before

	count_before=$(counter "$1")
	"${@:3}"
	counter_exceeds "$1" $((count_before + $2))
}

# on_device DEVICE COUNTER COMMAND...: fails unless the command made that counter rise.
on_device()
{
	use_device "$1"
	raises "$2" 0 "${@:3}"
}

# tap_run_on_devices COUNTER [TEST]...: runs these tests, or all, on each device.
tap_run_on_devices()
{
	local device test tests=("${@:2}")

	((${#tests[@]})) || mapfile -t tests < <(tap_tests)
	for device in "${devices[@]}"; do
		for test in "${tests[@]}"; do
			tap_run "$device.${test#*test_}" on_device "$device" "$1" "$test"
		done
	done
}
