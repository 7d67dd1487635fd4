// SPDX-License-Identifier: MIT
/* Tests that the PCI device interrupts the CPU that waits for a queue. */
#include <glob.h>
#include <sys/epoll.h>

#include "../support/harness.h"
#include "../support/support.h"

#define CPUS		2
#define TIMEOUT_MS	10000
#define SECOND_CPU	"/sys/devices/system/cpu/cpu1/online"

FIXTURE(vectors) {
	struct raw raw;
	char irqs[CPUS][16];
};

FIXTURE_SETUP(vectors)
{
	glob_t found;

	ASSERT_EQ(0, glob("/sys/class/uacce/" PCI "/device/msi_irqs/*", 0, NULL, &found));
	ASSERT_EQ(CPUS, found.gl_pathc);
	for (int i = 0; i < CPUS; i++)
		snprintf(self->irqs[i], sizeof(self->irqs[i]), "%s", basename(found.gl_pathv[i]));
	globfree(&found);
	raw_open(&self->raw, PCI);
}

FIXTURE_TEARDOWN(vectors) {}

/* Those of all vectors that @cpu has taken */
static long interrupts_on(const FIXTURE_DATA(vectors) *self, int cpu)
{
	long sum = 0;

	for (int i = 0; i < CPUS; i++) {
		char text[80];

		read_text(text, sizeof(text),
			  FORMATTED("/sys/kernel/irq/%s/per_cpu_count", self->irqs[i]));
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

TEST_F(vectors, the_interrupt_follows_the_waiter)
{
	for (int turn = 0; turn < 4; turn++) {
		int cpu = turn % CPUS;
		long here = interrupts_on(self, cpu), there = interrupts_on(self, !cpu);

		ASSERT_TRUE(a_job_wakes(&self->raw, watch_on(&self->raw, cpu)));
		EXPECT_EQ(here + 1, interrupts_on(self, cpu));
		EXPECT_EQ(there, interrupts_on(self, !cpu));
	}
}

/* The device gives a queue vector 0 when it starts, so the driver must forget the old one. */
TEST_F(vectors, a_queue_that_is_opened_again_follows_its_waiter_too)
{
	long before;

	ASSERT_TRUE(a_job_wakes(&self->raw, watch_on(&self->raw, 1)));
	raw_close(&self->raw);
	raw_open(&self->raw, PCI);
	before = interrupts_on(self, 1);
	ASSERT_TRUE(a_job_wakes(&self->raw, watch_on(&self->raw, 1)));
	EXPECT_EQ(before + 1, interrupts_on(self, 1));
}

TEST_F(vectors, a_waiter_is_woken_after_its_cpu_has_gone_offline)
{
	int epoll = watch_on(&self->raw, 1);
	char affinity[CPUS][16];

	for (int i = 0; i < CPUS; i++)
		read_text(affinity[i], sizeof(affinity[i]),
			  FORMATTED("/proc/irq/%s/smp_affinity", self->irqs[i]));
	pin_to_cpu(0);
	ASSERT_EQ(0, write_text("0", SECOND_CPU));
	EXPECT_TRUE(a_job_wakes(&self->raw, epoll));
	ASSERT_EQ(0, write_text("1", SECOND_CPU));
	for (int i = 0; i < CPUS; i++)
		EXPECT_EQ(0, write_text(affinity[i], "/proc/irq/%s/smp_affinity", self->irqs[i]));
}

TEST_HARNESS_MAIN
