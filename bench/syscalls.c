// SPDX-License-Identifier: MIT
/* Has the kernel count the system calls for a thousand copies on a queue that is kept busy. */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "bench.h"

#define TRACEPOINT	"/sys/kernel/tracing/events/raw_syscalls/sys_enter/id"
#define JOBS		1000
#define DEPTH		WDA_RING_ENTRIES
#define LEN		65536

static char src[LEN], dst[LEN];

/* The counter exists only while it is needed, since it makes every system call slower. */
static int start_counting(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .size = sizeof(attr) };
	int fd;

	attr.config = number_in(TRACEPOINT, "");
	memset(src, src[0] + 1, LEN);
	memset(dst, 0, LEN);
	fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static uint64_t read_count(int fd)
{
	uint64_t count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "reading the count of system calls");
	return count;
}

/* The read that takes the count is counted itself. */
static double stop_counting(int fd, uint64_t before)
{
	uint64_t count = read_count(fd) - before - 1;

	close(fd);
	if (memcmp(dst, src, LEN) != 0)
		errx(1, "a copy is wrong");
	return (double)count;
}

double wda_system_calls(struct trial *trial)
{
	static struct wda_job jobs[DEPTH];
	int fd = start_counting();
	struct wda_job *done;
	uint64_t before;

	for (int i = 0; i < DEPTH; i++)
		wda_prep_copy(&jobs[i], dst, src, LEN);
	check(wda_submit(trial->queue, jobs, DEPTH) == DEPTH);

	before = read_count(fd);
	for (int finished = 0; finished < JOBS; finished++) {
		while (!wda_reap(trial->queue, &done, 1, 0))
			;
		check(!wda_job_error(done));
		if (finished + DEPTH < JOBS)
			check(wda_submit(trial->queue, done, 1) == 1);
	}
	return stop_counting(fd, before);
}

double classic_system_calls(struct trial *trial)
{
	int fd = start_counting();
	uint64_t before = read_count(fd);

	for (int i = 0; i < JOBS; i++)
		classic_copy(dst, src, LEN);
	return stop_counting(fd, before);
}
