// SPDX-License-Identifier: MIT
/* Tests that the PCI device interrupts the CPU that waits for a queue. */
#include <glob.h>
#include <sys/epoll.h>

#include "../support/fixtures.h"

#define CPUS		2
#define TIMEOUT_MS	10000
#define SECOND_CPU	"/sys/devices/system/cpu/cpu1/online"

static char irqs[CPUS][16];

FIXTURE(vectors) { struct raw raw; };
ONCE_ON(vectors, pci);

FIXTURE_SETUP(vectors)
{
	glob_t found;

	if (sysconf(_SC_NPROCESSORS_CONF) != CPUS)
		SKIP(return, "this needs a machine with two CPUs");
	ASSERT_EQ(0, glob("/sys/class/uacce/" PCI "/device/msi_irqs/*", 0, NULL, &found));
	ASSERT_EQ(CPUS, found.gl_pathc);
	for (int i = 0; i < CPUS; i++)
		snprintf(irqs[i], sizeof(irqs[i]), "%s", basename(found.gl_pathv[i]));
	globfree(&found);
	raw_open(&self->raw, PCI);
}

FIXTURE_TEARDOWN(vectors) {}

/* Those of all vectors that @cpu has taken */
static long interrupts_on(int cpu)
{
	long sum = 0;

	for (int i = 0; i < CPUS; i++) {
		char text[80];

		read_text(text, sizeof(text),
			  FORMATTED("/sys/kernel/irq/%s/per_cpu_count", irqs[i]));
		sum += strtol(cpu ? strchr(text, ',') + 1 : text, NULL, 10);
	}
	return sum;
}

/* Polls the queue once, on @cpu. The set does not poll it again before an interrupt. */
static int watch_on(const struct raw *raw, int cpu)
{
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);

	pin_to_cpu(cpu);
	MUST(epoll >= 0 && !epoll_ctl(epoll, EPOLL_CTL_ADD, raw->fd, &event));
	return epoll;
}

static bool a_job_wakes(struct raw *raw, int epoll)
{
	struct epoll_event event;
	int events;

	raw_submit(raw, &(struct wda_descriptor){ .op = WDA_OP_NOP });
	events = epoll_wait(epoll, &event, 1, TIMEOUT_MS);
	close(epoll);
	return events == 1 && raw_take(raw).status == WDA_OK;
}

/* Whether a job that @cpu waits for interrupts that CPU, and not the other. */
static bool only_interrupts(struct raw *raw, int cpu)
{
	long here = interrupts_on(cpu), there = interrupts_on(!cpu);

	return a_job_wakes(raw, watch_on(raw, cpu)) &&
	       interrupts_on(cpu) == here + 1 && interrupts_on(!cpu) == there;
}

TEST_F(vectors, the_interrupt_follows_the_waiter)
{
	for (int turn = 0; turn < 4; turn++)
		EXPECT_TRUE(only_interrupts(&self->raw, turn % CPUS));
}

/* The device gives a queue vector 0 when it starts, so the driver must forget the old one. */
TEST_F(vectors, a_queue_that_is_opened_again_follows_its_waiter_too)
{
	ASSERT_TRUE(only_interrupts(&self->raw, 1));
	raw_close(&self->raw);
	raw_open(&self->raw, PCI);
	EXPECT_TRUE(only_interrupts(&self->raw, 1));
}

TEST_F(vectors, a_cpu_that_goes_offline_loses_no_wake_up_and_gets_its_vector_back)
{
	int epoll = watch_on(&self->raw, 1);

	pin_to_cpu(0);
	ASSERT_EQ(0, write_text("0", SECOND_CPU));
	EXPECT_TRUE(a_job_wakes(&self->raw, epoll));
	ASSERT_EQ(0, write_text("1", SECOND_CPU));
	EXPECT_TRUE(only_interrupts(&self->raw, 1));
}

TEST_HARNESS_MAIN
