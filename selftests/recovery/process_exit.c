// SPDX-License-Identifier: MIT
/*
 * Tests that a process which dies while its device thread writes leaves nothing to the queue's
 * next owner.
 */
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

TEST_HARNESS_MAIN
