// SPDX-License-Identifier: MIT
/*
 * A page that does not come holds up only its own job on the embedded device. This runs in
 * the guest, because a container seldom allows userfaultfd.
 */
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

#include "../support/fixtures.h"

FIXTURE(stuck) {
	struct wda_queue *queue;
	struct wda_job job;
	uint8_t *page;
	int uffd;
};

ONCE_ON(stuck, local_as_root);

FIXTURE_SETUP(stuck)
{
	struct uffd_msg fault;

	setenv("WD_LOCAL_WORKERS", "1", true);
	self->page = missing_pages(PAGE, 0, &self->uffd);
	self->queue = wda_open("local", 0);
	ASSERT_NE(NULL, self->queue);
	wda_prep_fill(&self->job, self->page, 9, PAGE);
	ASSERT_EQ(1, wda_submit(self->queue, &self->job, 1));
	ASSERT_EQ(sizeof(fault), read(self->uffd, &fault, sizeof(fault)));
}

FIXTURE_TEARDOWN(stuck) {}

static int supply_zeroes(int uffd, void *page)
{
	struct uffdio_zeropage zero = { .range = { (uintptr_t)page, PAGE } };

	return ioctl(uffd, UFFDIO_ZEROPAGE, &zero);
}

TEST_F(stuck, the_only_worker_serves_another_queue_meanwhile)
{
	struct wda_queue *other = wda_open("local", 0);
	uint8_t *bytes = untouched(MIB);

	EXPECT_EQ(0, wda_fill(other, bytes, 3, MIB));
	EXPECT_TRUE(all_are(bytes, 3, MIB));
	EXPECT_EQ(-ETIMEDOUT, wda_wait(self->queue, &self->job, 0));
	ASSERT_EQ(0, supply_zeroes(self->uffd, self->page));
	EXPECT_EQ(0, wda_wait(self->queue, &self->job, -1));
	EXPECT_TRUE(all_are(self->page, 9, PAGE));
}

TEST_F(stuck, a_cancel_and_a_close_do_not_wait_for_the_page)
{
	EXPECT_EQ(0, wda_cancel(self->queue, &self->job));
	EXPECT_EQ(-ECANCELED, wda_wait(self->queue, &self->job, -1));
	EXPECT_EQ(0, wda_nop(self->queue));
	wda_close(self->queue);

	ASSERT_EQ(0, supply_zeroes(self->uffd, self->page));
	EXPECT_EQ(0, wda_nop(wda_open("local", 0)));
	EXPECT_TRUE(all_are(self->page, 0, PAGE));
}

TEST_HARNESS_MAIN
