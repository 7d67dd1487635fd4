// SPDX-License-Identifier: MIT
/* Implements the kernel of each graph node, which waits for its ports, fires, and repeats. */
#include "channel.h"
#include "../grid/coroutine.h"

/* A node that never has to wait yields after this many firings. */
#define FIRINGS_IN_A_ROW	16

static struct wda_item await_item(struct wda_core *self, struct wdrt_port *input)
{
	const struct wda_item *item;

	while (!(item = wdrt_peek(input))) {
		wdrt_request_wakeup(&input->awaited);
		if (!wdrt_peek(input))
			wdrt_block(self, &input->awaited, WDRT_UNTIL_EQUAL, 0);
	}
	if (input->size && item->size != input->size)
		MISUSE(self, "received an item of %lu bytes on port %lu, which takes %lu",
		       item->size, input - input->node->ports, input->size);
	return *item;
}

static struct wda_item await_room(struct wda_core *self, struct wdrt_port *output)
{
	struct wdrt_channel *full;

	while ((full = wdrt_full_channel(output))) {
		wdrt_request_wakeup(&full->awaited);
		if (wdrt_is_full(full))
			wdrt_block(self, &full->awaited, WDRT_UNTIL_EQUAL, 0);
	}
	return (struct wda_item){ output->slots[output->back].data, output->size };
}

/* Constants are read last, so that one which was set before an item was pushed is seen. */
static void gather(struct wda_core *self, const struct wdrt_node *node, struct wda_item *items)
{
	struct wdrt_port *ports = node->ports;
	uint32_t count = node->nr_ports;

	for (uint32_t i = 0; i < count; i++) {
		if (ports[i].kind == WDA_PORT_INPUT)
			items[i] = await_item(self, &ports[i]);
		else if (ports[i].kind == WDA_PORT_OUTPUT)
			items[i] = await_room(self, &ports[i]);
	}
	for (uint32_t i = 0; i < count; i++)
		if (ports[i].kind == WDA_PORT_CONSTANT)
			items[i] = (struct wda_item){ LOAD(ports[i].constant.data),
						      ports[i].constant.size };
}

/* Items of different lengths compare as strings do. */
static int32_t order_of(const struct wda_item *a, const struct wda_item *b, int64_t of_common_part)
{
	return of_common_part ? (int32_t)of_common_part : (a->size > b->size) - (a->size < b->size);
}

/* The ports are "in", "out", and for a comparison "other". */
static void operate(struct wda_core *self, const struct wdrt_node *node, struct wda_item *items)
{
	struct wda_descriptor desc = {
		.op = node->op,
		.level = node->level,
		.src = (uintptr_t)items[0].data,
		.src_len = items[0].size,
	};
	struct wdrt_result job;

	if (node->op == WDA_OP_COMPARE) {
		desc.src_len = items[0].size < items[2].size ? items[0].size : items[2].size;
		desc.dst = (uintptr_t)items[2].data;
		desc.dst_len = desc.src_len;
	} else if (node->op != WDA_OP_CRC32) {
		desc.dst = (uintptr_t)items[1].data;
		desc.dst_len = items[1].size;
	}
	if (node->op >= WDA_OP_SHA256)
		desc.flags = WDA_F_FIRST | WDA_F_LAST;
	if (node->op >= WDA_OP_DEFLATE)
		desc.stream = self->sched->streams[node->op - WDA_OP_DEFLATE];

	job = wdrt_run_job(self->sched, &desc);
	if (job.status != WDA_OK)
		FAIL(self, EIO, job.status, NULL, desc.dst_len);
	if (node->op == WDA_OP_COMPARE)
		job.result = order_of(&items[0], &items[2], job.result);
	if (node->op == WDA_OP_COMPARE || node->op == WDA_OP_CRC32)
		wdrt_move(items[1].data, &(uint32_t){ job.result }, sizeof(uint32_t));
	else
		items[1].size = job.produced;
}

static void call(struct wda_core *self, const struct wdrt_node *node, struct wda_item *items)
{
	int result = wdrt_invoke(node->code, items, node->arg);

	if (result)
		FAIL(self, ECANCELED, WDA_OK, "returned %ld", result);
}

static void send_outputs(struct wda_core *self, const struct wdrt_node *node,
			 const struct wda_item *items)
{
	for (uint32_t i = 0; i < node->nr_ports; i++) {
		struct wdrt_port *port = &node->ports[i];

		if (port->kind == WDA_PORT_INPUT)
			wdrt_pop(self->sched, port);
		if (port->kind != WDA_PORT_OUTPUT || items[i].size == WDA_NO_ITEM)
			continue;
		if (items[i].size > port->size)
			MISUSE(self, "sends %lu bytes from port %lu, which has room for %lu",
			       items[i].size, i, port->size);
		if (items[i].data != port->slots[port->back].data)
			MISUSE(self, "changed the data pointer of port %lu", i);
		wdrt_push(self->sched, port, items[i].size);
	}
}

void wda_graph_node(struct wda_core *self)
{
	const struct wdrt_node *node = (void *)(uintptr_t)wda_common_arg(self, 0);
	struct wda_item items[WDA_PORTS_PER_NODE] = { 0 };

	for (;;) {
		for (int i = 0; i < FIRINGS_IN_A_ROW; i++) {
			gather(self, node, items);
			(node->code ? call : operate)(self, node, items);
			send_outputs(self, node, items);
		}
		wda_yield(self);
	}
}
