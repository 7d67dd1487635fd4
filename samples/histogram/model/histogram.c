// SPDX-License-Identifier: GPL-2.0-or-later
/* Models the histogram unit as a QEMU device. */
#include "sva/sva.h"

#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"

#include "../registers.h"

#define TYPE_HISTOGRAM		"histogram"
#define HISTOGRAM(object)	OBJECT_CHECK(struct histogram, object, TYPE_HISTOGRAM)

/* The DMA address of a member of a queue's ring */
#define IN_RING(queue, member)	((queue)->ring + offsetof(struct histogram_ring, member))

/* QEMU's main loop moves one transfer in each pass. A read that takes longer waits for a page. */
#define PATIENCE	(2 * HISTOGRAM_QUEUES)

enum phase {
	RESTING,
	READING,	/* a burst */
	ARRIVED,	/* the burst waits for the worker */
	LAST_BURST,	/* the worker has it */
	WRITING,	/* the result */
};

struct queue {
	struct histogram *unit;
	uint64_t pasid, ring, submitted, ended;
	bool paused, broken;

	enum phase phase;
	int64_t waited_until;	/* the end of its last wait for a job, a page or a resume */
	struct histogram_descriptor job;	/* its source and size follow the progress */
	struct sva_transfer reading, writing;
	uint64_t bins[HISTOGRAM_BINS];
	uint8_t burst[HISTOGRAM_BURST];
};

struct histogram {
	struct sva_device sva;
	MemoryRegion registers;
	uint64_t jobs, bytes, faults, events, bursts;
	QEMUTimer counting;	/* pending while the worker is busy */
	int64_t busy_until;
	unsigned int patience;	/* passes of the main loop that it still waits for a burst */
	unsigned int turn;	/* the worker's queue, or its last */
	struct queue queues[HISTOGRAM_QUEUES];
};

static int64_t now(void)
{
	return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void interrupt(struct queue *queue)
{
	queue->unit->events |= 1 << (queue - queue->unit->queues);
	msix_notify(&queue->unit->sva.pci, 0);
}

static void break_queue(struct queue *queue)
{
	queue->broken = true;
	interrupt(queue);
}

static void read_burst(struct queue *queue)
{
	queue->phase = READING;
	sva_read(&queue->reading, queue->pasid, queue->job.source, queue->burst,
		 MIN(queue->job.size, HISTOGRAM_BURST));
}

static void begin_job(struct queue *queue)
{
	uint64_t descriptor = IN_RING(queue, descriptors[queue->ended % HISTOGRAM_SLOTS]);

	if (queue->phase != RESTING || queue->broken || queue->ended == queue->submitted)
		return;
	memset(queue->bins, 0, sizeof(queue->bins));
	if (pci_dma_read(&queue->unit->sva.pci, descriptor, &queue->job, sizeof(queue->job)))
		break_queue(queue);
	else
		read_burst(queue);
}

static void end_job(struct queue *queue, bool failed, uint64_t address)
{
	const struct histogram_completion outcome = { failed, failed ? address : 0 };
	uint64_t slot = queue->ended++ % HISTOGRAM_SLOTS;
	PCIDevice *pci = &queue->unit->sva.pci;

	queue->phase = RESTING;
	queue->unit->jobs++;
	if (pci_dma_write(pci, IN_RING(queue, completions[slot]), &outcome, sizeof(outcome)) ||
	    pci_dma_write(pci, IN_RING(queue, ended), &queue->ended, sizeof(queue->ended)))
		queue->broken = true;
	interrupt(queue);
	begin_job(queue);
}

/*
 * The counting is done at once. The timer then keeps the worker for as long as it would take.
 * QEMU's callbacks come late, so that time begins when the worker could have begun, and not now.
 */
static void count_burst(struct histogram *unit)
{
	struct queue *queue = &unit->queues[unit->turn];
	size_t size = queue->reading.moved;

	unit->busy_until = MAX(unit->busy_until, queue->waited_until) +
			   (int64_t)size * HISTOGRAM_BYTE_NS;
	timer_mod(&unit->counting, MAX(unit->busy_until, now() + 1));
	for (size_t i = 0; i < size; i++)
		queue->bins[queue->burst[i]]++;
	unit->bytes += size;
	unit->bursts++;
	unit->patience = PATIENCE;
	queue->job.source += size;
	queue->job.size -= size;
	if (queue->job.size && !queue->reading.failed)
		read_burst(queue);
	else
		queue->phase = LAST_BURST;
}

static void next_turn(struct histogram *unit)
{
	for (int i = 0; i < HISTOGRAM_QUEUES && !timer_pending(&unit->counting); i++) {
		unit->turn = (unit->turn + 1) % HISTOGRAM_QUEUES;
		if (unit->queues[unit->turn].phase == ARRIVED && !unit->queues[unit->turn].paused)
			count_burst(unit);
	}
}

static void count_faults(struct queue *queue, const struct sva_transfer *transfer)
{
	queue->unit->faults += transfer->faults;
	if (transfer->faults)
		queue->waited_until = now();
}

static void have_read(struct sva_transfer *transfer)
{
	struct queue *queue = container_of(transfer, struct queue, reading);

	count_faults(queue, transfer);
	queue->phase = ARRIVED;
	next_turn(queue->unit);
}

static void have_counted(void *opaque)
{
	struct histogram *unit = opaque;
	struct queue *queue = &unit->queues[unit->turn];

	if (queue->phase == ARRIVED) {
		count_burst(unit);
	} else if (queue->phase == READING && unit->patience--) {
		timer_mod(&unit->counting, now() + 1);
	} else if (queue->phase == LAST_BURST && queue->reading.failed) {
		end_job(queue, true, queue->job.source);
	} else if (queue->phase == LAST_BURST) {
		queue->phase = WRITING;
		sva_write(&queue->writing, queue->pasid, queue->job.result, queue->bins,
			  sizeof(queue->bins));
	}
	next_turn(unit);
}

static void have_written(struct sva_transfer *transfer)
{
	struct queue *queue = container_of(transfer, struct queue, writing);

	count_faults(queue, transfer);
	end_job(queue, transfer->failed, queue->job.result + transfer->moved);
}

static void set_pasid(struct queue *queue, uint64_t pasid)
{
	sva_transfer_stop(&queue->reading);
	sva_transfer_stop(&queue->writing);
	if (queue == &queue->unit->queues[queue->unit->turn]) {
		timer_del(&queue->unit->counting);
		queue->unit->busy_until = now();
	}
	queue->pasid = extract64(pasid, 0, SVA_PASID_BITS);
	queue->phase = RESTING;
	queue->submitted = 0;
	queue->ended = 0;
	queue->paused = false;
	queue->broken = false;
}

static void ring_doorbell(struct queue *queue, uint64_t submitted)
{
	if (!queue->pasid)
		return;
	if (submitted < queue->submitted || submitted > queue->ended + HISTOGRAM_SLOTS) {
		break_queue(queue);
	} else {
		if (queue->phase == RESTING)
			queue->waited_until = now();
		queue->submitted = submitted;
		begin_job(queue);
	}
}

static void control_write(struct queue *queue, hwaddr reg, uint64_t value)
{
	if (reg == HISTOGRAM_PASID)
		set_pasid(queue, value);
	else if (reg == HISTOGRAM_RING)
		queue->ring = value;
	else if (reg == HISTOGRAM_PAUSE)
		queue->paused = value & 1;
	queue->waited_until = now();
	next_turn(queue->unit);
}

static uint64_t control_read(struct queue *queue, hwaddr reg)
{
	bool pending = queue->broken ? queue->phase != RESTING : queue->ended != queue->submitted;

	if (reg == HISTOGRAM_STATE)
		return queue->ended << HISTOGRAM_ENDED_SHIFT | queue->broken * HISTOGRAM_BROKEN |
		       pending * HISTOGRAM_PENDING;
	return reg == HISTOGRAM_PASID ? queue->pasid : 0;
}

static void registers_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	hwaddr control = (offset - HISTOGRAM_CONTROLS) / HISTOGRAM_CONTROL_SIZE;
	hwaddr doorbell = (offset - HISTOGRAM_DOORBELLS) / HISTOGRAM_PAGE;
	struct histogram *unit = opaque;

	if (doorbell < HISTOGRAM_QUEUES && offset % HISTOGRAM_PAGE == 0)
		ring_doorbell(&unit->queues[doorbell], value);
	else if (control < HISTOGRAM_QUEUES)
		control_write(&unit->queues[control], offset % HISTOGRAM_CONTROL_SIZE, value);
	else if (offset == HISTOGRAM_HOLD_FAULTS)
		sva_pause_faults(&unit->sva, value & 1);
}

