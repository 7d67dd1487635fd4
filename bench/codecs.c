// SPDX-License-Identifier: MIT
/* Measures deflate and inflate of the corpus as one stream, in MB/s of uncompressed data. */
#define ZLIB_CONST
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zlib.h>

#include "../engine/process/after-isal.h"
#include "bench.h"

#define FASTEST		1
#define USUAL		6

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

/* ISA-L's levels are 0 to 3. Here they are 1 to 4, because level 0 means inflate. */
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
	wde_after_isal();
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
	wde_after_isal();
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

/* Level 0 inflates. The trial's total gets the size of the output. */
static double measure(void (*codec)(void *run), struct trial *trial, int level)
{
	struct run run = { trial->queue, level };
	double us;

	load();
	run.in = level ? plain : packed;
	memset(out.data, 0, out.len);
	us = mean_us(codec, &run, 1);
	MUST(level ? zlib_inflates_to(out.data, run.produced, plain.data, plain.len) :
		     run.produced == plain.len && !memcmp(out.data, plain.data, plain.len));
	trial->total = (double)run.produced;
	return (double)plain.len / us;
}

/* Returns the speed of the lowest level whose output is about as small as @ours. */
static double within_size(void (*codec)(void *run), int levels, double ours)
{
	for (int level = 1; level <= levels; level++) {
		struct trial trial = { 0 };
		double rate = measure(codec, &trial, level);

		if (trial.total <= ours * LARGER_BY)
			return rate;
	}
	return 0;
}

static double deflate_fastest(struct trial *trial)
{
	return measure(deflate_on_device, trial, FASTEST);
}

static double deflate_usual(struct trial *trial)
{
	return measure(trial->ours ? deflate_on_device : with_zlib, trial, USUAL);
}

static double device_inflate(struct trial *trial)
{
	return measure(inflate_on_device, trial, 0);
}

static double streaming_deflate(struct trial *trial)
{
	return fmax(within_size(with_zlib, 9, trial->total),
		    within_size(deflate_with_isal, 4, trial->total));
}

static double libdeflate_deflate(struct trial *trial)
{
	return within_size(deflate_with_libdeflate, 12, trial->total);
}

static double streaming_inflate(struct trial *trial)
{
	return fmax(measure(with_zlib, trial, 0), measure(inflate_with_isal, trial, 0));
}

static double libdeflate_inflate(struct trial *trial)
{
	return measure(inflate_with_libdeflate, trial, 0);
}

const struct row codec_rows[] = {
	{ "deflate.soft.cpu", SOFT, "MB/s", 0.8, deflate_usual, RATE },
	{ "deflate.pci.native", PCI, "MB/s", 0.7, deflate_usual, streaming_deflate, NATIVE_RATE },
	{ "deflate.pci.libdeflate", PCI, "MB/s", 0, deflate_usual, libdeflate_deflate,
	  NATIVE_RATE },
	{ "deflate.pci.level1", PCI, "MB/s", 0.7, deflate_fastest, streaming_deflate, NATIVE_RATE },
	{ "inflate.pci.native", PCI, "MB/s", 0.7, device_inflate, streaming_inflate, NATIVE_RATE },
	{ "inflate.pci.libdeflate", PCI, "MB/s", 0, device_inflate, libdeflate_inflate,
	  NATIVE_RATE },
	{ "gzip.local.pigz", LOCAL, "MB/s", 1, gzip_rate, RATE },
	{ "gunzip.local.pigz", LOCAL, "MB/s", 2, gunzip_rate, RATE },
	{ }
};
