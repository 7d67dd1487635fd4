// SPDX-License-Identifier: GPL-2.0-or-later
/* Implements BAR 0. A write to a field that the device's state makes read-only is dropped. */
#include "model.h"

#include "hw/pci/msix.h"

#define READ_BUFFERS	96

/* Where this model has its tables */
#define PERMISSIONS	0x300
#define GROUPS		0x400
#define WQS		0x500

#define PERMISSIONS_END	(PERMISSIONS + IDXD_VECTORS * IDXD_PERMISSION_WORDS * 4 - 1)
#define GROUPS_END	(GROUPS + IDXD_GROUPS * IDXD_GROUP_WORDS * 4 - 1)
#define WQS_END		(WQS + IDXD_WQS * IDXD_WQ_WORDS * 4 - 1)

/* The bits that can be written in each word of a table's entry */
static const uint32_t group_masks[IDXD_GROUP_WORDS] = {
	[IDXD_GROUP_WQS] = BIT(IDXD_WQS) - 1,
	[IDXD_GROUP_ENGINES] = BIT(IDXD_ENGINES) - 1,
	[IDXD_GROUP_FLAGS] = 0x0ff0ffbf,
};

static const uint32_t wq_masks[IDXD_WQ_WORDS] = {
	[IDXD_WQ_SIZE] = 0xffff,
	[IDXD_WQ_THRESHOLD] = 0xffff,
	[IDXD_WQ_MODE] = 0x3ffffff7,
	[IDXD_WQ_LIMITS] = 0x1ff,
};

/* Sets a cause, and sends the driver's interrupt. */
void idxd_raise(struct idxd *idxd, uint32_t cause)
{
	idxd->intcause |= cause;
	msix_notify(&idxd->sva.pci, 0);
}

static uint64_t read_opcodes(const struct idxd_kind *kind, unsigned int first)
{
	uint64_t opcodes = 0;

	for (int i = 0; i < 64; i++)
		if (kind->operations[first + i])
			opcodes |= BIT_ULL(i);
	return opcodes;
}

/* Reads at a multiple of eight, before the tables. */
static uint64_t read_general(const struct idxd *idxd, hwaddr offset)
{
	switch (offset) {
	case IDXD_VERSION:
		return IDXD_VERSION_1;
	case IDXD_GENCAP:
		return idxd->kind->capabilities | IDXD_GENCAP_BLOCK_ON_FAULT |
		       IDXD_GENCAP_CONFIGURABLE | IDXD_TRANSFER_BITS << IDXD_GENCAP_TRANSFER_SHIFT |
		       idxd->kind->batch_bits << IDXD_GENCAP_BATCH_SHIFT;
	case IDXD_WQCAP:
		return IDXD_ENTRIES | IDXD_WQS << IDXD_WQCAP_QUEUES_SHIFT | IDXD_WQCAP_SHARED |
		       IDXD_WQCAP_DEDICATED | IDXD_WQCAP_ATS_CONTROL | IDXD_WQCAP_PRIORITY |
		       IDXD_WQCAP_OCCUPANCY;
	case IDXD_GRPCAP:
		return IDXD_GROUPS | READ_BUFFERS << IDXD_GRPCAP_BUFFERS_SHIFT |
		       IDXD_GRPCAP_BUFFER_CONTROL | IDXD_GRPCAP_BUFFER_LIMIT;
	case IDXD_ENGCAP:
		return IDXD_ENGINES;
	case IDXD_OPCAP ... IDXD_OPCAP + 31:
		return read_opcodes(idxd->kind, (offset - IDXD_OPCAP) * 8);
	case IDXD_TABLES:
		return (GROUPS | WQS << 16 | (uint64_t)PERMISSIONS << 32) / IDXD_TABLE_UNIT;
	case IDXD_GENCFG:
		return idxd->gencfg;
	case IDXD_GENCTRL:
		return idxd->genctrl;
	case IDXD_GENSTS:
		return idxd->state | (idxd->state == IDXD_HALTED ? IDXD_GENSTS_NEEDS_FLR : 0);
	case IDXD_INTCAUSE:
		return idxd->intcause;
	case IDXD_CMDSTS:
		return idxd->command_status;
	case IDXD_SWERR ... IDXD_SWERR + 31:
		return idxd->swerr[(offset - IDXD_SWERR) / 8];
	default:
		return 0;
	}
}

