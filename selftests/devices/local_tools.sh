#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The embedded device under wd, libwdz and "make run", and as a user with no privilege.
# shellcheck disable=SC2317
top=$(realpath "$(dirname "$0")/../..")
. "$top/selftests/support/tap.sh"

test_wd_hashes_and_compresses_on_it()
{
	same "$(sha256sum </bin/bash)" "$("$top/build/bin/wd" -d local sha256 </bin/bash)"
	"$top/build/bin/wd" -d local gzip </bin/bash | gzip -d | cmp - /bin/bash
	WD_LOCAL_WORKERS=0 exits 1 "$top/build/bin/wd" -d local sha256 /bin/bash
	grep WD_LOCAL_WORKERS err
}

# The one worker calls zlib too, and must not be sent back to itself.
test_libwdz_offloads_to_it()
{
	WD_DEVICE=local WD_LOCAL_WORKERS=1 LD_PRELOAD=$top/build/lib/libwdz.so timeout 120 python3 -c '
import ctypes, zlib
counter = ctypes.CDLL(None).wda_device_counter
data = open("/bin/bash", "rb").read()
packed = zlib.compress(data)
assert counter(b"local", b"bytes") == len(data)
assert zlib.decompress(packed) == data
assert counter(b"local", b"bytes") > len(data)'
}

test_the_first_demonstration_needs_only_the_compiler_and_two_libraries()
{
	"$top/scripts/demo" local "$top/README.md" >out
	same 1 "$(grep -c '^local: the hash matches sha256sum' out)"
	same 3 "$(grep -c '^local .* MB/s' out)"
	MAKEFLAGS='' make -C "$top" -n -B build/samples/roundtrip PACKAGES=libraries >commands
	same 'scripts/install-packages libraries' "$(grep -E 'install-packages|wdcc|clang' commands)"
}

for test in $(tap_tests); do
	tap_run "${test#test_}" "$test"
done
tap_end
