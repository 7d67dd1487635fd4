// SPDX-License-Identifier: MIT
/*
 * Shared virtual addressing: each kind of memory, changed in each way, under
 * each form of work, on each device. The work has used the pages before the
 * change, so the device has translations that the kernel must take from it.
 */
#include "../support/offload.h"
#include "sva/sva.h"

WORK_FIXTURE(sva, IN_EVERY_FORM);

static const void *original;

static void set_going(struct __test_metadata *_metadata, struct work *work)
{
	ASSERT_OUTCOME(0, work, work_start(work, PLACE + HALF, PLACE, HALF, ENDLESS));
	ASSERT_OUTCOME(true, work, work_goes_on(work));
}

static void check_right_result(struct __test_metadata *_metadata, struct work *work,
			       struct memory *memory,
			       void (*change)(struct memory *, struct work *))
{
	set_going(_metadata, work);
	change(memory, work);
	ASSERT_OUTCOME(0, work, work_finish(work));
	ASSERT_TRUE(work_is_right(work, original));
	ASSERT_TRUE(memory_file_is_right(memory));
}

static void check_fault_at(struct __test_metadata *_metadata, struct work *work, void *dst,
			   const void *src, const void *address)
{
	ASSERT_OUTCOME(-EFAULT, work, work_copy(work, dst, src, sizeof(uint64_t)));
	ASSERT_EQ(address, work_fault_address(work));
}

static void check_fault(struct __test_metadata *_metadata, struct work *work,
			struct memory *memory, const void *(*change)(struct memory *))
{
	uint8_t at_return[LEN], *address;
	const void *view;

	set_going(_metadata, work);
	view = change(memory);
	if (view)
		memcpy(at_return, view, LEN);
	ASSERT_FALSE(work_goes_on(work));
	ASSERT_OUTCOME(-EFAULT, work, work_wait(work, 0));
	address = work_fault_address(work);
	ASSERT_TRUE(address >= PLACE && address < PLACE + LEN);

	/* Work that starts afterwards reads first. A read that succeeds must not allow a write. */
	check_fault_at(_metadata, work, PLACE + 64, PLACE + 8, PLACE + (view == PLACE ? 64 : 8));
	if (view)
		ASSERT_EQ(0, memcmp(at_return, view, LEN));
}

#define CROSS(change, kinds, check)					\
	TEST_F_TIMEOUT(sva, change, 300)				\
	{								\
		struct memory memory;					\
									\
		for (int left = (kinds); left; left &= left - 1) {	\
			memory_map(&memory, left & -left, original);	\
			check(_metadata, &self->work, &memory, by_##change); \
			memory_unmap(&memory);				\
		}							\
	}

/*    The change,		the kinds that it applies to,		and what must come of it */
CROSS(migration,		EVERY_KIND,				check_right_result)
CROSS(compaction,		ANONYMOUS,				check_right_result)
CROSS(reclaim,			EVERY_KIND & ~HUGETLB,			check_right_result)
CROSS(lazy_freeing,		NO_FILE,				check_right_result)
CROSS(writeback,		SHARED_FILE,				check_right_result)
CROSS(dropping_page_tables,	SHARED,					check_right_result)
CROSS(mapping_again,		SHARED,					check_right_result)
CROSS(collapse,			COLLAPSIBLE,				check_right_result)
CROSS(split,			HUGE,					check_right_result)
CROSS(merging,			PRIVATE & ~HUGETLB,			check_right_result)
CROSS(fork,			PRIVATE,				check_right_result)
CROSS(munmap,			EVERY_KIND,				check_fault)
CROSS(mremap,			EVERY_KIND,				check_fault)
CROSS(write_protection,		EVERY_KIND,				check_fault)
CROSS(full_protection,		EVERY_KIND,				check_fault)
CROSS(guard_pages,		EVERY_KIND & ~HUGETLB,			check_fault)
CROSS(truncation,		SHARED | PRIVATE_FILE,			check_fault)

/* Reading gave the device the zero page, a file's own page, or one that is clean. */
TEST_F_TIMEOUT(sva, a_write_after_a_read_is_kept, 300)
{
	uint8_t *seen = untouched(LEN), *expected = untouched(LEN);
	struct work *work = &self->work;
	struct memory memory;

	memcpy(expected, original, HALF);
	memcpy(expected + HALF, original, HALF);
	for (enum kind kind = 1; kind & EVERY_KIND; kind <<= 1) {
		memory_map(&memory, kind, original);
		ASSERT_OUTCOME(0, work, work_copy(work, seen, PLACE, LEN));
		ASSERT_TRUE(!memcmp(seen, original, HALF) && all_are(seen + HALF, 0, HALF));
		ASSERT_OUTCOME(0, work, work_copy(work, PLACE + HALF, PLACE, HALF));
		if (!(kind & HUGETLB))
			ASSERT_EQ(0, madvise(PLACE, LEN, MADV_PAGEOUT));
		ASSERT_EQ(0, memcmp(PLACE, expected, LEN));
		ASSERT_TRUE(all_are(untouched(PAGE), 0, PAGE));
		ASSERT_TRUE(memory_file_is_right(&memory));
		memory_unmap(&memory);
	}
}

int main(int argc, char **argv)
{
	original = random_bytes(HALF, 1);
	if (!why_unavailable("soft") || !why_unavailable("pci"))
		system_prepare();
	return test_harness_run(argc, argv);
}
