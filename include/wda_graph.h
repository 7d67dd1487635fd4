/* SPDX-License-Identifier: MIT */
/* A graph is a set of nodes that run on the device when their inputs are ready. */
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

/**
 * DOC: Notes
 * Any thread may use a graph, but its own nodes and a child of fork() may not. wda_last_error() has
 * the reason for a failure in words. See wda-graphs(7) and warpdrive-errors(7). Any call on a graph
 * can fail with these errors:
 * * EINVAL: A handle is NULL, or a number is out of range.
 * * ENOMEM: There is not enough memory.
 * * ECANCELED: The graph belongs to the parent process.
 * * EDEADLK: The caller is one of the graph's nodes.
 */

struct wda_graph;

enum wda_priority {
	WDA_PRIORITY_NORMAL,
	WDA_PRIORITY_REALTIME,	/* as WDA_OPEN_REALTIME */
};

/**
 * wda_graph_create() - make an empty graph
 * @device: as for wda_open(); wda_graph_start() opens the device
 * @flags: as for wda_open()
 *
 * Add nodes with wda_graph_add_kernel() and the other wda_graph_add_ calls, and join them with
 * wda_graph_connect().
 * Return: A graph, or NULL with errno set.
 */
struct wda_graph *wda_graph_create(const char *device, unsigned int flags);

/**
 * wda_graph_set_priority() - say whether a graph goes before other work on the device
 * @graph: a graph that has not been started
 * @priority: WDA_PRIORITY_NORMAL, or WDA_PRIORITY_REALTIME, which is like WDA_OPEN_REALTIME
 * Return: 0 or a negative errno, which is EBUSY if the graph has been started.
 */
int wda_graph_set_priority(struct wda_graph *graph, enum wda_priority priority);

/**
 * wda_graph_set_stack_size() - set the size of each node's stack
 * @graph: a graph that has not been started
 * @size: 16 KiB to 64 MiB; the default is 256 KiB
 * Return: 0 or a negative errno, which is EBUSY if the graph has been started.
 */
int wda_graph_set_stack_size(struct wda_graph *graph, size_t size);

/**
 * wda_graph_start() - let a graph's nodes fire
 * @graph: a graph that has not been started
 *
 * Afterwards only the graph's constants can change. A start that fails can be tried again.
 * Return: 0, an error of wda_grid_open(), or:
 * * EINVAL: The graph has no kernel or operation.
 * * EBUSY: The graph has been started.
 * * ENOTCONN: A port is not connected, or a constant is not set.
 * * ENOEXEC: A device was named, and wdcc(1) has made no device code for a node.
 * * ENOSPC: The device's grid has too few cores for the nodes.
 * * EPERM: The caller has no right to real-time priority.
 */
int wda_graph_start(struct wda_graph *graph);

/**
 * wda_graph_device() - say where a graph runs
 * @graph: the graph
 * Return: A device's name, "local" or "host"; or NULL with errno set, to EINVAL before the start.
 */
const char *wda_graph_device(struct wda_graph *graph);

/**
 * wda_graph_write_dot() - write a graph in Graphviz's language, at any time
 * @graph: the graph
 * @file: where to write
 * Return: 0 or a negative errno, such as that of a failed write.
 */
int wda_graph_write_dot(struct wda_graph *graph, FILE *file);

/**
 * wda_graph_destroy() - stop and free a graph, and drop the items that are under way
 * @graph: the graph; NULL is ignored
 */
void wda_graph_destroy(struct wda_graph *graph);

#define WDA_PORTS_PER_NODE	32

enum wda_port_kind {
	WDA_PORT_INPUT,
	WDA_PORT_OUTPUT,
	WDA_PORT_CONSTANT,
};

/**
 * struct wda_port - an input, an output or a constant of a node
 * @name: the port's name, which has no '.' in it
 * @kind: WDA_PORT_INPUT, WDA_PORT_OUTPUT or WDA_PORT_CONSTANT
 * @size: an output's largest item; or an input's or a constant's exact size, or 0 for any
 * @type: any name, which the other end must have too; or NULL
 * @reserved: must be zero
 */
struct wda_port {
	const char *name;
	uint32_t kind;
	size_t size;
	const char *type;
	uint64_t reserved[2];
};

/**
 * struct wda_item - what a port has at one firing
 * @data: the item's bytes
 * @size: their number. For an output this is the room, which the node may lower, or set to
 *   WDA_NO_ITEM to send nothing this time.
 */
struct wda_item {
	void *data;
	size_t size;
};

#define WDA_NO_ITEM	SIZE_MAX

/**
 * wda_graph_add_kernel() - add a node that calls a function
 * @graph: a graph that has not been started
 * @name: the node's name, which is copied and has no '.' in it
 * @function: called at each firing, with a &struct wda_item for each of @ports, in their order
 * @arg: the last argument of @function
 * @ports: an array of &struct wda_port, which is copied
 * @count: the number of ports, from 1 to WDA_PORTS_PER_NODE (32)
 *
 * The function must not change an input, because other nodes may share it. Any result other than 0
 * ends the graph.
 * Return: 0, or a negative errno:
 * * EINVAL: A name, a port or @count is wrong, @function is NULL, or an output's size is 0.
 * * EEXIST: Two nodes, or two ports of the node, have the same name.
 * * EBUSY: The graph has been started.
 */
