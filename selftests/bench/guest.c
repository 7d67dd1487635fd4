// SPDX-License-Identifier: MIT
/* Both ends of the way to the guest: a request goes in, and a cost comes out. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

struct request {
	int row;
	int ours;
};

static FILE *requests, *costs;
static pid_t guest;

void guest_start(char **command)
{
	int in[2], out[2];

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC))
		err(1, "pipe");
	guest = fork();
	if (!guest) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		execvp(command[0], command);
	}
	if (guest <= 0)
		err(1, "%s", command[0]);
	close(in[0]);
	close(out[1]);
	signal(SIGPIPE, SIG_IGN);
	requests = fdopen(in[1], "w");
	costs = fdopen(out[0], "r");
	if (!requests || !costs)
		err(1, "fdopen");
}

double guest_measure(const struct row *row, bool ours)
{
	struct request request = { (int)(row - rows), ours };
	double cost;

	if (!fwrite(&request, sizeof(request), 1, requests) || fflush(requests) ||
	    !fread(&cost, sizeof(cost), 1, costs))
		errx(1, "the guest did not measure %s", row->name);
	return cost;
}

void guest_stop(void)
{
	int status;

	fclose(requests);
	if (waitpid(guest, &status, 0) < 0 || status)
		errx(1, "the guest failed");
}

int guest_serve(void)
{
	struct wda_queue *queue = NULL;
	struct request request;
	int last_row = -1;

	while (fread(&request, sizeof(request), 1, stdin)) {
		const struct row *row = &rows[request.row];
		double cost;

		if (request.row != last_row) {
			wda_close(queue);
			queue = wda_open(row->device, 0);
			last_row = request.row;
		}
		if (!queue)
			errx(1, "%s", wda_last_error());
		cost = request.ours ? row->ours(queue) : row->baseline();
		if (!fwrite(&cost, sizeof(cost), 1, stdout) || fflush(stdout))
			err(1, "stdout");
	}
	return 0;
}
