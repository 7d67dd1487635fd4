/* SPDX-License-Identifier: MIT */
/* Declares the parts of the fuzzer for programs and graphs. */
#ifndef FUZZ_PROGRAMS_H
#define FUZZ_PROGRAMS_H

#include <errno.h>

#include "../support/fuzz.h"
#include "wda.h"

#define CBS		3
#define CB_PAGE(cb)	(8UL << (cb))
#define SHARED_PAGE	64
#define SHARED_PAGES	4	/* for each core */

enum goal {
	KERNEL_MADE_A_MISTAKE, DEADLOCK, NO_ROOM, REPLAYED, READ_BACK,
	GRAPH_STARTED, GRAPH_GAVE_AN_ITEM, GRAPH_FAILED, PIPELINE_WAS_RIGHT, GOALS
};

/* main.c. These check that a failure has a fitting errno, and words of its own. */
long checked(long result);
void *checked_handle(void *handle);

/* It lasts until the input has ended. */
void *scratch(size_t size);

/* kernels.c */
struct script;

struct wda_range any_range(void);
struct script *invent_script(struct wda_buffer *banked, struct wda_buffer *fast);
void run_script(struct wda_core *core);

/* grid.c and graph.c */
void fuzz_grid(void);
void fuzz_graph(void);
void fuzz_pipeline(void);

#endif /* FUZZ_PROGRAMS_H */
