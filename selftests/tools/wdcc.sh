#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the kinds of program that wdcc builds, and what it refuses.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/tools/support/wdcc.sh"

# What each CPU has of its own
if [ "$arch" = arm64 ]; then
	hardening=-mbranch-protection=standard features=-march=armv8.2-a+sve
	intrinsics=(arm_acle.h arm_neon.h arm_sve.h)
	register='register long x __asm__("x9"); __asm__ volatile("" : "=r"(x));'
	jump=b too_large=9.22337e+18 widest=128 other_target=--target=arm-linux-gnueabihf
else
	hardening=-fcf-protection features=-mavx2
	intrinsics=(immintrin.h)
	register='__asm__ volatile("" : "=a"(v));'
	jump=jmp too_large=-9.22337e+18 widest=200 other_target=-m32
fi

test_the_usual_kinds_of_build_work()
{
	local all=(-Iinclude -DFACTOR=3 main.c kernel.c helper.c -lm)

	write_project
	wdcc "${all[@]}"
	wdcc -Os -g -fno-pie -no-pie "${all[@]}" -o fixed
	wdcc -O3 -flto -D_FORTIFY_SOURCE=2 -fstack-protector-all "$hardening" -ffunction-sections \
		-Wl,--gc-sections,-z,now -s "${all[@]}" -o hardened
	wdcc -O2 -fPIC -shared -Iinclude -DFACTOR=3 kernel.c helper.c -lm -o libparts.so
	wdcc -O2 -Iinclude main.c -L. -lparts -Wl,-rpath,'$ORIGIN' -o shared
	cc -Iinclude -I"$top/include" main.c -L. -lparts -Wl,-rpath,'$ORIGIN' "$dependencies" -o by-cc
	wdcc -O1 -S -Iinclude -DFACTOR=3 kernel.c helper.c
	wdcc -c kernel.s helper.s
	wdcc -r kernel.o helper.o -o both.o
	printf '%s\r\n' '-I "include"' "-o 'from a file'" '-x c - -x none both.o -lm' >options
	wdcc @options <main.c
	mv 'from a file' pieces
	wdcc -fno-pie -no-pie -Iinclude main.c -L. -lparts -Wl,-rpath,'$ORIGIN' -o fixed-shared
	wdcc -c -Iinclude main.c
	ar rcs liball.a main.o both.o
	wdcc -L. -lall -lm -o from-options
	offloads 47 ./a.out ./fixed ./hardened ./shared ./by-cc ./pieces ./fixed-shared ./from-options
}

test_there_are_three_ways_to_mark_a_function()
{
	cat >program.c <<-'END'
		#include <stdio.h>
		#include <wda.h>
		#if !__has_attribute(linx_kernel)
		#error
		#endif
		static MARK int square(int n) { return n * n; }
		__attribute__((flatten)) int main(void) { printf("%d\n", square(7)); }
	END
	wdcc -O2 -DMARK=WD_KERNEL program.c -o macro
	wdcc -O2 -DMARK='__attribute__((linx_kernel))' program.c -o attribute
	wdcc -O2 -DMARK= --offload=square program.c -o option
	offloads 49 ./macro ./attribute ./option
	wdcc -DMARK= --offload=sqaure program.c 2>err
	grep "warning: nothing was offloaded as 'sqaure'" err
}

test_a_plugin_s_kernel_calls_a_program_that_has_none_on_the_device()
{
	cat >main.c <<-'END'
		#include <dlfcn.h>
		#include <stdio.h>
		static int square(int n) { return n * n; }
		int main(void)
		{
			int (*apply)(int (*)(int)) = dlsym(dlopen("./plugin.so", RTLD_NOW), "apply");

			printf("%d\n", apply(square));
		}
	END
	echo 'int apply(int (*function)(int)) { return function(7); }' >plugin.c
	wdcc -O2 --offload=apply -fPIC -shared plugin.c -o plugin.so
	wdcc -O2 main.c
	offloads 49 ./a.out
}

test_options_that_change_floating_point_leave_both_sides_alike()
{
	cat >program.c <<-'END'
		#include <math.h>
		#include <stdio.h>
		#include <wda.h>
		volatile double zero, tenth = 0.1, huge = 1e300;
		double results[5];
		WD_KERNEL void kernel(void)
		{
		#pragma clang fp contract(fast)
			results[0] = fmin(tenth, zero);
			results[1] = tenth * 10 - 1;
			results[2] = floor(tenth * 25) + fmod(25, tenth * 100);
			results[3] = (double)LRINT(huge);
			results[4] = ldexp(tenth, 4);
		}
		int main(void)
		{
			kernel();
			printf("%g %g %g %g %g\n", results[0], results[1], results[2], results[3], results[4]);
		}
	END
	wdcc -O2 -DLRINT=lrint -fno-math-errno program.c -lm -o no-errno
	wdcc -O2 -DLRINT="$too_large+0*" -frounding-math -fno-math-errno program.c -lm -o strict
	offloads "0 0 7 $too_large 1.6" ./no-errno ./strict
}

