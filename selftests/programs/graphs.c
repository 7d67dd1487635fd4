// SPDX-License-Identifier: MIT
/* Tests graphs: operations, kernels, channels, sources and sinks, and graphs that are wrong. */
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <zlib.h>

#include "support/grid.h"

#define WAIT	PATIENCE_MS

#define IN(name)	{ name, WDA_PORT_INPUT, sizeof(long) }
#define OUT(name)	{ name, WDA_PORT_OUTPUT, sizeof(long) }
#define NUMBER(index)	(*(long *)items[index].data)

FIXTURE(graph) {
	struct wda_graph *graph;
	long long instructions;
};

ON_BOTH_DEVICES(graph);
AND_ON_LOCAL_AND_HOST(graph);

FIXTURE_SETUP(graph)
{
	self->instructions = COUNTER("instructions");
	self->graph = wda_graph_create(variant->device, 0);
	ASSERT_NE(NULL, self->graph);
}

FIXTURE_TEARDOWN(graph)
{
	EXPECT_STREQ(variant->device, wda_graph_device(self->graph) ?: "none");
	wda_graph_destroy(self->graph);
	if (ON_DEVICE)
		EXPECT_GT(COUNTER("instructions"), self->instructions);
}

static int source(struct wda_graph *graph, const char *name)
{
	return wda_graph_add_source(graph, name, sizeof(long));
}

static int push(struct wda_graph *graph, int edge, long number, int timeout_ms)
{
	return wda_graph_push(graph, edge, &number, sizeof(number), timeout_ms);
}

/* The number, or a negative errno. */
static long pull(struct wda_graph *graph, int edge, int timeout_ms)
{
	long number;
	ssize_t size = wda_graph_pull(graph, edge, &number, sizeof(number), timeout_ms);

	MUST(size < 0 || size == sizeof(number));
	return size < 0 ? size : number;
}

/* Connects each of the nodes or ports to the next. */
#define JOIN(graph, depth, ...)	join(graph, depth, (const char *[]){ __VA_ARGS__, NULL })

static void join(struct wda_graph *graph, unsigned int depth, const char **names)
{
	for (; names[1]; names++)
		MUST(!wda_graph_connect(graph, names[0], names[1], depth));
}

/* Adds a kernel that takes one number and gives one. */
static void add_stage(struct wda_graph *graph, const char *name,
		      int (*function)(struct wda_item *, void *), void *arg)
{
	MUST(!wda_graph_add_kernel(graph, name, function, arg, PORTS(IN("in"), OUT("out"))));
}

static WD_KERNEL int scale(struct wda_item *items, void *factor)
{
	NUMBER(1) = NUMBER(0) * (long)factor;
	return 0;
}

/* The source is 0, and the sink 1. */
static int start_chain(struct wda_graph *graph, int (*function)(struct wda_item *, void *),
		       void *arg, unsigned int depth)
{
	MUST(source(graph, "source") == 0 && wda_graph_add_sink(graph, "sink") == 1);
	add_stage(graph, "middle", function, arg);
	JOIN(graph, depth, "source", "middle", "sink");
	return wda_graph_start(graph);
}

