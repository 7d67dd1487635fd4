// SPDX-License-Identifier: MIT
/* Prints the output of "wd gzip -l" and "-v", in gzip's columns because scripts read it. */
#include <inttypes.h>
#include <time.h>

#include "gzip.h"

#define SIZE_COLUMN	19
#define DETAILS_TITLE	"method  crc     date  time  "

static struct {
	uint64_t compressed_size;
	uint64_t plain_size;
	uint64_t last_framing;
} listed;

static double percent_saved(uint64_t plain, uint64_t deflated)
{
	return plain ? 100 * ((double)plain - (double)deflated) / (double)plain : 0;
}

static void print_sizes(uint64_t compressed, uint64_t plain, const char *name)
{
	printf("%*" PRIu64 " %*" PRIu64 " %5.1f%% %s\n", SIZE_COLUMN, compressed, SIZE_COLUMN,
	       plain, percent_saved(plain, compressed - listed.last_framing), name);
}

void gzip_print_row(const struct options *options, const struct gzip_file *file,
		    uint64_t compressed_size, time_t time, const char *name)
{
	bool verbose = options->verbosity == VERBOSE;
	char date[32] = "??? ?? ??:??";
	struct tm local;

	progress_clear();
	if (!listed.compressed_size && options->verbosity != QUIET)
		printf("%s%*s %*s  ratio uncompressed_name\n", verbose ? DETAILS_TITLE : "",
		       SIZE_COLUMN, "compressed", SIZE_COLUMN, "uncompressed");
	if (localtime_r(&time, &local))
		strftime(date, sizeof(date), "%b %e %H:%M", &local);
	if (verbose)
		printf("defla %08" PRIx32 " %s ", file->crc, date);
	listed.compressed_size += compressed_size;
	listed.plain_size += file->plain_size;
	listed.last_framing = compressed_size - file->deflated_size;
	print_sizes(compressed_size, file->plain_size, name);
	fflush(stdout);
}

/* As in gzip, the ratio leaves out the header and the trailer of the last file only. */
void gzip_print_totals(const struct options *options)
{
	if (!listed.plain_size || options->verbosity == QUIET)
		return;
	if (options->verbosity == VERBOSE)
		printf("%*s", (int)strlen(DETAILS_TITLE), "");
	print_sizes(listed.compressed_size, listed.plain_size, "(totals)");
}

void gzip_print_done(const struct options *options, const struct gzip_file *file,
		     const struct input *input, const char *output, bool kept)
{
	double saved = percent_saved(file->plain_size, file->deflated_size);
	bool named = input->fd != STDIN_FILENO;

	if (options->verbosity != VERBOSE)
		return;
	progress_clear();
	if (options->gzip.test)
		fprintf(stderr, "%s%s OK\n", named ? input->name : "", named ? ":\t" : "");
	else if (named)
		fprintf(stderr, "%s:\t%5.1f%% -- %s %s\n", input->name, saved,
			kept ? "created" : "replaced with", output);
	else if (!options->gzip.decompress)
		fprintf(stderr, "%5.1f%%\n", saved);
}
