#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Runs csmith's random programs on the devices: a fixed sample, or with ALL=1 300 of them.
# shellcheck disable=SC2317
top=$(realpath "$(dirname "$0")/../..")
# shellcheck source=selftests/offload/support/outside_programs.sh
. "$top/selftests/offload/support/outside_programs.sh"

# Some of csmith's programs never end, so it takes more seeds until there are enough.
build_programs()
{
	local seed=0 wanted=3 have=0

	[ -z "${ALL:-}" ] || wanted=300
	while ((have < wanted && seed < 2 * wanted)); do
		mapfile -t names < <(seq -f seed-%g $((seed + 1)) $((seed + wanted - have)))
		build_all "${names[@]}"
		seed=$((seed + ${#names[@]}))
		have=$(count ./*.expected)
	done
	((have == wanted))
}

check_programs 100
