/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * Divides time by weight in a tree, as Linux divides a CPU between cgroups. It knows nothing of
 * WDA: the core uses it too, for devices that have no arbiter. The caller does the locking.
 *
 * Each node has a virtual time, which advances by the time that it uses over its weight. At each
 * level, the earliest node that wants time goes next. A node that has been idle comes back no
 * earlier than its busy siblings, so it cannot save up time.
 */
#ifndef _WD_FAIR_H
#define _WD_FAIR_H

#include "env.h"

#define FAIR_UNIT_WEIGHT	1024

/* The root, a group, or a leaf. The caller owns the root and the leaves. */
struct fair_node {
	struct fair_node *parent;
	struct list_head sibling;	/* in the parent's ready list, while it wants time */
	struct list_head ready;		/* children that want time, the earliest first */
	u64 time;			/* virtual, and it wraps */
	u64 clock;			/* where its busy children's times have got to */
	u32 weight;

	struct list_head groups;	/* children that are groups */
	struct list_head member;	/* a group is in its parent's groups, or is a spare */
	unsigned int children;		/* a group lasts while it has any */
	u64 id;
};

/* @node must be zeroed. It has no parent yet. */
static inline void fair_init(struct fair_node *node)
{
	INIT_LIST_HEAD(&node->sibling);
	INIT_LIST_HEAD(&node->ready);
	INIT_LIST_HEAD(&node->groups);
	node->weight = FAIR_UNIT_WEIGHT;
}

static inline bool fair_is_after(u64 a, u64 b)
{
	return (s64)(a - b) > 0;
}

/* Searches from the end of the list, where a node that has just had its turn usually belongs. */
static inline void fair_place(struct fair_node *node)
{
	struct list_head *ready = &node->parent->ready, *before = ready->prev;

	if (fair_is_after(node->parent->clock, node->time))
		node->time = node->parent->clock;
	while (before != ready &&
	       fair_is_after(container_of(before, struct fair_node, sibling)->time, node->time))
		before = before->prev;
	list_add_tail(&node->sibling, before->next);
}

/* @leaf wants time. */
static inline void fair_add(struct fair_node *leaf)
{
	for (struct fair_node *at = leaf; at->parent && list_empty(&at->sibling); at = at->parent)
		fair_place(at);
}

static inline void fair_remove(struct fair_node *leaf)
{
	for (struct fair_node *at = leaf; at->parent && list_empty(&at->ready); at = at->parent)
		list_del_init(&at->sibling);
}

static inline bool fair_is_idle(const struct fair_node *root)
{
	return list_empty(&root->ready);
}

/* Returns the leaf whose turn is next. @root must not be idle. */
static inline struct fair_node *fair_first(struct fair_node *root)
{
	struct fair_node *at = root;

	while (!list_empty(&at->ready))
		at = list_first_entry(&at->ready, struct fair_node, sibling);
	return at;
}

static inline void fair_catch_up(const struct fair_node *node)
{
	if (fair_is_after(node->time, node->parent->clock))
		node->parent->clock = node->time;
}

/* @leaf, which was first, gets its turn. */
static inline void fair_begin_turn(const struct fair_node *leaf)
{
	for (const struct fair_node *at = leaf; at->parent; at = at->parent)
		fair_catch_up(at);
}

static inline void fair_charge(struct fair_node *leaf, u64 ns)
{
	for (struct fair_node *at = leaf; at->parent; at = at->parent) {
		bool wants_time = !list_empty(&at->sibling);

		at->time += ns * FAIR_UNIT_WEIGHT / at->weight;
		list_del_init(&at->sibling);
		/* A node is not charged for time that no sibling wanted. */
		if (list_empty(&at->parent->ready))
			fair_catch_up(at);
		if (wants_time)
			fair_place(at);
	}
}

/* Whether @node, or a group that it is in, has had time that its siblings must still catch up. */
static inline bool fair_is_in_debt(const struct fair_node *node)
{
	for (const struct fair_node *at = node; at->parent; at = at->parent)
		if (fair_is_after(at->time, at->parent->clock))
			return true;
	return false;
}

/* Groups are allocated and freed in a list of spares, so that the tree's lock can be a spinlock. */
static inline void fair_free_spares(struct list_head *spares)
{
	for (struct list_head *at = spares->next, *next; at != spares; at = next) {
		next = at->next;
		kfree(container_of(at, struct fair_node, member));
	}
}

static inline int fair_alloc_spares(struct list_head *spares, unsigned int count)
{
	INIT_LIST_HEAD(spares);
	while (count--) {
		struct fair_node *group = kzalloc_obj(*group, GFP_KERNEL_ACCOUNT);

		if (!group) {
			fair_free_spares(spares);
			return -ENOMEM;
		}
		fair_init(group);
		list_add_tail(&group->member, spares);
	}
	return 0;
}

static inline void fair_set_parent(struct fair_node *node, struct fair_node *parent)
{
	node->parent = parent;
	node->time = parent->clock;
	parent->children++;
}

/* Finds a group, or makes it from a spare. The caller must then give it a child. */
static inline struct fair_node *fair_get_group(struct fair_node *parent, u64 id, u32 weight,
					       struct list_head *spares)
{
	struct fair_node *group;
	struct list_head *at;

	list_for_each(at, &parent->groups) {
		group = container_of(at, struct fair_node, member);
		if (group->id == id) {
			group->weight = weight;
			return group;
		}
	}
	group = list_first_entry(spares, struct fair_node, member);
	list_del_init(&group->member);
	list_add_tail(&group->member, &parent->groups);
	group->id = id;
	group->weight = weight;
	fair_set_parent(group, parent);
	return group;
}

/* Puts @leaf in @parent. Groups that this leaves empty go to @spares, to be freed. */
static inline void fair_move(struct fair_node *leaf, struct fair_node *parent,
			     struct list_head *spares)
{
	bool wants_time = !list_empty(&leaf->sibling);
	struct fair_node *old = leaf->parent;

	if (old == parent)
		return;
	fair_remove(leaf);
	fair_set_parent(leaf, parent);
	if (wants_time)
		fair_add(leaf);
	for (; old && !--old->children && old->parent; old = old->parent) {
		list_del_init(&old->member);
		list_add_tail(&old->member, spares);
	}
}

#endif /* _WD_FAIR_H */
