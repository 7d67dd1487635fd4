// SPDX-License-Identifier: MIT
/* Runs a job on the classic driver in classic/, which is the baseline of several rows. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "bench.h"
#include "classic/wd_classic.h"

static void run_job(struct wd_classic_job *job)
{
	static int fd = -1;

	if (fd < 0)
		fd = open("/dev/wd_classic", O_RDWR);
	job->tag = 41;
	if (fd < 0 || ioctl(fd, WD_CLASSIC_RUN, job))
		err(1, "/dev/wd_classic");
	if (job->tag != 42)
		errx(1, "the classic device did not run the job");
}

void classic_copy(void *dst, const void *src, size_t len)
{
	run_job(&(struct wd_classic_job){ (uintptr_t)src, (uintptr_t)dst, len });
}

/* Keeps the device busy for at least @ns, and returns for how long it was. */
uint64_t classic_work(uint64_t ns)
{
	struct wd_classic_job job = { .work_ns = ns };

	run_job(&job);
	return job.work_ns;
}
