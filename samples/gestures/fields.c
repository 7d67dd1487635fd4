// SPDX-License-Identifier: MIT
/* Splits a line of CSV into fields, and parses the numbers in them. */
#include <csv.h>

#include "tool.h"

#define MINUS_SIGN	"\xe2\x88\x92"

static void add_field(void *text, size_t len, void *arg)
{
	struct fields *fields = arg;

	if (fields->seen < MAX_FIELDS) {
		char *copy = fields->text + fields->used;

		if (len)
			memcpy(copy, text, len);
		copy[len] = '\0';
		fields->at[fields->seen] = copy;
		fields->used += len + 1;
	}
	fields->seen++;
	if (len)
		fields->count = fields->seen;
}

void fields_split(struct fields *fields, const char *line, char delimiter)
{
	struct csv_parser parser;
	size_t len = strlen(line);

	fields->count = 0;
	fields->seen = 0;
	fields->used = 0;
	csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
	csv_set_delim(&parser, delimiter);
	fields->well_quoted = csv_parse(&parser, line, len, add_field, NULL, fields) == len &&
			      !csv_fini(&parser, add_field, NULL, fields);
	if (csv_error(&parser) == CSV_ENOMEM)
		fail("out of memory");
	csv_free(&parser);
}

/* No number here reaches a thousand, so a comma in one can only be a decimal comma. */
bool parse_number(const char *text, double *value)
{
	char plain[64], *end;
	size_t len = 0;

	text += strspn(text, " ");
	if (!strncmp(text, MINUS_SIGN, strlen(MINUS_SIGN))) {
		text += strlen(MINUS_SIGN);
		plain[len++] = '-';
	}
	for (; *text && strchr("0123456789+-.,eE", *text) && len < sizeof(plain) - 1; text++)
		plain[len++] = *text == ',' ? '.' : *text;
	plain[len] = '\0';
	*value = strtod(plain, &end);
	return len && !*end && !text[strspn(text, " ")];
}
