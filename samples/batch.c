// SPDX-License-Identifier: MIT
/* Submits a batch of jobs at once, and takes the results in an event loop. */
#include <err.h>
#include <poll.h>
#include <stdio.h>
#include <wda.h>

#define BLOCKS	8

int main(void)
{
	struct wda_queue *queue = wda_open(NULL, 0);
	static char blocks[BLOCKS][64 * 1024];
	struct wda_job jobs[BLOCKS], *done;
	struct pollfd events;

	if (!queue)
		errx(1, "%s", wda_last_error());
	for (int i = 0; i < BLOCKS; i++) {
		memset(blocks[i], 'a' + i, sizeof(blocks[i]));
		wda_prep_crc32(&jobs[i], 0, blocks[i], sizeof(blocks[i]));
	}
	events = (struct pollfd){ .fd = wda_fd(queue), .events = POLLIN };
	if (events.fd < 0 || wda_submit(queue, jobs, BLOCKS) != BLOCKS)
		errx(1, "%s", wda_last_error());

	for (int left = BLOCKS; left; poll(&events, 1, left ? -1 : 0)) {
		for (; wda_reap(queue, &done, 1, 0) == 1; left--) {
			if (wda_job_error(done))
				errx(1, "%s", wda_last_error());
			printf("block %td: %08x\n", done - jobs, (unsigned int)done->result.value);
		}
	}
	wda_close(queue);
}
