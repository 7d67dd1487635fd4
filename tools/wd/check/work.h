/* SPDX-License-Identifier: MIT */
/*
 * Declares the steps of the checks that run jobs. A step that fails ends the check. Nothing is
 * freed, because each check has its own process.
 *
 * A broken device writes to pages that it should have forgotten. So where a check can, it keeps
 * such pages mapped at a second address. It then sees the write, which harms nobody else.
 */
#ifndef WD_TOOL_WORK_H
#define WD_TOOL_WORK_H

#include <sys/param.h>

#include "check.h"

/* The input of a job whose duration does not matter. Any device can cache all of its pages. */
#define SMALL_JOB	MAX(64 * 1024UL, 4UL * getpagesize())

/* What an output holds until the device writes it */
#define POISON		0xa5

struct buffer {
	uint8_t *at;		/* where the device is told that it is */
	uint8_t *view;		/* where the check reads and writes it; may be the same */
	size_t size;
};

struct work {
	const struct subject *subject;
	struct buffer input, output;
	void *queue;
	struct wd_check_job job;
};

/* buffer.c */
size_t whole_pages(size_t size);
void *map_private(size_t size);
void *map_file(int fd, size_t size, int flags, void *place);
int memory_file(size_t size);
int disk_file(size_t size);
struct buffer buffer_at(void *memory, size_t size);
struct buffer private_buffer(size_t size);
struct buffer shared_buffer(size_t size, void *place);
void fill_random(const struct buffer *buffer);
void poison(const struct buffer *buffer);
bool is_poison(const uint8_t *bytes, size_t size);
void advise(const struct buffer *buffer, int advice);
void advise_reclaim(const struct buffer *buffer, int advice);
void drop_from_cache(int fd, size_t size);

/* work.c. The adapter may limit a job to less than @size. */
struct work work_private(const struct subject *subject, size_t size);
struct work work_shared(const struct subject *subject, size_t size);
void work_open(struct work *work);
void work_close(struct work *work);
void work_refill(const struct work *work);
int work_try_submit(struct work *work);
void work_submit(struct work *work);
int work_wait(struct work *work);
bool work_is_right(const struct work *work);
void expect_success_of(int err, const struct work *work, const char *job);
void expect_right(struct work *work, const char *job);
void expect_job(struct work *work, const char *job);
void expect_fault(int err, const struct work *work, const void *bad, size_t size, const char *job);
void expect_queue_works(const struct work *work, const char *job);
void expect_no_completion(const struct work *work);

/* race.c */
struct trial {
	struct work work;	/* with shared buffers, and no queue yet */
	double delay;		/* the part of the job that trial_start() lets pass */
	bool is_longest;	/* no later attempt has a longer job */
	double duration;	/* of a whole job, in seconds */
	size_t last;		/* the last byte of the output that a job changes */
	uint8_t *snapshot;
};

/* @attempt returns whether it has acted while the job was running. */
void race(const struct subject *subject, bool (*attempt)(struct trial *trial));
void trial_start(struct trial *trial);
bool trial_is_running(const struct trial *trial);
void trial_take_snapshot(const struct trial *trial);
bool trial_was_cut_short(const struct trial *trial, bool was_running);
void trial_outwait_job(const struct trial *trial);
void expect_snapshot(const struct trial *trial, const char *event);

#endif /* WD_TOOL_WORK_H */
