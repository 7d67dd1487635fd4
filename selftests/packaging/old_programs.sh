#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests that programs which were built at commit 3dbcbd0, with device images of format version 1,
# run unchanged on today's libraries and devices. build.mk builds them from the history.
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/support/devices.sh"

old=$build/selftests/old-samples
export LD_LIBRARY_PATH=$build/lib

# offloads SAMPLE OUTPUT INSTRUCTIONS [ARGUMENT]...: the device runs more than that many.
offloads()
{
	raises instructions "$3" "$old/$1" "${@:4}" >out
	same "$WD_DEVICE $2" "$(<out)"
}

test_an_old_program_runs_jobs()
{
	same "$WD_DEVICE copied \"a plain pointer\"" "$("$old/hello")"
	"$old/batch" >out
	same "block 7: $(head -c 64K /dev/zero | tr '\0' h | gzip | tail -c 8 | od -An -N4 -tx4 | xargs)" \
		"$(sed -n 8p out)"
}

test_an_old_program_offloads_functions()
{
	offloads sum 'found the sum 1498500' 4000
	offloads tree 'found 1522756 under "key 1234"' 100
}

test_an_old_program_runs_device_threads()
{
	offloads overlap 'found 2262 primes while the CPU found 7330' 1000000
	offloads counter 'and the CPU counted to 400000' 200000
}

test_an_old_program_runs_on_a_grid()
{
	offloads cores 'found the sum 536854528 on 64 cores' 32768
}

test_an_old_program_runs_a_graph()
{
	offloads pipeline 'found c1446436 for Hello' 100 Hello
}

if [ -e "$old/hello" ]; then
	tap_run_on_devices jobs
else
	tap_skip old_programs_run 'this checkout lacks the history, with commit 3dbcbd0'
fi
tap_end
