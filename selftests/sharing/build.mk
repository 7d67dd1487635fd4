# SPDX-License-Identifier: MIT

build/selftests/process_controls: private OWN_LIBS := -luring
