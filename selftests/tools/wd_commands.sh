#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the wd command on each device against sha256sum, gzip and pigz, and runs the samples.
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/support/devices.sh"

PATH=$build/bin:$PATH
IFS=: read -r -a corpus <<<"$WD_TEST_FILES"
text=${corpus[0]}

# flip FILE OFFSET: a negative offset counts from the end.
flip()
{
	perl -e 'open F, "+<", shift; $at = shift; $at += -s F if $at < 0;
		 seek F, $at, 0; read F, $c, 1; seek F, $at, 0; print F $c ^ "\x01"' "$@"
}

test_sha256_prints_what_sha256sum_does()
{
	local odd=$'new\nline\\'

	cat "${corpus[@]}" >long
	head -c 1048576 long >exact
	touch empty "$odd" ./-dash
	same "$(sha256sum -- "${corpus[@]}" long exact empty "$odd" -dash - <"$text")" \
		"$(wd sha256 -- "${corpus[@]}" long exact empty "$odd" -dash - <"$text")"
	same "$(sha256sum <long)" "$(dd if=long bs=7001 status=none | wd sha256)"
}

slow_test_sha256_goes_on_after_a_bad_file()
{
	mkdir directory
	exits 1 wd sha256 missing directory "$text" >out
	same "$(sha256sum "$text")" "$(cat out)"
	same $'wd: missing: No such file or directory\nwd: directory: Is a directory' "$(cat err)"
	fails 1 'cannot write to standard output' wd sha256 "$text" >/dev/full
}

slow_test_sha256_checks_a_list()
{
	cp "$text" file
	sha256sum "$text" file >list
	flip file -1
	exits 1 wd sha256 -c list >out
	same "$text: OK"$'\nfile: FAILED' "$(cat out)"
}

test_tar_uses_gzip_both_ways()
{
	cp "$text" file
	tar -I 'wd gzip -1' -cf ours.tgz file
	tar -xzOf ours.tgz | cmp - file
	tar -czf theirs.tgz file
	env WD_DEVICE=absent tar -I "wd -d $WD_DEVICE gzip" -xOf theirs.tgz | cmp - file
}

slow_test_crc32_is_gzip_s()
{
	same 'cbf43926  -' "$(printf 123456789 | wd crc32)"
	same '00000000  -' "$(wd crc32)"
	cat "${corpus[@]}" >long
	same "$(gzip -1 <long | tail -c 8 | od -An -N4 -tx4 | tr -d ' ')  long" "$(wd crc32 long)"
}

slow_test_gzip_reads_ours_at_each_level()
{
	for level in -1 -6 -9 --fast; do
		wd gzip -c "$level" "$text" >"packed$level"
		gzip -dc "packed$level" | cmp - "$text"
	done
	(($(stat -c %s packed-9) < $(stat -c %s packed-1)))
	cmp packed-1 packed--fast
	wd gzip | gzip -dc | cmp - /dev/null
	head -c 3000000 /dev/urandom >noise
	wd gzip -1 <noise >noise.gz
	gzip -dc noise.gz | cmp - noise
}

slow_test_a_file_is_replaced_and_keeps_its_mode_and_time()
{
	cp "$text" file
	chmod 640 file
	touch -d @1000000000 file
	wd gzip file
	holds file.gz
	same 'file' "$(gzip -lN file.gz | awk 'END { print $NF }')"
	wd gunzip file.gz
	holds file
	cmp file "$text"
	same '640 1000000000' "$(stat -c '%a %Y' file)"

	wd gzip -k file
	mv file.gz archive.tgz
	wd gunzip -k archive.tgz
	holds archive.tar archive.tgz file
}

