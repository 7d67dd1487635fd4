// SPDX-License-Identifier: MIT
/* Implements "wd gzip" and "wd gunzip", and decides which files they process or skip. */
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/param.h>

#include "gzip.h"

#define LOCAL_WORKERS	"WD_LOCAL_WORKERS"
#define SOFTWARE	"wd_soft-"

struct run {
	struct codec codec;
	struct output stream;	/* shared by all files that get no output file */
};

/* A directory that -r has entered. */
struct directory {
	const struct stat *stat;
	const struct directory *parent;
};

static enum outcome process_path(struct run *run, const char *path, const struct directory *parent);

/* Returns why @stat's file is not to be replaced, or NULL. */
static const char *reason_to_skip(const struct stat *stat, bool force)
{
	if (!S_ISREG(stat->st_mode))
		return "is not a regular file -- ignored";
	if (stat->st_mode & (S_ISUID | S_ISGID))
		return "is set-user-ID or set-group-ID -- ignored";
	if (stat->st_mode & S_ISVTX && !force)
		return "has the sticky bit set -- ignored (-f forces it)";
	if (stat->st_nlink > 1 && !force)
		return "has other links -- ignored (-f forces it)";
	return NULL;
}

static enum outcome skip_for_suffix(const struct options *options, const char *path)
{
	size_t stem = strlen(path) - gzip_suffix_len(&options->gzip, path);

	if (options->verbosity < (options->gzip.recursive ? VERBOSE : NORMAL))
		return SUCCESS;
	if (options->gzip.decompress)
		return report(WARNING, "%s: unknown suffix -- ignored (-c accepts any name)", path);
	return report(SUCCESS, "%s already has the suffix %s -- unchanged", path, path + stem);
}

static enum outcome process_in_place(struct run *run, struct input *input)
{
	const struct options *options = run->codec.options;
	const char *reason = reason_to_skip(&input->stat, options->force);
	bool has_suffix = gzip_suffix_len(&options->gzip, input->name);

	if (reason)
		return gzip_warn(options, "%s %s", input->name, reason);
	if (options->gzip.decompress ? !has_suffix : has_suffix && !options->force)
		return skip_for_suffix(options, input->name);
	return gzip_to_file(&run->codec, input);
}

static enum outcome process_stream(struct run *run, struct input *input)
{
	const struct options *options = run->codec.options;
	const struct gzip_options *gzip = &options->gzip;
	struct stat output;

	if (input->fd == STDIN_FILENO) {
		if (!options->force && !gzip->list &&
		    isatty(gzip->decompress ? STDIN_FILENO : STDOUT_FILENO))
			return report(FAILURE,
				      "compressed data is not %s a terminal (-f forces it)",
				      gzip->decompress ? "read from" : "written to");
	} else if (gzip->test && gzip->recursive && !gzip_suffix_len(gzip, input->name)) {
		return skip_for_suffix(options, input->name);
	}
	/* It would grow as fast as we read it, until the disk is full. */
	if (!gzip->test && S_ISREG(input->stat.st_mode) && !fstat(STDOUT_FILENO, &output) &&
	    is_same_file(&input->stat, &output))
		return gzip_warn(options, "%s is also the output -- ignored", input->name);
	return gzip_to_stream(&run->codec, input, &run->stream);
}

