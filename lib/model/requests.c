// SPDX-License-Identifier: MIT
/* Sends the model's requests to QEMU: memory accesses, interrupts and pauses. */
#include "internal.h"

static int check_port(unsigned int port)
{
	if (port < WD_MODEL_PORTS)
		return 0;
	return wd_fail(EINVAL, "there is no port %u: the last is %d", port, WD_MODEL_PORTS - 1);
}

static int start(struct wd_model *model, enum wd_wire_type type, unsigned int index, uint32_t pasid,
		 uint64_t address, void *buffer, size_t size)
{
	struct wd_wire_header header = {
		.type = type,
		.index = index,
		.pasid = pasid,
		.size = size,
		.address = address,
	};
	bool write = type == WD_WIRE_WRITE;
	int result = check_port(index);
	struct port *port;

	if (result)
		return result;
	port = &model->ports[index];
	if (!model->info.done)
		return wd_fail(EINVAL, "a model that makes accesses needs the callback done");
	if (!buffer || !size || size > WD_MODEL_MAX_ACCESS)
		return wd_fail(EINVAL, "an access needs a buffer of 1 to %d bytes",
			       WD_MODEL_MAX_ACCESS);
	if (port->size)
		return wd_fail(EBUSY, "port %u is busy (wait for done, or cancel)", index);

	header.tag = port->tag + 1;
	result = model_send(model, &header, buffer, write ? size : 0);
	if (!result)
		*port = (struct port){ header.tag, size, write ? NULL : buffer };
	return result;
}

int wd_model_read(struct wd_model *model, unsigned int port, uint32_t pasid, uint64_t address,
		  void *buffer, size_t size)
{
	return start(model, WD_WIRE_READ, port, pasid, address, buffer, size);
}

int wd_model_write(struct wd_model *model, unsigned int port, uint32_t pasid, uint64_t address,
		   const void *buffer, size_t size)
{
	return start(model, WD_WIRE_WRITE, port, pasid, address, (void *)buffer, size);
}

int wd_model_cancel(struct wd_model *model, unsigned int port)
{
	const struct wd_wire_header header = { .type = WD_WIRE_CANCEL, .index = port };
	int result = check_port(port);

	if (result)
		return result;
	model->ports[port].size = 0;
	return model_send(model, &header, NULL, 0);
}

int wd_model_interrupt(struct wd_model *model, unsigned int vector)
{
	const struct wd_wire_header header = { .type = WD_WIRE_INTERRUPT, .index = vector };

	if (vector >= model->info.vectors)
		return wd_fail(EINVAL, "there is no vector %u: the model has %u", vector,
			       model->info.vectors);
	return model_send(model, &header, NULL, 0);
}

int wd_model_pause_faults(struct wd_model *model, bool paused)
{
	const struct wd_wire_header header = {
		.type = WD_WIRE_PAUSE,
		.tag = ++model->pauses,
		.value = paused,
	};

	model->drained = false;
	return model_send(model, &header, NULL, 0);
}

bool wd_model_faults_drained(const struct wd_model *model)
{
	return model->drained;
}
