// SPDX-License-Identifier: MIT
/* Keeps a stream's last 32 KiB, in a buffer of twice that size so that it is seldom moved. */
#include "internal.h"

void window_add(struct window *window, const uint8_t *data, size_t len)
{
	if (!len)
		return;
	if (len >= WINDOW_SIZE) {
		data += len - WINDOW_SIZE;
		len = WINDOW_SIZE;
		window->end = 0;
	} else if (window->end + len > sizeof(window->data)) {
		memmove(window->data, window_tail(window, WINDOW_SIZE), WINDOW_SIZE);
		window->end = WINDOW_SIZE;
	}
	memcpy(window->data + window->end, data, len);
	window->end += len;
}

size_t window_len(const struct window *window)
{
	return MIN(window->end, WINDOW_SIZE);
}

const uint8_t *window_tail(const struct window *window, size_t len)
{
	return window->data + window->end - len;
}
