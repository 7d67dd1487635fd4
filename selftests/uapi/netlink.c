// SPDX-License-Identifier: MIT
/* Tests what the kernel shows through netlink, fdinfo and tracepoints, and who may see it. */
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>

#include "../support/fixtures.h"
#include "../support/netlink.h"

#define TRACING		"/sys/kernel/tracing/"
#define ITEM		"netlink"
#define BAD_ADDRESS	0x1000
#define MANY		300
#define USER		1234

struct message {
	char device[WD_GENL_DEVICE_SIZE];
	char process[16];
	bool has[WD_A_MAX + 1];
	uint64_t number[WD_A_MAX + 1];
};

/* The last exchange's replies */
static struct message replies[MANY + 1];
static int nr_replies, nr_parts;

static int take_attribute(const struct nlattr *attr, void *data)
{
	int type = mnl_attr_get_type(attr), len = mnl_attr_get_payload_len(attr);
	struct message *message = data;

	MUST(type <= WD_A_MAX);
	message->has[type] = true;
	if (type == WD_A_DEVICE)
		snprintf(message->device, sizeof(message->device), "%s", mnl_attr_get_str(attr));
	else if (type == WD_A_PROCESS)
		snprintf(message->process, sizeof(message->process), "%s", mnl_attr_get_str(attr));
	else if (len == 4 || len == 8)
		message->number[type] = len == 4 ? mnl_attr_get_u32(attr) : mnl_attr_get_u64(attr);
	return MNL_CB_OK;
}

static int take(const struct nlmsghdr *reply, void *data)
{
	MUST(nr_replies <= MANY);
	replies[nr_replies] = (struct message){ 0 };
	return mnl_attr_parse(reply, GENL_HDRLEN, take_attribute, &replies[nr_replies++]);
}

static struct nlmsghdr *begin(enum wd_command command, uint16_t flags)
{
	return netlink_request(netlink_buffer, command, flags);
}

/* Returns 0 or an errno. */
static int exchange(struct mnl_socket *link, struct nlmsghdr *request)
{
	nr_replies = 0;
	nr_parts = netlink_ask(link, request, take);
	return nr_parts < 0 ? errno : 0;
}

static int subscribe(struct mnl_socket *link)
{
	return exchange(link, begin(WD_CMD_SUBSCRIBE, NLM_F_ACK));
}

static struct mnl_socket *subscriber(void)
{
	struct mnl_socket *link = netlink_open();

	MUST(!subscribe(link));
	return link;
}

static struct mnl_socket *subscriber_as(uid_t user)
{
	struct mnl_socket *link;

	MUST(!seteuid(user));
	link = subscriber();
	MUST(!seteuid(0));
	return link;
}

/* Returns the number of replies, or a negative errno. */
static int dump(enum wd_command command, const char *device)
{
	struct mnl_socket *link = netlink_open();
	struct nlmsghdr *request = begin(command, NLM_F_DUMP);
	int error;

	if (device)
		mnl_attr_put_strz(request, WD_A_DEVICE, device);
	error = exchange(link, request);
	mnl_socket_close(link);
	return error ? -error : nr_replies;
}

/* Puts the event in replies[0]. Returns its kind, 0 if none came, or a negative errno. */
static int next_event(struct mnl_socket *link, int timeout_ms)
{
	struct pollfd wait = { .fd = mnl_socket_get_fd(link), .events = POLLIN };
	ssize_t len;

	if (!poll(&wait, 1, timeout_ms))
		return 0;
	len = mnl_socket_recvfrom(link, netlink_buffer, sizeof(netlink_buffer));
	if (len < 0)
		return -errno;
	nr_replies = 0;
	MUST(mnl_cb_run(netlink_buffer, len, 0, 0, take, NULL) == MNL_CB_OK && nr_replies == 1);
	return (int)replies->number[WD_A_EVENT];
}

static void cause_fault(struct raw *raw)
{
	struct wda_descriptor fill = raw_fill((void *)BAD_ADDRESS, 0, 1);

	MUST(raw_run(raw, &fill).status != WDA_OK);
}

/* Closing reports whatever is still due. */
static void fault_and_close(const char *device)
{
	struct raw raw;

	raw_open(&raw, device);
	cause_fault(&raw);
	raw_close(&raw);
}

static void cause_hang(struct raw *raw, const char *device)
{
	struct wda_descriptor fill = raw_fill(random_bytes(PAGE, 1), 0, PAGE);

	raw_open(raw, device);
	MUST(!set_setting(device, "watchdog_ms", "500"));
	MUST(!set_setting(device, "device/hang", "1"));
	raw_submit(raw, &fill);
}

