// SPDX-License-Identifier: MIT
/* Has the kernel count the system calls for a thousand copies on a queue that is kept busy. */
#include <fcntl.h>

#include "bench.h"

#define TRACING		"/sys/kernel/tracing/"
#define ENABLE		TRACING "events/raw_syscalls/sys_enter/enable"
#define JOBS		1000
#define DEPTH		WDA_RING_ENTRIES
#define LEN		65536

static char src[LEN], dst[LEN];

/* Unlike enabling the tracepoint, this is too quick for the queue to run empty meanwhile. */
static void set_counting(int fd, bool on)
{
	MUST(write(fd, on ? "1" : "0", 1) == 1);
}

/* The tracepoint is on only while it is needed, since it makes every system call slower. */
static int start_counting(void)
{
	int fd = open(TRACING "tracing_on", O_WRONLY);

	if (fd < 0)
		err(1, TRACING "tracing_on");
	set_counting(fd, false);
	memset(src, src[0] + 1, LEN);
	memset(dst, 0, LEN);
	MUST(!write_text(FORMATTED("%d", gettid()), TRACING "set_event_pid"));
	MUST(!close(open(TRACING "trace", O_WRONLY | O_TRUNC)));
	MUST(!write_text("1", ENABLE));
	return fd;
}

static double stop_counting(int fd)
{
	/* The write that ends the count is counted itself. */
	double count = -1;
	char line[256];
	FILE *trace;

	set_counting(fd, false);
	MUST(!write_text("0", ENABLE));
	trace = fopen(TRACING "trace", "r");
	MUST(trace);
	while (fgets(line, sizeof(line), trace))
		count += !!strstr(line, " sys_enter: ");
	MUST(count >= 0 && !fclose(trace) && !close(fd));
	MUST(!close(open(TRACING "set_event_pid", O_WRONLY | O_TRUNC)));
	if (memcmp(dst, src, LEN) != 0)
		errx(1, "a copy is wrong");
	return count;
}

double wda_system_calls(struct trial *trial)
{
	static struct wda_job jobs[DEPTH];
	int fd = start_counting();
	struct wda_job *done;

	for (int i = 0; i < DEPTH; i++)
		wda_prep_copy(&jobs[i], dst, src, LEN);
	check(wda_submit(trial->queue, jobs, DEPTH) == DEPTH);

	set_counting(fd, true);
	for (int finished = 0; finished < JOBS; finished++) {
		while (!wda_reap(trial->queue, &done, 1, 0))
			;
		check(!wda_job_error(done));
		if (finished + DEPTH < JOBS)
			check(wda_submit(trial->queue, done, 1) == 1);
	}
	return stop_counting(fd);
}

double classic_system_calls(struct trial *trial)
{
	int fd = start_counting();

	set_counting(fd, true);
	for (int i = 0; i < JOBS; i++)
		classic_copy(dst, src, LEN);
	return stop_counting(fd);
}
