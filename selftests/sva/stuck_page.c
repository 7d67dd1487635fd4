// SPDX-License-Identifier: MIT
/* Tests a job that waits for a page of a FUSE file whose server does not answer. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "../support/fixtures.h"

FIXTURE(stuck) {
	struct late_page late;
};

ON_BOTH_DEVICES(stuck);

FIXTURE_SETUP(stuck)
{
	late_page_create(&self->late);
}

FIXTURE_TEARDOWN(stuck)
{
	late_page_destroy(&self->late);
}

/* Returns the copy's destination once the server has the read. */
static uint8_t *get_stuck(FIXTURE_DATA(stuck) * self, struct raw *raw, const char *device)
{
	uint8_t *dst = memset(untouched(PAGE), 0, PAGE);
	struct wda_descriptor copy = {
		.op = WDA_OP_COPY,
		.src = (uintptr_t)self->late.page, .src_len = PAGE,
		.dst = (uintptr_t)dst, .dst_len = PAGE,
	};

	raw_open(raw, device);
	raw_submit(raw, &copy);
	late_page_await_read(&self->late);
	return dst;
}

/* Forked beforehand: under PRI the stuck process can neither fork nor map. */
static pid_t bystander(const char *device)
{
	pid_t child = fork_stopped();

	if (child)
		return child;
	/* The pauses give its bindings time to be taken down, or to be put off. */
	for (int i = 0; i < 3; i++) {
		MUST(IN_CHILD(!device_works(device)) == 0);
		usleep(150000);
	}
	_exit(open("/dev/fuse", O_RDWR) < 0);
}

TEST_F(stuck, others_come_and_go_and_the_job_ends_when_the_page_comes)
{
	pid_t other = bystander(variant->device);
	struct raw raw;
	uint8_t *dst = get_stuck(self, &raw, variant->device);

	ASSERT_EQ(0, kill(other, SIGCONT));
	EXPECT_EQ(0, exit_status(other));
	EXPECT_EQ(0, raw_poll(&raw, 0));
	late_page_release(&self->late);
	EXPECT_EQ(WDA_OK, raw_take(&raw).status);
	EXPECT_TRUE(all_are(dst, 5, PAGE));
}

TEST_F(stuck, a_stop_does_not_wait_for_the_page)
{
	struct raw raw;
	uint8_t *dst = get_stuck(self, &raw, variant->device);

	ASSERT_EQ(0, ioctl(raw.fd, UACCE_CMD_PUT_Q));
	late_page_release(&self->late);
	EXPECT_TRUE(device_works(variant->device));
	EXPECT_TRUE(all_are(dst, 0, PAGE));
}

TEST_F(stuck, a_cancel_does_not_wait_for_the_page)
{
	struct wda_cancel cancel = { .size = sizeof(cancel) };
	struct raw raw;
	uint8_t *dst = get_stuck(self, &raw, variant->device);

	ASSERT_EQ(0, ioctl(raw.fd, WDA_IOC_CANCEL, &cancel));
	EXPECT_EQ(WDA_CANCELLED, raw_take(&raw).status);
	EXPECT_EQ(WDA_OK, raw_run(&raw, &(struct wda_descriptor){ .op = WDA_OP_NOP }).status);
	late_page_release(&self->late);
	EXPECT_TRUE(device_works(variant->device));
	EXPECT_TRUE(all_are(dst, 0, PAGE));
}

TEST_F(stuck, a_timeout_does_not_wait_for_the_page)
{
	struct wda_queue *queue = wda_open(variant->device, 0);
	uint8_t *dst = memset(untouched(PAGE), 0, PAGE);
	struct wda_job job;

	wda_prep_copy(&job, dst, self->late.page, PAGE);
	ASSERT_EQ(1, wda_submit(queue, &job, 1));
	late_page_await_read(&self->late);
	EXPECT_EQ(-ETIMEDOUT, wda_wait_or_cancel(queue, &job, 20));
	EXPECT_EQ(WDA_CANCELLED, job.result.status);
	EXPECT_EQ(0, wda_nop(queue));
	late_page_release(&self->late);
	EXPECT_TRUE(device_works(variant->device));
	EXPECT_TRUE(all_are(dst, 0, PAGE));
}

TEST_F(stuck, a_drain_does_not_wait_for_the_page)
{
	struct wda_queue *queue = wda_open(variant->device, 0);
	uint8_t *dst = memset(untouched(PAGE), 0, PAGE);
	struct wda_job jobs[2];

	wda_prep_copy(&jobs[0], dst, self->late.page, PAGE);
	wda_prep_fill(&jobs[1], dst, 1, PAGE);
	ASSERT_EQ(2, wda_submit(queue, jobs, 2));
	late_page_await_read(&self->late);
	EXPECT_EQ(2, wda_drain(queue, 20));
	EXPECT_EQ(-ECANCELED, wda_wait(queue, &jobs[0], 0));
	EXPECT_EQ(-ECANCELED, wda_wait(queue, &jobs[1], 0));
	late_page_release(&self->late);
	EXPECT_TRUE(device_works(variant->device));
	EXPECT_TRUE(all_are(dst, 0, PAGE));
}

TEST_F(stuck, a_killed_owner_s_queue_returns_even_if_only_mapped)
{
	pid_t owner = fork();
	struct raw raw;

	if (!owner) {
		get_stuck(self, &raw, variant->device);
		close(raw.fd);
		raise(SIGKILL);
	}
	ASSERT_EQ(128 + SIGKILL, exit_status(owner));
	EXPECT_TRUE(all_queues_are_free(variant->device));
}

TEST_F(stuck, starting_a_queue_on_another_device_holds_up_nobody_else)
{
	const char *other_device = strcmp(variant->device, PCI) ? PCI : SOFT;
	pid_t other, owner;
	struct raw raw;

	need_devices(_metadata, "pci_and_soft");
	other = bystander(other_device);
	owner = fork();
	if (!owner) {
		get_stuck(self, &raw, variant->device);
		MUST(!kill(other, SIGCONT));
		_exit(ioctl(open_node(other_device), UACCE_CMD_START_Q));
	}
	EXPECT_EQ(0, exit_status(other));
	late_page_release(&self->late);
	EXPECT_EQ(0, exit_status(owner));
}

TEST_HARNESS_MAIN
