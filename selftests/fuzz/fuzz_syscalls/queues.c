// SPDX-License-Identifier: MIT
/*
 * Calls on queues. A slot has a fixed descriptor and fixed addresses, far from all
 * else, so that a race between threads can hit nothing but another of our queues.
 */
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "calls.h"

#define SLOTS		6
#define FIRST_FD	200
#define WINDOW		0x100000000000UL
#define SLOT_SIZE	(16 * PAGE)

/* What jobs are aimed at. The next page is read-only, and must never change. */
#define DATA		((uint8_t *)(WINDOW + 1 * GIB))
#define DATA_SIZE	(64 * PAGE)
#define CANARY		(DATA + DATA_SIZE)
#define CANARY_BYTE	0xca

#define RW		(PROT_READ | PROT_WRITE)
#define ANONYMOUS	(MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED)

static __thread sigjmp_buf *escape;

static int any_fd(void)
{
	return FIRST_FD + (int)below(SLOTS);
}

static void *place_of(int fd, size_t region)
{
	return (void *)(WINDOW + (fd - FIRST_FD) * SLOT_SIZE + region * 2 * PAGE);
}

static int map(int fd, size_t region)
{
	return outcome((long)mmap(place_of(fd, region), raw_region_size(region), RW,
				  MAP_SHARED | MAP_FIXED, fd, (off_t)(region * PAGE)));
}

/* Mostly it goes on to make the queue ready, or few would ever be. */
static int open_queue(void)
{
	int fd = open_node(any_device()), slot = any_fd();

	if (fd < 0)
		return errno;
	MUST(dup2(fd, slot) == slot && !close(fd));
	if (below(4) && !map(slot, UACCE_QFRT_MMIO) && !map(slot, UACCE_QFRT_DUS))
		ioctl(slot, UACCE_CMD_START_Q);
	return 0;
}

static int close_queue(void)
{
	return outcome(close(any_fd()));
}

static int map_region(void)
{
	size_t region = below(UACCE_QFRT_MAX);
	int kind = (int)ANY_OF(MAP_SHARED, MAP_PRIVATE, MAP_SHARED | MAP_POPULATE), fd = any_fd();

	if (below(2))
		return map(fd, region);
	return outcome((long)mmap(place_of(fd, region), PAGE * (1 + below(6)),
				  (int)ANY_OF(RW, PROT_READ, PROT_NONE), MAP_FIXED | kind,
				  fd, (off_t)(PAGE * ANY_OF(0, 1, 2, 1UL << 32, (1UL << 32) + 1))));
}

static int change_region(void)
{
	size_t region = below(UACCE_QFRT_MAX), len = below(2) ? raw_region_size(region) : PAGE;
	void *place = place_of(any_fd(), region);

	switch (below(4)) {
	case 0:
		return outcome(munmap(place, len));
	case 1:
		return outcome(mprotect(place, len, below(4) ? RW : PROT_READ));
	case 2:
		return outcome(madvise(place, len, (int)ANY_OF(MADV_DONTNEED, MADV_DOFORK,
							       MADV_PAGEOUT, MADV_POPULATE_WRITE)));
	default:
		return outcome((long)mremap(place, len, len + below(2) * PAGE,
					    MREMAP_MAYMOVE | MREMAP_FIXED, place + SLOT_SIZE / 2));
	}
}

static int change_data(void)
{
	size_t first = below(DATA_SIZE / PAGE), len = PAGE * (1 + below(DATA_SIZE / PAGE - first));
	void *place = DATA + first * PAGE;

	if (below(2))
		return outcome((long)mmap(place, len, below(4) ? RW : PROT_READ, ANONYMOUS, -1, 0));
	return outcome(madvise(place, len, MADV_DONTNEED));
}

static int start(void)
{
	return outcome(ioctl(any_fd(), UACCE_CMD_START_Q));
}

static int stop(void)
{
	return outcome(ioctl(any_fd(), UACCE_CMD_PUT_Q));
}

