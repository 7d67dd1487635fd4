// SPDX-License-Identifier: MIT
/*
 * Tests jobs, threads and programs whose process forks, dies or gets a signal, or whose device
 * hangs, refuses them or is removed.
 */
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "../support/offload.h"
#include "../support/work/work.h"

#define WAITERS		4

WORK_FIXTURE(code, AS_CODE);
AND_ON_LOCAL_AS_CODE(code);
WORK_FIXTURE(any, IN_EVERY_FORM);
AND_ON_LOCAL_AS_CODE(any);
AND_ON_LOCAL_AS(any, job);
WORK_FIXTURE(kernel, AS_CODE);

TEST_F(code, a_child_starts_work_while_its_parent_s_work_runs)
{
	work_set_going(&self->work);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(0, IN_CHILD(!work_succeeds(variant->form, variant->device)));
	EXPECT_TRUE(work_goes_on(&self->work) && work_ends_right(&self->work));
}

static int die_at_work(const struct form *form, const char *device, int way)
{
	struct work work;

	MUST(!work_open(&work, form, device));
	work_set_going(&work);
	if (way == 0)
		exit(0);
	if (way == 1)
		execl("/bin/true", "true", NULL);
	return raise(SIGKILL);
}

TEST_F(kernel, exit_exec_and_a_kill_return_every_queue_and_harm_nobody)
{
	long long queues;

	work_set_going(&self->work);
	queues = attribute(variant->device, "available_instances");
	for (int way = 0; way < 3; way++)
		ASSERT_EQ(way == 2 ? 128 + SIGKILL : 0,
			  IN_CHILD(die_at_work(variant->form, variant->device, way)));
	EXPECT_TRUE(EVENTUALLY(attribute(variant->device, "available_instances") == queues));
	EXPECT_TRUE(work_goes_on(&self->work) && work_ends_right(&self->work));
}

/* The buffers are the caller's again at once. Other work gives a straggler time to show. */
TEST_F(any, after_a_timeout_a_cancel_or_a_close_frees_the_buffers)
{
	uint8_t *buffers = untouched(2 * PAGE);
	struct work *work = &self->work;

	for (int round = 0; round < 4; round++) {
		ASSERT_OUTCOME(0, work, work_start(work, buffers + PAGE, buffers, PAGE, ENDLESS));
		ASSERT_TRUE(work_goes_on(work));
		ASSERT_OUTCOME(-ETIMEDOUT, work, work_wait(work, 1));
		if (round % 2)
			work_close(work);
		else
			ASSERT_OUTCOME(-ECANCELED, work, work_cancel(work));
		memset(buffers, 1, PAGE);
		memset(buffers + PAGE, 2, PAGE);
		ASSERT_TRUE(work_succeeds(variant->form, variant->device));
		ASSERT_TRUE(all_are(buffers, 1, PAGE) && all_are(buffers + PAGE, 2, PAGE));
		if (round % 2)
			ASSERT_EQ(0, work_open(work, variant->form, variant->device));
	}
}

static struct work *interrupted;

static void end_work_at_fifth(int signo)
{
	static int signals;

	if (++signals == 5)
		interrupted->limit = 0;
}

TEST_F(code, a_wait_goes_on_after_a_signal)
{
	struct sigaction action = { .sa_handler = end_work_at_fifth };

	interrupted = &self->work;
	work_set_going(interrupted);
	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ualarm(10000, 10000);
	ASSERT_OUTCOME(0, interrupted, work_wait(interrupted, PATIENCE_MS));
	ualarm(0, 0);
	EXPECT_TRUE(work_ends_right(interrupted));
}

TEST_F(code, more_waiters_than_cpus_all_sleep_and_the_work_goes_on)
{
	static struct work works[WAITERS];

	for (struct work *work = works; work < works + WAITERS; work++) {
		ASSERT_EQ(0, work_open(work, variant->form, variant->device));
		work_set_going(work);
		work_start_waiter(work);
	}
	for (struct work *work = works; work < works + WAITERS; work++) {
		long rounds = work->rounds;

		EXPECT_TRUE(work_waiter_sleeps(work));
		EXPECT_TRUE(EVENTUALLY(work->rounds > rounds));
	}
	for (struct work *work = works; work < works + WAITERS; work++) {
		work->limit = 0;
		ASSERT_EQ(0, pthread_join(work->waiter, NULL));
		EXPECT_TRUE(work_ends_right(work));
		work_close(work);
	}
}

SETTINGS_FIXTURE_WITH(hang, AS_CODE);

