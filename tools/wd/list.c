// SPDX-License-Identifier: MIT
/* Implements "wd list", which shows the devices as a table or as JSON. */
#include <glob.h>

#include "tool.h"
#include "wd.h"

static const char * const counters[] = { "jobs", "bytes", "faults", "instructions", "compiled" };

/* Returns -1 if the device does not have the attribute. */
static long long number(const struct uacce_dev *dev, const char *directory, const char *name)
{
	long long value;
	char path[64];

	snprintf(path, sizeof(path), "%s%s", directory, name);
	return wd_get_attr_number(dev, path, &value) ? -1 : value;
}

static void print_json(const struct uacce_dev *dev)
{
	fputs("\n  {", stdout);
	json_text("name", dev->name);
	json_text("node", dev->char_dev_path);
	json_text("api", dev->api);
	printf("\"sva\": %s, ", dev->flags & UACCE_DEV_SVA ? "true" : "false");
	json_number("numa_node", number(dev, "device/", "numa_node"), ", ");
	json_number("queues", number(dev, "", "max_instances"), ", ");
	json_number("available_queues", wd_get_avail_ctx(dev), ", \"algorithms\": [");
	for (const char *at = dev->algs; *at;) {
		size_t len = strcspn(at, "\n");

		json_string(at, len);
		at += len + strspn(at + len, "\n");
		fputs(*at ? ", " : "", stdout);
	}
	fputs("], \"stats\": {", stdout);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		json_number(counters[i], number(dev, "stats/", counters[i]),
			    i + 1 < ARRAY_SIZE(counters) ? ", " : "}}");
}

static void print_cell(int width, long long value)
{
	if (value < 0)
		printf(" %*s", width, "-");
	else
		printf(" %*lld", width, value);
}

static void print_row(const struct uacce_dev *dev)
{
	printf("%-12s %-8s", dev->name, dev->api);
	print_cell(4, number(dev, "device/", "numa_node"));
	print_cell(6, wd_get_avail_ctx(dev));
	print_cell(9, number(dev, "stats/", "jobs"));
	print_cell(7, number(dev, "stats/", "faults"));
	fputs("  ", stdout);
	for (const char *at = dev->algs; *at; at++)
		putchar(*at == '\n' ? ' ' : *at);
	putchar('\n');
}

/* The core remembers a device that it has refused, even one that has since gone. */
static void explain_refusals(void)
{
	FILE *refused = fopen("/sys/module/warpdrive/parameters/refused", "re");
	char driver[64], path[1024] = "/sys", reason[256];

	if (!refused)
		return;
	while (fscanf(refused, "%63[^\t]\t%1000[^\t]\t%255[^\n]\n", driver, path + strlen("/sys"),
		      reason) == 3)
		if (!access(path, F_OK))
			report(SUCCESS,
			       "%s cannot use %s, which has no shared virtual addressing: %s",
			       driver, basename(path), reason);
	fclose(refused);
}

/* libwd leaves these out of its list, as UADK does. */
static void explain_isolations(void)
{
	glob_t found;

	if (glob("/sys/class/{uacce,warpdrive}/*", GLOB_BRACE, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct uacce_dev *dev = wd_get_named_dev(basename(found.gl_pathv[i]));

		if (dev && wd_is_isolate(dev) == 1)
			report(SUCCESS,
			       "%s has been taken out of service (write 0 to %s/isolate to use it again)",
			       dev->name, dev->dev_root);
		free(dev);
	}
	globfree(&found);
}

enum outcome run_list(const struct options *options, const char * const *files)
{
	struct uacce_dev_list named = { 0 }, *list = &named;

	if (*files)
		return report(FAILURE, "list takes no file (-d NAME shows one device)");
	if (options->device)
		named.dev = wd_get_named_dev(options->device);
	else
		list = wd_get_accel_list(NULL);
	if (options->device ? !named.dev : !list && errno != ENODEV)
		return report(FAILURE, "%s", wd_last_error());

	if (options->json)
		putchar('[');
	else if (list)
		puts("NAME         API      NUMA   FREE      JOBS  FAULTS  ALGORITHMS");
	else
		report(SUCCESS,
		       "no accelerators, so jobs run on the CPU (to try one, use WD_DEVICE=local or wd-vm)");
	for (struct uacce_dev_list *at = list; at; at = at->next) {
		(options->json ? print_json : print_row)(at->dev);
		if (options->json)
			putchar(at->next ? ',' : '\n');
	}
	if (options->json)
		puts("]");

	if (options->device) {
		free(named.dev);
	} else {
		wd_free_list_accels(list);
		fflush(stdout);
		explain_refusals();
		explain_isolations();
	}
	return SUCCESS;
}
