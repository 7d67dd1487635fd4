// SPDX-License-Identifier: MIT
/* Reads and writes the gzip framing of RFC 1952 around the device's raw deflate stream. */
#include <zlib.h>

#include "gzip.h"

#define MAGIC		0x8b1f
#define ZIP_MAGIC	0x04034b50
#define HEADER_SIZE	10
#define TRAILER_SIZE	8
#define XFL_SLOWEST	2
#define XFL_FASTEST	4
#define OS_UNIX		3

#define HAS_CRC		0x02
#define HAS_EXTRA	0x04
#define HAS_NAME	0x08
#define HAS_COMMENT	0x10
#define RESERVED	0xe0

static void put_number(uint8_t *to, uint32_t value)
{
	for (int i = 0; i < 4; i++)
		to[i] = value >> 8 * i;
}

static bool write_header(int level, const char *name, uint32_t time, struct output *output)
{
	uint8_t header[HEADER_SIZE] = { MAGIC & 0xff, MAGIC >> 8, Z_DEFLATED };

	header[3] = name ? HAS_NAME : 0;
	put_number(header + 4, time);
	header[8] = (level == Z_BEST_COMPRESSION ? XFL_SLOWEST : 0) |
		    (level == Z_BEST_SPEED ? XFL_FASTEST : 0);
	header[9] = OS_UNIX;
	return output_write(output, header, sizeof(header)) &&
	       (!name || output_write(output, name, strlen(name) + 1));
}

/* Writes one member, with the name and the time that @file has. */
enum outcome gzip_encode(const struct codec *codec, struct input *input, struct output *output,
			 struct gzip_file *file)
{
	const char *name = file->name[0] ? file->name : NULL;
	struct totals totals = { 0 };
	uint8_t trailer[TRAILER_SIZE];

	if (!input_fill(input) ||
	    !write_header(codec->options->gzip.level, name, file->time, output) ||
	    !gzip_deflate(codec, input, output, &totals))
		return FAILURE;
	file->plain_size = totals.size;
	file->deflated_size = totals.deflated_size;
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

/* Keeps what follows the last slash, if it fits in a file's name. */
static void read_name(struct reader *reader, char *name)
{
	size_t len = 0;

	for (uint32_t c; (c = get_number(reader, 1)); len = c == '/' ? 0 : len + 1)
		if (len < NAME_MAX)
			name[len] = (char)c;
	name[len <= NAME_MAX ? len : 0] = '\0';
}

/* Reads a header whose magic number has been read. */
static bool read_header(struct reader *reader, char *name, uint32_t *time)
{
	uint32_t method = get_number(reader, 1), flags = get_number(reader, 1), crc;

	if (method != Z_DEFLATED)
		return check(reader, "unknown compression method");
	if (flags & RESERVED)
		return check(reader, "the gzip header has unknown flags");
	*time = get_number(reader, 4) ?: *time;
	get_number(reader, 2);
	for (uint32_t extra = flags & HAS_EXTRA ? get_number(reader, 2) : 0; extra; extra--)
		get_number(reader, 1);
	if (flags & HAS_NAME)
		read_name(reader, name);
	while (flags & HAS_COMMENT && get_number(reader, 1))
		;
	crc = reader->crc & 0xffff;
	if (flags & HAS_CRC && get_number(reader, 2) != crc)
		return check(reader, "the gzip header is corrupt: crc error");
	return check(reader, NULL);
}

/* Reads a member whose header has been read. */
static bool read_member(const struct codec *codec, struct input *input, struct output *output,
			struct gzip_file *file)
{
	struct reader reader = { .input = input };
	struct totals totals = { 0 };
	uint32_t crc, size;

	if (!gzip_inflate(codec, input, output, &totals))
		return false;
	file->crc = crc32_combine(file->crc, totals.crc, (z_off_t)totals.size);
	file->plain_size += totals.size;
	file->deflated_size += totals.deflated_size;
	crc = get_number(&reader, 4);
	size = get_number(&reader, 4);
	if (crc != totals.crc)
		return check(&reader, "the compressed data is corrupt: crc error");
	if (size != (uint32_t)totals.size)
		return check(&reader, "the compressed data is corrupt: length error");
	return check(&reader, NULL);
}

/* Handles data after the last member. Tapes and tar pad with zeros. */
static enum outcome read_rest(const struct codec *codec, struct reader *reader, uint32_t start)
{
	/* To gzip, any one byte is a magic number that was cut short. */
	if (reader->ended && start) {
		check(reader, NULL);
		return FAILURE;
	}
	while (!start && !reader->ended)
		start = get_number(reader, 1);
	if (reader->input->failed)
		return FAILURE;
	if (!start)
		return SUCCESS;
	return gzip_warn(codec->options, "%s: decompression OK, trailing garbage ignored",
			 reader->input->name);
}

/* Copies what is not gzip as it is. Its first @len bytes have been read, and are @start. */
static enum outcome pass_through(struct input *input, uint32_t start, size_t len,
				 struct output *output)
{
	uint8_t bytes[4];

	put_number(bytes, start);
	if (!output_write(output, bytes, len))
		return FAILURE;
	for (; input_fill(input) && input->len; input_skip(input, input->len))
		if (!output_write(output, input->data, input->len))
			return FAILURE;
	return input->failed ? FAILURE : SUCCESS;
}

/* gzip decompresses these formats, so we must not copy them as uncompressed data. */
static const char *other_format(uint32_t start)
{
	switch (start) {
	case 0x9d1f:
		return "not in gzip format, but in compress's (gzip reads it)";
	case 0x1e1f:
		return "not in gzip format, but in pack's (gzip reads it)";
	case 0xa01f:
		return "not in gzip format, but in LZH (gzip reads it)";
	case ZIP_MAGIC:
		return "not in gzip format, but a zip archive (unzip reads it)";
	default:
		return NULL;
	}
}

/*
 * Reads the first header, which may name the output. With @accept_plain, data that is not
 * compressed is accepted, there or after the last member, and gzip_decode() copies it.
 */
bool gzip_decode_begin(struct input *input, bool accept_plain, struct gzip_file *file)
{
	struct reader reader = { .input = input };
	uint32_t start = get_number(&reader, 2);

	*file = (struct gzip_file){ .accept_plain = accept_plain, .is_plain = start != MAGIC };
	if (start == MAGIC)
		return read_header(&reader, file->name, &file->time);
	if (start == (ZIP_MAGIC & 0xffff))
		start |= get_number(&reader, 2) << 16;
	if (!accept_plain || other_format(start))
		return check(&reader, other_format(start) ?: "not in gzip format");
	file->plain_start = start;
	file->plain_start_len = reader.count;
	return true;
}

enum outcome gzip_decode(const struct codec *codec, struct input *input, struct output *output,
			 struct gzip_file *file)
{
	char later_name[NAME_MAX + 1];

	if (file->is_plain)
		return pass_through(input, file->plain_start, file->plain_start_len, output);
	while (read_member(codec, input, output, file)) {
		struct reader reader = { .input = input };
		uint32_t start = get_number(&reader, 2);

		if (start != MAGIC && file->accept_plain)
			return pass_through(input, start, reader.count, output);
		if (start != MAGIC)
			return read_rest(codec, &reader, start);
		if (!read_header(&reader, later_name, &file->time))
			break;
	}
	return FAILURE;
}
