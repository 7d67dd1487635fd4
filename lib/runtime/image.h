/* SPDX-License-Identifier: MIT */
/* Describes the runtime's RV64 image to the code that loads it. */
#ifndef WDRT_IMAGE_H
#define WDRT_IMAGE_H

#include "wdrt.h"

/* The condition for a device function to give the host's results. Each includes those before it. */
enum wdrt_condition {
	WDRT_ALWAYS,
	WDRT_SAME_LIBM,		/* the host runs the same code, with FMA where glibc has a choice */
	WDRT_NEWER_FMA,		/* and glibc has that choice for expm1, log1p and log2 */
};

struct wdrt_export {
	const char *name;
	void (*entry)(struct wda_frame *frame);
	enum wdrt_condition condition;
	const void *address;	/* of the host's function; the loader sets it */
};

/* Offsets in the image. */
struct wdrt_span {
	uint64_t start;
	uint64_t end;
};

/* image.lds puts this just before the struct wda_head. */
struct wdrt_directory {
	uint64_t glibc_minor;		/* the release that is linked in */
	uint64_t call;
	uint64_t thread_local_address;
	struct wdrt_span relocations;
	struct wdrt_span exports;
	struct wdrt_span unfused;	/* code that the host runs without FMA */
	struct wdrt_span detours;	/* room for wdrt_unfuse() */
	struct wdrt_span entry_points;	/* room in the head */
};

#endif /* WDRT_IMAGE_H */
