// SPDX-License-Identifier: MIT
/*
 * Fails the first allocation of a call, then the second, and so on until the
 * call makes no more. It may succeed or refuse, and the device must then work.
 * The runner sees what the sanitizers say, and what has leaked.
 */
#include <fcntl.h>
#include <glob.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "../support/fixtures.h"
#include "../support/netlink.h"

#define DEBUGFS		"/sys/kernel/debug/"
/* Too long for the room that a configfs item has in itself */
#define ITEM_NAME	"allocation-with-a-long-name"
#define ITEM		CONFIGFS "/" ITEM_NAME
#define NEW_SOFT	"wd_soft-1"
#define TIMEOUT		900

/* Makes @call with the chosen allocation failing. Gives 0 or its errno. */
#define FAILING(call) ({			\
	arm();					\
	disarm((long)(call) == -1 ? errno : 0);	\
})

/* What an attempt exits with. */
enum outcome { NOT_REACHED = 10, ABSORBED, REFUSED };

static int fail_nth, nth;
static enum outcome outcome;

static void arm(void)
{
	char text[16];

	MUST(pwrite(fail_nth, text, snprintf(text, sizeof(text), "%d", nth), 0) > 0);
}

/* The file counts down, and is at 0 once an allocation has failed. */
static int disarm(int error)
{
	char left = 0;

	MUST(pread(fail_nth, &left, 1, 0) == 1 && pwrite(fail_nth, "0", 1, 0) == 1);
	errno = error;
	MUST(left == '0' || !error);
	outcome = left != '0' ? NOT_REACHED : error ? REFUSED : ABSORBED;
	return error;
}

static int attempt_once(void (*attempt)(const char *device), const char *device)
{
	pid_t child = fork_tied();

	if (child)
		return exit_status(child);
	fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
	MUST(fail_nth >= 0);
	attempt(device);
	_exit(outcome);
}

/*
 * Each attempt is a new process, which has no binding yet. @least is how many
 * allocations the call cannot do without, and so proves that they did fail.
 */
static void fail_each(struct __test_metadata *_metadata, void (*attempt)(const char *device),
		      const char *device, int least)
{
	/* Making a device takes over a hundred allocations, and each attempt is slow. */
	int stride = least >= 50 ? BY_TIER(7, 1) : 1;
	int refused, result, passes = 0;

	/* A cache that grows in one attempt, and not in the next, makes a pass miss a point. */
	do {
		refused = 0;
		for (nth = 1;; nth += stride) {
			result = attempt_once(attempt, device);
			/* It may grow at the same point of each pass, but not twice running. */
			if (passes && result == ABSORBED)
				result = attempt_once(attempt, device);
			if (result == NOT_REACHED)
				break;
			ASSERT_TRUE(result == ABSORBED || result == REFUSED)
				TH_LOG("status %d when allocation %d failed", result, nth);
			refused += result == REFUSED;
		}
	} while (refused < least / stride && ++passes < 3);
	printf("# Figures: %s, %s: %d allocations failed, and %d calls with them\n",
	       _metadata->name, device, (nth - 1) / stride, refused);
	EXPECT_LE(least / stride, refused);
}

/*
 * Any allocation can fail, but for two kinds. kmemleak's own would only double
 * the attempts. And Linux warns when it removes a file of /proc/irq that it had
 * failed to make.
 */
static void allow_failures(void)
{
	glob_t caches;

	MUST(!write_text("0", DEBUGFS "failslab/verbose") &&
	     !write_text("N", DEBUGFS "failslab/ignore-gfp-wait") &&
	     !write_text("Y", DEBUGFS "failslab/cache-filter") &&
	     !write_text("0", DEBUGFS "fail_page_alloc/verbose") &&
	     !write_text("N", DEBUGFS "fail_page_alloc/ignore-gfp-wait") &&
	     !write_text("N", DEBUGFS "fail_page_alloc/ignore-gfp-highmem") &&
	     !write_text("0", DEBUGFS "fail_page_alloc/min-order"));
	MUST(!glob("/sys/kernel/slab/*/failslab", 0, NULL, &caches));
	for (size_t i = 0; i < caches.gl_pathc; i++)
		MUST(strstr(caches.gl_pathv[i], "kmemleak") ||
		     strstr(caches.gl_pathv[i], "proc_dir_entry") ||
		     !write_text("1", "%s", caches.gl_pathv[i]));
	globfree(&caches);
}

static void must_work(struct raw *raw)
{
	uint8_t *memory = untouched(PAGE);
	struct wda_descriptor fill = raw_fill(memory, 7, PAGE);

	MUST(raw_run(raw, &fill).status == WDA_OK && all_are(memory, 7, PAGE));
}

