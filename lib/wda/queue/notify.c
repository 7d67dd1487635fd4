// SPDX-License-Identifier: MIT
/*
 * Provides the descriptor of wda_fd(). The device's own descriptor is not enough: it changes when
 * a queue is attached again, the CPU has none, and it stops being readable once any call has taken
 * the completions. So it goes in an epoll set, with an eventfd for the jobs that the library
 * holds.
 */
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "queue.h"

static int add(int epoll_fd, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

static int fail_to_watch(void)
{
	return wda_fail(errno, "cannot make a queue's descriptor: %s", strerror(errno));
}

/* A new eventfd in the set; or NULL, with the error set. */
struct wd_descriptor *wda_event_open(int epoll_fd)
{
	struct wd_descriptor *event;

	event = wd_descriptor_adopt(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), WD_MARK_OF_LIBWDA);
	if (event && !add(epoll_fd, wd_descriptor_number(event)))
		return event;
	fail_to_watch();
	wd_descriptor_close(event);
	return NULL;
}

void wda_event_set(const struct wd_descriptor *event, bool set)
{
	int fd = wd_descriptor_number(event), error = errno;
	eventfd_t count;

	NO_CANCEL_IN_SCOPE();

	if (set)
		eventfd_write(fd, 1);
	else
		eventfd_read(fd, &count);
	errno = error;
}

/* It is no error if the program has closed the epoll set. */
int wda_notify_watch(struct wda_queue *queue)
{
	int epoll_fd = wd_descriptor_number(queue->epoll);

	return epoll_fd >= 0 && add(epoll_fd, wda_device_poll_fd(queue)) ? fail_to_watch() : 0;
}

void wda_notify_unwatch(struct wda_queue *queue)
{
	if (queue->epoll)
		epoll_ctl(wd_descriptor_number(queue->epoll), EPOLL_CTL_DEL,
			  wda_device_poll_fd(queue), NULL);
}

OFF_PATH void wda_notify_update(struct wda_queue *queue)
{
	/* A driver does this by itself, whenever epoll asks it. */
	if (queue->local)
		wda_local_fd(queue->local);
	if (queue->event_set == !!queue->first_finished)
		return;
	queue->event_set = !queue->event_set;
	wda_event_set(queue->event, queue->event_set);
}

/* Each is forgotten before it is closed, or a child of fork() could close it again. */
void wda_notify_close(struct wda_queue *queue)
{
	wd_descriptor_close(__atomic_exchange_n(&queue->event, NULL, __ATOMIC_SEQ_CST));
	wd_descriptor_close(__atomic_exchange_n(&queue->epoll, NULL, __ATOMIC_SEQ_CST));
	queue->event_set = false;
}

static int notify_open(struct wda_queue *queue)
{
	int err = 0;

	UNINTERRUPTED_IN_SCOPE();

	wda_notify_close(queue);
	queue->epoll = wd_descriptor_adopt(epoll_create1(EPOLL_CLOEXEC), WD_MARK_OF_LIBWDA);
	if (!queue->epoll)
		return fail_to_watch();
	queue->event = wda_event_open(wd_descriptor_number(queue->epoll));
	if (!queue->event)
		err = -errno;
	else if (queue->attachment == ATTACHED_TO_DEVICE)
		err = wda_notify_watch(queue);
	if (err)
		wda_notify_close(queue);
	return err ?: wd_descriptor_number(queue->epoll);
}

int wda_fd(struct wda_queue *queue)
{
	int fd;

	queue = wda_enter(queue);
	if (!queue)
		return -errno;
	fd = wd_descriptor_number(queue->epoll);
	if (fd < 0) {
		if (queue->attachment == ATTACHED_TO_DEVICE && wda_device_fd(queue) < 0)
			wda_lost_leave(queue);
		fd = notify_open(queue);
	}
	wda_unlock(queue);
	return fd;
}
