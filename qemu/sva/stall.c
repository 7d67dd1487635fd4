// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Asks for pages behind an IOMMU that stalls, where there are no page requests.
 *
 * The device sends a probe for each page of a group, which is an access that moves no data. The
 * IOMMU holds each probe that faults until Linux resumes it. The last of these answers the group.
 */
#include "internal.h"

#include "hw/pci/pci_bus.h"

/*
 * Each stall of a slow page takes one of a process's 64 fault threads. With this many, they last
 * for 16 slow accesses, as they do with page requests.
 */
#define MAX_STALLS	4

static void resumed(IOMMUPRINotifier *notifier, IOMMUPRIResponse *response)
{
	struct sva_device *sva = container_of(notifier, struct sva_device, resumes);
	struct sva_group *group = &sva->groups[response->prgi];

	group->failed |= response->response_code != IOMMU_PRI_RESP_SUCCESS;
	if (!--group->stalls)
		sva_group_answer(sva, response->prgi,
				 group->failed ? IOMMU_PRI_RESP_INVALID_REQUEST : 0);
}

/* One notifier serves all spaces, because a stall may outlive its space. */
int sva_stall_listen(struct sva_device *sva)
{
	sva->resumes.notify = resumed;
	return pci_pri_register_notifier(&sva->pci, PCI_NO_PASID, &sva->resumes);
}

void sva_stall_exit(struct sva_device *sva)
{
	pci_pri_unregister_notifier(&sva->pci, PCI_NO_PASID);
}

/* Returns how many probes have stalled, or an error if the first has not. */
int sva_stall_probe(struct sva_space *space, uint64_t address, unsigned int pages, bool write,
		    unsigned int index)
{
	struct sva_device *sva = space->sva;
	uint64_t end = address + pages * SVA_PAGE_SIZE;
	int stalls = 0;

	do {
		int err = pci_iommu_probe_page(&sva->pci, space->pasid, address, write, index);

		if (err == -EINPROGRESS)
			stalls++;
		else if (!stalls)
			/* If the page has just arrived, the miss must only try again. */
			return err ?: -ENOSPC;
		else if (err)
			break;
		address = (address | (sva->page_mask ?: SVA_PAGE_SIZE - 1)) + 1;
	} while (address < end && stalls < MAX_STALLS);
	return stalls;
}
