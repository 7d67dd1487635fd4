// SPDX-License-Identifier: GPL-2.0-or-later
/* Defines the parent type of SVA devices, with its PCI capabilities, reset and unplug. */
#include "internal.h"

#include "hw/core/qdev-properties.h"
#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"
#include "hw/pci/pcie_aer.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/cutils.h"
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

static bool is_asleep(PCIDevice *pci)
{
	return pci->pm_cap && pci->config[pci->pm_cap + PCI_PM_CTRL] & PCI_PM_CTRL_STATE_MASK;
}

/* A device loses its state in D3hot, unless its model says that it does not. */
static void change_power(PCIDevice *pci)
{
	if (pci->config[pci->pm_cap + PCI_PM_CTRL] & PCI_PM_CTRL_NO_SOFT_RESET)
		return;
	if (is_asleep(pci))
		quiesce(SVA_DEVICE(pci));
	else
		pci_device_reset(pci);
}

/* Quiesce before the write, because a notifier cannot be unregistered once PASID is off. */
static void write_config(PCIDevice *pci, uint32_t address, uint32_t value, int len)
{
	bool was_asleep = is_asleep(pci);

	/* With passthrough, an SMMU's driver turns ATS off whenever no process is bound. */
	if (write_clears(address, value, len, PCI_COMMAND, ctz32(PCI_COMMAND_MASTER)) ||
	    (write_clears(address, value, len, ATS_OFFSET + PCI_ATS_CTRL,
			  ctz32(PCI_ATS_CTRL_ENABLE)) &&
	     g_hash_table_size(SVA_DEVICE(pci)->spaces)) ||
	    write_clears(address, value, len, PASID_OFFSET + PCI_PASID_CTRL,
			 ctz32(PCI_PASID_CTRL_ENABLE)))
		quiesce(SVA_DEVICE(pci));
	pci_default_write_config(pci, address, value, len);
	if (pci->exp.aer_cap)
		pcie_aer_write_config(pci, address, value, len);
	if (is_asleep(pci) != was_asleep)
		change_power(pci);
	pcie_cap_flr_write_config(pci, address, value, len);
}

/* QEMU's own reset leaves these enabled, and would hide a driver that does not restore them. */
static void reset_capabilities(PCIDevice *pci)
{
	pci_set_word(pci->config + ATS_OFFSET + PCI_ATS_CTRL, 0);
	pci_set_word(pci->config + PASID_OFFSET + PCI_PASID_CTRL, 0);
	if (pci->exp.pri_cap) {
		pci_set_word(pci->config + PRI_OFFSET + PCI_PRI_CTRL, 0);
		pci_set_long(pci->config + PRI_OFFSET + PCI_PRI_ALLOC_REQ, 0);
	}
	pcie_cap_deverr_reset(pci);
}

static void reset(Object *object, ResetType type)
{
	struct sva_device *sva = SVA_DEVICE(object);

	quiesce(sva);
	sva_transfers_stop(sva);
	if (sva->class->reset)
		sva->class->reset(sva);
	reset_capabilities(&sva->pci);
}

/* Returns the last offset from @first to @end where @size bytes are unused, or 0. */
static unsigned int find_room(PCIDevice *pci, unsigned int first, unsigned int end,
			      unsigned int size)
{
	for (unsigned int at = end - size; at >= first; at -= 4)
		if (buffer_is_zero(pci->config + at, size) &&
		    buffer_is_zero(pci->used + at, size) && buffer_is_zero(pci->cmask + at, size))
			return at;
	return 0;
}

static void add_power_management(PCIDevice *pci)
{
	unsigned int at = find_room(pci, PCI_CONFIG_HEADER_SIZE, PCI_CONFIG_SPACE_SIZE,
				    PCI_PM_SIZEOF);

	if (!at || pci_find_capability(pci, PCI_CAP_ID_PM))
		return;
	pci_pm_init(pci, at, &error_abort);
	pci_set_word(pci->config + at + PCI_PM_PMC, PCI_PM_CAP_VER_1_2);
	pci_set_word(pci->wmask + at + PCI_PM_CTRL, PCI_PM_CTRL_STATE_MASK);
}

