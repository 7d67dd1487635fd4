// SPDX-License-Identifier: MIT
/* Tests libwda's batches and waits, together with threads, signals and fork(). */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <zlib.h>

#include "../support/fixtures.h"

#define THREADS	8

QUEUE_FIXTURE(async);
AND_ON_LOCAL_AND_HOST(async);

/* These tests need a job that is still running when wda_submit() returns. */
QUEUE_FIXTURE(running);
AND_ON_LOCAL(running);

QUEUE_FIXTURE(driver);

static uint32_t gate;

/* The job holds up its queue until open_gate() is called. */
static void prep_gate(struct wda_job *job)
{
	wda_prep(job, WDA_OP_WAIT, NULL, 0, &gate, sizeof(gate));
}

static void open_gate(const char *device)
{
	struct wda_job wake;

	__atomic_store_n(&gate, 1, __ATOMIC_SEQ_CST);
	wda_prep(&wake, WDA_OP_WAKE, NULL, 0, &gate, sizeof(gate));
	MUST(!wda_run(wda_open(device, 0), &wake));
}

TEST_F(async, a_batch_runs_in_order_and_each_job_comes_back_once)
{
	struct wda_job jobs[100], *done[100];
	uint8_t cells[101] = { 42 };
	int count = 0, n;

	for (int i = 0; i < 100; i++)
		wda_prep_copy(&jobs[i], &cells[i + 1], &cells[i], 1);
	ASSERT_EQ(100, wda_submit(self->queue, jobs, 100));
	EXPECT_EQ(-EBUSY, wda_submit(self->queue, jobs, 1));
	EXPECT_EQ(0, wda_wait(self->queue, &jobs[99], -1));
	EXPECT_EQ(-EINVAL, wda_wait(self->queue, &jobs[99], -1));
	EXPECT_EQ(-EINVAL, wda_wait(NULL, &jobs[50], -1));
	while ((n = wda_reap(self->queue, done + count, 7, -1)) > 0)
		count += n;
	ASSERT_EQ(99, count);
	for (int i = 0; i < count; i++)
		ASSERT_EQ(&jobs[i], done[i]);
	EXPECT_TRUE(all_are(cells, 42, sizeof(cells)));
}

TEST_F(async, a_batch_of_empty_jobs_comes_back_from_wherever_it_is_cut_short)
{
	struct wda_job jobs[20], *done;

	for (int taken = 1; taken < 20; taken++) {
		for (int i = 0; i < 20; i++)
			wda_prep_nop(&jobs[i]);
		/* The device refuses this one, and the library the one after the last. */
		jobs[taken / 2].level = 1;
		ASSERT_EQ(1, wda_submit(self->queue, &jobs[taken], 1));
		ASSERT_EQ(taken, wda_submit(self->queue, jobs, 20));
		ASSERT_EQ(0, wda_wait(self->queue, &jobs[taken], 10000));
		for (int i = 0; i < taken; i++) {
			ASSERT_EQ(1, wda_reap(self->queue, &done, 1, 10000));
			ASSERT_EQ(&jobs[i], done);
			ASSERT_EQ(i == taken / 2 ? WDA_BAD_FIELD : WDA_OK, done->result.status);
		}
	}
}

TEST_F(running, an_empty_job_comes_back_while_the_next_of_its_batch_waits)
{
	struct wda_job jobs[3];

	/* An entry that was never written would pass for the completion of a queue's first job. */
	ASSERT_EQ(0, wda_nop(self->queue));
	wda_prep_nop(&jobs[0]);
	prep_gate(&jobs[1]);
	wda_prep_nop(&jobs[2]);
	ASSERT_EQ(3, wda_submit(self->queue, jobs, 3));
	EXPECT_EQ(0, wda_wait(self->queue, &jobs[0], 10000));
	EXPECT_EQ(-ETIMEDOUT, wda_wait(self->queue, &jobs[2], 0));
	open_gate(variant->device);
	EXPECT_EQ(0, wda_wait(self->queue, &jobs[2], 10000));
}

