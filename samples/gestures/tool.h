/* SPDX-License-Identifier: MIT */
/* Declares the parts of wd-gestures that handle files, the terminal and the command line. */
#ifndef TOOL_H
#define TOOL_H

#include "recogniser.h"

#define MAX_FIELDS	256
#define MAX_LINE	16384

#define PAGES		4
#define DIAL_MAX	100

/* main.c: gives the terminal back, says why, and exits */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* lines.c */
struct lines {
	const char *name;
	int fd;
	unsigned long number;	/* of the last line given */
	bool ended;		/* there is nothing more to read, though lines may be left */
	bool after_cr;
	size_t start, end;
	char buffer[MAX_LINE + 1];
};

/* Reads once, when lines_next() has given NULL. */
void lines_fill(struct lines *lines);
char *lines_next(struct lines *lines);

/* fields.c */
struct fields {
	size_t seen;
	size_t count;		/* up to the last that is not empty */
	const char *at[MAX_FIELDS];
	bool well_quoted;
	size_t used;
	char text[MAX_LINE + MAX_FIELDS];
};

void fields_split(struct fields *fields, const char *line, char delimiter);
bool parse_number(const char *text, double *value);

/* header.c */
struct columns {
	size_t count;
	size_t label, x[MAX_FIELDS], y[MAX_FIELDS];
};

/* A row of more than one point has a label too. Returns false if the names do not fit that. */
bool find_columns(struct columns *columns, const struct fields *names, size_t points);

/* table.c: rows of numbers, which are tracks with their labels, or single points */
struct table {
	struct lines lines;
	size_t points;		/* in a row */
	char delimiter;		/* set by the first row, as the columns are */
	struct columns columns;
	unsigned long heading_line;
	char heading[MAX_LINE + 1];	/* the last line before the first row */
};

/* Gives false when it needs lines_fill(). */
bool read_point(struct table *table, struct point *point);
struct examples read_examples(const char *path);
void write_examples(const struct examples *examples);

/* report.c */
void report(struct pipeline *pipeline, const struct examples *examples);

/* follow.c */
enum input { REPLAY, STREAM, MOUSE };

struct view {
	enum input input;
	const char *device;
	bool realtime;
	unsigned long frames;
	struct track track;
	enum gesture gesture;
	int page;
	int dials[PAGES];
};

void follow(struct pipeline *pipeline, enum input input, const struct examples *replay, int rate);

/* screen.c */
bool screen_is_usable(void);

/* Returns what to poll for screen_read(), or -1. */
int screen_open(bool with_mouse);

/* These give the terminal back, if it has been taken, and take it again. */
void screen_leave(void);
void screen_enter(void);
void screen_resize(void);

/* Returns false when the user quits. *@pointer changes only if the mouse has moved. */
bool screen_read(struct point *pointer);

/* draw.c */
void draw(const struct view *view);

#endif /* TOOL_H */
