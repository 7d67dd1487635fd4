#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests QEMU's wd-remote device and libwdmodel, with no guest.
top=$(realpath "$(dirname "$0")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
QEMU=$top/build/guest/qemu "$top/build/selftests/model_protocol"
