// SPDX-License-Identifier: MIT
/* Tests where libwda runs a job when the program does not name a device. */
#include "../support/fixtures.h"

SINGLE_FIXTURE(selection, pci_and_soft);

/* Runs a job on the thread's own queue, and says where. */
static const char *place_of_fill(size_t len)
{
	uint8_t *memory = untouched(len);

	MUST(!wda_fill(NULL, memory, 7, len) && all_are(memory, 7, len));
	return wda_last_device();
}

TEST_F(selection, a_small_job_stays_on_the_cpu_and_a_large_one_does_not)
{
	long long jobs = attribute(PCI, "stats/jobs");

	EXPECT_STREQ("host", place_of_fill(100));
	EXPECT_EQ(1024, attribute(PCI, "available_instances"));
	EXPECT_STREQ(PCI, place_of_fill(MIB));
	EXPECT_STREQ("host", place_of_fill(100));
	EXPECT_EQ(jobs + 1, attribute(PCI, "stats/jobs"));
}

TEST_F(selection, a_small_job_does_not_overtake_a_queued_one)
{
	uint8_t *memory = untouched(16 * MIB), last = 0;
	struct wda_job job;

	wda_prep_fill(&job, memory, 7, 16 * MIB);
	ASSERT_EQ(1, wda_submit(NULL, &job, 1));
	ASSERT_EQ(0, wda_copy(NULL, &last, memory + 16 * MIB - 1, 1));
	EXPECT_EQ(7, last);
}

TEST_F(selection, hardware_goes_before_a_software_device_with_less_load)
{
	for (int i = 0; i < 3; i++)
		EXPECT_STREQ(PCI, wda_queue_device(wda_open(NULL, 0)));
}

FIXTURE(two_software) {
	const char *second;
};

ONCE_ON(two_software, pci_and_soft);

FIXTURE_SETUP(two_software)
{
	self->second = soft_create("second", 8, 1);
}

FIXTURE_TEARDOWN_PARENT(two_software)
{
	soft_remove("second");
}

TEST_F(two_software, the_least_loaded_device_is_chosen)
{
	hide_device(PCI);
	EXPECT_STREQ(SOFT, wda_queue_device(wda_open(NULL, 0)));
	EXPECT_STREQ(self->second, wda_queue_device(wda_open(NULL, 0)));
	EXPECT_STREQ(SOFT, wda_queue_device(wda_open(NULL, 0)));
}

TEST_F(selection, a_software_device_gets_no_blocking_job_and_no_queue_for_one)
{
	hide_device(PCI);
	EXPECT_STREQ("host", place_of_fill(MIB));
	EXPECT_TRUE(all_queues_are_free(SOFT));
	EXPECT_EQ(NULL, wda_open(NULL, WDA_OPEN_HIDDEN));
	EXPECT_EQ(ENODEV, errno);
}

TEST_F(selection, a_software_device_gets_asynchronous_jobs_in_order_with_the_rest)
{
	uint8_t *first = untouched(16 * MIB), *second = untouched(16 * MIB);
	long long jobs = attribute(SOFT, "stats/jobs");
	struct wda_job job;

	hide_device(PCI);
	EXPECT_STREQ("host", place_of_fill(MIB));
	wda_prep_fill(&job, first, 7, 16 * MIB);
	ASSERT_EQ(1, wda_submit(NULL, &job, 1));
	ASSERT_EQ(0, wda_copy(NULL, second, first, 16 * MIB));
	EXPECT_STREQ("host", wda_last_device());
	EXPECT_TRUE(all_are(second, 7, 16 * MIB));
	EXPECT_EQ(jobs + 1, attribute(SOFT, "stats/jobs"));
}

TEST_F(selection, a_job_on_the_cpu_does_not_hide_another_threads_on_the_device)
{
	struct wda_queue *queue;
	struct wda_job job;

	hide_device(PCI);
	queue = wda_open(NULL, 0);
	start_endless_call(queue);
	wda_prep_nop(&job);
	ASSERT_EQ(1, wda_submit(queue, &job, 1));
	EXPECT_EQ(0, wda_wait(queue, &job, 10000));
}

