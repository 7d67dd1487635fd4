// SPDX-License-Identifier: MIT
/*
 * Implements "wd cdi", which describes the devices to container runtimes. The file has paths and no
 * device numbers, because those change when a module is loaded again.
 */
#include <ctype.h>

#include "tool.h"
#include "wd.h"

/* Debian 12's podman knows no later one. */
#define CDI_VERSION	"0.5.0"
#define CDI_KIND	"warpdrive/accelerator"

/* A runtime ignores the whole file if one name is invalid. Valid names need no escaping. */
static bool is_cdi_name(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!isalnum((unsigned char)*at) && (at == name || !at[1] || !strchr("_-.", *at)))
			return false;
	return true;
}

/* Prints the nodes that exist, unless @to is NULL, and adds them to @count. */
static int print_nodes(FILE *to, const struct uacce_dev *dev, int count)
{
	static const char * const directories[] = { "/dev", "/dev/uacce" };

	for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
		char path[WD_PATH_SIZE];
		struct stat node;

		snprintf(path, sizeof(path), "%s/%s", directories[i], dev->name);
		if (stat(path, &node) || !S_ISCHR(node.st_mode))
			continue;
		if (to)
			fprintf(to, "%s\n      {\"path\": \"%s\", \"permissions\": \"rw\"}",
				count ? "," : "", path);
		count++;
	}
	return count;
}

/* Prints one CDI device, made of the list's devices from @first up to @end. */
static void print_entry(FILE *to, const char *name, const struct uacce_dev_list *first,
			const struct uacce_dev_list *end)
{
	int count = 0;

	fprintf(to, "    {\"name\": \"%s\", \"containerEdits\": {\"deviceNodes\": [", name);
	for (const struct uacce_dev_list *at = first; at != end; at = at->next)
		count = print_nodes(to, at->dev, count);
	fputs("\n    ]}}", to);
}

static void print_spec(FILE *to, const struct uacce_dev_list *list, bool with_all)
{
	fprintf(to, "{\n  \"cdiVersion\": \"%s\",\n  \"kind\": \"%s\",\n  \"devices\": [\n",
		CDI_VERSION, CDI_KIND);
	for (const struct uacce_dev_list *at = list; at; at = at->next) {
		print_entry(to, at->dev->name, at, at->next);
		fputs(at->next || with_all ? ",\n" : "", to);
	}
	if (with_all)
		print_entry(to, "all", list, NULL);
	fputs("\n  ]\n}\n", to);
}

static enum outcome check_device(const struct uacce_dev *dev)
{
	if (!is_cdi_name(dev->name))
		return report(FAILURE, "CDI does not allow the name %s (-d NAME picks another)",
			      dev->name);
	if (!print_nodes(NULL, dev, 0))
		return report(FAILURE, "%s has no node in /dev (run this outside any container)",
			      dev->name);
	return SUCCESS;
}

/* Runtimes watch the directory, and must never see half a file. */
static enum outcome save(const char *path, const char *text, size_t len, bool replace)
{
	const struct stat like = {
		.st_mode = 0644,
		.st_uid = geteuid(),
		.st_gid = getegid(),
		.st_atim.tv_nsec = UTIME_NOW,
		.st_mtim.tv_nsec = UTIME_NOW,
	};
	struct output output;
	enum outcome outcome = output_create(&output, path, replace);

	if (outcome != SUCCESS)
		return outcome;
	if (output_write(&output, text, len))
		return output_commit(&output, &like, replace);
	output_discard(&output);
	return FAILURE;
}

static enum outcome describe(const struct uacce_dev_list *list, const struct options *options,
			     const char *path)
{
	enum outcome outcome = SUCCESS;
	char *text = NULL;
	size_t len;
	FILE *to;

	for (const struct uacce_dev_list *at = list; at; at = at->next)
		outcome = worse(outcome, check_device(at->dev));
	if (outcome != SUCCESS)
		return outcome;
	to = open_memstream(&text, &len);
	if (to)
		print_spec(to, list, !options->device);
	if (!to || fclose(to) || !text)
		outcome = report(FAILURE, "out of memory");
	else if (path)
		outcome = save(path, text, len, options->force);
	else
		fputs(text, stdout);
	free(text);
	return outcome;
}

static bool is_read_by_runtimes(const char *path)
{
	const char *suffix = strrchr(path, '.') ?: "";

	return !strcmp(suffix, ".json") || !strcmp(suffix, ".yaml");
}

enum outcome run_cdi(const struct options *options, const char * const *files)
{
	const char *path = strcmp(files[0], "-") != 0 ? files[0] : NULL;
	struct uacce_dev_list named = { 0 }, *list = NULL;
	enum outcome outcome;

	if (files[1])
		return report(FAILURE, "cdi writes one file (-d NAME picks a device)");
	if (path && !is_read_by_runtimes(path))
		return report(FAILURE, "%s: runtimes read only a name that ends in .json or .yaml",
			      path);
	if (options->device)
		named.dev = wd_get_named_dev(options->device);
	else
		list = wd_get_accel_list(NULL);
	if (!named.dev && !list)
		return report(FAILURE, "%s", wd_last_error());
	outcome = describe(list ?: &named, options, path);
	free(named.dev);
	wd_free_list_accels(list);
	return outcome;
}
