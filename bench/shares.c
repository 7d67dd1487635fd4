// SPDX-License-Identifier: MIT
/*
 * Measures how fairly processes share a device. A process's share is its throughput among the
 * others, divided by its throughput alone.
 */
#include <sys/stat.h>

#include "../selftests/devices/histogram_sharing/client.h"
#include "bench.h"
#include "kernels/workloads.h"

#define PROCESSES	8
#define SETTLE_US	50000
#define ALONE_US	200000
#define TOGETHER_US	800000
#define PASSES		3

#define CGROUPS		3
#define CGROUPS_US	6000000
#define CROWD		30	/* processes in the first cgroup */
#define CGROUP_ROOT	"/sys/fs/cgroup"
#define CGROUP_PATH	CGROUP_ROOT "/wd-bench-%d"

/*
 * The PCI device runs at native speed, so it gets longer jobs. With short ones, the guest's
 * wake-ups would slow the worker, and by a different amount for each process that runs alone.
 */
#define PCI_SCALE	16

static void endless_thread(const char *device, long *done)
{
	struct wda_thread *thread = wda_thread_create(device, count_for_ever, done);

	if (thread && !wda_thread_start(thread))
		wda_thread_join(thread, NULL);
	errx(1, "the endless thread: %s", wda_last_error());
}

static struct client start(const char *device, struct load load)
{
	if (!strcmp(device, SAMPLE))
		return histogram_client_start(device, &load);
	if (!strcmp(device, PCI))
		load.len *= PCI_SCALE;
	return client_start(device, &load);
}

static void measure_rates(const struct client *clients, int count, useconds_t us, double *rates)
{
	double begin, elapsed;

	usleep(SETTLE_US);
	begin = now_us();
	for (int i = 0; i < count; i++)
		rates[i] = (double)client_done(&clients[i]);
	usleep(us);
	elapsed = now_us() - begin;
	for (int i = 0; i < count; i++)
		rates[i] = ((double)client_done(&clients[i]) - rates[i]) / elapsed;
}

static double rate_alone(const char *device, struct load load)
{
	struct client client = start(device, load);
	double rate;

	measure_rates(&client, 1, ALONE_US, &rate);
	client_stop(&client);
	return rate;
}

static void add_rates_together(const char *device, const struct load *loads, int count,
			       double *sums)
{
	struct client clients[PROCESSES];
	double rates[PROCESSES];

	for (int i = 0; i < count; i++)
		clients[i] = start(device, loads[i]);
	measure_rates(clients, count, TOGETHER_US, rates);
	for (int i = count; i--;) {
		client_stop(&clients[i]);
		sums[i] += rates[i];
	}
}

/* Returns their sum. The machine's speed drifts, so short samples of each kind alternate. */
static double measure_shares(const char *device, const struct load *loads, int count,
			     double *shares)
{
	double alone[PROCESSES] = { 0 }, together[PROCESSES] = { 0 }, total = 0;

	for (int pass = 0; pass < PASSES; pass++) {
		for (int i = 0; i < count; i++)
			alone[i] += rate_alone(device, loads[i]);
		add_rates_together(device, loads, count, together);
	}
	for (int i = 0; i < count; i++) {
		shares[i] = together[i] / alone[i];
		total += shares[i];
	}
	return total;
}

static double jain_index_of(struct trial *trial, const struct load loads[PROCESSES])
{
	double shares[PROCESSES], squares = 0;

	trial->total = measure_shares(trial->device, loads, PROCESSES, shares);
	for (int i = 0; i < PROCESSES; i++)
		squares += shares[i] * shares[i];
	return trial->total * trial->total / (PROCESSES * squares);
}

double jain_index(struct trial *trial)
{
	/* The endless thread is last: under round robin, no process could start after it. */
	static const struct load loads[PROCESSES] = {
		{ WDA_OP_SHA256, 256 * KIB, .queues = 1, .depth = 1 },
		{ WDA_OP_SHA256, 128 * KIB, .queues = 1, .depth = 4 },
		{ WDA_OP_SHA256, 32 * KIB, .queues = 1, .depth = 128 },
		{ WDA_OP_SHA256, 64 * KIB, .queues = 4, .depth = 2 },
		{ WDA_OP_SHA256, 48 * KIB, .queues = 8, .depth = 16 },
		{ WDA_OP_CRC32, 384 * KIB, .queues = 1, .depth = 8 },
		{ WDA_OP_CRC32, 192 * KIB, .queues = 2, .depth = 32 },
		{ .instead = endless_thread },
	};

	return jain_index_of(trial, loads);
}

