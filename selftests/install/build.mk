# SPDX-License-Identifier: MIT

needs/install needs/uadk: for-libs for-dev for-tools guest-release man | packages-test
needs/abi: | packages-test
tests: needs/install needs/abi

.PHONY: needs/install needs/uadk needs/abi
