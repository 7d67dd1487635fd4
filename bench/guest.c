// SPDX-License-Identifier: MIT
/* Sends each request from the host to the guest, measures it there, and returns the results. */
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "bench.h"

#define MAX_WORDS	64

struct request {
	int row;
	int ours;
};

/* Each message is small, so it passes through the pipes in one piece. */
static int requests, results;
static pid_t guest;

/* The options go after the first word, which is wd-vm. */
static char **add_dsa(char **command)
{
	static char *words[MAX_WORDS] = { NULL, "--device=dsa", "--device=dsa,driver=wd_dsa" };

	words[0] = command[0];
	for (int i = 1; command[i]; i++) {
		MUST(i + 3 < MAX_WORDS);
		words[i + 2] = command[i];
	}
	return words;
}

void guest_start(char **command, bool with_dsa)
{
	int in[2], out[2];

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC))
		err(1, "pipe");
	guest = fork();
	if (!guest) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		execvp(command[0], with_dsa ? add_dsa(command) : command);
	}
	if (guest <= 0)
		err(1, "%s", command[0]);
	close(in[0]);
	close(out[1]);
	signal(SIGPIPE, SIG_IGN);
	requests = in[1];
	results = out[0];
}

struct trial guest_measure(int row, bool ours)
{
	struct request request = { row, ours };
	double reply[2];

	if (write(requests, &request, sizeof(request)) != sizeof(request) ||
	    read(results, reply, sizeof(reply)) != sizeof(reply))
		errx(1, "the guest did not measure %s", row_at(row)->name);
	return (struct trial){ .value = reply[0], .total = reply[1] };
}

void guest_stop(void)
{
	int status;

	close(requests);
	close(results);
	if (waitpid(guest, &status, 0) < 0 || status)
		errx(1, "the guest failed");
}

static void require_one_worker(const struct row *row)
{
	struct raw raw;

	raw_open(&raw, row->device);
	if (raw.rings->control.workers != 1)
		errx(1, "%s needs %s to have one worker", row->name, row->device);
	raw_close(&raw);
}

static bool is_on_sample(const struct row *row)
{
	return !strcmp(row->device, SAMPLE);
}

/*
 * The core pauses every device at each unbind. So the sample has a driver only during its own
 * rows, and cannot slow the others. Returns the row's WDA queue, if it has one.
 */
static struct wda_queue *enter_row(const struct row *row, const char *sample_driver)
{
	int fd;

	if (row->on_dsa)
		return NULL;
	if (!is_on_sample(row)) {
		if (row->round_robin)
			require_one_worker(row);
		return open_queue(row->device, 0);
	}
	if (!sample_driver)
		errx(1, "%s needs the sample's driver: name its file after --guest", row->name);
	fd = open(sample_driver, O_RDONLY);
	if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
		err(1, "%s", sample_driver);
	close(fd);
	return NULL;
}

static void leave_row(const struct row *row, struct wda_queue *queue)
{
	wda_close(queue);
	if (is_on_sample(row) && syscall(SYS_delete_module, "histogram", 0))
		err(1, "cannot unload the sample's driver");
}

int guest_serve(const char *sample_driver)
{
	const struct row *last_row = NULL;
	struct wda_queue *queue = NULL;
	struct request request;

	/* The tests' helpers print their errors on standard output. */
	results = dup(STDOUT_FILENO);
	if (results < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		err(1, "stdout");

	while (fread(&request, sizeof(request), 1, stdin)) {
		const struct row *row = row_at(request.row);
		measurement *measure = request.ours || !row->baseline ? row->ours : row->baseline;
		struct trial trial;
		double reply[2];

		if (row != last_row) {
			if (last_row)
				leave_row(last_row, queue);
			queue = enter_row(row, sample_driver);
			last_row = row;
		}
		trial = (struct trial){ request.ours, row->device, queue };
		if (row->round_robin)
			MUST(!set_setting(row->device, "scheduler",
					  trial.ours ? "fair" : "round-robin"));
		reply[0] = measure(&trial);
		reply[1] = trial.total;
		if (row->round_robin)
			MUST(!set_setting(row->device, "scheduler", "fair"));
		if (write(results, reply, sizeof(reply)) != sizeof(reply))
			err(1, "stdout");
	}
	return 0;
}
