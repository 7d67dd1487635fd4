/* SPDX-License-Identifier: GPL-2.0-only */
/* Holds the code that wd_soft and wd_pci, the two drivers of WDA, share. */
#ifndef _WDA_DRIVER_H
#define _WDA_DRIVER_H

#include <linux/device.h>

#include "uapi/wda_ring.h"
#include "warpdrive.h"

#define WDA_ALGORITHMS	"nop\ncopy\nfill\ncompare\ncrc32\nsha256\ndeflate\ninflate\nrv64gc\n"

#define WDA_IOCTLS(doorbell, stream_open, stream_close, cancel) {			\
	{ .cmd = WDA_IOC_DOORBELL, .run = (doorbell) },					\
	{ .cmd = WDA_IOC_STREAM_OPEN, .run = (stream_open),				\
	  .size = sizeof(struct wda_stream_open),					\
	  .min_size = offsetofend(struct wda_stream_open, reserved) },			\
	{ .cmd = WDA_IOC_STREAM_CLOSE, .run = (stream_close),				\
	  .size = sizeof(struct wda_stream_close),					\
	  .min_size = offsetofend(struct wda_stream_close, stream) },			\
	{ .cmd = WDA_IOC_CANCEL, .run = (cancel),					\
	  .size = sizeof(struct wda_cancel),						\
	  .min_size = offsetofend(struct wda_cancel, tag) },				\
	{ }										\
}

/* The grid that libwda gives each of its users */
#define WDA_PARAMETERS {			\
	{ "grid_width", 8, 1, 32 },		\
	{ "grid_height", 8, 1, 32 },		\
	{ "fast_memory_kib", 1024, 4, 16384 },	\
	{ "banks", 8, 1, 64 },			\
	{ "bank_mib", 128, 1, 16384 },		\
	{ "trace_kib", 1024, 0, 1048576 },	\
	{ }					\
}

static inline struct wda_control *wda_driver_control(struct wd_queue *queue)
{
	return &((struct wda_rings *)queue->dus)->control;
}

/* This asks for an interrupt even if completions are waiting, for edge-triggered epoll. */
static inline __poll_t wda_driver_poll(struct wd_queue *queue)
{
	struct wda_control *control = wda_driver_control(queue);
	__poll_t events = 0;

	WRITE_ONCE(control->notify, 1);
	/* This pairs with the device's barrier between writing a completion and reading notify. */
	mb();
	/* The program may read the completion next, with no barrier of its own. */
	if (virt_load_acquire(&control->cq_tail) != READ_ONCE(control->cq_head))
		events |= EPOLLIN | EPOLLRDNORM;
	if (READ_ONCE(control->state) == WDA_QUEUE_BROKEN)
		events |= EPOLLERR;
	return events;
}

/* A program that polls the ring makes no system call, so it learns of the removal here. */
static inline void wda_driver_mark_gone(struct wd_queue *queue)
{
	if (READ_ONCE(wda_driver_control(queue)->state) == WDA_QUEUE_HUNG)
		return;
	/* A program that sees this state also sees the last completion. */
	virt_store_release(&wda_driver_control(queue)->state, WDA_QUEUE_GONE);
}

/* Returns whether @text is valid for the parent device's attribute "hang". */
static inline bool wda_driver_parse_hang(struct device *dev, const char *text)
{
	if (sysfs_streq(text, "1"))
		return true;
	dev_info(dev, "hang must be 1\n");
	return false;
}

#endif /* _WDA_DRIVER_H */
