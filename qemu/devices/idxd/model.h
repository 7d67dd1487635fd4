/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Declares the model of Intel's DSA and IAA. Documentation/user/dsa.md says what it covers.
 *
 * A descriptor goes from a portal to a work queue, and from there to an engine of the queue's
 * group. The engines take turns in the main loop. The big QEMU lock guards everything.
 */
#ifndef IDXD_MODEL_H
#define IDXD_MODEL_H

#include "sva/sva.h"

#include <linux/idxd.h>

#include "idxd_regs.h"
#include "hw/pci/pci_bus.h"
#include "qemu/bitops.h"
#include "qemu/units.h"

#define TYPE_IDXD	"idxd"
#define IDXD(object)	OBJECT_CHECK(struct idxd, object, TYPE_IDXD)

#define IDXD_WQS	8
#define IDXD_ENTRIES	128	/* of all queues together */
#define IDXD_GROUPS	4
#define IDXD_ENGINES	4
#define IDXD_VECTORS	(1 + IDXD_WQS)
#define IDXD_TRANSFER_BITS	31
#define IDXD_BATCH_BITS	10

#define IDXD_REGS_SIZE	0x10000

/* An operation moves about this much in one step, and an engine in one turn. */
#define IDXD_STEP_BYTES	(256 * KiB)

/* A mask of a descriptor's bytes */
#define IDXD_BYTES(first, last)	((2ULL << (last)) - (1ULL << (first)))
#define IDXD_SOURCE		IDXD_BYTES(16, 23)
#define IDXD_DESTINATION	IDXD_BYTES(24, 31)
#define IDXD_SIZE		IDXD_BYTES(32, 35)

/* The flags of any operation that reads memory, and of one that also writes it */
#define IDXD_READ_FLAGS		(IDXD_OP_FLAG_BOF | IDXD_OP_FLAG_ADDR1_TCS | \
				 IDXD_OP_FLAG_ADDR2_TCS | IDXD_OP_FLAG_ADDR3_TCS)
#define IDXD_WRITE_FLAGS	(IDXD_READ_FLAGS | IDXD_OP_FLAG_CC | IDXD_OP_FLAG_STORD | \
				 IDXD_OP_FLAG_DSTS)

/* The two kinds agree on the first 38 bytes of a descriptor, and the first 20 of a record. */
union idxd_descriptor {
	struct dsa_hw_desc dsa;
	struct iax_hw_desc iaa;
	uint8_t bytes[64];
};

union idxd_record {
	struct dsa_completion_record dsa;
	struct iax_completion_record iaa;
	uint8_t bytes[64];
};

/* A descriptor that an engine works on. It is finished once its record has a status. */
struct idxd_job {
	struct idxd_engine *engine;
	const struct idxd_operation *operation;
	union idxd_descriptor desc;
	union idxd_record record;	/* bytes_completed counts its progress */
	uint32_t next_word;		/* the lowest that the rest of a delta record may change */
	struct z_stream_s *stream;
	bool ended;
};

struct idxd_operation {
	uint32_t flags;		/* those that it allows, besides the ones for its completion */
	uint64_t fields;	/* the bytes after the 16th that are not reserved */

	/* Returns a status if the descriptor is wrong, or 0. It may prepare the job. */
	uint8_t (*check)(struct idxd_job *job);

	/* Does a part of the job. Returns false at a missing page, and can then be called again. */
	bool (*step)(struct idxd_job *job);

	/* Follows a check that passed, however the job ends. */
	void (*end)(struct idxd_job *job);
};

struct idxd_entry {
	QTAILQ_ENTRY(idxd_entry) link;
	union idxd_descriptor desc;
	uint32_t pasid;		/* or PCI_NO_PASID */
	uint64_t serial;	/* in the device's order of arrival */
};

struct idxd_wq {
	QTAILQ_HEAD(, idxd_entry) entries;
	uint32_t config[IDXD_WQ_WORDS];
	enum idxd_state state;
	unsigned int occupancy;
	int credit;		/* for weighted round robin */
};

struct idxd_engine {
	struct idxd *idxd;
	struct sva_transfer transfer;	/* is busy while the engine waits for a page */
	struct idxd_wq *wq;		/* NULL while it is idle */
	uint32_t pasid;
	uint64_t serial;
	struct idxd_job job;
	struct idxd_job member;		/* of the batch in job, if in_member */
	bool in_member;
	bool batch_failed;
	int64_t budget;			/* the bytes that are left of its turn */

