// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes deflate streams with Huffman codes of any shape, and with any flaw that they can have. */
#include <string.h>

#include "../support/random.h"
#include "streams.h"

#define END_OF_BLOCK	256
#define SYMBOLS		288
#define DISTANCES	32
#define LENGTH_CODES	19

struct code {
	unsigned int count;
	uint8_t len[SYMBOLS];
	uint16_t word[SYMBOLS];
};

static uint8_t *stream;
static size_t bits, produced;
static bool may_err;

static bool flaw(unsigned int odds)
{
	return may_err && one_in(odds);
}

static void put(unsigned int value, unsigned int count)
{
	for (; count--; bits++, value >>= 1)
		stream[bits / 8] = (bits % 8 ? stream[bits / 8] : 0) | (value & 1) << bits % 8;
}

static void put_symbol(const struct code *code, unsigned int symbol)
{
	for (int i = code->len[symbol]; i--;)
		put(code->word[symbol] >> i, 1);
}

static void assign_words(struct code *code)
{
	for (unsigned int len = 1, word = 0; len <= 15; len++, word <<= 1)
		for (unsigned int i = 0; i < code->count; i++)
			if (code->len[i] == len)
				code->word[i] = word++;
}

/* Grows a complete code by splitting its words. The symbols that have a length of 1 are in it. */
static void invent_code(struct code *code, unsigned int extra, unsigned int longest)
{
	unsigned int used[SYMBOLS], count = 0, deep = below(4);

	while (extra--)
		code->len[below(code->count)] = 1;
	for (unsigned int i = 0; i < code->count; i++)
		if (code->len[i])
			used[count++] = i;
	for (unsigned int i = 2; i < count; i++) {
		unsigned int parent = below(4) < deep ? i - 1 : below(i);

		while (code->len[used[parent]] == longest)
			parent = below(i);
		code->len[used[i]] = ++code->len[used[parent]];
	}
	for (unsigned int i = one_in(2) ? count : 0; i > 1; i--) {
		uint8_t *a = &code->len[used[i - 1]], *b = &code->len[used[below(i)]], len = *a;

		*a = *b;
		*b = len;
	}
	/* This leaves the code incomplete or over-subscribed. */
	if (flaw(12))
		code->len[below(code->count)] = below(longest + 1);
	assign_words(code);
}

