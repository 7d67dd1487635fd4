# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154
#
# What depends on the architecture that we build for. WD_ARCH names it, and is empty for this
# machine's own. "make ARCH=" and "wd-vm --arch" set it. Set top first.

build=$top/build${WD_ARCH:+/$WD_ARCH}
arch=${WD_ARCH:-$(uname -m)}
case $arch in
arm64|aarch64) arch=arm64 machine=aarch64 kernel_image=arch/arm64/boot/Image ;;
*) machine=$arch kernel_image=vmlinux ;;
esac
# The prefix of gcc and binutils
cross=${WD_ARCH:+$machine-linux-gnu-}
