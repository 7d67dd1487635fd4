/* SPDX-License-Identifier: MIT */
#ifndef FIXTURES_H
#define FIXTURES_H

#include "harness.h"
#include "support.h"
#include "wda.h"

/* Each test of the fixture runs once for each device, whose name is variant->device. */
#define ON_BOTH_DEVICES(fixture)					\
	FIXTURE_VARIANT(fixture) { const char *device; };		\
	FIXTURE_VARIANT_ADD(fixture, soft) { .device = SOFT };		\
	FIXTURE_VARIANT_ADD(fixture, pci) { .device = PCI }

#define AND_ON_THE_CPU(fixture)	FIXTURE_VARIANT_ADD(fixture, host) { .device = "host" }

/* For tests that open what they need by themselves. */
#define PLAIN_FIXTURE(fixture)						\
	FIXTURE(fixture) {};						\
	ON_BOTH_DEVICES(fixture);					\
	FIXTURE_SETUP(fixture) {}					\
	FIXTURE_TEARDOWN(fixture) {}					\
	FIXTURE(fixture ## _end)

/* Gives self->queue, and fails a test for which the device ran no job. */
#define QUEUE_FIXTURE(fixture)						\
	FIXTURE(fixture) {						\
		struct wda_queue *queue;				\
		bool on_device;						\
		long long jobs;						\
	};								\
	ON_BOTH_DEVICES(fixture);					\
	FIXTURE_SETUP(fixture)						\
	{								\
		self->queue = wda_open(variant->device, 0);		\
		ASSERT_NE(NULL, self->queue)				\
			TH_LOG("%s", wda_last_error());			\
		self->on_device = strcmp(variant->device, "host") != 0;	\
		if (self->on_device)					\
			self->jobs = attribute(variant->device, "stats/jobs"); \
	}								\
	FIXTURE_TEARDOWN(fixture)					\
	{								\
		wda_close(self->queue);					\
		if (self->on_device)					\
			EXPECT_GT(attribute(variant->device, "stats/jobs"), self->jobs); \
	}								\
	FIXTURE(fixture ## _end)

/* For tests that change the device's settings, which are put back however the test ends. */
#define SETTINGS_FIXTURE(fixture)					\
	FIXTURE(fixture) { struct settings saved; };			\
	ON_BOTH_DEVICES(fixture);					\
	FIXTURE_SETUP(fixture)						\
	{								\
		settings_save(&self->saved, variant->device);		\
	}								\
	FIXTURE_TEARDOWN_PARENT(fixture)				\
	{								\
		settings_restore(&self->saved, variant->device);	\
	}								\
	FIXTURE(fixture ## _end)

#define SET(name, text)	ASSERT_EQ(0, set_setting(variant->device, name, text))

/* The thread's last blocking call ended with a fault at this address. */
#define EXPECT_FAULT(call, address, write) do {				\
	EXPECT_EQ(-EFAULT, (call));					\
	EXPECT_EQ((const void *)(address), wda_last_result()->fault_address); \
	EXPECT_EQ((write), !!(wda_last_result()->flags & WDA_C_WRITE));	\
} while (0)

#endif /* FIXTURES_H */
