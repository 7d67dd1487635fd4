/* SPDX-License-Identifier: MIT */
#ifndef LAUNCHES_H
#define LAUNCHES_H

#include <wda.h>

/* Each launch changes the result, and so does their order. */
static inline uint64_t fold(uint64_t sum, uint64_t term)
{
	return sum * 31 + term;
}

/* Its arguments are a buffer that holds a sum, and a term. */
void fold_term(struct wda_core *core);

/* Its arguments are a node's function, and the two that this takes. */
void fire_node(struct wda_core *core);

#endif /* LAUNCHES_H */