test_conversions_to_integers_give_the_cpu_s_values_and_flags()
{
	cat >program.c <<-'END'
		#include <fenv.h>
		#include <math.h>
		#include <stdio.h>
		#include <wda.h>
		WD_KERNEL long convert(int form, double d, float f)
		{
			switch (form) {
			case 0: return (int)d;
			case 1: return (long)d;
			case 2: return (unsigned int)d;
			case 3: return (unsigned long)d;
			case 4: return (short)d;
			case 5: return (unsigned char)d;
			case 6: return (int)f;
			case 7: return (long)f;
			case 8: return (unsigned long)f;
			case 9: return lrint(d);
			default: return lrintf(f);
			}
		}
		int main(void)
		{
			static volatile double values[] = {
				0, 2.5, -2.5, 0x1p31, -0x1p31, 0x1p31 - 0.5, -0x1p31 - 0.5, 0x1p32 + 7, 0x1p63,
				-0x1p63, 0x1.8p63, 0x1p64, 1e30, -1e30, INFINITY, -INFINITY, NAN,
			};

			for (int form = 0; form < 11; form++) {
				for (unsigned int i = 0; i < sizeof(values) / sizeof(values[0]); i++) {
					volatile float single = values[i];
					long result;

					feclearexcept(FE_ALL_EXCEPT);
					result = convert(form, values[i], single);
					printf("%d %a %ld %#x\n", form, values[i], result,
					       fetestexcept(FE_ALL_EXCEPT));
				}
			}
		}
	END
	local option

	for option in -O0 -O2 '-O2 -fno-math-errno' '-O2 -frounding-math' '-O2 -ffp-model=strict'; do
		# shellcheck disable=SC2086
		wdcc $option program.c -lm
		WD_DEVICE=host launch ./a.out >expected
		(on_device local instructions launch ./a.out >seen)
		diff expected seen
	done
}

test_an_exception_passes_through_a_kernel()
{
	echo 'void *frame(void (*back)(void)) { if (back) back(); return __builtin_frame_address(0); }' \
		>frame.c
	cat >main.cc <<-'END'
		#include <pthread.h>
		extern "C" void *frame(void (*back)());
		int main()
		{
			void *first = frame(nullptr);

			try { frame([] { throw 1; }); } catch (int) { }
			if (frame(nullptr) == first)
				pthread_exit(nullptr);
			return 1;
		}
	END
	wdcc -O2 --offload=frame frame.c main.cc -lstdc++
	on_device local instructions launch ./a.out
	[ -z "${ALL:-}" ] || LD_PRELOAD='' "$top/qemu/wd-vm" --timeout 120 sh -ec '
		WD_DEVICE=wd_soft-0 ./a.out; WD_DEVICE=wd_pci-0 ./a.out'
}

test_instrumentation_and_other_targets_compile()
{
	cat >f.c <<-'END'
		int f(int a, int b) { __attribute__((annotate("a note"))) int c = a + b; return c; }
		double g(_BitInt(WIDEST) *wide) { return *wide; }
	END
	for option in -fsanitize=undefined -fprofile-instr-generate --coverage; do
		wdcc -O2 --offload=f -DWIDEST="$widest" "$option" -c f.c
	done
	holds f.c f.gcno f.o
	grep -F "$PWD/f.gcda" f.o
	wdcc "$other_target" -DWIDEST=128 -c f.c
}

# refused REASON STATEMENT
refused()
{
	printf '%s\n' '#include <setjmp.h>' '#include <wda.h>' \
		'volatile long v; jmp_buf place; void use(void *);' \
		'WD_KERNEL void kernel(void) {' "$2" '}' >bad.c
	for level in -O0 -O2; do
		fails 1 "^bad.c:5: error: 'kernel' cannot be offloaded: .*$1" \
			wdcc "$level" "$features" "${intrinsics[@]/#/-include}" -c bad.c
		holds bad.c
	done
}

