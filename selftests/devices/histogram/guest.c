// SPDX-License-Identifier: MIT
/* Tests what the histogram sample's own test leaves out. histogram.sh supplies the devices. */
#include <fcntl.h>
#include <signal.h>
#include <time.h>

#include "../../../samples/histogram/adapter/histogram.h"
#include "../../support/harness.h"
#include "../../support/support.h"

#define IN_QEMU		"histogram-0"
#define VERILOG		"histogram-1"

static uint64_t bins[HISTOGRAM_BINS];

/* At the same address in every process. */
static bool counts(const char *device, int byte)
{
	static uint8_t page[MAX_PAGE];
	struct histogram unit;
	int err;

	MUST(!histogram_open(&unit, device));
	histogram_start(&unit, memset(page, byte, PAGE), PAGE, bins);
	err = histogram_wait(&unit);
	histogram_close(&unit);
	return !err && bins[byte] == PAGE;
}

/* Returns once the job is under way. It would take hours. */
static void start_endless_job(struct histogram *unit, const char *device)
{
	const size_t size = 1024 * GIB;
	void *zeros = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	long long before = attribute(device, "stats/bytes");

	MUST(zeros != MAP_FAILED && !histogram_open(unit, device));
	histogram_start(unit, zeros, size, bins);
	MUST(EVENTUALLY(attribute(device, "stats/bytes") > before));
}

static char *output_of(const char *command, const char *device)
{
	static char text[4096];
	FILE *pipe = popen(FORMATTED("wd %s | grep -A2 '^%s '", command, device), "r");

	MUST(pipe);
	text[fread(text, 1, sizeof(text) - 1, pipe)] = 0;
	MUST(!pclose(pipe));
	return text;
}

FIXTURE(sample) {};
FIXTURE_VARIANT(sample) { const char *device; };
FIXTURE_VARIANT_ADD(sample, in_qemu) { .device = IN_QEMU };
FIXTURE_VARIANT_ADD(sample, verilog) { .device = VERILOG };
FIXTURE_SETUP(sample) {}
FIXTURE_TEARDOWN(sample) {}

TEST_F(sample, wd_list_and_wd_top_show_the_device_and_its_process)
{
	struct histogram unit;
	char *text;

	start_endless_job(&unit, variant->device);
	text = strtok(output_of("list", variant->device), "\n");
	EXPECT_NE(NULL, strstr(text, HISTOGRAM_API));
	EXPECT_NE(NULL, strstr(text, "  histogram"));

	text = output_of("top --once", variant->device);
	EXPECT_NE(NULL, strstr(text, "workers 1  queues 1/16"));
	EXPECT_NE(NULL, strstr(text, FORMATTED("\n%7d      1 ", getpid())));
	EXPECT_TRUE(EVENTUALLY(fdinfo_number(wd_ctx_get_fd(unit.queue), "wd-time-ns:") > 0));
}

TEST_F(sample, the_interrupt_ends_a_wait)
{
	struct histogram unit;
	struct pollfd wait = { .events = POLLIN };
	time_t before = time(NULL);

	ASSERT_EQ(0, histogram_open(&unit, variant->device));
	wait.fd = wd_ctx_get_fd(unit.queue);
	histogram_start(&unit, untouched(MIB), MIB, bins);
	/* A poll looks once more when its time is up. */
	EXPECT_EQ(1, poll(&wait, 1, 100000));
	EXPECT_GT(before + 99, time(NULL));
}

TEST_F(sample, a_process_can_exit_in_mid_job_and_the_next_sees_its_own_memory)
{
	struct histogram unit;

	for (int byte = 1; byte <= 3; byte++) {
		EXPECT_EQ(0, IN_CHILD((start_endless_job(&unit, variant->device), 0)));
		EXPECT_EQ(0, IN_CHILD(!counts(variant->device, byte)));
	}
}

/* Forked beforehand, since the stuck process can neither fork nor map. */
static pid_t bystander(const char *device)
{
	pid_t child = fork_stopped();

	if (child)
		return child;
	/* The pause gives the first binding time to be taken down, or to be put off. */
	MUST(!IN_CHILD(!counts(device, 1)));
	usleep(150000);
	_exit(IN_CHILD(!counts(device, 2)));
}