double sample_jain_index(struct trial *trial)
{
	static const struct load loads[PROCESSES] = {
		{ .len = 16 * KIB, .queues = 1, .depth = 64 },
		{ .len = 32 * KIB, .queues = 4, .depth = 16 },
		{ .len = 64 * KIB, .queues = 1, .depth = 8 },
		{ .len = 128 * KIB, .queues = 2, .depth = 2 },
		{ .len = 256 * KIB, .queues = 1, .depth = 1 },
		{ .len = 256 * KIB, .queues = 4, .depth = 32 },
		{ .len = 512 * KIB, .queues = 1, .depth = 4 },
		{ .len = MIB, .queues = 2, .depth = 64 },
	};

	return jain_index_of(trial, loads);
}

double nice_accuracy(struct trial *trial)
{
	static const struct load loads[] = {
		{ WDA_OP_SHA256, 128 * KIB, .queues = 1, .depth = 32 },
		{ WDA_OP_SHA256, 128 * KIB, .queues = 1, .depth = 32, .nice = 5 },
	};
	double shares[2], of_ideal;

	trial->total = measure_shares(trial->device, loads, 2, shares);
	of_ideal = shares[0] / shares[1] / pow(1.25, loads[1].nice);
	return fmin(of_ideal, 1 / of_ideal);
}

static const int cgroup_weights[CGROUPS] = { 100, 200, 400 };

/* The processes are in their cgroup before they open a queue, since this process goes there too. */
static void start_in_cgroup(const char *device, struct load load, int cgroup,
			    struct client *clients, int count)
{
	MUST(!mkdir(FORMATTED(CGROUP_PATH, cgroup), 0755));
	MUST(!write_text(FORMATTED("%d", cgroup_weights[cgroup]), CGROUP_PATH "/cpu.weight",
			 cgroup));
	MUST(!write_text("0", CGROUP_PATH "/cgroup.procs", cgroup));
	for (int i = 0; i < count; i++)
		clients[i] = start(device, load);
	MUST(!write_text("0", CGROUP_ROOT "/cgroup.procs"));
}

double cgroup_accuracy(struct trial *trial)
{
	/* Each process of the crowd gets 0.5% of the time, and must finish many jobs in it. */
	const struct load load = { WDA_OP_SHA256, 32 * KIB, .queues = 1, .depth = 128 };
	double rates[CROWD + CGROUPS - 1], received[CGROUPS] = { 0 };
	double sum = 0, weights = 0, least = INFINITY;
	struct client clients[CROWD + CGROUPS - 1];

	MUST(!write_text("+cpu", CGROUP_ROOT "/cgroup.subtree_control"));
	start_in_cgroup(trial->device, load, 0, clients, CROWD);
	for (int i = 1; i < CGROUPS; i++)
		start_in_cgroup(trial->device, load, i, &clients[CROWD + i - 1], 1);
	measure_rates(clients, CROWD + CGROUPS - 1, CGROUPS_US, rates);
	for (int i = CROWD + CGROUPS - 1; i--;) {
		client_stop(&clients[i]);
		received[i < CROWD ? 0 : i - CROWD + 1] += rates[i];
		sum += rates[i];
	}
	for (int i = 0; i < CGROUPS; i++) {
		MUST(EVENTUALLY(!rmdir(FORMATTED(CGROUP_PATH, i))));
		weights += cgroup_weights[i];
	}
	MUST(!write_text("-cpu", CGROUP_ROOT "/cgroup.subtree_control"));
	for (int i = 0; i < CGROUPS; i++)
		least = fmin(least, received[i] / sum / (cgroup_weights[i] / weights));
	return least;
}

static bool copies_late_page(const char *device, const void *page)
{
	struct wda_queue *queue = wda_open(device, WDA_OPEN_SLEEP);
	uint8_t *dst = untouched(PAGE);
	struct wda_job job;

	wda_prep_copy(&job, dst, page, PAGE);
	return queue && wda_submit(queue, &job, 1) == 1 && !wda_wait(queue, &job, TIMEOUT_MS) &&
	       all_are(dst, 5, PAGE);
}

double share_beside_stall(struct trial *trial)
{
	struct load load = { WDA_OP_SHA256, 128 * KIB, .queues = 1, .depth = 32 };
	struct client client = start(trial->device, load);
	double before, during, after;
	struct late_page late;
	pid_t stalled;

	late_page_create(&late);
	measure_rates(&client, 1, ALONE_US, &before);
	stalled = fork_tied();
	if (!stalled)
		_exit(!copies_late_page(trial->device, late.page));
	late_page_await_read(&late);
	measure_rates(&client, 1, 2 * ALONE_US, &during);
	late_page_release(&late);
	if (exit_status(stalled))
		errx(1, "the stalled copy went wrong");
	measure_rates(&client, 1, ALONE_US, &after);
	late_page_destroy(&late);
	client_stop(&client);
	return 2 * during / (before + after);
}
