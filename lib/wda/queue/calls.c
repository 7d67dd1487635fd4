// SPDX-License-Identifier: MIT
/* One blocking call for each operation. */
#include "queue.h"

static __thread struct {
	struct wda_result result;
	char device[WD_NAME_SIZE];
	uint64_t device_serial;	/* the queue's, when its device was copied; or 0 */
} last __attribute__((tls_model("initial-exec")));

const struct wda_result *wda_last_result(void)
{
	return &last.result;
}

const char *wda_last_device(void)
{
	return last.result.flags & WDA_C_HOST ? HOST_NAME : last.device;
}

void wda_note_last(const struct wda_result *result, const char device[WD_NAME_SIZE])
{
	last.result = *result;
	memcpy(last.device, device, sizeof(last.device));
	last.device_serial = 0;
}

void wda_note_last_on_cpu(void)
{
	last.result = (struct wda_result){ .flags = WDA_C_HOST };
}

static OFF_PATH void note_device(const struct wda_queue *queue)
{
	memcpy(last.device, queue->device, sizeof(last.device));
	last.device_serial = queue->device_serial;
}

/* The fields have just been stored, and a load of two at once would have to wait for that. */
static void note_result(const struct wda_result *result)
{
	last.result.status = READ_ONCE(result->status);
	last.result.flags = READ_ONCE(result->flags);
	last.result.consumed = READ_ONCE(result->consumed);
	last.result.produced = READ_ONCE(result->produced);
	last.result.value = READ_ONCE(result->value);
	last.result.fault_address = READ_ONCE(result->fault_address);
	last.result.function = READ_ONCE(result->function);
}

static HOT_PATH int call(struct wda_queue *queue, struct wda_job *job)
{
	int err;

	queue = wda_enter(queue);
	if (queue) {
		err = wda_job_run(queue, job);
		if (last.device_serial != queue->device_serial)
			note_device(queue);
		wda_unlock(queue);
	} else {
		err = -errno;
	}
	if (err) {
		job->result.status = WDA_NO_DEVICE;
		last.device[0] = '\0';
		last.device_serial = 0;
	}
	note_result(&job->result);
	return err ?: wda_job_error(job);
}

int wda_nop(struct wda_queue *queue)
{
	struct wda_job job;

	wda_prep_nop(&job);
	return call(queue, &job);
}

int wda_copy(struct wda_queue *queue, void *dst, const void *src, size_t len)
{
	struct wda_job job;

	wda_prep_copy(&job, dst, src, len);
	return call(queue, &job);
}

int wda_fill(struct wda_queue *queue, void *dst, int byte, size_t len)
{
	struct wda_job job;

	wda_prep_fill(&job, dst, byte, len);
	return call(queue, &job);
}

int wda_compare(struct wda_queue *queue, const void *a, const void *b, size_t len, int *order,
		size_t *equal)
{
	struct wda_job job;
	int err;

	wda_prep_compare(&job, a, b, len);
	err = call(queue, &job);
	if (!err && order)
		*order = (int)job.result.value;
	if (!err && equal)
		*equal = job.result.consumed;
	return err;
}

int wda_crc32(struct wda_queue *queue, uint32_t *crc, const void *src, size_t len)
{
	struct wda_job job;
	int err;

	wda_prep_crc32(&job, *crc, src, len);
	err = call(queue, &job);
	if (!err)
		*crc = job.result.value;
	return err;
}

int wda_sha256(struct wda_queue *queue, uint8_t digest[WDA_SHA256_SIZE], const void *src,
	       size_t len)
{
	struct wda_job job;

	wda_prep_sha256(&job, NULL, WDA_F_FIRST | WDA_F_LAST, digest, src, len);
	/* So that a NULL digest is the bad pointer that it is. */
	job.dst_len = WDA_SHA256_SIZE;
	return call(queue, &job);
}

static int call_codec(struct wda_queue *queue, struct wda_job *job, size_t *dst_len)
{
	int err = call(queue, job);

	*dst_len = job->result.produced;
	return err;
}

int wda_deflate(struct wda_queue *queue, void *dst, size_t *dst_len, const void *src,
		size_t src_len, int level)
{
	struct wda_job job;

	wda_prep_deflate(&job, NULL, 0, dst, *dst_len, src, src_len, level);
	return call_codec(queue, &job, dst_len);
}

int wda_inflate(struct wda_queue *queue, void *dst, size_t *dst_len, const void *src,
		size_t src_len)
{
	struct wda_job job;

	wda_prep_inflate(&job, NULL, 0, dst, *dst_len, src, src_len);
	return call_codec(queue, &job, dst_len);
}

/* Nine bits a byte, as the fixed code may take, and the blocks' headers: any device keeps to it. */
size_t wda_deflate_bound(size_t src_len)
{
	size_t extra = src_len / 8 + src_len / 64 + 64;

	return src_len > SIZE_MAX - extra ? SIZE_MAX : src_len + extra;
}
