// SPDX-License-Identifier: MIT
/* wd sha256 and wd crc32 */
#include <stdio.h>

#include "tool.h"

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

/* As sha256sum does, so that "sha256sum -c" can read it back. */
static void print_sum(const struct sum *sum, const char *path)
{
	if (strpbrk(path, "\\\n\r"))
		putchar('\\');
	for (size_t i = 0; i < sum->len; i++)
		printf("%02x", sum->bytes[i]);
	fputs("  ", stdout);
	for (; *path; path++) {
		if (strchr("\\\n\r", *path))
			printf("\\%c", *path == '\n' ? 'n' : *path == '\r' ? 'r' : '\\');
		else
			putchar(*path);
	}
	putchar('\n');
	fflush(stdout);
}

static enum outcome sum_file(struct wda_queue *queue, add_part *add, const char *path)
{
	enum outcome outcome = SUCCESS;
	struct sum sum = { 0 };
	struct input input;

	if (!input_open(&input, path, 0))
		return FAILURE;
	while (outcome == SUCCESS && !input.at_end) {
		if (!input_fill(&input))
			outcome = FAILURE;
		else if (add(queue, &sum, &input))
			outcome = report(FAILURE, "%s: %s", input.name, wda_last_error());
		input_skip(&input, input.len);
	}
	input_close(&input);
	if (outcome == SUCCESS)
		print_sum(&sum, path);
	return outcome;
}

static enum outcome sum_files(const struct options *options, add_part *add,
			      const char * const *files)
{
	struct wda_queue *queue = open_queue(options);
	enum outcome outcome = SUCCESS;

	if (!queue)
		return FAILURE;
	for (; *files; files++)
		outcome = worse(outcome, sum_file(queue, add, *files));
	wda_close(queue);
	return outcome;
}

enum outcome run_sha256(const struct options *options, const char * const *files)
{
	return sum_files(options, add_to_sha256, files);
}

enum outcome run_crc32(const struct options *options, const char * const *files)
{
	return sum_files(options, add_to_crc32, files);
}
