// SPDX-License-Identifier: MIT
/* Rounds of a graph: items are changed, compressed and restored, and a branch takes their CRC. */
#include <zlib.h>

#include "scramble.h"

#define ITEMS		8
#define DEPTH		2
#define LARGEST_ITEM	(2 * PAGE)

static int change(struct wda_item *items, void *key)
{
	memcpy(items[1].data, items[0].data, items[0].size);
	scramble(items[1].data, items[0].size, (uintptr_t)key);
	return 0;
}

static void build(struct wda_graph *graph, size_t size, uintptr_t key)
{
	static const char *const channels[][2] = {
		{ "source", "change" }, { "change", "deflate" }, { "deflate", "inflate" },
		{ "inflate", "items" }, { "change", "crc" }, { "crc", "crcs" },
	};
	const struct wda_port ports[] = {
		{ "in", WDA_PORT_INPUT, size }, { "out", WDA_PORT_OUTPUT, size },
	};

	MUST(!wda_graph_add_kernel(graph, "change", change, (void *)key, ports, 2));
	MUST(!wda_graph_add_op(graph, "deflate", WDA_OP_DEFLATE, wda_deflate_bound(size), 1));
	MUST(!wda_graph_add_op(graph, "inflate", WDA_OP_INFLATE, size, 0));
	MUST(!wda_graph_add_op(graph, "crc", WDA_OP_CRC32, 0, 0));
	for (size_t i = 0; i < sizeof(channels) / sizeof(channels[0]); i++)
		MUST(!wda_graph_connect(graph, channels[i][0], channels[i][1], DEPTH));
}

static int pull(struct wda_graph *graph, int sink, void *data, size_t size)
{
	ssize_t got = wda_graph_pull(graph, sink, data, size, -1);

	MUST(got < 0 || (size_t)got == size);
	return got < 0 ? (int)got : 0;
}

int run_graph(struct round *round)
{
	size_t size = round->len / ITEMS % LARGEST_ITEM ?: 1;
	struct wda_graph *graph = wda_graph_create(round->device, WDA_OPEN_SLEEP);
	int source = wda_graph_add_source(graph, "source", size);
	int items = wda_graph_add_sink(graph, "items"), crcs = wda_graph_add_sink(graph, "crcs");
	uintptr_t key = random();
	uint32_t crc[ITEMS];
	int err;

	build(graph, size, key);
	err = wda_graph_start(graph);
	round->self->busy = !err;
	for (size_t i = 0; i < ITEMS + DEPTH && !err; i++) {
		size_t old = i - DEPTH;

		if (i < ITEMS)
			err = wda_graph_push(graph, source, arena + round->from + i * size, size,
					     -1);
		if (i >= DEPTH && !err)
			err = pull(graph, items, arena + round->to + old * size, size) ?:
			      pull(graph, crcs, &crc[old], sizeof(crc[old]));
	}
	MUST(err || !strcmp(wda_graph_device(graph), round->device));
	wda_graph_destroy(graph);

	for (size_t i = 0; i < ITEMS && !err; i++) {
		uint8_t *item = memcpy(shadow + round->to + i * size,
				       shadow + round->from + i * size, size);

		scramble(item, size, key);
		if (crc[i] != crc32(0, item, size))
			fail("a graph's CRC of %zu bytes is wrong", size);
	}
	return err;
}
