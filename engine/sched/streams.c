// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Opens, finds and closes a queue's compressed streams. */
#include "../internal.h"

static struct wde_stream **wde_stream_slot(struct wde_queue *queue, u32 id)
{
	if (id < 1 || id > WDA_STREAMS_PER_QUEUE)
		return NULL;
	return &queue->streams[array_index_nospec(id - 1, WDA_STREAMS_PER_QUEUE)];
}

/* Returns the stream's number, or -EINVAL, -EMFILE, -ENOSPC or -ENOMEM. */
int wde_stream_open(struct wde_queue *queue, u32 op)
{
	struct wde_engine *engine = queue->engine;
	struct wde_stream *stream;
	bool room;
	int slot;

	might_sleep();
	if (op != WDA_OP_DEFLATE && op != WDA_OP_INFLATE)
		return -EINVAL;
	for (slot = 0; slot < WDA_STREAMS_PER_QUEUE && queue->streams[slot]; slot++)
		;
	if (slot == WDA_STREAMS_PER_QUEUE)
		return -EMFILE;
	stream = wde_backend_stream_alloc(op);
	if (!stream)
		return -ENOMEM;
	*stream = (struct wde_stream){ .op = op };

	raw_spin_lock(&engine->lock);
	room = slot < WDE_OWN_STREAMS || engine->nr_streams < WDE_MAX_STREAMS;
	if (room) {
		engine->nr_streams++;
		queue->streams[slot] = stream;
	}
	raw_spin_unlock(&engine->lock);
	if (room)
		return slot + 1;
	wde_backend_stream_free(stream);
	return -ENOSPC;
}

/* Returns 0, -ENOENT, or -EBUSY while a job is using the stream. */
int wde_stream_close(struct wde_queue *queue, u32 id)
{
	struct wde_engine *engine = queue->engine;
	struct wde_stream **slot = wde_stream_slot(queue, id);
	struct wde_stream *stream = slot ? *slot : NULL;
	bool busy;

	if (!stream)
		return -ENOENT;
	raw_spin_lock(&engine->lock);
	/* Pairs with the end of a job, which takes no lock. */
	busy = smp_load_acquire(&queue->job.stream) == stream;
	if (!busy) {
		engine->nr_streams--;
		*slot = NULL;
	}
	raw_spin_unlock(&engine->lock);
	if (busy)
		return -EBUSY;
	wde_backend_stream_free(stream);
	return 0;
}

void wde_stream_close_all(struct wde_queue *queue)
{
	WARN_ON_ONCE(queue->schedule != WDE_STOPPED);
	for (u32 id = 1; id <= WDA_STREAMS_PER_QUEUE; id++)
		wde_stream_close(queue, id);
}

/* The queue has stopped and may have dropped jobs, so no stream can go on. */
void wde_stream_abandon_all(struct wde_queue *queue)
{
	queue->job.stream = NULL;
	for (int slot = 0; slot < WDA_STREAMS_PER_QUEUE; slot++)
		if (queue->streams[slot])
			queue->streams[slot]->state = WDE_STREAM_UNUSED;
}

/* Gives the queue's job the stream that its descriptor names, or NULL. */
void wde_stream_find(struct wde_queue *queue)
{
	struct wde_stream **slot = wde_stream_slot(queue, queue->job.desc.stream);

	raw_spin_lock(&queue->engine->lock);
	queue->job.stream = slot ? *slot : NULL;
	raw_spin_unlock(&queue->engine->lock);
}

/* The queue's job has been refused, or ended early. */
void wde_stream_skip_job(struct wde_queue *queue)
{
	struct wde_stream **slot = wde_stream_slot(queue, queue->job.desc.stream);

	if (!slot)
		return;
	raw_spin_lock(&queue->engine->lock);
	if (*slot)
		wde_codec_skip_job(*slot, queue->job.done.status);
	raw_spin_unlock(&queue->engine->lock);
}
