// SPDX-License-Identifier: MIT
/* Implements "wd sha256 -c", with the output and exit status of sha256sum. */
#include <ctype.h>

#include "sums.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

struct list {
	const struct options *options;
	struct wda_queue *queue;
	const char *name;
	FILE *file;
	enum marks marks;
	const char *encoding_error;	/* what is wrong with the list as a file, or NULL */
	size_t lines, sums, malformed, unreadable, wrong, right;
};

static void print_result(const char *name, const char *result)
{
	if (strchr(name, '\n')) {
		putchar('\\');
		print_escaped_name(name);
	} else {
		fputs(name, stdout);
	}
	printf(": %s\n", result);
	fflush(stdout);
}

static bool is_missing(const char *name)
{
	return strcmp(name, "-") != 0 && access(name, F_OK) && errno == ENOENT;
}

static void check_sum(struct list *list, const struct listed_sum *sum)
{
	bool missing = is_missing(sum->name);
	size_t len = strlen(sum->name);
	enum verbosity least = QUIET;
	uint8_t digest[WDA_SHA256_SIZE];
	const char *result;

	list->sums++;
	/* A real name may end in a blank, so we must not remove it. */
	if (missing && len && isblank((unsigned char)sum->name[len - 1]) &&
	    list->options->verbosity > SILENT)
		report(WARNING, "%s: %zu: the space at the line's end is a part of the name",
		       list->name, list->lines);
	if (missing && list->options->sum.ignore_missing)
		return;
	if (!sha256_of_file(list->queue, sum->name, digest)) {
		list->unreadable++;
		result = "FAILED open or read";
	} else if (memcmp(digest, sum->digest, sizeof(digest)) != 0) {
		list->wrong++;
		result = "FAILED";
	} else {
		list->right++;
		result = "OK";
		least = NORMAL;
	}
	if (list->options->verbosity >= least)
		print_result(sum->name, result);
}

static void check_line(struct list *list, char *line, size_t len)
{
	bool has_nul = strlen(line) != len;
	struct listed_sum sum;

	list->lines++;
	len -= len && line[len - 1] == '\n';
	len -= len && line[len - 1] == '\r';
	line[len] = '\0';
	if (has_nul)
		list->encoding_error = "has NUL bytes (save it as UTF-8, not UTF-16; leave out -z)";
	else if (strchr(line, '\r'))
		list->encoding_error = "has a CR inside a line (end its lines with LF or CRLF)";
	/* It can be on any line, because people concatenate lists. */
	if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	if (*line == '#' || (!*line && !has_nul))
		return;
	/* Standard input cannot be both the list and a file in it. */
	if (!has_nul && parse_listed_sum(line, &list->marks, &sum) &&
	    (list->file != stdin || strcmp(sum.name, "-") != 0)) {
		check_sum(list, &sum);
		return;
	}
	list->malformed++;
	if (list->options->verbosity == VERBOSE)
		report(WARNING, "%s: %zu: improperly formatted SHA256 checksum line", list->name,
		       list->lines);
}

static void warn_of(size_t count, const char *one, const char *many, const char *problem)
{
	if (count)
		report(WARNING, "WARNING: %zu %s %s", count, count == 1 ? one : many, problem);
}

static enum outcome conclude(const struct list *list)
{
	const struct options *options = list->options;

	if (list->encoding_error && list->right < list->lines && options->verbosity > SILENT)
		report(WARNING, "%s %s", list->name, list->encoding_error);
	if (!list->sums)
		return report(FAILURE, "%s: no properly formatted checksum lines found",
			      list->name);
	if (options->verbosity > SILENT) {
		warn_of(list->malformed, "line is", "lines are", "improperly formatted");
		warn_of(list->unreadable, "listed file", "listed files", "could not be read");
		warn_of(list->wrong, "computed checksum", "computed checksums", "did NOT match");
		if (options->sum.ignore_missing && !list->right)
			report(FAILURE, "%s: no file was verified", list->name);
	}
	if (!list->right || list->unreadable || list->wrong)
		return FAILURE;
	return options->sum.strict && list->malformed ? FAILURE : SUCCESS;
}

enum outcome check_list(const struct options *options, struct wda_queue *queue, const char *path)
{
	bool standard = !strcmp(path, "-");
	struct list list = {
		.options = options,
		.queue = queue,
		.name = standard ? "standard input" : path,
		.file = standard ? stdin : fopen(path, "r"),
	};
	enum outcome outcome;
	char *line = NULL;
	size_t room = 0;
	ssize_t len;

	if (!list.file)
		return report(FAILURE, "%s: %s", path, strerror(errno));
	while ((len = getline(&line, &room, list.file)) > 0 && !ferror(list.file))
		check_line(&list, line, len);
	if (feof(list.file))
		outcome = conclude(&list);
	else
		outcome = report(FAILURE, "%s: %s", list.name, strerror(errno));
	free(line);
	if (!standard)
		fclose(list.file);
	return outcome;
}