static uint32_t read_wq(const struct idxd_wq *wq, unsigned int word)
{
	if (word != IDXD_WQ_STATE)
		return wq->config[word];
	return wq->occupancy | IDXD_WQ_STATE_MODE_WRITABLE |
	       (uint32_t)wq->state << IDXD_WQ_STATE_SHIFT;
}

static uint64_t read_register(void *opaque, hwaddr offset, unsigned int size)
{
	const struct idxd *idxd = opaque;
	unsigned int word = offset % IDXD_TABLE_UNIT / 4;

	switch (offset) {
	case PERMISSIONS ... PERMISSIONS_END:
		if (word % IDXD_PERMISSION_WORDS)
			return 0;
		return idxd->permissions[word / IDXD_PERMISSION_WORDS];
	case GROUPS ... GROUPS_END:
		return idxd->groups[word / IDXD_GROUP_WORDS][word % IDXD_GROUP_WORDS];
	case WQS ... WQS_END:
		return read_wq(&idxd->wqs[word / IDXD_WQ_WORDS], word % IDXD_WQ_WORDS);
	default:
		return extract64(read_general(idxd, ROUND_DOWN(offset, 8)), offset % 8 * 8, 32);
	}
}

static void write_wq(const struct idxd *idxd, struct idxd_wq *wq, unsigned int word, uint32_t value)
{
	if (word == IDXD_WQ_SIZE ? idxd->state == IDXD_DISABLED :
				   word == IDXD_WQ_THRESHOLD || wq->state == IDXD_DISABLED)
		wq->config[word] = value & wq_masks[word];
}

static void write_register(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	unsigned int word = offset % IDXD_TABLE_UNIT / 4;
	struct idxd *idxd = opaque;

	switch (offset) {
	case IDXD_GENCFG:
		if (idxd->state == IDXD_DISABLED)
			idxd->gencfg = value &
				       (IDXD_GENCFG_BUFFER_LIMIT | IDXD_GENCFG_USER_INTERRUPTS);
		break;
	case IDXD_GENCTRL:
		idxd->genctrl = value &
				(IDXD_GENCTRL_ERROR_INTERRUPT | IDXD_GENCTRL_HALT_INTERRUPT);
		break;
	case IDXD_INTCAUSE:
		idxd->intcause &= ~value;
		break;
	case IDXD_CMD:
		idxd_command_start(idxd, value);
		break;
	case IDXD_SWERR:
		idxd->swerr[0] &= ~(value & (IDXD_SWERR_VALID | IDXD_SWERR_OVERFLOW));
		break;
	case PERMISSIONS ... PERMISSIONS_END:
		if (!(word % IDXD_PERMISSION_WORDS))
			idxd->permissions[word / IDXD_PERMISSION_WORDS] = value;
		break;
	case GROUPS ... GROUPS_END:
		if (idxd->state == IDXD_DISABLED)
			idxd->groups[word / IDXD_GROUP_WORDS][word % IDXD_GROUP_WORDS] =
				value & group_masks[word % IDXD_GROUP_WORDS];
		break;
	case WQS ... WQS_END:
		write_wq(idxd, &idxd->wqs[word / IDXD_WQ_WORDS], word % IDXD_WQ_WORDS, value);
		break;
	default:
		break;
	}
}

const MemoryRegionOps idxd_register_ops = {
	.read = read_register,
	.write = write_register,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 4, .max_access_size = 8 },
	.impl = { .min_access_size = 4, .max_access_size = 4 },
};
