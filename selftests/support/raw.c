// SPDX-License-Identifier: MIT
/* Drives a queue by the specification alone, without our libraries. */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "support.h"
#include "wd.h"

size_t raw_region_size(int region)
{
	return region == UACCE_QFRT_DUS ? roundup(sizeof(struct wda_rings), PAGE) : PAGE;
}

void *raw_map(int fd, int region)
{
	return mmap(NULL, raw_region_size(region), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
		    (off_t)(region * PAGE));
}

void raw_open(struct raw *raw, const char *device)
{
	raw->fd = open_node(device);
	MUST(raw->fd >= 0);
	raw->doorbell = raw_map(raw->fd, UACCE_QFRT_MMIO);
	raw->rings = raw_map(raw->fd, UACCE_QFRT_DUS);
	MUST(raw->doorbell != MAP_FAILED && raw->rings != MAP_FAILED);
	MUST(!ioctl(raw->fd, UACCE_CMD_START_Q));
}

void raw_close(struct raw *raw)
{
	MUST(!munmap(raw->doorbell, raw_region_size(UACCE_QFRT_MMIO)) &&
	     !munmap(raw->rings, raw_region_size(UACCE_QFRT_DUS)) && !close(raw->fd));
}

void raw_ring(struct raw *raw)
{
	struct wda_control *control = &raw->rings->control;

	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (__atomic_load_n(&control->state, __ATOMIC_RELAXED) != WDA_QUEUE_ASLEEP)
		return;
	if (control->features & WDA_FEATURE_MMIO_DOORBELL)
		wd_mmio_write32(raw->doorbell, 1);
	else
		MUST(!ioctl(raw->fd, WDA_IOC_DOORBELL));
}

void raw_submit(struct raw *raw, const struct wda_descriptor *desc)
{
	uint32_t tail = raw->rings->control.sq_tail;

	raw->rings->sq[tail % WDA_RING_ENTRIES] = *desc;
	__atomic_store_n(&raw->rings->control.sq_tail, tail + 1, __ATOMIC_RELEASE);
	raw_ring(raw);
}

short raw_poll(struct raw *raw, int timeout_ms)
{
	struct pollfd wait = { .fd = raw->fd, .events = POLLIN };

	MUST(poll(&wait, 1, timeout_ms) >= 0);
	return wait.revents;
}

struct wda_completion raw_take(struct raw *raw)
{
	uint32_t head = raw->rings->control.cq_head;
	struct wda_completion done;

	MUST(raw_poll(raw, 20000) == POLLIN);
	done = raw->rings->cq[head % WDA_RING_ENTRIES];
	__atomic_store_n(&raw->rings->control.cq_head, head + 1, __ATOMIC_RELEASE);
	return done;
}

struct wda_completion raw_run(struct raw *raw, const struct wda_descriptor *desc)
{
	raw_submit(raw, desc);
	return raw_take(raw);
}

struct wda_descriptor raw_fill(void *dst, int byte, size_t len)
{
	return (struct wda_descriptor){
		.op = WDA_OP_FILL, .dst = (uintptr_t)dst, .dst_len = len, .arg = byte,
	};
}

/* Enough work, with page faults all the way, to outlast whatever comes next. */
void raw_start_endless_work(struct raw *raw, const char *device)
{
	struct wda_descriptor read = {
		.op = WDA_OP_CRC32, .src = (uintptr_t)untouched(64 * GIB), .src_len = 64 * GIB,
	};

	raw_open(raw, device);
	raw_submit(raw, &read);
}

/* Returns once a thread is adding to @counter, which it does for ever. */
void raw_start_counting(struct raw *raw, volatile uint64_t *counter)
{
	/* addi a1, a1, 1; sd a1, 0(a0); j .-8 */
	static const uint32_t code[] = { 0x00158593, 0x00b53023, 0xff9ff06f };
	static struct wda_context context __attribute__((aligned(1024)));
	struct wda_descriptor run = {
		.op = WDA_OP_RUN, .dst = (uintptr_t)&context, .dst_len = sizeof(context),
	};

	context = (struct wda_context){ .pc = (uintptr_t)code, .x[10] = (uintptr_t)counter };
	*counter = 0;
	raw_submit(raw, &run);
	for (int waited = 0; !*counter; waited++)
		MUST(waited < 300000 && !usleep(200));
}

/* Whether a new queue can fill untouched memory. */
bool device_works(const char *device)
{
	uint8_t *memory = untouched(MIB);
	struct wda_descriptor fill = raw_fill(memory, 7, MIB);
	struct raw raw;
	bool right;

	raw_open(&raw, device);
	right = raw_run(&raw, &fill).status == WDA_OK && all_are(memory, 7, MIB);
	raw_close(&raw);
	return right;
}
