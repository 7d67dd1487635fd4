// SPDX-License-Identifier: MIT
/* Floating-point workloads in plain C. Each takes about 1 ms natively. */
#include <math.h>

#include "workloads.h"

static double between_signs(uint32_t *state)
{
	return next_random(state) / 524288.0 - 1;
}

/* All of its bits must be the same on the device. */
static void *checksum(double value)
{
	union {
		double value;
		void *bits;
	} both = { value };

	return both.bits;
}

#define BODIES	32

struct body {
	double place[3];
	double speed[3];
	double mass;
};

static void attract(struct body *a, struct body *b)
{
	double apart[3], square = 0.01, pull;

	for (int axis = 0; axis < 3; axis++) {
		apart[axis] = a->place[axis] - b->place[axis];
		square += apart[axis] * apart[axis];
	}
	pull = 0.001 / (square * sqrt(square));
	for (int axis = 0; axis < 3; axis++) {
		a->speed[axis] -= apart[axis] * b->mass * pull;
		b->speed[axis] += apart[axis] * a->mass * pull;
	}
}

/* Bodies under gravity: doubles, with divisions and square roots. */
static WD_KERNEL void *gravity_workload(void *seed)
{
	uint32_t state = (uintptr_t)seed;
	struct body bodies[BODIES];
	double sum = 0;

	for (int i = 0; i < BODIES; i++) {
		bodies[i] = (struct body){ .mass = between_signs(&state) + 2 };
		for (int axis = 0; axis < 3; axis++)
			bodies[i].place[axis] = between_signs(&state);
	}
	for (int step = 0; step < 300; step++) {
		for (int i = 0; i < BODIES; i++)
			for (int j = 0; j < i; j++)
				attract(&bodies[i], &bodies[j]);
		for (int i = 0; i < BODIES; i++)
			for (int axis = 0; axis < 3; axis++)
				bodies[i].place[axis] += 0.001 * bodies[i].speed[axis];
	}
	for (int i = 0; i < BODIES; i++)
		sum += bodies[i].place[i % 3];
	return checksum(sum);
}

#define WIDTH	128

/* Layers of a neural network: singles, as a matrix times a vector, a ReLU and a norm. */
static WD_KERNEL void *network_workload(void *seed)
{
	static float weights[WIDTH][WIDTH];
	uint32_t state = (uintptr_t)seed;
	float in[WIDTH], out[WIDTH];
	double sum = 0;

	for (int i = 0; i < WIDTH; i++) {
		in[i] = (float)between_signs(&state);
		for (int j = 0; j < WIDTH; j++)
			weights[i][j] = (float)between_signs(&state);
	}
	for (int layer = 0; layer < 80; layer++) {
		float square = 0.000001F;

		for (int i = 0; i < WIDTH; i++) {
			float dot = 0;

			for (int j = 0; j < WIDTH; j++)
				dot += weights[i][j] * in[j];
			out[i] = dot > 0 ? dot : 0;
			square += out[i] * out[i];
		}
		for (int i = 0; i < WIDTH; i++)
			in[i] = out[i] / sqrtf(square);
		sum += square;
	}
	return checksum(sum);
}

#define POINTS	1024

struct complex_number {
	double re, im;
};

static struct complex_number times(struct complex_number a, struct complex_number b)
{
	return (struct complex_number){ a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re };
}

/* Leaves its result in the order of reversed bits. */
static void transform(struct complex_number *points, const struct complex_number *roots)
{
	for (int half = POINTS / 2, stride = 1; half; half /= 2, stride *= 2) {
		for (int start = 0; start < POINTS; start += 2 * half) {
			for (long i = 0; i < half; i++) {
				struct complex_number *a = &points[start + i], *b = a + half;
				struct complex_number difference = { a->re - b->re, a->im - b->im };

				a->re += b->re;
				a->im += b->im;
				*b = times(difference, roots[i * stride]);
			}
		}
	}
}

/* Fast Fourier transforms: doubles, with a load or a store for most operations. */
static WD_KERNEL void *fourier_workload(void *seed)
{
	static const struct complex_number step = { 0.9999811752826011, -0.006135884649154475 };
	static struct complex_number points[POINTS], roots[POINTS / 2];
	uint32_t state = (uintptr_t)seed;
	double sum = 0;

	roots[0] = (struct complex_number){ 1, 0 };
	for (int i = 1; i < POINTS / 2; i++)
		roots[i] = times(roots[i - 1], step);
	for (int round = 0; round < 80; round++) {
		for (int i = 0; i < POINTS; i++)
			points[i] = (struct complex_number){ between_signs(&state), 0 };
		transform(points, roots);
		sum += points[round].re + points[round].im;
	}
	return checksum(sum);
}

const struct workloads THIS_BUILD(float) = {
	{ gravity_workload, network_workload, fourier_workload },
};
