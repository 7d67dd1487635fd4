/* SPDX-License-Identifier: MIT */
/* Declares the parts of the image fuzzer. */
#ifndef FUZZ_IMAGE_H
#define FUZZ_IMAGE_H

#include "../../../tools/wdcc/wdcc.h"
#include "../support/fuzz.h"

enum goal {
	FOUND_AN_ENTRY, LOST_AN_ENTRY, GREW_THE_TABLE, NAMED_A_FUNCTION,
	UNFUSED, RAN_OUT_OF_DETOURS,
	READ_A_GRAPH, REJECTED_A_FILE, REFUSED_A_KERNEL, PASSED_A_KERNEL,
	GOALS
};

void units_set_up(void);
void fuzz_units(void);
void fuzz_unfuse(void);
void graph_set_up(void);
void fuzz_graph(void);

/* The linker puts each wrapper in the place of wdcc's function. */
struct buffer __real_read_whole(const char *name);
struct buffer __wrap_read_whole(const char *name);
void __real_add_word(struct words *words, const char *word);
void __wrap_add_word(struct words *words, const char *word);

#endif /* FUZZ_IMAGE_H */
