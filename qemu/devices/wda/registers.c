// SPDX-License-Identifier: GPL-2.0-or-later
/* Implements the registers, the doorbells, and the events that raise interrupts. */
#include "model.h"

#include "hw/pci/msix.h"
#include "qemu/host-utils.h"
#include "qemu/main-loop.h"

void wda_raise_event(struct wda_queue *queue)
{
	struct wda_model *wda = queue->wda;

	assert(bql_locked());
	if (!QTAILQ_IN_USE(queue, event))
		QTAILQ_INSERT_TAIL(&wda->events, queue, event);
	msix_notify(&wda->sva.pci, queue->vector);
}

static void set_vector(struct wda_model *wda, u32 value)
{
	u32 id = value & WDA_VECTOR_QUEUE, vector = value >> WDA_VECTOR_SHIFT;

	if (id < wda->nr_queues && vector < WDA_VECTORS)
		wda->queues[id].vector = vector;
}

static u32 take_event(struct wda_model *wda)
{
	struct wda_queue *queue = QTAILQ_FIRST(&wda->events);
	u32 event;

	if (!queue)
		return WDA_EVENT_NONE;
	QTAILQ_REMOVE(&wda->events, queue, event);
	event = queue->engine.id | (queue->report_pending ? WDA_EVENT_TROUBLE : 0);
	queue->report_pending = false;
	return event | (QTAILQ_EMPTY(&wda->events) ? 0 : WDA_EVENT_MORE);
}

static u64 read_counter(struct wda_model *wda, hwaddr reg)
{
	struct wde_stats stats;

	wde_engine_read_stats(&wda->engine, &stats);
	switch (reg) {
	case WDA_REG_JOBS:
		return stats.jobs;
	case WDA_REG_BYTES:
		return stats.bytes;
	case WDA_REG_FAULTS:
		return stats.faults;
	case WDA_REG_INSTRUCTIONS:
		return stats.instructions;
	case WDA_REG_COMPILED:
		return stats.compiled;
	case WDA_REG_QUEUE_TIME_NS:
		return wda->queried.time_ns;
	case WDA_REG_QUEUE_JOBS:
		return wda->queried.jobs;
	case WDA_REG_QUEUE_BYTES:
		return wda->queried.bytes;
	case WDA_REG_QUEUE_FAULTS:
		return wda->queried.faults;
	case WDA_REG_QUEUE_BAD_ACCESSES:
		return wda->queried.bad_accesses;
	case WDA_REG_QUEUE_BAD_ADDRESS:
		return wda->queried.bad_address;
	case WDA_REG_QUEUE_TIMEOUTS:
		return wda->queried.timeouts;
	default:
		return 0;
	}
}

static u64 regs_read(void *opaque, hwaddr reg, unsigned int size)
{
	struct wda_model *wda = opaque;

	switch (reg) {
	case WDA_REG_VERSION:
		return WDA_HW_VERSION;
	case WDA_REG_QUEUES:
		return wda->nr_queues;
	case WDA_REG_WORKERS:
		return wda->nr_workers;
	case WDA_REG_EVENT:
		return take_event(wda);
	case WDA_REG_CMD_STATUS:
		return wda->command_status;
	case WDA_REG_CMD_RESULT:
		return wda->command_result;
	case WDA_REG_DOORBELL_STRIDE:
		return wda->doorbell_stride;
	case WDA_REG_FAULT_PAUSE:
		return wda->sva.paused;
	case WDA_REG_FAULT_GROUPS:
		return wda->sva.nr_groups;
	case WDA_REG_FAULT_AGE_MS:
		return sva_oldest_fault_ms(&wda->sva);
	case WDA_REG_OLDEST_TURN:
		return wde_engine_oldest_turn(&wda->engine, &wda->oldest_queue);
	case WDA_REG_OLDEST_QUEUE:
		return wda->oldest_queue;
	default:
		return read_counter(wda, reg);
	}
}

static void regs_write(void *opaque, hwaddr reg, u64 value, unsigned int size)
{
	struct wda_model *wda = opaque;

	switch (reg) {
	case WDA_REG_CMD_QUEUE:
		wda->command_queue = value;
		break;
	case WDA_REG_CMD_ARG:
		wda->command_arg = value;
		break;
	case WDA_REG_CMD_ADDRESS:
		wda->command_address = value;
		break;
	case WDA_REG_CMD:
		wda->command_result = 0;
		wda->command_status = wda_command(wda, value);
		break;
	case WDA_REG_FAULT_PAUSE:
		sva_pause_faults(&wda->sva, value & 1);
		break;
	case WDA_REG_QUEUE_VECTOR:
		set_vector(wda, value);
		break;
	case WDA_REG_HANG:
		wde_engine_hang_soon(&wda->engine);
		break;
	default:
		break;
	}
}

static const MemoryRegionOps regs_ops = {
	.read = regs_read,
	.write = regs_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 4, .max_access_size = 8 },
	.impl = { .min_access_size = 4, .max_access_size = 8 },
};

static u64 doorbell_read(void *opaque, hwaddr offset, unsigned int size)
{
	return 0;
}

/* Runs without the big lock. */
static void doorbell_write(void *opaque, hwaddr offset, u64 value, unsigned int size)
{
	struct wda_model *wda = opaque;
	hwaddr id = offset / wda->doorbell_stride;

	if (id < wda->nr_queues)
		wde_queue_doorbell(&wda->queues[id].engine);
}

static const MemoryRegionOps doorbell_ops = {
	.read = doorbell_read,
	.write = doorbell_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 1, .max_access_size = 8, .unaligned = true },
	.impl = { .min_access_size = 1, .max_access_size = 8, .unaligned = true },
};

void wda_registers_init(struct wda_model *wda)
{
	u8 type = PCI_BASE_ADDRESS_SPACE_MEMORY | PCI_BASE_ADDRESS_MEM_TYPE_64;

	QTAILQ_INIT(&wda->events);
	memory_region_init_io(&wda->regs, OBJECT(wda), &regs_ops, wda, "wda-registers",
			      WDA_REGS_SIZE);
	pci_register_bar(&wda->sva.pci, WDA_BAR_REGS, type, &wda->regs);
	memory_region_init_io(&wda->doorbells, OBJECT(wda), &doorbell_ops, wda, "wda-doorbells",
			      pow2ceil((u64)wda->nr_queues * wda->doorbell_stride));
	memory_region_enable_lockless_io(&wda->doorbells);
	pci_register_bar(&wda->sva.pci, WDA_BAR_DOORBELLS, type, &wda->doorbells);
}
