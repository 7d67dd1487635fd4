// SPDX-License-Identifier: MIT
/* The disturbances. One counts only if it met work, and the kernel shows that it had an effect. */
#include <errno.h>
#include <glob.h>
#include <linux/mman.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "soak.h"

#define STRUCK_PAGES	16
#define ITEM		"soak"
#define WATCHDOG_MS	"120000"	/* but for the hangs that are asked for */

static const char *pci_address;

/* A victim may die at any moment, and the kernel may find its pages busy. */
static bool advise(pid_t pid, void *start, size_t len, int advice, const char *counter)
{
	int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	struct iovec range = { start, len };
	long before = vm_counter(counter);

	if (pidfd < 0)
		return false;
	syscall(SYS_process_madvise, pidfd, &range, 1, advice, 0);
	close(pidfd);
	return vm_counter(counter) > before;
}

/* Where the device is at work for it. */
static uint8_t *in_use_by(const struct process *victim)
{
	return arena + (victim->at[below(2)] & ~(PAGE - 1));
}

static bool swap_out(struct process *victim)
{
	return advise(victim->pid, in_use_by(victim), STRUCK_PAGES * PAGE, MADV_PAGEOUT, "pswpout");
}

static bool collapse(struct process *victim)
{
	return advise(victim->pid, arena + ((in_use_by(victim) - arena) & ~(HUGE_PAGE - 1)),
		      HUGE_PAGE, MADV_COLLAPSE, "thp_collapse_alloc");
}

/* At times all of the process: its stacks, and its device code too. */
static bool migrate(struct process *victim)
{
	long before = vm_counter("pgmigrate_success");
	unsigned long node = below(2), to = 1UL << node, from = 3 - to;
	int nodes[STRUCK_PAGES], status[STRUCK_PAGES];
	uint8_t *first = in_use_by(victim);
	void *pages[STRUCK_PAGES];
	pid_t pid = victim->pid;

	for (size_t i = 0; i < STRUCK_PAGES; i++) {
		pages[i] = first + i * PAGE;
		nodes[i] = (int)node;
	}
	if (pid && below(32))
		syscall(SYS_move_pages, pid, STRUCK_PAGES, pages, nodes, status, 0);
	else if (pid)
		syscall(SYS_migrate_pages, pid, 8 * sizeof(from), &from, &to);
	return vm_counter("pgmigrate_success") > before;
}

/* One that may be hanging is left to be found out. A new process takes long to get going. */
static bool kill_worker(struct process *victim)
{
	static long last_kill;
	pid_t pid = victim->pid;

	if (!pid || victim->doomed || board->rounds - victim->place > 2 * WORKERS ||
	    board->rounds - last_kill < WORKERS / 2)
		return false;
	last_kill = board->rounds;
	victim->doomed = true;
	return !kill(pid, SIGKILL);
}

static void find_device(enum device device)
{
	char *name = board->devices[device].name, path[128];
	glob_t found;

	if (device == ON_SOFT) {
		snprintf(name, WD_NAME_SIZE, "%s", soft_create(ITEM, 1024, 1 + below(2)));
	} else {
		snprintf(path, sizeof(path), PCI_DRIVER "/%s/uacce/*", pci_address);
		MUST(EVENTUALLY(!glob(path, 0, NULL, &found)));
		snprintf(name, WD_NAME_SIZE, "%s", basename(found.gl_pathv[0]));
		globfree(&found);
	}
	MUST(!set_setting(name, "watchdog_ms", WATCHDOG_MS));
}

void devices_set_up(void)
{
	pci_address = find_pci_address();
	for (int device = 0; device < DEVICES; device++)
		find_device(device);
}

void devices_tear_down(void)
{
	for (int device = 0; device < DEVICES; device++)
		if (!all_queues_are_free(board->devices[device].name))
			fail("%s has not got all of its queues back", board->devices[device].name);
	soft_remove(ITEM);
}

static void await_rounds(long count)
{
	for (long until = board->rounds + count; board->rounds < until && !board->ending;)
		usleep(200000);
}

