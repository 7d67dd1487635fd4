// SPDX-License-Identifier: MIT
/* Tests that the processes on one shared queue of DSA stay apart, and that each may end at once. */
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>

#include "../support/harness.h"
#include "support/dsa.h"

#define PROCESSES	4
#define ROUNDS		BY_TIER(300, 3000)

/* Each process has its own bytes at the same addresses. */
static bool copies_its_own(uint8_t *from, uint8_t *to, int byte)
{
	struct queue queue;

	queue_open(&queue, SHARED);
	memset(from, byte, PAGE);
	for (int i = 0; i < ROUNDS; i++) {
		struct dsa_completion_record *record;

		memset(to, 0, PAGE);
		for (record = queue_start(&queue, move(to, from, PAGE, BLOCK)); !record->status;)
			sched_yield();
		if (record->status != DSA_COMP_SUCCESS || !all_are(to, byte, PAGE))
			return false;
	}
	return true;
}

TEST(processes_that_take_turns_on_one_cpu_keep_their_own_pasids)
{
	uint8_t *from = touched(PAGE), *to = touched(PAGE);
	pid_t children[PROCESSES];

	pin_to_cpu(0);
	for (int i = 0; i < PROCESSES; i++) {
		children[i] = fork_tied();
		if (!children[i])
			_exit(!copies_its_own(from, to, i + 1));
	}
	for (int i = 0; i < PROCESSES; i++)
		EXPECT_EQ(0, exit_status(children[i]));
}

/* ENQCMD faults without a PASID. Linux sends a signal for that, unless the process has one. */
TEST(a_child_does_not_inherit_the_pasid)
{
	struct dsa_hw_desc noop = { 0 };
	struct queue queue, memory = { .portal = touched(PAGE), .shared = true };

	queue_open(&queue, SHARED);
	ASSERT_EQ(DSA_COMP_SUCCESS, queue_run(&queue, noop)->status);
	EXPECT_FALSE(queue_try(&memory, &noop));
	EXPECT_EQ(128 + SIGSEGV, IN_CHILD(queue_try(&memory, &noop)));
}

TEST(each_kind_of_queue_takes_only_its_own_instruction)
{
	struct dsa_hw_desc desc = { 0 };
	struct dsa_completion_record *record = add_record(&desc);
	struct queue shared, dedicated;

	queue_open(&shared, SHARED);
	queue_open(&dedicated, DEDICATED);
	dedicated.shared = true;
	shared.shared = false;
	EXPECT_FALSE(queue_try(&dedicated, &desc));
	queue_try(&shared, &desc);
	dedicated.shared = false;
	shared.shared = true;
	queue_run(&shared, (struct dsa_hw_desc){ .opcode = DSA_OPCODE_DRAIN });
	queue_run(&dedicated, (struct dsa_hw_desc){ .opcode = DSA_OPCODE_DRAIN });
	EXPECT_EQ(0, record->status);
}

TEST(movdir64b_copies_64_bytes_to_aligned_memory)
{
	uint8_t *from = random_bytes(PAGE, 1), *to = untouched(PAGE);

	queue_try(&(struct queue){ .portal = to + 64 }, from + 1);
	EXPECT_EQ(0, memcmp(to + 64, from + 1, 64));
	EXPECT_TRUE(all_are(to + 128, 0, PAGE - 128));
	EXPECT_EQ(128 + SIGSEGV, IN_CHILD(queue_try(&(struct queue){ .portal = to + 8 }, from)));
}

static int start_work(const char *name)
{
	struct queue queue;

	queue_open(&queue, name);
	for (int i = 0; i < 16; i++)
		queue_start(&queue, move(untouched(4 * MIB), untouched(4 * MIB), 4 * MIB, BLOCK));
	return 0;
}

TEST(a_process_may_exit_with_work_in_flight)
{
	for (int i = 0; i < BY_TIER(3, 30); i++) {
		ASSERT_EQ(0, IN_CHILD(start_work(SHARED)));
		ASSERT_EQ(0, IN_CHILD(start_work(DEDICATED)));
	}
	EXPECT_TRUE(copies_its_own(touched(PAGE), touched(PAGE), 7));
}

TEST_HARNESS_MAIN
