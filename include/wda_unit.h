/* SPDX-License-Identifier: MIT */
/*
 * What wdcc's output and libwda share; programs have no need of it.
 * Documentation/internals/units.md is the specification.
 *
 * Link: -lwda
 * See also: wdcc(1)
 */
#ifndef WDA_UNIT_H
#define WDA_UNIT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WDA_FRAME_INTEGERS	6
#define WDA_FRAME_VECTORS	8
#define WDA_FRAME_STACK_ALIGN	64

/*
 * A call's arguments, and then its results, where x86-64 would have them. Up to
 * @stack it is the register save area of a va_list.
 */
struct wda_frame {
	uint64_t integer[WDA_FRAME_INTEGERS];	/* rdi to r9; then rax and rdx */
	union {
		double d;
		float f[4];
		uint64_t bits[2];
	} vector[WDA_FRAME_VECTORS];		/* xmm0 to xmm7; then xmm0 and xmm1 */
	void *stack;
	uint64_t stack_size;			/* 0 from the CPU, which cannot know */
};

/* Device code finds these at gp. */
struct wda_services {
	void (*call)(struct wda_frame *frame, const void *address);
	void *(*thread_local_address)(uint64_t slot);
	uint64_t reserved[6];
};

/* At the entry point of a unit's image. Both kinds of offset count from here. */
struct wda_head {
	int64_t imports;	/* to an array of the CPU's addresses */
	int32_t entry_points[];	/* to a void (struct wda_frame *) for each function */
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
	const void *image;	/* an ELF file that runs where it lies */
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
 * wda_unit_register - what the code that wdcc makes calls in libwda
 *
 * Programs do not call these. The header has the structs, and units.md in WarpDrive's
 * documentation specifies them.
 */

/* A source file's constructor and destructor call these, to say what code it has for the device. */
void wda_unit_register(struct wda_unit *unit);
void wda_unit_unregister(struct wda_unit *unit);

/* A kernel's first instructions jump here, with its struct wda_function in r11. */
void wda_unit_enter(void);

#ifdef __cplusplus
}
#endif

#endif /* WDA_UNIT_H */