TEST_F(async, one_bad_job_spoils_no_other)
{
	struct wda_job jobs[3];
	char text[3] = "";

	wda_prep_fill(&jobs[0], text, 'a', 1);
	wda_prep_fill(&jobs[1], NULL, 'x', 1);
	wda_prep_fill(&jobs[2], text + 1, 'b', 1);
	ASSERT_EQ(3, wda_submit(self->queue, jobs, 3));
	EXPECT_EQ(0, wda_wait(self->queue, &jobs[2], -1));
	EXPECT_EQ(-EFAULT, wda_wait(self->queue, &jobs[1], 0));
	EXPECT_EQ(0, wda_wait(self->queue, &jobs[0], 0));
	EXPECT_STREQ("ab", text);
}

TEST_F(async, the_descriptor_is_readable_while_a_job_waits_to_be_reaped)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct pollfd level = { .fd = wda_fd(self->queue), .events = POLLIN };
	int epoll = epoll_create1(0);
	struct wda_job job, *done;

	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, level.fd, &event));
	for (int round = 0; round < 20; round++) {
		ASSERT_EQ(0, poll(&level, 1, 0));
		wda_prep_nop(&job);
		ASSERT_EQ(1, wda_submit(self->queue, &job, 1));
		/* A blocking call takes the completion from the device, but not from us. */
		if (round % 2)
			ASSERT_EQ(0, wda_nop(self->queue));
		ASSERT_EQ(1, epoll_wait(epoll, &event, 1, 10000));
		ASSERT_EQ(1, poll(&level, 1, 0));
		ASSERT_EQ(1, wda_reap(self->queue, &done, 1, 0));
	}
}

static void *checksum_many(void *queue)
{
	uint8_t *data = random_bytes(64 * KIB, gettid());
	uintptr_t wrong = 0;

	for (size_t len = 0; len < 64 * KIB; len += BY_TIER(1321, 331)) {
		uint32_t crc = 0;

		wrong += wda_crc32(queue, &crc, data, len) || crc != crc32(0, data, len);
	}
	return (void *)wrong;
}

static uintptr_t wrong_in_threads(struct wda_queue *queue, void (*meanwhile)(struct wda_queue *))
{
	pthread_t threads[THREADS];
	uintptr_t total = 0;

	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_create(&threads[i], NULL, checksum_many, queue));
	if (meanwhile)
		meanwhile(queue);
	for (int i = 0; i < THREADS; i++) {
		void *wrong;

		MUST(!pthread_join(threads[i], &wrong));
		total += (uintptr_t)wrong;
	}
	return total;
}

TEST_F(async, threads_share_a_queue)
{
	struct wda_queue *sleepy = wda_open(variant->device, WDA_OPEN_SLEEP);

	EXPECT_EQ(0, wrong_in_threads(self->queue, NULL));
	EXPECT_EQ(0, wrong_in_threads(sleepy, NULL));
}

TEST_F(driver, threads_have_queues_of_their_own_until_they_exit)
{
	long long queues = attribute(variant->device, "available_instances");

	setenv("WD_DEVICE", variant->device, 1);
	EXPECT_EQ(0, wrong_in_threads(NULL, NULL));
	EXPECT_EQ(queues, attribute(variant->device, "available_instances"));
}

static void fork_workers(struct wda_queue *queue)
{
	char byte = 0;

	for (int i = 0; i < 10; i++)
		MUST(IN_CHILD(wda_fill(queue, &byte, 1, 1) || byte != 1) == 0);
}

TEST_F(async, a_child_forked_among_busy_threads_can_work)
{
	EXPECT_EQ(0, wrong_in_threads(self->queue, fork_workers));
}

SINGLE_FIXTURE(cpu, host);

TEST_F(cpu, fork_does_not_wait_for_another_thread_s_job_on_the_cpu)
{
	struct wda_queue *queue = wda_open("host", 0);

	start_endless_call(queue);
	EXPECT_EQ(0, IN_CHILD(!!wda_nop(queue)));
}

