// SPDX-License-Identifier: MIT
/* Makes one memory cgroup for a test to put processes in. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

void cgroup_create(void)
{
	MUST(!write_text("+memory", "/sys/fs/cgroup/cgroup.subtree_control"));
	cgroup_remove();
	MUST(!mkdir(CGROUP, 0755));
}

void cgroup_enter(void)
{
	MUST(!write_text("0", CGROUP "/cgroup.procs"));
}

/* It kills what is left in it. */
void cgroup_remove(void)
{
	if (access(CGROUP, F_OK))
		return;
	MUST(!write_text("1", CGROUP "/cgroup.kill"));
	MUST(EVENTUALLY(!rmdir(CGROUP) || errno != EBUSY));
}
