// SPDX-License-Identifier: MIT
/* Runs a job on the calling thread, with the engine's own operations. */
#include "queue.h"

int wda_host_codec_alloc(struct wda_stream *stream)
{
	if (!stream->codec)
		stream->codec = wde_backend_stream_alloc(stream->op);
	return stream->codec ? 0 : wda_no_memory();
}

void wda_host_codec_free(struct wda_stream *stream)
{
	if (stream->codec)
		wde_backend_stream_free(stream->codec);
}

static int prepare(struct wda_queue *queue, const struct wda_job *job, struct wda_descriptor *desc,
		   struct wda_stream **found)
{
	int err = wda_job_stream(queue, job, found);
	struct wda_stream *stream = *found;

	*desc = (struct wda_descriptor){ 0 };
	wda_job_describe(job, 0, desc);
	if (err || !stream)
		return err;
	/* A device has had the stream since, or a fork has cut its last job off. */
	if (stream->codec && (!stream->on_cpu || stream->running))
		stream->codec->state = WDE_STREAM_UNUSED;
	stream->on_cpu = true;
	return wda_host_codec_alloc(stream);
}

static void execute(const struct wda_descriptor *desc, struct wda_stream *stream,
		    struct wda_job *job)
{
	struct wda_completion done;

	if (stream)
		stream->running = true;
	wde_job_run_direct(desc, stream ? stream->codec : NULL, &done);
	if (stream)
		stream->running = false;
	wda_set_result(&job->result, &done);
	job->result.flags |= WDA_C_HOST;
}

/* Jobs run one at a time, but without the lock, so that other threads' timeouts hold. */
OFF_PATH int wda_host_run(struct wda_queue *queue, struct wda_job *job)
{
	struct wda_descriptor desc;
	struct wda_stream *stream;
	int err;

	if (queue->cpu_runner && queue->event)
		wda_notify_update(queue);
	while (queue->cpu_runner)
		wda_condition_wait(&queue->changed, &queue->lock, NULL);
	err = prepare(queue, job, &desc, &stream);
	if (err)
		return err;
	__atomic_store_n(&queue->cpu_runner, wda_self(), __ATOMIC_RELAXED);
	wda_unlock(queue);
	execute(&desc, stream, job);
	wda_mutex_lock(&queue->lock);
	__atomic_store_n(&queue->cpu_runner, 0, __ATOMIC_RELAXED);
	wda_condition_broadcast(&queue->changed);
	wda_job_finish(queue, job);
	return 0;
}

/* The caller knows that no other job is running on the CPU. */
int wda_host_run_locked(struct wda_queue *queue, struct wda_job *job)
{
	struct wda_descriptor desc;
	struct wda_stream *stream;
	int err = prepare(queue, job, &desc, &stream);

	if (err)
		return err;
	execute(&desc, stream, job);
	wda_job_finish(queue, job);
	return 0;
}
