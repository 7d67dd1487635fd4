/* SPDX-License-Identifier: MIT */
/* Declares the parts of wdcc's driver. It is a short-lived process, so it frees little. */
#ifndef WDCC_H
#define WDCC_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLANG		LLVM_BIN "/clang"
#define GRAPH_SECTION	".wda.graph"

/*
 * linx_kernel expands to this attribute, which has no other use in C. It takes no argument, so that
 * __has_attribute(linx_kernel) works too.
 */
#define LINX_KERNEL	"noduplicate"

/* A list of strings that ends with NULL, as exec wants it. */
struct words {
	const char **at;
	size_t count;
};

/* A CPU whose Linux programs can have kernels. */
struct target {
	const char *name;	/* as in "make ARCH=" */
	const char *triplet;
	const char *triples;	/* how clang may spell it */
	const char *emulation;	/* the linker's name for it */
	const char *cross_gcc;	/* Debian's packages for other machines */
	const char *cross_libc;
	const char *libc_header;	/* one that only its C library has */
};

/* What the command line asks for. */
struct request {
	struct words driver;	/* the command for clang's driver, or for gcc */
	struct words offload;
	bool for_gcc;
	bool help;
	bool names_output;
};

/* How one file of C is to be compiled. */
struct command {
	struct words offload;
	bool optimise;
	bool debug;
	bool coverage;
};

struct buffer {
	char *data;
	size_t size;
};

/* util.c */
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *zeroed(size_t count, size_t size);
void *grown(void *array, size_t count, size_t size);
void add_word(struct words *words, const char *word);
bool has_word(const struct words *words, const char *word);
struct words copy_words(const struct words *words);
size_t position_of(const struct words *command, const char *list);
const char *word_after(const struct words *command, const char *option);
bool is_among(const char *word, const char *list);
bool starts_with(const char *string, const char *prefix);
struct buffer read_whole(const char *path);

#define ADD_WORDS(words, ...) do {					\
	const char *const added[] = { __VA_ARGS__ };			\
									\
	for (size_t n = 0; n < sizeof(added) / sizeof(added[0]); n++)	\
		add_word(words, added[n]);				\
} while (0)

/* process.c */
extern bool verbose;

bool run_into(const struct words *words, const char *errors);
bool run(const struct words *words);
bool run_for_cpu(const struct words *words);
const char *temporary(const char *name);
char *installed(const char *path);

/* target.c */
extern const struct target target_x86_64, target_arm64;

const struct target *target_of_triple(const char *triple);
const struct target *target_of_link(const struct words *step);
bool is_cross(const struct target *target);
char *target_file(const struct target *target, const char *path);
char *library_directory(const struct target *target);
const char *gcc_for(const struct target *target);
void name_missing_packages(const struct words *step);

/* response-file.c */
char *next_word(char **cursor);
struct words expand_arguments(int argc, char **argv);
void print_words(FILE *file, const struct words *words);
void write_words(const char *path, const struct words *words);

/* options.c */
struct request read_options(const struct words *words);

/* compile.c */
bool compile(const struct request *request, struct words *step);

/* link.c */
bool link_program(const struct request *request, const struct words *step);

/* call-graph.c */
bool check_graph(char *graph, const struct words *expected);
struct buffer read_graph(const char *path);

/* split/unit.c */
bool split_unit(const struct command *command, const char *bitcode);

#endif /* WDCC_H */
