// SPDX-License-Identifier: GPL-2.0-or-later
/* DSA's operations on plain memory: move, fill, the two compares, dualcast and cache flush. */
#include "../model.h"

#define PATTERN_SIZE	8
#define EXPECTED_RESULT	IDXD_BYTES(40, 40)
#define SECOND_STEERING	BIT(16)

/* The record's result is 1 if the bytes that are done are the last ones. */
static uint8_t move_check(struct idxd_job *job)
{
	const struct dsa_hw_desc *desc = &job->desc.dsa;
	uint8_t status = idxd_check_size(job);

	job->record.dsa.result = !status && desc->dst_addr != desc->src_addr &&
				 desc->dst_addr - desc->src_addr < desc->xfer_size;
	return status;
}

static bool move_backwards(struct idxd_job *job)
{
	uint64_t from = job->desc.dsa.src_addr + idxd_bytes_left(job);
	uint64_t to = job->desc.dsa.dst_addr + idxd_bytes_left(job);
	size_t size = MIN((from - 1) % SVA_PAGE_SIZE, (to - 1) % SVA_PAGE_SIZE) + 1;
	uint8_t page[SVA_PAGE_SIZE];

	size = MIN(size, idxd_bytes_left(job));
	return idxd_read(job, from - size, page, size) && idxd_write(job, to - size, page, size) &&
	       idxd_advance(job, size);
}

static bool move_step(struct idxd_job *job)
{
	size_t size = idxd_bytes_left(job);
	void *from, *to;

	if (job->record.dsa.result)
		return move_backwards(job);
	from = idxd_map_rest(job, job->desc.dsa.src_addr, &size, false);
	to = from ? idxd_map_rest(job, job->desc.dsa.dst_addr, &size, true) : NULL;
	if (!to)
		return false;
	sva_wrote(memmove(to, from, size), size);
	return idxd_advance(job, size);
}

static void move_end(struct idxd_job *job)
{
	if (job->record.dsa.status == DSA_COMP_SUCCESS)
		job->record.dsa.result = 0;
}

const struct idxd_operation idxd_move = {
	.flags = IDXD_WRITE_FLAGS & ~IDXD_OP_FLAG_ADDR3_TCS,
	.fields = IDXD_SOURCE | IDXD_DESTINATION | IDXD_SIZE,
	.check = move_check,
	.step = move_step,
	.end = move_end,
};

/* Repeats @pattern over @size bytes, as it stands at the job's next byte. */
static void repeat(const struct idxd_job *job, uint8_t *to, size_t size, uint64_t pattern)
{
	size_t at;

	pattern = ror64(pattern, job->record.dsa.bytes_completed % PATTERN_SIZE * 8);
	for (at = 0; at + PATTERN_SIZE <= size; at += PATTERN_SIZE)
		stq_le_p(to + at, pattern);
	for (; at < size; at++, pattern >>= 8)
		to[at] = pattern;
}

/* A program resumes after a fault with the same pattern, so that must be at its start. */
static void pattern_end(struct idxd_job *job)
{
	if (job->record.dsa.status > DSA_COMP_SUCCESS_PRED)
		job->record.dsa.bytes_completed &= -PATTERN_SIZE;
}

static bool fill_step(struct idxd_job *job)
{
	size_t size = idxd_bytes_left(job);
	void *to = idxd_map_rest(job, job->desc.dsa.dst_addr, &size, true);

	if (!to)
		return false;
	repeat(job, to, size, job->desc.dsa.pattern);
	sva_wrote(to, size);
	return idxd_advance(job, size);
}

const struct idxd_operation idxd_fill = {
	.flags = IDXD_WRITE_FLAGS & ~(IDXD_OP_FLAG_ADDR1_TCS | IDXD_OP_FLAG_ADDR3_TCS),
	.fields = IDXD_SOURCE | IDXD_DESTINATION | IDXD_SIZE,
	.check = idxd_check_size,
	.step = fill_step,
	.end = pattern_end,
};

