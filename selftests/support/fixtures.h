/* SPDX-License-Identifier: MIT */
/* Fixtures that run each test once for each device. The test reads variant->device. */
#ifndef FIXTURES_H
#define FIXTURES_H

#include "selection.h"
#include "wda.h"

#define ON_BOTH_DEVICES(fixture)					\
	FIXTURE_VARIANT(fixture) { const char *device; };		\
	FIXTURE_VARIANT_ADD(fixture, soft) { .device = SOFT };		\
	FIXTURE_VARIANT_ADD(fixture, pci) { .device = PCI }

#define AND_ON_LOCAL(fixture)	FIXTURE_VARIANT_ADD(fixture, local) { .device = LOCAL }

#define AND_ON_LOCAL_AND_HOST(fixture)					\
	AND_ON_LOCAL(fixture);						\
	FIXTURE_VARIANT_ADD(fixture, host) { .device = HOST }

/* Each test runs once, and needs the devices in @words: soft, pci, pci_and_soft, local or host. */
#define ONCE_ON(fixture, words)						\
	FIXTURE_VARIANT(fixture) {};					\
	FIXTURE_VARIANT_ADD(fixture, words) {}

#define EMPTY_FIXTURE(fixture)						\
	FIXTURE(fixture) {};						\
	FIXTURE_SETUP(fixture) {}					\
	FIXTURE_TEARDOWN(fixture) {}					\
	FIXTURE(fixture ## _end)

/* These two are for tests that open what they need by themselves. */
#define PLAIN_FIXTURE(fixture)		EMPTY_FIXTURE(fixture); ON_BOTH_DEVICES(fixture)
#define SINGLE_FIXTURE(fixture, words)	EMPTY_FIXTURE(fixture); ONCE_ON(fixture, words)

#define ON_DEVICE	(strcmp(variant->device, HOST) != 0)
#define IN_KERNEL	is_kernel_device(variant->device)
#define COUNTER(name)	device_counter(variant->device, name)

/* Gives self->queue, and fails a test for which the device ran no job. */
#define QUEUE_FIXTURE(fixture)						\
	FIXTURE(fixture) {						\
		struct wda_queue *queue;				\
		long long jobs;						\
	};								\
	ON_BOTH_DEVICES(fixture);					\
	FIXTURE_SETUP(fixture)						\
	{								\
		self->queue = wda_open(variant->device, 0);		\
		ASSERT_NE(NULL, self->queue)				\
			TH_LOG("%s", wda_last_error());			\
		self->jobs = COUNTER("jobs");				\
	}								\
	FIXTURE_TEARDOWN(fixture)					\
	{								\
		wda_close(self->queue);					\
		if (ON_DEVICE)						\
			EXPECT_GT(COUNTER("jobs"), self->jobs);		\
	}								\
	FIXTURE(fixture ## _end)

/* For tests that change the device's settings, which are put back however the test ends. */
#define SETTINGS_FIXTURE(fixture)	SETTINGS_FIXTURE_WITH(fixture, ON_BOTH_DEVICES)
#define SETTINGS_FIXTURE_WITH(fixture, variants)			\
	FIXTURE(fixture) { struct settings saved; };			\
	variants(fixture);						\
	FIXTURE_SETUP(fixture)						\
	{								\
		settings_save(&self->saved, variant->device);		\
	}								\
	FIXTURE_TEARDOWN_PARENT(fixture)				\
	{								\
		settings_restore(&self->saved, variant->device);	\
	}								\
	FIXTURE(fixture ## _end)

/* For tests that use CGROUP, which is removed however the test ends. */
#define CGROUP_FIXTURE(fixture)						\
	FIXTURE(fixture) {};						\
	FIXTURE_SETUP(fixture) { cgroup_create(); }			\
	FIXTURE_TEARDOWN_PARENT(fixture) { cgroup_remove(); }		\
	FIXTURE(fixture ## _end)

#define SET(name, text)	ASSERT_EQ(0, set_setting(variant->device, name, text))

/* The thread's last blocking call ended with a fault at this address. */
#define EXPECT_FAULT(call, address, write) do {				\
	EXPECT_EQ(-EFAULT, (call));					\
	EXPECT_EQ((const void *)(address), wda_last_result()->fault_address); \
	EXPECT_EQ((write), !!(wda_last_result()->flags & WDA_C_WRITE));	\
} while (0)

#endif /* FIXTURES_H */
