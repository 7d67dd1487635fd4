// SPDX-License-Identifier: MIT
/* Runs a job on the classic driver in classic/, which is the baseline of several rows. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "bench.h"
#include "classic/wd_classic.h"

void classic_copy(void *dst, const void *src, size_t len)
{
	struct wd_classic_job job = { (uintptr_t)src, (uintptr_t)dst, len, .tag = 41 };
	static int fd = -1;

	if (fd < 0)
		fd = open("/dev/wd_classic", O_RDWR);
	if (fd < 0 || ioctl(fd, WD_CLASSIC_RUN, &job))
		err(1, "/dev/wd_classic");
	if (job.tag != 42)
		errx(1, "the classic device did not run the job");
}
