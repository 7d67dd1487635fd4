// SPDX-License-Identifier: MIT
/* Reads one file at a time through a buffer of fixed size. */
#include <fcntl.h>
#include <poll.h>

#include "tool.h"

static uint8_t buffer[BUFFER_SIZE] __attribute__((aligned(4096)));

/* "-" is standard input. */
bool input_open(struct input *input, const char *path, int flags)
{
	bool standard = !strcmp(path, "-");

	*input = (struct input){
		.name = standard ? "standard input" : path,
		.fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_NOCTTY | flags),
		.data = buffer,
	};
	if (input->fd >= 0 && !fstat(input->fd, &input->stat)) {
		progress_begin();
		return true;
	}
	if (errno == ELOOP && flags & O_NOFOLLOW)
		report(FAILURE, "%s: is a symbolic link (-f follows it)", path);
	else
		report(FAILURE, "%s: %s", input->name, strerror(errno));
	input_close(input);
	return false;
}

static bool is_readable(int fd, int timeout_ms)
{
	struct pollfd wait = { .fd = fd, .events = POLLIN };

	return poll(&wait, 1, timeout_ms) > 0;
}

/*
 * Refills an empty buffer with whatever is available now, so that a slow pipe's data is not
 * delayed. Returns false after an error, which it reports.
 */
bool input_fill(struct input *input)
{
	if (input->len || input->at_end)
		return !input->failed;
	input->data = buffer;
	do {
		ssize_t n = read(input->fd, buffer + input->len, sizeof(buffer) - input->len);

		if (n < 0 && (errno == EINTR || errno == EAGAIN)) {
			is_readable(input->fd, -1);
			continue;
		}
		if (n < 0) {
			report(FAILURE, "%s: %s", input->name, strerror(errno));
			input->failed = true;
		}
		if (n <= 0) {
			input->at_end = true;
			break;
		}
		input->len += n;
		input->total += n;
	} while (!input->len || (input->len < sizeof(buffer) && is_readable(input->fd, 0)));
	if (input->len)
		progress_show(input);
	return !input->failed;
}

void input_skip(struct input *input, size_t len)
{
	input->data += len;
	input->len -= len;
}

/* Returns EOF at the end, and after an error. */
int input_byte(struct input *input)
{
	if (!input_fill(input) || !input->len)
		return EOF;
	input->len--;
	return *input->data++;
}

void input_close(struct input *input)
{
	progress_clear();
	if (input->fd > STDIN_FILENO)
		close(input->fd);
}
