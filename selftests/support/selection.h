/* SPDX-License-Identifier: MIT */
/*
 * Makes the kernel's harness run only the variants that WD_TEST_DEVICES asks for, and check each
 * variant's devices before its test. devices.c has the rules. A fixture whose name begins with
 * "slow_" runs only with ALL=1.
 */
#ifndef SELECTION_H
#define SELECTION_H

#include "harness.h"
#include "support.h"

#define MAX_TESTS	128

static struct __test_metadata original_tests[MAX_TESTS];

/* Ends the test unless the devices in @words, such as "pci", are there. */
static inline void need_devices(struct __test_metadata *_metadata, const char *words)
{
	const char *reason = why_unavailable(words);

	if (!reason)
		return;
	snprintf(_metadata->results->reason, sizeof(_metadata->results->reason), "%s", reason);
	_exit(devices_are_required() ? KSFT_FAIL : KSFT_SKIP);
}

static inline void check_devices_and_run(struct __test_metadata *test,
					 struct __fixture_variant_metadata *variant)
{
	const struct __test_metadata *original = original_tests;

	need_devices(test, variant->name);
	while (original->name != test->name || original->fixture != test->fixture)
		original++;
	original->fn(test, variant);
}

static inline int run_selected_tests(int argc, char **argv)
{
	size_t count = 0;

	for (struct __fixture_metadata *f = __fixture_list; f; f = f->next) {
		struct __fixture_variant_metadata **link = &f->variant;

		if (!strncmp(f->name, "slow_", 5) && !runs_all_tiers())
			f->tests = NULL;
		if (!*link)
			continue;
		while (*link) {
			if (variant_is_wanted((*link)->name))
				link = &(*link)->next;
			else
				*link = (*link)->next;
		}
		if (!f->variant)
			f->tests = NULL;
		for (struct __test_metadata *test = f->tests; test; test = test->next) {
			MUST(count < MAX_TESTS);
			original_tests[count++] = *test;
			test->fn = check_devices_and_run;
		}
	}
	return test_harness_run(argc, argv);
}

#ifndef __clang_analyzer__
#define test_harness_run	run_selected_tests
#endif

#endif /* SELECTION_H */
