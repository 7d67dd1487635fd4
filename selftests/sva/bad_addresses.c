// SPDX-License-Identifier: MIT
/*
 * Tests jobs, threads and programs on memory that they must not reach, and on pages that come late
 * or never.
 */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "../support/offload.h"
#include "../support/work/work.h"
#include "uapi/warpdrive.h"

#define RW	(PROT_READ | PROT_WRITE)
#define WORDS	16UL	/* bytes: two of them, so that the last address wraps */
#define PRINTK	"/proc/sys/kernel/printk"

WORK_FIXTURE(code, AS_CODE);
WORK_FIXTURE(wild, AS_CODE);
AND_ON_LOCAL_AS_CODE(wild);
WORK_FIXTURE(any, IN_EVERY_FORM);
PLAIN_FIXTURE(plain);

#define ASSERT_FAULT(dst, src, address) do {						\
	ASSERT_OUTCOME(-EFAULT, &self->work, work_copy(&self->work, dst, src, WORDS));	\
	ASSERT_EQ((void *)(address), work_fault_address(&self->work));			\
} while (0)

TEST_F(wild, wild_addresses_are_faults)
{
	static const uintptr_t wild[] = {
		0, 0xfee00000, 0x7ffffffff000, 0x800000000000, 1UL << 48, 1UL << 52,
		0xdead000000000000, 0xffff000000000000, 0xffff888000000000, 0xffffffff81000000,
		0xffffffffff600000, UINTPTR_MAX - 7,
	};
	uint8_t *page = untouched(PAGE);

	for (size_t i = 0; i < ARRAY_SIZE(wild); i++) {
		ASSERT_FAULT(page, (void *)wild[i], wild[i]);
		ASSERT_FAULT((void *)wild[i], page, wild[i]);
	}
	EXPECT_TRUE(all_are(page, 0, PAGE));
}

#ifdef __aarch64__
TEST_F(wild, the_tag_of_a_pointer_is_ignored)
{
	uint8_t *src = random_bytes(PAGE, 1), *dst = untouched(PAGE);
	struct work *work = &self->work;

	ASSERT_OUTCOME(0, work, work_copy(work, tagged(dst, 0xff), tagged(src, 1), PAGE));
	EXPECT_EQ(0, memcmp(dst, src, PAGE));
	ASSERT_FAULT(tagged(dst + PAGE, 2), src, tagged(dst + PAGE, 2));
}
#endif

TEST_F(code, a_device_s_registers_are_out_of_reach)
{
	uint8_t *page = untouched(PAGE);
	struct raw raw;

	need_devices(_metadata, "pci");
	raw_open(&raw, PCI);
	*raw.doorbell = 1;
	ASSERT_FAULT(page, raw.doorbell, raw.doorbell);
	ASSERT_FAULT(raw.doorbell, page, raw.doorbell);
}

/* The CPU can use @odd. The work gets what the CPU would, or a fault and nothing at all. */
static void check_all_or_nothing(struct __test_metadata *_metadata, struct work *work, uint8_t *odd)
{
	uint8_t *plain = untouched(PAGE);
	int err;

	memset(odd, 1, WORDS);
	err = work_copy(work, plain, odd, WORDS);
	ASSERT_OUTCOME(true, work, !err || (err == -EFAULT && work_fault_address(work) == odd));
	ASSERT_TRUE(all_are(plain, err ? 0 : 1, WORDS) && all_are(plain + WORDS, 0, WORDS));

	err = work_copy(work, odd, memset(plain, 2, PAGE), WORDS);
	ASSERT_OUTCOME(true, work, !err || (err == -EFAULT && work_fault_address(work) == odd));
	ASSERT_TRUE(all_are(odd, err ? 1 : 2, WORDS) && all_are(odd + WORDS, 0, WORDS));

	work_set_going(work);
	ASSERT_TRUE(work_ends_right(work));
}

TEST_F(any, secret_memory_is_all_or_nothing)
{
	int fd = (int)syscall(SYS_memfd_secret, 0);

	ASSERT_EQ(0, ftruncate(fd, PAGE));
	check_all_or_nothing(_metadata, &self->work, mmap(NULL, PAGE, RW, MAP_SHARED, fd, 0));
}

TEST_F(any, memory_at_the_address_of_interrupts_is_all_or_nothing)
{
	check_all_or_nothing(_metadata, &self->work,
			     mmap((void *)0xfee00000, PAGE, RW,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0));
}