TEST_F(running, a_job_under_way_at_fork_stays_the_parent_s)
{
	struct wda_job job;
	pid_t child;

	wda_prep_deflate(&job, NULL, 0, untouched(MIB), MIB, text_bytes(MIB, 1), MIB, 9);
	ASSERT_EQ(1, wda_submit(self->queue, &job, 1));
	child = fork();
	if (!child) {
		EXPECT_EQ(-ECANCELED, wda_wait(self->queue, &job, -1));
		EXPECT_EQ(0, wda_nop(self->queue));
		EXPECT_STREQ(variant->device, wda_last_device());
		wda_close(self->queue);
		_exit(_metadata->exit_code);
	}
	EXPECT_EQ(0, exit_status(child));
	ASSERT_EQ(0, wda_wait(self->queue, &job, -1));
	EXPECT_TRUE(zlib_inflates_to(job.dst, job.result.produced, job.src, job.src_len));
}

TEST_F(running, a_full_queue_and_a_timeout_lose_nothing)
{
	static struct wda_job jobs[WDA_RING_ENTRIES + 1];
	struct wda_job *done;

	prep_gate(&jobs[0]);
	ASSERT_EQ(WDA_RING_ENTRIES, wda_submit(self->queue, jobs, WDA_RING_ENTRIES + 1));
	EXPECT_EQ(-EAGAIN, wda_submit(self->queue, &jobs[WDA_RING_ENTRIES], 1));
	EXPECT_EQ(-ETIMEDOUT, wda_wait(self->queue, &jobs[3], 1));
	open_gate(variant->device);
	EXPECT_EQ(0, wda_nop(self->queue));
	for (int i = 0; i < WDA_RING_ENTRIES; i++) {
		ASSERT_EQ(1, wda_reap(self->queue, &done, 1, 0));
		ASSERT_EQ(0, wda_job_error(done));
	}
}

static volatile sig_atomic_t signals;

static void count_signal(int signo)
{
	signals++;
}

static void *open_gate_after_signals(void *device)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (signals < 5)
		usleep(1000);
	open_gate(device);
	return NULL;
}

TEST_F(running, a_wait_goes_on_after_a_signal)
{
	struct sigaction action = { .sa_handler = count_signal };
	struct wda_job job;
	pthread_t opener;

	prep_gate(&job);
	ASSERT_EQ(0, pthread_create(&opener, NULL, open_gate_after_signals,
				    (void *)variant->device));
	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ualarm(5000, 5000);
	EXPECT_EQ(0, wda_run(self->queue, &job));
	EXPECT_LE(5, signals);
	ASSERT_EQ(0, pthread_join(opener, NULL));
}

/* Any system call but the one that ends the process kills it. */
static void forbid_system_calls(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	struct sock_fprog program = { ARRAY_SIZE(code), code };

	MUST(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

/* A hundred jobs are always waiting, so the device has no time to fall asleep. */
static int keep_busy_without_system_calls(struct wda_queue *queue)
{
	uint8_t *data = random_bytes(MIB, 1);
	uint32_t expected = crc32(0, data, MIB);
	struct wda_job jobs[100], *done;

	for (int i = 0; i < 100; i++)
		wda_prep_crc32(&jobs[i], 0, data, MIB);
	MUST(wda_submit(queue, jobs, 100) == 100);
	forbid_system_calls();
	for (int count = 0; count < 300; count++) {
		while (!wda_reap(queue, &done, 1, 0))
			;
		if (done->result.value != expected || wda_submit(queue, done, 1) != 1)
			return 1;
	}
	return 0;
}

TEST_F_TIMEOUT(driver, a_busy_queue_makes_no_system_call, 300)
{
	EXPECT_EQ(0, IN_CHILD(keep_busy_without_system_calls(self->queue)));
}

TEST_HARNESS_MAIN
