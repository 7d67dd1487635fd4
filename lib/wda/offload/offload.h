/* SPDX-License-Identifier: MIT */
/*
 * Functions on the device.
 *
 * A *task* is one call of a function there: its registers, its stack, and the
 * job that runs it. The job ends whenever the task needs the CPU, and is
 * submitted again once it has been served. A plain call's task is served by its
 * caller. A thread's is served by a *proxy thread*, a pthread that is only made when
 * the need first arises, and whose thread-locals are then the thread's.
 *
 * The lock of the units is innermost, and is only taken without interruptions.
 */
#ifndef WDA_OFFLOAD_H
#define WDA_OFFLOAD_H

#include "../../runtime/wdrt.h"
#include "../queue/queue.h"

#define DEFAULT_STACK_SIZE	(8UL << 20)

struct wda_task {
	struct wda_context context;
	struct wdrt_local local;
	struct wda_frame frame;		/* a thread's; a plain call has its caller's */
	struct wda_job job;
	const void *entry;

	uint8_t *stack;
	size_t stack_size;

	void *last_fault;
	unsigned int faults;		/* there, with no instruction done in between */
	uint64_t instructions_at_fault;
	int fault_errno;		/* why the page would not come */
	bool bad_call;			/* the fault was a call of what is not code */
} __attribute__((aligned(1024)));

/* A queue that only threads use. Unless private, it is shared by the process and never closed. */
struct wda_thread_queue {
	struct wda_thread_queue *next;
	struct wda_queue *queue;
	bool on_host;				/* when it was opened */
	unsigned int load;			/* threads; atomic */
	LIST_HEAD(, wda_thread) unproxied;	/* under the queue's lock */
};

/* A place in a pool of queues for plain calls. */
struct wda_call_queue {
	struct wda_queue *queue;	/* NULL until first needed, and never closed; atomic */
	unsigned int users;		/* atomic */
};

struct wda_call_pool;

/* Both get the thread's argument, on its pthread. */
struct wda_thread_hooks {
	void (*began)(void *arg);
	void (*ended)(void *arg);
};

struct wda_thread {
	char wanted[WD_NAME_SIZE];
	const void *function;		/* NULL if it is a job */
	uint64_t args[3];
	size_t stack_size;
	const struct wda_thread_hooks *hooks;	/* if it is resident */

	/* From the start until the join */
	struct wda_thread_queue *tq;	/* cleared under its queue's lock */
	struct wda_task *task;		/* NULL on the CPU */
	struct wda_job *job;		/* the task's, or the caller's */
	unsigned int forks;		/* that the process had come through */
	sigset_t blocked;		/* for its proxy thread */

	/* Under the lock of the thread queue's queue */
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

/* frame.c */
void wda_frame_call(struct wda_frame *frame, const void *function);
uint32_t wda_fcsr_from_cpu(void);
void wda_fcsr_to_cpu(uint32_t fcsr);

/* thread.c */
int wda_thread_start_resident(struct wda_thread *thread, struct wda_thread_queue *tq,
			      const struct wda_thread_hooks *hooks);

/* runtime.c */
const struct wda_services *wda_runtime_services(void);
int wda_runtime_load(void);
void wda_runtime_load_early(void);

/* stacks.c */
bool wda_memory_is_tight(void);
struct wda_task *wda_task_alloc(size_t stack_size);
struct wda_task *wda_task_alloc_for_call(bool desperate);
void wda_task_end(struct wda_task *task);

/* task.c */
void wda_task_begin(struct wda_task *task, const void *entry, struct wda_frame *frame);
bool wda_task_needs_cpu(const struct wda_task *task);
void wda_task_lend_state(struct wda_task *task);
void wda_task_take_state(struct wda_task *task);
bool wda_task_serve(struct wda_task *task);
int wda_task_outcome(struct wda_task *task, const char *device);

/* plain.c */
enum wda_caller {
	CALLER_FREE,
	CALLER_PROXY,		/* a call is a cancellation point */
	CALLER_TIED,		/* it may hold our locks, or be cancelled anywhere: use the CPU */
};

extern __thread enum wda_caller wda_caller __attribute__((tls_model("initial-exec")));
const void *wda_plain_call(const struct wda_function *function, struct wda_frame *frame);
void wda_plain_call_pause(void);

/* call-queues.c */
struct wda_call_pool *wda_call_pool_find(const char *wanted);
struct wda_call_pool *wda_call_pool_create(const char *wanted);
struct wda_call_queue *wda_call_queue_take(struct wda_call_pool *pool);
struct wda_call_queue *wda_call_queue_open(struct wda_call_pool *pool, bool desperate);
void wda_call_queue_put(struct wda_call_queue *slot);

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
void wda_thread_settle(struct wda_thread *thread);

#endif /* WDA_OFFLOAD_H */
