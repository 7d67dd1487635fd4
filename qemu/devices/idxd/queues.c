// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the descriptors that wait: takes them from the portals, and gives them to the engines. */
#include "model.h"

#include "qemu/main-loop.h"

static bool has_room(const struct idxd_wq *wq, unsigned int portal)
{
	bool limited = portal == IDXD_PORTAL_LIMITED &&
		       !(wq->config[IDXD_WQ_MODE] & IDXD_WQ_MODE_DEDICATED);

	return wq->occupancy < wq->config[IDXD_WQ_SIZE] &&
	       (!limited || wq->occupancy < wq->config[IDXD_WQ_THRESHOLD]);
}

/* A dedicated queue takes only MOVDIR64B, which is posted, and a shared one only ENQCMD(S). */
bool idxd_portal_store(Object *owner, MemoryRegion *mr, hwaddr offset, const uint8_t *data,
		       bool posted)
{
	unsigned int portal = offset % IDXD_PORTAL_STRIDE / IDXD_PORTAL_PAGE;
	struct idxd *idxd = IDXD(owner);
	struct idxd_entry *entry;
	struct idxd_wq *wq;
	uint32_t mode;

	if (mr != &idxd->portals || portal > IDXD_PORTAL_LIMITED)
		return false;
	wq = &idxd->wqs[offset / IDXD_PORTAL_STRIDE];
	mode = wq->config[IDXD_WQ_MODE];
	if (idxd->state != IDXD_ENABLED || wq->state != IDXD_ENABLED ||
	    posted != !!(mode & IDXD_WQ_MODE_DEDICATED) || !has_room(wq, portal))
		return false;

	entry = g_new(struct idxd_entry, 1);
	memcpy(&entry->desc, data, sizeof(entry->desc));
	entry->serial = idxd->next_serial++;
	if (!posted)
		entry->pasid = entry->desc.dsa.pasid;
	else if (mode & IDXD_WQ_MODE_HAS_PASID)
		entry->pasid = extract32(mode, IDXD_WQ_MODE_PASID_SHIFT, SVA_PASID_BITS);
	else
		entry->pasid = PCI_NO_PASID;
	QTAILQ_INSERT_TAIL(&wq->entries, entry, link);
	wq->occupancy++;
	if (idxd->kind->starts_in_store)
		idxd_engines_run(idxd);
	else
		qemu_bh_schedule(idxd->turns);
	return true;
}

static bool runs(const struct idxd_engine *engine, const struct idxd_selection *selection)
{
	return engine->wq && idxd_selects(selection, engine->wq - engine->idxd->wqs, engine->pasid,
					  engine->serial);
}

/* Whether any of those descriptors is still in a queue, or in an engine. */
bool idxd_queues_hold(struct idxd *idxd, const struct idxd_selection *selection)
{
	const struct idxd_entry *entry;

	for (int i = 0; i < IDXD_ENGINES; i++)
		if (runs(&idxd->engines[i], selection))
			return true;
	for (int i = 0; i < IDXD_WQS; i++)
		QTAILQ_FOREACH(entry, &idxd->wqs[i].entries, link)
			if (idxd_selects(selection, i, entry->pasid, entry->serial))
				return true;
	return false;
}

static void dequeue(struct idxd_wq *wq, struct idxd_entry *entry)
{
	QTAILQ_REMOVE(&wq->entries, entry, link);
	wq->occupancy--;
}

void idxd_queues_abort(struct idxd *idxd, const struct idxd_selection *selection)
{
	struct idxd_entry *entry, *next;

	for (int i = 0; i < IDXD_ENGINES; i++)
		if (runs(&idxd->engines[i], selection))
			idxd_engine_stop(&idxd->engines[i]);
	for (int i = 0; i < IDXD_WQS; i++) {
		QTAILQ_FOREACH_SAFE(entry, &idxd->wqs[i].entries, link, next) {
			if (idxd_selects(selection, i, entry->pasid, entry->serial)) {
				dequeue(&idxd->wqs[i], entry);
				g_free(entry);
			}
		}
	}
	qemu_bh_schedule(idxd->turns);
}

/* A drain waits here for the queue's earlier descriptors, and the later ones pass it. */
static struct idxd_entry *first_ready(struct idxd *idxd, unsigned int wq)
{
	struct idxd_selection earlier = { .wqs = BIT(wq) };
	struct idxd_entry *entry;

	QTAILQ_FOREACH(entry, &idxd->wqs[wq].entries, link) {
		earlier.before = entry->serial;
		if (entry->desc.dsa.opcode != DSA_OPCODE_DRAIN || !idxd_queues_hold(idxd, &earlier))
			break;
	}
	return entry;
}

/* Returns the mask of the queues in the engine's group. */
static uint32_t served_wqs(const struct idxd_engine *engine)
{
	const struct idxd *idxd = engine->idxd;

	for (int i = 0; i < IDXD_GROUPS; i++)
		if (idxd->groups[i][IDXD_GROUP_ENGINES] & BIT(engine - idxd->engines))
			return idxd->groups[i][IDXD_GROUP_WQS];
	return 0;
}

/*
 * Gives an idle engine its queue, and returns the entry for it to free. The queues that have work
 * get turns in proportion to their priorities.
 */
struct idxd_entry *idxd_queues_take(struct idxd_engine *engine)
{
	struct idxd_entry *chosen = NULL;
	struct idxd *idxd = engine->idxd;
	uint32_t served = served_wqs(engine);
	int total = 0;

	for (int i = 0; i < IDXD_WQS; i++) {
		struct idxd_entry *entry = served & BIT(i) ? first_ready(idxd, i) : NULL;
		struct idxd_wq *wq = &idxd->wqs[i];
		int priority = extract32(wq->config[IDXD_WQ_MODE], IDXD_WQ_MODE_PRIORITY_SHIFT, 4);

		if (!entry)
			continue;
		wq->credit += priority;
		total += priority;
		if (!chosen || wq->credit > engine->wq->credit) {
			engine->wq = wq;
			chosen = entry;
		}
	}
	if (chosen) {
		engine->wq->credit -= total;
		dequeue(engine->wq, chosen);
	}
	return chosen;
}
