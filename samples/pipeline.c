// SPDX-License-Identifier: MIT
/* Runs a graph in which a kernel makes each argument upper case, and an operation takes its CRC. */
#include <err.h>
#include <stdio.h>

#include "wda.h"

#define LONGEST	4096

static WD_KERNEL int shout(struct wda_item *items, void *unused)
{
	const char *in = items[0].data;
	char *out = items[1].data;

	for (size_t i = 0; i < items[0].size; i++)
		out[i] = in[i] >= 'a' && in[i] <= 'z' ? in[i] - 'a' + 'A' : in[i];
	items[1].size = items[0].size;
	return 0;
}

int main(int argc, char **argv)
{
	static const struct wda_port ports[] = {
		{ "in", WDA_PORT_INPUT },
		{ "out", WDA_PORT_OUTPUT, LONGEST },
	};
	struct wda_graph *graph = wda_graph_create(NULL, 0);
	int words = wda_graph_add_source(graph, "words", LONGEST);
	int sums = wda_graph_add_sink(graph, "sums");

	if (words < 0 || sums < 0 || wda_graph_add_kernel(graph, "shout", shout, NULL, ports, 2) ||
	    wda_graph_add_op(graph, "crc", WDA_OP_CRC32, 0, 0) ||
	    wda_graph_connect(graph, "words", "shout", 4) ||
	    wda_graph_connect(graph, "shout", "crc", 4) ||
	    wda_graph_connect(graph, "crc", "sums", 4) || wda_graph_start(graph))
		errx(1, "%s", wda_last_error());
	for (int i = 1; i < argc; i++) {
		uint32_t crc;

		if (wda_graph_push(graph, words, argv[i], strlen(argv[i]), -1) ||
		    wda_graph_pull(graph, sums, &crc, sizeof(crc), -1) < 0)
			errx(1, "%s", wda_last_error());
		printf("%s found %08x for %s\n", wda_graph_device(graph), crc, argv[i]);
	}
	wda_graph_destroy(graph);
	return 0;
}
