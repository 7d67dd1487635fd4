/* SPDX-License-Identifier: MIT */
/*
 * The queue layer: queues, and the jobs that run on them.
 *
 * A queue is attached to a device, to the CPU, or to nothing. It is attached to nothing before its
 * first job, after fork(), and when its device has gone. The next job attaches it.
 *
 * One thread at a time is the queue's poller: it watches the ring, without the lock. No other
 * thread takes completions meanwhile, or the poller could sleep on after its completion has been
 * taken. One thread at a time runs a job on the CPU, also without the lock.
 *
 * Lock order: a queue, then the list of queues, under which a queue's lock is only tried.
 */
#ifndef WDA_QUEUE_H
#define WDA_QUEUE_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "../../common/descriptor.h"
#include "../../common/interruptions.h"
#include "../../common/lock.h"
#include "../local/local.h"
#include "wd.h"
#include "wda.h"

#define HOST_NAME	"host"

#define NS_PER_MS	1000000LL
#define NS_PER_S	1000000000LL
#define NEVER		INT64_MAX

/* How long work stays on the CPU after a shortage, before a device is tried again. */
#define SHORTAGE_NS	NS_PER_S

/* A page that the kernel keeps supplying and the device keeps missing is a fault. */
#define MAX_RESUMES	8

/*
 * Under emulation, a call, or a jump to another page, costs as much as dozens of instructions. So
 * a job's path is inlined whole into the public calls, each on a page of its own, and the rest is
 * kept out of it.
 */
#define HOT_PATH	__attribute__((flatten, aligned(4096)))
#define OFF_PATH	__attribute__((noinline))

/* The kernel zeroes this page in any child, however the child was made. */
struct wda_fork_page {
	bool is_current;	/* libwda's state is this process's; atomic */
	struct wda_mutex lock;	/* held during the repair */
};

extern struct wda_fork_page *wda_fork_page;

/* What a file must do about fork(). No hook may depend on the order in which they run. */
struct wda_fork_hook {
	void (*repair)(void);	/* in the child, before libwda takes any lock */
	void (*prepare)(void);	/* in the parent, on the thread that forks; optional */
};

/* A hook needs no registration, which a fork could interrupt. */
#define WDA_FORK_HOOK(...)								\
	static const struct wda_fork_hook fork_hook					\
		__attribute__((used, section("wda_fork_hooks"), aligned(8))) = { __VA_ARGS__ }

/* The linker collects each WDA_FORK_HOOK() between these two. */
extern const struct wda_fork_hook __start_wda_fork_hooks[], __stop_wda_fork_hooks[];

void wda_watch_forks(void);
void wda_repair_after_fork(void);
unsigned int wda_forks(void);

/* Comes before any lock is taken. A child may call us before our fork handler has run. */
static inline void wda_notice_fork(void)
{
	struct wda_fork_page *page = __atomic_load_n(&wda_fork_page, __ATOMIC_ACQUIRE);

	if (!__atomic_load_n(&page->is_current, __ATOMIC_ACQUIRE))
		wda_repair_after_fork();
}

/* wda_job.library.place */
enum job_place {
	JOB_WITH_CALLER,
	JOB_IN_RING,
	JOB_FINISHED,		/* on the queue's list, until it is given back */
};

enum attachment {
	ATTACHED_TO_NOTHING,
	ATTACHED_TO_DEVICE,
	ATTACHED_TO_HOST,
};

/* A queue that the program does not own is called hidden. See hidden.c. */
enum queue_owner {
	OWNER_PROGRAM,
	OWNER_THREAD,		/* for a queue of NULL */
	OWNER_LIBRARY,
};

/* See lost.c. */
enum descriptor_state {
	DESCRIPTOR_HELD,	/* as far as we know */
	DESCRIPTOR_LOST,
	DESCRIPTOR_MISSED,	/* a cancel needed it, so the queue must end */
	DESCRIPTOR_GIVEN_UP,	/* no other could be opened, and the queue works without */
};

