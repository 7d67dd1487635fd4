#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests that wdcc takes the command lines that cc takes, and makes the same files.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/tools/support/wdcc.sh"

if [ "$arch" = arm64 ]; then
	return_seven='mov w0, SEVEN' emulation=aarch64linux
else
	return_seven='mov $SEVEN, %eax' emulation=elf_x86_64
fi

write_sources()
{
	echo '#define SEVEN 7' >seven.h
	printf '%s\n' '#include "seven.h"' 'int f(void) { return SEVEN; }' >f.c
	printf '%s\n' 'int f(void);' 'int main(void) { return f(); }' >main.c
	printf '%s\n' '#include "seven.h"' '.globl f' "f: $return_seven" ret \
		'.section .note.GNU-stack,"",@progbits' >f.S
	mkdir sub
}

# like_cc ARGUMENT...: both succeed, and make the same files. Each reads main.c as its input.
like_cc()
{
	local compiler

	for compiler in cc wdcc; do
		rm -rf "../$compiler"
		cp -r . "../$compiler"
		(cd "../$compiler" && "$compiler" "$@" <main.c >stdout 2>../err) || { cat ../err; false; }
	done
	same "$(cd ../cc && find . | sort)" "$(cd ../wdcc && find . | sort)"
	[ ! -e ../cc/a.out ] || exits 7 launch ../wdcc/a.out
}

test_languages_and_standard_input_are_like_cc()
{
	like_cc -Werror -c -x c /dev/null -o empty.o
	like_cc -Werror -xc - -x assembler-with-cpp f.S
	like_cc -Werror --language=c -c -
	like_cc -Werror -S -x c - -o -
	grep '^main:' ../wdcc/stdout
	like_cc -Werror -E -
	grep 'return f()' ../wdcc/stdout
	like_cc -Werror -x c-header seven.h
	like_cc -Werror -c f.c -x c
}

test_outputs_and_inputs_are_like_cc()
{
	cc -c f.c -o other.o
	like_cc -Werror -c main.c f.c
	like_cc -Werror -S main.c f.c
	like_cc -Werror -c main.c other.o -lm -o sub/main.o
	like_cc -Werror --compile f.c --output sub/f.o
	like_cc -Werror -c f.c -o /dev/null
	like_cc -Werror main.c f.c -o /dev/null
	like_cc -Werror -shared -fPIC f.c -Wl,-soname,libf.so.1 -o libf.so.1
	like_cc -Werror -g -gsplit-dwarf -fstack-usage -c f.c -o sub/f.o
	like_cc -Werror -fsyntax-only -c main.c -L. -lm
	like_cc -Werror -c f.c -o @out.o
}

test_links_are_like_cc()
{
	like_cc -Werror main.c f.c -Xlinker -z -Xlinker now -u main -z relro -L . -l m -rdynamic
	like_cc -Werror main.c f.c --static
	like_cc -Werror -nostdlib -no-pie -Wl,-r main.c f.c -o both.o
	like_cc -Werror -nostdlib -shared -Wl,-Bstatic f.c -o f.so
	[ "$arch" = arm64 ] || like_cc -Werror -nostdlib -shared -m32 -fPIC f.c -o f.so
	like_cc -Wl,--version
	grep 'GNU ld' ../wdcc/stdout
}

# same_rule FILE
same_rule()
{
	same "$(sed 's/\\$//' "../cc/$1" | xargs)" "$(sed 's/\\$//' "../wdcc/$1" | xargs)"
}

test_dependency_files_are_like_cc()
{
	like_cc -Werror -MM f.c main.c -lm
	same_rule stdout
	like_cc -Werror -MMD -MP -c f.c -o sub/f.o
	same_rule sub/f.d
	like_cc -Werror -MMD -MF sub/rule -MT target -c f.c
	same_rule sub/rule
	like_cc -Werror -Wp,-MMD,sub/rule -c f.c
	same_rule sub/rule
	like_cc -Werror -MMD -shared f.S -o f.so
	same_rule f.d
}

test_gnu_assembly_is_accepted()
{
	sed -i 's/^f:/.func f\n&/; s/^ret/&\n.endfunc/' f.S
	like_cc -Werror main.c f.S
	like_cc -Werror -g main.c f.c -Wa,-al=listing
}

test_options_that_only_gcc_has_are_accepted()
{
	like_cc -Werror -Wlogical-op -Wno-maybe-uninitialized -Ofast main.c f.c
	like_cc -Werror -O6 -flto=2 -fno-tree-pre -fipa-pta -finline-limit=9 -fno-var-tracking \
		--param max-inline-insns-single=9 -fdiagnostics-plain-output main.c f.c
	like_cc -Werror -g -gno-statement-frontiers -pass-exit-codes -c f.c
	[ "$arch" = arm64 ] || like_cc -Werror -maccumulate-outgoing-args -c f.c
	fails 1 -fno-such-option wdcc -fno-such-option -c f.c
	exits 1 wdcc -Werror=unknown-warning-option -Wno-such-warning -c f.c
}

