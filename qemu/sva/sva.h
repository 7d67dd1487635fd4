/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Declares a library that gives QEMU's PCI Express devices shared virtual addressing.
 *
 * A device whose parent type is TYPE_SVA_DEVICE has ATS, PASID and MSI-X. It gets
 * missing pages through PRI, or by stalling if its IOMMU works that way.
 *
 * Most need only transfers, which read and write a process's memory. One whose
 * threads keep translations of their own uses spaces and misses instead.
 *
 * The big QEMU lock guards everything here, and is held during every callback.
 */
#ifndef SVA_H
#define SVA_H

#include "qemu/osdep.h"
#include "hw/pci/pci_device.h"
#include "qemu/queue.h"
#include "qemu/timer.h"

#define TYPE_SVA_DEVICE		"sva-device"
#define SVA_DEVICE(object)	OBJECT_CHECK(struct sva_device, object, TYPE_SVA_DEVICE)
#define SVA_DEVICE_CLASS(class)	OBJECT_CLASS_CHECK(struct sva_class, class, TYPE_SVA_DEVICE)

#define SVA_BAR_MSIX		4
#define SVA_PASID_BITS		20
#define SVA_PAGE_SIZE		4096ULL
#define SVA_MAX_PAGES		64	/* translated, or asked for, at a time */
#define SVA_GROUPS		(PCI_PRI_PRGI_MASK + 1)

/* An address space. It lasts while the device or an unanswered request refers to it. */
struct sva_space {
	struct sva_device *sva;
	uint32_t pasid;

	/* The library's */
	unsigned int refs;
	unsigned int groups;		/* unanswered */
	IOMMUNotifier invalidations;
	IOMMUPRINotifier responses;
	struct sva_cache *cache;	/* from its first transfer on */
	uint64_t large_mask;		/* of the largest page that it has been given */
	uint64_t large_pages[64];	/* a hash of where such pages were, as a bitmap */
};

/* A wait for a page. Zero it, and set @resume. */
struct sva_miss {
	/* If @retry is true, translate again, and if needed ask again. If not, it is a fault. */
	void (*resume)(struct sva_miss *miss, bool retry);
	uint64_t end;			/* of the pages that it last asked for; for the device */

	/* The library's */
	struct sva_device *sva;
	struct sva_group *group;

	QTAILQ_ENTRY(sva_miss) waiter;
	int64_t first_ms;		/* of a run of requests that were answered at once */
	int64_t last_ms;
	unsigned int attempts;		/* in that run */
	bool ask_for_one;
	bool refused;
};

/* Does one read or write at a time. One that waits for a page holds up no other. */
struct sva_transfer {
	/* The outcome, for the callback */
	bool failed;			/* at the first byte that was not moved */
	size_t moved;
	unsigned int faults;		/* groups of page requests that were served */

	/* The library's */
	struct sva_device *sva;
	void (*done)(struct sva_transfer *transfer);
	struct sva_space *space;	/* kept for the next, with its cache */
	struct sva_miss miss;

	QTAILQ_ENTRY(sva_transfer) user;
	QTAILQ_ENTRY(sva_transfer) ready;
	uint64_t address;
	uint8_t *buffer;		/* NULL for sva_fault_in() */
	size_t size;
	bool write;
	bool busy;
};

/* An unanswered group of page requests. */
struct sva_group {
	struct sva_space *space;	/* NULL if its stalls have outlived a reset */
	struct sva_miss *miss;		/* NULL once it is forgotten */
	uint64_t address;
	bool write;
	unsigned int pages;		/* 0 when the index is free */
	unsigned int stalls;		/* of those, how many are still held */
	bool failed;
	int64_t sent_ms;
};

QTAILQ_HEAD(sva_miss_list, sva_miss);
QTAILQ_HEAD(sva_transfer_list, sva_transfer);

/* The first member of a device's state. */
struct sva_device {
	PCIDevice pci;

	/* A device may read these two. */
	unsigned int nr_groups;		/* unanswered */
	bool paused;

	const struct sva_class *class;
	const char *name;
	uint32_t pri_capacity;		/* the property page-requests */
	bool stalls;			/* the property stall, if the IOMMU can */
	IOMMUPRINotifier resumes;
	uint64_t page_mask;		/* of the smallest page that it has been given */
	GHashTable *spaces;		/* by PASID */

	struct sva_group groups[SVA_GROUPS];
	unsigned int next_group;
	unsigned int nr_requests;
	union sva_miss_list waiters;	/* misses that may not send a group yet */
	QEMUTimer *overflow_timer;

