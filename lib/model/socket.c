// SPDX-License-Identifier: MIT
/* Sends and receives messages on the socket to QEMU, and handles its closing. */
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>

#include "internal.h"

static int ended(const struct wd_model *model)
{
	return wd_fail(model->error, "%s", model->reason);
}

/* Every later call fails in the same way. */
int model_end(struct wd_model *model, int error, const char *reason)
{
	model->error = error;
	snprintf(model->reason, sizeof(model->reason), "%s", reason);
	shutdown(model->fd, SHUT_RDWR);
	return ended(model);
}

static int take(struct wd_model *model)
{
	struct iovec parts[] = {
		{ &model->header, sizeof(model->header) },
		{ model->data, sizeof(model->data) },
	};
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
	char reason[sizeof(model->reason)];
	ssize_t size;

	/* If QEMU closed with messages unread, ECONNRESET comes once, before its last message. */
	do
		size = recvmsg(model->fd, &message, MSG_DONTWAIT);
	while (size < 0 && errno == ECONNRESET);
	if (size < 0 && errno == EAGAIN)
		return 0;
	if (size <= 0)
		return model_end(model, EPIPE, "QEMU has gone");
	if ((size_t)size < sizeof(model->header) || message.msg_flags & MSG_TRUNC)
		return model_end(model, EPROTO, "QEMU sent a message of an invalid size");
	model->data_size = size - sizeof(model->header);
	if (model->header.type != WD_WIRE_REFUSED)
		return 1;
	snprintf(reason, sizeof(reason), "QEMU gave up: the model %.*s",
		 model->data_size < 200 ? (int)model->data_size : 200, model->data);
	return model_end(model, EPROTO, reason);
}

/* Returns 1 with a message in @model, 0 with none, or a negative errno. */
int model_receive(struct wd_model *model, int timeout_ms)
{
	struct pollfd wait = { .fd = model->fd, .events = POLLIN };

	if (model->error)
		return ended(model);
	if (timeout_ms && poll(&wait, 1, timeout_ms) <= 0)
		return 0;
	return take(model);
}

int model_send(struct wd_model *model, const struct wd_wire_header *header, const void *data,
	       size_t size)
{
	struct iovec parts[] = { { (void *)header, sizeof(*header) }, { (void *)data, size } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = 2 };
	int result;

	if (model->error)
		return ended(model);
	while (sendmsg(model->fd, &message, MSG_NOSIGNAL) < 0) {
		if (errno == EINTR)
			continue;
		/* QEMU may have said why. */
		while ((result = take(model)) > 0)
			;
		return result ?: model_end(model, EPIPE, "QEMU cannot be reached");
	}
	return 0;
}
