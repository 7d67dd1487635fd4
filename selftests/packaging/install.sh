#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests "make install", "make uninstall", and what is installed, with the checkout hidden.

. "$(dirname "$0")/../support/tap.sh"

prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig FLAVOUR=release
unset MAKEFLAGS MAKELEVEL LD_LIBRARY_PATH PKG_CONFIG_PATH WD_NO_BUILD DESTDIR LLVM

our_make()
{
	make -C "$top" "$@"
}

# alone COMMAND...: with no checkout, cache or network, and the installation read-only.
alone()
{
	bwrap --dev-bind / / --unshare-net --tmpfs "$top" --ro-bind "$prefix" "$prefix" \
		--tmpfs "$(dirname "$(realpath "$build/guest/linux-release")")" -- "$@"
}

# exports LIBRARY: as NAME@@VERSION.
exports()
{
	nm -D --defined-only "$1" | awk '$2 != "A" { print $3 }'
}

flags_for()
{
	read -ra flags < <(pkg-config --cflags --libs "$@")
}

install_everything()
{
	umask 077
	our_make install PREFIX="$prefix"
	same '' "$(find "$prefix" -mindepth 1 ! -type l \( ! -perm -044 -o -perm /022 \))"
	same '' "$(find "$prefix" -xtype l -o -lname "$top/*")"
	objdump -p "$prefix"/lib/{*.so.0,warpdrive/build/bin/*} | grep RUNPATH >run-paths
	lacks -v ' [$]ORIGIN[^:]*$' run-paths
}

test_the_readmes_programs_and_the_shim_run()
{
	cp "$prefix"/share/warpdrive/samples/{hello,sum}.c .
	flags_for libwda
	alone cc hello.c "${flags[@]}" -o hello
	alone "$(pkg-config --variable=wdcc warpdrive)" -O2 sum.c -o sum
	same 'host copied "a plain pointer"' "$(WD_DEVICE=host alone ./hello)"
	same 'host found the sum 1498500' "$(WD_DEVICE=host alone ./sum)"

	WD_DEVICE=wd_pci-0 alone "$(pkg-config --variable=wd_vm warpdrive)" --timeout 300 sh -ec '
		LD_PRELOAD=libwdz.so pigz </bin/bash >bash.gz
		cat /sys/class/uacce/wd_pci-0/stats/jobs >offloaded
		WD_DEVICE=wd_soft-0 ./hello
		./sum
		wd check wd_soft-0 --adapter wda --only job.gives_the_right_result >checked
		wd sha256 sum.c' >out
	gunzip <bash.gz | cmp - /bin/bash
	(($(<offloaded) > 0))
	grep '^ok 1 wd_soft-0.job.gives_the_right_result$' checked
	same "wd_soft-0 copied \"a plain pointer\"
wd_pci-0 found the sum 1498500
$(sha256sum sum.c)" "$(<out)"
}

test_the_installed_devices_compile_hot_code()
{
	cat >hot.c <<-'EOF'
		#include <wda.h>
		static WD_KERNEL void spin(void)
		{
			for (volatile int i = 0; i < 1000000; i++)
				;
		}
		int main(void)
		{
			do
				spin();
			while (wda_device_counter(wda_last_device(), "compiled") <= 0);
		}
	EOF
	alone "$prefix/bin/wdcc" -O2 hot.c -o hot
	WD_DEVICE=local alone timeout 100 ./hot
	WD_DEVICE=wd_pci-0 alone "$prefix/bin/wd-vm" --timeout 300 ./hot
}

test_the_manual_is_whole()
{
	local page link count=0

	same "$(cd "$build/man" && ls man?)" "$(cd "$prefix/share/man" && ls man?)"
	while IFS=: read -r page link; do
		test -e "${page%/*}/$link"
		((++count))
	done < <(grep -roP --include='*.md' '\]\(\K(?!\w+:)[^)#]+' "$prefix/share/doc")
	((count > 100))
}

test_a_driver_builds_for_the_guest()
{
	echo "obj-m := outside.o" >Kbuild
	cat >outside.c <<-'END'
		#include <linux/module.h>
		#include <warpdrive.h>
		void *outside_needs = wd_device_register;
		MODULE_DESCRIPTION("Needs the core");
		MODULE_LICENSE("GPL");
	END
	alone make -C "$(pkg-config --variable=guest_kdir warpdrive)" M="$PWD" \
		KCPPFLAGS="-I$(pkg-config --variable=driver_includedir warpdrive)" \
		KBUILD_EXTRA_SYMBOLS="$(pkg-config --variable=guest_symvers warpdrive)"
	grep -qa depends=warpdrive outside.ko
}

test_each_header_compiles_alone_as_c_and_cxx()
{
	local headers=("$prefix"/include/warpdrive/{,uapi/,compat/uadk/}*.h)

	same "$(find "$top/include" -name '*.h' | wc -l)" "${#headers[@]}"
	cc -std=c11 -Wall -Wextra -Werror -fsyntax-only -x c "${headers[@]}"
	c++ -std=c++11 -Wall -Wextra -Werror -fsyntax-only -x c++ "${headers[@]}"
}

# An internal function has no declaration, and one without extern "C" does not link.
test_exports_are_versioned_and_public_and_link_from_cxx()
{
	local names=() file name

	for file in "$prefix"/lib/pkgconfig/lib*.pc; do
		name=$(basename "$file" .pc)
		names+=("$name")
		same "${name/warpdrive/wd}.so.0" \
			"$(objdump -p "$prefix/lib/$name.so" | awk '$1 == "SONAME" { print $2 }')"
		exports "$prefix/lib/$name.so"
	done >symbols
	grep -q '^wda_copy@@' symbols
	lacks -v @ symbols
	{
		printf '#include "%s"\n' "$prefix"/include/warpdrive/*.h
		sed -n '/PRIVATE/d; s/\(.*\)@@.*/auto *use_\1 = \1;/p' symbols
		echo 'int main() { return !use_wd_last_error(); }'
	} >all.cc
	flags_for "${names[@]}"
	c++ all.cc "${flags[@]}" -o all
	./all
	same wdrt_init@@WDRT_PRIVATE "$(exports "$prefix/lib/libwdrt.so.0")"
}

