// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * DSA's operations on blocks that end in a data integrity field (DIF): check, insert, strip and
 * update. A step does one block. The record always has the tags for the next block.
 */
#include "../model.h"

#define LARGEST_BLOCK	4104

/* The flags of the whole operation. The lowest two bits choose the size of a block. */
#define INVERT_SEED	BIT(2)
#define INVERT_RESULT	BIT(3)

/* The flags of the source. A block that has all ones in these fields is not checked. */
#define ALL_ONES_FAILS	BIT(0)
#define ONES_IN_ALL	BIT(1)
#define ONES_IN_APP	BIT(2)
#define ONES_IN_TAGS	BIT(3)

/* The flags of the destination */
#define KEEP_APP	BIT(3)

/* The flags of both. A field that is skipped is not checked in the source, or is only copied. */
#define COUNT_APP	BIT(4)
#define SKIP_GUARD	BIT(5)
#define SKIP_REFERENCE	BIT(6)
#define FIXED_REFERENCE	BIT(7)

enum { BAD_GUARD = 1, BAD_APP = 2, BAD_REFERENCE = 4, ALL_ONES = 8 };

/* In memory, big-endian */
struct dif {
	uint16_t guard;
	uint16_t app;
	uint32_t reference;
};

/* In the descriptor and in the record, those of the source and then those of the destination */
struct tags {
	uint32_t reference;
	uint16_t ignored;	/* the bits of the application's tag that do not count */
	uint16_t app;
} QEMU_PACKED;

#define TAGS_OFFSET		48
#define DIF_FIELDS		(IDXD_SOURCE | IDXD_SIZE | IDXD_BYTES(42, 42))
#define SOURCE_TAGS		(IDXD_BYTES(40, 40) | IDXD_BYTES(48, 55))
#define DESTINATION_TAGS	(IDXD_BYTES(41, 41) | IDXD_BYTES(56, 63))
#define DIF_FLAGS		(IDXD_WRITE_FLAGS & ~IDXD_OP_FLAG_ADDR3_TCS)

static uint16_t guard_table[256];

/* The CRC of T10 */
static void __attribute__((constructor)) fill_guard_table(void)
{
	for (int i = 0; i < 256; i++) {
		uint16_t crc = i << 8;

		for (int bit = 0; bit < 8; bit++)
			crc = crc << 1 ^ (crc >> 15 ? 0x8bb7 : 0);
		guard_table[i] = crc;
	}
}

static size_t block_size(const struct dsa_hw_desc *desc)
{
	static const size_t sizes[] = { 512, 520, 4096, LARGEST_BLOCK };

	return sizes[desc->dif_upd_flags % ARRAY_SIZE(sizes)];
}

static size_t source_size(const struct dsa_hw_desc *desc)
{
	return block_size(desc) + (desc->opcode == DSA_OPCODE_DIF_INS ? 0 : sizeof(struct dif));
}

static size_t destination_size(const struct dsa_hw_desc *desc)
{
	if (desc->opcode == DSA_OPCODE_DIF_CHECK)
		return 0;
	return block_size(desc) + (desc->opcode == DSA_OPCODE_DIF_STRP ? 0 : sizeof(struct dif));
}

static uint16_t guard_of(const struct dsa_hw_desc *desc, const uint8_t *block)
{
	uint16_t crc = desc->dif_upd_flags & INVERT_SEED ? 0xffff : 0;

	for (size_t i = 0, size = block_size(desc); i < size; i++)
		crc = crc << 8 ^ guard_table[crc >> 8 ^ block[i]];
	return cpu_to_be16(desc->dif_upd_flags & INVERT_RESULT ? ~crc : crc);
}

