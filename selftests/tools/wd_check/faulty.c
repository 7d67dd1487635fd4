// SPDX-License-Identifier: MIT
/* The adapter of the faulty unit. It has no bug itself. */
#include <stdlib.h>
#include <string.h>

#include "../../support/modules/wd_faulty.h"
#include "wd.h"
#include "wd_check.h"

#define WAIT_MS	100

#define REG(queue, offset) \
	(((volatile uint64_t *)wd_ctx_get_priv((handle_t)(queue)))[(offset) / 8])

static size_t faulty_output_size(size_t input_size)
{
	return input_size;
}

static int faulty_open(const char *device, void **queue)
{
	struct uacce_dev *dev = wd_get_named_dev(device);
	handle_t handle = dev ? wd_request_ctx(dev) : 0;
	void *page = handle ? wd_ctx_mmap_qfr(handle, UACCE_QFRT_MMIO) : NULL;
	int err = page ? wd_ctx_set_priv(handle, page) ?: wd_ctx_start(handle) : -errno;

	free(dev);
	if (err)
		wd_release_ctx(handle);
	*queue = (void *)handle;
	return err;
}

static void faulty_close(void *queue)
{
	wd_release_ctx((handle_t)queue);
}

static int faulty_submit(void *queue, const struct wd_check_job *job)
{
	REG(queue, FAULTY_SOURCE) = (uintptr_t)job->input;
	REG(queue, FAULTY_TARGET) = (uintptr_t)job->output;
	REG(queue, FAULTY_SIZE) = job->input_size;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	REG(queue, FAULTY_STATUS) = FAULTY_BUSY;
	return 0;
}

static int faulty_wait(void *queue, struct wd_check_job *job)
{
	uint64_t status;
	int ready;

	/* The page of a unit that has gone is plain memory, so the kernel is asked first. */
	do {
		ready = wd_ctx_wait((handle_t)queue, WAIT_MS);
		if (ready < 0 && ready != -EINTR)
			return ready;
		status = REG(queue, FAULTY_STATUS);
	} while (status == FAULTY_BUSY);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (status != FAULTY_FAULT)
		return status == FAULTY_DONE ? 0 : -EIO;
	job->fault_address = (const void *)(uintptr_t)REG(queue, FAULTY_BAD_ADDRESS);
	return -EFAULT;
}

static bool faulty_verify(const struct wd_check_job *job)
{
	return memcmp(job->output, job->input, job->input_size) == 0;
}

static int faulty_fd(void *queue)
{
	return wd_ctx_get_fd((handle_t)queue);
}

const struct wd_check_adapter wd_check_adapter = {
	.version = WD_CHECK_VERSION_1,
	.api = FAULTY_API,
	.output_size = faulty_output_size,
	.open = faulty_open,
	.close = faulty_close,
	.submit = faulty_submit,
	.wait = faulty_wait,
	.verify = faulty_verify,
	.fd = faulty_fd,
};
