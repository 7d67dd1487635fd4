#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests how wd gzip and wd gunzip keep several jobs on each device, against gzip and pigz.
# shellcheck disable=SC2094
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/support/devices.sh"

PATH=$build/bin:$PATH
IFS=: read -r -a corpus <<<"$WD_TEST_FILES"
export WD_LOCAL_WORKERS=3
first_chunk=$((160 * 1024))

# text SIZE
text()
{
	head -c "$1" < <(while cat "${corpus[@]}"; do :; done)
}

# has_size FILE LEAST
has_size()
{
	(($(stat -c %s "$1") >= $2))
}

# has_queues PROCESS COUNT: each queue has one descriptor. That of a local queue is a timer.
has_queues()
{
	(($(find "/proc/$1/fd" -lname "/dev/uacce/$WD_DEVICE" -o -lname '*timerfd*' | wc -l) == $2))
}

workers()
{
	if [ "$WD_DEVICE" = local ]; then
		echo "$WD_LOCAL_WORKERS"
	else
		wd -d "$WD_DEVICE" top --once --json | grep -oP '"workers": *\K[0-9]+'
	fi
}

test_gzip_reads_a_file_that_ends_around_the_end_of_a_chunk()
{
	text 1M >long
	for size in $((first_chunk - 1)) $first_chunk $((first_chunk + 1)) $((4 * first_chunk)); do
		head -c "$size" long >file
		for level in -1 -6; do
			wd gzip "$level" <file | gzip -d | cmp - file
		done
	done
}

test_each_worker_gets_a_queue_and_output_does_not_wait_for_more_input()
{
	text $((4 * first_chunk)) >file
	mkfifo fifo
	wd gzip <fifo >file.gz &
	pid=$!
	exec 3>fifo
	cat file >&3
	within 60 bash -c 'gzip -d <file.gz 2>/dev/null | cmp -s - file'
	has_queues "$pid" "$(workers)"
	exec 3>&-
	wait "$pid"
	gzip -d <file.gz | cmp - file
}

test_gunzip_writes_all_that_it_can_before_it_waits_for_input()
{
	{ text 100K && head -c 3M /dev/zero; } >file
	mkfifo fifo
	wd gunzip <fifo >out &
	pid=$!
	exec 3>fifo
	gzip <file >file.gz
	head -c -10 file.gz >&3
	within 60 has_size out $((3 << 20))
	tail -c 10 file.gz >&3
	exec 3>&-
	wait "$pid"
	cmp out file
}

# The zeros overflow a job's buffer while the next job is in the queue.
test_gunzip_follows_sudden_changes_of_the_ratio()
{
	for _ in 1 2; do
		head -c 1200K /dev/urandom
		head -c 5M /dev/zero
		text 200K
	done >file
	gzip -1 <file >one.gz
	cat one.gz one.gz >two.gz
	wd gunzip <two.gz | cmp - <(cat file file)
}

test_gunzip_writes_what_came_before_a_bad_block()
{
	text $((8 * first_chunk)) >file
	wd gzip -1 <file >file.gz
	# The last block is empty, and follows a flush. This gives it a type that does not exist.
	last=$(perl -0777ne 'print rindex $_, "\0\0\xff\xff", length($_) - 14' file.gz)
	{ head -c $((last + 4)) file.gz && printf '\x07' && head -c 2M /dev/zero; } >bad.gz
	fails 1 'data is corrupt' wd gunzip <bad.gz >out
	cmp out file
}

test_a_write_error_among_running_jobs_does_not_harm_the_next_file()
{
	head -c 2M /dev/urandom >large
	head -c 400K /dev/zero | tee small >original
	limited=(bash -c 'trap "" XFSZ; ulimit -f 500; exec "$@"' -)
	fails 1 'large.gz: File too large' "${limited[@]}" wd gzip -1 large small
	holds large original small.gz
	gzip -d <small.gz | cmp - original
	gzip -1 large
	fails 1 'large: File too large' "${limited[@]}" wd gunzip large.gz small.gz
	holds large.gz original small
	cmp small original
}

the_output_depends_on_neither_the_reads_nor_the_number_of_workers()
{
	text 9M >file
	for level in -1 -6; do
		WD_LOCAL_WORKERS=2 wd gzip "$level" -n <file >two.gz
		gzip -d <two.gz | cmp - file
		dd if=file bs=7001 status=none | WD_LOCAL_WORKERS=64 wd gzip "$level" | cmp - two.gz
	done
}

# Every chunk after the first could be almost all matches, but only with the window before it.
a_chunk_refers_to_the_one_before()
{
	head -c 30000 /dev/urandom >piece
	for _ in {1..40}; do cat piece; done >file
	for count in 1 4; do
		WD_LOCAL_WORKERS=$count wd gzip <file >file.gz
		gzip -d <file.gz | cmp - file
		(($(stat -c %s file.gz) < 2 * 30000))
	done
}

the_output_is_within_3_percent_of_pigz_s()
{
	local flags=''

	# As in a build's log, the best match lies behind many short ones.
	for i in {1..125}; do flags+=" -I/usr/src/project/include/$((i * 379 % 1000))"; done
	for i in {1..300}; do echo "cc$flags -c $i.c"; done >commands
	for file in "${corpus[@]}" /bin/bash commands; do
		((100 * $(wd gzip <"$file" | wc -c) <= 103 * $(pigz <"$file" | wc -c)))
	done
}

a_software_device_is_used_only_by_name()
{
	text 400K >file
	before=$(counter jobs)
	env -u WD_DEVICE unshare -m sh -ec 'mount -t tmpfs none /sys/class/uacce/wd_pci-0
		wd gzip <file | wd gunzip | cmp - file'
	same "$before" "$(counter jobs)"
	wd gzip <file | gzip -d | cmp - file
}

tap_run_on_devices jobs
for device in "${devices[@]}"; do
	case $device in
	local)
		devices=(local)
		tap_run_on_devices jobs a_chunk_refers_to_the_one_before \
			the_output_depends_on_neither_the_reads_nor_the_number_of_workers \
			the_output_is_within_3_percent_of_pigz_s ;;
	wd_soft-0)
		devices=(wd_soft-0)
		tap_run_on_devices jobs a_software_device_is_used_only_by_name ;;
	esac
done
tap_end
