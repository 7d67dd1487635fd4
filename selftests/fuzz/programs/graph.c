// SPDX-License-Identifier: MIT
/* Graphs of any shape, whose calls must all return; and pipelines, whose items must be right. */
#include <poll.h>
#include <stdio.h>

#include "programs.h"

#define NODES		6
#define PORTS		3
#define ITEM_SIZE	64
#define MAX_MOVES	64

static const char *const node_names[] = { "a", "b", "c", "d", "e", "f", "", "a.b", NULL };
static const char *const port_names[] = { "in", "out", "other", "", "x.y", NULL };
static const uint8_t constant[ITEM_SIZE];

struct node {
	struct wda_port ports[PORTS];
	size_t count;
	size_t sends;		/* as an output's size */
	int fails_at, firings;
	bool moves_its_item;
};

static int fire(struct wda_item *items, void *arg)
{
	struct node *node = arg;
	uint8_t sum = 0;

	for (size_t i = 0; i < node->count; i++) {
		size_t size = items[i].size < ITEM_SIZE ? items[i].size : ITEM_SIZE;

		if (node->ports[i].kind != WDA_PORT_OUTPUT) {
			while (size--)
				sum += ((uint8_t *)items[i].data)[size];
			continue;
		}
		memset(items[i].data, sum, size);
		items[i].size = node->sends;
		items[i].data += node->moves_its_item;
	}
	return node->fails_at && ++node->firings == node->fails_at;
}

static size_t any_size(void)
{
	return rarely(16) ? PICK(0, 1, 4, 1ULL << 40, -1) : ITEM_SIZE;
}

static void invent_kernel(struct node *node)
{
	node->count = rarely(4) ? pick(PORTS + 1) : 2;
	for (size_t i = 0; i < node->count; i++) {
		struct wda_port *port = &node->ports[i];

		port->name = port_names[rarely(32) ? pick(ARRAY_SIZE(port_names)) : i];
		port->kind = rarely(8) ? pick(4) : i;
		port->size = port->kind == WDA_PORT_OUTPUT || rarely(4) ? any_size() : 0;
		port->type = rarely(4) ? node_names[pick(2)] : NULL;
	}
	node->sends = rarely(4) ? PICK(0, WDA_NO_ITEM, ITEM_SIZE + 1, 1) : ITEM_SIZE;
	node->fails_at = rarely(8) ? (int)pick(8) : 0;
	node->moves_its_item = rarely(32);
}

enum kind { SOURCE, SINK, OPERATION, KERNEL, KINDS };

static void add_node(struct wda_graph *graph, size_t index, enum kind kind)
{
	const char *name = node_names[rarely(32) ? pick(ARRAY_SIZE(node_names)) : index];
	struct node *node = scratch(sizeof(*node));
	enum wda_op op = PICK(WDA_OP_COPY, WDA_OP_COMPARE, WDA_OP_CRC32, WDA_OP_SHA256,
			      WDA_OP_DEFLATE, WDA_OP_INFLATE, pick(12));

	if (kind == SOURCE) {
		checked(wda_graph_add_source(graph, name, any_size()));
	} else if (kind == SINK) {
		checked(wda_graph_add_sink(graph, name));
	} else if (kind == OPERATION) {
		checked(wda_graph_add_op(graph, name, op, any_size(), rarely(8) ?
					 (int)pick(12) - 1 : 0));
	} else {
		invent_kernel(node);
		checked(wda_graph_add_kernel(graph, name, rarely(64) ? NULL : fire, node,
					     node->ports, node->count));
	}
}

static const char *path(size_t node, size_t port)
{
	char *text = scratch(16);

	snprintf(text, 16, port < PORTS ? "%s.%s" : "%s", node_names[node], port_names[port]);
	return text;
}

static void connect_ports(struct wda_graph *graph, const char *output, const char *input)
{
	unsigned int depth = rarely(32) ? PICK(0, 65536, 65537) : 1 + pick(3);

	checked(wda_graph_connect(graph, output, input, depth));
}

/* A chain, so that most can start, and then any other channels. */
static size_t build(struct wda_graph *graph)
{
	size_t count = 2 + pick(NODES - 1);

	for (size_t i = 0; i < count; i++) {
		enum kind usual = !i ? SOURCE : i == count - 1 ? SINK : PICK(OPERATION, KERNEL);

		add_node(graph, i, rarely(16) ? pick(KINDS) : usual);
	}
	for (size_t i = 1; i < count; i++) {
		connect_ports(graph, path(i - 1, PORTS), path(i, 0));
		connect_ports(graph, path(pick(count), 1), path(i, 2));
		checked(wda_graph_set_constant(graph, path(i, 2), constant, sizeof(constant)));
	}
	for (size_t more = pick(3); more; more--) {
		const char *output = path(pick(NODES), pick(PORTS + 1));

		connect_ports(graph, rarely(32) ? NULL : output,
			      path(pick(NODES), pick(PORTS + 1)));
	}
	return count;
}

