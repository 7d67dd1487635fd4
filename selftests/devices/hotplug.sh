#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Plugs a second PCI device into a root port, and pulls it, whenever the guest's
# program asks. That prints the results.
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
		'# request: unplug') execute device_del '"id": "wda1"' '"device": "wda1"' ;;
		esac
	done
}

flavour=${FLAVOUR:-release}
options=(--timeout 900 --module "$build/selftests/modules/$flavour/wd_minimal.ko")
[ "$flavour" = release ] || options+=(--debug)
# Without ACPI the slot's driver is pciehp, and lockdep reports Linux's own lock order there.
[ "$arch" != arm64 ] || options+=(--append lockdep.prove_locking=0)
"$top/qemu/wd-vm" "${options[@]}" \
	--qemu -device --qemu pcie-root-port,id=bridge,chassis=1,mem-reserve=8M,pref64-reserve=8M \
	--qemu -qmp --qemu pipe:monitor \
	"$build/selftests/hotplug" "$@" | serve
