// SPDX-License-Identifier: MIT
/* Checks the system calls on a single queue. */
#include <poll.h>
#include <sys/ioctl.h>

#include "check.h"

/* The last number before the drivers' own. */
#define UNKNOWN_IOCTL	_IO(WD_IOCTL_TYPE, WD_IOCTL_DRIVER_BASE - 1)

static long map_at(int fd, size_t size, int flags, int page)
{
	return (long)mmap(NULL, size, READ_WRITE, flags, fd, (off_t)page * getpagesize());
}

static void starts_once(const struct subject *subject)
{
	struct queue queue = queue_start(subject);

	expect_error(ioctl(queue.fd, UACCE_CMD_START_Q), EINVAL, "a second start");
}

static void starts_again_after_a_stop(const struct subject *subject)
{
	struct queue queue = queue_start(subject);

	for (int round = 0; round < 3; round++) {
		expect_success(ioctl(queue.fd, UACCE_CMD_PUT_Q), "a stop");
		expect_taken(subject, 1);
		expect_success(ioctl(queue.fd, UACCE_CMD_START_Q), "a start after a stop");
		expect_started(&queue);
	}
}

static void stopping_a_stopped_one_does_nothing(const struct subject *subject)
{
	struct queue queue = queue_map(subject);

	expect_success(ioctl(queue.fd, UACCE_CMD_PUT_Q), "a stop before the start");
	expect_success(ioctl(queue.fd, UACCE_CMD_START_Q), "the start");
	expect_success(ioctl(queue.fd, UACCE_CMD_PUT_Q), "a stop");
	expect_success(ioctl(queue.fd, UACCE_CMD_PUT_Q), "a second stop");
}

static void an_idle_one_is_never_ready(const struct subject *subject)
{
	struct queue queue = queue_map(subject);

	expect(!poll_now(queue.fd), "poll gives %#x before the start", poll_now(queue.fd));
	expect_success(ioctl(queue.fd, UACCE_CMD_START_Q), "the start");
	expect(!wd_ctx_wait(queue.handle, 20), "a wait does not time out: poll gives %#x",
	       poll_now(queue.fd));
	expect_success(ioctl(queue.fd, UACCE_CMD_PUT_Q), "a stop");
	expect(!poll_now(queue.fd), "poll gives %#x after a stop", poll_now(queue.fd));
}

static void an_unknown_ioctl_is_refused(const struct subject *subject)
{
	struct queue queue = queue_start(subject);

	expect(ioctl(queue.fd, UNKNOWN_IOCTL, NULL) == -1, "ioctl %#x succeeded", UNKNOWN_IOCTL);
	expect_started(&queue);
}

static void there_is_no_third_region(const struct subject *subject)
{
	struct queue queue = queue_open(subject);

	expect_error(map_at(queue.fd, getpagesize(), MAP_SHARED, UACCE_QFRT_MAX), EINVAL,
		     "mapping region 2");
}

static void a_region_maps_once_at_a_time(const struct subject *subject)
{
	struct queue queue = queue_map(subject);

	for (int region = -1; next_region(subject, &region);) {
		expect_error((long)map_region(subject, queue.fd, region), EEXIST,
			     "mapping a region twice");
		wd_ctx_unmap_qfr(queue.handle, region);
		expect_success((long)map_region(subject, queue.fd, region),
			       "mapping a region after munmap");
	}
}

static void a_region_cannot_move(const struct subject *subject)
{
	struct queue queue = queue_map(subject);

	for (int region = -1; next_region(subject, &region);) {
		size_t size = subject->dev->qfrs_offs[region];
		long place = map_at(-1, size, MAP_PRIVATE | MAP_ANONYMOUS, 0);

		expect_success(place, "mmap");
		expect_error((long)mremap(queue.regions[region], size, size,
					  MREMAP_MAYMOVE | MREMAP_FIXED, (void *)place),
			     EPERM, "mremap");
	}
}

static void a_child_inherits_no_region(const struct subject *subject)
{
	struct queue queue = queue_start(subject);
	pid_t child = spawn();
	unsigned char resident;

	if (!child) {
		for (int region = -1; next_region(subject, &region);)
			expect_error(mincore(queue.regions[region], 1, &resident), ENOMEM,
				     "mincore of a region in the child");
		_exit(0);
	}
	expect_clean_exit(child);
	for (int region = -1; next_region(subject, &region);)
		expect_success(mincore(queue.regions[region], 1, &resident), "mincore");
}

