// SPDX-License-Identifier: MIT
/*
 * Implements zlib's inflate calls. Those that need zlib's state first return the stream to the CPU.
 */
#include <stdlib.h>

#include "../../engine/process/zlib-version.h"
#include "internal.h"

struct inflater {
	struct record record;
	bool altered;		/* zlib's checks are not the usual ones, even after a reset */
	struct progress progress;
};

static void destroy(struct record *record)
{
	reader_drop(&((struct inflater *)record)->progress);
	free(record);
}

static struct inflater *find(z_streamp strm)
{
	return record_find(strm, destroy);
}

static void restart(struct inflater *inflater)
{
	if (!inflater)
		return;
	reader_drop(&inflater->progress);
	inflater->progress = (struct progress){
		.window_bits = inflater->progress.window_bits,
		.stays_on_cpu = inflater->altered,
	};
}

static struct inflater *return_to_cpu(z_streamp strm)
{
	struct inflater *inflater = find(strm);

	if (inflater)
		reader_return(&inflater->progress, strm);
	return inflater;
}

/* If @ret is Z_OK, the rest of the stream stays on the CPU. */
static int keep_on_cpu(struct inflater *inflater, int ret)
{
	if (inflater && ret == Z_OK)
		inflater->progress.stays_on_cpu = true;
	return ret;
}

/* If @ret is Z_OK, this and later streams stay on the CPU, until inflateReset2(). */
static int alter(struct inflater *inflater, int ret)
{
	if (inflater && ret == Z_OK)
		inflater->altered = true;
	return keep_on_cpu(inflater, ret);
}

int inflateInit2_(z_streamp strm, int windowBits, const char *version, int stream_size)
{
	struct inflater *inflater;
	int ret;

	record_before_init(strm);
	ret = real()->inflateInit2_(strm, windowBits, version, stream_size);
	record_after_init(strm, ret);
	if (ret != Z_OK || !strcmp(version, WDE_ZLIB_VERSION))
		return ret;
	inflater = calloc(1, sizeof(*inflater));
	if (inflater) {
		inflater->progress.window_bits = windowBits;
		record_add(&inflater->record, strm, destroy);
	}
	return ret;
}

int inflateInit_(z_streamp strm, const char *version, int stream_size)
{
	return inflateInit2_(strm, MAX_WBITS, version, stream_size);
}

/* zlib needs no window for a stream that one call finishes, so zalloc may have no room for one. */
static int inflate_at_once(struct inflater *inflater, z_streamp strm)
{
	z_stream before = *strm;
	int ret = route_inflate(&inflater->progress, strm, Z_FINISH);

	if (ret != Z_MEM_ERROR)
		return ret;
	inflateReset(strm);
	restore_buffers(strm, &before);
	inflater->progress.stays_on_cpu = true;
	return route_inflate(&inflater->progress, strm, Z_FINISH);
}

int inflate(z_streamp strm, int flush)
{
	struct inflater *inflater = find(strm);

	if (!inflater || !has_buffers(strm))
		return real()->inflate(strm, flush);
	if (flush == Z_FINISH && !inflater->progress.begun && !inflater->progress.stays_on_cpu)
		return inflate_at_once(inflater, strm);
	return route_inflate(&inflater->progress, strm, flush);
}

int inflateEnd(z_streamp strm)
{
	if (find(strm))
		record_drop(strm);
	return real()->inflateEnd(strm);
}

int inflateReset(z_streamp strm)
{
	restart(find(strm));
	return real()->inflateReset(strm);
}

int inflateResetKeep(z_streamp strm)
{
	restart(return_to_cpu(strm));
	return real()->inflateResetKeep(strm);
}

int inflateReset2(z_streamp strm, int windowBits)
{
	struct inflater *inflater = find(strm);
	int ret;

	if (!inflater)
		return real()->inflateReset2(strm, windowBits);
	inflater->record.bypassed = true;
	ret = real()->inflateReset2(strm, windowBits);
	inflater->record.bypassed = false;
	if (ret == Z_OK) {
		inflater->progress.window_bits = windowBits;
		inflater->altered = false;
		restart(inflater);
	}
	return ret;
}

