# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2154
#
# Has a small project and a check that it is offloaded, for the tests of wdcc.

. "$top/selftests/support/devices.sh"

PATH=${cross:+$top/selftests/tools/support/$arch:}$top/build/bin:$PATH

# For a link with libwda by another compiler, which must find the libraries that libwda needs.
# shellcheck disable=SC2034
dependencies=-Wl,-rpath-link,$build/lib${cross:+:$build/root/usr/lib/${cross%-}}

# launch PROGRAM [ARGUMENT]...: outside a guest, a cross-built program runs under qemu-user.
launch()
{
	local preload=${LD_PRELOAD:-}

	if [[ -z ${cross:-} || $HOSTTYPE == "$machine" ]]; then
		"$@"
	else
		LD_PRELOAD='' "qemu-$machine" -L "$build/root" -E LD_PRELOAD="$preload" "$@"
	fi
}

# in_one_job DEVICE OUTPUT PROGRAM...
in_one_job()
(
	use_device "$1"
	for program in "${@:3}"; do
		jobs=$(counter jobs) instructions=$(counter instructions)
		same "$2" "$(launch "$program")"
		same $((jobs + 1)) "$(counter jobs)"
		(($(counter instructions) > instructions + 1))
	done
)

# offloads OUTPUT PROGRAM...: each prints that on the CPU, and on the local device in one job.
# With ALL=1, it also does so on both devices of a guest.
offloads()
{
	local program

	for program in "${@:2}"; do
		same "$1" "$(WD_DEVICE=host launch "$program")"
	done
	in_one_job local "$@"
	[ -z "${ALL:-}" ] || "$top/qemu/wd-vm" --timeout 120 bash -ec "
		$(declare -f same launch use_device counter in_one_job)"'
		in_one_job wd_soft-0 "$@"
		in_one_job wd_pci-0 "$@"' bash "$@"
}

# A program that prints 47, in three files and a header.
write_project()
{
	mkdir include
	cat >include/project.h <<-'END'
		#include <wda.h>
		WD_KERNEL int kernel(int);
		int helper(int);
		extern int base;
		extern __thread int local;
	END
	cat >main.c <<-'END'
		#include <stdio.h>
		#include "project.h"
		__attribute__((flatten)) int main(void) { base = 30; printf("%d\n", kernel(5)); }
	END
	cat >kernel.c <<-'END'
		#include <string.h>
		#include "project.h"
		const char *empty = "";
		WD_KERNEL int first_in_the_file(void) { return -1; }
		int kernel(int n) { return helper(n) + local + strlen(empty); }
	END
	cat >helper.c <<-'END'
		#include <math.h>
		#include "project.h"
		int base;
		__thread int local = 2;
		int helper(int n) { return base + FACTOR * (int)sqrt(n * n); }
	END
}
