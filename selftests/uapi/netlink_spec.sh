#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the YNL specification of the netlink family. On the host, the check in "make lint" must
# find a change to any one file. In the guest, the kernel's own client must be able to use it.
. "$(dirname "$0")/../support/tap.sh"

linux=$build/guest/linux-source
spec=include/uapi/warpdrive_netlink.yaml
header=include/uapi/warpdrive_netlink.h
policy=kernel/core/netlink_gen.c

# check_refuses FILE SED-COMMAND MESSAGE: the check passes on a copy, and fails after the edit.
check_refuses()
{
	env -C "$top" cp --parents "$spec" "$header" kernel/core/netlink_gen.{c,h} "$PWD"
	"$top/scripts/netlink" check "$linux"
	sed -i "$2" "$1"
	exits 1 "$top/scripts/netlink" check "$linux"
	grep -F "$3" err
}

# dump OPERATION [OPTION]...: leaves a line "DEVICE.ATTRIBUTE=VALUE" for each in the file "out".
dump()
{
	/usr/bin/python3 -B "$linux/tools/net/ynl/pyynl/cli.py" --spec "$top/$spec" --no-schema \
		--output-json --dump "$@" | /usr/bin/python3 -c 'import json, sys
for reply in json.load(sys.stdin):
    for name, value in reply.items():
        print("%s.%s=%s" % (reply["device"], name, value))' | tee out
}

ynl_lists_the_devices()
{
	dump get-devices
	for path in /sys/class/uacce/{wd_soft-0,wd_pci-0}; do
		grep -x "${path##*/}.api=$(cat "$path/api")" out
		grep -x "${path##*/}.queues=$(cat "$path/max_instances")" out
		grep -x "${path##*/}.jobs=$(cat "$path/stats/jobs")" out
	done
}

ynl_lists_the_queues_of_one_device()
{
	local opener=$BASHPID

	exec 3<>/dev/uacce/wd_soft-0 4<>/dev/uacce/wd_pci-0
	dump get-queues --json '{"device": "wd_pci-0"}'
	grep -x "wd_pci-0.pid=$opener" out
	grep -x wd_pci-0.class=fair out
	grep -x wd_pci-0.weight=1024 out
	lacks wd_soft out
}

if [ -n "${WD_TEST_DEVICES:-}" ]; then
	tap_run_each ynl_lists_the_devices ynl_lists_the_queues_of_one_device
else
	tap_run a_changed_header_is_found check_refuses \
		$header 's/WD_A_PID,/WD_A_PID = 99,/' "$header does not match"
	tap_run a_changed_policy_is_found check_refuses \
		$policy 's/NLA_NUL_STRING/NLA_STRING/' "$policy does not match"
	tap_run a_new_attribute_in_the_spec_is_found check_refuses \
		$spec '/name: address/a\      - {name: new, type: u32}' "$header does not match"
	tap_run a_changed_limit_in_the_spec_is_found check_refuses \
		$spec 's/max-len: 63/max-len: 15/' "$policy does not match"
	tap_run a_spec_that_breaks_the_schema_is_refused check_refuses \
		$spec 's/type: u32/type: u24/' ValidationError
fi
tap_end
