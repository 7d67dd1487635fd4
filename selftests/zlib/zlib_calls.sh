#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests libwdz against zlib under the sanitizers, with a mock device that fails at random.
. "$(dirname "$0")/../support/tap.sh"

sequences()
{
	WD_DEVICE=host "$build/selftests/zlib-sequences-host" "$@"
}

over_zlib_ng()
{
	LD_LIBRARY_PATH=$build/zlib-ng sequences "$@" | grep zlib-ng
}

# on_both NAME ARGUMENT...
on_both()
{
	tap_run "$1" sequences "${@:2}"
	if [ -e "$build/zlib-ng/libz.so.1" ]; then
		tap_run "zlib-ng.$1" over_zlib_ng "${@:2}"
	else
		tap_skip "zlib-ng.$1" "zlib-ng is installed with micromamba"
	fi
}

# A call that reads a stream's state and is not stood in for would see a stale one.
every_call_on_a_stream_is_stood_in_for()
{
	local shim=$build/lib/libwdz.so zlib

	zlib=$(ldd "$shim" | grep -oP 'libz\.so\.1 => \K\S+')
	nm -D --defined-only --without-symbol-versions -j "$zlib" | grep -E '^(de|in)flate' | sort >theirs
	nm -D --defined-only -j "$shim" | sort >ours
	# These two only keep a pointer, for a header that zlib deals with.
	same 'deflateSetHeader inflateGetHeader' "$(comm -23 theirs ours | xargs)"
	same 'compress compress2 uncompress uncompress2' "$(comm -13 theirs ours | xargs)"
}

on_both deflate deflate 220 80 400
on_both inflate inflate 0 250 400
on_both deflate_of_many_segments deflate 1000 6 2000
on_both inflate_of_many_blocks inflate 1000 30 2000
on_both whole_buffers whole 0 12 700
on_both inflate_back back 0 30 400
on_both noise_between_text noise 0 10 400
on_both small_work_stays_with_zlib small 0 40 64
on_both small_calls_are_not_a_job_each calls 0 3 2000
on_both a_long_stream_stays_on_the_device_in_little_memory long 0 2 1024
tap_run gz_files sequences file 0 20 400
tap_run deflate_in_threads sequences deflate 2000 20 300 20
tap_run inflate_in_threads sequences inflate 2000 40 300 20
# The arm64 guest has no nm, and the calls are the same there.
[ -n "$cross" ] || tap_run_each every_call_on_a_stream_is_stood_in_for
tap_end