static bool add_copy(const struct inflater *inflater, z_streamp dest)
{
	const struct progress *progress = &inflater->progress;
	size_t left = progress->journal_len - progress->journal_at;
	struct inflater *copy = malloc(sizeof(*copy));
	uint8_t *journal = copy && left ? malloc(left) : NULL;

	if (!copy || (left && !journal)) {
		free(copy);
		return false;
	}
	*copy = *inflater;
	copy->progress.journal = left ? memcpy(journal, progress->journal + progress->journal_at,
					       left) : NULL;
	copy->progress.journal_at = 0;
	copy->progress.journal_len = left;
	return record_add(&copy->record, dest, destroy);
}

int inflateCopy(z_streamp dest, z_streamp source)
{
	struct inflater *inflater;
	int ret;

	if (!dest || dest == source)
		return Z_STREAM_ERROR;
	inflater = return_to_cpu(source);
	record_before_init(dest);
	ret = real()->inflateCopy(dest, source);
	record_after_init(dest, ret);
	if (ret != Z_OK || !inflater || add_copy(inflater, dest))
		return ret;
	real()->inflateEnd(dest);
	return Z_MEM_ERROR;
}

int inflateSetDictionary(z_streamp strm, const Bytef *dictionary, uInt dictLength)
{
	struct inflater *inflater = find(strm);

	/* In the middle of any other stream, zlib refuses. */
	if (inflater && inflater->progress.wrapper == WRAPPER_NONE)
		reader_return(&inflater->progress, strm);
	return real()->inflateSetDictionary(strm, dictionary, dictLength);
}

int inflateGetDictionary(z_streamp strm, Bytef *dictionary, uInt *dictLength)
{
	struct inflater *inflater = find(strm);
	size_t len;

	if (!inflater || !inflater->progress.reader)
		return real()->inflateGetDictionary(strm, dictionary, dictLength);
	len = reader_get_dictionary(inflater->progress.reader, dictionary);
	if (dictLength)
		*dictLength = len;
	return Z_OK;
}

int inflateSync(z_streamp strm)
{
	struct inflater *inflater = return_to_cpu(strm);
	int ret;

	if (!inflater)
		return real()->inflateSync(strm);
	inflater->record.bypassed = true;
	ret = route_sync(&inflater->progress, strm);
	inflater->record.bypassed = false;
	return alter(inflater, ret);
}

int inflateValidate(z_streamp strm, int check)
{
	struct inflater *inflater = return_to_cpu(strm);

	return alter(inflater, real()->inflateValidate(strm, check));
}

int inflateUndermine(z_streamp strm, int subvert)
{
	struct inflater *inflater = return_to_cpu(strm);

	return keep_on_cpu(inflater, real()->inflateUndermine(strm, subvert));
}

int inflatePrime(z_streamp strm, int bits, int value)
{
	struct inflater *inflater = return_to_cpu(strm);

	return keep_on_cpu(inflater, real()->inflatePrime(strm, bits, value));
}

int inflateSyncPoint(z_streamp strm)
{
	return_to_cpu(strm);
	return real()->inflateSyncPoint(strm);
}

/* A mark counts from the end of the input that is consumed, and zlib has not seen the journal. */
long inflateMark(z_streamp strm)
{
	struct inflater *inflater = return_to_cpu(strm);
	long mark = real()->inflateMark(strm), ahead;

	if (!inflater)
		return mark;
	ahead = (long)(inflater->progress.journal_len - inflater->progress.journal_at);
	if (mark >= 0)
		return mark + (8 * ahead << 16);
	return mark - MIN(ahead, mark & UINT16_MAX);
}

unsigned long inflateCodesUsed(z_streamp strm)
{
	return_to_cpu(strm);
	return real()->inflateCodesUsed(strm);
}
