// SPDX-License-Identifier: MIT
/* Implements "wd check", which runs the checks that apply to a device and prints TAP. */
#include <signal.h>
#include <sys/wait.h>

#include "check.h"

#define CHECK_SECONDS	120

static const struct group {
	const char *name;
	const struct check *checks;
} groups[] = {
	{ "sysfs", sysfs_checks },
	{ "queue", queue_checks },
	{ "lifetime", lifetime_checks },
	{ }
};

struct tally {
	int passed, failed, skipped, left_out;
};

static bool has(const struct subject *subject, const char *attribute)
{
	char text[64];

	return wd_get_attr(subject->dev, attribute, text, sizeof(text)) != -ENOENT;
}

/* Returns why the check does not apply, or NULL. */
static const char *missing_feature(const struct subject *subject, unsigned int needs)
{
	if (needs & NEEDS_CORE && !has(subject, "max_user_instances"))
		return "only warpdrive.ko promises it";
	if (needs & NEEDS_REGION && !next_region(subject, &(int){ -1 }))
		return "no region";
	if (needs & NEEDS_DUS && !subject->dev->qfrs_offs[UACCE_QFRT_DUS])
		return "no DUS region";
	if (needs & NEEDS_COUNT && subject->free_queues == -ENODEV)
		return "the driver does not count its queues";
	if (needs & NEEDS_TWO && subject->free_queues < 2)
		return "it needs two free queues";
	if (needs & NEEDS_NUMA && !has(subject, "device/numa_node"))
		return "no device/numa_node, without which UADK ignores a device";
	if (needs & NEEDS_ISOLATE && !has(subject, "isolate"))
		return "no isolate";
	if (needs & NEEDS_STATS && !has(subject, "stats/jobs"))
		return "no counters";
	return NULL;
}

/* Returns the check's exit status, or -1 if its process cannot be ended. */
static int run_in_child(const struct subject *subject, const struct check *check)
{
	pid_t child = spawn();
	int status;

	if (!child) {
		check->run(subject);
		_exit(0);
	}
	if (!await_exit(child, CHECK_SECONDS, &status)) {
		printf("# it has not ended after %d seconds\n", CHECK_SECONDS);
		kill(child, SIGKILL);
		return await_exit(child, TIMEOUT_SECONDS, &status) ? 1 : -1;
	}
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	printf("# its process died: %s\n", strsignal(WTERMSIG(status)));
	return 1;
}

/* Returns why no other check can follow, or NULL. */
static const char *run_one(struct subject *subject, const char *group, const struct check *check,
			   struct tally *tally)
{
	const char *reason = missing_feature(subject, check->needs);
	int status;

	if (reason) {
		printf("# left out: %s.%s (%s)\n", group, check->name, reason);
		tally->left_out++;
		return NULL;
	}
	status = run_in_child(subject, check);
	if (status < 0) {
		reason = "A process is stuck in the kernel.";
	} else if (!await_taken(subject, 0)) {
		printf("# available_instances was %d before it, and is %d after it\n",
		       subject->free_queues, wd_get_avail_ctx(subject->dev));
		subject->free_queues = wd_get_avail_ctx(subject->dev);
		status = 1;
		if (subject->free_queues <= 0)
			reason = "The device has gone, or has no free queue left.";
	}

	if (status == CHECK_SKIPPED)
		tally->skipped++;
	else
		*(status ? &tally->failed : &tally->passed) += 1;
	printf("%s %d %s.%s.%s%s\n", status && status != CHECK_SKIPPED ? "not ok" : "ok",
	       tally->passed + tally->failed + tally->skipped, subject->dev->name, group,
	       check->name, status == CHECK_SKIPPED ? " # SKIP" : "");
	return reason;
}

static enum outcome run_all(struct subject *subject)
{
	struct tally tally = { 0 };

	puts("TAP version 13");
	for (const struct group *group = groups; group->name; group++) {
		for (const struct check *check = group->checks; check->name; check++) {
			const char *fatal = run_one(subject, group->name, check, &tally);

			if (fatal) {
				printf("Bail out! %s\n", fatal);
				return FAILURE;
			}
		}
	}
	printf("1..%d\n# %s: %d passed, %d failed, %d skipped, %d left out\n",
	       tally.passed + tally.failed + tally.skipped, subject->dev->name, tally.passed,
	       tally.failed, tally.skipped, tally.left_out);
	return tally.failed ? FAILURE : SUCCESS;
}

enum outcome run_check(const struct options *options, const char * const *files)
{
	const char *name = files[0] ?: options->device;
	enum outcome outcome = FAILURE;
	struct subject subject;
	struct uacce_dev *dev;

	if (!name || (files[0] && (files[1] || options->device)))
		return report(FAILURE, "check takes one device's name (\"wd list\" shows them)");
	dev = wd_get_named_dev(name);
	if (!dev)
		return report(FAILURE, "%s", wd_last_error());
	subject = (struct subject){ dev, wd_get_avail_ctx(dev) };
	/* An ignored SIGCHLD, which is inherited, would lose the checks' statuses. */
	signal(SIGCHLD, SIG_DFL);

	if (access(dev->char_dev_path, R_OK | W_OK))
		report(FAILURE, "cannot use %s: %s (run the check as root, where the node is)",
		       dev->char_dev_path, strerror(errno));
	else if (wd_is_isolate(dev) == 1)
		report(FAILURE, "%s has been taken out of service (see %s/isolate)", name,
		       dev->dev_root);
	else if (!subject.free_queues)
		report(FAILURE, "%s has no free queue (end the programs that use it)", name);
	else
		outcome = run_all(&subject);
	free(dev);
	return outcome;
}