FIXTURE(netlink) {
	struct settings saved;
};

ON_BOTH_DEVICES(netlink);

FIXTURE_SETUP(netlink)
{
	settings_save(&self->saved, variant->device);
	let_everyone_open(variant->device);
	ASSERT_TRUE(all_queues_are_free(variant->device));
}

FIXTURE_TEARDOWN_PARENT(netlink)
{
	settings_restore(&self->saved, variant->device);
	write_text("0", TRACING "events/warpdrive/enable");
	soft_remove(ITEM);
	EXPECT_FALSE(kernel_has_warned());
}

TEST_F(netlink, a_device_is_as_sysfs_says)
{
	soft_create(ITEM, 1, 1);
	ASSERT_TRUE(device_works(variant->device));
	ASSERT_LE(0, open_node(variant->device));
	EXPECT_EQ(access("/dev/" PCI, F_OK) ? 2 : 3, dump(WD_CMD_GET_DEVICES, NULL));
	ASSERT_EQ(1, dump(WD_CMD_GET_DEVICES, variant->device));
	EXPECT_STREQ(variant->device, replies->device);
	EXPECT_EQ(1024, replies->number[WD_A_QUEUES]);
	EXPECT_EQ(1023, replies->number[WD_A_FREE_QUEUES]);
	EXPECT_LE(1, replies->number[WD_A_WORKERS]);
	EXPECT_EQ(attribute(variant->device, "stats/jobs"), replies->number[WD_A_JOBS]);
	EXPECT_EQ(attribute(variant->device, "stats/bytes"), replies->number[WD_A_BYTES]);
}

TEST_F(netlink, fdinfo_and_the_dump_count_a_queue_s_own_work)
{
	struct wda_descriptor read = {
		.op = WDA_OP_CRC32, .src = (uintptr_t)untouched(MIB), .src_len = MIB,
	};
	struct raw raw, idle;

	prctl(PR_SET_NAME, "counted");
	raw_open(&raw, variant->device);
	raw_open(&idle, variant->device);
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(WDA_OK, raw_run(&raw, &read).status);
	EXPECT_TRUE(EVENTUALLY(fdinfo_number(raw.fd, "wd-jobs:") == 3));
	EXPECT_EQ(3 * MIB, fdinfo_number(raw.fd, "wd-bytes:"));
	EXPECT_LT(0, fdinfo_number(raw.fd, "wd-faults:"));
	EXPECT_LT(0, fdinfo_number(raw.fd, "wd-time-ns:"));
	EXPECT_EQ(0, fdinfo_number(idle.fd, "wd-jobs:"));

	ASSERT_EQ(2, dump(WD_CMD_GET_QUEUES, variant->device));
	EXPECT_EQ(fdinfo_number(raw.fd, "wd-queue:"), replies->number[WD_A_QUEUE]);
	EXPECT_EQ(fdinfo_number(raw.fd, "wd-weight:"), replies->number[WD_A_WEIGHT]);
	EXPECT_EQ(getpid(), replies->number[WD_A_PID]);
	EXPECT_STREQ("counted", replies->process);
	EXPECT_EQ(3, replies->number[WD_A_JOBS]);
	EXPECT_EQ(3 * MIB, replies->number[WD_A_BYTES]);
}

TEST_F(netlink, a_long_dump_has_each_queue_once)
{
	for (int i = 0; i < MANY - 1; i++)
		ASSERT_LE(0, open_node(variant->device));
	ASSERT_LE(0, open_node(soft_create(ITEM, 1, 1)));
	EXPECT_EQ(MANY, dump(WD_CMD_GET_QUEUES, NULL));
	ASSERT_EQ(MANY - 1, dump(WD_CMD_GET_QUEUES, variant->device));
	EXPECT_LE(2, nr_parts);
	for (int i = 0; i < MANY - 1; i++)
		ASSERT_EQ(i, replies[i].number[WD_A_QUEUE]);
}

TEST_F(netlink, a_user_sees_only_their_own_queues)
{
	ASSERT_LE(0, open_node(variant->device));
	ASSERT_EQ(0, seteuid(USER));
	ASSERT_LE(0, open_node(variant->device));
	ASSERT_EQ(1, dump(WD_CMD_GET_QUEUES, variant->device));
	EXPECT_EQ(USER, replies->number[WD_A_UID]);
	ASSERT_EQ(0, seteuid(0));
	EXPECT_EQ(2, dump(WD_CMD_GET_QUEUES, variant->device));

	/* Every capability, but in a namespace that has no name for the user. */
	ASSERT_EQ(0, setuid(USER));
	ASSERT_EQ(0, unshare(CLONE_NEWUSER | CLONE_NEWNET));
	ASSERT_EQ(1, dump(WD_CMD_GET_QUEUES, variant->device));
	EXPECT_EQ(65534, replies->number[WD_A_UID]);
	EXPECT_EQ(1, dump(WD_CMD_GET_DEVICES, variant->device));
}

