// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports the outcome of a job: in its completion record, in SWERR, and with an interrupt. */
#include "model.h"

#include "hw/pci/msix.h"
#include "qemu/atomic.h"

static void report_error(struct idxd_job *job, uint8_t status, uint64_t address)
{
	const struct idxd_engine *engine = job->engine;
	uint64_t pasid = engine->pasid == PCI_NO_PASID ? 0 : engine->pasid;
	struct idxd *idxd = engine->idxd;
	uint64_t *swerr = idxd->swerr;

	if (swerr[0] & IDXD_SWERR_VALID) {
		swerr[0] |= IDXD_SWERR_OVERFLOW;
		return;
	}
	swerr[0] = IDXD_SWERR_VALID | IDXD_SWERR_HAS_DESCRIPTOR | IDXD_SWERR_HAS_WQ |
		   (engine->in_member ? IDXD_SWERR_IN_BATCH : 0) |
		   (status & DSA_COMP_STATUS_WRITE ? IDXD_SWERR_WRITE : 0) |
		   (status & DSA_COMP_STATUS_MASK) << IDXD_SWERR_STATUS_SHIFT |
		   (engine->wq - idxd->wqs) << IDXD_SWERR_WQ_SHIFT |
		   (uint64_t)job->desc.dsa.opcode << IDXD_SWERR_OPCODE_SHIFT |
		   pasid << IDXD_SWERR_PASID_SHIFT;
	swerr[1] = engine->in_member ? engine->job.record.dsa.bytes_completed : 0;
	if (status == DSA_COMP_INVALID_FLAGS)
		swerr[1] |= (uint64_t)job->record.dsa.invalid_flags << 32;
	swerr[2] = address;
	if (idxd->genctrl & IDXD_GENCTRL_ERROR_INTERRUPT)
		idxd_raise(idxd, IDXD_INTCAUSE_ERROR);
}

/* A program polls the status, so that byte comes after the data and after the rest. */
static bool write_record(struct idxd_job *job)
{
	size_t size = job->engine->idxd->kind->record_size, mapped = size;
	uint8_t *host = idxd_map(job, job->desc.dsa.completion_addr, &mapped, true);

	if (!host || mapped < size)
		return false;
	memcpy(host + 1, job->record.bytes + 1, size - 1);
	qatomic_store_release(host, job->record.bytes[0]);
	sva_wrote(host, size);
	return true;
}

/* Returns false if the record's page is missing. */
bool idxd_complete(struct idxd_job *job)
{
	const struct dsa_hw_desc *desc = &job->desc.dsa;
	struct idxd *idxd = job->engine->idxd;
	uint8_t status = job->record.dsa.status;

	if (status == DSA_COMP_CRA_ALIGN || status == DSA_COMP_CRA_XLAT) {
		report_error(job, status, desc->completion_addr);
	} else if (!(desc->flags & IDXD_OP_FLAG_CRAV)) {
		if (status > DSA_COMP_SUCCESS_PRED && status != DSA_COMP_BATCH_FAIL)
			report_error(job, status, job->record.dsa.fault_addr);
	} else if (desc->flags & IDXD_OP_FLAG_RCR || status != DSA_COMP_SUCCESS) {
		if (!write_record(job))
			return false;
	}
	if (desc->flags & IDXD_OP_FLAG_RCI && idxd_may_interrupt(job) &&
	    !(idxd->permissions[desc->int_handle] & IDXD_PERMISSION_IGNORE))
		msix_notify(&idxd->sva.pci, desc->int_handle);
	return true;
}
