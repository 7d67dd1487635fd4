// SPDX-License-Identifier: MIT
/* Reads and writes command lines with the quoting of gcc's response files. */
#include <ctype.h>

#include "wdcc.h"

#define MAX_NESTING	64

/* Takes the next word from a file's text, in place. */
char *next_word(char **cursor)
{
	char *from = *cursor + strspn(*cursor, " \t\r\n\f\v"), *word = from, *to = from, quote = 0;

	if (!*from)
		return NULL;
	for (; *from && (quote || !isspace((unsigned char)*from)); from++) {
		if (*from == '\\' && from[1])
			*to++ = *++from;
		else if (quote ? *from == quote : *from == '"' || *from == '\'')
			quote = quote ? 0 : *from;
		else
			*to++ = *from;
	}
	*cursor = from + !!*from;
	*to = '\0';
	return word;
}

/* As with gcc, a word that names no file stays: it may be an output, or a run path. */
static void expand(struct words *words, const char *word, int depth)
{
	struct buffer file;
	char *inner;

	if (word[0] != '@' || access(word + 1, F_OK)) {
		add_word(words, word);
		return;
	}
	if (depth == MAX_NESTING)
		die("%s includes itself", word + 1);
	file = read_whole(word + 1);
	if (strlen(file.data) != file.size)
		die("%s has zero bytes, as UTF-16 has: save it as UTF-8", word + 1);
	if (starts_with(file.data, "\xef\xbb\xbf"))
		file.data += 3;
	while ((inner = next_word(&file.data)))
		expand(words, inner, depth + 1);
}

/* Replaces each @FILE by the words in it. */
struct words expand_arguments(int argc, char **argv)
{
	struct words words = { 0 };

	for (int i = 1; i < argc; i++)
		expand(&words, argv[i], 0);
	return words;
}

void print_words(FILE *file, const struct words *words)
{
	for (size_t i = 0; i < words->count; i++) {
		fputs(" \"", file);
		for (const char *at = words->at[i]; *at; at++)
			fprintf(file, "%s%c", strchr("\"\\$", *at) ? "\\" : "", *at);
		fputc('"', file);
	}
	fputc('\n', file);
}

void write_words(const char *path, const struct words *words)
{
	FILE *file = fopen(path, "we");

	if (file)
		print_words(file, words);
	if (!file || ferror(file) || fclose(file))
		die("cannot write %s: %s", path, strerror(errno));
}
