#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the command line of wd sha256 against sha256sum's, on the CPU.
. "$(dirname "$0")/../support/tap.sh"

PATH=$build/bin:$PATH
export WD_DEVICE=host LC_ALL=C

sum=$(echo data | sha256sum | cut -c 1-64)
wrong=$(echo other | sha256sum | cut -c 1-64)
names=(a 'b c' ' space' '*star' '(p) = q' 'é')
odd_names=($'new\nline' 'back\slash' $'return\r')

make_files()
{
	mkdir directory
	echo data | tee -- "${names[@]}" "${odd_names[@]}" >input
}

# Of the messages, only the warnings have sha256sum's words.
outcome()
{
	local status=0

	"$@" <input 2>err || status=$?
	echo "status $status"
	[ ! -s err ] || echo 'has a message'
	sed -n 's/^[a-z0-9]*: \(WARNING.*\|list: .*\)/\1/p' err
}

like_sha256sum()
{
	outcome sha256sum "$@" >theirs
	outcome wd sha256 "$@" >ours
	diff -a theirs ours && return
	echo "wd differs in: $*"
	[ ! -e list ] || cat -A list
	return 1
}

# checks LINE...: a list of these, with each option.
checks()
{
	local options

	printf '%s\n' "$@" >list
	for options in -c '--check --quiet' '-c --status' '-c --strict' -cw '-c --ignore-missing' \
		'-c --status --warn' '-c --warn --quiet' '-c --ignore-missing --status'; do
		# shellcheck disable=SC2086
		like_sha256sum $options list
	done
}

test_each_form_of_output_is_like_sha256sum()
{
	for option in -b --binary -t --text --tag -z --zero -bz -bt; do
		like_sha256sum "$option" "${names[@]}" "${odd_names[@]}" - missing
	done
	like_sha256sum --tag -z "${odd_names[@]}"
}

test_each_form_of_line_is_read_like_sha256sum()
{
	for option in -t -b --tag; do
		checks "$(sha256sum "$option" "${names[@]}" $'new\nline')"
		same "${#names[@]}" "$(wd sha256 -c list | head -n -1 | grep -c ': OK$')"
		# Versions of sha256sum differ in how they print these names.
		sha256sum "$option" "${odd_names[@]}" >list
		same 3 "$(wd sha256 -c --strict list | grep -c ': OK$')"
	done
	checks "${sum^^}  a" " $sum  a" "$sum"$'\t a' "SHA256(a)= $sum" '# a comment' '' "$sum  -"
	checks "$sum a" "$sum  space" "$sum *star"
	checks "$sum  a" "$sum a"
}

test_failures_are_like_sha256sum()
{
	checks "$wrong  a"
	checks "$sum  missing"
	checks "$sum  a" "$sum  missing"
	checks "$sum  a" "$wrong  b c" "$wrong  a" "$sum  directory" "$sum  a/b" "$sum  missing"
}

test_bad_lines_are_like_sha256sum()
{
	for line in nonsense ' ' "$sum" "$sum " "${sum:1}  a" "${sum}0  a" "g${sum:1}  a" "\\$sum  a\\" \
		"\\$sum  a\\x" "SHA256 (a) = ${sum}0" "SHA256 (a = $sum" "SHA256 (a) $sum" \
		"MD5 (a) = ${sum:32}"; do
		checks "$sum  a" "$line"
	done
	checks nonsense
	checks ''
}

test_lists_are_found_like_sha256sum()
{
	sha256sum a >list
	echo "$wrong  a" >bad
	like_sha256sum -c list bad list
	like_sha256sum -c missing list
	like_sha256sum -c directory
	printf '%s\n' "$sum  a" "$sum  -" >input
	like_sha256sum -c
	like_sha256sum -c - list
}

test_options_that_do_not_go_together_are_refused_like_sha256sum()
{
	sha256sum a >list
	for options in -cb -ct -cz '-c --tag' '--tag -t' --quiet --status --strict -w --ignore-missing; do
		# shellcheck disable=SC2086
		like_sha256sum $options list
	done
}

test_a_list_from_another_system_gives_the_same_result()
{
	local list expected=$'a: OK\nb c: FAILED'

	printf '%s\r\n' "$sum  a" "$wrong  b c" >crlf
	printf '\xef\xbb\xbf%s\n' "$sum  a" "$wrong  b c" >marked
	printf '%s\n%s' "$sum  a" "$wrong  b c" >unended
	printf 'SHA256 (%s) = %s \n' a "$sum" 'b c' "$wrong" >spaced
	for list in crlf marked unended spaced; do
		exits 1 wd sha256 -c "$list" >out
		same "$expected" "$(cat out)"
		same 'wd: WARNING: 1 computed checksum did NOT match' "$(cat err)"
	done
}

test_a_list_that_was_saved_wrongly_gets_the_cause()
{
	echo "$sum  a" | iconv -t UTF-16 >list
	fails 1 'not UTF-16' wd sha256 -c list
	printf '%s\r' "$sum  a" "$sum  b c" >list
	fails 1 'list has a CR inside a line' wd sha256 -c list
	printf '%s\n' "$sum  a" "$sum  a " >list
	fails 1 "list: 2: the space at the line's end" wd sha256 -c list
}

tap_setup=make_files
tap_main
