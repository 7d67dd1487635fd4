#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016,SC2317
#
# The ABI check, on a copy of the headers and a small library, with changes planted in them.

top=$(realpath "$(dirname "$0")/../..")
. "$top/selftests/support/tap.sh"

start()
{
	cp -r "$top/include" .
	grep -E '^(#|constant|struct|typedef|libwd\.so\.0 wd_(is_sva|last_error|ctx_start)@)' \
		"$top/packaging/abi/baseline" >baseline
	echo 'void wd_is_sva(void) {} void wd_last_error(void) {} void wd_ctx_start(void) {}' >lib.c
	echo 'WD_0 { global: wd_is_sva; wd_last_error; wd_ctx_start; local: *; };' >lib.map
}

# edit FILE SED-COMMAND: which must change it.
edit()
{
	cp "$1" before
	sed -i "$2" "$1"
	exits 1 cmp -s before "$1"
}

check()
{
	cc -shared -fPIC lib.c -Wl,--version-script=lib.map,-soname,libwd.so.0 -o lib.so
	"$top/packaging/abi/check" "$@" baseline include lib.so
}

# reports TEXT...: these and nothing else.
reports()
{
	cp baseline before
	exits 1 check --record
	cmp before baseline
	same "$(printf '%s\n' "$@" | sort)" "$(sed -n 's/^baseline:[0-9]*: //p' err | sort)"
}

test_changes_to_symbols_fail()
{
	start
	edit lib.map 's/wd_is_sva;//'
	edit lib.map 's/ wd_last_error;//; $a WD_1 { wd_last_error; } WD_0;'
	edit include/wd.h 's/int wd_ctx_start(handle_t h/&, int flags/'
	reports 'libwd.so.0 wd_is_sva@WD_0 is gone' 'libwd.so.0 wd_last_error@WD_0 is gone' \
		'libwd.so.0 wd_ctx_start@WD_0 was int (unsigned long int), and is now int (unsigned long int, int)'
}

test_changes_to_structs_fail()
{
	start
	edit include/wda_graph.h '/^struct wda_item {/,/^}/s/^}/int more; }/'
	edit include/wda_program.h '/^struct wda_range {/,/^}/s/width, height;/height, width;/'
	edit include/wda.h 's/int64_t value;/double value;/'
	edit include/wd.h 's/int numa_id;/int reserved;/'
	reports 'struct wda_item was 16 bytes, and is now 24 bytes' \
		'struct wda_range.width was unsigned int at 8, and is now unsigned int at 12' \
		'struct wda_range.height was unsigned int at 12, and is now unsigned int at 8' \
		'struct wda_result.value was long int at 24, and is now double at 24' \
		'struct uacce_dev.numa_id is gone'
}

test_changes_to_the_uapi_fail()
{
	start
	edit include/uapi/warpdrive.h 's/WD_IOCTL_TYPE, 1)/WD_IOCTL_TYPE, 2)/'
	edit include/uapi/warpdrive.h 's/__u32 sched_class/__u16 sched_class/'
	edit include/uapi/warpdrive_netlink.h 's/WD_A_PID = 15/WD_A_PID = 99/; s/"warpdrive"/"wd"/'
	edit include/uapi/wda_ring.h '/define WDA_F_FLUSH/d'
	reports 'constant UACCE_CMD_PUT_Q was 22273, and is now 22274' \
		'struct wd_set_class.sched_class was unsigned int at 4, and is now unsigned short int at 4' \
		'constant WD_A_PID was 15, and is now 99' 'constant WDA_F_FLUSH is gone' \
		'constant WD_GENL_NAME was "warpdrive", and is now "wd"'
}

test_additions_pass_and_are_protected_once_recorded()
{
	start
	edit include/wd.h 's/^int wd_ctx_start(handle_t h);/int wd_ctx_start(handle_t h, int flags); int wd_new(long n);/'
	edit include/wd.h 's/int wd_is_sva(handle_t h)/int wd_is_sva(uintptr_t renamed)/'
	edit lib.c 's/void wd_ctx_start(void) {}//'
	cat >>lib.c <<-'END'
		void wd_new(void) {}
		__attribute__((symver("wd_ctx_start@WD_0"))) void old_start(void) {}
		__attribute__((symver("wd_ctx_start@@WD_1"))) void new_start(void) {}
	END
	echo 'WD_1 { wd_new; wd_ctx_start; } WD_0;' >>lib.map
	edit include/wd.h 's/char name\[WD_NAME_SIZE\];/& long at_the_end;/'
	edit include/wda.h 's/uint64_t reserved\[2\];/uint64_t taken, reserved[1];/'
	edit include/uapi/warpdrive.h 's/__u32 sched_class;/& __u64 deadline;/'
	edit include/uapi/warpdrive.h '/^#define WD_IOC_SET_CLASS/a #define WD_IOC_NEW _IO(WD_IOCTL_TYPE, 0x3f)'
	edit include/uapi/warpdrive_netlink.h 's/^\t__WD_A_MAX/WD_A_NEW, &/'
	check | grep 'compatible additions'

	check --record
	edit include/wd.h 's/wd_new(long n)/wd_new(int n)/'
	reports 'libwd.so.0 wd_new@WD_1 was int (long int), and is now int (int)'
}

for test in $(tap_tests); do
	tap_run "${test#test_}" "$test"
done
tap_end
