// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends and receives the model's messages. A send never waits, as the model may be sending too. */
#include "remote.h"

#include <poll.h>

#include "qemu/error-report.h"
#include "qemu/main-loop.h"

#define MAX_UNSENT	(16 * WD_MODEL_PORTS)

static void receive(void *opaque)
{
	struct remote *remote = opaque;
	struct remote_message *message = &remote->received;
	size_t room = offsetof(struct remote_message, data_size);
	ssize_t size = recv(remote->fd, message, room, MSG_DONTWAIT | MSG_TRUNC);

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	if (size <= 0) {
		remote_fail(remote, "has gone");
	} else if (size < sizeof(message->header) || size > room) {
		remote_fail(remote, "sent a message of %zd bytes, and not of %zu to %zu", size,
			    sizeof(message->header), room);
	} else {
		message->data_size = size - sizeof(message->header);
		remote_handle(remote, message);
	}
}

/* After an error, receive() reads the model's remaining messages, and then the end of file. */
static void flush(void *opaque)
{
	struct remote *remote = opaque;
	GByteArray *packet;

	while ((packet = g_queue_peek_head(&remote->unsent))) {
		if (send(remote->fd, packet->data, packet->len, MSG_DONTWAIT | MSG_NOSIGNAL) < 0) {
			if (errno == EAGAIN || errno == EINTR)
				break;
			shutdown(remote->fd, SHUT_RD);
		}
		g_byte_array_unref(g_queue_pop_head(&remote->unsent));
	}
	if (remote->watching_output != !!packet)
		qemu_set_fd_handler(remote->fd, receive, packet ? flush : NULL, remote);
	remote->watching_output = packet;
}

void remote_send(struct remote *remote, const struct wd_wire_header *header, const void *data,
		 size_t size)
{
	GByteArray *packet;

	if (remote->fd < 0)
		return;
	packet = g_byte_array_sized_new(sizeof(*header) + size);
	g_byte_array_append(packet, (const void *)header, sizeof(*header));
	if (size)
		g_byte_array_append(packet, data, size);
	g_queue_push_tail(&remote->unsent, packet);
	flush(remote);
	if (remote->unsent.length > MAX_UNSENT && !remote->failure)
		remote_fail(remote, "left more than %d messages unread", MAX_UNSENT);
}

void remote_link_open(struct remote *remote, int fd)
{
	remote->fd = fd;
	qemu_set_fd_handler(fd, receive, NULL, remote);
}

void remote_link_close(struct remote *remote)
{
	if (remote->fd < 0)
		return;
	remote_ports_cancel(remote);
	qemu_set_fd_handler(remote->fd, NULL, NULL, NULL);
	close(remote->fd);
	remote->fd = -1;
	while (remote->unsent.length)
		g_byte_array_unref(g_queue_pop_head(&remote->unsent));
}

/* The text must complete a sentence that begins with "the model". */
void remote_fail(struct remote *remote, const char *format, ...)
{
	const struct wd_wire_header refused = { .type = WD_WIRE_REFUSED };
	va_list args;

	va_start(args, format);
	remote->failure = g_strdup_vprintf(format, args);
	va_end(args);
	if (remote->realized)
		error_report("%s: the device has failed: its model %s",
			     remote->program ?: remote->socket, remote->failure);
	remote_send(remote, &refused, remote->failure, strlen(remote->failure));
	remote_link_close(remote);
}

static const char *describe(uint16_t awaited)
{
	switch (awaited) {
	case WD_WIRE_HELLO:
		return "say hello";
	case WD_WIRE_RESET:
		return "answer a reset";
	default:
		return "answer a register access";
	}
}

/* Serves the model until it has said hello, or answered a call of @type, or failed. */
void remote_wait(struct remote *remote, uint16_t type)
{
	int64_t deadline = qemu_clock_get_ms(QEMU_CLOCK_REALTIME) + remote->timeout_ms;

	remote->awaited = type;
	while (remote->awaited && remote->fd >= 0) {
		int64_t left = deadline - qemu_clock_get_ms(QEMU_CLOCK_REALTIME);
		struct pollfd wait = { remote->fd, POLLIN | (remote->unsent.length ? POLLOUT : 0) };

		poll(&wait, 1, remote->timeout_ms ? CLAMP(left, 0, INT_MAX) : -1);
		flush(remote);
		receive(remote);
		if (remote->awaited && remote->fd >= 0 && remote->timeout_ms && left <= 0)
			remote_fail(remote, "did not %s within %u ms (see timeout-ms)",
				    describe(type), remote->timeout_ms);
	}
	remote->awaited = 0;
}

/* Gives the model's answer, or all ones if it has failed. */
uint64_t remote_call(struct remote *remote, struct wd_wire_header *header)
{
	header->tag = ++remote->calls;
	remote_send(remote, header, NULL, 0);
	remote_wait(remote, header->type);
	return remote->fd < 0 ? UINT64_MAX : remote->answer;
}
