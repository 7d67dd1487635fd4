// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the driver's commands. Each one finishes before the register write returns. */
#include "model.h"

#define RINGS_SIZE	sizeof(struct wda_rings)

static void unmap_rings(struct wda_model *wda, void *rings, dma_addr_t len, dma_addr_t written)
{
	pci_dma_unmap(&wda->sva.pci, rings, len, DMA_DIRECTION_FROM_DEVICE, written);
}

static bool join_groups(struct wda_queue *queue)
{
	return !wde_space_set_groups(wda_engine_space(queue->space), queue->groups,
				     queue->nr_groups);
}

/* The rings are translated once, without a PASID, and must be contiguous RAM. */
static enum wda_command_status start(struct wda_queue *queue, u32 arg, u64 address)
{
	struct wda_model *wda = queue->wda;
	dma_addr_t len = RINGS_SIZE;
	void *rings;

	if (queue->space || address & ~WDE_PAGE_MASK ||
	    arg & ~(WDA_START_PASID | WDA_START_IGNORE_TAGS))
		return WDA_CMD_INVALID;
	rings = pci_dma_map(&wda->sva.pci, address, &len, DMA_DIRECTION_FROM_DEVICE);
	if (!rings)
		return WDA_CMD_INVALID;
	if (len == RINGS_SIZE)
		queue->space = sva_space_get(&wda->sva, arg & WDA_START_PASID);
	if (!queue->space) {
		unmap_rings(wda, rings, len, 0);
		return WDA_CMD_INVALID;
	}
	if (!join_groups(queue)) {
		sva_space_put(queue->space);
		queue->space = NULL;
		unmap_rings(wda, rings, len, 0);
		return WDA_CMD_NO_MEMORY;
	}
	queue->vector = 0;
	queue->engine.tag_bits = arg & WDA_START_IGNORE_TAGS ? WDE_TOP_BYTE : 0;
	wde_queue_start(&queue->engine, wda_engine_space(queue->space), rings);
	return WDA_CMD_OK;
}

static void stop(struct wda_queue *queue)
{
	if (!queue->space)
		return;
	wde_queue_stop(&queue->engine);
	queue->stops++;
	if (QTAILQ_IN_USE(queue, event))
		QTAILQ_REMOVE(&queue->wda->events, queue, event);
	unmap_rings(queue->wda, queue->engine.rings, RINGS_SIZE, RINGS_SIZE);
	sva_space_put(queue->space);
	queue->space = NULL;
}

static void release(struct wda_queue *queue)
{
	stop(queue);
	wde_stream_close_all(&queue->engine);
	queue->engine.usage = (struct wde_usage){ 0 };
	queue->report_pending = false;
	queue->nr_groups = 0;
}

static enum wda_command_status set_group(struct wda_queue *queue, u32 arg, u64 id)
{
	u32 level = arg >> WDA_LEVEL_SHIFT, weight = arg & WDA_GROUP_WEIGHT;

	if (level >= WDE_MAX_GROUPS || !weight || arg & ~(WDA_GROUP_LEVEL | WDA_GROUP_WEIGHT))
		return WDA_CMD_INVALID;
	queue->groups[level] = (struct wde_group){ id, weight };
	return WDA_CMD_OK;
}

static bool has_groups(const struct wda_queue *queue, unsigned int count)
{
	for (unsigned int level = 0; level < count; level++)
		if (level == WDE_MAX_GROUPS || !queue->groups[level].weight)
			return false;
	return true;
}

static enum wda_command_status set_policy(struct wda_queue *queue, u32 arg, u64 max_job_ns)
{
	const struct wde_policy policy = {
		.weight = arg & WDA_POLICY_WEIGHT,
		.realtime = arg & WDA_POLICY_REALTIME,
		.round_robin = arg & WDA_POLICY_ROUND_ROBIN,
		.max_job_ns = max_job_ns,
	};

	if (!policy.weight || !has_groups(queue, arg >> WDA_LEVEL_SHIFT) ||
	    arg & ~(WDA_POLICY_WEIGHT | WDA_POLICY_REALTIME | WDA_POLICY_ROUND_ROBIN |
		    WDA_POLICY_GROUPS))
		return WDA_CMD_INVALID;
	queue->nr_groups = arg >> WDA_LEVEL_SHIFT;
	if (queue->space && !join_groups(queue))
		return WDA_CMD_NO_MEMORY;
	wde_queue_set_policy(&queue->engine, &policy);
	return WDA_CMD_OK;
}

void wda_release_queues(struct wda_model *wda)
{
	for (u32 id = 0; id < wda->nr_queues; id++)
		release(&wda->queues[id]);
	wde_engine_reset(&wda->engine, NULL);
}

static enum wda_command_status to_status(struct wda_model *wda, int result)
{
	switch (result) {
	case -EINVAL:
		return WDA_CMD_INVALID;
	case -ENOMEM:
		return WDA_CMD_NO_MEMORY;
	case -EMFILE:
		return WDA_CMD_QUEUE_FULL;
	case -ENOSPC:
		return WDA_CMD_DEVICE_FULL;
	case -ENOENT:
		return WDA_CMD_NOT_FOUND;
	case -EBUSY:
		return WDA_CMD_STREAM_BUSY;
	default:
		wda->command_result = result;
		return WDA_CMD_OK;
	}
}

enum wda_command_status wda_command(struct wda_model *wda, u32 command)
{
	struct wda_queue *queue;

	if (wda->command_queue >= wda->nr_queues)
		return WDA_CMD_INVALID;
	queue = &wda->queues[wda->command_queue];

	switch (command) {
	case WDA_CMD_START:
		return start(queue, wda->command_arg, wda->command_address);
	case WDA_CMD_STOP:
		stop(queue);
		return WDA_CMD_OK;
	case WDA_CMD_RELEASE:
		release(queue);
		return WDA_CMD_OK;
	case WDA_CMD_STREAM_OPEN:
		return to_status(wda, wde_stream_open(&queue->engine, wda->command_arg));
	case WDA_CMD_STREAM_CLOSE:
		return to_status(wda, wde_stream_close(&queue->engine, wda->command_arg));
	case WDA_CMD_CANCEL:
		return to_status(wda, wde_queue_cancel(&queue->engine, wda->command_address));
	case WDA_CMD_SET_POLICY:
		return set_policy(queue, wda->command_arg, wda->command_address);
	case WDA_CMD_SET_GROUP:
		return set_group(queue, wda->command_arg, wda->command_address);
	case WDA_CMD_PAUSE:
		if (!queue->space || wda->command_arg > 1)
			return WDA_CMD_INVALID;
		wde_queue_set_paused(&queue->engine, wda->command_arg);
		return WDA_CMD_OK;
	case WDA_CMD_QUERY:
		wde_queue_read_usage(&queue->engine, &wda->queried);
		return WDA_CMD_OK;
	case WDA_CMD_RECOVER:
		wde_engine_reset(&wda->engine,
				 wda->command_arg && queue->space ? &queue->engine : NULL);
		return WDA_CMD_OK;
	case WDA_CMD_RESET:
		wda_release_queues(wda);
		return WDA_CMD_OK;
	default:
		return WDA_CMD_INVALID;
	}
}
