// SPDX-License-Identifier: GPL-2.0-only
/* Causes the bug that "bug=NAME" names when it is loaded, for the test runner to notice. */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/slab.h>

static char *bug = "none";
module_param(bug, charp, 0);
MODULE_PARM_DESC(bug, "the bug to commit");

static void none(void)
{
}

static void warning(void)
{
	WARN(1, "planted\n");
}

static void use_after_free(void)
{
	char *memory = kzalloc(64, GFP_KERNEL), *stale = memory;

	OPTIMIZER_HIDE_VAR(stale);
	kfree(memory);
	if (stale)
		pr_info("read %d\n", READ_ONCE(*stale));
}

static void bad_index(void)
{
	static struct { char array[4], beyond[4]; } both;
	int index = sizeof(both.array);

	OPTIMIZER_HIDE_VAR(index);
	both.array[index]++;
	pr_info("wrote %d\n", both.beyond[0]);
}

static void lock_both(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static void lock_order(void)
{
	static DEFINE_MUTEX(one);
	static DEFINE_MUTEX(other);

	lock_both(&one, &other);
	lock_both(&other, &one);
}

/* Several, since a stale word somewhere may happen to point at one. */
static void leak(void)
{
	for (int i = 0; i < 8; i++) {
		char *memory = kstrdup("planted and lost", GFP_KERNEL);

		OPTIMIZER_HIDE_VAR(memory);
	}
}

static void kernel_panic(void)
{
	panic("planted");
}

static void hang(void)
{
	for (;;)
		schedule_timeout_uninterruptible(MAX_SCHEDULE_TIMEOUT);
}

static const struct {
	const char *name;
	void (*commit)(void);
} bugs[] = {
	{ "none", none },
	{ "warning", warning },
	{ "use_after_free", use_after_free },
	{ "bad_index", bad_index },
	{ "lock_order", lock_order },
	{ "leak", leak },
	{ "panic", kernel_panic },
	{ "hang", hang },
};

static int __init planted_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(bugs); i++) {
		if (!strcmp(bug, bugs[i].name)) {
			bugs[i].commit();
			return 0;
		}
	}
	return -EINVAL;
}
module_init(planted_init);

static void __exit planted_exit(void)
{
}
module_exit(planted_exit);

MODULE_DESCRIPTION("Bugs on request, to test the test runner");
MODULE_LICENSE("GPL");
