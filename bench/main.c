// SPDX-License-Identifier: MIT
/*
 * usage: bench OUTPUT.tsv PREFIX GUEST-COMMAND...
 *        bench --sizes
 *
 * Measures each row and its baseline by turns, and reports the medians. It runs
 * on the host, where some baselines are, and asks "bench --guest" for the rest.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

#define ROUNDS	11

#define CONTEST(function)	.contest = (function), .rounds = 3
#define SCORE(function)		CONTEST(function), .is_score = true
#define SHARES(function)	SCORE(function), .total_target = 0.85
#define RATE(function)		.either = (function), .is_rate = true
#define SPEED(device, cpu)	device, cpu, .is_rate = true
#define NATIVE(device, cpu)	SPEED(device, cpu), .baseline_on_host = true
#define CODEC(ours, theirs)	.codec = (ours), .rival = (theirs), .is_rate = true
#define CROWD(function)		.either = (function), .rounds = 5
#define DEADLINE(function)	.either = (function), .is_score = true, .rounds = 3

const struct row rows[] = {
	{ "latency.soft.classic", "wd_soft-0", "us", 100, wda_round_trip, classic_round_trip },
	{ "latency.pci.classic", "wd_pci-0", "us", 36, wda_round_trip, classic_round_trip },
	{ "latency.soft.uring", "wd_soft-0", "us", 3, wda_round_trip, uring_round_trip },
	{ "rate.soft.uring", "wd_soft-0", "us", 3, wda_batches, uring_batches },
	{ "sleep.soft.classic", "wd_soft-0", "us", 1, sleeping_round_trip, classic_round_trip },
	{ "sleep.pci.classic", "wd_pci-0", "us", 1, sleeping_round_trip, classic_round_trip },
	{ "copy.soft.cpu", "wd_soft-0", "MB/s", 0.9, SPEED(device_copy, cpu_copy) },
	{ "copy.pci.native", "wd_pci-0", "MB/s", 0.7, NATIVE(device_copy, cpu_copy) },
	{ "sha256.soft.cpu", "wd_soft-0", "MB/s", 0.8, SPEED(device_sha256, cpu_sha256) },
	{ "sha256.pci.native", "wd_pci-0", "MB/s", 0.7, NATIVE(device_sha256, cpu_sha256) },
	{ "deflate.soft.cpu", "wd_soft-0", "MB/s", 0.8, .baseline = zlib_deflate_usual,
	  CODEC(device_deflate_usual, NULL) },
	{ "deflate.pci.native", "wd_pci-0", "MB/s", 0.7,
	  CODEC(device_deflate_usual, streaming_deflate) },
	{ "deflate.pci.libdeflate", "wd_pci-0", "MB/s", 0,
	  CODEC(device_deflate_usual, libdeflate_deflate) },
	{ "deflate.pci.level1", "wd_pci-0", "MB/s", 0,
	  CODEC(device_deflate_fastest, streaming_deflate) },
	{ "inflate.pci.native", "wd_pci-0", "MB/s", 0.7, CODEC(device_inflate, streaming_inflate) },
	{ "inflate.pci.libdeflate", "wd_pci-0", "MB/s", 0,
	  CODEC(device_inflate, libdeflate_inflate) },
	{ "cold.soft.populate", "wd_soft-0", "MB/s", 0.6, RATE(copy_into_untouched) },
	{ "cold.pci.populate", "wd_pci-0", "MB/s", 0.6, RATE(copy_into_untouched) },
	{ "idle.soft.queues", "wd_soft-0", "us", 0.9, CROWD(beside_idle_queues) },
	{ "idle.pci.queues", "wd_pci-0", "us", 0.9, CROWD(beside_idle_queues) },
	{ "open.soft.queues", "wd_soft-0", "us", 0.8, CROWD(opening_among_queues) },
	{ "open.pci.queues", "wd_pci-0", "us", 0.8, CROWD(opening_among_queues) },
	{ "switch.soft.processes", "wd_soft-0", "MB/s", 0.8, RATE(throughput_of_processes),
	  .rounds = 3 },
	{ "switch.pci.processes", "wd_pci-0", "MB/s", 0.8, RATE(throughput_of_processes),
	  .rounds = 3 },
	{ "syscalls.soft.classic", "wd_soft-0", "calls", 1000, wda_system_calls,
	  classic_system_calls },
	{ "syscalls.pci.classic", "wd_pci-0", "calls", 1000, wda_system_calls,
	  classic_system_calls },
	{ "kernel.pci.native", "wd_pci-0", "us", 0.05, device_workloads, native_workloads,
	  .baseline_on_host = true },
	{ "launch.soft.pthread", "wd_soft-0", "us", 10, thread_launch, pthread_launch },
	{ "fair.soft.jain", "wd_soft-0", "index", 0.99, SHARES(jain_index) },
	{ "fair.pci.jain", "wd_pci-0", "index", 0.99, SHARES(jain_index) },
	{ "fair.soft.nice", "wd_soft-0", "index", 0.9, SHARES(nice_accuracy) },
	{ "fair.pci.nice", "wd_pci-0", "index", 0.9, SHARES(nice_accuracy) },
	{ "realtime.soft.fifo", "wd_soft-0", "us", 20, CONTEST(realtime_latency) },
	{ "realtime.pci.fifo", "wd_pci-0", "us", 20, CONTEST(realtime_latency) },
	{ "stall.soft.alone", "wd_soft-0", "share", 0.9, SCORE(share_beside_stall) },
	{ "stall.pci.alone", "wd_pci-0", "share", 0.9, SCORE(share_beside_stall) },
	{ "trace.soft.launches", "wd_soft-0", "us", 5, .either = hundred_launches },
	{ "trace.pci.launches", "wd_pci-0", "us", 5, .either = hundred_launches },
	{ "graph.soft.host", "wd_soft-0", "fps", 2, RATE(frame_rate) },
	{ "graph.pci.host", "wd_pci-0", "fps", 2, RATE(frame_rate) },
	{ "gesture.soft.deadline", "wd_soft-0", "share", 0.99, DEADLINE(share_in_time) },
	{ "gesture.pci.deadline", "wd_pci-0", "share", 0.99, DEADLINE(share_in_time) },
	{ "zlib.pci.cpu", "wd_pci-0", "ms", 3, .either = python_compress, .rounds = 5 },
	{ "zlib.pci.reads", "wd_pci-0", "ms", 0.9, .either = worst_buffer_size, .rounds = 3 },
	{ }
};

struct samples {
	double ours[ROUNDS];
	double baseline[ROUNDS];
};

static int measured, targets, met;

int ascending(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

static double sort_for_median(double *values, int count)
{
	qsort(values, count, sizeof(*values), ascending);
	return values[count / 2];
}

static double ratio_of(const struct row *row, double ours, double baseline)
{
	if (row->is_score)
		return ours;
	if (row->is_rate)
		return ours / baseline;
	/* A count of none is rated as one, to keep the ratio a number. */
	return baseline / (ours > 0 ? ours : 1);
}

