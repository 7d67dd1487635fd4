#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests that the SVA library gives a model a function reset, power management and AER, and that it
# keeps the capabilities which the model adds itself.
# shellcheck disable=SC2317
top=$(realpath "$(dirname "$0")/../..")
. "$top/selftests/support/tap.sh"

# boot STATEMENTS: boots a model whose realize ends with them, and resets it in both ways.
# The file "config" gets its configuration space, with one 16-bit word on each line.
boot()
{
	mkdir model
	cat >model/model.c <<-EOF
	#include "sva/sva.h"
	#include "hw/pci/pcie.h"

	static void realize(PCIDevice *pci, Error **errp)
	{
		if (!sva_device_realize(SVA_DEVICE(pci), 1, errp))
			return;
		$1
	}

	static void class_init(ObjectClass *class, const void *data)
	{
		PCI_DEVICE_CLASS(class)->realize = realize;
		PCI_DEVICE_CLASS(class)->vendor_id = 0x1234;
		PCI_DEVICE_CLASS(class)->device_id = 0x7e57;
	}

	static const TypeInfo types[] = {
		{ .name = "test-model", .parent = TYPE_SVA_DEVICE, .class_init = class_init },
	};

	DEFINE_TYPES(types)
	EOF
	cat >guest.sh <<-'EOF'
	device=$(dirname "$(grep -l 0x7e57 /sys/bus/pci/devices/*/device)")
	for method in flr pm; do
		echo $method >"$device/reset_method"
		echo 1 >"$device/reset"
	done
	test -e "$device/aer_dev_fatal"
	od -An -v -tx2 -w2 "$device/config" >config
	EOF
	"$top/qemu/wd-vm" --timeout 300 --no-modules --model model bash -e guest.sh
}

word()
{
	echo $((0x$(sed -n "$(($1 / 2 + 1))s/ //p" config)))
}

# count ID: how often the list of capabilities has it.
count()
{
	local at found=0

	for ((at = $(word 0x34) & 0xff; at; at = $(word "$at") >> 8)); do
		found=$((found + (($(word "$at") & 0xff) == $1)))
	done
	echo "$found"
}

count_extended()
{
	local at found=0

	for ((at = 0x100; at; at = $(word $((at + 2))) >> 4)); do
		found=$((found + ($(word "$at") == $1)))
	done
	echo "$found"
}

pm=1 aer=1 vendor=9 extended_vendor=11

a_model_may_use_any_offset_for_its_own_capabilities()
{
	boot 'pci_add_capability(pci, PCI_CAP_ID_VNDR, 0xf0, 16, errp);
	      pcie_add_capability(pci, PCI_EXT_CAP_ID_VNDR, 1, 0x120, 64);
	      pcie_add_capability(pci, PCI_EXT_CAP_ID_VNDR, 1, 0xf80, 128);
	      pci->config[0xf8] = pci->config[0xfb8] = 0x5a;'
	test "$(count "$vendor") $(count_extended "$extended_vendor")" = '1 2'
	test "$(count "$pm") $(count_extended "$aer")" = '1 1'
	test "$(word 0xf8) $(word 0xfb8)" = "$((0x5a)) $((0x5a))"
}

a_model_may_add_the_same_capabilities_itself()
{
	boot 'pcie_cap_flr_init(pci);
	      pci_pm_init(pci, 0xe0, errp);
	      pci->config[0xe0 + PCI_PM_PMC] = PCI_PM_CAP_VER_1_2;
	      pci->wmask[0xe0 + PCI_PM_CTRL] = PCI_PM_CTRL_STATE_MASK;
	      pcie_aer_init(pci, PCI_ERR_VER, 0x120, PCI_ERR_SIZEOF, errp);'
	test "$(count "$pm") $(count_extended "$aer")" = '1 1'
}

tap_run_each a_model_may_use_any_offset_for_its_own_capabilities \
	a_model_may_add_the_same_capabilities_itself
tap_end
