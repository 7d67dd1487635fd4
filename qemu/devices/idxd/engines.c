// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs descriptors, one at a time in each engine. An engine that waits for a page holds up no
 * other. A batch stays in one engine, which runs its members in order.
 */
#include "model.h"

#include "qemu/main-loop.h"

/* Each step costs this many bytes of the turn, besides those that it moves. */
#define STEP_COST	256

static void start_job(struct idxd_engine *engine, struct idxd_job *job,
		      const union idxd_descriptor *desc)
{
	*job = (struct idxd_job){ .engine = engine, .desc = *desc };
	job->record.dsa.status = idxd_check(job);
	job->ended = job->record.dsa.status;
}

static void end_job(struct idxd_job *job)
{
	if (!job->ended && job->operation->end)
		job->operation->end(job);
	job->ended = true;
}

static bool noop_step(struct idxd_job *job)
{
	job->record.dsa.status = DSA_COMP_SUCCESS;
	return true;
}

/* A drain is one too, since its queue keeps it until the earlier descriptors are done. */
const struct idxd_operation idxd_noop = { .step = noop_step };

static uint8_t batch_check(struct idxd_job *job)
{
	uint32_t limits = job->engine->wq->config[IDXD_WQ_LIMITS];
	const struct dsa_hw_desc *desc = &job->desc.dsa;

	job->engine->batch_failed = false;
	if (desc->desc_count < 2 ||
	    desc->desc_count > 1U << extract32(limits, IDXD_WQ_LIMITS_BATCH_SHIFT, 4))
		return DSA_COMP_DESC_CNT_ERANGE;
	return desc->desc_list_addr % sizeof(*desc) ? DSA_COMP_DESCLIST_ALIGN : 0;
}

/* The record of a batch counts descriptors in place of bytes. */
static bool batch_step(struct idxd_job *job)
{
	struct dsa_completion_record *record = &job->record.dsa;
	struct idxd_engine *engine = job->engine;
	union idxd_descriptor desc;

	if (!idxd_bytes_left(job)) {
		record->status = engine->batch_failed ? DSA_COMP_BATCH_FAIL : DSA_COMP_SUCCESS;
		return true;
	}
	if (!idxd_read(job, job->desc.dsa.desc_list_addr + record->bytes_completed * sizeof(desc),
		       &desc, sizeof(desc)))
		return false;
	if (engine->batch_failed && desc.dsa.flags & IDXD_OP_FLAG_FENCE) {
		record->status = DSA_COMP_BATCH_FAIL;
		return true;
	}
	engine->in_member = true;
	start_job(engine, &engine->member, &desc);
	return true;
}

const struct idxd_operation idxd_batch = {
	.flags = IDXD_OP_FLAG_ADDR1_TCS,
	.fields = IDXD_SOURCE | IDXD_SIZE,
	.check = batch_check,
	.step = batch_step,
};

static struct idxd_job *current_job(struct idxd_engine *engine)
{
	return engine->in_member ? &engine->member : &engine->job;
}

/* Only the data depends on the descriptor's flag. A record and a batch's list always wait. */
static bool waits_for_pages(const struct idxd_job *job)
{
	return job->record.dsa.status || job->operation == &idxd_batch ||
	       job->desc.dsa.flags & IDXD_OP_FLAG_BOF;
}

/* Ends the job at the page that it missed. If @refused, the guest was asked for that page. */
static void fault(struct idxd_job *job, bool refused)
{
	struct dsa_completion_record *record = &job->record.dsa;
	const struct idxd_engine *engine = job->engine;

	if (record->status) {
		record->status = DSA_COMP_CRA_XLAT;
		return;
	}
	record->fault_addr = engine->miss_address;
	if (job->operation == &idxd_batch)
		record->status = DSA_COMP_BATCH_PAGE_FAULT;
	else if (engine->pasid == PCI_NO_PASID)
		record->status = DSA_COMP_TRANSLATION_FAIL;
	else
		record->status = (refused ? DSA_COMP_PAGE_FAULT_IR : DSA_COMP_PAGE_FAULT_NOBOF) |
				 (engine->miss_write ? DSA_COMP_STATUS_WRITE : 0);
}

static void serve_miss(struct idxd_job *job)
{
	struct idxd_engine *engine = job->engine;

	if (waits_for_pages(job) && engine->pasid != PCI_NO_PASID &&
	    !(engine->wq->config[IDXD_WQ_MODE] & IDXD_WQ_MODE_NO_ATS))
		sva_fault_in(&engine->transfer, engine->pasid, engine->miss_address,
			     engine->miss_size, engine->miss_write);
	else
		fault(job, false);
}

static void page_arrived(struct sva_transfer *transfer)
{
	struct idxd_engine *engine = container_of(transfer, struct idxd_engine, transfer);

	if (transfer->failed)
		fault(current_job(engine), true);
	idxd_engines_run(engine->idxd);
}

static void retire(struct idxd_engine *engine)
{
	if (!engine->in_member) {
		engine->wq = NULL;
		return;
	}
	engine->in_member = false;
	engine->batch_failed |= engine->member.record.dsa.status != DSA_COMP_SUCCESS;
	engine->job.record.dsa.bytes_completed++;
}

static void step(struct idxd_engine *engine)
{
	struct idxd_job *job = current_job(engine);

	engine->budget -= STEP_COST;
	if (!job->record.dsa.status) {
		if (!job->operation->step(job))
			serve_miss(job);
		return;
	}
	end_job(job);
	if (idxd_complete(job))
		retire(engine);
	else
		serve_miss(job);
}

static bool take_descriptor(struct idxd_engine *engine)
{
	g_autofree struct idxd_entry *entry = idxd_queues_take(engine);

	if (!entry)
		return false;
	engine->pasid = entry->pasid;
	engine->serial = entry->serial;
	start_job(engine, &engine->job, &entry->desc);
	return true;
}

/* Returns whether the engine did anything. */
static bool take_turn(struct idxd_engine *engine)
{
	engine->budget = IDXD_STEP_BYTES;
	while (engine->budget > 0 && !engine->transfer.busy &&
	       (engine->wq || take_descriptor(engine)))
		step(engine);
	return engine->budget < IDXD_STEP_BYTES;
}

/* Gives each engine one turn, so that no job keeps the big lock for long. */
void idxd_engines_run(void *opaque)
{
	struct idxd *idxd = opaque;
	bool worked = false;

	for (int i = 0; i < IDXD_ENGINES; i++)
		worked |= take_turn(&idxd->engines[i]);
	if (worked)
		qemu_bh_schedule(idxd->turns);
	idxd_command_continue(idxd);
}

/* Drops the engine's descriptor, which gets no completion. This waits for no page. */
void idxd_engine_stop(struct idxd_engine *engine)
{
	sva_transfer_stop(&engine->transfer);
	if (engine->in_member)
		end_job(&engine->member);
	if (engine->wq)
		end_job(&engine->job);
	engine->in_member = false;
	engine->wq = NULL;
}

void idxd_engines_init(struct idxd *idxd)
{
	idxd->turns = qemu_bh_new(idxd_engines_run, idxd);
	for (int i = 0; i < IDXD_ENGINES; i++) {
		idxd->engines[i].idxd = idxd;
		sva_transfer_init(&idxd->engines[i].transfer, &idxd->sva, page_arrived);
	}
}
