// SPDX-License-Identifier: GPL-2.0-or-later
/* Carries out the driver's commands. A drain stays active until its descriptors are done. */
#include "model.h"

#include "hw/pci/pcie.h"

#define ALL_WQS		(BIT(IDXD_WQS) - 1)

static enum idxd_command_status check_groups(const struct idxd *idxd)
{
	uint32_t grouped = 0, engines = 0, entries = 0;

	for (int i = 0; i < IDXD_GROUPS; i++) {
		const uint32_t *group = idxd->groups[i];

		if (group[IDXD_GROUP_WQS] && !group[IDXD_GROUP_ENGINES])
			return IDXD_CMD_GROUP_WITHOUT_ENGINE;
		if (group[IDXD_GROUP_WQS] & grouped)
			return IDXD_CMD_WQ_NOT_IN_ONE_GROUP;
		if (group[IDXD_GROUP_ENGINES] & engines)
			return IDXD_CMD_ENGINE_IN_TWO_GROUPS;
		grouped |= group[IDXD_GROUP_WQS];
		engines |= group[IDXD_GROUP_ENGINES];
	}
	for (int i = 0; i < IDXD_WQS; i++) {
		if (idxd->wqs[i].config[IDXD_WQ_SIZE] && !(grouped & BIT(i)))
			return IDXD_CMD_WQ_NOT_IN_ONE_GROUP;
		entries += idxd->wqs[i].config[IDXD_WQ_SIZE];
	}
	return entries > IDXD_ENTRIES ? IDXD_CMD_WQS_TOO_LARGE : IDXD_CMD_OK;
}

static enum idxd_command_status enable_device(struct idxd *idxd)
{
	enum idxd_command_status status = check_groups(idxd);

	if (idxd->state != IDXD_DISABLED)
		return IDXD_CMD_DEVICE_NOT_DISABLED;
	if (!(idxd->sva.pci.config[PCI_COMMAND] & PCI_COMMAND_MASTER))
		return IDXD_CMD_NO_BUS_MASTER;
	if (!status)
		idxd->state = IDXD_ENABLED;
	return status;
}

static enum idxd_command_status enable_wq(struct idxd *idxd, struct idxd_wq *wq)
{
	uint32_t mode = wq->config[IDXD_WQ_MODE];

	if (idxd->state != IDXD_ENABLED)
		return IDXD_CMD_ENABLE_DEVICE_FIRST;
	if (wq->state != IDXD_DISABLED)
		return IDXD_CMD_WQ_NOT_DISABLED;
	if (!wq->config[IDXD_WQ_SIZE])
		return IDXD_CMD_WQ_HAS_NO_SIZE;
	if (!extract32(mode, IDXD_WQ_MODE_PRIORITY_SHIFT, 4))
		return IDXD_CMD_WQ_HAS_NO_PRIORITY;
	if (mode & IDXD_WQ_MODE_HAS_PASID ? !pcie_pasid_enabled(&idxd->sva.pci) :
					    !(mode & IDXD_WQ_MODE_DEDICATED))
		return IDXD_CMD_WQ_BAD_PASID;
	if (extract32(wq->config[IDXD_WQ_LIMITS], IDXD_WQ_LIMITS_BATCH_SHIFT, 4) >
	    idxd->kind->batch_bits)
		return IDXD_CMD_WQ_BAD_BATCH_SIZE;
	wq->state = IDXD_ENABLED;
	return IDXD_CMD_OK;
}

static void change_wqs(struct idxd *idxd, unsigned int wqs, enum idxd_state from,
		       enum idxd_state to)
{
	for (int i = 0; i < IDXD_WQS; i++)
		if (wqs & BIT(i) && idxd->wqs[i].state == from)
			idxd->wqs[i].state = to;
}

/* The size stays, since it cannot be set again while the device is enabled. */
static void reset_wqs(struct idxd *idxd, unsigned int wqs)
{
	for (int i = 0; i < IDXD_WQS; i++) {
		struct idxd_wq *wq = &idxd->wqs[i];

		if (!(wqs & BIT(i)))
			continue;
		memset(wq->config + IDXD_WQ_THRESHOLD, 0, sizeof(wq->config) - sizeof(*wq->config));
		wq->state = IDXD_DISABLED;
		wq->credit = 0;
	}
}

/* The device then holds no descriptor, and no address space. */
void idxd_abort_all(struct idxd *idxd)
{
	idxd_queues_abort(idxd, &(struct idxd_selection){ .wqs = ALL_WQS, .before = UINT64_MAX });
	for (int i = 0; i < IDXD_ENGINES; i++)
		idxd_engine_stop(&idxd->engines[i]);
}

