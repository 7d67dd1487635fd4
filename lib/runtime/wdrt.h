/* SPDX-License-Identifier: MIT */
/* Declares the interface between libwda and libwdrt, which are always of the same release. */
#ifndef WDRT_H
#define WDRT_H

#include "wda_unit.h"

#define WDRT_LIBRARY	"libwdrt.so.0"

struct wdrt_entry_point {
	const void *address;	/* NULL in a free slot; set last, and never changed */
	void (*entry)(struct wda_frame *frame);	/* NULL once its unit has gone */
};

/* A hash table with linear probing from wdrt_hash(). It always has a free slot. */
struct wdrt_entry_table {
	uint64_t mask;
	struct wdrt_entry_point slots[];
};

static inline uint64_t wdrt_hash(const void *address)
{
	return (uintptr_t)address * 0x9e3779b97f4a7c15ULL >> 32;
}

/* The private data of a device thread, at gp. */
struct wdrt_local {
	struct wda_services services;
	struct wdrt_entry_table *const *table;	/* the table is replaced as it grows */
	void **thread_locals;			/* by slot; NULL where not yet known */
	uint64_t nr_thread_locals;
	int error;				/* errno; tp points here */
};

/* An ecall has one of these in a7. The thread then continues with its registers unchanged. */
enum wdrt_request {
	WDRT_EXIT,
	WDRT_CALL,		/* the function at a1, with the frame at a0 */
	WDRT_THREAD_LOCALS,	/* fill in thread_locals */
};

/*
 * Registers the entry points of the C library's functions, and sets @services. This is the only
 * export of libwdrt, and is thread-safe. Returns 0 or -errno.
 */
int wdrt_init(const struct wda_services **services);

#endif /* WDRT_H */
