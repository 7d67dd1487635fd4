#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests QEMU's wd-remote device and libwdmodel, with no guest.
top=$(realpath "$(dirname "$0")/../..")
. "$top/scripts/arch.sh"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
QEMU=$build/guest/qemu "$build/selftests/model_protocol"
