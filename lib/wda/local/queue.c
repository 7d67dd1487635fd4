// SPDX-License-Identifier: MIT
/* A queue of the embedded device. This does in the process what a driver does in the kernel. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/timerfd.h>

#include "local.h"

static bool is_parents(const struct wda_local_queue *queue)
{
	return to_local_device(queue->engine.engine) != local_device_current();
}

/*
 * The worker and the program both do this, so that whichever is later leaves it right. It returns
 * whether the descriptor is now readable.
 *
 * The program may close the descriptor at any time, and get its number for a file. So it is a
 * timer that expires at once, and not an eventfd, whose write() would go to that file.
 */
static bool update_event(struct wda_local_queue *queue, int fd)
{
	const struct wda_control *control = &queue->engine.rings->control;
	bool set;

	pthread_mutex_lock(&queue->event_lock);
	set = READ_ONCE(control->cq_tail) != READ_ONCE(control->cq_head) ||
	      READ_ONCE(control->state) == WDA_QUEUE_STOPPED;
	if (set || queue->event_set)
		timerfd_settime(fd, TFD_TIMER_ABSTIME,
				&(struct itimerspec){ .it_value.tv_nsec = set }, NULL);
	queue->event_set = set;
	pthread_mutex_unlock(&queue->event_lock);
	return set;
}

void wde_backend_interrupt(struct wde_queue *engine_queue)
{
	struct wda_local_queue *queue = to_local_queue(engine_queue);

	/* If the program has taken the completion already, its request was for the next one. */
	if (!update_event(queue, wd_descriptor_number(queue->event)))
		WRITE_ONCE(engine_queue->rings->control.notify, 1);
}

/*
 * Returns the descriptor, or -1 if the program has closed it. It is readable from when the
 * ring has a completion, until this is called again with the ring empty.
 */
int wda_local_fd(struct wda_local_queue *queue)
{
	int fd = wd_descriptor_number(queue->event), error = errno;

	UNINTERRUPTED_IN_SCOPE();

	if (is_parents(queue))
		return -1;
	WRITE_ONCE(queue->engine.rings->control.notify, 1);
	/* Pairs with the worker's barrier: it sees the request, or we see its completion. */
	smp_mb();
	update_event(queue, fd);
	errno = error;
	return fd;
}

/* A child of fork() does not get them, as it does not get a driver's. */
static struct wda_rings *map_rings(void)
{
	struct wda_rings *rings = mmap(NULL, sizeof(*rings), PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (rings == MAP_FAILED)
		return NULL;
	madvise(rings, sizeof(*rings), MADV_DONTFORK);
	return rings;
}

/* Returns a started queue, or NULL with errno set. The caller has blocked signals. */
struct wda_local_queue *wda_local_open(bool realtime)
{
	struct local_device *device = local_device_get();
	int err = device ? local_threads_start(device) : -errno;
	struct wda_local_queue *queue;
	struct wda_rings *rings;

	if (err) {
		errno = -err;
		return NULL;
	}
	queue = calloc(1, sizeof(*queue));
	if (!queue)
		return NULL;
	queue->event = wd_descriptor_adopt(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
					   WD_MARK_OF_LIBWDA);
	rings = queue->event ? map_rings() : NULL;
	if (!rings) {
		wd_descriptor_close(queue->event);
		free(queue);
		return NULL;
	}
	pthread_mutex_init(&queue->event_lock, NULL);
	wde_space_init_unwatched(&queue->space, &device->space);
	wde_queue_init(&queue->engine, &device->engine, 0);
	queue->engine.policy.realtime = realtime;
	wde_queue_start(&queue->engine, &queue->space, rings);
	return queue;
}

/* The caller has blocked signals. */
void wda_local_close(struct wda_local_queue *queue)
{
	if (is_parents(queue)) {
		for (int i = 0; i < WDA_STREAMS_PER_QUEUE; i++)
			if (queue->engine.streams[i])
				wde_backend_stream_free(queue->engine.streams[i]);
	} else {
		wde_queue_stop(&queue->engine);
		wde_stream_close_all(&queue->engine);
		munmap(queue->engine.rings, sizeof(*queue->engine.rings));
	}
	wd_descriptor_close(queue->event);
	free(queue);
}

static int ring_doorbell(struct wde_queue *queue)
{
	wde_queue_doorbell(queue);
	if (local_threads_exist(to_local_device(queue->engine)))
		return 0;
	/* No thread could be made, and the jobs must not wait for ever. */
	wde_queue_stop(queue);
	return -ENXIO;
}

static int open_stream(struct wde_queue *queue, struct wda_stream_open *open)
{
	int id = wde_stream_open(queue, open->op);

	open->stream = id;
	return id < 0 ? id : 0;
}

/* Takes WDA's ioctls, one at a time for a queue. Returns 0 or a negative errno. */
int wda_local_command(struct wda_local_queue *queue, unsigned long command, void *arg)
{
	UNINTERRUPTED_IN_SCOPE();

	if (is_parents(queue))
		return -ENXIO;
	switch (command) {
	case WDA_IOC_DOORBELL:
		return ring_doorbell(&queue->engine);
	case WDA_IOC_STREAM_OPEN:
		return open_stream(&queue->engine, arg);
	case WDA_IOC_STREAM_CLOSE:
		return wde_stream_close(&queue->engine, ((struct wda_stream_close *)arg)->stream);
	case WDA_IOC_CANCEL:
		return wde_queue_cancel(&queue->engine, ((struct wda_cancel *)arg)->tag);
	default:
		return -ENOTTY;
	}
}

/* Makes the queue's running jobs check each page again before they next use it. */
void wda_local_invalidate(struct wda_local_queue *queue)
{
	UNINTERRUPTED_IN_SCOPE();

	if (!is_parents(queue))
		wde_tlb_invalidate(&queue->space, 0, UINT64_MAX);
}
