#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests wdcc --target for arm64 as a user types it, and the wdcc that runs on arm64.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/tools/support/wdcc.sh"

wdcc=$top/build/bin/wdcc target=--target=aarch64-linux-gnu sum=$top/samples/sum.c

test_each_spelling_of_the_target_gives_a_program_for_the_guest()
{
	"$wdcc" "$target" -O2 "$sum" -o 1
	"$wdcc" -target aarch64-linux-gnu "$sum" -o 2
	"$wdcc" --target=aarch64-unknown-linux-gnu -O2 "$sum" -o 3
	"$wdcc" --target=x86_64-linux-gnu --target=arm64-linux-gnu -O2 "$sum" -o 4
	"$top/qemu/wd-vm" --timeout 120 sh -ec '
		unset LD_LIBRARY_PATH
		./1; ./2; WD_DEVICE=wd_soft-0 ./3; WD_DEVICE=local ./4' >out
	same "$(printf '%s found the sum 1498500\n' wd_pci-0 wd_pci-0 wd_soft-0 local)" "$(<out)"
}

test_a_plain_char_is_unsigned_unless_an_option_says_otherwise()
{
	cat >program.c <<-'END'
		#include <stdio.h>
		int widen(const char *text) { return text[0]; }
		int main(void) { printf("%d\n", widen("\xf0")); }
	END
	"$wdcc" "$target" --offload=widen program.c -o plain
	"$wdcc" "$target" --offload=widen -fsigned-char program.c -o signed
	offloads 240 ./plain
	offloads -16 ./signed
}

test_the_fetched_libraries_are_found()
{
	echo 'unsigned long compressBound(unsigned long); int main(void) { return compressBound(0); }' >z.c
	"$wdcc" "$target" z.c -lz
	exits 13 launch ./a.out
}

test_missing_libraries_name_the_command_that_builds_them()
{
	install -D "$wdcc" bin/wdcc
	ln -s "$top/build/include" "$top/build/lib" .
	fails 1 'run "make ARCH=arm64"' bin/wdcc "$target" "$sum"
	bin/wdcc "$sum"
}

# without PATH... -- COMMAND...: those directories are empty, and those programs cannot run.
without()
{
	local hide=()

	while [ "$1" != -- ]; do
		if [ -d "$1" ]; then
			hide+=(--tmpfs "$1")
		else
			hide+=(--ro-bind /dev/null "$(realpath "$1")")
		fi
		shift
	done
	bwrap --dev-bind / / "${hide[@]}" "${@:2}"
}

test_a_missing_cross_tool_names_its_package()
{
	local tools=/usr/aarch64-linux-gnu

	"$wdcc" "$target" -c "$sum"
	echo ret >f.s
	fails 1 'no C library.*install libc6-dev-arm64-cross' \
		without "$tools/include" -- "$wdcc" "$target" -c "$sum" -o other.o
	fails 1 'no C library.*install libc6-dev-arm64-cross' \
		without "$tools/lib" -- "$wdcc" "$target" sum.o
	fails 1 'no libgcc.*install gcc-aarch64-linux-gnu' \
		without /usr/lib/gcc-cross -- "$wdcc" "$target" sum.o
	fails 1 'no linker.*install gcc-aarch64-linux-gnu' \
		without "$tools/bin/ld" -- "$wdcc" "$target" sum.o
	fails 1 'no assembler.*install gcc-aarch64-linux-gnu' \
		without "$tools/bin/as" -- "$wdcc" "$target" -c f.s
}

test_other_errors_name_no_package()
{
	echo 'int absent(void); int main(void) { return absent() + VALUE; }' >main.c
	fails 1 VALUE "$wdcc" "$target" main.c
	lacks install err
	fails 1 absent "$wdcc" "$target" -DVALUE=1 main.c
	lacks install err
}

slow_test_wdcc_runs_on_arm64()
{
	write_project
	"$top/qemu/wd-vm" --timeout 1200 --package clang-19 --package lld-19 \
		--package "libgcc-$(cc -dumpversion)-dev-riscv64-cross" \
		"$build/bin/wdcc" -O2 -Iinclude -DFACTOR=3 main.c kernel.c helper.c -lm
	offloads 47 ./a.out
}

tap_main