TEST_F(any, the_rings_of_the_same_queue_are_all_or_nothing)
{
	const char *offset = FORMATTED("rw-s %08zx ", UACCE_QFRT_DUS * PAGE);
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[256];
	int found = 0;

	MUST(maps);
	work_set_going(&self->work);
	ASSERT_EQ(0, work_finish(&self->work));
	while (fgets(line, sizeof(line), maps)) {
		struct wda_rings *rings = (void *)strtoul(line, NULL, 16);

		if (!strstr(line, variant->device) || !strstr(line, offset))
			continue;
		check_all_or_nothing(_metadata, &self->work, (void *)&rings->control.reserved4[1]);
		found++;
	}
	fclose(maps);
	EXPECT_LT(0, found);
}

/* Returns the page that the work waits for. */
static void *await_userfault(int uffd)
{
	struct pollfd asked = { .fd = uffd, .events = POLLIN };
	struct uffd_msg message;

	MUST(poll(&asked, 1, PATIENCE_MS) == 1);
	MUST(read(uffd, &message, sizeof(message)) == sizeof(message));
	return (void *)(uintptr_t)(message.arg.pagefault.address & -PAGE);
}

TEST_F(code, pages_that_userfaultfd_supplies_late_give_the_right_result)
{
	uint8_t *original = random_bytes(4 * PAGE, 1), *pages;
	struct work *work = &self->work;
	int uffd;

	pages = missing_pages(4 * PAGE, O_NONBLOCK, &uffd);
	ASSERT_OUTCOME(0, work, work_start(work, pages + 2 * PAGE, pages, 2 * PAGE, 3));
	for (int i = 0; i < 4; i++) {
		uint8_t *page = await_userfault(uffd);

		ASSERT_OUTCOME(-ETIMEDOUT, work, work_wait(work, 0));
		supply_page(uffd, page, original + (page - pages));
	}
	ASSERT_OUTCOME(0, work, work_wait(work, PATIENCE_MS));
	EXPECT_TRUE(work_is_right(work, original));
}

TEST_F(code, a_userfaultfd_for_user_mode_only_gives_a_fault)
{
	int uffd;
	uint8_t *page = missing_pages(PAGE, UFFD_USER_MODE_ONLY, &uffd);

	ASSERT_FAULT(page, untouched(PAGE), page);
}

TEST_F(any, a_write_waits_while_userfaultfd_protects_its_page)
{
	uint8_t *original = random_bytes(PAGE, 1), *pages, *snapshot = untouched(2 * PAGE);
	struct uffdio_register range = { .mode = UFFDIO_REGISTER_MODE_WP };
	struct uffdio_writeprotect protect = { .mode = UFFDIO_WRITEPROTECT_MODE_WP };
	struct work *work = &self->work;
	int uffd;

	missing_pages(PAGE, O_NONBLOCK, &uffd);
	pages = memcpy(untouched(2 * PAGE), original, PAGE);
	range.range = (struct uffdio_range){ (uintptr_t)pages, 2 * PAGE };
	protect.range = range.range;
	ASSERT_EQ(0, ioctl(uffd, UFFDIO_REGISTER, &range));
	ASSERT_OUTCOME(0, work, work_start(work, pages + PAGE, pages, PAGE, ENDLESS));
	ASSERT_TRUE(work_goes_on(work));

	ASSERT_EQ(0, ioctl(uffd, UFFDIO_WRITEPROTECT, &protect));
	memcpy(snapshot, pages, 2 * PAGE);
	await_userfault(uffd);
	EXPECT_EQ(0, memcmp(snapshot, pages, 2 * PAGE));
	protect.mode = 0;
	ASSERT_EQ(0, ioctl(uffd, UFFDIO_WRITEPROTECT, &protect));
	ASSERT_OUTCOME(true, work, work_goes_on(work));
	ASSERT_OUTCOME(0, work, work_finish(work));
	EXPECT_TRUE(work_is_right(work, original));
}

TEST_F(any, a_cancel_does_not_wait_for_userfaultfd)
{
	struct work *work = &self->work;
	uint8_t *dst = untouched(PAGE), *src;
	int uffd;

	src = missing_pages(PAGE, O_NONBLOCK, &uffd);
	ASSERT_OUTCOME(0, work, work_start(work, dst, src, PAGE, 1));
	await_userfault(uffd);
	EXPECT_EQ(0, IN_CHILD(!work_succeeds(variant->form, variant->device)));
	ASSERT_OUTCOME(-ECANCELED, work, work_cancel(work));

	supply_page(uffd, src, random_bytes(PAGE, 1));
	work_set_going(work);
	EXPECT_TRUE(work_ends_right(work));
	EXPECT_TRUE(all_are(dst, 0, PAGE));
}

TEST_F(plain, a_cancel_of_a_job_s_thread_does_not_wait_for_userfaultfd)
{
	struct wda_thread *thread;
	struct wda_job job;
	int uffd;

	wda_prep_crc32(&job, 0, missing_pages(PAGE, O_NONBLOCK, &uffd), PAGE);
	thread = wda_thread_create_job(variant->device, &job);
	ASSERT_EQ(0, wda_thread_start(thread));
	await_userfault(uffd);
	ASSERT_EQ(0, wda_thread_cancel(thread));
	EXPECT_EQ(-ECANCELED, wda_thread_timed_join(thread, NULL, PATIENCE_MS));
}

