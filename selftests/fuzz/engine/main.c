// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The engine, driven by two programs and the system at once. One program keeps the
 * rules of the rings, and must get exactly one completion for each job. The other
 * writes anything anywhere in them, and must spoil only its own queue.
 */
#include <sys/mman.h>
#include <zlib.h>

#include "sandbox.h"

#define MAX_JOBS	512
#define PATIENCE	2000	/* turns */

/* The first goals are the statuses. */
enum {
	BROKE_A_RING = WDA_TIMED_OUT + 1, HELD_A_JOB, FILLED_A_RING, ENDED_A_STREAM,
	WOKE_A_JOB, NUDGED_A_JOB, A_THREAD_RAN_A_JOB, GOALS
};

const unsigned int nr_goals = GOALS;

static struct rig_queue *const honest = &rig.queues[0], *const hostile = &rig.queues[1];
static struct rig_queue *const lone = &rig.queues[2], *const waker = &rig.queues[3];

/* The honest program's, by tag */
static struct wda_descriptor jobs[MAX_JOBS];
static bool pending[MAX_JOBS];
static size_t nr_jobs, nr_pending;

static struct rig_queue *either(void)
{
	return rarely(3) ? hostile : honest;
}

static void check_completion(const struct wda_descriptor *desc, const struct wda_completion *done)
{
	MUST(done->status <= WDA_TIMED_OUT);
	MUST(all_are(done->reserved1, 0, sizeof(done->reserved1)));
	/* A thread that ends in a job of its own has that job's progress. */
	MUST(desc->op == WDA_OP_RUN ||
	     (done->consumed <= desc->src_len && done->produced <= desc->dst_len));
	MUST(done->status == WDA_FAULT || !done->fault_address);
	MUST(!(done->flags & WDA_C_HELD) || desc->flags & WDA_F_HOLD);
	reach(done->status);
	if (done->flags & WDA_C_END)
		reach(ENDED_A_STREAM);
}

static void submit(void)
{
	struct wda_descriptor desc = any_descriptor();

	for (size_t count = rarely(16) ? WDA_RING_ENTRIES : 1; count; count--) {
		if (nr_jobs == MAX_JOBS || nr_pending == WDA_RING_ENTRIES)
			return;
		desc.tag = nr_jobs++;
		jobs[desc.tag] = desc;
		pending[desc.tag] = true;
		nr_pending++;
		rig_submit(honest, desc);
	}
}

static void harvest(void)
{
	struct wda_control *control = &honest->rings.control;

	MUST(control->state == WDA_QUEUE_AWAKE || control->state == WDA_QUEUE_ASLEEP);
	MUST(control->cq_tail - control->cq_head <= WDA_RING_ENTRIES);
	if (control->cq_tail - control->cq_head == WDA_RING_ENTRIES)
		reach(FILLED_A_RING);
	while (rig_has_completion(honest)) {
		struct wda_completion done = rig_take(honest);

		MUST(done.tag < nr_jobs && pending[done.tag]);
		check_completion(&jobs[done.tag], &done);
		if (done.flags & WDA_C_HELD) {
			reach(HELD_A_JOB);
			control->answer = PICK(WDA_ANSWER_GIVE_UP, WDA_ANSWER_RESUME,
					       WDA_ANSWER_NONE);
		} else {
			pending[done.tag] = false;
			nr_pending--;
		}
		rig_ring(honest);
	}
}

static void scribble(void)
{
	struct wda_control *control = &hostile->rings.control;
	u32 next = control->sq_tail % WDA_RING_ENTRIES;
	u32 *word = (u32 *)PICK((uintptr_t)&control->sq_tail, (uintptr_t)&control->cq_head,
				(uintptr_t)&control->answer, (uintptr_t)&control->nudges,
				(uintptr_t)&control->notify, (uintptr_t)control + 4 * pick(64),
				(uintptr_t)&hostile->rings.sq[next].sq_tail);

	if (rarely(2))
		rig_submit(hostile, any_descriptor());
	else if (rarely(4))
		hostile->rings.sq[(control->sq_tail - pick(4)) % WDA_RING_ENTRIES] =
			any_descriptor();
	else
		*word = rarely(8) ? take(4) : *word + PICK(1, 2, -1, 127, 128, 129, -128);
	wde_queue_doorbell(&hostile->engine);
}

static void turn(void)
{
	for (size_t turns = 1 + pick(8); turns; turns--)
		wde_worker_turn(&rig.workers[pick(RIG_WORKERS)]);
	if (hostile->engine.schedule == WDE_STOPPED)
		reach(BROKE_A_RING);
	if (honest->engine.job.call != WDE_CALL_NONE)
		reach(A_THREAD_RAN_A_JOB);
}

