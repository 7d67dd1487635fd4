// SPDX-License-Identifier: MIT
/*
 * usage: bench OUTPUT.tsv [PREFIX]
 *
 * Measures each row and its baseline by turns, and reports the medians.
 */
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

#define ROUNDS	11

static const struct row rows[] = {
	{ "latency.soft.classic", "wd_soft-0", "us", 36, wda_round_trip, classic_round_trip },
	{ "latency.pci.classic", "wd_pci-0", "us", 5, wda_round_trip, classic_round_trip },
	{ "syscalls.soft.classic", "wd_soft-0", "calls", 1000, wda_system_calls,
	  classic_system_calls },
	{ "syscalls.pci.classic", "wd_pci-0", "calls", 1000, wda_system_calls,
	  classic_system_calls },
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

static bool measure(const struct row *row, FILE *tsv)
{
	double ours[ROUNDS], baseline[ROUNDS], ratios[ROUNDS], our_cost, their_cost, ratio;
	struct wda_queue *queue = wda_open(row->device, 0);

	if (!queue)
		errx(1, "%s", wda_last_error());
	/* Emulation translates code the first time that it runs. */
	row->ours(queue);
	row->baseline();
	for (int i = 0; i < ROUNDS; i++) {
		ours[i] = row->ours(queue);
		baseline[i] = row->baseline();
		/* A count of none is rated as one, to keep the ratio a number. */
		ratios[i] = baseline[i] / (ours[i] > 0 ? ours[i] : 1);
	}
	wda_close(queue);

	our_cost = sort_for_median(ours);
	their_cost = sort_for_median(baseline);
	ratio = sort_for_median(ratios);
	fprintf(tsv, "%s\t%.3f\t%.3f\t%s\t%.2f\t%g\n", row->name, our_cost, their_cost, row->unit,
		ratio, row->target);
	printf("%-22s %8.2f %9.2f %-5s %7.1f %7.1f %7.1f %7g%s\n", row->name, our_cost, their_cost,
	       row->unit, ratio, ratios[0], ratios[ROUNDS - 1], row->target,
	       ratio < row->target ? "  MISSED" : "");
	fflush(stdout);
	return ratio >= row->target;
}

int main(int argc, char **argv)
{
	const char *prefix = argc > 2 ? argv[2] : "";
	int measured = 0, met = 0;
	FILE *tsv;

	if (argc < 2)
		errx(2, "usage: bench OUTPUT.tsv [PREFIX]");
	tsv = fopen(argv[1], "w");
	if (!tsv)
		err(1, "%s", argv[1]);
	fputs("name\tours\tbaseline\tunit\tratio\ttarget\n", tsv);
	printf("%-22s %8s %9s %-5s %7s %7s %7s %7s\n", "name", "ours", "baseline", "unit", "ratio",
	       "lowest", "highest", "target");
	for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++) {
		if (strncmp(rows[i].name, prefix, strlen(prefix)) != 0)
			continue;
		measured++;
		met += measure(&rows[i], tsv);
	}
	if (fclose(tsv))
		err(1, "%s", argv[1]);
	if (!measured)
		errx(1, "no row's name starts with \"%s\"", prefix);
	printf("%d of %d targets met; the figures are in %s\n", met, measured, argv[1]);
	return 0;
}