test_what_cannot_be_offloaded_is_an_error_with_its_place_and_reason()
{
	refused 'inline assembly' '__asm__ volatile("nop");'
	refused 'inline assembly' "$register"
	refused 'inline assembly' '__asm__ goto("'"$jump"' %l0" : : : : out); v = 1; out: v = 2;'
	refused setjmp 'v = setjmp(place);'
	refused longjmp 'longjmp(place, 1);'
	refused 'long double' 'v = v / 3.1L;'
	refused '16 or 128 bits' 'v = v / (_Float16)3.1;'
	refused atomic 'static __int128 wide; v = __sync_fetch_and_add(&wide, v);'
	refused 'call stack' 'use(__builtin_return_address(0));'
	if [ "$arch" = arm64 ]; then
		refused 'target intrinsic' 'v = __crc32w(v, v);'
		refused 'target intrinsic' 'v = vaddvq_u8(vdupq_n_u8(v) * vld1q_u8((void *)v));'
		refused 'target intrinsic' 'svst1(svptrue_b8(), (uint8_t *)v, svindex_u8(v, 1));'
		refused 'clang and gcc' 'v = ((char __attribute__((vector_size(4))) (*)(void))v)()[1];'
		refused convention '((void (__attribute__((aarch64_vector_pcs)) *)(void))v)();'
	else
		refused 'target intrinsic' 'v = __builtin_ia32_rdtsc();'
		refused 'target intrinsic' 'v = _mm_crc32_u32(v, v);'
		refused '16 or 128 bits' 'v = v / (__float128)3.1;'
		refused '128 bits' 'extern _BitInt(200) wide; v = wide / 3.1;'
		refused vector '((void (*)(__m256))use)(_mm256_set1_ps(v));'
	fi
}

# An image has each kernel's name twice, which is far quicker to make than as much code.
test_an_image_beyond_the_limit_is_refused()
{
	printf '__attribute__((linx_kernel)) void %s(void) {}\n' \
		"$(head -c 33M /dev/zero | tr '\0' f)" >huge.c
	fails 1 'image has [0-9]* bytes, and the limit is 64 MiB' wdcc -c huge.c
	holds huge.c
}

test_a_refusal_in_another_file_comes_at_the_link()
{
	printf '#include <wda.h>\nvoid a(void);\nWD_KERNEL int main(void) { a(); }\n' >main.c
	printf 'void b(void);\nvoid a(void) { b(); }\n' >a.c
	printf '\n\nvoid b(void) { __asm__("nop"); }\n' >b.c
	wdcc -O2 -c main.c a.c b.c
	ar rcs parts.a a.o b.o
	exits 1 wdcc main.o parts.a -o program
	same "b.c:3: error: 'b' cannot be offloaded: it uses inline assembly
wdcc: note: 'b' is called by 'a'
wdcc: note: 'a' is called by the kernel 'main'" "$(cat err)"
	[ ! -e program ]
}

test_code_that_no_kernel_needs_may_use_anything_and_needs_no_library()
{
	cat >program.c <<-'END'
		#include <setjmp.h>
		#include <stdio.h>
		static int debug;
		void never_defined(void);
		void trace(void) { if (debug) never_defined(); }
		long double third(long double x) { __asm__("nop"); return x / 3; }
		int main(void) { jmp_buf place; if (!setjmp(place)) longjmp(place, 1); printf("%Lg\n", third(9)); }
	END
	wdcc -O2 program.c
	same 3 "$(launch ./a.out)"
	readelf -d a.out | lacks 'NEEDED.*libwd'
	wdcc -O2 -static program.c
	same 3 "$(launch ./a.out)"
}

test_debugging_information_is_only_there_when_asked_for()
{
	echo 'int f(void) { return 1; }' >f.c
	wdcc -c f.c
	readelf -S f.o | lacks debug
	wdcc -g -c f.c
	readelf -S f.o | grep -F .debug_info
}

test_mistakes_are_named_and_leave_nothing_behind()
{
	mkdir tmp
	export TMPDIR=$PWD/tmp
	echo 'int main(void) { return missing; }' >wrong.c
	printf '#include <wda.h>\nWD_KERNEL int variable;\n' >variable.c
	printf '#include <wda.h>\nWD_KERNEL int main(void) { }\n' >good.c
	fails 1 'wrong.c:1:.*missing' wdcc wrong.c
	fails 1 "variable.c:2: error: 'variable' is not a function" wdcc -c variable.c
	fails 1 absent.c wdcc absent.c
	fails 1 "no such file.*@absent" wdcc @absent
	fails 1 'needs the name' wdcc good.c --offload=
	fails 1 'multiple output files' wdcc -c good.c wrong.c -o one.o
	fails 1 'cannot be linked with -static' wdcc -static good.c
	fails 1 'only programs for x86-64 or arm64' \
		wdcc -c "$other_target" -ffreestanding --offload=f -x c - <<<'void f(void) { }'
	exits 1 wdcc
	wdcc --help | grep ^usage
	wdcc -E good.c | grep 'annotate.*main'
	holds good.c tmp variable.c wrong.c
}

tap_main
