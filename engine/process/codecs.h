/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* Declares the two codecs behind a stream. Each call does what backend.h says of its caller. */
#ifndef _WDE_CODECS_H
#define _WDE_CODECS_H

#include "../backend.h"

/* deflate.c */
struct wde_stream *wde_deflate_alloc(void);
void wde_deflate_free(struct wde_stream *stream);
void wde_deflate_reset(struct wde_stream *stream, int level);
enum wde_codec_result wde_deflate_run(struct wde_stream *stream, struct wde_codec_io *io);

/* inflate.c */
struct wde_stream *wde_inflate_alloc(void);
void wde_inflate_free(struct wde_stream *stream);
void wde_inflate_reset(struct wde_stream *stream);
enum wde_codec_result wde_inflate_run(struct wde_stream *stream, struct wde_codec_io *io);

#endif /* _WDE_CODECS_H */
