/* SPDX-License-Identifier: MIT */
/* Declares the two axes of the matrix in sva.c: kinds of memory, and ways to change it. */
#ifndef SVA_H
#define SVA_H

#include "../../support/work/work.h"

/* The work's two buffers, which lie at the start of the mapping. */
#define HALF		(2 * PAGE)
#define LEN		(2 * HALF)

/*
 * With pages of 16 or 64 KiB, HUGE_PAGE is 32 or 512 MiB, and only a collapse needs one of those.
 * Linux then makes huge pages of this size from contiguous entries of a page table.
 */
#define HUGE_LEN	(2 * MIB)
#define HUGE_LEN_SYSFS	"hugepages-2048kB/"

/* The page cache cannot hold a page of 512 MiB. */
#define COLLAPSIBLE	(ANONYMOUS | STACK | (HUGE_PAGE < 512 * MIB ? SHARED_MEMORY : 0))

/* Far from where mmap() puts things, so that nothing takes the place of what is unmapped. */
#define PLACE		((uint8_t *)(1UL << 45))
#define OTHER_PLACE	(PLACE + 2 * HUGE_PAGE)

enum kind {
	ANONYMOUS	= 0x01,
	SWAPPED		= 0x02,
	STACK		= 0x04,
	HUGE		= 0x08,
	SHARED_MEMORY	= 0x10,
	SHARED_FILE	= 0x20,
	PRIVATE_FILE	= 0x40,
	PRIVATE_HUGETLB	= 0x80,
	SHARED_HUGETLB	= 0x100,

	NO_FILE		= ANONYMOUS | SWAPPED | STACK | HUGE,
	HUGETLB		= PRIVATE_HUGETLB | SHARED_HUGETLB,
	PRIVATE		= NO_FILE | PRIVATE_FILE | PRIVATE_HUGETLB,
	SHARED		= SHARED_MEMORY | SHARED_FILE | SHARED_HUGETLB,
	EVERY_KIND	= PRIVATE | SHARED,
};

/* It is mapped at PLACE. The first buffer holds @original, and the second is untouched. */
struct memory {
	enum kind kind;
	const void *original;
	size_t size;
	int fd;			/* or -1 */
};

/* kinds.c */
void memory_map(struct memory *memory, enum kind kind, const void *original);
void memory_unmap(struct memory *memory);
bool memory_file_is_right(struct memory *memory);

/* system.c */
void system_prepare(void);
long long vm_event(const char *name);
long long ksm_scans(void);
uint64_t page_frame(const void *address);
bool is_swapped(const void *address);
void migrate(void *address, size_t len);
void drain_page_batches(void);
void collapse(void *address);
void fill_as_huge_page(void *address, const void *data, size_t len);
long long huge_page_splits(void);

/* changes.c. These show that the change took place, and the work must outlive them. */
void by_migration(struct memory *memory, struct work *work);
void by_compaction(struct memory *memory, struct work *work);
void by_reclaim(struct memory *memory, struct work *work);
void by_lazy_freeing(struct memory *memory, struct work *work);
void by_writeback(struct memory *memory, struct work *work);
void by_dropping_page_tables(struct memory *memory, struct work *work);
void by_mapping_again(struct memory *memory, struct work *work);
void by_collapse(struct memory *memory, struct work *work);
void by_split(struct memory *memory, struct work *work);
void by_merging(struct memory *memory, struct work *work);
void by_fork(struct memory *memory, struct work *work);

/* These take the memory away, and return where its pages can still be seen, or NULL. */
const void *by_munmap(struct memory *memory);
const void *by_mremap(struct memory *memory);
const void *by_write_protection(struct memory *memory);
const void *by_full_protection(struct memory *memory);
const void *by_guard_pages(struct memory *memory);
const void *by_truncation(struct memory *memory);

#endif /* SVA_H */