/* At a difference, the result is 1, and the bytes that are done are those before it. */
static bool compare(struct idxd_job *job, const uint8_t *a, const uint8_t *b, size_t size)
{
	struct dsa_completion_record *record = &job->record.dsa;
	const struct dsa_hw_desc *desc = &job->desc.dsa;
	size_t same = memcmp(a, b, size) ? 0 : size;

	/* The guest may change the bytes meanwhile, so the search may find nothing. */
	while (same < size && a[same] == b[same])
		same++;
	idxd_advance(job, same);
	if (same < size) {
		record->result = 1;
		record->status = DSA_COMP_SUCCESS;
	}
	if (record->status && desc->flags & IDXD_OP_FLAG_CR &&
	    record->result != (desc->expected_res & 1))
		record->status = DSA_COMP_SUCCESS_PRED;
	return true;
}

static bool compare_step(struct idxd_job *job)
{
	size_t size = idxd_bytes_left(job);
	void *a = idxd_map_rest(job, job->desc.dsa.src_addr, &size, false);
	void *b = a ? idxd_map_rest(job, job->desc.dsa.src2_addr, &size, false) : NULL;

	return b && compare(job, a, b, size);
}

const struct idxd_operation idxd_compare = {
	.flags = (IDXD_READ_FLAGS & ~IDXD_OP_FLAG_ADDR3_TCS) | IDXD_OP_FLAG_CR,
	.fields = IDXD_SOURCE | IDXD_DESTINATION | IDXD_SIZE | EXPECTED_RESULT,
	.check = idxd_check_size,
	.step = compare_step,
};

static bool compare_pattern_step(struct idxd_job *job)
{
	size_t size = idxd_bytes_left(job);
	void *data = idxd_map_rest(job, job->desc.dsa.src_addr, &size, false);
	uint8_t pattern[SVA_PAGE_SIZE];

	size = MIN(size, sizeof(pattern));
	repeat(job, pattern, size, job->desc.dsa.comp_pattern);
	return data && compare(job, data, pattern, size);
}

const struct idxd_operation idxd_compare_pattern = {
	.flags = IDXD_OP_FLAG_BOF | IDXD_OP_FLAG_ADDR1_TCS | IDXD_OP_FLAG_CR,
	.fields = IDXD_SOURCE | IDXD_DESTINATION | IDXD_SIZE | EXPECTED_RESULT,
	.check = idxd_check_size,
	.step = compare_pattern_step,
	.end = pattern_end,
};

static uint8_t dualcast_check(struct idxd_job *job)
{
	const struct dsa_hw_desc *desc = &job->desc.dsa;
	uint8_t status = idxd_check_copy(job);
	uint32_t size = desc->xfer_size;

	if (status)
		return status;
	if ((desc->dst_addr ^ desc->dest2) % SVA_PAGE_SIZE)
		return DSA_COMP_DCAST_ERR;
	if (idxd_overlap(desc->dest2, size, desc->src_addr, size) ||
	    idxd_overlap(desc->dest2, size, desc->dst_addr, size))
		return DSA_COMP_OVERLAP_BUFFERS;
	return 0;
}

static bool dualcast_step(struct idxd_job *job)
{
	size_t size = idxd_bytes_left(job);
	void *from = idxd_map_rest(job, job->desc.dsa.src_addr, &size, false);
	void *first = from ? idxd_map_rest(job, job->desc.dsa.dst_addr, &size, true) : NULL;
	void *second = first ? idxd_map_rest(job, job->desc.dsa.dest2, &size, true) : NULL;

	if (!second)
		return false;
	/* Addresses that are apart may still be of the same page. */
	sva_wrote(memmove(first, from, size), size);
	sva_wrote(memmove(second, from, size), size);
	return idxd_advance(job, size);
}

const struct idxd_operation idxd_dualcast = {
	.flags = IDXD_WRITE_FLAGS | SECOND_STEERING,
	.fields = IDXD_SOURCE | IDXD_DESTINATION | IDXD_SIZE | IDXD_BYTES(40, 47),
	.check = dualcast_check,
	.step = dualcast_step,
};

/* The emulated CPU has no cache, so only the translation is left. */
static bool flush_step(struct idxd_job *job)
{
	size_t size = idxd_bytes_left(job);

	return idxd_map_rest(job, job->desc.dsa.dst_addr, &size, true) && idxd_advance(job, size);
}

const struct idxd_operation idxd_flush = {
	.flags = IDXD_WRITE_FLAGS & ~(IDXD_OP_FLAG_ADDR1_TCS | IDXD_OP_FLAG_ADDR3_TCS),
	.fields = IDXD_DESTINATION | IDXD_SIZE,
	.check = idxd_check_size,
	.step = flush_step,
};
