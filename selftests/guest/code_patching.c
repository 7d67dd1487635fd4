// SPDX-License-Identifier: MIT
/* Tests QEMU's patch 0009 with code that is rewritten while another CPU runs it, as Linux does. */
#include <pthread.h>

#include "../support/fixtures.h"

#define ROUNDS		50000
#define NEIGHBOUR	256

static uint8_t *page;
static bool stop;

static uint32_t run(size_t offset)
{
	return ((uint32_t (*)(void))(page + offset))();
}

/* The neighbour keeps the page one with code in it. */
static void *keep_running(void *unused)
{
	while (!__atomic_load_n(&stop, __ATOMIC_RELAXED)) {
		run(NEIGHBOUR);
		run(0);
	}
	return NULL;
}

TEST(no_translation_outlives_its_code)
{
	/* Three nops, which align the constant; mov $0, %eax; ret */
	static const uint8_t code[] = { 0x90, 0x90, 0x90, 0xb8, 0, 0, 0, 0, 0xc3 };
	unsigned int stale = 0;
	pthread_t other;

	page = untouched(PAGE);
	ASSERT_EQ(0, mprotect(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC));
	memcpy(page, code, sizeof(code));
	memcpy(page + NEIGHBOUR, code, sizeof(code));
	ASSERT_EQ(0, run(NEIGHBOUR));
	ASSERT_EQ(0, pthread_create(&other, NULL, keep_running, NULL));
	for (uint32_t round = 1; round <= ROUNDS; round++) {
		__atomic_store_n((uint32_t *)(page + 4), round, __ATOMIC_RELAXED);
		stale += run(0) != round;
	}
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	ASSERT_EQ(0, pthread_join(other, NULL));
	EXPECT_EQ(0, stale);
}

TEST_HARNESS_MAIN
