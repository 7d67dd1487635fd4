#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests that "wd check" passes good devices, and refuses bad attributes and adapters.
# wd_check_bugs.sh has the broken devices, and the checks that need a guest of their own.
. "$(dirname "$0")/../support/tap.sh"

export ADAPTER=$build/lib/adapters/wda.so
flawed=$build/selftests/wd_check/flawed.so

# passes DEVICE LEAST [OPTION]...: that many checks ran, and the plan says so.
passes()
{
	local count

	wd check "$1" "${@:3}" | tee out
	count=$(grep -c "^ok [0-9]* $1\.[a-z_.]*$" out)
	grep -x "1\.\.$count" out
	((count >= $2))
}

with_minimal_device()
{
	insmod "$build/selftests/modules/${FLAVOUR:-release}/wd_minimal.ko"
	trap 'rmmod wd_minimal' EXIT
}

test_what_a_device_lacks_is_not_counted()
{
	with_minimal_device
	passes wd_minimal-0 32
	grep '^# left out: queue.a_region_cannot_move (no region)$' out
	lacks '^ok .*a_region_cannot_move' out
	grep '^# No job was run, so a broken device can pass' out
	grep '^#   not tested: dirty ' out
}

# Lays files over the device's attributes, for this run alone.
test_bad_attributes_fail_their_checks()
{
	with_minimal_device
	echo '(null)' >api
	printf 'ecdh\ndh\n' >algorithms
	echo 6 >flags
	echo 3 >max_user_instances
	# shellcheck disable=SC2016
	exits 1 unshare -m sh -ec 'for name; do mount --bind $name /sys/class/uacce/wd_minimal-0/$name; done
		exec wd check wd_minimal-0' - api algorithms flags max_user_instances >out
	same 'api_is_one_word each_algorithm_finds_the_device flags_are_known free_queues_are_within_the_total' \
		"$(sed -n 's/^not ok .*\.//p' out | xargs)"
	grep '^# dh must come once, and before any name that contains it$' out
}

test_wd_check_says_why_it_cannot_begin()
{
	with_minimal_device
	fails 1 "takes one device's name" wd check
	fails 1 'there is no device wd_none-0' wd check wd_none-0
	fails 1 'wd_minimal-0 has no free queue' \
		wd check wd_minimal-0 3<>/dev/wd_minimal-0 4<>/dev/wd_minimal-0
	echo 1 >/sys/class/uacce/wd_minimal-0/isolate
	fails 1 'taken out of service' wd -d wd_minimal-0 check
}

test_a_bad_adapter_is_refused_with_the_reason()
{
	local check=(wd check wd_soft-0 --adapter)

	echo text >text.so
	fails 1 'cannot read the adapter ./absent.so: No such file' "${check[@]}" absent.so
	fails 1 'cannot load the adapter: ./text.so: ' "${check[@]}" text.so
	fails 1 'libwd.so is not an adapter' "${check[@]}" "$build/lib/libwd.so"
	fails 1 'is for the api faulty-1, and wd_soft-0 has wda-1' \
		"${check[@]}" "$build/selftests/wd_check/faulty.so"
	FLAW=newer fails 1 'has version 2, .*use a newer wd' "${check[@]}" "$flawed"
	FLAW=no_verify fails 1 'lacks "verify"' "${check[@]}" "$flawed"
}

slow_test_bad_options_are_refused_with_the_reason()
{
	local check=(wd check wd_soft-0)

	fails 1 'lib/adapters/absent.so: No such file' "${check[@]}" --adapter absent
	FLAW=no_version fails 1 'set it to WD_CHECK_VERSION_1' "${check[@]}" --adapter "$flawed"
	FLAW=tiny_jobs fails 1 'has a max_input of 100' "${check[@]}" --adapter "$flawed"
	fails 1 '--unbind needs jobs' "${check[@]}" --unbind
	fails 1 'no check matches "job.\*".*jobs need --adapter' "${check[@]}" --only 'job.*'
	fails 1 'timeout must be from 1' "${check[@]}" --timeout 0
	fails 1 'timeout must be from 1' "${check[@]}" --timeout 5s
}

# first_job_fails FLAW REASON: no other job follows it.
first_job_fails()
{
	FLAW=$1 exits 1 wd check wd_soft-0 --adapter "$flawed" --only 'job.*' "${@:3}" >out
	grep -A1 "^# $2" out | grep '^not ok 1 wd_soft-0.job.gives_the_right_result$'
	same 3 "$(grep -c '# SKIP job.gives_the_right_result failed$' out)"
}

test_an_adapter_that_cannot_fail_does_not_pass()
{
	first_job_fails uses_the_cpu 'stats/jobs has not risen'
	first_job_fails accepts_all "the adapter's verify accepts"
}

slow_test_an_adapter_that_does_not_work_is_reported()
{
	first_job_fails refuses "the adapter's open failed: Protocol error"
	first_job_fails no_room "the adapter's output_size gives 0"
	first_job_fails no_sign "the adapter's wait returned 14, and must"
	first_job_fails crashes 'its process died: Aborted'
	first_job_fails hangs 'a job has not ended after 2 seconds' --timeout 2
}

# skips FLAW CHECK REASON [OPTION]...
skips()
{
	FLAW=$1 wd check wd_soft-0 --adapter "$flawed" --only "$2" "${@:4}" | tee out
	grep "^ok 1 .* # SKIP .*$3" out
	grep '^# wd_soft-0: 0 passed, 0 failed, 1 skipped' out
}

test_unbinding_needs_permission()
{
	skips none 'removal.*' '--unbind allows that'
}

slow_test_what_was_not_tested_is_a_skip()
{
	skips no_fd '*.its_end_wakes_a_waiter' 'the adapter has no fd'
	skips waits_in_submit '*.no_write_follows_close' 'ended before the check could act'
	skips none 'removal.*' 'no driver that sysfs can unbind' --unbind
	TMPDIR=$PWD skips none '*.a_write_reaches_the_file' 'it needs a file on a disk'
}

slow_test_an_adapter_may_limit_its_jobs()
{
	FLAW=small_jobs passes wd_soft-0 12 --adapter "$flawed" --only '@(job.*|*.a*_faults)'
}

tap_run the_software_device_runs_jobs passes wd_soft-0 2 --adapter wda \
	--only '*.@(gives_the_right_result|an_unmapped_output_faults)'
tap_run the_pci_device_runs_jobs passes wd_pci-0 3 --adapter "$ADAPTER" \
	--only '*.@(its_end_wakes_a_waiter|untouched_pages|no_write_follows_munmap)'
tap_run the_software_device_passes passes wd_soft-0 39
tap_run the_pci_device_passes passes wd_pci-0 39
tap_main
