// SPDX-License-Identifier: MIT
/*
 * The shim's bytes differ from zlib's. So this compares what the calls return
 * and count, and has zlib inflate the shim's output at every flush.
 */
#include "sequences.h"

#define MAX_STEPS	40

struct side {
	z_stream *z;
	int (*deflate)(z_streamp strm, int flush);
	uint8_t *out;
	size_t len;
};

struct run {
	struct side ours, pure;
	size_t room, piece;	/* of the outputs; and the most that one call gets */
	int window_bits;
	const uint8_t *plain, *dictionary;
	size_t plain_len, fed, dictionary_len;
	gz_header header;
	bool has_header;

	z_stream judge;
	uint8_t *restored;
	size_t full_flush_in, full_flush_out;
};

static void give_room(struct side *side, size_t room)
{
	side->z->next_out = side->out + side->len;
	side->z->avail_out = room;
}

static void note_output(struct side *side)
{
	side->len = side->z->next_out - side->out;
}

/* Calls deflate() until it leaves room. zlib's manual asks for more than 6 bytes at a flush. */
static int drive(struct run *run, struct side *side, size_t len, int flush)
{
	size_t least = flush == Z_NO_FLUSH || flush == Z_FINISH ? 1 : 8;
	bool repeated = false;
	int ret;

	side->z->next_in = len || one_in(2) ? run->plain + run->fed : NULL;
	side->z->avail_in = len;
	for (;; repeated = true) {
		HOLDS(side->len + least + run->piece < run->room);
		give_room(side, least + below(run->piece));
		ret = side->deflate(side->z, flush);
		note_output(side);
		if (ret != Z_OK || side->z->avail_out)
			break;
	}
	SAME(0, side->z->avail_in);
	return repeated && ret == Z_BUF_ERROR ? Z_OK : ret;
}

static int judge(struct run *run)
{
	z_stream *z = &run->judge;
	int ret;

	z->avail_in = run->ours.out + run->ours.len - z->next_in;
	ret = PURE(inflate)(z, Z_NO_FLUSH);
	if (ret == Z_NEED_DICT) {
		SAME(Z_OK, PURE(inflateSetDictionary)(z, run->dictionary, run->dictionary_len));
		ret = PURE(inflate)(z, Z_NO_FLUSH);
	}
	HOLDS(ret == Z_OK || ret == Z_BUF_ERROR || ret == Z_STREAM_END);
	SAME(run->fed, z->total_out);
	SAME(0, z->avail_in);
	return ret;
}

static void feed(struct run *run, size_t len, int flush)
{
	int ours = drive(run, &run->ours, len, flush), pure = drive(run, &run->pure, len, flush);

	run->fed += len;
	/* Whether a call with no input is idle depends on how the last one's room ran out. */
	if (len || flush == Z_FINISH)
		SAME(pure, ours);
	else
		HOLDS(ours == Z_OK || ours == Z_BUF_ERROR);
	SAME(run->pure.z->total_in, run->ours.z->total_in);
	/* zlib-ng shows a CRC only at the end. */
	if (run->window_bits < 16 || flush == Z_FINISH || !is_zlib_ng())
		SAME(run->pure.z->adler, run->ours.z->adler);
	SAME(run->ours.len, run->ours.z->total_out);
	if (flush == Z_NO_FLUSH || flush == Z_BLOCK)
		return;
	SAME(flush == Z_FINISH, judge(run) == Z_STREAM_END);
	if (flush == Z_SYNC_FLUSH || flush == Z_FULL_FLUSH)
		HOLDS(!memcmp(run->ours.out + run->ours.len - 4, "\0\0\xff\xff", 4));
	if (flush == Z_FULL_FLUSH && ours == Z_OK) {
		run->full_flush_in = run->fed;
		run->full_flush_out = run->ours.len;
	}
}

/* It is what would have come before, so that it is used. */
static void set_dictionary(struct run *run)
{
	size_t len = any_size(WINDOW + KIB);
	const uint8_t *data = run->plain + run->fed - len - below(KIB);
	int ret = PURE(deflateSetDictionary)(run->pure.z, data, len);

	SAME(ret, deflateSetDictionary(run->ours.z, data, len));
	if (ret != Z_OK)
		return;
	run->dictionary = data;
	run->dictionary_len = len;
	run->full_flush_out = 0;
	if (run->window_bits < 0)
		SAME(Z_OK, PURE(inflateSetDictionary)(&run->judge, data, len));
}

/* zlib notices this mistake at most levels. Where it does not, it spoils its own stream. */
static void set_dictionary_unflushed(struct run *run, size_t len)
{
	z_stream trial;

	feed(run, len, Z_NO_FLUSH);
	SAME(Z_OK, PURE(deflateCopy)(&trial, run->pure.z));
	if (len && PURE(deflateSetDictionary)(&trial, run->plain, KIB) == Z_STREAM_ERROR)
		SAME(Z_STREAM_ERROR, deflateSetDictionary(run->ours.z, run->plain, KIB));
	PURE(deflateEnd)(&trial);
}

