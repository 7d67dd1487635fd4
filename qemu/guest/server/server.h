/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Declares the host's FUSE server for the guest's working directory. It has one thread, and takes
 * requests in the order in which the guest sent them.
 *
 * It uses the kernel's protocol directly. Debian 12's libfuse has no O_TMPFILE, and no
 * shared mapping of a file that is open for direct I/O.
 */
#ifndef WD_SERVER_H
#define WD_SERVER_H

#include <limits.h>
#include <linux/fuse.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>
#include <sys/stat.h>

#include "../channel.h"

/* A file that the guest has opened. The guest knows it by the number of its descriptor. */
struct handle {
	int fd;
	int access;	/* O_RDONLY, O_WRONLY or O_RDWR */
	bool direct;	/* it bypasses the guest's page cache */
	int error;	/* of a write that the guest has already answered */

	LIST_ENTRY(handle) link;
};

/* An inode. It lives until the guest has forgotten each lookup of it. */
struct node {
	uint64_t id;
	uint64_t mount, device, inode;
	uint64_t lookups;
	bool directory;
	int fd;				/* O_PATH, or -1 to save descriptors */
	char *path;			/* where it was when fd was closed */
	struct statx_timestamp ctime;	/* when we last looked */
	enum { PAGES_STALE, PAGES_UNSURE, PAGES_CURRENT } pages;	/* in the guest's cache */
	enum { RACE_NONE, RACE_DROPPED, RACE_FETCHED } race;		/* since the last write */
	LIST_HEAD(, handle) handles;

	TAILQ_ENTRY(node) idle;		/* while it has an fd and no handle */
};

struct request {
	uint64_t unique;
	struct node *node;
	struct handle *handle;	/* for the operations that always name one */
	const void *in;		/* the operation's struct */
	const char *data;	/* what follows that, and then a NUL */
	size_t len;		/* of data */
	void *out;		/* room for SHARE_IO_MAX bytes */
};

/* Returns the length of its reply, or -errno, or NO_REPLY. */
typedef int operation(const struct request *request);
#define NO_REPLY	INT_MIN

/* server.c */
extern bool guest_maps_direct_files;
_Noreturn void serve_directory(const char *directory, int port);
void send_reply(uint64_t unique, int result, const void *data);
void send_invalidation(const struct node *node, uint64_t from);
int result_of(long value);

/* nodes.c */
struct fd_path {
	char text[32];
};

struct fd_path fd_path(int fd);
int stat_fd(int fd, struct statx *status);
void nodes_init(const char *directory);
struct node *node_find(uint64_t id);
int node_use(uint64_t id, struct node **node);
int node_enter(int fd, struct fuse_entry_out *entry);
void nodes_follow_rename(const char *from, const char *to, bool exchange);
void node_forget(uint64_t id, uint64_t lookups);
uint64_t guest_inode_number(uint64_t device, uint64_t inode);
uint64_t device_of(const struct statx *status);
struct handle *handle_add(struct node *node, int fd, int access);
struct handle *handle_find(const struct node *node, uint64_t number);
void handle_close(struct node *node, struct handle *handle);

/* cache.c */
uint32_t cache_open_flags(struct node *node, uint32_t flags);
void cache_after_read(struct node *node);
void cache_notice_other_writers(struct node *node);
void cache_after_write(struct node *node);
void cache_after_direct_write(const struct node *node, uint64_t offset);
void cache_after_cached_write(struct node *node, uint64_t offset);
void cache_after_lock(struct node *node);

/* attributes.c */
void fill_attributes(const struct statx *status, struct fuse_attr *attr, uint32_t *valid_nsec);
int clear_setid(int fd);
operation do_getattr, do_setattr, do_statfs;
operation do_getxattr, do_setxattr, do_listxattr, do_removexattr;

/* names.c */
bool is_one_name(const char *name);
operation do_lookup, do_forget, do_batch_forget, do_readlink, do_readdir;
operation do_mknod, do_mkdir, do_symlink, do_link, do_unlink, do_rmdir, do_rename, do_rename2;

/* files.c */
operation do_open, do_create, do_tmpfile, do_release;
operation do_read, do_write, do_fsync, do_fallocate, do_lseek;

/* locks.c */
void locks_release(const struct handle *handle);
bool locks_retry(void);
operation do_getlk, do_setlk, do_setlkw, do_flush, do_interrupt;

#endif /* WD_SERVER_H */
