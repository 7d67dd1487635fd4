// SPDX-License-Identifier: GPL-2.0-or-later
/* The threads that run the engine, outside the big lock. */
#include "model.h"

#include "qemu/main-loop.h"
#include "qemu/rcu.h"

/* What a turn has left to be done under the big lock. */
struct errand {
	struct wda_queue *queue;
	unsigned int stops;
	unsigned int forgettings;
	bool interrupt;
	bool report;
	bool translate;
};

static __thread struct errand errand;

static struct wda_model *to_model(struct wde_engine *engine)
{
	return container_of(engine, struct wda_model, engine);
}

static void note_errand(struct wde_queue *queue)
{
	errand.queue = container_of(queue, struct wda_queue, engine);
	errand.stops = errand.queue->stops;
	errand.forgettings = errand.queue->forgettings;
}

void wde_backend_interrupt(struct wde_queue *queue)
{
	note_errand(queue);
	errand.interrupt = true;
}

void wde_backend_report(struct wde_queue *queue)
{
	wde_backend_interrupt(queue);
	errand.report = true;
}

void wde_backend_translate(struct wde_queue *queue)
{
	note_errand(queue);
	errand.translate = true;
}

void wde_backend_forget(struct wde_queue *engine_queue)
{
	struct wda_queue *queue = container_of(engine_queue, struct wda_queue, engine);

	queue->forgettings++;
	sva_miss_forget(&queue->miss);
}

static void run_errand(void)
{
	bql_lock();
	if (errand.stops == errand.queue->stops) {
		u64 start = wde_backend_clock();

		errand.queue->troubled |= errand.report;
		if (errand.interrupt)
			wda_raise_event(errand.queue);
		if (errand.translate && errand.forgettings == errand.queue->forgettings)
			wda_serve_miss(errand.queue);
		wde_queue_charge(&errand.queue->engine, wde_backend_clock() - start);
	}
	bql_unlock();
	errand = (struct errand){ 0 };
}

u64 wde_backend_clock(void)
{
	return get_clock();
}

void wde_backend_nap(void)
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

	/* A worker that found no work is waiting by the time we have had the lock. */
	qemu_mutex_lock(&wda->sleep_lock);
	qemu_mutex_unlock(&wda->sleep_lock);
	qemu_cond_signal(&wda->work);
}

/* Returns false when the device is going. */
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

static void *worker_thread(void *data)
{
	struct wde_worker *worker = data;
	struct wda_model *wda = to_model(worker->engine);

	rcu_register_thread();
	while (wde_worker_turn(worker) || wait_for_work(wda))
		if (errand.queue)
			run_errand();

	bql_lock();
	object_unref(wda);
	bql_unlock();
	rcu_unregister_thread();
	return NULL;
}

void wda_workers_start(struct wda_model *wda)
{
	qemu_mutex_init(&wda->sleep_lock);
	qemu_cond_init(&wda->work);
	for (u32 i = 0; i < wda->nr_workers; i++) {
		QemuThread thread;

		object_ref(wda);
		qemu_thread_create(&thread, "wda-worker", worker_thread, &wda->workers[i],
				   QEMU_THREAD_DETACHED);
	}
}

/* They cannot be joined, as one may be waiting for the big lock that we hold. */
void wda_workers_dismiss(struct wda_model *wda)
{
	qemu_mutex_lock(&wda->sleep_lock);
	wda->quit = true;
	qemu_cond_broadcast(&wda->work);
	qemu_mutex_unlock(&wda->sleep_lock);
}
