#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The public headers, the manual and the shell's completion agree with the code.

. "$(dirname "$0")/../support/tap.sh"

PATH=$build/bin:$top/qemu:$PATH
export LC_ALL=C
mapfile -t tools < <(basename -a "$build"/bin/* wd-vm)

# has WHAT TEXT WORDS: each of the WORDS is in TEXT, and not as a part of another.
has()
{
	local word missing=()

	[ -n "$3" ]
	for word in $3; do
		[[ " $2 " =~ [^-[:alnum:]_]"$word"[^-[:alnum:]_] ]] || missing+=("$word")
	done
	((${#missing[@]})) || return 0
	echo "$1 lacks: ${missing[*]}" >&2
	return 1
}

test_each_header_compiles_alone_as_c_and_cxx()
{
	local header flags=(-Wall -Wextra -Werror -fsyntax-only -I "$top/include")

	for header in "$top"/include/{,uapi/}*.h; do
		printf '#include <%s>\n' "${header#"$top"/include/}"{,} >"${header##*/}.c"
	done
	gcc -std=c11 "${flags[@]}" ./*.c
	g++ -std=c++11 "${flags[@]}" -x c++ ./*.c
}

# A name with C++'s linkage would be mangled, and so not found.
test_cxx_links_with_every_call()
{
	local map name libraries=() names=()

	for map in "$top"/lib/*/*.map; do
		name=$(basename "$map" .map)
		[[ $name != libwdrt && $name != libwdz ]] || continue
		libraries+=("-l${name#lib}")
		mapfile -t -O ${#names[@]} names < <(sed -n '/_PRIVATE/,/}/d; s/^\s*\(\w\+\);/\1/p' "$map")
	done
	((${#names[@]} > 100))
	{
		printf '#include "%s"\n' "$top"/include/*.h
		echo 'void *calls[] = {'
		printf '(void *)%s,\n' "${names[@]}"
		echo '}; int main() { return wda_nop(nullptr); }'
	} >all.cc
	g++ -Wall -Wextra -Werror all.cc -L "$build/lib" "${libraries[@]}" -o all
	LD_LIBRARY_PATH=$build/lib WD_DEVICE=host ./all
}

# The compiler refuses a declaration that differs from the header's.
test_synopses_match_the_headers()
{
	sed -sn '/^\.nf/,/^\.fi/{/^\./d; s/\\c$//; p}' "$build"/man/man3/[a-z]*.3 >synopses.c
	(($(grep -c ';$' synopses.c) > 100))
	gcc -Wall -Werror -fsyntax-only -I "$top/include" synopses.c
}

options_of()
{
	"$1" --help | grep -oP '(^ +|, |\[|\(|or |from |to |\.\.\. )\K--?[a-z0-9][-a-z]*' | sort -u
}

commands_of_wd()
{
	wd --help | grep -oP '^  \K[a-z][a-z0-9]*'
}

page()
{
	sed 's/\\f[BIR]//g; s/\\-/-/g' "$build/man/man1/$1.1"
}

test_pages_have_all_of_the_help()
{
	for tool in "${tools[@]}"; do
		has "$tool(1)" "$(page "$tool")" "$(options_of "$tool")"
	done
	has "wd(1)'s synopsis" "$(page wd | sed -n '/SYNOPSIS/,/DESCRIPTION/p')" "$(commands_of_wd)"
}

# offers LINE: what a tab at the end of LINE would offer. bash divides words at '='.
offers()
{
	# shellcheck disable=SC2016
	bash --norc -c '
		. /usr/share/bash-completion/bash_completion
		for file in "$0"/tools/completion/*; do . "$file"; done
		compopt() { :; }
		COMP_LINE=$1 COMP_POINT=${#1}
		read -ra COMP_WORDS <<<"${1//=/ = }"
		[[ $1 != *" " ]] || COMP_WORDS+=("")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		"_${COMP_WORDS[0]//-/_}" "${COMP_WORDS[0]}"
		printf "%s\n" "${COMPREPLY[@]}"' "$top" "$1" | sort -u | paste -sd ' '
}

test_completion_has_all_of_the_help()
{
	has "wd's completion" "$(offers 'wd ')" "$(commands_of_wd)"
	for tool in "${tools[@]}"; do
		case $tool in
		wd) offered=$(for command in $(commands_of_wd); do offers "wd $command -"; done) ;;
		# A single dash would bring thousands of clang's.
		wdcc) offered=$(offers 'wdcc --') ;;
		*) offered=$(offers "$tool -") ;;
		esac
		has "$tool's completion" "$offered" "$(options_of "$tool")"
	done
}

test_completion_follows_the_line()
{
	touch a.gz a.ko a.c
	same host "$(offers 'wd -d ho')"
	same host "$(offers 'wd sha256 --device=ho')"
	same 'gunzip gzip' "$(offers 'wd -d host g')"
	same --once "$(offers 'wd top --o')"
	same '' "$(offers 'wd list --o')"
	same a.gz "$(offers 'wd gunzip a')"
	same a.gz "$(offers 'wd gzip -d a')"
	same 'a.c a.gz a.ko' "$(offers 'wd -d host gzip -k a')"
	same host "$(offers 'wd gzip --device ho')"
	same '' "$(offers 'wd gzip -S a')"
	same '' "$(offers 'wd list a')"
	same a.ko "$(offers 'wd-vm --cpus 2 --module a')"
	same --once "$(offers 'wd-vm --debug --cpus 2 wd top --o')"
	same --json "$(offers 'wd-vm --cpus=2 --env A=b -- wd list --j')"
	same host "$(offers 'wd-gestures -d ho')"
	same a.c "$(offers 'wd-gestures --report --train a.c')"
	same --offload= "$(offers 'wdcc --off')"
	same -fsyntax-only "$(offers 'wdcc -O2 -fsyntax-o')"
}

test_every_error_is_explained()
{
	errors=$(cd "$top" &&
		grep -rhoP '(\bwda?_fail\w*\(|GIVE_UP\(self, )\KE[A-Z0-9]+' lib/{wd,wda,runtime} &&
		sed -n '/^enum wda_status/,/^}/p' include/uapi/wda_ring.h | grep -oP 'WDA_(?!OK)\w+')
	has errors.md "$(<"$top/Documentation/user/errors.md")" "$errors"
}

test_the_readmes_programs_are_the_samples()
{
	awk '/^```/ { file = /^```c$/ ? "block" (++count) : ""; next } file { print >file }' "$top/README.md"
	holds block1 block2
	same "$(tail -n +3 "$top/samples/hello.c")" "$(<block1)"
	[[ $(<"$top/samples/sum.c") == *"$(<block2)"* ]]
}

test_the_readme_lists_every_page()
{
	cd "$top"
	has README.md "$(grep '^| ' README.md)" "$(echo Documentation/{user,admin,devices,internals}/*.md)"
}

# anchors FILE: as GitHub makes them.
anchors()
{
	sed -n '/^#\+ /{s/^#* //; s/[^-[:alnum:]_ ]//g; s/ /-/g; s/.*/\L&/p}' "$1"
}

test_links_lead_somewhere()
{
	local page link file broken=''

	while IFS=: read -r page link; do
		file=${page%/*}/${link%%#*}
		[[ $link != \#* ]] || file=$page
		if [[ ! -e $file || ($link == *#* && $'\n'$(anchors "$file")$'\n' != *$'\n'"${link#*#}"$'\n'*) ]]; then
			broken+=" ${page#"$top"/}:$link"
		fi
	done < <(grep -oP '\]\(\K(?!\w+:)[^)]+' "$top"/README.md "$top"/Documentation/{user,admin,devices,internals}/*.md)
	same '' "$broken"
}

test_man_finds_every_call_and_guide()
{
	mapfile -t names < <(sed -n '/_PRIVATE/,/}/d; s/^\s*\(wda\?_\w\+\);/\1/p' "$top"/lib/*/*.map)
	((${#names[@]} > 100))
	man -M "$build/man" -w "${names[@]}" "${tools[@]}" wda_prep WD_KERNEL wda_job \
		warpdrive libwda libwdz libwdmodel
	MANWIDTH=80 man -M "$build/man" wda_open >shown 2>err
	same '' "$(<err)"
	has 'wda_open(3)' "$(<shown)" '<wda.h> -lwda "local" WDA_OPEN_SLEEP EPERM libwda(7)'
}

test_lint_finds_what_is_missing()
{
	mkdir -p lib/new include man/man3
	cp "$build"/man/man3/wd_last_error.3 man/man3
	printf 'NEW_0 {\nglobal:\n\twd_last_error;\n\twd_new;\n};\n' >lib/new/libnew.map
	cat >include/new.h <<-'END'
		#define WD_NEW(a) a
		/**
		 * wd_new() - say nothing of the argument or the result
		 */
		int wd_new(int forgotten);
	END
	echo '.NO such macro' >>man/man3/wd_last_error.3
	exits 1 "$top/packaging/man/check" man include/new.h
	grep -q "'forgotten' not described" err
	grep -q "No description found for return value of 'wd_new'" err
	grep -q 'wd_new has no page' err
	grep -q 'WD_NEW has no page' err
	grep -q 'refers to warpdrive-errors(7)' err
	grep -q 'mandoc has warnings' err
	lacks 'wd_last_error has no page' err
}

tap_main
