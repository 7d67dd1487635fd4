#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests Debian's python3, git and pigz through libwdz. GNU gzip, which has no zlib, checks results.
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/support/devices.sh"

python=(/usr/bin/python3 -IS)
situations=(timeout -s KILL 120 "$build/selftests/zlib-situations")
# What one of its round trips gives a device, at the least.
trip=200000
spare=/sys/kernel/config/wd_soft/zlib
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 LD_LIBRARY_PATH=$build/lib

# Some of each file of the corpus.
plain=$(mktemp)
trap 'rm "$plain"' EXIT
IFS=: read -ra files <<<"$WD_TEST_FILES"
head -qc $((800000 / ${#files[@]})) "${files[@]}" >"$plain"
size=$(stat -c %s "$plain")

shim()
{
	LD_PRELOAD="libwdz.so ${LD_PRELOAD:-}" "$@"
}

# offloads BYTES COMMAND...: the device takes more than so many.
offloads()
{
	raises bytes "$1" shim "${@:2}"
}

restores()
{
	local file

	for file; do
		gzip -dc "$file" | cmp - "$plain"
	done
}

test_python_s_streams_are_offloaded()
{
	shim "${python[@]}" "$top/selftests/zlib/preload/streams.py" "$plain"
	restores whole.gz copy.gz original.gz
}

pigz_is_offloaded()
{
	offloads $((size * 3 / 4)) pigz -1 -p 3 <"$plain" >packed.gz
	restores packed.gz
	offloads $(($(stat -c %s packed.gz) / 2)) pigz -dc packed.gz | cmp - "$plain"
}

git_is_offloaded()
{
	git init -q --template= --bare .
	blob=$(offloads $((size * 3 / 4)) git hash-object -w "$plain")
	git cat-file blob "$blob" | cmp - "$plain"
	pack=$(offloads "$size" git -c pack.compression=1 pack-objects -q out <<<"$blob")
	git verify-pack "out-$pack.idx"
	shim git index-pack -o again.idx "out-$pack.pack"
	cmp again.idx "out-$pack.idx"
	offloads $(($(stat -c %s "out-$pack.pack") / 2)) git fsck --no-dangling
}

test_random_calls_agree_with_zlib()
{
	shim "$build/selftests/zlib-sequences" deflate 0 3 300
	shim "$build/selftests/zlib-sequences" inflate 0 12 300
}

# Each device says where its blocks begin, and the CPU goes on from there.
test_small_calls_are_not_a_job_each()
{
	shim "$build/selftests/zlib-sequences" calls 0 1 1000
}

python_works_over_zlib_ng()
{
	export LD_LIBRARY_PATH=$build/zlib-ng:$LD_LIBRARY_PATH
	shim "${python[@]}" -c 'import zlib; print(zlib.ZLIB_RUNTIME_VERSION)' | grep zlib-ng
	test_python_s_streams_are_offloaded
}

cpython_s_own_tests_pass()
{
	offloads 1000000 "${python[@]}" "$top/selftests/zlib/preload/cpython.py"
}

# situation TRIPS NAME [ARGUMENT]...
situation()
{
	offloads $(($1 * trip)) "${situations[@]}" "${@:2}"
}

fork_in_a_signal_handler()
{
	shim "${situations[@]}" fork-in-handler small
	situation 1 fork-in-handler large
}

a_handler_may_jump_out_of_deflate()
{
	shim "${situations[@]}" jump cat "/sys/class/uacce/$WD_DEVICE/stats/bytes" >before
	counter_exceeds bytes $(($(<before) + trip))
}

the_smallest_stack_is_enough()
{
	situation 1 small-stack
	WD_DEVICE='' shim "${situations[@]}" small-stack
	WD_DEVICE=absent shim "${situations[@]}" small-stack
}

# The manual's list: the indented lines of its section.
read -r -d '' -a allowed < <(sed -n '/^## seccomp/,/^## /s/^    //p' "$top/Documentation/user/zlib.md")

test_the_manual_s_seccomp_filter_is_enough()
{
	situation 4 confine 3 "${allowed[@]}"
	exits 159 shim "${situations[@]}" confine 3 "${allowed[@]/#ioctl/getpid}"
}

seccomp_with_any_device_or_none()
{
	shim env WD_DEVICE= "${situations[@]}" confine 3 "${allowed[@]}"
	WD_DEVICE=absent shim "${situations[@]}" confine 3 "${allowed[@]}"
}

# libwd looks for the reason, though nobody will read it.
seccomp_with_a_device_that_is_denied_or_full()
{
	add_spare_device 1
	chown nobody:disk /dev/{,uacce/}"$WD_DEVICE"
	chmod 660 /dev/{,uacce/}"$WD_DEVICE"
	shim setpriv --bounding-set -all "${situations[@]}" confine 3 "${allowed[@]}"
	shim setpriv --bounding-set -all "${situations[@]}" small-stack
	exec 3<>"/dev/uacce/$WD_DEVICE"
	shim "${situations[@]}" confine 3 "${allowed[@]}"
	shim "${situations[@]}" small-stack
	same 0 "$(counter bytes)"
}

# As if the modules were not loaded.
with_no_device_the_bytes_are_zlib_s()
{
	head -c 150000 "$plain" >part
	cat >programs <<-END
	pigz -1 <part | tee packed.gz
	pigz -d <packed.gz
	${python[*]} -c 'import zlib; print(zlib.compress(open("part", "rb").read(), 1))'
	git init -q --template= --bare repository
	git -C repository hash-object -w ../part
	cat repository/objects/??/*
	rm -r repository
	END
	sh -e programs >expected
	shim unshare -m sh -ec 'mount -t tmpfs none /sys/class; . ./programs' >seen 2>err
	cmp expected seen
	same '' "$(<err)"
}

# add_spare_device [QUEUES]
add_spare_device()
{
	mkdir "$spare"
	trap '[ ! -e $spare ] || rmdir $spare' EXIT
	(($# == 0)) || echo "$1" >"$spare/queues"
	echo 1 >"$spare/live"
	WD_DEVICE=$(<"$spare/name")
	export WD_DEVICE
}

# cut_short FILE: writes it out, and removes the device once that has had some of the first part.
cut_short()
{
	local part

	part=$(($(stat -c %s "$1") * 3 / 4))
	head -c "$part" "$1"
	within 60 counter_exceeds bytes 40000
	rmdir "$spare"
	tail -c +$((part + 1)) "$1"
}

python_outlives_the_software_device()
{
	add_spare_device
	shim "${python[@]}" "$top/selftests/zlib/preload/streams.py" "$plain" "rmdir $spare"
	restores removed.gz
}

python_outlives_the_pci_device()
{
	export WD_DEVICE=wd_pci-0
	driver=/sys/bus/pci/drivers/wd_pci
	address=$(basename "$(realpath /sys/class/uacce/wd_pci-0/device)")
	trap '[ -e "$driver/$address" ] || echo "$address" >$driver/bind' EXIT
	shim "${python[@]}" "$top/selftests/zlib/preload/streams.py" "$plain" "echo $address >$driver/unbind"
	restores removed.gz
}

pigz_outlives_the_device()
{
	add_spare_device
	cut_short "$plain" | shim pigz -1 -p 3 >packed.gz
	restores packed.gz
	add_spare_device
	cut_short packed.gz | shim pigz -d | cmp - "$plain"
}

# It lives on past the next search for a device.
seccomp_outlives_the_device()
{
	add_spare_device
	LD_PRELOAD=libwdz.so "${situations[@]}" confine -1 "${allowed[@]}" &
	program=$!
	within 60 counter_exceeds bytes "$trip"
	rmdir "$spare"
	sleep 2
	kill "$program"
	exits 143 wait "$program"
}

git_outlives_the_device()
{
	git init -q --template= --bare from
	git init -q --template= --bare to
	blob=$(git -C from hash-object -w "$plain")
	git -C from -c pack.compression=1 pack-objects -q --stdout <<<"$blob" >pack
	add_spare_device
	# Above the threshold, it inflates the pack and deflates the object as they come.
	cut_short pack | shim git -C to -c core.bigFileThreshold=1k unpack-objects -q
	git -C to cat-file blob "$blob" | cmp - "$plain"
}

# on_pci NAME COMMAND...
on_pci()
{
	tap_run "wd_pci-0.$1" on_device wd_pci-0 bytes "${@:2}"
}

if [ "${devices[0]}" = local ]; then
	tap_run_on_devices bytes {pigz,git}_is_offloaded cpython_s_own_tests_pass
	tap_end
fi
tap_run_on_devices bytes
# The rest does not depend on the kind of device, or adds a software device of its own.
devices=(wd_pci-0)
tap_run_on_devices bytes {pigz,git}_is_offloaded ${ALL:+cpython_s_own_tests_pass} \
	fork_in_a_signal_handler a_handler_may_jump_out_of_deflate the_smallest_stack_is_enough
on_pci fork_beside_other_threads situation 5 fork-beside-threads
on_pci closefrom_takes_nothing_from_the_program situation 10 close-all
on_pci no_call_is_a_cancellation_point situation 2 cancel
on_pci calls_from_destructors_and_atexit situation 4 ends
on_pci a_constructor_may_wait_for_the_first_call \
	situation 1 load "$build/selftests/zlib_plugin.so"
on_pci dlclose_leaves_nothing_dangling \
	raises bytes $((3 * trip)) "${situations[@]}" unload libwdz.so
tap_run_each seccomp_with_any_device_or_none
if [ -e "$build/zlib-ng/libz.so.1" ]; then
	tap_run_on_devices bytes python_works_over_zlib_ng
else
	tap_skip "wd_pci-0.python_works_over_zlib_ng" "zlib-ng is installed with micromamba"
fi
tap_run_each with_no_device_the_bytes_are_zlib_s python_outlives_the_{software,pci}_device \
	    {pigz,git,seccomp}_outlives_the_device seccomp_with_a_device_that_is_denied_or_full
tap_end
