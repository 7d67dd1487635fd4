// SPDX-License-Identifier: MIT
/* Tests a program that closes the libraries' file descriptors, and then reuses their numbers. */
#include <fcntl.h>
#include <sys/socket.h>

#include "../support/fixtures.h"
#include "wd.h"

#define FIRST_FD	3
#define END_FD		100
#define LEN		MIB

QUEUE_FIXTURE(closed);
AND_ON_LOCAL(closed);

QUEUE_FIXTURE(driver);
SINGLE_FIXTURE(daemon, pci);

static int sockets[2];

/* Every number gets a socket with a byte to read, which makes poll() return at once. */
static void take_all_numbers(void)
{
	closefrom(FIRST_FD);
	MUST(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets));
	MUST(write(sockets[1], "x", 1) == 1);
	for (int fd = sockets[1] + 1; fd < END_FD; fd++)
		MUST(dup2(sockets[0], fd) == fd);
}

static bool all_numbers_are_untouched(void)
{
	char bytes[16];

	for (int fd = FIRST_FD; fd < END_FD; fd++)
		if (fcntl(fd, F_GETFD))
			return false;
	return recv(sockets[0], bytes, sizeof(bytes), MSG_PEEK) == 1 &&
	       recv(sockets[1], bytes, sizeof(bytes), MSG_PEEK) < 0;
}

/* After long enough for the device to need its doorbell. */
static bool fills_on(struct wda_queue *queue, const char *device)
{
	uint8_t *memory = untouched(LEN);

	usleep(50000);
	return !wda_fill(queue, memory, 7, LEN) && all_are(memory, 7, LEN) &&
	       !strcmp(wda_last_device(), device);
}

TEST_F(closed, jobs_go_on_when_the_numbers_stay_free)
{
	for (int round = 0; round < 3; round++) {
		closefrom(FIRST_FD);
		EXPECT_TRUE(fills_on(self->queue, variant->device));
	}
}

TEST_F(closed, the_programs_files_are_not_read_written_or_closed)
{
	struct wda_job job;

	ASSERT_LE(0, wda_fd(self->queue));
	take_all_numbers();
	EXPECT_TRUE(fills_on(self->queue, variant->device));
	wda_prep_nop(&job);
	ASSERT_EQ(1, wda_submit(self->queue, &job, 1));
	EXPECT_EQ(0, wda_drain(self->queue, -1));
	wda_close(self->queue);
	self->queue = NULL;
	EXPECT_TRUE(all_numbers_are_untouched());
}

TEST_F(closed, a_child_keeps_the_programs_files)
{
	ASSERT_TRUE(fills_on(self->queue, variant->device));
	ASSERT_LE(0, wda_fd(self->queue));
	take_all_numbers();
	EXPECT_EQ(true, IN_CHILD(fills_on(self->queue, variant->device) &&
				 all_numbers_are_untouched()));
}

TEST_F(closed, a_queue_does_not_take_a_later_queues_descriptor_for_its_own)
{
	struct wda_queue *later;

	closefrom(FIRST_FD);
	later = wda_open(variant->device, 0);
	wda_close(self->queue);
	self->queue = later;
	EXPECT_TRUE(fills_on(later, variant->device));
	if (IN_KERNEL)
		EXPECT_EQ(attribute(variant->device, "max_instances") - 1,
			  attribute(variant->device, "available_instances"));
}

TEST_F(closed, jobs_that_are_under_way_end_well_and_in_order)
{
	uint8_t *first = untouched(16 * LEN), *second = untouched(16 * LEN);
	struct wda_job jobs[2];

	wda_prep_fill(&jobs[0], first, 7, 16 * LEN);
	wda_prep_copy(&jobs[1], second, first, 16 * LEN);
	ASSERT_EQ(2, wda_submit(self->queue, jobs, 2));
	take_all_numbers();
	EXPECT_EQ(0, wda_wait(self->queue, &jobs[1], -1));
	EXPECT_TRUE(all_are(second, 7, 16 * LEN));
	EXPECT_TRUE(all_numbers_are_untouched());
}

TEST_F(closed, a_job_starts_without_a_wait_for_it)
{
	volatile uint8_t *memory = untouched(LEN);
	struct wda_job job;

	usleep(50000);
	closefrom(FIRST_FD);
	wda_prep_fill(&job, (void *)memory, 7, LEN);
	ASSERT_EQ(1, wda_submit(self->queue, &job, 1));
	EXPECT_TRUE(EVENTUALLY(memory[LEN - 1] == 7));
	EXPECT_EQ(0, wda_wait(self->queue, &job, -1));
}

TEST_F(closed, a_job_can_be_cancelled)
{
	static uint32_t word;
	struct wda_job job;

	wda_prep(&job, WDA_OP_WAIT, NULL, 0, &word, sizeof(word));
	ASSERT_EQ(1, wda_submit(self->queue, &job, 1));
	take_all_numbers();
	EXPECT_EQ(0, wda_cancel(self->queue, &job));
	EXPECT_EQ(-ECANCELED, wda_wait(self->queue, &job, -1));
	EXPECT_TRUE(fills_on(self->queue, variant->device));
}

TEST_F(closed, a_stream_can_be_opened)
{
	uint8_t *text = text_bytes(LEN, 1), *packed = untouched(2 * LEN);
	size_t len = 2 * LEN;

	take_all_numbers();
	ASSERT_EQ(0, wda_deflate(self->queue, packed, &len, text, LEN, 0));
	EXPECT_TRUE(zlib_inflates_to(packed, len, text, LEN));
	closefrom(FIRST_FD);
	EXPECT_NE(NULL, wda_stream_open(self->queue, WDA_OP_INFLATE));
}

TEST_F(closed, wda_fd_gives_a_new_descriptor)
{
	struct pollfd ready = { .events = POLLIN };
	struct wda_job job;

	ASSERT_LE(0, wda_fd(self->queue));
	take_all_numbers();
	ready.fd = wda_fd(self->queue);
	ASSERT_LE(END_FD, ready.fd);
	wda_prep_nop(&job);
	ASSERT_EQ(1, wda_submit(self->queue, &job, 1));
	EXPECT_EQ(1, poll(&ready, 1, 10000));
}

TEST_F(driver, libwd_reports_a_closed_descriptor_and_closes_nothing)
{
	handle_t handle = wd_request_ctx(wd_get_named_dev(variant->device));

	ASSERT_EQ(0, wda_nop(self->queue));
	take_all_numbers();
	EXPECT_EQ(-EBADF, wd_ctx_wait(handle, 0));
	EXPECT_EQ(-EBADF, wd_ctx_start(handle));
	wd_release_ctx(handle);
	EXPECT_TRUE(all_numbers_are_untouched());
}

TEST_F(daemon, a_daemon_that_also_drops_its_rights_keeps_working)
{
	ASSERT_TRUE(fills_on(NULL, PCI));
	closefrom(FIRST_FD);
	become_user(NOBODY);
	EXPECT_TRUE(fills_on(NULL, PCI));
	EXPECT_TRUE(fills_on(NULL, PCI));
}

TEST_F(closed, a_queue_is_no_standard_stream)
{
	wda_close(self->queue);
	close(STDIN_FILENO);
	self->queue = wda_open(variant->device, 0);
	ASSERT_LE(FIRST_FD, wda_fd(self->queue));
	EXPECT_EQ(0, wda_nop(self->queue));
	EXPECT_EQ(STDIN_FILENO, open("/dev/null", O_RDONLY));
}

TEST_HARNESS_MAIN
