// SPDX-License-Identifier: MIT
/* Runs the link step, adding our libraries and checking what the kernels call. */
#include "wdcc.h"

/* The loader looks in these by itself. */
#define SYSTEM_LIBRARIES \
	"/usr/lib /usr/lib64 /usr/lib/x86_64-linux-gnu /usr/lib/aarch64-linux-gnu"

/*
 * Our run path goes first, since CMake edits the end of the list when it installs, and would
 * leave an empty entry, which means the working directory. It has only our own libraries, so
 * it hides no others.
 */
static void add_run_path(struct words *words, const struct words *step)
{
	const char *inherited = getenv("LD_RUN_PATH") ?: "";

	ADD_WORDS(words, "-rpath", target_file(target_of_link(step), "lib"));
	/* The linker reads this only if it is given no run path. */
	if (*inherited && !position_of(step, "-rpath -rpath=* --rpath --rpath=* -R*"))
		ADD_WORDS(words, "-rpath", inherited);
}

/*
 * A cross toolchain lacks the libraries that libwda needs. "make ARCH=" has fetched Debian's. CMake
 * would copy an -L to other links, and put it before the toolchain's own C library.
 */
static void add_fetched_libraries(struct words *words, const struct target *target)
{
	const char *directory = target_file(target, text("root/usr/lib/%s", target->triplet));

	ADD_WORDS(words, text("--library-path=%s", directory), "-rpath-link", directory);
}

/*
 * Our directory is searched last, so that it does not change which library
 * another -l finds. Our own libraries are therefore named by their paths.
 *
 * -lwda adds nothing to this link. CMake reads it from the output of -v, and
 * gives it to the C++ compiler when that links our objects.
 */
static bool link_with_libwda(const struct words *step, const char *need)
{
	const struct target *target = target_of_link(step);
	const char *libraries = library_directory(target);
	struct words words = { 0 };

	add_word(&words, step->at[0]);
	if (!is_among(libraries, SYSTEM_LIBRARIES))
		add_run_path(&words, step);
	for (size_t i = 1; i < step->count; i++)
		add_word(&words, step->at[i]);
	if (is_cross(target))
		add_fetched_libraries(&words, target);
	ADD_WORDS(&words, text("-L%s", libraries), "--push-state", "-Bdynamic", need,
		  text("%s/libwda.so", libraries), "--as-needed",
		  text("%s/libwarpdrive.so", libraries), "-lwda", "--pop-state");
	return run_for_cpu(&words);
}

/* Only the link shows whether a kernel calls code in another file that cannot be offloaded. */
static bool link_and_check(const struct request *request, const struct words *step)
{
	const char *output = word_after(step, "-o");
	struct buffer graph;
	bool loads_code;

	if (!link_with_libwda(step, "--as-needed"))
		return false;
	graph = read_graph(output);
	loads_code = graph.data && strstr(graph.data, "\ncalls\tdlopen\n");
	if (graph.data && !check_graph(graph.data, &request->offload)) {
		unlink(output);
		return false;
	}
	/* A plugin's kernels can call a program's device code only if that program links libwda. */
	return !loads_code || link_with_libwda(step, "--no-as-needed");
}

bool link_program(const struct request *request, const struct words *step)
{
	if (position_of(step, "-r -i --relocatable --version --help"))
		return run_for_cpu(step);
	if (!has_word(step, "-static") || has_word(step, "-dynamic-linker"))
		return link_and_check(request, step);
	if (run_for_cpu(step))
		return true;
	fputs("wdcc: note: if the program has kernels, it cannot be linked with -static\n", stderr);
	return false;
}