static void add_error_reporting(PCIDevice *pci)
{
	unsigned int at = find_room(pci, PCI_CONFIG_SPACE_SIZE, PCIE_CONFIG_SPACE_SIZE,
				    PCI_ERR_SIZEOF);

	if (!at || pcie_find_capability(pci, PCI_EXT_CAP_ID_ERR))
		return;
	pcie_cap_deverr_init(pci);
	/* With no log of headers there is nothing to free at exit. */
	pci->exp.aer_log.log_max = 0;
	pcie_aer_init(pci, PCI_ERR_VER, at, PCI_ERR_SIZEOF, &error_abort);
}

/* These come after the model's realize, which may add its own, at any offset. */
static void realize(DeviceState *device, Error **errp)
{
	ERRP_GUARD();
	PCIDevice *pci = PCI_DEVICE(device);

	DEVICE_CLASS(object_class_by_name(TYPE_PCI_DEVICE))->realize(device, errp);
	/* A model that takes the writes itself might not pass them on. */
	if (*errp || pci->config_write != write_config)
		return;
	pcie_cap_flr_init(pci);
	add_power_management(pci);
	add_error_reporting(pci);
}

bool sva_device_realize(struct sva_device *sva, unsigned int vectors, Error **errp)
{
	PCIDevice *pci = &sva->pci;

	if (!pci_bus_is_express(pci_get_bus(pci))) {
		error_setg(errp, "the device needs a PCI Express bus");
		return false;
	}
	if (sva->pri_capacity < 1 || sva->pri_capacity > SVA_PRI_CAPACITY) {
		error_setg(errp, "page-requests must be from 1 to %d", SVA_PRI_CAPACITY);
		return false;
	}
	if (DEVICE(sva)->hotplugged && !sva->stalls && pci_iommu_has_probe(pci)) {
		error_setg(errp, "the guest expects a device in this slot to stall");
		return false;
	}
	if (msix_init_exclusive_bar(pci, vectors, SVA_BAR_MSIX, errp))
		return false;
	for (unsigned int i = 0; i < vectors; i++)
		msix_vector_use(pci, i);
	sva->class = SVA_DEVICE_CLASS(object_get_class(OBJECT(sva)));
	pcie_endpoint_cap_init(pci, 0);
	pcie_ats_init(pci, ATS_OFFSET, true);
	pcie_pasid_init(pci, PASID_OFFSET, SVA_PASID_BITS, false, sva->class->privileged_mode);
	sva->stalls &= pci_iommu_has_probe(pci);
	if (sva->stalls) {
		pci->cap_present |= QEMU_PCI_CAN_STALL;
		/* This keeps PRI's place, so that a model's own capabilities need not move. */
		pcie_add_capability(pci, 0, 0, PRI_OFFSET, PCI_EXT_CAP_PRI_SIZEOF);
	} else {
		pcie_pri_init(pci, PRI_OFFSET, sva->pri_capacity, true);
	}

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
	if (sva->stalls)
		sva_stall_exit(sva);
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

static const Property sva_properties[] = {
	DEFINE_PROP_UINT32("page-requests", struct sva_device, pri_capacity, SVA_PRI_CAPACITY),
	DEFINE_PROP_BOOL("stall", struct sva_device, stalls, true),
};

static void sva_class_init(ObjectClass *class, const void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	pci->exit = reset_and_exit;
	pci->config_write = write_config;
	pci->class_id = PCI_CLASS_ACCELERATOR_PROCESSING;
	RESETTABLE_CLASS(class)->phases.hold = reset;
	device->realize = realize;
	device->vmsd = &sva_vmstate;
	device_class_set_props(device, sva_properties);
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
