// SPDX-License-Identifier: GPL-2.0-or-later
/* DSA's CRC-32C, alone or with a copy. The record always has the CRC of the bytes that are done. */
#include "../model.h"

#include "qemu/crc32c.h"
#include "qemu/host-utils.h"

#define SEED_IN_MEMORY	BIT(16)
#define RAW_CRC		BIT(17)	/* the seed and the result are neither inverted nor reflected */
#define RAW_DATA	BIT(18)	/* the highest bit of each byte comes first */

#define CRC_FLAGS	(SEED_IN_MEMORY | RAW_CRC | RAW_DATA)
#define CRC_FIELDS	(IDXD_SOURCE | IDXD_SIZE | IDXD_BYTES(40, 43) | IDXD_BYTES(48, 55))

/* Converts between the descriptor's form and the register of a reflected CRC, either way. */
static uint32_t convert(uint32_t crc, uint32_t flags)
{
	return flags & RAW_CRC ? revbit32(crc) : ~crc;
}

static uint8_t crc_check(struct idxd_job *job)
{
	const struct dsa_hw_desc *desc = &job->desc.dsa;
	uint8_t status = desc->opcode == DSA_OPCODE_COPY_CRC ? idxd_check_copy(job) :
							       idxd_check_size(job);

	if (!status && desc->flags & SEED_IN_MEMORY && desc->seed_addr % sizeof(uint32_t))
		return DSA_COMP_ADDR_ALIGN;
	if (!status)
		job->record.dsa.crc_val = desc->crc_seed;
	return status;
}

static bool crc_step(struct idxd_job *job)
{
	struct dsa_completion_record *record = &job->record.dsa;
	const struct dsa_hw_desc *desc = &job->desc.dsa;
	uint32_t crc = record->crc_val;
	size_t size = idxd_bytes_left(job);
	uint8_t data[SVA_PAGE_SIZE];
	void *from, *to = NULL;

	if (!record->bytes_completed && desc->flags & SEED_IN_MEMORY &&
	    !idxd_read(job, desc->seed_addr, &crc, sizeof(crc)))
		return false;
	record->crc_val = crc;
	from = idxd_map_rest(job, desc->src_addr, &size, false);
	if (from && desc->opcode == DSA_OPCODE_COPY_CRC)
		to = idxd_map_rest(job, desc->dst_addr, &size, true);
	if (!from || (!to && desc->opcode == DSA_OPCODE_COPY_CRC))
		return false;

	/* The source is read once, so that the CRC is that of the copy. */
	size = MIN(size, sizeof(data));
	memcpy(data, from, size);
	if (to)
		sva_wrote(memcpy(to, data, size), size);
	for (size_t i = 0; desc->flags & RAW_DATA && i < size; i++)
		data[i] = revbit8(data[i]);
	record->crc_val = convert(~crc32c(convert(crc, desc->flags), data, size), desc->flags);
	return idxd_advance(job, size);
}

const struct idxd_operation idxd_crc = {
	.flags = (IDXD_READ_FLAGS & ~IDXD_OP_FLAG_ADDR2_TCS) | CRC_FLAGS,
	.fields = CRC_FIELDS,
	.check = crc_check,
	.step = crc_step,
};

const struct idxd_operation idxd_copy_crc = {
	.flags = IDXD_WRITE_FLAGS | CRC_FLAGS,
	.fields = CRC_FIELDS | IDXD_DESTINATION,
	.check = crc_check,
	.step = crc_step,
};
