/* SPDX-License-Identifier: MIT */
/* Declares the recogniser, without its files and terminal. See Documentation/user/gestures.md. */
#ifndef RECOGNISER_H
#define RECOGNISER_H

#include <stdbool.h>
#include <wda.h>

#define TRACK_POINTS	16
#define FRAME		16384	/* the width and the height of the camera's picture */
#define MAX_FRAMES_OUT	2	/* no coordinate is further from 0, so the stages cannot overflow */

#define TREES		12
#define TREE_DEPTH	5
#define LEAVES		(1 << TREE_DEPTH)
#define VOTE_BITS	16

enum gesture { STOP, CLOCKWISE, COUNTER_CLOCKWISE, MOVE, GESTURES };

enum feature {
	LENGTH,		/* of the path */
	REACH,		/* from its first point to its last */
	STRAIGHTNESS,	/* the reach for its length */
	/* The rest are positive for clockwise, and change their sign in a mirror. */
	AREA,
	ROUNDNESS,	/* the area for its length */
	BEND,		/* how steadily it turns one way */
	FEATURES,
};

/* What goes through the channels, in this order. Y grows downwards. */

struct point {
	int32_t x, y;
};

struct track {
	struct point at[TRACK_POINTS];
};

struct shape {
	int32_t feature[FEATURES];
	int32_t heading;	/* 1 for right or down, -1 for left or up */
};

struct guess {
	int32_t gesture;
	int32_t heading;
};

struct action {
	int32_t gesture;
	int32_t turn;		/* of the dial */
	int32_t flip;		/* of the page */
};

/* Node n's children are 2n and 2n + 1, from the root at 1. */
struct tree {
	struct question {
		int32_t feature;
		int32_t threshold;
	} nodes[LEAVES];
	uint64_t votes[LEAVES];	/* VOTE_BITS for each gesture, so that one addition counts all */
};

struct model {
	struct tree trees[TREES];
};

/* The only memory that a stage has from frame to frame. It starts as zeros. */
struct debouncer {
	int32_t settled;
	int32_t candidate;
	int32_t frames;		/* for which the candidate has lasted */
};

struct examples {
	struct track *tracks;
	enum gesture *labels;
	size_t count;
};

/* stages.c */
enum { FILTER, MEASURE, CLASSIFY, DEBOUNCE, STAGES };
enum { IN, OUT, MODEL };

struct stage {
	const char *name;
	int (*function)(struct wda_item *items, void *debouncer);
	unsigned int port_count;
	struct wda_port ports[3];
};

extern const struct stage stages[STAGES];

/* pipeline.c: a failure gives a negative errno, and wda_last_error() says why */
#define CHANNEL_DEPTH	64

struct pipeline {
	const char *device;
	unsigned int flags;		/* for wda_graph_create() */
	enum wda_priority priority;
	const struct model *model;	/* with none, it ends after the features */
	bool with_guesses;		/* a second sink, before debouncing */

	struct wda_graph *graph;
	int source, sink, guess_sink;
	struct debouncer debouncer;
};

int pipeline_build(struct pipeline *pipeline);
int pipeline_start(struct pipeline *pipeline);
void pipeline_destroy(struct pipeline *pipeline);

/* @results gets an action for each track, or with no model a shape. */
int pipeline_run(struct pipeline *pipeline, const struct track *tracks, size_t count, void *results,
		 struct guess *guesses);

/* learn.c */
void learn(struct model *model, const char *device, const struct examples *examples);

/* examples.c */
extern const char *const gesture_names[GESTURES];

void *resize(void *array, size_t count, size_t size);
void examples_add(struct examples *examples, const struct track *track, enum gesture label);
void examples_free(struct examples *examples);
void track_append(struct track *track, struct point point);

/* generate.c: the same seed gives the same examples */
#define TRAINING_SEED	1
#define TRAINING_COUNT	1500
#define TRIAL_SEED	2

struct examples generate(size_t count, unsigned short seed);

#endif /* RECOGNISER_H */
