// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hands the device's turns to the threads of the queues' owners.
 *
 * The arbiter picks a queue, but only a thread of its owner may run it. So the queue is *offered*
 * to that address space, and the offer reserves one of the device's turns. Linux may keep the
 * thread waiting for as long as it likes. So the owner pays for a reservation, which soon ends.
 * The offer then waits without one. A turn itself cannot be preempted. So no process can hold the
 * device.
 *
 * All of this runs under the engine's lock. A queue that is awake and empty is polled between
 * other turns, so one of those must run or be reserved while such a queue exists.
 */
#include "soft.h"

/* A switch between processes costs as much as a short slice, so a busy one runs this long. */
#define QUANTUM_NS	(4 * NSEC_PER_MSEC)
#define RESERVATION_NS	(2 * NSEC_PER_MSEC)
#define BRIEF_NS	(RESERVATION_NS / 4)	/* a preemption that is worth waiting for */

static bool wd_soft_wake_idle_thread(struct soft_space *space, bool hand_over)
{
	while (!list_empty(&space->idle_threads)) {
		struct soft_thread *thread = list_first_entry(&space->idle_threads,
							      struct soft_thread, idle);

		list_del_init(&thread->idle);
		if (hand_over ? wd_thread_hand_over(thread->core) : wd_thread_wake(thread->core))
			return true;
	}
	return false;
}

/* Makes sure that offers do not wait for a thread that is about to sleep for a page. */
void wd_soft_invite(struct soft_space *space)
{
	lockdep_assert_held(&space->soft->engine.lock);
	if (!list_empty(&space->offers))
		wd_soft_wake_idle_thread(space, false);
}

/*
 * Nobody else could have the turn, so the wait counts against the queue's share. But a wake-up
 * takes time even on an idle machine. So a wait is free if the space has done as much work since
 * its last one.
 */
static void wd_soft_end_reservation(struct soft_queue *queue)
{
	struct soft_space *space = queue->space;
	s64 waited;

	if (list_empty(&queue->reservation))
		return;
	list_del_init(&queue->reservation);
	space->soft->nr_busy--;
	waited = wde_backend_clock() - queue->offered_ns -
		 min_t(u64, space->worked_ns, RESERVATION_NS);
	space->worked_ns = 0;
	/* A reservation lasts longer than this only while no other queue waits. */
	if (waited > 0)
		wde_arbiter_charge(&queue->engine, min_t(u64, waited, 2 * RESERVATION_NS));
}

static void wd_soft_withdraw_offer(struct soft_queue *queue)
{
	lockdep_assert_held(&queue->engine.engine->lock);
	wd_soft_end_reservation(queue);
	list_del_init(&queue->offer);
}

/*
 * @caller is the space of the calling thread, if that has just ended a turn. It comes back soon for
 * an offer to its own space, and probably sleeps otherwise. Nothing is reserved without a thread.
 */
static void wd_soft_offer(struct soft_queue *queue, const struct soft_space *caller, u64 now)
{
	struct soft_space *space = queue->space;

	if (!list_empty(&queue->offer))
		return;
	if (queue->engine.policy.realtime)
		list_add(&queue->offer, &space->offers);
	else
		list_add_tail(&queue->offer, &space->offers);
	if (caller != space && !wd_soft_wake_idle_thread(space, caller))
		return;
	queue->offered_ns = now;
	list_add_tail(&queue->reservation, &space->soft->reservations);
	space->soft->nr_busy++;
}

static bool wd_soft_has_free_turn(const struct soft_device *soft)
{
	return soft->nr_busy < soft->engine.width && wde_engine_has_work(&soft->engine);
}

/* The caller may have been preempted since it read the clock. */
static void wd_soft_start_timer(struct soft_device *soft, s64 ns)
{
	hrtimer_start(&soft->timer, clamp_t(s64, ns, 0, RESERVATION_NS), HRTIMER_MODE_REL);
}

