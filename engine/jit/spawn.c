// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Starts the compiler without the program's noticing. The calling thread gets descriptors of its
 * own, which the program can neither close nor pass to a child. The compiler is a grandchild, and
 * the child between ends with no signal, so the program's wait() sees neither.
 */
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "private.h"

#define STACK_SIZE	16384
#define SHARING		(CLONE_VM | CLONE_VFORK)

struct launch {
	const char *path;
	int socket;
	u8 stacks[2][STACK_SIZE] __attribute__((__aligned__(16)));
};

/* These two run in the program's memory, so they only make system calls. */
__attribute__((__no_sanitize_address__))
static int wde_spawn_grandchild(void *arg)
{
	const struct launch *launch = arg;
	const char *const argv[2] = { launch->path, NULL };

	if (syscall(SYS_dup3, launch->socket, STDIN_FILENO, 0) == STDIN_FILENO)
		syscall(SYS_execve, launch->path, argv, &argv[1]);
	return EXIT_FAILURE;
}

__attribute__((__no_sanitize_address__))
static int wde_spawn_child(void *arg)
{
	struct launch *launch = arg;

	return __clone(wde_spawn_grandchild, launch->stacks[1] + STACK_SIZE, SHARING | SIGCHLD,
		       launch) < 0;
}

/*
 * Closes all that the calling thread has open, and returns a socket to the compiler, or -1. If the
 * compiler cannot be run, the socket is at its end. The thread has blocked the program's signals.
 */
int wde_jit_spawn(const char *path)
{
	struct launch launch = { .path = path };
	long sockets_made, child;
	int sockets[2];

	if (syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE))
		return -1;
	sockets_made = syscall(SYS_socketpair, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets);
	if (sockets_made < 0)
		return -1;
	launch.socket = sockets[1];
	child = __clone(wde_spawn_child, launch.stacks[0] + STACK_SIZE, SHARING, &launch);
	if (child > 0)
		syscall(SYS_wait4, child, NULL, __WCLONE, NULL);
	syscall(SYS_close, sockets[1]);
	return sockets[0];
}
