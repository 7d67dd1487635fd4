// SPDX-License-Identifier: MIT
/* Builds a graph, and checks each node and channel as it is added. */
#include "graph.h"

#define MAX_DEPTH	65536
#define MAX_ITEM_SIZE	(1UL << 40)
#define MAX_LEVEL	9

const char *const wda_op_names[] = {
	[WDA_OP_COPY] = "copy", [WDA_OP_COMPARE] = "compare", [WDA_OP_CRC32] = "crc32",
	[WDA_OP_SHA256] = "sha256", [WDA_OP_DEFLATE] = "deflate", [WDA_OP_INFLATE] = "inflate",
};

static const char *const kind_names[] = { "input", "output", "constant" };

struct wda_graph *wda_graph_create(const char *device, unsigned int flags)
{
	const char *wanted = wda_wanted_device(device);
	struct wda_graph *graph = wanted ? wda_alloc(sizeof(*graph)) : NULL;

	if (!graph)
		return NULL;
	pthread_mutex_init(&graph->lock, NULL);
	memcpy(graph->wanted, wanted, strlen(wanted) + 1);
	graph->flags = flags;
	return graph;
}

static void free_node(struct wda_node *node)
{
	for_each_port(port, node) {
		while (port->kind == WDA_PORT_OUTPUT && port->channels) {
			struct wdrt_channel *channel = port->channels;

			port->channels = channel->next_of_output;
			free(channel);
		}
		free(port->name);
		free(port->type);
	}
	free(node->name);
	free(node);
}

void wda_graph_destroy(struct wda_graph *graph)
{
	if (!graph)
		return;
	wda_grid_close(graph->grid);
	wda_items_unmap(graph);
	for_each_node(node, graph)
		free_node(node);
	free(graph->nodes);
	free(graph);
}

struct wda_graph *wda_graph_lock(struct wda_graph *graph, bool to_build)
{
	if (!graph)
		return wda_no_handle();
	pthread_mutex_lock(&graph->lock);
	if (!to_build || !graph->grid)
		return graph;
	pthread_mutex_unlock(&graph->lock);
	return wda_fail_null(EBUSY, "the graph has been started: only its constants can change");
}

void wda_graph_unlock(struct wda_graph **graph)
{
	if (*graph)
		pthread_mutex_unlock(&(*graph)->lock);
}

static struct wda_node *find_node(const struct wda_graph *graph, const char *name, size_t len)
{
	for_each_node(node, graph)
		if (!strncmp(node->name, name, len) && !node->name[len])
			return node;
	return NULL;
}

static int check_name(const char *name, const char *what)
{
	if (!name || !*name || strchr(name, '.'))
		return wda_fail(EINVAL, "a %s needs a name with no '.' in it, not \"%s\"", what,
				name ?: "");
	return 0;
}

static int check_port(const char *node, const struct wda_port *ports, unsigned int index)
{
	const struct wda_port *port = &ports[index];

	if (check_name(port->name, "port"))
		return -errno;
	if (port->kind > WDA_PORT_CONSTANT || port->reserved[0] || port->reserved[1])
		return wda_fail(EINVAL, "%s.%s has an unknown kind, or a reserved field is not 0",
				node, port->name);
	if (port->size > MAX_ITEM_SIZE || (port->kind == WDA_PORT_OUTPUT && !port->size))
		return wda_fail(EINVAL, "%s.%s needs a size from 1 to %lu, not %zu", node,
				port->name, MAX_ITEM_SIZE, port->size);
	while (index--)
		if (!strcmp(ports[index].name, port->name))
			return wda_fail(EEXIST, "%s has two ports named \"%s\"", node, port->name);
	return 0;
}

static int check_node(const struct wda_graph *graph, const char *name,
		      const struct wda_port *ports, unsigned int count)
{
	int err = check_name(name, "node");

	if (err)
		return err;
	if (find_node(graph, name, strlen(name)))
		return wda_fail(EEXIST, "the graph already has a node named \"%s\"", name);
	if (!ports || !count || count > WDA_PORTS_PER_NODE)
		return wda_fail(EINVAL, "%s needs from 1 to %d ports", name, WDA_PORTS_PER_NODE);
	for (unsigned int i = 0; i < count && !err; i++)
		err = check_port(name, ports, i);
	return err;
}

