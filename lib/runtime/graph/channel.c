// SPDX-License-Identifier: MIT
/* Writes and reads the channels of a graph, for nodes and for the host. */
#include "channel.h"

static void wake_node(struct wdrt_scheduler *sched, struct wdrt_node *node, uint32_t *awaited)
{
	if (!wdrt_take_wakeup(awaited))
		return;
	if (node->core)
		wdrt_wake_core(sched, node->core);
	else
		wdrt_notify_host(node->grid);
}

static struct wdrt_channel *after(const struct wdrt_channel *channel)
{
	return channel->next_of_input ?: channel->to->channels;
}

/* Returns the next item, or NULL. The same item is returned until it is popped. */
struct wda_item *wdrt_peek(struct wdrt_port *input)
{
	struct wdrt_channel *channel = input->turn;

	while (wdrt_is_empty(channel)) {
		channel = after(channel);
		if (channel == input->turn)
			return NULL;
	}
	input->turn = channel;
	return &channel->from->slots[channel->front];
}

void wdrt_pop(struct wdrt_scheduler *sched, struct wdrt_port *input)
{
	struct wdrt_channel *channel = input->turn;

	if (++channel->front == channel->from->nr_slots)
		channel->front = 0;
	input->turn = after(channel);
	STORE(channel->popped, channel->popped + 1);
	wake_node(sched, channel->from->node, &channel->awaited);
}

/* Returns a full channel of the output, or NULL if its next slot is free. */
struct wdrt_channel *wdrt_full_channel(const struct wdrt_port *output)
{
	struct wdrt_channel *channel = output->channels;

	while (channel && !wdrt_is_full(channel))
		channel = channel->next_of_output;
	return channel;
}

void wdrt_push(struct wdrt_scheduler *sched, struct wdrt_port *output, size_t size)
{
	output->slots[output->back].size = size;
	if (++output->back == output->nr_slots)
		output->back = 0;
	STORE(output->pushed, output->pushed + 1);
	for (struct wdrt_channel *at = output->channels; at; at = at->next_of_output)
		wake_node(sched, at->to->node, &at->to->awaited);
}
