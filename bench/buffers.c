// SPDX-License-Identifier: MIT
/* Finds the buffer sizes at which libwdz does worst against zlib, on the corpus as gzip. */
#define ZLIB_CONST
#include <dlfcn.h>
#include <sys/param.h>
#include <zlib.h>

#include "bench.h"

#define GZIP		(16 + MAX_WBITS)
#define TRIES		3
#define SIZES		6

#define CALL(library, name)	((typeof(name) *)dlsym(library, #name))

struct pattern {
	bool deflates;
	int flush;
	size_t input, room;
};

static const size_t sizes[SIZES] = { 256, 4 * KIB, 16 * KIB, 32 * KIB, 64 * KIB, MIB };

static struct bytes plain, packed, out;
static void *libraries[2];	/* zlib, and libwdz */
static double worst[2];

/* Leaves the result in out, and its length in @z. */
static void pump(void *library, const struct pattern *pattern, struct bytes in, z_streamp z)
{
	typeof(deflate) *step = pattern->deflates ? CALL(library, deflate) : CALL(library, inflate);
	int ret, flush = Z_NO_FLUSH;

	z->next_in = in.data;
	z->next_out = out.data;
	z->avail_out = 1;
	do {
		if (!z->avail_in && z->avail_out) {
			z->avail_in = MIN(pattern->input, in.len - z->total_in);
			flush = pattern->deflates && z->total_in + z->avail_in == in.len ?
				Z_FINISH : pattern->flush;
		}
		z->avail_out = MIN(pattern->room, out.len - z->total_out);
		ret = step(z, flush);
	} while (ret == Z_OK || (ret == Z_BUF_ERROR && z->total_in < in.len && z->avail_out));
	MUST(ret == Z_STREAM_END);
}

static size_t pack(void *library, const struct pattern *pattern, int level)
{
	z_stream z = { 0 };

	MUST(!CALL(library, deflateInit2_)(&z, level, Z_DEFLATED, GZIP, 8, Z_DEFAULT_STRATEGY,
					   ZLIB_VERSION, sizeof(z)));
	pump(library, pattern, plain, &z);
	MUST(!CALL(library, deflateEnd)(&z));
	return z.total_out;
}

static size_t unpack(void *library, const struct pattern *pattern, struct bytes in)
{
	z_stream z = { 0 };

	MUST(!CALL(library, inflateInit2_)(&z, GZIP, ZLIB_VERSION, sizeof(z)));
	pump(library, pattern, in, &z);
	MUST(!CALL(library, inflateEnd)(&z));
	return z.total_out;
}

static struct bytes copy_of_output(size_t len)
{
	return (struct bytes){ memcpy(malloc(len), out.data, len), len };
}

/* Level 1 is the fastest, so libwdz's overhead shows most there. */
static double milliseconds(void *library, const struct pattern *pattern)
{
	double start = now_us(), taken;
	size_t len;

	len = pattern->deflates ? pack(library, pattern, Z_BEST_SPEED) :
				  unpack(library, pattern, packed);
	taken = (now_us() - start) / 1000;
	if (pattern->deflates) {
		struct bytes made = copy_of_output(len);

		len = unpack(libraries[0], &(struct pattern){ .input = MIB, .room = MIB }, made);
		free(made.data);
	}
	MUST(len == plain.len && !memcmp(out.data, plain.data, len));
	memset(out.data, 0, len);
	return taken;
}

static void compare(struct pattern pattern)
{
	double best[2] = { INFINITY, INFINITY };

	for (int i = 0; i < 2 * TRIES; i++)
		best[i % 2] = fmin(best[i % 2], milliseconds(libraries[i % 2], &pattern));
	if (best[0] * worst[1] <= worst[0] * best[1])
		memcpy(worst, best, sizeof(worst));
}

static void prepare(const char *device)
{
	MUST(!setenv("WD_DEVICE", device, true));
	libraries[0] = dlopen("libz.so.1", RTLD_NOW);
	libraries[1] = dlopen("libwdz.so", RTLD_NOW);
	if (!libraries[0] || !libraries[1])
		errx(1, "%s", dlerror());
	plain = whole_corpus();
	out.len = 2 * plain.len;
	out.data = memset(untouched(out.len), 0, out.len);
	packed = copy_of_output(pack(libraries[0], &(struct pattern){ true, .input = MIB, MIB },
				     Z_DEFAULT_COMPRESSION));
}

/* Our trial measures both sides. The baseline's trial only returns the saved time of zlib. */
double worst_buffer_size(struct trial *trial)
{
	long long bytes = attribute(trial->device, "stats/bytes");

	if (!trial->ours)
		return worst[0];
	if (!plain.len)
		prepare(trial->device);
	memset(worst, 0, sizeof(worst));
	for (int i = 0; i < SIZES; i++) {
		compare((struct pattern){ true, Z_NO_FLUSH, sizes[i], sizes[i] });
		compare((struct pattern){ true, Z_SYNC_FLUSH, sizes[i], sizes[i] });
		for (int j = 0; j < SIZES; j++)
			compare((struct pattern){ false, Z_NO_FLUSH, sizes[i], sizes[j] });
	}
	MUST(attribute(trial->device, "stats/bytes") > bytes);
	return worst[1];
}
