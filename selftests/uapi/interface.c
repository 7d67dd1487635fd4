// SPDX-License-Identifier: MIT
/* Tests the uacce interface through system calls alone, without our libraries. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "../support/fixtures.h"
#include "wd.h"

#define EXPECT_ERRNO(error, call) do {		\
	long ret = (long)(call);		\
	int seen = ret == -1 ? errno : 0;	\
						\
	EXPECT_EQ(error, seen);			\
} while (0)

#define RW	(PROT_READ | PROT_WRITE)
#define DUS	raw_region_size(UACCE_QFRT_DUS)

static const struct wda_descriptor nop = { .op = WDA_OP_NOP, .tag = 42 };

PLAIN_FIXTURE(uacce);
SINGLE_FIXTURE(doorbell, pci);

TEST_F(uacce, sysfs_describes_the_device)
{
	EXPECT_STREQ("wda-1\n", attribute_text(variant->device, "api"));
	EXPECT_STREQ("nop\ncopy\nfill\ncompare\ncrc32\nsha256\ndeflate\ninflate\nrv64gc\n",
		     attribute_text(variant->device, "algorithms"));
	EXPECT_EQ(1, attribute(variant->device, "flags"));
	EXPECT_EQ(PAGE, attribute(variant->device, "region_mmio_size"));
	EXPECT_EQ((20480 + PAGE - 1) & -PAGE, attribute(variant->device, "region_dus_size"));
	EXPECT_EQ(1024, attribute(variant->device, "max_instances"));
	EXPECT_LE(-1, attribute(variant->device, "device/numa_node"));
}

TEST_F(uacce, both_nodes_take_a_queue_and_give_it_back)
{
	long long before = attribute(variant->device, "available_instances");
	int first = open_node(variant->device);
	int second = open(FORMATTED("/dev/%s", variant->device), O_RDWR);

	ASSERT_TRUE(first >= 0 && second >= 0);
	EXPECT_EQ(before - 2, attribute(variant->device, "available_instances"));
	close(first);
	close(second);
	EXPECT_EQ(before, attribute(variant->device, "available_instances"));
}

TEST_F_TIMEOUT(uacce, all_1024_queues_work_and_the_next_is_refused, 300)
{
	static struct raw queues[1024];
	struct rlimit files = { 2048, 2048 };
	uint8_t *marks = untouched(1024);

	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &files));
	for (int i = 0; i < 1024; i++)
		raw_open(&queues[i], variant->device);
	EXPECT_EQ(0, attribute(variant->device, "available_instances"));
	EXPECT_ERRNO(EBUSY, open_node(variant->device));

	for (int i = 0; i < 1024; i++) {
		struct wda_descriptor fill = raw_fill(marks + i, i % 255 + 1, 1);

		raw_submit(&queues[i], &fill);
	}
	for (int i = 0; i < 1024; i++) {
		ASSERT_EQ(WDA_OK, raw_take(&queues[i]).status);
		ASSERT_EQ(i % 255 + 1, marks[i]);
		raw_close(&queues[i]);
	}
	EXPECT_EQ(1024, attribute(variant->device, "available_instances"));
}

TEST_F(uacce, a_region_maps_whole_shared_and_once)
{
	int fd = open_node(variant->device);
	void *rings;

	EXPECT_ERRNO(EINVAL, mmap(NULL, PAGE, RW, MAP_SHARED, fd, 2 * PAGE));
	if (DUS > PAGE)
		EXPECT_ERRNO(EINVAL, mmap(NULL, PAGE, RW, MAP_SHARED, fd, PAGE));
	EXPECT_ERRNO(EINVAL, mmap(NULL, DUS + PAGE, RW, MAP_SHARED, fd, PAGE));
	EXPECT_ERRNO(EINVAL, mmap(NULL, DUS, RW, MAP_PRIVATE, fd, PAGE));
	rings = raw_map(fd, UACCE_QFRT_DUS);
	ASSERT_NE(MAP_FAILED, rings);
	EXPECT_TRUE(all_are(rings, 0, DUS));
	EXPECT_ERRNO(EEXIST, raw_map(fd, UACCE_QFRT_DUS));
	ASSERT_EQ(0, munmap(rings, DUS));
	EXPECT_NE(MAP_FAILED, raw_map(fd, UACCE_QFRT_DUS));

	ASSERT_EQ(0, ioctl(fd, UACCE_CMD_START_Q));
	EXPECT_ERRNO(EINVAL, raw_map(fd, UACCE_QFRT_MMIO));
}

TEST_F(uacce, a_region_cannot_move_or_split)
{
	struct raw raw;

	raw_open(&raw, variant->device);
	EXPECT_ERRNO(EPERM, mremap(raw.rings, DUS, DUS, MREMAP_MAYMOVE | MREMAP_FIXED,
				   untouched(DUS)));
	if (DUS > PAGE)
		EXPECT_ERRNO(EINVAL, munmap(raw.rings, PAGE));
	EXPECT_ERRNO(EEXIST, raw_map(raw.fd, UACCE_QFRT_DUS));
	EXPECT_EQ(42, raw_run(&raw, &nop).tag);
}

/* Each queue has a job that waits for a doorbell. The middle one rings all over its region. */
TEST_F(doorbell, a_region_rings_its_own_queue_and_no_other)
{
	struct raw raws[3], *middle = &raws[1];

	for (struct raw *raw = raws; raw < raws + 3; raw++) {
		raw_open(raw, PCI);
		raw->rings->sq[0] = nop;
		__atomic_store_n(&raw->rings->control.sq_tail, 1, __ATOMIC_RELEASE);
	}
	for (size_t at = 0; at < PAGE; at += KIB)
		wd_mmio_write32((char *)middle->doorbell + at, 1);
	EXPECT_EQ(42, raw_take(middle).tag);
	for (struct raw *raw = raws; raw < raws + 3; raw += 2) {
		EXPECT_EQ(0, raw_poll(raw, 100));
		raw_ring(raw);
		EXPECT_EQ(42, raw_take(raw).tag);
	}
}

