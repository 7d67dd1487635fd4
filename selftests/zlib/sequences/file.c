// SPDX-License-Identifier: MIT
/* gzwrite() and gzread() are zlib's own, and reach the shim through the calls that they make. */
#include <sys/mman.h>
#include <unistd.h>

#include "sequences.h"

static void write_in_pieces(int fd, const uint8_t *plain, size_t len)
{
	gzFile file = gzdopen(dup(fd), "wb1");

	HOLDS(file);
	for (size_t at = 0, part; at < len; at += part) {
		part = 1 + any_size(len - at - 1);
		SAME(part, gzwrite(file, plain + at, part));
		if (one_in(4))
			SAME(Z_OK, gzflush(file, ONE_OF(Z_SYNC_FLUSH, Z_FULL_FLUSH, Z_FINISH)));
		else if (one_in(4))
			SAME(Z_OK, gzsetparams(file, ONE_OF(0, 1, 4), Z_DEFAULT_STRATEGY));
	}
	SAME(Z_OK, gzclose(file));
}

static void judge_file(int fd, const uint8_t *plain, size_t len, uint8_t *restored)
{
	gzFile file = PURE(gzdopen)(dup(fd), "rb");

	HOLDS(file);
	SAME(len, PURE(gzread)(file, restored, len + 1));
	SAME(Z_OK, PURE(gzclose)(file));
	HOLDS(!memcmp(restored, plain, len));
}

static void read_in_pieces(int fd, const uint8_t *plain, size_t len, uint8_t *restored)
{
	gzFile file = gzdopen(dup(fd), "rb");

	HOLDS(file);
	for (size_t at = 0, part; at < len; at += part) {
		if (one_in(6)) {
			at = below(len);
			SAME(at, gzseek(file, (z_off_t)at, SEEK_SET));
		}
		part = 1 + any_size(len - at - 1);
		SAME(part, gzread(file, restored, part));
		HOLDS(!memcmp(restored, plain + at, part));
	}
	SAME(0, gzread(file, restored, 1));
	SAME(Z_OK, gzclose(file));
}

void file_sequence(void)
{
	size_t len = max_stream - below(max_stream / 2);
	const uint8_t *plain = any_data(len);
	uint8_t *restored = allocate(len + 1);
	int fd = memfd_create("sequence", 0);

	write_in_pieces(fd, plain, len);
	SAME(0, lseek(fd, 0, SEEK_SET));
	judge_file(fd, plain, len, restored);
	SAME(0, lseek(fd, 0, SEEK_SET));
	read_in_pieces(fd, plain, len, restored);
	close(fd);
	free(restored);
}
