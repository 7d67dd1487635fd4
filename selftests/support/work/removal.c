// SPDX-License-Identifier: MIT
/* Checks a device that is removed while its queues are open, mapped, busy and polled. */
#include <errno.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

struct poller {
	struct raw raw;
	pthread_t thread;
	atomic_int task;
	int outcome;
};

static void *await_ring(void *arg)
{
	struct poller *poller = arg;

	poller->task = gettid();
	poller->outcome = raw_poll(&poller->raw, PATIENCE_MS);
	return NULL;
}

/* @remove returns once the device has gone. What goes wrong aborts. */
void check_removal(const char *device, void (*remove)(void))
{
	struct poller poller = { 0 };
	struct work works[FORMS];
	int unmapped = open_node(device);
	static volatile uint64_t counter;
	uint64_t at_removal;

	raw_open(&poller.raw, device);
	raw_start_counting(&poller.raw, &counter);
	*poller.raw.doorbell = 1;
	MUST(!pthread_create(&poller.thread, NULL, await_ring, &poller));
	MUST(EVENTUALLY(poller.task && is_asleep(poller.task)));
	for (int i = 0; i < FORMS; i++) {
		MUST(!work_open(&works[i], forms[i], device));
		work_set_going(&works[i]);
		work_start_waiter(&works[i]);
		MUST(work_waiter_sleeps(&works[i]));
	}

	remove();
	at_removal = counter;

	for (int i = 0; i < FORMS; i++) {
		MUST(!pthread_join(works[i].waiter, NULL) && works[i].outcome == -ENODEV);
		work_close(&works[i]);
	}
	MUST(!pthread_join(poller.thread, NULL) && poller.outcome == (POLLERR | POLLHUP));
	MUST(poller.raw.rings->control.state == WDA_QUEUE_GONE && counter == at_removal);
	__atomic_store_n(poller.raw.doorbell, 123, __ATOMIC_SEQ_CST);
	MUST(__atomic_load_n(poller.raw.doorbell, __ATOMIC_SEQ_CST) == 123);
	MUST(raw_map(unmapped, UACCE_QFRT_DUS) == MAP_FAILED && errno == ENXIO);
	raw_close(&poller.raw);
	close(unmapped);
}
