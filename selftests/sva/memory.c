// SPDX-License-Identifier: MIT
/* Tests that a job can use any memory that its process can use, and no other. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <zlib.h>

#include "../support/fixtures.h"

#define LEN	(256 * PAGE)
#define RW	(PROT_READ | PROT_WRITE)

QUEUE_FIXTURE(memory);
AND_ON_LOCAL(memory);

/* These tests depend on how a kernel driver takes faults, or change memory under a job. */
QUEUE_FIXTURE(driver);

/* A bad pointer is a status on the CPU too. */
QUEUE_FIXTURE(pointer);
AND_ON_LOCAL_AND_HOST(pointer);

/* The PCI device counts in pages of 4 KiB, and on arm64 it stalls on at most 4 of Linux's. */
static size_t bytes_per_fault(const char *device)
{
	if (strcmp(device, PCI) != 0)
		return 64 * PAGE;
	return ON_ARM64 ? 4 * PAGE : 256 * KIB;
}

TEST_F(driver, untouched_pages_are_faulted_in_by_the_device)
{
	long long faults = attribute(variant->device, "stats/faults"), blocks;
	uint8_t *src = random_bytes(LEN, 1), *dst = untouched(LEN);
	size_t block = bytes_per_fault(variant->device);
	uint32_t crc = 0;

	ASSERT_EQ(0, wda_copy(self->queue, dst, src, LEN));
	/* The first fault ends where an aligned block does. */
	blocks = LEN / block + !!((uintptr_t)dst % block);
	faults = attribute(variant->device, "stats/faults") - faults;
	EXPECT_LE(blocks, faults);
	/*
	 * A busy host can make a request slow, with the one ahead of it. The core answers them
	 * early, and they come again.
	 */
	EXPECT_GE(blocks + blocks / 8 + 2, faults);
	EXPECT_EQ(0, memcmp(dst, src, LEN));

	ASSERT_EQ(0, wda_crc32(self->queue, &crc, untouched(LEN), LEN));
	EXPECT_EQ(crc32(0, untouched(LEN), LEN), crc);
}

TEST_F(memory, a_fault_reaches_no_further_than_the_buffer)
{
	uint8_t *pages = untouched(8 * PAGE);
	unsigned char resident[8];

	ASSERT_EQ(0, wda_fill(self->queue, pages + PAGE + 1, 1, 2 * PAGE));
	ASSERT_EQ(0, mincore(pages, 8 * PAGE, resident));
	EXPECT_EQ(0, memcmp(resident, "\0\1\1\1\0\0\0\0", 8));
}

static size_t resident_pages(void *start, size_t pages)
{
	unsigned char *resident = malloc(pages);
	size_t count = 0;

	MUST(resident && !mincore(start, pages * PAGE, resident));
	for (size_t i = 0; i < pages; i++)
		count += resident[i] & 1;
	free(resident);
	return count;
}

TEST_F(memory, the_faults_of_a_long_copy_reach_no_further_than_its_bytes)
{
	size_t len = LEN + 3 * PAGE;
	uint8_t *dst = untouched(2 * LEN);
	struct wda_job job;

	wda_prep(&job, WDA_OP_COPY, dst, 2 * LEN, random_bytes(len, 1), len);
	ASSERT_EQ(0, wda_run(self->queue, &job));
	EXPECT_EQ(len / PAGE, resident_pages(dst, 2 * LEN / PAGE));
}

#ifdef __x86_64__
SINGLE_FIXTURE(pri, pci);

TEST_F(pri, the_device_asks_for_one_group_of_pages_ahead)
{
	size_t group = 64 * PAGE;
	uint8_t *pages = untouched(7 * group);
	struct wda_descriptor fill;
	struct raw raw;

	pages += -(uintptr_t)pages % group;
	fill = raw_fill(pages, 1, 6 * group);
	ASSERT_EQ(0, mprotect(pages + 2 * group - PAGE, PAGE, PROT_READ));
	raw_open(&raw, PCI);
	ASSERT_EQ(WDA_FAULT, raw_run(&raw, &fill).status);
	EXPECT_TRUE(EVENTUALLY(resident_pages(pages + 2 * group, 64) == 64));
	EXPECT_EQ(0, resident_pages(pages + 4 * group, 128));
}
#endif

