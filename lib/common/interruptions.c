// SPDX-License-Identifier: MIT
/* Blocks signals and cancellation for a while. */
#include "interruptions.h"

struct wda_interruptions wda_hold_interruptions(void)
{
	struct wda_interruptions before;
	sigset_t held;

	wda_fill_but_faults(&held);
	pthread_sigmask(SIG_BLOCK, &held, &before.blocked);
	before.cancellation = wda_disable_cancel();
	return before;
}

void wda_allow_interruptions(struct wda_interruptions *before)
{
	wda_restore_cancel(&before->cancellation);
	pthread_sigmask(SIG_SETMASK, &before->blocked, NULL);
}
