# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# TAP for tests that are shell functions. Each runs in an empty directory of its
# own, and fails at its first command that does.

tap_count=0
tap_failed=0

# tap_run NAME FUNCTION [ARGUMENT]...
tap_run()
{
	local name=$1 dir

	shift
	echo "#  RUN           $name ..."
	dir=$(mktemp -d)
	mkdir "$dir/work"
	(
		set -eE -o pipefail
		trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
		cd "$dir/work"
		"$@"
	) >"$dir/log" 2>&1 </dev/null
	# In a condition, the subshell would ignore set -e.
	# shellcheck disable=SC2181
	if (($? == 0)); then
		echo "ok $((++tap_count)) $name"
	else
		sed 's/^/# /' "$dir/log"
		echo "not ok $((++tap_count)) $name"
		tap_failed=1
	fi
	rm -rf "$dir"
}

tap_tests()
{
	compgen -A function test_
}

# tap_run_on_both WRAPPER: runs each test as "WRAPPER DEVICE TEST".
tap_run_on_both()
{
	local device test

	for device in wd_soft-0 wd_pci-0; do
		for test in $(tap_tests); do
			tap_run "$device.${test#test_}" "$1" "$device" "$test"
		done
	done
}

tap_end()
{
	echo "1..$tap_count"
	exit $tap_failed
}

# exits STATUS COMMAND...: leaves its standard error in the file "err".
exits()
{
	local expected=$1 status=0

	shift
	"$@" 2>err || status=$?
	((status == expected)) && return
	echo "the status is $status, not $expected, of: $*" >&2
	cat err >&2
	return 1
}

# within SECONDS COMMAND...: repeats it until it succeeds, or the time is up.
within()
{
	local deadline=$((SECONDS + $1))

	until "${@:2}"; do
		((SECONDS < deadline)) || return
		sleep 0.03
	done
}

same()
{
	[ "$1" = "$2" ] && return
	printf 'expected: %s\n    seen: %s\n' "$1" "$2" >&2
	return 1
}

# The directory holds exactly these files, apart from "err".
holds()
{
	same "$*" "$(find . -mindepth 1 ! -name err -printf '%P\n' | LC_ALL=C sort | paste -sd ' ')"
}
