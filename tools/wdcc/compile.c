// SPDX-License-Identifier: MIT
/*
 * Runs one "clang -cc1" step, whose arguments end with "-x LANGUAGE FILE".
 *
 * For C, the front end runs once. Its output is split into a module for the CPU and one for the
 * device. Clang then compiles the first, which has the device's image embedded in it.
 */
#include "wdcc.h"

static const char makes_code[] = "-emit-obj -S -emit-llvm -emit-llvm-bc";

static struct command describe(const struct request *request, const struct words *step)
{
	struct command command = {
		.offload = request->offload,
		.debug = position_of(step, "-debug-info-kind=*"),
		.coverage = position_of(step, "-coverage-notes-file=* -coverage-data-file=*"),
	};

	for (size_t i = 0; i < step->count; i++)
		if (starts_with(step->at[i], "-O"))
			command.optimise = strcmp(step->at[i], "-O0") != 0;
	return command;
}

static bool compile_twice(const struct request *request, const struct words *step, size_t source)
{
	struct command command = describe(request, step);
	struct words front = copy_words(step), back = copy_words(step);
	size_t diagnostics = position_of(step, "-serialize-diagnostic-file");
	const char *bitcode = temporary("unit.bc");

	front.at[position_of(step, makes_code)] = "-emit-llvm-bc";
	ADD_WORDS(&front, "-disable-llvm-passes", "-o", bitcode);
	/* Errors about code that cannot be offloaded need line numbers. */
	if (!command.debug)
		ADD_WORDS(&front, "-debug-info-kind=line-tables-only", "-dwarf-version=5");

	back.at[source - 1] = "ir";
	back.at[source] = bitcode;
	if (diagnostics)
		back.at[diagnostics + 1] = temporary("diagnostics");
	return run_for_cpu(&front) && split_unit(&command, bitcode) && run_for_cpu(&back);
}

/* Makefiles expect x.h.gch and not x.h.pch. Clang's -include finds either. */
static void name_header_as_gcc_does(struct words *step)
{
	const char *output = word_after(step, "-o");

	ADD_WORDS(step, "-o", text("%.*sgch", (int)(strlen(output) - strlen("pch")), output));
}

bool compile(const struct request *request, struct words *step)
{
	size_t source = step->count - 1;
	const char *language = word_after(step, "-x") ?: "";

	ADD_WORDS(step, "-isystem", installed("include"));
	if (has_word(step, "-emit-pch") && !request->names_output)
		name_header_as_gcc_does(step);
	/* Assembly, C++ and the like are for the CPU alone. */
	if (!is_among(language, "c c-header cpp-output"))
		return run_for_cpu(step);
	ADD_WORDS(step, "-D__WDCC__=1", text("-Dlinx_kernel=__%s__", LINX_KERNEL),
		  "-D__linx_kernel__=linx_kernel");
	/* Both sides must round each operation. */
	add_word(step, "-ffp-contract=off");
	if (position_of(step, makes_code))
		return compile_twice(request, step, source);
	return run_for_cpu(step);
}
