// SPDX-License-Identifier: MIT
/* The gzip framing of RFC 1952, around the device's raw deflate. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "tool.h"

#define MAGIC		0x8b1f
#define HEADER_SIZE	10
#define XFL_SLOWEST	2
#define XFL_FASTEST	4
#define OS_UNIX		3

#define HAS_CRC		0x02
#define HAS_EXTRA	0x04
#define HAS_NAME	0x08
#define HAS_COMMENT	0x10
#define RESERVED	0xe0

static uint8_t buffer[BUFFER_SIZE] __attribute__((aligned(4096)));

/* What a member's trailer holds. */
struct totals {
	uint32_t crc;
	uint32_t size;		/* modulo 4 GiB */
};

static void put_number(uint8_t *to, uint32_t value)
{
	for (int i = 0; i < 4; i++)
		to[i] = value >> 8 * i;
}

/* Runs one raw stream from the input to the output, and stops at its end. */
static bool pump(const struct codec *codec, enum wda_op op, struct input *input,
		 struct output *output, struct totals *totals)
{
	unsigned int flags = WDA_F_FIRST | WDA_F_CRC32;
	struct wda_job job;

	do {
		int err;

		if (!input_fill(input))
			return false;
		wda_prep(&job, op, buffer, sizeof(buffer), input->data, input->len);
		job.stream = codec->stream;
		job.flags = flags | (input->at_end ? WDA_F_LAST : 0);
		job.level = op == WDA_OP_DEFLATE ? codec->options->level : 0;
		err = wda_run(codec->queue, &job);
		flags = WDA_F_CONTINUE;

		input_skip(input, job.result.consumed);
		totals->size += op == WDA_OP_DEFLATE ? job.result.consumed : job.result.produced;
		totals->crc = job.result.value;
		if (!output_write(output, buffer, job.result.produced))
			return false;
		if (err && err != -ENOSPC) {
			report(FAILURE, "%s: %s", input->name,
			       err == -ENODATA ? "unexpected end of file" : wda_last_error());
			return false;
		}
	} while (!(job.result.flags & WDA_C_END));
	return true;
}

static bool write_header(const struct options *options, const struct input *input,
			 struct output *output)
{
	uint8_t header[HEADER_SIZE] = { MAGIC & 0xff, MAGIC >> 8, Z_DEFLATED };
	bool named = !options->no_name && input->fd != STDIN_FILENO;
	const char *name = basename(input->name);
	time_t time = input->stat.st_mtime;

	header[3] = named ? HAS_NAME : 0;
	if (!options->no_name && S_ISREG(input->stat.st_mode) && time > 0 && time <= UINT32_MAX)
		put_number(header + 4, time);
	header[8] = (options->level == Z_BEST_COMPRESSION ? XFL_SLOWEST : 0) |
		    (options->level == Z_BEST_SPEED ? XFL_FASTEST : 0);
	header[9] = OS_UNIX;
	return output_write(output, header, sizeof(header)) &&
	       (!named || output_write(output, name, strlen(name) + 1));
}

enum outcome gzip_encode(const struct codec *codec, struct input *input, struct output *output)
{
	struct totals totals = { 0 };
	uint8_t trailer[8];

	if (!input_fill(input) || !write_header(codec->options, input, output) ||
	    !pump(codec, WDA_OP_DEFLATE, input, output, &totals))
		return FAILURE;
	put_number(trailer, totals.crc);
	put_number(trailer + 4, totals.size);
	return output_write(output, trailer, sizeof(trailer)) ? SUCCESS : FAILURE;
}

/* Reads fields, and remembers if the input ended among them. */
struct reader {
	struct input *input;
	uLong crc;
	size_t count;
	bool ended;
};

static uint32_t get_number(struct reader *reader, int bytes)
{
	uint32_t value = 0;

	for (int i = 0; i < bytes && !reader->ended; i++) {
		int c = input_byte(reader->input);
		uint8_t byte = c == EOF ? 0 : c;

		reader->ended = c == EOF;
		reader->count += !reader->ended;
		reader->crc = crc32(reader->crc, &byte, 1);
		value |= (uint32_t)byte << 8 * i;
	}
	return value;
}

/* Reports @problem, if there is one, unless the input's end came first. */
static bool check(const struct reader *reader, const char *problem)
{
	if (reader->ended)
		problem = "unexpected end of file";
	if (problem && !reader->input->failed)
		report(FAILURE, "%s: %s", reader->input->name, problem);
	return !problem;
}

/* From after the magic number. */
static bool read_header(struct reader *reader)
{
	uint32_t method = get_number(reader, 1), flags = get_number(reader, 1), crc;

	if (method != Z_DEFLATED)
		return check(reader, "unknown compression method");
	if (flags & RESERVED)
		return check(reader, "the gzip header has unknown flags");
	get_number(reader, 4);
	get_number(reader, 2);
	for (uint32_t extra = flags & HAS_EXTRA ? get_number(reader, 2) : 0; extra; extra--)
		get_number(reader, 1);
	while (flags & HAS_NAME && get_number(reader, 1))
		;
	while (flags & HAS_COMMENT && get_number(reader, 1))
		;
	crc = reader->crc & 0xffff;
	if (flags & HAS_CRC && get_number(reader, 2) != crc)
		return check(reader, "the gzip header is corrupt: crc error");
	return check(reader, NULL);
}

static bool read_member(const struct codec *codec, struct reader *reader, struct output *output)
{
	struct totals totals = { 0 };
	uint32_t crc, size;

	if (!read_header(reader) || !pump(codec, WDA_OP_INFLATE, reader->input, output, &totals))
		return false;
	crc = get_number(reader, 4);
	size = get_number(reader, 4);
	if (crc != totals.crc)
		return check(reader, "the compressed data is corrupt: crc error");
	return check(reader,
		      size == totals.size ? NULL : "the compressed data is corrupt: length error");
}

/* Something that is no member follows the last one. Tapes and tar pad with zeros. */
static enum outcome read_rest(struct reader *reader, uint32_t start)
{
	/* Half of a magic number is a member that was cut short. */
	if (reader->ended && start == (MAGIC & 0xff)) {
		check(reader, NULL);
		return FAILURE;
	}
	while (!start && !reader->ended)
		start = get_number(reader, 1);
	if (reader->input->failed)
		return FAILURE;
	if (!start)
		return SUCCESS;
	return report(WARNING, "%s: decompression OK, trailing garbage ignored",
		      reader->input->name);
}

/* With -f, what is not gzip goes to standard output as it is. @start has been read. */
static enum outcome pass_through(const struct reader *reader, uint32_t start, struct output *output)
{
	struct input *input = reader->input;
	uint8_t bytes[4];

	put_number(bytes, start);
	if (!output_write(output, bytes, reader->count))
		return FAILURE;
	for (; input_fill(input) && input->len; input_skip(input, input->len))
		if (!output_write(output, input->data, input->len))
			return FAILURE;
	return input->failed ? FAILURE : SUCCESS;
}

enum outcome gzip_decode(const struct codec *codec, struct input *input, struct output *output)
{
	for (bool first = true;; first = false) {
		struct reader reader = { .input = input };
		uint32_t magic = get_number(&reader, 2);

		if (magic != MAGIC && codec->options->force && output->fd == STDOUT_FILENO)
			return pass_through(&reader, magic, output);
		if (magic != MAGIC && !first)
			return read_rest(&reader, magic);
		if (magic != MAGIC) {
			check(&reader, "not in gzip format");
			return FAILURE;
		}
		if (!read_member(codec, &reader, output))
			return FAILURE;
	}
}