/* Does whatever is left to do for a queue that is open, and runs a job. */
static void finish_and_work(struct raw *raw)
{
	raw->doorbell = raw->doorbell ?: raw_map(raw->fd, UACCE_QFRT_MMIO);
	raw->rings = raw->rings ?: raw_map(raw->fd, UACCE_QFRT_DUS);
	MUST(raw->doorbell != MAP_FAILED && raw->rings != MAP_FAILED);
	MUST(!ioctl(raw->fd, UACCE_CMD_START_Q));
	must_work(raw);
}

FIXTURE(queue) {};
ON_BOTH_DEVICES(queue);

FIXTURE_SETUP(queue)
{
}

FIXTURE_TEARDOWN(queue)
{
	EXPECT_TRUE(all_queues_are_free(variant->device));
	EXPECT_TRUE(device_works(variant->device));
}

/* As a user with a quota of one, so that a share that was not given back shows. */
static void try_open(const char *device)
{
	struct raw raw = { 0 };
	int error;

	become_user(NOBODY);
	error = FAILING(raw.fd = open_node(device));
	MUST(!error || error == ENOMEM);
	if (error)
		raw.fd = open_node(device);
	MUST(raw.fd >= 0);
	finish_and_work(&raw);
	raw_close(&raw);
}

SETTINGS_FIXTURE(user);

TEST_F_TIMEOUT(user, open_may_fail, TIMEOUT)
{
	let_everyone_open(variant->device);
	SET("max_user_instances", "1");
	fail_each(_metadata, try_open, variant->device, 4);
	EXPECT_TRUE(all_queues_are_free(variant->device));
}

static void *map_failing(int fd, int region)
{
	void *memory;
	int error = FAILING(memory = raw_map(fd, region));

	MUST(!error || error == ENOMEM);
	return error ? NULL : memory;
}

static void try_map_doorbell(const char *device)
{
	struct raw raw = { .fd = open_node(device) };

	raw.doorbell = map_failing(raw.fd, UACCE_QFRT_MMIO);
	finish_and_work(&raw);
}

static void try_map_rings(const char *device)
{
	struct raw raw = { .fd = open_node(device) };

	raw.rings = map_failing(raw.fd, UACCE_QFRT_DUS);
	finish_and_work(&raw);
}

TEST_F_TIMEOUT(queue, mapping_the_doorbell_may_fail, TIMEOUT)
{
	fail_each(_metadata, try_map_doorbell, variant->device, 1);
}

TEST_F_TIMEOUT(queue, mapping_the_rings_may_fail, TIMEOUT)
{
	fail_each(_metadata, try_map_rings, variant->device, 1);
}

/* From a system call, where a fault that fails gives an error and is not just tried again. */
static void try_touch(const char *device)
{
	struct raw raw = { .fd = open_node(device) };
	/* Far from all else, so that it needs page tables of its own. */
	void *place = (char *)untouched(4 * GIB) + 2 * GIB;
	int error;

	raw.doorbell = mmap(place, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, raw.fd, 0);
	MUST(raw.doorbell == place);
	error = FAILING(syscall(SYS_getcpu, raw.doorbell, NULL, NULL));
	MUST(!error || error == EFAULT);
	finish_and_work(&raw);
}

TEST_F_TIMEOUT(queue, a_fault_on_the_doorbell_may_fail, TIMEOUT)
{
	fail_each(_metadata, try_touch, variant->device, 1);
}

static void try_start(const char *device)
{
	struct raw raw = { .fd = open_node(device) };
	int error;

	raw.doorbell = raw_map(raw.fd, UACCE_QFRT_MMIO);
	raw.rings = raw_map(raw.fd, UACCE_QFRT_DUS);
	error = FAILING(ioctl(raw.fd, UACCE_CMD_START_Q));
	/* Linux says ENOSPC whatever keeps it from allocating a PASID. */
	MUST(!error || error == ENOMEM || error == ENOSPC);
	if (error)
		finish_and_work(&raw);
	else
		must_work(&raw);
}

TEST_F_TIMEOUT(queue, starting_a_queue_may_fail, TIMEOUT)
{
	fail_each(_metadata, try_start, variant->device, 2);
}

static void try_stream(const char *device)
{
	struct wda_stream_open open = { .size = sizeof(open), .op = WDA_OP_DEFLATE };
	uint8_t *text = text_bytes(PAGE, 1), *packed = untouched(PAGE);
	struct wda_completion done;
	struct raw raw;
	int error;

	raw_open(&raw, device);
	error = FAILING(ioctl(raw.fd, WDA_IOC_STREAM_OPEN, &open));
	MUST(!error || (error == ENOMEM && !ioctl(raw.fd, WDA_IOC_STREAM_OPEN, &open)));
	done = raw_run(&raw, &(struct wda_descriptor){
		.op = WDA_OP_DEFLATE, .level = 6, .flags = WDA_F_FIRST | WDA_F_LAST,
		.stream = open.stream,
		.src = (uintptr_t)text, .src_len = PAGE, .dst = (uintptr_t)packed, .dst_len = PAGE,
	});
	MUST(done.status == WDA_OK && zlib_inflates_to(packed, done.produced, text, PAGE));
}