TEST_F(uacce, a_queue_starts_once_and_again_after_a_stop)
{
	struct raw raw;

	raw_open(&raw, variant->device);
	EXPECT_ERRNO(EINVAL, ioctl(raw.fd, UACCE_CMD_START_Q));
	EXPECT_EQ(42, raw_run(&raw, &nop).tag);
	EXPECT_EQ(0, ioctl(raw.fd, UACCE_CMD_PUT_Q));
	EXPECT_EQ(0, ioctl(raw.fd, UACCE_CMD_PUT_Q));

	raw_submit(&raw, &nop);
	EXPECT_EQ(0, ioctl(raw.fd, WDA_IOC_DOORBELL));
	EXPECT_EQ(0, raw_poll(&raw, 50));
	EXPECT_EQ(1, raw.rings->control.cq_tail);

	ASSERT_EQ(0, ioctl(raw.fd, UACCE_CMD_START_Q));
	EXPECT_EQ(0, raw.rings->control.sq_tail);
	EXPECT_EQ(42, raw_run(&raw, &nop).tag);
}

TEST_F(uacce, poll_is_ready_while_completions_wait)
{
	struct raw raw;

	raw_open(&raw, variant->device);
	EXPECT_EQ(0, raw_poll(&raw, 10));
	raw_submit(&raw, &nop);
	EXPECT_EQ(POLLIN, raw_poll(&raw, 10000));
	EXPECT_EQ(POLLIN, raw_poll(&raw, 0));
	raw_take(&raw);
	EXPECT_EQ(0, raw_poll(&raw, 10));
}

TEST_F(uacce, an_ioctl_argument_may_only_grow_by_zeros)
{
	struct {
		struct wda_stream_open open;
		uint32_t later;
	} arg = { .open = { .size = sizeof(arg), .op = WDA_OP_INFLATE } };
	int fd = open_node(variant->device);

	EXPECT_EQ(0, ioctl(fd, WDA_IOC_STREAM_OPEN, &arg));
	EXPECT_EQ(1, arg.open.stream);
	arg.later = 1;
	EXPECT_ERRNO(E2BIG, ioctl(fd, WDA_IOC_STREAM_OPEN, &arg));
	arg.open.size = sizeof(arg.open) - 1;
	EXPECT_ERRNO(EINVAL, ioctl(fd, WDA_IOC_STREAM_OPEN, &arg));
	arg.open = (struct wda_stream_open){ sizeof(arg.open), WDA_OP_INFLATE, .reserved = 1 };
	EXPECT_ERRNO(EINVAL, ioctl(fd, WDA_IOC_STREAM_OPEN, &arg));
	arg.open = (struct wda_stream_open){ sizeof(arg.open), WDA_OP_COPY };
	EXPECT_ERRNO(EINVAL, ioctl(fd, WDA_IOC_STREAM_OPEN, &arg));
	EXPECT_ERRNO(EFAULT, ioctl(fd, WDA_IOC_STREAM_OPEN, NULL));
	EXPECT_ERRNO(ENOTTY, ioctl(fd, _IO('W', 0x7f)));
}

