// SPDX-License-Identifier: GPL-2.0-or-later
/* Implements the engine's backend for the tests. */
#include <libgen.h>
#include <limits.h>
#include <stdio.h>

#include "rig.h"

/* Each look at the clock takes this long. */
#define TICK_NS	100000

struct rig rig;

/* Each test is a child of main(), and so begins with a rig that nothing has used. */
__attribute__((constructor)) void rig_init(void)
{
	wde_engine_init(&rig.engine, rig.workers, RIG_WORKERS, RIG_LIMIT, 0);
	wde_space_init(&rig.space, &rig.engine);
	for (int i = 0; i < RIG_QUEUES; i++) {
		memset(&rig.queues[i].engine, 0, sizeof(rig.queues[i].engine));
		wde_queue_init(&rig.queues[i].engine, &rig.engine, i);
		wde_queue_start(&rig.queues[i].engine, &rig.space, &rig.queues[i].rings);
	}
}

u64 wde_backend_clock(void)
{
	return __atomic_add_fetch(&rig.clock, TICK_NS, __ATOMIC_RELAXED);
}

void wde_backend_sleep(void)
{
	sched_yield();
}

/* The tests run the workers' turns themselves. */
void wde_backend_wake_worker(struct wde_engine *engine)
{
}

bool wde_backend_may_poll(void)
{
	return !rig.busy_cpu;
}

static void *serve_compiler(void *engine)
{
	wde_jit_serve(engine, rig.compiler);
	return NULL;
}

int wde_backend_start_compiler(struct wde_engine *engine)
{
	pthread_t thread;

	MUST(!pthread_create(&thread, NULL, serve_compiler, engine) && !pthread_detach(thread));
	return 0;
}

/* The tests are in build/selftests. */
void rig_compile(enum wde_jit_policy policy, bool identity)
{
	char self[PATH_MAX];

	MUST(realpath("/proc/self/exe", self));
	MUST(asprintf(&rig.compiler, "%s/../lib/warpdrive/wd-jit", dirname(self)) > 0);
	wde_jit_enable(&rig.engine, policy, identity);
}

struct wde_stats rig_stats(void)
{
	struct wde_stats stats = { 0 };

	wde_engine_read_stats(&rig.engine, &stats);
	return stats;
}

void wde_backend_wrote(void *host, size_t len)
{
	MUST(len && (uintptr_t)host % PAGE + len <= WDE_BLOCK_SIZE);
}

void wde_backend_interrupt(struct wde_queue *queue)
{
	container_of(queue, struct rig_queue, engine)->interrupts++;
}

void wde_backend_report(struct wde_queue *queue)
{
	container_of(queue, struct rig_queue, engine)->reports++;
}

void rig_supply(struct rig_queue *queue)
{
	const struct wde_miss *miss = &queue->engine.miss;
	unsigned int pages = rig.fill_limit ? min_t(u32, rig.fill_limit, miss->pages) : miss->pages;
	struct wde_fill fill;
	unsigned int found;

	queue->waiting = false;
	wde_tlb_fill_begin(queue->engine.space, &fill, miss);
	for (found = 0; found < pages; found++) {
		u64 page = miss->address + found * PAGE;

		fill.host[found] = rig.translate ? rig.translate(page, miss->write) : (void *)page;
		if (!fill.host[found])
			break;
	}
	wde_tlb_fill_end(queue->engine.space, &fill, found);
	wde_queue_resume(&queue->engine, found);
}

void wde_backend_translate(struct wde_queue *engine_queue)
{
	struct rig_queue *queue = container_of(engine_queue, struct rig_queue, engine);

	queue->misses++;
	queue->waiting = true;
	if (!rig.slow_pages)
		rig_supply(queue);
}

void wde_backend_forget(struct wde_queue *queue)
{
	container_of(queue, struct rig_queue, engine)->waiting = false;
}

void rig_ring(struct rig_queue *queue)
{
	if (__atomic_load_n(&queue->rings.control.state, __ATOMIC_SEQ_CST) == WDA_QUEUE_ASLEEP)
		wde_queue_doorbell(&queue->engine);
}

void rig_submit(struct rig_queue *queue, struct wda_descriptor desc)
{
	u32 tail = queue->rings.control.sq_tail;
	struct wda_descriptor *slot = &queue->rings.sq[tail % WDA_RING_ENTRIES];

	desc.sq_tail = queue->inline_tails ? tail : 0;
	*slot = desc;
	__atomic_store_n(&queue->rings.control.sq_tail, tail + 1, __ATOMIC_SEQ_CST);
	if (queue->inline_tails)
		__atomic_store_n(&slot->sq_tail, tail + 1, __ATOMIC_SEQ_CST);
	rig_ring(queue);
}

/* Runs the first worker until it has nothing to do. */
void rig_settle(void)
{
	for (int turns = 0; wde_worker_turn(&rig.workers[0]); turns++)
		MUST(turns < 1000);
}

bool rig_has_completion(struct rig_queue *queue)
{
	return __atomic_load_n(&queue->rings.control.cq_tail, __ATOMIC_ACQUIRE) !=
	       queue->rings.control.cq_head;
}

/* Runs the first worker until the queue has a completion. */
struct wda_completion rig_take(struct rig_queue *queue)
{
	while (!rig_has_completion(queue))
		MUST(wde_worker_turn(&rig.workers[0]));
	return queue->rings.cq[queue->rings.control.cq_head++ % WDA_RING_ENTRIES];
}

struct wda_completion rig_run(struct rig_queue *queue, struct wda_descriptor desc)
{
	rig_submit(queue, desc);
	return rig_take(queue);
}

struct wda_descriptor rig_job(enum wda_op op, void *dst, u64 dst_len, const void *src, u64 src_len)
{
	return (struct wda_descriptor){
		.op = op,
		.src = (uintptr_t)src, .src_len = src_len,
		.dst = (uintptr_t)dst, .dst_len = dst_len,
	};
}

struct wda_descriptor rig_fill(u64 address, int byte, u64 len)
{
	return (struct wda_descriptor){
		.op = WDA_OP_FILL, .dst = address, .dst_len = len, .arg = byte,
	};
}

struct wda_descriptor rig_thread(struct wda_context *context, u64 tag)
{
	return (struct wda_descriptor){
		.op = WDA_OP_RUN, .tag = tag,
		.dst = (uintptr_t)context, .dst_len = sizeof(*context),
	};
}
