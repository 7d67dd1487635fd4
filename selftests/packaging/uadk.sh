#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests an installation beside UADK's, and programs that are written for UADK.

. "$(dirname "$0")/../support/tap.sh"

PATH=$PATH:/sbin:/usr/sbin
unset MAKEFLAGS MAKELEVEL LD_LIBRARY_PATH PKG_CONFIG_PATH DESTDIR LLVM

# our_make TARGET: in the prefix "usr".
our_make()
{
	make -C "$top" "$1" PREFIX="$PWD/usr" COMPONENTS='libs dev tools'
}

# build COMPILER 'MODULE...' ARGUMENT...
build()
{
	local flags

	read -ra flags < <(PKG_CONFIG_LIBDIR=usr/lib/pkgconfig pkg-config --cflags --libs "$2")
	"$1" -Wall -Wextra -Werror "${@:3}" "${flags[@]}"
}

# A stand-in, with the file names, soname and symbol version of UADK 2.10.
install_uadk()
{
	mkdir -p usr/{include/uadk,lib/pkgconfig}
	echo 'UADK_2.0 { global: wd_*; local: *; };' >uadk.map
	cc -shared -fPIC -Wl,-soname,libwd.so.2,--version-script=uadk.map \
		-o usr/lib/libwd.so.2.10.0 -x c - <<<'char *wd_get_accel_list() { return "UADK"; }'
	ln -sf libwd.so.2.10.0 usr/lib/libwd.so.2
	ln -sf libwd.so.2.10.0 usr/lib/libwd.so
	touch usr/lib/libwd.{a,la}
	printf '%s\n' '#define _UAPIUUACCE_H' "#define UACCE_CMD_PUT_Q _IO('W', 1)" \
		'enum uacce_qfrt { UACCE_QFRT_MMIO, UACCE_QFRT_DUS };' >usr/include/uadk/uacce.h
	printf '%s\n' '#include "uacce.h"' 'char *wd_get_accel_list(const char *);' \
		>usr/include/uadk/wd.h
	printf '%s\n' 'Name: UADK_libwd' 'Description: A stand-in' 'Version: 2.10' \
		"Libs: -L$PWD/usr/lib -lwd" "Cflags: -I$PWD/usr/include" >usr/lib/pkgconfig/libwd.pc
}

# What release 0.1.0 had besides.
install_the_old_names()
{
	ln -sf libwd.so.0 usr/lib/libwd.so
	sed 's/^Name: .*/Name: libwd/; s/-lwarpdrive/-lwd/' usr/lib/pkgconfig/libwarpdrive.pc \
		>usr/lib/pkgconfig/libwd.pc
	printf 'file %s\n' "$PWD"/usr/lib/{libwd.so,pkgconfig/libwd.pc} >>usr/lib/warpdrive/manifest
}

contents()
{
	find usr \( -type f -exec sha256sum {} + \) -o -type l -printf '%p %l\n' | sort
}

test_installing_and_removing_leave_uadk_as_it_was()
{
	install_uadk
	contents >before
	our_make install
	ldconfig -n usr/lib
	same '' "$(contents | comm -23 before -)"
	same 'libwd.so.0' "$(objdump -p usr/lib/libwd.so.0 | awk '$1 == "SONAME" { print $2 }')"
	our_make uninstall
	same "$(<before)" "$(contents)"
}

# The program asks UADK for devices, and libwda asks our libwd, through a call of the same name.
test_one_program_uses_both()
{
	install_uadk
	our_make install
	cat >both.c <<-'END'
		#include <stdio.h>
		#include <uadk/wd.h>
		#include <wda.h>
		int main(void)
		{
			int err = wda_nop(NULL);

			printf("%s %d\n", wd_get_accel_list("zlib"), err);
		}
	END
	for compiler in cc usr/bin/wdcc; do
		build "$compiler" 'libwda libwd' both.c
		same 'UADK 0' "$(./a.out)"
	done
	# As when UADK is in the system's own directories.
	C_INCLUDE_PATH=usr/include LIBRARY_PATH=usr/lib "$build/bin/wdcc" both.c -lwd
	same 'UADK 0' "$(LD_LIBRARY_PATH=usr/lib ./a.out)"
}

