#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests programs under ThreadSanitizer, AddressSanitizer and valgrind. Correct ones must cause
# no report, and wrong ones must. The first word of a scene's name says which it is.
. "$(dirname "$0")/../support/tap.sh"

REPORTED=66
export TSAN_OPTIONS=exitcode=$REPORTED:atexit_sleep_ms=0 ASAN_OPTIONS=exitcode=$REPORTED
unset LSAN_OPTIONS VALGRIND_OPTS WD_DEVICE
# Where there is no device, the search for one is watched too.
[ ! -d /sys/class/uacce ] || export WD_DEVICE=host

# play BUILD SCENE
play()
{
	# Older sanitizers do not start where addresses are very random.
	local command=(timeout -s KILL 120 setarch -R) leaks=definite,possible

	# Any pthread that is running at the exit has a block that is "possibly lost".
	[[ $2 != unclosed_* ]] || leaks=definite
	[[ $1 != *-valgrind ]] ||
		command+=(valgrind --fair-sched=yes --leak-check=full "--error-exitcode=$REPORTED"
			"--show-leak-kinds=$leaks" "--errors-for-leak-kinds=$leaks")
	"${command[@]}" "$build/selftests/checked-$1" "$2"
}

quiet()
{
	exits 0 play "$@"
	if [[ $1 == *-valgrind ]]; then
		lacks 'switching stacks' err
	else
		same '' "$(<err)"
	fi
}

# reported BUILD SCENE PATTERN
reported()
{
	exits "$REPORTED" play "$1" "$2"
	cat err
	grep -qE "$3" err
	# Each kernel has its own chain of calls.
	lacks bystander err
}

scenes=$(play cc-address --list) || exit
for kind in {cc,wdcc}-{thread,address,valgrind}; do
	for scene in $scenes; do
		name=$kind.$scene
		case $kind/$scene in
		*-thread/race_of_two_cores)
			if (($(getconf _NPROCESSORS_ONLN) > 1)); then
				tap_run "$name" reported "$kind" "$scene" 'data race .*count_without_waiting'
			else
				tap_skip "$name" "one CPU gives a grid one worker"
			fi ;;
		*-thread/race_*) tap_run "$name" reported "$kind" "$scene" 'ThreadSanitizer: data race' ;;
		*-address/overflow_*) tap_run "$name" reported "$kind" "$scene" heap-buffer-overflow ;;
		*-address/overrun_*) tap_run "$name" reported "$kind" "$scene" "'array'.* overflows" ;;
		*-address/leak_*) tap_run "$name" reported "$kind" "$scene" 'Direct leak of 400 byte' ;;
		cc-valgrind/overflow_*) tap_run "$name" reported "$kind" "$scene" 'Invalid (read|write)' ;;
		cc-valgrind/leak_*) tap_run "$name" reported "$kind" "$scene" '400 bytes .* definitely lost' ;;
		*/race_*|*/overflow_*|*/overrun_*|*/leak_*) ;;
		# Valgrind is slow, and only in these does the compiler matter to it.
		*-valgrind/plain_calls|*-valgrind/threads_cancelled)
			tap_run "$name" quiet "$kind" "$scene" ;;
		wdcc-valgrind/*) ;;
		cc-valgrind/*) [ -z "${ALL:-}" ] || tap_run "$name" quiet "$kind" "$scene" ;;
		*) tap_run "$name" quiet "$kind" "$scene" ;;
		esac
	done
done
tap_end
