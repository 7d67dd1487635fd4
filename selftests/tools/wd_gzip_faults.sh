#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests that wd gzip loses no data, whichever system call fails and wherever a signal lands.
. "$(dirname "$0")/../support/tap.sh"

PATH=$build/bin:$PATH
export WD_DEVICE=host LC_ALL=C

# The trace goes outside the directory, so that "holds" does not see it.
trace=../trace
# With these, wd cannot use a file with no name, as on NFS.
no_unnamed_files=(-e 'inject=?access,?faccessat:error=ENOENT')

# prepare OPTION: sets "input" and "output", and leaves only the input in the directory.
prepare()
{
	find . -mindepth 1 -delete
	seq 3000 | tee ../original >file
	input=file output=file.gz
	if [[ $1 == *d* ]]; then
		gzip file
		input=file.gz output=file
	fi
}

is_whole()
{
	[ -e "$1" ] || return
	if [ "$1" = file ]; then cmp file ../original; else gzip -dc file.gz | cmp - ../original; fi
}

# Each call in the trace from the opening of the input on, as strace's NAME:when=NUMBER.
calls()
{
	awk -F '(' '/^[a-z]/ { count[$1]++ } /^open.*"file/ { began = 1 }
		began && /^[a-z]/ && !/^(rt_sig|exit|brk|m|f?access)/ { print $1 ":when=" count[$1] }' "$trace"
}

# at_each_call CHECK FAULT [STRACE_OPTION]...: runs "CHECK CALL STATUS" after each fault.
at_each_call()
{
	local option call all status

	for option in -6 -d; do
		prepare "$option"
		strace -o "$trace" "${@:3}" wd gzip "$option" "$input"
		mapfile -t all < <(calls)
		((${#all[@]} > 12))
		for call in "${all[@]}"; do
			echo "wd gzip $option, with $2 at $call"
			prepare "$option"
			status=0
			strace -o "$trace" "${@:3}" -e "inject=$call:$2" wd gzip "$option" "$input" ||
				status=$?
			[ -e "$input" ] || [ -e "$output" ]
			[ ! -e "$input" ] || is_whole "$input"
			[ ! -e "$output" ] || is_whole "$output"
			"$1" "${call%:*}" "$status"
		done
	done
}

has_no_temporary_file()
{
	same '' "$(find . -name '.wd-*')"
}

after_an_error()
{
	has_no_temporary_file
	case $1 in
	open*|read|write|fsync|link*|rename*)
		# A file with a name can take the place of one without.
		grep -q 'O_TMPFILE.*INJECTED' "$trace" || same "1 $input" "$2 $(ls "$input")" ;;
	fchmod|utimensat|unlink*)
		same 2 "$2" ;;
	esac
	(($2 != 0)) || holds "$output"
}

after_sigterm()
{
	has_no_temporary_file
	same 143 "$2"
}

after_sigkill()
{
	same 137 "$2"
}

test_an_error_at_any_call_loses_nothing()
{
	at_each_call after_an_error error=EIO
	at_each_call after_an_error error=EIO "${no_unnamed_files[@]}"
}

test_sigterm_at_any_call_loses_nothing_and_leaves_nothing()
{
	at_each_call after_sigterm signal=TERM
	at_each_call after_sigterm signal=TERM "${no_unnamed_files[@]}"
}

test_sigkill_at_any_call_loses_nothing()
{
	at_each_call after_sigkill signal=KILL
}

test_the_output_and_its_name_are_synced_before_the_input_goes()
{
	for option in -6 -d; do
		prepare "$option"
		strace -o "$trace" -y -e 'trace=/^(write|fsync|rename|unlink)' wd gzip "$option" "$input"
		same 'write fsync rename fsync-directory unlink' "$(sed -E \
			"s|^fsync\([0-9]+<$PWD>.*|fsync-directory|; s/(at2?)?\(.*//; /^\+/d" "$trace" |
			uniq | xargs)"
	done
}

test_force_keeps_the_old_output_until_the_new_one_is_whole()
{
	prepare -6
	echo old >file.gz
	exits 1 strace -o "$trace" -e inject=fsync:error=ENOSPC wd gzip -f file
	same old "$(cat file.gz)"
	holds file file.gz
}

test_a_late_error_of_standard_output_is_a_failure()
{
	prepare -6
	for fault in close fdatasync; do
		exits 1 strace -o "$trace" -P "$PWD/file.gz" -e "inject=$fault:error=ENOSPC" \
			sh -c 'exec wd gzip -c --synchronous file >file.gz'
		grep 'standard output: No space' err
	done
}

# while_stopped STATUS COMMAND: runs COMMAND after wd gzip has read all of its input.
while_stopped()
{
	local tracer

	prepare -6
	rm -f "$trace"
	timeout 60 strace -f -o "$trace" -e inject=fsync:signal=STOP:when=1 wd gzip file 2>../message &
	tracer=$!
	within 60 grep -qs 'stopped by SIGSTOP' "$trace"
	sh -c "$2"
	kill -CONT "$(awk '{ print $1; exit }' "$trace")"
	exits "$1" wait "$tracer"
}

test_an_input_that_changes_meanwhile_is_kept()
{
	for change in 'echo more >>file' 'echo other >new && mv new file'; do
		while_stopped 2 "$change"
		grep 'file changed while it was read' ../message
		holds file file.gz
	done
}

test_an_output_that_appears_meanwhile_is_not_overwritten()
{
	while_stopped 2 'echo other >file.gz'
	same other "$(cat file.gz)"
	is_whole file
	holds file file.gz
}

tap_main
