// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads models that were built outside QEMU's tree. Each line of $SVA_MODELS names one. */
#include "qemu/osdep.h"

#include <dlfcn.h>

#include "qemu/error-report.h"
#include "qemu/module.h"

/* Their own type_init() adds to the end of the list that QEMU is going through. */
static void load_models(void)
{
	char **files = g_strsplit(getenv("SVA_MODELS") ?: "", "\n", -1);

	for (char **file = files; *file; file++) {
		if (**file && !dlopen(*file, RTLD_NOW | RTLD_LOCAL)) {
			error_report("cannot load a model: %s", dlerror());
			exit(1);
		}
	}
	g_strfreev(files);
}

type_init(load_models)
