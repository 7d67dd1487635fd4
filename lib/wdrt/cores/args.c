// SPDX-License-Identifier: MIT
/* What a kernel can ask about itself. */
#include "cores.h"

unsigned int wda_core_x(struct wda_core *self)
{
	return self->part->core->x;
}

unsigned int wda_core_y(struct wda_core *self)
{
	return self->part->core->y;
}

uint64_t wda_arg(struct wda_core *self, unsigned int index)
{
	if (index >= self->args->nr_own)
		MISTAKE(self, "reads argument %lu, and has only %lu", index, self->args->nr_own);
	return self->args->own[index];
}

uint64_t wda_common_arg(struct wda_core *self, unsigned int index)
{
	if (index >= self->args->nr_common)
		MISTAKE(self, "reads common argument %lu, and has only %lu", index,
			self->args->nr_common);
	return self->args->common[index];
}
