// SPDX-License-Identifier: MIT
/* Takes wdcc's own options from the command line, and translates gcc's options for clang. */
#include "wdcc.h"

/* The word after one of these is not an option of ours or of gcc's, however it looks. */
static const char takes_argument[] =
	"-MF -MQ -MT -Xassembler -Xclang -Xlinker -Xpreprocessor -mllvm -o";

/* These ask where the system keeps its libraries, which clang does not say. */
static const char gcc_queries[] = "-print-multiarch -print-multi-os-directory -print-sysroot";

/*
 * These options are dropped, with either -f or -fno-. The device's code is made before the link, so
 * -flto cannot work. The others control gcc's passes or reports, and change no correct program.
 */
static const char ignored_features[] =
	"lto lto=* lto-* fat-lto-objects use-linker-plugin "
	"aggressive-loop-optimizations allocation-dce allow-store-data-races analyzer* "
	"auto-inc-dec bit-tests branch-probabilities callgraph-info* canonical-system-headers "
	"code-hoisting combine-stack-adjustments compare-elim conserve-stack cprop-registers "
	"crossjumping cse-* dce devirtualize* diagnostics-plain-output diagnostics-show-caret "
	"diagnostics-urls=* dse dump-ipa-* dump-rtl-* dump-tree-* early-inlining "
	"forward-propagate function-cse gcse* gnu-unique graphite* guess-branch-probability "
	"hoist-adjacent-loads if-conversion* indirect-inlining inline-atomics ipa-* ira-* "
	"isolate-erroneous-paths-* lifetime-dse* live-range-shrinkage loop-* lra-remat "
	"move-loop-* opt-info* optimize-strlen partial-inlining pch-deps peephole* "
	"predictive-commoning printf-return-value ree reorder-* rerun-* sched* sel-sched-* "
	"selective-scheduling* shrink-wrap* simd-cost-model=* split-ivs-in-unroller split-loops "
	"split-paths split-wide-types* ssa-* stack-reuse=* stdarg-opt store-merging thread-jumps "
	"track-macro-expansion* tree-* var-tracking* vect-cost-model* version-loops-for-strides "
	"working-directory";

/* These are dropped for the same reason. */
static const char ignored_options[] =
	"-gno-statement-frontiers -gno-variable-location-views -gstatement-frontiers "
	"-gvariable-location-views -maccumulate-outgoing-args -mno-accumulate-outgoing-args "
	"-pass-exit-codes";

static bool is_ignored(const char *word)
{
	if (!starts_with(word, "-f"))
		return is_among(word, ignored_options);
	word += starts_with(word, "-fno-") ? strlen("-fno-") : strlen("-f");
	/* Clang has these two. */
	return is_among(word, ignored_features) &&
	       !is_among(word, "tree-vectorize tree-slp-vectorize");
}

static const char *in_clangs_spelling(const char *word)
{
	if (!strcmp(word, "-dumpfullversion"))
		return "-dumpversion";
	/* A program's own memset() needs this, or its loop would become a call of memset(). */
	if (!strcmp(word, "-fno-tree-loop-distribute-patterns"))
		return "-fno-builtin";
	return is_among(word, "-O4 -O5 -O6 -O7 -O8 -O9") ? "-O3" : word;
}

/* Clang's own assembler lacks some of GNU as's directives, and most of its options. */
static bool needs_gnu_as(const char *word)
{
	if (word[0] != '-')
		return is_among(strrchr(word, '.') ?: word, ".s .S assembler assembler-with-cpp");
	return is_among(word, "-Wa,* -Xassembler -xassembler*");
}

/* Returns the triple of the last --target or -target, or NULL. */
static const char *named_triple(const struct words *options)
{
	const char *triple = NULL;

	for (size_t i = 1; i < options->count; i++) {
		if (starts_with(options->at[i], "--target="))
			triple = options->at[i] + strlen("--target=");
		else if (!strcmp(options->at[i], "-target"))
			triple = options->at[i + 1];
	}
	return triple;
}

/* gcc has one program for each target, and no option to select it. */
static struct words command_for_gcc(const struct words *options)
{
	const char *triple = named_triple(options);
	const struct target *target = triple ? target_of_triple(triple) : NULL;
	struct words command = { 0 };

	add_word(&command, gcc_for(target));
	for (size_t i = 1; i < options->count; i++) {
		if (target && !strcmp(options->at[i], "-target"))
			i++;
		else if (!target || !starts_with(options->at[i], "--target="))
			add_word(&command, options->at[i]);
	}
	return command;
}

/* These go first, so that the user's own options override them. */
static void add_defaults(struct words *driver, const struct words *options)
{
	const char *triple = named_triple(options);

	/* gcc ignores options that it does not need, and has warning options that clang lacks. */
	ADD_WORDS(driver, "-Wno-unused-command-line-argument", "-Wno-unknown-warning-option",
		  "-Wno-ignored-optimization-argument", "-Wno-deprecated-ofast");
	/* gcc 12 only warns about this old C, where clang gives errors. */
	if (!position_of(options, "-Werror -pedantic-errors"))
		ADD_WORDS(driver, "-Wno-error=implicit-function-declaration",
			  "-Wno-error=implicit-int", "-Wno-error=int-conversion",
			  "-Wno-error=incompatible-function-pointer-types",
			  "-Wno-error=return-mismatch");
	/* GNU as does not know the directive for this. */
	add_word(driver, "-fno-addrsig");
	if (triple && !target_of_triple(triple))
		return;
	for (size_t i = 1; i < options->count; i++) {
		if (needs_gnu_as(options->at[i])) {
			add_word(driver, "-fno-integrated-as");
			break;
		}
	}
}

static void add_names(struct request *request, const char *list)
{
	char *rest = text("%s", list), *name;

	while ((name = strsep(&rest, ","))) {
		if (!*name)
			die("--offload needs the name of a function");
		add_word(&request->offload, name);
	}
}

/* gcc takes two dashes too. */
static bool is_gcc_query(const char *word)
{
	return is_among(word + starts_with(word, "--"), gcc_queries);
}

struct request read_options(const struct words *words)
{
	struct request request = { 0 };
	struct words options = { 0 };

	add_word(&options, CLANG);
	for (size_t i = 0; i < words->count; i++) {
		const char *word = words->at[i];

		if (is_among(word, takes_argument) && i + 1 < words->count)
			ADD_WORDS(&options, word, words->at[++i]);
		else if (!strcmp(word, "--offload"))
			add_names(&request, words->at[++i] ?: "");
		else if (starts_with(word, "--offload="))
			add_names(&request, word + strlen("--offload="));
		else if (!strcmp(word, "--help"))
			request.help = true;
		else if (!is_ignored(in_clangs_spelling(word)))
			add_word(&options, in_clangs_spelling(word));
		request.for_gcc |= is_gcc_query(word);
		request.names_output |= is_among(word, "-o* --output*");
		verbose |= is_among(word, "-v --verbose");
	}
	if (request.for_gcc) {
		request.driver = command_for_gcc(&options);
		return request;
	}
	add_word(&request.driver, CLANG);
	/* With -###, the driver prints the steps, and logs none for us to run. */
	if (has_word(&options, "-###"))
		verbose = false;
	else
		add_word(&request.driver, "-fdriver-only");
	add_defaults(&request.driver, &options);
	for (size_t i = 1; i < options.count; i++)
		add_word(&request.driver, options.at[i]);
	return request;
}
