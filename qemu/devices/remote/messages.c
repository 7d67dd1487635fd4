// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks what the model sends, and acts on it. */
#include "remote.h"

#include "hw/pci/msix.h"
#include "qemu/host-utils.h"
#include "qemu/units.h"

#define MAX_REGISTERS_SIZE	GiB

enum field { INDEX = 1, TAG = 2, PASID = 4, SIZE = 8, ADDRESS = 16, VALUE = 32, DATA = 64 };

static void on_hello(struct remote *remote, const struct remote_message *message)
{
	const struct wd_wire_header welcome = { .type = WD_WIRE_WELCOME, .value = WD_WIRE_VERSION };
	struct wd_wire_hello *hello = &remote->hello;
	uint64_t version = message->header.value;

	if (!version || message->data_size < sizeof(*hello) ||
	    (version == WD_WIRE_VERSION && message->data_size != sizeof(*hello))) {
		remote_fail(remote, "sent a hello of version %" PRIu64 " with %zu bytes of data",
			    version, message->data_size);
		return;
	}
	memcpy(hello, message->data, sizeof(*hello));
	if (!hello->vendor_id || hello->vendor_id == UINT16_MAX) {
		remote_fail(remote, "has the vendor id %#x, which means none", hello->vendor_id);
	} else if (hello->vectors < 1 || hello->vectors > WD_MODEL_MAX_VECTORS) {
		remote_fail(remote, "has %u vectors, and not 1 to %d", hello->vectors,
			    WD_MODEL_MAX_VECTORS);
	} else if (!is_power_of_2(hello->registers_size) || hello->registers_size < SVA_PAGE_SIZE ||
		   hello->registers_size > MAX_REGISTERS_SIZE) {
		remote_fail(remote, "has registers whose size is no power of two from 4K to 1G");
	} else {
		remote->awaited = 0;
		remote_send(remote, &welcome, NULL, 0);
	}
}

static void on_answer(struct remote *remote, const struct remote_message *message)
{
	if (!remote->awaited || message->header.tag != remote->calls) {
		remote_fail(remote, "answered the tag %u, which is not awaited",
			    message->header.tag);
		return;
	}
	remote->answer = message->header.value;
	remote->awaited = 0;
}

static struct remote_port *find_port(struct remote *remote, unsigned int index)
{
	if (index < WD_MODEL_PORTS)
		return &remote->ports[index];
	remote_fail(remote, "used port %u, but the last is %d", index, WD_MODEL_PORTS - 1);
	return NULL;
}

static void on_access(struct remote *remote, const struct remote_message *message)
{
	const struct wd_wire_header *header = &message->header;
	struct remote_port *port = find_port(remote, header->index);

	if (!port)
		return;
	if (port->access.type)
		remote_fail(remote, "used port %u while it was busy", header->index);
	else if (header->size < 1 || header->size > WD_MODEL_MAX_ACCESS)
		remote_fail(remote, "asked for %u bytes, and not 1 to %d", header->size,
			    WD_MODEL_MAX_ACCESS);
	else if (header->type == WD_WIRE_WRITE && header->size != message->data_size)
		remote_fail(remote, "sent %zu bytes for a write of %u", message->data_size,
			    header->size);
	else
		remote_port_start(port, message);
}

static void on_cancel(struct remote *remote, const struct remote_message *message)
{
	struct remote_port *port = find_port(remote, message->header.index);

	if (port)
		remote_port_cancel(port);
}

static void on_interrupt(struct remote *remote, const struct remote_message *message)
{
	if (message->header.index < remote->hello.vectors)
		msix_notify(&remote->sva.pci, message->header.index);
	else
		remote_fail(remote, "raised vector %u, but has only %u", message->header.index,
			    remote->hello.vectors);
}

void remote_check_drained(struct remote *remote)
{
	const struct wd_wire_header drained = { .type = WD_WIRE_DRAINED, .tag = remote->pause_tag };

	if (!remote->draining || !remote->sva.paused || remote->sva.nr_groups)
		return;
	remote->draining = false;
	remote_send(remote, &drained, NULL, 0);
}

static void on_pause(struct remote *remote, const struct remote_message *message)
{
	if (message->header.value > 1) {
		remote_fail(remote, "sent a pause that is neither 0 nor 1");
		return;
	}
	remote->draining = message->header.value;
	remote->pause_tag = message->header.tag;
	sva_pause_faults(&remote->sva, remote->draining);
	remote_check_drained(remote);
}

static const struct {
	void (*handle)(struct remote *remote, const struct remote_message *message);
	unsigned int fields;
} types[] = {
	[WD_WIRE_HELLO] = { on_hello, VALUE | DATA },
	[WD_WIRE_ANSWER] = { on_answer, TAG | VALUE },
	[WD_WIRE_READ] = { on_access, INDEX | TAG | PASID | SIZE | ADDRESS },
	[WD_WIRE_WRITE] = { on_access, INDEX | TAG | PASID | SIZE | ADDRESS | DATA },
	[WD_WIRE_CANCEL] = { on_cancel, INDEX },
	[WD_WIRE_INTERRUPT] = { on_interrupt, INDEX },
	[WD_WIRE_PAUSE] = { on_pause, TAG | VALUE },
};

static unsigned int fields_in(const struct remote_message *message)
{
	const struct wd_wire_header *header = &message->header;

	return (header->index ? INDEX : 0) | (header->tag ? TAG : 0) | (header->pasid ? PASID : 0) |
	       (header->size ? SIZE : 0) | (header->address ? ADDRESS : 0) |
	       (header->value ? VALUE : 0) | (message->data_size ? DATA : 0);
}

void remote_handle(struct remote *remote, const struct remote_message *message)
{
	unsigned int type = message->header.type;
	/* The model sent these before it learnt of the reset. */
	bool outdated = remote->awaited == WD_WIRE_RESET && type != WD_WIRE_ANSWER;

	if (type >= ARRAY_SIZE(types) || !types[type].handle)
		remote_fail(remote, "sent a message of the unknown type %u", type);
	else if ((type == WD_WIRE_HELLO) != (remote->awaited == WD_WIRE_HELLO))
		remote_fail(remote, "must say hello first, and only once");
	else if (fields_in(message) & ~types[type].fields)
		remote_fail(remote, "filled in a field that type %u does not use", type);
	else if (!outdated)
		types[type].handle(remote, message);
}
