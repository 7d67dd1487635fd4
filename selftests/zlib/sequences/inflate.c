// SPDX-License-Identifier: MIT
/* The shim and zlib inflate one stream in step, with the same input and room at each call. */
#include "sequences.h"

struct run {
	struct specimen specimen;
	z_stream *ours, pure;
	int window_bits, made_with;
	size_t offered, in_piece, out_piece;
	uint8_t *ours_out, *pure_out;
	gz_header headers[2];
};

static void damage(struct specimen *specimen)
{
	size_t at = one_in(3) ? specimen->len - 1 - below(MIN(specimen->len, 8)) :
				below(specimen->len);

	if (one_in(4))
		specimen->len = at;
	else
		specimen->data[at] ^= 1 << below(8);
}

struct specimen make_specimen(int window_bits, size_t plain_len, bool with_dictionary)
{
	size_t room = plain_len * 5 / 4 + 4 * KIB, left = plain_len, junk = below(20);
	struct specimen specimen = { allocate(room + junk), .plain_len = plain_len };
	z_stream z = { any_data(plain_len), .next_out = specimen.data, .avail_out = room };
	int level = ONE_OF(0, 1, 1, 1, 1, 2, 4), mem_level = ONE_OF(8, 8, 5, 3);

	SAME(Z_OK, PURE(deflateInit2_)(&z, level, Z_DEFLATED, window_bits, mem_level,
				       ONE_OF(0, 0, 0, 0, Z_FIXED, Z_RLE), VERSION));
	if (with_dictionary && window_bits < 16) {
		specimen.dictionary_len = 1 + any_size(WINDOW + KIB);
		specimen.dictionary = z.next_in - specimen.dictionary_len;
		SAME(Z_OK,
		     PURE(deflateSetDictionary)(&z, specimen.dictionary, specimen.dictionary_len));
	}
	for (size_t flushes = below(12); flushes; flushes--) {
		z.avail_in = any_size(left / 2);
		left -= z.avail_in;
		PURE(deflate)(&z, ONE_OF(Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_BLOCK));
	}
	z.avail_in = left;
	SAME(Z_STREAM_END, PURE(deflate)(&z, Z_FINISH));
	specimen.len = z.total_out;
	PURE(deflateEnd)(&z);
	if (one_in(3))
		damage(&specimen);
	while (junk-- && !one_in(20))
		specimen.data[specimen.len++] = below(256);
	return specimen;
}

static void offer(struct run *run, size_t more)
{
	run->offered = MIN(run->offered + more, run->specimen.len);
	run->ours->avail_in = run->specimen.data + run->offered - run->ours->next_in;
	run->pure.avail_in = run->specimen.data + run->offered - run->pure.next_in;
}

static int call(struct run *run, int flush)
{
	size_t room = one_in(8) ? any_size(run->out_piece) : run->out_piece, made;
	z_stream *z = run->ours, *pure = &run->pure;
	bool in_step = z->next_in == pure->next_in;
	int ours, ret;

	offer(run, one_in(8) ? any_size(run->in_piece) : run->in_piece);
	z->next_out = run->ours_out;
	z->avail_out = room;
	pure->next_out = run->pure_out;
	pure->avail_out = room;
	ours = inflate(z, flush);
	ret = PURE(inflate)(pure, flush);
	made = room - pure->avail_out;

	SAME(pure->avail_out, z->avail_out);
	HOLDS(z->next_out == run->ours_out + made && !memcmp(run->ours_out, run->pure_out, made));
	SAME(pure->total_out, z->total_out);
	/* zlib-ng keeps only Adler-32 up to date, and not after an error. */
	if (!is_zlib_ng() || (run->made_with > 0 && run->made_with < 16 && ret != Z_DATA_ERROR))
		SAME(pure->adler, z->adler);
	HOLDS(same_message(pure, z));
	/* When the output is full, a device has read further. That alone can count as progress. */
	if (made || (in_step && room) || (ret != Z_OK && ret != Z_BUF_ERROR))
		SAME(ret, ours);
	HOLDS(ours == ret || ours == Z_OK || ours == Z_BUF_ERROR);
	HOLDS(z->next_in >= pure->next_in);
	SAME(pure->total_in + (z->next_in - pure->next_in), z->total_in);
	if (flush == Z_BLOCK || flush == Z_TREES)
		SAME(pure->data_type, z->data_type);
	else if (pure->avail_out || ret == Z_STREAM_END)
		SAME(pure->avail_in, z->avail_in);
	return ret;
}

static void set_dictionary(struct run *run, const uint8_t *data, size_t len)
{
	SAME(PURE(inflateSetDictionary)(&run->pure, data, len),
	     inflateSetDictionary(run->ours, data, len));
}

static void compare_dictionaries(struct run *run)
{
	uint8_t ours[WINDOW], pure[WINDOW];
	uInt ours_len, pure_len;

	SAME(Z_OK, inflateGetDictionary(run->ours, ours, &ours_len));
	SAME(Z_OK, PURE(inflateGetDictionary)(&run->pure, pure, &pure_len));
	SAME(pure_len, ours_len);
	HOLDS(!memcmp(ours, pure, pure_len));
}

static void copy(struct run *run)
{
	z_stream *copy = allocate(sizeof(*copy)), *source = run->ours;
	int ret = inflateCopy(copy, source);

	HOLDS(ret == Z_OK || ret == Z_MEM_ERROR);
	if (ret == Z_OK && one_in(2)) {
		run->ours = copy;
		copy = source;
	}
	if (ret == Z_OK)
		SAME(Z_OK, inflateEnd(copy));
	free(copy);
}

