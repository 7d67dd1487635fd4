// SPDX-License-Identifier: MIT
/*
 * Tests signal handlers that jump, fork or call libwda at each instruction of an offloaded call,
 * and at random times.
 */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "../support/offload.h"
#include "signals/stepping.h"

#define STORM		BY_TIER(60, 300)
/* The steps grow with the square of a call's length, and on arm64 each one is a ptrace(). */
#define STRIDE		BY_TIER(11, ON_ARM64 ? 3 : 1)

OFFLOAD_FIXTURE(signals);
AND_ON_LOCAL(signals);

static sigjmp_buf way_out;
static volatile long ticks;
static volatile bool over;

static WD_KERNEL long twice(long number)
{
	return 2 * number;
}

/* It goes to the device, back to the CPU, and to the device again. */
static WD_KERNEL long calls_back(long number)
{
	return number + !!getpid();
}

static WD_KERNEL void *spins(void *call_back)
{
	while (!over)
		ticks += call_back ? !!getpid() : 1;
	return NULL;
}

static bool is_blocked(int signo)
{
	sigset_t blocked;

	return !pthread_sigmask(SIG_BLOCK, NULL, &blocked) && sigismember(&blocked, signo);
}

/* No kernel is running, and the thread can do all that it could. */
static bool is_intact(const char *device)
{
	long before = ticks;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancel_state);
	return twice(21) == 42 && !strcmp(wda_last_device(), device) && ticks == before &&
	       cancel_state == PTHREAD_CANCEL_ENABLE && !is_blocked(SIGUSR2);
}

static struct {
	long steps;	/* at which a signal could have come */
	bool in_child;
	int failed_children;
} stepper;

/* For libwda too. The vDSO starts again after each tick, so a step at a time it never ends. */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	return (int)syscall(SYS_clock_gettime, clock, time);
}

static bool step_through(bool (*call)(void), void (*act)(void), long interval)
{
	bool right;

	stepper = (__typeof__(stepper)){ 0 };
	start_stepping(act, interval);
	right = call();
	stepper.steps = stop_stepping();
	return right;
}

static void jump(void)
{
	siglongjmp(way_out, 1);
}

static void fork_and_wait(void)
{
	pid_t child = fork();

	stepper.in_child = !child;
	if (child)
		stepper.failed_children += !!exit_status(child);
}

/* A child of fork_and_wait() ends here, and tells its parent whether it was @right. */
static bool end_child(bool right)
{
	if (stepper.in_child)
		_exit(!right);
	return right;
}

static void call_another(void)
{
	MUST(twice(4) == 8);
}

static bool call_kernel(void)
{
	return calls_back(41) == 42;
}

TEST_F(signals, a_jump_at_any_instruction_of_a_call_leaves_the_thread_intact)
{
	volatile long at = 1;

	ASSERT_TRUE(call_kernel());
	while (sigsetjmp(way_out, true)) {
		ASSERT_TRUE(is_intact(variant->device))
			TH_LOG("after a jump at step %ld", at);
		at += STRIDE;
	}
	EXPECT_TRUE(step_through(call_kernel, jump, at));
	EXPECT_LT(100, at);
	if (IN_KERNEL)
		EXPECT_EQ(attribute(variant->device, "max_instances") - 1,
			  attribute(variant->device, "available_instances"));
}

TEST_F(signals, a_fork_at_any_instruction_of_a_call_lets_both_finish_it)
{
	ASSERT_TRUE(call_kernel());
	EXPECT_TRUE(end_child(step_through(call_kernel, fork_and_wait, STRIDE) &&
			      is_intact(variant->device)));
	EXPECT_LT(100, stepper.steps);
	EXPECT_EQ(0, stepper.failed_children);
}

TEST_F(signals, a_handler_may_call_a_kernel_at_any_instruction_of_another)
{
	ASSERT_TRUE(call_kernel());
	EXPECT_TRUE(step_through(call_kernel, call_another, STRIDE));
	EXPECT_TRUE(is_intact(variant->device));
}

/* In a child it may be the parent's. */
static bool run_job(void)
{
	static uint8_t byte;
	int err = wda_fill(NULL, &byte, 7, 1);

	return err ? stepper.in_child && err == -ECANCELED : byte == 7;
}

TEST_F(signals, a_fork_at_any_instruction_of_a_job_leaves_both_a_working_queue)
{
	ASSERT_TRUE(run_job() && call_kernel());
	EXPECT_TRUE(end_child(step_through(run_job, fork_and_wait, STRIDE) && !wda_nop(NULL) &&
			      !strcmp(wda_last_device(), variant->device)));
	EXPECT_LT(100, stepper.steps);
	EXPECT_EQ(0, stepper.failed_children);
}

static int refusals;

static void try_job(void)
{
	int err = wda_nop(NULL);

	MUST(!err || err == -EDEADLK);
	refusals += !!err;
}

TEST_F(signals, a_handler_that_meets_its_threads_job_gets_an_error_and_no_hang)
{
	ASSERT_TRUE(run_job() && call_kernel());
	EXPECT_TRUE(step_through(run_job, try_job, STRIDE));
	EXPECT_LT(0, refusals);
}

static void (*on_alarm)(void);

static void take_alarm(int signo)
{
	on_alarm();
}

static void act_after(void (*act)(void), long us)
{
	struct sigaction action = { .sa_handler = take_alarm, .sa_flags = SA_ONSTACK };

	on_alarm = act;
	MUST(!sigaction(SIGALRM, &action, NULL));
	MUST(!setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = us }, NULL));
}

static void (*when_counting)(void);