/* Most reservations end in time. So the timer is left running, and follows when it fires. */
static void wd_soft_watch_reservations(struct soft_device *soft, u64 now)
{
	struct soft_queue *oldest = list_first_entry_or_null(&soft->reservations, struct soft_queue,
							     reservation);

	if (!oldest || !wde_engine_has_work(&soft->engine)) {
		WRITE_ONCE(soft->due_ns, 0);
		return;
	}
	/* Pairs with wd_soft_timer_fired(): it sees this time, or we see that it has fired. */
	smp_store_mb(soft->due_ns, oldest->offered_ns + RESERVATION_NS);
	if (!hrtimer_is_queued(&soft->timer))
		wd_soft_start_timer(soft, soft->due_ns - now);
}

/* Offers the free turns, and stops at a queue of @mine, which it returns. */
static struct soft_queue *wd_soft_dispatch(struct soft_device *soft, const struct soft_space *mine,
					   u64 now)
{
	lockdep_assert_held(&soft->engine.lock);
	while (wd_soft_has_free_turn(soft)) {
		struct wde_queue *picked = wde_arbiter_pick(&soft->engine, now);
		struct soft_queue *queue = to_soft_queue(picked);

		if (queue->space == mine)
			return queue;
		if (picked->schedule != WDE_POLLING) {
			wd_soft_offer(queue, mine, now);
		} else if (mine || !soft->nr_busy || wde_queue_is_sleepy(picked, now)) {
			wde_queue_stop_polling(picked);
		} else {
			wde_arbiter_put_back(picked);
			break;
		}
	}
	wd_soft_watch_reservations(soft, now);
	return NULL;
}

void wde_backend_wake_worker(struct wde_engine *engine)
{
	u64 now = wde_backend_clock();

	guard(raw_spinlock)(&engine->lock);
	wd_soft_dispatch(to_soft_device(engine), NULL, now);
}

/* The queue has stopped or paused, so another can have a turn that was reserved for it. */
void wd_soft_withdraw(struct soft_queue *queue)
{
	struct soft_device *soft = queue->space->soft;

	guard(raw_spinlock)(&soft->engine.lock);
	wd_soft_withdraw_offer(queue);
	wd_soft_dispatch(soft, NULL, wde_backend_clock());
}

/* The queue may have been paused or changed since it was offered, and the device may have hung. */
static struct soft_queue *wd_soft_accept_offer(struct soft_space *space)
{
	while (!list_empty(&space->offers)) {
		struct soft_queue *queue = list_first_entry(&space->offers, struct soft_queue,
							    offer);

		wd_soft_withdraw_offer(queue);
		if (!wde_queue_is_picked(&queue->engine))
			continue;
		if (!space->soft->engine.hung_turn)
			return queue;
		wde_arbiter_put_back(&queue->engine);
	}
	return NULL;
}

/* Offers pile up while a space has no thread. They must not all run ahead of queues that wait. */
static void wd_soft_return_unreserved(struct soft_space *space)
{
	struct soft_queue *queue, *next;

	if (!space->soft->engine.waiting)
		return;
	list_for_each_entry_safe(queue, next, &space->offers, offer) {
		if (!list_empty(&queue->reservation))
			continue;
		list_del_init(&queue->offer);
		if (wde_queue_is_picked(&queue->engine))
			wde_arbiter_put_back(&queue->engine);
	}
}

/* Goes on with the thread's quantum if it @may and can. Otherwise the arbiter decides. */
static struct soft_queue *wd_soft_pick_for(struct soft_thread *thread, bool may, u64 now)
{
	struct soft_space *space = thread->space;
	struct wde_queue *again = NULL;

	if (may && thread->used_ns && thread->used_ns < QUANTUM_NS &&
	    wd_soft_has_free_turn(space->soft))
		again = wde_arbiter_pick_again(&space->engine);
	if (again)
		return to_soft_queue(again);
	thread->used_ns = 0;
	return wd_soft_dispatch(space->soft, space, now);
}

static struct soft_queue *wd_soft_choose_for(struct soft_thread *thread, u64 now)
{
	struct soft_space *space = thread->space;
	struct soft_queue *queue = wd_soft_accept_offer(space);

	wd_soft_return_unreserved(space);
	return queue ?: wd_soft_pick_for(thread, true, now);
}

/* The worker that the thread used last has its decoded code, and is in its CPU's cache. */
static struct wde_worker *wd_soft_free_worker(struct soft_thread *thread)
{
	struct soft_device *soft = thread->space->soft;