TEST_F(graph, deflate_inflate_and_sha256_match_openssl_on_the_corpus)
{
	char *files = strdup(getenv("WD_TEST_FILES") ?: "/proc/self/exe"), *rest = files, *path;
	const size_t most = 4 * MIB, room = wda_deflate_bound(most);
	int in = wda_graph_add_source(self->graph, "files", most);
	int digests = wda_graph_add_sink(self->graph, "digests");
	int packed = wda_graph_add_sink(self->graph, "packed");
	long long bytes = COUNTER("bytes"), total = 0;
	uint8_t *copy = untouched(room);

	OK(wda_graph_add_op(self->graph, "deflate", WDA_OP_DEFLATE, room, 1));
	OK(wda_graph_add_op(self->graph, "inflate", WDA_OP_INFLATE, most, 0));
	OK(wda_graph_add_op(self->graph, "sha256", WDA_OP_SHA256, 0, 0));
	JOIN(self->graph, 2, "files", "deflate", "inflate", "sha256");
	JOIN(self->graph, 1, "deflate", "packed");
	JOIN(self->graph, 1, "sha256", "digests");
	OK(wda_graph_start(self->graph));

	while ((path = strsep(&rest, ":"))) {
		struct bytes file = read_file(path);
		uint8_t digest[WDA_SHA256_SIZE];
		ssize_t len;

		OK(wda_graph_push(self->graph, in, file.data, file.len, WAIT));
		ASSERT_EQ(32, wda_graph_pull(self->graph, digests, digest, sizeof(digest), WAIT));
		EXPECT_TRUE(is_sha256_of(digest, file.data, file.len)) TH_LOG("%s", path);
		len = wda_graph_pull(self->graph, packed, copy, room, WAIT);
		ASSERT_TRUE(len > 0 && len < file.len);
		EXPECT_TRUE(zlib_inflates_to(copy, len, file.data, file.len));
		total += file.len;
	}
	if (ON_DEVICE)
		EXPECT_LT(2 * total, COUNTER("bytes") - bytes);
	free(files);
}

TEST_F(graph, copy_crc32_and_compare_are_nodes_too)
{
	static const struct { const char *a, *b; int32_t order; } cases[] = {
		{ "same", "same", 0 }, { "abc", "abd", -1 }, { "abc", "ab", 1 }, { "", "", 0 },
	};
	int a = wda_graph_add_source(self->graph, "a", 8);
	int b = wda_graph_add_source(self->graph, "b", 8);
	int sums = wda_graph_add_sink(self->graph, "sums");
	int orders = wda_graph_add_sink(self->graph, "orders");

	OK(wda_graph_add_op(self->graph, "copy", WDA_OP_COPY, 8, 0));
	OK(wda_graph_add_op(self->graph, "crc", WDA_OP_CRC32, 0, 0));
	OK(wda_graph_add_op(self->graph, "compare", WDA_OP_COMPARE, 0, 0));
	JOIN(self->graph, 1, "a", "copy", "crc", "sums");
	JOIN(self->graph, 1, "copy", "compare.in");
	JOIN(self->graph, 1, "b", "compare.other");
	JOIN(self->graph, 1, "compare", "orders");
	OK(wda_graph_start(self->graph));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int32_t order;
		uint32_t crc;

		OK(wda_graph_push(self->graph, a, cases[i].a, strlen(cases[i].a), WAIT));
		OK(wda_graph_push(self->graph, b, cases[i].b, strlen(cases[i].b), WAIT));
		ASSERT_EQ(4, wda_graph_pull(self->graph, sums, &crc, sizeof(crc), WAIT));
		ASSERT_EQ(4, wda_graph_pull(self->graph, orders, &order, sizeof(order), WAIT));
		EXPECT_EQ(crc32(0, (const void *)cases[i].a, strlen(cases[i].a)), crc);
		EXPECT_EQ(cases[i].order, order);
	}
}

static WD_KERNEL int send_address(struct wda_item *items, void *unused)
{
	NUMBER(1) = (long)items[1].data;
	return 0;
}

static WD_KERNEL int check_address(struct wda_item *items, void *unused)
{
	NUMBER(1) = NUMBER(0) == (long)items[0].data;
	return 0;
}

TEST_F(graph, readers_get_the_writers_own_memory)
{
	int in = source(self->graph, "in"), out = wda_graph_add_sink(self->graph, "out");

	add_stage(self->graph, "writer", send_address, NULL);
	JOIN(self->graph, 1, "in", "writer");
	for (const char *const *name = (const char *[]){ "one", "two", NULL }; *name; name++) {
		add_stage(self->graph, *name, check_address, NULL);
		JOIN(self->graph, 3, "writer", *name);
		JOIN(self->graph, 1, *name, "out");
	}
	OK(wda_graph_start(self->graph));
	for (int i = 0; i < 5; i++) {
		OK(push(self->graph, in, 0, WAIT));
		EXPECT_EQ(1, pull(self->graph, out, WAIT));
		EXPECT_EQ(1, pull(self->graph, out, WAIT));
	}
}

