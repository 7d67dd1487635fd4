/* SPDX-License-Identifier: MIT */
/*
 * Graphs: nodes that fire on the device when their inputs are ready. The rules
 * for errors are those of wda.h.
 *
 * Include: wda.h
 * Link: -lwda
 * See also: wda_last_error(3), wda-graphs(7), warpdrive-errors(7)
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

struct wda_graph;

/**
 * wda_graph_create - make, start and destroy a graph
 *
 * Before the start, give it nodes with wda_graph_add_kernel() and its kin, and join
 * them with wda_graph_connect(). Any thread may use a graph, but neither its own
 * nodes nor a child of fork() may.
 *
 * Return: A pointer, or NULL with errno set; or else 0 or a negative errno.
 *
 * Errors: Those of wda_grid_open(), and these. A start that fails can be tried again.
 * * EINVAL: A number is out of range, the graph to start has no kernel or operation,
 *   or it is asked for its device before the start.
 * * EBUSY: The graph has been started.
 * * ENOTCONN: A port is not connected, or a constant is not set.
 * * ENOEXEC: A device was named, and wdcc(1) has made no code of a node for it.
 * * ENOSPC: The device's grid has too few cores for the nodes.
 * * EPERM: The caller has no right to real-time priority.
 */

enum wda_priority {
	WDA_PRIORITY_NORMAL,
	WDA_PRIORITY_REALTIME,	/* as WDA_OPEN_REALTIME */
};

/* The arguments are wda_open()'s. The device is opened by the start. */
struct wda_graph *wda_graph_create(const char *device, unsigned int flags);

/* Before the start: whether the graph goes before other work on the device. */
int wda_graph_set_priority(struct wda_graph *graph, enum wda_priority priority);

/* Before the start: for each node, 16 KiB to 64 MiB, and by default 256 KiB. */
int wda_graph_set_stack_size(struct wda_graph *graph, size_t size);

/* From now on its nodes fire, and only its constants can change. */
int wda_graph_start(struct wda_graph *graph);

/* Where a started graph runs: a device's name, or "host". */
const char *wda_graph_device(struct wda_graph *graph);

/* Writes the graph in Graphviz's language, at any time. A failed write gives its own errno. */
int wda_graph_write_dot(struct wda_graph *graph, FILE *file);

/* Stops it, and drops the items that are under way. NULL is ignored. */
void wda_graph_destroy(struct wda_graph *graph);

/**
 * wda_graph_add_kernel - add a node to a graph
 *
 * Names and ports are copied. A name has no '.' in it.
 *
 * Return: 0, or for a source or a sink its number, or a negative errno.
 *
 * Errors:
 * * EINVAL: A name, a port, @count, @op or @level is wrong, there is no @function, or
 *   an output's size is 0.
 * * EEXIST: Two nodes, or two of a node's ports, have one name.
 * * EBUSY: The graph has been started.
 * * ENOMEM: Out of memory.
 */

#define WDA_PORTS_PER_NODE	32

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

/**
 * wda_graph_connect - join a graph's ports, and set its constants
 *
 * A port is named as "node.port", or as "node" if that has only one of its kind.
 *
 * Return: 0 or a negative errno.
 *
 * Errors:
 * * ENOENT: There is no such node or port.
 * * EINVAL: The sizes, types or kinds do not match, "node" is ambiguous, @depth is out
 *   of range, or @data is NULL.
 * * EEXIST: The two ports are connected already.
 * * EBUSY: It is too late for a channel: the graph has been started.
 * * ENOMEM: Out of memory.
 */

/*
 * A channel of @depth items, from 1 to 65536. Each input that an output goes to gets
 * every item. An input that several go to takes from them in turn.
 */
int wda_graph_connect(struct wda_graph *graph, const char *output, const char *input,
		      unsigned int depth);

/*
 * @data is not copied. A running graph can be given other data of the same size;
 * the old is free once an item that was pushed afterwards has passed the node.
 */
int wda_graph_set_constant(struct wda_graph *graph, const char *port, const void *data,
			   size_t size);

/**
 * wda_graph_push - put items into a running graph, and take them out
 *
 * A push or a pull waits up to @timeout_ms for the room or the item: 0 only looks,
 * and -1 has no limit. When a node has failed, the sinks give what they have, and
 * then its error.
 *
 * Return: 0, a size or a descriptor; or a negative errno.
 *
 * Errors: A node's outcome as a job or a thread, which warpdrive-errors(7) lists, and:
 * * EAGAIN, ETIMEDOUT: There is no room or no item, with a timeout of 0, or of more.
 * * EMSGSIZE: The item does not fit. A pull leaves it in the sink.
 * * ECANCELED: A kernel returned anything but 0; or the graph is the parent process's.
 * * EDEADLK: Nothing could ever open this edge, whatever the host did at the others.
 * * EINVAL: The graph has not been started, or has no such source or sink; or a node
 *   has sent an item of the wrong size.
 */

/* Copies one item in, and gives 0. @source is from wda_graph_add_source(). */
int wda_graph_push(struct wda_graph *graph, int source, const void *data, size_t size,
		   int timeout_ms);

/* Copies one item out, and gives its size. @sink is from wda_graph_add_sink(). */
ssize_t wda_graph_pull(struct wda_graph *graph, int sink, void *data, size_t room, int timeout_ms);

/*
 * A descriptor for poll() and epoll, which the graph owns. It is readable while a
 * sink has an item, when a source that last gave EAGAIN has room, and at a failure or
 * a deadlock; and now and then with nothing to do, until the next push or pull.
 */
int wda_graph_fd(struct wda_graph *graph);

#ifdef __cplusplus
}
#endif

#endif /* WDA_GRAPH_H */