/* The PCI device has its streams in itself. A large allocation has a second way to succeed. */
TEST_F_TIMEOUT(queue, opening_a_stream_may_fail, TIMEOUT)
{
	fail_each(_metadata, try_stream, variant->device, 0);
	if (!strcmp(variant->device, SOFT))
		EXPECT_LT(1, nth);
}

/* Nobody could do anything about a refusal. */
static void try_close(const char *device)
{
	struct raw raw;

	raw_open(&raw, device);
	must_work(&raw);
	MUST(!munmap(raw.doorbell, PAGE) && !munmap(raw.rings, sizeof(*raw.rings)));
	MUST(!FAILING(ioctl(raw.fd, UACCE_CMD_PUT_Q) ?: close(raw.fd)));
	MUST(all_queues_are_free(device));
}

TEST_F_TIMEOUT(queue, stop_and_close_never_fail, TIMEOUT)
{
	fail_each(_metadata, try_close, variant->device, 0);
}

static int replies;

static int count_reply(const struct nlmsghdr *reply, void *unused)
{
	replies++;
	return MNL_CB_OK;
}

static int dump(struct mnl_socket *link, enum wd_command command, const char *device)
{
	struct nlmsghdr *request = netlink_request(netlink_buffer, command, NLM_F_DUMP);

	mnl_attr_put_strz(request, WD_A_DEVICE, device);
	replies = 0;
	return netlink_ask(link, request, count_reply);
}

static void try_dump(enum wd_command command, const char *device)
{
	struct mnl_socket *link = netlink_open();
	int error = FAILING(dump(link, command, device));

	MUST(!error || error == ENOMEM || error == ENOBUFS);
	MUST(!error || dump(netlink_open(), command, device) > 0);
	MUST(replies == 1);
}

static void try_dump_devices(const char *device)
{
	try_dump(WD_CMD_GET_DEVICES, device);
}

static void try_dump_queues(const char *device)
{
	try_dump(WD_CMD_GET_QUEUES, device);
}

TEST_F_TIMEOUT(queue, a_dump_of_devices_may_fail, TIMEOUT)
{
	fail_each(_metadata, try_dump_devices, variant->device, 2);
}

TEST_F_TIMEOUT(queue, a_dump_of_queues_may_fail, TIMEOUT)
{
	struct raw raw;

	raw_open(&raw, variant->device);
	fail_each(_metadata, try_dump_queues, variant->device, 2);
	raw_close(&raw);
}

static int subscribe(struct mnl_socket *link)
{
	struct nlmsghdr *request = netlink_request(netlink_buffer, WD_CMD_SUBSCRIBE, NLM_F_ACK);

	return netlink_ask(link, request, NULL);
}

/* Returns 0 for an event, or the errno. */
static int receive(struct mnl_socket *link)
{
	return mnl_socket_recvfrom(link, netlink_buffer, sizeof(netlink_buffer)) < 0 ? errno : 0;
}

static void try_subscribe(const char *device)
{
	struct mnl_socket *link = netlink_open();
	int error = FAILING(subscribe(link));

	MUST(!error || error == ENOMEM || error == ENOBUFS);
	/* What was lost may have been only the acknowledgment. */
	MUST(!error || subscribe(link) > 0 || (error == ENOBUFS && errno == EALREADY));
	MUST(!set_setting(device, "isolate", "1") && !set_setting(device, "isolate", "0"));
	MUST(!receive(link));
}

TEST_F_TIMEOUT(user, subscribing_may_fail, TIMEOUT)
{
	fail_each(_metadata, try_subscribe, variant->device, 2);
}

/* The event's sender goes on, and so it is the subscriber that is refused. */
static void try_event(const char *device)
{
	struct mnl_socket *link = netlink_open();
	int isolate = open(FORMATTED("/sys/class/uacce/%s/isolate", device), O_WRONLY), error;

	MUST(isolate >= 0 && subscribe(link) > 0);
	error = FAILING(write(isolate, "1", 1));
	MUST(error ? error == ENOMEM : attribute(device, "isolate") == 1);
	if (!error) {
		error = receive(link);
		MUST(!error || (error == ENOBUFS && outcome == ABSORBED));
	}
	if (outcome != NOT_REACHED)
		outcome = error == ENOBUFS ? REFUSED : ABSORBED;
	MUST(!set_setting(device, "isolate", "0"));
}

TEST_F_TIMEOUT(user, an_event_arrives_or_its_loss_is_reported, TIMEOUT)
{
	fail_each(_metadata, try_event, variant->device, 1);
}

