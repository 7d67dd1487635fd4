#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Debian's python3, git and pigz through libwdz. GNU gzip, which has no zlib in it, judges.
# place: release
# shellcheck disable=SC2317
top=$(realpath "$(dirname "$0")/..")
. "$top/selftests/support/tap.sh"

python=(/usr/bin/python3 -IS)
spare=/sys/kernel/config/wd_soft/zlib
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1

# Some of each file of the corpus.
plain=$(mktemp)
trap 'rm "$plain"' EXIT
IFS=: read -ra files <<<"$WD_TEST_FILES"
head -qc $((800000 / ${#files[@]})) "${files[@]}" >"$plain"
size=$(stat -c %s "$plain")

shim()
{
	LD_PRELOAD=libwdz.so "$@"
}

counter()
{
	cat "/sys/class/uacce/$WD_DEVICE/stats/bytes"
}

has_passed()
{
	(($(counter) > $1))
}

# offloads BYTES COMMAND...: the device takes more than so many.
offloads()
{
	local before

	before=$(counter)
	shim "${@:2}"
	has_passed $((before + $1))
}

restores()
{
	local file

	for file; do
		gzip -dc "$file" | cmp - "$plain"
	done
}

on_device()
{
	export WD_DEVICE=$1
	"$2"
}

test_python()
{
	shim "${python[@]}" "$top/selftests/zlib/streams.py" "$plain"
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
	local blob pack

	git init -q --template= --bare .
	blob=$(offloads $((size * 3 / 4)) git hash-object -w "$plain")
	git cat-file blob "$blob" | cmp - "$plain"
	pack=$(offloads "$size" git -c pack.compression=1 pack-objects -q out <<<"$blob")
	git verify-pack "out-$pack.idx"
	offloads $(($(stat -c %s "out-$pack.pack") / 2)) git index-pack -o again.idx "out-$pack.pack"
	cmp again.idx "out-$pack.idx"
}

test_random_calls_agree_with_zlib()
{
	shim "$top/build/selftests/zlib-sequences" deflate 0 3 300
	shim "$top/build/selftests/zlib-sequences" inflate 0 12 300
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

add_spare_device()
{
	mkdir "$spare"
	trap '[ ! -e $spare ] || rmdir $spare' EXIT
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
	within 60 has_passed 40000
	rmdir "$spare"
	tail -c +$((part + 1)) "$1"
}

python_outlives_the_software_device()
{
	add_spare_device
	shim "${python[@]}" "$top/selftests/zlib/streams.py" "$plain" "rmdir $spare"
	restores removed.gz
}

python_outlives_the_pci_device()
{
	export WD_DEVICE=wd_pci-0
	driver=/sys/bus/pci/drivers/wd_pci
	address=$(basename "$(realpath /sys/class/uacce/wd_pci-0/device)")
	trap '[ -e "$driver/$address" ] || echo "$address" >$driver/bind' EXIT
	shim "${python[@]}" "$top/selftests/zlib/streams.py" "$plain" "echo $address >$driver/unbind"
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

git_outlives_the_device()
{
	local blob

	git init -q --template= --bare from
	git init -q --template= --bare to
	blob=$(git -C from hash-object -w "$plain")
	git -C from -c pack.compression=1 pack-objects -q --stdout <<<"$blob" >pack
	add_spare_device
	# Above the threshold, it inflates the pack and deflates the object as they come.
	cut_short pack | shim git -C to -c core.bigFileThreshold=1k unpack-objects -q
	git -C to cat-file blob "$blob" | cmp - "$plain"
}

tap_run_on_both on_device
# These two meet a software device below.
for test in {pigz,git}_is_offloaded; do
	tap_run "wd_pci-0.$test" on_device wd_pci-0 "$test"
done
for test in with_no_device_the_bytes_are_zlib_s python_outlives_the_{software,pci}_device \
	    {pigz,git}_outlives_the_device; do
	tap_run "$test" "$test"
done
tap_end
