// SPDX-License-Identifier: MIT
/*
 * Tests each patch to Intel's IOMMU in qemu/patches. The software device and the SMMUv3 must
 * behave in the same way, so these tests run on them too.
 */
#include <fcntl.h>
#include <sys/klog.h>

#include "../support/fixtures.h"

#define LEN	(16 * PAGE)

#define SYSLOG_ACTION_READ_ALL	3

QUEUE_FIXTURE(iommu);

/* 0001: without it there is no device to open. */
TEST_F(iommu, a_process_can_be_bound)
{
	char byte = 0;

	EXPECT_EQ(0, wda_fill(self->queue, &byte, 1, 1));
	EXPECT_EQ(1, byte);
}

/* Present, clean, and free for the kernel to discard until something writes them. */
static uint8_t *lazily_freed(void)
{
	uint8_t *pages;

	/* The kernel only reclaims pages that have left this CPU's batches. */
	pin_to_cpu(0);
	pages = memset(untouched(LEN), 1, LEN);
	MUST(!madvise(pages, LEN, MADV_FREE));
	return pages;
}

static void check_write_survives_reclaim(struct __test_metadata *_metadata,
					 struct wda_queue *queue, uint8_t *pages)
{
	ASSERT_EQ(0, wda_fill(queue, pages, 2, LEN / 2));
	ASSERT_EQ(0, madvise(pages, LEN, MADV_PAGEOUT));
	EXPECT_TRUE(all_are(pages, 2, LEN / 2));
	/* Reclaim did run: it took the half that nothing wrote. */
	EXPECT_TRUE(all_are(pages + LEN / 2, 0, LEN / 2));
}

/* 0002 */
TEST_F(iommu, a_write_dirties_a_page_that_the_cpu_has_read)
{
	uint8_t *pages = lazily_freed();

	ASSERT_TRUE(all_are(pages, 1, LEN));
	check_write_survives_reclaim(_metadata, self->queue, pages);
}

/* 0003 */
TEST_F(iommu, a_write_dirties_a_page_that_the_device_has_read)
{
	uint8_t *pages = lazily_freed();
	uint32_t crc = 0;

	ASSERT_EQ(0, wda_crc32(self->queue, &crc, pages, LEN));
	check_write_survives_reclaim(_metadata, self->queue, pages);
}

static bool kernel_has_logged(const char *text)
{
	char *log = untouched(MIB + 1);

	MUST(klogctl(SYSLOG_ACTION_READ_ALL, log, MIB) > 0);
	return strstr(log, text);
}

/* 0004: the smallest aligned block around these two pages is 2^29 pages long. */
TEST_F(iommu, a_wide_invalidation_is_carried_out)
{
	uint8_t *pages = (uint8_t *)(1UL << 40) - PAGE;

	ASSERT_EQ(pages, mmap(pages, 2 * PAGE, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
	ASSERT_EQ(0, wda_fill(self->queue, pages, 1, 2 * PAGE));
	ASSERT_EQ(0, mprotect(pages, 2 * PAGE, PROT_READ));
	EXPECT_FAULT(wda_fill(self->queue, pages, 2, 2 * PAGE), pages, true);
	EXPECT_FALSE(kernel_has_logged("Invalidation Queue Error"));
}

/* In KiB, by the page table's own bits. */
static long dirty_in_mapping(const void *start)
{
	FILE *smaps = fopen("/proc/self/smaps", "r");
	char line[256], *end;
	bool found = false;
	long dirty = 0;

	MUST(smaps);
	while (fgets(line, sizeof(line), smaps)) {
		unsigned long address = strtoul(line, &end, 16);

		if (*end == '-')
			found = address == (uintptr_t)start;
		else if (found && strstr(line, "_Dirty:") && strncmp(line, "Pss", 3) != 0)
			dirty += strtol(strchr(line, ':') + 1, NULL, 10);
	}
	fclose(smaps);
	return dirty;
}

/* 0005 */
TEST_F(iommu, a_refused_write_leaves_the_page_clean)
{
	uint8_t *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, open("/bin/sh", O_RDONLY), 0);

	ASSERT_EQ(0x7f, page[0]);
	ASSERT_EQ(0, dirty_in_mapping(page));
	EXPECT_FAULT(wda_fill(self->queue, page, 0, 1), page, true);
	EXPECT_EQ(0, dirty_in_mapping(page));
}

/* 0007: the device goes on asking for translations while the address space is torn down. */
TEST_F(iommu, exit_with_a_job_running_is_no_iommu_fault)
{
	for (int round = 0; round < BY_TIER(3, 10); round++) {
		pid_t child = fork();

		if (!child) {
			void *memory = memset(untouched(16 * MIB), 1, 16 * MIB);
			struct wda_descriptor fill = raw_fill(memory, 2, 16 * MIB);
			struct raw raw;

			raw_open(&raw, variant->device);
			for (int i = 0; i < WDA_RING_ENTRIES; i++)
				raw_submit(&raw, &fill);
			_exit(raw_take(&raw).status);
		}
		ASSERT_EQ(WDA_OK, exit_status(child));
	}
	EXPECT_FALSE(kernel_has_logged("fault reason") || kernel_has_logged("event: "));
}

TEST_HARNESS_MAIN
