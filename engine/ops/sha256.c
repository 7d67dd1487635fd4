// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * The SHA-256 operation. The backend's library compresses whole blocks. Buffering and padding are
 * here, because the state between two jobs is in the program's memory and its format must not
 * depend on a library.
 */
#include "../internal.h"

#define BLOCK	64

/* FIPS 180-4, 5.3.3 */
static const struct wda_sha256_state initial = {
	.hash = { 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
		  0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19 },
};

static void wde_sha256_update(struct wda_sha256_state *state, const u8 *data, size_t len)
{
	size_t waiting = state->length % BLOCK;

	state->length += len;
	if (waiting) {
		size_t part = min_t(size_t, len, BLOCK - waiting);

		memcpy(state->tail + waiting, data, part);
		if (waiting + part < BLOCK)
			return;
		wde_backend_sha256_blocks(state->hash, state->tail, 1);
		data += part;
		len -= part;
	}
	if (len >= BLOCK)
		wde_backend_sha256_blocks(state->hash, data, len / BLOCK);
	memcpy(state->tail, data + len - len % BLOCK, len % BLOCK);
}

static void wde_sha256_put_be(u8 *to, u64 value, size_t bytes)
{
	for (; bytes; value >>= 8)
		to[--bytes] = value;
}

/* Works on a copy, so that a miss on the digest's page can repeat it. */
static void wde_sha256_finish(struct wda_sha256_state state, u8 *digest)
{
	size_t padding = BLOCK - (state.length + 8) % BLOCK;
	u8 trailer[BLOCK + 8] = { 0x80 };

	wde_sha256_put_be(trailer + padding, state.length * 8, 8);
	wde_sha256_update(&state, trailer, padding + 8);
	for (size_t i = 0; i < ARRAY_SIZE(state.hash); i++)
		wde_sha256_put_be(digest + 4 * i, state.hash[i], 4);
}

static bool wde_sha256_load_state(struct wde_executor *executor, struct wde_job *job)
{
	if (!(job->desc.flags & WDA_F_FIRST))
		return wde_transfer(executor, job, job->desc.arg, &job->sha256,
				    sizeof(job->sha256), false);
	job->sha256 = initial;
	return true;
}

static bool wde_sha256_store_result(struct wde_executor *executor, struct wde_job *job)
{
	u8 digest[WDA_SHA256_SIZE];

	if (!(job->desc.flags & WDA_F_LAST))
		return wde_transfer(executor, job, job->desc.arg, &job->sha256,
				    sizeof(job->sha256), true);
	wde_sha256_finish(job->sha256, digest);
	if (!wde_transfer(executor, job, job->desc.dst, digest, sizeof(digest), true))
		return false;
	job->done.produced = sizeof(digest);
	return true;
}

enum wde_step wde_sha256_step(struct wde_executor *executor, struct wde_job *job)
{
	u64 address = job->desc.src + job->done.consumed;
	u64 len = job->desc.src_len - job->done.consumed;
	const u8 *src;

	if (!job->begun) {
		job->begun = wde_sha256_load_state(executor, job);
		return job->begun ? WDE_STEP_MORE : WDE_STEP_MISS;
	}
	if (!len)
		return wde_sha256_store_result(executor, job) ? WDE_STEP_DONE : WDE_STEP_MISS;

	src = wde_job_access(executor, job, address, &len, false);
	if (!src)
		return WDE_STEP_MISS;
	len = wde_spend(executor, len, WDE_COST_SHA256);
	wde_sha256_update(&job->sha256, src, len);
	job->done.consumed += len;
	return WDE_STEP_MORE;
}
