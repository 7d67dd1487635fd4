/* SPDX-License-Identifier: MIT */
/*
 * The histogram unit: counts how often each byte occurs in a buffer.
 *
 * It has four lanes, each of which does one job at a time for one process. BAR 0
 * has a page for the driver for each lane, and then a page for the process for
 * each. Every register has 64 bits. Any other access reads 0, or is ignored.
 * The one interrupt comes when a job ends.
 */
#ifndef HISTOGRAM_REGISTERS_H
#define HISTOGRAM_REGISTERS_H

#define HISTOGRAM_VENDOR	0x1234
#define HISTOGRAM_DEVICE	0x57db
#define HISTOGRAM_API		"hist-1"

#define HISTOGRAM_LANES		4
#define HISTOGRAM_BINS		256
#define HISTOGRAM_PAGE		0x1000
#define HISTOGRAM_USER		0x4000	/* where the processes' pages begin */
#define HISTOGRAM_BAR_SIZE	0x8000
#define HISTOGRAM_CYCLE_NS	10

/* The driver's page. The counters are totals since the last reset. */
#define HISTOGRAM_PASID		0x00	/* 0 for none; a write drops the job and clears the page */
#define HISTOGRAM_JOBS		0x08
#define HISTOGRAM_BYTES		0x10
#define HISTOGRAM_FAULTS	0x18	/* served */
#define HISTOGRAM_CYCLES	0x20	/* spent on work */

/* In the first page only. 1 holds page requests back; it reads 1 once none is unanswered. */
#define HISTOGRAM_PAUSE		0x28

/* The process's page. It ignores writes while the lane is busy, or has no PASID. */
#define HISTOGRAM_SOURCE	0x00	/* these two follow the job's progress */
#define HISTOGRAM_SIZE		0x08
#define HISTOGRAM_RESULT	0x10	/* the address of 256 counts of 64 bits */
#define HISTOGRAM_STATUS	0x18	/* any write starts a job */
#define HISTOGRAM_BAD_ADDRESS	0x20

enum histogram_status {
	HISTOGRAM_IDLE,
	HISTOGRAM_BUSY,
	HISTOGRAM_DONE,
	HISTOGRAM_FAULT,
};

#endif /* HISTOGRAM_REGISTERS_H */
