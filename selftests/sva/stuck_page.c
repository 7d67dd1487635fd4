// SPDX-License-Identifier: MIT
/* Tests a job that waits for a page of a FUSE file whose server does not answer. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "../support/fixtures.h"

/* An address space gets four groups of page requests, of 128. In few_credits, there are 32. */
#define MAX_CROWD	36
#define CROWD		BY_TIER(10, MAX_CROWD)
#define CROWD_QUEUES	4

FIXTURE(stuck) {
	struct late_page late;
	struct settings saved;
};

ON_BOTH_DEVICES(stuck);

FIXTURE_SETUP(stuck)
{
	settings_save(&self->saved, variant->device);
	late_page_create(&self->late);
}

FIXTURE_TEARDOWN(stuck)
{
	late_page_destroy(&self->late);
	settings_restore(&self->saved, variant->device);
}

/* Returns the copy's destination. */
static uint8_t *copy_late_page(FIXTURE_DATA(stuck) * self, struct raw *raw, const char *device)
{
	uint8_t *dst = memset(untouched(PAGE), 0, PAGE);
	struct wda_descriptor copy = {
		.op = WDA_OP_COPY,
		.src = (uintptr_t)self->late.page, .src_len = PAGE,
		.dst = (uintptr_t)dst, .dst_len = PAGE,
	};

	raw_open(raw, device);
	raw_submit(raw, &copy);
	return dst;
}

/* The same, once the server has the read. */
static uint8_t *get_stuck(FIXTURE_DATA(stuck) * self, struct raw *raw, const char *device)
{
	uint8_t *dst = copy_late_page(self, raw, device);

	late_page_await_read(&self->late);
	return dst;
}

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

