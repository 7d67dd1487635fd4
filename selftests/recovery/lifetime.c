// SPDX-License-Identifier: MIT
/* Tests processes that exit and devices that are removed while queues are in use. */
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "../support/fixtures.h"

PLAIN_FIXTURE(process);

TEST_F_TIMEOUT(process, dying_with_jobs_running_returns_every_queue, 600)
{
	for (int round = 0; round < 100; round += BY_TIER(5, 1)) {
		pid_t child = fork();
		struct raw raw[2];

		if (!child) {
			raw_start_endless_work(&raw[0], variant->device);
			raw_start_endless_work(&raw[1], variant->device);
			usleep(round * 50);
			if (round % 2)
				raise(SIGKILL);
			_exit(0);
		}
		ASSERT_EQ(round % 2 ? 128 + SIGKILL : 0, exit_status(child));
	}
	EXPECT_TRUE(all_queues_are_free(variant->device));
	EXPECT_TRUE(device_works(variant->device));
}

/* The core unbinds some 20 ms after a close, and the IOMMU lets go at exit too. */
TEST_F_TIMEOUT(process, exit_may_race_with_the_unbinding, 600)
{
	for (int round = 0; round < 40; round += BY_TIER(8, 1)) {
		pid_t children[16];

		for (int i = 0; i < ARRAY_SIZE(children); i++) {
			struct raw raw;

			children[i] = fork();
			if (children[i])
				continue;
			raw_open(&raw, variant->device);
			raw_close(&raw);
			usleep(round * 600);
			_exit(0);
		}
		for (int i = 0; i < ARRAY_SIZE(children); i++)
			ASSERT_EQ(0, exit_status(children[i]));
	}
	EXPECT_FALSE(kernel_has_warned());
}

static void ignore(int signo)
{
}

static int start_with_signal_after(const char *device, useconds_t delay)
{
	int fd = open_node(device);

	/* Binding looks for a signal at each mapping. */
	for (int i = 0; i < 100; i++)
		untouched(PAGE);
	MUST(!sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL));
	ualarm(delay, 0);
	return ioctl(fd, UACCE_CMD_START_Q) ? errno : 0;
}

TEST_F_TIMEOUT(process, a_signal_does_not_spoil_the_first_start, 300)
{
	for (int round = 0; round < 50; round += BY_TIER(5, 1))
		ASSERT_EQ(0, IN_CHILD(start_with_signal_after(variant->device, 20 + 10 * round)));
}

TEST_F(process, a_queue_ends_with_its_opener_though_a_child_has_the_descriptor)
{
	int linger[2];
	pid_t opener;
	char byte;

	ASSERT_EQ(0, pipe(linger));
	opener = fork();
	if (!opener) {
		close(linger[1]);
		MUST(open_node(variant->device) >= 0);
		_exit(!fork() && read(linger[0], &byte, 1));
	}
	ASSERT_EQ(0, exit_status(opener));
	EXPECT_EQ(1024, attribute(variant->device, "available_instances"));
}

FIXTURE(removal) {
	const char *device;
	const char *address;
	long long faults;
};

ON_BOTH_DEVICES(removal);

FIXTURE_SETUP(removal)
{
	if (strcmp(variant->device, PCI) != 0) {
		self->device = soft_create("removal", 8, 1);
	} else {
		self->device = PCI;
		self->address = find_pci_address();
	}
	self->faults = attribute(self->device, "stats/faults");
}

static void remove_device(const FIXTURE_DATA(removal) * self)
{
	if (strcmp(self->device, PCI) != 0)
		soft_remove("removal");
	else
		MUST(!write_text(self->address, PCI_DRIVER "/unbind"));
}

/* The main thread sleeps only when it waits for its job, which is running by then. */
static void *remove_under_waiter(void *fixture)
{
	const FIXTURE_DATA(removal) * self = fixture;

	MUST(EVENTUALLY(attribute(self->device, "stats/faults") > self->faults &&
			is_asleep(getpid())));
	remove_device(self);
	return NULL;
}

FIXTURE_TEARDOWN(removal)
{
	soft_remove("removal");
	if (!strcmp(variant->device, PCI) && access("/dev/" PCI, F_OK))
		EXPECT_EQ(0, write_text(self->address, PCI_DRIVER "/bind"));
	EXPECT_TRUE(device_works(variant->device));
}

TEST_F(removal, open_queues_are_left_harmless)
{
	int unmapped = open_node(self->device);
	pthread_t remover;
	struct raw raw;

	raw_start_endless_work(&raw, self->device);
	*raw.doorbell = 1;
	ASSERT_EQ(0, pthread_create(&remover, NULL, remove_under_waiter, self));
	EXPECT_EQ(POLLERR | POLLHUP, raw_poll(&raw, 20000));
	pthread_join(remover, NULL);

	EXPECT_EQ(WDA_QUEUE_GONE, raw.rings->control.state);
	__atomic_store_n(raw.doorbell, 123, __ATOMIC_SEQ_CST);
	EXPECT_EQ(123, __atomic_load_n(raw.doorbell, __ATOMIC_SEQ_CST));
	EXPECT_TRUE(ioctl(raw.fd, UACCE_CMD_START_Q) && errno == ENXIO);
	EXPECT_TRUE(raw_map(unmapped, UACCE_QFRT_DUS) == MAP_FAILED && errno == ENXIO);
	EXPECT_EQ(-1, open_node(self->device));
	raw_close(&raw);
}

TEST_F(removal, a_waiting_job_ends_with_no_device)
{
	struct wda_queue *queue = wda_open(self->device, 0);
	pthread_t remover;
	uint32_t crc = 0;

	ASSERT_EQ(0, pthread_create(&remover, NULL, remove_under_waiter, self));
	EXPECT_EQ(-ENODEV, wda_crc32(queue, &crc, untouched(64 * GIB), 64 * GIB));
	EXPECT_EQ(WDA_NO_DEVICE, wda_last_result()->status);
	pthread_join(remover, NULL);
	EXPECT_EQ(-ENODEV, wda_nop(queue));
}

TEST_F(removal, a_queue_that_named_no_device_moves_on)
{
	struct wda_queue *queue;
	uint8_t *memory = untouched(MIB);

	/* A distribution's kernel has no such device. */
	if (strcmp(variant->device, PCI) != 0 && !access("/dev/" PCI, F_OK))
		hide_device(PCI);
	do
		queue = wda_open(NULL, 0);
	while (strcmp(wda_queue_device(queue), self->device) != 0);
	remove_device(self);
	EXPECT_EQ(0, wda_fill(queue, memory, 7, MIB));
	EXPECT_TRUE(all_are(memory, 7, MIB));
	EXPECT_STRNE(self->device, wda_last_device());
}

TEST_HARNESS_MAIN
