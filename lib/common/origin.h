/* SPDX-License-Identifier: MIT */
/* Finds the files that are installed with libwda. */
#ifndef WDA_ORIGIN_H
#define WDA_ORIGIN_H

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>

/* Writes the path of @name in libwda's directory. It takes the loader's lock. */
static inline bool wda_beside_library(char path[PATH_MAX], const char *name)
{
	static const char in_library;
	char directory[PATH_MAX];
	struct link_map *library;
	Dl_info info;

	/* The main program has no name, and no directory either. */
	return dladdr1(&in_library, &info, (void **)&library, RTLD_DL_LINKMAP) &&
	       *library->l_name && !dlinfo(library, RTLD_DI_ORIGIN, directory) &&
	       snprintf(path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX;
}

#endif /* WDA_ORIGIN_H */
