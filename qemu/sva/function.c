// SPDX-License-Identifier: GPL-2.0-or-later
/* Defines the parent type of SVA devices, with its PCI capabilities, reset and unplug. */
#include "internal.h"

#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/range.h"

#define PCI_CLASS_ACCELERATOR_PROCESSING	0x1200

#define ATS_OFFSET	PCI_CONFIG_SPACE_SIZE
#define PASID_OFFSET	(ATS_OFFSET + PCI_EXT_CAP_ATS_SIZEOF)
#define PRI_OFFSET	(PASID_OFFSET + PCI_EXT_CAP_PASID_SIZEOF)

/* Afterwards the device touches no process's memory, and the IOMMU has no pointer into it. */
static void quiesce(struct sva_device *sva)
{
	if (sva->class->quiesce)
		sva->class->quiesce(sva);
	sva_transfers_fail(sva);
	sva_pri_reset(sva);
}

static bool write_clears(uint32_t address, uint32_t value, int len, uint32_t reg, int bit)
{
	reg += bit / 8;
	return range_covers_byte(address, len, reg) &&
	       !extract32(value, (reg - address) * 8 + bit % 8, 1);
}

/* Quiesce before the write, because a notifier cannot be unregistered once PASID is off. */
static void write_config(PCIDevice *pci, uint32_t address, uint32_t value, int len)
{
	if (write_clears(address, value, len, PCI_COMMAND, ctz32(PCI_COMMAND_MASTER)) ||
	    write_clears(address, value, len, ATS_OFFSET + PCI_ATS_CTRL,
			 ctz32(PCI_ATS_CTRL_ENABLE)) ||
	    write_clears(address, value, len, PASID_OFFSET + PCI_PASID_CTRL,
			 ctz32(PCI_PASID_CTRL_ENABLE)))
		quiesce(SVA_DEVICE(pci));
	pci_default_write_config(pci, address, value, len);
	/* It does nothing for a device that has not called pcie_cap_flr_init(). */
	pcie_cap_flr_write_config(pci, address, value, len);
}

static void reset(Object *object, ResetType type)
{
	struct sva_device *sva = SVA_DEVICE(object);

	quiesce(sva);
	sva_transfers_stop(sva);
	if (sva->class->reset)
		sva->class->reset(sva);
}

bool sva_device_realize(struct sva_device *sva, unsigned int vectors, Error **errp)
{
	PCIDevice *pci = &sva->pci;

	if (!pci_bus_is_express(pci_get_bus(pci))) {
		error_setg(errp, "the device needs a PCI Express bus");
		return false;
	}
	if (msix_init_exclusive_bar(pci, vectors, SVA_BAR_MSIX, errp))
		return false;
	for (unsigned int i = 0; i < vectors; i++)
		msix_vector_use(pci, i);
	pcie_endpoint_cap_init(pci, 0);
	pcie_ats_init(pci, ATS_OFFSET, true);
	pcie_pasid_init(pci, PASID_OFFSET, SVA_PASID_BITS, false, false);
	pcie_pri_init(pci, PRI_OFFSET, SVA_PRI_CAPACITY, true);

	sva->class = SVA_DEVICE_CLASS(object_get_class(OBJECT(sva)));
	sva->name = DEVICE(sva)->id ?: object_get_typename(OBJECT(sva));
	sva->spaces = g_hash_table_new(NULL, NULL);
	sva_pri_init(sva);
	sva_transfers_init(sva);
	return true;
}

void sva_device_exit(struct sva_device *sva)
{
	PCIDevice *pci = &sva->pci;

	quiesce(sva);
	sva_transfers_stop(sva);
	qemu_bh_delete(sva->transfer_bh);
	timer_free(sva->overflow_timer);
	g_hash_table_destroy(sva->spaces);
	pcie_cap_exit(pci);
	msix_unuse_all_vectors(pci);
	msix_uninit_exclusive_bar(pci);
}

static void reset_and_exit(PCIDevice *pci)
{
	reset(OBJECT(pci), RESET_TYPE_COLD);
	sva_device_exit(SVA_DEVICE(pci));
}

static const VMStateDescription sva_vmstate = {
	.name = TYPE_SVA_DEVICE,
	.unmigratable = true,
};

static void sva_class_init(ObjectClass *class, const void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	pci->exit = reset_and_exit;
	pci->config_write = write_config;
	pci->class_id = PCI_CLASS_ACCELERATOR_PROCESSING;
	RESETTABLE_CLASS(class)->phases.hold = reset;
	device->vmsd = &sva_vmstate;
	set_bit(DEVICE_CATEGORY_MISC, device->categories);
}

static const InterfaceInfo sva_interfaces[] = {
	{ INTERFACE_PCIE_DEVICE },
	{ }
};

static const TypeInfo sva_types[] = {
	{
		.name = TYPE_SVA_DEVICE,
		.parent = TYPE_PCI_DEVICE,
		.abstract = true,
		.instance_size = sizeof(struct sva_device),
		.class_size = sizeof(struct sva_class),
		.class_init = sva_class_init,
		.interfaces = sva_interfaces,
	},
};

DEFINE_TYPES(sva_types)
