#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Runs the tests of resets in a guest whose second PCI device is in a slot, and has QEMU do what
# the guest's program asks for. That prints the results. Arguments go to that program.
set -euo pipefail

top=$(realpath "$(dirname "$0")/../..")
. "$top/scripts/arch.sh"
. "$top/selftests/support/monitor.sh"

serve()
{
	local line

	while IFS= read -r line; do
		echo "$line"
		case $line in
		'TAP version'*) execute qmp_capabilities '' ;;
		'# request: plug') execute device_add '"driver": "wda", "id": "wda1", "bus": "bridge"' ;;
		'# request: error '*)
			execute human-monitor-command \
				"\"command-line\": \"pcie_aer_inject_error ${line#*error }\"" ;;
		esac
	done
}

flavour=release options=()
if [ -n "${ALL:-}" ]; then
	flavour=${FLAVOUR:-release}
	(($#)) || set -- -F removal
elif (($# == 0)); then
	set -- -t a_job_fails_and_its_queue_and_an_idle_one_work_again -f slot
fi
[ "$flavour" = release ] || options+=(--debug)
[ "$arch" = arm64 ] || options+=(--qemu -global --qemu ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off)
# A kernel without ASPM does not ask the firmware for control of errors and slots.
"$top/qemu/wd-vm" --timeout 1800 --append pcie_ports=native --env ALL "${options[@]}" \
	--module "$build/selftests/modules/$flavour/wd_awake.ko" \
	--qemu -device --qemu pcie-root-port,id=bridge,chassis=1 \
	--qemu -device --qemu wda,id=wda1,bus=bridge \
	--qemu -qmp --qemu pipe:monitor \
	"$build/selftests/resets" "$@" | serve
