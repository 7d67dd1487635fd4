/* SPDX-License-Identifier: MIT */
/*
 * A descriptor that a library keeps in a program which does not know of it. The program
 * may close it at any time, as a daemon closes all, and then get its number for a file of its own.
 *
 * libwd and libwda each have a copy of this code, and a mark of their own.
 */
#ifndef WD_DESCRIPTOR_H
#define WD_DESCRIPTOR_H

/* glibc keeps these two signals for itself, so no program gives them to F_SETSIG. */
enum wd_descriptor_mark {
	WD_MARK_OF_LIBWDA = 32,
	WD_MARK_OF_LIBWD = 33,
};

struct wd_descriptor;

/* Takes over @fd, which may be the -1 of a call that failed. On failure, NULL with errno set. */
struct wd_descriptor *wd_descriptor_adopt(int fd, enum wd_descriptor_mark mark);

/* Its number; or -1, with which any call gives EBADF, if it is NULL or no longer ours. */
int wd_descriptor_number(const struct wd_descriptor *descriptor);

/* Closes it if it is still ours. NULL is ignored. */
void wd_descriptor_close(struct wd_descriptor *descriptor);

#endif /* WD_DESCRIPTOR_H */
