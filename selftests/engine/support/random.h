/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes random operands that favour edge cases. Every run gets the same sequence. */
#ifndef RANDOM_H
#define RANDOM_H

#include "engine/env.h"

#define NAN_BOX		0xffffffff00000000ULL

#define ONE_OF(...) ({					\
	const u64 choices[] = { __VA_ARGS__ };		\
							\
	choices[below(ARRAY_SIZE(choices))];		\
})

static inline u64 random64(void)
{
	static u64 state = 1;
	u128 product;

	state += 0x9e3779b97f4a7c15ULL;
	product = (u128)state * (state ^ 0xd1342543de82ef95ULL);
	return (u64)(product >> 64) ^ (u64)product;
}

static inline u32 below(u32 limit)
{
	return (random64() >> 32) * limit >> 32;
}

static inline int between(int low, int high)
{
	return low + (int)below(high - low + 1);
}

static inline bool one_in(u32 n)
{
	return !below(n);
}

/* Long runs of zeros and ones make carries, ties and exact results. */
static inline u64 edgy_integer(void)
{
	u64 value = 0;

	switch (below(6)) {
	case 0:
		return random64();
	case 1:
		value = random64();
		return (s64)value >> below(64);
	case 2:
		value = random64();
		return value << below(64);
	case 3:
		value = ONE_OF(0, 0, 1ULL << 31, ~0ULL << 31, 1ULL << 32, 1ULL << 63);
		return value + between(-1, 1);
	default:
		for (int edges = between(1, 4); edges; edges--)
			value ^= ~0ULL << below(64);
		return value;
	}
}

/* A single comes without its box. */
static inline u64 edgy_float(bool is_double)
{
	int bits = is_double ? 52 : 23, top = is_double ? 2047 : 255, bias = top / 2;
	u64 fraction = one_in(8) ? 0 : edgy_integer() & ((1ULL << bits) - 1);
	int exponent;

	if (one_in(4))
		exponent = between(0, top);
	else if (one_in(3))
		exponent = bias + between(-3, 65);
	else if (one_in(3))
		exponent = one_in(2) ? between(0, bits + 2) : bias - between(0, bits + 2);
	else
		/* The last two are the ends of a single's range, in either format. */
		exponent = (int)ONE_OF(0, top, bias, bias / 2, bias + bias / 2, bias - 126,
				       bias + 127);
	exponent += between(-1, 1);
	exponent = exponent < 0 ? 0 : exponent > top ? top : exponent;
	return (u64)(exponent + (one_in(2) ? top + 1 : 0)) << bits | fraction;
}

#endif /* RANDOM_H */
