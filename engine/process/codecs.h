/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* Declares the two codecs behind a stream. Each call does what backend.h says of its caller. */
#ifndef _WDE_CODECS_H
#define _WDE_CODECS_H

#define ZLIB_CONST
#include <zlib.h>

#include "../backend.h"
#include "after-isal.h"

static inline bool wde_codec_should_yield(const struct wde_codec_io *io)
{
	return io->cost > io->budget && io->consumed && io->consumed < io->in_len;
}

/* Copies up to @room bytes of the input that has not been consumed, and returns how many. */
static inline size_t wde_codec_copy_input(const struct wde_codec_io *io, u8 *to, size_t room)
{
	size_t len = min_t(size_t, io->in_len - io->consumed, room);

	/* If gcc knows a bound, it replaces memcpy() with a string instruction that is slower. */
	__asm__("" : "+r" (len));
	if (len)
		memcpy(to, io->in + io->consumed, len);
	return len;
}

/* Copies @buffer to the output, from *@from up to @end. Returns whether it all had room. */
static inline bool wde_codec_deliver(struct wde_codec_io *io, const u8 *buffer, size_t *from,
				     size_t end)
{
	size_t len = min_t(size_t, end - *from, io->out_len - io->produced);

	memcpy(io->out + io->produced, buffer + *from, len);
	io->produced += len;
	*from += len;
	return *from == end;
}

/* Leaves no pointer behind, since the job's are valid only until the slice ends. */
static inline int wde_codec_call_zlib(int (*call)(z_stream *z, int flush), z_stream *z,
				      struct wde_codec_io *io, int flush)
{
	int ret;

	z->next_in = io->consumed ? io->in + io->consumed : io->in;
	z->avail_in = io->in_len - io->consumed;
	z->next_out = io->out + io->produced;
	z->avail_out = io->out_len - io->produced;
	ret = call(z, flush);
	io->consumed = io->in_len - z->avail_in;
	io->produced = io->out_len - z->avail_out;
	io->data_type = z->data_type;
	z->next_in = NULL;
	z->avail_in = 0;
	z->next_out = NULL;
	z->avail_out = 0;
	return ret == Z_BUF_ERROR ? Z_OK : ret;
}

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