static void supply_pages(void)
{
	for (int i = 0; i < RIG_QUEUES; i++)
		if (rig.queues[i].waiting)
			rig_supply(&rig.queues[i]);
}

static void change_memory(void)
{
	sandbox_protect(pick(FRAMES), PICK(PROT_READ | PROT_WRITE, PROT_READ, PROT_NONE));
}

static void change_word(void)
{
	struct rig_queue *queue = either();

	memory[DATA * PAGE + 4 * pick(2)] = pick(2);
	queue->rings.control.nudges += pick(2);
	rig_ring(queue);
}

static void cancel(void)
{
	size_t tag = nr_jobs - pick(4);

	if (rarely(3))
		wde_queue_cancel(&hostile->engine, 0);
	else if (!wde_queue_cancel(&honest->engine, tag))
		MUST(tag < nr_jobs && pending[tag]);
}

static void open_streams(struct rig_queue *queue)
{
	wde_stream_open(&queue->engine, WDA_OP_DEFLATE);
	wde_stream_open(&queue->engine, WDA_OP_INFLATE);
}

/* What a driver may do. */
static void administer(void)
{
	struct wde_policy policy = { 1 + pick(4096), rarely(4), rarely(4),
		rarely(2) * pick(1 << 20) };

	switch (pick(6)) {
	case 0:
		wde_queue_set_policy(&either()->engine, &policy);
		break;
	case 1:
		wde_queue_stop(&hostile->engine);
		wde_queue_start(&hostile->engine, &rig.space, &hostile->rings);
		break;
	case 2:
		wde_stream_close(&either()->engine, pick(WDA_STREAMS_PER_QUEUE + 2));
		break;
	case 3:
		open_streams(either());
		break;
	default:
		rig.slow_pages = rarely(2);
		rig.busy_cpu = rarely(2);
		rig.fill_limit = pick(3);
	}
}

/* Gives false for a job that takes long, and drops it. */
static bool run_alone(struct wda_descriptor desc, struct wda_completion *done)
{
	int turns = desc.op < WDA_OP_RUN ? PATIENCE : 8;

	for (rig_submit(lone, desc); !rig_has_completion(lone) && turns; turns--) {
		supply_pages();
		wde_worker_turn(&rig.workers[0]);
	}
	MUST(turns || desc.op >= WDA_OP_RUN);
	if (turns)
		*done = rig_take(lone);
	wde_queue_stop(&lone->engine);
	wde_queue_start(&lone->engine, &rig.space, &lone->rings);
	return turns;
}

/* Copies out of a @snapshot of the memory. The job says that it could reach all of this. */
static const u8 *gather(u8 *to, const u8 *snapshot, u64 address, u64 len)
{
	MUST(len <= FRAMES * PAGE);
	for (u64 at = 0, part; at < len; at += part) {
		const u8 *byte = sandbox_byte(address + at, false);

		MUST(byte);
		part = min_t(u64, len - at, PAGE - (address + at) % PAGE);
		memcpy(to + at, snapshot + (byte - memory), part);
	}
	return to;
}

static void excuse(u8 *before, u64 address, u64 len)
{
	for (u64 at = 0, part; at < len && sandbox_byte(address + at, true); at += part) {
		const u8 *byte = sandbox_byte(address + at, true);

		part = min_t(u64, len - at, PAGE - (address + at) % PAGE);
		memcpy(before + (byte - memory), byte, part);
	}
}

static void check_result(const struct wda_descriptor *desc, const struct wda_completion *done,
			 u8 *before)
{
	static u8 src[FRAMES * PAGE], dst[FRAMES * PAGE];
	bool whole = desc->flags & WDA_F_FIRST && desc->flags & WDA_F_LAST && !done->status;
	bool is_codec = desc->op == WDA_OP_DEFLATE || desc->op == WDA_OP_INFLATE;

	gather(src, before, desc->src, done->consumed);
	gather(dst, memory, desc->dst, desc->op == WDA_OP_COMPARE ?
	       done->consumed : done->produced);
	if (desc->op == WDA_OP_COPY || desc->op == WDA_OP_COMPARE)
		MUST(!memcmp(src, dst, done->consumed));
	if (desc->op == WDA_OP_FILL)
		MUST(all_are(dst, (int)desc->arg, done->produced));
	if (desc->op == WDA_OP_CRC32 && !done->status)
		MUST(done->result == crc32(desc->arg, src, desc->src_len));
	if (desc->op == WDA_OP_SHA256 && whole)
		MUST(is_sha256_of(dst, src, desc->src_len));
	if (desc->op == WDA_OP_DEFLATE && whole)
		MUST(zlib_inflates_to(dst, done->produced, src, desc->src_len));
	if (desc->op == WDA_OP_INFLATE && whole)
		MUST(zlib_inflates_to(src, done->consumed, dst, done->produced));

	excuse(before, desc->dst, is_codec ? desc->dst_len : done->produced);
	if (desc->op == WDA_OP_SHA256 && !(desc->flags & WDA_F_LAST))
		excuse(before, desc->arg, sizeof(struct wda_sha256_state));
	MUST(!memcmp(before, memory, FRAMES * PAGE));
}

