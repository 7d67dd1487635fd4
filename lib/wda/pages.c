// SPDX-License-Identifier: MIT
/* Has the kernel fault pages in, so that a bad one is an error and not a signal. */
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

static bool populate(uint64_t address, size_t len, bool write)
{
	size_t offset = address % getpagesize();

	while (madvise((void *)(uintptr_t)(address - offset), offset + len,
		       write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ))
		if (errno != EINTR && errno != EAGAIN)
			return false;
	return true;
}

/*
 * Returns how many bytes from @address on allow the access. Before Linux 5.14
 * there is no way to ask, and all are taken to.
 */
size_t wda_bring_in(uint64_t address, size_t len, bool write)
{
	size_t good = 0;

	if (!len || populate(address, len, write) || !populate(0, 0, write))
		return len;
	while (good < len && populate(address + good, 1, write))
		good += getpagesize() - (address + good) % getpagesize();
	return good < len ? good : len;
}
