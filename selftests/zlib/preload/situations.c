// SPDX-License-Identifier: MIT
/*
 * usage: situations NAME [ARGUMENT]...
 *
 * A program that knows only zlib, and calls it at awkward times. Each situation
 * is right with zlib alone.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <seccomp.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "../plugins/zlib_plugin.h"

#define SMALL		300
#define LARGE		150000UL
#define THREADS		3

#define MUST(condition)	((condition) ? (void)0 : errx(1, "line %d: %s", __LINE__, #condition))

static typeof(compress2) *pack = compress2;
static typeof(uncompress) *unpack = uncompress;
static uint8_t plain[LARGE];
static bool at_exit;

static void round_trip(size_t len)
{
	uLong packed_len = 2 * len, restored_len = len;
	uint8_t *packed = malloc(packed_len), *restored = malloc(len);

	MUST(packed && restored);
	MUST(pack(packed, &packed_len, plain, len, 1) == Z_OK);
	MUST(unpack(restored, &restored_len, packed, packed_len) == Z_OK);
	MUST(restored_len == len && !memcmp(restored, plain, len));
	free(packed);
	free(restored);
}

static void *large_trip(void *unused)
{
	round_trip(LARGE);
	return NULL;
}

static void *in_thread(void *(*function)(void *), const pthread_attr_t *attributes)
{
	pthread_t thread;
	void *result;

	MUST(!pthread_create(&thread, attributes, function, NULL));
	MUST(!pthread_join(thread, &result));
	return result;
}

/* NOLINTBEGIN(bugprone-signal-handler): these are only system calls, unless the test fails. */
static void await_child(pid_t child)
{
	int status;

	MUST(child > 0 && waitpid(child, &status, 0) == child && !status);
}

static volatile sig_atomic_t forks, is_child;

static void set_alarm(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 2000 + 37L * forks }, NULL);
}

/* NOLINTEND(bugprone-signal-handler) */

/* The child goes back to the call that was interrupted. */
static void fork_now(int signal)
{
	pid_t child = fork();

	is_child = !child;
	if (is_child)
		return;
	await_child(child);
	forks++;
	set_alarm();
}

static void fork_in_handler(char **arguments)
{
	size_t len = strcmp(arguments[0], "large") ? SMALL : LARGE;
	z_stream z = { 0 };

	MUST(deflateInit(&z, 1) == Z_OK);
	signal(SIGALRM, fork_now);
	set_alarm();
	while (forks < 20 && !is_child) {
		round_trip(len);
		/* Nearly all of this is the search for the stream. */
		for (int i = 0; i < 20000 && !is_child; i++)
			MUST(deflatePending(&z, NULL, NULL) == Z_OK);
	}
	signal(SIGALRM, SIG_IGN);
}

static uint8_t middle[2 * LARGE], end[LARGE];

/* Gives a stream its input in two calls. */
static void in_halves(int (*step)(z_streamp, int), z_streamp z, size_t len, void (*between)(void))
{
	z->avail_in = len / 2;
	MUST(step(z, Z_NO_FLUSH) == Z_OK && !z->avail_in);
	between();
	z->avail_in = len - len / 2;
	MUST(step(z, Z_FINISH) == Z_STREAM_END);
}

static z_stream deflater, inflater;

static void open_streams(void)
{
	deflater = (z_stream){ plain, .next_out = middle, .avail_out = sizeof(middle) };
	inflater = (z_stream){ middle, .next_out = end, .avail_out = sizeof(end) };
	memset(end, 0, sizeof(end));
	MUST(deflateInit(&deflater, 1) == Z_OK && inflateInit(&inflater) == Z_OK);
}

static void use_streams(void (*between)(void))
{
	in_halves(deflate, &deflater, LARGE, between);
	in_halves(inflate, &inflater, deflater.total_out, between);
	MUST(!memcmp(end, plain, LARGE));
}

static void close_streams(void)
{
	MUST(deflateEnd(&deflater) != Z_STREAM_ERROR && inflateEnd(&inflater) == Z_OK);
}

#define OWN_PIPES	8

static int own[OWN_PIPES][2];

