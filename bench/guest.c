// SPDX-License-Identifier: MIT
/* Both ends of the way to the guest: a request goes in, and a figure comes out. */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../selftests/support/support.h"
#include "bench.h"

struct request {
	int row;
	int ours;
};

static FILE *requests, *figures;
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
	figures = fdopen(out[0], "r");
	if (!requests || !figures)
		err(1, "fdopen");
}

struct figure guest_measure(const struct row *row, bool ours)
{
	struct request request = { (int)(row - rows), ours };
	struct figure figure;

	if (!fwrite(&request, sizeof(request), 1, requests) || fflush(requests) ||
	    !fread(&figure, sizeof(figure), 1, figures))
		errx(1, "the guest did not measure %s", row->name);
	return figure;
}

void guest_stop(void)
{
	int status;

	fclose(requests);
	if (waitpid(guest, &status, 0) < 0 || status)
		errx(1, "the guest failed");
}

static struct figure hold_contest(const struct row *row, bool ours)
{
	struct figure figure;
	struct raw raw;

	raw_open(&raw, row->device);
	if (raw.rings->control.workers != 1)
		errx(1, "%s needs %s to have one worker", row->name, row->device);
	raw_close(&raw);
	MUST(!set_setting(row->device, "scheduler", ours ? "fair" : "round-robin"));
	figure = row->contest(row->device);
	MUST(!set_setting(row->device, "scheduler", "fair"));
	return figure;
}

int guest_serve(void)
{
	struct wda_queue *queue = NULL;
	struct request request;
	int last_row = -1, output;

	/* The tests' helpers complain on standard output. */
	output = dup(STDOUT_FILENO);
	figures = output < 0 ? NULL : fdopen(output, "w");
	if (!figures || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		err(1, "stdout");

	while (fread(&request, sizeof(request), 1, stdin)) {
		const struct row *row = &rows[request.row];
		struct figure figure = { 0 };

		if (request.row != last_row) {
			wda_close(queue);
			queue = wda_open(row->device, 0);
			last_row = request.row;
		}
		if (!queue)
			errx(1, "%s", wda_last_error());
		if (row->contest)
			figure = hold_contest(row, request.ours);
		else if (row->codec && request.ours)
			figure = row->codec(queue);
		else if (row->either)
			figure.value = row->either(row->device, request.ours);
		else
			figure.value = request.ours ? row->ours(queue) : row->baseline();
		if (!fwrite(&figure, sizeof(figure), 1, figures) || fflush(figures))
			err(1, "stdout");
	}
	return 0;
}
