// SPDX-License-Identifier: MIT
/* The sequences on the device in WD_DEVICE. */
#include <err.h>

#include "sequences.h"
#include "wd.h"

uint64_t device_bytes(void)
{
	struct uacce_dev *dev = wd_get_named_dev(getenv("WD_DEVICE"));
	long long bytes;

	if (!dev || wd_get_attr_number(dev, "stats/bytes", &bytes))
		errx(1, "%s", wd_last_error());
	free(dev);
	return bytes;
}

void device_upset(uint64_t seed)
{
}
