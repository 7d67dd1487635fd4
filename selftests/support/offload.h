/* SPDX-License-Identifier: MIT */
#ifndef OFFLOAD_H
#define OFFLOAD_H

#include "fixtures.h"

/* A test's kernels run on variant->device. It fails unless that device ran instructions. */
#define OFFLOAD_FIXTURE(fixture)					\
	FIXTURE(fixture) {						\
		bool on_device;						\
		long long jobs;						\
		long long instructions;					\
	};								\
	ON_BOTH_DEVICES(fixture);					\
	FIXTURE_SETUP(fixture)						\
	{								\
		setenv("WD_DEVICE", variant->device, true);		\
		self->on_device = strcmp(variant->device, "host") != 0;	\
		self->jobs = COUNTER("jobs");				\
		self->instructions = COUNTER("instructions");		\
	}								\
	FIXTURE_TEARDOWN(fixture)					\
	{								\
		if (self->on_device)					\
			EXPECT_GT(COUNTER("instructions") - self->instructions, JOBS); \
	}								\
	FIXTURE(fixture ## _end)

#define COUNTER(name)	(self->on_device ? attribute(variant->device, "stats/" name) : 0)

/* So far in this test. Each call of a kernel is one, and each call back to the CPU another. */
#define JOBS		(COUNTER("jobs") - self->jobs)

#define EXPECT_JOBS(count)	EXPECT_EQ(self->on_device ? (count) : 0, JOBS)

#define NOINLINE	__attribute__((noinline))

static inline struct wda_thread *started(void *(*function)(void *), void *arg)
{
	struct wda_thread *thread = wda_thread_create(NULL, function, arg);

	MUST(thread && !wda_thread_start(thread));
	return thread;
}

#endif /* OFFLOAD_H */
