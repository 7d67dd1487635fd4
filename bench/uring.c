// SPDX-License-Identifier: MIT
/* Measures io_uring's no-op as a baseline, in its plain and polled modes. */
#include <liburing.h>

#include "bench.h"

struct nops {
	struct io_uring ring;
	unsigned int count;
};

static void run_nops(void *arg)
{
	struct nops *nops = arg;
	struct io_uring *ring = &nops->ring;
	struct io_uring_cqe *cqe;
	unsigned int head;

	for (unsigned int i = 0; i < nops->count; i++)
		io_uring_prep_nop(io_uring_get_sqe(ring));
	if (io_uring_submit(ring) < 0)
		errx(1, "io_uring took no no-op");
	/* The plain mode has finished by now. Neither needs another system call. */
	while (io_uring_cq_ready(ring) < nops->count)
		;
	io_uring_for_each_cqe(ring, head, cqe)
		if (cqe->res)
			errx(1, "a no-op of io_uring's failed");
	io_uring_cq_advance(ring, nops->count);
}

/* Returns 0 or a negative errno. */
static int set_up(struct io_uring *ring, unsigned int flags)
{
	struct io_uring_params params = { .flags = flags, .sq_thread_idle = 10 };

	if (flags & IORING_SETUP_SQ_AFF)
		params.sq_thread_cpu = second_cpu();
	return io_uring_queue_init_params(WDA_RING_ENTRIES, ring, &params);
}

/* A seccomp filter, a security module or a sysctl may forbid it. */
const char *why_no_uring(void)
{
	static char text[MAX_FORMATTED];
	struct io_uring ring;
	int error = -set_up(&ring, IORING_SETUP_SQPOLL);

	if (error)
		return format_into(text, "the host forbids io_uring (%s)", strerror(error));
	io_uring_queue_exit(&ring);
	return why_no_second_cpu();
}

static double in_mode(unsigned int flags, unsigned int count)
{
	struct nops nops = { .count = count };
	double us;

	errno = -set_up(&nops.ring, flags);
	if (errno)
		err(1, "io_uring_setup");
	us = (flags & IORING_SETUP_SQ_AFF ? on_two_cpus_us : settled_us)(run_nops, &nops) / count;
	io_uring_queue_exit(&nops.ring);
	return us;
}

static double in_better_mode(unsigned int count)
{
	return fmin(in_mode(IORING_SETUP_SQPOLL, count),
		    in_mode(IORING_SETUP_SINGLE_ISSUER, count));
}

double uring_round_trip(struct trial *trial)
{
	return in_better_mode(1);
}

double uring_batches(struct trial *trial)
{
	return in_better_mode(BATCH);
}

double uring_polled_round_trip(struct trial *trial)
{
	return in_mode(IORING_SETUP_SQPOLL | IORING_SETUP_SQ_AFF, 1);
}
