// SPDX-License-Identifier: MIT
/* Writes a graph in the DOT language of Graphviz. */
#include "graph.h"

static void escape(FILE *file, const char *text)
{
	for (; *text; text++) {
		if (*text == '"' || *text == '\\')
			fputc('\\', file);
		fputc(*text, file);
	}
}

/* Writes the name of a node or a port. They cannot clash, because a name contains no '.'. */
static void identify(FILE *file, const struct wda_node *node, const struct wdrt_port *port)
{
	fputc('"', file);
	escape(file, node->name);
	if (port) {
		fputc('.', file);
		escape(file, port->name);
	}
	fputc('"', file);
}

static void write_node(FILE *file, struct wda_node *node)
{
	fputc('\t', file);
	identify(file, node, NULL);
	if (node->kind == NODE_OP)
		fprintf(file, " [shape=box, style=filled, label=\"\\N\\n(%s)\"];\n",
			wda_op_names[node->shared.op]);
	else
		fprintf(file, " [shape=%s];\n", node->kind == NODE_KERNEL ? "box" : "ellipse");
}

static void write_constant(FILE *file, const struct wdrt_port *port)
{
	fputc('\t', file);
	identify(file, wda_node_of(port), port);
	fputs(" [shape=note];\n\t", file);
	identify(file, wda_node_of(port), port);
	fputs(" -> ", file);
	identify(file, wda_node_of(port), NULL);
	fputs(" [style=dashed];\n", file);
}

static void write_channel(FILE *file, const struct wdrt_channel *channel)
{
	fputc('\t', file);
	identify(file, wda_node_of(channel->from), NULL);
	fputs(" -> ", file);
	identify(file, wda_node_of(channel->to), NULL);
	fputs(" [label=\"", file);
	escape(file, channel->from->name);
	fputs(" to ", file);
	escape(file, channel->to->name);
	fprintf(file, "\\n%u of %zu bytes\"];\n", channel->depth, channel->from->size);
}

int wda_graph_write_dot(struct wda_graph *graph, FILE *file)
{
	NO_CANCEL_IN_SCOPE();
	LOCK_GRAPH(graph, false);

	if (!locked)
		return -errno;
	fprintf(file, "digraph {\n\trankdir=LR;\n\tlabel=\"%s priority\";\n",
		graph->flags & WDA_OPEN_REALTIME ? "real-time" : "normal");
	for_each_node(node, graph)
		write_node(file, node);
	for_each_node(node, graph) {
		for_each_port(port, node) {
			if (port->kind == WDA_PORT_CONSTANT)
				write_constant(file, port);
			if (port->kind != WDA_PORT_OUTPUT)
				continue;
			for_each_channel(channel, port)
				write_channel(file, channel);
		}
	}
	fputs("}\n", file);
	if (fflush(file) || ferror(file))
		return wda_fail(errno ?: EIO, "cannot write the graph: %s", strerror(errno ?: EIO));
	return 0;
}
