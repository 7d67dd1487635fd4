// SPDX-License-Identifier: GPL-2.0-or-later
/* Models the histogram unit as a QEMU device. */
#include "sva/sva.h"

#include "hw/pci/msix.h"

#include "../registers.h"

#define TYPE_HISTOGRAM		"histogram"
#define HISTOGRAM(object)	OBJECT_CHECK(struct histogram, object, TYPE_HISTOGRAM)

#define BURST	65536

/* A page of registers, by offset. */
#define NR_REGISTERS		5
#define REG(page, offset)	((page)[(offset) / 8])

struct lane {
	struct histogram *unit;
	struct sva_transfer reading, writing;
	QEMUTimer counting;
	uint64_t driver[NR_REGISTERS], user[NR_REGISTERS];
	uint64_t bins[HISTOGRAM_BINS];
	uint8_t burst[BURST];
};

struct histogram {
	struct sva_device sva;
	MemoryRegion registers;
	struct lane lanes[HISTOGRAM_LANES];
};

static void end_job(struct lane *lane, enum histogram_status status, uint64_t bad_address)
{
	REG(lane->user, HISTOGRAM_STATUS) = status;
	REG(lane->user, HISTOGRAM_BAD_ADDRESS) = bad_address;
	REG(lane->driver, HISTOGRAM_JOBS)++;
	msix_notify(&lane->unit->sva.pci, 0);
}

static void next_step(void *opaque)
{
	struct lane *lane = opaque;
	uint64_t pasid = REG(lane->driver, HISTOGRAM_PASID), left = REG(lane->user, HISTOGRAM_SIZE);

	if (left)
		sva_read(&lane->reading, pasid, REG(lane->user, HISTOGRAM_SOURCE), lane->burst,
			 MIN(left, BURST));
	else
		sva_write(&lane->writing, pasid, REG(lane->user, HISTOGRAM_RESULT), lane->bins,
			  sizeof(lane->bins));
}

static void have_read(struct sva_transfer *transfer)
{
	struct lane *lane = container_of(transfer, struct lane, reading);
	size_t size = transfer->moved;

	for (size_t i = 0; i < size; i++)
		lane->bins[lane->burst[i]]++;
	REG(lane->user, HISTOGRAM_SOURCE) += size;
	REG(lane->user, HISTOGRAM_SIZE) -= size;
	REG(lane->driver, HISTOGRAM_BYTES) += size;
	REG(lane->driver, HISTOGRAM_CYCLES) += size;
	REG(lane->driver, HISTOGRAM_FAULTS) += transfer->faults;

	/* The unit takes a cycle for each byte. */
	if (transfer->failed)
		end_job(lane, HISTOGRAM_FAULT, REG(lane->user, HISTOGRAM_SOURCE));
	else
		timer_mod(&lane->counting, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) +
					   (int64_t)size * HISTOGRAM_CYCLE_NS);
}

static void have_written(struct sva_transfer *transfer)
{
	struct lane *lane = container_of(transfer, struct lane, writing);

	REG(lane->driver, HISTOGRAM_FAULTS) += transfer->faults;
	if (transfer->failed)
		end_job(lane, HISTOGRAM_FAULT, REG(lane->user, HISTOGRAM_RESULT) + transfer->moved);
	else
		end_job(lane, HISTOGRAM_DONE, 0);
}

static void set_pasid(struct lane *lane, uint64_t pasid)
{
	sva_transfer_stop(&lane->reading);
	sva_transfer_stop(&lane->writing);
	timer_del(&lane->counting);
	memset(lane->user, 0, sizeof(lane->user));
	REG(lane->driver, HISTOGRAM_PASID) = extract64(pasid, 0, SVA_PASID_BITS);
}

static void user_write(struct lane *lane, hwaddr reg, uint64_t value)
{
	if (!REG(lane->driver, HISTOGRAM_PASID) ||
	    REG(lane->user, HISTOGRAM_STATUS) == HISTOGRAM_BUSY)
		return;
	if (reg < HISTOGRAM_STATUS) {
		REG(lane->user, reg) = value;
	} else if (reg == HISTOGRAM_STATUS) {
		REG(lane->user, HISTOGRAM_STATUS) = HISTOGRAM_BUSY;
		memset(lane->bins, 0, sizeof(lane->bins));
		next_step(lane);
	}
}

static void registers_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct histogram *unit = opaque;
	struct lane *lane = &unit->lanes[offset / HISTOGRAM_PAGE % HISTOGRAM_LANES];

	if (offset >= HISTOGRAM_USER)
		user_write(lane, offset % HISTOGRAM_PAGE, value);
	else if (offset % HISTOGRAM_PAGE == HISTOGRAM_PASID)
		set_pasid(lane, value);
	else if (offset == HISTOGRAM_PAUSE)
		sva_pause_faults(&unit->sva, value & 1);
}

static uint64_t registers_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct histogram *unit = opaque;
	struct lane *lane = &unit->lanes[offset / HISTOGRAM_PAGE % HISTOGRAM_LANES];
	hwaddr reg = offset % HISTOGRAM_PAGE;

	if (offset == HISTOGRAM_PAUSE)
		return unit->sva.paused && !unit->sva.nr_groups;
	if (reg >= sizeof(lane->user))
		return 0;
	return REG(offset >= HISTOGRAM_USER ? lane->user : lane->driver, reg);
}

static const MemoryRegionOps registers_ops = {
	.read = registers_read,
	.write = registers_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 8, .max_access_size = 8 },
	.impl = { .min_access_size = 8, .max_access_size = 8 },
};

static void histogram_reset(struct sva_device *sva)
{
	for (int i = 0; i < HISTOGRAM_LANES; i++) {
		struct lane *lane = &HISTOGRAM(sva)->lanes[i];

		set_pasid(lane, 0);
		memset(lane->driver, 0, sizeof(lane->driver));
	}
}

static void histogram_realize(PCIDevice *pci, Error **errp)
{
	struct histogram *unit = HISTOGRAM(pci);

	if (!sva_device_realize(&unit->sva, 1, errp))
		return;
	for (int i = 0; i < HISTOGRAM_LANES; i++) {
		struct lane *lane = &unit->lanes[i];

		lane->unit = unit;
		sva_transfer_init(&lane->reading, &unit->sva, have_read);
		sva_transfer_init(&lane->writing, &unit->sva, have_written);
		timer_init_ns(&lane->counting, QEMU_CLOCK_VIRTUAL, next_step, lane);
	}
	memory_region_init_io(&unit->registers, OBJECT(unit), &registers_ops, unit, TYPE_HISTOGRAM,
			      HISTOGRAM_BAR_SIZE);
	pci_register_bar(pci, 0, PCI_BASE_ADDRESS_MEM_TYPE_64, &unit->registers);
}

static void histogram_class_init(ObjectClass *class, const void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = histogram_realize;
	pci->vendor_id = HISTOGRAM_VENDOR;
	pci->device_id = HISTOGRAM_DEVICE;
	SVA_DEVICE_CLASS(class)->reset = histogram_reset;
}

static const TypeInfo histogram_types[] = {
	{
		.name = TYPE_HISTOGRAM,
		.parent = TYPE_SVA_DEVICE,
		.instance_size = sizeof(struct histogram),
		.class_init = histogram_class_init,
	},
};

DEFINE_TYPES(histogram_types)