struct wda_stream {
	struct wda_queue *queue;
	enum wda_op op;
	uint32_t id;			/* on the device, if epoch is the queue's */
	unsigned long epoch;
	struct wde_stream *codec;	/* on the CPU */
	bool on_cpu;			/* since its last WDA_F_FIRST */
	bool running;			/* a job on the CPU is using it */
};

struct wda_queue {
	struct wda_queue *next;		/* in the list of queues */
	char wanted[WD_NAME_SIZE];	/* empty if any device will do */
	unsigned int flags;
	bool for_threads;		/* no fault is held: it would stop the other threads */
	enum queue_owner owner;

	struct wda_mutex lock;		/* guards the rest */
	struct wda_condition changed;
	uintptr_t poller;		/* its wda_self(), or 0; atomic for that thread */
	uintptr_t cpu_runner;		/* likewise */

	unsigned int attachment;	/* enum attachment; atomic for a hint, and for a child */
	unsigned long epoch;		/* counts attachments to devices */
	char device[WD_NAME_SIZE];
	uint64_t device_serial;		/* unique in the process for each change of device */
	handle_t handle;		/* libwd's, unless the device is the embedded one */
	struct wda_local_queue *local;	/* or NULL */
	struct wda_rings *rings;
	uint32_t *doorbell;		/* NULL if it takes an ioctl */
	bool async_only;		/* it is a software device, and was not named */
	bool passed_over_software;	/* an asynchronous job could still use one */
	int64_t retry_at;		/* on the CPU for a shortage, until then; or 0 */
	bool is_counted;		/* among the hidden queues that have a descriptor */
	enum descriptor_state descriptor;
	bool inherited;			/* the rings are dummies: see inherit.c */

	uint32_t sq_tail;
	uint32_t offered;		/* the sq_tail that the device can see */
	bool has_first;			/* it waits in @first: see wda_ring_push() */
	struct wda_descriptor first;	/* of those that have not been offered */
	uint32_t cq_head;
	uint32_t next_slot;
	unsigned int nr_in_ring;
	struct wda_job *in_ring[WDA_RING_ENTRIES];	/* by tag */
	struct wda_job *first_finished, *last_finished;

	uint64_t held_address;		/* the last held fault, and how often it came */
	unsigned int held_count;
	uint32_t held_tag;
	uint64_t hold;			/* unique in the process while its page is fetched, or 0 */

	struct wda_stream own_streams[2];	/* for jobs that name no stream */
	unsigned int nr_streams;		/* from wda_stream_open() */

	struct wd_descriptor *epoll;	/* NULL until wda_fd() */
	struct wd_descriptor *event;	/* in the epoll set; tells of finished jobs */
	bool event_set;
};

static inline unsigned int wda_in_ring(const struct wda_queue *queue)
{
	return queue->nr_in_ring;
}

/* Whether this thread is in a call on the queue, which a signal handler has then interrupted. */
static inline bool wda_is_inside(const struct wda_queue *queue)
{
	return wda_mutex_is_mine(&queue->lock) ||
	       __atomic_load_n(&queue->poller, __ATOMIC_RELAXED) == wda_self() ||
	       __atomic_load_n(&queue->cpu_runner, __ATOMIC_RELAXED) == wda_self();
}

/* Whether blocking jobs and code go to a device. */
static inline bool wda_device_takes_all(const struct wda_queue *queue)
{
	return queue->attachment == ATTACHED_TO_DEVICE && !queue->async_only;
}

/* The newest job has @age 1, the one before it 2, and so on. It may be NULL. */
static inline struct wda_job *wda_job_of_age(const struct wda_queue *queue, uint32_t age)
{
	return queue->in_ring[(queue->next_slot - age) % WDA_RING_ENTRIES];
}

/* Whether a ring in this state will run no more jobs. */
static inline bool wda_state_is_final(uint32_t state)
{
	return state != WDA_QUEUE_AWAKE && state != WDA_QUEUE_ASLEEP;
}

