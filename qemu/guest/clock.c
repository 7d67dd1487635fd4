// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps the guest's clock in step with the host's, which sets the times of shared files. Otherwise
 * make and tar would see new files in the future: the emulated RTC drops fractions of a second,
 * the guest's timer drifts, and a debugger stops it.
 *
 * The guest sends a byte, and the host answers with its time in nanoseconds.
 */
#include <stdint.h>
#include <sys/timex.h>
#include <time.h>

#include "channel.h"

#define NS_PER_SECOND	1000000000

/* The fastest reply is the most accurate, and the first one is slow. */
#define SAMPLES	3

static int64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

void clock_serve(int port)
{
	char request;

	while (read_all(port, &request, 1)) {
		int64_t time = now(CLOCK_REALTIME);

		write_all(port, &time, sizeof(time));
	}
}

static bool advance(int64_t ns)
{
	struct timex change = {
		.modes = ADJ_SETOFFSET | ADJ_NANO,
		.time = { ns / NS_PER_SECOND, ns % NS_PER_SECOND },
	};

	return adjtimex(&change) >= 0;
}

/* This compares monotonic time, so a program that sets the guest's clock keeps its change. */
bool clock_catch_up(int port)
{
	static int64_t boot;

	if (!boot)
		boot = now(CLOCK_REALTIME) - now(CLOCK_MONOTONIC);
	for (int i = 0; i < SAMPLES; i++) {
		int64_t host, behind;

		if (!write_all(port, "?", 1) || !read_all(port, &host, sizeof(host)))
			return false;
		behind = host - boot - now(CLOCK_MONOTONIC);
		if (behind <= 0)
			continue;
		if (!advance(behind))
			return false;
		boot += behind;
	}
	return true;
}