slow_test_gunzip_reads_gzip_and_pigz_and_several_members()
{
	cat "${corpus[@]}" >long
	{
		gzip -1 -c long
		gzip </dev/null
		pigz -1 -b 32 -i -C 'a comment' -c long
		pigz -0 <"$text"
		head -c 5000000 /dev/zero | gzip -1
		head -c 1000 /dev/zero
	} >all.gz
	wd gunzip -t all.gz
	dd if=all.gz bs=4099 status=none | wd gunzip |
		cmp - <(cat long long "$text" && head -c 5000000 /dev/zero)
}

slow_test_gunzip_reads_every_header_field()
{
	local header='\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x04\0ab\0\0name\0comment\0'

	{
		printf '%b' "$header"
		printf '%b' "$header" | gzip | tail -c 8 | head -c 2
		echo hello | gzip | tail -c +11
	} >fields.gz
	same hello "$(gzip -dc fields.gz)"
	same hello "$(wd gunzip -c fields.gz)"
	flip fields.gz 17
	fails 1 'header is corrupt' wd gunzip -c fields.gz
}

# refused MESSAGE: bad.gz is all that the directory holds, before and after.
refused()
{
	local before

	before=$(sha256sum bad.gz)
	fails 1 "^wd: bad.gz: .*$1" wd gunzip bad.gz
	holds bad.gz
	same "$before" "$(sha256sum bad.gz)"
}

slow_test_a_damaged_file_leaves_no_output_and_stays()
{
	gzip <"$text" >bad.gz
	flip bad.gz -8
	refused 'crc error'
	flip bad.gz -8
	flip bad.gz -1
	refused 'length error'
	for length in 0 1 5 10 3000 -8 -1; do
		head -c "$length" < <(gzip <"$text") >bad.gz
		refused 'unexpected end of file'
	done
	printf '\x1f\x8b\x08\0\0\0\0\0\0\x03\x07\0\0' >bad.gz
	refused 'data is corrupt'
	cp "$text" bad.gz
	refused 'not in gzip format'
	{ gzip <"$text" && printf '\x1f\x8b'; } >bad.gz
	refused 'unexpected end of file'
}

slow_test_trailing_garbage_is_a_warning_and_the_input_stays()
{
	{ gzip <"$text" && echo garbage; } >file.gz
	fails 2 'trailing garbage' wd gunzip file.gz
	cmp file "$text"
	holds file file.gz
}

slow_test_forced_to_standard_output_other_data_passes_through()
{
	{ echo one | gzip && printf 'two'; } >mixed
	printf x >short
	same $'one\ntwox' "$(wd gunzip -cf mixed /dev/null short)"
}

slow_test_a_closed_stream_is_not_mistaken_for_a_file()
{
	exits 1 wd sha256 "$text" - <&- >out
	same "$(sha256sum "$text")" "$(cat out)"
	{ gzip <"$text" && echo garbage; } >file.gz
	exits 2 sh -c 'wd gunzip file.gz >&- 2>&-'
	cmp file "$text"
}

slow_test_what_gzip_leaves_alone_is_left_alone()
{
	echo new >file
	echo old >file.gz
	mkdir directory
	mkfifo fifo
	ln -s file link
	exits 2 wd gzip file
	exits 2 wd gzip directory fifo
	install -m 4755 file setuid
	exits 2 wd gzip setuid
	rm setuid
	exits 1 wd gzip link directory
	exits 0 wd gzip file.gz
	exits 2 wd gunzip file
	holds directory fifo file file.gz link
	same old "$(cat file.gz)"
	exits 1 wd gzip -f missing file
	same new "$(gzip -dc file.gz)"
}

a_full_disk_leaves_no_output_and_keeps_the_input()
{
	mkdir small
	mount -t tmpfs -o size=1500k none small
	trap 'cd /; umount "$OLDPWD"' EXIT
	cd small
	head -c 1000000 /dev/urandom >file
	same 'wd: file.gz: No space left on device 1' "$(wd gzip -1 file 2>&1 | tr '\n' ' '; echo "${PIPESTATUS[0]}")"
	holds file
}

