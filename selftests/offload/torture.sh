#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Runs GCC's torture tests on the devices: a fixed sample, or with ALL=1 all of them.
# shellcheck disable=SC2317
top=$(realpath "$(dirname "$0")/../..")
. "$top/scripts/arch.sh"
# shellcheck source=selftests/offload/support/outside_programs.sh
. "$top/selftests/offload/support/outside_programs.sh"

build_programs()
{
	local step=64

	[ -z "${ALL:-}" ] || step=1
	cp -r "$build"/selftests/gcc-torture/. . || return
	mapfile -t names < <(printf '%s\n' *.c | LC_ALL=C sort | sed -n "1~${step}s/\\.c\$//p")
	build_all "${names[@]}"
}

check_programs 95