static void act_if_counting(void)
{
	if (ticks)
		when_counting();
	else
		act_after(act_if_counting, 5000);
}

/* The signal comes in the middle of the next kernel that counts. */
static void act_in_kernel(void (*act)(void))
{
	when_counting = act;
	act_after(act_if_counting, 5000);
}

static bool survives_jump_after(long us, void *call_back, const char *device)
{
	long before;

	if (!sigsetjmp(way_out, true)) {
		act_after(jump, us);
		spins(call_back);
	}
	before = ticks;
	usleep(1000);
	return before == ticks && is_intact(device);
}

TEST_F(signals, a_storm_of_jumps_stops_each_kernel)
{
	unsigned int seed = 1;

	for (int i = 0; i < STORM; i++)
		ASSERT_TRUE(survives_jump_after(1 + rand_r(&seed) % 4000, i % 2 ? "" : NULL,
						variant->device));
	EXPECT_EQ(0, IN_CHILD(0));
}

TEST_F(signals, a_jump_from_a_signal_stack_within_the_threads_own_stops_the_kernel)
{
	char memory[64 * KIB];
	stack_t stack = { .ss_sp = memory, .ss_size = sizeof(memory) };

	ASSERT_TRUE(call_kernel());
	ASSERT_EQ(0, sigaltstack(&stack, NULL));
	EXPECT_TRUE(survives_jump_after(50000, NULL, variant->device));
	ASSERT_EQ(0, sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, &stack));
	EXPECT_EQ((void *)memory, stack.ss_sp);
}

static void close_all_and_jump(void)
{
	closefrom(3);
	jump();
}

TEST_F(signals, a_jump_stops_a_kernel_whose_descriptor_is_closed)
{
	long before;

	if (!sigsetjmp(way_out, true)) {
		act_in_kernel(close_all_and_jump);
		spins(NULL);
	}
	before = ticks;
	usleep(20000);
	EXPECT_EQ(before, ticks);
	EXPECT_TRUE(is_intact(variant->device));
}

static WD_KERNEL long counts_until_over(void)
{
	long own = 0;

	while (!over)
		ticks = ++own;
	return own;
}

static void fork_and_end(void)
{
	fork_and_wait();
	over = true;
}

static bool both_go_on_after(void (*act)(void), const char *device)
{
	MUST(call_kernel());
	act_in_kernel(act);
	return end_child(counts_until_over() == ticks && ticks && is_intact(device)) &&
	       !stepper.failed_children;
}

TEST_F(signals, a_fork_in_the_middle_of_a_kernel_lets_both_go_on_from_there)
{
	EXPECT_TRUE(both_go_on_after(fork_and_end, variant->device));
}

static void close_all_fork_and_end(void)
{
	closefrom(3);
	fork_and_end();
}

TEST_F(signals, a_fork_in_a_kernel_whose_descriptor_is_closed_lets_both_go_on)
{
	EXPECT_TRUE(both_go_on_after(close_all_fork_and_end, variant->device));
}

/* Opening a queue would call malloc(), which the signal may have interrupted. */
TEST_F(signals, a_first_call_from_a_handler_uses_the_cpu)
{
	on_alarm = call_another;
	signal(SIGALRM, take_alarm);
	raise(SIGALRM);
	EXPECT_STREQ("host", wda_last_device());
	sysv_signal(SIGALRM, take_alarm);
	raise(SIGALRM);
	EXPECT_STREQ("host", wda_last_device());
	if (IN_KERNEL)
		EXPECT_TRUE(all_queues_are_free(variant->device));
	EXPECT_TRUE(is_intact(variant->device));
}

static void *spin_cancellably(void *call_back)
{
	/* NOLINTNEXTLINE(cert-pos47-c) */
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	return spins(call_back);
}

TEST_F(signals, a_storm_of_asynchronous_cancels_stops_each_kernel)
{
	unsigned int seed = 2;

	for (int i = 0; i < STORM / 3; i++) {
		pthread_t thread;
		void *value;

		ASSERT_EQ(0, pthread_create(&thread, NULL, spin_cancellably, i % 2 ? "" : NULL));
		usleep(rand_r(&seed) % 8000);
		ASSERT_EQ(0, pthread_cancel(thread));
		ASSERT_EQ(0, pthread_join(thread, &value));
		ASSERT_EQ(PTHREAD_CANCELED, value);
		ASSERT_TRUE(is_intact(variant->device));
	}
}

static void *use_all_for_ever(void *queue)
{
	for (;;) {
		struct wda_queue *other = wda_open(NULL, 0);

		MUST(other && call_kernel() && !wda_nop(queue) && !wda_nop(NULL));
		wda_close(other);
	}
}

static bool works_after(pid_t (*make_child)(void), struct wda_queue *queue, const char *device)
{
	pid_t child = make_child();

	if (!child)
		_exit(!is_intact(device) || wda_nop(queue));
	return !exit_status(child);
}

TEST_F(signals, a_child_can_use_what_other_threads_were_using)
{
	struct wda_queue *queue = wda_open(NULL, 0);
	pthread_t thread;

	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, pthread_create(&thread, NULL, use_all_for_ever, queue));
	for (int i = 0; i < STORM / 3; i++)
		ASSERT_TRUE(works_after(fork, queue, variant->device));
}

TEST_F(signals, a_child_that_ran_no_fork_handlers_can_use_its_parents_queues)
{
	struct wda_queue *queue = wda_open(NULL, 0);

	ASSERT_TRUE(call_kernel());
	EXPECT_TRUE(works_after(_Fork, queue, variant->device));
}

TEST_HARNESS_MAIN
