/* SPDX-License-Identifier: MIT */
/*
 * One piece of work, as jobs, as a device thread or as a program.
 *
 * It copies one buffer to another and back, round after round, and turns the
 * words by one place each time. Every word that it writes is read again. So a
 * single lost write or stale read, at any time, shows in the last round's result.
 */
#ifndef WORK_H
#define WORK_H

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

#include "../support.h"
#include "wda.h"

#define ENDLESS		LONG_MAX
#define PATIENCE_MS	60000

struct work;

/* These return 0, or an errno with a wda_last_error(). */
struct form {
	const char *counter;	/* it rises when a device does such work */
	int (*open)(struct work *work);
	int (*start)(struct work *work);
	int (*wait)(struct work *work, int timeout_ms);
	void (*cancel)(struct work *work);
	void (*close)(struct work *work);
};

extern const struct form as_job, as_thread, as_program;

#define FORMS	3

extern const struct form *const forms[FORMS];

struct work {
	const struct form *form;
	const char *device;

	uint64_t *buffers[2];
	size_t words;
	atomic_long limit;	/* of rounds */
	atomic_bool paused;	/* no round begins */
	atomic_bool steady;	/* rounds do not turn the words */

	atomic_bool alive;
	atomic_long begun;
	atomic_long rounds;
	size_t turns;

	bool running;
	int outcome;
	char error[512];
	pthread_t waiter;
	atomic_int waiter_task;

	struct wda_queue *queue;
	pthread_t feeder;
	atomic_bool cancelled;
	struct wda_thread *thread;
	struct wda_grid *grid;
	struct wda_cq *cq;
	struct wda_program *program;
};

int work_open(struct work *work, const struct form *form, const char *device);
void work_close(struct work *work);
int work_start(struct work *work, void *second, const void *first, size_t len, long rounds);
void work_set_going(struct work *work);
int work_wait(struct work *work, int timeout_ms);
void work_start_waiter(struct work *work);
bool work_waiter_sleeps(struct work *work);
int work_cancel(struct work *work);
bool work_goes_on(struct work *work);
int work_finish(struct work *work);
bool work_is_right(const struct work *work, const void *original);
int work_copy(struct work *work, void *dst, const void *src, size_t len);
void *work_fault_address(const struct work *work);
bool work_ends_right(struct work *work);
bool work_succeeds(const struct form *form, const char *device);

/* removal.c */
void check_removal(const char *device, void (*remove)(void));

/* For the forms */
void work_round(struct work *work);

#define ON_BOTH_DEVICES_AS(fixture, name)						\
	FIXTURE_VARIANT_ADD(fixture, soft_##name) { SOFT, &as_##name };			\
	FIXTURE_VARIANT_ADD(fixture, pci_##name) { PCI, &as_##name }

#define FORM_VARIANTS(fixture)								\
	FIXTURE_VARIANT(fixture) { const char *device; const struct form *form; }

/* Threads and programs, for what other tests show of jobs. */
#define AS_CODE(fixture)								\
	FORM_VARIANTS(fixture);								\
	ON_BOTH_DEVICES_AS(fixture, thread);						\
	ON_BOTH_DEVICES_AS(fixture, program)

#define IN_EVERY_FORM(fixture)								\
	AS_CODE(fixture);								\
	ON_BOTH_DEVICES_AS(fixture, job)

#define AND_ON_LOCAL_AS(fixture, name)							\
	FIXTURE_VARIANT_ADD(fixture, local_##name) { LOCAL, &as_##name }

#define AND_ON_LOCAL_AS_CODE(fixture)							\
	AND_ON_LOCAL_AS(fixture, thread);						\
	AND_ON_LOCAL_AS(fixture, program)

/* Gives self->work, and fails a test for which the device did no such work. */
#define WORK_FIXTURE(fixture, variants)							\
	FIXTURE(fixture) { struct work work; long long count; };			\
	variants(fixture);								\
	FIXTURE_SETUP(fixture)								\
	{										\
		self->count = COUNTER(variant->form->counter);				\
		ASSERT_EQ(0, work_open(&self->work, variant->form, variant->device))	\
			TH_LOG("%s", self->work.error);					\
	}										\
	FIXTURE_TEARDOWN(fixture)							\
	{										\
		work_close(&self->work);						\
		EXPECT_GT(COUNTER(variant->form->counter), self->count);		\
	}										\
	FIXTURE(fixture ## _end)

#define ASSERT_OUTCOME(expected, work, call)						\
	ASSERT_EQ(expected, call) TH_LOG("%s", (work)->error)

#endif /* WORK_H */
