/* SPDX-License-Identifier: MIT */
/*
 * Declares the state of a running graph. Each node is a kernel of one program, except for the
 * host's sources and sinks, which have no core.
 *
 * An output owns a ring of items. A *channel* is one reader's position in that ring. So an item is
 * never copied, and its slot is free once every reader has passed it.
 */
#ifndef WDRT_CHANNEL_H
#define WDRT_CHANNEL_H

#include "../grid/cores.h"

struct wdrt_channel {
	struct wdrt_port *from, *to;
	struct wdrt_channel *next_of_output;
	struct wdrt_channel *next_of_input;
	uint32_t depth;
	uint32_t popped;
	uint32_t front;			/* the slot to read next */
	uint32_t awaited;		/* its writer waits for room */
};

struct wdrt_port {
	struct wdrt_node *node;
	enum wda_port_kind kind;
	size_t size;
	struct wdrt_channel *channels;
	struct wda_item constant;

	/* These are for an input. */
	struct wdrt_channel *turn;	/* the channel to check first */
	uint32_t awaited;

	/* These are for an output. */
	uint32_t pushed;
	uint32_t back;			/* the slot to fill next */
	uint32_t nr_slots;
	struct wda_item *slots;

	char *name;
	char *type;
};

struct wdrt_node {
	struct wdrt_grid *grid;
	struct wdrt_core *core;
	const void *code;		/* NULL for an operation; see wdrt_invoke() */
	void *arg;
	uint8_t op;
	uint8_t level;
	uint32_t nr_ports;
	struct wdrt_port *ports;
};

/* channel.c; @sched is the caller's, or NULL for the host */
struct wda_item *wdrt_peek(struct wdrt_port *input);
void wdrt_pop(struct wdrt_scheduler *sched, struct wdrt_port *input);
struct wdrt_channel *wdrt_full_channel(const struct wdrt_port *output);
void wdrt_push(struct wdrt_scheduler *sched, struct wdrt_port *output, size_t size);

/* node.c */
void wda_graph_node(struct wda_core *self);

static inline bool wdrt_is_empty(const struct wdrt_channel *channel)
{
	return LOAD(channel->from->pushed) == channel->popped;
}

static inline bool wdrt_is_full(const struct wdrt_channel *channel)
{
	return channel->from->pushed - LOAD(channel->popped) == channel->depth;
}

#endif /* WDRT_CHANNEL_H */
