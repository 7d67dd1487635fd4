// SPDX-License-Identifier: MIT
/* Provides helpers for strings, lists and files. They exit if memory runs out. */
#include <stdarg.h>

#include "wdcc.h"

void die(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("wdcc: error: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	exit(1);
}

char *text(const char *format, ...)
{
	va_list args;
	char *result;
	int len;

	va_start(args, format);
	len = vasprintf(&result, format, args);
	va_end(args);
	if (len < 0)
		die("out of memory");
	return result;
}

/* The array has room for two more elements than @count. */
void *zeroed(size_t count, size_t size)
{
	void *array = calloc(count + 2, size);

	if (!array)
		die("out of memory");
	return array;
}

/* Gives an array of @count elements room for two more. */
void *grown(void *array, size_t count, size_t size)
{
	if (count & (count - 1))
		return array;
	array = reallocarray(array, 2 * count + 2, size);
	if (!array)
		die("out of memory");
	return array;
}

void add_word(struct words *words, const char *word)
{
	words->at = grown(words->at, words->count, sizeof(*words->at));
	words->at[words->count++] = word;
	words->at[words->count] = NULL;
}

bool has_word(const struct words *words, const char *word)
{
	for (size_t i = 0; i < words->count; i++)
		if (!strcmp(words->at[i], word))
			return true;
	return false;
}

struct words copy_words(const struct words *words)
{
	struct words copy = { 0 };

	for (size_t i = 0; i < words->count; i++)
		add_word(&copy, words->at[i]);
	return copy;
}

/* Returns the index of the command's first argument that is in @list, or 0. */
size_t position_of(const struct words *command, const char *list)
{
	for (size_t i = 1; i < command->count; i++)
		if (is_among(command->at[i], list))
			return i;
	return 0;
}

/* The word after a command's last @option, or NULL. */
const char *word_after(const struct words *command, const char *option)
{
	for (size_t i = command->count; i > 1; i--)
		if (!strcmp(command->at[i - 1], option))
			return command->at[i];
	return NULL;
}

/* @list has spaces between its words. One that ends with '*' is a prefix. */
bool is_among(const char *word, const char *list)
{
	while (*list) {
		size_t len = strcspn(list, " "), exact = len - (list[len - 1] == '*');

		if (!strncmp(word, list, exact) && (exact < len || !word[len]))
			return true;
		list += len + strspn(list + len, " ");
	}
	return false;
}

bool starts_with(const char *string, const char *prefix)
{
	return !strncmp(string, prefix, strlen(prefix));
}

/* A zero byte follows the contents. */
struct buffer read_whole(const char *path)
{
	FILE *file = fopen(path, "re"), *copy;
	struct buffer buffer;
	char block[1 << 16];

	if (!file)
		die("cannot read %s: %s", path, strerror(errno));
	copy = open_memstream(&buffer.data, &buffer.size);
	while (copy && !feof(file) && !ferror(file))
		fwrite(block, 1, fread(block, 1, sizeof(block), file), copy);
	if (!copy || ferror(file) || fclose(copy))
		die("cannot read %s: %s", path, strerror(errno));
	fclose(file);
	return buffer;
}
