# SPDX-License-Identifier: GPL-2.0-or-later
# The only devices built into the arm64 guest's QEMU, besides WDA.
CONFIG_ARM_VIRT=y
CONFIG_PCIE_PORT=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_SERIAL=y
CONFIG_VIRTIO_9P=y
CONFIG_VIRTIO_BLK=y