TEST_F(memory, a_page_that_was_read_as_zeros_can_be_written)
{
	uint8_t *pages = untouched(LEN), *other = untouched(LEN);
	size_t equal;

	ASSERT_EQ(0, wda_compare(self->queue, pages, other, LEN, NULL, &equal));
	ASSERT_EQ(0, wda_fill(self->queue, pages, 7, LEN));
	EXPECT_TRUE(all_are(pages, 7, LEN));
	EXPECT_TRUE(all_are(other, 0, LEN));

	other[PAGE] = 1;
	ASSERT_EQ(0, wda_compare(self->queue, other, untouched(LEN), LEN, NULL, &equal));
	EXPECT_EQ(PAGE, equal);
}

TEST_F(memory, stack_heap_static_and_huge_pages_all_work)
{
	static const char constant[] = "from read-only data";
	uint8_t *huge = untouched(8 * MIB);
	char stack[sizeof(constant)];
	static char bss[sizeof(stack)];
	char *heap = malloc(sizeof(stack));

	ASSERT_EQ(0, madvise(huge, 8 * MIB, MADV_HUGEPAGE));
	EXPECT_EQ(0, wda_copy(self->queue, stack, constant, sizeof(stack)));
	EXPECT_EQ(0, wda_copy(self->queue, heap, stack, sizeof(stack)));
	EXPECT_EQ(0, wda_copy(self->queue, huge + 4 * MIB - 5, heap, sizeof(stack)));
	EXPECT_EQ(0, wda_copy(self->queue, bss, huge + 4 * MIB - 5, sizeof(stack)));
	EXPECT_STREQ(constant, bss);
	free(heap);
}

TEST_F(memory, a_write_after_fork_copies_the_page)
{
	uint8_t *pages = untouched(LEN);
	pid_t child;

	/* This leaves the device with writable translations. */
	ASSERT_EQ(0, wda_fill(self->queue, pages, 1, LEN));
	child = fork_stopped();
	if (!child)
		_exit(!all_are(pages, 1, LEN));
	EXPECT_EQ(0, wda_fill(self->queue, pages, 2, LEN));
	EXPECT_TRUE(all_are(pages, 2, LEN));
	EXPECT_EQ(0, kill(child, SIGCONT));
	EXPECT_EQ(0, exit_status(child));
}

TEST_F(memory, only_a_shared_mapping_changes_its_file)
{
	int fd = scratch_file(LEN);
	uint8_t *shared = mmap(NULL, LEN, RW, MAP_SHARED, fd, 0), *read_back = untouched(LEN);
	uint8_t *private = mmap(NULL, LEN, RW, MAP_PRIVATE, fd, 0);

	/* The second round writes pages that writeback has made clean. */
	for (int byte = 1; byte <= 2; byte++) {
		ASSERT_EQ(0, wda_fill(self->queue, shared, byte, LEN));
		ASSERT_EQ(0, msync(shared, LEN, MS_SYNC));
	}
	ASSERT_EQ(0, wda_fill(self->queue, private, 9, LEN));
	EXPECT_TRUE(all_are(private, 9, LEN));
	ASSERT_EQ(0, munmap(shared, LEN));
	ASSERT_EQ(0, posix_fadvise(fd, 0, LEN, POSIX_FADV_DONTNEED));
	ASSERT_EQ(LEN, pread(fd, read_back, LEN, 0));
	EXPECT_TRUE(all_are(read_back, 2, LEN));
}