TEST_F(stuck, many_late_pages_of_one_job_hold_up_no_other_fault_of_its_process)
{
	struct wda_descriptor crc = { .op = WDA_OP_CRC32, .src_len = LATE_FILE_PAGES * PAGE };
	struct wda_descriptor fill = raw_fill(untouched(PAGE), 1, PAGE);
	struct raw stuck, other;

	self->late.page = mremap(self->late.page, PAGE, crc.src_len, MREMAP_MAYMOVE);
	ASSERT_NE(MAP_FAILED, self->late.page);
	crc.src = (uintptr_t)self->late.page;
	raw_open(&stuck, variant->device);
	raw_submit(&stuck, &crc);
	late_page_await_read(&self->late);
	raw_open(&other, variant->device);
	raw_submit(&other, &fill);
	ASSERT_EQ(POLLIN, raw_poll(&other, 10000));
	EXPECT_EQ(WDA_OK, raw_take(&other).status);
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

TEST_F(stuck, the_owner_can_map_and_fork_and_its_other_faults_are_served)
{
	struct raw raw;

	get_stuck(self, &raw, variant->device);
	EXPECT_TRUE(device_works(variant->device));
	EXPECT_EQ(0, IN_CHILD(!device_works(variant->device)));
	late_page_release(&self->late);
	EXPECT_EQ(WDA_OK, raw_take(&raw).status);
}

TEST_F(stuck, new_memory_at_the_address_of_the_page_does_not_wait_for_it)
{
	struct wda_descriptor fill = raw_fill(self->late.page, 9, PAGE);
	struct raw raw, other;

	get_stuck(self, &raw, variant->device);
	ASSERT_EQ(0, ioctl(raw.fd, UACCE_CMD_PUT_Q));
	ASSERT_EQ(self->late.page, mmap(self->late.page, PAGE, PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	raw_open(&other, variant->device);
	EXPECT_EQ(WDA_OK, raw_run(&other, &fill).status);
	EXPECT_TRUE(all_are(self->late.page, 9, PAGE));
}

TEST_F(stuck, a_page_that_fails_slowly_is_a_fault)
{
	struct wda_completion done;
	struct raw raw;

	get_stuck(self, &raw, variant->device);
	late_page_fail_slowly(&self->late);
	done = raw_take(&raw);
	EXPECT_EQ(WDA_FAULT, done.status);
	EXPECT_EQ((uintptr_t)self->late.page, done.fault_address);
}

static int copy_on_many_queues(FIXTURE_DATA(stuck) * self, const char *device, int ready)
{
	struct raw raws[CROWD_QUEUES];
	uint8_t *copies[CROWD_QUEUES];

	become_user(NOBODY);
	for (int i = 0; i < CROWD_QUEUES; i++)
		copies[i] = copy_late_page(self, &raws[i], device);
	MUST(write(ready, "", 1) == 1);
	for (int i = 0; i < CROWD_QUEUES; i++)
		if (!raw_poll(&raws[i], 100000) || raw_take(&raws[i]).status != WDA_OK ||
		    !all_are(copies[i], 5, PAGE))
			return 1;
	return 0;
}

TEST_F_TIMEOUT(stuck, one_user_s_many_slow_pages_leave_room_for_another_s_faults, 120)
{
	pid_t crowd[MAX_CROWD] = {};
	int ready[2];
	char byte;

	let_everyone_open(variant->device);
	ASSERT_EQ(0, pipe(ready));
	for (int i = 0; i < CROWD; i++) {
		crowd[i] = fork_tied();
		if (!crowd[i])
			_exit(copy_on_many_queues(self, variant->device, ready[1]));
		ASSERT_EQ(1, read(ready[0], &byte, 1));
	}
	late_page_await_read(&self->late);
	EXPECT_TRUE(device_works(variant->device));
	late_page_release(&self->late);
	for (int i = 0; i < CROWD; i++)
		EXPECT_EQ(0, exit_status(crowd[i]));
}

/* This is last, in case the device does not come back. */
TEST_F(stuck, removing_the_device_does_not_wait_for_the_page)
{
	bool is_pci = !strcmp(variant->device, PCI);
	const char *device = is_pci ? PCI : soft_create("stuck", 4, 1);
	const char *address = is_pci ? find_pci_address() : NULL;
	struct raw raw;

	get_stuck(self, &raw, device);
	if (is_pci) {
		EXPECT_EQ(0, write_text(address, PCI_DRIVER "/unbind"));
		EXPECT_EQ(0, write_text(address, PCI_DRIVER "/bind"));
	} else {
		soft_remove("stuck");
	}
	EXPECT_TRUE(raw_poll(&raw, 0) & POLLHUP);
	EXPECT_TRUE(device_works(variant->device));
}

SINGLE_FIXTURE(fault_threads, pci);

/* A job that has been given up leaves its fault threads waiting. */
TEST_F(fault_threads, the_late_pages_of_eight_jobs_hold_up_no_other_fault_of_their_process)
{
	struct wda_descriptor crc = { .op = WDA_OP_CRC32, .src_len = LATE_FILE_PAGES / 8 * PAGE };
	struct wda_descriptor fill = raw_fill(untouched(PAGE), 1, PAGE);
	struct late_page late;
	struct raw stuck, other;

	late_page_create(&late);
	late.page = mremap(late.page, PAGE, LATE_FILE_PAGES * PAGE, MREMAP_MAYMOVE);
	ASSERT_NE(MAP_FAILED, late.page);
	raw_open(&other, PCI);
	for (size_t i = 0; i < 8; i++) {
		long long faults = device_counter(PCI, "faults");

		crc.src = (uintptr_t)late.page + i * crc.src_len;
		raw_open(&stuck, PCI);
		raw_submit(&stuck, &crc);
		ASSERT_TRUE(EVENTUALLY(device_counter(PCI, "faults") > faults));
		raw_close(&stuck);
	}
	late_page_await_read(&late);
	raw_submit(&other, &fill);
	ASSERT_EQ(POLLIN, raw_poll(&other, 10000));
	EXPECT_EQ(WDA_OK, raw_take(&other).status);
	late_page_destroy(&late);
}

TEST_HARNESS_MAIN
