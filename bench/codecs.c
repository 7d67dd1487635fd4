// SPDX-License-Identifier: MIT
/* Deflate and inflate of the corpus as one stream, in MB/s of plain text. */
#define ZLIB_CONST
#include <err.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "../selftests/support/support.h"
#include "bench.h"

#define FASTEST		1
#define USUAL		6
#define LARGER_BY	1.03

/* One run of a codec. It leaves the size of its output in @produced. */
struct run {
	struct wda_queue *queue;
	int level;
	struct bytes in;
	size_t produced;
};

static struct bytes plain, packed, out;

struct bytes whole_corpus(void)
{
	char *paths = getenv("WD_TEST_FILES"), *path;

	if (plain.len)
		return plain;
	if (!paths)
		errx(1, "WD_TEST_FILES does not name the corpus");
	for (paths = strdupa(paths); (path = strsep(&paths, ":"));) {
		struct bytes file = read_file(path);
		uint8_t *all = realloc(plain.data, plain.len + file.len);

		MUST(all);
		memcpy(all + plain.len, file.data, file.len);
		plain.data = all;
		plain.len += file.len;
	}
	return plain;
}

static void load(void)
{
	if (packed.len)
		return;
	whole_corpus();
	packed = zlib_deflated(plain.data, plain.len, USUAL);
	out.len = wda_deflate_bound(plain.len);
	out.data = untouched(out.len);
}

static void deflate_on_device(void *arg)
{
	struct run *run = arg;

	run->produced = out.len;
	check(!wda_deflate(run->queue, out.data, &run->produced, run->in.data, run->in.len,
			   run->level));
}

static void inflate_on_device(void *arg)
{
	struct run *run = arg;

	run->produced = out.len;
	check(!wda_inflate(run->queue, out.data, &run->produced, run->in.data, run->in.len));
}

static void with_zlib(void *arg)
{
	struct run *run = arg;
	z_stream z = { run->in.data, run->in.len, .next_out = out.data, .avail_out = out.len };

	if (run->level)
		MUST(!deflateInit2(&z, run->level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) &&
		     deflate(&z, Z_FINISH) == Z_STREAM_END && !deflateEnd(&z));
	else
		MUST(!inflateInit2(&z, -MAX_WBITS) && inflate(&z, Z_FINISH) == Z_STREAM_END &&
		     !inflateEnd(&z));
	run->produced = z.total_out;
}

/* Its levels are 0 to 3, and here one more. */
static void deflate_with_isal(void *arg)
{
	static uint8_t tables[ISAL_DEF_LVL3_DEFAULT];
	static struct isal_zstream z;
	struct run *run = arg;

	isal_deflate_init(&z);
	z.level = run->level - 1;
	z.level_buf = tables;
	z.level_buf_size = sizeof(tables);
	z.next_in = run->in.data;
	z.avail_in = run->in.len;
	z.next_out = out.data;
	z.avail_out = out.len;
	z.end_of_stream = true;
	MUST(isal_deflate(&z) == COMP_OK);
	run->produced = z.total_out;
}

static void inflate_with_isal(void *arg)
{
	static struct inflate_state z;
	struct run *run = arg;

	isal_inflate_init(&z);
	z.next_in = run->in.data;
	z.avail_in = run->in.len;
	z.next_out = out.data;
	z.avail_out = out.len;
	MUST(isal_inflate(&z) == ISAL_DECOMP_OK);
	run->produced = z.total_out;
}

static void deflate_with_libdeflate(void *arg)
{
	struct run *run = arg;
	struct libdeflate_compressor *codec = libdeflate_alloc_compressor(run->level);

	MUST(codec);
	run->produced = libdeflate_deflate_compress(codec, run->in.data, run->in.len, out.data,
						    out.len);
	libdeflate_free_compressor(codec);
}

static void inflate_with_libdeflate(void *arg)
{
	struct libdeflate_decompressor *codec = libdeflate_alloc_decompressor();
	struct run *run = arg;

	MUST(codec && !libdeflate_deflate_decompress(codec, run->in.data, run->in.len, out.data,
						     out.len, &run->produced));
	libdeflate_free_decompressor(codec);
}

/* Level 0 inflates. The figure's total is the size of the output. */
static struct figure measure(void (*codec)(void *run), struct wda_queue *queue, int level)
{
	struct run run = { queue, level };
	double us;

	load();
	run.in = level ? plain : packed;
	memset(out.data, 0, out.len);
	us = mean_us(codec, &run, 1);
	MUST(level ? zlib_inflates_to(out.data, run.produced, plain.data, plain.len) :
		     run.produced == plain.len && !memcmp(out.data, plain.data, plain.len));
	return (struct figure){ (double)plain.len / us, (double)run.produced };
}

/* The first level that is small enough is taken for its fastest. */
static double within_size(void (*codec)(void *run), int levels, double ours)
{
	for (int level = 1; level <= levels; level++) {
		struct figure figure = measure(codec, NULL, level);

		if (figure.total <= ours * LARGER_BY)
			return figure.value;
	}
	return 0;
}

struct figure device_deflate_fastest(struct wda_queue *queue)
{
	return measure(deflate_on_device, queue, FASTEST);
}

struct figure device_deflate_usual(struct wda_queue *queue)
{
	return measure(deflate_on_device, queue, USUAL);
}

struct figure device_inflate(struct wda_queue *queue)
{
	return measure(inflate_on_device, queue, 0);
}

double zlib_deflate_usual(void)
{
	return measure(with_zlib, NULL, USUAL).value;
}

double streaming_deflate(double size)
{
	return fmax(within_size(with_zlib, 9, size), within_size(deflate_with_isal, 4, size));
}

double libdeflate_deflate(double size)
{
	return within_size(deflate_with_libdeflate, 12, size);
}

double streaming_inflate(double size)
{
	return fmax(measure(with_zlib, NULL, 0).value, measure(inflate_with_isal, NULL, 0).value);
}

double libdeflate_inflate(double size)
{
	return measure(inflate_with_libdeflate, NULL, 0).value;
}