test_a_staged_installation_names_only_its_prefix()
{
	local stage="$PWD/it's staged" libdir=/usr/lib/x86_64-linux-gnu

	our_make install DESTDIR="$stage" PREFIX=/usr LIBDIR="$libdir" COMPONENTS='libs dev tools dkms'
	same usr "$(ls "$stage")"
	same '' "$(find "$stage" -xtype l -o -lname '*staged*' -o -name 'qemu*')"
	lacks -rl "it's staged" "$stage"
	same "-I/usr/include/warpdrive -lwda" "$(PKG_CONFIG_LIBDIR=$stage$libdir/pkgconfig \
		pkg-config --cflags --libs libwda | xargs)"
	alone "$stage/usr/bin/wd-gestures" --help
	same "$(sha256sum <"$top/README.md")" "$(alone "$stage/usr/bin/wd" sha256 <"$top/README.md")"
	test -f "$stage/usr/lib/udev/rules.d/60-warpdrive.rules"
	test -f "$stage"/usr/src/warpdrive-*/dkms.conf

	our_make uninstall DESTDIR="$stage" PREFIX=/usr LIBDIR="$libdir"
	same '' "$(ls -A "$stage")"
}

test_only_the_guest_builds_qemu_or_a_kernel()
{
	our_make -nB all modules install PREFIX="$PWD" COMPONENTS='libs dev tools dkms' >plan
	grep -q 'lib/wd/context.c' plan
	lacks -E 'build-(qemu|linux)' plan
	our_make -nB install PREFIX="$PWD" COMPONENTS=guest >plan
	grep -q build-qemu plan
}

test_mistakes_are_refused()
{
	fails 2 'PREFIX must begin with a slash' our_make install PREFIX=relative
	fails 2 'without spaces' our_make install PREFIX="$PWD/a b"
	fails 2 "no component 'toys'" our_make install PREFIX="$PWD/a" COMPONENTS='libs toys'
	fails 2 'nothing is installed there' our_make uninstall PREFIX="$PWD/a"
	holds
}

uninstall_leaves_what_is_not_ours()
{
	echo theirs >"$prefix/lib/pkgconfig/theirs.pc"
	our_make install PREFIX="$prefix" COMPONENTS='libs dkms'
	our_make uninstall PREFIX="$prefix"
	cd "$prefix"
	holds bin lib lib/pkgconfig lib/pkgconfig/theirs.pc
}

mkdir -m 755 "$prefix/bin"
# shellcheck disable=SC2046
tap_run_each install_everything $(tap_tests) uninstall_leaves_what_is_not_ours
tap_end