int wda_graph_add_kernel(struct wda_graph *graph, const char *name,
			 int (*function)(struct wda_item *items, void *arg), void *arg,
			 const struct wda_port *ports, unsigned int count);

/**
 * wda_graph_add_op() - add a node that does a whole operation on each item
 * @graph: a graph that has not been started
 * @name: the node's name, which is copied and has no '.' in it
 * @op: the operation
 * @room: the largest result of a copy, deflate or inflate
 * @level: the level of a deflate
 *
 * The node takes items at its port "in", and sends results from "out". A comparison has a second
 * input, "other", and gives an int32_t. A CRC-32 gives a uint32_t.
 * Return: The same as wda_graph_add_kernel(). EINVAL also means that @op or @level is wrong.
 */
int wda_graph_add_op(struct wda_graph *graph, const char *name, enum wda_op op, size_t room,
		     int level);

/**
 * wda_graph_add_source() - add a node where the host puts items in
 * @graph: a graph that has not been started
 * @name: the node's name, which is copied and has no '.' in it
 * @largest_item: the size of the largest item
 * Return: The source's number for wda_graph_push(), or an error of wda_graph_add_kernel().
 */
int wda_graph_add_source(struct wda_graph *graph, const char *name, size_t largest_item);

/**
 * wda_graph_add_sink() - add a node where the host takes items out
 * @graph: a graph that has not been started
 * @name: the node's name, which is copied and has no '.' in it
 * Return: The sink's number for wda_graph_pull(), or an error of wda_graph_add_kernel().
 */
int wda_graph_add_sink(struct wda_graph *graph, const char *name);

/**
 * wda_graph_connect() - join an output to an input with a channel
 * @graph: a graph that has not been started
 * @output: "node.port", or "node" if the node has only one output
 * @input: "node.port", or "node" if the node has only one input
 * @depth: the number of items that the channel holds, from 1 to 65536
 *
 * If an output goes to several inputs, each of them gets every item. If several outputs go to one
 * input, it takes from them in round-robin order.
 * Return: 0, or a negative errno:
 * * ENOENT: There is no such node or port.
 * * EINVAL: The sizes, types or kinds do not match, "node" is ambiguous, or @depth is out of range.
 * * EEXIST: The two ports are connected already.
 * * EBUSY: The graph has been started.
 */
int wda_graph_connect(struct wda_graph *graph, const char *output, const char *input,
		      unsigned int depth);

/**
 * wda_graph_set_constant() - give a node's constant its data
 * @graph: the graph
 * @port: "node.port", or "node" if the node has only one constant
 * @data: the data, which is not copied
 * @size: the size of @data
 *
 * A running graph can be given other data of the same size. The old data is free once an item that
 * was pushed afterwards has passed the node.
 * Return: 0, or a negative errno:
 * * ENOENT: There is no such node or port.
 * * EINVAL: The size or the kind does not match, "node" is ambiguous, or @data is NULL.
 */
int wda_graph_set_constant(struct wda_graph *graph, const char *port, const void *data,
			   size_t size);

/**
 * wda_graph_push() - copy one item into a graph
 * @graph: a graph that has been started
 * @source: a number from wda_graph_add_source()
 * @data: the item
 * @size: its size
 * @timeout_ms: the longest wait; 0 does not wait, and -1 has no limit
 * Return: 0, the outcome of a node that has failed, as warpdrive-errors(7) lists it, or:
 * * EAGAIN, ETIMEDOUT: There is no room, with a timeout of 0 or of more than 0.
 * * EMSGSIZE: The item does not fit.
 * * ECANCELED: A kernel returned a value other than 0.
 * * EDEADLK: The wait could never end, whatever the host did at other sources and sinks.
 * * EINVAL: The graph has not been started, there is no such source, or a node has sent an item of
 *   the wrong size.
 */
int wda_graph_push(struct wda_graph *graph, int source, const void *data, size_t size,
		   int timeout_ms);

/**
 * wda_graph_pull() - copy one item out of a graph
 * @graph: a graph that has been started
 * @sink: a number from wda_graph_add_sink()
 * @data: receives the item
 * @room: the size of @data
 * @timeout_ms: the longest wait; 0 does not wait, and -1 has no limit
 *
 * When a node has failed, a sink first gives the items that it has, and then the node's error.
 * Return: The item's size, or an error as for wda_graph_push(). EAGAIN and ETIMEDOUT mean that
 * there is no item. After EMSGSIZE the item stays in the sink.
 */
ssize_t wda_graph_pull(struct wda_graph *graph, int sink, void *data, size_t room, int timeout_ms);

/**
 * wda_graph_fd() - get a graph's descriptor for poll() and epoll
 * @graph: a graph that has been started
 *
 * The descriptor is readable while a sink has an item, when a source that last gave EAGAIN has
 * room, and after a failure or a deadlock. Sometimes it is readable with nothing to do, until the
 * next push or pull.
 * Return: A descriptor that the graph owns, or a negative errno.
 */
int wda_graph_fd(struct wda_graph *graph);

#ifdef __cplusplus
}
#endif

#endif /* WDA_GRAPH_H */
