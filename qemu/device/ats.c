// SPDX-License-Identifier: GPL-2.0-or-later
/* Address spaces by PASID: fills the engine's cache with ATS, and invalidates it. */
#include "model.h"

#include "qemu/rcu.h"
#include "system/address-spaces.h"

#include "../trace.h"

/* The IOMMU model treats these as interrupts, whatever the PASID. */
#define INTERRUPT_FIRST	0xfee00000ULL
#define INTERRUPT_LAST	0xfeefffffULL

static void invalidate(IOMMUNotifier *notifier, IOMMUTLBEntry *entry)
{
	struct wda_space *space = container_of(notifier, struct wda_space, invalidations);
	u64 last = entry->iova + entry->addr_mask;

	trace_wda_invalidate(space->pasid, entry->iova, last);
	wde_tlb_invalidate(&space->engine, entry->iova, last);
}

static struct wda_space *space_create(struct wda_model *wda, u32 pasid)
{
	struct wda_space *space = g_new0(struct wda_space, 1);
	PCIDevice *pci = &wda->pci;

	space->wda = wda;
	space->pasid = pasid;
	space->responses.notify = wda_pri_respond;
	wde_space_init(&space->engine, &wda->engine);
	if (pci_iommu_init_iotlb_notifier(pci, &space->invalidations, invalidate, space) ||
	    pci_pri_register_notifier(pci, pasid, &space->responses))
		goto free;
	if (pci_iommu_register_iotlb_notifier(pci, pasid, &space->invalidations))
		goto unregister;
	g_hash_table_insert(wda->spaces, GUINT_TO_POINTER(pasid), space);
	return space;

unregister:
	pci_pri_unregister_notifier(pci, pasid);
free:
	g_free(space);
	return NULL;
}

/* NULL if there is no IOMMU that can do it, or the guest has not enabled it. */
struct wda_space *wda_space_get(struct wda_model *wda, u32 pasid)
{
	struct wda_space *space = g_hash_table_lookup(wda->spaces, GUINT_TO_POINTER(pasid));

	if (!space && pcie_ats_enabled(&wda->pci))
		space = space_create(wda, pasid);
	if (space)
		space->refs++;
	return space;
}

void wda_space_put(struct wda_space *space)
{
	PCIDevice *pci = &space->wda->pci;

	if (--space->refs)
		return;
	pci_iommu_unregister_iotlb_notifier(pci, space->pasid, &space->invalidations);
	pci_pri_unregister_notifier(pci, space->pasid);
	g_hash_table_remove(space->wda->spaces, GUINT_TO_POINTER(space->pasid));
	g_free(space);
}

/* NULL for anything but RAM: a job must not reach a device's registers. */
static void *host_page(hwaddr address, bool write)
{
	hwaddr offset, len = WDE_PAGE_SIZE;
	MemoryRegion *region;

	region = address_space_translate(&address_space_memory, address, &offset, &len, write,
					 MEMTXATTRS_UNSPECIFIED);
	if (len < WDE_PAGE_SIZE || !memory_access_is_direct(region, write, MEMTXATTRS_UNSPECIFIED))
		return NULL;
	return (u8 *)memory_region_get_ram_ptr(region) + offset;
}

/* A write behind QEMU's back must still discard any code translated from the page. */
void wde_body_wrote(void *host, size_t len)
{
	ram_addr_t offset;

	memory_region_ref(memory_region_from_host(host, &offset));
	address_space_unmap(&address_space_memory, host, len, true, len);
}

/*
 * Returns how many pages it put in @fill, from the first on, or -1 if asking
 * for the first would not help.
 */
static int translate(struct wda_space *space, struct wde_fill *fill, unsigned int pages)
{
	IOMMUAccessFlags needed = fill->miss.write ? IOMMU_RW : IOMMU_RO;
	IOMMUTLBEntry entries[WDE_FILL_PAGES], *entry = entries;
	u64 address = fill->miss.address;
	unsigned int found;
	ssize_t count;
	u32 errors;

	count = pci_ats_request_translation(&space->wda->pci, space->pasid, false, false, address,
					    pages * WDE_PAGE_SIZE, !fill->miss.write, entries,
					    ARRAY_SIZE(entries), &errors);
	if (count <= 0)
		return -1;

	RCU_READ_LOCK_GUARD();
	for (found = 0; found < pages && (entry->perm & needed) == needed; found++) {
		fill->host[found] = host_page(entry->translated_addr | (address & entry->addr_mask),
					      fill->miss.write);
		if (!fill->host[found])
			return found ? (int)found : -1;
		address += WDE_PAGE_SIZE;
		if (!(address & entry->addr_mask))
			entry++;
		if (entry == entries + count)
			return (int)found + 1;
	}
	return (int)found;
}

static unsigned int reachable_pages(const struct wde_miss *miss)
{
	if (miss->address > INTERRUPT_LAST)
		return miss->pages;
	if (miss->address >= INTERRUPT_FIRST)
		return 0;
	return MIN(miss->pages, (INTERRUPT_FIRST - miss->address) / WDE_PAGE_SIZE);
}

void wda_ats_serve_miss(struct wda_queue *queue)
{
	const struct wde_miss *miss = &queue->engine.miss;
	unsigned int pages = reachable_pages(miss);
	struct wda_space *space = queue->space;
	struct wde_fill fill;
	int found;

	if (!miss->again)
		wda_pri_forget(queue);
	wde_tlb_fill_begin(&space->engine, &fill, miss);
	found = pages ? translate(space, &fill, pages) : -1;
	wde_tlb_fill_end(&space->engine, &fill, MAX(found, 0));
	trace_wda_translate(space->pasid, miss->address, pages, miss->write ? 'w' : 'r',
			    MAX(found, 0));
	if (!found) {
		wda_pri_request(queue, pages);
		return;
	}
	wda_pri_forget(queue);
	wde_queue_resume(&queue->engine, found > 0);
}
