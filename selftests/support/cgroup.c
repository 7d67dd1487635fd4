// SPDX-License-Identifier: MIT
/* Makes one cgroup, with all controllers, for a test to put processes in. */
#include <errno.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

void cgroup_create(void)
{
	MUST(!write_text("+memory +cpu +cpuset +pids", "/sys/fs/cgroup/cgroup.subtree_control"));
	cgroup_remove();
	MUST(!mkdir(CGROUP, 0755));
}

void cgroup_enter(void)
{
	MUST(!write_text("0", CGROUP "/cgroup.procs"));
}

void cgroup_move(pid_t pid, const char *cgroup)
{
	MUST(!write_text(FORMATTED("%d", pid), "%s/cgroup.procs", cgroup));
}

static int remove_directory(const char *path, const struct stat *unused, int type, struct FTW *at)
{
	if (type != FTW_DP)
		return 0;
	return !EVENTUALLY(!rmdir(path) || errno != EBUSY);
}

/* It kills what is left in it, and removes the cgroups below it too. */
void cgroup_remove(void)
{
	if (access(CGROUP, F_OK))
		return;
	MUST(!write_text("1", CGROUP "/cgroup.kill"));
	MUST(!nftw(CGROUP, remove_directory, 8, FTW_DEPTH));
}
