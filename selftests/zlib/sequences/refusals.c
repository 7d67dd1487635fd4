// SPDX-License-Identifier: MIT
/*
 * Calls that zlib refuses, at any point of a stream. The shim must say the same, and leave
 * the stream's fields alone. The rest of the sequence shows that nothing else has changed.
 */
#include "sequences.h"

#define CALL(name, ...)	((pure ? PURE(name) : (name))(__VA_ARGS__))

static int without_allocator(z_streamp z, bool pure, bool deflates, size_t sort)
{
	free_func zfree = z->zfree;
	int ret;

	z->zfree = NULL;
	if (sort == 0)
		ret = deflates ? CALL(deflateEnd, z) : CALL(inflateEnd, z);
	else if (sort == 1)
		ret = deflates ? CALL(deflateReset, z) : CALL(inflateReset, z);
	else
		ret = deflates ? CALL(deflate, z, Z_FINISH) : CALL(inflate, z, Z_NO_FLUSH);
	z->zfree = zfree;
	return ret;
}

static int without_output(z_streamp z, bool pure, bool deflates)
{
	Bytef *next_out = z->next_out;
	int ret;

	z->next_out = NULL;
	ret = deflates ? CALL(deflate, z, Z_FINISH) : CALL(inflate, z, Z_NO_FLUSH);
	z->next_out = next_out;
	return ret;
}

#define FOR_EITHER	12

static int for_either(z_streamp z, bool pure, bool deflates, size_t sort)
{
	z_stream none = { 0 }, moved = *z;
	static uint8_t window[WINDOW];

	switch (sort) {
	case 0:
		return CALL(deflateInit_, z, 1, "0.9", sizeof(*z));
	case 1:
		return CALL(inflateInit2_, z, MAX_WBITS, ZLIB_VERSION, sizeof(*z) - 8);
	case 2:
		return CALL(deflateInit2_, z, 10, Z_DEFLATED, MAX_WBITS, 8, 0, VERSION);
	case 3:
		return CALL(inflateBackInit_, z, 7, window, VERSION);
	case 4:
		return CALL(deflateCopy, z, &none);
	case 5:
		return CALL(inflateCopy, z, &none);
	case 6:
		return deflates ? CALL(deflateEnd, &moved) : CALL(inflateEnd, &moved);
	case 7:
		return deflates ? CALL(deflateCopy, NULL, z) : CALL(inflateCopy, NULL, z);
	case 8:
		return without_output(z, pure, deflates);
	default:
		return without_allocator(z, pure, deflates, sort - 9);
	}
}

#define FOR_DEFLATE	7

static int for_deflate(z_streamp z, bool pure, size_t sort)
{
	switch (sort) {
	case 0:
		return CALL(deflateParams, z, 10, Z_DEFAULT_STRATEGY);
	case 1:
		return CALL(deflateParams, z, 1, Z_FIXED + 1);
	case 2:
		return CALL(deflateSetDictionary, z, NULL, 100);
	case 3:
		return CALL(deflatePrime, z, 100, 0);
	case 4:
		return CALL(deflate, z, -1);
	case 5:
		return CALL(inflateEnd, z);
	default:
		return CALL(inflateReset, z);
	}
}

#define FOR_INFLATE	5

static int for_inflate(z_streamp z, bool pure, size_t sort)
{
	switch (sort) {
	case 0:
		return CALL(inflateReset2, z, 7);
	case 1:
		return CALL(inflatePrime, z, 17, 0);
	case 2:
		return CALL(inflateUndermine, z, 1);
	case 3:
		return CALL(deflateEnd, z);
	default:
		return CALL(deflateParams, z, 1, Z_DEFAULT_STRATEGY);
	}
}

static int bad_call(z_streamp z, bool pure, bool deflates, size_t sort)
{
	if (sort < FOR_EITHER)
		return for_either(z, pure, deflates, sort);
	return (deflates ? for_deflate : for_inflate)(z, pure, sort - FOR_EITHER);
}

void refuse_alike(z_streamp ours, z_streamp pure, bool deflates)
{
	size_t sort = below(FOR_EITHER + (deflates ? FOR_DEFLATE : FOR_INFLATE));
	int ret = bad_call(pure, true, deflates, sort);
	z_stream before = *ours;

	HOLDS(ret < 0);
	SAME(ret, bad_call(ours, false, deflates, sort));
	HOLDS(ours->next_in == before.next_in && ours->next_out == before.next_out);
	HOLDS(ours->avail_in == before.avail_in && ours->avail_out == before.avail_out);
	HOLDS(ours->total_in == before.total_in && ours->total_out == before.total_out);
	HOLDS(ours->state == before.state && ours->adler == before.adler);
}
