// SPDX-License-Identifier: MIT
/* Writes the parts of RFC 1950, 1951 and 1952 that neither zlib nor a device writes for us. */
#include <endian.h>

#include "internal.h"

#define MAX_STORED	65535U

enum block_type {
	BLOCK_STORED,
	BLOCK_FIXED,
	BLOCK_DYNAMIC,
};

size_t put_trailer(uint8_t *to, enum wrapper wrapper, uint32_t sum, uint32_t len)
{
	uint32_t words[] = { wrapper == WRAPPER_GZIP ? htole32(sum) : htobe32(sum), htole32(len) };
	size_t size = wrapper == WRAPPER_GZIP ? 8 : wrapper == WRAPPER_ZLIB ? 4 : 0;

	memcpy(to, words, size);
	return size;
}

/* @count is 16 at most. */
void put_bits(struct bits *bits, uint32_t value, unsigned int count)
{
	bits->value |= (value & ((1U << count) - 1)) << bits->count;
	for (bits->count += count; bits->count >= 8; bits->count -= 8) {
		*bits->next++ = (uint8_t)bits->value;
		bits->value >>= 8;
	}
}

static void put_block_header(struct bits *bits, enum block_type type, bool last)
{
	put_bits(bits, last, 1);
	put_bits(bits, type, 2);
}

size_t stored_size(size_t len)
{
	return len + STORED_HEADER * howmany(len, MAX_STORED);
}

/* With no data, this writes the marker of a sync flush. */
void put_stored(struct bits *bits, const uint8_t *data, size_t len, bool last)
{
	do {
		size_t part = MIN(len, MAX_STORED);

		put_block_header(bits, BLOCK_STORED, last && part == len);
		put_bits(bits, 0, -bits->count % 8);
		put_bits(bits, part, 16);
		put_bits(bits, ~part, 16);
		if (!part)
			return;
		bits->next = mempcpy(bits->next, data, part);
		data += part;
		len -= part;
	} while (len);
}

/* An empty block of 95 bits. Each of its three codes has two symbols, of one bit each. */
static void put_odd_block(struct bits *bits)
{
	put_block_header(bits, BLOCK_DYNAMIC, false);
	put_bits(bits, 0, 5);		/* 257 literals and lengths */
	put_bits(bits, 1, 5);		/* 2 distances */
	put_bits(bits, 15, 4);		/* 19 code lengths */
	/* In the format's order, "a run of zeros" is the 3rd, and "a length of 1" the 18th. */
	for (int i = 1; i <= 19; i++)
		put_bits(bits, i == 3 || i == 18, 3);

	put_bits(bits, 0, 1);		/* literal 0 */
	put_bits(bits, 1, 1);		/* no literal from 1 to 138 */
	put_bits(bits, 138 - 11, 7);
	put_bits(bits, 1, 1);		/* nor from 139 to 255 */
	put_bits(bits, 117 - 11, 7);
	put_bits(bits, 0, 3);		/* the end of a block, and both distances */

	put_bits(bits, 1, 1);		/* the end of this one */
}

/* Writes empty blocks, until the last byte has @count bits in it. */
void put_padding(struct bits *bits, unsigned int count)
{
	if ((bits->count ^ count) & 1)
		put_odd_block(bits);
	while (bits->count != count) {
		put_block_header(bits, BLOCK_FIXED, false);
		put_bits(bits, 0, 7);
	}
}
