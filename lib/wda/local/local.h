/* SPDX-License-Identifier: MIT */
/*
 * The embedded device: the engine, run by threads of the process itself.
 *
 * To the layer above, a queue here is like one of a kernel driver. It has rings, takes the same
 * commands, and has a descriptor to poll. Signals and cancellation are blocked in its calls, as
 * in a system call, so that no handler can leave one of the engine's locks held.
 *
 * A child of fork() gets a new device. It can only close its copies of the parent's queues.
 *
 * Lock order: fault_lock, then threads_lock or a lock of the engine. event_lock is innermost.
 */
#ifndef WDA_LOCAL_H
#define WDA_LOCAL_H

#include "../../../engine/backend.h"
#include "../../common/checkers.h"
#include "../../common/descriptor.h"
#include "../../common/interruptions.h"

#define LOCAL_NAME		"local"
#define LOCAL_WORKERS_VARIABLE	"WD_LOCAL_WORKERS"
#define LOCAL_JIT_VARIABLE	"WD_JIT"

struct local_device {
	struct wde_engine engine;
	struct wde_space space;		/* stands for the address space that all queues share */
	bool may_poll;
	pthread_mutex_t fault_lock;

	pthread_mutex_t threads_lock;	/* guards the rest */
	pthread_cond_t work;
	u64 free_workers;		/* a bit for each that no thread is running */
	unsigned int threads;
	unsigned int idle_threads;	/* with those that are starting */

	struct wde_worker workers[];
};

/* A miss that one of the device's threads is serving. Under fault_lock. */
struct local_fault {
	struct wda_local_queue *queue;	/* NULL once the job has been cancelled */
	struct wde_fill fill;
	bool is_scattered;		/* the job uses more pages than its cache holds */
};

struct local_thread {
	struct local_fault fault;
	bool has_fault;			/* it will serve that, and then look for work */
};

/* NULL in the program's threads. */
extern __thread struct local_thread *local_thread __attribute__((tls_model("initial-exec")));

struct wda_local_queue {
	struct wde_queue engine;
	struct wde_space space;
	struct local_fault *fault;	/* under fault_lock */
	u64 lone_misses;		/* likewise: of one page each, since the last flush */
	u64 flushes;

	struct wd_descriptor *event;	/* readable while completions wait */
	pthread_mutex_t event_lock;
	bool event_set;
};

static inline struct local_device *to_local_device(struct wde_engine *engine)
{
	return container_of(engine, struct local_device, engine);
}

static inline struct wda_local_queue *to_local_queue(struct wde_queue *queue)
{
	return container_of(queue, struct wda_local_queue, engine);
}

/* device.c */
struct local_device *local_device_get(void);
struct local_device *local_device_current(void);
void wda_local_read_stats(struct wde_stats *stats);
void wda_local_after_fork(void);

/* compiler.c */
int local_compiler_policy(void);

/* threads.c */
void local_threads_after_fork(void);
int local_threads_start(struct local_device *device);
bool local_threads_exist(struct local_device *device);

/* faults.c */
void local_fault_serve(struct local_device *device, struct local_fault *fault);

/* queue.c */
struct wda_local_queue *wda_local_open(bool realtime);
void wda_local_close(struct wda_local_queue *queue);
int wda_local_command(struct wda_local_queue *queue, unsigned long command, void *arg);
int wda_local_fd(struct wda_local_queue *queue);
void wda_local_invalidate(struct wda_local_queue *queue);

#endif /* WDA_LOCAL_H */
