// SPDX-License-Identifier: MIT
/* usage: histogram-test DEVICE [FILE]...  Compares the unit with the CPU, and prints TAP. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../adapter/histogram.h"

#define PAGE	((size_t)getpagesize())
#define MIB	(1UL << 20)

static struct histogram unit;
static struct uacce_dev *dev;
static int tests, failures;

static void report(const char *name, bool passed)
{
	printf("%s %d %s\n", passed ? "ok" : "not ok", ++tests, name);
	failures += !passed;
}

static void *map(void *at, size_t size, int protection, int fd)
{
	int flags = MAP_PRIVATE | (at ? MAP_FIXED : 0) | (fd < 0 ? MAP_ANONYMOUS : 0);
	void *memory = mmap(at, size, protection, flags, fd, 0);

	if (memory == MAP_FAILED)
		err(2, "mmap");
	return memory;
}

static uint8_t *untouched(size_t size)
{
	return map(NULL, size, PROT_READ | PROT_WRITE, -1);
}

static uint8_t *noise(size_t size)
{
	uint8_t *data = untouched(size);

	for (size_t i = 0; i < size; i++)
		data[i] = random();
	return data;
}

static long long served(void)
{
	long long count;

	if (wd_get_attr_number(dev, "stats/faults", &count))
		errx(2, "%s", wd_last_error());
	return count;
}

static bool are_counts_of(const uint64_t *bins, const uint8_t *data, size_t size)
{
	uint64_t expected[HISTOGRAM_BINS] = { 0 };

	for (size_t i = 0; i < size; i++)
		expected[data[i]]++;
	return !memcmp(bins, expected, sizeof(expected));
}

static int count(const void *data, size_t size, void *bins)
{
	histogram_start(&unit, data, size, bins);
	return histogram_wait(&unit);
}

/* The unit goes first, so that it finds the pages as they were. */
static bool agrees(const void *data, size_t size)
{
	uint64_t *bins = (void *)untouched(PAGE);

	return !count(data, size, bins) && are_counts_of(bins, data, size);
}

static bool any_size_and_alignment(void)
{
	const size_t sizes[] = { 0, 1, PAGE - 1, PAGE + 1, 16 * PAGE, 16 * PAGE + 1 };
	const uint8_t *data = noise(18 * PAGE);
	bool passed = true;

	for (size_t i = 0; i < sizeof(sizes) / sizeof(sizes[0]); i++)
		passed &= agrees(data, sizes[i]) && agrees(data + PAGE - 3, sizes[i]);
	return passed;
}

/* There are more faults than the result's one, and fewer than one for each page. */
static bool untouched_memory(void)
{
#ifdef __aarch64__
	const long long limit = 128;	/* a group of stalls has only four pages */
#else
	const long long limit = 64;
#endif
	long long before = served();

	return agrees(untouched(MIB), MIB) && served() > before + 1 && served() < before + limit;
}

static bool remapped_memory(void)
{
	uint8_t *data = noise(PAGE);

	return agrees(data, PAGE) && agrees(map(data, PAGE, PROT_READ, -1), PAGE);
}

static bool bad_source(void)
{
	uint8_t *data = noise(3 * PAGE), *hole = map(data + 2 * PAGE, PAGE, PROT_NONE, -1);

	return count(data, 3 * PAGE, untouched(PAGE)) == -EFAULT && unit.bad_address == hole &&
	       count((void *)-PAGE, 1, data) == -EFAULT && agrees(data, 2 * PAGE);
}

/* Having read the page, the unit has a translation for it. */
static bool read_only_result(void)
{
	uint8_t *page = map(NULL, PAGE, PROT_READ, -1);

	return count(page, PAGE, page) == -EFAULT && unit.bad_address == page && !page[1];
}

/* The ring is filled twice, so that the slots are used again. */
static bool full_ring(void)
{
	static uint64_t bins[HISTOGRAM_SLOTS][HISTOGRAM_BINS];
	const uint8_t *data = noise(PAGE);
	bool passed = true;

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < HISTOGRAM_SLOTS; i++)
			passed &= !histogram_add(&unit, data + round, 50UL * i, bins[i]);
		passed &= histogram_add(&unit, data, 1, bins[0]) == -EBUSY;
		histogram_submit(&unit);
		for (int i = 0; i < HISTOGRAM_SLOTS; i++)
			passed &= !histogram_wait(&unit) &&
				  are_counts_of(bins[i], data + round, 50UL * i);
	}
	return passed && histogram_wait(&unit) == -EINVAL;
}

static bool every_queue_at_once(void)
{
	static uint64_t bins[HISTOGRAM_QUEUES][HISTOGRAM_BINS];
	struct histogram others[HISTOGRAM_QUEUES], *queues[HISTOGRAM_QUEUES] = { &unit };
	const uint8_t *data = noise(24 * PAGE);
	bool passed = true;

	for (int i = 1; i < HISTOGRAM_QUEUES; i++) {
		queues[i] = &others[i];
		if (histogram_open(queues[i], dev->name))
			errx(2, "%s", wd_last_error());
	}
	for (int i = 0; i < HISTOGRAM_QUEUES; i++)
		histogram_start(queues[i], data, (24 - i) * PAGE, bins[i]);
	for (int i = 0; i < HISTOGRAM_QUEUES; i++) {
		passed &= !histogram_wait(queues[i]) &&
			  are_counts_of(bins[i], data, (24 - i) * PAGE);
		if (i)
			histogram_close(queues[i]);
	}
	return passed;
}

static bool file_agrees(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct stat file;
	void *data;

	if (fd < 0 || fstat(fd, &file))
		err(2, "%s", path);
	data = file.st_size ? map(NULL, file.st_size, PROT_READ, fd) : untouched(PAGE);
	close(fd);
	return agrees(data, file.st_size);
}

int main(int argc, char **argv)
{
	int error;

	if (argc < 2)
		errx(2, "usage: histogram-test DEVICE [FILE]...");
	dev = wd_get_named_dev(argv[1]);
	if (!dev)
		errx(2, "%s", wd_last_error());
	error = histogram_open(&unit, argv[1]);
	if (error)
		errx(2, "cannot use %s as a histogram unit: %s", argv[1], strerror(-error));

	printf("TAP version 13\n");
	report("any size and alignment", any_size_and_alignment());
	report("untouched memory is faulted in, by groups", untouched_memory());
	report("an address that is mapped anew is translated anew", remapped_memory());
	report("a bad source gives its address, and the queue goes on", bad_source());
	report("a read-only result is refused", read_only_result());
	report("a full ring of jobs", full_ring());
	report("every queue at once", every_queue_at_once());
	for (int i = 2; i < argc; i++)
		report(argv[i], file_agrees(argv[i]));
	printf("1..%d\n", tests);
	return failures != 0;
}
