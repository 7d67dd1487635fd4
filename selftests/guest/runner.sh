#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the runner with bugs planted in the kernel, the manifest, and the installed suite.
. "$(dirname "$0")/../support/tap.sh"

# plant FLAVOUR STATUS TOTALS BUG...: leaves the runner's output in "out".
plant()
{
	FLAVOUR=$1 WD_BUGS=${*:4} WD_TEST_LOGS=$PWD/logs \
		exits "$2" "$top/selftests/run" "$top/selftests/guest/runner/plant" | tee out
	same "$3, 0 skipped" "$(tail -n 1 out)"
}

test_with_no_bug_it_passes()
{
	plant release 0 '2 passed, 0 failed' none
}

test_a_warning_fails_the_test_that_caused_it()
{
	plant release 1 '3 passed, 2 failed' none warning none
	grep '^not ok plant: warning; the kernel: ' out
	same 2 "$(grep -cx 'ok plant: none' out)"
	grep "^not ok the guest: wd-vm's status is 125" out
}

slow_test_a_panic_fails_the_run()
{
	plant release 1 '0 passed, 3 failed' panic none
	grep '^not ok plant: the guest ended after 0 tests' out
	grep '^not ok kernel_state: never ran' out
	grep 'Kernel panic - not syncing: planted' err
}

slow_test_a_hang_fails_the_run()
{
	WD_TEST_PATIENCE=5 plant release 1 '0 passed, 3 failed' hang none
	grep '^not ok plant: the guest hung for 5 s after 0 tests, in hang' out
}

# One boot for all, since the debug kernel's is slow. KASAN's report switches lockdep off.
slow_test_each_checker_finds_its_bug()
{
	plant debug 1 '3 passed, 6 failed' leak lock_order use_after_free none bad_index
	grep '^not ok plant: use_after_free; the kernel: BUG: KASAN: slab-use-after-free' out
	grep '^not ok plant: bad_index; the kernel: UBSAN: array-index-out-of-bounds' out
	grep '^not ok plant: lock_order; the kernel: WARNING: possible circular locking' out
	grep '^not ok kernel_state: nothing_has_leaked' out
	grep 'planted and lost' out
	grep '^not ok kernel_state: lockdep_was_on_to_the_end' out
}

test_a_program_that_stops_short_or_fails_silently_fails()
{
	local report=$top/selftests/runner/report

	printf '1..2\nok 1 a\n' >short
	same $'ok x: a\nnot ok x: status 0 after 1 tests' "$("$report" x short 0)"
	printf '1..1\nok 1 a\n' >whole
	same $'ok x: a\nnot ok x: status 3 after 1 tests' "$("$report" x whole 3)"
	echo '# kernel: BUG: late' >>whole
	"$report" x whole 0 | grep '^not ok x: .*the kernel: BUG: late'
}

test_a_check_fails_when_its_command_does()
{
	local status=0

	same right "$(echo right; exit 3)" || status=$?
	((status == 1))
	echo word >file
	lacks other file
	exits 1 lacks word file
	exits 1 lacks other missing
}

test_only_lack_of_memory_excuses_a_call_trace()
{
	printf 'a invoked oom-killer\nCall Trace:\n' >log
	exits 1 "$top/qemu/scripts/find-warnings" log
	echo 'Call Trace:' >>log
	same '3 Call Trace:' "$("$top/qemu/scripts/find-warnings" log)"
}

test_an_event_of_the_smmu_is_a_warning()
{
	echo 'arm-smmu-v3 c000000.smmuv3: allocated 131072 entries for evtq' >log
	exits 1 "$top/qemu/scripts/find-warnings" log
	printf '%s\n' 'arm-smmu-v3 c000000.smmuv3: event 0x10 received:' 'Call trace:' >>log
	same 2 "$("$top/qemu/scripts/find-warnings" log | wc -l)"
}

test_only_builds_what_its_programs_need()
{
	MAKEFLAGS='' make -nB -C "$top" ARCH= test-build ONLY='iommu tlb' >commands
	same 'selftests/engine/tlb.c selftests/sva/iommu.c' \
		"$(grep -oE 'selftests/\w+/\w+\.c' commands | grep -vE 'support|runner' | sort -u | xargs)"
}

test_a_mistake_ends_a_bisection()
{
	fails 128 'at the top of a Linux tree' "$top/selftests/bisect" sva
	touch Kbuild
	fails 128 'there is no test program or subject nonsense' "$top/selftests/bisect" nonsense
}

