// SPDX-License-Identifier: MIT
/*
 * Checks that no kernel calls, however indirectly, a function that cannot be
 * offloaded. Each unit leaves its part of the call graph in a section, as text
 * (see Documentation/internals/units.md), and the linker joins those of the units it uses.
 */
#include <elf.h>
#include <sys/stat.h>

#include "wdcc.h"

struct node {
	const char *name;
	const char *flags;
	size_t unit;
	struct words callees;
	const char *place;		/* of what cannot be offloaded, if anything */
	const char *reason;
	const struct node *caller;	/* through which it was reached; itself, for a kernel */
};

struct graph {
	struct node *nodes;		/* by name */
	size_t count;
};

static int by_name(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	return strcmp(a->name, b->name) ?: (a->unit > b->unit) - (a->unit < b->unit);
}

/* Skips lines that it does not know. */
static struct graph parse(char *rest)
{
	struct graph graph = { zeroed(0, sizeof(struct node)) };
	struct node *node = NULL;
	size_t unit = 0;

	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *kind = strsep(&line, "\t"), *first = strsep(&line, "\t");

		if (!strcmp(kind, "unit")) {
			unit++;
		} else if (!strcmp(kind, "function") && line) {
			graph.nodes = grown(graph.nodes, graph.count, sizeof(*node));
			node = &graph.nodes[graph.count++];
			*node = (struct node){ .name = first, .flags = line, .unit = unit };
		} else if (!strcmp(kind, "calls") && node && first) {
			add_word(&node->callees, first);
		} else if (!strcmp(kind, "refused") && node && line) {
			node->place = first;
			node->reason = line;
		}
	}
	qsort(graph.nodes, graph.count, sizeof(*node), by_name);
	return graph;
}

static struct node *first_named(const struct graph *graph, const char *name)
{
	size_t low = 0, high = graph->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(graph->nodes[middle].name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return graph->nodes + low;
}

/* Returns the function that the linker would choose for a call from @unit. */
static struct node *resolve(const struct graph *graph, const char *name, size_t unit)
{
	struct node *best = NULL;

	for (struct node *node = first_named(graph, name);
	     node < graph->nodes + graph->count && !strcmp(node->name, name); node++) {
		if (strchr(node->flags, 'l')) {
			if (node->unit == unit)
				return node;
		} else if (!best || (strchr(best->flags, 'w') && !strchr(node->flags, 'w'))) {
			best = node;
		}
	}
	return best;
}

static void report(const struct node *node)
{
	fprintf(stderr, "%s: error: '%s' cannot be offloaded: %s\n", node->place, node->name,
		node->reason);
	for (; node->caller != node; node = node->caller)
		fprintf(stderr, "wdcc: note: '%s' is called by %s'%s'\n", node->name,
			node->caller->caller == node->caller ? "the kernel " : "",
			node->caller->name);
}

/* A function that is called but not defined here may be a kernel in a shared library. */
static bool may_be_kernel(const struct graph *graph, const char *name)
{
	bool called = false, defined = false;

	for (const struct node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
		if (!strcmp(node->name, name) && strchr(node->flags, 'k'))
			return true;
		defined |= !strcmp(node->name, name);
		called |= has_word(&node->callees, name);
	}
	return called && !defined;
}

/* Prints any errors, and overwrites @text. Warns if a name in @expected is not a kernel. */
bool check_graph(char *text, const struct words *expected)
{
	struct graph graph = parse(text);
	struct node **queue = zeroed(graph.count, sizeof(void *)), **end = queue;
	bool good = true;

	for (struct node *node = graph.nodes; node < graph.nodes + graph.count; node++) {
		if (strchr(node->flags, 'k')) {
			node->caller = node;
			*end++ = node;
		}
	}
	for (struct node **at = queue; at < end; at++) {
		if ((*at)->reason) {
			report(*at);
			good = false;
		}
		for (size_t i = 0; i < (*at)->callees.count; i++) {
			struct node *callee = resolve(&graph, (*at)->callees.at[i], (*at)->unit);

			if (callee && !callee->caller) {
				callee->caller = *at;
				*end++ = callee;
			}
		}
	}
	for (size_t i = 0; expected && i < expected->count; i++)
		if (!may_be_kernel(&graph, expected->at[i]))
			fprintf(stderr,
				"wdcc: warning: nothing was offloaded as '%s': no file that defines it was compiled with this option\n",
				expected->at[i]);
	free(queue);
	free(graph.nodes);
	return good;
}

static bool holds(const struct buffer *file, size_t offset, size_t size)
{
	return offset <= file->size && size <= file->size - offset;
}

/* Returns the call graph in @path. Its data is NULL if that is not an ELF file. */
struct buffer read_graph(const char *path)
{
	struct buffer file, none = { 0 };
	const Elf64_Shdr *sections;
	const Elf64_Ehdr *header;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return none;
	file = read_whole(path);
	header = (void *)file.data;
	if (!holds(&file, 0, sizeof(*header)) || !starts_with(file.data, ELFMAG "\2") ||
	    !holds(&file, header->e_shoff, header->e_shnum * sizeof(*sections)) ||
	    header->e_shoff % __alignof__(*sections) || header->e_shstrndx >= header->e_shnum)
		return none;
	sections = (void *)(file.data + header->e_shoff);
	for (const Elf64_Shdr *at = sections; at < sections + header->e_shnum; at++) {
		size_t name = sections[header->e_shstrndx].sh_offset + at->sh_name;

		if (holds(&file, name, 0) && !strcmp(file.data + name, GRAPH_SECTION) &&
		    holds(&file, at->sh_offset, at->sh_size)) {
			file.data[at->sh_offset + at->sh_size] = '\0';
			return (struct buffer){ file.data + at->sh_offset, at->sh_size };
		}
	}
	return (struct buffer){ file.data + file.size, 0 };
}
