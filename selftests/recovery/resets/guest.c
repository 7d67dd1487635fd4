// SPDX-License-Identifier: MIT
/*
 * Tests resets, bus errors, surprise removal and system suspend from inside the guest.
 * resets.sh runs only the first test and the fixture "slot", unless ALL=1.
 * surprise_removal.sh runs the fixture "removal".
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>

#include "../../support/offload.h"
#include "../../support/work/work.h"
#include "slot.h"
#include "wd.h"

#define SOON_MS	10000
#define ENDED	(POLLERR | POLLHUP)

/* The destination is untouched, so the job needs page requests. */
static bool copy_is_right(struct wda_queue *queue, const char *device)
{
	static void *source;
	void *copy = untouched(64 * KIB);
	bool right;

	source = source ?: random_bytes(64 * KIB, 1);
	if (!queue || wda_copy(queue, copy, source, 64 * KIB)) {
		printf("# %s\n", wda_last_error());
		return false;
	}
	right = !strcmp(wda_last_device(), device) && !memcmp(copy, source, 64 * KIB);
	MUST(!munmap(copy, 64 * KIB));
	return right;
}

/* The core ends the queues in order, so all the older ones have ended when this returns. */
static void end_queues_by(void (*reset)(void))
{
	struct raw newest;

	raw_open(&newest, IN_SLOT);
	reset();
	MUST(raw_poll(&newest, SOON_MS) == ENDED && newest.rings->control.state == WDA_QUEUE_GONE);
	raw_close(&newest);
}

/* Waits until the device is not being reset, and checks it with a queue of its own. */
static bool device_recovers(void)
{
	struct wda_queue *queue = wda_open(IN_SLOT, 0);
	bool right = copy_is_right(queue, IN_SLOT);

	wda_close(queue);
	return right && !attribute(IN_SLOT, "isolate");
}

FIXTURE(reset) {};

FIXTURE_VARIANT(reset) {
	void (*reset)(void);
	const char *method;
};

FIXTURE_VARIANT_ADD(reset, pci_flr) { reset_openly };
FIXTURE_VARIANT_ADD(reset, pci_pm) { reset_openly, "pm" };
FIXTURE_VARIANT_ADD(reset, pci_bus) { reset_openly, "bus" };
FIXTURE_VARIANT_ADD(reset, pci_subordinate) { reset_from_bridge };
FIXTURE_VARIANT_ADD(reset, pci_nonfatal_error) { inject_nonfatal_error };
FIXTURE_VARIANT_ADD(reset, pci_fatal_error) { inject_fatal_error };
FIXTURE_VARIANT_ADD(reset, pci_bridge_error) { inject_error_in_bridge };
FIXTURE_VARIANT_ADD(reset, pci_suspend) { suspend_devices };
FIXTURE_VARIANT_ADD(reset, pci_suspend_d3) { suspend_to_d3 };
FIXTURE_VARIANT_ADD(reset, pci_secret_flr) { reset_function_secretly };
FIXTURE_VARIANT_ADD(reset, pci_secret_bus) { reset_bus_secretly };
FIXTURE_VARIANT_ADD(reset, pci_secret_bus_then_flr) { reset_bus_secretly_and_then_openly };
FIXTURE_VARIANT_ADD(reset, pci_secret_d3) { power_down_secretly };
FIXTURE_VARIANT_ADD(reset, pci_bus_master_off) { interrupt_bus_mastering };

/*
 * To check the method "bus", Linux detaches and attaches every PASID. Its SMMUv3 driver then warns
 * if a process has exited and is not yet unbound. An announced reset unbinds them all.
 */
static void unbind_earlier_tests(void)
{
	set_reset_method("flr");
	if (ON_ARM64)
		reset_openly();
}

FIXTURE_SETUP(reset)
{
	unbind_earlier_tests();
	set_reset_method(variant->method ?: "flr");
}

FIXTURE_TEARDOWN(reset)
{
	EXPECT_TRUE(device_recovers());
}

