// SPDX-License-Identifier: MIT
/* Has the scenes that use graphs. Adjacent nodes have different workers, if there are two. */
#include <poll.h>

#include "scenes.h"

#define ITEMS	40

enum { SOURCE, SINK };

static const long one = 1;

/* An item is a pointer to a number, which passes from owner to owner. */
static int add_constant(struct wda_item *items, void *unused)
{
	long *number = *(long **)items[0].data;

	*number += *(long *)items[2].data;
	*(long **)items[1].data = number;
	return 0;
}

static struct wda_graph *start_chain(int (*function)(struct wda_item *items, void *arg), void *arg)
{
	static const struct wda_port ports[] = {
		{ "in", WDA_PORT_INPUT, sizeof(void *) },
		{ "out", WDA_PORT_OUTPUT, sizeof(void *) },
		{ "amount", WDA_PORT_CONSTANT, sizeof(long) },
	};
	static const char *const names[] = { "source", "a", "b", "deflate", "inflate", "sink" };
	struct wda_graph *graph = wda_graph_create(NULL, 0);

	CHECK(wda_graph_add_source(graph, "source", sizeof(void *)) == SOURCE);
	CHECK(wda_graph_add_sink(graph, "sink") == SINK);
	CHECK(!wda_graph_add_kernel(graph, "a", function, arg, ports, 3));
	CHECK(!wda_graph_add_kernel(graph, "b", add_constant, NULL, ports, 3));
	CHECK(!wda_graph_add_op(graph, "deflate", WDA_OP_DEFLATE, 100, 1));
	CHECK(!wda_graph_add_op(graph, "inflate", WDA_OP_INFLATE, sizeof(void *), 0));
	for (int i = 0; i < 5; i++)
		CHECK(!wda_graph_connect(graph, names[i], names[i + 1], 2));
	CHECK(!wda_graph_set_constant(graph, "a", &one, sizeof(one)));
	CHECK(!wda_graph_set_constant(graph, "b", &one, sizeof(one)));
	CHECK(!wda_graph_start(graph));
	return graph;
}

static void push(struct wda_graph *graph, long value)
{
	long *number = malloc(sizeof(*number));

	CHECK(number);
	*number = value;
	CHECK(!wda_graph_push(graph, SOURCE, &number, sizeof(void *), -1));
}

static long pull(struct wda_graph *graph)
{
	long *number, value;

	CHECK(wda_graph_pull(graph, SINK, &number, sizeof(void *), -1) > 0);
	value = *number;
	free(number);
	return value;
}

static void *push_all(void *graph)
{
	for (long i = 0; i < ITEMS; i++)
		push(graph, i);
	return NULL;
}

SCENE(graph_between_threads)
{
	struct wda_graph *graph = start_chain(add_constant, NULL);
	pthread_t pthread;

	CHECK(!pthread_create(&pthread, NULL, push_all, graph));
	for (long i = 0; i < ITEMS; i++)
		CHECK(pull(graph) == i + 2);
	CHECK(!pthread_join(pthread, NULL));
	wda_graph_destroy(graph);
}

SCENE(graph_polled_with_new_constants)
{
	struct wda_graph *graph = start_chain(add_constant, NULL);
	struct pollfd ready = { wda_graph_fd(graph), POLLIN };
	long amounts[2];

	for (long i = 0; i < ITEMS; i++) {
		amounts[i % 2] = i;
		CHECK(!wda_graph_set_constant(graph, "b", &amounts[i % 2], sizeof(long)));
		push(graph, 0);
		CHECK(poll(&ready, 1, -1) == 1 && pull(graph) == i + 1);
	}
	wda_graph_destroy(graph);
}

static int refuse(struct wda_item *items, void *unused)
{
	free(*(long **)items[0].data);
	return 1;
}

SCENE(graph_that_fails)
{
	struct wda_graph *graph = start_chain(refuse, NULL);
	long *number;

	push(graph, 0);
	CHECK(wda_graph_pull(graph, SINK, &number, sizeof(void *), -1) == -ECANCELED);
	wda_graph_destroy(graph);
}

static int add_when_told(struct wda_item *items, void *flag)
{
	await_flag(flag);
	return add_constant(items, NULL);
}

SCENE(graph_polled_late)
{
	int polling = 0;
	struct wda_graph *graph = start_chain(add_when_told, &polling);
	struct pollfd ready = { .events = POLLIN };

	push(graph, 0);
	ready.fd = wda_graph_fd(graph);
	raise_flag(&polling);
	CHECK(poll(&ready, 1, -1) == 1 && pull(graph) == 2);
	wda_graph_destroy(graph);
}

/* The only pointers to some memory are in a channel. */
SCENE(unclosed_graph)
{
	static struct wda_graph *volatile graph;
	static int never;

	graph = start_chain(add_when_told, &never);
	push(graph, 0);
	push(graph, 1);
}

SCENE(race_of_node_and_host)
{
	int changed = 0;
	struct wda_graph *graph = start_chain(add_when_told, &changed);
	long *number = calloc(1, sizeof(*number));

	CHECK(number && !wda_graph_push(graph, SOURCE, &number, sizeof(void *), -1));
	*number = 5;
	raise_flag(&changed);
	CHECK(pull(graph) == 7);
	wda_graph_destroy(graph);
}

static int read_past_number(struct wda_item *items, void *sum)
{
	*(long *)sum += (*(long **)items[0].data)[1];
	return add_constant(items, NULL);
}

SCENE(overflow_in_node)
{
	long sum = 0;
	struct wda_graph *graph = start_chain(read_past_number, &sum);

	push(graph, 0);
	CHECK(pull(graph) == 2);
	wda_graph_destroy(graph);
}
