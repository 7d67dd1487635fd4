// SPDX-License-Identifier: MIT
/* Generates rests, circles and strokes, as a camera or a terminal's mouse would see them. */
#include <math.h>
#include <stdlib.h>

#include "recogniser.h"

#define REST_FRAMES	8
#define CIRCLE_FRAMES	12
#define LEAST_MOVE	0.07

/* One gesture. Lengths are fractions of the picture, and times are frames. */
struct motion {
	enum gesture gesture;
	double size;		/* a circle's radius, or the length of a stroke or a rest's drift */
	double duration;	/* of a stroke, or of one full circle */
	double angle;
	double squash;		/* a circle's width for its height */
	double bow;		/* a stroke's, for its length */
	double tremor;
	double cell;		/* what x is rounded to, and y to twice that */
};

static double between(unsigned short *rng, double low, double high)
{
	return low + (high - low) * erand48(rng);
}

static struct motion random_motion(unsigned short *rng, enum gesture gesture)
{
	struct motion motion = { gesture };

	motion.angle = between(rng, 0, 2 * M_PI);
	motion.squash = between(rng, 0.45, 1.3);
	motion.bow = between(rng, -0.08, 0.08);
	if (gesture == STOP) {
		motion.size = between(rng, 0, 0.025);
		motion.duration = TRACK_POINTS;
	} else if (gesture == MOVE) {
		motion.size = between(rng, 0.12, 0.7);
		motion.duration = between(rng, 4, 24);
	} else {
		motion.size = between(rng, 0.05, 0.3);
		motion.duration = between(rng, 12, 48);
	}
	if (nrand48(rng) % 2)
		motion.tremor = between(rng, 0, 0.003);
	else
		motion.cell = between(rng, 0.004, 0.016);
	return motion;
}

static int32_t observe(unsigned short *rng, double place, double tremor, double cell)
{
	place += between(rng, -tremor, tremor);
	return lround(FRAME * (cell > 0 ? cell * round(place / cell) : place));
}

static struct point position(unsigned short *rng, const struct motion *motion, int frame)
{
	double part = frame / motion->duration, x, y;
	struct point point;

	if (motion->gesture == STOP || motion->gesture == MOVE) {
		double along = (1 - cos(M_PI * fmin(fmax(part, 0), 1))) / 2;
		double across = motion->bow * sin(M_PI * along);

		x = along * cos(motion->angle) - across * sin(motion->angle);
		y = along * sin(motion->angle) + across * cos(motion->angle);
	} else {
		double turns = motion->gesture == CLOCKWISE ? part : -part;
		double angle = motion->angle + 2 * M_PI * turns;

		x = cos(angle) * motion->squash;
		y = sin(angle);
	}
	point.x = observe(rng, x * motion->size, motion->tremor, motion->cell);
	point.y = observe(rng, y * motion->size, motion->tremor, 2 * motion->cell);
	return point;
}

static bool has_moved(const struct track *track)
{
	struct point first = track->at[0], last = track->at[TRACK_POINTS - 1];

	return hypot(last.x - first.x, last.y - first.y) > LEAST_MOVE * FRAME;
}

/* A track for each frame, as in a recording. A stroke lasts until it has left the track. */
static void perform(unsigned short *rng, enum gesture gesture, struct examples *examples,
		    size_t count)
{
	struct motion motion = random_motion(rng, gesture);
	int frames = gesture == STOP ? REST_FRAMES : CIRCLE_FRAMES;
	struct track track = { 0 };

	if (gesture == MOVE)
		frames = (int)motion.duration + TRACK_POINTS;
	for (int frame = 1 - TRACK_POINTS; frame < frames && examples->count < count; frame++) {
		track_append(&track, position(rng, &motion, frame));
		if (frame >= 0 && (gesture != MOVE || has_moved(&track)))
			examples_add(examples, &track, gesture);
	}
}

struct examples generate(size_t count, unsigned short seed)
{
	static const enum gesture round[] = {
		STOP, CLOCKWISE, CLOCKWISE, CLOCKWISE, STOP, MOVE, STOP, COUNTER_CLOCKWISE,
		COUNTER_CLOCKWISE, STOP, MOVE,
	};
	unsigned short rng[3] = { seed, seed, seed };
	struct examples examples = { 0 };

	for (size_t i = 0; examples.count < count; i++)
		perform(rng, round[i % (sizeof(round) / sizeof(*round))], &examples, count);
	return examples;
}
