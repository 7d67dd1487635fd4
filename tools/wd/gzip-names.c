// SPDX-License-Identifier: MIT
/* Works out the names of the input and output files of "wd gzip". */
#include <strings.h>

#include "gzip.h"

static const char *own_suffix(const struct gzip_options *options)
{
	return options->suffix ?: ".gz";
}

/* The length of the longest known suffix that @path has, or 0. */
size_t gzip_suffix_len(const struct gzip_options *options, const char *path)
{
	const char * const known[] = {
		own_suffix(options), ".gz", "-gz", ".z", "-z", "_z", ".tgz", ".taz", NULL
	};
	const char *name = basename(path);
	size_t len = strlen(name), longest = 0;

	for (const char * const *suffix = known; *suffix; suffix++) {
		size_t n = strlen(*suffix);

		if (n > longest && len > n && !strcasecmp(name + len - n, *suffix))
			longest = n;
	}
	return longest;
}

static bool is_missing(const char *path)
{
	struct stat stat;

	return lstat(path, &stat) && errno == ENOENT;
}

/* A compressed file may be named without its suffix. @room has PATH_ROOM bytes. */
const char *gzip_input_path(const struct gzip_options *options, const char *given, char *room)
{
	const char * const tried[] = { own_suffix(options), ".gz", ".z", "-z", ".Z", NULL };

	if (!options->decompress || !*given || !strcmp(given, "-") ||
	    gzip_suffix_len(options, given) || !is_missing(given))
		return given;
	for (const char * const *suffix = tried; *suffix; suffix++) {
		snprintf(room, PATH_ROOM, "%s%s", given, *suffix);
		if (!is_missing(room))
			return room;
	}
	return given;
}

static bool can_name_a_file(const char *name)
{
	return *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

/* The output is in the input's directory, whatever the header says. @path has PATH_ROOM bytes. */
void gzip_output_path(const struct gzip_options *options, const char *input,
		      const struct gzip_file *file, char *path)
{
	size_t kept = strlen(input);
	const char *added = "";

	if (!options->decompress) {
		added = own_suffix(options);
	} else if (options->restore_name && can_name_a_file(file->name)) {
		kept = basename(input) - input;
		added = file->name;
	} else {
		kept -= gzip_suffix_len(options, input);
		if (!strcasecmp(input + kept, ".tgz") || !strcasecmp(input + kept, ".taz"))
			added = ".tar";
	}
	snprintf(path, PATH_ROOM, "%.*s%s", (int)kept, input, added);
}
