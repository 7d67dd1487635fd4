/* SPDX-License-Identifier: MIT */
/* The soak: workers check results, disturbers get in their way, and main.c watches both. */
#ifndef SOAK_H
#define SOAK_H

#include <stdatomic.h>
#include <stdlib.h>

#include "../../support/support.h"
#include "wd.h"
#include "wda.h"

#define WORKERS		32
#define ARENA_SIZE	(4 * MIB)
#define MAX_LEN		(256 * KIB)

enum device { ON_SOFT, ON_PCI, DEVICES };
enum work { JOBS, CODEC, CANCEL, THREADS, PROGRAM, GRAPH, WORKS };
enum disturbance { SWAP, MIGRATE, COLLAPSE, KILL, RESET, REMOVE, DISTURBANCES };

/* A process for each, but the last two share one. */
#define DISTURBERS	REMOVE

struct process {
	_Atomic pid_t pid;
	atomic_long began;	/* the second at which its round did */
	atomic_long rounds;	/* of all that have had this place */
	atomic_long place;	/* of its round, among all workers' */
	atomic_int doing;	/* enum work, or enum disturbance */
	atomic_int device;
	atomic_size_t at[2];	/* in the arena: what its round reads, and writes */
	atomic_bool busy;	/* the device has work of its */
	atomic_bool doomed;
};

/* Every process shares this. */
struct board {
	struct process workers[WORKERS];
	struct process disturbers[DISTURBERS];
	atomic_long rounds;	/* that workers have begun */
	atomic_long latest;	/* the second at which the last did */
	atomic_bool ending;

	struct device_state {
		char name[WD_NAME_SIZE];
		atomic_long outages;	/* odd during a reset or a removal */
		atomic_long right[WORKS];
		atomic_long cut_short;
		atomic_long hits[DISTURBANCES];	/* that met a busy worker, and had an effect */
	} devices[DEVICES];
};

extern struct board *board;

/*
 * Each worker has its own of these, at the same addresses. Devices work in the
 * arena. The CPU does the same in the shadow, and the two must never differ.
 */
extern uint8_t *arena, *shadow;

#define vm_counter(name)	((long)number_in("/proc/vmstat", name))

struct round {
	struct process *self;
	char device[WD_NAME_SIZE];
	struct wda_queue *queue;
	/* The part of the arena that it may write, and as much again to read. */
	size_t to, from, len;
};

static inline size_t below(size_t limit)
{
	return (size_t)random() % limit;
}

/* main.c */
long seconds(void);
void show_life(struct process *self);
void begin_round(struct process *self, int doing);
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* worker.c */
extern const struct work_kind {
	const char *name;
	int (*run)(struct round *round);
} works[WORKS];

void memory_set_up(void);
_Noreturn void work(struct process *self);

/* These give 0 or the first error, once the device has let go of the memory. */
int run_jobs(struct round *round);
int run_codec(struct round *round);
int run_cancel(struct round *round);
int run_threads(struct round *round);
int run_program(struct round *round);
int run_graph(struct round *round);

/* disturb.c */
extern const struct disturbance_kind {
	const char *name;
	bool (*strike)(struct process *victim);
	unsigned int pause_ms;	/* at most */
} disturbances[DISTURBANCES];

void devices_set_up(void);
void devices_tear_down(void);
_Noreturn void disturb(struct process *self, enum disturbance kind);

#endif /* SOAK_H */
