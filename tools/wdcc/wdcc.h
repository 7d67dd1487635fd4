/* SPDX-License-Identifier: MIT */
/* The driver's side of wdcc. It is a short-lived process, and frees little. */
#ifndef WDCC_H
#define WDCC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define GRAPH_SECTION	".wda.graph"

/*
 * What linx_kernel is defined as: an attribute that C has no other use for. It
 * takes no argument, so that __has_attribute(linx_kernel) works too.
 */
#define LINX_KERNEL	"noduplicate"

/* A list of strings that ends with NULL, as exec wants it. */
struct words {
	const char **at;
	size_t count;
};

/* What a word of the command line is for. */
enum role {
	ROLE_OPTION,		/* every step gets it */
	ROLE_DEPENDENCY,	/* only the front end */
	ROLE_SOURCE,		/* C */
	ROLE_INPUT,		/* any other file */
};

struct argument {
	const char *word;
	enum role role;
	const char *language;	/* of a file: from -x, or NULL */
};

struct command {
	enum { MODE_LINK, MODE_OBJECT, MODE_ASSEMBLY, MODE_CLANG } mode;
	struct argument *arguments;
	size_t count;
	size_t files;
	const char *output;
	struct words offload;

	bool optimise;
	bool debug;
	bool coverage;
	bool link_inputs;	/* among the options */
	bool partial;		/* -r */
	bool is_static;
	bool dependencies;
	bool dependency_file;
	bool dependency_target;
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
bool run(const struct words *words);
const char *temporary(const char *name);
char *installed(const char *path);
char *library_directory(void);

/* options.c */
struct words expand_arguments(int argc, char **argv);
void parse_command(struct command *command, const struct words *words);

/* graph.c */
bool check_graph(char *graph, const struct words *expected);
struct buffer read_graph(const char *path);

/* split/unit.c */
bool split_unit(const struct command *command, const char *bitcode);

#endif /* WDCC_H */
