// SPDX-License-Identifier: MIT
/* wd's command line. */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "tool.h"

static const char usage[] =
	"usage: wd [-d DEVICE] COMMAND [OPTION]... [FILE]...\n"
	"\n"
	"  list [--json]    show the accelerators\n"
	"  top              show who is using them (--once or --json: one sample)\n"
	"  monitor          print their faults, timeouts and resets as they happen\n"
	"  check NAME       test a device's interface and queue lifetimes, and print TAP\n"
	"  cdi [-f] [FILE]  describe the devices to container runtimes; -f replaces FILE\n"
	"  sha256           print SHA-256 sums, as sha256sum does\n"
	"  crc32            print CRC-32 sums in the same form\n"
	"  gzip             compress FILE to FILE.gz\n"
	"  gunzip           restore FILE from FILE.gz\n"
	"\n"
	"With no FILE, or with -, read standard input and write standard output.\n"
	"\n"
	"  -d, --device NAME  run on this device, or on the CPU with \"host\"\n"
	"                     (default: $WD_DEVICE, or the best there is)\n"
	"For gzip and gunzip:\n"
	"  -c, --stdout       write to standard output, and keep FILE\n"
	"  -k, --keep         keep FILE\n"
	"  -f, --force        overwrite files, follow links, and use a terminal\n"
	"  -n, --no-name      do not store FILE's name and time\n"
	"  -1 ... -9          from --fast to --best (default 6)\n"
	"  -t, --test         gunzip: only check FILE\n";

#define COMMON_OPTIONS	"d:h"
#define GZIP_OPTIONS	"ckfn123456789"
#define JSON		'J'
#define ONCE		'O'

static const struct command {
	const char *name;
	const char *options;
	enum outcome (*run)(const struct options *options, const char * const *files);
	bool no_files;
} commands[] = {
	{ "list", "J", run_list, true },
	{ "top", "JO", run_top, true },
	{ "monitor", "", run_monitor, true },
	{ "check", "", run_check, true },
	{ "cdi", "f", run_cdi, false },
	{ "sha256", "", run_sha256, false },
	{ "crc32", "", run_crc32, false },
	{ "gzip", GZIP_OPTIONS, run_gzip, false },
	{ "gunzip", GZIP_OPTIONS "t", run_gunzip, false },
};

static const struct option long_options[] = {
	{ "device", required_argument, NULL, 'd' },
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, JSON },
	{ "once", no_argument, NULL, ONCE },
	{ "stdout", no_argument, NULL, 'c' },
	{ "keep", no_argument, NULL, 'k' },
	{ "force", no_argument, NULL, 'f' },
	{ "no-name", no_argument, NULL, 'n' },
	{ "fast", no_argument, NULL, '1' },
	{ "best", no_argument, NULL, '9' },
	{ "test", no_argument, NULL, 't' },
	{ }
};

struct wda_queue *open_queue(const struct options *options)
{
	struct wda_queue *queue = wda_open(options->device, 0);

	if (!queue)
		report(FAILURE, "%s", wda_last_error());
	return queue;
}

static void set_option(struct options *options, int option)
{
	if (option == 'd')
		options->device = optarg;
	if (option >= '1' && option <= '9')
		options->level = option - '0';
	options->json |= option == JSON;
	options->once |= option == ONCE;
	options->to_stdout |= option == 'c';
	options->keep |= option == 'k';
	options->force |= option == 'f';
	options->no_name |= option == 'n';
	options->test |= option == 't';
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < sizeof(commands) / sizeof(commands[0]); i++)
		if (!strcmp(commands[i].name, name))
			return &commands[i];
	report(FAILURE, "\"%s\" is not a command (see wd --help)", name);
	return NULL;
}

static enum outcome run(int argc, char **argv)
{
	static const char * const standard_input[] = { "-", NULL };
	const struct command *command;
	struct options options = { 0 };
	bool given[128] = { 0 };
	int option;

	while ((option = getopt_long(argc, argv, COMMON_OPTIONS GZIP_OPTIONS "t", long_options,
				     NULL)) != -1) {
		if (option == '?')
			return report(FAILURE, "see wd --help");
		if (option == 'h') {
			fputs(usage, stdout);
			return SUCCESS;
		}
		given[option] = option != 'd';
		set_option(&options, option);
	}
	if (optind == argc) {
		fputs(usage, stderr);
		return FAILURE;
	}
	command = find_command(argv[optind++]);
	if (!command)
		return FAILURE;
	for (option = 1; option < (int)sizeof(given); option++) {
		char letter[] = { (char)option, '\0' };

		if (given[option] && !strchr(command->options, option))
			return report(FAILURE, "%s has no option -%s (see wd --help)",
				      command->name,
				      option == JSON ? "-json" : option == ONCE ? "-once" : letter);
	}
	if (!argv[optind] && !command->no_files)
		return command->run(&options, standard_input);
	return command->run(&options, (const char * const *)argv + optind);
}

int main(int argc, char **argv)
{
	enum outcome outcome;

	/* A file must not take a closed stream's place. Using the stream still fails. */
	for (int fd = 0; fd < 3; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) != fd)
			return FAILURE;
	/* For getopt's messages. */
	argv[0] = "wd";
	outcome = run(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		return report(FAILURE, "cannot write to standard output: %s", strerror(errno));
	return outcome;
}
