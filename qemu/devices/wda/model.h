/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Declares the parts of QEMU's model of WDA on PCI Express.
 *
 * The big QEMU lock guards everything here except the engine's objects. Its
 * holders wait for workers, at an invalidation or a stop. So a worker takes it
 * only between turns, when it has no queue and no translation.
 */
#ifndef WDA_MODEL_H
#define WDA_MODEL_H

#include "sva/sva.h"

#include "qemu/thread.h"

#include "engine/backend.h"
#include "wda_regs.h"

#define TYPE_WDA	"wda"
#define WDA(object)	OBJECT_CHECK(struct wda_model, object, TYPE_WDA)

/* The engine has a cache of its own, which its workers use outside the big lock. */
struct wda_space {
	struct sva_space sva;
	struct wde_space engine;
};

struct wda_queue {
	struct wde_queue engine;
	struct wda_model *wda;
	struct sva_space *space;	/* NULL unless started */
	struct sva_miss miss;
	struct sva_miss ahead;
	u64 asked_until[2];		/* the end of the last request to read, and to write */
	u64 jobs_before;		/* the job that those two belong to */

	/* These become its space's when it starts, or when its policy is set. */
	struct wde_group groups[WDE_MAX_GROUPS];
	unsigned int nr_groups;

	/* If these counters change, a worker knows that its deferred work is out of date. */
	unsigned int stops;
	unsigned int forgotten_misses;

	unsigned int vector;
	bool report_pending;		/* its next event has WDA_EVENT_TROUBLE */

	QTAILQ_ENTRY(wda_queue) event;
};

QTAILQ_HEAD(wda_queue_list, wda_queue);

struct wda_model {
	struct sva_device sva;
	MemoryRegion regs;
	MemoryRegion doorbells;
	u32 nr_queues;
	u32 nr_workers;
	u32 doorbell_stride;
	char *jit;			/* the name of a policy */
	char *compiler;			/* the path of wd-jit */

	struct wde_engine engine;
	struct wde_worker *workers;
	struct wda_queue *queues;

	QemuMutex sleep_lock;		/* guards quit, and the wait for work */
	QemuCond work;
	bool quit;

	u32 command_queue;
	u32 command_arg;
	u64 command_address;
	u32 command_status;
	u32 command_result;
	struct wde_usage queried;
	u32 oldest_queue;
	union wda_queue_list events;
};

static inline struct wde_space *wda_engine_space(struct sva_space *space)
{
	return &container_of(space, struct wda_space, sva)->engine;
}

/* misses.c */
void wda_space_init(struct sva_space *space);
void wda_space_exit(struct sva_space *space);
void wda_invalidate(struct sva_space *space, u64 first, u64 last);
void wda_answered(struct sva_device *sva, struct sva_miss *miss, bool served);
void wda_resume_ahead(struct sva_miss *ahead, bool retry);
void wda_resume(struct sva_miss *miss, bool retry);
void wda_serve_miss(struct wda_queue *queue);

/* commands.c */
enum wda_command_status wda_command(struct wda_model *wda, u32 command);
void wda_release_queues(struct wda_model *wda);

/* registers.c */
void wda_registers_init(struct wda_model *wda);
void wda_raise_event(struct wda_queue *queue);

/* workers.c */
void wda_workers_start(struct wda_model *wda);
void wda_workers_stop(struct wda_model *wda);

#endif /* WDA_MODEL_H */
