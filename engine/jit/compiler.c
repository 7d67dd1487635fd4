// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * The thread that has regions compiled, one at a time. It and the compiler's process start with
 * the first request, and end when there has been none for a while.
 */
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "private.h"

#define LINGER_SECONDS	2

/* The compiler limits its own CPU time. This is for one that has been stopped. */
#define REPLY_SECONDS	120

struct session {
	struct wde_jit *jit;
	const char *compiler;
	int socket;		/* -1 if the compiler is yet to be started */
};

/* Returns the policy that has this name, or -1. */
int wde_jit_parse_policy(const char *name)
{
	static const char *const names[] = {
		[WDE_JIT_OFF] = "off", [WDE_JIT_HOT] = "on", [WDE_JIT_EAGER] = "eager",
	};

	for (int i = 0; i < (int)ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return i;
	return -1;
}

void wde_jit_init(struct wde_jit *jit)
{
	pthread_mutex_init(&jit->lock, NULL);
	pthread_cond_init(&jit->changed, NULL);
	INIT_LIST_HEAD(&jit->caches);
	INIT_LIST_HEAD(&jit->unused);
}

/* With @identity, each address is its own translation, and wde_backend_wrote() does nothing. */
void wde_jit_enable(struct wde_engine *engine, enum wde_jit_policy policy, bool identity)
{
	engine->jit.policy = policy;
	engine->jit.identity = identity;
}

/* The compiler's thread ends as soon as it has no request in hand. */
void wde_jit_stop(struct wde_engine *engine)
{
	pthread_mutex_lock(&engine->jit.lock);
	WRITE_ONCE(engine->jit.policy, WDE_JIT_OFF);
	pthread_cond_broadcast(&engine->jit.changed);
	pthread_mutex_unlock(&engine->jit.lock);
}

/* Returns false if there is no thread, and none can be started. */
bool wde_jit_wake_thread(struct wde_jit *jit)
{
	struct wde_engine *engine = container_of(jit, struct wde_engine, jit);

	lockdep_assert_held(&jit->lock);
	if (!jit->has_thread)
		jit->has_thread = !wde_backend_start_compiler(engine);
	pthread_cond_broadcast(&jit->changed);
	return jit->has_thread;
}

/* Returns the request for the caller to write, or NULL if the compiler has one already. */
struct wde_jit_request *wde_jit_request_begin(struct wde_hart *hart)
{
	struct wde_jit *jit = wde_jit_of(hart);
	struct wde_jit_cache *cache = NULL;

	if (READ_ONCE(jit->client) && READ_ONCE(jit->policy) != WDE_JIT_EAGER)
		return NULL;
	pthread_mutex_lock(&jit->lock);
	while (jit->client && jit->policy == WDE_JIT_EAGER)
		pthread_cond_wait(&jit->changed, &jit->lock);
	if (!jit->client && jit->policy != WDE_JIT_OFF)
		cache = wde_jit_cache_get(jit, hart->queue->space->shared);
	if (cache) {
		WRITE_ONCE(jit->client, cache);
		jit->request.id = cache->nr_regions;
		jit->request.options = hart->jit.options;
		jit->request.count = 0;
	}
	pthread_mutex_unlock(&jit->lock);
	return cache ? &jit->request : NULL;
}

static void wde_jit_finish_request(struct wde_jit *jit)
{
	lockdep_assert_held(&jit->lock);
	wde_jit_cache_put(jit, jit->client);
	WRITE_ONCE(jit->client, NULL);
	jit->is_ready = false;
	pthread_cond_broadcast(&jit->changed);
}

/* Sends the request, unless it has no instructions. */
void wde_jit_request_end(struct wde_hart *hart)
{
	struct wde_jit *jit = wde_jit_of(hart);

	pthread_mutex_lock(&jit->lock);
	jit->is_ready = jit->request.count && wde_jit_wake_thread(jit);
	if (!jit->is_ready)
		wde_jit_finish_request(jit);
	while (jit->is_ready && jit->policy == WDE_JIT_EAGER)
		pthread_cond_wait(&jit->changed, &jit->lock);
	pthread_mutex_unlock(&jit->lock);
}

/* Not through the C library, whose wrappers in a sanitizer take the socket for the program's. */
static bool wde_jit_transfer(long call, int socket, void *buffer, size_t size)
{
	while (size) {
		long moved = syscall(call, socket, buffer, size, MSG_NOSIGNAL, NULL, NULL);

		if (moved < 0 && errno == EINTR)
			continue;
		if (moved <= 0)
			return false;
		buffer = (u8 *)buffer + moved;
		size -= moved;
	}
	return true;
}

/* Returns a socket, or -1 if there is no compiler of this version. */
static int wde_jit_connect(const char *compiler)
{
	const struct timeval limit = { .tv_sec = REPLY_SECONDS };
	int socket = wde_jit_spawn(compiler);
	u64 version = 0;

	if (socket < 0 || setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) ||
	    !wde_jit_transfer(SYS_recvfrom, socket, &version, sizeof(version)))
		return -1;
	return version == WDE_JIT_VERSION ? socket : -1;
}

