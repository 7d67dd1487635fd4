/* SPDX-License-Identifier: MIT */
/* Declares the random calls that the system call fuzzer chooses from. */
#ifndef CALLS_H
#define CALLS_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "../../support/support.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))

#define ANY_OF(...) ({					\
	const uint64_t choices[] = { __VA_ARGS__ };	\
							\
	choices[below(ARRAY_SIZE(choices))];		\
})

/* A call gives 0 or an errno. */
struct call {
	const char *name;
	int (*make)(void);
	unsigned int weight;
	int errors[12];		/* that it may give; the first must be seen, and so must success */
};

/* Each list ends with an empty call. */
extern const struct call queue_calls[], file_calls[], netlink_calls[];

/* main.c; each thread has a sequence of its own */
size_t below(size_t limit);
const char *any_device(void);

/* files.c */
int use_file(const char *directory, const char *item, const char *name, const char *text);

static inline int outcome(long result)
{
	return result < 0 ? errno : 0;
}

/* Each tear-down checks what its calls have left behind. */
void queues_set_up(void);
void queues_tear_down(void);
void files_set_up(void);
void files_tear_down(void);
void netlink_set_up(void);

#endif /* CALLS_H */
