// SPDX-License-Identifier: MIT
/* Computes the checksums of zlib and gzip streams, and forces zlib's own to a chosen value. */
#include <endian.h>

#include "internal.h"

#define ADLER_MODULUS	65521
/* After this many equal bytes, the difference between two CRCs repeats. */
#define CRC_PERIOD	0xffffffffL

uLong checksum(enum wrapper wrapper, uLong sum, const uint8_t *data, size_t len)
{
	if (wrapper == WRAPPER_NONE || !len)
		return sum;
	return wrapper == WRAPPER_GZIP ? crc32_z(sum, data, len) : adler32_z(sum, data, len);
}

/* Returns the @difference between two CRCs after both have taken the same @len bytes. */
uLong crc_difference_after(uLong difference, uint64_t len)
{
	return difference ? crc32_combine(difference, 0, (z_off_t)(len % CRC_PERIOD)) : 0;
}

static bool try_inflating(void)
{
	/* gzip's header, and the first byte of a stored block of two. */
	static const uint8_t part[] = { 0x1f, 0x8b, Z_DEFLATED, [11] = 2, 0, 0xfd, 0xff, 'a' };
	uint8_t out[2];
	z_stream z = { part, sizeof(part), .next_out = out, .avail_out = sizeof(out) };
	bool shown;

	if (real()->inflateInit2_(&z, 16 + MAX_WBITS, ZLIB_VERSION, sizeof(z)) != Z_OK)
		return false;
	shown = real()->inflate(&z, Z_NO_FLUSH) == Z_OK && z.adler == crc32(0, out, 1);
	real()->inflateEnd(&z);
	return shown;
}

/*
 * Returns whether inflate() keeps the running CRC in strm->adler. zlib-ng sets it only at the end.
 */
bool inflate_shows_crc(void)
{
	enum { UNKNOWN, SHOWN, HIDDEN };
	static int known;	/* atomic */

	if (__atomic_load_n(&known, __ATOMIC_RELAXED) == UNKNOWN)
		__atomic_store_n(&known, try_inflating() ? SHOWN : HIDDEN, __ATOMIC_RELAXED);
	return __atomic_load_n(&known, __ATOMIC_RELAXED) == SHOWN;
}

/* Changing the first four bytes has the same effect as that change to the CRC before them. */
static void fill_for_crc(uint8_t *filler, uLong from, uLong to, const uint8_t *tail, size_t len)
{
	uLong error = to ^ crc32_z(crc32_z(from, filler, FILLER_SIZE), tail, len);
	uint32_t change = htole32(crc_difference_after(error, CRC_PERIOD - FILLER_SIZE - len));

	memcpy(filler, &change, sizeof(change));
}

static unsigned int adler_shortfall(uLong sum, uLong wanted, int shift)
{
	return ((uint16_t)(wanted >> shift) + ADLER_MODULUS - (uint16_t)(sum >> shift)) %
	       ADLER_MODULUS;
}

/*
 * The low half of Adler-32 is the sum of the bytes, so the filler's second half adjusts it. Moving
 * a value of 1 earlier by N bytes then adds N to the high half, and does not change the low half.
 */
static void fill_for_adler(uint8_t *filler, uLong from, uLong to, const uint8_t *tail, size_t len)
{
	uLong of_tail = adler32_z(1, tail, len), sum;
	unsigned int missing;

	filler[2] = UINT8_MAX;
	filler[256] = UINT8_MAX;
	sum = adler32_combine(adler32_z(from, filler, FILLER_SIZE), of_tail, (z_off_t)len);
	missing = adler_shortfall(sum, to, 0);
	for (uint8_t *at = filler + FILLER_SIZE / 2; missing; missing -= *at++)
		*at = MIN(missing, UINT8_MAX);

	sum = adler32_combine(adler32_z(from, filler, FILLER_SIZE), of_tail, (z_off_t)len);
	missing = adler_shortfall(sum, to, 16);
	filler[0] = missing / 256;
	filler[256] -= filler[0];
	filler[1] = missing % 256;
	filler[2] -= filler[1];
}

/* Chooses filler bytes so that they and @tail change a checksum from @from to @to. */
void make_filler(uint8_t *filler, enum wrapper wrapper, uLong from, uLong to, const uint8_t *tail,
		 size_t len)
{
	memset(filler, 0, FILLER_SIZE);
	if (wrapper == WRAPPER_GZIP)
		fill_for_crc(filler, from, to, tail, len);
	else if (wrapper == WRAPPER_ZLIB)
		fill_for_adler(filler, from, to, tail, len);
}
