/* SPDX-License-Identifier: MIT */
/*
 * This is the interface between libwda and the code that wdcc makes. Programs do not need it.
 * Documentation/internals/units.md is the specification.
 */
#ifndef WDA_UNIT_H
#define WDA_UNIT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The device's runtime is built with WDRT_BESIDE_, and the name of the CPU that it serves. */
#if defined(__aarch64__) || defined(WDRT_BESIDE_aarch64)
#define WDA_FRAME_ARM64		1
#define WDA_FRAME_INTEGERS	8
#else
#define WDA_FRAME_INTEGERS	6
#endif
#define WDA_FRAME_VECTORS	8
#define WDA_FRAME_STACK_ALIGN	64

/*
 * A call's arguments, and then its results, where the CPU would have them. Up to
 * @stack it is the register save area of a va_list.
 */
struct wda_frame {
	uint64_t integer[WDA_FRAME_INTEGERS];	/* rdi to r9, then rax and rdx; or x0 to x7 */
	union {
		double d;
		float f[4];
		uint64_t bits[2];
	} vector[WDA_FRAME_VECTORS];		/* xmm0 to xmm7, or v0 to v7 */
	void *stack;
	uint64_t stack_size;			/* 0 from the CPU, which cannot know */
#ifdef WDA_FRAME_ARM64
	void *result;				/* x8: where a large result goes */
	uint64_t reserved;
#endif
};

/* Device code finds these at gp. */
struct wda_services {
	void (*call)(struct wda_frame *frame, const void *address);
	void *(*thread_local_address)(uint64_t slot);
	uint64_t reserved[6];
};

/* This is at the ELF entry address of a unit's image. Both kinds of offset count from here. */
struct wda_head {
	int64_t imports;	/* to an array of the CPU's addresses */
	int32_t entry_points[];	/* to each function's entry point, a void (struct wda_frame *) */
};

/* In wda_function.flags: it calls nothing outside its unit. */
#define WDA_FUNCTION_CLOSED	0x1

struct wda_function {
	const void *address;	/* what a pointer to it holds */
	const void *cpu;	/* its code for the CPU */
	uint64_t flags;
};

/* In wda_unit.flags: a program's own entry point of the same function goes first. */
#define WDA_UNIT_RUNTIME	0x1

/* The device's side of one source file. */
struct wda_unit {
	uint32_t size;		/* of this struct */
	uint32_t flags;
	const void *image;	/* an ELF file that runs in place */
	const struct wda_function *functions;
	uint32_t nr_functions;
	uint32_t nr_thread_locals;
	/* Stores the calling thread's address of each thread-local variable. */
	void (*locate)(void **addresses);

	/* libwda sets these. */
	uint64_t first_slot;
	void *library[2];
};

/**
 * DOC: Notes
 * Only the code that wdcc(1) makes uses these calls. The header has the structs, and
 * internals/units.md in WarpDrive's documentation specifies them.
 */

/**
 * wda_unit_register() - tell libwda about a source file's device code, from its constructor
 * @unit: the file's unit
 */
void wda_unit_register(struct wda_unit *unit);

/**
 * wda_unit_unregister() - undo wda_unit_register(), from a source file's destructor
 * @unit: the file's unit
 */
void wda_unit_unregister(struct wda_unit *unit);

/**
 * wda_unit_enter() - run a kernel that the CPU has called
 *
 * The kernel's first instructions jump here, with its struct wda_function in r11 on x86-64,
 * and in x17 on arm64.
 */
void wda_unit_enter(void);

#ifdef __cplusplus
}
#endif

#endif /* WDA_UNIT_H */
