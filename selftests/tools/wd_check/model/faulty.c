// SPDX-License-Identifier: GPL-2.0-or-later
/* Models the faulty unit. It has its own cache of translations, where most of its bugs are. */
#include "sva/sva.h"

#include "hw/pci/msix.h"

#include "../../../support/modules/wd_faulty.h"

#define TYPE_FAULTY	"wd-faulty"
#define FAULTY(object)	OBJECT_CHECK(struct faulty, object, TYPE_FAULTY)

/* It is slow, so that a check can act in the middle of a short job. */
#define STEP_BYTES	(4 * SVA_PAGE_SIZE)
#define STEP_NS		1000000

/* Enough for the longest job of a check */
#define ENTRIES		16384
#define ADDRESS_BITS	48

#define NR_REGISTERS	5
#define REG(lane, offset) ((lane)->user[(offset) / 8])

struct entry {
	uint64_t page;
	uint8_t *host;		/* NULL when the entry is empty */
	bool writable;
};

struct lane {
	struct faulty *unit;
	uint64_t pasid;
	struct sva_space *space;	/* while it is enabled */
	struct sva_miss miss;
	uint64_t missing;
	QEMUTimer step;
	uint64_t user[NR_REGISTERS];
	bool dropped_job;
	uint64_t cached_pasid;
	struct entry cache[2][ENTRIES];	/* of the source, and of the target */
};

struct faulty {
	struct sva_device sva;
	MemoryRegion registers;
	enum faulty_bug bug;
	struct lane lanes[FAULTY_LANES];
};

static bool has_bug(const struct lane *lane, enum faulty_bug bug)
{
	return lane->unit->bug == bug;
}

static void end_job(struct lane *lane, enum faulty_status status)
{
	sva_miss_forget(&lane->miss);
	if (status == FAULTY_FAULT && has_bug(lane, BUG_HANGS_AT_FAULTS))
		return;
	REG(lane, FAULTY_STATUS) = has_bug(lane, BUG_HIDES_FAULTS) ? FAULTY_DONE : status;
	REG(lane, FAULTY_BAD_ADDRESS) = lane->missing;
	msix_notify(&lane->unit->sva.pci, 0);
}

static uint8_t *look_up(struct lane *lane, uint64_t page, bool write)
{
	for (int side = 0; side < 2; side++) {
		const struct entry *entry = &lane->cache[side][page % ENTRIES];

		/* Only a translation for writing makes the IOMMU mark the page dirty. */
		if (entry->host && entry->page == page &&
		    (entry->writable || !write || has_bug(lane, BUG_DROPS_DIRTY_BIT)))
			return entry->host;
	}
	return NULL;
}

/* Returns NULL if the job has ended, or waits for the page. */
static uint8_t *reach(struct lane *lane, uint64_t address, bool write)
{
	uint64_t page = address / SVA_PAGE_SIZE, first = page * SVA_PAGE_SIZE;
	uint64_t left = address - first + REG(lane, FAULTY_SIZE);
	unsigned int pages = MIN(DIV_ROUND_UP(left, SVA_PAGE_SIZE), SVA_MAX_PAGES);
	uint8_t *cached = look_up(lane, page, write);
	void *host[SVA_MAX_PAGES];
	int found;

	if (cached)
		return cached + (address - first);
	found = sva_translate(lane->space, first, pages, write, host);
	for (int i = 0; i < found; i++, page++)
		lane->cache[write][page % ENTRIES] = (struct entry){ page, host[i], write };
	if (found > 0)
		return (uint8_t *)host[0] + (address - first);

	if (lane->missing != address)
		sva_miss_forget(&lane->miss);
	lane->missing = address;
	if (found < 0 || has_bug(lane, BUG_NO_PAGE_REQUESTS))
		end_job(lane, FAULTY_FAULT);
	else
		sva_miss_request(&lane->miss, lane->space, first, pages, write);
	return NULL;
}

static void schedule_step(struct lane *lane, int64_t delay)
{
	timer_mod(&lane->step, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) + delay);
}

static void step(void *opaque)
{
	struct lane *lane = opaque;

	for (uint64_t done = 0, part; done < STEP_BYTES && REG(lane, FAULTY_SIZE); done += part) {
		uint64_t source = REG(lane, FAULTY_SOURCE), target = REG(lane, FAULTY_TARGET);
		uint8_t *from = reach(lane, source, false);
		uint8_t *to = from ? reach(lane, target, true) : NULL;

		if (!to)
			return;
		part = SVA_PAGE_SIZE - MAX(source % SVA_PAGE_SIZE, target % SVA_PAGE_SIZE);
		part = MIN(part, REG(lane, FAULTY_SIZE));
		if (has_bug(lane, BUG_WRITES_TOO_MUCH) && (target + part) % SVA_PAGE_SIZE)
			to[part] = 0;
		memmove(to, from, part);
		sva_wrote(to, part);
		REG(lane, FAULTY_SOURCE) += part;
		REG(lane, FAULTY_TARGET) += part;
		REG(lane, FAULTY_SIZE) -= part;
	}
	if (REG(lane, FAULTY_SIZE))
		schedule_step(lane, STEP_NS);
	else
		end_job(lane, FAULTY_DONE);
}

static void resume(struct sva_miss *miss, bool retry)
{
	struct lane *lane = container_of(miss, struct lane, miss);

	if (retry)
		schedule_step(lane, 0);
	else
		end_job(lane, FAULTY_FAULT);
}

