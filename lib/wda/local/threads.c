// SPDX-License-Identifier: MIT
/*
 * The threads that run the embedded device's workers.
 *
 * A thread leaves its worker to another while it waits for a page, which may take for ever. So
 * one spare thread is always idle. Then a doorbell only wakes a thread and never makes one,
 * which matters because it may be rung in a signal handler.
 *
 * The threads end once their users have: the thread that loaded libwda, and each thread that has
 * opened a queue. Otherwise a process whose own threads have all called pthread_exit() would never
 * end. A doorbell after that starts them again.
 */
#include <sys/prctl.h>
#include <time.h>

#include "../../common/spawn.h"
#include "local.h"

#define LINGER_NS	100000000	/* before a thread that no user keeps ends */

static unsigned int users;	/* atomic */
/* Its value is not NULL in a user. */
static pthread_key_t user_key;
static int user_key_error;

__thread struct local_thread *local_thread;

static void *thread_main(void *arg);

static bool has_work(const struct local_device *device)
{
	return device->free_workers && wde_engine_has_work(&device->engine);
}

/* Under threads_lock. Returns 0 or a negative errno. */
static int keep_one_idle(struct local_device *device)
{
	sigset_t blocked;
	int err;

	if (device->idle_threads)
		return 0;
	/* A sanitizer or the program can then report a fault. */
	wda_fill_but_faults(&blocked);
	err = wda_spawn_detached(&blocked, thread_main, device);
	if (!err) {
		device->threads++;
		device->idle_threads++;
	}
	return err;
}

/* Under threads_lock. */
static void wake_one(struct local_device *device)
{
	if (has_work(device) && !keep_one_idle(device))
		pthread_cond_signal(&device->work);
}

void wde_backend_wake_worker(struct wde_engine *engine)
{
	struct local_device *device = to_local_device(engine);

	if (local_thread && local_thread->has_fault)
		return;
	pthread_mutex_lock(&device->threads_lock);
	wake_one(device);
	pthread_mutex_unlock(&device->threads_lock);
}

/* Under threads_lock. Returns false if the thread is to end. */
static bool wait_for_work(struct local_device *device)
{
	u64 end = wde_backend_clock() + LINGER_NS;
	struct timespec until = { (time_t)(end / 1000000000), (long)(end % 1000000000) };
	bool timed_out = false;

	while (!has_work(device)) {
		bool is_kept = READ_ONCE(users) &&
			       device->idle_threads <= device->engine.nr_workers + 1;

		if (timed_out && !is_kept)
			return false;
		if (is_kept)
			pthread_cond_wait(&device->work, &device->threads_lock);
		else
			timed_out = pthread_cond_clockwait(&device->work, &device->threads_lock,
							   CLOCK_MONOTONIC, &until);
	}
	return true;
}

/* Runs a free worker until it has no work, or has met a miss. It drops threads_lock meanwhile. */
static void run_worker(struct local_device *device)
{
	int index = __builtin_ctzll(device->free_workers);
	struct wde_worker *worker = &device->workers[index];

	device->free_workers &= ~(1ULL << index);
	keep_one_idle(device);
	pthread_mutex_unlock(&device->threads_lock);
	do
		worker->cpu = sched_getcpu() + 1;
	while (wde_worker_turn(worker) && !local_thread->has_fault);
	pthread_mutex_lock(&device->threads_lock);
	device->free_workers |= 1ULL << index;
}

/* It drops threads_lock meanwhile. */
static void serve_fault(struct local_device *device)
{
	wake_one(device);
	pthread_mutex_unlock(&device->threads_lock);
	local_fault_serve(device, &local_thread->fault);
	local_thread->has_fault = false;
	pthread_mutex_lock(&device->threads_lock);
}

/* The engine drops a pointer's tag, so Arm's memory tagging must not check this thread. */
static void stop_tag_checks(void)
{
	int control = WDE_CPU_TAG_BITS ? prctl(PR_GET_TAGGED_ADDR_CTRL, 0, 0, 0, 0) : 0;

	if (control > 0)
		prctl(PR_SET_TAGGED_ADDR_CTRL, control & ~PR_MTE_TCF_MASK, 0, 0, 0);
}

static void *thread_main(void *arg)
{
	struct local_device *device = arg;
	struct local_thread self = { 0 };

	local_thread = &self;
	pthread_setname_np(pthread_self(), "wda-local");
	stop_tag_checks();
	wda_hide_accesses(true);
	pthread_mutex_lock(&device->threads_lock);
	while (wait_for_work(device)) {
		device->idle_threads--;
		run_worker(device);
		if (self.has_fault)
			serve_fault(device);
		device->idle_threads++;
	}
	device->idle_threads--;
	device->threads--;
	pthread_mutex_unlock(&device->threads_lock);
	wda_hide_accesses(false);
	local_thread = NULL;
	return NULL;
}

static void remove_user(void *unused)
{
	struct local_device *device;

	UNINTERRUPTED_IN_SCOPE();

	if (__atomic_sub_fetch(&users, 1, __ATOMIC_SEQ_CST))
		return;
	device = local_device_current();
	if (!device)
		return;
	pthread_mutex_lock(&device->threads_lock);
	pthread_cond_broadcast(&device->work);
	pthread_mutex_unlock(&device->threads_lock);
}

static void create_user_key(void)
{
	user_key_error = pthread_key_create(&user_key, remove_user);
}

static __attribute__((constructor)) void add_user(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, create_user_key);
	if (!user_key_error && !pthread_getspecific(user_key) &&
	    !pthread_setspecific(user_key, &users))
		__atomic_add_fetch(&users, 1, __ATOMIC_SEQ_CST);
}

/* The caller is now the main thread, and the only one. */
void local_threads_after_fork(void)
{
	add_user();
	users = !user_key_error && pthread_getspecific(user_key);
}

/* Keeps the device's threads for as long as the caller lives. Returns 0 or a negative errno. */
int local_threads_start(struct local_device *device)
{
	int err;

	add_user();
	pthread_mutex_lock(&device->threads_lock);
	err = device->threads ? 0 : keep_one_idle(device);
	pthread_mutex_unlock(&device->threads_lock);
	return err;
}

bool local_threads_exist(struct local_device *device)
{
	bool exist;

	pthread_mutex_lock(&device->threads_lock);
	exist = device->threads;
	pthread_mutex_unlock(&device->threads_lock);
	return exist;
}
