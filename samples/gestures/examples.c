// SPDX-License-Identifier: MIT
/* Keeps lists of labelled tracks. */
#include <err.h>
#include <stdlib.h>

#include "recogniser.h"

const char *const gesture_names[GESTURES] = { "stop", "clockwise", "counter-clockwise", "move" };

void *resize(void *array, size_t count, size_t size)
{
	array = reallocarray(array, count ?: 1, size);
	if (!array)
		errx(1, "out of memory");
	return array;
}

void examples_add(struct examples *examples, const struct track *track, enum gesture label)
{
	size_t count = examples->count++;

	/* The arrays are full at each power of two. */
	if (!(count & (count - 1))) {
		examples->tracks = resize(examples->tracks, 2 * count, sizeof(*track));
		examples->labels = resize(examples->labels, 2 * count, sizeof(label));
	}
	examples->tracks[count] = *track;
	examples->labels[count] = label;
}

void examples_free(struct examples *examples)
{
	free(examples->tracks);
	free(examples->labels);
}

/* Appends a point, and drops the oldest. */
void track_append(struct track *track, struct point point)
{
	memmove(track->at, track->at + 1, sizeof(track->at) - sizeof(point));
	track->at[TRACK_POINTS - 1] = point;
}
