// SPDX-License-Identifier: MIT
/* wd gzip and wd gunzip: which file becomes which, and what is removed. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "tool.h"

static const struct suffix {
	const char *packed;
	const char *plain;
} suffixes[] = {
	{ ".gz", "" }, { "-gz", "" }, { ".z", "" }, { "-z", "" }, { "_z", "" },
	{ ".tgz", ".tar" }, { ".taz", ".tar" },
};

static const struct suffix *suffix_of(const char *path)
{
	const char *name = basename(path);
	size_t len = strlen(name);

	for (size_t i = 0; i < sizeof(suffixes) / sizeof(suffixes[0]); i++) {
		size_t n = strlen(suffixes[i].packed);

		if (len > n && !strcasecmp(name + len - n, suffixes[i].packed))
			return &suffixes[i];
	}
	return NULL;
}

static enum outcome convert(const struct codec *codec, bool packs, struct input *input,
			    struct output *output)
{
	return packs ? gzip_encode(codec, input, output) : gzip_decode(codec, input, output);
}

static enum outcome to_stdout(const struct codec *codec, bool packs, struct input *input)
{
	const struct options *options = codec->options;
	struct output output = { "standard output", options->test ? -1 : STDOUT_FILENO };

	if (!options->force && isatty(packs ? output.fd : input->fd))
		return report(FAILURE, "compressed data is not %s a terminal (-f insists)",
			      packs ? "written to" : "read from");
	return convert(codec, packs, input, &output);
}

/* Whatever was added to the input while we read it would be lost with it. */
static enum outcome remove_input(const struct input *input)
{
	const struct stat *then = &input->stat;
	struct stat now;

	if (!stat(input->name, &now) &&
	    (now.st_ino != then->st_ino || now.st_size != then->st_size ||
	     memcmp(&now.st_mtim, &then->st_mtim, sizeof(now.st_mtim)) != 0))
		return report(WARNING, "%s changed while it was read, and is kept", input->name);
	if (unlink(input->name))
		return report(WARNING, "cannot remove %s: %s", input->name, strerror(errno));
	return SUCCESS;
}

static enum outcome to_file(const struct codec *codec, bool packs, struct input *input)
{
	const struct suffix *suffix = suffix_of(input->name);
	const struct options *options = codec->options;
	int stem = (int)strlen(input->name);
	char path[PATH_MAX + 8];
	struct output output;
	enum outcome outcome;

	if (!S_ISREG(input->stat.st_mode))
		return report(WARNING, "%s is not a regular file -- ignored", input->name);
	if (input->stat.st_mode & (S_ISUID | S_ISGID))
		return report(WARNING, "%s is set-user-ID or set-group-ID -- ignored", input->name);
	if (input->stat.st_nlink > 1 && !options->force && !options->keep)
		return report(WARNING, "%s has other links -- ignored (-k or -f takes it)",
			      input->name);
	if (packs && suffix && !options->force)
		return report(SUCCESS, "%s already has the suffix %s -- unchanged", input->name,
			      suffix->packed);
	if (!packs && !suffix)
		return report(WARNING, "%s: unknown suffix -- ignored (-c takes any name)",
			      input->name);
	if (!packs)
		stem -= (int)strlen(suffix->packed);
	snprintf(path, sizeof(path), "%.*s%s", stem, input->name, packs ? ".gz" : suffix->plain);

	outcome = output_create(&output, path, options->force);
	if (outcome != SUCCESS)
		return outcome;
	outcome = convert(codec, packs, input, &output);
	if (outcome == FAILURE) {
		output_discard(&output);
		return FAILURE;
	}
	/* After a warning the output lacks something that the input has, so both stay. */
	outcome = worse(outcome, output_commit(&output, &input->stat, options->force));
	return outcome != SUCCESS || options->keep ? outcome : remove_input(input);
}

static enum outcome one_file(const struct codec *codec, bool packs, const char *path)
{
	const struct options *options = codec->options;
	bool streams = options->to_stdout || options->test || !strcmp(path, "-");
	/* O_NONBLOCK, so as not to wait for the writer of a FIFO that will be ignored. */
	int flags = streams ? 0 : O_NONBLOCK | (options->force ? 0 : O_NOFOLLOW);
	char with_suffix[PATH_MAX];
	enum outcome outcome;
	struct input input;

	snprintf(with_suffix, sizeof(with_suffix), "%s.gz", path);
	if (!packs && strcmp(path, "-") != 0 && access(path, F_OK) && !access(with_suffix, F_OK))
		path = with_suffix;
	if (!input_open(&input, path, flags))
		return FAILURE;
	if (S_ISDIR(input.stat.st_mode))
		outcome = report(WARNING, "%s is a directory -- ignored", input.name);
	else
		outcome = streams ? to_stdout(codec, packs, &input) : to_file(codec, packs, &input);
	input_close(&input);
	return outcome;
}

static enum outcome all_files(const struct options *options, bool packs, const char * const *files)
{
	struct codec codec = { .queue = open_queue(options), .options = options };
	enum outcome outcome = SUCCESS;

	if (!codec.queue)
		return FAILURE;
	codec.stream = wda_stream_open(codec.queue, packs ? WDA_OP_DEFLATE : WDA_OP_INFLATE);
	if (!codec.stream)
		outcome = report(FAILURE, "%s", wda_last_error());
	for (; *files && codec.stream; files++)
		outcome = worse(outcome, one_file(&codec, packs, *files));
	wda_stream_close(codec.stream);
	wda_close(codec.queue);
	return outcome;
}

enum outcome run_gzip(const struct options *options, const char * const *files)
{
	return all_files(options, true, files);
}

enum outcome run_gunzip(const struct options *options, const char * const *files)
{
	return all_files(options, false, files);
}
