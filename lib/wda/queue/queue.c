// SPDX-License-Identifier: MIT
/* Opens, locks and closes queues, and keeps a default queue for each thread. */
#include <stdio.h>
#include <stdlib.h>

#include "queue.h"

/* Taken only without interruptions. A child of fork() finds the list whole at any instant. */
static struct wda_mutex queues_lock;
static struct wda_queue *queues;

static pthread_key_t own_key;
static int own_key_error;
static __thread struct wda_queue *own_queue __attribute__((tls_model("initial-exec")));

/* @visit may try a queue's lock, and then the queue is not freed until it is unlocked. */
void wda_queues_visit(void (*visit)(struct wda_queue *queue, void *arg), void *arg)
{
	wda_mutex_lock(&queues_lock);
	for (struct wda_queue *queue = queues; queue; queue = queue->next)
		visit(queue, arg);
	wda_mutex_unlock(&queues_lock);
}

void wda_queues_after_fork(void)
{
	queues_lock = (struct wda_mutex){ 0 };
	for (struct wda_queue *queue = queues; queue; queue = queue->next)
		wda_queue_inherit(queue);
}

static void add_to_list(struct wda_queue *queue)
{
	wda_mutex_lock(&queues_lock);
	queue->next = queues;
	__atomic_store_n(&queues, queue, __ATOMIC_RELEASE);
	wda_mutex_unlock(&queues_lock);
}

static void remove_from_list(struct wda_queue *queue)
{
	struct wda_queue **link = &queues;

	wda_mutex_lock(&queues_lock);
	while (*link != queue)
		link = &(*link)->next;
	*link = queue->next;
	wda_mutex_unlock(&queues_lock);
}

/*
 * The name of the device that a caller means, or "" for any. Returns NULL if the name is too long.
 */
const char *wda_wanted_device(const char *device)
{
	device = device ?: secure_getenv("WD_DEVICE") ?: "";
	if (strlen(device) < WD_NAME_SIZE)
		return device;
	return wda_fail_null(ENODEV, "there is no device %s", device);
}

/* Returns a queue that is attached to nothing. */
struct wda_queue *wda_queue_create(const char *device, unsigned int flags, enum queue_owner owner)
{
	struct wda_queue *queue;

	UNINTERRUPTED_IN_SCOPE();

	device = wda_wanted_device(device);
	if (!device)
		return NULL;
	queue = wda_alloc(sizeof(*queue));
	if (!queue)
		return NULL;
	snprintf(queue->wanted, sizeof(queue->wanted), "%s", device);
	queue->flags = flags;
	queue->owner = owner;
	queue->own_streams[0] = (struct wda_stream){ .queue = queue, .op = WDA_OP_DEFLATE };
	queue->own_streams[1] = (struct wda_stream){ .queue = queue, .op = WDA_OP_INFLATE };
	wda_watch_forks();
	add_to_list(queue);
	return queue;
}

/* Takes what wda_queue_create() gave, and returns it attached, or NULL. */
struct wda_queue *wda_queue_open(struct wda_queue *queue, int (*attach)(struct wda_queue *queue))
{
	int err;

	if (!queue)
		return NULL;
	err = attach(wda_lock(queue));
	wda_unlock(queue);
	if (!err)
		return queue;
	wda_close(queue);
	errno = -err;
	return NULL;
}

struct wda_queue *wda_open(const char *device, unsigned int flags)
{
	enum queue_owner owner = flags & WDA_OPEN_HIDDEN ? OWNER_LIBRARY : OWNER_PROGRAM;

	if (flags & ~(WDA_OPEN_SLEEP | WDA_OPEN_REALTIME | WDA_OPEN_HIDDEN))
		return wda_fail_null(EINVAL, "%s: unknown flags 0x%x", __func__, flags);
	return wda_queue_open(wda_queue_create(device, flags, owner), wda_attach);
}

static void destroy(struct wda_queue *queue)
{
	UNINTERRUPTED_IN_SCOPE();

	wda_notice_fork();
	remove_from_list(queue);
	wda_lock_to_close(queue);
	/* The caller may have freed its jobs, so they are not told. */
	queue->nr_in_ring = 0;
	queue->first_finished = NULL;
	wda_notify_close(queue);
	wda_detach(queue, WDA_NO_DEVICE);
	wda_unlock(queue);
	wda_host_codec_free(&queue->own_streams[0]);
	wda_host_codec_free(&queue->own_streams[1]);
	free(queue);
}

void wda_close(struct wda_queue *queue)
{
	if (queue)
		destroy(queue);
}

static void close_own_queue(void *queue)
{
	own_queue = NULL;
	wda_close(queue);
}

static void create_own_key(void)
{
	own_key_error = pthread_key_create(&own_key, close_own_queue);
}

static OFF_PATH struct wda_queue *create_own_queue(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct wda_queue *queue;
	int err;

	UNINTERRUPTED_IN_SCOPE();

	pthread_once(&once, create_own_key);
	queue = wda_queue_create(NULL, 0, OWNER_THREAD);
	if (!queue)
		return NULL;
	err = own_key_error ?: pthread_setspecific(own_key, queue);
	if (err) {
		wda_close(queue);
		return wda_fail_null(err, "cannot keep a queue for this thread: %s",
				     strerror(err));
	}
	own_queue = queue;
	return queue;
}

struct wda_queue *wda_lock(struct wda_queue *queue)
{
	wda_notice_fork();
	wda_mutex_lock(&queue->lock);
	return queue;
}

/* A signal handler may have left a call on the queue and never return, by exit() or longjmp(). */
void wda_lock_to_close(struct wda_queue *queue)
{
	wda_notice_fork();
	if (!wda_mutex_is_mine(&queue->lock))
		wda_mutex_lock(&queue->lock);
}

/* Locks and returns the queue that the program means, or fails and sets errno. */
struct wda_queue *wda_enter(struct wda_queue *queue)
{
	queue = queue ?: own_queue ?: create_own_queue();
	if (!queue)
		return NULL;
	wda_notice_fork();
	if (wda_is_inside(queue))
		return wda_fail_null(EDEADLK,
				     "a signal handler has interrupted another call on this queue");
	wda_mutex_lock(&queue->lock);
	return queue;
}

void wda_unlock(struct wda_queue *queue)
{
	if (queue->event)
		wda_notify_update(queue);
	wda_mutex_unlock(&queue->lock);
}

const char *wda_queue_device(struct wda_queue *queue)
{
	const char *name;

	queue = wda_enter(queue);
	if (!queue)
		return NULL;
	name = wda_attach(queue) ? NULL : queue->device;
	wda_unlock(queue);
	return name;
}

int wda_queue_workers(struct wda_queue *queue)
{
	int count;

	queue = wda_enter(queue);
	if (!queue)
		return -errno;
	count = wda_attach(queue);
	if (!count && queue->attachment == ATTACHED_TO_DEVICE)
		count = (int)queue->rings->control.workers;
	wda_unlock(queue);
	return count ?: 1;
}
