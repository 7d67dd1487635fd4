// SPDX-License-Identifier: MIT
/*
 * Implements wdcc, a C compiler for programs with functions that run on the accelerator.
 *
 * Clang's driver reads the command line, and lists the steps that it would run. wdcc runs them, and
 * changes two kinds: the compilation of C, and the link.
 */
#include <signal.h>
#include <sys/stat.h>

#include "wdcc.h"

static const char usage[] =
	"usage: wdcc [--offload=NAME[,NAME]...] [cc's options] FILE...\n"
	"\n"
	"Compiles and links C as cc does. A call of a function that is marked WD_KERNEL\n"
	"(from wda.h), or named with --offload, runs it on the accelerator.\n"
	"--target=aarch64-linux-gnu builds for arm64.\n"
	"Other options go to clang; \"" CLANG " --help\" lists them.\n";

struct plan {
	struct words *steps;
	size_t count;
};

/* The driver's log has a heading for each step, and then its words, each in quotes. */
static struct plan read_plan(char *log)
{
	struct plan plan = { 0 };

	while (*(log += strspn(log, "\n "))) {
		if (starts_with(log, "[Logging")) {
			plan.steps = grown(plan.steps, plan.count, sizeof(*plan.steps));
			plan.steps[plan.count++] = (struct words){ 0 };
		}
		if (*log == '"' && plan.count)
			add_word(&plan.steps[plan.count - 1], next_word(&log));
		else
			log += strcspn(log, "\n");
	}
	return plan;
}

/* With -v the driver prints its steps. We hide those, and print the steps that really run. */
static bool run_driver_verbosely(const struct words *driver)
{
	const char *errors = temporary("errors");
	bool good = run_into(driver, errors);
	char *rest = read_whole(errors).data, *line;

	while ((line = strsep(&rest, "\n")))
		if (*line && *line != ' ')
			fprintf(stderr, "%s\n", line);
	return good;
}

/* The driver itself reports a bad command line, and answers queries such as --version. */
static struct plan make_plan(const struct request *request)
{
	const char *log = temporary("steps");

	write_words(log, &(struct words){ 0 });
	setenv("CC_PRINT_OPTIONS", "1", 1);
	setenv("CC_PRINT_OPTIONS_FILE", log, 1);
	if (!(verbose ? run_driver_verbosely(&request->driver) : run(&request->driver)))
		exit(1);
	unsetenv("CC_PRINT_OPTIONS");
	unsetenv("CC_PRINT_OPTIONS_FILE");
	return read_plan(read_whole(log).data);
}

static bool is_compilation(const struct words *step)
{
	return step->count > 1 && !strcmp(step->at[1], "-cc1");
}

static bool are_one_file(const char *first, const char *second)
{
	struct stat a, b;

	return first && second && !stat(first, &a) && S_ISREG(a.st_mode) && !stat(second, &b) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Unlike gcc, clang would write over the source for "-o main.c main.c". */
static void protect_sources(const struct plan *plan)
{
	const char *output = word_after(&plan->steps[plan->count - 1], "-o");

	for (const struct words *step = plan->steps; step < plan->steps + plan->count; step++) {
		const char *source = step->at[step->count - 1];

		if (are_one_file(source, output))
			die("%s is both an input and the output: give -o another name", source);
	}
}

static bool run_step(const struct request *request, struct words *step)
{
	bool good;

	if (is_compilation(step))
		good = compile(request, step);
	else
		good = target_of_link(step) ? link_program(request, step) : run_for_cpu(step);
	if (!good)
		name_missing_packages(step);
	return good;
}

/* After a failure, the steps that do not need its output still run. */
static bool run_plan(const struct request *request, const struct plan *plan)
{
	struct words missing = { 0 };

	for (struct words *step = plan->steps; step < plan->steps + plan->count; step++) {
		const char *output = word_after(step, "-o") ?: "-";
		bool possible = true;

		for (size_t i = 0; i < missing.count; i++)
			if (strcmp(missing.at[i], output) != 0 && has_word(step, missing.at[i]))
				possible = false;
		if (!possible || !run_step(request, step))
			add_word(&missing, output);
	}
	return !missing.count;
}

int main(int argc, char **argv)
{
	struct words words = expand_arguments(argc, argv);
	struct request request;
	struct plan plan;

	if (!words.count)
		die("no input files; try \"wdcc --help\"");
	request = read_options(&words);
	if (request.help) {
		fputs(usage, stdout);
		return 0;
	}
	/* If SIGCHLD were ignored, we could not get the exit status of any step. */
	signal(SIGCHLD, SIG_DFL);
	if (request.for_gcc)
		return !run(&request.driver);
	plan = make_plan(&request);
	if (plan.count)
		protect_sources(&plan);
	return !run_plan(&request, &plan);
}
