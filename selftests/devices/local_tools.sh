#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The embedded device under wd, libwdz, "make run", the sanitizers and valgrind.
. "$(dirname "$0")/../support/tap.sh"

test_wd_hashes_and_compresses_on_local()
{
	same "$(sha256sum </bin/bash)" "$("$build/bin/wd" -d local sha256 </bin/bash)"
	"$build/bin/wd" -d local gzip </bin/bash >packed
	gzip -d <packed | cmp - /bin/bash
	WD_LOCAL_WORKERS=0 fails 1 WD_LOCAL_WORKERS "$build/bin/wd" -d local sha256 /bin/bash
}

test_wd_says_which_commands_need_a_driver()
{
	for words in 'list -d' 'top -d' 'monitor -d' 'cdi -d' check; do
		# shellcheck disable=SC2086
		fails 1 'needs a device with a driver' "$build/bin/wd" $words local
	done
}

# The one worker calls zlib too, and must not be sent back to itself.
test_libwdz_offloads_to_local()
{
	WD_DEVICE=local WD_LOCAL_WORKERS=1 LD_PRELOAD=$build/lib/libwdz.so timeout 120 python3 -c '
import ctypes, zlib
counter = ctypes.CDLL(None).wda_device_counter
data = open("/bin/bash", "rb").read()
packed = zlib.compress(data, 1)
assert counter(b"local", b"bytes") == len(data)
assert zlib.decompress(packed) == data
assert counter(b"local", b"bytes") > len(data)'
}

test_the_first_demonstration_needs_only_the_compiler_and_two_libraries()
{
	"$top/scripts/demo" local "$top/README.md" >out
	same 1 "$(grep -c '^local: the hash matches sha256sum' out)"
	same 3 "$(grep -c '^local .* MB/s' out)"
	MAKEFLAGS='' make -C "$top" -n -B build/samples/roundtrip PACKAGES=libraries >commands
	same 'scripts/install-packages libraries' "$(grep -E 'install-packages|wdcc|clang' commands)"
}

# play thread|address|valgrind SCENE: one of the programs of the test "sanitizers".
play()
{
	local command=(timeout -s KILL 120 setarch -R)

	[ "$1" != valgrind ] || command+=(valgrind -q --fair-sched=yes --error-exitcode=66)
	WD_DEVICE=local WD_LOCAL_WORKERS=2 ASAN_OPTIONS=exitcode=66 \
		TSAN_OPTIONS=atexit_sleep_ms=0:die_after_fork=0 \
		"${command[@]}" "$build/selftests/checked-wdcc-$1" "$2"
}

right_programs_draw_no_report_from()
{
	local scenes scene

	# Device code cannot use longjmp().
	scenes=$(play address --list | grep -vE '^(race|overflow|overrun|leak)_|long_jumps')
	[ "$1" != valgrind ] || scenes='streams plain_calls graph_that_fails'
	for scene in $scenes; do
		exits 0 play "$1" "$scene"
		# The leak checker says this in any child of a process with threads.
		lacks -v 'was not suspended' err
	done
}

test_address_sanitizer_sees_a_job_overflow_its_buffer()
{
	exits 66 play address overflow_by_job
	grep heap-buffer-overflow err
	grep wde_ err
}

test_valgrind_sees_device_code_overflow_a_buffer()
{
	exits 66 play valgrind overflow_in_parallel_for
	grep -E 'Invalid (read|write)' err
	grep wde_rv_run err
}

test_a_fault_of_a_kernel_ends_the_program_and_not_valgrind()
{
	printf '#include <wda.h>\n%s\n%s\n' 'WD_KERNEL int get(int *p) { return *p; }' \
		'int main(void) { return get((int *)16); }' >bad.c
	"$build/bin/wdcc" bad.c -o bad
	WD_DEVICE=local fails 139 'cannot read address 0x10, in get, on local' \
		timeout 120 valgrind -q ./bad
	lacks INTERNAL err
}

# This sanitizer is a shared library, whose dlopen() does not have libwda's run path.
test_the_runtime_loads_under_gccs_sanitizer()
{
	printf '#include <wda.h>\n%s\n' \
		'int main(void) { return !wda_grid_open("local", 0); }' >grid.c
	gcc -fsanitize=address grid.c -I"$top/include" -L"$build/lib" -lwda \
		-Wl,-rpath,"$build/lib" -o grid
	ASAN_OPTIONS=detect_leaks=0 setarch -R ./grid
}

for checker in thread address valgrind; do
	tap_run "right_programs_draw_no_report.$checker" right_programs_draw_no_report_from $checker
done
tap_main