static void check_own_pipes(void)
{
	char bytes[16];

	for (int i = 0; i < OWN_PIPES; i++) {
		MUST(fcntl(own[i][0], F_GETFL) == O_RDONLY && !fcntl(own[i][0], F_GETFD));
		MUST(fcntl(own[i][1], F_GETFL) == O_WRONLY && !fcntl(own[i][1], F_GETFD));
		MUST(read(own[i][0], bytes, sizeof(bytes)) == 1 && bytes[0] == i);
	}
}

static void take_all_descriptors(void)
{
	if (own[0][0])
		check_own_pipes();
	closefrom(3);
	for (char i = 0; i < OWN_PIPES; i++)
		MUST(!pipe(own[(int)i]) && write(own[(int)i][1], &i, 1) == 1);
}

/* As a daemon does, between streams and in the middle of them. */
static void close_all(char **arguments)
{
	round_trip(LARGE);
	for (int i = 0; i < 3; i++) {
		take_all_descriptors();
		open_streams();
		use_streams(take_all_descriptors);
		close_streams();
	}
	for (int i = 0; i < 10; i++)
		round_trip(LARGE);
	check_own_pipes();
}

static sigjmp_buf way_out;

static void jump_now(int signal)
{
	siglongjmp(way_out, 1);
}

static void do_nothing(void)
{
}

/* After a jump, a stream can only be ended, and its buffers are the program's at once. */
static bool is_cut_short(long microseconds)
{
	if (sigsetjmp(way_out, true)) {
		memset(middle, 0, sizeof(middle));
		usleep(2000);
		MUST(!middle[0] && !memcmp(middle, middle + 1, sizeof(middle) - 1));
		return true;
	}
	ualarm(microseconds, 0);
	in_halves(deflate, &deflater, LARGE, do_nothing);
	ualarm(0, 0);
	return false;
}

/* More jumps than there are queues, at ever later times. The device is still there afterwards. */
static void jump(char **arguments)
{
	int jumps = 0;

	signal(SIGALRM, jump_now);
	for (long wait = 1; jumps < 60; wait += wait / 4 + 1) {
		open_streams();
		if (is_cut_short(wait))
			jumps++;
		else
			wait = 1;
		close_streams();
	}
	/* The test reads the device's counter here. */
	await_child(fork() ?: (execvp(arguments[0], arguments), _exit(1), 0));
	round_trip(LARGE);
}

static sem_t trips;

static void *trip_for_ever(void *unused)
{
	do {
		round_trip(SMALL);
		round_trip(LARGE);
	} while (!sem_post(&trips));
	return NULL;
}

static void start_threads(void *(*function)(void *))
{
	pthread_t thread;

	MUST(!sem_init(&trips, false, 0));
	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_create(&thread, NULL, function, NULL));
}

/* The first fork meets the process's first calls, and exit() meets the last. */
static void fork_beside_threads(char **arguments)
{
	start_threads(trip_for_ever);
	for (int i = 0; i < 5; i++) {
		pid_t child = fork();

		if (!child) {
			round_trip(LARGE);
			_exit(0);
		}
		await_child(child);
	}
}

static bool returned;

static void *trip_though_cancelled(void *unused)
{
	pthread_cancel(pthread_self());
	round_trip(LARGE);
	returned = true;
	pthread_testcancel();
	return NULL;
}

/* No call of zlib's is a cancellation point. */
static void cancel(char **arguments)
{
	MUST(in_thread(trip_though_cancelled, NULL) == PTHREAD_CANCELED && returned);
	round_trip(LARGE);
}

static const char *library;

/* The thread ends after the library has been closed. */
static void *load_use_and_close(void *unused)
{
	void *handle = dlopen(library, RTLD_NOW);

	MUST(handle);
	pack = dlsym(handle, "compress2");
	unpack = dlsym(handle, "uncompress");
	round_trip(LARGE);
	MUST(!dlclose(handle));
	return NULL;
}

/* Loading it again and again must not use up descriptors. */
static void unload(char **arguments)
{
	int lowest = 0;

	library = arguments[0];
	for (int i = 0; i < 3; i++) {
		int free_now;

		in_thread(load_use_and_close, NULL);
		free_now = dup(STDERR_FILENO);
		MUST(!close(free_now) && (!i || free_now == lowest));
		lowest = free_now;
	}
	await_child(fork() ?: (_exit(0), 0));
}

