// SPDX-License-Identifier: MIT
/* Tests what happens when a device hangs, and when it is taken out of service. */
#include <signal.h>

#include "../support/fixtures.h"

#define PATIENCE_MS	20000

FIXTURE(recovery) {
	struct settings saved;
};

ON_BOTH_DEVICES(recovery);

FIXTURE_SETUP(recovery)
{
	settings_save(&self->saved, variant->device);
	SET("watchdog_ms", "1000");
}

FIXTURE_TEARDOWN_PARENT(recovery)
{
	settings_restore(&self->saved, variant->device);
	EXPECT_TRUE(device_works(variant->device));
}

/* Returns the outcome of the job that the device hung on. */
static int hang_on(const char *device, struct wda_queue *queue)
{
	struct wda_job job;

	wda_prep_crc32(&job, 0, "123456789", 9);
	MUST(queue && !set_setting(device, "device/hang", "1") && wda_submit(queue, &job, 1) == 1);
	return wda_wait_or_cancel(queue, &job, PATIENCE_MS);
}

TEST_F(recovery, the_jobs_that_hung_fail_and_their_queue_works_again)
{
	struct wda_queue *culprit = wda_open(variant->device, 0);
	uint8_t *memory = untouched(PAGE);
	struct wda_job jobs[2];
	struct raw idle;

	raw_open(&idle, variant->device);
	wda_prep_nop(&jobs[0]);
	wda_prep_fill(&jobs[1], memory, 1, PAGE);
	SET("device/hang", "1");
	ASSERT_EQ(2, wda_submit(culprit, jobs, 2));
	for (int i = 0; i < ARRAY_SIZE(jobs); i++) {
		ASSERT_EQ(-EIO, wda_wait(culprit, &jobs[i], PATIENCE_MS));
		EXPECT_EQ(WDA_HUNG, jobs[i].result.status);
	}
	EXPECT_EQ(WDA_OK, raw_run(&idle, &(struct wda_descriptor){ .op = WDA_OP_NOP }).status);
	EXPECT_TRUE(all_are(memory, 0, PAGE));
	EXPECT_EQ(0, wda_fill(culprit, memory, 2, PAGE));
	EXPECT_TRUE(all_are(memory, 2, PAGE));
	EXPECT_STREQ(variant->device, wda_last_device());
	EXPECT_EQ(0, attribute(variant->device, "isolate"));
}

TEST_F(recovery, the_ring_that_hung_shows_that_state)
{
	struct raw raw;

	raw_open(&raw, variant->device);
	SET("device/hang", "1");
	raw_submit(&raw, &(struct wda_descriptor){ .op = WDA_OP_NOP });
	EXPECT_TRUE(raw_poll(&raw, PATIENCE_MS) & POLLERR);
	EXPECT_EQ(WDA_QUEUE_HUNG, raw.rings->control.state);
}

/* The hang comes while the first two are, most likely, in the middle of their jobs. */
TEST_F(recovery, of_busy_queues_one_is_blamed_and_the_rest_resume)
{
	uint8_t *data = random_bytes(2 * MIB, 1), digests[4][WDA_SHA256_SIZE];
	struct wda_queue *queues[4];
	struct wda_job jobs[4];
	int blamed = 0;

	for (int i = 0; i < 4; i++)
		queues[i] = wda_open(variant->device, WDA_OPEN_SLEEP);
	for (int i = 0; i < 4; i++) {
		wda_prep_sha256(&jobs[i], NULL, WDA_F_FIRST | WDA_F_LAST, digests[i], data,
				2 * MIB - i);
		if (i == 2)
			SET("device/hang", "1");
		ASSERT_EQ(1, wda_submit(queues[i], &jobs[i], 1));
	}
	for (int i = 0; i < 4; i++) {
		int err = wda_wait(queues[i], &jobs[i], PATIENCE_MS);

		if (err == -EIO) {
			blamed++;
			continue;
		}
		EXPECT_EQ(0, err);
		EXPECT_TRUE(is_sha256_of(digests[i], data, 2 * MIB - i));
	}
	EXPECT_EQ(1, blamed);
}

