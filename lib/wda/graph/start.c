// SPDX-License-Identifier: MIT
/* Turns a graph into a program, and launches it. */
#include "graph.h"

static int check_ports(const struct wda_graph *graph)
{
	int unconnected = 0;

	if (!graph->nr_nodes)
		return wda_fail(EINVAL, "the graph has no nodes");
	for_each_node(node, graph) {
		for_each_port(port, node) {
			if (port->channels || port->constant.data)
				continue;
			if (!unconnected++)
				wda_fail(ENOTCONN, "the graph cannot start");
			wda_fail_further("%s %s.%s is not %s", unconnected > 1 ? "," : ":",
					 node->name, port->name,
					 port->kind == WDA_PORT_CONSTANT ? "set" : "connected");
		}
	}
	return unconnected ? -ENOTCONN : 0;
}

/* If no device is named and a kernel has no device code, the graph runs on the CPU. */
static struct wda_grid *open_grid(const struct wda_graph *graph)
{
	const char *device = graph->wanted;
	unsigned int busy = 0;

	for_each_node(node, graph) {
		busy += !wda_node_is_endpoint(node);
		if (!*device && node->function && !wda_entry_point_of(node->function, NULL))
			device = HOST_NAME;
	}
	return wda_grid_create(device, graph->flags, busy ?: 1);
}

static int place_node(struct wda_program *program, struct wda_node *node, size_t turn)
{
	struct wda_grid *grid = program->object.grid;
	struct wdrt_core *core = &grid->shared.cores[turn % wda_nr_cores(grid)];
	const uint64_t arg = (uintptr_t)&node->shared;
	struct wda_kernel *kernel;

	if (turn == wda_nr_cores(grid) * WDA_KERNELS_PER_CORE)
		return wda_fail(ENOSPC, "%s has room for only %zu nodes", grid->device, turn);
	node->shared.core = core;
	if (node->function) {
		node->shared.code = wda_code_for(grid, node->function, node->name);
		if (!node->shared.code)
			return -errno;
	} else if (node->shared.op >= WDA_OP_DEFLATE) {
		grid->codecs[node->shared.op - WDA_OP_DEFLATE] = true;
	}
	kernel = wda_kernel_add(program, wda_graph_node, node->name,
				&(struct wda_range){ core->x, core->y, 1, 1 }, 1);
	if (!kernel)
		return -errno;
	kernel->role = "node";
	return wda_kernel_set_common_args(kernel, &arg, 1);
}

static int launch(struct wda_graph *graph, struct wda_grid *grid)
{
	struct wda_program *program = wda_program_create(grid);
	size_t placed = 0;

	graph->cq = program ? wda_cq_create(grid) : NULL;
	if (!graph->cq || (graph->stack_size && wda_grid_set_stack_size(grid, graph->stack_size)))
		return -errno;
	graph->can_stall = wda_graph_can_stall(graph);
	for_each_node(node, graph) {
		node->shared.grid = &grid->shared;
		if (!wda_node_is_endpoint(node) && place_node(program, node, placed++))
			return -errno;
	}
	if (!placed)
		return wda_fail(EINVAL, "the graph has no kernel or operation");
	return wda_enqueue_launch(graph->cq, program);
}

int wda_graph_start(struct wda_graph *graph)
{
	struct wda_grid *grid;
	int err;

	NO_CANCEL_IN_SCOPE();
	LOCK_GRAPH(graph, true);

	err = locked ? check_ports(graph) ?: wda_items_map(graph) : -errno;
	if (err)
		return err;
	grid = open_grid(graph);
	err = grid ? launch(graph, grid) : -errno;
	if (!err) {
		STORE(graph->grid, grid);
		return 0;
	}
	wda_grid_close(grid);
	wda_items_unmap(graph);
	errno = -err;
	return err;
}
