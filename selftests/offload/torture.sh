#!/bin/bash
# SPDX-License-Identifier: MIT
#
# GCC's torture tests on the devices: a fixed sample, or with ALL=1 all of them.
# shellcheck disable=SC2317
top=$(realpath "$(dirname "$0")/../..")
# shellcheck source=selftests/offload/support/outside_programs.sh
. "$top/selftests/offload/support/outside_programs.sh"

build_programs()
{
	local file step=8

	[ -z "${ALL:-}" ] || step=1
	tar -xf /usr/src/gcc-12/gcc-12*.tar.xz --strip-components=5 --exclude=builtins --wildcards \
		'*/gcc/testsuite/gcc.c-torture/execute' || return
	for file in ieee/*.[ch]; do
		[ -e "${file#*/}" ] || mv "$file" .
	done
	mapfile -t names < <(printf '%s\n' *.c | LC_ALL=C sort | sed -n "1~${step}s/\\.c\$//p")
	build_all "${names[@]}"
}

check_programs 95