static void a_region_maps_whole_shared_and_before_the_start(const struct subject *subject)
{
	size_t page = getpagesize();
	struct queue queue = queue_open(subject);

	for (int region = 0; region < UACCE_QFRT_MAX; region++) {
		size_t size = subject->dev->qfrs_offs[region];

		expect_error(map_at(queue.fd, size + page, MAP_SHARED, region), EINVAL,
			     "mapping more than a region has");
		if (size > page)
			expect_error(map_at(queue.fd, page, MAP_SHARED, region), EINVAL,
				     "mapping part of a region");
		if (size)
			expect_error(map_at(queue.fd, size, MAP_PRIVATE, region), EINVAL,
				     "a private mapping");
	}
	expect_success(ioctl(queue.fd, UACCE_CMD_START_Q), "a start with nothing mapped");
	for (int region = -1; next_region(subject, &region);)
		expect_error((long)map_region(subject, queue.fd, region), EINVAL,
			     "mapping after the start");
}

static void dus_holds_nothing_of_another_queue(const struct subject *subject)
{
	static const char mark[16] = "left by wd check";
	size_t size = subject->dev->qfrs_offs[UACCE_QFRT_DUS];

	for (int round = 0; round < 2; round++) {
		struct queue queue = queue_map(subject);
		char *dus = queue.regions[UACCE_QFRT_DUS];

		expect(!memmem(dus, size, mark, sizeof(mark)), "DUS has data of an earlier queue");
		for (size_t at = 0; at < size; at += sizeof(mark))
			memcpy(dus + at, mark, sizeof(mark));
		wd_release_ctx(queue.handle);
		expect_taken(subject, 0);
	}
}

static void an_ioctl_argument_may_only_grow_by_zeros(const struct subject *subject)
{
	struct {
		struct wd_set_class known;
		__u32 later;
	} arg = { { sizeof(arg), WD_CLASS_FAIR } };
	struct queue queue = queue_start(subject);

	expect(!ioctl(queue.fd, WD_IOC_SET_CLASS, &arg) || errno == EOPNOTSUPP,
	       "a longer argument with zeros: %s", strerror(errno));
	arg.later = 1;
	expect_error(ioctl(queue.fd, WD_IOC_SET_CLASS, &arg), E2BIG, "an unknown field");
	arg.known.size = sizeof(arg.known) - 1;
	expect_error(ioctl(queue.fd, WD_IOC_SET_CLASS, &arg), EINVAL, "a short argument");
	expect_error(ioctl(queue.fd, WD_IOC_SET_CLASS, NULL), EFAULT, "a null argument");
	expect_error(ioctl(queue.fd, UNKNOWN_IOCTL, NULL), ENOTTY, "an unknown ioctl");
}

static void only_the_opener_can_use_it(const struct subject *subject)
{
	struct queue queue = queue_start(subject);
	pid_t child = spawn();

	if (!child) {
		for (int region = -1; next_region(subject, &region);)
			expect_error((long)map_region(subject, queue.fd, region), EPERM,
				     "a child's mmap");
		expect_error(ioctl(queue.fd, UACCE_CMD_PUT_Q), EPERM, "a child's stop");
		expect_error(ioctl(queue.fd, UACCE_CMD_START_Q), EPERM, "a child's start");
		expect(poll_now(queue.fd) == POLLERR, "a child's poll gives %#x, and not POLLERR",
		       poll_now(queue.fd));
		_exit(0);
	}
	expect_clean_exit(child);
	expect_started(&queue);
}

const struct check queue_checks[] = {
	CHECK(starts_once, 0),
	CHECK(starts_again_after_a_stop, 0),
	CHECK(stopping_a_stopped_one_does_nothing, 0),
	CHECK(an_idle_one_is_never_ready, 0),
	CHECK(an_unknown_ioctl_is_refused, 0),
	CHECK(there_is_no_third_region, 0),
	CHECK(a_region_maps_once_at_a_time, NEEDS_REGION),
	CHECK(a_region_cannot_move, NEEDS_REGION),
	CHECK(a_child_inherits_no_region, NEEDS_REGION),
	CHECK(a_region_maps_whole_shared_and_before_the_start, NEEDS_CORE),
	CHECK(dus_holds_nothing_of_another_queue, NEEDS_CORE | NEEDS_DUS),
	CHECK(an_ioctl_argument_may_only_grow_by_zeros, NEEDS_CORE),
	CHECK(only_the_opener_can_use_it, NEEDS_CORE),
	{ }
};