/* zlib may give up to 262 bytes less than the window. */
static void compare_dictionaries(struct run *run)
{
	uint8_t ours[WINDOW], pure[WINDOW];
	uInt ours_len, pure_len, len;

	SAME(Z_OK, deflateGetDictionary(run->ours.z, ours, &ours_len));
	SAME(Z_OK, PURE(deflateGetDictionary)(run->pure.z, pure, &pure_len));
	len = MIN(ours_len, pure_len);
	HOLDS(!memcmp(ours + ours_len - len, pure + pure_len - len, len));
	HOLDS(ours_len + 262 >= pure_len);
}

static void change_level(struct run *run)
{
	int level = ONE_OF(-2, -1, 0, 1, 1, 2, 3, 4, 6, 10);
	int strategy = one_in(4) ? ONE_OF(Z_FILTERED, Z_HUFFMAN_ONLY, Z_RLE, Z_FIXED, 5) : 0;
	int ret;

	give_room(&run->pure, run->room - run->pure.len);
	do {
		give_room(&run->ours, 8 + below(run->piece));
		ret = deflateParams(run->ours.z, level, strategy);
		note_output(&run->ours);
	} while (ret == Z_BUF_ERROR && !run->ours.z->avail_out);
	SAME(PURE(deflateParams)(run->pure.z, level, strategy), ret);
	note_output(&run->pure);
}

/* As pigz pads a block to a byte: with empty blocks, through deflatePrime(). */
static void prime(struct run *run)
{
	int before, after;
	unsigned int bytes;

	feed(run, 0, Z_BLOCK);
	SAME(Z_OK, deflatePending(run->ours.z, &bytes, &before));
	SAME(0, bytes);
	SAME(Z_OK, deflatePrime(run->ours.z, 10, 2));
	SAME(Z_OK, deflatePending(run->ours.z, &bytes, &after));
	SAME(before + 10, 8 * bytes + after);
	SAME(Z_OK, PURE(deflatePrime)(run->pure.z, 10, 2));
	feed(run, 0, Z_SYNC_FLUSH);
}

/* Both go on for a while, and then one is dropped. */
static void copy(struct run *run)
{
	z_stream *copy = allocate(sizeof(*copy));
	struct side dropped = run->ours;
	int ret = deflateCopy(copy, run->ours.z);

	HOLDS(ret == Z_OK || ret == Z_MEM_ERROR);
	if (ret == Z_OK) {
		*(one_in(2) ? &dropped.z : &run->ours.z) = copy;
		copy = dropped.z;
		dropped.out = allocate(run->room);
		dropped.len = 0;
		drive(run, &dropped, any_size(run->plain_len - run->fed), Z_NO_FLUSH);
		ret = deflateEnd(copy);
		HOLDS(ret == Z_OK || ret == Z_DATA_ERROR);
		free(dropped.out);
	}
	free(copy);
}

static void misuse(struct run *run, int flush)
{
	struct side *sides[] = { &run->ours, &run->pure };
	size_t sort = below(3);
	int ret[2];

	for (int i = 0; i < 2; i++) {
		z_stream *z = sides[i]->z;

		give_room(sides[i], sort ? 100 : 0);
		z->next_in = sort == 1 ? NULL : run->plain;
		z->avail_in = THRESHOLD;
		z->msg = NULL;
		ret[i] = sides[i]->deflate(z, sort == 2 ? Z_TREES : flush);
		z->avail_in = 0;
	}
	SAME(ret[1], ret[0]);
	HOLDS(same_message(run->ours.z, run->pure.z));
}

static void step(struct run *run)
{
	size_t left = run->plain_len - run->fed;

	/* Only a raw stream takes a dictionary in the middle. */
	switch (run->window_bits < 0 && one_in(5) ? 0 : below(20)) {
	case 0:
		feed(run, left ? 1 + any_size(left / 3) : 0, Z_SYNC_FLUSH);
		set_dictionary(run);
		break;
	case 1:
		compare_dictionaries(run);
		break;
	case 2:
		change_level(run);
		break;
	case 3:
		prime(run);
		break;
	case 4:
	case 5:
		copy(run);
		break;
	case 6:
		misuse(run, Z_NO_FLUSH);
		break;
	case 7:
		if (one_in(4))
			SAME(PURE(deflateTune)(run->pure.z, 4, 4, 16, 8),
			     deflateTune(run->ours.z, 4, 4, 16, 8));
		break;
	case 8:
		for (size_t n = below(40); n--; left = run->plain_len - run->fed)
			feed(run, below(MIN(left, 16 * KIB)), Z_NO_FLUSH);
		break;
	case 9:
		set_dictionary_unflushed(run, any_size(left / 2));
		break;
	default:
		left = any_size(one_in(4) ? left : left / 3);
		feed(run, left, one_in(2) ? Z_NO_FLUSH :
		     ONE_OF(Z_PARTIAL_FLUSH, Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_BLOCK));
	}
	while (one_in(2))
		refuse_alike(run->ours.z, run->pure.z, true);
	maybe_fork();
}

