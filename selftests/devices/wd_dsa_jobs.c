// SPDX-License-Identifier: MIT
/* Tests that wd_dsa's slices and faults change no result, and that it does not trust the ring. */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "../support/harness.h"
#include "support/dsa_ring.h"

#define LONG		(2 * SLICE + 3 * PAGE + 5)
#define SEED_IN_MEMORY	(1 << 16)

FIXTURE(ring) { struct ring ring; };
FIXTURE_SETUP(ring) { ring_open(&self->ring); }
FIXTURE_TEARDOWN(ring) {}

#define RING		(&self->ring)

/* Three buffers, each LONG and with a gap after it. Only every other 100 pages are mapped. */
#define STRIDE		(3 * SLICE)
#define ARENA		(3 * STRIDE)

static uint8_t *patchy_arena(void)
{
	uint8_t *arena = mmap(NULL, ARENA, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			      -1, 0);
	static const uint8_t *bytes;

	bytes = bytes ?: random_bytes(STRIDE, 1);
	MUST(arena != MAP_FAILED);
	memcpy(arena, bytes, STRIDE);
	memcpy(arena + STRIDE, bytes, STRIDE);
	arena[STRIDE + SLICE + 77777]++;
	for (size_t at = 0; at + 100 * PAGE < ARENA; at += 200 * PAGE)
		MUST(!madvise(arena + at, 100 * PAGE, MADV_DONTNEED));
	return arena;
}

/* The buffers are offsets in an arena, or 0 for a field that holds no address. */
struct job {
	const char *name;
	struct dsa_hw_desc desc;
	size_t source, destination, second;
	uint8_t status;
};

#define OP(name, ...)	{ .opcode = DSA_OPCODE_##name, .xfer_size = LONG, __VA_ARGS__ }
#define SIZED(name, size, ...)	{ .opcode = DSA_OPCODE_##name, .xfer_size = size, __VA_ARGS__ }
#define THIRD		(2 * STRIDE)

static const struct job jobs[] = {
	{ "move", OP(MEMMOVE), 3, THIRD + 9, 0, DSA_COMP_SUCCESS },
	{ "move down a little", OP(MEMMOVE), 5001, 1, 0, DSA_COMP_SUCCESS },
	{ "move up a little", OP(MEMMOVE), 1, 5001, 0, DSA_COMP_SUCCESS },
	{ "move up by more than a slice", OP(MEMMOVE), 1, SLICE + 5001, 0, DSA_COMP_SUCCESS },
	{ "fill", OP(MEMFILL, .pattern = 0x0102030405060708), 0, 3, 0, DSA_COMP_SUCCESS },
	{ "compare", OP(COMPARE), 3, STRIDE + 3, 0, DSA_COMP_SUCCESS },
	{ "expect a difference", OP(COMPARE, .flags = IDXD_OP_FLAG_CR, .expected_res = 1),
	  3, STRIDE + 3, 0, DSA_COMP_SUCCESS },
	{ "expect one in vain", OP(COMPVAL, .flags = IDXD_OP_FLAG_CR, .expected_res = 1),
	  THIRD + 3, 0, 0, DSA_COMP_SUCCESS_PRED },
	{ "dualcast", OP(DUALCAST), 3, STRIDE + 9, THIRD + 9, DSA_COMP_SUCCESS },
	{ "CRC", OP(CRCGEN, .crc_seed = 7), 3, 0, 0, DSA_COMP_SUCCESS },
	{ "CRC from a seed in memory", OP(CRCGEN, .flags = SEED_IN_MEMORY), 3, 0, STRIDE + PAGE,
	  DSA_COMP_SUCCESS },
	{ "copy with CRC", OP(COPY_CRC), 3, THIRD + 9, 0, DSA_COMP_SUCCESS },
	{ "the same over its source", OP(COPY_CRC), 3, SLICE + 9, 0, DSA_COMP_OVERLAP_BUFFERS },
	{ "flush", OP(CFLUSH), 0, 3, 0, DSA_COMP_SUCCESS },
	{ "DIF insert", SIZED(DIF_INS, SLICE), PAGE, THIRD, 0, DSA_COMP_SUCCESS },
	{ "DIF check", SIZED(DIF_CHECK, 520 * 100), PAGE, 0, 0, DSA_COMP_DIF_ERR },
	{ "delta", SIZED(CR_DELTA, 512 * KIB, .max_delta_size = 80), SLICE, STRIDE + SLICE, THIRD,
	  DSA_COMP_SUCCESS },
	{ "no size", SIZED(MEMMOVE, 0), 3, THIRD, 0, DSA_COMP_XFER_ERANGE },
	{ "a wrong flag", OP(MEMMOVE, .flags = IDXD_OP_FLAG_FENCE), 3, THIRD, 0,
	  DSA_COMP_INVALID_FLAGS },
};