static inline const struct wda_completion *wda_next_completion(const struct wda_queue *queue)
{
	return &queue->rings->cq[queue->cq_head % WDA_RING_ENTRIES];
}

/* Reads cq_tail from the next completion's inline tail. Returns false if that is not new. */
static inline bool wda_read_inline_tail(const struct wda_completion *next, uint32_t head,
					uint32_t *tail)
{
	*tail = __atomic_load_n(&next->cq_tail, __ATOMIC_ACQUIRE);
	return *tail - head - 1 < WDA_RING_ENTRIES;
}

/* In place: see wda_job_describe(). */
static inline void wda_set_result(struct wda_result *result, const struct wda_completion *done)
{
	result->status = done->status;
	result->flags = done->flags;
	result->consumed = done->consumed;
	result->produced = done->produced;
	result->value = (int64_t)done->result;
	result->fault_address = (void *)(uintptr_t)done->fault_address;
	result->function = NULL;
	memset(result->reserved, 0, sizeof(result->reserved));
}

#define REASON_SIZE	512

struct wda_saved_error {
	int error;
	bool is_long;
	char reason[REASON_SIZE];
};

/* error.c; the first five set errno too, and return its negative */
int wda_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
int wda_fail_as_libwd(void);
int wda_fail_at_length(int error, const char *text);
int wda_no_memory(void);
int wda_bad_pointer(uintmax_t address, bool write);
void *wda_alloc(size_t size);
void wda_fail_further(const char *format, ...) __attribute__((format(printf, 1, 2)));
void wda_error_save(struct wda_saved_error *saved);
void wda_error_restore(const struct wda_saved_error *saved);

#define wda_fail_null(...)	(wda_fail(__VA_ARGS__), NULL)

/* calls.c */
void wda_note_last(const struct wda_result *result, const char device[WD_NAME_SIZE]);
void wda_note_last_on_cpu(void);

/* queue.c */
const char *wda_wanted_device(const char *device);
struct wda_queue *wda_queue_create(const char *device, unsigned int flags, enum queue_owner owner);
struct wda_queue *wda_queue_open(struct wda_queue *queue, int (*attach)(struct wda_queue *queue));
void wda_queues_visit(void (*visit)(struct wda_queue *queue, void *arg), void *arg);
void wda_queues_after_fork(void);
struct wda_queue *wda_enter(struct wda_queue *queue);
struct wda_queue *wda_lock(struct wda_queue *queue);
void wda_lock_to_close(struct wda_queue *queue);
void wda_unlock(struct wda_queue *queue);

/* inherit.c */
void wda_queue_inherit(struct wda_queue *queue);
void wda_release_inherited(struct wda_queue *queue);

/* select.c */
bool wda_is_suitable(const struct uacce_dev *dev);
bool wda_is_usable(const struct uacce_dev *dev);
bool wda_is_software(const struct uacce_dev *dev);
bool wda_is_shortage(int err);
bool wda_is_denied(const struct wda_queue *queue, int err);
bool wda_has_hardware(void);
int wda_attach_best(struct wda_queue *queue, bool software);

/* hidden.c */
unsigned int wda_hidden_bound(void);
bool wda_hidden_admit(struct wda_queue *queue);
bool wda_hidden_crowds_program(const struct wda_queue *queue, int fd);
void wda_hidden_release(struct wda_queue *queue);
void wda_hidden_after_fork(void);

/* attach.c; the queue is locked for all that follow */
int wda_attach_device(struct wda_queue *queue, const struct uacce_dev *dev);
int wda_attach(struct wda_queue *queue);
int wda_attach_for_blocking(struct wda_queue *queue);
void wda_detach(struct wda_queue *queue, enum wda_status status);

/* device.c; only the last takes the lock by itself */
int wda_device_open(struct wda_queue *queue, const struct uacce_dev *dev);
void wda_device_close(struct wda_queue *queue);
bool wda_can_open_another(const struct wda_queue *queue);
int wda_device_poll_fd(const struct wda_queue *queue);
int wda_device_command(struct wda_queue *queue, unsigned long command, void *arg);
int wda_device_fail(const struct wda_queue *queue, int err);
void wda_device_recheck_pages(struct wda_queue *queue);