/* Returns the node's index. @like supplies every field except the name and the ports. */
static int add_node(struct wda_graph *graph, const char *name, const struct wda_node *like,
		    const struct wda_port *ports, unsigned int count)
{
	struct wda_node *node, **nodes;
	bool whole;

	LOCK_GRAPH(graph, true);

	if (!locked || check_node(graph, name, ports, count))
		return -errno;
	nodes = reallocarray(graph->nodes, graph->nr_nodes + 1, sizeof(void *));
	graph->nodes = nodes ?: graph->nodes;
	node = nodes ? malloc(sizeof(*node) + count * sizeof(*node->ports)) : NULL;
	if (!node)
		return wda_no_memory();
	*node = *like;
	node->shared.nr_ports = count;
	node->shared.ports = node->ports;
	node->name = strdup(name);
	whole = node->name;
	for (unsigned int i = 0; i < count; i++) {
		node->ports[i] = (struct wdrt_port){
			.node = &node->shared,
			.kind = ports[i].kind,
			.size = ports[i].size,
			.name = strdup(ports[i].name),
			.type = ports[i].type ? strdup(ports[i].type) : NULL,
		};
		whole &= node->ports[i].name && !node->ports[i].type == !ports[i].type;
	}
	if (!whole) {
		free_node(node);
		return wda_no_memory();
	}
	graph->nodes[graph->nr_nodes] = node;
	return (int)graph->nr_nodes++;
}

int wda_graph_add_kernel(struct wda_graph *graph, const char *name,
			 int (*function)(struct wda_item *items, void *arg), void *arg,
			 const struct wda_port *ports, unsigned int count)
{
	const struct wda_node like = { { .arg = arg }, NODE_KERNEL, .function = function };

	if (!function)
		return wda_fail(EINVAL, "a kernel node needs a function");
	return add_node(graph, name, &like, ports, count) < 0 ? -errno : 0;
}

int wda_graph_add_op(struct wda_graph *graph, const char *name, enum wda_op op, size_t room,
		     int level)
{
	const struct wda_node like = { .shared = { .op = op, .level = level }, .kind = NODE_OP };
	const struct wda_port ports[] = {
		{ "in", WDA_PORT_INPUT },
		{ "out", WDA_PORT_OUTPUT,
		  op == WDA_OP_SHA256 ? WDA_SHA256_SIZE :
		  op == WDA_OP_CRC32 || op == WDA_OP_COMPARE ? sizeof(uint32_t) : room },
		{ "other", WDA_PORT_INPUT },
	};

	if ((unsigned int)op > WDA_OP_INFLATE || !wda_op_names[op])
		return wda_fail(EINVAL,
				"a node's operation must be a copy, comparison, CRC-32, SHA-256, deflate or inflate");
	if (level < 0 || level > (op == WDA_OP_DEFLATE ? MAX_LEVEL : 0))
		return wda_fail(EINVAL, "only deflate has a level, from 0 to %d", MAX_LEVEL);
	return add_node(graph, name, &like, ports, op == WDA_OP_COMPARE ? 3 : 2) < 0 ? -errno : 0;
}

int wda_graph_add_source(struct wda_graph *graph, const char *name, size_t largest_item)
{
	return add_node(graph, name, &(struct wda_node){ .kind = NODE_SOURCE },
			&(struct wda_port){ "out", WDA_PORT_OUTPUT, largest_item }, 1);
}

int wda_graph_add_sink(struct wda_graph *graph, const char *name)
{
	return add_node(graph, name, &(struct wda_node){ .kind = NODE_SINK },
			&(struct wda_port){ "in", WDA_PORT_INPUT }, 1);
}

static struct wdrt_port *port_named(struct wda_node *node, const char *name,
				    enum wda_port_kind kind)
{
	for_each_port(port, node) {
		if (strcmp(port->name, name) != 0)
			continue;
		if (port->kind == kind)
			return port;
		return wda_fail_null(EINVAL, "%s.%s is the node's %s, not its %s", node->name, name,
				     kind_names[port->kind], kind_names[kind]);
	}
	return wda_fail_null(ENOENT, "%s has no port named \"%s\"", node->name, name);
}

static struct wdrt_port *only_port(struct wda_node *node, enum wda_port_kind kind)
{
	struct wdrt_port *found = NULL;
	int count = 0;

