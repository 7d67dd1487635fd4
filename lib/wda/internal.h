/* SPDX-License-Identifier: MIT */
/*
 * A queue is attached to a device, or to the CPU, or for the moment to nothing:
 * before its first job, after fork(), and when its device has gone. The next
 * job attaches it.
 *
 * One thread at a time *attends* a queue: it watches the ring or runs a job on
 * the CPU, without the lock. Nobody else takes completions meanwhile, since that
 * would leave it asleep for news that has been taken.
 *
 * Lock order: the list of queues, then a queue.
 */
#ifndef WDA_INTERNAL_H
#define WDA_INTERNAL_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/queue.h>

#include "lock.h"
#include "wd.h"
#include "wda.h"

#define HOST_NAME	"host"

/* A page that the kernel keeps supplying and the device keeps missing is a fault. */
#define MAX_RESUMES	8

/*
 * Under emulation a call, or a jump to another page, costs as much as dozens of
 * instructions. So a job's path is inlined whole into the public calls, each on
 * a page of its own, and the rest is kept out of it.
 */
#define HOT_PATH	__attribute__((flatten, aligned(4096)))
#define OFF_PATH	__attribute__((noinline))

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

struct wda_stream {
	struct wda_queue *queue;
	enum wda_op op;
	uint32_t id;			/* on the device, if epoch is the queue's */
	unsigned long epoch;
	struct host_codec *codec;	/* on the CPU */
};

struct wda_queue {
	LIST_ENTRY(wda_queue) link;
	char wanted[WD_NAME_SIZE];	/* empty if any device will do */
	unsigned int flags;
	bool is_lane;			/* no fault is held: it would stop the other threads */

	struct wda_mutex lock;		/* guards the rest */
	struct wda_condition news;
	bool attended;

	enum attachment attachment;
	unsigned long epoch;		/* counts attachments to devices */
	char device[WD_NAME_SIZE];
	uint64_t naming;		/* unique in the process for each change of device */
	handle_t handle;
	struct wda_rings *rings;
	uint32_t *doorbell;		/* NULL if it takes an ioctl */

	uint32_t sq_tail;
	uint32_t offered;		/* as much of sq_tail as the device has been told */
	uint32_t cq_head;
	uint32_t next_slot;
	unsigned int nr_in_ring;
	struct wda_job *in_ring[WDA_RING_ENTRIES];	/* by tag */
	struct wda_job *first_finished, *last_finished;

	uint64_t held_address;		/* the last held fault, and how often it came */
	unsigned int held_count;
	uint32_t held_tag;
	uint64_t hold;			/* unique in the process while its page is fetched, or 0 */

	struct wda_stream own_streams[2];	/* for jobs that bring none */

	int epoll_fd;			/* -1 until wda_fd() */
	int event_fd;			/* in epoll_fd; tells of finished jobs */
	bool event_set;
};

static inline unsigned int wda_in_ring(const struct wda_queue *queue)
{
	return queue->nr_in_ring;
}

static inline const struct wda_completion *wda_next_completion(const struct wda_queue *queue)
{
	return &queue->rings->cq[queue->cq_head % WDA_RING_ENTRIES];
}

/* Whether the next completion's record says that it is there, and how far the ring is filled. */
static inline bool wda_is_announced(const struct wda_completion *next, uint32_t head,
				    uint32_t *tail)
{
	*tail = __atomic_load_n(&next->cq_tail, __ATOMIC_ACQUIRE);
	return *tail - head - 1 < WDA_RING_ENTRIES;
}

static inline void wda_restore_cancel(int *state)
{
	pthread_setcancelstate(*state, NULL);
}

static inline int wda_disable_cancel(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

/* A thread that was cancelled in here would leave a lock held or a job on its stack. */
#define NO_CANCEL_IN_SCOPE() \
	int no_cancel __attribute__((cleanup(wda_restore_cancel), unused)) = wda_disable_cancel()

#define REASON_SIZE	512

struct wda_saved_error {
	int error;
	bool is_long;
	char reason[REASON_SIZE];
};

/* error.c; the first three set errno too, and return its negative */
int wda_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
int wda_fail_as_libwd(void);
int wda_fail_at_length(int error, const char *text);
void wda_fail_further(const char *format, ...) __attribute__((format(printf, 1, 2)));
void wda_error_save(struct wda_saved_error *saved);
void wda_error_restore(const struct wda_saved_error *saved);

/* calls.c */
void wda_note_last(const struct wda_result *result, const char device[WD_NAME_SIZE]);

/* queue.c */
const char *wda_wanted(const char *device);
struct wda_queue *wda_lock(struct wda_queue *queue);
struct wda_queue *wda_lock_holder(uint64_t hold);
void wda_unlock(struct wda_queue *queue);

/* attach.c; the queue is locked for all that follow */
int wda_attach(struct wda_queue *queue);
void wda_detach(struct wda_queue *queue, enum wda_status status);

/* ring.c */
int wda_ring_push(struct wda_queue *queue, struct wda_job *job);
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

/* job.c */
int wda_job_describe(struct wda_queue *queue, const struct wda_job *job,
		     struct wda_descriptor *desc, struct wda_stream **stream);
void wda_job_finish(struct wda_queue *queue, struct wda_job *job);
int wda_job_start(struct wda_queue *queue, struct wda_job *job);
bool wda_job_await(struct wda_queue *queue, struct wda_job *job, int timeout_ms);
int wda_job_run(struct wda_queue *queue, struct wda_job *job);

/* wait.c */
struct timespec wda_time_after(int ms);
void wda_attend(struct wda_queue *queue);
void wda_stop_attending(struct wda_queue *queue);
bool wda_wait_until(struct wda_queue *queue, bool (*done)(const struct wda_queue *, const void *),
		    const void *arg, int timeout_ms);

/* notify.c */
void wda_notify_update(struct wda_queue *queue);
int wda_notify_watch(struct wda_queue *queue);
void wda_notify_unwatch(struct wda_queue *queue);
void wda_notify_close(struct wda_queue *queue);

/* stream.c */
int wda_stream_to_device(struct wda_stream *stream);

/* held.c */
void wda_serve_held(struct wda_queue *queue, const struct wda_completion *fault);

/* spawn.c */
int wda_spawn(pthread_t *pthread, size_t stack_size, const sigset_t *blocked,
	      void *(*run)(void *), void *arg);
int wda_spawn_helper(void *(*run)(void *), void *arg);
bool wda_join(pthread_t pthread, const struct timespec *until, void **value);

/* pages.c */
size_t wda_bring_in(uint64_t address, size_t len, bool write);
size_t wda_bring_in_cancellably(uint64_t address, size_t len, bool write);

/* host.c */
int wda_host_run(struct wda_queue *queue, struct wda_job *job);
size_t wda_host_reach(struct wda_result *result, uint64_t address, uint64_t len, bool write);

/* host-codec.c */
int wda_host_codec_alloc(struct wda_stream *stream);
void wda_host_codec_free(struct wda_stream *stream);
void wda_host_codec_run(struct host_codec *codec, const struct wda_descriptor *desc,
			struct wda_result *result);

#endif /* WDA_INTERNAL_H */