static uint64_t registers_read(void *opaque, hwaddr offset, unsigned int size)
{
	hwaddr control = (offset - HISTOGRAM_CONTROLS) / HISTOGRAM_CONTROL_SIZE;
	struct histogram *unit = opaque;

	if (control < HISTOGRAM_QUEUES)
		return control_read(&unit->queues[control], offset % HISTOGRAM_CONTROL_SIZE);
	switch (offset) {
	case HISTOGRAM_JOBS:
		return unit->jobs;
	case HISTOGRAM_BYTES:
		return unit->bytes;
	case HISTOGRAM_FAULTS:
		return unit->faults;
	case HISTOGRAM_EVENTS:
		return qatomic_xchg(&unit->events, 0);
	case HISTOGRAM_WORKER:
		if (!timer_pending(&unit->counting))
			return 0;
		return unit->bursts * HISTOGRAM_QUEUES + unit->turn;
	case HISTOGRAM_HOLD_FAULTS:
		return unit->sva.paused && !unit->sva.nr_groups;
	default:
		return 0;
	}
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
	struct histogram *unit = HISTOGRAM(sva);

	for (int i = 0; i < HISTOGRAM_QUEUES; i++)
		set_pasid(&unit->queues[i], 0);
	unit->jobs = 0;
	unit->bytes = 0;
	unit->faults = 0;
	unit->events = 0;
}

static void histogram_realize(PCIDevice *pci, Error **errp)
{
	struct histogram *unit = HISTOGRAM(pci);

	if (!sva_device_realize(&unit->sva, 1, errp))
		return;
	pcie_cap_flr_init(pci);
	for (int i = 0; i < HISTOGRAM_QUEUES; i++) {
		struct queue *queue = &unit->queues[i];

		queue->unit = unit;
		sva_transfer_init(&queue->reading, &unit->sva, have_read);
		sva_transfer_init(&queue->writing, &unit->sva, have_written);
	}
	timer_init_ns(&unit->counting, QEMU_CLOCK_VIRTUAL, have_counted, unit);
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