static WD_KERNEL int count_and_pass(struct wda_item *items, void *count)
{
	NUMBER(1) = NUMBER(0);
	__atomic_fetch_add((long *)count, 1, __ATOMIC_RELEASE);
	return 0;
}

TEST_F(graph, a_long_chain_runs_with_no_trip_to_the_host)
{
	long *count = untouched(PAGE);
	int in = source(self->graph, "0"), out = wda_graph_add_sink(self->graph, "out");
	const long nodes = 100, numbers = 200, firings = nodes * numbers;
	long sleeps = 0;
	char name[16], before[16] = "0";
	struct rusage usage[2];

	for (int i = 1; i <= nodes; i++) {
		sprintf(name, "%d", i);
		add_stage(self->graph, name, count_and_pass, count);
		JOIN(self->graph, i == 1 ? numbers : 2, before, name);
		sprintf(before, "%d", i);
	}
	JOIN(self->graph, numbers, before, "out");
	OK(wda_graph_start(self->graph));
	for (long i = 0; i < numbers; i++)
		OK(push(self->graph, in, i, 0));

	/* No call of libwda from here on, and no thread of ours is woken but for the sleeps. */
	getrusage(RUSAGE_SELF, &usage[0]);
	for (; sleeps < 1200 && __atomic_load_n(count, __ATOMIC_ACQUIRE) < firings; sleeps++)
		usleep(100000);
	getrusage(RUSAGE_SELF, &usage[1]);
	EXPECT_EQ(firings, *count);
	if (ON_DEVICE)
		EXPECT_GT(numbers, usage[1].ru_nvcsw - usage[0].ru_nvcsw - sleeps);
	for (long i = 0; i < numbers; i++)
		ASSERT_EQ(i, pull(self->graph, out, WAIT));
}

TEST_F(graph, full_channels_hold_the_host_back)
{
	long count = 0;

	OK(start_chain(self->graph, count_and_pass, &count, 3));
	for (long i = 0; i < 6; i++)
		OK(push(self->graph, 0, i, WAIT));
	REFUSED(EAGAIN, push(self->graph, 0, 6, 0), "source has no room");
	REFUSED(ETIMEDOUT, push(self->graph, 0, 6, 30), "no room after 30 ms");
	EXPECT_EQ(3, count);
	EXPECT_EQ(0, pull(self->graph, 1, WAIT));
	OK(push(self->graph, 0, 6, WAIT));
	for (long i = 1; i <= 6; i++)
		EXPECT_EQ(i, pull(self->graph, 1, WAIT));
	REFUSED(EAGAIN, pull(self->graph, 1, 0), "sink has no item");
	REFUSED(ETIMEDOUT, pull(self->graph, 1, 30), "no item after 30 ms");
}

#define STREAM	BY_TIER(500, 2000)

static void *feed(void *graph)
{
	for (long i = 1; i <= STREAM; i++)
		MUST(!push(graph, 0, i, -1));
	return NULL;
}

TEST_F(graph, channels_fan_out_and_in_between_two_threads)
{
	int in = source(self->graph, "in"), out = wda_graph_add_sink(self->graph, "out");
	long next[2] = { 1, 1 };
	pthread_t feeder;

	ASSERT_EQ(0, in);
	add_stage(self->graph, "same", scale, (void *)1);
	add_stage(self->graph, "large", scale, (void *)100000);
	add_stage(self->graph, "merge", scale, (void *)1);
	JOIN(self->graph, 1, "in", "same");
	JOIN(self->graph, 5, "in", "large");
	JOIN(self->graph, 2, "same", "merge");
	JOIN(self->graph, 3, "large", "merge");
	JOIN(self->graph, 4, "merge", "out");
	OK(wda_graph_start(self->graph));
	ASSERT_EQ(0, pthread_create(&feeder, NULL, feed, self->graph));
	for (int i = 0; i < 2 * STREAM; i++) {
		long number = pull(self->graph, out, WAIT);
		bool large = number >= 100000;

		ASSERT_EQ(next[large]++ * (large ? 100000 : 1), number);
	}
	pthread_join(feeder, NULL);
	EXPECT_EQ(STREAM + 1, next[0]);
}

