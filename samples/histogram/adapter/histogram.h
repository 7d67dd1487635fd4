/* SPDX-License-Identifier: MIT */
/*
 * The histogram unit's adapter. A handle is one queue, for one thread at a time. It can have
 * HISTOGRAM_SLOTS jobs in flight. A call that returns int gives 0 or a negative errno.
 */
#ifndef HISTOGRAM_H
#define HISTOGRAM_H

#include <stdbool.h>
#include <wd.h>

#include "../registers.h"

struct histogram {
	handle_t queue;
	volatile uint64_t *doorbell;
	struct histogram_ring *ring;
	uint64_t added, taken;		/* jobs */
	const void *bad_address;	/* after -EFAULT */
};

/* -ENODEV for a device of another kind. For any other error, see wd_last_error(). */
int histogram_open(struct histogram *unit, const char *device);

/* Drops the jobs that have not ended. */
void histogram_close(struct histogram *unit);

/*
 * Adds a job that counts the bytes of @data into @bins. Neither needs to be in memory yet.
 * Returns -EBUSY if the ring is full.
 */
int histogram_add(struct histogram *unit, const void *data, size_t size,
		  uint64_t bins[HISTOGRAM_BINS]);

/* Tells the unit about the jobs that have been added. */
void histogram_submit(struct histogram *unit);

/* Adds one job and submits it. The ring must not be full. */
void histogram_start(struct histogram *unit, const void *data, size_t size,
		     uint64_t bins[HISTOGRAM_BINS]);

/* Returns true if the oldest job has ended, so that histogram_wait() would return at once. */
bool histogram_has_ended(const struct histogram *unit);

/*
 * Waits for the oldest job, and frees its slot. Returns -EFAULT for an address that the process
 * cannot access, -EIO if the queue or the device failed, and -EINVAL if there is no job.
 */
int histogram_wait(struct histogram *unit);

#endif /* HISTOGRAM_H */
