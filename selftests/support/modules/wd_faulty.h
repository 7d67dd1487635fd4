/* SPDX-License-Identifier: MIT */
/*
 * The faulty unit copies memory, and has a bug on request, for "wd check" to find. Its model and
 * its adapter are in selftests/tools/wd_check.
 *
 * BAR 0 has a page for the driver for each lane, and then a page for the process for each. Every
 * register has 64 bits. The one interrupt comes when a job ends.
 */
#ifndef WD_FAULTY_H
#define WD_FAULTY_H

#define FAULTY_VENDOR		0x1234
#define FAULTY_DEVICE		0x57ef
#define FAULTY_API		"faulty-1"

#define FAULTY_LANES		4
#define FAULTY_PAGE		0x1000
#define FAULTY_USER		0x4000
#define FAULTY_BAR_SIZE		0x8000

/* The driver's page */
#define FAULTY_PASID		0x00
#define FAULTY_ENABLE		0x08	/* a write drops the job, and clears the process's page */

/* In the first page only */
#define FAULTY_BUG		0x10	/* a write resets the unit */
#define FAULTY_PAUSE		0x18	/* 1 holds page requests back; reads 1 once drained */

/* The process's page */
#define FAULTY_SOURCE		0x00
#define FAULTY_TARGET		0x08
#define FAULTY_SIZE		0x10
#define FAULTY_STATUS		0x18	/* any write starts a job */
#define FAULTY_BAD_ADDRESS	0x20

enum faulty_status {
	FAULTY_IDLE,
	FAULTY_BUSY,
	FAULTY_DONE,
	FAULTY_FAULT,
};

enum faulty_bug {
	NO_BUG,

	/* Of the driver */
	BUG_STOP_DOES_NOT_STOP,
	BUG_STALE_PASID,
	BUG_LOST_WAKE_UP,
	BUG_WAKES_FIRST_QUEUE,

	/* Of the model */
	BUG_IGNORES_INVALIDATIONS,
	BUG_DROPS_DIRTY_BIT,
	BUG_KEEPS_TRANSLATIONS,
	BUG_NO_PAGE_REQUESTS,
	BUG_HIDES_FAULTS,
	BUG_DROPS_HIGH_BITS,
	BUG_HANGS_AT_FAULTS,
	BUG_LATE_COMPLETION,
	BUG_WRITES_TOO_MUCH,
};

#endif /* WD_FAULTY_H */
