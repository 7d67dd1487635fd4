// SPDX-License-Identifier: MIT
/* Implements "wd top", which shows the difference between two samples for each process. */
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "netlink.h"
#include "tool.h"
#include "uapi/warpdrive.h"

#define FIRST_INTERVAL_US	500000
#define INTERVAL_US		1000000
#define BAR_WIDTH		10

struct sample {
	struct messages devices;
	struct messages queues;		/* by cookie */
	double seconds;
};

/* One process's queues on one device */
struct row {
	const struct message *first;
	unsigned int queues;
	bool realtime;
	uint64_t total[WD_A_MAX + 1];
	double rate[WD_A_MAX + 1];	/* each second */
	double busy;			/* its part of all the workers' time */
};

struct table {
	const struct message *device;
	struct row *rows;
	size_t count;
	double busy;
};

static const enum wd_attribute counters[] = { WD_A_TIME_NS, WD_A_JOBS, WD_A_BYTES, WD_A_FAULTS };

static int by_cookie(const void *left, const void *right)
{
	uint64_t a = ((const struct message *)left)->number[WD_A_COOKIE];
	uint64_t b = ((const struct message *)right)->number[WD_A_COOKIE];

	return (a > b) - (a < b);
}

static int busiest_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->busy != b->busy)
		return a->busy < b->busy ? 1 : -1;
	return by_cookie(a->first, b->first);
}

static bool take_sample(struct link *link, const char *device, struct sample *sample)
{
	struct messages *queues = &sample->queues;

	if (!link_dump(link, WD_CMD_GET_DEVICES, device, &sample->devices) ||
	    !link_dump(link, WD_CMD_GET_QUEUES, device, queues))
		return false;
	sample->seconds = seconds_now();
	if (queues->count)
		qsort(queues->at, queues->count, sizeof(*queues->at), by_cookie);
	return true;
}

static void add_queue(struct table *table, const struct message *queue, const struct sample *old,
		      double seconds)
{
	const struct message *before = NULL;
	struct row *row = table->rows;

	while (row->first && row->first->number[WD_A_PID] != queue->number[WD_A_PID])
		row++;
	if (!row->first) {
		row->first = queue;
		table->count++;
	}
	row->queues++;
	row->realtime |= queue->number[WD_A_CLASS] == WD_CLASS_REALTIME;
	if (old->queues.count)
		before = bsearch(queue, old->queues.at, old->queues.count, sizeof(*queue),
				 by_cookie);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		uint64_t now = queue->number[counters[i]];
		uint64_t then = before ? before->number[counters[i]] : 0;

		row->total[counters[i]] += now;
		row->rate[counters[i]] += now > then ? (double)(now - then) / seconds : 0;
	}
}

static bool fill_table(struct table *table, const struct sample *old, const struct sample *new)
{
	double workers = (double)table->device->number[WD_A_WORKERS];

	table->rows = calloc(new->queues.count + 1, sizeof(*table->rows));
	if (!table->rows)
		return false;
	for (size_t i = 0; i < new->queues.count; i++)
		if (!strcmp(new->queues.at[i].device, table->device->device))
			add_queue(table, &new->queues.at[i], old, new->seconds - old->seconds);
	/* Time is charged in pieces, so a little of it can land in the wrong interval. */
	for (struct row *row = table->rows; row->first; row++) {
		row->busy = MIN(row->rate[WD_A_TIME_NS] / 1e9 / workers, 1);
		table->busy = MIN(table->busy + row->busy, 1);
	}
	qsort(table->rows, table->count, sizeof(*table->rows), busiest_first);
	return true;
}

static void print_bar(double busy)
{
	putchar('[');
	for (int i = 0; i < BAR_WIDTH; i++)
		putchar(i + 0.5 <= busy * BAR_WIDTH ? '#' : ' ');
	printf("] %5.1f%%", 100 * busy);
}

