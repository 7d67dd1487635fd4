/* SPDX-License-Identifier: MIT */
/* Includes the kernel's test harness, and gives each test more time. */
#ifndef HARNESS_H
#define HARNESS_H

#include <kselftest_harness.h>

/* Its 30 seconds are too few under the sanitizers, on an emulated or a shared CPU. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	180

#endif /* HARNESS_H */