static void fixed_codes(struct code *symbols, struct code *distances)
{
	symbols->count = SYMBOLS;
	for (int i = 0; i < SYMBOLS; i++)
		symbols->len[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : 8;
	distances->count = DISTANCES;
	memset(distances->len, 5, DISTANCES);
	assign_words(symbols);
	assign_words(distances);
}

/* A run may cross from one code's lengths into the other's. */
static void put_lengths(const struct code *code, const uint8_t *len, unsigned int count)
{
	for (unsigned int i = 0, run; i < count; i += run) {
		for (run = 1; i + run < count && len[i + run] == len[i];)
			run++;
		run = one_in(4) ? 1 + below(run) : run + flaw(300);
		if (!len[i] && run >= 11) {
			run = run < 138 ? run : 138;
			put_symbol(code, 18);
			put(run - 11, 7);
		} else if (run >= 3 && (i ? len[i - 1] == len[i] : flaw(20))) {
			run = run < 6 ? run : 6;
			put_symbol(code, 16);
			put(run - 3, 2);
		} else if (!len[i] && run >= 3) {
			put_symbol(code, 17);
			put(run - 3, 3);
		} else {
			run = 1;
			put_symbol(code, len[i]);
		}
	}
}

static void dynamic_codes(struct code *symbols, struct code *distances)
{
	static const uint8_t order[] = {
		16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15
	};
	struct code lengths = { LENGTH_CODES };
	uint8_t all[SYMBOLS + DISTANCES];

	symbols->count = flaw(30) ? between(287, 288) : one_in(2) ? 286 : between(257, 286);
	symbols->len[END_OF_BLOCK] = !flaw(30);
	invent_code(symbols, below(2000 >> below(11)), 15);
	distances->count = flaw(30) ? between(31, 32) : one_in(2) ? 30 : between(1, 30);
	invent_code(distances, below(128 >> below(7)), 15);
	memcpy(all, symbols->len, symbols->count);
	memcpy(all + symbols->count, distances->len, distances->count);
	for (unsigned int i = 0; i < symbols->count + distances->count; i++)
		lengths.len[all[i]] = 1;
	memset(lengths.len + 16, 1, 3);
	invent_code(&lengths, below(4), 7);

	put(symbols->count - 257, 5);
	put(distances->count - 1, 5);
	put(LENGTH_CODES - 4, 4);
	for (int i = 0; i < LENGTH_CODES; i++)
		put(lengths.len[order[i]], 3);
	put_lengths(&lengths, all, symbols->count + distances->count);
}

/* Returns a symbol below @end that has a word, or -1. */
static int some_symbol(const struct code *code, unsigned int end)
{
	unsigned int start = below(end);

	for (unsigned int i = 0; i < end; i++)
		if (code->len[(start + i) % end])
			return (int)((start + i) % end);
	return -1;
}

static void put_match(const struct code *symbols, const struct code *distances, int symbol)
{
	int index = symbol - 257, far = some_symbol(distances, flaw(200) ? DISTANCES : 30);
	unsigned int len_bits = index < 8 || index >= 28 ? 0 : index / 4 - 1;
	unsigned int far_bits = far < 4 ? 0 : far / 2 - 1, more = below(1 << len_bits);
	size_t least = far < 4 ? far + 1 : ((2UL + far % 2) << far_bits) + 1;
	size_t extra = one_in(4) ? (1 << far_bits) - 1 : below(1 << far_bits);

	/* Aim at the first byte of the stream, or at the one before. */
	if (produced >= least && produced + 1 < least + (1 << far_bits))
		extra = produced - least + flaw(10);
	else if ((far < 0 || least + extra > produced) && !flaw(2000))
		return;
	put_symbol(symbols, symbol);
	put(more, len_bits);
	if (far >= 0)
		put_symbol(distances, far);
	put(extra, far_bits);
	produced += index == 28 ? 258 :
		    3 + more + (index < 8 ? index : (4 + index % 4) << len_bits);
}

static void put_coded_block(bool fixed)
{
	struct code symbols = { 0 }, distances = { 0 };

	put(fixed ? 1 : 2, 2);
	(fixed ? fixed_codes : dynamic_codes)(&symbols, &distances);
	for (unsigned int count = below(8000 >> below(13)); count; count--) {
		int symbol = some_symbol(&symbols, flaw(200) ? SYMBOLS : 286);

		if (flaw(3000)) {
			put(below(256), 8);
		} else if (symbol > END_OF_BLOCK) {
			put_match(&symbols, &distances, symbol);
		} else if (symbol >= 0 && symbol < END_OF_BLOCK) {
			put_symbol(&symbols, symbol);
			produced++;
		}
	}
	put_symbol(&symbols, END_OF_BLOCK);
}

static void put_stored_block(void)
{
	unsigned int len = below(65536 >> below(17));

	put(flaw(20) ? 3 : 0, 2);
	put(below(256), -bits % 8);
	put(len, 16);
	put(~len ^ flaw(20), 16);
	for (produced += len; len; len--, bits += 8)
		stream[bits / 8] = len * len >> 4;
}

/* Returns the length. A stream that is not @flawed is valid, and one that is may be. */
size_t invent_stream(uint8_t *to, bool flawed)
{
	stream = to;
	bits = 0;
	produced = 0;
	may_err = flawed;
	for (unsigned int blocks = between(1, 8); blocks--;) {
		put(!blocks, 1);
		if (one_in(6))
			put_stored_block();
		else
			put_coded_block(one_in(5));
	}
	put(below(256), -bits % 8);
	return bits / 8;
}