TEST_F(netlink, pids_are_in_the_viewer_s_namespace)
{
	struct mnl_socket *outside = subscriber();
	pid_t child;

	ASSERT_LE(0, open_node(variant->device));
	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	child = fork();
	if (!child) {
		struct mnl_socket *inside = subscriber();

		MUST(dump(WD_CMD_GET_QUEUES, variant->device) == 0);
		MUST(open_node(variant->device) >= 0);
		MUST(dump(WD_CMD_GET_QUEUES, variant->device) == 1);
		MUST(replies->number[WD_A_PID] == 1);
		fault_and_close(variant->device);
		MUST(next_event(inside, 5000) == WD_EVENT_FAULT && replies->number[WD_A_PID] == 1);
		_exit(0);
	}
	ASSERT_EQ(0, exit_status(child));
	ASSERT_EQ(WD_EVENT_FAULT, next_event(outside, 5000));
	EXPECT_EQ(child, replies->number[WD_A_PID]);
}

TEST_F(netlink, a_fault_goes_to_those_who_may_see_it)
{
	struct mnl_socket *other = subscriber_as(USER), *link = subscriber();
	struct raw raw;

	raw_open(&raw, variant->device);
	cause_fault(&raw);
	ASSERT_EQ(WD_EVENT_FAULT, next_event(link, 5000));
	EXPECT_STREQ(variant->device, replies->device);
	EXPECT_EQ(BAD_ADDRESS, replies->number[WD_A_ADDRESS]);
	EXPECT_EQ(getpid(), replies->number[WD_A_PID]);
	raw_close(&raw);
	EXPECT_EQ(0, next_event(link, 0));
	EXPECT_EQ(0, next_event(other, 0));
}

/* A thread that counts uses the device's time at once. A job on new pages would mostly wait. */
static void exceed_time_limit(struct raw *raw, const char *device)
{
	static volatile uint64_t counter;

	MUST(!set_setting(device, "max_job_ms", "20"));
	raw_open(raw, device);
	raw_start_counting(raw, &counter);
}

TEST_F(netlink, a_timeout_goes_to_those_who_may_see_it)
{
	struct mnl_socket *other = subscriber_as(USER), *link = subscriber();
	struct raw raw;

	exceed_time_limit(&raw, variant->device);
	ASSERT_EQ(WD_EVENT_TIMEOUT, next_event(link, 10000));
	EXPECT_EQ(1, replies->number[WD_A_TIMEOUTS]);
	EXPECT_EQ(0, next_event(other, 0));
}

TEST_F(netlink, every_user_is_told_of_a_reset_but_not_who_caused_it)
{
	struct mnl_socket *other = subscriber_as(USER), *link = subscriber();
	uint64_t resets;
	struct raw raw;

	ASSERT_EQ(1, dump(WD_CMD_GET_DEVICES, variant->device));
	resets = replies->number[WD_A_RESETS];
	cause_hang(&raw, variant->device);
	ASSERT_EQ(WD_EVENT_RESET, next_event(link, 10000));
	EXPECT_EQ(getpid(), replies->number[WD_A_PID]);
	ASSERT_EQ(WD_EVENT_RESET, next_event(other, 5000));
	EXPECT_STREQ(variant->device, replies->device);
	EXPECT_FALSE(replies->has[WD_A_QUEUE] || replies->has[WD_A_PID]);
	EXPECT_TRUE(EVENTUALLY(dump(WD_CMD_GET_DEVICES, variant->device) == 1 &&
			       replies->number[WD_A_RESETS] == resets + 1));
}

TEST_F(netlink, every_user_is_told_of_isolation)
{
	struct mnl_socket *link = subscriber_as(USER);

	SET("isolate", "1");
	EXPECT_EQ(WD_EVENT_ISOLATED, next_event(link, 5000));
	ASSERT_EQ(1, dump(WD_CMD_GET_DEVICES, variant->device));
	EXPECT_EQ(1, replies->number[WD_A_ISOLATED]);
}