TEST_F(reset, a_job_fails_and_its_queue_and_an_idle_one_work_again)
{
	struct wda_queue *idle = wda_open(IN_SLOT, 0), *busy = wda_open(IN_SLOT, WDA_OPEN_SLEEP);
	long long jobs, faults;
	struct wda_job job;

	ASSERT_TRUE(copy_is_right(idle, IN_SLOT));
	jobs = attribute(IN_SLOT, "stats/jobs");
	faults = attribute(IN_SLOT, "stats/faults");
	wda_prep_crc32(&job, 0, untouched(1024 * GIB), 1024 * GIB);
	ASSERT_EQ(1, wda_submit(busy, &job, 1));
	ASSERT_TRUE(EVENTUALLY(attribute(IN_SLOT, "stats/faults") > faults));

	end_queues_by(variant->reset);
	EXPECT_EQ(jobs, attribute(IN_SLOT, "stats/jobs"));
	ASSERT_EQ(-ENODEV, wda_wait(busy, &job, 0));
	EXPECT_NE(NULL, strstr(wda_last_error(), "was reset"));
	EXPECT_TRUE(copy_is_right(idle, IN_SLOT));
	EXPECT_TRUE(copy_is_right(busy, IN_SLOT));
}

TEST_F(reset, all_forms_of_work_end_and_run_again)
{
	static volatile uint64_t counter;
	struct work works[FORMS];
	uint64_t at_reset;
	struct raw raw;

	raw_open(&raw, IN_SLOT);
	raw_start_counting(&raw, &counter);
	for (int i = 0; i < FORMS; i++) {
		ASSERT_EQ(0, work_open(&works[i], forms[i], IN_SLOT));
		work_set_going(&works[i]);
	}
	end_queues_by(variant->reset);
	at_reset = counter;
	for (int i = 0; i < FORMS; i++) {
		/* The reset may come between two jobs. */
		if (forms[i] != &as_job || !work_ends_right(&works[i]))
			EXPECT_EQ(-ENODEV, work_wait(&works[i], SOON_MS));
		work_close(&works[i]);
		EXPECT_TRUE(work_succeeds(forms[i], IN_SLOT));
	}
	EXPECT_EQ(at_reset, counter);
}

TEST_F(reset, a_device_with_no_queue_works_for_the_next_one_at_once)
{
	ASSERT_TRUE(all_queues_are_free(IN_SLOT));
	variant->reset();
}

/* The device must not keep a translation that was invalidated while it could not listen. */
TEST_F(reset, a_page_that_is_replaced_meanwhile_is_not_used_again)
{
	struct wda_queue *queue = wda_open(IN_SLOT, 0);
	uint8_t *page = untouched(PAGE);

	ASSERT_EQ(0, wda_fill(queue, page, 1, PAGE));
	end_queues_by(variant->reset);
	ASSERT_EQ(0, madvise(page, PAGE, MADV_DONTNEED));
	ASSERT_EQ(0, wda_fill(queue, page + 1, 2, PAGE - 1));
	EXPECT_TRUE(!page[0] && all_are(page + 1, 2, PAGE - 1));
}

/* Returns the destination of a copy that waits for @late. */
static uint8_t *wait_for_page(struct wda_queue *queue, struct wda_job *job, struct late_page *late)
{
	uint8_t *dst = memset(untouched(PAGE), 0, PAGE);

	late_page_create(late);
	wda_prep_copy(job, dst, late->page, PAGE);
	MUST(wda_submit(queue, job, 1) == 1);
	late_page_await_read(late);
	return dst;
}

/* The page comes while the same address space has new page requests. */
TEST_F(reset, a_page_that_is_late_delays_nothing_and_does_no_harm)
{
	struct wda_queue *queue = wda_open(IN_SLOT, 0);
	uint8_t *fresh = untouched(8 * MIB), *dst;
	struct late_page late;
	struct wda_job job;

	dst = wait_for_page(queue, &job, &late);
	end_queues_by(variant->reset);
	ASSERT_EQ(-ENODEV, wda_wait(queue, &job, 0));
	EXPECT_EQ(0, IN_CHILD(!device_recovers()));

	wda_prep_fill(&job, fresh, 7, 8 * MIB);
	ASSERT_EQ(1, wda_submit(queue, &job, 1));
	late_page_release(&late);
	EXPECT_EQ(0, wda_wait(queue, &job, PATIENCE_MS));
	EXPECT_TRUE(all_are(late.page, 5, PAGE) && all_are(fresh, 7, 8 * MIB));
	EXPECT_TRUE(all_are(dst, 0, PAGE));
	late_page_destroy(&late);
}

