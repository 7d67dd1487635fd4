// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the address spaces by PASID, translates their addresses, and receives invalidations. */
#include "internal.h"

#include "qemu/rcu.h"
#include "qemu/target-info.h"
#include "system/address-spaces.h"
#include "trace/trace-hw_misc.h"

/* The model of Intel's IOMMU treats these as interrupts, whatever the PASID. */
#define INTERRUPT_FIRST	0xfee00000ULL
#define INTERRUPT_LAST	0xfeefffffULL

#define LARGE_PAGE_SIZE	(1ULL << 21)

static uint64_t *large_page_word(struct sva_space *space, uint64_t address, uint64_t *bit)
{
	uint64_t index = address / LARGE_PAGE_SIZE;

	*bit = 1ULL << index % 64;
	return &space->large_pages[index / 64 % ARRAY_SIZE(space->large_pages)];
}

static void note_large_page(struct sva_space *space, uint64_t address, uint64_t mask)
{
	uint64_t bit, *word = large_page_word(space, address, &bit);

	*word |= bit;
	space->large_mask |= mask;
}

/*
 * The caches hold a large page as many small ones. An invalidation of any part of a large page
 * must remove them all: Linux names only the first 4 KiB when it migrates a hugetlb page.
 */
static uint64_t widened(struct sva_space *space, const IOMMUTLBEntry *entry)
{
	uint64_t bit, *word = large_page_word(space, entry->iova, &bit);
	bool in_large_page = (*word & bit) || space->large_mask >= LARGE_PAGE_SIZE;

	return entry->addr_mask | (in_large_page ? space->large_mask : 0);
}

static void invalidate(IOMMUNotifier *notifier, IOMMUTLBEntry *entry)
{
	struct sva_space *space = container_of(notifier, struct sva_space, invalidations);
	uint64_t mask = widened(space, entry);
	uint64_t first = entry->iova & ~mask, last = (entry->iova + entry->addr_mask) | mask;
	struct sva_device *sva = space->sva;

	trace_sva_invalidate(space->pasid, entry->iova, entry->iova + entry->addr_mask, sva->name);
	sva_cache_invalidate(space, first, last);
	if (sva->class->invalidate)
		sva->class->invalidate(space, first, last);
}

static struct sva_space *space_create(struct sva_device *sva, uint32_t pasid)
{
	struct sva_space *space = g_malloc0(MAX(sva->class->space_size, sizeof(*space)));
	PCIDevice *pci = &sva->pci;

	space->sva = sva;
	space->pasid = pasid;
	space->responses.notify = sva_pri_respond;
	if (sva->class->space_init)
		sva->class->space_init(space);
	if (pci_iommu_init_iotlb_notifier(pci, &space->invalidations, invalidate, space) ||
	    (sva->stalls ? sva_stall_listen(sva) :
			   pci_pri_register_notifier(pci, pasid, &space->responses)))
		goto free;
	if (pci_iommu_register_iotlb_notifier(pci, pasid, &space->invalidations))
		goto unregister;
	g_hash_table_insert(sva->spaces, GUINT_TO_POINTER(pasid), space);
	return space;

unregister:
	pci_pri_unregister_notifier(pci, pasid);
free:
	g_free(space);
	return NULL;
}

struct sva_space *sva_space_get(struct sva_device *sva, uint32_t pasid)
{
	struct sva_space *space = g_hash_table_lookup(sva->spaces, GUINT_TO_POINTER(pasid));

	assert(bql_locked());
	if (!space && pasid && !(pasid >> SVA_PASID_BITS) && pcie_ats_enabled(&sva->pci))
		space = space_create(sva, pasid);
	if (space)
		space->refs++;
	return space;
}

void sva_space_put(struct sva_space *space)
{
	PCIDevice *pci = &space->sva->pci;

	assert(bql_locked() && space->refs);
	if (--space->refs)
		return;
	pci_iommu_unregister_iotlb_notifier(pci, space->pasid, &space->invalidations);
	pci_pri_unregister_notifier(pci, space->pasid);
	g_hash_table_remove(space->sva->spaces, GUINT_TO_POINTER(space->pasid));
	if (space->sva->class->space_exit)
		space->sva->class->space_exit(space);
	sva_cache_free(space);
	g_free(space);
}

/* NULL for anything but RAM: a job must not reach a device's registers. */
static void *host_page(hwaddr address, bool write)
{
	hwaddr offset, len = SVA_PAGE_SIZE;
	MemoryRegion *region;

	region = address_space_translate(&address_space_memory, address, &offset, &len, write,
					 MEMTXATTRS_UNSPECIFIED);
	if (len < SVA_PAGE_SIZE || !memory_access_is_direct(region, write, MEMTXATTRS_UNSPECIFIED))
		return NULL;
	return (uint8_t *)memory_region_get_ram_ptr(region) + offset;
}

/* QEMU does not see a write through a host pointer, and must discard code from that page. */
void sva_wrote(void *host, size_t size)
{
	ram_addr_t offset;

	memory_region_ref(memory_region_from_host(host, &offset));
	address_space_unmap(&address_space_memory, host, size, true, size);
}

uint64_t sva_user_space_end(void)
{
	return 1ULL << (target_base_arm() ? 48 : 47);
}

/* Returns how many of @pages are in a range that the IOMMU can translate. */
unsigned int sva_reachable_pages(uint64_t address, unsigned int pages)
{
	bool below_interrupts = !target_base_arm() && address <= INTERRUPT_LAST;
	uint64_t end = below_interrupts ? INTERRUPT_FIRST : sva_user_space_end();

	if (address >= end)
		return 0;
	pages = MIN(pages, SVA_MAX_PAGES);
	return MIN(pages, (end - address) / SVA_PAGE_SIZE);
}

static int translate(struct sva_space *space, uint64_t address, unsigned int pages, bool write,
		     void **host)
{
	IOMMUAccessFlags needed = write ? IOMMU_RW : IOMMU_RO;
	IOMMUTLBEntry entries[SVA_MAX_PAGES], *entry = entries;
	unsigned int found;
	uint32_t errors;
	ssize_t count;

	count = pci_ats_request_translation(&space->sva->pci, space->pasid, false, false, address,
					    pages * SVA_PAGE_SIZE, !write, entries,
					    ARRAY_SIZE(entries), &errors);
	if (count <= 0)
		return -1;

	RCU_READ_LOCK_GUARD();
	for (found = 0; found < pages && (entry->perm & needed) == needed; found++) {
		host[found] = host_page(entry->translated_addr | (address & entry->addr_mask),
					write);
		if (!host[found])
			return found ? (int)found : -1;
		if (entry->addr_mask >= SVA_PAGE_SIZE)
			note_large_page(space, address, entry->addr_mask);
		space->sva->page_mask = MIN_NON_ZERO(space->sva->page_mask, entry->addr_mask);
		address += SVA_PAGE_SIZE;
		if (!(address & entry->addr_mask))
			entry++;
		if (entry == entries + count)
			return (int)found + 1;
	}
	return (int)found;
}

int sva_translate(struct sva_space *space, uint64_t address, unsigned int pages, bool write,
		  void **host)
{
	int found;

	assert(bql_locked());
	pages = sva_reachable_pages(address, pages);
	/* The IOMMU would walk to every page, although the rest are useless without the first. */
	found = pages ? translate(space, address, 1, write, host) : -1;
	if (found > 0 && pages > 1)
		found = translate(space, address, pages, write, host);
	trace_sva_translate(space->pasid, address, pages, write ? 'w' : 'r', MAX(found, 0),
			    space->sva->name);
	return found;
}
