// SPDX-License-Identifier: MIT
/* CPU threads and device threads share one atomic counter. */
#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <wda.h>

#define PAIRS		2
#define ADDITIONS	100000

static atomic_long counter;

/* Unmarked, so that a pthread runs it on the CPU. It can still be a device thread. */
static void *add(void *unused)
{
	for (int i = 0; i < ADDITIONS; i++)
		counter++;
	return NULL;
}

int main(void)
{
	struct wda_thread *there[PAIRS];
	pthread_t here[PAIRS];

	for (int i = 0; i < PAIRS; i++) {
		there[i] = wda_thread_create(NULL, add, NULL);
		if (!there[i] || wda_thread_start(there[i]))
			errx(1, "%s", wda_last_error());
		if (pthread_create(&here[i], NULL, add, NULL))
			errx(1, "cannot make a pthread");
	}
	for (int i = 0; i < PAIRS; i++) {
		pthread_join(here[i], NULL);
		if (wda_thread_join(there[i], NULL))
			errx(1, "%s", wda_last_error());
	}
	printf("%s and the CPU counted to %ld\n", wda_thread_device(there[0]), counter);
	for (int i = 0; i < PAIRS; i++)
		wda_thread_destroy(there[i]);
}
