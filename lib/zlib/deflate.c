// SPDX-License-Identifier: MIT
/*
 * Implements zlib's deflate calls, through the stream's writer if it has one, or else through zlib.
 */
#include <stdlib.h>

#include "../../engine/process/zlib-version.h"
#include "internal.h"

#define DEFAULT_LEVEL		6
#define DEFAULT_MEM_LEVEL	8
/* The most extra output from taking a stream over, and from ending it with a short segment. */
#define OVERHEAD			32

struct deflater {
	struct record record;
	struct settings settings;
	size_t unflushed;	/* the input that zlib has had since a flush */
	bool flushing;		/* zlib is in a flush, and may have begun the last block */
	struct writer *writer;
};

static void destroy(struct record *record)
{
	writer_destroy(((struct deflater *)record)->writer);
	free(record);
}

static struct deflater *find(z_streamp strm)
{
	return record_find(strm, destroy);
}

static struct writer *writer_of(z_streamp strm)
{
	struct deflater *deflater = find(strm);

	return deflater ? deflater->writer : NULL;
}

static int plain_level(int level)
{
	return level == Z_DEFAULT_COMPRESSION ? DEFAULT_LEVEL : level;
}

static enum wrapper wrapper_of(int window_bits)
{
	return window_bits < 0 ? WRAPPER_NONE : window_bits < 16 ? WRAPPER_ZLIB : WRAPPER_GZIP;
}

int deflateInit2_(z_streamp strm, int level, int method, int windowBits, int memLevel, int strategy,
		  const char *version, int stream_size)
{
	struct deflater *deflater;
	int ret;

	record_before_init(strm);
	ret = real()->deflateInit2_(strm, level, method, windowBits, memLevel, strategy, version,
				    stream_size);
	record_after_init(strm, ret);
	/* A device's matches reach as far as the format allows. */
	if (ret != Z_OK || abs(windowBits) % 16 != MAX_WBITS || !strcmp(version, WDE_ZLIB_VERSION))
		return ret;
	deflater = calloc(1, sizeof(*deflater));
	if (deflater) {
		deflater->settings = (struct settings){ wrapper_of(windowBits), plain_level(level),
							memLevel, strategy };
		record_add(&deflater->record, strm, destroy);
	}
	return Z_OK;
}

int deflateInit_(z_streamp strm, int level, const char *version, int stream_size)
{
	return deflateInit2_(strm, level, Z_DEFLATED, MAX_WBITS, DEFAULT_MEM_LEVEL,
			     Z_DEFAULT_STRATEGY, version, stream_size);
}

static bool is_worth_taking(const struct deflater *deflater, z_streamp strm, int flush)
{
	size_t work = strm->avail_in + (flush == Z_NO_FLUSH ? deflater->unflushed : 0);
	struct context *context;

	if (work < WORTH_OFFLOADING || !suits_device(&deflater->settings) || flush < Z_NO_FLUSH ||
	    flush > Z_BLOCK || !has_buffers(strm) || !strm->avail_in || !strm->avail_out)
		return false;
	context = context_take(WDA_OP_DEFLATE, 0);
	if (context)
		context_put(context);
	return context;
}

/* Makes zlib write its header and blocks, up to a byte boundary. That may fill the output. */
static bool flush_zlib(z_streamp strm)
{
	z_stream before = *strm;
	int ret, bits = 0;

	strm->avail_in = 0;
	ret = real()->deflate(strm, Z_BLOCK);
	real()->deflatePending(strm, NULL, &bits);
	if (can_continue(ret) && bits && strm->avail_out)
		ret = real()->deflate(strm, Z_SYNC_FLUSH);
	strm->avail_in = before.avail_in;
	strm->msg = before.msg;
	return can_continue(ret) && strm->avail_out;
}

static void take_over(struct deflater *deflater, z_streamp strm)
{
	UNINTERRUPTED_IN_SCOPE();

	deflater->writer = writer_create(strm, &deflater->settings);
}

int deflate(z_streamp strm, int flush)
{
	struct deflater *deflater = find(strm);
	uInt before;
	int ret;

	if (!deflater)
		return real()->deflate(strm, flush);
	if (!deflater->writer && !deflater->flushing && is_worth_taking(deflater, strm, flush)) {
		if (flush_zlib(strm))
			take_over(deflater, strm);
		else if (!strm->avail_out)
			return Z_OK;
	}
	if (deflater->writer)
		return writer_deflate(deflater->writer, strm, flush);

	before = strm->avail_in;
	ret = real()->deflate(strm, flush);
	if (ret != Z_OK)
		return ret;
	deflater->unflushed += before - strm->avail_in;
	if (flush != Z_NO_FLUSH)
		deflater->unflushed = 0;
	deflater->flushing = flush != Z_NO_FLUSH && !strm->avail_out;
	return Z_OK;
}

int deflateEnd(z_streamp strm)
{
	if (find(strm))
		record_drop(strm);
	return real()->deflateEnd(strm);
}

/* Before 1.2.12, zlib flushes for this even after a reset, and so puts out its header. */
static void update_zlib_settings(struct deflater *deflater, z_streamp strm)
{
	const struct settings *settings = &deflater->settings;
	z_stream before = *strm;
	uint8_t unwanted[64];
	int ret;

	strm->avail_in = 0;
	do {
		strm->next_out = unwanted;
		strm->avail_out = sizeof(unwanted);
		ret = real()->deflateParams(strm, settings->level, settings->strategy);
	} while (ret == Z_BUF_ERROR && !strm->avail_out);
	restore_buffers(strm, &before);
	real()->deflateReset(strm);
}