# Prints each file and folder of the subjects that no row of the manifest accounts for.
unlisted()
{
	local path subject name

	for path in "$1"/*/*; do
		subject=$(basename "${path%/*}") name=${path##*/}
		[[ $subject != runner && $subject != support ]] || continue
		[[ $name != build.mk && $name != support && $name != plugins ]] || continue
		grep -qE "^$subject +${name%.*} " "$1/manifest" && continue
		[ -d "$path" ] && grep -qs "selftests/$subject/$name/" "$1/$subject/build.mk" && continue
		echo "$subject/$name"
	done
}

test_every_test_source_is_in_the_manifest()
{
	same '' "$(unlisted "$top/selftests")"
	cp -r "$top/selftests" copy
	mkdir copy/jobs/parts
	touch copy/jobs/forgotten.c copy/tools/calls.sh
	same 'jobs/forgotten.c jobs/parts tools/calls.sh' "$(unlisted copy | xargs)"
}

test_every_subject_has_a_test_in_the_default_tier()
{
	awk '/^[a-z]/ { print $1 }' "$top/selftests/manifest" | sort -u >subjects
	same 14 "$(wc -l <subjects)"
	while read -r subject; do
		ALL='' WD_ARCH='' "$top/selftests/runner/select" "$subject" | grep /
	done <subjects
}

# without_devices COMMAND...: as on a machine that has none of our modules.
without_devices()
{
	unshare -rm sh -c 'mount -t tmpfs none /sys/class && exec "$@"' sh "$@"
}

test_a_missing_device_fails_under_the_runner()
{
	WD_TEST_DEVICES='soft pci' exits 1 without_devices "$build/selftests/sha256" >out
	grep '^not ok .*sha256.pci.* # *there is no device wd_pci-0' out
	grep '^# Totals: pass:0 fail:[1-9][0-9]* xfail:0 xpass:0 skip:0' out
}

# This leaves out the variants that need no device. 4 is the status of a program that skips all.
test_a_missing_device_is_a_skip_in_the_installed_suite()
{
	while IFS=: read -r _ program; do
		without_devices "$build/kselftest/warpdrive/$program" -V host -V local \
			-V local_job -V local_thread -V local_program -V local_as_root || [ $? = 4 ]
	done <"$build/kselftest/kselftest-list.txt" >out
	lacks '^not ok' out
	grep '^ok .*sva.pci_job.migration # SKIP there is no device wd_pci-0 (run this in' out
	grep '^ok .*uacce.soft.* # SKIP there is no device wd_soft-0 (load the module' out
}

# From a copy, as on another machine.
slow_test_run_kselftest_runs_the_suite()
{
	cp -a "$build/kselftest" .
	same "$(printf '%s\n' "$top"/selftests/*/*.c | grep -vE '/(engine|runner|support)/[^/]*$' |
			xargs basename -s .c | grep -v "dsa\|iaa${cross:+\|code_patching}" | sort)" \
		"$(kselftest/run_kselftest.sh --list | sed 's/^warpdrive://' | sort)"
	"$top/qemu/wd-vm" --timeout 900 env -u LD_LIBRARY_PATH -u WD_TEST_FILES \
		kselftest/run_kselftest.sh -t warpdrive:libwd -t warpdrive:calls | tee out
	grep "^# timeout set to $(sed -n 's/^timeout=//p' "$top/selftests/settings")" out
	grep '^# Totals: pass:2 fail:0 xfail:0 xpass:0 skip:0' out
	lacks SKIP out
}

test_the_guest_s_kernel_has_what_kselftest_s_config_asks_for()
{
	wanted=$(grep -h '^CONFIG_' "$top"/selftests/config{,".$machine"})
	[ "$FLAVOUR" = debug ] || wanted=$(grep -vxFf "$top/qemu/config/linux-debug.config" <<<"$wanted")
	lacks -vxFf "$build/guest/linux-$FLAVOUR/.config" <<<"$wanted"
}

FLAVOUR=${FLAVOUR:-debug}
[ "$FLAVOUR" = debug ] || unset slow_test_each_checker_finds_its_bug
# These run the test programs on this machine.
[ -z "$cross" ] || unset test_a_missing_device_fails_under_the_runner \
	test_a_missing_device_is_a_skip_in_the_installed_suite
tap_main
