// SPDX-License-Identifier: MIT
/* Checks what inflating costs in memory and in jobs, for streams and calls of each size. */
#include "sequences.h"

#define LARGE_CALL	(128 * KIB)
#define MAX_MEMORY	(2 * MIB)

struct stream {
	uint8_t *packed, *restored;
	size_t len, plain_len;
	const uint8_t *plain;
	z_stream z;
};

static void begin(struct stream *stream, int window_bits)
{
	stream->restored = allocate(stream->plain_len + 1);
	stream->z = (z_stream){ .next_in = stream->packed, .next_out = stream->restored };
	SAME(Z_OK, inflateInit2(&stream->z, window_bits));
}

/* The plain bytes are cut into @members streams, one after another. */
static void make(struct stream *stream, size_t plain_len, size_t members)
{
	int window_bits = ONE_OF(15, -15, 31);
	z_stream z = { .avail_out = 2 * plain_len };

	stream->plain_len = plain_len;
	stream->plain = any_data(plain_len);
	stream->packed = allocate(z.avail_out);
	z.next_in = stream->plain;
	z.next_out = stream->packed;
	SAME(Z_OK, PURE(deflateInit2_)(&z, 2, Z_DEFLATED, window_bits, 8, 0, VERSION));
	for (; members; members--) {
		z.avail_in = (stream->plain + plain_len - z.next_in) / members;
		SAME(Z_STREAM_END, PURE(deflate)(&z, Z_FINISH));
		PURE(deflateReset)(&z);
	}
	stream->len = z.next_out - stream->packed;
	PURE(deflateEnd)(&z);
	begin(stream, window_bits);
}

static size_t restored(const struct stream *stream)
{
	return stream->z.next_out - stream->restored;
}

static int call(struct stream *stream, size_t input, size_t room)
{
	z_stream *z = &stream->z;
	int ret;

	z->avail_in = MIN(input, (size_t)(stream->packed + stream->len - z->next_in));
	z->avail_out = MIN(room, stream->plain_len + 1 - restored(stream));
	ret = inflate(z, Z_NO_FLUSH);
	HOLDS(ret == Z_OK || ret == Z_STREAM_END);
	return ret;
}

static void end(struct stream *stream)
{
	SAME(stream->plain_len, restored(stream));
	HOLDS(!memcmp(stream->restored, stream->plain, stream->plain_len));
	SAME(Z_OK, inflateEnd(&stream->z));
	free(stream->packed);
	free(stream->restored);
}

/* They come first in one stream, and after large calls in another. */
static void small_calls(size_t input, size_t room)
{
	for (int large = 0; large < 2; large++) {
		uint64_t jobs = device_jobs();
		struct stream stream;

		make(&stream, max_stream, 1);
		while (large && device_jobs() < jobs + 3)
			SAME(Z_OK, call(&stream, LARGE_CALL, LARGE_CALL));
		jobs = device_jobs();
		while (call(&stream, input, room) == Z_OK)
			;
		HOLDS(device_jobs() - jobs <= (large ? 40 : 0));
		end(&stream);
	}
}

static void short_streams_in_large_buffers(void)
{
	uint64_t jobs = device_jobs();
	struct stream stream;

	make(&stream, max_stream, 200);
	while (restored(&stream) < max_stream) {
		SAME(Z_STREAM_END, call(&stream, max_stream, max_stream));
		SAME(Z_OK, inflateReset(&stream.z));
	}
	HOLDS(device_jobs() - jobs <= 2);
	end(&stream);
}

void calls_sequence(void)
{
	device_upset(0);
	small_calls(8 * KIB, 8 * KIB);
	small_calls(512, LARGE_CALL);
	small_calls(LARGE_CALL, 256);
	short_streams_in_large_buffers();
}

/* Fixed codes, and a byte of input for each byte of output. */
static void one_endless_block(void)
{
	struct stream stream = { .plain_len = 6 * MIB, .len = 6 * MIB + 2 };
	uint8_t *plain = memset(allocate(stream.plain_len), 0x10, stream.plain_len);
	uint64_t bytes = device_bytes();
	size_t memory;

	/* The header is 1 1 0, that byte is 0 1 0 0 0 0 0 0, and the end is seven zeros. */
	stream.packed = memset(allocate(stream.len), 0x10, stream.len);
	stream.packed[0] = 0x13;
	memset(stream.packed + stream.plain_len, 0, 2);
	stream.plain = plain;
	begin(&stream, -MAX_WBITS);
	memory = memory_in_use();
	while (call(&stream, 2 * LARGE_CALL, 2 * LARGE_CALL) == Z_OK)
		HOLDS(memory_in_use() < memory + MAX_MEMORY);
	HOLDS(device_bytes() > bytes);
	end(&stream);
	free(plain);
}

/* 80 MiB. Half way, a call needs zlib's state, and the device must get the stream back. */
void long_sequence(void)
{
	const size_t piece = max_stream, pieces = 80 * MIB / piece;
	uint8_t *packed = allocate(2 * piece), *out = allocate(piece + 1);
	int window_bits = ONE_OF(15, 31);
	z_stream maker = { 0 }, z = { 0 };
	uint64_t bytes;
	size_t memory;

	device_upset(0);
	one_endless_block();
	SAME(Z_OK, PURE(deflateInit2_)(&maker, 0, Z_DEFLATED, window_bits, 8, 0, VERSION));
	SAME(Z_OK, inflateInit2(&z, window_bits));
	bytes = device_bytes();
	memory = memory_in_use();
	for (size_t i = 1; i <= pieces; i++) {
		const uint8_t *plain = any_data(piece);

		maker.next_in = plain;
		maker.avail_in = piece;
		maker.next_out = packed;
		maker.avail_out = 2 * piece;
		PURE(deflate)(&maker, i == pieces ? Z_FINISH : Z_SYNC_FLUSH);
		z.next_in = packed;
		z.avail_in = maker.next_out - packed;
		z.next_out = out;
		z.avail_out = piece + 1;
		SAME(i == pieces ? Z_STREAM_END : Z_OK, inflate(&z, Z_NO_FLUSH));
		HOLDS(z.avail_out == 1 && !memcmp(out, plain, piece));
		HOLDS(memory_in_use() < memory + MAX_MEMORY);
		if (i == pieces / 2)
			HOLDS(inflateSyncPoint(&z) >= 0);
	}
	HOLDS(device_bytes() - bytes > z.total_in - piece);
	PURE(deflateEnd)(&maker);
	SAME(Z_OK, inflateEnd(&z));
	free(packed);
	free(out);
}
