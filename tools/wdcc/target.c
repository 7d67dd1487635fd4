// SPDX-License-Identifier: MIT
/* Knows the CPUs that wdcc builds for, finds the files for each, and says what is missing. */
#include <libgen.h>

#include "wdcc.h"

const struct target target_x86_64 = {
	.name = "x86_64",
	.triplet = "x86_64-linux-gnu",
	.triples = "x86_64* amd64-*",
	.emulation = "elf_x86_64",
	.cross_gcc = "gcc-x86-64-linux-gnu",
	.cross_libc = "libc6-dev-amd64-cross",
	.libc_header = "gnu/stubs-64.h",
};

const struct target target_arm64 = {
	.name = "arm64",
	.triplet = "aarch64-linux-gnu",
	.triples = "aarch64-* arm64-*",
	.emulation = "aarch64linux",
	.cross_gcc = "gcc-aarch64-linux-gnu",
	.cross_libc = "libc6-dev-arm64-cross",
	.libc_header = "gnu/stubs-lp64.h",
};

static const struct target *const targets[] = { &target_x86_64, &target_arm64, NULL };

#ifdef __aarch64__
#define NATIVE	(&target_arm64)
#else
#define NATIVE	(&target_x86_64)
#endif

/* These two return NULL for any other target, and the second also if the step is not a link. */
const struct target *target_of_triple(const char *triple)
{
	const struct target *const *at = targets;

	while (*at && !(is_among(triple, (*at)->triples) && strstr(triple, "linux")))
		at++;
	return *at;
}

const struct target *target_of_link(const struct words *step)
{
	const struct target *const *at = targets;

	while (*at && strcmp(word_after(step, "-m") ?: "", (*at)->emulation) != 0)
		at++;
	return *at;
}

bool is_cross(const struct target *target)
{
	return target && target != NATIVE;
}

static bool exists(const char *path)
{
	return !access(path, F_OK);
}

/* "make ARCH=arm64" builds into a directory beside wdcc's bin. Nothing installs that directory. */
char *target_file(const struct target *target, const char *path)
{
	char *file = installed(is_cross(target) ? text("%s/%s", target->name, path) : path);

	if (exists(file))
		return file;
	if (!is_cross(target))
		die("cannot find %s: %s; install WarpDrive's libraries", file, strerror(errno));
	if (target != &target_arm64)
		die("only a wdcc that runs on %s can build for it", target->name);
	die("cannot find %s: run \"make ARCH=%s\" in WarpDrive's source, and use build/bin/wdcc",
	    file, target->name);
}

/* Once installed, wdcc's own lib has only links to the libraries. */
char *library_directory(const struct target *target)
{
	char *link = target_file(target, "lib/libwda.so.0"), *library = realpath(link, NULL);

	if (!library)
		die("cannot find %s: %s", link, strerror(errno));
	return dirname(library);
}

const char *gcc_for(const struct target *target)
{
	const char *gcc = is_cross(target) ? text("/usr/bin/%s-gcc", target->triplet) :
					     "/usr/bin/gcc";

	if (!exists(gcc))
		die("cannot find %s: install %s", gcc,
		    is_cross(target) ? target->cross_gcc : "gcc");
	return gcc;
}

static bool finds_libc_headers(const struct words *step, const struct target *target)
{
	for (size_t i = 1; i + 1 < step->count; i++)
		if (is_among(step->at[i], "-I -isystem -idirafter -internal-*") &&
		    exists(text("%s/%s", step->at[i + 1], target->libc_header)))
			return true;
	return position_of(step, "-ffreestanding -nostdsysteminc");
}

static void note_missing(const struct target *target, const char *what, const char *package)
{
	fprintf(stderr, "wdcc: note: there is no %s for %s: install %s\n", what, target->name,
		package);
}

/*
 * Call this after a step has failed. If clang finds no cross tool, it takes this machine's, and if
 * it finds no start file, it gives the bare name. The errors that follow do not name the cause.
 */
void name_missing_packages(const struct words *step)
{
	const struct target *linked = target_of_link(step);
	const struct target *compiled = target_of_triple(word_after(step, "-triple") ?: "");

	if (is_cross(compiled) && has_word(step, "-cc1") && !finds_libc_headers(step, compiled))
		note_missing(compiled, "C library", compiled->cross_libc);
	/* Of our targets, only arm64 gives the assembler this option. */
	if (has_word(step, "-EL") && is_cross(&target_arm64) &&
	    is_among(step->at[0], "as /bin/as /usr/bin/as"))
		note_missing(&target_arm64, "assembler", target_arm64.cross_gcc);
	if (!is_cross(linked))
		return;
	if (is_among(step->at[0], "ld /bin/ld /usr/bin/ld"))
		note_missing(linked, "linker", linked->cross_gcc);
	else if (position_of(step, "crtbegin*"))
		note_missing(linked, "libgcc", linked->cross_gcc);
	if (has_word(step, "crti.o"))
		note_missing(linked, "C library", linked->cross_libc);
}