static void report(const struct row *row, struct samples *samples, int rounds, FILE *tsv)
{
	double ratios[ROUNDS], ours, baseline, ratio;

	for (int i = 0; i < rounds; i++)
		ratios[i] = ratio_of(row, samples->ours[i], samples->baseline[i]);

	ours = sort_for_median(samples->ours, rounds);
	baseline = sort_for_median(samples->baseline, rounds);
	ratio = sort_for_median(ratios, rounds);
	fprintf(tsv, "%s\t%.3f\t%.3f\t%s\t%.4g\t%g\n", row->name, ours, baseline, row->unit,
		ratio, row->target);
	printf("%-22s %8.2f %9.2f %-5s %7.4g %7.4g %7.4g %7g%s\n", row->name, ours, baseline,
	       row->unit, ratio, ratios[0], ratios[rounds - 1], row->target,
	       ratio < row->target ? "  MISSED" : "");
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

static struct figure measure_baseline(const struct row *row, struct figure ours)
{
	if (row->rival)
		return (struct figure){ .value = row->rival(ours.total) };
	if (row->baseline_on_host)
		return (struct figure){ .value = row->baseline() };
	return guest_measure(row, false);
}

static void measure(const struct row *row, FILE *tsv)
{
	int rounds = row->rounds ?: ROUNDS;
	struct samples values, totals;

	/* Emulation translates code the first time that it runs. */
	if (!row->rounds)
		measure_baseline(row, guest_measure(row, true));
	for (int i = 0; i < rounds; i++) {
		struct figure ours = guest_measure(row, true);
		struct figure baseline = measure_baseline(row, ours);

		values.ours[i] = ours.value;
		values.baseline[i] = baseline.value;
		totals.ours[i] = ours.total;
		totals.baseline[i] = baseline.total;
	}
	report(row, &values, rounds, tsv);
	if (row->total_target > 0)
		report_totals(row, &totals, rounds, tsv);
}

int main(int argc, char **argv)
{
	const char *prefix;
	FILE *tsv;

	if (argc == 2 && !strcmp(argv[1], "--guest"))
		return guest_serve();
	if (argc == 2 && !strcmp(argv[1], "--sizes"))
		return print_sizes();
	if (argc < 4)
		errx(2, "usage: bench OUTPUT.tsv PREFIX GUEST-COMMAND...");
	prefix = argv[2];
	guest_start(argv + 3);
	tsv = fopen(argv[1], "w");
	if (!tsv)
		err(1, "%s", argv[1]);
	fputs("name\tours\tbaseline\tunit\tratio\ttarget\n", tsv);
	printf("%-22s %8s %9s %-5s %7s %7s %7s %7s\n", "name", "ours", "baseline", "unit", "ratio",
	       "lowest", "highest", "target");
	for (size_t i = 0; rows[i].name; i++) {
		if (!strncmp(rows[i].name, prefix, strlen(prefix)))
			measure(&rows[i], tsv);
	}
	guest_stop();
	if (fclose(tsv))
		err(1, "%s", argv[1]);
	if (!measured)
		errx(1, "no row's name starts with \"%s\"", prefix);
	printf("%d of %d targets met; the figures are in %s\n", met, targets, argv[1]);
	return 0;
}
