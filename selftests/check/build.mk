# SPDX-License-Identifier: MIT

needs/check: guest-release build/selftests/interleave build/bare/release/.built | packages-test
tests: needs/check
.PHONY: needs/check
