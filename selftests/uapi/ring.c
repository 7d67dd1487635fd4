// SPDX-License-Identifier: MIT
/*
 * Tests the rings as Documentation/devices/wda.md specifies them, and a program that misuses them.
 */
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "../support/fixtures.h"

static const struct wda_descriptor nop = { .op = WDA_OP_NOP, .tag = 42 };

FIXTURE(ring) {
	struct raw raw;
	struct wda_control *control;
};

ON_BOTH_DEVICES(ring);

FIXTURE_SETUP(ring)
{
	raw_open(&self->raw, variant->device);
	self->control = &self->raw.rings->control;
}

FIXTURE_TEARDOWN(ring)
{
	raw_close(&self->raw);
}

static uint32_t load(const uint32_t *field)
{
	return __atomic_load_n(field, __ATOMIC_ACQUIRE);
}

TEST_F(ring, a_fault_ends_one_job_and_the_next_runs)
{
	char *page = untouched(PAGE);
	struct wda_descriptor fill = raw_fill(page + 100, 7, PAGE);
	struct wda_completion done;

	raw_submit(&self->raw, &fill);
	raw_submit(&self->raw, &nop);
	done = raw_take(&self->raw);
	EXPECT_EQ(WDA_FAULT, done.status);
	EXPECT_EQ(WDA_C_WRITE, done.flags);
	EXPECT_EQ((uintptr_t)page + PAGE, done.fault_address);
	EXPECT_EQ(PAGE - 100, done.produced);
	EXPECT_EQ(42, raw_take(&self->raw).tag);
}

TEST_F(ring, a_held_fault_resumes_where_it_stopped)
{
	char *pages = untouched(PAGE);
	struct wda_descriptor fill = raw_fill(pages, 7, 2 * PAGE);
	struct wda_completion done;

	fill.flags = WDA_F_HOLD;
	raw_submit(&self->raw, &fill);
	raw_submit(&self->raw, &nop);
	done = raw_take(&self->raw);
	EXPECT_EQ(WDA_C_WRITE | WDA_C_HELD, done.flags);
	EXPECT_EQ(0, raw_poll(&self->raw, 50));

	pages[0] = 1;
	ASSERT_EQ(0, mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE));
	__atomic_store_n(&self->control->answer, WDA_ANSWER_RESUME, __ATOMIC_RELEASE);
	raw_ring(&self->raw);
	done = raw_take(&self->raw);
	EXPECT_EQ(WDA_OK, done.status);
	EXPECT_EQ(2 * PAGE, done.produced);
	EXPECT_EQ(1, pages[0]);
	EXPECT_TRUE(all_are(pages + 1, 7, 2 * PAGE - 1));
	EXPECT_EQ(42, raw_take(&self->raw).tag);
}

TEST_F(ring, a_full_completion_ring_holds_the_device_back)
{
	struct wda_descriptor job = nop;

	for (job.tag = 0; job.tag < WDA_RING_ENTRIES + 10; job.tag++) {
		if (job.tag == WDA_RING_ENTRIES)
			ASSERT_TRUE(EVENTUALLY(load(&self->control->sq_head) == WDA_RING_ENTRIES));
		raw_submit(&self->raw, &job);
	}
	ASSERT_TRUE(EVENTUALLY(load(&self->control->state) == WDA_QUEUE_ASLEEP));
	EXPECT_EQ(WDA_RING_ENTRIES, load(&self->control->cq_tail));
	for (uint64_t tag = 0; tag < job.tag; tag++) {
		ASSERT_EQ(tag, raw_take(&self->raw).tag);
		raw_ring(&self->raw);
	}
}

TEST_F(ring, an_idle_queue_sleeps_and_either_doorbell_wakes_it)
{
	raw_run(&self->raw, &nop);
	ASSERT_TRUE(EVENTUALLY(load(&self->control->state) == WDA_QUEUE_ASLEEP));
	self->raw.rings->sq[1] = nop;
	__atomic_store_n(&self->control->sq_tail, 2, __ATOMIC_RELEASE);
	EXPECT_EQ(0, raw_poll(&self->raw, 50));
	ASSERT_EQ(0, ioctl(self->raw.fd, WDA_IOC_DOORBELL));
	EXPECT_EQ(42, raw_take(&self->raw).tag);
}

/* Submits at about the moment that the device gives up waiting. */
TEST_F(ring, no_job_is_missed_on_the_way_to_sleep)
{
	for (int i = 0; i < BY_TIER(500, 1500); i++) {
		ASSERT_EQ(42, raw_run(&self->raw, &nop).tag);
		usleep(100 + i % 500);
	}
}

/* Without @inline_tail, this acts like a program that was preempted before it could write that. */
static void submit_batch(struct raw *raw, uint32_t count, bool inline_tail)
{
	uint32_t first = raw->rings->control.sq_tail, tail = first + count;

	for (uint32_t index = first; index != tail; index++)
		raw->rings->sq[index % WDA_RING_ENTRIES] =
			(struct wda_descriptor){ .op = WDA_OP_NOP, .tag = index, .sq_tail = index };
	__atomic_store_n(&raw->rings->control.sq_tail, tail, __ATOMIC_RELEASE);
	if (inline_tail)
		__atomic_store_n(&raw->rings->sq[first % WDA_RING_ENTRIES].sq_tail, tail,
				 __ATOMIC_RELEASE);
	raw_ring(raw);
}

