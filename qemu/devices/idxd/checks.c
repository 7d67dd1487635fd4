// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks a descriptor before an engine starts on it. */
#include "model.h"

#define RECORD_FLAGS	(IDXD_OP_FLAG_RCR | IDXD_OP_FLAG_CRSTS | IDXD_OP_FLAG_CR_TCS)

/* The PASID, the flags and the opcode; and the interrupt's handle */
#define COMMON_FIELDS	(IDXD_BYTES(0, 7) | IDXD_BYTES(36, 37))
#define RECORD_ADDRESS	IDXD_BYTES(8, 15)

uint32_t idxd_largest_transfer(const struct idxd_job *job)
{
	return 1U << extract32(job->engine->wq->config[IDXD_WQ_LIMITS], 0, 5);
}

uint8_t idxd_check_size(struct idxd_job *job)
{
	uint32_t size = job->desc.dsa.xfer_size;

	return size && size <= idxd_largest_transfer(job) ? 0 : DSA_COMP_XFER_ERANGE;
}

bool idxd_overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size)
{
	return b - a < a_size || a - b < b_size;
}

/* For an operation whose source and destination have the same size, and must be apart. */
uint8_t idxd_check_copy(struct idxd_job *job)
{
	const struct dsa_hw_desc *desc = &job->desc.dsa;
	bool overlap = idxd_overlap(desc->src_addr, desc->xfer_size, desc->dst_addr,
				    desc->xfer_size);

	return idxd_check_size(job) ?: overlap ? DSA_COMP_OVERLAP_BUFFERS : 0;
}

/* Vector 0 is the driver's. Each other one belongs to a PASID, or to the queues that have none. */
bool idxd_may_interrupt(const struct idxd_job *job)
{
	const struct idxd_engine *engine = job->engine;
	unsigned int vector = job->desc.dsa.int_handle;
	uint32_t permission;

	if (!vector || vector >= IDXD_VECTORS)
		return false;
	permission = engine->idxd->permissions[vector];
	if (!(permission & IDXD_PERMISSION_HAS_PASID))
		return engine->pasid == PCI_NO_PASID;
	return engine->pasid == permission >> IDXD_PERMISSION_PASID_SHIFT &&
	       engine->idxd->gencfg & IDXD_GENCFG_USER_INTERRUPTS;
}

static uint32_t allowed_flags(const struct idxd_job *job)
{
	uint32_t flags = job->operation->flags | IDXD_OP_FLAG_CRAV | IDXD_OP_FLAG_RCI;

	if (job->desc.dsa.flags & IDXD_OP_FLAG_CRAV)
		flags |= RECORD_FLAGS;
	if (job->engine->in_member)
		flags |= IDXD_OP_FLAG_FENCE;
	if (!(job->engine->wq->config[IDXD_WQ_MODE] & IDXD_WQ_MODE_BLOCK_ON_FAULT))
		flags &= ~IDXD_OP_FLAG_BOF;
	return flags;
}

static bool has_reserved_byte(const struct idxd_job *job)
{
	uint64_t fields = job->operation->fields | COMMON_FIELDS;

	if (job->desc.dsa.flags & IDXD_OP_FLAG_CRAV)
		fields |= RECORD_ADDRESS;
	for (size_t i = 0; i < sizeof(job->desc.bytes); i++)
		if (job->desc.bytes[i] && !(fields & BIT_ULL(i)))
			return true;
	return false;
}

/* Finds the job's operation. Returns the status of a descriptor that is wrong, or else 0. */
uint8_t idxd_check(struct idxd_job *job)
{
	const struct idxd_kind *kind = job->engine->idxd->kind;
	const struct dsa_hw_desc *desc = &job->desc.dsa;

	job->operation = kind->operations[desc->opcode];
	if (desc->flags & IDXD_OP_FLAG_CRAV && desc->completion_addr % kind->record_size)
		return DSA_COMP_CRA_ALIGN;
	if (!job->operation || (job->engine->in_member && (desc->opcode == DSA_OPCODE_BATCH ||
							   desc->opcode == DSA_OPCODE_DRAIN)))
		return DSA_COMP_BAD_OPCODE;
	job->record.dsa.invalid_flags = desc->flags & ~allowed_flags(job);
	if (job->record.dsa.invalid_flags)
		return DSA_COMP_INVALID_FLAGS;
	if (has_reserved_byte(job))
		return DSA_COMP_NOZERO_RESERVE;
	if (desc->flags & IDXD_OP_FLAG_RCI && !idxd_may_interrupt(job))
		return DSA_COMP_INT_HANDLE_INVAL;
	return job->operation->check ? job->operation->check(job) : 0;
}
