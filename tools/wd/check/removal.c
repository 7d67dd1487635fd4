// SPDX-License-Identifier: MIT
/* Checks what happens to busy and waiting queues when their driver is unbound. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "work.h"

#define LONG_JOB	(4 * 1024 * 1024UL)
#define POLL_US		10000

/* Writes the directory in sysfs of the hardware that @dev belongs to. @path has PATH_MAX bytes. */
bool find_hardware(const struct uacce_dev *dev, char *path)
{
	char link[WD_PATH_SIZE + sizeof("/device")];

	snprintf(link, sizeof(link), "%s/device", dev->dev_root);
	return realpath(link, path);
}

static struct uacce_dev *find_device_of(const char *hardware)
{
	struct uacce_dev_list *list = wd_get_accel_list(NULL);
	struct uacce_dev *dev = NULL;
	char path[PATH_MAX];

	for (const struct uacce_dev_list *entry = list; entry && !dev; entry = entry->next)
		if (find_hardware(entry->dev, path) && !strcmp(path, hardware) &&
		    !access(entry->dev->char_dev_path, F_OK))
			dev = wd_clone_dev(entry->dev);
	wd_free_list_accels(list);
	return dev;
}

/* Returns a device for free(), or NULL on a timeout. */
struct uacce_dev *await_device_of(const char *hardware)
{
	double deadline = seconds_now() + timeout_seconds;
	struct uacce_dev *dev;

	while (!(dev = find_device_of(hardware)) && seconds_now() < deadline)
		usleep(POLL_US);
	return dev;
}

static int open_driver_file(const char *hardware, const char *name)
{
	char path[PATH_MAX + NAME_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/driver/%s", hardware, name);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	skip_unless(fd >= 0 || errno != ENOENT, "the device has no driver that sysfs can unbind");
	skip_unless(fd >= 0, "cannot open %s: %s; run it as root", path, strerror(errno));
	return fd;
}

static void write_and_answer(int file, const char *id, int link)
{
	int error = write(file, id, strlen(id)) < 0 ? errno : 0;

	send(link, &error, sizeof(error), MSG_NOSIGNAL);
}

/*
 * Starts a process that unbinds the driver at the first byte from the returned socket. It binds
 * the driver again when the socket is shut down or closed, so also if the check is interrupted or
 * killed. It answers each step with an errno.
 */
static int start_unbinder(const char *hardware)
{
	int unbind = open_driver_file(hardware, "unbind");
	int bind = open_driver_file(hardware, "bind");
	int link[2];
	pid_t child;
	char byte;

	expect_success(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, link), "socketpair");
	child = fork();
	expect_success(child, "fork");
	close(link[!!child]);
	if (child)
		return link[0];
	setsid();
	if (read(link[1], &byte, 1) == 1) {
		write_and_answer(unbind, basename(hardware), link[1]);
		while (read(link[1], &byte, 1) > 0)
			;
		write_and_answer(bind, basename(hardware), link[1]);
	}
	_exit(0);
}

static void expect_answer(int link, const char *step)
{
	int error;

	expect(poll(&(struct pollfd){ link, POLLIN }, 1, timeout_seconds * 1000) == 1 &&
	       read(link, &error, sizeof(error)) == sizeof(error),
	       "%s the driver has not ended after %d seconds", step, timeout_seconds);
	expect(!error, "%s the driver failed: %s", step, strerror(error));
}

/* Returns an epoll descriptor that watches an idle queue, or -1 if the device cannot have one. */
static int watch_idle_queue(struct work *idle)
{
	const struct subject *subject = idle->subject;
	struct epoll_event event = { EPOLLIN };
	int waiter;

	if (!subject->adapter->fd || subject->free_queues < 2)
		return -1;
	waiter = epoll_create1(EPOLL_CLOEXEC);
	expect_success(waiter, "epoll_create1");
	work_open(idle);
	expect_success(epoll_ctl(waiter, EPOLL_CTL_ADD, subject->adapter->fd(idle->queue), &event),
		       "epoll_ctl of the adapter's fd");
	return waiter;
}

/* The first job has been submitted. Each must be right, until one ends with an error. */
static void run_until_error(struct work *work)
{
	double deadline = seconds_now() + timeout_seconds;

	do {
		if (work_wait(work))
			return;
		expect_success_of(0, work, "a job during the unbinding");
		expect(seconds_now() < deadline,
		       "jobs still run %d seconds after the unbinding began", timeout_seconds);
		poison(&work->output);
	} while (!work_try_submit(work));
}

static void expect_queue_is_dead(struct work *work)
{
	poison(&work->output);
	expect(work_try_submit(work) || work_wait(work),
	       "a job reported success after the driver had been unbound");
	usleep(POLL_US);
	expect(is_poison(work->output.view, work->output.size),
	       "the device wrote to the output after the driver had been unbound");
	work_close(work);
}

static void unbinding_ends_jobs_and_binding_restores_them(const struct subject *subject)
{
	struct work work = work_private(subject, LONG_JOB), idle = { subject };
	struct subject again = *subject;
	char hardware[PATH_MAX];
	struct epoll_event event;
	int link, waiter;
	long long queues;

	skip_unless(find_hardware(subject->dev, hardware), "the device has no hardware in sysfs");
	skip_unless(wd_get_attr_number(subject->dev, "max_instances", &queues) ||
		    queues == subject->free_queues, "another program is using the device");
	link = start_unbinder(hardware);
	waiter = watch_idle_queue(&idle);
	work_open(&work);
	fill_random(&work.input);
	work_submit(&work);
	expect_success(write(link, "", 1), "write");
	run_until_error(&work);
	expect_answer(link, "unbinding");
	expect_queue_is_dead(&work);
	if (waiter >= 0) {
		expect(epoll_wait(waiter, &event, 1, timeout_seconds * 1000) == 1,
		       "the unbinding did not wake the waiter of an idle queue");
		work_close(&idle);
	}

	expect_success(shutdown(link, SHUT_WR), "shutdown");
	expect_answer(link, "binding");
	again.dev = await_device_of(hardware);
	expect(again.dev, "the driver is bound again, and has not registered a device");
	idle.subject = &again;
	work_open(&idle);
	expect_queue_works(&idle, "the first job after the binding");
}

const struct check removal_checks[] = {
	CHECK(unbinding_ends_jobs_and_binding_restores_them, UNBINDS),
	{ }
};
