// SPDX-License-Identifier: MIT
/* Implements the four kernels. They use only integers, which are much faster on the devices. */
#include <stdlib.h>
#include <sys/param.h>

#include "recogniser.h"

#define WHOLE		1024	/* of a ratio */
#define BEND_STRIDE	3	/* a single step is too short to have a direction */

/* A circle looks like a move as it begins and as it ends, so a move must last longer. */
#define SETTLE_FRAMES	4
#define MOVE_FRAMES	11

static int32_t median(int32_t a, int32_t b, int32_t c)
{
	return MAX(MIN(a, b), MIN(MAX(a, b), c));
}

/* Takes out single points at which the tracker has jumped. */
static WD_KERNEL int filter(struct wda_item *items, void *unused)
{
	const struct track *raw = items[IN].data;
	struct track *clean = items[OUT].data;

	*clean = *raw;
	for (int i = 1; i < TRACK_POINTS - 1; i++) {
		clean->at[i].x = median(raw->at[i - 1].x, raw->at[i].x, raw->at[i + 1].x);
		clean->at[i].y = median(raw->at[i - 1].y, raw->at[i].y, raw->at[i + 1].y);
	}
	return 0;
}

static struct point step(const struct track *track, int from, int to)
{
	return (struct point){ track->at[to].x - track->at[from].x,
			       track->at[to].y - track->at[from].y };
}

/* To within 7%, with no square root. */
static int64_t norm(struct point a)
{
	int32_t x = abs(a.x), y = abs(a.y);

	return MAX(x, y) + MIN(x, y) * 3 / 8;
}

static int64_t cross(struct point a, struct point b)
{
	return (int64_t)a.x * b.y - (int64_t)a.y * b.x;
}

/* The mean sine of the angles at which it turns, in which long steps count for more. */
static int32_t bend(const struct track *track)
{
	int64_t turned = 0, most = 1;

	for (int i = BEND_STRIDE; i + BEND_STRIDE < TRACK_POINTS; i += BEND_STRIDE) {
		struct point before = step(track, i - BEND_STRIDE, i);
		struct point after = step(track, i, i + BEND_STRIDE);

		turned += cross(before, after);
		most += norm(before) * norm(after);
	}
	return WHOLE * turned / most;
}

static WD_KERNEL int features(struct wda_item *items, void *unused)
{
	const struct track *track = items[IN].data;
	struct point whole = step(track, 0, TRACK_POINTS - 1);
	struct shape *shape = items[OUT].data;
	int64_t length = 1, twice_area = 0;

	for (int i = 1; i < TRACK_POINTS; i++) {
		length += norm(step(track, i - 1, i));
		twice_area += cross(step(track, 0, i - 1), step(track, 0, i));
	}
	shape->feature[LENGTH] = length;
	shape->feature[REACH] = norm(whole);
	shape->feature[STRAIGHTNESS] = WHOLE * norm(whole) / length;
	shape->feature[AREA] = twice_area / WHOLE;
	shape->feature[ROUNDNESS] = WHOLE * twice_area / (length * length);
	shape->feature[BEND] = bend(track);
	shape->heading = (abs(whole.x) > abs(whole.y) ? whole.x : whole.y) < 0 ? -1 : 1;
	return 0;
}

static uint64_t ask(const struct tree *tree, const struct shape *shape)
{
	size_t node = 1;

	for (int level = 0; level < TREE_DEPTH; level++) {
		const struct question *question = &tree->nodes[node];

		node = 2 * node + (shape->feature[question->feature] > question->threshold);
	}
	return tree->votes[node - LEAVES];
}

static WD_KERNEL int classify(struct wda_item *items, void *unused)
{
	const struct model *model = items[MODEL].data;
	const struct shape *shape = items[IN].data;
	struct guess *guess = items[OUT].data;
	uint64_t votes = 0, most = 0;

	for (int i = 0; i < TREES; i++)
		votes += ask(&model->trees[i], shape);
	*guess = (struct guess){ STOP, shape->heading };
	for (int gesture = 0; gesture < GESTURES; gesture++, votes >>= VOTE_BITS) {
		if (votes % (1 << VOTE_BITS) > most) {
			most = votes % (1 << VOTE_BITS);
			guess->gesture = gesture;
		}
	}
	return 0;
}

/* A circle turns the dial for as long as it goes on, and a move flips the page once. */
static WD_KERNEL int debounce(struct wda_item *items, void *debouncer)
{
	static const int32_t turns[GESTURES] = { [CLOCKWISE] = 1, [COUNTER_CLOCKWISE] = -1 };
	const struct guess *guess = items[IN].data;
	struct action *action = items[OUT].data;
	struct debouncer *state = debouncer;

	*action = (struct action){ 0 };
	if (guess->gesture != state->candidate) {
		state->candidate = guess->gesture;
		state->frames = 0;
	}
	if (state->candidate != state->settled &&
	    ++state->frames == (state->candidate == MOVE ? MOVE_FRAMES : SETTLE_FRAMES)) {
		state->settled = state->candidate;
		action->flip = state->settled == MOVE ? guess->heading : 0;
	}
	action->gesture = state->settled;
	if (guess->gesture == state->settled)
		action->turn = turns[state->settled];
	return 0;
}

#define PORT(name, kind, type)	{ name, WDA_PORT_##kind, sizeof(struct type), #type }

const struct stage stages[STAGES] = {
	{ "filter", filter, 2, { PORT("in", INPUT, track), PORT("out", OUTPUT, track) } },
	{ "features", features, 2, { PORT("in", INPUT, track), PORT("out", OUTPUT, shape) } },
	{ "classify", classify, 3, { PORT("in", INPUT, shape), PORT("out", OUTPUT, guess),
				     PORT("model", CONSTANT, model) } },
	{ "debounce", debounce, 2, { PORT("in", INPUT, guess), PORT("out", OUTPUT, action) } },
};