static struct dsa_hw_desc place(const struct job *job, const uint8_t *arena)
{
	struct dsa_hw_desc desc = job->desc;

	desc.src_addr += job->source ? AT(arena + job->source) : 0;
	desc.dst_addr += job->destination ? AT(arena + job->destination) : 0;
	if (job->second && desc.opcode == DSA_OPCODE_CRCGEN)
		desc.seed_addr = AT(arena + job->second);
	else if (job->second)
		desc.dest2 = AT(arena + job->second);
	desc.flags |= BLOCK;
	return desc;
}

/* Linux's driver gives the other DSA each job whole, and that device asks for the pages itself. */
TEST_F(ring, each_operation_gives_what_it_gives_under_idxd)
{
	struct queue idxd;

	queue_open(&idxd, DEDICATED);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		long long faults = fdinfo_number(RING->fd, "wd-faults:");
		uint8_t *ours = patchy_arena(), *theirs = patchy_arena();
		struct dsa_completion_record record = ring_run(RING, place(&jobs[i], ours));

		TH_LOG("%s", jobs[i].name);
		EXPECT_EQ(jobs[i].status, record.status);
		EXPECT_EQ(0, memcmp((uint8_t *)&record,
				    (uint8_t *)queue_run(&idxd, place(&jobs[i], theirs)),
				    sizeof(record)));
		EXPECT_EQ(0, memcmp(ours, theirs, ARENA));
		EXPECT_EQ(jobs[i].status < DSA_COMP_BAD_OPCODE,
			  fdinfo_number(RING->fd, "wd-faults:") > faults);
		ASSERT_EQ(0, munmap(ours, ARENA) || munmap(theirs, ARENA));
	}
}

/* The job goes down from its end, while the device goes up within each slice. */
TEST_F(ring, a_long_move_upwards_gets_its_pages_in_groups)
{
	uint8_t *data = untouched(3 * SLICE);

	memcpy(data, random_bytes(2 * SLICE, 1), 2 * SLICE);
	ASSERT_EQ(0, madvise(data + 2 * SLICE, SLICE, MADV_NOHUGEPAGE));
	ASSERT_EQ(0, madvise(data + 2 * SLICE, SLICE, MADV_DONTNEED));
	EXPECT_EQ(DSA_COMP_SUCCESS, ring_run(RING, move(data + SLICE, data, 2 * SLICE, 0)).status);
	EXPECT_EQ(0, memcmp(data + SLICE, random_bytes(2 * SLICE, 1), 2 * SLICE));
	EXPECT_EQ(4, fdinfo_number(RING->fd, "wd-faults:"));
}

TEST_F(ring, a_bad_page_ends_a_job_with_its_address_and_all_bytes_before_it)
{
	uint8_t *from = random_bytes(LONG, 1), *to = untouched(LONG), *bad = to + SLICE + 9 * PAGE;
	struct dsa_completion_record record;

	ASSERT_EQ(0, mprotect(bad, PAGE, PROT_READ));
	record = ring_run(RING, move(to, from, LONG, 0));
	EXPECT_EQ(DSA_COMP_PAGE_FAULT_NOBOF | DSA_COMP_STATUS_WRITE, record.status);
	EXPECT_EQ(AT(bad), record.fault_addr);
	EXPECT_EQ(bad - to, record.bytes_completed);
	EXPECT_EQ(0, memcmp(to, from, bad - to));
	EXPECT_TRUE(all_are(bad, 0, to + LONG - bad));
	EXPECT_TRUE(ring_copies(RING));
}

