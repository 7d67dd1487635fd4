// SPDX-License-Identifier: MIT
/* Reads a fuzzer's input as choices, counts its goals, and makes its seeds. */
#include <stdio.h>
#include <unistd.h>

#include "fuzz.h"

#define SEEDS		1000
#define LONGEST_SEED	2048

static const uint8_t *next, *end;
static uint64_t reached;
static int log_fd;

/* What is covered here says nothing of the code under test. */
#define UNCOUNTED	__attribute__((no_sanitize("coverage")))

UNCOUNTED bool has_input(void)
{
	return next < end;
}

UNCOUNTED void take_bytes(void *to, size_t len)
{
	for (size_t i = 0; i < len; i++)
		((uint8_t *)to)[i] = has_input() ? *next++ : 0;
}

UNCOUNTED uint64_t take(size_t bytes)
{
	uint64_t value = 0;

	take_bytes(&value, bytes);
	return value;
}

UNCOUNTED size_t pick(size_t limit)
{
	return take(limit <= 0x100 ? 1 : limit <= 0x10000 ? 2 : 4) % limit;
}

UNCOUNTED bool rarely(size_t one_in)
{
	return pick(one_in) == one_in - 1;
}

void reach(unsigned int goal)
{
	MUST(goal < nr_goals);
	reached |= 1ULL << goal;
}

static void check_goals(void)
{
	for (unsigned int goal = 0; goal < nr_goals; goal++) {
		if (!(reached >> goal & 1)) {
			dprintf(log_fd, "goal %u was never reached\n", goal);
			_exit(1);
		}
	}
}

static void write_seeds(const char *directory, unsigned int seed)
{
	srandom(seed);
	for (int i = 0; i < SEEDS; i++) {
		char *path;
		FILE *file;

		MUST(asprintf(&path, "%s/seed-%d", directory, i) > 0);
		file = fopen(path, "w");
		MUST(file);
		for (long len = random() % LONGEST_SEED; len; len--)
			fputc((int)random(), file);
		MUST(!fclose(file));
		free(path);
	}
}

/* With -seed=N, the last argument is a directory, which gets the seeds. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	log_fd = dup(STDERR_FILENO);
	fuzz_set_up();
	for (int i = 1; i < *argc; i++) {
		if (strncmp((*argv)[i], "-seed=", strlen("-seed=")) != 0)
			continue;
		write_seeds((*argv)[*argc - 1], strtoul((*argv)[i] + strlen("-seed="), NULL, 10));
		atexit(check_goals);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	next = data;
	end = data + size;
	fuzz_one();
	return 0;
}
