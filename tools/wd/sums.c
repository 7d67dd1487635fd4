// SPDX-License-Identifier: MIT
/* Implements "wd sha256" and "wd crc32", which compute and print sums. */
#include "sums.h"

struct sum {
	struct wda_sha256_state state;
	uint8_t bytes[WDA_SHA256_SIZE];
	size_t len;			/* 0 before the first part */
	uint32_t crc;
};

/* Adds what the input holds now. */
typedef int add_part(struct wda_queue *queue, struct sum *sum, const struct input *input);

static int add_to_sha256(struct wda_queue *queue, struct sum *sum, const struct input *input)
{
	unsigned int flags = (sum->len ? 0 : WDA_F_FIRST) | (input->at_end ? WDA_F_LAST : 0);
	struct wda_job job;

	sum->len = WDA_SHA256_SIZE;
	wda_prep_sha256(&job, &sum->state, flags, sum->bytes, input->data, input->len);
	return wda_run(queue, &job);
}

static int add_to_crc32(struct wda_queue *queue, struct sum *sum, const struct input *input)
{
	int err = wda_crc32(queue, &sum->crc, input->data, input->len);

	sum->len = sizeof(sum->crc);
	for (size_t i = 0; i < sum->len; i++)
		sum->bytes[i] = sum->crc >> (24 - 8 * i);
	return err;
}

/* For a line that begins with a backslash. */
void print_escaped_name(const char *name)
{
	for (; *name; name++) {
		if (strchr("\\\n\r", *name))
			printf("\\%c", *name == '\n' ? 'n' : *name == '\r' ? 'r' : '\\');
		else
			putchar(*name);
	}
}

static void print_hex(const struct sum *sum)
{
	for (size_t i = 0; i < sum->len; i++)
		printf("%02x", sum->bytes[i]);
}

/* As sha256sum does, so that "sha256sum -c" can read it back. */
static void print_sum(const struct sum_options *options, const struct sum *sum, const char *path)
{
	bool escaped = !options->zero && strpbrk(path, "\\\n\r");

	if (escaped)
		putchar('\\');
	if (options->tag) {
		fputs(SHA256_TAG " (", stdout);
	} else {
		print_hex(sum);
		fputs(options->mode == 'b' ? " *" : "  ", stdout);
	}
	if (escaped)
		print_escaped_name(path);
	else
		fputs(path, stdout);
	if (options->tag) {
		fputs(") = ", stdout);
		print_hex(sum);
	}
	putchar(options->zero ? '\0' : '\n');
	fflush(stdout);
}

static enum outcome sum_file(struct wda_queue *queue, add_part *add, const char *path,
			     struct sum *sum)
{
	enum outcome outcome = SUCCESS;
	struct input input;

	if (!input_open(&input, path, 0))
		return FAILURE;
	while (outcome == SUCCESS && !input.at_end) {
		if (!input_fill(&input))
			outcome = FAILURE;
		else if (add(queue, sum, &input))
			outcome = report(FAILURE, "%s: %s", input.name, wda_last_error());
		input_skip(&input, input.len);
	}
	input_close(&input);
	return outcome;
}

bool sha256_of_file(struct wda_queue *queue, const char *path, uint8_t *digest)
{
	struct sum sum = { 0 };

	if (sum_file(queue, add_to_sha256, path, &sum) != SUCCESS)
		return false;
	memcpy(digest, sum.bytes, WDA_SHA256_SIZE);
	return true;
}

static enum outcome sum_files(const struct options *options, add_part *add,
			      const char * const *files)
{
	struct wda_queue *queue = open_queue(options);
	enum outcome outcome = SUCCESS;

	if (!queue)
		return FAILURE;
	for (; *files; files++) {
		struct sum sum = { 0 };

		if (options->sum.check)
			outcome = worse(outcome, check_list(options, queue, *files));
		else if (sum_file(queue, add, *files, &sum) == SUCCESS)
			print_sum(&options->sum, &sum, *files);
		else
			outcome = FAILURE;
	}
	wda_close(queue);
	return outcome;
}

enum outcome run_sha256(const struct options *options, const char * const *files)
{
	const struct sum_options *sum = &options->sum;

	if (sum->check && (sum->mode || sum->zero))
		return report(FAILURE, "-b, -t, -z and --tag are for printing sums, not for -c");
	if (!sum->check && (options->verbosity != NORMAL || sum->strict || sum->ignore_missing))
		return report(FAILURE,
			      "--quiet, --status, --warn, --strict and --ignore-missing need -c");
	if (sum->tag && sum->mode == 't')
		return report(FAILURE, "--tag has no text mode (leave out -t)");
	return sum_files(options, add_to_sha256, files);
}

enum outcome run_crc32(const struct options *options, const char * const *files)
{
	return sum_files(options, add_to_crc32, files);
}
