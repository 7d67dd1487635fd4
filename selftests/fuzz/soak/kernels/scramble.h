/* SPDX-License-Identifier: MIT */
/* Has the computation that the soak runs both on a device and on the CPU. */
#ifndef SCRAMBLE_H
#define SCRAMBLE_H

#include "../soak.h"

/* Sparse, so that device code covers many pages in its time. A second call does not undo it. */
static inline void scramble(uint8_t *bytes, size_t len, uint64_t key)
{
	for (size_t i = 0; i < len; i += 61) {
		key = key * 6364136223846793005ULL + bytes[i];
		bytes[i] = key >> 56;
	}
}

#endif /* SCRAMBLE_H */
