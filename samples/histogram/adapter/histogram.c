// SPDX-License-Identifier: MIT
/* Runs jobs on the histogram unit. Only a wait for a job that has not ended makes a system call. */
#include <stdlib.h>
#include <string.h>

#include "histogram.h"

static int take_queue(struct histogram *unit, const struct uacce_dev *dev)
{
	int err;

	if (strcmp(dev->api, HISTOGRAM_API) != 0)
		return -ENODEV;
	*unit = (struct histogram){ .queue = wd_request_ctx(dev) };
	if (!unit->queue)
		return -errno;
	unit->doorbell = wd_ctx_mmap_qfr(unit->queue, UACCE_QFRT_MMIO);
	if (unit->doorbell)
		unit->ring = wd_ctx_mmap_qfr(unit->queue, UACCE_QFRT_DUS);
	err = unit->ring ? wd_ctx_start(unit->queue) : -errno;
	if (err)
		histogram_close(unit);
	return err;
}

int histogram_open(struct histogram *unit, const char *device)
{
	struct uacce_dev *dev = wd_get_named_dev(device);
	int err = dev ? take_queue(unit, dev) : -errno;

	free(dev);
	return err;
}

void histogram_close(struct histogram *unit)
{
	wd_release_ctx(unit->queue);
}

int histogram_add(struct histogram *unit, const void *data, size_t size,
		  uint64_t bins[HISTOGRAM_BINS])
{
	const struct histogram_descriptor job = { (uintptr_t)data, size, (uintptr_t)bins };

	if (unit->added - unit->taken == HISTOGRAM_SLOTS)
		return -EBUSY;
	unit->ring->descriptors[unit->added++ % HISTOGRAM_SLOTS] = job;
	return 0;
}

void histogram_submit(struct histogram *unit)
{
	/* A plain store could reach the unit before the descriptors and the data do. */
	wd_mmio_write64(unit->doorbell, unit->added);
}

void histogram_start(struct histogram *unit, const void *data, size_t size,
		     uint64_t bins[HISTOGRAM_BINS])
{
	histogram_add(unit, data, size, bins);
	histogram_submit(unit);
}

/* The completion and the counts must be read after this number. */
bool histogram_has_ended(const struct histogram *unit)
{
	return __atomic_load_n(&unit->ring->ended, __ATOMIC_ACQUIRE) > unit->taken;
}

int histogram_wait(struct histogram *unit)
{
	struct histogram_completion completion;

	if (unit->taken == unit->added)
		return -EINVAL;
	/* The wait has a limit, because a failed device wakes nobody until the watchdog runs. */
	while (!histogram_has_ended(unit)) {
		int ready = wd_ctx_wait(unit->queue, 1000);

		if (ready < 0 && ready != -EINTR && !histogram_has_ended(unit))
			return -EIO;
	}
	completion = unit->ring->completions[unit->taken++ % HISTOGRAM_SLOTS];
	unit->ring->taken = unit->taken;
	unit->bad_address = (const void *)(uintptr_t)completion.bad_address;
	return completion.failed ? -EFAULT : 0;
}
