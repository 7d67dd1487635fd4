// SPDX-License-Identifier: MIT
/*
 * The descriptor of wda_fd(). The device's own would not do: it changes when a
 * queue is attached again, the CPU has none, and it falls silent once any call
 * has taken the completions. So it goes in an epoll set, with an eventfd for the
 * jobs that the library holds.
 */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "internal.h"

static int add(struct wda_queue *queue, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (!epoll_ctl(queue->epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return 0;
	return wda_fail(errno, "cannot watch a queue: %s", strerror(errno));
}

int wda_notify_watch(struct wda_queue *queue)
{
	return queue->epoll_fd < 0 ? 0 : add(queue, wd_ctx_get_fd(queue->handle));
}

void wda_notify_unwatch(struct wda_queue *queue)
{
	if (queue->epoll_fd >= 0)
		epoll_ctl(queue->epoll_fd, EPOLL_CTL_DEL, wd_ctx_get_fd(queue->handle), NULL);
}

static OFF_PATH void set_event(struct wda_queue *queue, bool set)
{
	eventfd_t count;

	NO_CANCEL_IN_SCOPE();

	queue->event_set = set;
	if (set)
		eventfd_write(queue->event_fd, 1);
	else
		eventfd_read(queue->event_fd, &count);
}

void wda_notify_update(struct wda_queue *queue)
{
	if (queue->event_set != !!queue->first_finished)
		set_event(queue, !queue->event_set);
}

void wda_notify_close(struct wda_queue *queue)
{
	if (queue->epoll_fd >= 0)
		close(queue->epoll_fd);
	if (queue->event_fd >= 0)
		close(queue->event_fd);
	queue->epoll_fd = -1;
	queue->event_fd = -1;
	queue->event_set = false;
}

static int notify_open(struct wda_queue *queue)
{
	int err;

	queue->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	queue->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (queue->epoll_fd < 0 || queue->event_fd < 0)
		err = wda_fail(errno, "cannot make a queue's descriptor: %s", strerror(errno));
	else
		err = add(queue, queue->event_fd);
	if (!err && queue->attachment == ATTACHED_TO_DEVICE)
		err = wda_notify_watch(queue);
	if (err)
		wda_notify_close(queue);
	return err;
}

int wda_fd(struct wda_queue *queue)
{
	int ret;

	queue = wda_lock(queue);
	if (!queue)
		return -errno;
	ret = queue->epoll_fd < 0 ? notify_open(queue) : 0;
	if (!ret)
		ret = queue->epoll_fd;
	wda_unlock(queue);
	return ret;
}