	union sva_transfer_list users;	/* those that have a space */
	union sva_transfer_list ready;
	QEMUBH *transfer_bh;
};

/* All of it is optional. */
struct sva_class {
	PCIDeviceClass pci;

	/* The PASID capability offers it, for drivers that insist. Requests stay in user mode. */
	bool privileged_mode;

	/* Every transfer has been stopped. A device with no exit of its own is reset at unplug. */
	void (*reset)(struct sva_device *sva);

	/* A group has its answer. @miss, which is resumed next, is NULL if it was forgotten. */
	void (*answered)(struct sva_device *sva, struct sva_miss *miss, bool served);

	/* The rest is for a device with its own cache, in a struct that begins with the space. */
	size_t space_size;
	void (*space_init)(struct sva_space *space);

	/* Returns only when nothing can use a translation from @first to @last any more. */
	void (*invalidate)(struct sva_space *space, uint64_t first, uint64_t last);

	/* Must put every space. Called at reset and unplug, and if DMA, ATS or PASID goes off. */
	void (*quiesce)(struct sva_device *sva);

	/* The space is about to be freed. */
	void (*space_exit)(struct sva_space *space);
};

/* Call these from the device's realize, which must not fail afterwards, and from its exit. */
bool sva_device_realize(struct sva_device *sva, unsigned int vectors, Error **errp);
void sva_device_exit(struct sva_device *sva);

/* Makes the next read or write end with a call of @done, from the main loop. */
void sva_transfer_init(struct sva_transfer *transfer, struct sva_device *sva,
		       void (*done)(struct sva_transfer *transfer));

/* The transfer must not be busy, and @buffer must last while it is. */
void sva_read(struct sva_transfer *transfer, uint32_t pasid, uint64_t address, void *buffer,
	      size_t size);
void sva_write(struct sva_transfer *transfer, uint32_t pasid, uint64_t address, const void *buffer,
	       size_t size);

/*
 * Gives a pointer to the bytes at @address, and cuts @size to those that are present and adjacent
 * on the host. Returns NULL if the first is not present, and asks for no page. The pointer is good
 * until the big lock is released. Call sva_wrote() after a write. The transfer must not be busy.
 */
void *sva_map(struct sva_transfer *transfer, uint32_t pasid, uint64_t address, size_t *size,
	      bool write);

/* Asks for the pages of a range, and ends as a read would once the first of them is present. */
void sva_fault_in(struct sva_transfer *transfer, uint32_t pasid, uint64_t address, size_t size,
		  bool write);

/* On return it touches no memory, and no callback follows. It waits for no page. */
void sva_transfer_stop(struct sva_transfer *transfer);

/* Holds new page requests back, for a driver's pause_faults. A reset ends the pause. */
void sva_pause_faults(struct sva_device *sva, bool paused);
uint32_t sva_oldest_fault_ms(struct sva_device *sva);

/* The address just past the highest one that a process can have on this machine. */
uint64_t sva_user_space_end(void);

/* Returns NULL if the PASID is invalid, or if the IOMMU or the guest has not enabled SVA. */
struct sva_space *sva_space_get(struct sva_device *sva, uint32_t pasid);
void sva_space_put(struct sva_space *space);

/*
 * Translates up to SVA_MAX_PAGES from a page's @address on, with no cache, and
 * stops at the first that is absent. Returns how many pointers it put in @host,
 * or -1 if asking for the first page would not help. They are good until they
 * are invalidated.
 */
int sva_translate(struct sva_space *space, uint64_t address, unsigned int pages, bool write,
		  void **host);

/* Call this after each write. The range may span adjacent pages. It does not need the lock. */
void sva_wrote(void *host, size_t size);

/* After sva_translate() gave 0: asks for the pages, and resumes @miss, now or later. */
void sva_miss_request(struct sva_miss *miss, struct sva_space *space, uint64_t address,
		      unsigned int pages, bool write);

/*
 * Asks for pages that will be needed next, if they are absent and the space has room to spare.
 * @ahead is resumed at the answer, unless it has been taken over.
 */
void sva_miss_request_ahead(struct sva_miss *ahead, struct sva_space *space, uint64_t address,
			    unsigned int pages, bool write);

/* If @ahead is waiting for that page, makes @miss wait in its place, and returns true. */
bool sva_miss_take_over(struct sva_miss *miss, struct sva_miss *ahead, uint64_t address,
			bool write);

/* The page has come, or is no longer wanted. No resume follows. */
void sva_miss_forget(struct sva_miss *miss);

#endif /* SVA_H */
