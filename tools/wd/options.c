// SPDX-License-Identifier: MIT
/* Parses wd's command line: its own options, a command, and that command's options and files. */
#include <getopt.h>

#include "tool.h"

/* Options that have no letter. */
enum {
	DEVICE = 256, JSON, ONCE, ADAPTER, ONLY, TIMEOUT, UNBIND, SYNCHRONOUS, TAG, IGNORE_MISSING,
	NO_OK, STATUS, STRICT
};

/* Every command has these, before its own. */
static const struct option common_options[] = {
	{ "device", required_argument, NULL, DEVICE },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
};

static const struct option list_options[] = {
	{ "json", no_argument, NULL, JSON },
	{ }
};

static const struct option top_options[] = {
	{ "json", no_argument, NULL, JSON },
	{ "once", no_argument, NULL, ONCE },
	{ }
};

static const struct option check_options[] = {
	{ "adapter", required_argument, NULL, ADAPTER },
	{ "only", required_argument, NULL, ONLY },
	{ "timeout", required_argument, NULL, TIMEOUT },
	{ "unbind", no_argument, NULL, UNBIND },
	{ }
};

static const struct option cdi_options[] = {
	{ "force", no_argument, NULL, 'f' },
	{ }
};

static const struct option sha256_options[] = {
	{ "binary", no_argument, NULL, 'b' },
	{ "text", no_argument, NULL, 't' },
	{ "tag", no_argument, NULL, TAG },
	{ "zero", no_argument, NULL, 'z' },
	{ "check", no_argument, NULL, 'c' },
	{ "ignore-missing", no_argument, NULL, IGNORE_MISSING },
	{ "quiet", no_argument, NULL, NO_OK },
	{ "status", no_argument, NULL, STATUS },
	{ "strict", no_argument, NULL, STRICT },
	{ "warn", no_argument, NULL, 'w' },
	{ }
};

#define GZIP_LETTERS	"hVdckftlnNrS:qv123456789"

static const struct option gzip_options[] = {
	{ "decompress", no_argument, NULL, 'd' },
	{ "uncompress", no_argument, NULL, 'd' },
	{ "stdout", no_argument, NULL, 'c' },
	{ "to-stdout", no_argument, NULL, 'c' },
	{ "keep", no_argument, NULL, 'k' },
	{ "force", no_argument, NULL, 'f' },
	{ "test", no_argument, NULL, 't' },
	{ "list", no_argument, NULL, 'l' },
	{ "no-name", no_argument, NULL, 'n' },
	{ "name", no_argument, NULL, 'N' },
	{ "recursive", no_argument, NULL, 'r' },
	{ "suffix", required_argument, NULL, 'S' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "silent", no_argument, NULL, 'q' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "fast", no_argument, NULL, '1' },
	{ "best", no_argument, NULL, '9' },
	{ "synchronous", no_argument, NULL, SYNCHRONOUS },
	{ }
};

_Static_assert(sizeof(gzip_options) >= sizeof(sha256_options), "gzip must have the most options");

static void set_option(struct options *options, int option)
{
	if (option == 'd')
		options->device = optarg;
	options->json |= option == JSON;
	options->once |= option == ONCE;
	options->force |= option == 'f';
}

static void set_check_option(struct options *options, int option)
{
	struct check_options *check = &options->check;

	set_option(options, option);
	if (option == ADAPTER)
		check->adapter = optarg;
	if (option == ONLY)
		check->only = optarg;
	if (option == TIMEOUT)
		check->timeout = optarg;
	check->unbind |= option == UNBIND;
}

static void set_sha256_option(struct options *options, int option)
{
	struct sum_options *sum = &options->sum;

	set_option(options, option);
	if (option == 'b' || option == 't' || option == TAG)
		sum->mode = option == 't' ? 't' : 'b';
	if (option == NO_OK || option == STATUS || option == 'w')
		options->verbosity = option == NO_OK ? QUIET : option == STATUS ? SILENT : VERBOSE;
	sum->tag |= option == TAG;
	sum->zero |= option == 'z';
	sum->check |= option == 'c';
	sum->strict |= option == STRICT;
	sum->ignore_missing |= option == IGNORE_MISSING;
}

