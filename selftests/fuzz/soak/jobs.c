// SPDX-License-Identifier: MIT
/* Runs the soak's rounds of fixed-function jobs. */
#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "soak.h"

#define BATCH	8

static void invent(struct round *round, struct wda_job *job, uint8_t *digest)
{
	size_t len = 1 + below(round->len);
	uint8_t *to = arena + round->to + below(round->len - len + 1);
	const uint8_t *from = arena + round->from + below(round->len - len + 1);

	switch (below(6)) {
	case 0:
		wda_prep_fill(job, to, (int)below(256), (len + 7) / 8);
		break;
	case 1:
		wda_prep_compare(job, from, to, len);
		break;
	case 2:
		wda_prep_crc32(job, random(), to, len);
		break;
	case 3:
		wda_prep_sha256(job, NULL, WDA_F_FIRST | WDA_F_LAST, digest, to, len);
		break;
	default:
		wda_prep_copy(job, to, from, len);
	}
}

static uint8_t *shadow_of(const void *place)
{
	return shadow + ((const uint8_t *)place - arena);
}

/* Does the job in the shadow, and says whether the device's answer was the same. */
static bool repeat(const struct wda_job *job)
{
	size_t len = job->src_len;
	int order;

	switch (job->op) {
	case WDA_OP_FILL:
		memset(shadow_of(job->dst), (int)job->value, job->dst_len);
		return job->result.produced == job->dst_len;
	case WDA_OP_COMPARE:
		order = memcmp(shadow_of(job->src), shadow_of(job->dst), len);
		return job->result.value == (order > 0) - (order < 0);
	case WDA_OP_CRC32:
		return job->result.value == crc32(job->value, shadow_of(job->src), len);
	case WDA_OP_SHA256:
		return is_sha256_of(job->dst, shadow_of(job->src), len);
	default:
		memcpy(shadow_of(job->dst), shadow_of(job->src), len);
		return job->result.produced == len;
	}
}

int run_jobs(struct round *round)
{
	uint8_t digests[BATCH][WDA_SHA256_SIZE] = { 0 };
	struct wda_job jobs[BATCH];
	int count, err = 0;

	for (int i = 0; i < BATCH; i++)
		invent(round, &jobs[i], digests[i]);
	count = wda_submit(round->queue, jobs, 1 + below(BATCH));
	round->self->busy = true;
	/* Every page becomes copy-on-write under the jobs. */
	if (!below(32))
		MUST(!IN_CHILD(0));
	for (int i = 0; i < count; i++) {
		int outcome = wda_wait(round->queue, &jobs[i], -1);

		err = err ?: outcome;
	}
	round->self->busy = false;
	for (int i = 0; i < count && !err; i++)
		if (!repeat(&jobs[i]))
			fail("operation %u on %zu bytes has a wrong result", jobs[i].op,
			     jobs[i].src_len);
	return count < 0 ? count : err;
}

int run_codec(struct round *round)
{
	static uint8_t packed[2 * MAX_LEN];
	size_t packed_len = sizeof(packed), len = round->len / 4, plain_len = len;
	int err;

	round->self->busy = true;
	err = wda_deflate(round->queue, packed, &packed_len, arena + round->from, len,
			  (int)below(10)) ?:
	      wda_inflate(round->queue, arena + round->to, &plain_len, packed, packed_len);
	round->self->busy = false;
	if (err)
		return err;
	if (plain_len != len || !zlib_inflates_to(packed, packed_len, shadow + round->from, len))
		fail("%zu bytes were compressed wrongly", len);
	memcpy(shadow + round->to, shadow + round->from, len);
	return 0;
}

/* What a cancelled job wrote is undone, so that any later write of its shows. */
int run_cancel(struct round *round)
{
	struct wda_job job;
	int err;

	wda_prep_copy(&job, arena + round->to, arena + round->from, round->len);
	err = wda_submit(round->queue, &job, 1);
	if (err < 0)
		return err;
	round->self->busy = true;
	if (below(2))
		usleep(below(2000));
	MUST(!wda_cancel(round->queue, &job));
	err = wda_wait(round->queue, &job, -1);
	if (err == -ECANCELED)
		memcpy(arena + round->to, shadow + round->to, round->len);
	else if (!err)
		MUST(repeat(&job));
	return err == -ECANCELED ? 0 : err;
}