/* Each job is a copy to new pages. It may fail, but only with the error of a reset. */
static int run_jobs_until_one_fails(atomic_long *right)
{
	struct wda_queue *queue = wda_open(IN_SLOT, WDA_OPEN_SLEEP);
	uint8_t *source = random_bytes(256 * KIB, getpid()), *copy = untouched(256 * KIB);
	int err = 0;

	MUST(queue);
	for (int i = 0; i < 8 && !(err = wda_copy(queue, copy, source, 256 * KIB)); i++) {
		MUST(!memcmp(copy, source, 256 * KIB) && !madvise(copy, 256 * KIB, MADV_DONTNEED));
		++*right;
	}
	return err && (err != -ENODEV || !strstr(wda_last_error(), "was reset"));
}

TEST_F(reset, processes_may_start_work_and_exit_at_any_moment)
{
	struct {
		atomic_long right;
		atomic_bool enough;
	} *shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t parents[3];

	for (size_t i = 0; i < ARRAY_SIZE(parents); i++) {
		parents[i] = fork_tied();
		if (parents[i])
			continue;
		while (!shared->enough)
			MUST(!IN_CHILD(run_jobs_until_one_fails(&shared->right)));
		_exit(0);
	}
	for (int round = 0; round < 4; round++) {
		long before = shared->right;

		ASSERT_TRUE(EVENTUALLY(shared->right > before + 8));
		end_queues_by(variant->reset);
	}
	shared->enough = true;
	for (size_t i = 0; i < ARRAY_SIZE(parents); i++)
		EXPECT_EQ(0, exit_status(parents[i]));
}

FIXTURE(slot) {};
ONCE_ON(slot, pci_and_soft);

FIXTURE_SETUP(slot)
{
	set_reset_method("flr");
}

FIXTURE_TEARDOWN(slot)
{
	EXPECT_TRUE(device_recovers());
}

TEST_F(slot, a_correctable_error_disturbs_no_job)
{
	struct work work;

	ASSERT_EQ(0, work_open(&work, &as_job, IN_SLOT));
	work_set_going(&work);
	inject_correctable_error();
	EXPECT_TRUE(work_goes_on(&work) && work_ends_right(&work));
}

TEST_F(slot, a_reset_disturbs_no_job_of_another_device)
{
	struct work work;

	ASSERT_EQ(0, work_open(&work, &as_job, PCI));
	work_set_going(&work);
	end_queues_by(reset_openly);
	EXPECT_TRUE(work_goes_on(&work) && work_ends_right(&work));
}

TEST_F(slot, work_on_the_software_device_goes_on_after_suspend)
{
	struct wda_queue *idle = wda_open(SOFT, 0);
	int count = BY_TIER(1, FORMS);
	struct work works[FORMS];

	for (int i = 0; i < count; i++) {
		ASSERT_EQ(0, work_open(&works[i], forms[i], SOFT));
		work_set_going(&works[i]);
	}
	suspend_to_d3();
	for (int i = 0; i < count; i++)
		EXPECT_TRUE(work_goes_on(&works[i]) && work_ends_right(&works[i]));
	EXPECT_TRUE(copy_is_right(idle, SOFT));
}

static void hold_in_reset(void)
{
	hold_bus_in_reset(true);
}

static void *release_reset_soon(void *unused)
{
	usleep(300000);
	hold_bus_in_reset(false);
	return NULL;
}

TEST_F(slot, a_reset_disables_sva_and_an_open_waits_until_it_is_restored)
{
	struct wda_queue *idle = wda_open(IN_SLOT, 0);
	long long jobs = attribute(IN_SLOT, "stats/jobs");
	pthread_t thread;

	end_queues_by(hold_in_reset);
	EXPECT_EQ(0, sva_capabilities_enabled());
	EXPECT_EQ(jobs, attribute(IN_SLOT, "stats/jobs"));
	EXPECT_TRUE(open_node(IN_SLOT) < 0 && errno == EAGAIN);
	MUST(!pthread_create(&thread, NULL, release_reset_soon, NULL));
	EXPECT_TRUE(copy_is_right(idle, IN_SLOT));
	MUST(!pthread_join(thread, NULL));
	EXPECT_EQ(ON_ARM64 ? 2 : 3, sva_capabilities_enabled());
}

