// SPDX-License-Identifier: MIT
/* Sets up swap, KSM, migration and huge pages, and reads the kernel's evidence of them. */
#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <linux/mman.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/swap.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "sva.h"

#define RAM_DISK	"/dev/ram0"
#define KSM		"/sys/kernel/mm/ksm/"
#define THP		"/sys/kernel/mm/transparent_hugepage/" HUGE_LEN_SYSFS

/* Whether a page of HUGE_LEN is made of contiguous entries of a page table */
#define CONTIGUOUS	(HUGE_LEN != HUGE_PAGE)

#define PAGEMAP_SWAPPED	(1ULL << 62)
#define PAGEMAP_PRESENT	(1ULL << 63)
#define PAGEMAP_FRAME	((1ULL << 55) - 1)

static struct {
	const char *path;
	const char *value;
	long long before;
} settings[] = {
	{ KSM "sleep_millisecs", "1" },
	{ KSM "run", "1" },
	{ "/sys/kernel/mm/hugepages/" HUGE_LEN_SYSFS "nr_overcommit_hugepages", "8" },
	/* Compaction cannot see the free pages that each CPU keeps for itself. */
	{ "/proc/sys/vm/percpu_pagelist_high_fraction", "1000000" },
};

#define SYSTEM_SETTINGS	(sizeof(settings) / sizeof(settings[0]))

static bool own_swap;
static const char *thp_before;

/* A system that has none gets a RAM disk, if that is blank. */
static void add_swap(void)
{
	char header[PAGE];
	struct sysinfo info;
	int disk;

	MUST(!sysinfo(&info));
	if (info.totalswap)
		return;
	disk = open(RAM_DISK, O_RDWR | O_EXCL);
	MUST(disk >= 0 && read(disk, header, PAGE) == PAGE && all_are(header, 0, PAGE));
	MUST(!close(disk) && !IN_CHILD(execl("/sbin/mkswap", "mkswap", "-q", RAM_DISK, NULL)));
	MUST(!swapon(RAM_DISK, 0));
	own_swap = true;
}

/* The file lists the choices, with the present one in brackets. */
static void allow_contiguous_huge_pages(void)
{
	char *choice = strchr((char *)read_file(THP "enabled").data, '[') + 1;

	thp_before = strsep(&choice, "]");
	MUST(!write_text("madvise", THP "enabled"));
}

static void restore(void)
{
	int disk;

	for (size_t i = 0; i < SYSTEM_SETTINGS; i++)
		MUST(!write_text(FORMATTED("%lld", settings[i].before), "%s", settings[i].path));
	MUST(!thp_before || !write_text(thp_before, THP "enabled"));
	if (!own_swap)
		return;
	MUST(!swapoff(RAM_DISK));
	disk = open(RAM_DISK, O_WRONLY);
	MUST(write(disk, untouched(PAGE), PAGE) == PAGE && !close(disk));
}

/* Until the program exits. */
void system_prepare(void)
{
	add_swap();
	for (size_t i = 0; i < SYSTEM_SETTINGS; i++) {
		settings[i].before = number_in(settings[i].path, "");
		MUST(!write_text(settings[i].value, "%s", settings[i].path));
	}
	if (CONTIGUOUS)
		allow_contiguous_huge_pages();
	atexit(restore);
}

long long vm_event(const char *name)
{
	return number_in("/proc/vmstat", name);
}

long long ksm_scans(void)
{
	return number_in(KSM "full_scans", "");
}

static uint64_t pagemap_entry(const void *address)
{
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry;

	MUST(pread(pagemap, &entry, sizeof(entry), (uintptr_t)address / PAGE * sizeof(entry)) > 0);
	close(pagemap);
	return entry;
}

/* 0 if there is none. */
uint64_t page_frame(const void *address)
{
	uint64_t entry = pagemap_entry(address);

	return entry & PAGEMAP_PRESENT ? entry & PAGEMAP_FRAME : 0;
}

bool is_swapped(const void *address)
{
	return pagemap_entry(address) & PAGEMAP_SWAPPED;
}

/* No page is on a node of the empty set, so this moves them all, even with only one node. */
void migrate(void *address, size_t len)
{
	MUST(!syscall(SYS_mbind, address, len, MPOL_DEFAULT, NULL, 0, MPOL_MF_MOVE_ALL));
}

/* Reclaim passes over a page that is in some CPU's batch. Migration begins by emptying those. */
void drain_page_batches(void)
{
	migrate(untouched(PAGE), PAGE);
}

void collapse(void *address)
{
	MUST(!madvise(address, HUGE_PAGE, MADV_HUGEPAGE));
	for (int tries = 0; madvise(address, HUGE_PAGE, MADV_COLLAPSE); tries++) {
		MUST(errno == EAGAIN && tries < 100);
		drain_page_batches();
	}
}

/* Makes HUGE_LEN bytes of untouched memory one page, which begins with @data. */
void fill_as_huge_page(void *address, const void *data, size_t len)
{
	long long made = CONTIGUOUS ? number_in(THP "stats/anon_fault_alloc", "") : 0;

	MUST(!madvise(address, HUGE_LEN, MADV_HUGEPAGE));
	memcpy(address, data, len);
	if (!CONTIGUOUS)
		collapse(address);
	else
		MUST(number_in(THP "stats/anon_fault_alloc", "") > made);
}

long long huge_page_splits(void)
{
	if (!CONTIGUOUS)
		return vm_event("thp_split_page");
	return number_in(THP "stats/split", "");
}
