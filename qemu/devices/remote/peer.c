// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts the model's process or connects to its socket, and ends it. */
#include "remote.h"

#include <sys/prctl.h>

#include "qapi/error.h"
#include "qemu/cutils.h"

/* How long a model may take to begin listening, or to exit after the socket has closed. */
#define GRACE_MS	2000

static int connect_to(const char *path, Error **errp)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd;

	if (strlen(path) >= sizeof(address.sun_path)) {
		error_setg(errp, "the path %s is too long for a socket", path);
		return -1;
	}
	pstrcpy(address.sun_path, sizeof(address.sun_path), path);
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	/* A socket's file appears a moment before it listens. */
	for (int ms = 0; fd >= 0; ms++) {
		if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
			return fd;
		if (errno != ECONNREFUSED || ms == GRACE_MS)
			break;
		g_usleep(1000);
	}
	error_setg_errno(errp, errno, "no model listens at %s", path);
	if (fd >= 0)
		close(fd);
	return -1;
}

static void prepare_child(void *fd)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	fcntl(*(int *)fd, F_SETFD, 0);
}

static int spawn(struct remote *remote, Error **errp)
{
	char *argv[2] = { remote->program }, **env, number[16];
	GError *error = NULL;
	int fds[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds)) {
		error_setg_errno(errp, errno, "cannot make a socket for the model");
		return -1;
	}
	snprintf(number, sizeof(number), "%d", fds[1]);
	env = g_environ_setenv(g_get_environ(), WD_WIRE_FD_VARIABLE, number, true);
	if (!g_spawn_async(NULL, argv, env, G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, &fds[1],
			   &remote->child, &error)) {
		error_setg(errp, "cannot start the model: %s", error->message);
		g_error_free(error);
		close(fds[0]);
		fds[0] = -1;
	}
	g_strfreev(env);
	close(fds[1]);
	return fds[0];
}

/* Gives the socket, or -1. */
int remote_peer_open(struct remote *remote, Error **errp)
{
	if (!remote->program == !remote->socket) {
		error_setg(errp, "give either program=FILE or socket=PATH");
		return -1;
	}
	return remote->program ? spawn(remote, errp) : connect_to(remote->socket, errp);
}

/* Closes the socket and waits for the program to exit. Kills it if that takes too long. */
void remote_peer_end(struct remote *remote)
{
	int ms_left = remote->failure ? 0 : GRACE_MS;

	remote_link_close(remote);
	if (!remote->child)
		return;
	while (!waitpid(remote->child, NULL, WNOHANG)) {
		if (ms_left-- <= 0)
			kill(remote->child, SIGKILL);
		g_usleep(1000);
	}
	remote->child = 0;
}
