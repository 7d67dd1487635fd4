// SPDX-License-Identifier: MIT
/* Lets "wd check" run jobs on the histogram unit. */
#include <stdlib.h>
#include <string.h>

#include <wd_check.h>

#include "../adapter/histogram.h"

static size_t check_output_size(size_t input_size)
{
	return HISTOGRAM_BINS * sizeof(uint64_t);
}

static int check_open(const char *device, void **queue)
{
	struct histogram *unit = calloc(1, sizeof(*unit));
	int err = unit ? histogram_open(unit, device) : -ENOMEM;

	if (err)
		free(unit);
	else
		*queue = unit;
	return err;
}

static void check_close(void *queue)
{
	histogram_close(queue);
	free(queue);
}

static int check_submit(void *queue, const struct wd_check_job *job)
{
	histogram_start(queue, job->input, job->input_size, job->output);
	return 0;
}

static int check_wait(void *queue, struct wd_check_job *job)
{
	struct histogram *unit = queue;
	int err = histogram_wait(unit);

	if (err == -EFAULT)
		job->fault_address = unit->bad_address;
	return err;
}

static bool check_verify(const struct wd_check_job *job)
{
	uint64_t bins[HISTOGRAM_BINS] = { 0 };
	const uint8_t *bytes = job->input;

	for (size_t i = 0; i < job->input_size; i++)
		bins[bytes[i]]++;
	return memcmp(bins, job->output, sizeof(bins)) == 0;
}

static int check_fd(void *queue)
{
	struct histogram *unit = queue;

	return wd_ctx_get_fd(unit->queue);
}

const struct wd_check_adapter wd_check_adapter = {
	.version = WD_CHECK_VERSION_1,
	.api = HISTOGRAM_API,
	.output_size = check_output_size,
	.open = check_open,
	.close = check_close,
	.submit = check_submit,
	.wait = check_wait,
	.verify = check_verify,
	.fd = check_fd,
};
