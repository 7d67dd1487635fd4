// SPDX-License-Identifier: MIT
/*
 * Measures each row and its baseline alternately, and reports the medians. It runs on the host,
 * where it measures "local" and some baselines, and asks "bench --guest" for the rest.
 *
 * usage: bench OUTPUT.tsv PREFIX GUEST-COMMAND...
 *        bench --guest [SAMPLE-DRIVER.ko]
 *        bench --sizes host|guest
 */
#include "bench.h"

#define ROUNDS	11

#define SCORE		.is_score = true
#define ON_DSA		.on_dsa = true
#define SCHEDULERS	.round_robin = true, .rounds = 3
#define SHARES		SCHEDULERS, SCORE, .total_target = 0.85

static const struct row other_rows[] = {
	{ "copy.soft.cpu", SOFT, "MB/s", 0.9, copy_rate, RATE },
	{ "copy.pci.native", PCI, "MB/s", 0.7, copy_rate, NATIVE_RATE },
	{ "sha256.soft.cpu", SOFT, "MB/s", 0.8, sha256_rate, RATE },
	{ "sha256.pci.native", PCI, "MB/s", 0.7, sha256_rate, NATIVE_RATE },
	{ "cold.soft.populate", SOFT, "MB/s", 0.6, copy_into_untouched, RATE },
	{ "cold.pci.populate", PCI, "MB/s", 0.6, copy_into_untouched, RATE },
	{ "idle.soft.queues", SOFT, "us", 0.9, beside_idle_queues },
	{ "idle.pci.queues", PCI, "us", 0.9, beside_idle_queues },
	{ "open.soft.queues", SOFT, "us", 0.8, opening_among_queues, .rounds = 5 },
	{ "open.pci.queues", PCI, "us", 0.8, opening_among_queues, .rounds = 5 },
	{ "switch.soft.processes", SOFT, "MB/s", 0.8, throughput_of_processes, RATE, .rounds = 3 },
	{ "switch.pci.processes", PCI, "MB/s", 0.8, throughput_of_processes, RATE, .rounds = 3 },
	{ "syscalls.soft.classic", SOFT, "calls", 1000, wda_system_calls, classic_system_calls },
	{ "syscalls.pci.classic", PCI, "calls", 1000, wda_system_calls, classic_system_calls },
	{ "fair.soft.jain", SOFT, "index", 0.99, jain_index, SHARES },
	{ "fair.pci.jain", PCI, "index", 0.99, jain_index, SHARES },
	{ "fair.sample.jain", SAMPLE, "index", 0.95, sample_jain_index, SHARES },
	{ "fair.soft.nice", SOFT, "index", 0.9, nice_accuracy, SHARES },
	{ "fair.pci.nice", PCI, "index", 0.9, nice_accuracy, SHARES },
	{ "fair.soft.cgroups", SOFT, "index", 0.9, cgroup_accuracy, SCHEDULERS, SCORE },
	{ "fair.pci.cgroups", PCI, "index", 0.9, cgroup_accuracy, SCHEDULERS, SCORE },
	{ "realtime.soft.fifo", SOFT, "us", 20, realtime_latency, SCHEDULERS },
	{ "realtime.pci.fifo", PCI, "us", 20, realtime_latency, SCHEDULERS },
	{ "stall.soft.alone", SOFT, "share", 0.9, share_beside_stall, SCHEDULERS, SCORE },
	{ "stall.pci.alone", PCI, "share", 0.9, share_beside_stall, SCHEDULERS, SCORE },
	{ "trace.soft.launches", SOFT, "us", 5, hundred_launches },
	{ "trace.pci.launches", PCI, "us", 5, hundred_launches },
	{ "graph.soft.host", SOFT, "fps", 2, frame_rate, RATE },
	{ "graph.pci.host", PCI, "fps", 2, frame_rate, RATE },
	{ "gesture.soft.deadline", SOFT, "share", 0.99, share_in_time, SCORE, .rounds = 3 },
	{ "gesture.pci.deadline", PCI, "share", 0.99, share_in_time, SCORE, .rounds = 3 },
	{ "zlib.pci.cpu", PCI, "ms", 3, python_compress, .rounds = 5 },
	{ "zlib.pci.reads", PCI, "ms", 0.9, worst_buffer_size, .rounds = 3 },
	{ "copy.dsa.native", IDXD, "MB/s", 0.5, dsa_copy_rate, copy_rate, NATIVE_RATE, ON_DSA },
	{ "copy.wd_dsa.native", WD_DSA, "MB/s", 0, dsa_copy_rate, copy_rate, NATIVE_RATE, ON_DSA },
	{ }
};

static const struct row *const tables[] = { latency_rows, codec_rows, thread_rows, other_rows };

/* Where a row's own side is measured */
enum place { ON_HOST, IN_GUEST, IN_DSA_GUEST };

struct samples {
	double ours[ROUNDS];
	double baseline[ROUNDS];
};

static int measured, targets, met;

/* Counts through all the tables, and returns NULL past the last row. */
const struct row *row_at(int index)
{
	for (size_t i = 0; i < sizeof(tables) / sizeof(tables[0]); i++)
		for (const struct row *row = tables[i]; row->name; row++)
			if (!index--)
				return row;
	return NULL;
}

static enum place place_of(const struct row *row)
{
	return !strcmp(row->device, LOCAL) ? ON_HOST : row->on_dsa ? IN_DSA_GUEST : IN_GUEST;
}

