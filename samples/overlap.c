// SPDX-License-Identifier: MIT
/* A device thread takes one part of a range while the CPU takes the other. */
#include <err.h>
#include <stdio.h>
#include <wda.h>

struct range {
	unsigned int begin, end, primes;
};

static void count_primes(struct range *range)
{
	for (unsigned int n = range->begin; n < range->end; n++) {
		unsigned int divisor = 2;

		while (divisor * divisor <= n && n % divisor)
			divisor++;
		range->primes += divisor * divisor > n;
	}
}

static WD_KERNEL void *count_there(void *range)
{
	count_primes(range);
	return NULL;
}

int main(void)
{
	struct range low = { 2, 20000 }, high = { 20000, 100000 };
	struct wda_thread *thread = wda_thread_create(NULL, count_there, &low);

	if (!thread || wda_thread_start(thread))
		errx(1, "%s", wda_last_error());
	count_primes(&high);
	if (wda_thread_join(thread, NULL))
		errx(1, "%s", wda_last_error());
	printf("%s found %u primes while the CPU found %u\n", wda_thread_device(thread), low.primes,
	       high.primes);
	wda_thread_destroy(thread);
}