/* @words is the struct. At times it is short, long, junk-padded, or cut off by a hole. */
static int control(unsigned long command, uint32_t size, uint32_t word, uint32_t tag)
{
	uint32_t words[2 * MAX_PAGE / sizeof(uint32_t)] = { size, word, tag };
	void *arg = words;

	if (!below(4))
		words[0] = ANY_OF(0, size - 1, size + 4, PAGE, PAGE + 1, UINT32_MAX);
	if (!below(4))
		words[1 + below(5)] = below(2) ? below(20) : UINT32_MAX;
	if (!below(16))
		arg = (void *)ANY_OF(0, -PAGE, (uintptr_t)CANARY, (uintptr_t)CANARY + PAGE - 2,
				     (uintptr_t)place_of(any_fd(), UACCE_QFRT_DUS));
	return outcome(ioctl(any_fd(), command, arg));
}

static int set_class(void)
{
	return control(WD_IOC_SET_CLASS, sizeof(struct wd_set_class), below(2), 0);
}

static int open_stream(void)
{
	return control(WDA_IOC_STREAM_OPEN, sizeof(struct wda_stream_open),
		       ANY_OF(WDA_OP_DEFLATE, WDA_OP_INFLATE), 0);
}

static int close_stream(void)
{
	return control(WDA_IOC_STREAM_CLOSE, sizeof(struct wda_stream_close), below(4), 0);
}

static int cancel(void)
{
	return control(WDA_IOC_CANCEL, sizeof(struct wda_cancel), 0, below(2));
}

static int other_ioctl(void)
{
	return control(below(2) ? WDA_IOC_DOORBELL : _IO(WD_IOCTL_TYPE, below(256)), 16, 0, 0);
}

static struct wda_descriptor any_job(void)
{
	struct wda_descriptor desc = {
		.op = below(WDA_OP_WAKE + 2), .tag = below(2), .flags = below(2) ? WDA_F_HOLD : 0,
		.src = (uintptr_t)DATA + below(DATA_SIZE / 2), .src_len = below(DATA_SIZE / 4),
		.dst = (uintptr_t)CANARY - below(DATA_SIZE / 4),
	};

	desc.dst_len = desc.src_len;
	if (desc.op == WDA_OP_FILL || desc.op >= WDA_OP_RUN) {
		desc.src = 0;
		desc.src_len = 0;
	}
	if (desc.op == WDA_OP_CRC32) {
		desc.dst = 0;
		desc.dst_len = 0;
	}
	if (desc.op >= WDA_OP_SHA256 && desc.op < WDA_OP_RUN)
		desc.flags |= WDA_F_FIRST | below(2) * WDA_F_LAST;
	if (desc.op == WDA_OP_DEFLATE || desc.op == WDA_OP_INFLATE)
		desc.stream = 1 + below(3);
	if (desc.op == WDA_OP_RUN) {
		desc.dst &= ~(PAGE - 1);
		desc.dst_len = sizeof(struct wda_context);
	}
	if (desc.op > WDA_OP_RUN)
		return (struct wda_descriptor){
			.op = desc.op, .tag = desc.tag, .src = (uintptr_t)DATA, .src_len = 4,
		};
	/* Regions are no place for a job's output, and it may try. */
	if (!below(16))
		desc.dst = (uintptr_t)place_of(any_fd(), below(UACCE_QFRT_MAX));
	return desc;
}

static void use_rings(int fd)
{
	struct wda_rings *rings = place_of(fd, UACCE_QFRT_DUS);
	struct wda_control *ctl = &rings->control;

	for (size_t count = 1 + below(4); count; count--) {
		rings->sq[ctl->sq_tail % WDA_RING_ENTRIES] = any_job();
		__atomic_fetch_add(&ctl->sq_tail, 1, __ATOMIC_SEQ_CST);
	}
	ctl->cq_head = ctl->cq_tail;
	ctl->nudges += below(2);
	ctl->answer = below(8) ? WDA_ANSWER_NONE : below(4);
	if (!below(32))
		((uint32_t *)ctl)[below(5) * 16 + below(3)] = below(2) ? below(300) : UINT32_MAX;
	if (below(2))
		ioctl(fd, WDA_IOC_DOORBELL);
	__atomic_store_n((uint32_t *)place_of(fd, UACCE_QFRT_MMIO), 1, __ATOMIC_SEQ_CST);
}

