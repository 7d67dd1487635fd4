#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Pulls the device of resets.sh out of its slot. This always boots the release kernel, because
# lockdep reports the lock order of Linux's own slot driver, pciehp, at the first removal.
FLAVOUR=release exec "$(dirname "$0")/resets.sh" -f removal
