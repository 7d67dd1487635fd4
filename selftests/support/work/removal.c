// SPDX-License-Identifier: MIT
/* Checks a device that is removed while its queues are open, mapped, busy and polled. */
#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

struct waiter {
	struct work work;
	struct raw raw;
	pthread_t thread;
	atomic_int task;
	int outcome;
};

static void *await_work(void *arg)
{
	struct waiter *waiter = arg;

	waiter->task = gettid();
	waiter->outcome = work_wait(&waiter->work, PATIENCE_MS);
	return NULL;
}

static void *await_ring(void *arg)
{
	struct waiter *waiter = arg;

	waiter->task = gettid();
	waiter->outcome = raw_poll(&waiter->raw, PATIENCE_MS);
	return NULL;
}

static void fall_asleep(struct waiter *waiter, void *(*wait)(void *))
{
	MUST(!pthread_create(&waiter->thread, NULL, wait, waiter));
	MUST(EVENTUALLY(waiter->task && is_asleep(waiter->task)));
}

/* @remove returns once the device has gone. What goes wrong aborts. */
void check_removal(const char *device, void (*remove)(void))
{
	struct waiter waiters[FORMS] = { 0 }, poller = { 0 };
	int unmapped = open_node(device);
	static volatile uint64_t counter;
	uint64_t at_removal;

	raw_open(&poller.raw, device);
	raw_start_counting(&poller.raw, &counter);
	*poller.raw.doorbell = 1;
	fall_asleep(&poller, await_ring);
	for (int i = 0; i < FORMS; i++) {
		MUST(!work_open(&waiters[i].work, forms[i], device));
		work_set_going(&waiters[i].work);
		fall_asleep(&waiters[i], await_work);
	}

	remove();
	at_removal = counter;

	for (int i = 0; i < FORMS; i++) {
		MUST(!pthread_join(waiters[i].thread, NULL) && waiters[i].outcome == -ENODEV);
		work_close(&waiters[i].work);
	}
	MUST(!pthread_join(poller.thread, NULL) && poller.outcome == (POLLERR | POLLHUP));
	MUST(poller.raw.rings->control.state == WDA_QUEUE_GONE && counter == at_removal);
	__atomic_store_n(poller.raw.doorbell, 123, __ATOMIC_SEQ_CST);
	MUST(__atomic_load_n(poller.raw.doorbell, __ATOMIC_SEQ_CST) == 123);
	MUST(raw_map(unmapped, UACCE_QFRT_DUS) == MAP_FAILED && errno == ENXIO);
	raw_close(&poller.raw);
	close(unmapped);
}