	/* The last access that found no page */
	uint64_t miss_address;
	size_t miss_size;
	bool miss_write;
};

/* The descriptors that a command drains or aborts */
struct idxd_selection {
	unsigned int wqs;	/* a mask */
	bool by_pasid;
	uint32_t pasid;
	uint64_t before;	/* a serial */
};

/* What differs between DSA and IAA */
struct idxd_kind {
	uint16_t device_id;
	uint64_t capabilities;
	unsigned int batch_bits;
	unsigned int record_size;
	bool starts_in_store;	/* an engine's first turn is part of the CPU's instruction */
	const struct idxd_operation *operations[256];
};

struct idxd {
	struct sva_device sva;
	const struct idxd_kind *kind;
	MemoryRegion registers;
	MemoryRegion portals;
	QEMUBH *turns;

	enum idxd_state state;
	uint32_t gencfg;
	uint32_t genctrl;
	uint32_t intcause;
	uint32_t command;
	uint32_t command_status;
	struct idxd_selection awaited;	/* while the command is active */
	uint64_t swerr[4];
	uint32_t groups[IDXD_GROUPS][IDXD_GROUP_WORDS];
	uint32_t permissions[IDXD_VECTORS];

	struct idxd_wq wqs[IDXD_WQS];
	struct idxd_engine engines[IDXD_ENGINES];
	uint64_t next_serial;
};

static inline bool idxd_selects(const struct idxd_selection *selection, unsigned int wq,
				uint32_t pasid, uint64_t serial)
{
	return selection->wqs & BIT(wq) && serial < selection->before &&
	       (!selection->by_pasid || selection->pasid == pasid);
}

static inline uint32_t idxd_bytes_left(const struct idxd_job *job)
{
	return job->desc.dsa.xfer_size - job->record.dsa.bytes_completed;
}

/* access.c */
void *idxd_map(struct idxd_job *job, uint64_t address, size_t *size, bool write);
void *idxd_map_rest(struct idxd_job *job, uint64_t buffer, size_t *size, bool write);
bool idxd_read(struct idxd_job *job, uint64_t address, void *buffer, size_t size);
bool idxd_write(struct idxd_job *job, uint64_t address, const void *buffer, size_t size);
bool idxd_advance(struct idxd_job *job, size_t size);

/* checks.c */
uint8_t idxd_check(struct idxd_job *job);
uint8_t idxd_check_size(struct idxd_job *job);
uint8_t idxd_check_copy(struct idxd_job *job);
uint32_t idxd_largest_transfer(const struct idxd_job *job);
bool idxd_overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size);
bool idxd_may_interrupt(const struct idxd_job *job);

/* commands.c */
void idxd_command_start(struct idxd *idxd, uint32_t command);
void idxd_command_continue(struct idxd *idxd);
void idxd_abort_all(struct idxd *idxd);
void idxd_clear_configuration(struct idxd *idxd);

/* completion.c */
bool idxd_complete(struct idxd_job *job);

/* engines.c */
extern const struct idxd_operation idxd_noop, idxd_batch;
void idxd_engines_init(struct idxd *idxd);
void idxd_engines_run(void *opaque);
void idxd_engine_stop(struct idxd_engine *engine);

/* queues.c */
bool idxd_portal_store(Object *owner, MemoryRegion *mr, hwaddr offset, const uint8_t *data,
		       bool posted);
struct idxd_entry *idxd_queues_take(struct idxd_engine *engine);
bool idxd_queues_hold(struct idxd *idxd, const struct idxd_selection *selection);
void idxd_queues_abort(struct idxd *idxd, const struct idxd_selection *selection);

/* registers.c */
extern const MemoryRegionOps idxd_register_ops;
void idxd_raise(struct idxd *idxd, uint32_t cause);

/* ops/ */
extern const struct idxd_operation idxd_move, idxd_fill, idxd_compare, idxd_compare_pattern,
	idxd_dualcast, idxd_flush, idxd_crc, idxd_copy_crc, idxd_create_delta, idxd_apply_delta,
	idxd_dif_check, idxd_dif_insert, idxd_dif_strip, idxd_dif_update, idxd_compress,
	idxd_decompress;

#endif /* IDXD_MODEL_H */
