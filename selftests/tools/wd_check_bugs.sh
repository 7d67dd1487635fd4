#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests that "wd check" finds each bug of the faulty unit and its driver, and passes them without
# one. It has a guest of its own, because it adds swap and unbinds drivers.
. "$(dirname "$0")/../support/tap.sh"

flavour=release
[ -z "${ALL:-}" ] || flavour=${FLAVOUR:-release}

if [ "${1:-}" != --in-guest ]; then
	options=(--timeout 1800 --env ALL --env FLAVOUR --model "$top/selftests/tools/wd_check/model")
	[ "$flavour" = release ] || options+=(--debug)
	exec "$top/qemu/wd-vm" "${options[@]}" "$top/selftests/tools/wd_check_bugs.sh" --in-guest
fi

# The guest's $TMPDIR has no writeback.
disk=$PWD

# check DEVICE ADAPTER [OPTION]...
check()
{
	TMPDIR=$disk wd check "$1" --adapter "${@:2}" | tee out
}

# with_bug BUG [OPTION]...
with_bug()
{
	local status=0

	insmod "$build/selftests/modules/$flavour/wd_faulty.ko" "bug=$1"
	check wd_faulty-0 "$build/selftests/wd_check/faulty.so" "${@:2}" || status=$?
	within 30 rmmod wd_faulty
	return "$status"
}

# A bug, the checks that must all fail, and the first one's reason. A device that keeps stale
# translations can damage the guest, so these are only checks that keep their pages.
bugs=(
	'stop_does_not_stop process.no_write_follows_close after its queue had been stopped'
	'stale_pasid process.a_reused_queue_works_for_its_new_owner to the memory of the first'
	'lost_wake_up job.its_end_wakes_a_waiter nothing woke its waiter'
	'ignores_invalidations mapping.a_replaced_one_is_translated_again that mmap had replaced'
	'drops_dirty_bit dirty.a_write_after_a_read_* never reached the file'
)
[ -z "${ALL:-}" ] || bugs+=(
	'ignores_invalidations mapping.no_write_follows_* after munmap returned'
	'ignores_invalidations mapping.a*_faults should report a fault'
	"ignores_invalidations process.*_leaves_the_child_s_copy wrote to the child's copy"
	'keeps_translations process.a_reused_pasid_* a process that had ended'
	'no_page_requests memory.@(untouched|swapped|shared|a_file|a_private)_* output faulted at'
	'hides_faults address.!(secret_*) should report a fault'
	'drops_high_bits address.high_bits_are_not_dropped should report a fault'
	'hangs_at_faults address.null_faults a job has not ended after'
	'late_completion process.*@(_a_kill|_its_last_job) for a new queue that has had no job'
	'wakes_first_queue job.its_end_wakes_a_waiter a second queue ended, and nothing woke'
	'writes_too_much job.stays_within_its_buffers wrote outside its output'
)

# is_caught BUG CHECKS REASON
is_caught()
{
	local options=(--only "$2")

	# Only these use up the time limit.
	[[ $1 != *wake* && $1 != hangs_at_faults ]] || options+=(--timeout 3)
	exits 1 with_bug "$1" "${options[@]}"
	sed '/^not ok 1 /q' out | grep "^# .*$3"
	grep '^# wd_faulty-0: 0 passed, [1-9][0-9]* failed, 0 skipped' out
}

test_the_same_checks_pass_without_a_bug()
{
	with_bug none --only "@($(printf '%s\n' "${bugs[@]}" | cut -d' ' -f2 | paste -sd '|'))"
	grep '^# wd_faulty-0: [0-9]* passed, 0 failed, 0 skipped' out
}

slow_test_every_check_passes_without_a_bug()
{
	with_bug none --unbind
	grep '^# wd_faulty-0: [0-9]* passed, 0 failed, 0 skipped' out
}

slow_test_no_job_follows_a_stale_translation()
{
	exits 1 with_bug ignores_invalidations --only '@(mapping|memory|dirty|process).*'
	grep '^# wd_faulty-0: 0 passed, 1 failed, [1-9][0-9] skipped' out
}

slow_test_every_check_passes_on_the_software_device()
{
	check wd_soft-0 wda
	grep '^# wd_soft-0: [0-9]* passed, 0 failed, 1 skipped' out
}

slow_test_every_check_passes_on_the_pci_device()
{
	check wd_pci-0 wda --unbind
	grep '^# wd_pci-0: [0-9]* passed, 0 failed, 0 skipped' out
}

slow_test_a_device_in_use_is_not_unbound()
{
	check wd_pci-0 wda --unbind --only 'removal.*' 3<>/dev/wd_pci-0
	grep '^ok 1 .* # SKIP another program is using the device$' out
}

slow_test_the_driver_is_bound_again_after_a_failure()
{
	local node=/sys/class/uacce/wd_pci-0 before

	before=$(stat -c %i "$node")
	ADAPTER=$build/lib/adapters/wda.so FLAW=crashes exits 1 \
		check wd_pci-0 "$build/selftests/wd_check/flawed.so" --unbind --only 'removal.*'
	grep '^not ok 1 ' out
	(($(stat -c %i "$node") != before))
}

without_swap_its_checks_are_skipped()
{
	check wd_pci-0 wda --only 'memory.@(swapped|reclaim)_*'
	same 2 "$(grep -c '# SKIP no page goes to swap; add some with swapon$' out)"
}

if [ -n "${ALL:-}" ]; then
	tap_run_each without_swap_its_checks_are_skipped
	mkswap -q /dev/ram0
	swapon /dev/ram0
fi
for row in "${bugs[@]}"; do
	read -r bug checks reason <<<"$row"
	tap_run "$bug is caught by $checks" is_caught "$bug" "$checks" "$reason"
done
tap_main
