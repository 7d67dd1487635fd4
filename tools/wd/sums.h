/* SPDX-License-Identifier: MIT */
/* Declares what the files of "wd sha256" and "wd crc32" share. */
#ifndef WD_SUMS_H
#define WD_SUMS_H

#include "tool.h"

#define SHA256_TAG	"SHA256"

/* sums.c */
bool sha256_of_file(struct wda_queue *queue, const char *path, uint8_t *digest);
void print_escaped_name(const char *name);

/* sums-check.c */
enum outcome check_list(const struct options *options, struct wda_queue *queue, const char *path);

/* sums-parse.c */
struct listed_sum {
	uint8_t digest[WDA_SHA256_SIZE];
	char *name;		/* in the line */
};

/*
 * Whether a space or a star stands before each name. The first line of a list settles it,
 * since a name may itself begin with one.
 */
enum marks { MARKS_UNKNOWN, MARKED, UNMARKED };

bool parse_listed_sum(char *line, enum marks *marks, struct listed_sum *sum);

#endif /* WD_SUMS_H */
