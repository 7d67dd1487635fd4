// SPDX-License-Identifier: MIT
/*
 * Tests offloaded calls from constructors, destructors and exit handlers. Each scene runs in a new
 * copy of this program.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "../support/offload.h"
#include "support/other_files.h"

#define LIBRARY		"$ORIGIN/constructor.so"
#define SCENE_SECONDS	60

OFFLOAD_FIXTURE(loader);
AND_ON_LOCAL(loader);

static const char *device;
static void (*in_constructor)(void);

/* More than the stack of one of the library's pthreads, from which glibc takes it. */
static __thread char ballast[MIB];

static WD_KERNEL void *identity(void *value)
{
	return value;
}

static void *call(void *unused)
{
	MUST(identity(&device) == &device && !strcmp(wda_last_device(), device));
	return NULL;
}

void while_loading(int (*kernel)(void))
{
	if (in_constructor)
		in_constructor();
	MUST(kernel() == 3 && !strcmp(wda_last_device(), device));
}

void while_unloading(int (*kernel)(void))
{
	MUST(kernel() == 3);
}

static pthread_t other;
static atomic_int caller;

static void *call_and_stay(void *unused)
{
	caller = gettid();
	call(NULL);
	while (caller)
		usleep(1000);
	return NULL;
}

/* Returns once the caller waits for the loader's lock, or has not needed it. */
static void start_caller(void)
{
	MUST(!pthread_create(&other, NULL, call_and_stay, NULL));
	MUST(EVENTUALLY(caller && is_asleep(caller)));
	caller = 0;
}

static void await_caller(void)
{
	MUST(!pthread_create(&other, NULL, call, NULL) && !pthread_join(other, NULL));
}

/* The program began with WD_DEVICE=host, so the first call has to load the runtime. */
static void race_with_constructor(void)
{
	setenv("WD_DEVICE", device, true);
	MUST(!dlopen("libwdrt.so.0", RTLD_NOW | RTLD_NOLOAD));
	in_constructor = start_caller;
	MUST(dlopen(LIBRARY, RTLD_NOW) && !pthread_join(other, NULL));
}

static void constructor_waits(void)
{
	in_constructor = await_caller;
	MUST(dlopen(LIBRARY, RTLD_NOW));
}

static atomic_bool unloaded;

/* It must end before exit() unregisters the program, after which a call runs on the CPU. */
static void *call_until_unloaded(void *unused)
{
	do
		call(NULL);
	while (!unloaded);
	return NULL;
}

static void unload_while_calling(void)
{
	MUST(!pthread_create(&other, NULL, call_until_unloaded, NULL));
	for (int i = 0; i < 30; i++) {
		void *library = dlopen(LIBRARY, RTLD_NOW);

		MUST(library && !dlclose(library));
	}
	unloaded = true;
	MUST(!pthread_join(other, NULL));
}

static void call_and_run_job(void *unused)
{
	call(NULL);
	MUST(!wda_nop(NULL) && !strcmp(wda_last_device(), device));
}

static void at_exit(void)
{
	call_and_run_job(NULL);
}

static void *call_at_thread_exit(void *unused)
{
	pthread_key_t key;

	call_and_run_job(NULL);
	MUST(!pthread_key_create(&key, call_and_run_job) && !pthread_setspecific(key, &key));
	return NULL;
}

static void call_at_exit(void)
{
	MUST(!pthread_create(&other, NULL, call_at_thread_exit, NULL));
	MUST(!pthread_join(other, NULL));
	MUST(!atexit(at_exit) && dlopen(LIBRARY, RTLD_NOW));
}

static void call_once(void)
{
	call(NULL);
}

static long page_faults(void)
{
	struct rusage usage;

	MUST(!getrusage(RUSAGE_SELF, &usage));
	return usage.ru_minflt;
}

static WD_KERNEL void *mark_stack(void)
{
	volatile long *below = (long *)__builtin_frame_address(0) - 1000;

	return (void *)++*below;
}

/* A stack that was mapped anew for each call would have no marks, and would fault. */
static void reuse_stack(void)
{
	long before;

	mark_stack();
	before = page_faults();
	for (long i = 2; i <= 100; i++)
		MUST(mark_stack() == (void *)i);
	MUST(page_faults() - before < 50);
}

static void start_thread(void)
{
	MUST(joined(started(identity, ballast)) == ballast);
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "race", race_with_constructor }, { "wait", constructor_waits },
	{ "unload", unload_while_calling }, { "exit", call_at_exit }, { "call", call_once },
	{ "reuse", reuse_stack }, { "thread", start_thread },
};

/* Returns only if it fails. A @stack of 0 leaves the limit as it is. */
static int exec_scene(const char *name, const char *on, rlim_t stack)
{
	struct rlimit limit = { stack, RLIM_INFINITY };

	MUST(!stack || !setrlimit(RLIMIT_STACK, &limit));
	alarm(SCENE_SECONDS);
	return execl("/proc/self/exe", "loader", "--scene", name, on, NULL);
}

#define EXPECT_SCENE(name, stack) do {						\
	self->only_in_children = true;						\
	EXPECT_EQ(0, IN_CHILD(exec_scene(name, variant->device, stack)));	\
} while (0)

TEST_F(loader, a_constructor_may_call_while_another_thread_makes_the_first_call)
{
	setenv("WD_DEVICE", "host", true);
	EXPECT_SCENE("race", 0);
}

TEST_F(loader, a_constructor_may_wait_for_a_thread_that_makes_the_first_call)
{
	EXPECT_SCENE("wait", 0);
}

TEST_F(loader, libraries_come_and_go_while_another_thread_calls)
{
	EXPECT_SCENE("unload", 0);
}

TEST_F(loader, destructors_and_exit_handlers_may_call)
{
	EXPECT_SCENE("exit", 0);
}

TEST_F(loader, a_small_stack_limit_is_enough)
{
	/* Linux starts the stack up to a page down, at random. */
	EXPECT_SCENE("call", 40 * KIB + 2 * PAGE);
}

TEST_F(loader, calls_reuse_their_stack_under_any_limit)
{
	EXPECT_SCENE("reuse", 64 * MIB);
	EXPECT_SCENE("reuse", RLIM_INFINITY);
}

TEST_F(loader, large_thread_locals_do_not_stop_device_threads)
{
	EXPECT_SCENE("thread", 0);
}

int main(int argc, char **argv)
{
	if (argc != 4 || strcmp(argv[1], "--scene") != 0)
		return test_harness_run(argc, argv);
	device = argv[3];
	for (size_t i = 0; i < ARRAY_SIZE(scenes); i++) {
		if (!strcmp(scenes[i].name, argv[2])) {
			scenes[i].play();
			return !device_counter(device, "instructions");
		}
	}
	return 1;
}
