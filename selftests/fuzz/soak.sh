#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: soak.sh release|debug MINUTES [SEED]
#
# Runs the soak in a guest that has swap and two nodes to migrate between.
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
. "$top/scripts/arch.sh"

if [ "$1" = --in-guest ]; then
	mkswap -q /dev/ram0
	swapon /dev/ram0
	status=0
	"$build/selftests/soak" "$2" "$3" || status=$?
	# A soak that has failed leaves its device behind.
	[ ! -d /sys/kernel/config/wd_soft/soak ] || rmdir /sys/kernel/config/wd_soft/soak
	"$top/selftests/runner/kernel_state.sh"
	exit $status
fi

minutes=$2 seed=${3:-$SRANDOM}
if ! [[ $minutes =~ ^[1-9][0-9]{0,5}$ && $seed =~ ^[0-9]{1,10}$ ]]; then
	echo "soak: MINUTES must be a whole number from 1, and SEED one from 0" >&2
	exit 2
fi
options=(--memory 2G --timeout $((minutes * 60 + 900)) --log "$build/soak.log"
	 --env "FLAVOUR=$1" --append brd.rd_size=524288)
[ "$1" != debug ] || options+=(--debug)
for node in 0,cpus=0-1 1; do
	options+=(--qemu -object --qemu "memory-backend-ram,id=node${node%,*},size=1G"
		  --qemu -numa --qemu "node,memdev=node$node")
done

status=0
"$top/qemu/wd-vm" "${options[@]}" "$top/selftests/fuzz/soak.sh" --in-guest "$minutes" "$seed" \
	</dev/null || status=$?
if ((status)); then
	echo "soak: FAILED with SEED=$seed; the kernel's log is in build/soak.log"
	exit $status
fi
echo "soak: passed on the $1 kernel with SEED=$seed"
