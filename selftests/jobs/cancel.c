// SPDX-License-Identifier: MIT
/* Tests cancelling one job of a queue. */
#include <sys/ioctl.h>

#include "../support/fixtures.h"

QUEUE_FIXTURE(cancel);
AND_ON_LOCAL(cancel);

QUEUE_FIXTURE(driver);

TEST_F(cancel, a_running_job_writes_no_more_and_the_next_one_runs)
{
	uint8_t *memory = untouched(8 * GIB), *after = untouched(PAGE);
	struct wda_job jobs[2];
	size_t filled = 0;

	wda_prep_fill(&jobs[0], memory, 1, 8 * GIB);
	wda_prep_fill(&jobs[1], after, 2, PAGE);
	ASSERT_EQ(2, wda_submit(self->queue, jobs, 2));
	while (!__atomic_load_n(memory, __ATOMIC_RELAXED))
		;
	ASSERT_EQ(0, wda_cancel(self->queue, &jobs[0]));
	while (memory[filled])
		filled += PAGE;
	EXPECT_EQ(-ECANCELED, wda_wait(self->queue, &jobs[0], 0));
	EXPECT_EQ(0, wda_wait(self->queue, &jobs[1], -1));
	EXPECT_TRUE(all_are(after, 2, PAGE));
	EXPECT_TRUE(all_are(memory + filled, 0, MIB));
}

TEST_F(cancel, a_job_that_waits_behind_another_comes_back_at_once_and_never_runs)
{
	uint8_t *memory = untouched(PAGE);
	struct wda_job jobs[2], *done;

	wda_prep_crc32(&jobs[0], 0, untouched(64 * GIB), 64 * GIB);
	wda_prep_fill(&jobs[1], memory, 1, PAGE);
	ASSERT_EQ(2, wda_submit(self->queue, jobs, 2));
	ASSERT_EQ(0, wda_cancel(self->queue, &jobs[1]));
	ASSERT_EQ(1, wda_reap(self->queue, &done, 1, 0));
	EXPECT_EQ(&jobs[1], done);
	EXPECT_EQ(WDA_CANCELLED, done->result.status);
	ASSERT_EQ(0, wda_cancel(self->queue, &jobs[0]));
	for (int i = 0; i < 2 * WDA_RING_ENTRIES; i++)
		ASSERT_EQ(0, wda_nop(self->queue));
	EXPECT_TRUE(all_are(memory, 0, PAGE));
}

TEST_F(cancel, a_job_that_has_finished_keeps_its_result)
{
	struct wda_queue *other = wda_open(variant->device, 0);
	struct wda_job job;

	wda_prep_crc32(&job, 0, "123456789", 9);
	ASSERT_EQ(1, wda_submit(self->queue, &job, 1));
	EXPECT_TRUE(EVENTUALLY(COUNTER("jobs") > self->jobs));
	EXPECT_EQ(-EINVAL, wda_cancel(other, &job));
	EXPECT_EQ(0, wda_cancel(self->queue, &job));
	EXPECT_EQ(0, wda_wait(self->queue, &job, -1));
	EXPECT_EQ(0xcbf43926, job.result.value);
}

TEST_F(cancel, a_stream_s_later_jobs_do_not_leave_a_hole)
{
	struct wda_stream *stream = wda_stream_open(self->queue, WDA_OP_DEFLATE);
	uint8_t *out = untouched(MIB);
	struct wda_job jobs[4];

	wda_prep_deflate(&jobs[0], stream, WDA_F_FIRST, out, MIB, "abc", 3, 0);
	wda_prep_crc32(&jobs[1], 0, untouched(64 * GIB), 64 * GIB);
	wda_prep_deflate(&jobs[2], stream, 0, out, MIB, "def", 3, 0);
	wda_prep_deflate(&jobs[3], stream, WDA_F_LAST, out, MIB, "ghi", 3, 0);
	ASSERT_EQ(4, wda_submit(self->queue, jobs, 4));
	EXPECT_EQ(0, wda_wait(self->queue, &jobs[0], -1));
	ASSERT_EQ(0, wda_cancel(self->queue, &jobs[2]));
	ASSERT_EQ(0, wda_cancel(self->queue, &jobs[1]));
	EXPECT_EQ(-EPROTO, wda_wait(self->queue, &jobs[3], -1));
	wda_prep_continue(&jobs[3], out, MIB);
	EXPECT_EQ(-EPROTO, wda_run(self->queue, &jobs[3]));
}

TEST_F(driver, the_ioctl_ends_a_held_job_and_refuses_what_it_does_not_know)
{
	struct wda_cancel cancel = { .size = sizeof(cancel), .tag = 77 };
	struct wda_descriptor fill = raw_fill((void *)PAGE, 1, PAGE);
	int unstarted = open_node(variant->device);
	struct wda_completion done;
	struct raw raw;

	EXPECT_TRUE(ioctl(unstarted, WDA_IOC_CANCEL, &cancel) && errno == ENOENT);
	raw_open(&raw, variant->device);
	EXPECT_TRUE(ioctl(raw.fd, WDA_IOC_CANCEL, &cancel) && errno == ENOENT);
	fill.tag = 77;
	fill.flags = WDA_F_HOLD;
	EXPECT_TRUE(raw_run(&raw, &fill).flags & WDA_C_HELD);
	cancel.reserved = 1;
	EXPECT_TRUE(ioctl(raw.fd, WDA_IOC_CANCEL, &cancel) && errno == EINVAL);
	cancel.reserved = 0;
	ASSERT_EQ(0, ioctl(raw.fd, WDA_IOC_CANCEL, &cancel));
	done = raw_take(&raw);
	EXPECT_EQ(77, done.tag);
	EXPECT_EQ(WDA_CANCELLED, done.status);
	EXPECT_EQ(0, done.flags);
}

TEST_HARNESS_MAIN
