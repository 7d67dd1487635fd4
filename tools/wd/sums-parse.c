// SPDX-License-Identifier: MIT
/* Parses one line of a list of SHA-256 sums, in each form that sha256sum reads. */
#include "sums.h"

#define BLANKS		" \t"
#define HEX_LEN		(2 * WDA_SHA256_SIZE)

static bool parse_digest(const char *text, uint8_t *digest)
{
	if (strspn(text, "0123456789abcdefABCDEF") != HEX_LEN)
		return false;
	for (int i = 0; i < WDA_SHA256_SIZE; i++) {
		const char pair[] = { text[2 * i], text[2 * i + 1], '\0' };

		digest[i] = strtoul(pair, NULL, 16);
	}
	return true;
}

/* "SHA256 (NAME) = SUM", from after the tag. */
static bool parse_tagged(char *text, struct listed_sum *sum)
{
	text += *text == ' ';
	if (*text != '(')
		return false;
	sum->name = text + 1;
	text = strrchr(text, ')');
	if (!text)
		return false;
	*text++ = '\0';
	text += strspn(text, BLANKS);
	if (*text++ != '=')
		return false;
	text += strspn(text, BLANKS);
	return parse_digest(text, sum->digest) && !text[HEX_LEN + strspn(text + HEX_LEN, BLANKS)];
}

/* "SUM  NAME", "SUM *NAME" or "SUM NAME". */
static bool parse_untagged(char *text, enum marks *marks, struct listed_sum *sum)
{
	bool marked;

	if (!parse_digest(text, sum->digest) || !strspn(text + HEX_LEN, BLANKS))
		return false;
	text += HEX_LEN + 1;
	if (!*text)
		return false;
	marked = (*text == ' ' || *text == '*') && text[1];
	if (*marks == MARKS_UNKNOWN)
		*marks = marked ? MARKED : UNMARKED;
	sum->name = text + (*marks == MARKED);
	return marked || *marks == UNMARKED;
}

static bool unescape(char *name)
{
	for (const char *from = name; (*name = *from++); name++) {
		if (*name != '\\')
			continue;
		if (*from != '\\' && *from != 'n' && *from != 'r')
			return false;
		*name = *from == 'n' ? '\n' : *from == 'r' ? '\r' : '\\';
		from++;
	}
	return true;
}

/* @line has no line ending, and is written to. */
bool parse_listed_sum(char *line, enum marks *marks, struct listed_sum *sum)
{
	bool escaped, parsed;

	line += strspn(line, BLANKS);
	escaped = *line == '\\';
	line += escaped;
	if (!strncmp(line, SHA256_TAG, strlen(SHA256_TAG)))
		parsed = parse_tagged(line + strlen(SHA256_TAG), sum);
	else
		parsed = parse_untagged(line, marks, sum);
	return parsed && (!escaped || unescape(sum->name));
}
