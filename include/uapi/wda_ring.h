/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * Defines the memory that a program and a WDA device share. Documentation/devices/wda.md is the
 * specification. Reserved fields are zero. A device refuses a descriptor in which they are not,
 * and a program ignores them in what the device writes.
 */
#ifndef _UAPI_WDA_RING_H
#define _UAPI_WDA_RING_H

#include "warpdrive.h"

/* The sysfs attribute "api". */
#define WDA_API			"wda-1"

#define WDA_RING_ENTRIES	128
#define WDA_STREAMS_PER_QUEUE	16
#define WDA_SHA256_SIZE		32
#define WDA_FLUSH_ROOM		32	/* the least dst_len with WDA_F_FLUSH */

enum wda_op {
	WDA_OP_NOP = 0,
	WDA_OP_COPY = 1,
	WDA_OP_FILL = 2,
	WDA_OP_COMPARE = 3,
	WDA_OP_CRC32 = 4,
	WDA_OP_SHA256 = 5,
	WDA_OP_DEFLATE = 6,
	WDA_OP_INFLATE = 7,
	WDA_OP_RUN = 8,
	WDA_OP_WAIT = 9,
	WDA_OP_WAKE = 10,
};

/* Flags of a descriptor */
#define WDA_F_FIRST		0x0001	/* begins a stream */
#define WDA_F_LAST		0x0002	/* holds the end of the stream's input */
#define WDA_F_FLUSH		0x0004	/* deflate: output all input so far */
#define WDA_F_CONTINUE		0x0008	/* continues a stream whose last job ended early */
#define WDA_F_CRC32		0x0010	/* with FIRST: keep a CRC of the plain bytes */
#define WDA_F_BLOCKS		0x0020	/* inflate, with FIRST: say where the block began */
#define WDA_F_HOLD		0x8000	/* at a fault, wait for the program's answer */

struct wda_descriptor {
	__u8 op;
	__u8 level;
	__u16 flags;
	__u32 stream;
	__u64 tag;
	__u64 src;
	__u64 src_len;
	__u64 dst;
	__u64 dst_len;
	__u64 arg;
	__u32 reserved;
	__u32 sq_tail;		/* the inline tail: a copy of wda_control.sq_tail, or always 0 */
};

enum wda_status {
	WDA_OK = 0,
	WDA_FAULT = 1,
	WDA_OUTPUT_FULL = 2,
	WDA_CORRUPT = 3,
	WDA_TRUNCATED = 4,
	WDA_BAD_OP = 5,
	WDA_BAD_FIELD = 6,
	WDA_OVERLAP = 7,
	WDA_BAD_STREAM = 8,
	WDA_CANCELLED = 9,
	WDA_ILLEGAL = 10,
	WDA_BREAKPOINT = 11,
	WDA_MISALIGNED = 12,
	WDA_BAD_DIVISION = 13,
	WDA_STACK_OVERFLOW = 14,
	WDA_TIMED_OUT = 15,
	/* Only libwda reports the following statuses. A device never does. */
	WDA_PENDING = 0x100,
	WDA_NO_DEVICE = 0x101,
	WDA_FORKED = 0x102,
	WDA_NO_MEMORY = 0x103,
	WDA_HUNG = 0x104,
};

/* Flags of a completion */
#define WDA_C_END		0x0001	/* the compressed stream is complete */
#define WDA_C_WRITE		0x0002	/* the fault was on a write */
#define WDA_C_HELD		0x0004	/* the job is not over, and waits for an answer */

struct wda_completion {
	__u64 tag;
	__u16 status;
	__u16 flags;
	__u32 cq_tail;		/* the inline tail: a copy of wda_control.cq_tail */
	__u64 consumed;
	__u64 produced;
	__u64 result;
	__u64 fault_address;
	__u64 reserved1[2];
};

/* The state of a hash between two jobs. The last length % 64 bytes of input are in tail. */
struct wda_sha256_state {
	__u32 hash[8];
	__u64 length;
	__u8 tail[64];
};

/* In wda_context.mode */
#define WDA_MODE_TRAP_DIVISION	0x1	/* an integer division with no result ends the job */
#define WDA_MODE_KEEP_NANS	0x2	/* NaNs are made and passed on as on x86 */
#define WDA_MODE_ARM64		0x4	/* arithmetic gives what it gives on arm64 */