static WD_KERNEL int add_constant(struct wda_item *items, void *unused)
{
	NUMBER(2) = NUMBER(0) + NUMBER(1) + (long)items[0].size;
	return 0;
}

TEST_F(graph, a_constant_stays_until_it_is_changed)
{
	int in = source(self->graph, "in"), out = wda_graph_add_sink(self->graph, "out");
	static const long constants[] = { 100, 200 };

	OK(wda_graph_add_kernel(self->graph, "add", add_constant, NULL,
				PORTS({ "amount", WDA_PORT_CONSTANT }, IN("in"), OUT("out"))));
	JOIN(self->graph, 1, "in", "add", "out");
	REFUSED(ENOTCONN, wda_graph_start(self->graph), "add.amount is not set");
	OK(wda_graph_set_constant(self->graph, "add.amount", constants, sizeof(long)));
	OK(wda_graph_start(self->graph));
	for (long i = 0; i < 6; i++) {
		if (i == 3)
			OK(wda_graph_set_constant(self->graph, "add", constants + 1, sizeof(long)));
		OK(push(self->graph, in, i, WAIT));
		EXPECT_EQ(constants[i / 3] + i + 8, pull(self->graph, out, WAIT));
	}
	REFUSED(EINVAL, wda_graph_set_constant(self->graph, "add", constants, 16),
		"add.amount takes 8 bytes, not 16");
}

static bool is_readable(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, 0) == 1;
}

