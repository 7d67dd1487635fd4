// SPDX-License-Identifier: MIT
/*
 * Reads and writes CSV files. Blank lines and comments may be anywhere, and a title and a header
 * may come before the first row. Any other line must be a valid row.
 */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "tool.h"

#define DELIMITERS	";\t|,"	/* the comma is last, as it may be a decimal one */
#define SHOWN		32

static _Noreturn __attribute__((format(printf, 2, 3)))
void bad_row(const struct table *table, const char *format, ...)
{
	char reason[256];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	fail("%s:%lu: %s", table->lines.name, table->lines.number, reason);
}

static const char *shown(const char *text)
{
	static char safe[SHOWN + 1];

	snprintf(safe, sizeof(safe), "%s", text);
	for (char *c = safe; *c; c++)
		*c = isascii(*c) && isprint(*c) ? *c : '?';
	return safe;
}

/* A number, a damaged one, or what programs write where one is missing. */
static bool is_meant_as_number(const char *text)
{
	static const char *const missing[] = { "nan", "inf", "na", "n/a", "null", "none" };
	int balance = 0;

	while (*text && !(isascii(*text) && isalnum(*text)))
		text++;
	for (size_t i = 0; i < sizeof(missing) / sizeof(*missing); i++) {
		if (!strcasecmp(text, missing[i]))
			return true;
	}
	for (const char *c = text; *c; c++)
		balance += isascii(*c) ? !!isdigit(*c) - !!isalpha(*c) : -1;
	return isascii(*text) && isdigit(*text) && balance >= 0;
}

static size_t count_numbers(const struct fields *fields)
{
	size_t numbers = 0;
	double value;

	for (size_t i = 0; i < fields->count && i < MAX_FIELDS; i++)
		numbers += parse_number(fields->at[i], &value);
	return numbers;
}

/* The first of those that give the most numbers. */
static char guess_delimiter(const char *line, struct fields *fields)
{
	size_t most = 0;
	char best = ',';

	for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
		fields_split(fields, line, *delimiter);
		if (fields->seen > 1 && count_numbers(fields) + 1 > most) {
			most = count_numbers(fields) + 1;
			best = *delimiter;
		}
	}
	return best;
}

/* As pandas names columns that have no names. */
static bool counts_columns(const struct fields *fields)
{
	double value;

	for (size_t i = 0; i < 1 + 2 * TRACK_POINTS; i++) {
		if (i == fields->count || !parse_number(fields->at[i], &value) ||
		    value != (double)i)
			return false;
	}
	return true;
}

/* The gesture that a number or a name stands for, or GESTURES. */
static enum gesture parse_label(const char *text)
{
	enum gesture gesture = STOP;
	double value;
	bool is_number = parse_number(text, &value);

	while (gesture < GESTURES &&
	       (is_number ? value != gesture : strcasecmp(text, gesture_names[gesture]) != 0))
		gesture++;
	return gesture;
}

/*
 * A damaged row must not be mistaken for a title. So this looks at words, whatever the delimiter
 * and the quotes. A title does not begin like a row, and has few numbers.
 */
static bool is_heading(const struct table *table, const char *line)
{
	char copy[MAX_LINE + 1], *rest = copy, *word;
	size_t words = 0, numbers = 0;

	snprintf(copy, sizeof(copy), "%s", line);
	while ((word = strtok_r(rest, DELIMITERS "\" ", &rest))) {
		numbers += is_meant_as_number(word);
		if (!words++ && (numbers || parse_label(word) < GESTURES))
			return false;
	}
	return numbers <= table->points / 2;
}

static const char *expected(const struct table *table)
{
	return table->points > 1 ? "a label and 16 times x,y" : "x,y";
}

static void begin_rows(struct table *table, char delimiter)
{
	struct fields names;

	table->delimiter = delimiter;
	fields_split(&names, table->heading, delimiter);
	if (!find_columns(&table->columns, &names, table->points))
		fail("%s:%lu: the header does not name the columns of %s", table->lines.name,
		     table->heading_line, expected(table));
}

