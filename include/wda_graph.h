/* SPDX-License-Identifier: MIT */
/*
 * Graphs: nodes that fire on the device when their inputs are ready. Include
 * wda.h, whose rules for errors hold here. Documentation/graphs.md is the guide.
 *
 * Any thread may use a graph, but neither a node nor a child of fork() may.
 */
#ifndef WDA_GRAPH_H
#define WDA_GRAPH_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

#include "uapi/wda_ring.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WDA_PORTS_PER_NODE	32

struct wda_graph;

enum wda_port_kind {
	WDA_PORT_INPUT,
	WDA_PORT_OUTPUT,
	WDA_PORT_CONSTANT,
};

struct wda_port {
	const char *name;
	uint32_t kind;		/* enum wda_port_kind */
	/* An output's largest item. An input's or a constant's exact size, or 0 for any. */
	size_t size;
	const char *type;	/* any name, which the other end must have too; or NULL */
	uint64_t reserved[2];	/* zero */
};

/* What a port has at one firing. An output's size is its room, which the node may lower. */
struct wda_item {
	void *data;
	size_t size;
};

/* As an output's size: nothing is sent this time. */
#define WDA_NO_ITEM	SIZE_MAX

enum wda_priority {
	WDA_PRIORITY_NORMAL,
	WDA_PRIORITY_REALTIME,	/* as WDA_OPEN_REALTIME */
};

/* The arguments are wda_open()'s. The device is opened by the start. */
struct wda_graph *wda_graph_create(const char *device, unsigned int flags);

/* Stops it, and drops the items that are under way. */
void wda_graph_destroy(struct wda_graph *graph);

/* Building, before the start. Names and ports are copied; a name has no '.' in it. */

/*
 * A node that calls @function with an item for each of @ports, in their order.
 * It must not change an input, which other nodes may share. Any result but 0
 * ends the graph.
 */
int wda_graph_add_kernel(struct wda_graph *graph, const char *name,
			 int (*function)(struct wda_item *items, void *arg), void *arg,
			 const struct wda_port *ports, unsigned int count);

/*
 * A node that does a whole operation on each item of its port "in", and sends the
 * result from "out". @room is the largest result of a copy, deflate or inflate,
 * and @level is deflate's. A comparison has a second input, "other", and gives an
 * int32_t. A CRC-32 gives a uint32_t.
 */
int wda_graph_add_op(struct wda_graph *graph, const char *name, enum wda_op op, size_t room,
		     int level);

/* The host's ends. Each returns a number for wda_graph_push(), or for wda_graph_pull(). */
int wda_graph_add_source(struct wda_graph *graph, const char *name, size_t largest_item);
int wda_graph_add_sink(struct wda_graph *graph, const char *name);

/*
 * A channel of @depth items. A port is named as "node.port", or as "node" if that
 * has only one of its kind. Each input that an output goes to gets every item. An
 * input that several go to takes from them in turn.
 */
int wda_graph_connect(struct wda_graph *graph, const char *output, const char *input,
		      unsigned int depth);

int wda_graph_set_priority(struct wda_graph *graph, enum wda_priority priority);

/* For each node; 256 KiB by default. */
int wda_graph_set_stack_size(struct wda_graph *graph, size_t size);

/*
 * @data is not copied. A running graph can be given other data of the same size;
 * the old is free once an item that was pushed afterwards has passed the node.
 */
int wda_graph_set_constant(struct wda_graph *graph, const char *port, const void *data,
			   size_t size);

/* Refuses a graph with a port that is not connected or set. */
int wda_graph_start(struct wda_graph *graph);

/* Running */

/*
 * These copy one item, and wait up to @timeout_ms for the room or the item: 0
 * gives -EAGAIN, more gives -ETIMEDOUT, and -1 waits for as long as it takes. When
 * a node has failed, the sinks give what they have, and then its error.
 */
int wda_graph_push(struct wda_graph *graph, int source, const void *data, size_t size,
		   int timeout_ms);

/* Returns the item's size. One that is larger than @room stays, and gives -EMSGSIZE. */
ssize_t wda_graph_pull(struct wda_graph *graph, int sink, void *data, size_t room, int timeout_ms);

/*
 * For poll() and epoll: readable when a sink has an item, when a source that last
 * gave -EAGAIN has room, and at a failure or a deadlock. The graph owns it.
 */
int wda_graph_fd(struct wda_graph *graph);

/* Where a started graph runs: a device's name, or "host". */
const char *wda_graph_device(struct wda_graph *graph);

/* Writes the graph in Graphviz's language, at any time. */
int wda_graph_write_dot(struct wda_graph *graph, FILE *file);

#ifdef __cplusplus
}
#endif

#endif /* WDA_GRAPH_H */
