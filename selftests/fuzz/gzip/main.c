// SPDX-License-Identifier: MIT
/*
 * wd's gzip framing, over libwda on the CPU, with zlib's gzip reader as the second
 * opinion. The input arrives in pieces of any size, as it would from a pipe.
 */
#define ZLIB_CONST
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "../../../tools/wd/gzip.h"
#include "../support/fuzz.h"

#define FILE_ROOM	(64 * KIB)
#define PLAIN_ROOM	(1100 * FILE_ROOM)	/* more than deflate can expand to */

/* The first goals are the outcomes. */
enum {
	PASSED_THROUGH = WARNING + 1,
	SEVERAL_MEMBERS,
	FILLED_THE_BUFFER,
	NAME_HAD_A_SLASH,
	GOALS
};

const unsigned int nr_goals = GOALS;

static struct bytes file, written, expected;
static struct wda_stream *inflater, *deflater;
static struct wda_queue *queue;
static size_t piece, reports;
static struct bytes unread;

/* The next seven stand in for the rest of wd. */
bool input_is_ready(const struct input *input, int timeout_ms)
{
	return input->len || input->at_end || unread.len % 2;
}

void input_read_ahead(struct input *input)
{
}

bool input_fill(struct input *input)
{
	if (input->len || input->at_end)
		return true;
	input->data = unread.data;
	input->len = unread.len < piece ? unread.len : piece;
	input->at_end = input->len < piece && (!input->len || piece % 2);
	unread.data += input->len;
	unread.len -= input->len;
	return true;
}

void input_skip(struct input *input, size_t len)
{
	MUST(len <= input->len);
	input->data += len;
	input->len -= len;
}

int input_byte(struct input *input)
{
	if (!input_fill(input) || !input->len)
		return EOF;
	input_skip(input, 1);
	return input->data[-1];
}

bool output_write(struct output *output, const void *data, size_t len)
{
	MUST(len <= PLAIN_ROOM - written.len);
	memcpy(written.data + written.len, data, len);
	written.len += len;
	if (len == BUFFER_SIZE)
		reach(FILLED_THE_BUFFER);
	return true;
}

enum outcome report(enum outcome outcome, const char *format, ...)
{
	reports++;
	return outcome;
}

/* Mostly short, and in runs that give deflate something to do. */
static size_t invent_plain(uint8_t *plain)
{
	size_t len = rarely(200) ? BUFFER_SIZE + pick(3) * 300 - 1 : pick(256);

	memset(plain, 'a', len);
	take_bytes(plain, pick(16));
	return len;
}

static void add_member(void)
{
	uint8_t extra[8] = { 0 }, name[8] = { 0 };
	gz_header header = { .time = take(1), .hcrc = rarely(2), .extra_len = pick(sizeof(extra)) };
	z_stream z = { .next_in = expected.data, .avail_in = invent_plain(expected.data) };

	take_bytes(name, pick(sizeof(name)));
	if (rarely(4))
		name[pick(sizeof(name) - 1)] = '/';
	header.extra = rarely(2) ? extra : NULL;
	header.name = rarely(2) ? name : NULL;
	header.comment = rarely(2) ? name : NULL;
	z.next_out = file.data + file.len;
	z.avail_out = FILE_ROOM / 8;
	MUST(deflateInit2(&z, z.avail_in > PAGE ? 6 : (int)pick(10), Z_DEFLATED, 16 + 9, 1,
			  Z_DEFAULT_STRATEGY) == Z_OK);
	MUST(deflateSetHeader(&z, &header) == Z_OK && deflate(&z, Z_FINISH) == Z_STREAM_END);
	file.len += z.total_out;
	deflateEnd(&z);
}

static void invent_file(void)
{
	size_t tail;

	file.len = 0;
	for (size_t members = pick(4); members; members--)
		add_member();
	tail = rarely(3) ? pick(64) : 0;
	memset(file.data + file.len, 0, tail);
	take_bytes(file.data + file.len + pick(2) * tail / 2, rarely(2) ? tail / 2 : 0);
	file.len += tail;
	for (int flips = 0; flips < 8 && file.len && rarely(3); flips++)
		file.data[pick(file.len)] ^= take(1);
	if (rarely(6))
		file.len = pick(file.len + 1);
}

static bool has_magic(const uint8_t *data, size_t len)
{
	return len >= 2 && data[0] == 0x1f && data[1] == 0x8b;
}

/* The magic numbers of compress, pack, LZH and zip, which must not pass for plain data. */
static const char * const other_formats[] = { "\x1f\x9d", "\x1f\x1e", "\x1f\xa0", "PK\3\4" };

