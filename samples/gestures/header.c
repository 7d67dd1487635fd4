// SPDX-License-Identifier: MIT
/* Finds the columns of a CSV file. A header may name them in any order, among other columns. */
#include <ctype.h>
#include <stdlib.h>

#include "tool.h"

/* Whether the name is like "x3" or "tip_x". */
static bool is_of_axis(const char *name, char axis)
{
	for (const char *c = name; *c; c++) {
		if (tolower((unsigned char)*c) == axis && !isalpha((unsigned char)c[1]) &&
		    (c == name || !isalpha((unsigned char)c[-1])))
			return true;
	}
	return false;
}

static long number_in(const char *name)
{
	return strtol(name + strcspn(name, "0123456789"), NULL, 10);
}

/* Puts an axis's columns in the order of their numbers, and returns how many there are. */
static size_t find_axis(const struct fields *names, char axis, size_t *columns)
{
	size_t found = 0, at;

	for (size_t i = 0; i < names->count; i++) {
		if (!is_of_axis(names->at[i], axis))
			continue;
		for (at = found++; at; at--) {
			if (number_in(names->at[columns[at - 1]]) <= number_in(names->at[i]))
				break;
			columns[at] = columns[at - 1];
		}
		columns[at] = i;
	}
	return found;
}

/* The only column that is not a coordinate, or else the only one that is named like a label. */
static bool find_label(const struct fields *names, size_t *column)
{
	size_t found = 0;

	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->at[i];

		if (is_of_axis(name, 'x') || is_of_axis(name, 'y'))
			continue;
		if (names->count == 1 + 2 * TRACK_POINTS || strcasestr(name, "label") ||
		    strcasestr(name, "class") || strcasestr(name, "gesture")) {
			*column = i;
			found++;
		}
	}
	return found == 1;
}

bool find_columns(struct columns *columns, const struct fields *names, size_t points)
{
	size_t labels = points > 1, xs = 0, ys = 0;

	if (names->count > MAX_FIELDS)
		return false;
	if (names->count >= labels + 2 * points) {
		xs = find_axis(names, 'x', columns->x);
		ys = find_axis(names, 'y', columns->y);
	}
	if (xs || ys) {
		columns->count = names->count;
		return xs == points && ys == points &&
		       (!labels || find_label(names, &columns->label));
	}

	columns->count = labels + 2 * points;
	columns->label = 0;
	for (size_t i = 0; i < points; i++) {
		columns->x[i] = labels + 2 * i;
		columns->y[i] = labels + 2 * i + 1;
	}
	return true;
}