/* The device hangs on the next job that it starts, which may be either's. */
TEST_F(hang, a_hang_fails_one_piece_of_work_and_the_other_resumes)
{
	struct work works[2], *culprit = works, *other = works + 1;

	SET("watchdog_ms", "500");
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, work_open(&works[i], variant->form, variant->device));
	work_set_going(other);
	/* A grid's WAIT job may not have started yet. A hang on that one would fail no work. */
	for (int i = 0; i < 3; i++) {
		long rounds = other->rounds;

		usleep(10000);
		ASSERT_TRUE(EVENTUALLY(other->rounds > rounds));
	}
	SET("device/hang", "1");
	ASSERT_EQ(0, work_start(culprit, untouched(PAGE), untouched(PAGE), PAGE, ENDLESS));
	ASSERT_TRUE(EVENTUALLY(work_wait(culprit, 0) != -ETIMEDOUT ||
			       work_wait(other, 0) != -ETIMEDOUT));
	if (culprit->running) {
		ASSERT_OUTCOME(true, culprit, work_goes_on(culprit) && !work_finish(culprit));
		culprit = other;
	} else {
		ASSERT_OUTCOME(true, other, work_goes_on(other) && work_ends_right(other));
	}
	ASSERT_OUTCOME(-EIO, culprit, culprit->outcome);
	EXPECT_NE(NULL, strstr(culprit->error, "hung"));
	work_close(culprit);
	EXPECT_TRUE(work_succeeds(variant->form, variant->device));
}

PLAIN_FIXTURE(refusal);

static void check_refused(struct __test_metadata *_metadata, const char *device, int error,
			  const char *words)
{
	uint64_t from = 1, to;
	struct work work;

	for (int i = 0; i < FORMS; i++) {
		ASSERT_OUTCOME(-error, &work, work_open(&work, forms[i], device) ?:
					      work_copy(&work, &to, &from, sizeof(to)));
		EXPECT_TRUE(strstr(work.error, "/dev/") && strstr(work.error, device) &&
			    strstr(work.error, words)) {
			TH_LOG("%s", work.error);
		}
		work_close(&work);
	}
}

TEST_F(refusal, with_no_queue_left_the_error_says_who_has_them)
{
	struct rlimit files = { 2048, 2048 };
	pid_t other;

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files));
	ASSERT_EQ(0, prctl(PR_SET_NAME, "holder"));
	other = fork_tied();
	if (!other) {
		for (int i = 0; i < 1000; i++)
			MUST(open_node(variant->device) >= 0);
		raise(SIGSTOP);
	}
	ASSERT_EQ(other, waitpid(other, NULL, WUNTRACED));
	for (int i = 0; i < 24; i++)
		ASSERT_LE(0, open_node(variant->device));
	check_refused(_metadata, variant->device, EBUSY,
		      FORMATTED("1000 by process %d (holder), 24 by process %d (holder)", other,
				getpid()));
	ASSERT_EQ(0, kill(other, SIGKILL));
	ASSERT_EQ(128 + SIGKILL, exit_status(other));
	EXPECT_TRUE(device_works(variant->device));
}

TEST_F(refusal, without_permission_the_error_names_the_node_and_the_fix)
{
	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, 0));
	check_refused(_metadata, variant->device, EACCES, "permission denied (have root");
}

TEST_F(refusal, without_a_node_the_error_names_the_node_and_the_fix)
{
	hide_directory("/dev");
	check_refused(_metadata, variant->device, ENOENT, "a container must be given it");
}

SINGLE_FIXTURE(no_device, pci_and_soft);

TEST_F(no_device, with_no_device_every_form_runs_on_the_cpu)
{
	long long jobs = attribute(SOFT, "stats/jobs") + attribute(PCI, "stats/jobs");

	hide_directory("/sys/class");
	for (int i = 0; i < FORMS; i++)
		EXPECT_TRUE(work_succeeds(forms[i], NULL));
	ASSERT_EQ(0, umount("/sys/class"));
	EXPECT_EQ(jobs, attribute(SOFT, "stats/jobs") + attribute(PCI, "stats/jobs"));
}

SINGLE_FIXTURE(soft_removal, soft);

static void remove_soft(void)
{
	soft_remove("removed");
}

TEST_F(soft_removal, removing_a_software_device_ends_all_work)
{
	remove_soft();
	check_removal(soft_create("removed", 64, 2), remove_soft);
}

SINGLE_FIXTURE(pci_removal, pci);

static const char *pci_address;

static void unbind_pci(void)
{
	MUST(!write_text(pci_address, PCI_DRIVER "/unbind"));
}

static int check_unbinding(void)
{
	check_removal(PCI, unbind_pci);
	return 0;
}

TEST_F(pci_removal, unbinding_the_pci_device_ends_all_work)
{
	pci_address = find_pci_address();
	EXPECT_EQ(0, IN_CHILD(check_unbinding()));
	ASSERT_EQ(0, write_text(pci_address, PCI_DRIVER "/bind"));
	for (int i = 0; i < FORMS; i++)
		EXPECT_TRUE(work_succeeds(forms[i], PCI));
}

TEST_HARNESS_MAIN