static void judge_after_full_flush(struct run *run)
{
	z_stream z = {
		.next_in = run->ours.out + run->full_flush_out,
		.avail_in = run->ours.len - run->full_flush_out,
		.next_out = run->restored,
		.avail_out = run->plain_len + 1,
	};

	SAME(Z_OK, PURE(inflateInit2_)(&z, -MAX_WBITS, VERSION));
	SAME(Z_STREAM_END, PURE(inflate)(&z, Z_FINISH));
	SAME(run->fed - run->full_flush_in, z.total_out);
	HOLDS(!memcmp(run->restored, run->plain + run->full_flush_in, z.total_out));
	PURE(inflateEnd)(&z);
}

static void one_stream(struct run *run)
{
	run->plain_len = max_stream - below(max_stream * 7 / 8);
	run->plain = any_data(run->plain_len);
	run->piece = ONE_OF(40, 4 * KIB, 100 * KIB, max_stream);
	run->fed = 0;
	run->ours.len = 0;
	run->pure.len = 0;
	run->full_flush_out = 0;
	run->judge = (z_stream){
		.next_in = run->ours.out,
		.next_out = run->restored,
		.avail_out = run->plain_len + 1,
	};
	SAME(Z_OK, PURE(inflateInit2_)(&run->judge, run->window_bits, VERSION));
	if (one_in(3))
		set_dictionary(run);
	if (one_in(4))
		refuse_alike(run->ours.z, run->pure.z, true);
	if (one_in(2))
		feed(run, any_size(run->plain_len / 2) + 1, Z_NO_FLUSH);
	else
		feed(run, run->plain_len / 2, ONE_OF(Z_NO_FLUSH, Z_BLOCK, Z_SYNC_FLUSH));

	for (size_t steps = below(one_in(2) ? MAX_STEPS : 4); steps; steps--)
		step(run);
	/* At level 1, zlib-ng's own deflateReset() forgets to close an open block. */
	if (!one_in(8) || is_zlib_ng()) {
		feed(run, run->plain_len - run->fed, Z_FINISH);
		refuse_alike(run->ours.z, run->pure.z, true);
		feed(run, 0, Z_FINISH);
		misuse(run, ONE_OF(Z_NO_FLUSH, Z_FINISH));
		HOLDS(!memcmp(run->restored, run->plain, run->plain_len));
		if (run->window_bits > 0)
			HOLDS(!memcmp(run->ours.out, run->pure.out, run->has_header ? 20 : 2));
		if (run->full_flush_out)
			judge_after_full_flush(run);
	}
	PURE(inflateEnd)(&run->judge);
}

void deflate_sequence(void)
{
	struct run run = {
		.ours = { memset(allocate(sizeof(z_stream)), 0, sizeof(z_stream)), deflate },
		.pure = { &(z_stream){ 0 }, PURE(deflate) },
		.room = 3 * max_stream + 200 * KIB,
		.header = { .time = 1234, .name = (Bytef *)"a file's name", .hcrc = 1 },
	};
	int level = ONE_OF(-1, 0, 1, 1, 1, 2, 3, 5), mem_level = ONE_OF(8, 8, 8, 9, 1);

	run.window_bits = ONE_OF(15, 15, 15, -15, -15, -15, 31, 31, 31, 12);
	run.ours.out = allocate(run.room);
	run.pure.out = allocate(run.room);
	run.restored = allocate(max_stream + 1);
	SAME(Z_OK, deflateInit2(run.ours.z, level, Z_DEFLATED, run.window_bits, mem_level, 0));
	SAME(Z_OK, PURE(deflateInit2_)(run.pure.z, level, Z_DEFLATED, run.window_bits, mem_level, 0,
				       VERSION));
	if (one_in(2)) {
		run.has_header = PURE(deflateSetHeader)(run.pure.z, &run.header) == Z_OK;
		SAME(run.has_header, deflateSetHeader(run.ours.z, &run.header) == Z_OK);
	}
	one_stream(&run);
	while (one_in(3)) {
		SAME(PURE(deflateReset)(run.pure.z), deflateReset(run.ours.z));
		one_stream(&run);
	}
	SAME(PURE(deflateEnd)(run.pure.z), deflateEnd(run.ours.z));
	SAME(Z_STREAM_ERROR, deflate(run.ours.z, Z_FINISH));
	free(run.ours.z);
	free(run.ours.out);
	free(run.pure.out);
	free(run.restored);
}