static void print_table(const struct table *table, size_t max_rows)
{
	const uint64_t *device = table->device->number;

	print_escaped(table->device->device, 12);
	print_bar(table->busy);
	printf("  workers %" PRIu64 "  queues %" PRIu64 "/%" PRIu64 "  resets %" PRIu64 "%s\n",
	       device[WD_A_WORKERS], device[WD_A_QUEUES] - device[WD_A_FREE_QUEUES],
	       device[WD_A_QUEUES], device[WD_A_RESETS], device[WD_A_ISOLATED] ? "  ISOLATED" : "");
	puts("    PID QUEUES WEIGHT UTILISATION          JOBS/s  MiB/s FAULTS PROCESS");
	for (size_t i = 0; i < table->count && i < max_rows; i++) {
		const struct row *row = &table->rows[i];

		printf("%7" PRIu64 " %6u ", row->first->number[WD_A_PID], row->queues);
		if (row->realtime)
			printf("%6s ", "rt");
		else
			printf("%6" PRIu64 " ", row->first->number[WD_A_WEIGHT]);
		print_bar(row->busy);
		printf(" %7.0f %6.1f %6" PRIu64 " ", row->rate[WD_A_JOBS],
		       row->rate[WD_A_BYTES] / (1024 * 1024), row->total[WD_A_FAULTS]);
		print_escaped(row->first->has[WD_A_PROCESS] ? row->first->process : "-", 0);
		putchar('\n');
	}
	if (table->count > max_rows)
		printf("and %zu more\n", table->count - max_rows);
}

static void json_count(const char *key, uint64_t value)
{
	printf("\"%s\": %" PRIu64 ", ", key, value);
}

static void print_json(const struct table *table)
{
	const uint64_t *device = table->device->number;

	fputs("\n  {", stdout);
	json_text("name", table->device->device);
	json_count("workers", device[WD_A_WORKERS]);
	json_count("queues", device[WD_A_QUEUES]);
	json_count("available_queues", device[WD_A_FREE_QUEUES]);
	json_count("resets", device[WD_A_RESETS]);
	printf("\"isolated\": %s, \"utilisation\": %.4f, \"processes\": [",
	       device[WD_A_ISOLATED] ? "true" : "false", table->busy);
	for (const struct row *row = table->rows; row->first; row++) {
		fputs("\n    {", stdout);
		json_count("pid", row->first->number[WD_A_PID]);
		json_count("uid", row->first->number[WD_A_UID]);
		json_text("name", row->first->process);
		json_count("queues", row->queues);
		json_text("class", row->realtime ? "realtime" : "fair");
		json_count("weight", row->first->number[WD_A_WEIGHT]);
		json_count("time_ns", row->total[WD_A_TIME_NS]);
		json_count("jobs", row->total[WD_A_JOBS]);
		json_count("bytes", row->total[WD_A_BYTES]);
		json_count("faults", row->total[WD_A_FAULTS]);
		printf("\"utilisation\": %.4f}%s", row->busy, row[1].first ? "," : "");
	}
	fputs("]}", stdout);
}

/* Each device gets an equal part of the screen, of which four lines are not rows. */
static size_t rows_that_fit(size_t devices)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !size.ws_row)
		return SIZE_MAX;
	return size.ws_row / devices > 4 ? size.ws_row / devices - 4 : 1;
}

static bool show(const struct options *options, const struct sample *old, const struct sample *new)
{
	bool live = !options->once && !options->json && isatty(STDOUT_FILENO);
	size_t devices = new->devices.count;

	if (live)
		fputs("\033[H\033[J", stdout);
	if (options->json)
		putchar('[');
	else if (!devices)
		puts("There are no accelerators.");
	for (size_t i = 0; i < devices; i++) {
		struct table table = { .device = &new->devices.at[i] };

		if (!fill_table(&table, old, new)) {
			report(FAILURE, "out of memory");
			return false;
		}
		if (options->json) {
			print_json(&table);
			putchar(i + 1 < devices ? ',' : '\n');
		} else {
			fputs(i ? "\n" : "", stdout);
			print_table(&table, live ? rows_that_fit(devices) : SIZE_MAX);
		}
		free(table.rows);
	}
	if (options->json)
		puts("]");
	return !fflush(stdout);
}

enum outcome run_top(const struct options *options, const char * const *files)
{
	struct sample samples[2] = { 0 };
	struct link link;
	bool ok;

	if (*files)
		return report(FAILURE, "top takes no file (-d NAME shows one device)");
	if (!link_open(&link))
		return FAILURE;
	ok = take_sample(&link, options->device, &samples[0]);
	for (unsigned long turn = 0; ok; turn++) {
		struct sample *old = &samples[turn % 2], *new = &samples[(turn + 1) % 2];

		usleep(turn ? INTERVAL_US : FIRST_INTERVAL_US);
		ok = take_sample(&link, options->device, new) && show(options, old, new);
		if (options->once || options->json)
			break;
	}
	for (int i = 0; i < 2; i++) {
		free(samples[i].devices.at);
		free(samples[i].queues.at);
	}
	link_close(&link);
	return ok ? SUCCESS : FAILURE;
}
