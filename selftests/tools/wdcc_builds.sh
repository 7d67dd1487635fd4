#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests make, CMake, meson and the autotools, with wdcc as CC.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/tools/support/wdcc.sh"

unset MAKEFLAGS MAKELEVEL CFLAGS CPPFLAGS LDFLAGS LD_LIBRARY_PATH
export CXX=${cross}g++

test_make_builds_a_project_with_an_archive_and_dependencies()
{
	cat >Makefile <<-'END'
		CFLAGS = -O2 -MD -Iinclude -DFACTOR=3
		program: main.o libparts.a
		^$(CC) main.o -L. -lparts -lm -o $@
		libparts.a: kernel.o helper.o
		^$(AR) rcs $@ $^
		-include *.d
	END
	sed -i 's/^^/\t/' Makefile
	make CC=wdcc 2>err
	same '' "$(cat err)"
	make -q
	touch -d tomorrow include/project.h
	exits 1 make -q
	grep '^kernel.o: kernel.c' kernel.d
	cp program stripped
	"${cross}strip" stripped
	readelf -S stripped | grep -F .wda.image
	offloads 47 ./program ./stripped
}

# builds_and_rebuilds PROGRAM COMMAND...: 47 becomes 52 when FACTOR changes in the header.
builds_and_rebuilds()
{
	echo '#define FACTOR 3' >>include/project.h
	exits 0 "${@:2}"
	same '' "$(<err)"
	same 47 "$(WD_DEVICE=host launch "$1")"
	touch built
	"${@:2}"
	same '' "$(find . -name '*.o' -newer built)"
	sed -i 's/FACTOR 3/FACTOR 4/' include/project.h
	"${@:2}"
	same 52 "$(WD_DEVICE=host launch "$1")"
}

# One program is linked by the C++ compiler, and one file gets WD_KERNEL from a precompiled header.
test_cmake_builds_and_installs()
{
	echo 'int unused() { return 0; }' >other.cc
	cat >CMakeLists.txt <<-'END'
		cmake_minimum_required(VERSION 3.16)
		project(parts C CXX)
		include(CheckFunctionExists)
		check_function_exists(memcpy HAVE_MEMCPY)
		check_function_exists(no_such_function HAVE_NONE)
		if(NOT HAVE_MEMCPY OR HAVE_NONE)
		  message(FATAL_ERROR "a check is wrong")
		endif()
		add_compile_options(-Wall -Wlogical-op -Werror)
		include_directories(include)
		add_library(parts STATIC kernel.c helper.c)
		target_precompile_headers(parts PRIVATE <wda.h>)
		target_link_libraries(parts m)
		add_executable(program main.c)
		target_link_libraries(program parts)
		add_executable(mixed main.c other.cc)
		target_link_libraries(mixed parts)
		install(TARGETS program)
	END
	CC=wdcc cmake -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_INSTALL_PREFIX="$PWD/usr" \
		-DCMAKE_CXX_FLAGS="-Wl,-rpath,$build/lib $dependencies"
	builds_and_rebuilds out/program cmake --build out
	cmake --install out
	offloads 52 usr/bin/program out/mixed
}

# An empty entry would load libraries from the working directory.
test_cmake_installs_no_empty_run_path()
{
	cat >CMakeLists.txt <<-'END'
		cmake_minimum_required(VERSION 3.16)
		project(parts C)
		include_directories(include)
		add_compile_definitions(FACTOR=3)
		add_library(parts SHARED kernel.c helper.c)
		target_link_libraries(parts m)
		add_executable(program main.c)
		target_link_libraries(program parts)
		install(TARGETS program parts)
	END
	CC=wdcc cmake -B out -DCMAKE_INSTALL_PREFIX="$PWD/usr"
	cmake --build out
	cmake --install out
	same "$build/lib" "$(objdump -p usr/bin/program | sed -n 's/ *RUNPATH *//p')"
	same 47 "$(LD_LIBRARY_PATH=usr/lib WD_DEVICE=host launch usr/bin/program)"
}

test_the_linker_still_reads_ld_run_path()
{
	wdcc -fPIC -shared -Iinclude -DFACTOR=3 kernel.c helper.c -lm -o libparts.so
	LD_RUN_PATH=$PWD wdcc -Iinclude main.c -L. -lparts
	same 47 "$(WD_DEVICE=host launch ./a.out)"
}

test_meson_builds_and_installs()
{
	cat >meson.build <<-'END'
		project('parts', 'c', default_options: ['werror=true', 'b_lto=true'])
		cc = meson.get_compiler('c')
		assert(cc.has_function('memcpy') and not cc.has_function('no_such_function'))
		assert(cc.has_argument('-Wshadow') and not cc.has_argument('-Wno-such-warning'))
		assert(cc.sizeof('long') == 8)
		parts = shared_library('parts', 'kernel.c', 'helper.c', include_directories: 'include',
		                       dependencies: cc.find_library('m'), install: true)
		executable('program', 'main.c', include_directories: 'include', link_with: parts,
		           install: true, install_rpath: '$ORIGIN/../lib')
	END
	cat >cross.ini <<-END
		[binaries]
		c = 'wdcc'
		strip = '${cross}strip'
		[host_machine]
		system = 'linux'
		cpu_family = '$machine'
		cpu = '$machine'
		endian = 'little'
	END
	CC=wdcc meson setup out --buildtype=release --prefix="$PWD/usr" --libdir=lib \
		${cross:+--cross-file=cross.ini}
	builds_and_rebuilds out/program ninja -C out
	meson install -C out
	offloads 52 out/program usr/bin/program
}

# configure declares each function wrongly, and must still find just what it finds with cc.
slow_test_the_autotools_build_and_install()
{
	cat >configure.ac <<-'END'
		AC_INIT([parts], [1])
		AM_INIT_AUTOMAKE([foreign])
		AC_CONFIG_HEADERS([config.h])
		AC_PROG_CC
		LT_INIT([disable-static])
		AC_SEARCH_LIBS([sqrt], [m])
		AC_CHECK_FUNCS([memcpy vfork longjmp dlopen no_such_function])
		AC_CHECK_DECLS([strchr, no_such_function])
		AC_CHECK_SIZEOF([long double])
		AC_CONFIG_FILES([Makefile])
		AC_OUTPUT
	END
	cat >Makefile.am <<-'END'
		AM_CPPFLAGS = -I$(srcdir)/include
		lib_LTLIBRARIES = libparts.la
		libparts_la_SOURCES = kernel.c helper.c
		bin_PROGRAMS = program
		program_SOURCES = main.c
		program_LDADD = libparts.la
	END
	autoreconf --install
	mkdir out by-cc
	(cd by-cc && ../configure CC=cc ${cross:+"--host=${cross%-}"})
	(cd out && ../configure CC=wdcc ${cross:+"--host=${cross%-}"} --prefix="$PWD/../usr")
	diff by-cc/config.h out/config.h
	if [ -z "$cross" ]; then
		builds_and_rebuilds out/program make -C out
	else
		# out/program is libtool's script, which qemu-user cannot run.
		LD_LIBRARY_PATH=$PWD/out/.libs builds_and_rebuilds out/.libs/program make -C out
	fi
	make -C out install
	offloads 52 usr/bin/program
}

tap_setup=write_project
tap_main
