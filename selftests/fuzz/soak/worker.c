// SPDX-License-Identifier: MIT
/* A worker's rounds, and what must hold after each whatever its kind. */
#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "soak.h"

uint8_t *arena, *shadow;
static const uint8_t *text;

const struct work_kind works[WORKS] = {
	[JOBS] = { "batches of jobs", run_jobs },
	[CODEC] = { "deflate and inflate", run_codec },
	[CANCEL] = { "cancelled jobs", run_cancel },
	[THREADS] = { "threads", run_threads },
	[PROGRAM] = { "programs", run_program },
	[GRAPH] = { "graphs", run_graph },
};

/* Both begin as huge pages, since a debug kernel takes long over each fault. */
void memory_set_up(void)
{
	uint8_t *room = untouched(2 * ARENA_SIZE + HUGE_PAGE);

	arena = room + -(uintptr_t)room % HUGE_PAGE;
	shadow = arena + ARENA_SIZE;
	MUST(!madvise(arena, 2 * ARENA_SIZE, MADV_HUGEPAGE));
	text = text_bytes(MAX_LEN, random());
}

static void compare(size_t at, size_t len, const char *what)
{
	if (!memcmp(arena + at, shadow + at, len))
		return;
	while (at < ARENA_SIZE - 1 && arena[at] == shadow[at])
		at++;
	fail("%s: byte %#zx of the arena is %#x and not %#x", what, at, arena[at], shadow[at]);
}

/* The two parts are in different halves. */
static void choose_memory(struct round *round)
{
	size_t half = ARENA_SIZE / 2;

	round->len = 64 + below((MAX_LEN - 64) >> below(6));
	round->to = below(2) * half + below(half - MAX_LEN);
	round->from = (round->to < half ? half : 0) + below(half - MAX_LEN);
	round->self->at[0] = round->from;
	round->self->at[1] = round->to;

	/* Now and then, pages that have never been touched. */
	if (!below(8)) {
		size_t at = round->to & ~(PAGE - 1), len = round->len & ~(PAGE - 1);

		MUST(!madvise(arena + at, len, MADV_DONTNEED));
		memset(shadow + at, 0, len);
	}
}

/* The queue lasts through many rounds, and through outages. */
static int choose_queue(struct round *round, enum device device)
{
	if (round->queue && !strcmp(round->device, board->devices[device].name) && below(32))
		return 0;
	if (round->queue)
		wda_close(round->queue);
	memcpy(round->device, board->devices[device].name, sizeof(round->device));
	round->queue = wda_open(round->device, below(4) ? WDA_OPEN_SLEEP : 0);
	return round->queue ? 0 : -errno;
}

static void run_round(struct round *round, enum device device, enum work kind)
{
	long outages = board->devices[device].outages;
	int err;

	choose_memory(round);
	err = choose_queue(round, device) ?: works[kind].run(round);
	round->self->busy = false;
	if (!err) {
		compare(round->to, round->len, "a wrong result");
		board->devices[device].right[kind]++;
		return;
	}
	if (err != -ENODEV && err != -EIO)
		fail("%s, which no outage should give: %s", strerror(-err), wda_last_error());
	if (outages % 2 == 0 && outages == board->devices[device].outages)
		fail("%s, and no outage explains it: %s", strerror(-err), wda_last_error());
	memcpy(arena + round->to, shadow + round->to, round->len);
	board->devices[device].cut_short++;
	while (board->devices[device].outages % 2)
		usleep(100000);
}

void work(struct process *self)
{
	struct round round = { .self = self };

	/* Or the software device and the disturbers would get a thirtieth of a CPU each. */
	MUST(nice(10) != -1);
	for (size_t at = 0; at < 2 * ARENA_SIZE; at += MAX_LEN)
		memcpy(arena + at, text, MAX_LEN);
	MUST(!madvise(shadow, ARENA_SIZE, MADV_DONTFORK));
	self->device = (int)below(DEVICES);
	while (!board->ending) {
		if (!below(16))
			self->device = (int)below(DEVICES);
		board->rounds++;
		board->latest = seconds();
		/* A program or a graph costs as much as many of the others. */
		begin_round(self, (int)below(below(2) ? WORKS : PROGRAM));
		run_round(&round, self->device, self->doing);
		compare(below(ARENA_SIZE - MAX_LEN), MAX_LEN, "a lost, late or stray write");
	}
	compare(0, ARENA_SIZE, "a lost, late or stray write");
	exit(0);
}