/* Returns the fields that are wrong. */
static uint8_t verify(const struct dif *dif, uint16_t guard, const struct tags *tags, uint8_t flags)
{
	bool app_ones = dif->app == UINT16_MAX, tag_ones = app_ones && dif->reference == UINT32_MAX;
	uint8_t wrong = 0;

	if (flags & ONES_IN_ALL && tag_ones && dif->guard == UINT16_MAX)
		return flags & ALL_ONES_FAILS ? ALL_ONES : 0;
	if ((flags & ONES_IN_APP && app_ones) || (flags & ONES_IN_TAGS && tag_ones))
		return 0;
	if (!(flags & SKIP_GUARD) && dif->guard != guard)
		wrong |= BAD_GUARD;
	if ((be16_to_cpu(dif->app) ^ tags->app) & ~tags->ignored)
		wrong |= BAD_APP;
	if (!(flags & SKIP_REFERENCE) && be32_to_cpu(dif->reference) != tags->reference)
		wrong |= BAD_REFERENCE;
	return wrong;
}

static void generate(struct dif *dif, uint16_t guard, const struct tags *tags, uint8_t flags)
{
	if (!(flags & SKIP_GUARD))
		dif->guard = guard;
	if (!(flags & KEEP_APP))
		dif->app = cpu_to_be16(tags->app & ~tags->ignored);
	if (!(flags & SKIP_REFERENCE))
		dif->reference = cpu_to_be32(tags->reference);
}

static void count(struct tags *tags, uint8_t flags)
{
	tags->reference += !(flags & FIXED_REFERENCE);
	tags->app += !!(flags & COUNT_APP);
}

static uint8_t dif_check(struct idxd_job *job)
{
	const struct dsa_hw_desc *desc = &job->desc.dsa;
	uint64_t written = desc->xfer_size / source_size(desc) * destination_size(desc);

	if (idxd_check_size(job) || desc->xfer_size % source_size(desc))
		return DSA_COMP_XFER_ERANGE;
	if (written && idxd_overlap(desc->src_addr, desc->xfer_size, desc->dst_addr, written))
		return DSA_COMP_OVERLAP_BUFFERS;
	memcpy(job->record.dsa.op_specific, job->desc.bytes + TAGS_OFFSET, 2 * sizeof(struct tags));
	return 0;
}

static bool dif_step(struct idxd_job *job)
{
	struct dsa_completion_record *record = &job->record.dsa;
	const struct dsa_hw_desc *desc = &job->desc.dsa;
	size_t in = source_size(desc), out = destination_size(desc), size = block_size(desc);
	uint8_t block[LARGEST_BLOCK + sizeof(struct dif)] QEMU_ALIGNED(8);
	struct tags *tags = (struct tags *)record->op_specific;
	struct dif *dif = (struct dif *)(block + size);
	uint16_t guard;

	if (!idxd_read(job, desc->src_addr + record->bytes_completed, block, in))
		return false;
	guard = guard_of(desc, block);
	if (in > size)
		record->dif_status = verify(dif, guard, &tags[0], desc->src_upd_flags);
	if (record->dif_status) {
		record->status = DSA_COMP_DIF_ERR;
		return true;
	}
	/* An insert has no field to copy. */
	if (out > size)
		generate(dif, guard, &tags[1], in > size ? desc->upd_dest_flags : 0);
	if (!idxd_write(job, desc->dst_addr + record->bytes_completed / in * out, block, out))
		return false;
	if (in > size)
		count(&tags[0], desc->src_upd_flags);
	if (out > size)
		count(&tags[1], desc->upd_dest_flags);
	return idxd_advance(job, in);
}

const struct idxd_operation idxd_dif_check = {
	.flags = IDXD_OP_FLAG_BOF | IDXD_OP_FLAG_ADDR1_TCS,
	.fields = DIF_FIELDS | SOURCE_TAGS,
	.check = dif_check,
	.step = dif_step,
};

const struct idxd_operation idxd_dif_insert = {
	.flags = DIF_FLAGS,
	.fields = DIF_FIELDS | IDXD_DESTINATION | DESTINATION_TAGS,
	.check = dif_check,
	.step = dif_step,
};

const struct idxd_operation idxd_dif_strip = {
	.flags = DIF_FLAGS,
	.fields = DIF_FIELDS | SOURCE_TAGS | IDXD_DESTINATION,
	.check = dif_check,
	.step = dif_step,
};

const struct idxd_operation idxd_dif_update = {
	.flags = DIF_FLAGS,
	.fields = DIF_FIELDS | SOURCE_TAGS | IDXD_DESTINATION | DESTINATION_TAGS,
	.check = dif_check,
	.step = dif_step,
};
