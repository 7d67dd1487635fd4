// SPDX-License-Identifier: MIT
/* Reads one file at a time through two buffers of fixed size. */
#include <fcntl.h>
#include <poll.h>

#include "tool.h"

static uint8_t buffers[2][BUFFER_SIZE] __attribute__((aligned(4096)));

/* "-" is standard input. */
bool input_open(struct input *input, const char *path, int flags)
{
	bool standard = !strcmp(path, "-");

	*input = (struct input){
		.name = standard ? "standard input" : path,
		.fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_NOCTTY | flags),
		.data = buffers[0],
		.ahead.data = buffers[0],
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

static bool has_read_ahead(const struct input *input)
{
	return input->ahead.len || input->ahead.at_end;
}

/* Returns whether input_fill() would return at once. */
bool input_is_ready(const struct input *input, int timeout_ms)
{
	return input->len || input->at_end || has_read_ahead(input) ||
	       is_readable(input->fd, timeout_ms);
}

/* Takes whatever is available now, so that a slow pipe's data is not delayed. */
static void read_some(struct input *input)
{
	typeof(input->ahead) *ahead = &input->ahead;

	do {
		ssize_t n = read(input->fd, ahead->data + ahead->len, BUFFER_SIZE - ahead->len);

		if (n > 0) {
			ahead->len += n;
		} else if (!n || (errno != EINTR && errno != EAGAIN)) {
			ahead->error = n ? errno : 0;
			ahead->at_end = true;
		} else {
			return;
		}
	} while (!ahead->at_end && ahead->len < BUFFER_SIZE && is_readable(input->fd, 0));
}

/* Prepares the next input_fill() without waiting. The present data stays where it is. */
void input_read_ahead(struct input *input)
{
	if (!input->at_end && !has_read_ahead(input) && is_readable(input->fd, 0))
		read_some(input);
}

/* Refills an empty buffer. Returns false after an error, which it reports. */
bool input_fill(struct input *input)
{
	if (input->len || input->at_end)
		return !input->failed;
	if (!has_read_ahead(input))
		read_some(input);
	while (!has_read_ahead(input)) {
		is_readable(input->fd, -1);
		read_some(input);
	}
	input->data = input->ahead.data;
	input->len = input->ahead.len;
	input->at_end = input->ahead.at_end;
	input->total += input->len;
	input->ahead.data = buffers[input->data == buffers[0]];
	input->ahead.len = 0;
	if (input->ahead.error) {
		report(FAILURE, "%s: %s", input->name, strerror(input->ahead.error));
		input->failed = true;
	}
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
