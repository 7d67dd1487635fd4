// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives the operations access to memory. No call waits: one that finds no page fails, and notes
 * the address for the engine. A pointer is good until the step returns.
 */
#include "model.h"

#include "qemu/rcu.h"
#include "system/memory.h"

/* Plain DMA, for a queue without a PASID. The IOMMU reports a bad address by itself. */
static void *map_dma(PCIDevice *pci, uint64_t address, size_t *size, bool write)
{
	hwaddr offset, len = *size;
	MemoryRegion *region;

	RCU_READ_LOCK_GUARD();
	region = address_space_translate(pci_get_address_space(pci), address, &offset, &len, write,
					 MEMTXATTRS_UNSPECIFIED);
	if (!memory_access_is_direct(region, write, MEMTXATTRS_UNSPECIFIED))
		return NULL;
	*size = len;
	return (uint8_t *)memory_region_get_ram_ptr(region) + offset;
}

/* Cuts @size, which is not 0, to what the pointer covers. Call sva_wrote() after a write. */
void *idxd_map(struct idxd_job *job, uint64_t address, size_t *size, bool write)
{
	struct idxd_engine *engine = job->engine;
	void *host;

	*size = MIN(*size, IDXD_STEP_BYTES);
	if (engine->pasid == PCI_NO_PASID)
		host = map_dma(&engine->idxd->sva.pci, address, size, write);
	else
		host = sva_map(&engine->transfer, engine->pasid, address, size, write);
	if (!host) {
		engine->miss_address = address;
		engine->miss_size = *size;
		engine->miss_write = write;
	}
	return host;
}

/* Maps the rest of one of the job's buffers, or as much of it as @size already allows. */
void *idxd_map_rest(struct idxd_job *job, uint64_t buffer, size_t *size, bool write)
{
	return idxd_map(job, buffer + job->record.dsa.bytes_completed, size, write);
}

/* With a NULL @buffer, this only translates. */
static bool transfer(struct idxd_job *job, uint64_t address, uint8_t *buffer, size_t size,
		     bool write)
{
	for (size_t at = 0, len; at < size; at += len) {
		void *host;

		len = size - at;
		host = idxd_map(job, address + at, &len, write);
		if (!host)
			return false;
		if (buffer && write) {
			memcpy(host, buffer + at, len);
			sva_wrote(host, len);
		} else if (buffer) {
			memcpy(buffer + at, host, len);
		}
	}
	return true;
}

bool idxd_read(struct idxd_job *job, uint64_t address, void *buffer, size_t size)
{
	return transfer(job, address, buffer, size, false);
}

/* Writes all of the bytes, or none. */
bool idxd_write(struct idxd_job *job, uint64_t address, const void *buffer, size_t size)
{
	return transfer(job, address, NULL, size, true) &&
	       transfer(job, address, (uint8_t *)buffer, size, true);
}

/* Counts @size bytes as done, and finishes the job after its last. Returns true, as a step does. */
bool idxd_advance(struct idxd_job *job, size_t size)
{
	job->engine->budget -= size;
	job->record.dsa.bytes_completed += size;
	if (!idxd_bytes_left(job)) {
		job->record.dsa.bytes_completed = 0;
		job->record.dsa.status = DSA_COMP_SUCCESS;
	}
	return true;
}
