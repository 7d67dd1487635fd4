// SPDX-License-Identifier: MIT
/*
 * Decides which devices a test program uses, and reads their counters.
 *
 * A variant's name is a list of words, such as "soft_thread" or "pci_and_soft", and it needs each
 * device that it names. The runner sets WD_TEST_DEVICES to a list such as "soft pci". Then only the
 * variants with one of those words run, and a missing device is a failure. Without the
 * variable every variant runs, and a missing device is a skip.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support.h"
#include "wda.h"

bool devices_are_required(void)
{
	return getenv("WD_TEST_DEVICES");
}

bool variant_is_wanted(const char *variant)
{
	const char *list = getenv("WD_TEST_DEVICES");

	for (size_t len; list && *list; list += len + !!list[len]) {
		len = strcspn(list, " ");
		if (memmem(variant, strlen(variant), list, len))
			return true;
	}
	return !list;
}

/* Returns NULL if the test can use every kernel device that @words names. */
const char *why_unavailable(const char *words)
{
	bool soft = strstr(words, "soft"), pci = strstr(words, "pci");

	if (soft && access("/sys/class/uacce/" SOFT, F_OK))
		return "there is no device " SOFT " (load the module wd_soft)";
	if (pci && access("/sys/class/uacce/" PCI, F_OK))
		return "there is no device " PCI " (run this in the guest, with wd-vm)";
	if ((soft || pci || strstr(words, "root")) && geteuid())
		return "only root can run this test";
	return NULL;
}

bool is_kernel_device(const char *device)
{
	return strcmp(device, HOST) != 0 && strcmp(device, LOCAL) != 0;
}

/* The counters of the local device belong to this process. The CPU counts nothing. */
long long device_counter(const char *device, const char *name)
{
	long long count = strcmp(device, HOST) != 0 ? wda_device_counter(device, name) : 0;

	MUST(count >= 0);
	return count;
}
