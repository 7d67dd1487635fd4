// SPDX-License-Identifier: MIT
/* Has the scenes that use jobs, streams and zlib's calls. */
#include <poll.h>
#include <zlib.h>

#include "scenes.h"

#define TEXT_SIZE	(80 * 1024UL)
#define JOBS		50

static char *make_text(void)
{
	char *text = malloc(TEXT_SIZE);

	CHECK(text);
	for (size_t i = 0; i < TEXT_SIZE; i++)
		text[i] = 'a' + i * i % 23;
	return text;
}

static void on_one_queue(void *(*run)(void *queue))
{
	struct wda_queue *queue = wda_open(NULL, 0);

	CHECK(queue);
	in_pthreads(run, queue);
	wda_close(queue);
}

static void *run_each_operation(void *queue)
{
	size_t packed_len = wda_deflate_bound(TEXT_SIZE), len = TEXT_SIZE;
	char *text = make_text(), *packed = malloc(packed_len), *copy = malloc(len);
	uint8_t digests[2][WDA_SHA256_SIZE];
	uint32_t crc = 0;
	int order;

	CHECK(!wda_copy(queue, copy, text, len) && !wda_sha256(queue, digests[0], copy, len));
	CHECK(!wda_fill(queue, copy, 0, len));
	CHECK(!wda_deflate(queue, packed, &packed_len, text, len, 1));
	CHECK(!wda_inflate(queue, copy, &len, packed, packed_len) && len == TEXT_SIZE);
	CHECK(!wda_compare(queue, text, copy, len, &order, NULL) && !order);
	CHECK(!wda_sha256(queue, digests[1], copy, len));
	CHECK(!memcmp(digests[0], digests[1], WDA_SHA256_SIZE));
	CHECK(!wda_crc32(queue, &crc, copy, len) && crc == crc32(0, (void *)text, len));
	CHECK(wda_copy(queue, copy, NULL, len) == -EFAULT);
	CHECK(!strcmp(wda_last_device(), getenv("WD_DEVICE") ?: "host"));
	free(text);
	free(packed);
	free(copy);
	return NULL;
}

SCENE(jobs_on_own_queues)
{
	in_pthreads(run_each_operation, NULL);
	run_each_operation(NULL);
}

SCENE(jobs_on_one_queue)
{
	on_one_queue(run_each_operation);
}

static void jobs_in_pthreads(void *queue)
{
	in_pthreads(run_each_operation, NULL);
	run_each_operation(queue);
	wda_close(queue);
}

SCENE(jobs_after_fork)
{
	struct wda_queue *queue = wda_open(NULL, 0);

	run_each_operation(queue);
	in_child(jobs_in_pthreads, queue);
	wda_close(queue);
}

static void *submit_jobs(void *queue)
{
	for (int i = 0; i < JOBS; i++) {
		struct wda_job *job = malloc(sizeof(*job));

		CHECK(job);
		wda_prep_fill(job, malloc(64), 'x', 64);
		CHECK(wda_submit(queue, job, 1) == 1);
	}
	return NULL;
}

SCENE(jobs_reaped_by_another_thread)
{
	struct wda_queue *queue = wda_open(NULL, 0);
	struct wda_job *job;
	pthread_t pthread;

	CHECK(queue && !pthread_create(&pthread, NULL, submit_jobs, queue));
	for (int i = 0; i < JOBS; i++) {
		while (!wda_reap(queue, &job, 1, 0))
			usleep(100);
		CHECK(!wda_job_error(job) && ((char *)job->dst)[63] == 'x');
		free(job->dst);
		free(job);
	}
	CHECK(!pthread_join(pthread, NULL));
	wda_close(queue);
}

static void *poll_for_own_job(void *queue)
{
	struct pollfd finished = { wda_fd(queue), POLLIN };
	struct wda_job job;

	wda_prep_nop(&job);
	CHECK(wda_submit(queue, &job, 1) == 1 && poll(&finished, 1, -1) == 1);
	CHECK(!wda_wait(queue, &job, -1));
	return NULL;
}