/* Returns the destination of a copy that waits for @late. */
static uint8_t *park(struct wda_queue *queue, struct wda_job *job, struct late_page *late)
{
	uint8_t *dst = memset(untouched(PAGE), 0, PAGE);

	late_page_create(late);
	wda_prep_copy(job, dst, late->page, PAGE);
	MUST(wda_submit(queue, job, 1) == 1);
	late_page_await_read(late);
	return dst;
}

TEST_F(recovery, a_job_that_waits_for_a_page_outlives_a_reset)
{
	struct wda_queue *queue = wda_open(variant->device, 0);
	struct late_page late;
	struct wda_job job;
	pid_t culprit;
	uint8_t *dst;

	culprit = fork_stopped();
	if (!culprit)
		_exit(-hang_on(variant->device, wda_open(variant->device, 0)));
	dst = park(queue, &job, &late);
	ASSERT_EQ(0, kill(culprit, SIGCONT));
	EXPECT_EQ(EIO, exit_status(culprit));
	late_page_release(&late);
	EXPECT_EQ(0, wda_wait(queue, &job, PATIENCE_MS));
	EXPECT_TRUE(all_are(dst, 5, PAGE));
}

TEST_F(recovery, a_long_job_and_one_that_waits_for_a_page_are_no_hang)
{
	struct wda_queue *queue = wda_open(variant->device, 0);
	struct late_page late;
	struct wda_job job;
	uint8_t *dst;
	pid_t busy = fork_tied();

	if (!busy) {
		queue = wda_open(variant->device, 0);
		wda_prep_crc32(&job, 0, untouched(1024 * GIB), 1024 * GIB);
		MUST(wda_submit(queue, &job, 1) == 1);
		_exit(-wda_wait(queue, &job, 2000));
	}
	dst = park(queue, &job, &late);
	EXPECT_EQ(ETIMEDOUT, exit_status(busy));
	late_page_release(&late);
	EXPECT_EQ(0, wda_wait(queue, &job, PATIENCE_MS));
	EXPECT_TRUE(all_are(dst, 5, PAGE));
}

TEST_F(recovery, isolate_strategy_isolates_at_that_many_resets)
{
	const char *device = variant->device;
	struct wda_queue *queue = wda_open(device, 0);
	int err;

	SET("watchdog_ms", "500");
	SET("isolate_strategy", "2");
	EXPECT_EQ(-EIO, hang_on(device, queue));
	EXPECT_EQ(0, wda_nop(queue));
	EXPECT_EQ(0, attribute(device, "isolate"));
	/* The job may see the reset or the isolation that follows it. */
	err = hang_on(device, queue);
	EXPECT_TRUE(err == -EIO || err == -ENODEV);
	EXPECT_TRUE(EVENTUALLY(attribute(device, "isolate")));
	EXPECT_TRUE(open_node(device) < 0 && errno == ENODEV);
	SET("isolate", "0");
	EXPECT_TRUE(device_works(device));
}

TEST_F(recovery, isolating_ends_every_queue_until_it_is_undone)
{
	struct wda_queue *queue = wda_open(variant->device, 0);
	struct wda_job job;
	struct raw idle;

	raw_open(&idle, variant->device);
	wda_prep_crc32(&job, 0, untouched(64 * GIB), 64 * GIB);
	ASSERT_EQ(1, wda_submit(queue, &job, 1));
	SET("isolate", "1");
	EXPECT_EQ(-ENODEV, wda_wait(queue, &job, PATIENCE_MS));
	EXPECT_TRUE(raw_poll(&idle, PATIENCE_MS) & (POLLERR | POLLHUP));
	EXPECT_TRUE(open_node(variant->device) < 0 && errno == ENODEV);
	SET("isolate", "0");
	EXPECT_EQ(0, wda_nop(queue));
}

TEST_F(recovery, libwda_skips_an_isolated_device_or_says_why_it_cannot)
{
	const char *other = strcmp(variant->device, PCI) ? PCI : SOFT;

	need_devices(_metadata, "pci_and_soft");
	SET("isolate", "1");
	for (int i = 0; i < 3; i++)
		EXPECT_STREQ(other, wda_queue_device(wda_open(NULL, 0)));
	EXPECT_EQ(NULL, wda_open(variant->device, 0));
	EXPECT_EQ(ENODEV, errno);
	EXPECT_NE(NULL, strstr(wda_last_error(), "out of service"));
}

TEST_HARNESS_MAIN
