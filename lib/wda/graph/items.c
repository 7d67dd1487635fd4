// SPDX-License-Identifier: MIT
/* Maps the memory for the items in a graph's channels. */
#include <sys/mman.h>

#include "graph.h"

static size_t ring_size(const struct wdrt_port *port)
{
	return wda_aligned(port->nr_slots * sizeof(*port->slots)) +
	       port->nr_slots * wda_aligned(port->size);
}

static void lay_out_ring(struct wdrt_port *port, uint8_t *at)
{
	port->slots = (struct wda_item *)at;
	at += wda_aligned(port->nr_slots * sizeof(*port->slots));
	for (uint32_t i = 0; i < port->nr_slots; i++)
		port->slots[i].data = at + i * wda_aligned(port->size);
}

/* Items can be far larger than a core's fast memory, so they are in ordinary memory. */
int wda_items_map(struct wda_graph *graph)
{
	bool too_large = false;
	size_t size = 0;
	uint8_t *at;

	for_each_node(node, graph)
		for_each_port(port, node)
			too_large |= __builtin_add_overflow(size, ring_size(port), &size);
	at = too_large ? NULL : wda_reserve(size ?: 1, PROT_READ | PROT_WRITE, false);
	if (!at)
		return wda_fail(ENOMEM, "cannot map %zu bytes for the graph's channels", size);
	graph->items = at;
	graph->items_size = size ?: 1;
	for_each_node(node, graph) {
		for_each_port(port, node) {
			lay_out_ring(port, at);
			at += ring_size(port);
		}
	}
	return 0;
}

void wda_items_unmap(struct wda_graph *graph)
{
	wda_unreserve(graph->items, graph->items_size);
	graph->items = NULL;
}