/* Both must point to the same place in the input: a code's start, or a stored block's end. */
static void compare_marks(struct run *run)
{
	long ahead = run->ours->next_in - run->pure.next_in, ours = inflateMark(run->ours);
	long pure = PURE(inflateMark)(&run->pure);

	if (pure >= 0)
		SAME(8 * ahead, (ours >> 16) - (pure >> 16));
	else
		SAME(-1, ours >> 16);
	SAME(pure < 0 ? MAX((pure & UINT16_MAX) - ahead, 0) : pure & UINT16_MAX, ours & UINT16_MAX);
}

static void meddle(struct run *run)
{
	int flag = one_in(2);

	switch (below(12)) {
	case 0:
		compare_marks(run);
		break;
	case 1:
		SAME(PURE(inflateSyncPoint)(&run->pure), inflateSyncPoint(run->ours));
		break;
	case 2:
		SAME(PURE(inflateValidate)(&run->pure, flag), inflateValidate(run->ours, flag));
		break;
	case 3:
		set_dictionary(run, any_data(KIB), KIB);
		break;
	case 4:
	case 5:
	case 6:
		/* zlib's window misses the output of a call that reaches the trailer. */
		if (run->pure.total_out < run->specimen.plain_len)
			compare_dictionaries(run);
		break;
	default:
		copy(run);
	}
}

static bool resync(struct run *run)
{
	int ret;

	offer(run, run->specimen.len);
	ret = PURE(inflateSync)(&run->pure);
	SAME(ret, inflateSync(run->ours));
	return ret == Z_OK;
}

static void one_stream(struct run *run)
{
	size_t rate = ONE_OF(4, 30, 100000), plain_len = max_stream - below(max_stream * 7 / 8);
	int made_with = run->window_bits, flush = ONE_OF(Z_NO_FLUSH, Z_SYNC_FLUSH, Z_FINISH), ret;

	if (made_with >= 32)
		made_with = ONE_OF(15, 31);
	else if (made_with == 0 || made_with == 16)
		made_with += ONE_OF(15, 15, 11);
	run->specimen = make_specimen(made_with, plain_len, one_in(4));
	run->made_with = made_with;
	run->in_piece = ONE_OF(300, 8 * KIB, 70 * KIB, 2 * max_stream, 2 * max_stream);
	run->out_piece = ONE_OF(700, 16 * KIB, 70 * KIB, plain_len, max_stream);
	run->offered = 0;
	run->ours->next_in = run->specimen.data;
	run->pure.next_in = run->specimen.data;
	if (run->specimen.dictionary && made_with < 0)
		set_dictionary(run, run->specimen.dictionary, run->specimen.dictionary_len);
	SAME(PURE(inflateGetHeader)(&run->pure, &run->headers[0]),
	     inflateGetHeader(run->ours, &run->headers[1]));

	do {
		if (one_in(MIN(rate, 8)))
			refuse_alike(run->ours, &run->pure, false);
		ret = call(run, one_in(8 * rate) ? ONE_OF(Z_BLOCK, Z_TREES) : flush);
		if (ret == Z_NEED_DICT && run->specimen.dictionary) {
			set_dictionary(run, run->specimen.dictionary, run->specimen.dictionary_len);
			run->specimen.dictionary = NULL;
		} else if (ret == Z_DATA_ERROR || (ret == Z_OK && one_in(20 * rate))) {
			if (one_in(2) || !resync(run))
				break;
		} else if ((ret != Z_OK && ret != Z_BUF_ERROR) || one_in(20 * rate)) {
			break;
		} else if (one_in(rate)) {
			meddle(run);
		} else if (run->ours->next_in != run->pure.next_in && one_in(8)) {
			compare_marks(run);
		} else if (run->in_piece > KIB && run->out_piece > KIB) {
			maybe_fork();
		}
	} while (run->offered < run->specimen.len || run->pure.avail_in || !run->pure.avail_out);

	if (ret == Z_STREAM_END) {
		SAME(Z_STREAM_END, call(run, flush));
		if (made_with < 0 && flush != Z_FINISH)
			compare_dictionaries(run);
	}
	SAME(run->headers[0].done, run->headers[1].done);
	free(run->specimen.data);
}

static int any_window_bits(void)
{
	return ONE_OF(15, 15, -15, -15, -15, 31, 31, 47, 0, 16, 32, -10);
}

void inflate_sequence(void)
{
	struct run run = {
		.ours = memset(allocate(sizeof(z_stream)), 0, sizeof(z_stream)),
		.window_bits = any_window_bits(),
		.ours_out = allocate(MAX(max_stream, 70 * KIB)),
		.pure_out = allocate(MAX(max_stream, 70 * KIB)),
	};

	SAME(Z_OK, inflateInit2(run.ours, run.window_bits));
	SAME(Z_OK, PURE(inflateInit2_)(&run.pure, run.window_bits, VERSION));
	one_stream(&run);
	while (one_in(3)) {
		if (one_in(2)) {
			SAME(PURE(inflateReset)(&run.pure), inflateReset(run.ours));
		} else {
			run.window_bits = any_window_bits();
			SAME(PURE(inflateReset2)(&run.pure, run.window_bits),
			     inflateReset2(run.ours, run.window_bits));
		}
		one_stream(&run);
	}
	SAME(PURE(inflateEnd)(&run.pure), inflateEnd(run.ours));
	SAME(Z_STREAM_ERROR, inflate(run.ours, Z_FINISH));
	free(run.ours);
	free(run.ours_out);
	free(run.pure_out);
}
