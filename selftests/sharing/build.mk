# SPDX-License-Identifier: MIT

$(BUILD)/selftests/process_controls: private OWN_LIBS := -luring
