// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the engine in worker threads, outside the big QEMU lock. */
#include "model.h"

#include "qemu/main-loop.h"
#include "qemu/rcu.h"

/* Work that needs the big lock, and so waits until the worker's turn is over. */
struct deferred_work {
	struct wda_queue *queue;
	unsigned int stops;
	unsigned int forgotten_misses;
	bool interrupt;
	bool report;
	bool translate;
};

static __thread struct deferred_work deferred;

static struct wda_model *to_model(struct wde_engine *engine)
{
	return container_of(engine, struct wda_model, engine);
}

static void defer_for(struct wde_queue *queue)
{
	deferred.queue = container_of(queue, struct wda_queue, engine);
	deferred.stops = deferred.queue->stops;
	deferred.forgotten_misses = deferred.queue->forgotten_misses;
}

void wde_backend_interrupt(struct wde_queue *queue)
{
	defer_for(queue);
	deferred.interrupt = true;
}

void wde_backend_report(struct wde_queue *queue)
{
	wde_backend_interrupt(queue);
	deferred.report = true;
}

void wde_backend_translate(struct wde_queue *queue)
{
	defer_for(queue);
	deferred.translate = true;
}

void wde_backend_forget(struct wde_queue *engine_queue)
{
	struct wda_queue *queue = container_of(engine_queue, struct wda_queue, engine);

	queue->forgotten_misses++;
	sva_miss_forget(&queue->miss);
	sva_miss_forget(&queue->ahead);
}

static void run_deferred(void)
{
	bql_lock();
	if (deferred.stops == deferred.queue->stops) {
		u64 start = wde_backend_clock();

		deferred.queue->report_pending |= deferred.report;
		if (deferred.interrupt)
			wda_raise_event(deferred.queue);
		if (deferred.translate &&
		    deferred.forgotten_misses == deferred.queue->forgotten_misses)
			wda_serve_miss(deferred.queue);
		wde_queue_charge(&deferred.queue->engine, wde_backend_clock() - start);
	}
	bql_unlock();
	deferred = (struct deferred_work){ 0 };
}

u64 wde_backend_clock(void)
{
	return get_clock();
}

void wde_backend_sleep(void)
{
	g_usleep(10);
}

bool wde_backend_may_poll(void)
{
	return true;
}

void wde_backend_wake_worker(struct wde_engine *engine)
{
	struct wda_model *wda = to_model(engine);

	/* Taking the lock makes sure that a worker that found no work has begun to wait. */
	qemu_mutex_lock(&wda->sleep_lock);
	qemu_mutex_unlock(&wda->sleep_lock);
	qemu_cond_signal(&wda->work);
}

/* Returns false when the device is being removed. */
static bool wait_for_work(struct wda_model *wda)
{
	bool quit;

	qemu_mutex_lock(&wda->sleep_lock);
	while (!wda->quit && !wde_engine_has_work(&wda->engine))
		qemu_cond_wait(&wda->work, &wda->sleep_lock);
	quit = wda->quit;
	qemu_mutex_unlock(&wda->sleep_lock);
	return !quit;
}

static void start_thread(struct wda_model *wda, const char *name, void *(*run)(void *), void *data)
{
	QemuThread thread;

	object_ref(wda);
	qemu_thread_create(&thread, name, run, data, QEMU_THREAD_DETACHED);
}

static void *end_thread(struct wda_model *wda)
{
	bql_lock();
	object_unref(wda);
	bql_unlock();
	rcu_unregister_thread();
	return NULL;
}

static void *compiler_thread(void *data)
{
	struct wda_model *wda = data;

	rcu_register_thread();
	wde_jit_serve(&wda->engine, wda->compiler);
	return end_thread(wda);
}

int wde_backend_start_compiler(struct wde_engine *engine)
{
	start_thread(to_model(engine), "wda-jit", compiler_thread, to_model(engine));
	return 0;
}

static void *worker_thread(void *data)
{
	struct wde_worker *worker = data;
	struct wda_model *wda = to_model(worker->engine);

	rcu_register_thread();
	while (wde_worker_turn(worker) || wait_for_work(wda))
		if (deferred.queue)
			run_deferred();
	return end_thread(wda);
}

void wda_workers_start(struct wda_model *wda)
{
	qemu_mutex_init(&wda->sleep_lock);
	qemu_cond_init(&wda->work);
	for (u32 i = 0; i < wda->nr_workers; i++)
		start_thread(wda, "wda-worker", worker_thread, &wda->workers[i]);
}

/* This cannot join the workers, because one may be waiting for the big lock, which we hold. */
void wda_workers_stop(struct wda_model *wda)
{
	qemu_mutex_lock(&wda->sleep_lock);
	wda->quit = true;
	qemu_cond_broadcast(&wda->work);
	qemu_mutex_unlock(&wda->sleep_lock);
}
