// SPDX-License-Identifier: MIT
/* Tests how software devices are made and configured through configfs. */
#include <glob.h>
#include <sched.h>
#include <sys/stat.h>

#include "../support/fixtures.h"

#define ITEM	CONFIGFS "/test"

FIXTURE(configfs) {};
ONCE_ON(configfs, soft);

FIXTURE_SETUP(configfs)
{
}

FIXTURE_TEARDOWN(configfs)
{
	soft_remove("test");
	EXPECT_NE(0, access("/sys/class/uacce/wd_soft-1", F_OK));
}

/* How many of wd_soft's threads may run on @cpu and no other. They may be kernel threads. */
static int workers_only_on(int cpu)
{
	glob_t names;
	int count = 0;

	MUST(!glob("/proc/[0-9]*/task/*/comm", 0, NULL, &names));
	for (size_t i = 0; i < names.gl_pathc; i++) {
		const char *id = strstr(names.gl_pathv[i], "task/") + strlen("task/");
		pid_t pid = (pid_t)strtol(id, NULL, 10);
		FILE *file = fopen(names.gl_pathv[i], "r");
		char name[16] = "";
		cpu_set_t cpus;

		if (!file)
			continue;
		count += fgets(name, sizeof(name), file) && !strcmp(name, "wd_soft\n") &&
			 !sched_getaffinity(pid, sizeof(cpus), &cpus) && CPU_COUNT(&cpus) == 1 &&
			 CPU_ISSET(cpu, &cpus);
		fclose(file);
	}
	globfree(&names);
	return count;
}

TEST_F(configfs, a_device_has_the_queues_that_it_was_given)
{
	const char *device = soft_create("test", 2, 1);

	EXPECT_STREQ("wd_soft-1", device);
	EXPECT_EQ(0, wda_nop(wda_open(device, 0)));
	EXPECT_EQ(0, wda_nop(wda_open(device, 0)));
	EXPECT_EQ(2, attribute(device, "stats/jobs"));
	EXPECT_EQ(NULL, wda_open(device, 0));
	EXPECT_EQ(EBUSY, errno);
	EXPECT_NE(NULL, strstr(wda_last_error(), "every queue is taken"));
}

TEST_F(configfs, workers_stay_on_their_cpus_and_can_share_one_with_the_caller)
{
	uint8_t *memory = untouched(MIB);
	struct wda_queue *queue;

	ASSERT_EQ(0, mkdir(ITEM, 0755));
	ASSERT_EQ(0, write_text("3", ITEM "/workers"));
	ASSERT_EQ(0, write_text("1\n", ITEM "/cpus"));
	ASSERT_EQ(0, write_text("1", ITEM "/live"));
	for (int i = 0; i < 6; i++)
		ASSERT_EQ(0, wda_nop(wda_open("wd_soft-1", 0)));
	EXPECT_TRUE(EVENTUALLY(workers_only_on(1) == 4));

	pin_to_cpu(1);
	queue = wda_open("wd_soft-1", 0);
	for (int i = 0; i < 100; i++)
		ASSERT_EQ(0, wda_fill(queue, memory, i, MIB));
	EXPECT_TRUE(all_are(memory, 99, MIB));
	ASSERT_EQ(0, write_text("0", ITEM "/live"));
	/* A thread that has stopped is in /proc a moment longer. */
	EXPECT_TRUE(EVENTUALLY(!workers_only_on(1)));
}

TEST_F(configfs, several_workers_serve_one_address_space)
{
	const char *device = soft_create("test", 8, 4);
	struct wda_queue *queues[8];
	struct wda_job jobs[8];

	for (int i = 0; i < 8; i++) {
		queues[i] = wda_open(device, 0);
		wda_prep_copy(&jobs[i], untouched(4 * MIB), random_bytes(4 * MIB, i), 4 * MIB);
	}
	for (int i = 0; i < 8; i++)
		ASSERT_EQ(1, wda_submit(queues[i], &jobs[i], 1));
	for (int i = 0; i < 8; i++) {
		ASSERT_EQ(0, wda_wait(queues[i], &jobs[i], -1));
		EXPECT_EQ(0, memcmp(jobs[i].dst, jobs[i].src, 4 * MIB));
	}
}

TEST_F(configfs, a_bad_setting_changes_nothing)
{
	static const char * const bad[][2] = {
		{ "queues", "0" }, { "queues", "65537" }, { "queues", "-1" }, { "workers", "0" },
		{ "workers", "65" }, { "workers", "two" }, { "cpus", "\n" }, { "cpus", "0,63" },
		{ "cpus", "1-0" }, { "live", "maybe" },
	};

	ASSERT_EQ(0, mkdir(ITEM, 0755));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		EXPECT_EQ(EINVAL, write_text(bad[i][1], ITEM "/%s", bad[i][0]))
			TH_LOG("%s %s", bad[i][0], bad[i][1]);
	}
	ASSERT_EQ(0, write_text("1", ITEM "/live"));
	EXPECT_EQ(EBUSY, write_text("5", ITEM "/queues"));
	EXPECT_EQ(EBUSY, write_text("0", ITEM "/cpus"));
	EXPECT_STREQ("0-1\n", (char *)read_file(ITEM "/cpus").data);
	EXPECT_EQ(1024, attribute("wd_soft-1", "max_instances"));
}

TEST_HARNESS_MAIN
