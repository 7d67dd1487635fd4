// SPDX-License-Identifier: MIT
/* Starts the processes, replaces those that are killed, watches for hangs, and counts. */
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "soak.h"

#define HANG_SECONDS	300
#define HANG_ROUNDS	(20 * WORKERS)

struct board *board;

static const char *const device_names[DEVICES] = { "wd_soft", "wd_pci" };

long seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec;
}

void show_life(struct process *self)
{
	self->began = seconds();
	self->place = board->rounds;
}

void begin_round(struct process *self, int doing)
{
	self->doing = doing;
	show_life(self);
	self->rounds++;
}

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	printf("soak: process %d: ", getpid());
	vprintf(format, args);
	printf("\n");
	va_end(args);
	_exit(1);
}

/* Returns true in the child. */
static bool start(struct process *process)
{
	unsigned int seed = random();
	pid_t pid;

	show_life(process);
	process->busy = false;
	pid = fork_tied();
	if (!pid) {
		srandom(seed);
		return true;
	}
	process->pid = pid;
	process->doomed = false;
	return false;
}

static void show_stack(pid_t pid)
{
	char command[128];

	snprintf(command, sizeof(command), "grep -H '' /proc/%d/task/*/wchan /proc/%d/task/*/stack",
		 pid, pid);
	if (system(command))
		printf("soak: no more is known of where it waits\n");
}

/* On a slow machine a round takes minutes, but then so do the others. */
static bool hangs(const struct process *process)
{
	return seconds() - process->began >= HANG_SECONDS &&
	       (board->rounds - process->place >= HANG_ROUNDS ||
		seconds() - board->latest >= 2 * HANG_SECONDS);
}

/* Returns whether the process is still there. */
static bool watch(struct process *process, const char *doing)
{
	const char *device = device_names[process->device];
	pid_t pid = process->pid;
	int status;

	if (!pid)
		return false;
	if (waitpid(pid, &status, WNOHANG) != pid) {
		if (!hangs(process))
			return true;
		show_stack(pid);
		fail("process %d hangs in \"%s\" on %s", pid, doing, device);
	}
	if (!(status == SIGKILL && process->doomed) && !(!status && board->ending))
		fail("process %d ended with status %#x in \"%s\" on %s", pid, status, doing,
		     device);
	process->pid = 0;
	return false;
}

static bool watch_all(void)
{
	bool any = false;

	for (int i = 0; i < DISTURBERS; i++)
		any |= watch(&board->disturbers[i], disturbances[board->disturbers[i].doing].name);
	for (int i = 0; i < WORKERS; i++) {
		struct process *worker = &board->workers[i];

		if (watch(worker, works[worker->doing].name))
			any = true;
		else if (!board->ending && start(worker))
			work(worker);
	}
	return any;
}

static long total_right(void)
{
	long total = 0;

	for (int i = 0; i < DEVICES * WORKS; i++)
		total += board->devices[i / WORKS].right[i % WORKS];
	return total;
}

/* Returns whether it happened on both devices. */
static bool row(const char *name, long soft, long pci)
{
	printf("  %-24s %9ld %9ld%s\n", name, soft, pci, soft && pci ? "" : "  never happened");
	return soft && pci;
}

static bool report(void)
{
	const struct device_state *soft = &board->devices[ON_SOFT], *pci = &board->devices[ON_PCI];
	bool complete = true;

	printf("%-26s %9s %9s\n", "Rounds", device_names[ON_SOFT], device_names[ON_PCI]);
	for (int i = 0; i < WORKS; i++)
		complete &= row(works[i].name, soft->right[i], pci->right[i]);
	complete &= row("cut short by an outage", soft->cut_short, pci->cut_short);
	printf("Disturbances that met work\n");
	for (int i = 0; i < DISTURBANCES; i++)
		complete &= row(disturbances[i].name, soft->hits[i], pci->hits[i]);
	printf("Pages: %ld swapped out, %ld swapped in, %ld migrated, %ld huge ones collapsed\n",
	       vm_counter("pswpout"), vm_counter("pswpin"), vm_counter("pgmigrate_success"),
	       vm_counter("thp_collapse_alloc"));
	return complete;
}

static unsigned long parse_argument(const char *text, const char *name)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || value > UINT32_MAX)
		fail("%s must be a whole number below 2^32, not '%s'", name, text);
	return value;
}

int main(int argc, char **argv)
{
	long began = seconds(), minutes, shown = 0;

	setlinebuf(stdout);
	if (argc != 3)
		fail("usage: soak MINUTES SEED");
	minutes = (long)parse_argument(argv[1], "MINUTES");
	srandom(parse_argument(argv[2], "SEED"));
	printf("soak: %d processes for %ld min, SEED=%s\n", WORKERS, minutes, argv[2]);

	board = mmap(NULL, sizeof(*board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	MUST(board != MAP_FAILED);
	memory_set_up();
	devices_set_up();
	board->latest = seconds();
	for (int i = 0; i < DISTURBERS; i++)
		if (start(&board->disturbers[i]))
			disturb(&board->disturbers[i], i);

	while (watch_all()) {
		if (kernel_has_warned())
			fail("the kernel has given a warning");
		if ((seconds() - began) / 60 > shown)
			printf("soak: %ld min, %ld right rounds\n", ++shown, total_right());
		board->ending = shown >= minutes;
		usleep(500000);
	}
	devices_tear_down();
	if (!report())
		fail("not everything was tried; more MINUTES may help");
	return 0;
}
