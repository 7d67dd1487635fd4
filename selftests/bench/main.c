// SPDX-License-Identifier: MIT
/*
 * usage: bench OUTPUT.tsv PREFIX GUEST-COMMAND...
 *
 * Measures each row and its baseline by turns, and reports the medians. It runs
 * on the host, where some baselines are, and asks "bench --guest" for the rest.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

#define ROUNDS	11

const struct row rows[] = {
	{ "latency.soft.classic", "wd_soft-0", "us", 36, wda_round_trip, classic_round_trip },
	{ "latency.pci.classic", "wd_pci-0", "us", 5, wda_round_trip, classic_round_trip },
	{ "syscalls.soft.classic", "wd_soft-0", "calls", 1000, wda_system_calls,
	  classic_system_calls },
	{ "syscalls.pci.classic", "wd_pci-0", "calls", 1000, wda_system_calls,
	  classic_system_calls },
	{ "kernel.pci.native", "wd_pci-0", "us", 0.03, device_workloads, native_workloads,
	  .baseline_on_host = true },
	{ "launch.soft.pthread", "wd_soft-0", "us", 10, thread_launch, pthread_launch },
	{ }
};

static int ascending(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

static double sort_for_median(double *values)
{
	qsort(values, ROUNDS, sizeof(*values), ascending);
	return values[ROUNDS / 2];
}

static double measure_baseline(const struct row *row)
{
	return row->baseline_on_host ? row->baseline() : guest_measure(row, false);
}

static bool measure(const struct row *row, FILE *tsv)
{
	double ours[ROUNDS], baseline[ROUNDS], ratios[ROUNDS], our_cost, their_cost, ratio;

	/* Emulation translates code the first time that it runs. */
	guest_measure(row, true);
	measure_baseline(row);
	for (int i = 0; i < ROUNDS; i++) {
		ours[i] = guest_measure(row, true);
		baseline[i] = measure_baseline(row);
		/* A count of none is rated as one, to keep the ratio a number. */
		ratios[i] = baseline[i] / (ours[i] > 0 ? ours[i] : 1);
	}

	our_cost = sort_for_median(ours);
	their_cost = sort_for_median(baseline);
	ratio = sort_for_median(ratios);
	fprintf(tsv, "%s\t%.3f\t%.3f\t%s\t%.4g\t%g\n", row->name, our_cost, their_cost, row->unit,
		ratio, row->target);
	printf("%-22s %8.2f %9.2f %-5s %7.4g %7.4g %7.4g %7g%s\n", row->name, our_cost, their_cost,
	       row->unit, ratio, ratios[0], ratios[ROUNDS - 1], row->target,
	       ratio < row->target ? "  MISSED" : "");
	fflush(stdout);
	return ratio >= row->target;
}

int main(int argc, char **argv)
{
	int measured = 0, met = 0;
	const char *prefix;
	FILE *tsv;

	if (argc == 2 && !strcmp(argv[1], "--guest"))
		return guest_serve();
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
		if (strncmp(rows[i].name, prefix, strlen(prefix)) != 0)
			continue;
		measured++;
		met += measure(&rows[i], tsv);
	}
	guest_stop();
	if (fclose(tsv))
		err(1, "%s", argv[1]);
	if (!measured)
		errx(1, "no row's name starts with \"%s\"", prefix);
	printf("%d of %d targets met; the figures are in %s\n", met, measured, argv[1]);
	return 0;
}