TEST_F(ring, a_full_ring_ends_in_order_and_a_drain_orders_its_jobs)
{
	const size_t steps = WD_DSA_RING_ENTRIES / 4, size = 300 * KIB;
	uint8_t *data = untouched((steps + 1) * size);

	memcpy(data, random_bytes(size, 1), size);
	for (size_t i = 0; i < steps; i++) {
		ring_put(RING, move(data + (i + 1) * size, data + i * size, size, 0));
		ring_put(RING, move(data, NULL, size, 0));
		ring_put(RING, (struct dsa_hw_desc){ .opcode = 0x7f });
		ring_put(RING, (struct dsa_hw_desc){ .opcode = DSA_OPCODE_DRAIN });
	}
	ASSERT_EQ(0, ioctl(RING->fd, WD_DSA_IOC_DOORBELL));
	for (size_t i = 0; i < steps; i++) {
		EXPECT_EQ(DSA_COMP_SUCCESS, ring_take(RING).status);
		EXPECT_EQ(DSA_COMP_PAGE_FAULT_NOBOF, ring_take(RING).status);
		EXPECT_EQ(DSA_COMP_BAD_OPCODE, ring_take(RING).status);
		EXPECT_EQ(DSA_COMP_SUCCESS, ring_take(RING).status);
	}
	EXPECT_EQ(0, memcmp(data + steps * size, random_bytes(size, 1), size));
	EXPECT_EQ(0, ring_poll(RING, 0));
}

TEST_F(ring, a_batch_and_a_job_that_is_too_long_to_run_whole_are_refused)
{
	uint8_t *data = touched(3 * SLICE);
	struct dsa_hw_desc dif = move(data + SLICE + MIB, data, SLICE + 512, 0);
	struct dsa_hw_desc *list = untouched(PAGE);

	list[0] = move(data, "a", 1, 0);
	list[1] = list[0];
	EXPECT_EQ(DSA_COMP_BAD_OPCODE, ring_run(RING, batch(list, 2)).status);
	dif.opcode = DSA_OPCODE_DIF_INS;
	EXPECT_EQ(DSA_COMP_XFER_ERANGE, ring_run(RING, dif).status);
	EXPECT_TRUE(all_are(data, 0, 3 * SLICE));
}

TEST_F(ring, the_fields_that_belong_to_the_driver_are_ignored)
{
	char *to = touched(PAGE), *record = touched(PAGE);
	struct dsa_hw_desc desc = move(to, "text", 5, RECORD | IDXD_OP_FLAG_RCI);

	desc.pasid = 1;
	desc.priv = 1;
	desc.int_handle = 5;
	desc.completion_addr = AT(record);
	EXPECT_EQ(DSA_COMP_SUCCESS, ring_run(RING, desc).status);
	EXPECT_STREQ("text", to);
	EXPECT_TRUE(all_are(record, 0, PAGE));
}

TEST_F(ring, the_doorbell_refuses_an_impossible_count_and_a_stopped_queue)
{
	static const int counts[] = { WD_DSA_RING_ENTRIES + 1, -1 };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		RING->dus->submitted = counts[i];
		EXPECT_EQ(-1, ioctl(RING->fd, WD_DSA_IOC_DOORBELL));
		EXPECT_EQ(EINVAL, errno);
	}
	RING->dus->submitted = 0;
	EXPECT_TRUE(ring_copies(RING));
	ASSERT_EQ(0, ioctl(RING->fd, UACCE_CMD_PUT_Q));
	EXPECT_EQ(WD_DSA_STOPPED, RING->dus->state);
	EXPECT_EQ(-1, ioctl(RING->fd, WD_DSA_IOC_DOORBELL));
	ASSERT_EQ(0, ioctl(RING->fd, UACCE_CMD_START_Q));
	EXPECT_TRUE(ring_copies(RING));
}

