# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2016,SC2154
#
# What the tests of wdcc share.

PATH=$top/build/bin:$PATH

# offloads OUTPUT PROGRAM...: each prints that on the CPU, and on both devices in one job.
offloads()
{
	local expected=$1 program lines=''

	shift
	for program; do
		same "$expected" "$(WD_DEVICE=host "$program")"
		lines+="$expected 1 1"$'\n'"$expected 1 1"$'\n'
	done
	same "${lines%$'\n'}" "$("$top/qemu/wd-vm" --timeout 120 bash -ec '
		for program; do
			for device in wd_soft-0 wd_pci-0; do
				stats=/sys/class/uacce/$device/stats
				jobs=$(<$stats/jobs) instructions=$(<$stats/instructions)
				echo "$(WD_DEVICE=$device $program)" $(($(<$stats/jobs) - jobs)) \
					$(($(<$stats/instructions) > instructions + 1))
			done
		done' bash "$@")"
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