SCENE(jobs_polled_for)
{
	on_one_queue(poll_for_own_job);
}

static void *stream_there_and_back(void *queue)
{
	struct wda_stream *stream = wda_stream_open(queue, WDA_OP_DEFLATE);
	size_t room = wda_deflate_bound(TEXT_SIZE), half = TEXT_SIZE / 2, len;
	char *text = make_text(), *packed = malloc(room), *copy = malloc(TEXT_SIZE);
	struct wda_job job;

	wda_prep_deflate(&job, stream, WDA_F_FIRST | WDA_F_CRC32, packed, room, text, half, 9);
	CHECK(stream && !wda_run(queue, &job));
	len = job.result.produced;
	wda_prep_deflate(&job, stream, WDA_F_LAST, packed + len, room - len, text + half, half, 9);
	CHECK(!wda_run(queue, &job));
	len += job.result.produced;
	wda_stream_close(stream);

	stream = wda_stream_open(queue, WDA_OP_INFLATE);
	wda_prep_inflate(&job, stream, WDA_F_FIRST | WDA_F_LAST, copy, half, packed, len);
	CHECK(stream && wda_run(queue, &job) == -ENOSPC);
	wda_prep_continue(&job, copy + half, half);
	CHECK(!wda_run(queue, &job) && !memcmp(text, copy, TEXT_SIZE));
	wda_stream_close(stream);
	free(text);
	free(packed);
	free(copy);
	return NULL;
}

SCENE(streams)
{
	on_one_queue(stream_there_and_back);
}

static void *use_zlib(void *unused)
{
	uLongf packed_len = compressBound(TEXT_SIZE), len = TEXT_SIZE;
	Bytef *text = (Bytef *)make_text(), *packed = malloc(packed_len), *copy = malloc(len);
	z_stream strm = { 0 }, second;

	CHECK(compress(packed, &packed_len, text, len) == Z_OK);
	CHECK(uncompress(copy, &len, packed, packed_len) == Z_OK && !memcmp(text, copy, TEXT_SIZE));

	/* Streams that are ended half way. */
	CHECK(inflateInit(&strm) == Z_OK);
	strm.next_in = packed;
	strm.avail_in = packed_len / 2;
	strm.next_out = copy;
	strm.avail_out = len;
	CHECK(inflate(&strm, Z_NO_FLUSH) == Z_OK && inflateCopy(&second, &strm) == Z_OK);
	CHECK(inflateEnd(&strm) == Z_OK && inflateEnd(&second) == Z_OK);
	CHECK(deflateInit(&strm, 1) == Z_OK);
	strm.next_in = text;
	strm.avail_in = len;
	strm.next_out = copy;
	strm.avail_out = len;
	CHECK(deflate(&strm, Z_NO_FLUSH) == Z_OK && deflateCopy(&second, &strm) == Z_OK);
	CHECK(deflateEnd(&strm) == Z_DATA_ERROR && deflateEnd(&second) == Z_DATA_ERROR);
	free(text);
	free(packed);
	free(copy);
	return NULL;
}

SCENE(zlib_calls)
{
	in_pthreads(use_zlib, NULL);
}

static int filled;

static void *fill_long(void *target)
{
	CHECK(!wda_fill(NULL, target, 1, sizeof(long)));
	raise_flag(&filled);
	return NULL;
}

SCENE(race_of_job_and_thread)
{
	pthread_t pthread;
	long target;

	CHECK(!pthread_create(&pthread, NULL, fill_long, &target));
	await_flag(&filled);
	CHECK(target);
	CHECK(!pthread_join(pthread, NULL));
}

SCENE(overflow_by_job)
{
	char *target = malloc(sizeof(long) - 1);

	fill_long(target);
	free(target);
}
