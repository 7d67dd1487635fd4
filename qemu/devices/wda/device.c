// SPDX-License-Identifier: GPL-2.0-or-later
/* Defines the QEMU device type "wda", and creates and destroys its instances. */
#include "model.h"

#include "hw/core/qdev-properties.h"
#include "qapi/error.h"
#include "qemu/memalign.h"
#include "qemu/target-info.h"
#include "qemu/units.h"

#define MAX_QUEUES	16384

_Static_assert(WDA_BAR_MSIX == SVA_BAR_MSIX, "the library places the MSI-X table");

static void wda_quiesce(struct sva_device *sva)
{
	struct wda_model *wda = WDA(sva);

	wda_release_queues(wda);
	wda->command_status = WDA_CMD_QUEUES_LOST;
}

static void create_engine(struct wda_model *wda)
{
	size_t size = wda->nr_workers * sizeof(*wda->workers);

	wda->workers = memset(qemu_memalign(__alignof__(*wda->workers), size), 0, size);
	wde_engine_init(&wda->engine, wda->workers, wda->nr_workers, sva_user_space_end(),
			WDA_FEATURE_MMIO_DOORBELL);
	wda->queues = g_new0(struct wda_queue, wda->nr_queues);
	for (u32 id = 0; id < wda->nr_queues; id++) {
		wda->queues[id].wda = wda;
		wda->queues[id].miss.resume = wda_resume;
		wda->queues[id].ahead.resume = wda_resume_ahead;
		wde_queue_init(&wda->queues[id].engine, &wda->engine, id);
	}
}

static void wda_realize(PCIDevice *pci, Error **errp)
{
	struct wda_model *wda = WDA(pci);
	int policy = wda->jit ? wde_jit_parse_policy(wda->jit) : WDE_JIT_HOT;

	if (policy < 0) {
		error_setg(errp, "jit must be on, off or eager");
		return;
	}
	if (wda->nr_queues < 1 || wda->nr_queues > MAX_QUEUES) {
		error_setg(errp, "queues must be from 1 to %d", MAX_QUEUES);
		return;
	}
	if (wda->nr_workers < 1 || wda->nr_workers > WDE_MAX_WORKERS) {
		error_setg(errp, "workers must be from 1 to %d", WDE_MAX_WORKERS);
		return;
	}
	/* By default, the largest page that the guest's kernel can have */
	if (!wda->doorbell_stride)
		wda->doorbell_stride = target_aarch64() ? 64 * KiB : 4 * KiB;
	if (!is_power_of_2(wda->doorbell_stride) || wda->doorbell_stride < 4 * KiB ||
	    wda->doorbell_stride > 64 * KiB) {
		error_setg(errp, "doorbell-stride must be a power of two from 4096 to 65536");
		return;
	}
	if (!sva_device_realize(&wda->sva, WDA_VECTORS, errp))
		return;
	create_engine(wda);
	if (wda->compiler)
		wde_jit_enable(&wda->engine, policy, false);
	wda_registers_init(wda);
	wda_workers_start(wda);
}

static void wda_exit(PCIDevice *pci)
{
	struct wda_model *wda = WDA(pci);

	sva_device_exit(&wda->sva);
	wda_workers_stop(wda);
	wde_jit_stop(&wda->engine);
}

/* By now its threads have exited, and no doorbell write is in progress. */
static void wda_finalize(Object *object)
{
	struct wda_model *wda = WDA(object);

	if (!wda->queues)
		return;
	wde_jit_exit(&wda->engine);
	qemu_cond_destroy(&wda->work);
	qemu_mutex_destroy(&wda->sleep_lock);
	g_free(wda->queues);
	qemu_vfree(wda->workers);
}

static const Property wda_properties[] = {
	DEFINE_PROP_UINT32("queues", struct wda_model, nr_queues, 1024),
	DEFINE_PROP_UINT32("workers", struct wda_model, nr_workers, 2),
	DEFINE_PROP_UINT32("doorbell-stride", struct wda_model, doorbell_stride, 0),
	DEFINE_PROP_STRING("jit", struct wda_model, jit),
	DEFINE_PROP_STRING("compiler", struct wda_model, compiler),
};

static void wda_class_init(ObjectClass *class, const void *data)
{
	struct sva_class *sva = SVA_DEVICE_CLASS(class);
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);
	DeviceClass *device = DEVICE_CLASS(class);

	pci->realize = wda_realize;
	pci->exit = wda_exit;
	pci->vendor_id = WDA_PCI_VENDOR;
	pci->device_id = WDA_PCI_DEVICE;
	sva->space_size = sizeof(struct wda_space);
	sva->space_init = wda_space_init;
	sva->space_exit = wda_space_exit;
	sva->invalidate = wda_invalidate;
	sva->answered = wda_answered;
	sva->quiesce = wda_quiesce;
	device->desc = "WarpDrive's reference accelerator";
	device_class_set_props(device, wda_properties);
}

static const TypeInfo wda_types[] = {
	{
		.name = TYPE_WDA,
		.parent = TYPE_SVA_DEVICE,
		.instance_size = sizeof(struct wda_model),
		.instance_finalize = wda_finalize,
		.class_init = wda_class_init,
	},
};

DEFINE_TYPES(wda_types)
