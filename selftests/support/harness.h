/* SPDX-License-Identifier: MIT */
/* Includes the kernel's test harness, and gives each test more time. */
#ifndef HARNESS_H
#define HARNESS_H

#include <kselftest_harness.h>

/* Its 30 seconds are too few under the sanitizers, on an emulated or a shared CPU. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	180

/* The analyzer would spend three seconds of each file on the harness's own main loop. */
#ifdef __clang_analyzer__
int opaque_harness_run(int argc, char **argv);
#define test_harness_run opaque_harness_run
#endif

#endif /* HARNESS_H */
