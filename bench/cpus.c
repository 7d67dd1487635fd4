// SPDX-License-Identifier: MIT
/* Decides what runs on which CPU during a measurement. */
#include <dirent.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "bench.h"

#define BUSY_SAMPLE_US	500000

static cpu_set_t usable_cpus(void)
{
	cpu_set_t cpus;

	MUST(!sched_getaffinity(0, sizeof(cpus), &cpus));
	return cpus;
}

/* Counts from 0 through the CPUs that the caller may use. Returns -1 past the last. */
static int nth_cpu(int n)
{
	cpu_set_t cpus = usable_cpus();

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && !n--)
			return cpu;
	return -1;
}

/* Where use_two_cpus() puts every thread but the caller. */
int second_cpu(void)
{
	return nth_cpu(1);
}

const char *why_no_second_cpu(void)
{
	return second_cpu() < 0 ? "it needs two CPUs" : NULL;
}

/* A thread may end meanwhile, and Linux may refuse to move one of io_uring's. */
static void move_all_threads(const cpu_set_t *cpus)
{
	DIR *tasks = opendir("/proc/self/task");
	struct dirent *task;

	MUST(tasks);
	while ((task = readdir(tasks)))
		if (task->d_name[0] != '.')
			sched_setaffinity((pid_t)strtol(task->d_name, NULL, 10), sizeof(*cpus),
					  cpus);
	closedir(tasks);
}

/* Gives the first CPU to the caller, and the second to all the other threads. */
void use_two_cpus(void)
{
	int first = nth_cpu(0);
	cpu_set_t second;

	CPU_ZERO(&second);
	CPU_SET(second_cpu(), &second);
	move_all_threads(&second);
	pin_to_cpu(first);
}

/* As settled_us(), between the same two CPUs each time: their distance decides a round trip. */
double on_two_cpus_us(void (*job)(void *arg), void *arg)
{
	cpu_set_t before = usable_cpus();
	double us;

	use_two_cpus();
	us = settled_us(job, arg);
	move_all_threads(&before);
	return us;
}

static pid_t start_spinning_on(int cpu)
{
	pid_t child = fork_tied();

	if (child)
		return child;
	pin_to_cpu(cpu);
	for (;;)
		;
}

/* As settled_us(), beside a process that spins on each CPU. It takes many of Linux's slices. */
double on_busy_cpus_us(void (*job)(void *arg), void *arg)
{
	pid_t spinners[CPU_SETSIZE];
	int count = 0;
	double us;

	for (int cpu; (cpu = nth_cpu(count)) >= 0; count++)
		spinners[count] = start_spinning_on(cpu);
	mean_us(job, arg, 1);
	us = mean_over_us(job, arg, JOBS_PER_CLOCK, BUSY_SAMPLE_US);
	while (count--) {
		MUST(!waitpid(spinners[count], NULL, WNOHANG) && !kill(spinners[count], SIGKILL));
		MUST(waitpid(spinners[count], NULL, 0) > 0);
	}
	return us;
}
