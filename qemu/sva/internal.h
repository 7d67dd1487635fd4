/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Declares what the files of the SVA library share. */
#ifndef SVA_INTERNAL_H
#define SVA_INTERNAL_H

#include "sva.h"

#include "qemu/main-loop.h"

/* Half of the queue that Linux gives the IOMMU, so that one device cannot overflow it. */
#define SVA_PRI_CAPACITY	1024

/* ats.c */
unsigned int sva_reachable_pages(uint64_t address, unsigned int pages);

/* cache.c */
uint8_t *sva_cache_lookup(struct sva_space *space, uint64_t address, bool write);
int sva_cache_fill(struct sva_space *space, uint64_t address, unsigned int pages, bool write);
void sva_cache_invalidate(struct sva_space *space, uint64_t first, uint64_t last);
void sva_cache_free(struct sva_space *space);

/* pri.c */
void sva_pri_init(struct sva_device *sva);
void sva_pri_respond(IOMMUPRINotifier *notifier, IOMMUPRIResponse *response);
void sva_group_answer(struct sva_device *sva, unsigned int index, IOMMUPRIResponseCode code);
void sva_pri_reset(struct sva_device *sva);

/* stall.c */
int sva_stall_listen(struct sva_device *sva);
int sva_stall_probe(struct sva_space *space, uint64_t address, unsigned int pages, bool write,
		    unsigned int index);
void sva_stall_exit(struct sva_device *sva);

/* transfer.c */
void sva_transfers_init(struct sva_device *sva);
void sva_transfers_served(struct sva_miss *miss);
void sva_transfers_fail(struct sva_device *sva);
void sva_transfers_stop(struct sva_device *sva);

#endif /* SVA_INTERNAL_H */
