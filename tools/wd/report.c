// SPDX-License-Identifier: MIT
/* Prints messages on standard error, and a progress line if that is a terminal. */
#include <stdarg.h>
#include <time.h>

#include "tool.h"

#define PROGRESS_SECONDS	0.2
#define MIB			(1024.0 * 1024.0)

static double began, shown;
static bool disabled, enabled, visible;

double seconds_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void progress_disable(void)
{
	disabled = true;
}

void progress_begin(void)
{
	enabled = !disabled && isatty(STDERR_FILENO);
	began = seconds_now();
	shown = began;
}

void progress_show(const struct input *input)
{
	double done = (double)input->total;
	char share[16] = "";

	if (!enabled || seconds_now() - shown < PROGRESS_SECONDS)
		return;
	shown = seconds_now();
	if (S_ISREG(input->stat.st_mode) && (uint64_t)input->stat.st_size >= input->total)
		snprintf(share, sizeof(share), "%3.0f%%  ",
			 100 * done / (double)input->stat.st_size);
	fprintf(stderr, "\r\033[K%.36s  %s%.0f MiB  %.1f MiB/s", input->name, share, done / MIB,
		done / MIB / (shown - began));
	visible = true;
}

void progress_clear(void)
{
	if (visible)
		fputs("\r\033[K", stderr);
	visible = false;
}

enum outcome report(enum outcome outcome, const char *format, ...)
{
	char text[8192];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	progress_clear();
	fprintf(stderr, "wd: %s\n", text);
	return outcome;
}
