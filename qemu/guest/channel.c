// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends and receives the frames and FUSE messages that pass between the host and the guest. */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "channel.h"

#define HEADER	offsetof(struct frame, data)

/* The caller's descriptors may be non-blocking, and are not ours to change. */
static bool retry(int fd, short events)
{
	struct pollfd wait = { .fd = fd, .events = events };

	if (errno != EAGAIN)
		return errno == EINTR;
	poll(&wait, 1, -1);
	return true;
}

bool write_all(int fd, const void *data, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = write(fd, (const char *)data + done, len - done);

		if (n >= 0)
			done += n;
		else if (!retry(fd, POLLOUT))
			return false;
	}
	return true;
}

static ssize_t read_some(int fd, void *data, size_t len)
{
	ssize_t n;

	do
		n = read(fd, data, len);
	while (n < 0 && retry(fd, POLLIN));
	return n;
}

bool read_all(int fd, void *data, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = read_some(fd, (char *)data + done, len - done);

		if (n <= 0)
			return false;
		done += n;
	}
	return true;
}

bool frame_send(int fd, enum frame_type type, uint32_t value, const void *data, size_t len)
{
	uint32_t header[] = { type, value, len };

	return write_all(fd, header, sizeof(header)) && write_all(fd, data, len);
}

bool frame_receive(int fd, struct frame *frame)
{
	if (!read_all(fd, frame, HEADER) || frame->len > FRAME_MAX)
		return false;
	frame->data[frame->len] = '\0';
	return read_all(fd, frame->data, frame->len);
}

/* Sends what one read gives as FRAME_DATA. False at the end of the input. */
bool frame_forward(int from, int to, uint32_t value, struct frame *frame)
{
	ssize_t n = read_some(from, frame->data, FRAME_MAX);

	if (n <= 0)
		return false;
	frame->type = FRAME_DATA;
	frame->value = value;
	frame->len = n;
	return write_all(to, frame, HEADER + n);
}

/* Reads a FUSE request or reply of up to SHARE_MESSAGE_MAX. Either begins with its length. */
bool share_receive(int fd, void *message, size_t header_size)
{
	const uint32_t *len = message;

	return read_all(fd, message, header_size) && *len >= header_size &&
	       *len <= SHARE_MESSAGE_MAX &&
	       read_all(fd, (char *)message + header_size, *len - header_size);
}
