// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads and writes a process's memory. Transfers move in a bottom half, so a
 * device is never called back from within its own call.
 */
#include "internal.h"

static void make_ready(struct sva_transfer *transfer)
{
	if (!QTAILQ_IN_USE(transfer, ready))
		QTAILQ_INSERT_TAIL(&transfer->sva->ready, transfer, ready);
	qemu_bh_schedule(transfer->sva->transfer_bh);
}

static void resume(struct sva_miss *miss, bool retry)
{
	struct sva_transfer *transfer = container_of(miss, struct sva_transfer, miss);

	transfer->failed = !retry;
	make_ready(transfer);
}

void sva_transfers_served(struct sva_miss *miss)
{
	if (miss->resume == resume)
		container_of(miss, struct sva_transfer, miss)->faults++;
}

/* How many pages to translate, or to ask for, at once. */
static unsigned int pages_ahead(uint64_t address, size_t size)
{
	size = MIN(size, SVA_MAX_PAGES * SVA_PAGE_SIZE);
	return DIV_ROUND_UP(address % SVA_PAGE_SIZE + size, SVA_PAGE_SIZE);
}

/* Returns false if the transfer will be resumed. */
static bool serve_miss(struct sva_transfer *transfer, uint64_t address)
{
	unsigned int pages = pages_ahead(address, transfer->size - transfer->moved);
	uint64_t page = ROUND_DOWN(address, SVA_PAGE_SIZE);
	int found = sva_cache_fill(transfer->space, page, pages, transfer->write);

	if (!found) {
		sva_miss_request(&transfer->miss, transfer->space, page, pages, transfer->write);
		return false;
	}
	sva_miss_forget(&transfer->miss);
	transfer->failed = found < 0;
	return true;
}

static void move(struct sva_transfer *transfer)
{
	while (!transfer->failed && transfer->moved < transfer->size) {
		uint64_t address = transfer->address + transfer->moved;
		size_t part = MIN(transfer->size - transfer->moved,
				  SVA_PAGE_SIZE - address % SVA_PAGE_SIZE);
		uint8_t *host = sva_cache_lookup(transfer->space, address, transfer->write);

		if (!host) {
			if (!serve_miss(transfer, address))
				return;
			continue;
		}
		/* Another transfer may have brought in the page that this one asked for. */
		sva_miss_forget(&transfer->miss);
		if (!transfer->buffer)
			break;
		if (transfer->write) {
			memcpy(host, transfer->buffer + transfer->moved, part);
			sva_wrote(host, part);
		} else {
			memcpy(transfer->buffer + transfer->moved, host, part);
		}
		transfer->moved += part;
	}
	transfer->busy = false;
	transfer->done(transfer);
}

/* Only one runs in each call, or a device that always starts another would block the main loop. */
static void move_next(void *opaque)
{
	struct sva_device *sva = opaque;
	struct sva_transfer *transfer = QTAILQ_FIRST(&sva->ready);

	if (!transfer)
		return;
	QTAILQ_REMOVE(&sva->ready, transfer, ready);
	if (!QTAILQ_EMPTY(&sva->ready))
		qemu_bh_schedule(sva->transfer_bh);
	move(transfer);
}

void sva_transfers_init(struct sva_device *sva)
{
	QTAILQ_INIT(&sva->users);
	QTAILQ_INIT(&sva->ready);
	sva->transfer_bh = qemu_bh_new(move_next, sva);
}

void sva_transfer_init(struct sva_transfer *transfer, struct sva_device *sva,
		       void (*done)(struct sva_transfer *transfer))
{
	*transfer = (struct sva_transfer){ .sva = sva, .done = done, .miss.resume = resume };
}

static void leave_space(struct sva_transfer *transfer)
{
	if (!transfer->space)
		return;
	sva_miss_forget(&transfer->miss);
	QTAILQ_REMOVE(&transfer->sva->users, transfer, user);
	sva_space_put(transfer->space);
	transfer->space = NULL;
}

static bool enter_space(struct sva_transfer *transfer, uint32_t pasid)
{
	assert(bql_locked() && !transfer->busy);
	if (!transfer->space || transfer->space->pasid != pasid) {
		leave_space(transfer);
		transfer->space = sva_space_get(transfer->sva, pasid);
		if (transfer->space)
			QTAILQ_INSERT_TAIL(&transfer->sva->users, transfer, user);
	}
	return transfer->space;
}

static void start(struct sva_transfer *transfer, uint32_t pasid, uint64_t address, void *buffer,
		  size_t size, bool write)
{
	transfer->failed = !enter_space(transfer, pasid);
	transfer->moved = 0;
	transfer->faults = 0;
	transfer->address = address;
	transfer->buffer = buffer;
	transfer->size = size;
	transfer->write = write;
	transfer->busy = true;
	make_ready(transfer);
}

void sva_read(struct sva_transfer *transfer, uint32_t pasid, uint64_t address, void *buffer,
	      size_t size)
{
	start(transfer, pasid, address, buffer, size, false);
}

void sva_write(struct sva_transfer *transfer, uint32_t pasid, uint64_t address, const void *buffer,
	       size_t size)
{
	start(transfer, pasid, address, (void *)buffer, size, true);
}

void sva_fault_in(struct sva_transfer *transfer, uint32_t pasid, uint64_t address, size_t size,
		  bool write)
{
	start(transfer, pasid, address, NULL, size, write);
}

void *sva_map(struct sva_transfer *transfer, uint32_t pasid, uint64_t address, size_t *size,
	      bool write)
{
	size_t len = SVA_PAGE_SIZE - address % SVA_PAGE_SIZE;
	uint8_t *host;

	if (!enter_space(transfer, pasid))
		return NULL;
	if (!sva_cache_lookup(transfer->space, address, write))
		sva_cache_fill(transfer->space, ROUND_DOWN(address, SVA_PAGE_SIZE),
			       pages_ahead(address, *size), write);
	host = sva_cache_lookup(transfer->space, address, write);
	if (!host)
		return NULL;
	while (len < *size && sva_cache_lookup(transfer->space, address + len, write) == host + len)
		len += SVA_PAGE_SIZE;
	*size = MIN(*size, len);
	return host;
}

void sva_transfer_stop(struct sva_transfer *transfer)
{
	leave_space(transfer);
	if (QTAILQ_IN_USE(transfer, ready))
		QTAILQ_REMOVE(&transfer->sva->ready, transfer, ready);
	transfer->busy = false;
}

/* All transfers put their spaces, and the busy ones end with a fault. */
void sva_transfers_fail(struct sva_device *sva)
{
	struct sva_transfer *transfer;

	while ((transfer = QTAILQ_FIRST(&sva->users))) {
		leave_space(transfer);
		if (transfer->busy)
			resume(&transfer->miss, false);
	}
}

/* Call sva_transfers_fail() first, which puts every busy transfer on the ready list. */
void sva_transfers_stop(struct sva_device *sva)
{
	while (!QTAILQ_EMPTY(&sva->ready))
		sva_transfer_stop(QTAILQ_FIRST(&sva->ready));
}