static bool is_other_format(struct bytes from)
{
	for (size_t i = 0; i < ARRAY_SIZE(other_formats); i++)
		if (from.len >= strlen(other_formats[i]) &&
		    !memcmp(from.data, other_formats[i], strlen(other_formats[i])))
			return true;
	return false;
}

/* zlib reads the members. What may follow them is as in gzip's manual. */
static enum outcome second_opinion(struct bytes from, bool force)
{
	z_stream z = {
		.next_in = from.data, .avail_in = from.len,
		.next_out = expected.data, .avail_out = PLAIN_ROOM,
	};
	int members = 0, status = Z_STREAM_END;

	MUST(inflateInit2(&z, 16 + MAX_WBITS) == Z_OK);
	for (; status == Z_STREAM_END && has_magic(z.next_in, z.avail_in); members++) {
		inflateReset(&z);
		status = inflate(&z, Z_FINISH);
	}
	inflateEnd(&z);
	expected.len = z.next_out - expected.data;
	if (status != Z_STREAM_END || is_other_format(from))
		return FAILURE;
	if (members > 1)
		reach(SEVERAL_MEMBERS);
	if (force) {
		reach(PASSED_THROUGH);
		memcpy(z.next_out, z.next_in, z.avail_in);
		expected.len += z.avail_in;
		return SUCCESS;
	}
	if (!members || (z.avail_in == 1 && z.next_in[0]))
		return FAILURE;
	return all_are(z.next_in, 0, z.avail_in) ? SUCCESS : WARNING;
}

static struct input open_file(void)
{
	piece = file.len > KIB || rarely(2) ? FILE_ROOM + pick(2) : 1 + pick(32);
	unread = file;
	written.len = 0;
	reports = 0;
	return (struct input){ .name = "a/file" };
}

/* What the first header holds, as zlib reads it. Only a name's last part counts. */
static void check_header(struct bytes from, const struct gzip_file *found)
{
	static char name[FILE_ROOM];
	gz_header header = { .name = (Bytef *)name, .name_max = sizeof(name) };
	uint8_t none;
	z_stream z = { .next_in = from.data, .avail_in = from.len, .next_out = &none };
	const char *last;

	MUST(inflateInit2(&z, 16 + MAX_WBITS) == Z_OK && inflateGetHeader(&z, &header) == Z_OK);
	inflate(&z, Z_BLOCK);
	inflateEnd(&z);
	MUST(header.done == 1 && header.time == found->time);
	last = header.name ? basename(name) : "";
	MUST(!strcmp(found->name, strlen(last) <= NAME_MAX ? last : ""));
	if (header.name && last != name)
		reach(NAME_HAD_A_SLASH);
}

static enum outcome decode(const struct options *options, struct gzip_file *found)
{
	struct output output = { .fd = STDOUT_FILENO };
	struct input input = open_file();

	if (!gzip_decode_begin(&input, options->force, found))
		return FAILURE;
	if (!found->is_plain)
		check_header(file, found);
	return gzip_decode(&(struct codec){ queue, inflater, options }, &input, &output, found);
}

static void check_encoding(const struct options *options)
{
	struct gzip_file stored = { .name = "file", .time = PICK(0, 1, UINT32_MAX) };
	struct codec codec = { queue, deflater, options };
	struct output output = { .fd = STDOUT_FILENO };
	struct input input = open_file();

	stored.name[pick(5)] = '\0';
	MUST(gzip_encode(&codec, &input, &output, &stored) == SUCCESS);
	check_header(written, &stored);
	MUST(second_opinion(written, false) == SUCCESS && expected.len == file.len);
	MUST(!memcmp(expected.data, file.data, file.len) && stored.plain_size == file.len);
}

void fuzz_set_up(void)
{
	file.data = untouched(FILE_ROOM);
	written.data = untouched(PLAIN_ROOM);
	expected.data = untouched(PLAIN_ROOM);
	queue = wda_open("host", 0);
	MUST(queue);
	inflater = wda_stream_open(queue, WDA_OP_INFLATE);
	deflater = wda_stream_open(queue, WDA_OP_DEFLATE);
	MUST(inflater && deflater);
}

void fuzz_one(void)
{
	const struct options options = { .force = rarely(4), .gzip.level = (int)pick(10) };
	struct gzip_file found;
	enum outcome outcome;

	invent_file();
	outcome = decode(&options, &found);
	MUST(outcome == second_opinion(file, options.force) && reports == (outcome != SUCCESS));
	MUST(outcome == FAILURE ? written.len <= expected.len : written.len == expected.len);
	MUST(!memcmp(written.data, expected.data, written.len));
	/* What -l prints. */
	if (outcome != FAILURE && !options.force)
		MUST(found.plain_size == expected.len &&
		     found.crc == crc32_z(0, expected.data, expected.len));
	reach(outcome);
	if (rarely(4))
		check_encoding(&options);
}