void while_loading(void)
{
	in_thread(large_trip, NULL);
}

static void load(char **arguments)
{
	MUST(dlopen(arguments[0], RTLD_NOW));
}

static void last_trip(void)
{
	round_trip(LARGE);
}

static void __attribute__((destructor)) in_destructor(void)
{
	if (at_exit)
		round_trip(LARGE);
}

static void end_of_thread(void *unused)
{
	round_trip(LARGE);
}

static void *leave_a_destructor(void *unused)
{
	pthread_key_t key;

	round_trip(LARGE);
	MUST(!pthread_key_create(&key, end_of_thread) && !pthread_setspecific(key, plain));
	return NULL;
}

/* The handler is older than anything that the first call registers, and so runs after it. */
static void ends(char **arguments)
{
	at_exit = true;
	MUST(!atexit(last_trip));
	in_thread(leave_a_destructor, NULL);
}

static void before_all_constructors(int argc, char **argv, char **environment)
{
	if (argc > 1 && !strcmp(argv[1], "ends"))
		round_trip(SMALL);
}

static typeof(before_all_constructors) *const earliest
	__attribute__((used, section(".preinit_array"))) = before_all_constructors;

static void small_stack(char **arguments)
{
	pthread_attr_t attributes;

	MUST(!pthread_attr_init(&attributes));
	MUST(!pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN));
	in_thread(large_trip, &attributes);
}

static uint8_t *guarded;

static void unguard(int signal)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): it is only a system call. */
	mprotect(guarded, LARGE, PROT_READ | PROT_WRITE);
}

/* The output's pages come only at a fault, as under a garbage collector's barrier. */
static void trip_through_guarded_pages(void)
{
	uLong packed_len = sizeof(middle), len = LARGE;

	MUST(compress2(middle, &packed_len, plain, LARGE, 1) == Z_OK);
	MUST(uncompress(guarded, &len, middle, packed_len) == Z_OK);
	MUST(len == LARGE && !memcmp(guarded, plain, len));
}

static pthread_barrier_t confined;

static void *trip_when_confined(void *unused)
{
	pthread_barrier_wait(&confined);
	pthread_barrier_wait(&confined);
	return trip_for_ever(NULL);
}

/* The arguments are a number of round trips, and the system calls to allow besides our own. */
static void confine(char **arguments)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);

	MUST(filter && !seccomp_attr_set(filter, SCMP_FLTATR_CTL_TSYNC, true));
	MUST(!seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(exit_group), 0));
	MUST(!seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(rt_sigreturn), 0));
	guarded = mmap(NULL, LARGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	MUST(guarded != MAP_FAILED && signal(SIGSEGV, unguard) != SIG_ERR);
	for (char **name = arguments + 1; *name; name++)
		MUST(!seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(*name),
				       0));
	MUST(!pthread_barrier_init(&confined, NULL, THREADS + 1));
	start_threads(trip_when_confined);
	pthread_barrier_wait(&confined);
	MUST(!seccomp_load(filter));
	pthread_barrier_wait(&confined);
	trip_through_guarded_pages();
	round_trip(LARGE);
	for (long left = strtol(arguments[0], NULL, 0); left; left--)
		MUST(!sem_wait(&trips));
}

static const struct {
	const char *name;
	void (*run)(char **arguments);
	int needs;
} situations[] = {
	{ "fork-in-handler", fork_in_handler, 1 },
	{ "fork-beside-threads", fork_beside_threads },
	{ "close-all", close_all },
	{ "jump", jump, 1 },
	{ "cancel", cancel },
	{ "unload", unload, 1 },
	{ "load", load, 1 },
	{ "ends", ends },
	{ "small-stack", small_stack },
	{ "confine", confine, 1 },
};

int main(int argc, char **argv)
{
	unsigned int seed = 1;

	for (size_t i = 0; i < LARGE; i++)
		plain[i] = 'a' + rand_r(&seed) % 26;
	for (size_t i = 0; i < sizeof(situations) / sizeof(*situations); i++) {
		if (argc >= 2 + situations[i].needs && !strcmp(argv[1], situations[i].name)) {
			situations[i].run(argv + 2);
			return 0;
		}
	}
	errx(2, "usage: situations NAME [ARGUMENT]...");
}
