/* SPDX-License-Identifier: MIT */
/* Declares the kernels that the rows about traces and graphs launch. */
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

/* Its arguments are a graph node's function, and that function's two arguments. */
void run_node(struct wda_core *core);

#endif /* LAUNCHES_H */
