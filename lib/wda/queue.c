// SPDX-License-Identifier: MIT
/* A queue's life: opened, kept for a thread, carried over fork(), and closed. */
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

static pthread_mutex_t queues_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, wda_queue) queues;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t own_queue;
static int setup_error;

static void reset_locks(struct wda_queue *queue)
{
	queue->lock = (struct wda_mutex){ 0 };
	queue->news = (struct wda_condition){ 0 };
	queue->attended = false;
}

static void before_fork(void)
{
	struct wda_queue *queue;

	pthread_mutex_lock(&queues_lock);
	LIST_FOREACH(queue, &queues, link)
		wda_mutex_lock(&queue->lock);
}

static void after_fork_in_parent(void)
{
	struct wda_queue *queue;

	LIST_FOREACH(queue, &queues, link)
		wda_mutex_unlock(&queue->lock);
	pthread_mutex_unlock(&queues_lock);
}

/* The child has neither the rings nor the other threads, and shares the epoll set. */
static void after_fork_in_child(void)
{
	struct wda_queue *queue;

	LIST_FOREACH(queue, &queues, link) {
		reset_locks(queue);
		wda_notify_close(queue);
		wda_detach(queue, WDA_FORKED);
	}
	pthread_mutex_unlock(&queues_lock);
}

static void close_own_queue(void *queue)
{
	wda_close(queue);
}

static void set_up(void)
{
	setup_error = pthread_key_create(&own_queue, close_own_queue) ?:
		      pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

static bool is_set_up(void)
{
	pthread_once(&once, set_up);
	if (setup_error)
		wda_fail(setup_error, "cannot set libwda up: %s", strerror(setup_error));
	return !setup_error;
}

/* The name of the device that a caller means, or "" for any; NULL if none could have it. */
const char *wda_wanted(const char *device)
{
	device = device ?: secure_getenv("WD_DEVICE") ?: "";
	if (strlen(device) < WD_NAME_SIZE)
		return device;
	wda_fail(ENODEV, "there is no device %s", device);
	return NULL;
}

static struct wda_queue *create(const char *device, unsigned int flags)
{
	struct wda_queue *queue;

	device = wda_wanted(device);
	if (!device)
		return NULL;
	queue = calloc(1, sizeof(*queue));
	if (!queue) {
		wda_fail(ENOMEM, "out of memory");
		return NULL;
	}
	snprintf(queue->wanted, sizeof(queue->wanted), "%s", device);
	queue->flags = flags;
	queue->epoll_fd = -1;
	queue->event_fd = -1;
	queue->own_streams[0] = (struct wda_stream){ .queue = queue, .op = WDA_OP_DEFLATE };
	queue->own_streams[1] = (struct wda_stream){ .queue = queue, .op = WDA_OP_INFLATE };

	pthread_mutex_lock(&queues_lock);
	LIST_INSERT_HEAD(&queues, queue, link);
	pthread_mutex_unlock(&queues_lock);
	return queue;
}

struct wda_queue *wda_open(const char *device, unsigned int flags)
{
	struct wda_queue *queue;
	int err;

	if (flags & ~(WDA_OPEN_SLEEP | WDA_OPEN_REALTIME)) {
		wda_fail(EINVAL, "%s: unknown flags 0x%x", __func__, flags);
		return NULL;
	}
	queue = is_set_up() ? create(device, flags) : NULL;
	if (!queue)
		return NULL;
	err = wda_attach(wda_lock(queue));
	wda_unlock(queue);
	if (!err)
		return queue;
	wda_close(queue);
	errno = -err;
	return NULL;
}

void wda_close(struct wda_queue *queue)
{
	NO_CANCEL_IN_SCOPE();

	if (!queue)
		return;
	/* The caller may have freed its jobs, so they are not told. */
	wda_lock(queue);
	queue->nr_in_ring = 0;
	__atomic_store_n(&queue->hold, 0, __ATOMIC_RELAXED);
	queue->first_finished = NULL;
	wda_notify_close(queue);
	wda_detach(queue, WDA_NO_DEVICE);
	wda_unlock(queue);

	pthread_mutex_lock(&queues_lock);
	LIST_REMOVE(queue, link);
	pthread_mutex_unlock(&queues_lock);
	wda_host_codec_free(&queue->own_streams[0]);
	wda_host_codec_free(&queue->own_streams[1]);
	free(queue);
}

static OFF_PATH struct wda_queue *get_own_queue(void)
{
	struct wda_queue *queue;

	if (!is_set_up())
		return NULL;
	queue = pthread_getspecific(own_queue);
	if (queue)
		return queue;
	queue = create(NULL, 0);
	if (!queue || !pthread_setspecific(own_queue, queue))
		return queue;
	wda_close(queue);
	wda_fail(ENOMEM, "out of memory");
	return NULL;
}

/* Locks and returns the queue that a caller means, or fails and sets errno. */
struct wda_queue *wda_lock(struct wda_queue *queue)
{
	if (!queue)
		queue = get_own_queue();
	if (queue)
		wda_mutex_lock(&queue->lock);
	return queue;
}

void wda_unlock(struct wda_queue *queue)
{
	if (queue->event_fd >= 0)
		wda_notify_update(queue);
	wda_mutex_unlock(&queue->lock);
}

const char *wda_queue_device(struct wda_queue *queue)
{
	const char *name;

	queue = wda_lock(queue);
	if (!queue)
		return NULL;
	name = wda_attach(queue) ? NULL : queue->device;
	wda_unlock(queue);
	return name;
}

/* For a caller whose queue may have been closed: locks the one that waits for this page, if any. */
struct wda_queue *wda_lock_holder(uint64_t hold)
{
	struct wda_queue *queue;

	pthread_mutex_lock(&queues_lock);
	LIST_FOREACH(queue, &queues, link) {
		if (__atomic_load_n(&queue->hold, __ATOMIC_RELAXED) != hold)
			continue;
		wda_mutex_lock(&queue->lock);
		if (queue->hold == hold)
			break;
		wda_mutex_unlock(&queue->lock);
	}
	pthread_mutex_unlock(&queues_lock);
	return queue;
}