TEST_F(uacce, streams_are_bounded)
{
	struct wda_stream_open open = { sizeof(open), WDA_OP_DEFLATE };
	struct wda_stream_close third = { sizeof(third), 3 };
	int fd = open_node(variant->device);

	for (int i = 0; i < WDA_STREAMS_PER_QUEUE; i++)
		ASSERT_EQ(0, ioctl(fd, WDA_IOC_STREAM_OPEN, &open));
	EXPECT_ERRNO(EMFILE, ioctl(fd, WDA_IOC_STREAM_OPEN, &open));
	EXPECT_EQ(0, ioctl(fd, WDA_IOC_STREAM_CLOSE, &third));
	EXPECT_ERRNO(ENOENT, ioctl(fd, WDA_IOC_STREAM_CLOSE, &third));
	EXPECT_EQ(0, ioctl(fd, WDA_IOC_STREAM_OPEN, &open));
	EXPECT_EQ(3, open.stream);
}

TEST_F(uacce, a_child_gets_no_use_of_an_inherited_queue)
{
	int unmapped = open_node(variant->device);
	unsigned char resident;
	struct raw raw;
	pid_t child;

	raw_open(&raw, variant->device);
	child = fork();
	if (!child) {
		EXPECT_ERRNO(ENOMEM, mincore(raw.rings, PAGE, &resident));
		EXPECT_ERRNO(ENOMEM, mincore(raw.doorbell, PAGE, &resident));
		EXPECT_ERRNO(EPERM, raw_map(unmapped, UACCE_QFRT_DUS));
		EXPECT_ERRNO(EPERM, ioctl(unmapped, UACCE_CMD_START_Q));
		EXPECT_ERRNO(EPERM, ioctl(raw.fd, UACCE_CMD_PUT_Q));
		EXPECT_ERRNO(EPERM, ioctl(raw.fd, WDA_IOC_DOORBELL));
		EXPECT_EQ(POLLERR, raw_poll(&raw, 0));
		_exit(_metadata->exit_code);
	}
	EXPECT_EQ(0, exit_status(child));
	EXPECT_EQ(42, raw_run(&raw, &nop).tag);
}

TEST_F(uacce, a_queue_kept_across_exec_is_refused)
{
	pid_t child = fork();

	if (!child) {
		dup2(open_node(variant->device), 9);
		execl("/proc/self/exe", "interface", "--after-exec", NULL);
		_exit(1);
	}
	EXPECT_EQ(EPERM, exit_status(child));
}

TEST_F(uacce, counters_add_up)
{
	static const char * const names[] = {
		"stats/jobs", "stats/bytes", "stats/faults", "stats/instructions",
	};
	struct wda_descriptor copy = {
		.op = WDA_OP_COPY,
		.src = (uintptr_t)random_bytes(1000, 1), .src_len = 1000,
		.dst = (uintptr_t)untouched(1000), .dst_len = 1000,
	};
	static const long long expected[] = { 3, 2000, 1, 3 };
	long long before[4];
	struct raw raw;

	raw_open(&raw, variant->device);
	for (int i = 0; i < 4; i++)
		before[i] = attribute(variant->device, names[i]);
	raw_run(&raw, &copy);
	raw_run(&raw, &copy);
	raw_run(&raw, &nop);
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(expected[i], attribute(variant->device, names[i]) - before[i])
			TH_LOG("%s", names[i]);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "--after-exec"))
		return raw_map(9, UACCE_QFRT_DUS) == MAP_FAILED ? errno : 0;
	return test_harness_run(argc, argv);
}
