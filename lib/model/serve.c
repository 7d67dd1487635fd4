// SPDX-License-Identifier: MIT
/* Handles the messages from QEMU, by calling the model's callbacks. */
#include <string.h>

#include "internal.h"

static int answer(struct wd_model *model, uint32_t tag, uint64_t value)
{
	const struct wd_wire_header header = { .type = WD_WIRE_ANSWER, .tag = tag, .value = value };

	return model_send(model, &header, NULL, 0);
}

/* The answer goes first, since QEMU drops whatever the model sends before it. */
static int reset(struct wd_model *model, uint32_t tag)
{
	int result = answer(model, tag, 0);

	for (int i = 0; i < WD_MODEL_PORTS; i++)
		model->ports[i].size = 0;
	model->pauses++;
	model->drained = false;
	if (!result && model->info.reset)
		model->info.reset(model->info.data);
	return result;
}

static int finish_access(struct wd_model *model, const struct wd_wire_header *done)
{
	struct wd_model_outcome outcome = { .port = done->index, .moved = done->size };
	struct port *port;

	if (done->index >= WD_MODEL_PORTS)
		return model_end(model, EPROTO, "QEMU named a port that does not exist");
	port = &model->ports[done->index];
	/* The model cancelled this access while the message was on its way. */
	if (!port->size || port->tag != done->tag)
		return 0;
	if (done->size > port->size || model->data_size != (port->buffer ? done->size : 0))
		return model_end(model, EPROTO, "QEMU ended an access with the wrong size");
	if (port->buffer)
		memcpy(port->buffer, model->data, done->size);
	outcome.failed = done->size < port->size;
	outcome.faults = done->value;
	port->size = 0;
	model->info.done(model->info.data, &outcome);
	return 0;
}

/* @header is a copy, because a send that fails in a callback reads more messages. */
static int handle(struct wd_model *model, struct wd_wire_header header)
{
	const struct wd_model_info *info = &model->info;

	switch (header.type) {
	case WD_WIRE_REG_READ:
		return answer(model, header.tag,
			      info->read(info->data, header.address, header.size));
	case WD_WIRE_REG_WRITE:
		info->write(info->data, header.address, header.value, header.size);
		return answer(model, header.tag, 0);
	case WD_WIRE_RESET:
		return reset(model, header.tag);
	case WD_WIRE_DONE:
		return finish_access(model, &header);
	case WD_WIRE_DRAINED:
		model->drained |= header.tag == model->pauses;
		return 0;
	default:
		return 0;
	}
}

int wd_model_serve(struct wd_model *model, int timeout_ms)
{
	int result = model_receive(model, timeout_ms);

	if (result <= 0)
		return result;
	return handle(model, model->header) ?: 1;
}
