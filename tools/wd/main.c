// SPDX-License-Identifier: MIT
/* Starts wd, runs the command, and checks that its output was written. */
#include <fcntl.h>

#include "tool.h"

struct wda_queue *open_queue(const struct options *options)
{
	struct wda_queue *queue = wda_open(options->device, 0);

	if (!queue)
		report(FAILURE, "%s", wda_last_error());
	return queue;
}

int main(int argc, char **argv)
{
	struct request request = { 0 };
	enum outcome outcome;

	/*
	 * Keep files from getting the descriptor of a closed standard stream. Its use still fails.
	 */
	for (int fd = 0; fd < 3; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd ? O_RDONLY : O_WRONLY) != fd)
			return FAILURE;
	if (!parse_command_line(&request, argc, argv))
		return FAILURE;
	if (request.options.verbosity < NORMAL)
		progress_disable();
	outcome = request.run(&request.options, request.files);
	/* Some file systems give a write's error only at the close. */
	if (fflush(stdout) || ferror(stdout) || fclose(stdout))
		return report(FAILURE, "cannot write to standard output: %s", strerror(errno));
	return outcome;
}
