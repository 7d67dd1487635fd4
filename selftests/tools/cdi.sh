#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests "wd cdi", and that podman can give a container a device by its file.
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/support/devices.sh"

# A root with wd, a shell and their libraries.
make_root()
{
	local library

	install -D -t root/bin "$build/bin/wd" /bin/sh
	for library in $(ldd "$build/bin/wd" | grep -oP '/\S+'); do
		case $library in
		/lib64/*) install -D "$library" "root$library" ;;
		*) install -D -t root/lib "$library" ;;
		esac
	done
}

# contained DEVICE SCRIPT. The guest's kernel has no BPF for a device cgroup.
contained()
{
	timeout 300 podman --root "$PWD/storage" --runroot "$PWD/run" --tmpdir "$PWD/tmp" \
		--storage-driver vfs --runtime crun --cgroup-manager cgroupfs --events-backend none \
		run --rm --network none --cgroups disabled --log-driver none \
		--device "warpdrive/accelerator=$1" --rootfs "$PWD/root" /bin/sh -c "$2"
}

test_podman_hands_out_one_device()
{
	make_root
	# Debian's own settings have a sysctl of IPv4, which the guest lacks.
	touch containers.conf
	export CONTAINERS_CONF=$PWD/containers.conf
	head -c 100000 /dev/urandom >root/data
	sum=$(sha256sum <root/data)
	mkdir -p /run/cdi
	trap 'rm -r /run/cdi' EXIT
	wd cdi /run/cdi/warpdrive.json

	on_device wd_pci-0 jobs contained wd_pci-0 \
		'echo /dev/wd_* /dev/uacce/*; wd sha256 </data; ! wd -d wd_soft-0 crc32 2>&1' >out
	same "/dev/wd_pci-0 /dev/uacce/wd_pci-0"$'\n'"$sum" "$(head -2 out)"
	grep 'a container must be given it' out
}

test_each_name_has_its_nodes()
{
	local pci='/dev/wd_pci-0 /dev/uacce/wd_pci-0' soft='/dev/wd_soft-0 /dev/uacce/wd_soft-0'

	wd cdi >all.json
	wd -d wd_pci-0 cdi >one.json
	/usr/bin/python3 -IS - all.json one.json >names <<-'END'
	import json, sys
	for name in sys.argv[1:]:
	    for device in json.load(open(name))['devices']:
	        print(name, device['name'], *(node['path'] for node in device['containerEdits']['deviceNodes']))
	END
	diff - names <<-END
	all.json wd_pci-0 $pci
	all.json wd_soft-0 $soft
	all.json all $pci $soft
	one.json wd_pci-0 $pci
	END
}

test_a_file_is_replaced_only_when_asked()
{
	umask 077
	echo old >a.json
	exits 2 wd cdi a.json
	same old "$(<a.json)"
	wd cdi -f a.json
	wd cdi | cmp - a.json
	same 644 "$(stat -c %a a.json)"
	holds a.json
}

test_a_failure_says_why_and_keeps_the_file()
{
	echo old >a.json
	fails 1 'there is no accelerator' \
		unshare -m sh -c 'mount -t tmpfs none /sys/class && wd cdi -f a.json'
	fails 1 'wd_pci-0 has no node in /dev' \
		unshare -m sh -c 'mount -t tmpfs none /dev && wd cdi -f a.json'
	fails 1 'there is no device wd_none-0' wd -d wd_none-0 cdi -f a.json
	fails 1 'ends in .json or .yaml' wd cdi a.txt
	fails 1 'missing/a.json: No such file' wd cdi missing/a.json
	exits 1 wd cdi a.json b.json
	same old "$(<a.json)"
	holds a.json
}

tap_main
