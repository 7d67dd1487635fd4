// SPDX-License-Identifier: GPL-2.0-only
/* Reads the cgroups in which the CPU controller has a task, and their cpu.weight and cpu.max. */
#include <linux/cgroup.h>

#include "core.h"

#ifdef CONFIG_CGROUP_SCHED
/* The scheduler's structures are private, so its settings are read as its files read them. */
static struct cftype *wd_cgroup_file(struct cftype *files, const char *name)
{
	for (struct cftype *file = files; file && file->name[0]; file++)
		if (!strcmp(file->name, name))
			return file;
	return NULL;
}

static u32 wd_cgroup_weight(struct cgroup_subsys_state *css)
{
	struct cftype *file = wd_cgroup_file(css->ss->dfl_cftypes, "weight");
	u64 weight = file && file->read_u64 ? file->read_u64(css, file) : CGROUP_WEIGHT_DFL;

	weight = clamp_t(u64, weight, CGROUP_WEIGHT_MIN, CGROUP_WEIGHT_MAX);
	return DIV_ROUND_CLOSEST((u32)weight * WD_WEIGHT_NICE_0, CGROUP_WEIGHT_DFL);
}

/* Gives the outermost @max below the root, and returns how many. The caller holds RCU. */
unsigned int wd_cgroup_groups(struct task_struct *task, struct wd_group *groups, unsigned int max)
{
	struct cgroup_subsys_state *leaf = task_css(task, cpu_cgrp_id), *css;
	unsigned int depth = 0, level;

	for (css = leaf; css->parent; css = css->parent)
		depth++;
	for (css = leaf, level = depth; level--; css = css->parent) {
		if (level >= max)
			continue;
		groups[level].id = css->serial_nr;
		groups[level].weight = wd_cgroup_weight(css);
	}
	return min(depth, max);
}

/* Gives the outermost WD_MAX_GROUPS of @task's cpu.max settings, and their number. Hold RCU. */
unsigned int wd_cgroup_cpu_limits(struct task_struct *task, struct wd_cpu_limit *limits)
{
	struct cgroup_subsys_state *css = task_css(task, cpu_cgrp_id);
	/* The files of cgroup v1 give numbers, and work on a group of either version. */
	struct cftype *quota = wd_cgroup_file(css->ss->legacy_cftypes, "cfs_quota_us");
	struct cftype *period = wd_cgroup_file(css->ss->legacy_cftypes, "cfs_period_us");
	unsigned int count = 0;

	if (!quota || !quota->read_s64 || !period || !period->read_u64)
		return 0;
	for (; css->parent; css = css->parent) {
		s64 quota_us = quota->read_s64(css, quota);
		u64 period_us = period->read_u64(css, period);

		if (quota_us > 0)
			limits[count++ % WD_MAX_GROUPS] =
				(struct wd_cpu_limit){ css->serial_nr, quota_us, period_us };
	}
	return min_t(unsigned int, count, WD_MAX_GROUPS);
}
#else
unsigned int wd_cgroup_cpu_limits(struct task_struct *task, struct wd_cpu_limit *limits)
{
	return 0;
}

unsigned int wd_cgroup_groups(struct task_struct *task, struct wd_group *groups, unsigned int max)
{
	return 0;
}
#endif
