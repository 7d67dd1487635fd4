// SPDX-License-Identifier: MIT
/*
 * wdcc: cc, for programs with functions that run on the accelerator.
 *
 * Clang's front end runs once for each file. Its output is split into the CPU's
 * side and the device's, and clang then finishes the first, with the second in it.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "wdcc.h"

/* The loader looks in these by itself. */
#define SYSTEM_LIBRARIES	"/usr/lib /usr/lib64 /usr/lib/x86_64-linux-gnu"

static const char usage[] =
	"usage: wdcc [--offload=NAME[,NAME]...] [cc's options] FILE...\n"
	"\n"
	"Compiles and links C as cc does. A call of a function that is marked WD_KERNEL\n"
	"(from wda.h), or named with --offload, runs it on the accelerator.\n"
	"Other options go to clang; \"" LLVM_BIN "/clang --help\" lists them.\n";

static struct words new_step(void)
{
	struct words words = { 0 };

	add_word(&words, LLVM_BIN "/clang");
	return words;
}

static void add_definitions(struct words *words)
{
	ADD_WORDS(words, "-D__WDCC__=1", text("-Dlinx_kernel=__%s__", LINX_KERNEL),
		  "-D__linx_kernel__=linx_kernel", "-isystem", installed("include"));
}

static void add_options(struct words *words, const struct command *command, bool dependencies)
{
	add_word(words, "-Qunused-arguments");
	for (size_t i = 0; i < command->count; i++)
		if (command->arguments[i].role == ROLE_OPTION ||
		    (command->arguments[i].role == ROLE_DEPENDENCY && dependencies))
			add_word(words, command->arguments[i].word);
}

static void add_file(struct words *words, const struct argument *file)
{
	if (file->language)
		ADD_WORDS(words, "-x", file->language, file->word, "-x", "none");
	else
		add_word(words, file->word);
}