TEST_F(netlink, an_overrun_is_reported_and_events_go_on)
{
	struct mnl_socket *link = subscriber();
	int least = 0;

	ASSERT_EQ(0, setsockopt(mnl_socket_get_fd(link), SOL_SOCKET, SO_RCVBUF, &least,
				sizeof(least)));
	for (int i = 0; i < 10; i++)
		fault_and_close(variant->device);
	EXPECT_EQ(-ENOBUFS, next_event(link, 0));
	while (next_event(link, 0) > 0)
		;
	fault_and_close(variant->device);
	EXPECT_EQ(WD_EVENT_FAULT, next_event(link, 5000));
}

TEST_F(netlink, tracepoints_follow_a_queue)
{
	static const char * const steps[] = {
		"queue_open", "queue_start", "queue_fault", "queue_stop", "queue_close",
		"queue_timeout", "device_reset",
	};
	static char trace[64 * KIB];
	struct mnl_socket *link;
	const char *at;
	struct raw raw;

	close(open(TRACING "trace", O_WRONLY | O_TRUNC));
	ASSERT_EQ(0, write_text("1", TRACING "events/warpdrive/enable"));
	raw_open(&raw, variant->device);
	link = subscriber();
	cause_fault(&raw);
	ASSERT_EQ(WD_EVENT_FAULT, next_event(link, 5000));
	raw_close(&raw);
	exceed_time_limit(&raw, variant->device);
	ASSERT_EQ(WD_EVENT_TIMEOUT, next_event(link, 10000));
	raw_close(&raw);
	cause_hang(&raw, variant->device);
	ASSERT_EQ(WD_EVENT_RESET, next_event(link, 10000));
	raw_close(&raw);

	at = read_text(trace, sizeof(trace), TRACING "trace");
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		at = strstr(at, FORMATTED("wd_%s: device=%s queue=0 owner=%d", steps[i],
					  variant->device, getpid()));
		ASSERT_NE(NULL, at) TH_LOG("%s is not next in\n%s", steps[i], trace);
	}
}

SINGLE_FIXTURE(genl, soft);

TEST_F(genl, every_user_is_told_of_an_added_or_removed_device)
{
	struct mnl_socket *link = subscriber_as(USER);
	const char *name = soft_create(ITEM, 4, 1);

	EXPECT_EQ(1, dump(WD_CMD_GET_DEVICES, name));
	soft_remove(ITEM);
	EXPECT_EQ(-ENODEV, dump(WD_CMD_GET_DEVICES, name));
	ASSERT_EQ(WD_EVENT_ADDED, next_event(link, 5000));
	EXPECT_STREQ(name, replies->device);
	ASSERT_EQ(WD_EVENT_REMOVED, next_event(link, 5000));
	EXPECT_STREQ(name, replies->device);
}

TEST_F(genl, subscriptions_are_limited_and_end_with_the_socket)
{
	struct mnl_socket *last = NULL, *extra;

	ASSERT_EQ(0, setuid(USER));
	for (int i = 0; i < 128; i++)
		last = subscriber();
	EXPECT_EQ(EALREADY, subscribe(last));
	extra = netlink_open();
	EXPECT_EQ(EDQUOT, subscribe(extra));
	mnl_socket_close(last);
	EXPECT_EQ(0, subscribe(extra));
}

TEST_F(genl, bad_requests_are_refused)
{
	struct mnl_socket *link = netlink_open();
	struct nlmsghdr *request;

	request = begin(WD_CMD_GET_QUEUES, NLM_F_DUMP);
	mnl_attr_put_u32(request, WD_A_PID, 1);
	EXPECT_EQ(EINVAL, exchange(link, request));
	request = begin(WD_CMD_GET_DEVICES, NLM_F_DUMP);
	mnl_attr_put_u32(request, WD_A_PAD, 0);
	EXPECT_EQ(EINVAL, exchange(link, request));
	request = begin(WD_CMD_GET_DEVICES, NLM_F_DUMP);
	mnl_attr_put(request, WD_A_DEVICE, 4, "no terminator");
	EXPECT_EQ(EINVAL, exchange(link, request));
	request = begin(WD_CMD_SUBSCRIBE, NLM_F_ACK);
	mnl_attr_put_strz(request, WD_A_DEVICE, SOFT);
	EXPECT_EQ(EINVAL, exchange(link, request));
	EXPECT_EQ(EOPNOTSUPP, exchange(link, begin(WD_CMD_EVENT, NLM_F_ACK)));
	EXPECT_EQ(EOPNOTSUPP, exchange(link, begin(WD_CMD_GET_QUEUES, NLM_F_ACK)));
	EXPECT_EQ(-ENODEV, dump(WD_CMD_GET_QUEUES, "wd_soft"));
}

TEST_HARNESS_MAIN