/* WDA's own instructions, in RISC-V's custom-0 */
#define WDA_INSN_JOB		0x0000000b	/* runs the descriptor in a0 to a7 */
#define WDA_INSN_STACK		0x0000100b	/* stack_base = rs1, stack_size = rs2 */

/* A thread's state while the device is not running it. It must not cross a 4 KiB boundary. */
struct wda_context {
	__u64 x[32];
	__u64 f[32];
	__u64 pc;
	__u64 stack_base;
	__u64 stack_size;	/* 0 for no check */
	__u64 instructions;	/* the device adds to this */
	__u32 fcsr;
	__u32 mode;
	__u64 reserved[3];
};

enum wda_queue_state {
	WDA_QUEUE_STOPPED = 0,
	WDA_QUEUE_AWAKE = 1,	/* the device polls the ring, and needs no doorbell */
	WDA_QUEUE_ASLEEP = 2,	/* it needs the doorbell */
	WDA_QUEUE_BROKEN = 3,	/* an index was impossible; stop and start again */
	WDA_QUEUE_GONE = 4,	/* the device was removed */
	WDA_QUEUE_HUNG = 5,	/* the device hung on it, and was reset */
};

enum wda_answer {
	WDA_ANSWER_NONE = 0,
	WDA_ANSWER_RESUME = 1,
	WDA_ANSWER_GIVE_UP = 2,
};

/* A store to the MMIO region rings the doorbell. Otherwise only the ioctl does. */
#define WDA_FEATURE_MMIO_DOORBELL	0x1

/* Fields that change at different times have a cache line each. */
struct wda_control {
	/* The program writes these. */
	__u32 sq_tail;
	__u32 reserved0[15];
	__u32 cq_head;
	__u32 answer;
	__u32 nudges;		/* changing this makes a waiting job check its word again */
	__u32 reserved1[13];

	/* The device writes these. */
	__u32 cq_tail;
	__u32 sq_head;
	__u32 reserved2[14];
	__u32 state;
	__u32 worker_cpu;	/* one more than the CPU that serves the queue, or 0 */
	__u32 features;
	__u32 workers;
	__u32 reserved3[12];

	/* The driver sets this to ask for an interrupt, and the device or the program clears it. */
	__u32 notify;
	__u32 reserved4[959];
};

/* The DUS region */
struct wda_rings {
	struct wda_control control;
	struct wda_descriptor sq[WDA_RING_ENTRIES];
	struct wda_completion cq[WDA_RING_ENTRIES];
};

/**
 * struct wda_stream_open - give a queue a context for one compressed stream
 * @size: sizeof(struct wda_stream_open)
 * @op: WDA_OP_DEFLATE or WDA_OP_INFLATE
 * @stream: on return, the number to put in descriptors; never 0
 * @reserved: 0
 */
struct wda_stream_open {
	__u32 size;
	__u32 op;
	__u32 stream;
	__u32 reserved;
};

/**
 * struct wda_stream_close - free a stream's context
 * @size: sizeof(struct wda_stream_close)
 * @stream: from WDA_IOC_STREAM_OPEN
 */
struct wda_stream_close {
	__u32 size;
	__u32 stream;
};

/**
 * struct wda_cancel - end a job early
 * @size: sizeof(struct wda_cancel)
 * @reserved: 0
 * @tag: the job's
 */
struct wda_cancel {
	__u32 size;
	__u32 reserved;
	__u64 tag;
};

#define WDA_IOC_DOORBELL	_IO(WD_IOCTL_TYPE, WD_IOCTL_DRIVER_BASE + 0)
#define WDA_IOC_STREAM_OPEN	_IO(WD_IOCTL_TYPE, WD_IOCTL_DRIVER_BASE + 1)
#define WDA_IOC_STREAM_CLOSE	_IO(WD_IOCTL_TYPE, WD_IOCTL_DRIVER_BASE + 2)
#define WDA_IOC_CANCEL		_IO(WD_IOCTL_TYPE, WD_IOCTL_DRIVER_BASE + 3)

#ifndef __cplusplus
_Static_assert(sizeof(struct wda_descriptor) == 64, "descriptor layout");
_Static_assert(sizeof(struct wda_completion) == 64, "completion layout");
_Static_assert(sizeof(struct wda_sha256_state) == 104, "hash state layout");
_Static_assert(sizeof(struct wda_context) == 576, "context layout");
_Static_assert(sizeof(struct wda_control) == 4096, "control page layout");
_Static_assert(sizeof(struct wda_rings) == 20480, "DUS layout");
#endif

#endif /* _UAPI_WDA_RING_H */