static void set_gzip_option(struct options *options, int option)
{
	struct gzip_options *gzip = &options->gzip;

	if (option >= '1' && option <= '9')
		gzip->level = option - '0';
	if (option == 'S')
		gzip->suffix = optarg;
	if (option == 'q' || option == 'v')
		options->verbosity = option == 'q' ? QUIET : VERBOSE;
	if (option == 'n' || option == 'N') {
		gzip->no_name = option == 'n';
		gzip->restore_name = option == 'N';
	}
	options->force |= option == 'f';
	gzip->decompress |= option == 'd' || option == 't' || option == 'l';
	gzip->test |= option == 't' || option == 'l';
	gzip->list |= option == 'l';
	gzip->to_stdout |= option == 'c';
	gzip->synchronous |= option == SYNCHRONOUS;
	gzip->keep |= option == 'k';
	gzip->recursive |= option == 'r';
}

static const struct command {
	const char *name;
	const char *letters;
	const struct option *long_options;
	void (*set)(struct options *options, int option);
	enum outcome (*run)(const struct options *options, const char * const *files);
	bool needs_driver;
	bool no_files;
} commands[] = {
	{ "list", "hVd:", list_options, set_option, run_list, true, true },
	{ "top", "hVd:", top_options, set_option, run_top, true, true },
	{ "monitor", "hVd:", NULL, set_option, run_monitor, true, true },
	{ "check", "hVd:", check_options, set_check_option, run_check, true, true },
	{ "cdi", "hVd:f", cdi_options, set_option, run_cdi, true },
	{ "sha256", "hVd:btzcw", sha256_options, set_sha256_option, run_sha256 },
	{ "crc32", "hVd:", NULL, set_option, run_crc32 },
	{ "gzip", GZIP_LETTERS, gzip_options, set_gzip_option, run_gzip },
	{ "gunzip", GZIP_LETTERS, gzip_options, set_gzip_option, run_gunzip },
};

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i].name, name))
			return &commands[i];
	report(FAILURE, "\"%s\" is not a command (see wd --help)", name);
	return NULL;
}

/* Stops early at --help or --version, and sets request->run to answer it. */
static bool parse_options(struct request *request, const struct command *command, int argc,
			  char **argv)
{
	struct option all[ARRAY_SIZE(common_options) + ARRAY_SIZE(gzip_options)] = { 0 };
	const struct option *own = command->long_options;

	memcpy(all, common_options, sizeof(common_options));
	for (size_t i = ARRAY_SIZE(common_options); own && own->name; i++)
		all[i] = *own++;
	/* For getopt's messages. */
	argv[0] = "wd";
	optind = 0;
	while (!request->run) {
		int option = getopt_long(argc, argv, command->letters, all, NULL);

		if (option == -1 || option == '?')
			return option == -1;
		if (option == 'h' || option == 'V')
			request->run = option == 'h' ? run_help : run_version;
		else if (option == DEVICE)
			request->options.device = optarg;
		else
			command->set(&request->options, option);
	}
	return true;
}

/* Returns false after an error, which it reports. */
static bool is_in_process(const char *device)
{
	return device && (!strcmp(device, "local") || !strcmp(device, "host"));
}

bool parse_command_line(struct request *request, int argc, char **argv)
{
	/* The plus stops getopt at the command, after which -d may mean something else. */
	static const struct command wd = { "wd", "+hVd:", NULL, set_option };
	static const char * const standard_input[] = { "-", NULL };
	const struct command *command;

	if (!parse_options(request, &wd, argc, argv)) {
		report(FAILURE, "a command's options go after the command (see wd --help)");
		return false;
	}
	if (request->run)
		return true;
	if (optind >= argc) {
		fputs(usage, stderr);
		return false;
	}
	argc -= optind;
	argv += optind;
	command = find_command(argv[0]);
	if (!command)
		return false;
	if (!parse_options(request, command, argc, argv)) {
		report(FAILURE, "see wd --help for the options of %s", command->name);
		return false;
	}
	if (!request->run && command->needs_driver &&
	    is_in_process(request->options.device ?: (command->no_files ? argv[optind] : NULL))) {
		report(FAILURE, "%s needs a device with a driver; local and host have none",
		       command->name);
		return false;
	}
	request->run = request->run ?: command->run;
	request->files = (const char * const *)argv + optind;
	if (!argv[optind] && !command->no_files)
		request->files = standard_input;
	return true;
}
