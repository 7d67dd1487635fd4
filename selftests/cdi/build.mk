# SPDX-License-Identifier: MIT

needs/cdi: guest-release build/selftests/interleave | packages-test
tests: needs/cdi
.PHONY: needs/cdi
