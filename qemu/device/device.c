// SPDX-License-Identifier: GPL-2.0-or-later
/* The PCI function: its capabilities, and its life from plug to unplug. */
#include "model.h"

#include "hw/core/qdev-properties.h"
#include "hw/pci/msix.h"
#include "hw/pci/pcie.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/memalign.h"
#include "qemu/range.h"

#define MAX_QUEUES	16384
#define USER_SPACE_END	(1ULL << 47)
#define PCI_CLASS_ACCELERATOR_PROCESSING	0x1200

#define ATS_OFFSET	PCI_CONFIG_SPACE_SIZE
#define PASID_OFFSET	(ATS_OFFSET + PCI_EXT_CAP_ATS_SIZEOF)
#define PRI_OFFSET	(PASID_OFFSET + PCI_EXT_CAP_PASID_SIZEOF)

#define WDA(object)	OBJECT_CHECK(struct wda_model, object, TYPE_WDA)

/* Afterwards the device touches no memory, and the IOMMU has no pointer into it. */
static void quiesce(struct wda_model *wda)
{
	wda_release_queues(wda);
	wda_pri_reset(wda);
}

static bool write_clears(u32 address, u32 value, int len, u32 reg, int bit)
{
	reg += bit / 8;
	return range_covers_byte(address, len, reg) &&
	       !extract32(value, (reg - address) * 8 + bit % 8, 1);
}

/* Before the write, since the IOMMU lets go of no notifier once PASID is off. */
static void wda_write_config(PCIDevice *pci, u32 address, u32 value, int len)
{
	if (write_clears(address, value, len, PCI_COMMAND, ctz32(PCI_COMMAND_MASTER)) ||
	    write_clears(address, value, len, ATS_OFFSET + PCI_ATS_CTRL,
			 ctz32(PCI_ATS_CTRL_ENABLE)) ||
	    write_clears(address, value, len, PASID_OFFSET + PCI_PASID_CTRL,
			 ctz32(PCI_PASID_CTRL_ENABLE)))
		quiesce(WDA(pci));
	pci_default_write_config(pci, address, value, len);
}

static void wda_reset(Object *object, ResetType type)
{
	quiesce(WDA(object));
}

static void create_engine(struct wda_model *wda)
{
	size_t size = wda->nr_workers * sizeof(*wda->workers);

	wda->workers = memset(qemu_memalign(__alignof__(*wda->workers), size), 0, size);
	wde_engine_init(&wda->engine, wda->workers, wda->nr_workers, USER_SPACE_END,
			WDA_FEATURE_MMIO_DOORBELL);
	wda->queues = g_new0(struct wda_queue, wda->nr_queues);
	for (u32 id = 0; id < wda->nr_queues; id++) {
		wda->queues[id].wda = wda;
		wde_queue_init(&wda->queues[id].engine, &wda->engine, id);
	}
	wda->spaces = g_hash_table_new(NULL, NULL);
}

static void wda_realize(PCIDevice *pci, Error **errp)
{
	struct wda_model *wda = WDA(pci);

	if (wda->nr_queues < 1 || wda->nr_queues > MAX_QUEUES) {
		error_setg(errp, "queues must be from 1 to %d", MAX_QUEUES);
		return;
	}
	if (wda->nr_workers < 1 || wda->nr_workers > WDE_MAX_WORKERS) {
		error_setg(errp, "workers must be from 1 to %d", WDE_MAX_WORKERS);
		return;
	}
	if (!pci_bus_is_express(pci_get_bus(pci))) {
		error_setg(errp, "the device needs a PCI Express bus");
		return;
	}
	if (msix_init_exclusive_bar(pci, 1, WDA_BAR_MSIX, errp))
		return;
	msix_vector_use(pci, 0);
	pcie_endpoint_cap_init(pci, 0);
	pcie_ats_init(pci, ATS_OFFSET, true);
	pcie_pasid_init(pci, PASID_OFFSET, WDA_PASID_BITS, false, false);
	pcie_pri_init(pci, PRI_OFFSET, WDA_PRI_CAPACITY, true);

	create_engine(wda);
	wda_registers_init(wda);
	wda_pri_init(wda);
	wda_workers_start(wda);
}

static void wda_exit(PCIDevice *pci)
{
	struct wda_model *wda = WDA(pci);

	quiesce(wda);
	wda_workers_dismiss(wda);
	timer_free(wda->overflow_timer);
	pcie_cap_exit(pci);
	msix_unuse_all_vectors(pci);
	msix_uninit_exclusive_bar(pci);
}

/* The workers have left by now, and so has any doorbell that was under way. */
static void wda_finalize(Object *object)
{
	struct wda_model *wda = WDA(object);

	if (!wda->queues)
		return;
	qemu_cond_destroy(&wda->work);
	qemu_mutex_destroy(&wda->sleep_lock);
	g_hash_table_destroy(wda->spaces);
	g_free(wda->queues);
	qemu_vfree(wda->workers);
}

static const Property wda_properties[] = {
	DEFINE_PROP_UINT32("queues", struct wda_model, nr_queues, 1024),
	DEFINE_PROP_UINT32("workers", struct wda_model, nr_workers, 2),
};

static const VMStateDescription wda_vmstate = {
	.name = TYPE_WDA,
	.unmigratable = true,
};

static void wda_class_init(ObjectClass *class, const void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	pci->realize = wda_realize;
	pci->exit = wda_exit;
	pci->config_write = wda_write_config;
	pci->vendor_id = WDA_PCI_VENDOR;
	pci->device_id = WDA_PCI_DEVICE;
	pci->class_id = PCI_CLASS_ACCELERATOR_PROCESSING;
	RESETTABLE_CLASS(class)->phases.hold = wda_reset;
	device->desc = "WarpDrive's reference accelerator";
	device->vmsd = &wda_vmstate;
	device_class_set_props(device, wda_properties);
	set_bit(DEVICE_CATEGORY_MISC, device->categories);
}

static const InterfaceInfo wda_interfaces[] = {
	{ INTERFACE_PCIE_DEVICE },
	{ }
};

static const TypeInfo wda_types[] = {
	{
		.name = TYPE_WDA,
		.parent = TYPE_PCI_DEVICE,
		.instance_size = sizeof(struct wda_model),
		.instance_finalize = wda_finalize,
		.class_init = wda_class_init,
		.interfaces = wda_interfaces,
	},
};

DEFINE_TYPES(wda_types)