static char *with_suffix(const char *path, const char *suffix)
{
	const char *dot = strrchr(basename(path), '.');

	return text("%.*s%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path, suffix);
}

/* Clang would name them after our temporary. */
static void name_side_files(struct words *words, const struct command *command, const char *source)
{
	const char *target = command->output ?: with_suffix(basename(source), ".o");

	if (command->dependencies && !command->dependency_file)
		ADD_WORDS(words, "-MF", with_suffix(target, ".d"));
	if (command->dependencies && !command->dependency_target)
		ADD_WORDS(words, "-MQ", target);
	if (!command->coverage)
		return;
	if (command->mode == MODE_LINK)
		target = basename(source);
	if (target[0] != '/')
		target = text("%s/%s", get_current_dir_name() ?: ".", target);
	ADD_WORDS(words, "-Xclang", text("-coverage-notes-file=%s", with_suffix(target, ".gcno")),
		  "-Xclang", text("-coverage-data-file=%s", with_suffix(target, ".gcda")));
}

static bool compile(const struct command *command, const struct argument *source,
		    const char *output)
{
	const char *bitcode = temporary("unit.bc");
	struct words front = new_step(), back = new_step();

	add_options(&front, command, true);
	add_definitions(&front);
	name_side_files(&front, command, source->word);
	/* A refusal gives its line. And both sides must round each operation. */
	if (!command->debug)
		add_word(&front, "-gline-tables-only");
	ADD_WORDS(&front, "-ffp-contract=off", "-Wno-overriding-option", "-Xclang",
		  "-disable-llvm-passes", "-emit-llvm", "-c", "-o", bitcode);
	add_file(&front, source);

	add_options(&back, command, false);
	ADD_WORDS(&back, "-ffp-contract=off", "-Wno-overriding-option",
		  command->mode == MODE_ASSEMBLY ? "-S" : "-c", "-o", output, bitcode);
	return run(&front) && split_unit(command, bitcode) && run(&back);
}

/* Assembly, C++ and the like are for the CPU alone. */
static bool compile_plainly(const struct command *command, const struct argument *file)
{
	struct words words = new_step();

	add_options(&words, command, true);
	ADD_WORDS(&words, "-isystem", installed("include"),
		  command->mode == MODE_ASSEMBLY ? "-S" : "-c");
	if (command->output)
		ADD_WORDS(&words, "-o", command->output);
	add_file(&words, file);
	return run(&words);
}

static bool compile_each(const struct command *command)
{
	const char *suffix = command->mode == MODE_ASSEMBLY ? ".s" : ".o";
	bool good = true;

	if (command->output && command->files > 1)
		die("-o cannot be used with -c or -S and several files");
	for (size_t i = 0; i < command->count; i++) {
		const struct argument *file = &command->arguments[i];
		const char *usual = with_suffix(basename(file->word), suffix);

		if (file->role == ROLE_SOURCE)
			good &= compile(command, file, command->output ?: usual);
		else if (file->role == ROLE_INPUT)
			good &= compile_plainly(command, file);
	}
	return good;
}

static bool link_with_libwda(const struct words *link, const char *need)
{
	const char *libraries = library_directory();
	struct words words = { 0 };

	for (size_t i = 0; i < link->count; i++)
		add_word(&words, link->at[i]);
	if (!is_among(libraries, SYSTEM_LIBRARIES))
		ADD_WORDS(&words, "-Xlinker", "-rpath", "-Xlinker", libraries);
	ADD_WORDS(&words, "-L", libraries, "-Wl,--push-state", need, "-lwda", "-Wl,--as-needed",
		  "-lwd", "-Wl,--pop-state");
	return run(&words);
}

/* A kernel may reach, in another file, what cannot be offloaded. Only now does that show. */
static bool link_and_check(const struct command *command, const struct words *link,
			   const char *output)
{
	struct buffer graph;
	bool loads_code;

	if (!link_with_libwda(link, "-Wl,--as-needed"))
		return false;
	graph = read_graph(output);
	loads_code = graph.data && strstr(graph.data, "\ncalls\tdlopen\n");
	if (graph.data && !check_graph(graph.data, &command->offload)) {
		unlink(output);
		return false;
	}
	/* A plugin's kernels can only use twins that found libwda when the program started. */
	return !loads_code || link_with_libwda(link, "-Wl,--no-as-needed");
}

static bool compile_and_link(const struct command *command)
{
	const char *output = command->output ?: "a.out";
	struct words words = new_step();
	bool good = true;

	ADD_WORDS(&words, "-Qunused-arguments", "-isystem", installed("include"), "-o", output);
	for (size_t i = 0; i < command->count; i++) {
		const struct argument *argument = &command->arguments[i];

		if (argument->role == ROLE_SOURCE) {
			add_word(&words, temporary(with_suffix(basename(argument->word), ".o")));
			good &= compile(command, argument, words.at[words.count - 1]);
		} else if (argument->role != ROLE_DEPENDENCY) {
			add_file(&words, argument);
		}
	}
	if (!good)
		return false;
	if (!command->partial && !command->is_static)
		return link_and_check(command, &words, output);
	good = run(&words);
	if (!good && command->is_static)
		fputs("wdcc: note: if the program has kernels, it cannot be linked with -static\n",
		      stderr);
	return good;
}

static bool leave_to_clang(const struct command *command)
{
	struct words words = new_step();

	if (command->files)
		add_definitions(&words);
	if (command->output)
		ADD_WORDS(&words, "-o", command->output);
	for (size_t i = 0; i < command->count; i++)
		add_file(&words, &command->arguments[i]);
	return run(&words);
}

int main(int argc, char **argv)
{
	struct words words = expand_arguments(argc, argv);
	struct command command = { 0 };

	if (has_word(&words, "--help")) {
		fputs(usage, stdout);
		return 0;
	}
	if (!words.count)
		die("no input files; try \"wdcc --help\"");
	parse_command(&command, &words);
	if (command.mode == MODE_CLANG)
		return !leave_to_clang(&command);
	return !(command.mode == MODE_LINK ? compile_and_link(&command) : compile_each(&command));
}
