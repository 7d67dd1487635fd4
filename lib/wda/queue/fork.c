// SPDX-License-Identifier: MIT
/*
 * Repairs libwda's state in a child of fork().
 *
 * No lock is held over fork(). The caller may be a signal handler that has interrupted the
 * holder, and another library's fork handler may hold what the holder is waiting for.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "queue.h"

static struct wda_fork_page first_page = { .is_current = true };
struct wda_fork_page *wda_fork_page = &first_page;

static pid_t owner;
static unsigned int forks;

OFF_PATH void wda_repair_after_fork(void)
{
	struct wda_fork_page *page = wda_fork_page;
	const struct wda_fork_hook *hook;
	int error = errno;

	UNINTERRUPTED_IN_SCOPE();

	wda_mutex_lock(&page->lock);
	if (!page->is_current) {
		owner = getpid();
		forks++;
		wda_local_after_fork();
		for (hook = __start_wda_fork_hooks; hook < __stop_wda_fork_hooks; hook++)
			hook->repair();
		wda_queues_after_fork();
		wda_hidden_after_fork();
		__atomic_store_n(&page->is_current, true, __ATOMIC_RELEASE);
	}
	wda_mutex_unlock(&page->lock);
	errno = error;
}

static void before_fork(void)
{
	const struct wda_fork_hook *hook;

	for (hook = __start_wda_fork_hooks; hook < __stop_wda_fork_hooks; hook++) {
		if (hook->prepare)
			hook->prepare();
	}
}

static void after_fork_in_child(void)
{
	/* An emulator or a sandbox may have refused MADV_WIPEONFORK. */
	if (owner != getpid())
		*wda_fork_page = (struct wda_fork_page){ 0 };
	wda_notice_fork();
}

static void set_up(void)
{
	struct wda_fork_page *page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	owner = getpid();
	if (page != MAP_FAILED) {
		madvise(page, sizeof(*page), MADV_WIPEONFORK);
		page->is_current = true;
		__atomic_store_n(&wda_fork_page, page, __ATOMIC_RELEASE);
	}
	pthread_atfork(before_fork, NULL, after_fork_in_child);
}

/*
 * For an uninterrupted caller that is about to make state which a child must repair.
 * A constructor would not do: with LD_PRELOAD, others may call us before it has run.
 */
void wda_watch_forks(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_up);
	wda_notice_fork();
}

/* How many the process has come through. */
unsigned int wda_forks(void)
{
	wda_notice_fork();
	return forks;
}
