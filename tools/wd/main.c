// SPDX-License-Identifier: MIT
/* wd's start and end. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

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

	/* A file must not take a closed stream's place. Using the stream still fails. */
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
