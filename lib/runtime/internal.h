/* SPDX-License-Identifier: MIT */
/* Declares what the files of libwdrt's loader share. */
#ifndef WDRT_INTERNAL_H
#define WDRT_INTERNAL_H

#include <stddef.h>

#include "image.h"

struct wdrt_image {
	char *base;
	size_t size;
	const struct wdrt_directory *directory;
	struct wda_head *head;
};

/* load.c */
extern const char wdrt_file[] __attribute__((visibility("hidden")));
extern const char wdrt_file_end[] __attribute__((visibility("hidden")));

int wdrt_load(struct wdrt_image *image);

/* unfuse.c */
int wdrt_unfuse(char *base, struct wdrt_span code, struct wdrt_span detours);

/* host-libm.c */
enum wdrt_condition wdrt_host_condition(unsigned int glibc_minor);

#endif /* WDRT_INTERNAL_H */
