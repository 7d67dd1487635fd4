// SPDX-License-Identifier: MIT
/* Opens and closes streams. A stream gets a new context whenever its queue is attached again. */
#include <stdlib.h>

#include "queue.h"

static bool is_on_device(const struct wda_stream *stream)
{
	return stream->queue->attachment == ATTACHED_TO_DEVICE &&
	       stream->epoch == stream->queue->epoch;
}

static OFF_PATH int open_on_device(struct wda_stream *stream)
{
	struct wda_stream_open open = { .size = sizeof(open), .op = stream->op };
	struct wda_queue *queue = stream->queue;
	int err;

	err = wda_device_command(queue, WDA_IOC_STREAM_OPEN, &open);
	if (err == -EMFILE)
		return wda_fail(EMFILE, "a queue has %d streams at most (open another queue)",
				WDA_STREAMS_PER_QUEUE);
	/* ENOSPC from a job means that its output is full. */
	if (err == -ENOSPC)
		return wda_fail(EBUSY, "%s has no free stream context", queue->device);
	if (err)
		return wda_device_fail(queue, err);
	stream->id = open.stream;
	stream->epoch = queue->epoch;
	return 0;
}

int wda_stream_to_device(struct wda_stream *stream)
{
	return is_on_device(stream) ? 0 : open_on_device(stream);
}

/* A device thread may have their ids. Opening them in the same order gives the same ids. */
void wda_own_streams_reopen(struct wda_queue *queue)
{
	for (int i = 0; i < 2; i++)
		if (queue->own_streams[i].epoch)
			wda_stream_to_device(&queue->own_streams[i]);
}

/* Whether the CPU does what the queue's device has refused with @err. */
bool wda_falls_back(const struct wda_queue *queue, int err)
{
	return wda_is_shortage(err) && !queue->wanted[0] && !(queue->flags & WDA_OPEN_HIDDEN);
}

static int try_to_place(struct wda_stream *stream)
{
	struct wda_queue *queue = stream->queue;
	int err = wda_attach_for_blocking(queue);

	if (err)
		return err;
	if (wda_device_takes_all(queue)) {
		err = wda_stream_to_device(stream);
		if (!wda_falls_back(queue, err))
			return err;
	}
	return wda_host_codec_alloc(stream);
}

static int place(struct wda_stream *stream)
{
	int err = try_to_place(stream);

	if (err != -EBADF)
		return err;
	wda_lost_leave(stream->queue);
	return try_to_place(stream);
}

struct wda_stream *wda_stream_open(struct wda_queue *queue, enum wda_op op)
{
	struct wda_stream *stream;
	int err;

	UNINTERRUPTED_IN_SCOPE();

	if (op != WDA_OP_DEFLATE && op != WDA_OP_INFLATE)
		return wda_fail_null(EINVAL, "only deflate and inflate have streams");
	queue = wda_enter(queue);
	if (!queue)
		return NULL;
	stream = malloc(sizeof(*stream));
	if (stream)
		*stream = (struct wda_stream){ .queue = queue, .op = op };
	err = stream ? place(stream) : wda_no_memory();
	queue->nr_streams += !err;
	wda_unlock(queue);
	if (!err)
		return stream;
	free(stream);
	errno = -err;
	return NULL;
}

static void destroy(struct wda_stream *stream)
{
	struct wda_stream_close close = { .size = sizeof(close) };
	struct wda_queue *queue = stream->queue;

	UNINTERRUPTED_IN_SCOPE();

	wda_lock_to_close(queue);
	close.stream = stream->id;
	if (is_on_device(stream))
		wda_device_command(queue, WDA_IOC_STREAM_CLOSE, &close);
	queue->nr_streams--;
	wda_unlock(queue);
	wda_host_codec_free(stream);
	free(stream);
}

void wda_stream_close(struct wda_stream *stream)
{
	if (stream)
		destroy(stream);
}
