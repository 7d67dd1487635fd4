// SPDX-License-Identifier: MIT
/* Escapes untrusted text for JSON and for a terminal. */
#include "tool.h"

void json_string(const char *text, size_t len)
{
	putchar('"');
	for (size_t i = 0; i < len; i++) {
		unsigned char c = text[i];

		if (c < ' ' || c > '~' || c == '"' || c == '\\')
			printf("\\u%04x", c);
		else
			putchar(c);
	}
	putchar('"');
}

void json_text(const char *key, const char *text)
{
	printf("\"%s\": ", key);
	json_string(text, strlen(text));
	fputs(", ", stdout);
}

void json_number(const char *key, long long value, const char *after)
{
	if (value < 0)
		printf("\"%s\": null%s", key, after);
	else
		printf("\"%s\": %lld%s", key, value, after);
}

/* Prints one word of plain ASCII, and pads it to @width. */
void print_escaped(const char *text, int width)
{
	for (; *text; text++) {
		unsigned char c = *text;

		width -= printf(c <= ' ' || c > '~' || c == '\\' ? "\\x%02x" : "%c", c);
	}
	printf("%*s", width > 0 ? width : 0, "");
}
