// SPDX-License-Identifier: MIT
/* Implements the memory functions that LLVM generates calls to. Each unit has a copy. */
#include <stdint.h>
#include <string.h>

#define WORD	sizeof(uint64_t)
#define BLOCK	(8 * WORD)

/* On the device, a misaligned access costs no more than another. */
static inline uint64_t load(const void *from)
{
	uint64_t word;

	__builtin_memcpy(&word, from, WORD);
	return word;
}

static inline void store(void *to, uint64_t word)
{
	__builtin_memcpy(to, &word, WORD);
}

static inline void copy_up(unsigned char *to, const unsigned char *from, size_t len)
{
	const unsigned char *end = from + len, *stop;

	for (stop = end - len % BLOCK; from != stop; from += BLOCK, to += BLOCK)
		for (size_t i = 0; i < BLOCK; i += WORD)
			store(to + i, load(from + i));
	for (stop = end - len % WORD; from != stop; from += WORD, to += WORD)
		store(to, load(from));
	while (from != end)
		*to++ = *from++;
}

static inline void copy_down(unsigned char *to, const unsigned char *start, size_t len)
{
	const unsigned char *from = start + len, *stop;

	to += len;
	for (stop = start + len % BLOCK; from != stop; from -= BLOCK, to -= BLOCK)
		for (size_t i = WORD; i <= BLOCK; i += WORD)
			store(to - i, load(from - i));
	for (stop = start + len % WORD; from != stop; from -= WORD, to -= WORD)
		store(to - WORD, load(from - WORD));
	while (from != start)
		*--to = *--from;
}

void *memcpy(void *to, const void *from, size_t len)
{
	copy_up(to, from, len);
	return to;
}

void *memmove(void *to, const void *from, size_t len)
{
	if ((uintptr_t)to - (uintptr_t)from >= len)
		copy_up(to, from, len);
	else
		copy_down(to, from, len);
	return to;
}

void *memset(void *start, int byte, size_t len)
{
	unsigned char *to = start, *end = to + len, *stop;
	uint64_t word = (unsigned char)byte * 0x0101010101010101ULL;

	if (len < WORD) {
		while (to != end)
			*to++ = byte;
		return start;
	}
	for (stop = end - len % BLOCK; to != stop; to += BLOCK)
		for (size_t i = 0; i < BLOCK; i += WORD)
			store(to + i, word);
	for (stop = end - WORD; to < stop; to += WORD)
		store(to, word);
	store(stop, word);
	return start;
}

int memcmp(const void *left, const void *right, size_t len)
{
	const unsigned char *a = left, *b = right, *end = a + len, *stop = end - len % WORD;

	for (; a != stop && load(a) == load(b); a += WORD)
		b += WORD;
	for (; a != end; a++, b++)
		if (*a != *b)
			return *a - *b;
	return 0;
}

int bcmp(const void *left, const void *right, size_t len) __attribute__((alias("memcmp")));
