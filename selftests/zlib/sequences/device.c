// SPDX-License-Identifier: MIT
/* Runs the sequences on the device that WD_DEVICE names. */
#include <err.h>
#include <malloc.h>

#include "sequences.h"
#include "wd.h"

static uint64_t counter(const char *name)
{
	struct uacce_dev *dev = wd_get_named_dev(getenv("WD_DEVICE"));
	long long value;

	if (!dev || wd_get_attr_number(dev, name, &value))
		errx(1, "%s", wd_last_error());
	free(dev);
	return value;
}

uint64_t device_bytes(void)
{
	return counter("stats/bytes");
}

uint64_t device_jobs(void)
{
	return counter("stats/jobs");
}

size_t memory_in_use(void)
{
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

void device_upset(uint64_t seed)
{
}
