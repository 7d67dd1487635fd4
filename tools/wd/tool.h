/* SPDX-License-Identifier: MIT */
#ifndef WD_TOOL_H
#define WD_TOOL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "wda.h"

/* What a command holds of a file at a time. */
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

struct options {
	const char *device;
	int level;
	bool json;
	bool once;
	bool to_stdout;
	bool keep;
	bool force;
	bool no_name;
	bool test;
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
};

struct output {
	const char *name;
	int fd;			/* -1 discards */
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

/* main.c */
struct wda_queue *open_queue(const struct options *options);

/* report.c */
enum outcome report(enum outcome outcome, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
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
bool input_fill(struct input *input);
void input_skip(struct input *input, size_t len);
int input_byte(struct input *input);
void input_close(struct input *input);

/* output.c */
enum outcome output_create(struct output *output, const char *path, bool replace);
bool output_write(struct output *output, const void *data, size_t len);
enum outcome output_commit(struct output *output, const struct stat *like, bool replace);
void output_discard(struct output *output);

/* gzip-format.c */
struct codec {
	struct wda_queue *queue;
	struct wda_stream *stream;
	const struct options *options;
};

enum outcome gzip_encode(const struct codec *codec, struct input *input, struct output *output);
enum outcome gzip_decode(const struct codec *codec, struct input *input, struct output *output);

#endif /* WD_TOOL_H */