FIXTURE(slow) {};
ONCE_ON(slow, pci_and_soft);

FIXTURE_SETUP(slow)
{
	unbind_earlier_tests();
}

FIXTURE_TEARDOWN(slow)
{
	EXPECT_TRUE(device_recovers());
}

TEST_F(slow, every_form_of_work_that_was_idle_runs_again)
{
	struct work works[FORMS];

	for (int i = 0; i < FORMS; i++) {
		ASSERT_EQ(0, work_open(&works[i], forms[i], IN_SLOT));
		work_set_going(&works[i]);
		ASSERT_TRUE(work_ends_right(&works[i]));
	}
	end_queues_by(reset_openly);
	for (int i = 0; i < FORMS; i++) {
		work_set_going(&works[i]);
		EXPECT_TRUE(work_ends_right(&works[i]));
	}
}

/* The error is EAGAIN, as for a full queue, but waiting would not help. */
TEST_F(slow, a_call_fails_if_its_queue_cannot_be_opened_again)
{
	struct wda_queue *idle = wda_open(SOFT, 0);

	MUST(idle && !set_setting(SOFT, "isolate", "1") && !set_setting(SOFT, "isolate", "0"));
	MUST(EVENTUALLY(number_in("/proc/self/status", "Threads:") == 1));
	cgroup_create();
	cgroup_enter();
	MUST(!write_text("1", CGROUP "/pids.max"));
	EXPECT_EQ(-EAGAIN, wda_nop(idle));
	MUST(!write_text("max", CGROUP "/pids.max"));
	EXPECT_TRUE(copy_is_right(idle, SOFT));
	MUST(!write_text("0", "/sys/fs/cgroup/cgroup.procs"));
	cgroup_remove();
}

TEST_F(slow, a_stream_fails_until_it_begins_again)
{
	struct wda_queue *queue = wda_open(IN_SLOT, 0);
	struct wda_stream *stream = wda_stream_open(queue, WDA_OP_DEFLATE);
	uint8_t *text = text_bytes(PAGE, 1), *out = untouched(2 * PAGE);
	struct wda_job job;

	wda_prep_deflate(&job, stream, WDA_F_FIRST, out, 2 * PAGE, text, PAGE, 0);
	ASSERT_EQ(0, wda_run(queue, &job));
	end_queues_by(reset_openly);
	wda_prep_deflate(&job, stream, WDA_F_LAST, out, 2 * PAGE, text, PAGE, 0);
	EXPECT_EQ(-EPROTO, wda_run(queue, &job));
	EXPECT_NE(NULL, strstr(wda_last_error(), "was reset"));
	wda_prep_deflate(&job, stream, WDA_F_FIRST | WDA_F_LAST, out, 2 * PAGE, text, PAGE, 0);
	ASSERT_EQ(0, wda_run(queue, &job));
	EXPECT_TRUE(zlib_inflates_to(out, job.result.produced, text, PAGE));
}

TEST_F(slow, a_late_page_of_the_software_device_does_not_prevent_suspend)
{
	struct wda_queue *queue = wda_open(SOFT, 0);
	struct late_page late;
	struct wda_job job;
	uint8_t *dst = wait_for_page(queue, &job, &late);

	suspend_to_d3();
	late_page_release(&late);
	EXPECT_EQ(0, wda_wait(queue, &job, PATIENCE_MS));
	EXPECT_TRUE(all_are(dst, 5, PAGE));
	late_page_destroy(&late);
}

/* To check that method, Linux detaches every PASID for a moment, and does not tell the driver. */
TEST_F(slow, a_job_on_a_late_page_ends_after_a_change_of_the_reset_method)
{
	struct wda_queue *queue = wda_open(IN_SLOT, 0);
	struct late_page late;
	struct wda_job job;
	uint8_t *dst = wait_for_page(queue, &job, &late);

	set_reset_method("bus");
	late_page_release(&late);
	/* An SMMU's driver also turns ATS off for that moment, which ends the device's queues. */
	EXPECT_EQ(ON_ARM64 ? -ENODEV : 0, wda_wait(queue, &job, PATIENCE_MS));
	EXPECT_TRUE(all_are(dst, ON_ARM64 ? 0 : 5, PAGE));
	late_page_destroy(&late);
}

