#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Checks each model with spin: it must hold, and must fail without any one of its
# barriers. Each barrier must also still be in the code.

. "$(dirname "$0")/../support/tap.sh"

# search MODEL BARRIER: the checker stops at its first error.
search()
{
	WITHOUT=$2 "$build/selftests/models/$1" -n -w20 | tee found
	lacks -E 'too small|invalid array index|out of memory' found
}

is_sound()
{
	search "$1" 0
	grep -q 'errors: 0$' found
}

# needs MODEL BARRIER [FILE FUNCTION TEXT], where FUNCTION may also be a macro
needs()
{
	search "$1" "$2"
	grep -E '^pan:1: (assertion violated|invalid end state)' found
	[ "$1" != litmus ] || return 0
	sed -n "/^[A-Za-z#].*[ *]$4(.*[^;]\$/,/^}/p" "$top/$3" >function
	grep -F "$5" function
}

for path in "$top"/selftests/fuzz/models/*.pml; do
	model=$(basename "$path" .pml)
	[ "$model" != memory ] || continue
	tap_run "$model.holds" is_sound "$model"
	before=$tap_count
	while read -r name number file function text; do
		tap_run "$model.fails_without_${name,,}" needs "$model" "$number" "$file" "$function" "$text"
	done < <(sed -nE \
		's,^#define (\w+)\s+([0-9]+)\s+/\* (\S+\.[ch] .*|.* overtakes .*) \*/$,\1 \2 \3,p' "$path")
	tap_run "$model.has_barriers" test "$tap_count" -gt "$before"
done
tap_end
