// SPDX-License-Identifier: MIT
/* A stream has a context wherever its queue is attached, and gets a new one when that changes. */
#include <stdlib.h>

#include "internal.h"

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

	err = wd_ctx_set_io_cmd(queue->handle, WDA_IOC_STREAM_OPEN, &open);
	if (err == -EMFILE)
		return wda_fail(EMFILE, "a queue has %d streams at most (open another queue)",
				WDA_STREAMS_PER_QUEUE);
	/* ENOSPC from a job means that its output is full. */
	if (err == -ENOSPC)
		return wda_fail(EBUSY, "%s has no free stream context", queue->device);
	if (err)
		return wda_fail_as_libwd();
	stream->id = open.stream;
	stream->epoch = queue->epoch;
	return 0;
}

int wda_stream_to_device(struct wda_stream *stream)
{
	return is_on_device(stream) ? 0 : open_on_device(stream);
}

static int place(struct wda_stream *stream)
{
	int err = wda_attach(stream->queue);

	if (err)
		return err;
	if (stream->queue->attachment == ATTACHED_TO_DEVICE)
		return wda_stream_to_device(stream);
	return wda_host_codec_alloc(stream);
}

struct wda_stream *wda_stream_open(struct wda_queue *queue, enum wda_op op)
{
	struct wda_stream *stream;
	int err;

	if (op != WDA_OP_DEFLATE && op != WDA_OP_INFLATE) {
		wda_fail(EINVAL, "only deflate and inflate have streams");
		return NULL;
	}
	queue = wda_lock(queue);
	if (!queue)
		return NULL;
	stream = malloc(sizeof(*stream));
	if (stream)
		*stream = (struct wda_stream){ .queue = queue, .op = op };
	err = stream ? place(stream) : wda_fail(ENOMEM, "out of memory");
	wda_unlock(queue);
	if (!err)
		return stream;
	free(stream);
	errno = -err;
	return NULL;
}

void wda_stream_close(struct wda_stream *stream)
{
	struct wda_stream_close close = { .size = sizeof(close) };
	struct wda_queue *queue;

	if (!stream)
		return;
	queue = wda_lock(stream->queue);
	close.stream = stream->id;
	if (is_on_device(stream))
		wd_ctx_set_io_cmd(queue->handle, WDA_IOC_STREAM_CLOSE, &close);
	wda_unlock(queue);
	wda_host_codec_free(stream);
	free(stream);
}
