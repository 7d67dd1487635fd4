// SPDX-License-Identifier: MIT
/*
 * Grows a forest of extremely randomised trees, in which each question is the best of a few random
 * ones. That needs no sorting, and the mean of the trees puts each boundary in the middle of the
 * gap between two gestures.
 */
#include <err.h>
#include <stdlib.h>

#include "recogniser.h"

#define DRAWS		16
#define TREE_VOTES	(((1 << VOTE_BITS) - 1) / TREES)

struct sample {
	struct shape shape;
	enum gesture label;
};

struct grower {
	struct tree *tree;
	unsigned short rng[3];
};

static bool says_yes(struct question question, const struct sample *sample)
{
	return sample->shape.feature[question.feature] > question.threshold;
}

/* The threshold is between two samples' values, so that outliers do not pull it away. */
static struct question draw(struct grower *grower, const struct sample *samples, size_t count)
{
	int feature = nrand48(grower->rng) % FEATURES;
	int64_t a = samples[nrand48(grower->rng) % count].shape.feature[feature];
	int64_t b = samples[nrand48(grower->rng) % count].shape.feature[feature];

	return (struct question){ feature, (a + b) / 2 };
}

/* Higher where the Gini impurity of the two sides is lower. */
static double score(struct question question, const struct sample *samples, size_t count)
{
	size_t sides[2][GESTURES] = { 0 };
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sides[says_yes(question, &samples[i])][samples[i].label]++;
	for (int side = 0; side < 2; side++) {
		size_t total = 0, squares = 0;

		for (int gesture = 0; gesture < GESTURES; gesture++) {
			total += sides[side][gesture];
			squares += sides[side][gesture] * sides[side][gesture];
		}
		sum += total ? (double)squares / (double)total : 0;
	}
	return sum;
}

static struct question choose(struct grower *grower, const struct sample *samples, size_t count)
{
	struct question best = { 0 };
	double most = 0;

	for (int i = 0; i < DRAWS; i++) {
		struct question question = draw(grower, samples, count);
		double its_score = score(question, samples, count);

		if (its_score > most) {
			most = its_score;
			best = question;
		}
	}
	return best;
}

/* Puts those that say no first, and returns how many they are. */
static size_t divide(struct question question, struct sample *samples, size_t count)
{
	size_t noes = 0;

	for (size_t i = 0; i < count; i++) {
		struct sample sample = samples[i];

		if (!says_yes(question, &sample)) {
			samples[i] = samples[noes];
			samples[noes++] = sample;
		}
	}
	return noes;
}

static uint64_t votes_of(const struct sample *samples, size_t count)
{
	uint64_t tally[GESTURES] = { 0 }, votes = 0;

	for (size_t i = 0; i < count; i++)
		tally[samples[i].label]++;
	for (int gesture = 0; gesture < GESTURES; gesture++)
		votes |= (tally[gesture] * TREE_VOTES / count) << (gesture * VOTE_BITS);
	return votes;
}

/* A node that no sample reaches votes as its parent would. */
static void grow(struct grower *grower, size_t node, struct sample *samples, size_t count,
		 uint64_t votes)
{
	struct question question = { 0 };
	size_t noes = 0;

	if (count)
		votes = votes_of(samples, count);
	if (node >= LEAVES) {
		grower->tree->votes[node - LEAVES] = votes;
		return;
	}
	if (count) {
		question = choose(grower, samples, count);
		noes = divide(question, samples, count);
	}
	grower->tree->nodes[node] = question;
	grow(grower, 2 * node, samples, noes, votes);
	grow(grower, 2 * node + 1, samples + noes, count - noes, votes);
}

/* Each example also teaches its mirror image, so both ways round are learnt alike. */
static struct sample mirrored(struct sample sample)
{
	for (int feature = AREA; feature < FEATURES; feature++)
		sample.shape.feature[feature] *= -1;
	if (sample.label == CLOCKWISE || sample.label == COUNTER_CLOCKWISE)
		sample.label = sample.label == CLOCKWISE ? COUNTER_CLOCKWISE : CLOCKWISE;
	return sample;
}

/* The features for training come from the same stages that compute them for classifying. */
void learn(struct model *model, const char *device, const struct examples *examples)
{
	struct sample *samples = resize(NULL, 2 * examples->count, sizeof(*samples));
	struct shape *shapes = resize(NULL, examples->count, sizeof(*shapes));
	struct pipeline pipeline = { .device = device };
	struct grower grower = { .rng = { 1, 2, 3 } };

	if (pipeline_start(&pipeline) ||
	    pipeline_run(&pipeline, examples->tracks, examples->count, shapes, NULL))
		errx(1, "%s", wda_last_error());
	pipeline_destroy(&pipeline);

	for (size_t i = 0; i < examples->count; i++) {
		samples[2 * i] = (struct sample){ shapes[i], examples->labels[i] };
		samples[2 * i + 1] = mirrored(samples[2 * i]);
	}
	for (int i = 0; i < TREES; i++) {
		grower.tree = &model->trees[i];
		grow(&grower, 1, samples, 2 * examples->count, 0);
	}
	free(shapes);
	free(samples);
}