test_a_loop_stays_a_loop_when_asked()
{
	echo 'void clear(char *to, long n) { while (n--) *to++ = 0; }' >clear.c
	wdcc -O2 -c clear.c
	nm -u clear.o | grep memset
	wdcc -O2 -fno-tree-loop-distribute-patterns -c clear.c
	nm -u clear.o | lacks memset
}

test_old_c_draws_a_warning()
{
	echo 'main() { int *none = f() - 7; return f(); }' >main.c
	echo 'int f(void) { return 7; }' >f.c
	wdcc main.c f.c 2>err
	grep "warning: call to undeclared function 'f'" err
	exits 7 launch ./a.out
	exits 1 wdcc -Werror main.c f.c
	exits 1 wdcc -Werror=implicit-function-declaration main.c f.c
}

test_questions_about_the_compiler_are_answered()
{
	cd sub
	for question in -print-multiarch --print-multiarch -print-sysroot -print-multi-os-directory; do
		wdcc "$question" >answer
		same "$(cc "$question")" "$(<answer)"
	done
	[[ $(wdcc -dumpversion) == 19.* && $(wdcc -dumpfullversion) == 19.* ]]
	[[ $(wdcc -dumpmachine) == "$machine"-*linux-gnu && $(wdcc --version) == *'clang version 19'* ]]
	test -f "$(wdcc -print-file-name=libc.so)"
	test -f "$(wdcc -print-libgcc-file-name)"
	wdcc -v 2>&1 | grep '^Target: '
	wdcc -E -dM -x c /dev/null | grep __WDCC__
	wdcc -### -c -x c /dev/null 2>err
	grep -e '"-cc1"' err
	holds answer
}

test_verbose_shows_the_link_that_runs()
{
	exits 0 wdcc -v main.c f.c
	same 1 "$(grep -c "$emulation" err)"
	grep "$emulation"'.*"-lwda"' err
	fails 1 'no such file.*absent.c' wdcc -v absent.c
}

test_response_files_are_read()
{
	printf '\xef\xbb\xbf"main.c"\r\n@inner' >options
	printf '%s' "f.c '-DNOTE=\"a \$b\"'" >inner
	wdcc @options
	exits 7 launch ./a.out
	wdcc -E -dM @inner | grep -Fx '#define NOTE "a $b"'

	# More than the kernel takes in a command, for the compiler and for the linker.
	printf -- '-DLONG=%0200000d -Wl,--defsym=x%0200000d=1' 0 0 >long
	wdcc @long @options -o long-program
	exits 7 launch ./long-program

	echo @circle >circle
	fails 1 'circle includes itself' wdcc @circle
	iconv -t UTF-16 inner >wide
	fails 1 'wide has zero bytes.*UTF-8' wdcc @wide
}

test_a_source_is_not_written_over()
{
	cp main.c before
	fails 1 'main.c is both an input and the output' wdcc main.c f.c -o ./main.c
	cmp before main.c
}

test_a_bad_file_stops_only_what_needs_it()
{
	echo wrong >bad.c
	exits 1 wdcc -c bad.c f.c
	test -f f.o
	exits 1 wdcc bad.c main.c f.c
	lacks -v -e bad.c -e '|' -e generated err
	test ! -e a.out
}

test_an_odd_environment_changes_nothing()
{
	TMPDIR=$PWD/absent wdcc -c f.c
	env --ignore-signal=CHLD wdcc main.c f.o <&- >&-
	exits 7 launch ./a.out
	mkdir tmp
	TMPDIR=$PWD/tmp wdcc -g -c f.c -o again.o
	TMPDIR=tmp wdcc -g -c f.c
	cmp f.o again.o
	rmdir tmp
}

# However the steps are divided, the kernel is still the device's.
test_kernels_are_offloaded()
{
	local all=(-Werror -O2 -g -Iinclude -DFACTOR=3 main.c kernel.c helper.c -lm)

	write_project
	wdcc "${all[@]}" -save-temps -o saved
	test -f kernel.i
	wdcc "${all[@]}" -Wa,--noexecstack -pipe -o assembled
	wdcc -Iinclude -E kernel.c | wdcc -Werror -x cpp-output -S - -o - | cc -x assembler -c - -o piped.o
	wdcc -Iinclude -DFACTOR=3 main.c piped.o helper.c -lm -o piped
	wdcc -O2 -g -Iinclude -DFACTOR=3 include/project.h
	wdcc "${all[@]}" -include include/project.h -o precompiled
	offloads 47 ./saved ./assembled ./piped ./precompiled
}

tap_setup=write_sources
tap_main
