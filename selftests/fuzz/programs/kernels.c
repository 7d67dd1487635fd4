// SPDX-License-Identifier: MIT
/* A kernel that makes any calls, from a script, and writes all the memory that they give it. */
#include "programs.h"

#define STEPS	8

enum action {
	PRODUCE, CONSUME, PUSH, POP, SET, ADD, MULTICAST_SEMAPHORE, WAIT, WAIT_MIN, READ_CORE,
	WRITE_CORE, MULTICAST, READ_PAGE, WRITE_PAGE, READ_ARGS, YIELD, ACTIONS
};

struct script {
	size_t count;
	struct step {
		enum action action;
		uint32_t index, amount;
		struct wda_range range;
		struct wda_buffer *buffer;
		size_t len;		/* of a copy between cores */
		bool misplaced;
	} steps[STEPS];
};

static uint32_t mostly_below(size_t limit)
{
	return rarely(32) ? PICK(limit, 16, 32, 256, INT32_MAX, UINT32_MAX) : pick(limit);
}

struct wda_range any_range(void)
{
	struct wda_range range = { .x = mostly_below(2) };

	range.y = mostly_below(2);
	range.width = 1 + mostly_below(2);
	range.height = 1 + mostly_below(2);
	return range;
}

struct script *invent_script(struct wda_buffer *banked, struct wda_buffer *fast)
{
	struct script *script = scratch(sizeof(*script));

	script->count = pick(STEPS + 1);
	for (struct step *step = script->steps; step < script->steps + script->count; step++) {
		step->action = pick(ACTIONS);
		step->index = mostly_below(CBS);
		step->amount = mostly_below(3);
		step->range = any_range();
		step->buffer = rarely(32) ? NULL : rarely(8) ? banked : fast;
		step->len = rarely(32) ? PICK(-1, GIB) : pick(SHARED_PAGE + 1);
		step->misplaced = rarely(32);
	}
	return script;
}

static void use_other_cores(struct wda_core *core, const struct step *step)
{
	uint8_t own[SHARED_PAGE] = { 0 };
	uint8_t *place = step->misplaced ? own : wda_shard(core, step->buffer);

	if (step->action == READ_CORE)
		wda_core_read(core, own, step->range.x, step->range.y, place, step->len);
	else if (step->action == WRITE_CORE)
		wda_core_write(core, step->range.x, step->range.y, place, own, step->len);
	else
		wda_core_multicast(core, &step->range, place, place + step->amount % 2, step->len);
}

static void run_step(struct wda_core *core, const struct step *step)
{
	uint32_t index = step->index, amount = step->amount;
	uint8_t page[SHARED_PAGE] = { 0 }, *pages;

	switch (step->action) {
	case PRODUCE:
		pages = wda_cb_reserve(core, index, amount);
		memset(pages, 0xcb, amount * CB_PAGE(index % CBS));
		wda_cb_push(core, index, amount);
		break;
	case CONSUME:
		wda_cb_wait(core, index, amount);
		wda_cb_pop(core, index, amount);
		break;
	case PUSH:
		wda_cb_push(core, index, amount);
		break;
	case POP:
		wda_cb_pop(core, index, amount);
		break;
	case SET:
		wda_semaphore_set(core, index, step->range.x, step->range.y, amount);
		break;
	case ADD:
		wda_semaphore_add(core, index, step->range.x, step->range.y, (int32_t)(amount - 1));
		break;
	case MULTICAST_SEMAPHORE:
		wda_semaphore_multicast(core, index, step->misplaced ? NULL : &step->range, amount);
		break;
	case WAIT:
		wda_semaphore_wait(core, index, amount);
		break;
	case WAIT_MIN:
		wda_semaphore_wait_min(core, index, amount);
		break;
	case READ_PAGE:
		wda_page_read(core, page, step->buffer, amount);
		break;
	case WRITE_PAGE:
		wda_page_write(core, step->buffer, amount, page);
		break;
	case READ_ARGS:
		MUST(!index || wda_common_arg(core, index) == index);
		MUST(wda_arg(core, amount) == wda_core_x(core) + 16 * wda_core_y(core) + amount);
		break;
	case YIELD:
		wda_yield(core);
		break;
	default:
		use_other_cores(core, step);
	}
}

void run_script(struct wda_core *core)
{
	const struct script *script = (void *)(uintptr_t)wda_common_arg(core, 0);

	for (size_t i = 0; i < script->count; i++)
		run_step(core, &script->steps[i]);
}
