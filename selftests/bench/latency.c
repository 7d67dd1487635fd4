// SPDX-License-Identifier: MIT
/* An empty job's round trip, one at a time. */
#include <err.h>

#include "bench.h"

#define BETWEEN_CLOCKS	100

static void our_job(void *queue)
{
	if (wda_nop(queue))
		errx(1, "%s", wda_last_error());
}

static void classic_job(void *unused)
{
	classic_copy(NULL, NULL, 0);
}

double wda_round_trip(struct wda_queue *queue)
{
	return mean_us(our_job, queue, BETWEEN_CLOCKS);
}

double classic_round_trip(void)
{
	return mean_us(classic_job, NULL, BETWEEN_CLOCKS);
}