/* lost.c */
int wda_device_fd(struct wda_queue *queue);
void wda_lost_note(struct wda_queue *queue);
void wda_lost_review(struct wda_queue *queue);
void wda_lost_leave(struct wda_queue *queue);
void wda_lost_cancel(struct wda_queue *queue, struct wda_job *job);

/* ring.c */
int wda_ring_push(struct wda_queue *queue, struct wda_job *job, bool more_follow);
void wda_ring_prefetch(const struct wda_queue *queue, unsigned int count);
void wda_ring_offer(struct wda_queue *queue);
void wda_ring_publish(struct wda_queue *queue);
void wda_ring_answer(struct wda_queue *queue, bool resume);
void wda_ring_nudge(struct wda_queue *queue);
void wda_ring_take(struct wda_queue *queue, uint32_t tail);
void wda_ring_harvest(struct wda_queue *queue);
int wda_ring_find(const struct wda_queue *queue, const struct wda_job *job);
int wda_ring_cancel(struct wda_queue *queue, struct wda_job *job);
int wda_ring_cancel_all(struct wda_queue *queue);
bool wda_ring_has_jobs(const struct wda_queue *queue);
void wda_ring_end_all(struct wda_queue *queue, enum wda_status status);
unsigned int wda_ring_withdraw(struct wda_queue *queue, struct wda_job **jobs);

/* job.c */
int wda_job_stream(struct wda_queue *queue, const struct wda_job *job, struct wda_stream **stream);
void wda_job_describe(const struct wda_job *job, uint16_t more_flags, struct wda_descriptor *desc);
void wda_job_finish(struct wda_queue *queue, struct wda_job *job);
int wda_job_start(struct wda_queue *queue, struct wda_job *job);
bool wda_job_await(struct wda_queue *queue, struct wda_job *job, int timeout_ms);
int wda_job_run(struct wda_queue *queue, struct wda_job *job);

/* wait.c */
int64_t wda_now_ns(void);
int64_t wda_coarse_ns(void);
struct timespec wda_time_after(int ms);
short wda_poll(int fd, int64_t ns, const sigset_t *mask);
int64_t wda_sleep_time(int64_t waited_ns);
void wda_spin(struct wda_queue *queue);
bool wda_wait_until(struct wda_queue *queue, bool (*done)(const struct wda_queue *, const void *),
		    const void *arg, int timeout_ms);

/* notify.c */
void wda_notify_update(struct wda_queue *queue);
int wda_notify_watch(struct wda_queue *queue);
void wda_notify_unwatch(struct wda_queue *queue);
void wda_notify_close(struct wda_queue *queue);
struct wd_descriptor *wda_event_open(int epoll_fd);
void wda_event_set(const struct wd_descriptor *event, bool set);

/* stream.c */
bool wda_falls_back(const struct wda_queue *queue, int err);
int wda_stream_to_device(struct wda_stream *stream);
void wda_own_streams_reopen(struct wda_queue *queue);

/* held.c */
void wda_serve_held(struct wda_queue *queue, const struct wda_completion *fault);

/* pthreads.c */
int wda_spawn(pthread_t *pthread, size_t stack_size, const sigset_t *blocked,
	      void *(*run)(void *), void *arg);
int wda_spawn_helper(void *(*run)(void *), void *arg);
bool wda_join(pthread_t pthread, const struct timespec *until, void **value);

/* pages.c */
size_t wda_fault_in(uint64_t address, size_t len, bool write);
size_t wda_fault_in_cancellable(uint64_t address, size_t len, bool write);

/* host.c */
int wda_host_run(struct wda_queue *queue, struct wda_job *job);
int wda_host_run_locked(struct wda_queue *queue, struct wda_job *job);
int wda_host_codec_alloc(struct wda_stream *stream);
void wda_host_codec_free(struct wda_stream *stream);

#endif /* WDA_QUEUE_H */
