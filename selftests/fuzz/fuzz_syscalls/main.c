// SPDX-License-Identifier: MIT
/*
 * usage: fuzz_syscalls [SECONDS SEED]
 *
 * Threads make random calls on the same few queues, attributes and sockets. Each
 * must end, with an error that it is known to have. Afterwards the devices must
 * work, with every queue back. The kernel's own checkers watch the rest.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "calls.h"

#define THREADS		4
#define MAX_CALLS	32
#define QUICK_CALLS	1500
#define HANG_SECONDS	120

static struct tally {
	const struct call *call;
	atomic_long successes;
	atomic_long errors[ARRAY_SIZE(((struct call *)0)->errors)];
} tallies[MAX_CALLS];

static struct thread {
	const char *_Atomic doing;
	pthread_t id;
	unsigned short random[3];
	atomic_long since;
} threads[THREADS];

static __thread struct thread *self;
static size_t nr_calls, total_weight;
static atomic_long made;
static atomic_int running;
static atomic_bool ending;

size_t below(size_t limit)
{
	return (size_t)nrand48(self->random) % limit;
}

const char *any_device(void)
{
	static const char *const names[] = { PCI, PCI, PCI, SOFT, SOFT, "wd_soft-1", "wd_soft-2" };

	return names[below(ARRAY_SIZE(names))];
}

static time_t seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

static _Noreturn void fail(const char *name, const char *problem)
{
	printf("not ok 1 random_calls # %s: %s\n", name, problem);
	_exit(1);
}

static void make_call(void)
{
	struct tally *tally = tallies;
	int error;

	for (size_t at = below(total_weight); at >= tally->call->weight; tally++)
		at -= tally->call->weight;
	self->since = seconds();
	self->doing = tally->call->name;
	error = tally->call->make();
	made++;
	if (!error) {
		tally->successes++;
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(tally->errors); i++) {
		if (error == tally->call->errors[i]) {
			tally->errors[i]++;
			return;
		}
	}
	fail(tally->call->name, strerrorname_np(error));
}

static void *make_calls(void *thread)
{
	self = thread;
	while (!ending)
		make_call();
	self->doing = NULL;
	running--;
	return NULL;
}

/* The name of a call that has yet to go both ways, or NULL. */
static const char *untried(void)
{
	for (const struct tally *tally = tallies; tally < tallies + nr_calls; tally++)
		if (!tally->successes || (tally->call->errors[0] && !tally->errors[0]))
			return tally->call->name;
	return NULL;
}

static void report(void)
{
	for (const struct tally *tally = tallies; tally < tallies + nr_calls; tally++) {
		printf("# %-16s %7ld ok", tally->call->name, tally->successes);
		for (size_t i = 0; i < ARRAY_SIZE(tally->errors); i++)
			if (tally->errors[i])
				printf(", %ld %s", tally->errors[i],
				       strerrorname_np(tally->call->errors[i]));
		printf("\n");
	}
	printf("# Figures: %ld calls\n", made);
}

static void interrupt(int signo)
{
}

/* The quick pass is a number of calls and not a time, and goes on until each has been tried. */
static void watch(long duration)
{
	time_t began = seconds();

	for (size_t turn = 0; running; turn++) {
		struct thread *thread = &threads[turn % THREADS];
		const char *doing = thread->doing;

		if (doing && seconds() - thread->since > HANG_SECONDS)
			fail(doing, "it hangs");
		if (kernel_has_warned())
			fail("the kernel", "it has given a warning");
		if (duration ? seconds() - began >= duration :
			       made >= (untried() ? 40 : 1) * QUICK_CALLS)
			ending = true;
		pthread_kill(thread->id, SIGUSR1);
		usleep(20000);
	}
}

int main(int argc, char **argv)
{
	static const struct call *const lists[] = { queue_calls, file_calls, netlink_calls };
	long duration = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	unsigned long seed = argc > 2 ? strtoul(argv[2], NULL, 10) : 1;

	setlinebuf(stdout);
	printf("TAP version 13\n1..1\n# seed %lu\n", seed);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct call *call = lists[i]; call->name; call++) {
			MUST(nr_calls < MAX_CALLS);
			tallies[nr_calls++].call = call;
			total_weight += call->weight;
		}
	}
	MUST(!sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = interrupt }, NULL));
	queues_set_up();
	files_set_up();
	netlink_set_up();

	running = THREADS;
	for (int i = 0; i < THREADS; i++) {
		threads[i] = (struct thread){ .random = { seed, seed >> 16, i } };
		MUST(!pthread_create(&threads[i].id, NULL, make_calls, &threads[i]));
	}
	watch(duration);
	report();

	alarm(HANG_SECONDS);
	queues_tear_down();
	files_tear_down();
	MUST(device_works(SOFT) && all_queues_are_free(SOFT));
	MUST(device_works(PCI) && all_queues_are_free(PCI));
	MUST(!kernel_has_warned());
	if (untried())
		fail(untried(), "it did not both succeed and fail");
	printf("ok 1 random_calls\n");
	return 0;
}
