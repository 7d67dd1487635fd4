/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Declares what the files of the guest's init share. */
#ifndef WD_INIT_H
#define WD_INIT_H

#include <stdint.h>

struct strings {
	char **items;	/* ends with NULL */
	int count;
};

struct command {
	struct strings args;
	struct strings env;
	struct strings modules;
	struct strings parameters;	/* one for each module */
	char *directory;
	char *root;			/* or NULL */
	uint32_t terminals;
	uint32_t window;
};

/* init.c */
_Noreturn void give_up(const char *what, const char *why);
_Noreturn void fail(const char *what);
void start_thread(void *(*run)(void *));

/* mounts.c */
void mount_early(void);
void mount_host(const char *directory, const char *root, int share);

/* share.c */
void share_mount(const char *target, int port);
void share_raise_read_ahead(const char *target);
extern _Atomic unsigned long share_replies;	/* counts the replies from the host */

/* session.c */
int run_session(const struct command *command, int control, int input);

#endif /* WD_INIT_H */
