/* SPDX-License-Identifier: MIT */
/*
 * The histogram unit's adapter. A handle does one job at a time. A call that returns
 * int gives 0 or a negative errno.
 */
#ifndef HISTOGRAM_H
#define HISTOGRAM_H

#include <wd.h>

#include "../registers.h"

struct histogram {
	handle_t queue;
	volatile uint64_t *registers;
	const void *bad_address;	/* after -EFAULT */
};

/* -ENODEV for a device of another kind. For any other error, see wd_last_error(). */
int histogram_open(struct histogram *unit, const char *device);

/* Drops a job that has not ended. */
void histogram_close(struct histogram *unit);

/* Begins to count the bytes of @data into @bins. Neither needs to be in memory yet. */
void histogram_start(struct histogram *unit, const void *data, size_t size,
		     uint64_t bins[HISTOGRAM_BINS]);

/* Returns -EFAULT for an address that the process cannot access, and -EIO if the device failed. */
int histogram_wait(struct histogram *unit);

#endif /* HISTOGRAM_H */
