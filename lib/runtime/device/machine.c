// SPDX-License-Identifier: MIT
/* Implements, for the device, the machine functions that lib/runtime/grid calls. */
#include "../grid/cores.h"

/* From this size on, a job is faster than a loop. */
#define WORTH_A_JOB	1024

static inline struct wdrt_result job(uint64_t head, uint64_t src, uint64_t src_len, uint64_t dst,
				     uint64_t dst_len, uint64_t arg)
{
	register uint64_t a0 asm("a0") = head;
	register uint64_t a1 asm("a1") = 0;
	register uint64_t a2 asm("a2") = src;
	register uint64_t a3 asm("a3") = src_len;
	register uint64_t a4 asm("a4") = dst;
	register uint64_t a5 asm("a5") = dst_len;
	register uint64_t a6 asm("a6") = arg;
	register uint64_t a7 asm("a7") = 0;

	asm volatile(".word %8"
		     : "+r"(a0), "+r"(a1), "+r"(a2), "+r"(a3)
		     : "r"(a4), "r"(a5), "r"(a6), "r"(a7), "i"(WDA_INSN_JOB) : "memory");
	return (struct wdrt_result){ (uint16_t)a0, a2, a3 };
}

struct wdrt_result wdrt_run_job(struct wdrt_scheduler *sched, const struct wda_descriptor *desc)
{
	uint64_t head;

	__builtin_memcpy(&head, desc, sizeof(head));
	return job(head, desc->src, desc->src_len, desc->dst, desc->dst_len, desc->arg);
}

void wdrt_machine_sleep(struct wdrt_scheduler *sched, uint32_t sleep_seq)
{
	job(WDA_OP_WAIT, (uintptr_t)&sched->sleep_seq, sizeof(sleep_seq), 0, 0, sleep_seq);
}

void wdrt_machine_wake(struct wdrt_scheduler *sched)
{
	job(WDA_OP_WAKE, (uintptr_t)&sched->sleep_seq, sizeof(sched->sleep_seq), 0, 0, 0);
}

void wdrt_machine_wake_host(struct wdrt_grid *grid)
{
	job(WDA_OP_WAKE, (uintptr_t)&grid->notify_seq, sizeof(grid->notify_seq), 0, 0, 0);
}

/* The job refuses buffers that overlap. */
void wdrt_move(void *dst, const void *src, size_t len)
{
	if (len < WORTH_A_JOB ||
	    job(WDA_OP_COPY, (uintptr_t)src, len, (uintptr_t)dst, len, 0).status != WDA_OK)
		memmove(dst, src, len);
}
