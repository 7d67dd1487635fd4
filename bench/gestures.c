// SPDX-License-Identifier: MIT
/* Measures the frame rate of the gesture recogniser, and how many frames meet their deadline. */
#include <errno.h>
#include <sched.h>

#include "../samples/gestures/recogniser.h"
#include "bench.h"
#include "kernels/launches.h"

#define FRAMES		600
#define WARM_UP_FRAMES	64
#define PERIOD_US	(1e6 / 60)

/* The input, and the CPU's results for it. Every run begins with the warm-up frames. */
static struct examples recording;
static struct model model;
static struct action expected[WARM_UP_FRAMES + FRAMES], actions[WARM_UP_FRAMES + FRAMES];

static void prepare(void)
{
	struct pipeline pipeline = { .device = "host", .model = &model };
	struct examples training;

	memset(actions, 0xff, sizeof(actions));
	if (recording.count)
		return;
	training = generate(TRAINING_COUNT, TRAINING_SEED);
	learn(&model, "host", &training);
	examples_free(&training);
	recording = generate(WARM_UP_FRAMES + FRAMES, TRIAL_SEED);
	check(!pipeline_start(&pipeline));
	check(!pipeline_run(&pipeline, recording.tracks, recording.count, expected, NULL));
	pipeline_destroy(&pipeline);
}

static void check_actions(const char *device)
{
	if (memcmp(actions, expected, sizeof(actions)) != 0)
		errx(1, "%s and the CPU recognised different gestures", device);
}

static void start_warm(struct pipeline *pipeline)
{
	check(!pipeline_start(pipeline));
	check(!pipeline_run(pipeline, recording.tracks, WARM_UP_FRAMES, actions, NULL));
}

static double us_as_graph(const char *device)
{
	struct pipeline pipeline = { device, WDA_OPEN_SLEEP, .model = &model };
	double begin, us;

	start_warm(&pipeline);
	begin = now_us();
	check(!pipeline_run(&pipeline, recording.tracks + WARM_UP_FRAMES, FRAMES,
			    actions + WARM_UP_FRAMES, NULL));
	us = now_us() - begin;
	pipeline_destroy(&pipeline);
	return us;
}

/* A stage as a program of its own, between two of the device's buffers. */
struct step {
	struct wda_program *program;
	struct wda_buffer *buffers[2];
	struct wda_item items[3];
};

static void make_step(struct step *step, struct wda_grid *grid, const struct stage *stage,
		      struct debouncer *debouncer)
{
	uint64_t args[] = { (uintptr_t)stage->function, (uintptr_t)step->items,
			    (uintptr_t)debouncer };
	struct wda_kernel *kernel;

	for (int port = IN; port <= OUT; port++) {
		step->buffers[port] = one_page(grid, stage->ports[port].size);
		step->items[port] = (struct wda_item){ wda_buffer_page(step->buffers[port], 0),
						       stage->ports[port].size };
	}
	step->items[MODEL] = (struct wda_item){ &model, sizeof(model) };
	step->program = one_kernel(grid, run_node, &kernel);
	check(!wda_kernel_set_common_args(kernel, args, 3));
}

/* Runs one frame from the host. It waits once for each stage, and not for each copy. */
static void run_frame(struct wda_cq *cq, const struct step *steps, int frame)
{
	struct track item = recording.tracks[frame];	/* no other item is larger */

	for (const struct step *step = steps; step < steps + STAGES; step++) {
		check(!wda_enqueue_write(cq, step->buffers[IN], 0, &item, step->items[IN].size));
		check(!wda_enqueue_launch(cq, step->program));
		check(!wda_enqueue_read(cq, &item, step->buffers[OUT], 0, step->items[OUT].size));
		check(!wda_finish(cq, TIMEOUT_MS));
	}
	memcpy(&actions[frame], &item, sizeof(*actions));
}

static double us_from_host(const char *device)
{
	struct debouncer debouncer = { 0 };
	struct step steps[STAGES];
	struct wda_cq *cq;
	struct wda_grid *grid = sleeping_grid(device, &cq);
	double begin, us;

	for (int i = 0; i < STAGES; i++)
		make_step(&steps[i], grid, &stages[i], &debouncer);
	for (int frame = 0; frame < WARM_UP_FRAMES; frame++)
		run_frame(cq, steps, frame);
	begin = now_us();
	for (int frame = 0; frame < FRAMES; frame++)
		run_frame(cq, steps, WARM_UP_FRAMES + frame);
	us = now_us() - begin;
	wda_grid_close(grid);
	return us;
}

double frame_rate(struct trial *trial)
{
	double us;

	prepare();
	us = trial->ours ? us_as_graph(trial->device) : us_from_host(trial->device);
	check_actions(trial->device);
	return FRAMES / us * 1e6;
}

/* As a camera does, this sends each frame when it is due, and its time counts from then. */
static int frames_in_time(struct pipeline *pipeline)
{
	const struct track *tracks = recording.tracks + WARM_UP_FRAMES;
	int pushed = 0, pulled = 0, in_time = 0;
	double begin = now_us();

	while (pulled < FRAMES) {
		double until_due = begin + pushed * PERIOD_US - now_us();
		bool can_push = pushed < FRAMES && pushed - pulled < CHANNEL_DEPTH;
		int timeout_ms = can_push ? (int)ceil(until_due / 1000) : TIMEOUT_MS;
		ssize_t result;

		if (can_push && until_due <= 0) {
			check(!wda_graph_push(pipeline->graph, pipeline->source, &tracks[pushed++],
					      sizeof(*tracks), TIMEOUT_MS));
		} else if (pushed == pulled) {
			usleep((useconds_t)ceil(until_due));
		} else {
			result = wda_graph_pull(pipeline->graph, pipeline->sink,
						&actions[WARM_UP_FRAMES + pulled], sizeof(*actions),
						timeout_ms);
			check(result >= 0 || (can_push && result == -ETIMEDOUT));
			if (result >= 0)
				in_time += now_us() <= begin + ++pulled * PERIOD_US;
		}
	}
	return in_time;
}

double share_in_time(struct trial *trial)
{
	enum wda_priority priority = trial->ours ? WDA_PRIORITY_REALTIME : WDA_PRIORITY_NORMAL;
	struct pipeline pipeline = { trial->device, WDA_OPEN_SLEEP, priority, &model };
	struct client competitors[COMPETITORS];
	int in_time;

	prepare();
	competitors_start(competitors, trial->device);
	start_warm(&pipeline);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	in_time = frames_in_time(&pipeline);
	MUST(!sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }));
	pipeline_destroy(&pipeline);
	competitors_stop(competitors);
	check_actions(trial->device);
	return (double)in_time / FRAMES;
}
