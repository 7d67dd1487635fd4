// SPDX-License-Identifier: MIT
/* Tests that a process which dies leaves nothing to the next owner, and harms no other process. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "../support/fixtures.h"

PLAIN_FIXTURE(owners);

/* Every generation has these at the same addresses. The last one wrote the other of the two. */
static volatile uint64_t counters[2];

static int inherit_and_die(const char *device, long long id, int generation)
{
	struct raw raw;

	counters[0] = 0;
	counters[1] = 0;
	raw_open(&raw, device);
	MUST(fdinfo_number(raw.fd, "wd-queue:") == id);
	raw_start_counting(&raw, &counters[generation % 2]);
	MUST(!raw.rings->control.cq_tail && !counters[!(generation % 2)]);
	if (generation % 4 < 2)
		raise(SIGKILL);
	return 0;
}

/* PASIDs come round again too, a few generations later. */
TEST_F_TIMEOUT(owners, a_dead_owner_leaves_nothing_to_the_next, 900)
{
	int fd = open_node(variant->device);
	long long id = fdinfo_number(fd, "wd-queue:");

	close(fd);
	for (int generation = 0; generation < BY_TIER(60, 1000); generation++)
		ASSERT_EQ(generation % 4 < 2 ? 128 + SIGKILL : 0,
			  IN_CHILD(inherit_and_die(variant->device, id, generation)));
	EXPECT_TRUE(all_queues_are_free(variant->device));
	EXPECT_TRUE(device_works(variant->device));
}

struct filler {
	struct raw raw;
	bool done;
};

/* It pauses between its jobs, so that each may get another of the software device's threads. */
static void *fill_until_done(void *arg)
{
	struct filler *filler = arg;
	char *data = untouched(MIB);

	for (int byte = 0; !__atomic_load_n(&filler->done, __ATOMIC_RELAXED); byte ^= 1) {
		struct wda_descriptor fill = raw_fill(data, byte, MIB);

		MUST(raw_run(&filler->raw, &fill).status == WDA_OK && data[MIB - 1] == byte);
		usleep(600);
	}
	return NULL;
}

static int start_queue_and_exit(void *device)
{
	struct raw raw;

	raw_open(&raw, device);
	usleep(2000);
	raw_close(&raw);
	_exit(0);
}

/* clone() then ends only this thread, and not its process. */
static int start_queue_and_return(void *device)
{
	struct raw raw;

	raw_open(&raw, device);
	raw_close(&raw);
	return 7;
}

static int status_in_shared_memory(int (*function)(void *), const char *device)
{
	static char stack[MIB] __attribute__((aligned(16)));

	return exit_status(clone(function, stack + MIB, CLONE_VM | CLONE_VFORK | SIGCHLD,
				 (void *)device));
}

TEST_F(owners, a_process_ends_although_another_uses_its_address_space_on_the_device)
{
	struct wda_descriptor nop = { .op = WDA_OP_NOP };
	struct raw raw;

	raw_open(&raw, variant->device);
	EXPECT_EQ(7, status_in_shared_memory(start_queue_and_return, variant->device));
	EXPECT_EQ(WDA_OK, raw_run(&raw, &nop).status);
}

/* On the software device, the threads of either process run the jobs of both. */
TEST_F_TIMEOUT(owners, processes_that_share_the_address_space_may_come_and_go, 900)
{
	struct filler filler = {};
	pthread_t thread;
	struct raw raw;

	raw_open(&filler.raw, variant->device);
	ASSERT_EQ(0, pthread_create(&thread, NULL, fill_until_done, &filler));
	for (int i = 0; i < BY_TIER(20, 500); i++) {
		ASSERT_EQ(0, status_in_shared_memory(start_queue_and_exit, variant->device));
		raw_open(&raw, variant->device);
		raw_close(&raw);
	}
	__atomic_store_n(&filler.done, true, __ATOMIC_RELAXED);
	EXPECT_EQ(0, pthread_join(thread, NULL));
	EXPECT_FALSE(kernel_has_warned());
}

TEST_HARNESS_MAIN