void idxd_clear_configuration(struct idxd *idxd)
{
	idxd_abort_all(idxd);
	reset_wqs(idxd, ALL_WQS);
	for (int i = 0; i < IDXD_WQS; i++)
		idxd->wqs[i].config[IDXD_WQ_SIZE] = 0;
	memset(idxd->groups, 0, sizeof(idxd->groups));
	memset(idxd->permissions, 0, sizeof(idxd->permissions));
	memset(idxd->swerr, 0, sizeof(idxd->swerr));
	idxd->gencfg = 0;
	idxd->genctrl = 0;
	idxd->state = IDXD_DISABLED;
}

/* Puts the descriptors that the command must wait for in idxd->awaited. */
static enum idxd_command_status start(struct idxd *idxd, enum idxd_command code, uint32_t operand)
{
	struct idxd_selection selection = { .wqs = ALL_WQS, .before = idxd->next_serial };

	if (code >= IDXD_DISABLE_WQ && code <= IDXD_RESET_WQ) {
		if (idxd->state != IDXD_ENABLED)
			return IDXD_CMD_DEVICE_NOT_ENABLED;
		selection.wqs = operand >> 16 ? 0 : operand & ALL_WQS;
	} else if (code == IDXD_DRAIN_PASID || code == IDXD_ABORT_PASID) {
		selection.by_pasid = true;
		selection.pasid = operand;
	}

	switch (code) {
	case IDXD_ENABLE_DEVICE:
		return enable_device(idxd);
	case IDXD_ENABLE_WQ:
		return operand < IDXD_WQS ? enable_wq(idxd, &idxd->wqs[operand]) : IDXD_CMD_BAD_WQ;
	case IDXD_RESET_DEVICE:
		idxd_clear_configuration(idxd);
		return IDXD_CMD_OK;
	case IDXD_RESET_WQ:
		idxd_queues_abort(idxd, &selection);
		reset_wqs(idxd, selection.wqs);
		return IDXD_CMD_OK;
	case IDXD_ABORT_ALL:
	case IDXD_ABORT_WQ:
	case IDXD_ABORT_PASID:
		idxd_queues_abort(idxd, &selection);
		return IDXD_CMD_OK;
	case IDXD_DISABLE_DEVICE:
		if (idxd->state != IDXD_ENABLED)
			return IDXD_CMD_ALREADY_DISABLED;
		idxd->state = IDXD_DISABLING;
		break;
	case IDXD_DISABLE_WQ:
	case IDXD_DRAIN_ALL:
	case IDXD_DRAIN_WQ:
	case IDXD_DRAIN_PASID:
		break;
	default:
		return IDXD_CMD_BAD_CODE;
	}
	if (code == IDXD_DISABLE_DEVICE || code == IDXD_DISABLE_WQ)
		change_wqs(idxd, selection.wqs, IDXD_ENABLED, IDXD_DISABLING);
	idxd->awaited = selection;
	return IDXD_CMD_OK;
}

/* Ends the active command, if it has nothing more to wait for. */
void idxd_command_continue(struct idxd *idxd)
{
	if (!(idxd->command_status & IDXD_CMDSTS_ACTIVE) || idxd_queues_hold(idxd, &idxd->awaited))
		return;
	change_wqs(idxd, ALL_WQS, IDXD_DISABLING, IDXD_DISABLED);
	if (idxd->state == IDXD_DISABLING)
		idxd->state = IDXD_DISABLED;
	idxd->command_status &= ~IDXD_CMDSTS_ACTIVE;
	if (idxd->command & IDXD_CMD_INTERRUPT)
		idxd_raise(idxd, IDXD_INTCAUSE_COMMAND);
}

/* The register is read-only while a command is active. */
void idxd_command_start(struct idxd *idxd, uint32_t command)
{
	if (idxd->command_status & IDXD_CMDSTS_ACTIVE)
		return;
	idxd->command = command;
	idxd->awaited = (struct idxd_selection){ 0 };
	if (idxd->state == IDXD_HALTED)
		idxd->command_status = IDXD_CMD_HARDWARE_ERROR;
	else
		idxd->command_status = start(idxd, extract32(command, IDXD_CMD_CODE_SHIFT, 5),
					     extract32(command, 0, IDXD_CMD_CODE_SHIFT));
	idxd->command_status |= IDXD_CMDSTS_ACTIVE;
	idxd_command_continue(idxd);
}
