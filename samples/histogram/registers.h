/* SPDX-License-Identifier: MIT */
/*
 * The histogram unit: counts how often each byte occurs in a buffer.
 *
 * It has 16 queues and one worker. A queue belongs to one process, which puts jobs in the
 * queue's ring and then writes the queue's doorbell. The jobs of a queue end in order.
 *
 * The worker serves the queues in turn, one whole job each. It counts one burst of a job's source
 * while the queue reads the next. If that burst is late, as when it waits for a page, the worker
 * goes to the next queue, and the job continues in a later turn.
 *
 * The registers are in BAR 0, and have 64 bits. Any other access reads 0, or is ignored.
 */
#ifndef HISTOGRAM_REGISTERS_H
#define HISTOGRAM_REGISTERS_H

#include <linux/types.h>

#define HISTOGRAM_VENDOR	0x1234
#define HISTOGRAM_DEVICE	0x57dc
#define HISTOGRAM_API		"hist-2"

#define HISTOGRAM_QUEUES	16
#define HISTOGRAM_SLOTS		64	/* in a ring */
#define HISTOGRAM_BINS		256
#define HISTOGRAM_BURST		65536
#define HISTOGRAM_BYTE_NS	10
#define HISTOGRAM_BAR_SIZE	0x200000

/* The driver's registers for the whole unit. The first three are totals since the last reset. */
#define HISTOGRAM_JOBS		0x00
#define HISTOGRAM_BYTES		0x08
#define HISTOGRAM_FAULTS	0x10	/* served */
#define HISTOGRAM_EVENTS	0x18	/* a bit for each queue that interrupted; read clears */
#define HISTOGRAM_WORKER	0x20	/* 0 if idle, or bursts so far * HISTOGRAM_QUEUES + queue */
#define HISTOGRAM_HOLD_FAULTS	0x28	/* 1 holds page requests back; reads 1 once drained */

/* The driver's registers for each queue. Only the first and the last can be read. */
#define HISTOGRAM_CONTROLS	0x1000
#define HISTOGRAM_CONTROL_SIZE	0x20
#define HISTOGRAM_PASID		0x00	/* 0 for none; a write drops the jobs and the state */
#define HISTOGRAM_RING		0x08	/* the DMA address of the ring */
#define HISTOGRAM_PAUSE		0x10	/* 1: the queue gets no new turn, until a PASID write */
#define HISTOGRAM_STATE		0x18

#define HISTOGRAM_PENDING	0x1	/* a job has been announced and has not ended */
#define HISTOGRAM_BROKEN	0x2	/* the queue begins no more jobs */
#define HISTOGRAM_ENDED_SHIFT	2	/* the other bits count the jobs that have ended */

/*
 * Each queue has a page for its process, which begins with the doorbell. The process writes there
 * how many jobs it has submitted since the queue got its PASID. The queue breaks if that number
 * goes back or overfills the ring, or if the unit cannot reach the ring.
 * A queue interrupts when it breaks, and when a job ends.
 */
#define HISTOGRAM_DOORBELLS	0x100000
#define HISTOGRAM_PAGE		0x10000	/* the largest that Linux has on arm64 */

struct histogram_descriptor {
	__u64 source;
	__u64 size;
	__u64 result;		/* the address of HISTOGRAM_BINS counts of 64 bits */
};

struct histogram_completion {
	__u64 failed;		/* 1 if the job ended at an address that it could not access */
	__u64 bad_address;
};

/*
 * Job number n, from 0, uses slot n % HISTOGRAM_SLOTS. The process can write all of this at any
 * time. So the unit reads only descriptors, each of them once, and keeps its own counts.
 */
struct histogram_ring {
	struct histogram_descriptor descriptors[HISTOGRAM_SLOTS];
	struct histogram_completion completions[HISTOGRAM_SLOTS];
	__u64 ended;		/* the unit counts jobs here, after it writes their completions */
	__u64 taken;		/* the process counts the completions it has read, for poll() */
};

#endif /* HISTOGRAM_REGISTERS_H */
