// SPDX-License-Identifier: MIT
/* Runs jobs on the histogram unit. Four stores start a job, and poll() waits for it. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "histogram.h"

#define REG(unit, offset)	((unit)->registers[(offset) / 8])

static int take_queue(struct histogram *unit, const struct uacce_dev *dev)
{
	int err;

	if (strcmp(dev->api, HISTOGRAM_API) != 0)
		return -ENODEV;
	unit->queue = wd_request_ctx(dev);
	if (!unit->queue)
		return -errno;
	unit->registers = wd_ctx_mmap_qfr(unit->queue, UACCE_QFRT_MMIO);
	err = unit->registers ? wd_ctx_start(unit->queue) : -errno;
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

void histogram_start(struct histogram *unit, const void *data, size_t size,
		     uint64_t bins[HISTOGRAM_BINS])
{
	REG(unit, HISTOGRAM_SOURCE) = (uintptr_t)data;
	REG(unit, HISTOGRAM_SIZE) = size;
	REG(unit, HISTOGRAM_RESULT) = (uintptr_t)bins;
	/* The data must be there before the unit looks. */
	atomic_thread_fence(memory_order_seq_cst);
	REG(unit, HISTOGRAM_STATUS) = HISTOGRAM_BUSY;
}

int histogram_wait(struct histogram *unit)
{
	uint64_t status;

	/* The wait has a limit, because a failed device wakes nobody until the watchdog runs. */
	while ((status = REG(unit, HISTOGRAM_STATUS)) == HISTOGRAM_BUSY) {
		int ready = wd_ctx_wait(unit->queue, 1000);

		if (ready < 0 && ready != -EINTR)
			return -EIO;
	}
	/* The counts must be read after the status. */
	atomic_thread_fence(memory_order_seq_cst);
	if (status != HISTOGRAM_FAULT)
		return status == HISTOGRAM_DONE ? 0 : -EIO;
	unit->bad_address = (const void *)(uintptr_t)REG(unit, HISTOGRAM_BAD_ADDRESS);
	return -EFAULT;
}
