// SPDX-License-Identifier: MIT
/*
 * Measures how fairly processes share a device. A process's share is its throughput among the
 * others, divided by its throughput alone.
 */
#include "bench.h"
#include "kernels/workloads.h"

#define PROCESSES	8
#define SETTLE_US	50000
#define ALONE_US	200000
#define TOGETHER_US	800000
#define PASSES		3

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
	double shares[PROCESSES], squares = 0;

	trial->total = measure_shares(trial->device, loads, PROCESSES, shares);
	for (int i = 0; i < PROCESSES; i++)
		squares += shares[i] * shares[i];
	return trial->total * trial->total / (PROCESSES * squares);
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