TEST_F(memory, an_address_that_is_mapped_anew_is_translated_anew)
{
	uint8_t *address = untouched(LEN), *moved = untouched(LEN);

	ASSERT_EQ(0, wda_fill(self->queue, address, 1, LEN));
	ASSERT_EQ(moved, mremap(address, LEN, LEN, MREMAP_MAYMOVE | MREMAP_FIXED, moved));
	ASSERT_EQ(address, mmap(address, LEN, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	ASSERT_EQ(0, wda_fill(self->queue, address, 2, LEN));
	EXPECT_TRUE(all_are(moved, 1, LEN));
	EXPECT_TRUE(all_are(address, 2, LEN));
}

TEST_F(memory, two_processes_have_their_own_bytes_at_one_address)
{
	uint8_t *address = untouched(LEN), *copy = untouched(LEN);
	pid_t child = fork();
	int wrong = 0;

	for (int round = 0; round < BY_TIER(10, 100); round++) {
		int byte = 2 * round + !child;

		wrong += wda_fill(self->queue, address, byte, LEN) ||
			 wda_copy(self->queue, copy, address, LEN) || !all_are(copy, byte, LEN) ||
			 strcmp(wda_last_device(), variant->device) != 0;
	}
	if (!child)
		_exit(wrong);
	EXPECT_EQ(0, wrong);
	EXPECT_EQ(0, exit_status(child));
}

TEST_F(driver, nothing_is_written_once_mprotect_returns)
{
	uint8_t *pages = untouched(LEN), *snapshot = untouched(LEN);
	static struct wda_job jobs[WDA_RING_ENTRIES];
	int interrupted = 0, wanted = BY_TIER(2, 20);

	for (int round = 0; round < 200 && interrupted < wanted; round++) {
		int faults = 0;

		ASSERT_EQ(0, mprotect(pages, LEN, RW));
		for (int i = 0; i < WDA_RING_ENTRIES; i++)
			wda_prep_fill(&jobs[i], pages, i, LEN);
		ASSERT_EQ(WDA_RING_ENTRIES, wda_submit(self->queue, jobs, WDA_RING_ENTRIES));
		ASSERT_EQ(0, wda_wait(self->queue, &jobs[0], -1));
		ASSERT_EQ(0, mprotect(pages, LEN, PROT_READ));
		memcpy(snapshot, pages, LEN);
		for (int i = 1; i < WDA_RING_ENTRIES; i++)
			faults += wda_wait(self->queue, &jobs[i], -1) == -EFAULT;
		ASSERT_EQ(0, memcmp(snapshot, pages, LEN));
		interrupted += !!faults;
	}
	EXPECT_EQ(wanted, interrupted);
}

struct userfaults {
	int fd;
	struct wda_queue *queue;
};

/* Has the device make each page, with a fault of its own on the way. */
static void *serve_userfaults(void *data)
{
	const struct userfaults *faults = data;
	struct uffd_msg message;

	while (read(faults->fd, &message, sizeof(message)) == sizeof(message)) {
		void *page = untouched(PAGE);

		MUST(!wda_fill(faults->queue, page, 5, PAGE));
		supply_page(faults->fd, (void *)(message.arg.pagefault.address & -PAGE), page);
	}
	return NULL;
}

TEST_F(driver, pages_come_from_a_userfaultfd_handler_that_uses_the_device)
{
	uint8_t *dst = untouched(20 * PAGE), *src;
	static struct userfaults faults;
	pthread_t server;

	src = missing_pages(20 * PAGE, 0, &faults.fd);
	faults.queue = wda_open(variant->device, 0);
	ASSERT_EQ(0, pthread_create(&server, NULL, serve_userfaults, &faults));
	ASSERT_EQ(0, wda_copy(self->queue, dst, src, 20 * PAGE));
	EXPECT_TRUE(all_are(dst, 5, 20 * PAGE));
}

TEST_F(driver, a_userfaultfd_for_user_mode_only_gives_a_fault)
{
	int fd;
	uint8_t *page = missing_pages(PAGE, UFFD_USER_MODE_ONLY, &fd);

	EXPECT_FAULT(wda_fill(self->queue, page, 1, PAGE), page, true);
}

TEST_F(driver, the_doorbell_is_out_of_a_job_s_reach)
{
	struct raw raw;

	need_devices(_metadata, "pci");
	raw_open(&raw, variant->device);
	if (!(raw.rings->control.features & WDA_FEATURE_MMIO_DOORBELL)) {
		EXPECT_EQ(0, wda_nop(self->queue));
		raw_open(&raw, PCI);
	}
	EXPECT_FAULT(wda_fill(self->queue, raw.doorbell, 1, 4), raw.doorbell, true);
}

static uint32_t bytes_of_code(void *code, uint8_t value, struct wda_queue *queue)
{
#ifdef __aarch64__
	/* mov w0, #value; ret */
	const uint32_t function[] = { 0x52800000 | value << 5, 0xd65f03c0 };
#else
	/* mov $value, %eax; ret */
	const uint8_t function[] = { 0xb8, value, 0, 0, 0, 0xc3 };
#endif

	MUST(!wda_copy(queue, code, function, sizeof(function)));
#ifdef __aarch64__
	__builtin___clear_cache(code, (char *)code + sizeof(function));
#endif
	return ((uint32_t (*)(void))code)();
}

TEST_F(memory, code_that_the_device_rewrites_is_what_runs)
{
	void *code = untouched(PAGE);

	ASSERT_EQ(0, mprotect(code, PAGE, RW | PROT_EXEC));
	EXPECT_EQ(1, bytes_of_code(code, 1, self->queue));
	EXPECT_EQ(2, bytes_of_code(code, 2, self->queue));
}

TEST_F(pointer, a_read_only_page_stops_a_write_there)
{
	uint8_t *pages = untouched(LEN), *protected = pages + 100 * PAGE;
	uint32_t crc = 0;

	ASSERT_EQ(0, wda_fill(self->queue, pages, 1, LEN));
	ASSERT_EQ(0, mprotect(protected, PAGE, PROT_READ));
	ASSERT_EQ(0, wda_crc32(self->queue, &crc, pages, LEN));
	EXPECT_FAULT(wda_fill(self->queue, pages, 2, LEN), protected, true);
	EXPECT_EQ(100 * PAGE, wda_last_result()->produced);
	EXPECT_TRUE(all_are(pages, 2, 100 * PAGE));
	EXPECT_TRUE(all_are(protected, 1, LEN - 100 * PAGE));
}

TEST_F(pointer, an_unmapped_page_stops_a_read_there)
{
	uint8_t *src = untouched(LEN), *dst = untouched(LEN), *hole = src + 70 * PAGE;

	ASSERT_EQ(0, munmap(hole, PAGE));
	EXPECT_FAULT(wda_copy(self->queue, dst, src, LEN), hole, false);
	EXPECT_EQ(70 * PAGE, wda_last_result()->consumed);
	EXPECT_NE(NULL, strstr(wda_last_error(), FORMATTED("read address %p", hole)));
	EXPECT_FAULT(wda_copy(self->queue, dst, hole + 9, 1), hole + 9, false);

	ASSERT_EQ(0, wda_copy(self->queue, dst, src, PAGE));
	ASSERT_EQ(0, munmap(src, PAGE));
	EXPECT_FAULT(wda_copy(self->queue, dst, src, PAGE), src, false);
}

TEST_F(pointer, a_mapping_ends_where_its_file_does)
{
	int fd = memfd_create("short", 0);
	uint8_t *pages = mmap(NULL, 4 * PAGE, RW, MAP_SHARED, fd, 0);

	ASSERT_EQ(0, ftruncate(fd, 4 * PAGE));
	ASSERT_EQ(0, wda_fill(self->queue, pages, 1, 4 * PAGE));
	ASSERT_EQ(0, ftruncate(fd, PAGE));
	EXPECT_FAULT(wda_fill(self->queue, pages, 1, 4 * PAGE), pages + PAGE, true);
}

TEST_F(pointer, wild_addresses_are_faults)
{
	static const uintptr_t wild[] = {
		0, 0xfee00000, 0x7ffffffff000, 0x800000000000, 1UL << 48, 1UL << 52,
		0xdead000000000000, 0xffff000000000000, 0xffff888000000000, 0xffffffff81000000,
		0xffffffffff600000, UINTPTR_MAX - 3,
	};
	uint8_t *page = untouched(PAGE);
	uint32_t crc = 0;

	for (size_t i = 0; i < ARRAY_SIZE(wild); i++) {
		void *address = (void *)wild[i];

		EXPECT_FAULT(wda_copy(self->queue, page, address, 64), address, false);
		EXPECT_FAULT(wda_fill(self->queue, address, 1, 64), address, true);
	}
	EXPECT_TRUE(all_are(page, 0, PAGE));
	EXPECT_FAULT(wda_crc32(self->queue, &crc, page, SIZE_MAX), page + PAGE, false);
	EXPECT_EQ(0, wda_fill(self->queue, page, 1, PAGE));
}

#ifdef __aarch64__
TEST_F(pointer, the_tag_of_a_pointer_is_ignored)
{
	uint8_t *src = random_bytes(LEN, 1), *dst = untouched(LEN);

	ASSERT_EQ(0, wda_copy(self->queue, tagged(dst, 0xff), tagged(src, 0x01), LEN));
	EXPECT_EQ(0, memcmp(dst, src, LEN));
	EXPECT_EQ(-EINVAL, wda_copy(self->queue, tagged(dst + 1, 2), tagged(dst, 3), 2));

	ASSERT_EQ(0, mprotect(dst + PAGE, PAGE, PROT_READ));
	EXPECT_FAULT(wda_fill(self->queue, tagged(dst, 0xff), 1, LEN), tagged(dst + PAGE, 0xff),
		     true);
}

/* A kernel that has fewer than 52 bits ignores the hint, and maps just below its own top. */
TEST_F(pointer, the_top_of_user_space_works)
{
	void *hint = (void *)((1UL << 52) - LEN);
	uint8_t *top = mmap(hint, LEN, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, top);
	ASSERT_EQ(0, wda_fill(self->queue, top, 1, LEN));
	EXPECT_TRUE(all_are(top, 1, LEN));
}
#else
TEST_F(pointer, a_pointer_with_a_tag_is_a_fault)
{
	uint8_t *page = untouched(PAGE);

	EXPECT_FAULT(wda_fill(self->queue, tagged(page, 1), 1, PAGE), tagged(page, 1), true);
	EXPECT_TRUE(all_are(page, 0, PAGE));
}
#endif

TEST_HARNESS_MAIN