	if (thread->worker && !thread->worker->queue)
		return thread->worker;
	for (unsigned int i = 0; i < soft->engine.nr_workers; i++)
		if (!soft->workers[i].queue)
			return &soft->workers[i];
	return NULL;
}

/* The device may have waited for the thread, so that time is part of its quantum. */
static void wd_soft_end_preemption(struct soft_thread *thread, u64 now)
{
	u64 away = now - thread->preempted_ns;

	if (!thread->preempted_ns)
		return;
	thread->preempted_ns = 0;
	thread->has_rival = away > BRIEF_NS;
	if (thread->used_ns)
		thread->used_ns += away;
}

/*
 * Begins a turn, and returns its worker. Otherwise the thread is now idle, unless offers are left
 * for which there was no worker.
 */
struct wde_worker *wd_soft_dispatch_for(struct soft_thread *thread)
{
	struct wde_worker *worker = wd_soft_free_worker(thread);
	struct soft_space *space = thread->space;
	struct soft_queue *queue = NULL;
	u64 now = wde_backend_clock();

	wd_soft_end_preemption(thread, now);
	list_del_init(&thread->idle);
	if (worker)
		queue = wd_soft_choose_for(thread, now);
	if (!queue) {
		if (list_empty(&space->offers))
			list_add(&thread->idle, &space->idle_threads);
		return NULL;
	}
	wd_soft_withdraw_offer(queue);
	wde_worker_take(worker, &queue->engine, now);
	space->soft->nr_busy++;
	thread->worker = worker;
	thread->queue = queue;
	queue->thread = thread;
	wd_soft_dispatch(space->soft, NULL, now);
	return worker;
}

/*
 * The thread cannot begin a turn now. If it is @coming back soon, a turn can wait for it. Its
 * quantum then goes on, unless it lost its CPU for long the last time.
 */
void wd_soft_dispatch_without(struct soft_thread *thread, bool coming)
{
	struct soft_device *soft = thread->space->soft;
	u64 now = wde_backend_clock();
	struct soft_queue *queue = NULL;

	if (coming)
		queue = wd_soft_pick_for(thread, !thread->has_rival, now);
	else
		thread->used_ns = 0;
	thread->preempted_ns = coming ? now : 0;
	if (queue && queue->engine.schedule == WDE_POLLING)
		wde_queue_stop_polling(&queue->engine);
	else if (queue)
		wd_soft_offer(queue, thread->space, now);
	wd_soft_dispatch(soft, NULL, now);
}

static void wd_soft_overdue_work(struct work_struct *work)
{
	struct soft_device *soft = container_of(work, struct soft_device, overdue);
	struct soft_queue *queue, *next;
	u64 now = wde_backend_clock();

	guard(raw_spinlock)(&soft->engine.lock);
	list_for_each_entry_safe(queue, next, &soft->reservations, reservation) {
		if ((s64)(now - queue->offered_ns) < RESERVATION_NS)
			break;
		wd_soft_end_reservation(queue);
	}
	wd_soft_dispatch(soft, NULL, now);
}

/* An interrupt may not take the engine's lock. */
static enum hrtimer_restart wd_soft_timer_fired(struct hrtimer *timer)
{
	struct soft_device *soft = container_of(timer, struct soft_device, timer);
	u64 now = wde_backend_clock(), due;

	/* Pairs with wd_soft_watch_reservations(). */
	smp_mb();
	due = READ_ONCE(soft->due_ns);
	if (due > now)
		wd_soft_start_timer(soft, due - now);
	else if (due)
		queue_work(system_highpri_wq, &soft->overdue);
	return HRTIMER_NORESTART;
}

void wd_soft_dispatch_init(struct soft_device *soft)
{
	INIT_LIST_HEAD(&soft->reservations);
	hrtimer_setup(&soft->timer, wd_soft_timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	INIT_WORK(&soft->overdue, wd_soft_overdue_work);
}

/* No queue is left. */
void wd_soft_dispatch_exit(struct soft_device *soft)
{
	hrtimer_cancel(&soft->timer);
	cancel_work_sync(&soft->overdue);
	WARN_ON_ONCE(soft->nr_busy);
}
