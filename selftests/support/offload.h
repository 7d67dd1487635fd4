/* SPDX-License-Identifier: MIT */
/* Has the fixture for tests of offloaded functions and device threads. */
#ifndef OFFLOAD_H
#define OFFLOAD_H

#include <limits.h>

#include "fixtures.h"

/* A test's kernels run on variant->device. It fails unless that device ran instructions. */
#define OFFLOAD_FIXTURE(fixture)					\
	FIXTURE(fixture) {						\
		long long jobs;						\
		long long instructions;					\
		bool only_in_children;					\
	};								\
	ON_BOTH_DEVICES(fixture);					\
	FIXTURE_SETUP(fixture)						\
	{								\
		setenv("WD_DEVICE", variant->device, true);		\
		self->jobs = COUNTER("jobs");				\
		self->instructions = COUNTER("instructions");		\
	}								\
	FIXTURE_TEARDOWN(fixture)					\
	{								\
		/* A child has its own local device, and must check that by itself. */ \
		if (self->only_in_children ? IN_KERNEL : ON_DEVICE)	\
			EXPECT_GT(COUNTER("instructions") - self->instructions, JOBS); \
	}								\
	FIXTURE(fixture ## _end)

/* So far in this test. Each call of a kernel is one, and each call back to the CPU another. */
#define JOBS		(COUNTER("jobs") - self->jobs)

#define EXPECT_JOBS(count)	EXPECT_EQ(ON_DEVICE ? (count) : 0, JOBS)

#define NOINLINE	__attribute__((noinline))

static inline struct wda_thread *started(void *(*function)(void *), void *arg)
{
	struct wda_thread *thread = wda_thread_create(NULL, function, arg);

	MUST(thread && !wda_thread_start(thread));
	return thread;
}

/* Gives the value of a thread that must end well. */
static inline void *joined(struct wda_thread *thread)
{
	void *value = NULL;

	MUST(!wda_thread_join(thread, &value));
	return value;
}

/* The path of a file in the program's own directory. The next call overwrites it. */
static inline const char *beside_program(const char *name)
{
	static char path[PATH_MAX + NAME_MAX];

	MUST(realpath("/proc/self/exe", path));
	snprintf(strrchr(path, '/'), NAME_MAX, "/%s", name);
	return path;
}

#endif /* OFFLOAD_H */