slow_test_an_upgrade_takes_our_old_names_away_and_old_programs_run()
{
	our_make install
	install_the_old_names
	build cc libwd -x c - <<<'#include <wd.h>
		int main(void) { return wd_ctx_start(0) != -EINVAL; }'
	our_make install 2>err
	same '' "$(<err)$(find usr -name libwd.so -o -name libwd.pc)"
	./a.out

	install_the_old_names
	our_make uninstall
	test ! -e usr
}

slow_test_uadk_over_an_old_installation_stays()
{
	for target in install uninstall; do
		our_make install
		install_the_old_names
		install_uadk
		our_make "$target"
		[ "$target" = uninstall ] || our_make uninstall
		same libwd.so.2.10.0 "$(readlink usr/lib/libwd.so)"
		grep UADK usr/lib/pkgconfig/libwd.pc
	done
}

slow_test_an_upgrade_tells_of_a_uadk_that_was_overwritten()
{
	install_uadk
	our_make install
	install_the_old_names
	our_make install 2>err
	grep 'install UADK again' err
}

test_source_in_uadks_spelling_runs_on_both_devices()
{
	install_uadk
	our_make install
	cat >fill.c <<-'END'
		#include <uadk/wd.h>
		#include <uapi/wda_ring.h>

		#define NEED(what) if (unlikely(!(what))) return WD_CONSOLE("not %s\n", #what)

		static int fill(struct uacce_dev *dev)
		{
			handle_t h = wd_request_ctx(dev);
			struct wda_rings *rings = (struct wda_rings *)wd_ctx_mmap_qfr(h, UACCE_QFRT_DUS);
			char text[4] = "";

			NEED(wd_ctx_set_io_cmd(h, UACCE_CMD_START, NULL) == WD_SUCCESS);
			NEED(wd_ctx_start(h) == -WD_EINVAL);
			rings->sq[0].op = WDA_OP_FILL;
			rings->sq[0].dst_len = ARRAY_SIZE(text) - 1;
			rings->sq[0].arg = 'x';
			wd_iowrite64(&rings->sq[0].dst, (uintptr_t)text);
			wmb();
			wd_iowrite32(&rings->control.sq_tail, 1);
			mb();
			wd_ctx_set_io_cmd(h, WDA_IOC_DOORBELL, NULL);
			NEED(wd_ctx_wait(h, 60000) > 0 && wd_ioread32(&rings->control.cq_tail) == 1);
			rmb();
			NEED(wd_ioread64(&rings->sq[0].dst) == (uintptr_t)text);
			WD_DEV_ERR(h, "filled %s on node %d", text, wd_get_numa_id(h));
			wd_release_ctx(h);
			return 0;
		}

		int main(void)
		{
			struct uacce_dev_list *list = wd_get_accel_list("fill");
			struct uacce_dev_list again = { list->dev, NULL };

			NEED(WD_HANDLE_ERR(wd_find_dev_by_numa(list, NUMA_NO_NODE)) == -WD_ENODEV);
			wd_add_dev_to_list(list, &again);
			NEED(list->next->next == &again);
			return fill(list->dev) || fill(list->next->dev);
		}
	END
	cat >syslog.c <<-'END'
		#include <stdarg.h>
		#include <stdio.h>
		#include <syslog.h>
		void syslog(int priority, const char *format, ...)
		{
			va_list arguments;

			va_start(arguments, format);
			fputs(priority == (LOG_LOCAL5 | LOG_ERR) ? "local5.err " : "other ", stdout);
			vprintf(format, arguments);
		}
	END
	build cc warpdrive fill.c syslog.c -o logging
	build c++ warpdrive -DWD_NO_LOG -x c++ fill.c -o printing
	"$top/qemu/wd-vm" --timeout 120 sh -ec '
		unset LD_LIBRARY_PATH
		./logging
		./printing 2>&1' >out
	same "$(printf 'local5.err %s: filled xxx on node 0\n' wd_pci-0 wd_soft-0
		printf '%s: filled xxx on node 0\n' wd_pci-0 wd_soft-0)" "$(<out)"

	printf '#include "%s"\n' wd.h uacce.h >plain.c
	echo 'int main(void) { wmb(); return wd_ctx_start(0) != -WD_EINVAL; }' >>plain.c
	build cc warpdrive plain.c \
		-I"$(pkg-config --variable=uadk_includedir usr/lib/pkgconfig/warpdrive.pc)"
	./a.out
}

tap_main
