/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Declares the memory and the inputs of the engine's fuzzer. */
#ifndef SANDBOX_H
#define SANDBOX_H

#include "../../engine/support/rig.h"
#include "../support/fuzz.h"

#define BASE		0x10000000ULL
#define CONTEXT_SLOTS	4

/* All but the last two are neighbours, from BASE on. */
enum { CODE, CONTEXTS, DATA, LAST_DATA = DATA + 3, LOWEST, HIGHEST, FRAMES };

/* sandbox.c */
extern u8 *memory;	/* every frame, as the process sees it */

void sandbox_reset(void);
void sandbox_protect(size_t frame, int protection);
u64 address_of(size_t frame);
u8 *sandbox_byte(u64 address, bool write);

/* invent.c */
struct wda_descriptor any_descriptor(void);
void invent_code(void);
void invent_data(void);

#endif /* SANDBOX_H */
