#!/bin/bash
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016
#
# The ABI check, on a copy of the headers and a small library, with changes planted in them.

. "$(dirname "$0")/../support/tap.sh"

make_library()
{
	cp -r "$top/include" .
	sed -E '/_so_0__/{/__wd_(is_sva|last_error|ctx_start)__/!d}' \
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
	cc -g -shared -fPIC lib.c -Wl,--version-script=lib.map,-soname,libwd.so.0 -o lib.so
	"$top/packaging/abi/check" "$@" baseline include lib.so
}

# reports COUNT PATTERN...: the check fails and records nothing. Its report has a line for each
# PATTERN, and names exactly COUNT functions, types and constants.
reports()
{
	local pattern

	cp baseline before
	exits 1 check --record
	cmp before baseline
	cat err
	for pattern in "${@:2}"; do
		grep -qE "$pattern" err
	done
	same "$1" "$(awk '/^  \[[CD]\] |^constant / { n++ } END { print n + 0 }' err)"
}

test_changes_to_symbols_fail()
{
	edit lib.map 's/wd_is_sva;//'
	edit lib.map 's/ wd_last_error;//; $a WD_1 { wd_last_error; } WD_0;'
	edit include/wd.h 's/int wd_ctx_start(handle_t h/&, int flags/'
	reports 3 '\[D\].*wd_is_sva__WD_0' '\[D\].*wd_last_error__WD_0' \
		'\[C\].*wd_ctx_start__WD_0' "parameter 2 of type 'int' was added"
}

test_changes_to_structs_fail()
{
	edit include/wda_graph.h '/^struct wda_item {/,/^}/s/^}/int more; }/'
	edit include/wda_program.h '/^struct wda_event {/,/^}/s/uint64_t position/double position/'
	edit include/wd_model.h 's/uint16_t vendor_id/uint16_t swap/; s/uint16_t device_id/uint16_t vendor_id/'
	edit include/wd_model.h 's/uint16_t swap/uint16_t device_id/'
	edit include/wda_program.h '/^struct wda_grid_info {/,/^}/s/uint32_t banks;/int32_t banks;/'
	edit include/wda_program.h '/^struct wda_grid_info {/,/^}/s/^}/int more; }/'
	edit include/wda_program.h 's/size_t fullest;/size_t reserved1;/'
	reports 5 'uses_wda_item' 'size changed from 128 to 192' \
		"position' changed" "vendor_id' offset changed from 32 to 48" \
		"uint32_t banks' changed" "'size_t fullest', at offset"
}

test_changes_to_the_uapi_and_to_device_images_fail()
{
	edit include/uapi/warpdrive.h 's/WD_IOCTL_TYPE, 1)/WD_IOCTL_TYPE, 2)/'
	edit include/uapi/warpdrive.h 's/__u32 sched_class/__u16 sched_class/'
	edit include/uapi/warpdrive_netlink.h 's/WD_A_ADDRESS[ =0-9]*,/WD_A_ADDRESS = 99,/'
	edit include/uapi/warpdrive_netlink.h '/define/s/"warpdrive"/"wd"/'
	edit include/uapi/wda_ring.h '/define WDA_F_FLUSH/d'
	edit include/wda_unit.h 's/int64_t imports;/int32_t imports;/'
	edit include/wda_unit.h 's/double d;/long d;/'
	reports 8 'constant UACCE_CMD_PUT_Q was 22273, and is now 22274' \
		"sched_class' changed" 'constant WD_A_ADDRESS was 24, and is now 99' \
		'constant WDA_F_FLUSH was 4, and is now gone' \
		'constant WD_GENL_NAME was "warpdrive", and is now "wd"' "imports' changed" \
		"double d' changed"
}

test_an_opaque_struct_may_change()
{
	edit lib.c 's/void wd_is_sva(void) {}/struct wda_queue { int a; }; void wd_is_sva(struct wda_queue *q) {}/'
	check --record
	edit lib.c 's/int a;/long b, a;/'
	same '' "$(check 2>&1)"
}

test_additions_pass_and_are_protected_once_recorded()
{
	edit include/wd.h 's/^int wd_ctx_start(handle_t h);/int wd_ctx_start(handle_t h, int flags); int wd_new(long n);/'
	edit include/wd.h 's/int wd_is_sva(handle_t h)/int wd_is_sva(uintptr_t renamed)/'
	edit lib.c 's/void wd_ctx_start(void) {}//'
	cat >>lib.c <<-'END'
		void wd_new(void) {}
		__attribute__((symver("wd_ctx_start@WD_0"))) void old_start(void) {}
		__attribute__((symver("wd_ctx_start@@WD_0.1"))) void new_start(void) {}
	END
	echo 'WD_0.1 { wd_new; wd_ctx_start; } WD_0;' >>lib.map
	edit include/wd.h 's/char name\[WD_NAME_SIZE\];/& long at_the_end;/'
	edit include/wda.h 's/uint64_t reserved\[2\];/uint64_t taken, reserved[1];/'
	edit include/uapi/warpdrive.h 's/__u32 sched_class;/& __u64 deadline;/'
	edit include/uapi/warpdrive.h '/^#define WD_IOC_SET_CLASS/a #define WD_IOC_NEW _IO(WD_IOCTL_TYPE, 0x3f)'
	edit include/uapi/warpdrive_netlink.h 's/^\t__WD_A_MAX/WD_A_NEW, &/'
	edit include/uapi/warpdrive.h '/^#define WD_IOC_NEW/a struct wd_new { struct { int a; } b; };'
	check | grep 'compatible additions'

	check --record
	grep -q 'wd_ctx_start__WD_0 (handle_t) {}$' baseline
	edit include/wd.h 's/wd_new(long n)/wd_new(int n)/'
	edit include/wda.h 's/uint64_t taken,/double taken; uint64_t/'
	reports 3 '\[C\].*wd_new__WD_0_1' "taken' changed"
}

tap_setup=make_library
tap_main
