// SPDX-License-Identifier: MIT
/* usage: drive NUMBER. Has the device of in-tree uacce double it, through libwd alone. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "wd.h"
#include "../../support/modules/wd_uacce.h"

int main(int argc, char **argv)
{
	struct uacce_dev *dev = wd_get_accel_dev("double");
	handle_t queue = dev ? wd_request_ctx(dev) : 0;
	uint32_t *in = queue ? wd_ctx_mmap_qfr(queue, UACCE_QFRT_MMIO) : NULL;
	uint32_t *out = in ? wd_ctx_mmap_qfr(queue, UACCE_QFRT_DUS) : NULL;

	if (!out || wd_ctx_start(queue))
		errx(1, "%s", wd_last_error());
	if (argc != 2 || wd_ctx_wait(queue, 0))
		errx(1, "there is no number, or the queue is ready too soon");
	*in = strtoul(argv[1], NULL, 10);
	if (wd_ctx_set_io_cmd(queue, WD_UACCE_DOUBLE, NULL) || wd_ctx_wait(queue, 10000) <= 0)
		errx(1, "the queue did not become ready");
	printf("%s %u\n", wd_ctx_get_dev_name(queue), *out);
	wd_release_ctx(queue);
	free(dev);
	return 0;
}
