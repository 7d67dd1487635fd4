// SPDX-License-Identifier: MIT
/* Divides a range among threads, with more threads than workers in order to balance the load. */
#include "offload.h"

/* A join waits only this long, so that the failure of another thread is seen soon. */
#define JOIN_POLL_MS	20

static int start_part(struct wda_thread **thread, const char *device, const void *body,
		      size_t begin, size_t end, void *arg)
{
	*thread = wda_thread_create(device, body, NULL);
	if (!*thread)
		return -errno;
	(*thread)->args[0] = begin;
	(*thread)->args[1] = end;
	(*thread)->args[2] = (uintptr_t)arg;
	return wda_thread_start(*thread);
}

static int join_all(struct wda_thread **threads, size_t count)
{
	for (size_t left = count; left;) {
		int timeout_ms = JOIN_POLL_MS;

		for (size_t i = 0; i < count; i++) {
			int err;

			if (!threads[i]->tq)
				continue;
			err = wda_thread_timed_join(threads[i], NULL, timeout_ms);
			if (err == -ETIMEDOUT) {
				timeout_ms = 0;
				continue;
			}
			wda_note_last(&threads[i]->result, threads[i]->device);
			if (err)
				return err;
			left--;
		}
	}
	return 0;
}

int wda_parallel_for(const char *device, size_t begin, size_t end,
		     void (*body)(size_t begin, size_t end, void *arg), void *arg)
{
	int parts = wda_parallelism(device), err = 0;
	size_t length = end > begin ? end - begin : 0, count;
	struct wda_thread **threads;

	if (parts < 0 || !length)
		return parts < 0 ? parts : 0;
	count = MIN(length, (size_t)parts);
	threads = wda_alloc(count * sizeof(void *));
	if (!threads)
		return -errno;
	for (size_t i = 0; i < count && !err; i++) {
		size_t part = length / count + (i < length % count);

		err = start_part(&threads[i], device, body, begin, begin + part, arg);
		begin += part;
	}
	err = err ?: join_all(threads, count);
	for (size_t i = 0; i < count; i++)
		wda_thread_destroy(threads[i]);
	free(threads);
	return err;
}