TEST_F(graph, epoll_drives_both_edges)
{
	struct epoll_event event = { .events = EPOLLIN };
	long pushed = 0, pulled = 0, number;
	int epoll = epoll_create1(0), fd;

	OK(start_chain(self->graph, scale, (void *)2, 2));
	fd = wda_graph_fd(self->graph);
	OK(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
	EXPECT_FALSE(is_readable(fd));

	/* It stays readable for as long as an item waits. */
	OK(push(self->graph, 0, 1, 0));
	OK(push(self->graph, 0, 2, 0));
	for (long i = 1; i <= 2; i++) {
		ASSERT_EQ(1, epoll_wait(epoll, &event, 1, WAIT));
		EXPECT_TRUE(is_readable(fd));
		EXPECT_EQ(2 * i, pull(self->graph, 1, WAIT));
	}

	while (pulled < 300) {
		while (pushed < 300 && !push(self->graph, 0, pushed, 0))
			pushed++;
		ASSERT_EQ(1, epoll_wait(epoll, &event, 1, WAIT));
		number = pull(self->graph, 1, 0);
		if (number != -EAGAIN)
			ASSERT_EQ(2 * pulled++, number);
	}
	EXPECT_TRUE(EVENTUALLY(pull(self->graph, 1, 0) == -EAGAIN && !is_readable(fd)));
}

TEST_F(graph, a_graph_goes_on_after_the_program_has_closed_all_descriptors)
{
	int in = source(self->graph, "in"), out = wda_graph_add_sink(self->graph, "out");
	struct pollfd ready = { .events = POLLIN };

	OK(wda_graph_add_op(self->graph, "deflate", WDA_OP_DEFLATE, KIB, 1));
	OK(wda_graph_add_op(self->graph, "inflate", WDA_OP_INFLATE, sizeof(long), 0));
	JOIN(self->graph, 2, "in", "deflate", "inflate", "out");
	OK(wda_graph_start(self->graph));
	for (long round = 0; round < 3; round++) {
		ready.fd = wda_graph_fd(self->graph);
		OK(push(self->graph, in, round, WAIT));
		ASSERT_EQ(1, poll(&ready, 1, WAIT));
		ASSERT_EQ(round, pull(self->graph, out, WAIT));
		usleep(100000);
		closefrom(3);
	}
}

static WD_KERNEL int keep_odd(struct wda_item *items, void *unused)
{
	NUMBER(1) = NUMBER(0);
	if (NUMBER(0) % 2 == 0)
		items[1].size = WDA_NO_ITEM;
	return 0;
}

TEST_F(graph, the_descriptor_tells_of_room_when_nothing_comes_out)
{
	struct pollfd ready = { .events = POLLIN };

	OK(start_chain(self->graph, keep_odd, NULL, 1));
	ready.fd = wda_graph_fd(self->graph);
	for (long i = 0; i < 200; i += 2)
		while (push(self->graph, 0, i, 0))
			ASSERT_EQ(1, poll(&ready, 1, WAIT));
	OK(push(self->graph, 0, 7, WAIT));
	EXPECT_EQ(7, pull(self->graph, 1, WAIT));
}

static WD_KERNEL int count_up(struct wda_item *items, void *next)
{
	NUMBER(0) = (*(long *)next)++;
	return 0;
}

TEST_F(graph, a_node_with_no_input_fires_when_there_is_room)
{
	int out = wda_graph_add_sink(self->graph, "out");
	long next = 0;

	OK(wda_graph_add_kernel(self->graph, "counter", count_up, &next, PORTS(OUT("out"))));
	JOIN(self->graph, 50, "counter", "out");
	OK(wda_graph_start(self->graph));
	for (long i = 0; i < 200; i++)
		ASSERT_EQ(i, pull(self->graph, out, WAIT));
	EXPECT_TRUE(EVENTUALLY(__atomic_load_n(&next, __ATOMIC_RELAXED) == 250));
}

static WD_KERNEL int sum(struct wda_item *items, void *unused)
{
	NUMBER(2) = NUMBER(0) + NUMBER(1);
	return 0;
}

static void add_sum(struct wda_graph *graph)
{
	MUST(!wda_graph_add_kernel(graph, "sum", sum, NULL, PORTS(IN("a"), IN("b"), OUT("out"))));
}

TEST_F(graph, a_deadlock_names_each_wait)
{
	int in = source(self->graph, "feed"), out = wda_graph_add_sink(self->graph, "out");

	add_stage(self->graph, "filter", keep_odd, NULL);
	add_sum(self->graph);
	JOIN(self->graph, 2, "feed", "filter", "sum.b");
	JOIN(self->graph, 2, "feed", "sum.a");
	JOIN(self->graph, 2, "sum", "out");
	OK(wda_graph_start(self->graph));
	OK(push(self->graph, in, 3, WAIT));
	OK(push(self->graph, in, 2, WAIT));
	OK(push(self->graph, in, 4, WAIT));
	REFUSED(EDEADLK, push(self->graph, in, 5, -1), "feed waits for room in feed.out -> sum.a");
	SAID("filter waits for an item on filter.in");
	SAID("sum waits for an item on sum.b");
	EXPECT_EQ(6, pull(self->graph, out, WAIT));
	REFUSED(EDEADLK, pull(self->graph, out, -1), "sum waits for an item on sum.b");
}

TEST_F(graph, the_descriptor_tells_once_of_a_deadlock_at_a_sink)
{
	int in = source(self->graph, "in"), out = wda_graph_add_sink(self->graph, "out");
	struct pollfd ready = { .events = POLLIN };
	long outcome;

	add_sum(self->graph);
	JOIN(self->graph, 4, "in", "sum.a");
	JOIN(self->graph, 4, "sum", "sum.b");
	JOIN(self->graph, 4, "sum", "out");
	OK(wda_graph_start(self->graph));
	ready.fd = wda_graph_fd(self->graph);
	OK(push(self->graph, in, 1, 0));
	do {
		ASSERT_EQ(1, poll(&ready, 1, WAIT));
		outcome = pull(self->graph, out, 0);
	} while (outcome == -EAGAIN);
	REFUSED(EDEADLK, outcome, "sum waits for an item on sum.b");
	EXPECT_TRUE(EVENTUALLY(pull(self->graph, out, 0) == -EDEADLK && !is_readable(ready.fd)));
}

static WD_KERNEL int use_stack(struct wda_item *items, void *unused)
{
	volatile char room[MIB];

	room[NUMBER(0)] = 9;
	NUMBER(1) = room[NUMBER(0)] + 0L;
	return 0;
}

TEST_F(graph, nodes_can_have_larger_stacks)
{
	REFUSED(EINVAL, wda_graph_set_stack_size(self->graph, 1), "stack");
	OK(wda_graph_set_stack_size(self->graph, 2 * MIB));
	OK(start_chain(self->graph, use_stack, NULL, 1));
	OK(push(self->graph, 0, 0, WAIT));
	EXPECT_EQ(9, pull(self->graph, 1, WAIT));
}

TEST_F(graph, waiting_for_another_source_is_no_deadlock)
{
	int a = source(self->graph, "a"), b = source(self->graph, "b");
	int out = wda_graph_add_sink(self->graph, "out");

	add_sum(self->graph);
	JOIN(self->graph, 1, "a", "sum.a");
	JOIN(self->graph, 1, "b", "sum.b");
	JOIN(self->graph, 1, "sum", "out");
	OK(wda_graph_start(self->graph));
	OK(push(self->graph, a, 1, WAIT));
	EXPECT_EQ(-ETIMEDOUT, push(self->graph, a, 2, 100));
	EXPECT_EQ(-ETIMEDOUT, pull(self->graph, out, 100));
	OK(push(self->graph, b, 10, WAIT));
	EXPECT_EQ(11, pull(self->graph, out, WAIT));
}

enum mistake { RETURN = 1, OVERFILL, MOVE, FAULT };

static WD_KERNEL int misbehave(struct wda_item *items, void *unused)
{
	NUMBER(1) = NUMBER(0) == FAULT ? *(volatile long *)NUMBER(0) : 77;
	items[1].size += NUMBER(0) == OVERFILL;
	if (NUMBER(0) == MOVE)
		items[1].data = items[0].data;
	return NUMBER(0) == RETURN ? -42 : 0;
}

TEST_F(graph, a_failed_node_is_named_after_the_items_before_it)
{
	static const struct { int error; const char *text; } outcomes[] = {
		[RETURN] = { ECANCELED, "node \"middle\" returned -42" },
		[OVERFILL] = { EINVAL, "sends 9 bytes from port 1, which has room for 8" },
		[MOVE] = { EINVAL, "\"middle\" changed the data pointer of port 1" },
		[FAULT] = { EFAULT, "\"middle\" failed: bad pointer: cannot read address 0x4" },
	};

	for (int mistake = RETURN; mistake <= (ON_DEVICE ? FAULT : MOVE); mistake++) {
		wda_graph_destroy(self->graph);
		self->graph = wda_graph_create(variant->device, 0);
		OK(start_chain(self->graph, misbehave, NULL, 2));
		ASSERT_LE(0, wda_graph_fd(self->graph));
		OK(push(self->graph, 0, 0, WAIT));
		OK(push(self->graph, 0, mistake, WAIT));
		EXPECT_TRUE(EVENTUALLY(push(self->graph, 0, 0, 0) == -outcomes[mistake].error));
		EXPECT_EQ(77, pull(self->graph, 1, WAIT));
		REFUSED(outcomes[mistake].error, pull(self->graph, 1, -1), outcomes[mistake].text);
		EXPECT_TRUE(is_readable(wda_graph_fd(self->graph)));
	}
}

TEST_F(graph, an_operation_that_fails_says_why)
{
	int in = wda_graph_add_source(self->graph, "in", 64);
	int out = wda_graph_add_sink(self->graph, "out");

	OK(wda_graph_add_op(self->graph, "unpack", WDA_OP_INFLATE, 64, 0));
	JOIN(self->graph, 1, "in", "unpack", "out");
	OK(wda_graph_start(self->graph));
	OK(wda_graph_push(self->graph, in, "\xff\xff\xff", 3, WAIT));
	REFUSED(EBADMSG, pull(self->graph, out, -1),
		"node \"unpack\" failed: the compressed data is corrupt");
}

TEST_F(graph, bad_ports_are_refused_before_the_start)
{
	int in = source(self->graph, "in"), out = wda_graph_add_sink(self->graph, "out");
	struct wda_graph *graph = self->graph;

	OK(wda_graph_add_kernel(graph, "typed", scale, (void *)3,
				PORTS({ "in", WDA_PORT_INPUT, 8, "metres" },
				      { "out", WDA_PORT_OUTPUT, 8, "feet" })));
	OK(wda_graph_add_op(graph, "hash", WDA_OP_SHA256, 0, 0));
	REFUSED(EINVAL, wda_graph_connect(graph, "typed", "typed", 1),
		"typed.out gives feet, and typed.in takes metres");
	REFUSED(EINVAL, wda_graph_connect(graph, "hash", "typed", 1),
		"hash.out gives 32 bytes, and typed.in takes 8");
	REFUSED(EINVAL, wda_graph_connect(graph, "typed.in", "out", 1),
		"typed.in is the node's input, not its output");
	REFUSED(EINVAL, wda_graph_connect(graph, "out", "typed", 1), "out has 0 outputs");
	REFUSED(ENOENT, wda_graph_connect(graph, "typed.x", "out", 1), "no port named \"x\"");
	REFUSED(ENOENT, wda_graph_connect(graph, "type.out", "out", 1), "no node named \"type\"");
	REFUSED(EINVAL, wda_graph_connect(graph, "in", "typed", 0), "hold 1 to 65536 items");
	REFUSED(EEXIST, wda_graph_add_sink(graph, "hash"), "already has a node named \"hash\"");
	REFUSED(EINVAL, wda_graph_add_sink(graph, "a.b"), "no '.'");
	REFUSED(EINVAL, wda_graph_add_source(graph, "empty", 0), "empty.out needs a size");
	REFUSED(EEXIST, wda_graph_add_kernel(graph, "k", scale, NULL, PORTS(IN("p"), OUT("p"))),
		"two ports named \"p\"");
	REFUSED(EINVAL, wda_graph_add_op(graph, "fill", WDA_OP_FILL, 8, 0), "operation");
	REFUSED(EINVAL, wda_graph_add_op(graph, "pack", WDA_OP_DEFLATE, 8, 10), "level");
	REFUSED(EINVAL, push(graph, in, 1, 0), "has not been started");

	JOIN(graph, 1, "in", "typed", "out");
	REFUSED(EEXIST, wda_graph_connect(graph, "in", "typed", 1), "already connected");
	REFUSED(ENOTCONN, wda_graph_start(graph),
		"hash.in is not connected, hash.out is not connected");
	JOIN(graph, 1, "in", "hash");
	ASSERT_LT(0, wda_graph_add_sink(graph, "digests"));
	JOIN(graph, 1, "hash", "digests");
	OK(wda_graph_start(graph));

	REFUSED(EBUSY, wda_graph_add_sink(graph, "late"), "has been started");
	REFUSED(EINVAL, push(graph, out, 1, 0), "not one of the graph's sources");
	REFUSED(EMSGSIZE, wda_graph_push(graph, in, "123456789", 9, 0), "up to 8 bytes, not 9");
	REFUSED(EMSGSIZE, wda_graph_push(graph, in, "1", 1, 0), "typed.in takes items of 8 bytes");
	OK(push(graph, in, 5, WAIT));
	REFUSED(EMSGSIZE, wda_graph_pull(graph, out, &in, 4, WAIT), "has 8 bytes");
	EXPECT_EQ(15, pull(graph, out, 0));
}

TEST_F(graph, graphviz_has_every_node_and_channel)
{
	static const long amount;
	char *text;
	size_t len;
	FILE *file = open_memstream(&text, &len);

	MUST(source(self->graph, "say \"in\"") == 0 && wda_graph_add_sink(self->graph, "out") == 1);
	OK(wda_graph_add_kernel(self->graph, "add", add_constant, NULL,
				PORTS({ "amount", WDA_PORT_CONSTANT }, IN("x"), OUT("y"))));
	OK(wda_graph_add_op(self->graph, "copier", WDA_OP_COPY, 8, 0));
	OK(wda_graph_set_constant(self->graph, "add", &amount, sizeof(amount)));
	OK(wda_graph_set_priority(self->graph, WDA_PRIORITY_REALTIME));
	JOIN(self->graph, 4, "say \"in\"", "add");
	JOIN(self->graph, 2, "add", "copier");
	JOIN(self->graph, 1, "copier", "out");
	OK(wda_graph_start(self->graph));
	OK(wda_graph_write_dot(self->graph, file));
	EXPECT_STREQ("digraph {\n\trankdir=LR;\n\tlabel=\"real-time priority\";\n"
		     "\t\"say \\\"in\\\"\" [shape=ellipse];\n"
		     "\t\"out\" [shape=ellipse];\n"
		     "\t\"add\" [shape=box];\n"
		     "\t\"copier\" [shape=box, style=filled, label=\"\\N\\n(copy)\"];\n"
		     "\t\"say \\\"in\\\"\" -> \"add\" [label=\"out to x\\n4 of 8 bytes\"];\n"
		     "\t\"add.amount\" [shape=note];\n"
		     "\t\"add.amount\" -> \"add\" [style=dashed];\n"
		     "\t\"add\" -> \"copier\" [label=\"y to in\\n2 of 8 bytes\"];\n"
		     "\t\"copier\" -> \"out\" [label=\"out to in\\n1 of 8 bytes\"];\n}\n", text);
	REFUSED(ENOSPC, wda_graph_write_dot(self->graph, fopen("/dev/full", "w")), "No space");
	OK(push(self->graph, 0, 1, WAIT));
	EXPECT_EQ(9, pull(self->graph, 1, WAIT));
}

static bool a_queue_is_realtime(void)
{
	char command[64];

	snprintf(command, sizeof(command), "grep -qs 'class:.*real' /proc/%d/fdinfo/*", getpid());
	return !system(command);
}

SETTINGS_FIXTURE(priority);

TEST_F(priority, real_time_priority_reaches_the_device_and_needs_permission)
{
	struct wda_graph *graph = wda_graph_create(variant->device, 0);

	OK(start_chain(graph, scale, (void *)2, 1));
	EXPECT_FALSE(a_queue_is_realtime());
	graph = wda_graph_create(variant->device, 0);
	OK(wda_graph_set_priority(graph, WDA_PRIORITY_REALTIME));
	OK(start_chain(graph, scale, (void *)2, 1));
	EXPECT_TRUE(a_queue_is_realtime());

	let_everyone_open(variant->device);
	become_user(NOBODY);
	graph = wda_graph_create(variant->device, 0);
	OK(wda_graph_set_priority(graph, WDA_PRIORITY_REALTIME));
	REFUSED(EPERM, start_chain(graph, scale, (void *)2, 1), "CAP_SYS_NICE");
	OK(wda_graph_set_priority(graph, WDA_PRIORITY_NORMAL));
	OK(wda_graph_start(graph));
	OK(push(graph, 0, 4, WAIT));
	EXPECT_EQ(8, pull(graph, 1, WAIT));
}

TEST_HARNESS_MAIN