TEST_F(sample, a_page_that_does_not_come_holds_up_neither_others_nor_a_stop)
{
	struct late_page late;
	struct histogram unit;
	pid_t other;

	late_page_create(&late);
	other = bystander(variant->device);
	memset(bins, 0, sizeof(bins));
	ASSERT_EQ(0, histogram_open(&unit, variant->device));
	histogram_start(&unit, late.page, PAGE, bins);
	late_page_await_read(&late);
	ASSERT_EQ(0, kill(other, SIGCONT));
	EXPECT_EQ(0, exit_status(other));
	EXPECT_FALSE(histogram_has_ended(&unit));

	EXPECT_EQ(0, wd_release_ctx_force(unit.queue));
	late_page_release(&late);
	EXPECT_EQ(0, IN_CHILD(!counts(variant->device, 3)));
	EXPECT_TRUE(all_are(bins, 0, sizeof(bins)));
	late_page_destroy(&late);
}

TEST_F(sample, a_doorbell_that_overfills_the_ring_or_goes_back_breaks_only_its_queue)
{
	static const uint64_t doorbells[] = { 0, 1 + HISTOGRAM_SLOTS + 1, UINT64_MAX };
	struct histogram unit;

	for (size_t i = 0; i < ARRAY_SIZE(doorbells); i++) {
		long long jobs = attribute(variant->device, "stats/jobs");

		ASSERT_EQ(0, histogram_open(&unit, variant->device));
		histogram_start(&unit, NULL, 0, bins);
		ASSERT_EQ(0, histogram_wait(&unit));
		*unit.doorbell = doorbells[i];
		histogram_start(&unit, NULL, 0, bins);
		EXPECT_EQ(-EIO, histogram_wait(&unit));
		EXPECT_TRUE(counts(variant->device, 4));
		EXPECT_EQ(jobs + 2, attribute(variant->device, "stats/jobs"));
		histogram_close(&unit);
	}
}

/* Random addresses are not canonical, so every job fails. */
TEST_F(sample, a_ring_of_nonsense_fails_its_jobs_and_cannot_change_the_accounts)
{
	const struct histogram_ring *nonsense = random_bytes(sizeof(*nonsense), 1);
	struct histogram unit;
	int fd;

	ASSERT_EQ(0, histogram_open(&unit, variant->device));
	fd = wd_ctx_get_fd(unit.queue);
	*unit.ring = *nonsense;
	*unit.doorbell = HISTOGRAM_SLOTS;
	ASSERT_TRUE(EVENTUALLY(unit.ring->ended == HISTOGRAM_SLOTS));
	for (int i = 0; i < HISTOGRAM_SLOTS; i++) {
		EXPECT_EQ(1, unit.ring->completions[i].failed);
		EXPECT_EQ(nonsense->descriptors[i].source, unit.ring->completions[i].bad_address);
	}
	*unit.ring = *nonsense;
	EXPECT_TRUE(counts(variant->device, 5));
	EXPECT_TRUE(EVENTUALLY(fdinfo_number(fd, "wd-jobs:") == HISTOGRAM_SLOTS));
}

TEST_F(sample, a_function_reset_ends_the_job_and_the_device_works_again)
{
	struct histogram unit;

	start_endless_job(&unit, variant->device);
	ASSERT_EQ(0, set_setting(variant->device, "device/reset", "1"));
	EXPECT_EQ(-EIO, histogram_wait(&unit));
	EXPECT_EQ(0, attribute(variant->device, "stats/bytes"));
	EXPECT_TRUE(counts(variant->device, 6));
	EXPECT_EQ(0, IN_CHILD(!counts(variant->device, 7)));
}

FIXTURE(model) {};

FIXTURE_VARIANT(model) {
	const char *device;
	const char *trigger;	/* the host acts when this file appears */
};

FIXTURE_VARIANT_ADD(model, dies) { "histogram-2", "dies.now" };
FIXTURE_VARIANT_ADD(model, garbles) { "histogram-3", "garbles.now" };
FIXTURE_VARIANT_ADD(model, stalls) { "histogram-4", "stalls.now" };
FIXTURE_SETUP(model) {}
FIXTURE_TEARDOWN(model) {}

TEST_F(model, a_model_that_fails_in_mid_job_is_a_failed_device_and_the_rest_go_on)
{
	struct histogram unit, next;

	ASSERT_EQ(0, set_setting(variant->device, "watchdog_ms", "500"));
	start_endless_job(&unit, variant->device);
	ASSERT_EQ(0, close(creat(variant->trigger, 0600)));
	EXPECT_EQ(-EIO, histogram_wait(&unit));
	EXPECT_TRUE(EVENTUALLY(wd_ctx_wait(unit.queue, 0) == -ENXIO));
	EXPECT_EQ(1, attribute(variant->device, "isolate"));
	EXPECT_EQ(-ENODEV, histogram_open(&next, variant->device));
	EXPECT_TRUE(counts(VERILOG, 7));
	EXPECT_TRUE(device_works(PCI));
}

TEST_HARNESS_MAIN
