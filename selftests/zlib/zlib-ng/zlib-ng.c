// SPDX-License-Identifier: MIT
/*
 * zlib-ng under zlib's names, as its compatible build has it. That build is not
 * packaged for us. The native one is the same code, with a prefix on each name,
 * and with a narrower checksum that lies in the padding of zlib's stream.
 */
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <zlib.h>

#define NATIVE_ADLER	(offsetof(z_stream, data_type) + sizeof(int))

_Static_assert(NATIVE_ADLER + sizeof(uint32_t) == offsetof(z_stream, adler), "no padding");

static z_streamp enter(z_streamp strm)
{
	if (strm)
		memcpy((char *)strm + NATIVE_ADLER, &(uint32_t){ strm->adler }, sizeof(uint32_t));
	return strm;
}

static long leave(z_streamp strm, long ret)
{
	uint32_t adler;

	if (strm) {
		memcpy(&adler, (char *)strm + NATIVE_ADLER, sizeof(adler));
		strm->adler = adler;
	}
	return ret;
}

#define LIST(...)	__VA_ARGS__

#define PLAIN(type, name, parameters, ...)					\
	typeof(name) zng_##name;						\
	type name(LIST parameters) { return zng_##name(__VA_ARGS__); }

#define CHECKSUM(name, parameters, ...)						\
	typeof(name) zng_##name;						\
	uLong name(LIST parameters) { return (uint32_t)zng_##name(__VA_ARGS__); }

#define ON_STREAM(type, name, parameters, ...)					\
	typeof(name) zng_##name;						\
	type name(LIST parameters) { enter(z); return (type)leave(z, zng_##name(__VA_ARGS__)); }

#define INIT(name, parameters, ...)						\
	int zng_##name(LIST parameters);					\
	int name##_(LIST parameters, const char *version, int size)		\
	{									\
		enter(z);							\
		return !version || *version != *ZLIB_VERSION || size != sizeof(*z) ?	\
		       Z_VERSION_ERROR : (int)leave(z, zng_##name(__VA_ARGS__));	\
	}

INIT(deflateInit, (z_streamp z, int level), z, level)
INIT(deflateInit2, (z_streamp z, int a, int b, int c, int d, int e), z, a, b, c, d, e)
INIT(inflateInit, (z_streamp z), z)
INIT(inflateInit2, (z_streamp z, int bits), z, bits)
INIT(inflateBackInit, (z_streamp z, int bits, unsigned char *window), z, bits, window)

ON_STREAM(int, deflate, (z_streamp z, int flush), z, flush)
ON_STREAM(uLong, deflateBound, (z_streamp z, uLong len), z, len)
ON_STREAM(int, deflateCopy, (z_streamp z, z_streamp from), z, enter(from))
ON_STREAM(int, deflateEnd, (z_streamp z), z)
ON_STREAM(int, deflateGetDictionary, (z_streamp z, uint8_t *to, uint32_t *len), z, to, len)
ON_STREAM(int, deflateParams, (z_streamp z, int level, int strategy), z, level, strategy)
ON_STREAM(int, deflatePending, (z_streamp z, unsigned int *bytes, int *bits), z, bytes, bits)
ON_STREAM(int, deflatePrime, (z_streamp z, int bits, int value), z, bits, value)
ON_STREAM(int, deflateReset, (z_streamp z), z)
ON_STREAM(int, deflateResetKeep, (z_streamp z), z)
ON_STREAM(int, deflateSetDictionary, (z_streamp z, const uint8_t *data, uInt len), z, data, len)
ON_STREAM(int, deflateSetHeader, (z_streamp z, gz_headerp header), z, header)
ON_STREAM(int, deflateTune, (z_streamp z, int a, int b, int c, int d), z, a, b, c, d)
ON_STREAM(int, inflate, (z_streamp z, int flush), z, flush)
ON_STREAM(int, inflateBack, (z_streamp z, in_func a, void *b, out_func c, void *d), z, a, b, c, d)
ON_STREAM(int, inflateBackEnd, (z_streamp z), z)
ON_STREAM(unsigned long, inflateCodesUsed, (z_streamp z), z)
ON_STREAM(int, inflateCopy, (z_streamp z, z_streamp from), z, enter(from))
ON_STREAM(int, inflateEnd, (z_streamp z), z)
ON_STREAM(int, inflateGetDictionary, (z_streamp z, uint8_t *to, uint32_t *len), z, to, len)
ON_STREAM(int, inflateGetHeader, (z_streamp z, gz_headerp header), z, header)
ON_STREAM(long, inflateMark, (z_streamp z), z)
ON_STREAM(int, inflatePrime, (z_streamp z, int bits, int value), z, bits, value)
ON_STREAM(int, inflateReset, (z_streamp z), z)
ON_STREAM(int, inflateReset2, (z_streamp z, int bits), z, bits)
ON_STREAM(int, inflateResetKeep, (z_streamp z), z)
ON_STREAM(int, inflateSetDictionary, (z_streamp z, const uint8_t *data, uInt len), z, data, len)
ON_STREAM(int, inflateSync, (z_streamp z), z)
ON_STREAM(int, inflateSyncPoint, (z_streamp z), z)
ON_STREAM(int, inflateUndermine, (z_streamp z, int subvert), z, subvert)
ON_STREAM(int, inflateValidate, (z_streamp z, int check), z, check)

CHECKSUM(adler32, (uLong sum, const uint8_t *data, uInt len), sum, data, len)
CHECKSUM(adler32_combine, (uLong first, uLong second, z_off_t len), first, second, len)
CHECKSUM(adler32_z, (uLong sum, const uint8_t *data, z_size_t len), sum, data, len)
CHECKSUM(crc32, (uLong sum, const uint8_t *data, uInt len), sum, data, len)
CHECKSUM(crc32_combine, (uLong first, uLong second, z_off_t len), first, second, len)
CHECKSUM(crc32_z, (uLong sum, const uint8_t *data, z_size_t len), sum, data, len)

PLAIN(int, compress2, (uint8_t *a, size_t *b, const uint8_t *c, uLong d, int e), a, b, c, d, e)
PLAIN(uLong, compressBound, (uLong len), len)
PLAIN(int, uncompress2, (uint8_t *a, size_t *b, const uint8_t *c, size_t *d), a, b, c, d)
PLAIN(const char *, zError, (int error), error)

const char *zlibVersion(void)
{
	return ZLIB_VERSION ".zlib-ng";
}