static void invalidate(struct sva_space *space, uint64_t first, uint64_t last)
{
	for (int i = 0; i < FAULTY_LANES; i++) {
		struct lane *lane = &FAULTY(space->sva)->lanes[i];

		if (lane->space != space || has_bug(lane, BUG_IGNORES_INVALIDATIONS))
			continue;
		for (int at = 0; at < 2 * ENTRIES; at++) {
			struct entry *entry = &lane->cache[at / ENTRIES][at % ENTRIES];

			if (entry->page >= first / SVA_PAGE_SIZE &&
			    entry->page <= last / SVA_PAGE_SIZE)
				entry->host = NULL;
		}
	}
}

static void disable(struct lane *lane)
{
	/* When its process exits, a job may fault before the driver stops it. */
	lane->dropped_job |= REG(lane, FAULTY_STATUS) == FAULTY_BUSY ||
			     REG(lane, FAULTY_STATUS) == FAULTY_FAULT;
	timer_del(&lane->step);
	sva_miss_forget(&lane->miss);
	memset(lane->user, 0, sizeof(lane->user));
	if (lane->space)
		sva_space_put(lane->space);
	lane->space = NULL;
}

/* A disabled lane gets no invalidations, so its cache is stale even for the same PASID. */
static void enable(struct lane *lane)
{
	if (!has_bug(lane, BUG_KEEPS_TRANSLATIONS) || lane->cached_pasid != lane->pasid)
		memset(lane->cache, 0, sizeof(lane->cache));
	lane->cached_pasid = lane->pasid;
	lane->space = sva_space_get(&lane->unit->sva, lane->pasid);
	if (lane->dropped_job && has_bug(lane, BUG_LATE_COMPLETION))
		end_job(lane, FAULTY_DONE);
	lane->dropped_job = false;
}

static void reset(struct sva_device *sva)
{
	for (int i = 0; i < FAULTY_LANES; i++) {
		struct lane *lane = &FAULTY(sva)->lanes[i];

		disable(lane);
		lane->pasid = 0;
		lane->cached_pasid = 0;
		lane->dropped_job = false;
	}
}

static void user_write(struct lane *lane, hwaddr reg, uint64_t value)
{
	if (!lane->space || REG(lane, FAULTY_STATUS) == FAULTY_BUSY)
		return;
	if (has_bug(lane, BUG_DROPS_HIGH_BITS))
		value = extract64(value, 0, ADDRESS_BITS);
	if (reg < FAULTY_STATUS) {
		REG(lane, reg) = value;
	} else if (reg == FAULTY_STATUS) {
		REG(lane, FAULTY_STATUS) = FAULTY_BUSY;
		schedule_step(lane, 0);
	}
}

static void registers_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct faulty *unit = opaque;
	struct lane *lane = &unit->lanes[offset / FAULTY_PAGE % FAULTY_LANES];
	hwaddr reg = offset % FAULTY_PAGE;

	if (offset >= FAULTY_USER) {
		user_write(lane, reg, value);
	} else if (reg == FAULTY_PASID) {
		lane->pasid = value;
	} else if (reg == FAULTY_ENABLE) {
		disable(lane);
		if (value)
			enable(lane);
	} else if (offset == FAULTY_BUG) {
		reset(&unit->sva);
		unit->bug = value;
	} else if (offset == FAULTY_PAUSE) {
		sva_pause_faults(&unit->sva, value);
	}
}

static uint64_t registers_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct faulty *unit = opaque;
	struct lane *lane = &unit->lanes[offset / FAULTY_PAGE % FAULTY_LANES];
	hwaddr reg = offset % FAULTY_PAGE;

	if (offset >= FAULTY_USER)
		return reg < sizeof(lane->user) ? REG(lane, reg) : 0;
	if (offset == FAULTY_PAUSE)
		return unit->sva.paused && !unit->sva.nr_groups;
	if (reg == FAULTY_PASID)
		return lane->pasid;
	return reg == FAULTY_ENABLE && lane->space;
}

static const MemoryRegionOps registers_ops = {
	.read = registers_read,
	.write = registers_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 8, .max_access_size = 8 },
	.impl = { .min_access_size = 8, .max_access_size = 8 },
};

static void faulty_realize(PCIDevice *pci, Error **errp)
{
	struct faulty *unit = FAULTY(pci);

	if (!sva_device_realize(&unit->sva, 1, errp))
		return;
	for (int i = 0; i < FAULTY_LANES; i++) {
		struct lane *lane = &unit->lanes[i];

		lane->unit = unit;
		lane->miss.resume = resume;
		timer_init_ns(&lane->step, QEMU_CLOCK_VIRTUAL, step, lane);
	}
	memory_region_init_io(&unit->registers, OBJECT(unit), &registers_ops, unit, TYPE_FAULTY,
			      FAULTY_BAR_SIZE);
	pci_register_bar(pci, 0, PCI_BASE_ADDRESS_MEM_TYPE_64, &unit->registers);
}

static void faulty_class_init(ObjectClass *class, const void *data)
{
	struct sva_class *sva = SVA_DEVICE_CLASS(class);

	sva->pci.realize = faulty_realize;
	sva->pci.vendor_id = FAULTY_VENDOR;
	sva->pci.device_id = FAULTY_DEVICE;
	sva->invalidate = invalidate;
	sva->quiesce = reset;
}

static const TypeInfo faulty_types[] = {
	{
		.name = TYPE_FAULTY,
		.parent = TYPE_SVA_DEVICE,
		.instance_size = sizeof(struct faulty),
		.class_init = faulty_class_init,
	},
};

DEFINE_TYPES(faulty_types)
