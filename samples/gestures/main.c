// SPDX-License-Identifier: MIT
/* Parses the command line of wd-gestures, and runs what it asks for. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "tool.h"

#define CAMERA_RATE	30
#define MAX_RATE	10000
#define MAX_GENERATED	1000000

static const char usage[] =
	"usage: wd-gestures [OPTION]...\n"
	"\n"
	"Recognises a fingertip's gestures on an accelerator. Circles turn a dial, and\n"
	"a move changes the page. It follows the mouse, or if standard input is not a\n"
	"terminal, its lines of x,y: one for each frame, as fractions of the picture's\n"
	"width and height, from the top left. If standard output is not a terminal, it\n"
	"prints a line for each change.\n"
	"\n"
	"      --train FILE   learn from FILE (default: generated circles and strokes)\n"
	"      --replay FILE  follow the tracks in FILE\n"
	"      --report       classify all of those at once, and print the accuracy\n"
	"      --rate N       frames a second, of a replay or the mouse (default: 30)\n"
	"  -d, --device NAME  run on this device, on \"local\", or on the CPU with \"host\"\n"
	"                     (default: $WD_DEVICE, or the best there is)\n"
	"      --dot          only print the graph, for Graphviz\n"
	"      --generate N   only print a FILE of N generated rows\n"
	"  -h, --help         print this\n"
	"\n"
	"A FILE is CSV, and - is standard input. A row is a label (0 stop, 1 clockwise,\n"
	"2 counter-clockwise, 3 move), and then x,y in each of 16 frames.\n";

struct options {
	const char *train, *replay, *device;
	bool report, dot, help;
	int rate, generate;
};

void fail(const char *format, ...)
{
	va_list args;

	screen_leave();
	va_start(args, format);
	verrx(1, format, args);
}

static int count_argument(const char *option, int most)
{
	char *end;
	long value = strtol(optarg, &end, 10);

	if (*end || value < 1 || value > most)
		fail("%s takes a whole number from 1 to %d, not \"%s\"", option, most, optarg);
	return (int)value;
}

static struct options parse(int argc, char **argv)
{
	static const struct option known[] = {
		{ "train", required_argument, NULL, 'T' },
		{ "replay", required_argument, NULL, 'P' },
		{ "report", no_argument, NULL, 'R' },
		{ "rate", required_argument, NULL, 'F' },
		{ "device", required_argument, NULL, 'd' },
		{ "dot", no_argument, NULL, 'D' },
		{ "generate", required_argument, NULL, 'G' },
		{ "help", no_argument, NULL, 'h' },
		{ }
	};
	struct options options = { .rate = CAMERA_RATE };
	int option;

	/* For getopt's messages. */
	argv[0] = program_invocation_short_name;
	while ((option = getopt_long(argc, argv, "d:h", known, NULL)) != -1) {
		if (option == '?')
			fail("see wd-gestures --help");
		else if (option == 'T')
			options.train = optarg;
		else if (option == 'P')
			options.replay = optarg;
		else if (option == 'd')
			options.device = optarg;
		else if (option == 'F')
			options.rate = count_argument("--rate", MAX_RATE);
		else if (option == 'G')
			options.generate = count_argument("--generate", MAX_GENERATED);
		options.report |= option == 'R';
		options.dot |= option == 'D';
		options.help |= option == 'h';
	}
	if (optind < argc)
		fail("\"%s\" needs --train or --replay before it (see --help)", argv[optind]);
	return options;
}

static bool is_stdin(const char *path)
{
	return path && !strcmp(path, "-");
}

static void recognise(const struct options *options, struct pipeline *pipeline, struct model *model)
{
	enum input input = options->replay ? REPLAY : isatty(STDIN_FILENO) ? MOUSE : STREAM;
	struct examples training, replay = { 0 };

	if (options->report && !options->replay)
		fail("--report needs --replay FILE");
	if (is_stdin(options->train) && (!options->replay || is_stdin(options->replay)))
		fail("standard input cannot supply both the training and the input");
	training = options->train ? read_examples(options->train) :
				    generate(TRAINING_COUNT, TRAINING_SEED);
	if (options->replay)
		replay = read_examples(options->replay);

	learn(model, options->device, &training);
	if (options->report) {
		printf("learnt from %zu %srows\n", training.count,
		       options->train ? "" : "generated ");
		report(pipeline, &replay);
	} else {
		follow(pipeline, input, &replay, options->rate);
	}
	examples_free(&training);
	examples_free(&replay);
}

int main(int argc, char **argv)
{
	static struct model model;
	struct options options = parse(argc, argv);
	struct pipeline pipeline = {
		.device = options.device, .model = &model, .with_guesses = options.report,
	};

	/*
	 * Keep files from getting the descriptor of a closed standard stream. Its use still fails.
	 */
	for (int fd = 0; fd < 3; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) != fd)
			return 1;
	}
	setlocale(LC_CTYPE, "");

	if (options.help) {
		fputs(usage, stdout);
	} else if (options.generate) {
		struct examples examples = generate(options.generate, TRIAL_SEED);

		write_examples(&examples);
		examples_free(&examples);
	} else if (options.dot) {
		if (pipeline_build(&pipeline) || wda_graph_write_dot(pipeline.graph, stdout))
			fail("%s", wda_last_error());
	} else {
		recognise(&options, &pipeline, &model);
	}
	pipeline_destroy(&pipeline);
	if (fflush(stdout) || ferror(stdout))
		fail("cannot write to standard output: %s", strerror(errno));
	return 0;
}
