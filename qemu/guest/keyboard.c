// SPDX-License-Identifier: GPL-2.0-or-later
/* Forwards what is typed at the host's terminal, and watches for the key that quits wd-vm. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "channel.h"

/* Ctrl-]. Editors use it too, so it takes several presses in a short time. */
#define LEAVE_KEY	0x1d
#define LEAVE_PRESSES	3
#define LEAVE_MS	2000

#define READ_MAX	4096

/* Frames that the guest has not taken yet. A hung guest must not stop our reading. */
struct backlog {
	char *data;
	size_t len;
};

static bool asks_to_leave(const char *keys, size_t len)
{
	static long long pressed_at[LEAVE_PRESSES];
	static unsigned int presses;
	struct timespec now;
	long long ms;

	clock_gettime(CLOCK_MONOTONIC, &now);
	ms = now.tv_sec * 1000LL + now.tv_nsec / 1000000;
	for (size_t i = 0; i < len; i++) {
		if (keys[i] != LEAVE_KEY) {
			presses = 0;
			continue;
		}
		pressed_at[presses++ % LEAVE_PRESSES] = ms;
		if (presses >= LEAVE_PRESSES &&
		    ms - pressed_at[presses % LEAVE_PRESSES] <= LEAVE_MS)
			return true;
	}
	return false;
}

static bool backlog_add(struct backlog *backlog, const char *keys, size_t len)
{
	uint32_t header[] = { FRAME_DATA, STDIN_FILENO, len };
	char *data = realloc(backlog->data, backlog->len + sizeof(header) + len);

	if (!data)
		return false;
	memcpy(data + backlog->len, header, sizeof(header));
	memcpy(data + backlog->len + sizeof(header), keys, len);
	backlog->data = data;
	backlog->len += sizeof(header) + len;
	return true;
}

static bool backlog_send(struct backlog *backlog, int to)
{
	ssize_t sent = send(to, backlog->data, backlog->len, MSG_DONTWAIT);

	if (sent < 0)
		return errno == EAGAIN;
	backlog->len -= sent;
	memmove(backlog->data, backlog->data + sent, backlog->len);
	return true;
}

bool keyboard_forward(int to)
{
	struct backlog backlog = { 0 };
	char keys[READ_MAX];
	bool leave = false;

	for (;;) {
		struct pollfd watch[] = {
			{ STDIN_FILENO, POLLIN }, { backlog.len ? to : -1, POLLOUT }
		};
		ssize_t len;

		poll(watch, 2, -1);
		if (watch[1].revents && backlog.len && !backlog_send(&backlog, to))
			break;
		if (!watch[0].revents)
			continue;
		len = read(STDIN_FILENO, keys, sizeof(keys));
		if (len < 0 && (errno == EAGAIN || errno == EINTR))
			continue;
		leave = len > 0 && asks_to_leave(keys, len);
		if (leave || len <= 0 || !backlog_add(&backlog, keys, len))
			break;
	}
	if (!leave)
		write_all(to, backlog.data, backlog.len);
	free(backlog.data);
	return leave;
}
