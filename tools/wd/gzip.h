/* SPDX-License-Identifier: MIT */
/* Declares what the files of "wd gzip" share. */
#ifndef WD_GZIP_H
#define WD_GZIP_H

#include <limits.h>

#include "tool.h"

/* Room for any name that can be opened, with a suffix or a stored name added. */
#define PATH_ROOM	(PATH_MAX + NAME_MAX + 1)

/* No WDA device has more. */
#define MAX_WORKERS	64

struct codec {
	struct wda_queue *queue;
	struct wda_stream *stream;
	const struct options *options;
	struct wda_queue *crc_queue;	/* NULL if an inflate job also computes its CRC */
};

/* The totals of one member. Its trailer holds the CRC, and the size modulo 4 GiB. */
struct totals {
	uint32_t crc;
	uint64_t size;
	uint64_t deflated_size;
};

/* What is known of a compressed file. */
struct gzip_file {
	char name[NAME_MAX + 1];	/* in the first header, or empty */
	uint32_t time;			/* in the last header that has one, or 0 */
	/* Of all members so far: */
	uint32_t crc;			/* only when decoding */
	uint64_t plain_size;
	uint64_t deflated_size;		/* without headers and trailers */
	/* From gzip_decode_begin() to gzip_decode(): */
	bool accept_plain;
	bool is_plain;
	uint32_t plain_start;
	size_t plain_start_len;
};

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* -q hides the message, and leaves the status. */
#define gzip_warn(options, ...) \
	((options)->verbosity == QUIET ? WARNING : report(WARNING, __VA_ARGS__))

/* gzip-convert.c */
enum outcome gzip_to_stream(const struct codec *codec, struct input *input, struct output *output);
enum outcome gzip_to_file(const struct codec *codec, struct input *input);

/* gzip-deflate.c */
bool gzip_deflate(const struct codec *codec, struct input *input, struct output *output,
		  struct totals *totals);

/* gzip-format.c */
enum outcome gzip_encode(const struct codec *codec, struct input *input, struct output *output,
			 struct gzip_file *file);
bool gzip_decode_begin(struct input *input, bool accept_plain, struct gzip_file *file);
enum outcome gzip_decode(const struct codec *codec, struct input *input, struct output *output,
			 struct gzip_file *file);

/* gzip-inflate.c */
bool gzip_inflate(const struct codec *codec, struct input *input, struct output *output,
		  struct totals *totals);

/* gzip-names.c */
size_t gzip_suffix_len(const struct gzip_options *options, const char *path);
const char *gzip_input_path(const struct gzip_options *options, const char *given, char *room);
void gzip_output_path(const struct gzip_options *options, const char *input,
		      const struct gzip_file *file, char *path);

/* gzip-print.c */
void gzip_print_row(const struct options *options, const struct gzip_file *file,
		    uint64_t compressed_size, time_t time, const char *name);
void gzip_print_totals(const struct options *options);
void gzip_print_done(const struct options *options, const struct gzip_file *file,
		     const struct input *input, const char *output, bool kept);

#endif /* WD_GZIP_H */
