// SPDX-License-Identifier: MIT
/* Connects a model to QEMU, and does the handshake. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "internal.h"

#define FIRST_INFO_SIZE	(offsetof(struct wd_model_info, data) + sizeof(void *))
#define MAX_INFO_SIZE	4096

static int inherit(void)
{
	const char *text = getenv(WD_WIRE_FD_VARIABLE) ?: "";
	socklen_t size = sizeof(int);
	char *end;
	long fd = strtol(text, &end, 10);
	int type;

	if (end == text || *end || fd < 0 || fd > INT_MAX ||
	    getsockopt((int)fd, SOL_SOCKET, SO_TYPE, &type, &size) || type != SOCK_SEQPACKET)
		return wd_fail(ENOTCONN, "QEMU did not start this model (use wd-vm --model)");
	fcntl((int)fd, F_SETFD, FD_CLOEXEC);
	return (int)fd;
}

static int accept_one(int listener, const char *path)
{
	int fd = listen(listener, 1);

	if (!fd)
		fd = TEMP_FAILURE_RETRY(accept4(listener, NULL, NULL, SOCK_CLOEXEC));
	if (fd < 0)
		fd = wd_fail(errno, "cannot listen at %s: %m", path);
	unlink(path);
	return fd;
}

static int listen_at(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int listener, fd;

	if (!*path || strlen(path) >= sizeof(address.sun_path))
		return wd_fail(*path ? ENAMETOOLONG : EINVAL,
			       "a socket's path must have 1 to %zu bytes: %s",
			       sizeof(address.sun_path) - 1, path);
	memcpy(address.sun_path, path, strlen(path));
	listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (listener < 0)
		return wd_fail(errno, "cannot make a socket: %m");
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)))
		fd = wd_fail(errno, "cannot listen at %s: %m%s", path,
			     errno == EADDRINUSE ? " (remove it, or choose another)" : "");
	else
		fd = accept_one(listener, path);
	close(listener);
	return fd;
}

/* A struct from a newer header is accepted if the fields that we do not know are zero. */
static int copy_info(struct wd_model_info *to, const struct wd_model_info *from)
{
	if (!from || from->size < FIRST_INFO_SIZE || from->size > MAX_INFO_SIZE)
		return wd_fail(EINVAL, "set info.size to sizeof(struct wd_model_info)");
	for (size_t i = sizeof(*to); i < from->size; i++)
		if (((const char *)from)[i])
			return wd_fail(EINVAL, "the model needs a newer libwdmodel");
	memcpy(to, from, from->size < sizeof(*to) ? from->size : sizeof(*to));
	if (!to->read || !to->write)
		return wd_fail(EINVAL, "a model needs the callbacks read and write");
	return 0;
}

static int handshake(struct wd_model *model)
{
	const struct wd_wire_header header = { .type = WD_WIRE_HELLO, .value = WD_WIRE_VERSION };
	const struct wd_wire_hello hello = {
		.vendor_id = model->info.vendor_id,
		.device_id = model->info.device_id,
		.vectors = model->info.vectors,
		.registers_size = model->info.registers_size,
	};
	int result = model_send(model, &header, &hello, sizeof(hello));

	while (!result)
		result = model_receive(model, -1);
	if (result < 0)
		return result;
	if (model->header.type != WD_WIRE_WELCOME || model->header.value != WD_WIRE_VERSION)
		return wd_fail(EPROTO, "QEMU lacks protocol version %d", WD_WIRE_VERSION);
	return 0;
}

struct wd_model *wd_model_open(const char *path, const struct wd_model_info *info)
{
	struct wd_model *model = wd_alloc(sizeof(*model));
	int result;

	if (!model)
		return NULL;
	model->fd = copy_info(&model->info, info) ?: (path ? listen_at(path) : inherit());
	result = model->fd < 0 ? model->fd : handshake(model);
	if (!result)
		return model;
	wd_model_close(model);
	errno = -result;
	return NULL;
}

void wd_model_close(struct wd_model *model)
{
	if (model && model->fd >= 0)
		close(model->fd);
	free(model);
}

int wd_model_fd(const struct wd_model *model)
{
	return model->fd;
}

const char *wd_model_last_error(void)
{
	return wd_last_error();
}