a_signal_leaves_no_output_and_keeps_the_input()
{
	truncate -s 100G file
	before=$(counter jobs)
	wd gzip -1 file &
	within 60 counter_exceeds jobs "$before"
	kill -TERM $!
	exits 143 wait $!
	holds file
}

slow_test_a_long_stream_needs_little_memory()
{
	head -c 64M /dev/zero | (ulimit -v 24000 && wd gzip -1) | (ulimit -v 24000 && wd gunzip) |
		cmp - <(head -c 64M /dev/zero)
}

slow_test_progress_shows_only_on_a_terminal()
{
	timeout 60 script -qec 'until grep -q MiB/s shown; do echo a; sleep 0.1; done | wd sha256' \
		/dev/null >shown
	grep 'standard input.*MiB/s' shown
	exits 0 sh -c '{ echo a; sleep 2; echo b; } | wd sha256'
	same '' "$(cat err)"
	exits 1 script -qec 'echo a | wd gzip' /dev/null >shown
	grep 'not written to a terminal' shown
}

test_the_option_wins_over_the_variable()
{
	raises jobs 0 env WD_DEVICE=host wd -d "$WD_DEVICE" crc32 "$text"
	raises jobs 0 env WD_DEVICE=host wd crc32 "$text" --device "$WD_DEVICE"
}

test_the_samples_run()
{
	same "$WD_DEVICE copied \"a plain pointer\"" "$("$build/samples/hello")"
	same "block 7: $(head -c 64K /dev/zero | tr '\0' h | wd -d host crc32 | cut -c1-8)" \
		"$("$build/samples/batch" | sed -n 8p)"
}

# offloads SAMPLE OUTPUT INSTRUCTIONS [ARGUMENT]...: the device runs more than that many.
offloads()
{
	raises instructions "$3" "$build/samples/$1" "${@:4}" >out
	same "$WD_DEVICE $2" "$(<out)"
	same "host $2" "$(WD_DEVICE=host "$build/samples/$1" "${@:4}")"
}

test_the_samples_with_kernels_run()
{
	offloads sum 'found the sum 1498500' 4000
	offloads overlap 'found 2262 primes while the CPU found 7330' 1000000
	offloads tree 'found 1522756 under "key 1234"' 100
	offloads counter 'and the CPU counted to 400000' 200000
	offloads cores 'found the sum 536854528 on 64 cores' 32768
	offloads pipeline 'found c1446436 for Hello' 100 Hello
}

list_shows_both_devices()
{
	same 'NAME wd_pci-0 wd_soft-0' "$(wd list | cut -d' ' -f1 | xargs)"
	same 'NAME wd_soft-0' "$(wd list -d wd_soft-0 | cut -d' ' -f1 | xargs)"
	# shellcheck disable=SC2016
	same 'wd_pci-0 1024 sha256 wd_soft-0 1024 sha256' "$(wd list --json | perl -MJSON::PP -0e '
		print join " ", map { $_->{name}, $_->{queues}, $_->{algorithms}[5] } @{decode_json <>}')"
	same '[]' "$(unshare -m sh -c 'mount -t tmpfs none /sys/class && wd list --json')"
}

mistakes_are_named()
{
	echo data >file
	fails 1 'no device wd_pci-7' wd -d wd_pci-7 gzip file
	holds file
	fails 1 'not a command' wd frobnicate
	exits 1 wd sha256 -9
	grep "invalid option -- '9'" err
	grep 'for the options of sha256' err
	exits 1 wd
	wd --help | grep ^usage
	same "wd (WarpDrive) $(grep -om1 '[0-9][^)]*' "$top/debian/changelog")" "$(wd --version)"
}

tap_run_on_devices jobs
# These need root, or sysfs.
if [ "${devices[0]}" != local ]; then
	tap_run_on_devices jobs a_{full_disk,signal}_leaves_no_output_and_keeps_the_input
	tap_run_each list_shows_both_devices
else
	tap_run_each mistakes_are_named
fi
tap_end