	for_each_port(port, node) {
		count += port->kind == kind;
		found = port->kind == kind ? port : found;
	}
	if (count == 1)
		return found;
	return wda_fail_null(EINVAL, "%s has %d %ss%s", node->name, count, kind_names[kind],
			     count ? ": name one, as \"node.port\"" : "");
}

static struct wdrt_port *find_port(const struct wda_graph *graph, const char *path,
				   enum wda_port_kind kind)
{
	size_t len = path ? strcspn(path, ".") : 0;
	struct wda_node *node = path ? find_node(graph, path, len) : NULL;

	if (node)
		return path[len] ? port_named(node, path + len + 1, kind) : only_port(node, kind);
	return wda_fail_null(ENOENT, "the graph has no node named \"%.*s\"", (int)len, path ?: "");
}

static int check_match(const struct wdrt_port *from, const struct wdrt_port *to)
{
	const char *writer = wda_node_of(from)->name, *reader = wda_node_of(to)->name;

	if (from->type && to->type && strcmp(from->type, to->type) != 0)
		return wda_fail(EINVAL, "mismatched ports: %s.%s gives %s, and %s.%s takes %s",
				writer, from->name, from->type, reader, to->name, to->type);
	if (to->size && from->size != to->size)
		return wda_fail(EINVAL,
				"mismatched ports: %s.%s gives %zu bytes, and %s.%s takes %zu",
				writer, from->name, from->size, reader, to->name, to->size);
	for_each_channel(channel, from)
		if (channel->to == to)
			return wda_fail(EEXIST, "%s.%s is already connected to %s.%s", writer,
					from->name, reader, to->name);
	return 0;
}

int wda_graph_connect(struct wda_graph *graph, const char *output, const char *input,
		      unsigned int depth)
{
	struct wdrt_channel *channel, **end;
	struct wdrt_port *from, *to;

	LOCK_GRAPH(graph, true);

	from = locked ? find_port(graph, output, WDA_PORT_OUTPUT) : NULL;
	to = from ? find_port(graph, input, WDA_PORT_INPUT) : NULL;
	if (!to || check_match(from, to))
		return -errno;
	if (!depth || depth > MAX_DEPTH)
		return wda_fail(EINVAL, "a channel must hold 1 to %d items, not %u", MAX_DEPTH,
				depth);
	channel = wda_alloc(sizeof(*channel));
	if (!channel)
		return -errno;
	*channel = (struct wdrt_channel){ from, to, .depth = depth };
	for (end = &from->channels; *end; end = &(*end)->next_of_output)
		;
	*end = channel;
	for (end = &to->channels; *end; end = &(*end)->next_of_input)
		;
	*end = channel;
	to->turn = to->channels;
	from->nr_slots = MAX(from->nr_slots, depth);
	return 0;
}

int wda_graph_set_priority(struct wda_graph *graph, enum wda_priority priority)
{
	LOCK_GRAPH(graph, true);

	if (!locked)
		return -errno;
	if (priority != WDA_PRIORITY_NORMAL && priority != WDA_PRIORITY_REALTIME)
		return wda_fail(EINVAL, "there is no priority %d", priority);
	graph->flags &= ~WDA_OPEN_REALTIME;
	graph->flags |= priority == WDA_PRIORITY_REALTIME ? WDA_OPEN_REALTIME : 0;
	return 0;
}

int wda_graph_set_stack_size(struct wda_graph *graph, size_t size)
{
	LOCK_GRAPH(graph, true);

	if (!locked || wda_check_stack_size(size))
		return -errno;
	graph->stack_size = size;
	return 0;
}

int wda_graph_set_constant(struct wda_graph *graph, const char *name, const void *data, size_t size)
{
	struct wdrt_port *port;
	size_t wanted;

	LOCK_GRAPH(graph, false);

	port = locked ? find_port(graph, name, WDA_PORT_CONSTANT) : NULL;
	if (!port)
		return -errno;
	if (!data)
		return wda_fail(EINVAL, "the constant %s needs data", name);
	wanted = graph->grid ? port->constant.size : port->size ?: size;
	if (size != wanted)
		return wda_fail(EINVAL, "mismatched constant: %s.%s takes %zu bytes, not %zu",
				wda_node_of(port)->name, port->name, wanted, size);
	port->constant.size = size;
	STORE(port->constant.data, (void *)data);
	return 0;
}
