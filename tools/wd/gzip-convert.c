// SPDX-License-Identifier: MIT
/* Compresses or decompresses one open input, and removes it once its output is safe. */
#include <signal.h>

#include "gzip.h"

/* Fills in what the header holds, or is to hold. */
static enum outcome begin(const struct options *options, struct input *input, bool accept_plain,
			  struct gzip_file *file)
{
	time_t time = input->stat.st_mtime;

	if (options->gzip.decompress)
		return gzip_decode_begin(input, accept_plain, file) ? SUCCESS : FAILURE;
	*file = (struct gzip_file){ 0 };
	if (options->gzip.no_name)
		return SUCCESS;
	if (input->fd != STDIN_FILENO)
		snprintf(file->name, sizeof(file->name), "%s", basename(input->name));
	if (!S_ISREG(input->stat.st_mode))
		return SUCCESS;
	if (time <= 0 || time > UINT32_MAX)
		return gzip_warn(options, "%s: gzip format cannot hold its time (-n stores none)",
				 input->name);
	file->time = time;
	return SUCCESS;
}

static enum outcome convert(const struct codec *codec, struct input *input, struct output *output,
			    struct gzip_file *file)
{
	if (codec->options->gzip.decompress)
		return gzip_decode(codec, input, output, file);
	return gzip_encode(codec, input, output, file);
}

static struct timespec output_time(const struct gzip_options *options, const struct input *input,
				   const struct gzip_file *file)
{
	if (options->decompress && options->restore_name && file->time)
		return (struct timespec){ .tv_sec = file->time };
	return input->stat.st_mtim;
}

static void list(const struct options *options, struct input *input, const struct gzip_file *file)
{
	char path[PATH_ROOM];

	/* Decoding stops at trailing garbage, which also counts in the file's size. */
	while (input_fill(input) && input->len)
		input_skip(input, input->len);
	gzip_output_path(&options->gzip, input->fd == STDIN_FILENO ? "stdout" : input->name, file,
			 path);
	gzip_print_row(options, file, input->total, output_time(&options->gzip, input, file).tv_sec,
		       path);
}

/* @output is standard output, or nothing for -t and -l. */
enum outcome gzip_to_stream(const struct codec *codec, struct input *input, struct output *output)
{
	const struct options *options = codec->options;
	struct gzip_file file;
	enum outcome outcome;

	outcome = begin(options, input, options->force && !options->gzip.list, &file);
	if (outcome != FAILURE)
		outcome = worse(outcome, convert(codec, input, output, &file));
	if (outcome == FAILURE)
		return FAILURE;
	if (options->gzip.list)
		list(options, input, &file);
	else
		gzip_print_done(options, &file, input, "stdout", options->gzip.keep);
	return input->failed ? FAILURE : outcome;
}

/* A shell with no job control has its background jobs ignore SIGINT. */
static bool can_ask(void)
{
	struct sigaction interrupt;

	return tcgetpgrp(STDIN_FILENO) == getpgrp() && !sigaction(SIGINT, NULL, &interrupt) &&
	       interrupt.sa_handler != SIG_IGN;
}

static bool ask_to_overwrite(const char *path)
{
	struct stat existing;
	int answer;

	if (!can_ask() || lstat(path, &existing))
		return false;
	progress_clear();
	fprintf(stderr, "wd: %s already exists; overwrite it (y or n)? ", path);
	answer = getchar();
	for (int c = answer; c != '\n' && c != EOF;)
		c = getchar();
	return answer == 'y' || answer == 'Y';
}

static enum outcome remove_input(const struct options *options, const struct input *input,
				 const char *output)
{
	const struct stat *then = &input->stat;
	struct stat now;

	if (output_sync_name(output) != SUCCESS)
		return FAILURE;
	/* Whatever was added to the input while we read it would be lost with it. */
	if (stat(input->name, &now) || !is_same_file(&now, then) || now.st_size != then->st_size ||
	    memcmp(&now.st_mtim, &then->st_mtim, sizeof(now.st_mtim)) != 0)
		return gzip_warn(options, "%s changed while it was read -- not removed",
				 input->name);
	if (unlink(input->name))
		return gzip_warn(options, "cannot remove %s: %s", input->name, strerror(errno));
	return SUCCESS;
}

static enum outcome write_file(const struct codec *codec, struct input *input,
			       struct gzip_file *file, const char *path)
{
	const struct options *options = codec->options;
	bool replace = options->force || ask_to_overwrite(path);
	struct stat like = input->stat;
	enum outcome outcome, committed;
	struct output output;

	outcome = output_create(&output, path, replace);
	if (outcome != SUCCESS)
		return outcome;
	outcome = convert(codec, input, &output, file);
	if (outcome == FAILURE) {
		output_discard(&output);
		return FAILURE;
	}
	like.st_mtim = output_time(&options->gzip, input, file);
	committed = output_commit(&output, &like, replace);
	if (committed != SUCCESS)
		return committed;
	/* Trailing garbage may be a member with a damaged header, so its file stays. */
	if (outcome == SUCCESS && !options->gzip.keep)
		outcome = remove_input(options, input, path);
	gzip_print_done(options, file, input, path, outcome != SUCCESS || options->gzip.keep);
	if (output.attributes_error)
		outcome = worse(outcome, gzip_warn(options, "%s: cannot set its mode or times: %s",
						   path, strerror(output.attributes_error)));
	return outcome;
}

enum outcome gzip_to_file(const struct codec *codec, struct input *input)
{
	struct gzip_file file;
	enum outcome outcome = begin(codec->options, input, false, &file);
	char path[PATH_ROOM];

	if (outcome == FAILURE)
		return FAILURE;
	gzip_output_path(&codec->options->gzip, input->name, &file, path);
	if (!strcmp(path, input->name))
		return report(codec->options->force ? FAILURE : WARNING,
			      "%s: the stored name is the file's own name (leave out -N)", path);
	return worse(outcome, write_file(codec, input, &file, path));
}
