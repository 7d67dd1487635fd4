/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Declares the writer of deflate streams that no compressor would make. */
#ifndef STREAMS_H
#define STREAMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STREAM_ROOM	(1024 * 1024)

size_t invent_stream(uint8_t *to, bool flawed);

#endif /* STREAMS_H */
