/* SPDX-License-Identifier: MIT */
/*
 * Declares the graph layer, which runs a graph as one program on a grid of its own.
 *
 * Each node runs the kernel in lib/runtime/graph. An *endpoint* is a source or a sink, and is run
 * by the host. The graph's lock guards it until the start, and the grid's lock afterwards.
 */
#ifndef WDA_GRAPH_INTERNAL_H
#define WDA_GRAPH_INTERNAL_H

#include "../../runtime/graph/channel.h"
#include "../grid/grid.h"

enum node_kind {
	NODE_KERNEL,
	NODE_OP,
	NODE_SOURCE,
	NODE_SINK,
};

struct wda_node {
	struct wdrt_node shared;
	enum node_kind kind;
	char *name;
	const void *function;
	bool refused;			/* a source whose last push found no room */
	bool stalled;			/* its last push or pull reported a deadlock */
	bool may_fire;			/* see stall.c */
	struct wdrt_port ports[];
};

struct wda_graph {
	pthread_mutex_t lock;
	char wanted[WD_NAME_SIZE];
	unsigned int flags;
	size_t stack_size;		/* 0 for the default */
	struct wda_node **nodes;	/* a source's or a sink's number is its index */
	size_t nr_nodes;

	/* These are set at the start. The grid is set last, and atomically. */
	struct wda_grid *grid;
	struct wda_cq *cq;
	bool can_stall;
	uint8_t *items;
	size_t items_size;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): they declare their first argument. */
#define for_each_node(node, graph) \
	for (struct wda_node **each = (graph)->nodes, *node; \
	     each && each < (graph)->nodes + (graph)->nr_nodes && (node = *each); each++)

#define for_each_port(port, node) \
	for (struct wdrt_port *port = (node)->ports; \
	     port < (node)->ports + (node)->shared.nr_ports; port++)

#define for_each_channel(channel, port) \
	for (struct wdrt_channel *channel = (port)->channels; channel; \
	     channel = (port)->kind == WDA_PORT_INPUT ? channel->next_of_input : \
							channel->next_of_output)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline struct wda_node *wda_node_of(const struct wdrt_port *port)
{
	return (struct wda_node *)port->node;
}

static inline bool wda_node_is_endpoint(const struct wda_node *node)
{
	return node->kind == NODE_SOURCE || node->kind == NODE_SINK;
}

/* build.c */
extern const char *const wda_op_names[];
struct wda_graph *wda_graph_lock(struct wda_graph *graph, bool to_build);
void wda_graph_unlock(struct wda_graph **graph);

/* Locks the graph until the end of the scope. If locked is NULL, return -errno. */
#define LOCK_GRAPH(graph, to_build) \
	struct wda_graph *locked __attribute__((cleanup(wda_graph_unlock))) = \
		wda_graph_lock(graph, to_build)

/* items.c */
int wda_items_map(struct wda_graph *graph);
void wda_items_unmap(struct wda_graph *graph);

/* stall.c */
bool wda_graph_can_stall(struct wda_graph *graph);
int wda_graph_check_stall(struct wda_graph *graph, const struct wda_node *endpoint, bool notify);
bool wda_graph_is_stalled(struct wda_graph *graph, const struct wda_node *endpoint, bool notify);

#endif /* WDA_GRAPH_INTERNAL_H */
