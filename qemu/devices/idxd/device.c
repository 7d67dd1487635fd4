// SPDX-License-Identifier: GPL-2.0-or-later
/* Defines the QEMU device types "intel-dsa" and "intel-iaa". */
#include "model.h"

#include "hw/i386/portal.h"
#include "qapi/error.h"
#include "qemu/main-loop.h"

#define BAR_TYPE	(PCI_BASE_ADDRESS_SPACE_MEMORY | PCI_BASE_ADDRESS_MEM_TYPE_64 | \
			 PCI_BASE_ADDRESS_MEM_PREFETCH)

struct idxd_class {
	struct sva_class sva;
	const struct idxd_kind *kind;
};

static const struct idxd_kind dsa = {
	.device_id = IDXD_PCI_DSA,
	.capabilities = IDXD_GENCAP_OVERLAP | IDXD_GENCAP_CACHE_MEMORY | IDXD_GENCAP_CACHE_FLUSH,
	.batch_bits = IDXD_BATCH_BITS,
	.record_size = sizeof(struct dsa_completion_record),
	.operations = {
		[DSA_OPCODE_NOOP] = &idxd_noop,
		[DSA_OPCODE_BATCH] = &idxd_batch,
		[DSA_OPCODE_DRAIN] = &idxd_noop,
		[DSA_OPCODE_MEMMOVE] = &idxd_move,
		[DSA_OPCODE_MEMFILL] = &idxd_fill,
		[DSA_OPCODE_COMPARE] = &idxd_compare,
		[DSA_OPCODE_COMPVAL] = &idxd_compare_pattern,
		[DSA_OPCODE_CR_DELTA] = &idxd_create_delta,
		[DSA_OPCODE_AP_DELTA] = &idxd_apply_delta,
		[DSA_OPCODE_DUALCAST] = &idxd_dualcast,
		[DSA_OPCODE_CRCGEN] = &idxd_crc,
		[DSA_OPCODE_COPY_CRC] = &idxd_copy_crc,
		[DSA_OPCODE_DIF_CHECK] = &idxd_dif_check,
		[DSA_OPCODE_DIF_INS] = &idxd_dif_insert,
		[DSA_OPCODE_DIF_STRP] = &idxd_dif_strip,
		[DSA_OPCODE_DIF_UPDT] = &idxd_dif_update,
		[DSA_OPCODE_CFLUSH] = &idxd_flush,
	},
};

static const struct idxd_kind iaa = {
	.device_id = IDXD_PCI_IAA,
	.capabilities = IDXD_GENCAP_CACHE_MEMORY,
	.record_size = sizeof(struct iax_completion_record),
	/* iaa_crypto gives up for good after a million polls, which a busy host could let pass. */
	.starts_in_store = true,
	.operations = {
		[IAX_OPCODE_NOOP] = &idxd_noop,
		[IAX_OPCODE_DRAIN] = &idxd_noop,
		[IAX_OPCODE_DECOMPRESS] = &idxd_decompress,
		[IAX_OPCODE_COMPRESS] = &idxd_compress,
	},
};

/* An ordinary access to a portal does nothing. */
static uint64_t read_portal(void *opaque, hwaddr offset, unsigned int size)
{
	return UINT64_MAX;
}

static void write_portal(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
}

static const MemoryRegionOps portal_ops = {
	.read = read_portal,
	.write = write_portal,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 1, .max_access_size = 8 },
};

static void idxd_realize(PCIDevice *pci, Error **errp)
{
	struct idxd *idxd = IDXD(pci);

	if (!sva_device_realize(&idxd->sva, IDXD_VECTORS, errp))
		return;
	idxd->kind = OBJECT_GET_CLASS(struct idxd_class, pci, TYPE_IDXD)->kind;
	for (int i = 0; i < IDXD_WQS; i++)
		QTAILQ_INIT(&idxd->wqs[i].entries);
	idxd_engines_init(idxd);
	memory_region_init_io(&idxd->registers, OBJECT(idxd), &idxd_register_ops, idxd,
			      "idxd-registers", IDXD_REGS_SIZE);
	memory_region_init_io(&idxd->portals, OBJECT(idxd), &portal_ops, idxd, "idxd-portals",
			      IDXD_WQS * IDXD_PORTAL_STRIDE);
	pci_register_bar(pci, IDXD_BAR_REGS, BAR_TYPE, &idxd->registers);
	pci_register_bar(pci, IDXD_BAR_PORTALS, BAR_TYPE, &idxd->portals);
}

static void idxd_reset(struct sva_device *sva)
{
	struct idxd *idxd = IDXD(sva);

	idxd_clear_configuration(idxd);
	idxd->intcause = 0;
	idxd->command_status = 0;
}

static void idxd_exit(PCIDevice *pci)
{
	struct idxd *idxd = IDXD(pci);

	idxd_reset(&idxd->sva);
	qemu_bh_delete(idxd->turns);
	sva_device_exit(&idxd->sva);
}

static bool get_halted(Object *object, Error **errp)
{
	return IDXD(object)->state == IDXD_HALTED;
}

/* Does what a fatal error inside the device would. */
static void set_halted(Object *object, bool halted, Error **errp)
{
	struct idxd *idxd = IDXD(object);

	if (!halted || !qdev_is_realized(DEVICE(object))) {
		error_setg(errp, "only a running device can halt, and only its reset ends that");
		return;
	}
	idxd_abort_all(idxd);
	idxd->state = IDXD_HALTED;
	if (idxd->genctrl & IDXD_GENCTRL_HALT_INTERRUPT)
		idxd_raise(idxd, IDXD_INTCAUSE_HALT);
}

static void idxd_class_init(ObjectClass *class, const void *data)
{
	struct idxd_class *idxd = OBJECT_CLASS_CHECK(struct idxd_class, class, TYPE_IDXD);
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	idxd->kind = data;
	idxd->sva.reset = idxd_reset;
	/* Without it, Linux gives the kernel no dedicated queue. */
	idxd->sva.privileged_mode = true;
	pci->realize = idxd_realize;
	pci->exit = idxd_exit;
	pci->vendor_id = PCI_VENDOR_ID_INTEL;
	pci->device_id = idxd->kind->device_id;
	pci->class_id = PCI_CLASS_SYSTEM_OTHER;
	X86_PORTAL_CLASS(class)->store = idxd_portal_store;
	object_class_property_add_bool(class, "halted", get_halted, set_halted);
}

static const InterfaceInfo idxd_interfaces[] = {
	{ TYPE_X86_PORTAL },
	{ }
};

static const TypeInfo idxd_types[] = {
	{
		.name = TYPE_IDXD,
		.parent = TYPE_SVA_DEVICE,
		.abstract = true,
		.instance_size = sizeof(struct idxd),
		.class_size = sizeof(struct idxd_class),
		.interfaces = idxd_interfaces,
	}, {
		.name = "intel-dsa",
		.parent = TYPE_IDXD,
		.class_init = idxd_class_init,
		.class_data = &dsa,
	}, {
		.name = "intel-iaa",
		.parent = TYPE_IDXD,
		.class_init = idxd_class_init,
		.class_data = &iaa,
	},
};

DEFINE_TYPES(idxd_types)