TEST_F(slow, the_libraries_explain_a_reset_that_does_not_end)
{
	struct wda_queue *idle = wda_open(IN_SLOT, 0);
	struct uacce_dev *dev = wd_get_named_dev(IN_SLOT);
	uint8_t byte;
	pid_t child;

	end_queues_by(hold_in_reset);
	child = fork_tied();
	if (!child)
		_exit(wd_request_ctx(dev) || errno != EAGAIN ||
		      !strstr(wd_last_error(), IN_SLOT ": it is still being reset"));
	EXPECT_EQ(-ENODEV, wda_fill(idle, &byte, 1, 1));
	EXPECT_NE(NULL, strstr(wda_last_error(), IN_SLOT ": it is still being reset"));
	EXPECT_EQ(0, exit_status(child));
	hold_bus_in_reset(false);
	EXPECT_TRUE(copy_is_right(idle, IN_SLOT));
}

static void cut_power(void)
{
	set_slot_power(false);
}

static void end_queues_by_cutting_power(void)
{
	end_queues_by(cut_power);
}

static bool is_refused_as_out_of_service(void)
{
	return !wda_open(IN_SLOT, 0) && errno == ENODEV &&
	       strstr(wda_last_error(), "out of service") && attribute(IN_SLOT, "isolate");
}

TEST_F(slow, a_dead_device_is_isolated_until_it_is_repaired)
{
	check_removal(IN_SLOT, end_queues_by_cutting_power);
	EXPECT_TRUE(is_refused_as_out_of_service());
	EXPECT_TRUE(copy_is_right(wda_open(NULL, 0), PCI));
	ASSERT_EQ(0, set_setting(IN_SLOT, "isolate", "0"));
	EXPECT_TRUE(is_refused_as_out_of_service());
	set_slot_power(true);
	ASSERT_EQ(0, set_setting(IN_SLOT, "isolate", "0"));
}

/* Linux itself waits for a minute after its reset. */
TEST_F(slow, a_device_that_is_dead_after_an_error_is_isolated)
{
	cut_power();
	inject_error_in_bridge();
	for (int seconds = 0; !attribute(IN_SLOT, "isolate"); seconds++)
		MUST(seconds < 120 && !sleep(1));
	set_slot_power(true);
	ASSERT_EQ(0, set_setting(IN_SLOT, "isolate", "0"));
}

TEST_F(slow, a_device_that_is_away_for_a_moment_is_not_isolated)
{
	end_queues_by_cutting_power();
	set_slot_power(true);
}

FIXTURE(removal) {};
ONCE_ON(removal, pci);

FIXTURE_SETUP(removal) {}

FIXTURE_TEARDOWN(removal)
{
	EXPECT_TRUE(device_recovers());
}

TEST_F(removal, the_driver_may_be_unbound_during_a_recovery)
{
	end_queues_by(hold_in_reset);
	bind_driver(false);
	hold_bus_in_reset(false);
	EXPECT_NE(0, access("/dev/uacce/" IN_SLOT, F_OK));
	pull_out();
	plug_in();
}

TEST_F(removal, surprise_removal_ends_all_work_and_the_next_device_serves_an_idle_queue)
{
	struct wda_queue *idle = wda_open(IN_SLOT, 0);

	check_removal(IN_SLOT, pull_out);
	EXPECT_NE(0, access("/dev/uacce/" IN_SLOT, F_OK));
	plug_in();
	EXPECT_TRUE(copy_is_right(idle, IN_SLOT));
}

TEST_F(removal, a_page_that_is_late_does_not_delay_surprise_removal)
{
	struct wda_queue *queue = wda_open(IN_SLOT, 0);
	struct late_page late;
	struct wda_job job;
	uint8_t *dst = wait_for_page(queue, &job, &late);

	pull_out();
	EXPECT_EQ(-ENODEV, wda_wait(queue, &job, 0));
	late_page_release(&late);
	EXPECT_TRUE(all_are(late.page, 5, PAGE) && all_are(dst, 0, PAGE));
	late_page_destroy(&late);
	plug_in();
}

TEST_HARNESS_MAIN