static bool is_in_use(enum device device)
{
	for (int i = 0; i < WORKERS; i++)
		if (board->workers[i].busy && board->workers[i].device == device)
			return true;
	return false;
}

/*
 * A job of its own gets through only once the reset is over. Returns whether the
 * device hung on that one, with others waiting to resume.
 */
static bool reset(enum device device)
{
	const char *name = board->devices[device].name;
	struct wda_queue *queue = wda_open(name, WDA_OPEN_SLEEP);
	bool met_work = false;
	int err;

	MUST(queue && !set_setting(name, "watchdog_ms", "500"));
	MUST(!set_setting(name, "device/hang", "1"));
	/* Half of the time, it is left to hang on a worker's. */
	if (below(2))
		await_rounds(WORKERS / 4);
	for (int i = 0; i < 2; i++) {
		bool in_use = is_in_use(device);

		err = wda_nop(queue);
		met_work |= err && in_use;
		MUST(!err || err == -EIO);
	}
	MUST(!set_setting(name, "watchdog_ms", WATCHDOG_MS));
	wda_close(queue);
	return met_work;
}

static void remove_and_add(enum device device)
{
	if (device == ON_SOFT) {
		soft_remove(ITEM);
	} else if (below(2)) {
		MUST(!write_text(pci_address, PCI_DRIVER "/unbind"));
		MUST(!write_text(pci_address, PCI_DRIVER "/bind"));
	} else {
		MUST(!write_text("1", PCI_DRIVER "/%s/remove", pci_address));
		MUST(!write_text("1", "/sys/bus/pci/rescan"));
	}
	find_device(device);
}

/* A removal would end a hang, so whoever has work on the device must first finish it. */
static void await_progress(struct process *self)
{
	long rounds[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		rounds[i] = board->workers[i].rounds;
	for (int i = 0; i < WORKERS; i++) {
		const struct process *worker = &board->workers[i];

		while (worker->busy && worker->device == self->device &&
		       worker->rounds == rounds[i] && !board->ending) {
			show_life(self);
			usleep(200000);
		}
	}
}

/* In turn, so that a short soak has each kind on each device. */
static void cause_outage(struct process *self)
{
	enum disturbance kind = self->rounds / DEVICES % 2 ? REMOVE : RESET;
	enum device device = self->rounds % DEVICES;
	bool met_work = false;
	long cut_short;

	self->doing = kind;
	self->device = device;
	if (kind == REMOVE)
		await_progress(self);
	cut_short = board->devices[device].cut_short;
	board->devices[device].outages++;
	if (kind == RESET)
		met_work = reset(device);
	else
		remove_and_add(device);
	board->devices[device].outages++;
	/* Whoever has lost work takes a turn or two to say so. */
	await_rounds(WORKERS);
	board->devices[device].hits[kind] += met_work ||
					     board->devices[device].cut_short > cut_short;
}

const struct disturbance_kind disturbances[DISTURBANCES] = {
	[SWAP] = { "swapping out", swap_out, 500 },
	[MIGRATE] = { "migration", migrate, 500 },
	[COLLAPSE] = { "collapse", collapse, 500 },
	[KILL] = { "SIGKILL", kill_worker, 3000 },
	[RESET] = { "reset", NULL, 4000 },
	[REMOVE] = { "removal" },
};

static void strike(struct process *self, enum disturbance kind)
{
	size_t first = below(WORKERS);

	self->device = (int)below(DEVICES);
	for (size_t i = 0; i < WORKERS; i++) {
		struct process *victim = &board->workers[(first + i) % WORKERS];

		if (!victim->busy || victim->device != self->device)
			continue;
		board->devices[self->device].hits[kind] += disturbances[kind].strike(victim);
		return;
	}
}

void disturb(struct process *self, enum disturbance kind)
{
	for (long took = 0;; took = seconds() - self->began) {
		/* However slow the machine, the workers keep most of it. */
		if (disturbances[kind].strike)
			sleep(took);
		usleep(1000 * below(disturbances[kind].pause_ms));
		if (board->ending)
			exit(0);
		begin_round(self, kind);
		if (disturbances[kind].strike)
			strike(self, kind);
		else
			cause_outage(self);
	}
}