static int mostly(size_t edge)
{
	return rarely(8) ? (int)pick(NODES + 2) - 1 : (int)edge;
}

static void use_graph(struct wda_graph *graph, size_t count)
{
	size_t size = rarely(4) ? pick(ITEM_SIZE) : ITEM_SIZE;
	uint8_t item[ITEM_SIZE] = { 3 };
	int timeout = rarely(32);
	FILE *file;
	long got;

	switch (pick(12)) {
	case 0:
		checked(wda_graph_set_constant(graph, path(pick(NODES), 2), constant, size));
		break;
	case 1:
		poll(&(struct pollfd){ (int)checked(wda_graph_fd(graph)), POLLIN }, 1, timeout);
		break;
	case 2:
		file = fopen("/dev/null", "w");
		MUST(file && !wda_graph_write_dot(graph, file) && !fclose(file));
		break;
	case 3:
		add_node(graph, pick(NODES), pick(KINDS));
		checked(wda_graph_set_stack_size(graph, PICK(0, 256 * KIB + 1, MIB, -1)));
		checked(wda_graph_set_priority(graph, pick(2)) ?: wda_graph_start(graph));
		break;
	case 4 ... 7:
		checked(wda_graph_push(graph, mostly(0), item, size, timeout));
		break;
	default:
		got = checked(wda_graph_pull(graph, mostly(count - 1), item, size, timeout));
		MUST(got <= (long)size);
		if (got >= 0 || got == -ECANCELED || got == -EDEADLK)
			reach(got >= 0 ? GRAPH_GAVE_AN_ITEM : GRAPH_FAILED);
	}
}

void fuzz_graph(void)
{
	struct wda_graph *graph = wda_graph_create("host", 0);
	size_t count = build(graph);

	if (!checked(wda_graph_start(graph)))
		reach(GRAPH_STARTED);
	for (int moves = 0; moves < MAX_MOVES && has_input(); moves++)
		use_graph(graph, count);
	wda_graph_destroy(graph);
}

static int increment(struct wda_item *items, void *arg)
{
	for (size_t i = 0; i < items[0].size; i++)
		((uint8_t *)items[1].data)[i] = ((uint8_t *)items[0].data)[i] + 1;
	items[1].size = items[0].size;
	return 0;
}

static void append(struct wda_graph *graph, char *last, enum wda_op op)
{
	static const struct wda_port ports[] = {
		{ "in", WDA_PORT_INPUT }, { "out", WDA_PORT_OUTPUT, 2 * ITEM_SIZE },
	};
	const char name[] = { (char)(last[0] + 1), '\0' };

	if (op == WDA_OP_RUN)
		MUST(!wda_graph_add_kernel(graph, name, increment, NULL, ports, ARRAY_SIZE(ports)));
	else
		MUST(!wda_graph_add_op(graph, name, op, 2 * ITEM_SIZE, 0));
	MUST(!wda_graph_connect(graph, last, name, 1 + pick(4)));
	last[0]++;
}

/* Each wait here has no limit, so a lost wakeup is a hang. Every channel holds an item. */
void fuzz_pipeline(void)
{
	struct wda_graph *graph = wda_graph_create("host", 0);
	size_t sizes[MAX_MOVES], stages = 1 + pick(12), count = pick(MAX_MOVES), pushed = 0;
	int source = wda_graph_add_source(graph, "A", ITEM_SIZE);
	int sink = wda_graph_add_sink(graph, "z");
	uint8_t item[ITEM_SIZE], added = 0;
	char last[] = "A";

	for (size_t i = 0; i < stages; i++) {
		enum wda_op op = PICK(WDA_OP_RUN, WDA_OP_RUN, WDA_OP_COPY, WDA_OP_DEFLATE);

		append(graph, last, op);
		if (op == WDA_OP_DEFLATE)
			append(graph, last, WDA_OP_INFLATE);
		added += op == WDA_OP_RUN;
	}
	MUST(!wda_graph_connect(graph, last, "z", 1) && !wda_graph_start(graph));
	for (size_t pulled = 0; pulled < count;) {
		if (pushed == pulled ||
		    (pushed < count && pushed - pulled < stages && !rarely(3))) {
			sizes[pushed] = pick(ITEM_SIZE + 1);
			memset(item, (int)pushed, ITEM_SIZE);
			MUST(!wda_graph_push(graph, source, item, sizes[pushed], -1));
			pushed++;
			continue;
		}
		MUST(wda_graph_pull(graph, sink, item, sizeof(item), -1) == (ssize_t)sizes[pulled]);
		MUST(all_are(item, (uint8_t)(pulled + added), sizes[pulled]));
		pulled++;
		reach(PIPELINE_WAS_RIGHT);
	}
	wda_graph_destroy(graph);
}
