#!/bin/bash
# SPDX-License-Identifier: MIT
#
# libwdz against zlib under the sanitizers, with a stand-in for the device that fails at random.
# place: host
# shellcheck disable=SC2317
top=$(realpath "$(dirname "$0")/..")
. "$top/selftests/support/tap.sh"

sequences()
{
	WD_DEVICE=host "$top/build/selftests/zlib-sequences-host" "$@"
}

# A call that reads a stream's state and is not stood in for would see a stale one.
every_call_on_a_stream_is_stood_in_for()
{
	local shim=$top/build/lib/libwdz.so zlib

	zlib=$(ldd "$shim" | grep -oP 'libz\.so\.1 => \K\S+')
	nm -D --defined-only --without-symbol-versions -j "$zlib" | grep -E '^(de|in)flate' | sort >theirs
	nm -D --defined-only -j "$shim" | sort >ours
	# These two only keep a pointer, for a header that zlib deals with.
	same 'deflateSetHeader inflateGetHeader' "$(comm -23 theirs ours | xargs)"
	same 'compress compress2 uncompress uncompress2' "$(comm -13 theirs ours | xargs)"
}

tap_run deflate sequences deflate 0 60 400
tap_run inflate sequences inflate 0 150 400
tap_run deflate_of_many_segments sequences deflate 1000 6 2000
tap_run whole_buffers sequences whole 0 12 700
tap_run inflate_back sequences back 0 30 400
tap_run gz_files sequences file 0 20 400
tap_run small_work_stays_with_zlib sequences small 0 40 64
tap_run a_long_stream_returns_to_the_cpu sequences long 0 1 1024
tap_run deflate_in_threads sequences deflate 2000 20 300 20
tap_run inflate_in_threads sequences inflate 2000 40 300 20
tap_run every_call_on_a_stream_is_stood_in_for every_call_on_a_stream_is_stood_in_for
tap_end
