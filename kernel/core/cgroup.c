// SPDX-License-Identifier: GPL-2.0-only
/* Reads the cgroups in which the CPU controller has a task, and their cpu.weight. */
#include <linux/cgroup.h>

#include "core.h"

#ifdef CONFIG_CGROUP_SCHED
/* The scheduler's structures are private, so this reads the value as the file does. */
static u32 wd_cgroup_weight(struct cgroup_subsys_state *css)
{
	u64 weight = CGROUP_WEIGHT_DFL;

	for (struct cftype *file = css->ss->dfl_cftypes; file && file->name[0]; file++) {
		if (!strcmp(file->name, "weight") && file->read_u64) {
			weight = file->read_u64(css, file);
			break;
		}
	}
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
#else
unsigned int wd_cgroup_groups(struct task_struct *task, struct wd_group *groups, unsigned int max)
{
	return 0;
}
#endif
