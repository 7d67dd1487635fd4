// SPDX-License-Identifier: MIT
/*
 * Tests queues that pass to another process, stop during a write, or are misused by several
 * threads.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "../support/fixtures.h"

#define RACES		BY_TIER(30, 100)
#define WAITERS		16

static const struct wda_descriptor nop = { .op = WDA_OP_NOP, .tag = 42 };
static const struct load bystanding = { WDA_OP_CRC32, 16 * KIB, .queues = 1, .depth = 2 };

PLAIN_FIXTURE(queue);

/* Sends *@fd, or with -1 receives one. */
static void pass(int socket, int *fd)
{
	char byte = 0, control[CMSG_SPACE(sizeof(*fd))] __attribute__((aligned(8)));
	struct iovec data = { &byte, 1 };
	struct msghdr message = {
		.msg_iov = &data, .msg_iovlen = 1,
		.msg_control = control, .msg_controllen = sizeof(control),
	};
	struct cmsghdr *rights = (struct cmsghdr *)control;

	*rights = (struct cmsghdr){ CMSG_LEN(sizeof(*fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(rights), fd, sizeof(*fd));
	MUST((*fd < 0 ? recvmsg(socket, &message, 0) : sendmsg(socket, &message, 0)) == 1);
	memcpy(fd, CMSG_DATA(rights), sizeof(*fd));
}

TEST_F(queue, a_descriptor_passed_over_a_socket_is_refused)
{
	static const unsigned long commands[] = {
		UACCE_CMD_START_Q, UACCE_CMD_PUT_Q, WD_IOC_SET_CLASS, WDA_IOC_DOORBELL,
		WDA_IOC_STREAM_OPEN, WDA_IOC_STREAM_CLOSE, WDA_IOC_CANCEL,
	};
	struct raw raw = { .fd = -1 };
	int ends[2], unmapped = -1;
	pid_t receiver;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	receiver = fork_tied();
	if (!receiver) {
		pass(ends[1], &unmapped);
		pass(ends[1], &raw.fd);
		for (int region = 0; region < UACCE_QFRT_MAX; region++)
			MUST(raw_map(unmapped, region) == MAP_FAILED && errno == EPERM);
		for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
			MUST(ioctl(raw.fd, commands[i], untouched(PAGE)) && errno == EPERM);
		_exit(raw_poll(&raw, 0) != POLLERR);
	}
	unmapped = open_node(variant->device);
	raw_open(&raw, variant->device);
	pass(ends[0], &unmapped);
	pass(ends[0], &raw.fd);
	EXPECT_EQ(0, exit_status(receiver));
	EXPECT_EQ(42, raw_run(&raw, &nop).tag);
}

static volatile uint64_t counter;

/* A thread writes all through its slice, so one that outlives the call by any time shows. */
TEST_F(queue, nothing_is_written_once_a_stop_or_a_close_returns)
{
	for (int round = 0; round < BY_TIER(10, 40); round++) {
		uint64_t at_return;
		struct raw raw, next;

		raw_open(&raw, variant->device);
		raw_start_counting(&raw, &counter);
		if (round % 2)
			raw_close(&raw);
		else
			ASSERT_EQ(0, ioctl(raw.fd, UACCE_CMD_PUT_Q));
		at_return = counter;

		raw_open(&next, variant->device);
		ASSERT_EQ(42, raw_run(&next, &nop).tag);
		ASSERT_EQ(1, next.rings->control.cq_tail);
		ASSERT_EQ(at_return, counter);
		raw_close(&next);
		if (!(round % 2))
			raw_close(&raw);
	}
}

/* One descriptor's number, whose queue is closed and replaced while the others use it. */
static struct {
	int fd;
	atomic_bool over;
	atomic_long stops, maps, polls;
} race;

static void *start_and_stop(void *unused)
{
	while (!race.over) {
		MUST(!ioctl(race.fd, UACCE_CMD_START_Q) || errno == EINVAL);
		sched_yield();
		MUST(!ioctl(race.fd, WDA_IOC_DOORBELL) && !ioctl(race.fd, UACCE_CMD_PUT_Q));
		race.stops++;
		sched_yield();
	}
	return NULL;
}

static void *poll_it(void *unused)
{
	while (!race.over) {
		MUST(!(raw_poll(&(struct raw){ race.fd }, 1) & ~(POLLIN | POLLERR)));
		race.polls++;
	}
	return NULL;
}

static void *map_and_submit(void *unused)
{
	struct wda_descriptor fill = raw_fill(untouched(16 * PAGE), 1, 16 * PAGE);

	while (!race.over) {
		uint32_t *doorbell = raw_map(race.fd, UACCE_QFRT_MMIO);
		struct wda_rings *rings = raw_map(race.fd, UACCE_QFRT_DUS);

		if (rings != MAP_FAILED) {
			ioctl(race.fd, UACCE_CMD_START_Q);
			rings->sq[0] = fill;
			__atomic_store_n(&rings->control.sq_tail, 1, __ATOMIC_RELEASE);
			MUST(!ioctl(race.fd, WDA_IOC_DOORBELL) && !munmap(rings, sizeof(*rings)));
			race.maps++;
		}
		if (doorbell != MAP_FAILED) {
			__atomic_store_n(doorbell, 1, __ATOMIC_RELEASE);
			MUST(!munmap(doorbell, PAGE));
		}
		sched_yield();
	}
	return NULL;
}

static bool all_have_raced(const char *device, long long jobs_before)
{
	return race.stops >= RACES && race.maps >= RACES && race.polls >= RACES &&
	       attribute(device, "stats/jobs") > jobs_before;
}

TEST_F_TIMEOUT(queue, stop_close_map_and_poll_may_race, 300)
{
	void *(*const racers[])(void *) = { start_and_stop, poll_it, map_and_submit };
	long long jobs = attribute(variant->device, "stats/jobs");
	pthread_t threads[ARRAY_SIZE(racers)];

	race.fd = open_node(variant->device);
	for (size_t i = 0; i < ARRAY_SIZE(racers); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, racers[i], NULL));
	for (int closes = 0; closes < RACES || !all_have_raced(variant->device, jobs); closes++) {
		int next = open_node(variant->device);

		ASSERT_EQ(race.fd, dup2(next, race.fd));
		close(next);
		sched_yield();
	}
	race.over = true;
	for (size_t i = 0; i < ARRAY_SIZE(racers); i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
	close(race.fd);
	EXPECT_TRUE(all_queues_are_free(variant->device));
	EXPECT_TRUE(device_works(variant->device));
}

/* The device may see any mixture of two jobs. None of them names the arena's first page. */
static void scribble(struct wda_rings *rings, uint8_t *arena, unsigned int *seed)
{
	struct wda_descriptor *desc = &rings->sq[rand_r(seed) % WDA_RING_ENTRIES];
	uint64_t len = rand_r(seed) % 8 ? rand_r(seed) % (4 * PAGE) : UINT64_MAX - rand_r(seed) % 9;
	uintptr_t first = (uintptr_t)arena + PAGE;

	desc->op = rand_r(seed) % (WDA_OP_INFLATE + 1);
	desc->src = desc->op == WDA_OP_FILL ? 0 : first + rand_r(seed) % (8 * PAGE);
	desc->dst = first + rand_r(seed) % (8 * PAGE);
	desc->src_len = desc->op == WDA_OP_FILL ? 0 : len;
	desc->dst_len = len;
	desc->arg = desc->op == WDA_OP_FILL;
}

TEST_F_TIMEOUT(queue, rings_that_are_rewritten_as_they_run_harm_no_other, 300)
{
	struct client bystander = client_start(variant->device, &bystanding);
	uint8_t *arena = untouched(9 * PAGE);
	struct wda_control *control;
	unsigned int seed = 1;
	struct raw raw;
	long done;

	raw_open(&raw, variant->device);
	control = &raw.rings->control;
	for (int round = 0; round < BY_TIER(1, 3); round++) {
		for (uint32_t taken = 0; taken < 2 * WDA_RING_ENTRIES;) {
			taken = __atomic_load_n(&control->cq_tail, __ATOMIC_ACQUIRE);
			for (int i = 0; i < WDA_RING_ENTRIES; i++)
				scribble(raw.rings, arena, &seed);
			__atomic_store_n(&control->cq_head, taken, __ATOMIC_RELEASE);
			__atomic_store_n(&control->sq_tail, taken + 64, __ATOMIC_RELEASE);
			raw_ring(&raw);
			sched_yield();
			ASSERT_NE(WDA_QUEUE_BROKEN, control->state);
		}
		__atomic_store_n(&control->sq_tail, 1 << 30, __ATOMIC_RELEASE);
		raw_ring(&raw);
		ASSERT_TRUE(EVENTUALLY(raw_poll(&raw, 0) & POLLERR));
		ASSERT_EQ(0, ioctl(raw.fd, UACCE_CMD_PUT_Q));
		ASSERT_EQ(0, ioctl(raw.fd, UACCE_CMD_START_Q));
	}
	done = client_done(&bystander);
	EXPECT_TRUE(EVENTUALLY(client_done(&bystander) > done));
	client_stop(&bystander);
	EXPECT_TRUE(all_are(arena, 0, PAGE));
	EXPECT_FALSE(all_are(arena, 0, 9 * PAGE));
}

struct waiter {
	struct wda_queue *queue;
	pthread_t thread;
	atomic_int task;
	uint32_t crc;
};

static void *await_crc(void *arg)
{
	struct waiter *waiter = arg;

	waiter->task = gettid();
	MUST(!wda_crc32(waiter->queue, &waiter->crc, "123456789", 9));
	return NULL;
}

TEST_F(queue, more_waiters_than_cpus_all_sleep_and_all_wake)
{
	struct wda_queue *queue = wda_open(variant->device, 0);
	static struct waiter waiters[WAITERS];
	struct wda_job ahead;
	int uffd;

	wda_prep_crc32(&ahead, 0, missing_pages(PAGE, 0, &uffd), PAGE);
	ASSERT_EQ(1, wda_submit(queue, &ahead, 1));
	for (struct waiter *at = waiters; at < waiters + WAITERS; at++) {
		at->queue = queue;
		ASSERT_EQ(0, pthread_create(&at->thread, NULL, await_crc, at));
	}
	for (struct waiter *at = waiters; at < waiters + WAITERS; at++)
		EXPECT_TRUE(EVENTUALLY(at->task && is_asleep(at->task)));
	close(uffd);
	for (struct waiter *at = waiters; at < waiters + WAITERS; at++) {
		ASSERT_EQ(0, pthread_join(at->thread, NULL));
		EXPECT_EQ(0xcbf43926, at->crc);
	}
}

SETTINGS_FIXTURE(container);

/* Leaves the caller with a queue whose node, and the file system of that, have gone. */
static int open_in_container(struct raw *raw, const char *device)
{
	const char *path = FORMATTED("/dev/uacce/%s", device);
	struct stat node;

	MUST(!stat(path, &node));
	hide_directory("/dev/uacce");
	MUST(!mknod(path, node.st_mode, node.st_rdev));
	raw_open(raw, device);
	raw_start_counting(raw, &counter);
	*raw->doorbell = 1;
	MUST(!unlink(path) && !umount2("/dev/uacce", MNT_DETACH));
	return 0;
}

/* Isolation takes every queue's doorbell away, as removal does. */
TEST_F(container, a_node_in_a_container_may_go_before_its_queues_or_after)
{
	struct raw inside, outside;

	ASSERT_EQ(0, IN_CHILD(open_in_container(&inside, variant->device)));
	raw_open(&outside, variant->device);
	*outside.doorbell = 1;
	open_in_container(&inside, variant->device);
	SET("isolate", "1");
	*inside.doorbell = 7;
	*outside.doorbell = 8;
	EXPECT_EQ(7, __atomic_load_n(inside.doorbell, __ATOMIC_SEQ_CST));
	EXPECT_EQ(8, __atomic_load_n(outside.doorbell, __ATOMIC_SEQ_CST));
	raw_close(&inside);
	raw_close(&outside);
	SET("isolate", "0");
	EXPECT_TRUE(device_works(variant->device));
}

TEST_HARNESS_MAIN