TEST_F(ring, inline_tails_are_enough_and_are_not_required)
{
	for (uint32_t round = 0, head = 0, tail; round < 300; round++) {
		submit_batch(&self->raw, 1 + round % 20, round % 7);
		for (; head != self->control->sq_tail; self->control->cq_head = head) {
			const struct wda_completion *cq = self->raw.rings->cq;
			const uint32_t *written = &cq[head % WDA_RING_ENTRIES].cq_tail;

			ASSERT_EQ(POLLIN, raw_poll(&self->raw, 20000));
			ASSERT_TRUE(EVENTUALLY(load(written) - head - 1 < WDA_RING_ENTRIES));
			tail = load(written);
			ASSERT_LE(tail, load(&self->control->cq_tail));
			for (; head != tail; head++)
				ASSERT_EQ(head, cq[head % WDA_RING_ENTRIES].tag);
		}
	}
}

TEST_F(ring, a_start_clears_the_inline_tails)
{
	submit_batch(&self->raw, 2, true);
	ASSERT_TRUE(EVENTUALLY(load(&self->raw.rings->cq[0].cq_tail)));
	ASSERT_EQ(0, ioctl(self->raw.fd, UACCE_CMD_PUT_Q));
	ASSERT_EQ(0, ioctl(self->raw.fd, UACCE_CMD_START_Q));
	EXPECT_EQ(0, self->raw.rings->sq[0].sq_tail);
	EXPECT_EQ(0, self->raw.rings->cq[0].cq_tail);
}

TEST_F(ring, an_impossible_index_breaks_only_its_own_queue)
{
	struct raw other;

	raw_open(&other, variant->device);
	__atomic_store_n(&self->control->sq_tail, WDA_RING_ENTRIES + 1, __ATOMIC_RELEASE);
	raw_ring(&self->raw);
	EXPECT_EQ(POLLERR, raw_poll(&self->raw, 10000));
	EXPECT_EQ(WDA_QUEUE_BROKEN, load(&self->control->state));
	EXPECT_EQ(42, raw_run(&other, &nop).tag);

	ASSERT_EQ(0, ioctl(self->raw.fd, UACCE_CMD_PUT_Q));
	ASSERT_EQ(0, ioctl(self->raw.fd, UACCE_CMD_START_Q));
	EXPECT_EQ(42, raw_run(&self->raw, &nop).tag);
}

TEST_F(ring, unknown_input_is_refused)
{
	static const struct {
		struct wda_descriptor job;
		int status;
	} cases[] = {
		{ { .op = 200 }, WDA_BAD_OP },
		{ { .op = WDA_OP_NOP, .reserved = 1 }, WDA_BAD_FIELD },
		{ { .op = WDA_OP_NOP, .flags = 0x100 }, WDA_BAD_FIELD },
		{ { .op = WDA_OP_COPY, .stream = 1 }, WDA_BAD_FIELD },
		{ { .op = WDA_OP_DEFLATE, .flags = WDA_F_FIRST }, WDA_BAD_STREAM },
		{ { .op = WDA_OP_DEFLATE, .flags = WDA_F_FIRST, .stream = 1 }, WDA_BAD_STREAM },
		{ { .op = WDA_OP_INFLATE, .flags = WDA_F_FIRST, .stream = ~0U }, WDA_BAD_STREAM },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(cases[i].status, raw_run(&self->raw, &cases[i].job).status)
			TH_LOG("case %zu", i);
	}
}

TEST_F(ring, a_stop_ends_a_running_job_permanently)
{
	size_t len = BY_TIER(8, 64) * MIB, written = 0;
	uint8_t *memory = untouched(len);
	struct wda_descriptor fill = raw_fill(memory, 7, len);

	for (int i = 0; i < WDA_RING_ENTRIES; i++)
		raw_submit(&self->raw, &fill);
	ASSERT_TRUE(EVENTUALLY(__atomic_load_n(memory, __ATOMIC_RELAXED) == 7));
	ASSERT_EQ(0, ioctl(self->raw.fd, UACCE_CMD_PUT_Q));
	ASSERT_LT(load(&self->control->cq_tail), WDA_RING_ENTRIES);

	memset(memory, 0, len);
	usleep(100000);
	for (size_t at = 0; at < len; at += PAGE)
		written += memory[at];
	EXPECT_EQ(0, written);
}

static long page_faults(void)
{
	struct rusage usage;

	MUST(!getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_minflt;
}

SINGLE_FIXTURE(doorbell, pci);

/*
 * Only a fault gives the entry a device's memory type, which a process cannot read back. This
 * reads, because a write after mprotect() would fault in any case.
 */
TEST_F(doorbell, it_is_mapped_anew_after_mprotect)
{
	struct raw raw;
	long faults;

	raw_open(&raw, PCI);
	faults = page_faults();
	for (int i = 0; i < 100; i++) {
		ASSERT_EQ(0, mprotect(raw.doorbell, PAGE, PROT_READ | (i % 2 ? PROT_WRITE : 0)));
		(void)*(volatile uint32_t *)raw.doorbell;
	}
	EXPECT_LE(faults + 100, page_faults());
}

TEST_HARNESS_MAIN