static double ratio_of(const struct row *row, double ours, double baseline)
{
	if (row->is_score)
		return ours;
	if (row->is_rate)
		return ours / baseline;
	/* A count of 0 is treated as 1, so that the ratio is finite. */
	return baseline / (ours > 0 ? ours : 1);
}

static int decimals(double value)
{
	return value < 0.1 ? 4 : value < 1 ? 3 : 2;
}

static void report(const struct row *row, struct samples *samples, int rounds, FILE *tsv)
{
	double ratios[ROUNDS], ours, baseline, ratio;

	for (int i = 0; i < rounds; i++)
		ratios[i] = ratio_of(row, samples->ours[i], samples->baseline[i]);

	ours = sort_for_median(samples->ours, rounds);
	baseline = sort_for_median(samples->baseline, rounds);
	ratio = sort_for_median(ratios, rounds);
	fprintf(tsv, "%s\t%.4f\t%.4f\t%s\t%.4g\t%g\n", row->name, ours, baseline, row->unit,
		ratio, row->target);
	printf("%-23s %8.*f %9.*f %-5s %7.4g %7.4g %7.4g %7g%s\n", row->name, decimals(ours), ours,
	       decimals(baseline), baseline, row->unit, ratio, ratios[0], ratios[rounds - 1],
	       row->target, ratio < row->target ? "  MISSED" : "");
	fflush(stdout);
	measured++;
	targets += row->target > 0;
	met += row->target > 0 && ratio >= row->target;
}

static void report_totals(const struct row *row, struct samples *totals, int rounds, FILE *tsv)
{
	char name[64];
	struct row total = { name, row->device, "share", row->total_target, .is_score = true };

	snprintf(name, sizeof(name), "%s.total", row->name);
	report(&total, totals, rounds, tsv);
}

static struct trial measure_ours(int index)
{
	const struct row *row = row_at(index);
	struct trial trial = { true, row->device };

	if (place_of(row) != ON_HOST)
		return guest_measure(index, true);
	trial.queue = open_queue(row->device, 0);
	trial.value = row->ours(&trial);
	wda_close(trial.queue);
	return trial;
}

static struct trial measure_baseline(int index, struct trial ours)
{
	const struct row *row = row_at(index);
	struct trial trial = { .total = ours.total };

	if (place_of(row) != ON_HOST && !row->baseline_on_host)
		return guest_measure(index, false);
	trial.value = (row->baseline ?: row->ours)(&trial);
	return trial;
}

static void measure(int index, FILE *tsv)
{
	const struct row *row = row_at(index);
	int rounds = row->rounds ?: ROUNDS;
	const char *why_not = row->why_not ? row->why_not() : NULL;
	struct samples values, totals;

	if (why_not) {
		printf("%-23s no figure: %s\n", row->name, why_not);
		measured++;
		return;
	}
	/* Emulation translates code the first time that it runs. */
	if (!row->rounds)
		measure_baseline(index, measure_ours(index));
	for (int i = 0; i < rounds; i++) {
		struct trial ours = measure_ours(index);
		struct trial baseline = measure_baseline(index, ours);

		values.ours[i] = ours.value;
		values.baseline[i] = baseline.value;
		totals.ours[i] = ours.total;
		totals.baseline[i] = baseline.total;
	}
	report(row, &values, rounds, tsv);
	if (row->total_target > 0)
		report_totals(row, &totals, rounds, tsv);
}

/* Boots a guest if any row needs it. */
static void measure_all(const char *prefix, enum place place, char **guest_command, FILE *tsv)
{
	const struct row *row;
	bool booted = false;

	for (int i = 0; (row = row_at(i)); i++) {
		if (place_of(row) != place || strncmp(row->name, prefix, strlen(prefix)) != 0)
			continue;
		if (!booted && place != ON_HOST)
			guest_start(guest_command, place == IN_DSA_GUEST);
		booted = place != ON_HOST;
		measure(i, tsv);
	}
	if (booted)
		guest_stop();
}

int main(int argc, char **argv)
{
	const char *prefix, *arch = getenv("WD_ARCH");
	FILE *tsv;

	if ((argc == 2 || argc == 3) && !strcmp(argv[1], "--guest"))
		return guest_serve(argv[2]);
	if (argc == 3 && !strcmp(argv[1], "--sizes"))
		return print_sizes(!strcmp(argv[2], "guest"));
	if (argc < 4)
		errx(2, "usage: bench OUTPUT.tsv PREFIX GUEST-COMMAND...");
	prefix = argv[2];
	tsv = fopen(argv[1], "w");
	if (!tsv)
		err(1, "%s", argv[1]);
	fputs("name\tours\tbaseline\tunit\tratio\ttarget\n", tsv);
	printf("%-23s %8s %9s %-5s %7s %7s %7s %7s\n", "name", "ours", "baseline", "unit", "ratio",
	       "lowest", "highest", "target");
	if (!(arch && *arch))
		measure_all(prefix, ON_HOST, argv + 3, tsv);
	measure_all(prefix, IN_GUEST, argv + 3, tsv);
	/* Only the x86-64 guest can have DSA. */
	if (!ON_ARM64 && !(arch && *arch))
		measure_all(prefix, IN_DSA_GUEST, argv + 3, tsv);
	if (fclose(tsv))
		err(1, "%s", argv[1]);
	if (!measured)
		errx(1, "no row's name starts with \"%s\"", prefix);
	printf("%d of %d targets met; the figures are in %s\n", met, targets, argv[1]);
	return 0;
}
