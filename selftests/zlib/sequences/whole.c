// SPDX-License-Identifier: MIT
/* Checks the calls that take a whole stream at once. */
#include "sequences.h"

static void check_restores(const uint8_t *packed, size_t len, const uint8_t *plain, uLong plain_len)
{
	uint8_t *restored = allocate(plain_len + 1);
	uLong room = plain_len + 1, used = len;

	SAME(Z_OK, PURE(uncompress2)(restored, &room, packed, &used));
	SAME(len, used);
	SAME(plain_len, room);
	HOLDS(!memcmp(restored, plain, plain_len));
	free(restored);
}

/* Noise fills the bound most nearly. */
static void compress_within_bounds(size_t len)
{
	uint8_t *plain = memcpy(allocate(len), any_data(len), len), *packed;
	int level = ONE_OF(-1, 0, 1, 1, 9);
	uLong room = PURE(compressBound)(len), pure_len = room;
	z_stream z = { .next_in = plain };

	for (size_t i = one_in(2) ? len : 0; i < len; i++)
		plain[i] = below(256);
	packed = allocate(room + KIB);
	SAME(Z_OK, PURE(compress2)(packed, &pure_len, plain, len, level));
	SAME(Z_OK, compress2(packed, &room, plain, len, level));
	check_restores(packed, room, plain, len);
	HOLDS(room <= pure_len + pure_len / 16 + 100);
	room = below(room / 2);
	SAME(Z_BUF_ERROR, compress2(packed, &room, plain, len, level));
	SAME(Z_STREAM_ERROR, compress2(packed, &room, plain, len, 10));

	SAME(Z_OK, deflateInit(&z, 1));
	z.next_out = packed;
	z.avail_out = deflateBound(&z, len);
	for (size_t piece = 1 + any_size(len) + len / 50; z.total_in + piece < len;) {
		z.avail_in = piece;
		SAME(Z_OK, deflate(&z, Z_NO_FLUSH));
	}
	z.avail_in = len - z.total_in;
	SAME(Z_STREAM_END, deflate(&z, Z_FINISH));
	check_restores(packed, z.total_out, plain, len);
	SAME(Z_OK, deflateEnd(&z));
	free(plain);
	free(packed);
}

static void uncompress_alike(size_t len)
{
	struct specimen specimen = make_specimen(MAX_WBITS, len, one_in(10));
	size_t room = one_in(4) ? below(len) : len + ONE_OF(0, 0, 1, 100 * KIB);
	uLong ours_len = room, pure_len = room, ours_used = specimen.len, pure_used = specimen.len;
	uint8_t *ours = allocate(room), *pure = allocate(room);
	int ret = PURE(uncompress2)(pure, &pure_len, specimen.data, &pure_used);

	SAME(ret, uncompress2(ours, &ours_len, specimen.data, &ours_used));
	SAME(pure_len, ours_len);
	HOLDS(!memcmp(ours, pure, pure_len));
	if (ret == Z_OK)
		SAME(pure_used, ours_used);
	free(specimen.data);
	free(ours);
	free(pure);
}

static void *allocate_until(void *is_full, uInt items, uInt size)
{
	return *(bool *)is_full ? NULL : allocate((size_t)items * size);
}

static void release(void *is_full, void *block)
{
	free(block);
}

/* zlib.h promises that a stream which one call finishes needs no window. */
static void inflate_with_no_room_for_a_window(size_t len)
{
	uint8_t *packed = allocate(2 * len), *restored = allocate(len);
	const uint8_t *plain = any_data(len);
	uLong packed_len = 2 * len;
	bool is_full = false;
	z_stream z = { packed, .next_out = restored, .avail_out = len, .zalloc = allocate_until,
		       .zfree = release, .opaque = &is_full };

	SAME(Z_OK, PURE(compress2)(packed, &packed_len, plain, len, 1));
	SAME(Z_OK, inflateInit(&z));
	is_full = true;
	z.avail_in = packed_len;
	SAME(Z_STREAM_END, inflate(&z, Z_FINISH));
	HOLDS(z.total_in == packed_len && z.total_out == len && !memcmp(restored, plain, len));
	SAME(Z_OK, inflateEnd(&z));
	free(packed);
	free(restored);
}

void whole_sequence(void)
{
	compress_within_bounds(THRESHOLD + any_size(max_stream - THRESHOLD));
	uncompress_alike(THRESHOLD + any_size(max_stream - THRESHOLD));
	inflate_with_no_room_for_a_window(THRESHOLD + any_size(max_stream - THRESHOLD));
}