static const char *pci_address;

FIXTURE(device) {};
ONCE_ON(device, pci_and_soft);

FIXTURE_SETUP(device)
{
	pci_address = find_pci_address();
}

FIXTURE_TEARDOWN(device)
{
	EXPECT_EQ(0, write_text("0", DEBUGFS "fail_page_alloc/min-order"));
	soft_remove(ITEM_NAME);
	if (access("/sys/class/uacce/" PCI, F_OK))
		EXPECT_EQ(0, write_text(pci_address, PCI_DRIVER "/bind"));
	EXPECT_TRUE(device_works(PCI));
	EXPECT_TRUE(device_works(SOFT));
}

/* How many of the five things that a device has are there: three in sysfs and two nodes. */
static int traces_of(const char *device)
{
	static const char * const places[] = {
		"/sys/class/uacce/", "/sys/class/misc/", "/sys/class/misc/uacce!", "/dev/",
		"/dev/uacce/",
	};
	int found = 0;

	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		found += !access(FORMATTED("%s%s", places[i], device), F_OK);
	return found;
}

/* Writing @text to @path is to make the device. Returns whether it did. */
static bool try_create(const char *device, const char *path, const char *text)
{
	const char *node = FORMATTED("/dev/uacce/%s", device);
	int fd = open(path, O_WRONLY);
	struct raw raw;
	bool lent;

	MUST(fd >= 0 && !traces_of(device));
	if (FAILING(write(fd, text, strlen(text)))) {
		MUST(!traces_of(device));
		return false;
	}
	/* Linux goes on without a node in a directory if it has no memory for the path. */
	lent = outcome == ABSORBED && !symlink(FORMATTED("/dev/%s", device), node);
	MUST(traces_of(device) == 5);
	raw_open(&raw, device);
	must_work(&raw);
	raw_close(&raw);
	MUST(!lent || !unlink(node));
	return true;
}

static void try_bind(const char *device)
{
	if (try_create(device, PCI_DRIVER "/bind", pci_address))
		MUST(!write_text(pci_address, PCI_DRIVER "/unbind"));
}

TEST_F_TIMEOUT(device, a_failed_probe_leaves_nothing, TIMEOUT)
{
	ASSERT_EQ(0, write_text(pci_address, PCI_DRIVER "/unbind"));
	/* The probe takes no pages itself, and a cache's would be for /proc/irq too. */
	ASSERT_EQ(0, write_text("99", DEBUGFS "fail_page_alloc/min-order"));
	fail_each(_metadata, try_bind, PCI, 50);
}

static void try_live(const char *device)
{
	glob_t parents;

	if (try_create(device, ITEM "/live", "1"))
		MUST(!write_text("0", ITEM "/live"));
	MUST(!glob("/sys/devices/platform/wd_soft.*", 0, NULL, &parents) && parents.gl_pathc == 1);
}

/* With two workers, so that the second can fail with the first running. */
TEST_F_TIMEOUT(device, a_failed_software_device_leaves_nothing, TIMEOUT)
{
	ASSERT_EQ(0, mkdir(ITEM, 0755));
	ASSERT_EQ(0, write_text("2", ITEM "/workers"));
	fail_each(_metadata, try_live, NEW_SOFT, 50);
}

static void try_mkdir(const char *device)
{
	int error = FAILING(mkdir(ITEM, 0755));

	MUST(!error || (error == ENOMEM && access(ITEM, F_OK) && !mkdir(ITEM, 0755)));
	MUST(!write_text("3", ITEM "/queues") && !rmdir(ITEM));
}

TEST_F_TIMEOUT(device, making_a_configfs_item_may_fail, TIMEOUT)
{
	fail_each(_metadata, try_mkdir, NEW_SOFT, 3);
}

static void try_cpus(const char *device)
{
	int fd, error;

	MUST(!write_text("0", ITEM "/cpus"));
	fd = open(ITEM "/cpus", O_WRONLY);
	error = FAILING(write(fd, "1", 1));
	MUST(!error || error == ENOMEM);
	MUST(!strcmp((char *)read_file(ITEM "/cpus").data, error ? "0\n" : "1\n"));
}

TEST_F_TIMEOUT(device, a_failed_change_of_cpus_keeps_the_old_ones, TIMEOUT)
{
	ASSERT_EQ(0, mkdir(ITEM, 0755));
	fail_each(_metadata, try_cpus, NEW_SOFT, 2);
}

int main(int argc, char **argv)
{
	if (access(DEBUGFS "failslab", F_OK) || access(DEBUGFS "fail_page_alloc", F_OK)) {
		MUST(!devices_are_required());
		ksft_exit_skip("this kernel cannot inject faults; see selftests/config\n");
	}
	allow_failures();
	return test_harness_run(argc, argv);
}
