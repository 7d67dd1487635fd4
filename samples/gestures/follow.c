// SPDX-License-Identifier: MIT
/* Follows a fingertip as it moves. One poll() waits for the input, the graph and the user. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "tool.h"

#define NS_PER_S	1000000000L
#define NOWHERE		INT32_MIN

enum { SIGNALS, KEYS, INPUT, GRAPH, WAITS };

struct follower {
	struct pipeline *pipeline;
	const struct examples *replay;
	struct table stream;
	struct point pointer;
	uint64_t ticks;		/* frames that the clock has asked for */
	int clock;
	bool on_screen;
	bool in_flight;		/* the graph has the view's track */
	bool ended;
	struct view view;
};

/* Call this before libwda starts any thread, which would otherwise get the signals. */
static int catch_signals(bool on_screen)
{
	static const int wanted[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH };
	struct sigaction action;
	sigset_t set;
	int fd;

	if (!on_screen)
		return -1;
	sigemptyset(&set);
	for (size_t i = 0; i < sizeof(wanted) / sizeof(*wanted); i++) {
		if (!sigaction(wanted[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&set, wanted[i]);
	}
	sigprocmask(SIG_BLOCK, &set, NULL);
	fd = signalfd(-1, &set, SFD_CLOEXEC);
	if (fd < 0)
		fail("cannot catch signals: %s", strerror(errno));
	return fd;
}

/* Lets a signal stop or end the process as it usually would. */
static void default_action(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	signal(number, SIG_DFL);
	raise(number);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static void take_signal(int fd)
{
	struct signalfd_siginfo info;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo != SIGWINCH) {
		screen_leave();
		default_action(info.ssi_signo);
		screen_enter();
	}
	screen_resize();
}

static int start_clock(int rate)
{
	struct timespec period = { 1 / rate, NS_PER_S / rate % NS_PER_S };
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);

	if (fd < 0 || timerfd_settime(fd, 0, &(struct itimerspec){ period, period }, NULL))
		fail("cannot start a timer: %s", strerror(errno));
	return fd;
}

static void start_graph(struct pipeline *pipeline)
{
	int error;

	/* Frames are too far apart to be worth spinning for. */
	pipeline->flags = WDA_OPEN_SLEEP;
	pipeline->priority = WDA_PRIORITY_REALTIME;
	error = pipeline_start(pipeline);
	if (error == -EPERM) {
		pipeline_destroy(pipeline);
		pipeline->priority = WDA_PRIORITY_NORMAL;
		error = pipeline_start(pipeline);
	}
	if (error)
		fail("%s", wda_last_error());
}

/* A replay catches up on frames that it has missed. The mouse has only its present place. */
static void take_input(struct follower *follower)
{
	uint64_t ticks;

	if (follower->view.input == STREAM)
		lines_fill(&follower->stream.lines);
	else if (read(follower->clock, &ticks, sizeof(ticks)) == sizeof(ticks))
		follower->ticks += follower->view.input == REPLAY ? ticks : 1;
}

/* Puts the next frame's track in the view, if it has come. */
static bool next_frame(struct follower *follower)
{
	struct view *view = &follower->view;
	struct point point = follower->pointer;

	if (view->input == STREAM) {
		if (!read_point(&follower->stream, &point)) {
			follower->ended = follower->stream.lines.ended;
			return false;
		}
	} else {
		follower->ended = view->input == REPLAY && view->frames == follower->replay->count;
		if (follower->ended || !follower->ticks)
			return false;
		follower->ticks--;
		if (view->input == REPLAY) {
			view->track = follower->replay->tracks[view->frames];
			return true;
		}
		if (point.x == NOWHERE)
			return false;
	}
	/* On the first frame, fill the whole track with this point. */
	for (int i = 0; i < (view->frames ? 1 : TRACK_POINTS); i++)
		track_append(&view->track, point);
	return true;
}

/* Returns whether anything has changed. */
static bool act(struct view *view, const struct action *action)
{
	bool changed = action->flip || view->gesture != (enum gesture)action->gesture;
	int turned;

	view->gesture = action->gesture;
	view->page = (view->page + action->flip + PAGES) % PAGES;
	turned = view->dials[view->page] + action->turn;
	if (!action->turn || turned < 0 || turned > DIAL_MAX)
		return changed;
	view->dials[view->page] = turned;
	return true;
}

static void take_action(struct follower *follower)
{
	struct pipeline *pipeline = follower->pipeline;
	struct view *view = &follower->view;
	struct action action;
	ssize_t result;

	result = wda_graph_pull(pipeline->graph, pipeline->sink, &action, sizeof(action), 0);
	if (result == -EAGAIN)
		return;
	if (result < 0)
		fail("%s", wda_last_error());
	follower->in_flight = false;
	view->frames++;
	if (!act(view, &action) || follower->on_screen)
		return;
	printf("frame %lu %s page %d dial %d\n", view->frames, gesture_names[view->gesture],
	       view->page + 1, view->dials[view->page]);
	if (fflush(stdout))
		fail("cannot write to standard output: %s", strerror(errno));
}

static void run(struct follower *follower, struct pollfd *waits)
{
	struct pipeline *pipeline = follower->pipeline;
	int input = waits[INPUT].fd;

	for (;;) {
		if (!follower->in_flight && next_frame(follower)) {
			if (wda_graph_push(pipeline->graph, pipeline->source, &follower->view.track,
					   sizeof(struct track), -1))
				fail("%s", wda_last_error());
			follower->in_flight = true;
		}
		if (follower->ended)
			return;
		waits[INPUT].fd = follower->in_flight ? -1 : input;
		if (poll(waits, WAITS, -1) < 0) {
			if (errno != EINTR)
				fail("cannot wait: %s", strerror(errno));
			continue;
		}
		if (waits[SIGNALS].revents)
			take_signal(waits[SIGNALS].fd);
		if (waits[KEYS].revents &&
		    (waits[KEYS].revents != POLLIN || !screen_read(&follower->pointer)))
			return;
		if (waits[INPUT].revents)
			take_input(follower);
		if (waits[GRAPH].revents)
			take_action(follower);
		if (follower->on_screen && (!follower->in_flight || waits[SIGNALS].revents))
			draw(&follower->view);
	}
}

void follow(struct pipeline *pipeline, enum input input, const struct examples *replay, int rate)
{
	struct follower follower = {
		.pipeline = pipeline,
		.replay = replay,
		.stream = { .lines.name = "standard input", .points = 1 },
		.pointer.x = NOWHERE,
		.on_screen = isatty(STDOUT_FILENO) && screen_is_usable(),
		.view.input = input,
	};
	struct view *view = &follower.view;
	struct pollfd waits[WAITS];

	if (input == MOUSE && !follower.on_screen)
		fail("following the mouse needs a terminal that can be drawn on (see --help)");
	for (int i = 0; i < WAITS; i++)
		waits[i].events = POLLIN;
	for (int i = 0; i < PAGES; i++)
		view->dials[i] = DIAL_MAX / 2;

	waits[SIGNALS].fd = catch_signals(follower.on_screen);
	start_graph(pipeline);
	view->device = wda_graph_device(pipeline->graph);
	view->realtime = pipeline->priority == WDA_PRIORITY_REALTIME &&
			 strcmp(view->device, "host") != 0;
	waits[GRAPH].fd = wda_graph_fd(pipeline->graph);
	if (waits[GRAPH].fd < 0)
		fail("%s", wda_last_error());
	waits[KEYS].fd = follower.on_screen ? screen_open(input == MOUSE) : -1;
	follower.clock = input == STREAM ? -1 : start_clock(rate);
	waits[INPUT].fd = input == STREAM ? STDIN_FILENO : follower.clock;
	if (follower.on_screen)
		draw(view);

	run(&follower, waits);
	screen_leave();
	printf("followed %lu frames on %s%s, to page %d dial %d\n", view->frames, view->device,
	       view->realtime ? " in real time" : "", view->page + 1, view->dials[view->page]);
}
