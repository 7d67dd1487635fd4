// SPDX-License-Identifier: MIT
/* Runs the sequences on the device that WD_DEVICE names. */
#include <malloc.h>

#include "sequences.h"

uint64_t device_bytes(void)
{
	return device_counter(getenv("WD_DEVICE"), "bytes");
}

uint64_t device_jobs(void)
{
	return device_counter(getenv("WD_DEVICE"), "jobs");
}

size_t memory_in_use(void)
{
	struct mallinfo2 info = mallinfo2();

	return info.uordblks + info.hblkhd;
}

void device_upset(uint64_t seed)
{
}
