#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the benchmark on a host that cannot measure some of the rows on local.
. "$(dirname "$0")/../support/tap.sh"

# has_no_figure ROW REASON COMMAND...: runs the benchmark under COMMAND, with no guest.
has_no_figure()
{
	"${@:3}" "$top/build/bench/bench" rows "$1" false >table
	same "$1 no figure: $2" "$(grep "^$1" table | tr -s ' ')"
	same name "$(cut -f1 rows)"
}

test_a_row_says_that_the_host_forbids_io_uring()
{
	has_no_figure latency.local.uring 'the host forbids io_uring (Operation not permitted)' \
		strace -o trace -e inject=io_uring_setup:error=EPERM
}

test_a_row_between_two_cpus_says_that_there_is_only_one()
{
	local cpu

	cpu=$(awk '/^Cpus_allowed_list:/ { print $2 + 0 }' /proc/self/status)
	has_no_figure latency.local.ring 'it needs two CPUs' taskset -c "$cpu"
	has_no_figure rate.local.ring 'it needs two CPUs' taskset -c "$cpu"
}

tap_main