/* Another thread may have unmapped the rings. SIGBUS has no such excuse, and is not caught. */
static int submit(void)
{
	sigjmp_buf here;
	int error = EFAULT;

	escape = &here;
	if (!sigsetjmp(here, false)) {
		use_rings(any_fd());
		error = 0;
	}
	escape = NULL;
	return error;
}

static void on_segv(int signo)
{
	if (escape)
		siglongjmp(*escape, 1);
	signal(signo, SIG_DFL);
}

static int wait_for_jobs(void)
{
	struct pollfd wait = { .fd = any_fd(), .events = POLLIN };

	if (poll(&wait, 1, (int)below(3)) < 0)
		return errno;
	return wait.revents == POLLIN ? 0 : wait.revents ? EIO : ETIME;
}

static int read_fdinfo(void)
{
	return use_file("/proc/self/", "fdinfo", FORMATTED("%d", any_fd()), NULL);
}

/* A child has the descriptors, and must get nothing from them. */
static int try_as_child(void)
{
	int fd = any_fd(), status;
	pid_t child = _Fork();

	if (!child) {
		int error = below(2) ? map(fd, below(UACCE_QFRT_MAX)) :
			    outcome(ioctl(fd, ANY_OF(UACCE_CMD_START_Q, UACCE_CMD_PUT_Q)));

		_exit(error != EPERM && error != EBADF);
	}
	MUST(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && !status);
	return 0;
}

const struct call queue_calls[] = {
	{ "open", open_queue, 20, { ENOENT, ENODEV, ENXIO, EBUSY, EDQUOT } },
	{ "close", close_queue, 3, { EBADF } },
	{ "mmap", map_region, 6, { EINVAL, EBADF, ENXIO, EEXIST } },
	{ "change a region", change_region, 6, { EINVAL, EPERM, ENOMEM, EFAULT } },
	{ "change memory", change_data, 10 },
	{ "start", start, 10, { EINVAL, EBADF, ENXIO } },
	{ "stop", stop, 4, { EBADF, ENXIO } },
	{ "set class", set_class, 8, { EINVAL, EBADF, ENXIO, EFAULT, E2BIG } },
	{ "open stream", open_stream, 12, { EINVAL, EBADF, ENXIO, EFAULT, E2BIG, EMFILE } },
	{ "close stream", close_stream, 12,
	  { EINVAL, EBADF, ENXIO, EFAULT, E2BIG, EBUSY, ENOENT } },
	{ "cancel", cancel, 20, { ENOENT, EINVAL, EBADF, ENXIO, EFAULT, E2BIG } },
	{ "other ioctl", other_ioctl, 6, { ENOTTY, EINVAL, EBADF, ENXIO, EFAULT, E2BIG, ENOENT } },
	{ "submit", submit, 60, { EFAULT } },
	{ "poll", wait_for_jobs, 15, { EIO, ETIME, EINTR } },
	{ "fdinfo", read_fdinfo, 4, { ENOENT } },
	{ "fork", try_as_child, 1 },
	{ 0 }
};

void queues_set_up(void)
{
	struct sigaction action = { .sa_handler = on_segv, .sa_flags = SA_NODEFER };

	MUST(mmap(DATA, DATA_SIZE + PAGE, RW, ANONYMOUS, -1, 0) == DATA);
	memset(CANARY, CANARY_BYTE, PAGE);
	MUST(!mprotect(CANARY, PAGE, PROT_READ));
	MUST(!sigaction(SIGSEGV, &action, NULL));
}

void queues_tear_down(void)
{
	for (int i = 0; i < SLOTS; i++)
		close(FIRST_FD + i);
	MUST(!munmap((void *)WINDOW, SLOTS * SLOT_SIZE));
	MUST(all_are(CANARY, CANARY_BYTE, PAGE));
}