TEST_F(any, a_kill_does_not_wait_for_userfaultfd)
{
	long long queues = attribute(variant->device, "available_instances");
	pid_t owner = fork_tied();
	struct work work;
	int uffd;

	if (!owner) {
		MUST(!work_open(&work, variant->form, variant->device));
		work_set_going(&work);
		MUST(!work_finish(&work));
		MUST(!work_start(&work, untouched(PAGE), missing_pages(PAGE, O_NONBLOCK, &uffd),
				 PAGE, 1));
		await_userfault(uffd);
		raise(SIGKILL);
	}
	EXPECT_EQ(128 + SIGKILL, exit_status(owner));
	EXPECT_TRUE(EVENTUALLY(attribute(variant->device, "available_instances") == queues));
}

/* Before Linux 6.12, a stuck owner can map nothing, so the work gets under way first. */
static void head_for(struct work *work, void *dst, struct late_page *late)
{
	work->paused = true;
	MUST(!work_start(work, dst, late->page, PAGE, 1));
	MUST(EVENTUALLY(work->alive));
	work->paused = false;
}

TEST_F(code, a_cancel_does_not_wait_for_fuse)
{
	uint8_t *dst = memset(untouched(PAGE), 0, PAGE);
	struct work *work = &self->work;
	struct late_page late;

	late_page_create(&late);
	head_for(work, dst, &late);
	late_page_await_read(&late);
	ASSERT_OUTCOME(-ECANCELED, work, work_cancel(work));
	late_page_release(&late);
	EXPECT_TRUE(all_are(late.page, 5, PAGE));
	work_set_going(work);
	EXPECT_TRUE(work_ends_right(work));
	EXPECT_TRUE(all_are(dst, 0, PAGE));
	late_page_destroy(&late);
}

TEST_F(code, others_run_on_and_a_kill_does_not_wait_for_fuse)
{
	struct late_page late;
	struct work work;
	pid_t owner;

	late_page_create(&late);
	owner = fork_tied();
	if (!owner) {
		MUST(!work_open(&work, variant->form, variant->device));
		head_for(&work, untouched(PAGE), &late);
		_exit(work_wait(&work, PATIENCE_MS));
	}
	late_page_await_read(&late);
	EXPECT_EQ(0, IN_CHILD(!work_succeeds(variant->form, variant->device)));
	ASSERT_EQ(0, kill(owner, SIGKILL));
	EXPECT_EQ(128 + SIGKILL, exit_status(owner));
	work_close(&self->work);
	EXPECT_TRUE(all_queues_are_free(variant->device));
	late_page_destroy(&late);
}

FIXTURE(oom) {
	long long loglevel;
};

IN_EVERY_FORM(oom);

/* The killer's report has a call trace, which would pass for a warning on the console. */
FIXTURE_SETUP(oom)
{
	self->loglevel = number_in(PRINTK, "");
	ASSERT_EQ(0, write_text("3", PRINTK));
	cgroup_create();
}

FIXTURE_TEARDOWN_PARENT(oom)
{
	cgroup_remove();
	EXPECT_EQ(0, write_text(FORMATTED("%lld", self->loglevel), PRINTK));
	EXPECT_TRUE(all_queues_are_free(variant->device));
}

/* Has the device fault in @len bytes, with far less to spare. Returns 0 for the right result. */
static int copy_short_of_memory(const struct form *form, const char *device, size_t len)
{
	uint8_t *src = memset(untouched(len), 1, len), *dst = untouched(len);
	struct work work;
	char limit[32];

	MUST(!work_open(&work, form, device));
	work_set_going(&work);
	MUST(!work_finish(&work));
	cgroup_enter();
	snprintf(limit, sizeof(limit), "%llu", number_in(CGROUP "/memory.current", "") + len / 4);
	MUST(!write_text("0", CGROUP "/memory.swap.max"));
	MUST(!write_text(limit, CGROUP "/memory.max"));
	return -work_copy(&work, dst, src, len) ?: !all_are(dst, 1, len);
}

TEST_F(oom, the_owner_pays_for_the_device_s_faults_and_is_killed)
{
	int status = IN_CHILD(copy_short_of_memory(variant->form, variant->device, 256 * PAGE));

	/* The fault's status may reach it just before the signal does. */
	EXPECT_TRUE(status == 128 + SIGKILL || status == EFAULT) TH_LOG("status %d", status);
	EXPECT_LT(0, number_in(CGROUP "/memory.events", "oom_kill"));
}

TEST_HARNESS_MAIN
