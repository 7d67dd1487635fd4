// SPDX-License-Identifier: MIT
/*
 * Hashes, compresses and restores a file without the CPU touching a byte of it.
 * The input is only mapped and the outputs only allocated, so the device takes
 * every page fault itself.
 *
 * usage: roundtrip DEVICE FILE PREFIX
 *
 * Writes PREFIX.sha256, PREFIX.gz and PREFIX.restored.
 */
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <wda.h>

static const char *device;
static struct wda_queue *queue;

static long long served(void)
{
	long long count = wda_device_counter(device, "faults");

	if (count < 0)
		errx(1, "%s", wda_last_error());
	return count;
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void run(const char *what, struct wda_job *job, size_t size)
{
	long long before = served();
	double start = seconds(), speed;

	if (wda_run(queue, job))
		errx(1, "%s: %s", what, wda_last_error());
	speed = (double)size / (seconds() - start) / 1e6;
	printf("%-10s %-8s %10zu -> %10zu bytes %8.1f MB/s %6lld device page faults\n",
	       device, what, job->result.consumed, job->result.produced, speed,
	       served() - before);
}

static void *mapping(size_t size, int protection, int flags, int fd)
{
	void *memory = mmap(NULL, size + 1, protection, MAP_PRIVATE | flags, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "cannot map %zu bytes", size);
	return memory;
}

static void *untouched(size_t size)
{
	return mapping(size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

static FILE *create(const char *prefix, const char *suffix)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s%s", prefix, suffix);
	file = fopen(path, "w");
	if (!file)
		err(1, "%s", path);
	return file;
}

static void finish(FILE *file)
{
	if (ferror(file) || fclose(file))
		err(1, "cannot write a result");
}

static void save_digest(const char *prefix, const uint8_t *digest)
{
	FILE *file = create(prefix, ".sha256");

	for (int i = 0; i < WDA_SHA256_SIZE; i++)
		fprintf(file, "%02x", digest[i]);
	fputs("  -\n", file);
	finish(file);
}

static void save_gzip(const char *prefix, const struct wda_job *job)
{
	const uint32_t trailer[] = { htole32(job->result.value), htole32(job->src_len) };
	static const uint8_t header[10] = { 0x1f, 0x8b, 8 };
	FILE *file = create(prefix, ".gz");

	fwrite(header, sizeof(header), 1, file);
	fwrite(job->dst, 1, job->result.produced, file);
	fwrite(trailer, sizeof(trailer), 1, file);
	finish(file);
}

int main(int argc, char **argv)
{
	uint8_t digest[WDA_SHA256_SIZE];
	struct wda_job job, packed;
	size_t size, bound;
	struct stat stat;
	const void *data;
	FILE *restored;
	int fd;

	if (argc != 4)
		errx(2, "usage: roundtrip DEVICE FILE PREFIX");
	device = argv[1];
	queue = wda_open(device, 0);
	if (!queue)
		errx(1, "%s", wda_last_error());
	fd = open(argv[2], O_RDONLY);
	if (fd < 0 || fstat(fd, &stat))
		err(1, "%s", argv[2]);
	size = stat.st_size;
	bound = wda_deflate_bound(size);
	data = mapping(size, PROT_READ, 0, fd);

	wda_prep_sha256(&job, NULL, WDA_F_FIRST | WDA_F_LAST, digest, data, size);
	run("sha256", &job, size);
	save_digest(argv[3], digest);

	wda_prep_deflate(&packed, NULL, WDA_F_CRC32, untouched(bound), bound, data, size, 6);
	run("deflate", &packed, size);
	save_gzip(argv[3], &packed);

	wda_prep_inflate(&job, NULL, 0, untouched(size), size, packed.dst, packed.result.produced);
	run("inflate", &job, size);
	restored = create(argv[3], ".restored");
	fwrite(job.dst, 1, job.result.produced, restored);
	finish(restored);

	wda_close(queue);
}