static int is_not_dots(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static enum outcome process_dir(struct run *run, const char *path, const struct directory *self)
{
	const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
	const struct options *options = run->codec.options;
	enum outcome outcome = SUCCESS;
	struct dirent **entries;
	int count;

	if (!options->gzip.recursive)
		return gzip_warn(options, "%s is a directory -- ignored (-r enters it)", path);
	for (const struct directory *above = self->parent; above; above = above->parent)
		if (is_same_file(above->stat, self->stat))
			return gzip_warn(options, "%s leads back up the tree -- ignored", path);
	/* Read all names first, so that we do not process our own output files. */
	count = scandir(path, &entries, is_not_dots, alphasort);
	if (count < 0)
		return report(FAILURE, "%s: %s", path, strerror(errno));
	for (int i = 0; i < count; i++) {
		char *child;

		if (asprintf(&child, "%s%s%s", path, slash, entries[i]->d_name) < 0) {
			outcome = report(FAILURE, "%s: out of memory", path);
		} else {
			outcome = worse(outcome, process_path(run, child, self));
			free(child);
		}
		free(entries[i]);
	}
	free(entries);
	return outcome;
}

static enum outcome process_path(struct run *run, const char *path, const struct directory *parent)
{
	const struct options *options = run->codec.options;
	bool standard = !strcmp(path, "-");
	bool streams = options->gzip.to_stdout || options->gzip.test || standard;
	enum outcome outcome;
	struct input input;
	int flags = 0;

	if (run->stream.failed)
		return FAILURE;
	/* Wait for the writer of a FIFO only if the user named it, and we will read it. */
	if (!streams || parent)
		flags |= O_NONBLOCK;
	if (!streams && !options->force)
		flags |= O_NOFOLLOW;
	if (!input_open(&input, path, flags))
		return FAILURE;
	if (S_ISDIR(input.stat.st_mode) && !standard) {
		input_close(&input);
		return process_dir(run, path, &(struct directory){ &input.stat, parent });
	}
	outcome = streams ? process_stream(run, &input) : process_in_place(run, &input);
	input_close(&input);
	return outcome;
}

static enum outcome run_all(struct run *run, const char * const *files)
{
	const struct options *options = run->codec.options;
	enum outcome outcome = SUCCESS;
	char room[PATH_ROOM];

	for (const char * const *file = files; *file; file++) {
		const char *path = gzip_input_path(&options->gzip, *file, room);

		outcome = worse(outcome, process_path(run, path, NULL));
	}
	if (options->gzip.list && files[1])
		gzip_print_totals(options);
	return outcome;
}

/* The embedded device would leave half of the CPUs to the program, but this one mostly waits. */
static void give_local_every_cpu(void)
{
	const char *setting = getenv(LOCAL_WORKERS);
	char count[16];
	cpu_set_t cpus;

	if ((setting && *setting) || sched_getaffinity(0, sizeof(cpus), &cpus))
		return;
	snprintf(count, sizeof(count), "%d", MIN(CPU_COUNT(&cpus), MAX_WORKERS));
	setenv(LOCAL_WORKERS, count, true);
}

/* libwda may choose a software device, but Linux's zlib is slower than this thread's codecs. */
static struct wda_queue *open_codec_queue(const struct options *options)
{
	const char *name = options->device ?: getenv("WD_DEVICE");
	struct wda_queue *queue = open_queue(options);

	if (!queue || (name && *name) ||
	    strncmp(wda_queue_device(queue) ?: "", SOFTWARE, strlen(SOFTWARE)) != 0)
		return queue;
	wda_close(queue);
	return open_queue(&(struct options){ .device = "host" });
}

enum outcome run_gzip(const struct options *options, const char * const *files)
{
	const struct gzip_options *gzip = &options->gzip;
	struct run run = {
		.codec.options = options,
		.stream = { "standard output", gzip->test ? -1 : STDOUT_FILENO },
	};
	struct codec *codec = &run.codec;
	enum outcome outcome;

	if (gzip->suffix && (!*gzip->suffix || strchr(gzip->suffix, '/')))
		return report(FAILURE, "invalid suffix \"%s\" (it must not be empty, or have a /)",
			      gzip->suffix);
	if (!gzip->decompress)
		give_local_every_cpu();
	codec->queue = open_codec_queue(options);
	if (!codec->queue)
		return FAILURE;
	/* On the embedded device, this thread is as fast as the worker, and has less to do. */
	if (gzip->decompress && !strcmp(wda_queue_device(codec->queue) ?: "", "local"))
		codec->crc_queue = wda_open("host", 0);
	codec->stream = wda_stream_open(codec->queue,
					gzip->decompress ? WDA_OP_INFLATE : WDA_OP_DEFLATE);
	outcome = codec->stream ? run_all(&run, files) : report(FAILURE, "%s", wda_last_error());
	if (gzip->synchronous && fdatasync(STDOUT_FILENO) && errno != EINVAL)
		outcome = report(FAILURE, "cannot sync standard output: %s", strerror(errno));
	wda_stream_close(codec->stream);
	wda_close(codec->crc_queue);
	wda_close(codec->queue);
	return outcome;
}

enum outcome run_gunzip(const struct options *options, const char * const *files)
{
	struct options with_d = *options;

	with_d.gzip.decompress = true;
	return run_gzip(&with_d, files);
}
