/* SPDX-License-Identifier: MIT */
/* Declares wd's options, its commands, and the helpers that they share. */
#ifndef WD_TOOL_H
#define WD_TOOL_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "wda.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

/* A command reads this much of a file at a time. */
#define BUFFER_SIZE	(1024 * 1024UL)

/* Exit statuses, as gzip's */
enum outcome {
	SUCCESS = 0,
	FAILURE = 1,
	WARNING = 2,
};

static inline enum outcome worse(enum outcome a, enum outcome b)
{
	return a == FAILURE || b == SUCCESS ? a : b;
}

/* The last option that sets it wins. */
enum verbosity {
	SILENT = -2,		/* sha256's --status */
	QUIET,
	NORMAL,
	VERBOSE,		/* also sha256's --warn */
};

struct gzip_options {
	const char *suffix;	/* NULL for the usual one */
	int level;
	bool decompress;
	bool test;
	bool list;
	bool to_stdout;
	bool keep;
	bool synchronous;	/* sync standard output too; files always are */
	bool recursive;
	bool no_name;		/* store no name or time */
	bool restore_name;	/* use those that are stored */
};

struct sum_options {
	char mode;		/* 'b', 't', or 0 if neither was given */
	bool tag;
	bool zero;
	bool check;
	bool strict;
	bool ignore_missing;
};

struct check_options {
	const char *adapter;
	const char *only;	/* a pattern for GROUP.CHECK */
	const char *timeout;
	bool unbind;
};

struct options {
	const char *device;
	enum verbosity verbosity;
	bool json;
	bool once;
	bool force;
	struct check_options check;
	struct gzip_options gzip;
	struct sum_options sum;
};

struct input {
	const char *name;	/* for messages */
	int fd;
	struct stat stat;
	const uint8_t *data;	/* what has been read and not yet used */
	size_t len;
	bool at_end;		/* nothing follows data */
	bool failed;
	uint64_t total;
	/* What input_read_ahead() has found after @data */
	struct {
		uint8_t *data;
		size_t len;
		bool at_end;
		int error;
	} ahead;
};

struct output {
	const char *name;
	int fd;			/* -1 discards */
	bool failed;
	int attributes_error;	/* why output_commit() could not set the mode or times, or 0 */
};

/* The commands. @files ends with NULL. */
enum outcome run_list(const struct options *options, const char * const *files);
enum outcome run_top(const struct options *options, const char * const *files);
enum outcome run_monitor(const struct options *options, const char * const *files);
enum outcome run_check(const struct options *options, const char * const *files);
enum outcome run_cdi(const struct options *options, const char * const *files);
enum outcome run_sha256(const struct options *options, const char * const *files);
enum outcome run_crc32(const struct options *options, const char * const *files);
enum outcome run_gzip(const struct options *options, const char * const *files);
enum outcome run_gunzip(const struct options *options, const char * const *files);

/* options.c */
struct request {
	enum outcome (*run)(const struct options *options, const char * const *files);
	struct options options;
	const char * const *files;
};

bool parse_command_line(struct request *request, int argc, char **argv);

/* help.c */
enum outcome run_help(const struct options *options, const char * const *files);
enum outcome run_version(const struct options *options, const char * const *files);
extern const char usage[];

/* main.c */
struct wda_queue *open_queue(const struct options *options);

/* report.c */
enum outcome report(enum outcome outcome, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
double seconds_now(void);
void progress_disable(void);
void progress_begin(void);
void progress_show(const struct input *input);
void progress_clear(void);

/* escape.c */
void json_string(const char *text, size_t len);
void json_text(const char *key, const char *text);
void json_number(const char *key, long long value, const char *after);
void print_escaped(const char *text, int width);

/* input.c */
bool input_open(struct input *input, const char *path, int flags);
bool input_is_ready(const struct input *input, int timeout_ms);
void input_read_ahead(struct input *input);
bool input_fill(struct input *input);
void input_skip(struct input *input, size_t len);
int input_byte(struct input *input);
void input_close(struct input *input);

/* output.c */
enum outcome output_create(struct output *output, const char *path, bool replace);
bool output_write(struct output *output, const void *data, size_t len);
enum outcome output_commit(struct output *output, const struct stat *like, bool replace);
void output_discard(struct output *output);
enum outcome output_sync_name(const char *path);

#endif /* WD_TOOL_H */
