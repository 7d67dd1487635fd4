// SPDX-License-Identifier: MIT
/* Checks how a device describes itself in sysfs. */
#include <ctype.h>

#include "check.h"

#define MAX_ISOLATE_STRATEGY	65535

/* The kernel prints "(null)" for a string that a driver has not set. */
static bool is_word(const char *text)
{
	for (const char *at = text; *at; at++)
		if (!isgraph((unsigned char)*at))
			return false;
	return *text && strcmp(text, "(null)") != 0;
}

static void name_is_driver_and_number(const struct subject *subject)
{
	const char *name = subject->dev->name;
	char *driver = wd_get_accel_name(name, 1);

	expect(driver && *driver && strcmp(driver, name) != 0, "%s is not like DRIVER-N", name);
	free(driver);
}

static void node_is_a_character_device(const struct subject *subject)
{
	struct stat node;

	expect_success(stat(subject->dev->char_dev_path, &node), "stat");
	expect(S_ISCHR(node.st_mode), "%s is not one", subject->dev->char_dev_path);
}

static void api_is_one_word(const struct subject *subject)
{
	expect(is_word(subject->dev->api), "api is unset, or has a space or a second line");
}

static bool is_listed(const struct uacce_dev *dev, const char *algorithm)
{
	struct uacce_dev_list *list = wd_get_accel_list(algorithm);
	bool found = false;

	for (struct uacce_dev_list *at = list; at; at = at->next)
		found |= !strcmp(at->dev->dev_root, dev->dev_root);
	wd_free_list_accels(list);
	return found;
}

static void each_algorithm_finds_the_device(const struct subject *subject)
{
	const char *all = subject->dev->algs;
	char copy[WD_ALGORITHMS_SIZE], *rest = copy, *name;

	memcpy(copy, all, sizeof(copy));
	expect(all[strspn(all, "\n")], "algorithms is empty");
	while ((name = strtok_r(rest, "\n", &rest))) {
		expect(is_word(name), "\"%s\" is not a name: algorithms has one a line", name);
		/* UADK looks no further than the first place where the name occurs. */
		expect(strstr(all, name) == all + (name - copy),
		       "%s must come once, and before any name that contains it", name);
		expect(is_listed(subject->dev, name), "a search for %s does not find it", name);
	}
	expect(!is_listed(subject->dev, "no such algorithm"), "any search finds it");
}

static void flags_are_known(const struct subject *subject)
{
	long long flags = read_number(subject, "flags");

	expect(!(flags & ~UACCE_DEV_SVA), "flags is %lld, and only bit 0 has a meaning", flags);
}

static void regions_are_whole_pages(const struct subject *subject)
{
	static const char * const names[] = { "region_mmio_size", "region_dus_size" };

	for (int region = 0; region < UACCE_QFRT_MAX; region++) {
		long long size = 0;
		int err = wd_get_attr_number(subject->dev, names[region], &size);

		/* Linux's uacce hides the size of a region that a device lacks. */
		expect(!err || err == -ENOENT, "%s", wd_last_error());
		expect(size >= 0 && !(size % getpagesize()), "%s is %lld", names[region], size);
	}
}

static void numa_node_exists(const struct subject *subject)
{
	long long node = read_number(subject, "device/numa_node");
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/node/node%lld", node);
	expect(node == -1 || !access(path, F_OK), "there is no NUMA node %lld", node);
}

static void free_queues_are_counted(const struct subject *subject)
{
	long long count = read_number(subject, "available_instances");

	expect(count > 0, "available_instances is %lld", count);
}

static void free_queues_are_within_the_total(const struct subject *subject)
{
	long long total = read_number(subject, "max_instances");
	long long quota = read_number(subject, "max_user_instances");

	expect(subject->free_queues <= total, "%d of %lld queues are free", subject->free_queues,
	       total);
	expect(quota >= 1 && quota <= total, "a user may have %lld of %lld queues", quota, total);
}

static void device_is_in_service(const struct subject *subject)
{
	long long isolate = read_number(subject, "isolate"), strategy = 0;
	int err = wd_get_attr_number(subject->dev, "isolate_strategy", &strategy);

	expect(!isolate, "isolate is %lld", isolate);
	expect(!err || err == -ENOENT, "%s", wd_last_error());
	expect(strategy >= 0 && strategy <= MAX_ISOLATE_STRATEGY, "isolate_strategy is %lld",
	       strategy);
}

static void counters_outlast_a_queue(const struct subject *subject)
{
	static const char * const names[] = {
		"stats/jobs", "stats/bytes", "stats/faults", "stats/instructions",
	};
	long long before[ARRAY_SIZE(names)];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		before[i] = read_number(subject, names[i]);
	wd_release_ctx(queue_start(subject).handle);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		expect(before[i] >= 0 && read_number(subject, names[i]) >= before[i],
		       "%s went from %lld to %lld", names[i], before[i],
		       read_number(subject, names[i]));
}

const struct check sysfs_checks[] = {
	CHECK(name_is_driver_and_number, 0),
	CHECK(node_is_a_character_device, 0),
	CHECK(api_is_one_word, 0),
	CHECK(each_algorithm_finds_the_device, 0),
	CHECK(flags_are_known, 0),
	CHECK(regions_are_whole_pages, 0),
	CHECK(numa_node_exists, NEEDS_NUMA),
	CHECK(free_queues_are_counted, NEEDS_COUNT),
	CHECK(free_queues_are_within_the_total, NEEDS_CORE),
	CHECK(device_is_in_service, NEEDS_ISOLATE),
	CHECK(counters_outlast_a_queue, NEEDS_CORE | NEEDS_STATS),
	{ }
};
