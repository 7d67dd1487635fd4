// SPDX-License-Identifier: MIT
/* Prints how well the guesses for single rows match their labels. */
#include <stdlib.h>

#include "tool.h"

static int column_width(enum gesture gesture)
{
	return (int)strlen(gesture_names[gesture]) + 4;
}

void report(struct pipeline *pipeline, const struct examples *examples)
{
	struct action *actions = resize(NULL, examples->count, sizeof(*actions));
	struct guess *guesses = resize(NULL, examples->count, sizeof(*guesses));
	size_t confusion[GESTURES][GESTURES] = { 0 }, right = 0;

	if (pipeline_start(pipeline) ||
	    pipeline_run(pipeline, examples->tracks, examples->count, actions, guesses))
		fail("%s", wda_last_error());
	for (size_t i = 0; i < examples->count; i++)
		confusion[examples->labels[i]][guesses[i].gesture]++;

	printf("classified %zu rows on %s\n\n%-17s", examples->count,
	       wda_graph_device(pipeline->graph), "label \\ guess");
	for (int guess = 0; guess < GESTURES; guess++)
		printf("%*s", column_width(guess), gesture_names[guess]);
	for (int label = 0; label < GESTURES; label++) {
		printf("\n%-17s", gesture_names[label]);
		for (int guess = 0; guess < GESTURES; guess++)
			printf("%*zu", column_width(guess), confusion[label][guess]);
		right += confusion[label][label];
	}
	printf("\n\naccuracy %.3f\n", (double)right / (double)examples->count);
	free(guesses);
	free(actions);
}