/* With nothing else running, a job must be right, and write nothing but its output. */
static void check_one_job(void)
{
	static u8 before[FRAMES * PAGE];
	struct wda_descriptor desc = any_descriptor();
	struct wda_completion done;

	if (desc.stream && !lone->engine.streams[0])
		open_streams(lone);
	memcpy(before, memory, sizeof(before));
	if (!run_alone(desc, &done))
		return;
	check_completion(&desc, &done);
	MUST(done.status != WDA_FAULT ||
	     !sandbox_byte(done.fault_address, done.flags & WDA_C_WRITE));
	if (desc.op != WDA_OP_RUN)
		check_result(&desc, &done, before);
}

/* A WAIT must go on after a nudge or a WAKE until its word has changed, and end at the next. */
static void check_wait(void)
{
	u32 *word = (u32 *)(memory + LAST_DATA * PAGE);
	struct wda_descriptor wait = { .op = WDA_OP_WAIT, .src_len = sizeof(*word), .arg = *word };
	struct wda_descriptor wake = { .op = WDA_OP_WAKE, .src_len = sizeof(*word) };

	wait.src = address_of(LAST_DATA);
	wake.src = wait.src;
	rig_submit(lone, wait);
	for (size_t stirs = 1 + pick(3); stirs; stirs--) {
		bool nudge = rarely(2);

		for (size_t turns = pick(12); turns; turns--)
			wde_worker_turn(&rig.workers[pick(RIG_WORKERS)]);
		MUST(!rig_has_completion(lone));
		*word += stirs == 1;
		lone->rings.control.nudges += nudge;
		if (nudge)
			rig_ring(lone);
		if (nudge || rig_run(waker, wake).result)
			reach(nudge ? NUDGED_A_JOB : WOKE_A_JOB);
	}
	MUST(rig_take(lone).status == WDA_OK);
}

static void make_fair(struct rig_queue *queue)
{
	struct wde_policy policy = queue->engine.policy;

	policy.round_robin = false;
	wde_queue_set_policy(&queue->engine, &policy);
}

/* The hostile queue runs on, and still each job that is cancelled must come back. */
static void drain(void)
{
	/* Round robin promises nobody a turn. A driver ends it for all queues together. */
	make_fair(hostile);
	make_fair(honest);
	for (size_t tag = 0; tag < nr_jobs; tag++)
		if (pending[tag])
			wde_queue_cancel(&honest->engine, tag);
	for (int turns = 0; nr_pending; turns++) {
		MUST(turns < 50 * PATIENCE);
		wde_worker_turn(&rig.workers[0]);
		harvest();
	}
}

void fuzz_one(void)
{
	static void (*const moves[])(void) = {
		turn, turn, turn, submit, submit, submit, harvest, harvest, scribble, scribble,
		supply_pages, change_memory, cancel, administer, invent_code, invent_data,
		change_word,
	};

	sandbox_reset();
	nr_jobs = 0;
	honest->inline_tails = rarely(2);
	hostile->inline_tails = rarely(2);
	invent_code();
	invent_data();
	if (rarely(4))
		check_wait();
	for (size_t count = pick(4); count; count--) {
		if (rarely(4))
			change_memory();
		check_one_job();
	}
	if (rarely(2))
		open_streams(honest);
	while (has_input())
		moves[pick(ARRAY_SIZE(moves))]();
	drain();

	for (int i = 0; i < RIG_QUEUES; i++) {
		wde_queue_stop(&rig.queues[i].engine);
		wde_stream_close_all(&rig.queues[i].engine);
	}
	MUST(!rig.engine.waiting && !rig.engine.nr_streams && fair_is_idle(&rig.engine.shares));
	MUST(list_empty(&rig.space.claims) && list_empty(&rig.space.fills));
	MUST(list_empty(&rig.space.waiters) && !rig.space.nr_waiters);
}
