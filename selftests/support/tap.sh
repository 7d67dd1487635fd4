# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# TAP for tests that are shell functions. Each runs in a subshell and an empty directory of its own,
# and fails at its first command that does. If tap_setup names a function, that runs first.

# shellcheck disable=SC2034
top=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
. "$top/scripts/arch.sh"
tap_count=0
tap_failed=0

# tap_run NAME FUNCTION [ARGUMENT]...
tap_run()
{
	local name=$1 tap_scratch

	shift
	echo "#  RUN           $name ..."
	tap_scratch=$(mktemp -d)
	mkdir "$tap_scratch/work"
	(
		set -eE -o pipefail
		trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
		cd "$tap_scratch/work"
		"${tap_setup:-true}"
		"$@"
	) >"$tap_scratch/log" 2>&1 </dev/null
	# In a condition, the subshell would ignore set -e.
	# shellcheck disable=SC2181
	if (($? == 0)); then
		echo "ok $((++tap_count)) $name"
	else
		sed 's/^/# /' "$tap_scratch/log"
		echo "not ok $((++tap_count)) $name"
		tap_failed=1
	fi
	rm -rf "$tap_scratch"
}

# Lists the functions test_*. The functions slow_test_* take long in a guest, so it lists them only
# with ALL=1, or on the local device.
tap_tests()
{
	compgen -A function test_
	[[ -z ${ALL:-} && ${WD_TEST_DEVICES:-} != local* ]] || compgen -A function slow_test_
}

# tap_run_each FUNCTION...
tap_run_each()
{
	local test

	for test; do
		tap_run "${test#*test_}" "$test"
	done
}

# tap_skip NAME REASON
tap_skip()
{
	echo "ok $((++tap_count)) $1 # SKIP $2"
}

tap_end()
{
	echo "1..$tap_count"
	exit $tap_failed
}

# Runs all tests, and exits.
tap_main()
{
	# shellcheck disable=SC2046
	tap_run_each $(tap_tests)
	tap_end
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

# fails STATUS PATTERN COMMAND...: like exits, and a line of its standard error matches PATTERN.
fails()
{
	exits "$1" "${@:3}" || return
	grep -q -e "$2" err && return
	echo "there is no \"$2\" in the errors of: ${*:3}" >&2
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

# same EXPECTED "$(COMMAND)": the command must succeed too. Its status is still in $? on entry.
same()
{
	local status=$?

	[[ $1 == "$2" && $status == 0 ]] && return
	printf 'expected: %s\n    seen: %s\n  status: %s\n' "$1" "$2" "$status" >&2
	return 1
}

# lacks GREP_ARGUMENT...: grep finds no line. Unlike "! grep", it fails if grep cannot read a file.
lacks()
{
	grep "$@" >&2 && return 1
	(($? == 1))
}

# The directory holds exactly these files, apart from "err".
holds()
{
	same "$*" "$(find . -mindepth 1 ! -name err -printf '%P\n' | LC_ALL=C sort | paste -sd ' ')"
}
