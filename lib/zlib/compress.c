// SPDX-License-Identifier: MIT
/*
 * Implements compress() and uncompress(), since zlib's own may bypass our deflate() and inflate().
 */
#include <limits.h>

#include "internal.h"

/* avail_in and avail_out have only 32 bits. */
static void set_avail(z_streamp strm, uLong dest_len, uLong source_len)
{
	strm->avail_in = MIN(source_len - strm->total_in, UINT_MAX);
	strm->avail_out = MIN(dest_len - strm->total_out, UINT_MAX);
}

int compress2(Bytef *dest, uLongf *destLen, const Bytef *source, uLong sourceLen, int level)
{
	z_stream strm = { .next_in = source, .next_out = dest };
	int ret;

	if (sourceLen < WORTH_OFFLOADING)
		return real()->compress2(dest, destLen, source, sourceLen, level);
	ret = deflateInit(&strm, level);
	while (ret == Z_OK) {
		set_avail(&strm, *destLen, sourceLen);
		ret = deflate(&strm, sourceLen - strm.total_in > UINT_MAX ? Z_NO_FLUSH : Z_FINISH);
	}
	*destLen = strm.total_out;
	deflateEnd(&strm);
	return ret == Z_STREAM_END ? Z_OK : ret;
}

int compress(Bytef *dest, uLongf *destLen, const Bytef *source, uLong sourceLen)
{
	return compress2(dest, destLen, source, sourceLen, Z_DEFAULT_COMPRESSION);
}

int uncompress2(Bytef *dest, uLongf *destLen, const Bytef *source, uLong *sourceLen)
{
	z_stream strm = { .next_in = source, .next_out = dest };
	uLong room = *destLen;
	int ret;

	if (room < WORTH_OFFLOADING)
		return real()->uncompress2(dest, destLen, source, sourceLen);
	ret = inflateInit(&strm);
	while (ret == Z_OK) {
		set_avail(&strm, room, *sourceLen);
		ret = inflate(&strm, Z_NO_FLUSH);
	}
	/* total_in leaves out a header that asks for a dictionary. */
	*sourceLen = strm.next_in - source;
	*destLen = strm.total_out;
	inflateEnd(&strm);
	/* If room is left, the input was too short. */
	if (ret == Z_NEED_DICT || (ret == Z_BUF_ERROR && *destLen < room))
		return Z_DATA_ERROR;
	return ret == Z_STREAM_END ? Z_OK : ret;
}

int uncompress(Bytef *dest, uLongf *destLen, const Bytef *source, uLong sourceLen)
{
	return uncompress2(dest, destLen, source, &sourceLen);
}
