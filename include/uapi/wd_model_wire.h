/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * Defines the messages between QEMU's wd-remote device and a model in another process.
 * See Documentation/devices/model-protocol.md.
 */
#ifndef _UAPI_WD_MODEL_WIRE_H
#define _UAPI_WD_MODEL_WIRE_H

#include <linux/types.h>

#define WD_WIRE_VERSION		1
#define WD_WIRE_FD_VARIABLE	"WD_MODEL_FD"

#define WD_MODEL_PORTS		64
#define WD_MODEL_MAX_ACCESS	65536		/* bytes */
#define WD_MODEL_MAX_VECTORS	128
#define WD_MODEL_NO_PASID	0xffffffffU	/* the address is from the kernel's DMA API */

enum wd_wire_type {
	/* From the model */
	WD_WIRE_HELLO = 1,
	WD_WIRE_ANSWER = 2,
	WD_WIRE_READ = 3,
	WD_WIRE_WRITE = 4,
	WD_WIRE_CANCEL = 5,
	WD_WIRE_INTERRUPT = 6,
	WD_WIRE_PAUSE = 7,

	/* From QEMU */
	WD_WIRE_WELCOME = 0x81,
	WD_WIRE_REG_READ = 0x82,
	WD_WIRE_REG_WRITE = 0x83,
	WD_WIRE_RESET = 0x84,
	WD_WIRE_DONE = 0x85,
	WD_WIRE_DRAINED = 0x86,
	WD_WIRE_REFUSED = 0x87,
};

/* Begins each packet, in the host's byte order. A field that the type does not use is 0. */
struct wd_wire_header {
	__u16 type;
	__u16 index;
	__u32 tag;
	__u32 pasid;
	__u32 size;
	__u64 address;
	__u64 value;
};

/* The data of WD_WIRE_HELLO. A later version may add to it. */
struct wd_wire_hello {
	__u16 vendor_id;
	__u16 device_id;
	__u32 vectors;
	__u64 registers_size;
};

#ifndef __cplusplus
_Static_assert(sizeof(struct wd_wire_header) == 32, "the header's layout");
_Static_assert(sizeof(struct wd_wire_hello) == 16, "the hello's layout");
#endif

#endif /* _UAPI_WD_MODEL_WIRE_H */
