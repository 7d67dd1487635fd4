/* SPDX-License-Identifier: MIT */
/* Declares the sequences of zlib calls that compare libwdz with zlib. */
#ifndef SEQUENCES_H
#define SEQUENCES_H

#define ZLIB_CONST
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "../../support/support.h"

#define WINDOW		(32 * KIB)
#define THRESHOLD	(64 * KIB)

/* A second zlib, in a namespace of its own that the shim is not in. */
extern void *pure_zlib;
#define PURE(name)	((typeof(&(name)))dlsym(pure_zlib, #name))
#define VERSION		ZLIB_VERSION, (int)sizeof(z_stream)

void fail(const char *file, int line, const char *what, long long expected, long long seen)
	__attribute__((noreturn));
void same(const char *file, int line, const char *what, long long expected, long long seen);
#define SAME(expected, seen)	same(__FILE__, __LINE__, #seen, expected, seen)
#define HOLDS(condition)	((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition, 1, 0))

/* These follow from the calling thread's seed. */
size_t below(size_t limit);
bool one_in(size_t n);
size_t any_size(size_t most);
const uint8_t *any_data(size_t len);

#define INTS(...)	((int[]){ __VA_ARGS__ })
#define ONE_OF(...)	(INTS(__VA_ARGS__)[below(sizeof(INTS(__VA_ARGS__)) / sizeof(int))])

extern size_t max_stream;
void *allocate(size_t size);
bool is_zlib_ng(void);
bool same_message(const z_stream *a, const z_stream *b);
void maybe_fork(void);

/* Each is one random sequence. */
void deflate_sequence(void);
void inflate_sequence(void);
void whole_sequence(void);
void back_sequence(void);
void file_sequence(void);
void noise_sequence(void);
void small_sequence(void);
void calls_sequence(void);
void long_sequence(void);

/* refusals.c */
void refuse_alike(z_streamp ours, z_streamp pure, bool deflates);

/* inflate.c: a stream that the pure zlib has made, and that may have been damaged since. */
struct specimen {
	uint8_t *data;
	size_t len;
	size_t plain_len;
	const uint8_t *dictionary;
	size_t dictionary_len;
};

struct specimen make_specimen(int window_bits, size_t plain_len, bool with_dictionary);

/* device.c, or stand-in.c on the host */
uint64_t device_bytes(void);
uint64_t device_jobs(void);
size_t memory_in_use(void);
void device_upset(uint64_t seed);

#endif /* SEQUENCES_H */