static bool is_blank_or_comment(const char *line)
{
	return !line[strspn(line, DELIMITERS " \"")] || !strncmp(line, "# ", 2);
}

static bool next_row(struct table *table, struct fields *fields)
{
	const char *line;

	while ((line = lines_next(&table->lines))) {
		char delimiter = table->delimiter;

		if (is_blank_or_comment(line) || (delimiter && !strcmp(line, table->heading)))
			continue;
		if (!delimiter)
			delimiter = guess_delimiter(line, fields);
		fields_split(fields, line, delimiter);
		if (!table->delimiter) {
			if (counts_columns(fields) || is_heading(table, line)) {
				snprintf(table->heading, sizeof(table->heading), "%s", line);
				table->heading_line = table->lines.number;
				continue;
			}
			begin_rows(table, delimiter);
		}
		if (!fields->well_quoted)
			bad_row(table, "a quotation mark is out of place, or is not closed");
		if (fields->seen < table->columns.count || fields->count > table->columns.count)
			bad_row(table, "expected %zu fields, with %s, but found %zu",
				table->columns.count, expected(table), fields->count);
		return true;
	}
	return false;
}

static int32_t coordinate(const struct table *table, const struct fields *fields, size_t column)
{
	const char *text = fields->at[column];
	double value;

	if (!parse_number(text, &value))
		bad_row(table, "field %zu is \"%s\", which is not a number", column + 1,
			shown(text));
	if (fabs(value) > MAX_FRAMES_OUT)
		bad_row(table, "field %zu is %s, but must be a fraction of the picture (-%d to %d)",
			column + 1, shown(text), MAX_FRAMES_OUT, MAX_FRAMES_OUT);
	return lround(value * FRAME);
}

static struct point point_at(const struct table *table, const struct fields *fields, size_t index)
{
	int32_t x = coordinate(table, fields, table->columns.x[index]);

	return (struct point){ x, coordinate(table, fields, table->columns.y[index]) };
}

static enum gesture label_of(const struct table *table, const char *text)
{
	enum gesture label = parse_label(text);

	if (label == GESTURES)
		bad_row(table, "the label is \"%s\", but must be 0, 1, 2 or 3 (see --help)",
			shown(text));
	return label;
}

bool read_point(struct table *table, struct point *point)
{
	struct fields fields;

	if (next_row(table, &fields)) {
		*point = point_at(table, &fields, 0);
		return true;
	}
	if (table->lines.ended && table->heading_line && !table->delimiter)
		fail("%s:%lu: no row of x,y came after \"%s\"", table->lines.name,
		     table->heading_line, shown(table->heading));
	return false;
}

struct examples read_examples(const char *path)
{
	struct table table = { .lines.name = path, .points = TRACK_POINTS };
	struct examples examples = { 0 };
	struct fields fields;

	if (strcmp(path, "-") != 0)
		table.lines.fd = open(path, O_RDONLY | O_CLOEXEC);
	else
		table.lines.name = "standard input";
	if (table.lines.fd < 0)
		fail("%s: %s", path, strerror(errno));
	while (!table.lines.ended) {
		lines_fill(&table.lines);
		while (next_row(&table, &fields)) {
			enum gesture label = label_of(&table, fields.at[table.columns.label]);
			struct track track;

			for (int i = 0; i < TRACK_POINTS; i++)
				track.at[i] = point_at(&table, &fields, i);
			examples_add(&examples, &track, label);
		}
	}
	if (table.lines.fd != STDIN_FILENO)
		close(table.lines.fd);
	if (!examples.count)
		fail("%s: there are no rows of %s", table.lines.name, expected(&table));
	return examples;
}

void write_examples(const struct examples *examples)
{
	for (size_t row = 0; row < examples->count; row++) {
		const struct point *at = examples->tracks[row].at;

		printf("%d", examples->labels[row]);
		for (int i = 0; i < TRACK_POINTS; i++)
			printf(",%.5f,%.5f", (double)(at[i].x - at[0].x) / FRAME,
			       (double)(at[i].y - at[0].y) / FRAME);
		putchar('\n');
	}
}