struct tape {
	const struct specimen *specimen;
	size_t piece, read;
	uLong written, limit, sum;
};

static unsigned int read_tape(void *arg, const unsigned char **data)
{
	struct tape *tape = arg;
	size_t len = MIN(tape->piece, tape->specimen->len - tape->read);

	*data = tape->specimen->data + tape->read;
	tape->read += len;
	return len;
}

static int write_tape(void *arg, unsigned char *data, unsigned int len)
{
	struct tape *tape = arg;

	tape->written += len;
	tape->sum = PURE(crc32)(tape->sum, data, len);
	return tape->written > tape->limit;
}

void back_sequence(void)
{
	z_stream ours = { 0 }, pure = { 0 };
	uint8_t windows[2][WINDOW];

	SAME(Z_OK, inflateBackInit(&ours, MAX_WBITS, windows[0]));
	SAME(Z_OK, PURE(inflateBackInit_)(&pure, MAX_WBITS, windows[1], VERSION));
	do {
		struct specimen specimen = make_specimen(-MAX_WBITS, below(max_stream), false);
		struct tape a = { &specimen, KIB + any_size(max_stream) }, b;
		int ret;

		a.limit = one_in(6) ? below(specimen.plain_len / 2) : 2 * max_stream;
		b = a;
		ours.next_in = NULL;
		pure.next_in = NULL;
		ret = PURE(inflateBack)(&pure, read_tape, &b, write_tape, &b);
		SAME(ret, inflateBack(&ours, read_tape, &a, write_tape, &a));
		SAME(b.written, a.written);
		SAME(b.sum, a.sum);
		HOLDS(same_message(&ours, &pure));
		SAME(!pure.next_in, !ours.next_in);
		if (ret == Z_STREAM_END)
			HOLDS(ours.next_in == pure.next_in && ours.avail_in == pure.avail_in);
		free(specimen.data);
	} while (one_in(2));
	SAME(PURE(inflateBackEnd)(&pure), inflateBackEnd(&ours));
}

/* Noise makes the CPU's compressor give up in the middle of a block, and more input follows. */
void noise_sequence(void)
{
	size_t len = 4 * THRESHOLD, room = 2 * len;
	uint8_t *plain = memcpy(allocate(len), any_data(len), len), *packed = allocate(room);
	z_stream z = { .next_in = plain, .next_out = packed, .avail_out = room };

	for (size_t i = THRESHOLD; i < 2 * THRESHOLD; i++)
		plain[i] = below(256) | 0x80;
	SAME(Z_OK, deflateInit2(&z, 1, Z_DEFLATED, MAX_WBITS, ONE_OF(1, 8), Z_DEFAULT_STRATEGY));
	for (size_t part = THRESHOLD; z.total_in + part < len; part = THRESHOLD - 1) {
		z.avail_in = part;
		SAME(Z_OK, deflate(&z, Z_SYNC_FLUSH));
	}
	z.avail_in = len - z.total_in;
	SAME(Z_STREAM_END, deflate(&z, Z_FINISH));
	check_restores(packed, z.total_out, plain, len);
	SAME(Z_OK, deflateEnd(&z));
	free(plain);
	free(packed);
}

/* Below the threshold the bytes are zlib's, however large the buffers. */
void small_sequence(void)
{
	size_t len = any_size(THRESHOLD - 1), room = 4 * THRESHOLD;
	uint8_t *ours = allocate(room), *pure = allocate(room);
	const uint8_t *plain = any_data(len);
	z_stream z = { .next_in = plain, .avail_in = len, .next_out = ours, .avail_out = room };
	uLong pure_len = room, restored_len = room;

	SAME(Z_OK, PURE(compress2)(pure, &pure_len, plain, len, 1));
	SAME(Z_OK, deflateInit(&z, 1));
	SAME(Z_STREAM_END, deflate(&z, Z_FINISH));
	SAME(pure_len, z.total_out);
	SAME(Z_OK, deflateEnd(&z));
	HOLDS(!memcmp(ours, pure, pure_len));
	if (pure_len < THRESHOLD) {
		SAME(Z_OK, uncompress(ours, &restored_len, pure, pure_len));
		HOLDS(restored_len == len && !memcmp(ours, plain, len));
	}
	free(ours);
	free(pure);
}
