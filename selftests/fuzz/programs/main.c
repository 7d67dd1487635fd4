// SPDX-License-Identifier: MIT
/*
 * Any sequence of calls on programs and graphs, on the CPU, which runs the same
 * runtime as a device. Each must give a result or a clear error, and must return.
 */
#include "../../../lib/wda/queue/queue.h"
#include "programs.h"

const unsigned int nr_goals = GOALS;

static struct block {
	struct block *next;
	uint64_t data[];
} *blocks;

void *scratch(size_t size)
{
	struct block *block = calloc(1, sizeof(*block) + size);

	MUST(block);
	block->next = blocks;
	blocks = block;
	return block->data;
}

long checked(long result)
{
	static const int known[] = {
		EINVAL, EBUSY, ENOSPC, ENOMEM, EMFILE, EEXIST, ENOENT, ENOTCONN, EMSGSIZE, EAGAIN,
		ETIMEDOUT, EDEADLK, ECANCELED, EFAULT, EBADMSG, ENODATA, E2BIG,
	};
	bool is_known = false;

	if (result >= 0)
		return result;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		is_known |= result == -known[i];
	errno = (int)-result;
	MUST(is_known && strlen(wda_last_error()) > strlen("too short"));
	MUST(!strstr(wda_last_error(), "(null)"));
	if (result == -ENOSPC)
		reach(NO_ROOM);
	wda_fail(0, "%s", "");
	return result;
}

void *checked_handle(void *handle)
{
	MUST(handle || checked(-errno));
	return handle;
}

void fuzz_set_up(void)
{
}

void fuzz_one(void)
{
	static void (*const parts[])(void) = { fuzz_grid, fuzz_grid, fuzz_graph, fuzz_pipeline };

	parts[pick(ARRAY_SIZE(parts))]();
	for (struct block *next; blocks; blocks = next) {
		next = blocks->next;
		free(blocks);
	}
}