/* The device would wait for the page of a record, and so hold an engine. */
TEST_F(ring, its_memory_cannot_be_protected_and_unmapping_it_stops_the_queue)
{
	uint8_t *to = untouched(GIB), *over;
	struct dsa_hw_desc fill = move(to, NULL, GIB, 0);

	EXPECT_EQ(-1, mprotect(RING->dus, RING_SIZE, PROT_READ));
	EXPECT_EQ(EACCES, errno);
	fill.opcode = DSA_OPCODE_MEMFILL;
	ring_submit(RING, fill);
	over = mmap(RING->dus, RING_SIZE, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0);
	ASSERT_EQ((void *)RING->dus, over);
	usleep(200000);
	EXPECT_TRUE(all_are(over, 0, RING_SIZE));
	ASSERT_EQ(0, ioctl(RING->fd, UACCE_CMD_START_Q));
	EXPECT_EQ(-1, ioctl(RING->fd, WD_DSA_IOC_DOORBELL));
	EXPECT_EQ(EINVAL, errno);
}

TEST_F(ring, erasing_the_device_s_records_breaks_only_that_queue)
{
	uint8_t *data = touched(2 * SLICE);

	while (__atomic_load_n(&RING->dus->state, __ATOMIC_RELAXED) == WD_DSA_STARTED) {
		if (__atomic_load_n(&RING->dus->completed, __ATOMIC_RELAXED) ==
		    RING->dus->submitted)
			ring_submit(RING, move(data + SLICE, data, SLICE, 0));
		for (size_t i = 0; i < ARRAY_SIZE(RING->dus->scratch); i++)
			RING->dus->scratch[i].status = 0;
	}
	EXPECT_EQ(WD_DSA_BROKEN, RING->dus->state);
	EXPECT_TRUE(ring_poll(RING, 0) & POLLERR);
	EXPECT_TRUE(wd_dsa_works());
	ASSERT_EQ(0, ioctl(RING->fd, UACCE_CMD_PUT_Q) || ioctl(RING->fd, UACCE_CMD_START_Q));
	EXPECT_TRUE(ring_copies(RING));
}

/* In a child, since a forged record can move a job to any of the process's memory that it names. */
static int scribble(unsigned int seed)
{
	uint8_t *data = untouched(4 * SLICE);
	struct ring ring;

	ring_open(&ring);
	srandom(seed);
	/* The steps alone could run out before the first job has got its pages. */
	for (int i = 0; i < 20000 || i % 1000 || fdinfo_number(ring.fd, "wd-jobs:") < 50; i++) {
		struct dsa_hw_desc desc = jobs[random() % ARRAY_SIZE(jobs)].desc;

		desc.src_addr = AT(data + random() % SLICE);
		desc.dst_addr = AT(data + random() % SLICE);
		desc.xfer_size = random() % (2 * SLICE);
		if (ring.dus->submitted - ring.dus->completed < 8)
			ring_put(&ring, desc);
		if (ioctl(ring.fd, WD_DSA_IOC_DOORBELL))
			MUST(!ioctl(ring.fd, UACCE_CMD_PUT_Q) &&
			     !ioctl(ring.fd, UACCE_CMD_START_Q));
		ring.dus->scratch[random() % 8] = (struct dsa_completion_record){
			.status = random() % 5 | (random() & DSA_COMP_STATUS_WRITE),
			.result = random() % 2,
			.bytes_completed = random() >> random() % 32,
			.fault_addr = random() % 2 ? AT(data) + random() % SLICE : -random(),
		};
	}
	return 0;
}

TEST_F(ring, forged_records_harm_no_other_queue)
{
	EXPECT_EQ(0, IN_CHILD(scribble(1)));
	EXPECT_TRUE(ring_copies(RING));
	EXPECT_FALSE(kernel_has_warned());
}

TEST_HARNESS_MAIN
