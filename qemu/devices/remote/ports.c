// SPDX-License-Identifier: GPL-2.0-or-later
/* Performs the model's accesses to memory, one at a time on each port. */
#include "remote.h"

static void finish(struct remote_port *port, size_t moved, unsigned int faults)
{
	size_t data_size = port->access.type == WD_WIRE_READ ? moved : 0;
	const struct wd_wire_header done = {
		.type = WD_WIRE_DONE,
		.index = port->access.index,
		.tag = port->access.tag,
		.size = moved,
		.value = faults,
	};

	port->access.type = 0;
	remote_send(port->remote, &done, port->buffer, data_size);
}

static void transfer_done(struct sva_transfer *transfer)
{
	finish(container_of(transfer, struct remote_port, transfer), transfer->moved,
	       transfer->faults);
}

/* Only RAM is allowed. An access to our own registers would call the model recursively. */
static void access_without_pasid(struct remote_port *port, DMADirection direction)
{
	const struct wd_wire_header *access = &port->access;
	const MemTxAttrs ram = { .memory = true };
	MemTxResult result;

	result = pci_dma_rw(&port->remote->sva.pci, access->address, port->buffer, access->size,
			    direction, ram);
	finish(port, result == MEMTX_OK ? access->size : 0, 0);
}

void remote_port_start(struct remote_port *port, const struct remote_message *message)
{
	const struct wd_wire_header *access = &message->header;
	bool write = access->type == WD_WIRE_WRITE;

	port->access = *access;
	if (!port->buffer)
		port->buffer = g_malloc(WD_MODEL_MAX_ACCESS);
	memcpy(port->buffer, message->data, message->data_size);
	if (access->pasid == WD_MODEL_NO_PASID)
		access_without_pasid(port, write ? DMA_DIRECTION_FROM_DEVICE :
						   DMA_DIRECTION_TO_DEVICE);
	else if (write)
		sva_write(&port->transfer, access->pasid, access->address, port->buffer,
			  access->size);
	else
		sva_read(&port->transfer, access->pasid, access->address, port->buffer,
			 access->size);
}

void remote_port_cancel(struct remote_port *port)
{
	sva_transfer_stop(&port->transfer);
	port->access.type = 0;
}

void remote_ports_cancel(struct remote *remote)
{
	for (int i = 0; i < WD_MODEL_PORTS; i++)
		remote_port_cancel(&remote->ports[i]);
}

void remote_ports_init(struct remote *remote)
{
	for (int i = 0; i < WD_MODEL_PORTS; i++) {
		remote->ports[i].remote = remote;
		sva_transfer_init(&remote->ports[i].transfer, &remote->sva, transfer_done);
	}
}
