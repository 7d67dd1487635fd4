/* SPDX-License-Identifier: MIT */
/*
 * Declares the parts of libwdz, which intercepts zlib's calls and offloads the large ones.
 *
 * Every stream belongs to zlib, and has a record here. When a call has enough work, a writer (for
 * deflate) or a reader (for inflate) takes the stream over between two blocks, and zlib's state is
 * not used until it is handed back. So zlib handles every header, and all of a small stream.
 *
 * A device never has the only copy of anything. A job that fails is done again on the CPU.
 *
 * zlib's deflate() never allocates, so a signal handler may jump out of it or fork. To keep that
 * true, deflate() and inflate() get or release memory or a queue only in UNINTERRUPTED_IN_SCOPE().
 */
#ifndef WDZ_INTERNAL_H
#define WDZ_INTERNAL_H

#define ZLIB_CONST
#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>
#include <zlib.h>

#include "../common/interruptions.h"
#include "wda.h"

#define WORTH_OFFLOADING	(64 * 1024U)
/* A call of inflate() that has less input or room never begins work on a device. */
#define LARGE_INPUT		(16 * 1024U)
#define LARGE_ROOM		(32 * 1024U)
#define WINDOW_SIZE		(1U << MAX_WBITS)
#define STORED_HEADER		5

/* real.c: the real zlib, which the program would otherwise call */

#define ZLIB_CALLS(X)									\
	X(compress2) X(uncompress2)							\
	X(deflate) X(deflateBound) X(deflateCopy) X(deflateEnd) X(deflateGetDictionary)	\
	X(deflateInit2_) X(deflateParams) X(deflatePending) X(deflatePrime)		\
	X(deflateReset) X(deflateResetKeep) X(deflateSetDictionary) X(deflateTune)	\
	X(inflate) X(inflateBack) X(inflateBackEnd) X(inflateBackInit_)			\
	X(inflateCodesUsed) X(inflateCopy) X(inflateEnd) X(inflateGetDictionary)	\
	X(inflateInit2_) X(inflateMark) X(inflatePrime) X(inflateReset)			\
	X(inflateReset2) X(inflateResetKeep) X(inflateSetDictionary) X(inflateSync)	\
	X(inflateSyncPoint) X(inflateUndermine) X(inflateValidate)

#define ZLIB_POINTER(name)	typeof(&(name)) (name);

struct zlib {
	ZLIB_CALLS(ZLIB_POINTER)
};

const struct zlib *real(void);

/* records.c */

struct record {
	const void *state;	/* distinguishes streams that had the same address */
	void (*destroy)(struct record *record);		/* also identifies its type */
	bool bypassed;		/* zlib's own nested calls must go straight to it */
};

bool record_add(struct record *record, z_streamp strm, void (*destroy)(struct record *record));
void *record_find(z_streamp strm, void (*destroy)(struct record *record));
void record_drop(z_streamp strm);
void record_before_init(z_streamp strm);
void record_after_init(z_streamp strm, int ret);

/* contexts.c */

/* A queue with one stream context, for one caller at a time. */
struct context {
	bool taken;		/* atomic */
	uint64_t tag;		/* atomic; a writer with this tag can continue its stream */
	struct wda_queue *queue;
	struct wda_stream *stream;
};

bool device_is_missing(void);
struct context *context_take(enum wda_op op, uint64_t tag);
void context_put(struct context *context);
enum wda_status context_run(struct context *context, struct wda_job *job);

/* format.c */

enum wrapper {
	WRAPPER_NONE,
	WRAPPER_ZLIB,
	WRAPPER_GZIP,
};

#define MAX_TRAILER	8

/* Output that is being written. The caller makes sure that there is room. */
struct bits {
	uint8_t *next;
	uint32_t value;
	unsigned int count;	/* below 8 */
};

size_t put_trailer(uint8_t *to, enum wrapper wrapper, uint32_t sum, uint32_t len);
void put_bits(struct bits *bits, uint32_t value, unsigned int count);
size_t stored_size(size_t len);
void put_stored(struct bits *bits, const uint8_t *data, size_t len, bool last);
void put_padding(struct bits *bits, unsigned int count);

/* checksum.c */

#define FILLER_SIZE	514

uLong checksum(enum wrapper wrapper, uLong sum, const uint8_t *data, size_t len);
uLong crc_difference_after(uLong difference, uint64_t len);
bool inflate_shows_crc(void);
void make_filler(uint8_t *filler, enum wrapper wrapper, uLong from, uLong to, const uint8_t *tail,
		 size_t len);

