/* SPDX-License-Identifier: MIT */
/*
 * What the libFuzzer targets share. Each reads its input as a list of choices, so
 * that any bytes at all make a deep test, and random ones serve as seeds.
 */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdlib.h>
#include <string.h>

#include "../../support/support.h"

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#endif

#define PICK(...) ({					\
	const uint64_t choices[] = { __VA_ARGS__ };	\
							\
	choices[pick(ARRAY_SIZE(choices))];		\
})

/* Each target defines these. A run fails unless it has reached goals 0 to nr_goals - 1. */
extern const unsigned int nr_goals;
void fuzz_set_up(void);
void fuzz_one(void);

void reach(unsigned int goal);

/* Once the input is used up, these give zeros. */
bool has_input(void);
uint64_t take(size_t bytes);
void take_bytes(void *to, size_t len);
size_t pick(size_t limit);
bool rarely(size_t one_in);

/* libFuzzer's */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif /* FUZZ_H */
