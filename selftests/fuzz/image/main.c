// SPDX-License-Identifier: MIT
/*
 * What reads images. An image is code of the program's own, as trusted as the
 * CPU's, so none here is malformed. What does vary is the units that come and go,
 * the addresses that are asked about, libm's code, and the file that the linker made.
 */
#include "image.h"

const unsigned int nr_goals = GOALS;

void fuzz_set_up(void)
{
	units_set_up();
	graph_set_up();
}

void fuzz_one(void)
{
	static void (*const parts[])(void) = { fuzz_units, fuzz_unfuse, fuzz_graph };

	parts[pick(ARRAY_SIZE(parts))]();
}
