// SPDX-License-Identifier: GPL-2.0-or-later
/* Defines the QEMU device type "wd-remote", whose PCI ids come from the model's hello. */
#include "remote.h"

#include "hw/core/qdev-properties.h"
#include "qapi/error.h"
#include "system/runstate-action.h"
#include "system/runstate.h"

#define REMOTE(object)	OBJECT_CHECK(struct remote, object, TYPE_REMOTE)

static uint64_t registers_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct wd_wire_header call = { .type = WD_WIRE_REG_READ, .size = size, .address = offset };

	return remote_call(opaque, &call);
}

static void registers_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct wd_wire_header call = {
		.type = WD_WIRE_REG_WRITE,
		.size = size,
		.address = offset,
		.value = value,
	};

	remote_call(opaque, &call);
}

static const MemoryRegionOps registers_ops = {
	.read = registers_read,
	.write = registers_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 1, .max_access_size = 8 },
	.impl = { .min_access_size = 1, .max_access_size = 8 },
};

static void remote_reset(struct sva_device *sva)
{
	struct wd_wire_header call = { .type = WD_WIRE_RESET };

	remote_ports_cancel(REMOTE(sva));
	remote_call(REMOTE(sva), &call);
}

static void remote_answered(struct sva_device *sva, struct sva_miss *miss, bool served)
{
	remote_check_drained(REMOTE(sva));
}

static void on_shutdown(Notifier *notifier, void *data)
{
	if (shutdown_action != SHUTDOWN_ACTION_PAUSE)
		remote_peer_end(container_of(notifier, struct remote, shutdown));
}

static bool wait_for_hello(struct remote *remote, Error **errp)
{
	int fd = remote_peer_open(remote, errp);

	if (fd < 0)
		return false;
	remote_ports_init(remote);
	remote_link_open(remote, fd);
	remote_wait(remote, WD_WIRE_HELLO);
	if (remote->failure)
		error_setg(errp, "the model %s", remote->failure);
	return !remote->failure;
}

static void remote_realize(PCIDevice *pci, Error **errp)
{
	struct remote *remote = REMOTE(pci);

	remote->fd = -1;
	if (!wait_for_hello(remote, errp) ||
	    !sva_device_realize(&remote->sva, remote->hello.vectors, errp)) {
		remote_peer_end(remote);
		return;
	}
	remote->realized = true;
	pci_config_set_vendor_id(pci->config, remote->hello.vendor_id);
	pci_config_set_device_id(pci->config, remote->hello.device_id);
	memory_region_init_io(&remote->registers, OBJECT(remote), &registers_ops, remote,
			      "wd-remote-registers", remote->hello.registers_size);
	pci_register_bar(pci, 0, PCI_BASE_ADDRESS_SPACE_MEMORY | PCI_BASE_ADDRESS_MEM_TYPE_64,
			 &remote->registers);
	remote->shutdown.notify = on_shutdown;
	qemu_register_shutdown_notifier(&remote->shutdown);
}

static void remote_exit(PCIDevice *pci)
{
	struct remote *remote = REMOTE(pci);

	notifier_remove(&remote->shutdown);
	remote_peer_end(remote);
	sva_device_exit(&remote->sva);
}

static void remote_finalize(Object *object)
{
	struct remote *remote = REMOTE(object);

	for (int i = 0; i < WD_MODEL_PORTS; i++)
		g_free(remote->ports[i].buffer);
	g_free(remote->failure);
}

static const Property remote_properties[] = {
	DEFINE_PROP_STRING("program", struct remote, program),
	DEFINE_PROP_STRING("socket", struct remote, socket),
	DEFINE_PROP_UINT32("timeout-ms", struct remote, timeout_ms, 10000),
};

static void remote_class_init(ObjectClass *class, const void *data)
{
	struct sva_class *sva = SVA_DEVICE_CLASS(class);
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	pci->realize = remote_realize;
	pci->exit = remote_exit;
	sva->reset = remote_reset;
	sva->answered = remote_answered;
	device->desc = "An accelerator whose model is another process";
	device_class_set_props(device, remote_properties);
}

static const TypeInfo remote_types[] = {
	{
		.name = TYPE_REMOTE,
		.parent = TYPE_SVA_DEVICE,
		.instance_size = sizeof(struct remote),
		.instance_finalize = remote_finalize,
		.class_init = remote_class_init,
	},
};

DEFINE_TYPES(remote_types)
