/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * QEMU's model of WDA on PCI Express.
 *
 * The big QEMU lock guards everything here except the engine's objects. Its
 * holders wait for workers, at an invalidation or a stop. So a worker takes it
 * only between turns, when it has no queue and no translation.
 */
#ifndef WDA_MODEL_H
#define WDA_MODEL_H

#include "qemu/osdep.h"
#include "hw/pci/pci_device.h"
#include "qemu/queue.h"
#include "qemu/thread.h"
#include "qemu/timer.h"

#include "engine/body.h"
#include "wda_regs.h"

#define TYPE_WDA		"wda"
#define WDA_PASID_BITS		20
#define WDA_PRI_GROUPS		(PCI_PRI_PRGI_MASK + 1)

/* Half of the queue that Linux gives the IOMMU, so that one device cannot overflow it. */
#define WDA_PRI_CAPACITY	1024

/* A PASID. It lasts while a started queue or an unanswered request refers to it. */
struct wda_space {
	struct wda_model *wda;
	u32 pasid;
	unsigned int refs;
	unsigned int groups;		/* unanswered */
	IOMMUNotifier invalidations;
	IOMMUPRINotifier responses;
	struct wde_space engine;
};

/* An unanswered group of page requests. */
struct wda_group {
	struct wda_space *space;	/* NULL when the index is free */
	struct wda_queue *queue;	/* NULL once it has stopped */
	unsigned int pages;
	int64_t sent_ms;
};

struct wda_queue {
	struct wde_queue engine;
	struct wda_model *wda;
	struct wda_space *space;	/* NULL unless started */

	/* These tell a worker that its errand is out of date. */
	unsigned int stops;
	unsigned int forgettings;

	bool troubled;			/* for its next event */

	QTAILQ_ENTRY(wda_queue) event;
	QTAILQ_ENTRY(wda_queue) waiter;
	struct wda_group *group;

	/* How asking for the page of the present miss has gone */
	unsigned int attempts;
	bool ask_for_one;
	bool refused;
};

QTAILQ_HEAD(wda_queue_list, wda_queue);

struct wda_model {
	PCIDevice pci;
	MemoryRegion regs;
	MemoryRegion doorbells;
	u32 nr_queues;
	u32 nr_workers;

	struct wde_engine engine;
	struct wde_worker *workers;
	struct wda_queue *queues;
	GHashTable *spaces;		/* by PASID */

	QemuMutex sleep_lock;		/* with the next, lets workers sleep; guards quit */
	QemuCond work;
	bool quit;

	u32 command_queue;
	u32 command_arg;
	u64 command_address;
	u32 command_status;
	u32 command_result;
	struct wde_usage queried;
	u32 oldest_queue;
	union wda_queue_list events;

	struct wda_group groups[WDA_PRI_GROUPS];
	unsigned int next_group;
	unsigned int nr_groups;
	unsigned int nr_requests;
	bool paused;
	union wda_queue_list waiters;	/* for leave to send a group */
	QEMUTimer *overflow_timer;
};

/* ats.c */
struct wda_space *wda_space_get(struct wda_model *wda, u32 pasid);
void wda_space_put(struct wda_space *space);
void wda_ats_serve_miss(struct wda_queue *queue);

/* pri.c */
void wda_pri_init(struct wda_model *wda);
void wda_pri_request(struct wda_queue *queue, unsigned int pages);
void wda_pri_respond(IOMMUPRINotifier *notifier, IOMMUPRIResponse *response);
void wda_pri_forget(struct wda_queue *queue);
void wda_pri_set_paused(struct wda_model *wda, bool paused);
u32 wda_pri_oldest_ms(struct wda_model *wda);
void wda_pri_reset(struct wda_model *wda);

/* commands.c */
enum wda_command_status wda_command(struct wda_model *wda, u32 command);
void wda_release_queues(struct wda_model *wda);

/* registers.c */
void wda_registers_init(struct wda_model *wda);
void wda_raise_event(struct wda_queue *queue);

/* workers.c */
void wda_workers_start(struct wda_model *wda);
void wda_workers_dismiss(struct wda_model *wda);

#endif /* WDA_MODEL_H */