static int begin_twice_and_go_on_in_child(struct wda_stream *stream)
{
	static uint8_t text[KIB], packed[2 * KIB];
	struct wda_job job;

	wda_prep_deflate(&job, stream, WDA_F_FIRST, packed, sizeof(packed), text, KIB, 0);
	MUST(!wda_run(NULL, &job) && job.result.flags & WDA_C_HOST);
	MUST(wda_submit(NULL, &job, 1) == 1 && !wda_wait(NULL, &job, -1));
	MUST(!(job.result.flags & WDA_C_HOST));
	job.flags = WDA_F_LAST;
	return IN_CHILD(-wda_run(NULL, &job));
}

TEST_F(selection, a_stream_that_has_lost_its_device_does_not_go_on_from_an_older_one)
{
	hide_device(PCI);
	EXPECT_EQ(EPROTO, begin_twice_and_go_on_in_child(wda_stream_open(NULL, WDA_OP_DEFLATE)));
}

TEST_F(selection, a_stream_stays_where_its_first_job_ran)
{
	uint8_t *text = text_bytes(2 * MIB, 1), *packed = untouched(4 * MIB);
	struct wda_stream *stream;
	struct wda_job jobs[2];
	size_t len;

	hide_device(PCI);
	stream = wda_stream_open(NULL, WDA_OP_DEFLATE);
	for (int blocking = 0; blocking < 2; blocking++) {
		wda_prep_deflate(&jobs[0], stream, WDA_F_FIRST, packed, 2 * MIB, text, MIB, 0);
		ASSERT_EQ(0, blocking ? wda_run(NULL, jobs) :
					wda_submit(NULL, jobs, 1) != 1 || wda_wait(NULL, jobs, -1));
		wda_prep_deflate(&jobs[1], stream, WDA_F_LAST, packed + jobs[0].result.produced,
				 2 * MIB, text + MIB, MIB, 0);
		ASSERT_EQ(0, !blocking ? wda_run(NULL, jobs + 1) :
			  wda_submit(NULL, jobs + 1, 1) != 1 || wda_wait(NULL, jobs + 1, -1));
		EXPECT_EQ(blocking, !!(jobs[1].result.flags & WDA_C_HOST));
		len = jobs[0].result.produced + jobs[1].result.produced;
		EXPECT_TRUE(zlib_inflates_to(packed, len, text, 2 * MIB));
	}
}

TEST_F(selection, wd_device_forces_a_device_even_for_a_small_job)
{
	setenv("WD_DEVICE", SOFT, 1);
	EXPECT_STREQ(SOFT, place_of_fill(1));
	EXPECT_STREQ(PCI, wda_queue_device(wda_open(PCI, 0)));
}

TEST_F(selection, wd_device_forces_the_cpu)
{
	setenv("WD_DEVICE", "host", 1);
	EXPECT_STREQ("host", place_of_fill(MIB));
}

TEST_F(selection, a_named_device_that_is_missing_is_an_error)
{
	setenv("WD_DEVICE", "wd_pci-9", 1);
	EXPECT_EQ(-ENODEV, wda_nop(NULL));
	EXPECT_NE(NULL, strstr(wda_last_error(), "no device wd_pci-9"));
	EXPECT_EQ(NULL, wda_open(NULL, 0));
	EXPECT_EQ(ENODEV, errno);
}

TEST_F(selection, with_no_device_jobs_run_on_the_cpu)
{
	hide_directory("/sys/class");
	EXPECT_STREQ("host", place_of_fill(MIB));
}

TEST_F(selection, without_permission_only_a_named_device_is_an_error)
{
	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, 0));
	EXPECT_STREQ("host", place_of_fill(MIB));
	EXPECT_EQ(NULL, wda_open(SOFT, 0));
	EXPECT_EQ(EACCES, errno);
}

TEST_HARNESS_MAIN