/* window.c: the uncompressed bytes that a match can refer to */

struct window {
	size_t end;
	uint8_t data[2 * WINDOW_SIZE];
};

void window_add(struct window *window, const uint8_t *data, size_t len);
size_t window_len(const struct window *window);
const uint8_t *window_tail(const struct window *window, size_t len);

/* writer.c */

struct settings {
	enum wrapper wrapper;
	int level, mem_level, strategy;
	bool tuned;
	int good_length, max_lazy, nice_length, max_chain;
};

struct writer;

bool suits_device(const struct settings *settings);
struct writer *writer_create(z_streamp strm, const struct settings *settings);
struct writer *writer_copy(const struct writer *writer);
void writer_destroy(struct writer *writer);
int writer_deflate(struct writer *writer, z_streamp strm, int flush);
int writer_change(struct writer *writer, z_streamp strm, const struct settings *settings);
bool writer_set_dictionary(struct writer *writer, const uint8_t *data, size_t len);
size_t writer_get_dictionary(const struct writer *writer, uint8_t *to);
int writer_prime(struct writer *writer, int count, int value);
void writer_pending(const struct writer *writer, unsigned int *bytes, int *bits);

/* segment.c */

struct compressor {
	struct settings settings;
	uint64_t tag;		/* of the context that holds this stream's state, or 0 */
	z_stream cpu;		/* has no state until it is needed */
	bool cpu_is_current;
	struct window window;
};

/* The room that a segment of @len bytes needs, if that is more than the window. */
#define SEGMENT_ROOM(len)	((len) + (len) / 1024)

void compress_segment(struct compressor *compressor, struct bits *out, const uint8_t *data,
		      size_t len, int flush);
void compressor_forget(struct compressor *compressor);
void compressor_release(struct compressor *compressor);

/* reader.c */

struct reader;

/* The state of an inflate stream since its last reset. */
struct progress {
	int window_bits;	/* as the program gave it */
	enum wrapper wrapper;
	bool begun;
	bool stays_on_cpu;
	bool hides_crc;		/* zlib does not show it, so it is computed here too */
	uLong sum;		/* of the output, unless it stays on the CPU */
	uint64_t total;		/* of output; the program may change total_out */
	uint64_t on_cpu;	/* the same, since the last return from a device */
	uint64_t wait;		/* what on_cpu must reach before a device gets the stream again */

	struct reader *reader;	/* while a device has the stream */

	/* Input that we have consumed from the program, and that zlib has not seen. */
	uint8_t *journal;
	size_t journal_at, journal_len;

	/* The mask turns the stream's real trailer into the one that zlib expects. */
	uint32_t uncounted;	/* output that zlib has skipped in a gzip stream */
	uint8_t mask[MAX_TRAILER];
	unsigned int mask_at, mask_len;
};

bool reader_start(struct progress *progress, z_streamp strm, unsigned int bits, uint8_t byte);
bool reader_inflate(struct progress *progress, z_streamp strm);
void reader_return(struct progress *progress, z_streamp strm);
void reader_drop(struct progress *progress);
void expect_trailer(struct progress *progress);
size_t reader_get_dictionary(const struct reader *reader, uint8_t *to);

/* inflate-route.c */
int route_inflate(struct progress *progress, z_streamp strm, int flush);
int route_sync(struct progress *progress, z_streamp strm);

static inline void advance_input(z_streamp strm, size_t len)
{
	if (!len)
		return;
	strm->next_in += len;
	strm->avail_in -= len;
	strm->total_in += len;
}

static inline void advance_output(z_streamp strm, size_t len)
{
	strm->next_out += len;
	strm->avail_out -= len;
	strm->total_out += len;
}

/* Restores the program's buffers after we have called zlib with our own. */
static inline void restore_buffers(z_streamp strm, const z_stream *before)
{
	strm->next_in = before->next_in;
	strm->avail_in = before->avail_in;
	strm->total_in = before->total_in;
	strm->next_out = before->next_out;
	strm->avail_out = before->avail_out;
	strm->total_out = before->total_out;
}

static inline bool has_buffers(const z_stream *strm)
{
	return strm->next_out && (strm->next_in || !strm->avail_in);
}

/* Returns true if zlib only needs more input or more room. */
static inline bool can_continue(int ret)
{
	return ret == Z_OK || ret == Z_BUF_ERROR;
}

#endif /* WDZ_INTERNAL_H */
