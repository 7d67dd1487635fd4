/* SPDX-License-Identifier: MIT */
/*
 * Declares the offload layer, which runs functions on a device. It is built on the queue layer.
 *
 * A *task* is one call of a function on the device: its registers, its stack and its job. The job
 * ends whenever the task needs the CPU, and is submitted again afterwards. For a plain call, the
 * caller does that work. For a thread, a *proxy thread* does: a pthread that is created at the
 * first need, and whose thread-local variables the thread then uses.
 *
 * The lock in units.c is the innermost one. Take it only with signals and cancellation blocked.
 */
#ifndef WDA_OFFLOAD_H
#define WDA_OFFLOAD_H

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "../../runtime/wdrt.h"
#include "../queue/queue.h"

#define DEFAULT_STACK_SIZE	(8UL << 20)
#define FCSR_ROUNDING_SHIFT	5

struct wda_task {
	struct wda_context context;
	struct wdrt_local local;
	struct wda_frame frame;		/* of a thread; a plain call uses its caller's */
	struct wda_job job;
	const void *entry;

	uint8_t *stack;
	size_t stack_size;

	void *last_fault;
	unsigned int faults;		/* at last_fault, with no progress between them */
	uint64_t instructions_at_fault;
	int fault_errno;		/* why the page could not be faulted in */
	bool bad_call;			/* the task called an address that is not code */
} __attribute__((aligned(1024)));

/* A queue for threads. A grid has private ones; the others are shared and never closed. */
struct wda_thread_queue {
	struct wda_thread_queue *next;
	struct wda_queue *queue;
	bool on_host;				/* when it was opened */
	unsigned int load;			/* threads; atomic */
	LIST_HEAD(, wda_thread) unproxied;	/* under the queue's lock */
};

/* A slot in a pool of queues for plain calls. */
struct wda_call_queue {
	struct wda_queue *queue;	/* NULL until first needed, and never closed; atomic */
	unsigned int users;		/* atomic */
};

struct wda_call_pool;

/* These run on the proxy thread, and get the thread's argument. */
struct wda_thread_hooks {
	void (*began)(void *arg);
	void (*ended)(void *arg);
};

struct wda_thread {
	char wanted[WD_NAME_SIZE];
	const void *function;		/* NULL if it is a job */
	uint64_t args[3];
	size_t stack_size;
	const struct wda_thread_hooks *hooks;	/* only for libwda's own threads */

	/* These are valid from the start until the join. */
	struct wda_thread_queue *tq;	/* cleared under its queue's lock */
	struct wda_task *task;		/* NULL on the CPU */
	struct wda_job *job;		/* the task's, or the caller's */
	unsigned int forks;		/* wda_forks() at the start */
	sigset_t blocked;		/* the signal mask of its proxy thread */

	/* The lock of tq->queue guards these. */
	enum { THREAD_UNPROXIED, THREAD_PROXIED, THREAD_ENDED } state;
	LIST_ENTRY(wda_thread) link;
	bool cancelled;
	bool has_proxy;
	pthread_t proxy;

	char device[WD_NAME_SIZE];
	struct wda_result result;
};

/* units.c */
extern struct wdrt_entry_table *wda_entry_table;
const void *wda_entry_point_of(const void *address, const struct wda_function **function);
const char *wda_name_at(uint64_t pc);
bool wda_thread_locals_are_known(void);
int wda_thread_locals(struct wdrt_local *local);

/* symbols.c */
const char *wda_image_name_at(const void *image, uint64_t pc);
bool wda_is_code(const void *address);

/* frame-x86_64.c or frame-arm64.c */
void wda_frame_call(struct wda_frame *frame, const void *function);
uint32_t wda_fcsr_from_cpu(void);
void wda_fcsr_to_cpu(uint32_t fcsr);

/* thread.c */
int wda_thread_start_internal(struct wda_thread *thread, struct wda_thread_queue *tq,
			      const struct wda_thread_hooks *hooks);

/* load-runtime.c */
const struct wda_services *wda_runtime_services(void);
int wda_runtime_load(void);
void wda_runtime_load_early(void);

/* stacks.c */
bool wda_memory_is_tight(void);
struct wda_task *wda_task_alloc(size_t stack_size);
struct wda_task *wda_task_alloc_for_call(bool required);
void wda_task_free(struct wda_task *task);

/* task.c */
enum wda_caller {
	CALLER_PROGRAM,
	CALLER_PROXY,		/* a call is a cancellation point */
	CALLER_CPU_ONLY,	/* it may hold our locks, or be cancelled at any point */
};

extern __thread enum wda_caller wda_caller __attribute__((tls_model("initial-exec")));
void wda_task_begin(struct wda_task *task, const void *entry, struct wda_frame *frame);
bool wda_task_needs_cpu(const struct wda_task *task);
void wda_task_state_to_cpu(struct wda_task *task);
void wda_task_state_from_cpu(struct wda_task *task);
bool wda_task_serve(struct wda_task *task);
int wda_task_error(struct wda_task *task, const char *device);

/* plain-call.c */
const void *wda_plain_call(const struct wda_function *function, struct wda_frame *frame);

/* call-queues.c */
struct wda_call_pool *wda_call_pool_find(const char *wanted);
struct wda_call_pool *wda_call_pool_create(const char *wanted);
struct wda_call_queue *wda_call_queue_take(struct wda_call_pool *pool);
struct wda_call_queue *wda_call_queue_open(struct wda_call_pool *pool, bool required);
void wda_call_queue_put(struct wda_call_queue *slot);
void wda_call_pools_after_fork(void);

/* signals.c */
bool wda_in_signal_handler(const sigset_t *blocked);
void wda_suspend_signal_stack(stack_t *saved);
void wda_resume_signal_stack(stack_t *saved);
siginfo_t wda_signal_for(const struct wda_task *task);
void wda_raise_fault(siginfo_t *info, bool fatal);

/* thread-queues.c */
struct wda_thread_queue *wda_thread_queue_get(const char *wanted);
void wda_thread_queue_put(struct wda_thread_queue *tq);
struct wda_thread_queue *wda_thread_queue_open(const char *device, unsigned int flags);
void wda_thread_queue_close(struct wda_thread_queue *tq);
int wda_parallelism(const char *device);
int wda_watcher_start(void);

/* proxy.c; the thread's queue is locked */
int wda_proxy_start(struct wda_thread *thread);
void wda_thread_update(struct wda_thread *thread);

#endif /* WDA_OFFLOAD_H */