int deflateReset(z_streamp strm)
{
	struct deflater *deflater = find(strm);
	struct writer *writer;
	int ret;

	if (!deflater)
		return real()->deflateReset(strm);
	writer = deflater->writer;
	deflater->writer = NULL;
	deflater->unflushed = 0;
	deflater->flushing = false;
	deflater->settings.tuned = false;
	ret = real()->deflateReset(strm);
	/* zlib has not seen a writer's changes of level. */
	if (writer)
		update_zlib_settings(deflater, strm);
	writer_destroy(writer);
	return ret;
}

/* After a writer, zlib's window is out of date. A compressor may always drop its history. */
int deflateResetKeep(z_streamp strm)
{
	return writer_of(strm) ? deflateReset(strm) : real()->deflateResetKeep(strm);
}

int deflateCopy(z_streamp dest, z_streamp source)
{
	struct deflater *deflater = find(source), *copy;
	int ret;

	if (dest == source)
		return Z_STREAM_ERROR;
	record_before_init(dest);
	ret = real()->deflateCopy(dest, source);
	record_after_init(dest, ret);
	if (ret != Z_OK || !deflater)
		return ret;
	copy = malloc(sizeof(*copy));
	if (copy) {
		*copy = *deflater;
		copy->writer = deflater->writer ? writer_copy(deflater->writer) : NULL;
		record_add(&copy->record, dest, destroy);
	}
	if (!deflater->writer || writer_of(dest))
		return Z_OK;
	deflateEnd(dest);
	return Z_MEM_ERROR;
}

/* zlib's manual promises a flush only when the strategy or this "approach" changes. */
static int approach(int level)
{
	return (level > 0) + (level > 3);
}

int deflateParams(z_streamp strm, int level, int strategy)
{
	struct deflater *deflater = find(strm);
	struct settings settings;
	int ret = Z_OK;

	if (!deflater)
		return real()->deflateParams(strm, level, strategy);
	settings = deflater->settings;
	settings.tuned &= settings.level == plain_level(level);
	settings.level = plain_level(level);
	settings.strategy = strategy;

	if (!deflater->writer) {
		deflater->record.bypassed = true;
		ret = real()->deflateParams(strm, level, strategy);
		deflater->record.bypassed = false;
	} else if (settings.level < 0 || level > Z_BEST_COMPRESSION || strategy < 0 ||
		   strategy > Z_FIXED) {
		ret = Z_STREAM_ERROR;
	} else if (strategy != deflater->settings.strategy ||
		   approach(settings.level) != approach(deflater->settings.level)) {
		ret = writer_change(deflater->writer, strm, &settings);
	} else if (settings.level != deflater->settings.level) {
		ret = writer_change(deflater->writer, NULL, &settings);
	}
	if (ret == Z_OK)
		deflater->settings = settings;
	return ret;
}

int deflateTune(z_streamp strm, int good_length, int max_lazy, int nice_length, int max_chain)
{
	struct deflater *deflater = find(strm);

	if (deflater) {
		deflater->settings.tuned = true;
		deflater->settings.good_length = good_length;
		deflater->settings.max_lazy = max_lazy;
		deflater->settings.nice_length = nice_length;
		deflater->settings.max_chain = max_chain;
		if (deflater->writer)
			return writer_change(deflater->writer, NULL, &deflater->settings);
	}
	return real()->deflateTune(strm, good_length, max_lazy, nice_length, max_chain);
}

uLong deflateBound(z_streamp strm, uLong sourceLen)
{
	uLong bound = real()->deflateBound(strm, sourceLen);

	return sourceLen >= WORTH_OFFLOADING && find(strm) ? MAX(bound, bound + OVERHEAD) : bound;
}

int deflateSetDictionary(z_streamp strm, const Bytef *dictionary, uInt dictLength)
{
	struct writer *writer = writer_of(strm);

	if (!writer)
		return real()->deflateSetDictionary(strm, dictionary, dictLength);
	if (!dictionary || !writer_set_dictionary(writer, dictionary, dictLength))
		return Z_STREAM_ERROR;
	/* zlib counts it as input. */
	strm->total_in += MIN(dictLength, WINDOW_SIZE);
	return Z_OK;
}

int deflateGetDictionary(z_streamp strm, Bytef *dictionary, uInt *dictLength)
{
	struct writer *writer = writer_of(strm);
	size_t len;

	if (!writer)
		return real()->deflateGetDictionary(strm, dictionary, dictLength);
	len = writer_get_dictionary(writer, dictionary);
	if (dictLength)
		*dictLength = len;
	return Z_OK;
}

int deflatePrime(z_streamp strm, int bits, int value)
{
	struct writer *writer = writer_of(strm);

	return writer ? writer_prime(writer, bits, value) : real()->deflatePrime(strm, bits, value);
}

int deflatePending(z_streamp strm, unsigned int *pending, int *bits)
{
	struct writer *writer = writer_of(strm);

	if (!writer)
		return real()->deflatePending(strm, pending, bits);
	writer_pending(writer, pending, bits);
	return Z_OK;
}