/* Returns NULL if the compiler failed, or if there is no memory for its answer. */
static struct wde_jit_region *wde_jit_compile(int socket, struct wde_jit_request *request)
{
	struct wde_jit_reply reply = { 0 };
	struct wde_jit_region *region;
	void *code;

	if (!wde_jit_transfer(SYS_sendto, socket, request, sizeof(*request)) ||
	    !wde_jit_transfer(SYS_recvfrom, socket, &reply, sizeof(reply)) ||
	    reply.size > WDE_JIT_MAX_CODE || reply.enter >= reply.size ||
	    reply.function >= reply.size || reply.nr_entries > request->count)
		return NULL;
	region = wde_jit_region_alloc(request, &reply, &code);
	if (region && !wde_jit_transfer(SYS_recvfrom, socket, code, reply.size)) {
		wde_jit_region_free(region);
		return NULL;
	}
	return region;
}

/* A region with no code, and an entry wherever the thread could ask for the same again. */
static struct wde_jit_region *wde_jit_give_up(const struct wde_jit_request *request)
{
	struct wde_jit_reply reply = { 0 };
	void *code;

	for (u32 i = 0; i < request->count; i++)
		if (!(request->insns[i].flags & WDE_JIT_NO_ENTRY))
			reply.entries[reply.nr_entries++] = request->insns[i].pc;
	return wde_jit_region_alloc(request, &reply, &code);
}

/* Returns with the lock held. */
static void wde_jit_serve_request(struct session *session)
{
	struct wde_jit *jit = session->jit;
	struct wde_jit_region *region = NULL;
	bool usable;

	if (session->socket < 0)
		session->socket = wde_jit_connect(session->compiler);
	usable = session->socket >= 0;
	if (usable)
		region = wde_jit_compile(session->socket, &jit->request);
	if (usable && !region) {
		syscall(SYS_close, session->socket);
		session->socket = -1;
		region = wde_jit_give_up(&jit->request);
	}
	if (region && !wde_jit_region_seal(region)) {
		wde_jit_region_free(region);
		usable = false;
	}
	pthread_mutex_lock(&jit->lock);
	if (!usable)
		WRITE_ONCE(jit->policy, WDE_JIT_OFF);
	else if (region)
		wde_jit_cache_add(jit, jit->client, region);
	wde_jit_finish_request(jit);
}

static bool wde_jit_wait_for_request(struct wde_jit *jit)
{
	struct timespec until;
	int err = 0;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_sec += LINGER_SECONDS;
	for (;;) {
		wde_jit_free_unused(jit);
		if (jit->is_ready || jit->policy == WDE_JIT_OFF || err)
			return jit->is_ready;
		err = pthread_cond_clockwait(&jit->changed, &jit->lock, CLOCK_MONOTONIC, &until);
	}
}

/* This thread's end closes the socket. */
static void *wde_jit_talk(void *arg)
{
	struct session *session = arg;
	struct wde_jit *jit = session->jit;

	pthread_mutex_lock(&jit->lock);
	while (wde_jit_wait_for_request(jit)) {
		pthread_mutex_unlock(&jit->lock);
		wde_jit_serve_request(session);
	}
	jit->has_thread = false;
	pthread_mutex_unlock(&jit->lock);
	return NULL;
}

/*
 * All that the thread of wde_backend_start_compiler() does. The thread that talks to the compiler
 * gives up the process's descriptors. It must not be the last thread, which flushes stdio.
 */
void wde_jit_serve(struct wde_engine *engine, const char *compiler)
{
	struct session session = { .jit = &engine->jit, .compiler = compiler, .socket = -1 };
	pthread_t talker;

	if (!pthread_create(&talker, NULL, wde_jit_talk, &session)) {
		pthread_join(talker, NULL);
		return;
	}
	pthread_mutex_lock(&engine->jit.lock);
	wde_jit_free_unused(&engine->jit);
	if (engine->jit.is_ready)
		wde_jit_finish_request(&engine->jit);
	engine->jit.has_thread = false;
	pthread_mutex_unlock(&engine->jit.lock);
}
