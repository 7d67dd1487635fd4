#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: fuzz.sh [MINUTES [SEED [NAME]...]]
#
# Runs each fuzzer for MINUTES. With no arguments, those of the host run their
# seeds and no more, which is the same every time.

. "$(dirname "$0")/../support/tap.sh"

on_host=(engine gzip image programs)

# libfuzzer NAME OPTION...
libfuzzer()
{
	mkdir -p corpus
	WD_DEVICE=host "$build/selftests/fuzz/$1" -timeout=120 -max_len=4096 -close_fd_mask=2 \
		-print_final_stats=1 "${@:2}" corpus
}

if [ "${1:-}" = --in-guest ]; then
	"$build/selftests/fuzz_syscalls" "$2" "$3" && exec "$top/selftests/runner/kernel_state.sh"
	exit
elif (($# == 0)); then
	for name in "${on_host[@]}"; do
		tap_run "$name" libfuzzer "$name" -seed=1 -runs=0
	done
	tap_end
fi

minutes=$1 seed=${2:-$((SRANDOM / 2 + 1))} names=("${@:3}")
((${#names[@]})) || names=("${on_host[@]}" syscalls)
if ! [[ $minutes =~ ^[1-9][0-9]{0,5}$ && $seed =~ ^[1-9][0-9]{0,8}[0-9]?$ ]]; then
	echo "fuzz: MINUTES and SEED must be whole numbers from 1" >&2
	exit 2
fi
for name in "${names[@]}"; do
	if [[ " ${on_host[*]} syscalls " != *" $name "* ]]; then
		echo "fuzz: there is no fuzzer $name; there are: ${on_host[*]} syscalls" >&2
		exit 2
	fi
done

fuzz()
{
	if [ "$1" = syscalls ]; then
		"$top/qemu/wd-vm" --debug --env FLAVOUR=debug --timeout $((minutes * 60 + 900)) \
			"$top/selftests/fuzz/fuzz.sh" --in-guest $((minutes * 60)) "$seed" </dev/null
	else
		libfuzzer "$1" -seed="$seed" -max_total_time=$((minutes * 60))
	fi
}

status=0 TIMEFORMAT='CPU time: %U s user, %S s system'
for name in "${names[@]}"; do
	mkdir -p "$build/fuzz/$name"
	cd "$build/fuzz/$name" || exit
	echo "fuzz: $name for $minutes min, SEED=$seed"
	if { time fuzz "$name"; } >log 2>&1; then
		grep -E 'DONE|^Done|^# Figures|^CPU time' log
	else
		tail -n 60 log
		echo "fuzz: $name FAILED; its log and input are in build/fuzz/$name"
		status=1
	fi
done
exit $status
