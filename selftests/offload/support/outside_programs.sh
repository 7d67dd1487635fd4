# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154,SC2317
#
# What torture.sh and csmith.sh share. They build other people's programs with --offload=main, and
# run them on the devices. A program counts if it passes on the CPU under the same clang. It must
# then give the same output on each device, or wdcc must refuse it with a place and a reason.
set -uo pipefail

self=$(realpath "$0")
# shellcheck source=selftests/support/tap.sh
. "$top/selftests/support/tap.sh"
. "$top/selftests/support/devices.sh"

target=${cross:+--target=${cross%-}}
reference=("${LLVM:-/usr/lib/llvm-19}/bin/clang" ${target:+"$target"})
emulator=()
[ -z "$cross" ] || emulator=("qemu-$machine" -L "$build/root")
# csmith's programs have no undefined behaviour, so gcc must agree about them.
[[ $self != */csmith.sh || $arch != arm64 ]] || reference=("${cross}gcc")
flags=(-O2 -w -ffp-contract=off -Wno-implicit-function-declaration -Wno-implicit-int
       -Wno-int-conversion -Wno-incompatible-function-pointer-types -Wno-return-mismatch
       -I/usr/include/csmith)
# In the guest, only $TMPDIR can be written.
flags+=(-DGCC_TMPNAM '-Dgcc_tmpnam(unused)=tempnam(0, 0)')

# Prints the options that a torture test asks for and that change what its code means.
own_flags()
{
	grep -shE 'dg-(additional-)?options|additional_flags' "$1" |
		grep -oE -- '-f(wrapv|no-strict-aliasing|no-strict-overflow|gnu89-inline|no-builtin[a-z-]*)'
}

# build NAME: leaves NAME.expected if it counts, and then NAME.run or NAME.refused.
build()
{
	local own

	[[ $1 != seed-* ]] || (mkdir "$1.d" && cd "$1.d" && csmith --seed "${1#seed-}") >"$1.c"
	mapfile -t own < <(own_flags "$1.c")
	"${reference[@]}" "${flags[@]}" "${own[@]}" "$1.c" -o "$1.native" -lm 2>/dev/null || return 0
	# A limit on CPU time, so that a busy machine takes the same programs.
	(ulimit -c 0 -t 1 && timeout 60 "${emulator[@]}" "./$1.native" >"$1.out" </dev/null; exit) \
		2>/dev/null || return 0
	mv "$1.out" "$1.expected"
	# A few print addresses, or memory that they never wrote.
	[[ $1 == seed-* ]] || MALLOC_PERTURB_=1 "${emulator[@]}" "./$1.native" </dev/null 2>/dev/null |
		cmp -s - "$1.expected" || touch "$1.varies"
	rm "$1.native"
	"$top/build/bin/wdcc" ${target:+"$target"} "${flags[@]}" "${own[@]}" --offload=main "$1.c" \
		-o "$1.run" -lm 2>"$1.log" || mv "$1.log" "$1.refused"
}

build_all()
{
	printf '%s\n' "$@" | xargs -P "$(nproc)" -n 8 "$self" --build
}

# Writes the name of each program that is right, and ran on that device, to DEVICE.right.
run_on()
(
	use_device "$1"
	output=$(mktemp)
	for program in *.run; do
		before=$(counter instructions) name=${program%.run}
		timeout 600 "./$program" >"$output" </dev/null || continue
		[ -e "$name.varies" ] || cmp -s "$output" "$name.expected" || continue
		(($(counter instructions) == before)) || echo "$name"
	done >"$1.right"
	rm "$output"
)

count()
{
	echo $#
}

refusals_give_place_and_reason()
{
	local log

	for log in "$work"/*.refused; do
		grep -qE "^[^: ]+:[1-9][0-9]*: error: '.*' cannot be offloaded: " "$log" ||
			{ cat "$log"; false; }
	done
}

none_is_wrong_on()
{
	(cd "$work" && printf '%s\n' *.run) | sed 's/\.run$//' | diff - "$work/$1.right"
}

# at_least PERCENT DEVICE
at_least()
{
	((counted && $(wc -l <"$work/$2.right") * 100 >= $1 * counted))
}

shopt -s nullglob
case ${1:-} in
--build)
	for name in "${@:2}"; do
		build "$name"
	done
	exit ;;
--in-guest)
	[ -z "$cross" ] || run_on local
	run_on wd_soft-0
	run_on wd_pci-0
	exit 0 ;;
esac

# check_programs PERCENT: that many of the programs from build_programs() must pass.
check_programs()
{
	work=$build/$(basename "$self" .sh)
	rm -rf "$work"
	mkdir -p "$work"
	cd "$work" || exit
	build_programs || exit
	[ -n "$cross" ] || run_on local
	"$top/qemu/wd-vm" --timeout 7200 "$self" --in-guest </dev/null || exit

	counted=$(count ./*.expected)
	echo "# Figures: $counted pass on the CPU; $(count ./*.refused) of them are refused"
	for log in ./*.refused; do
		sed -n '1s/.* cannot be offloaded: //p' "$log"
	done | sort | uniq -c | sed 's/^/# Figures: /'
	tap_run refusals_give_place_and_reason refusals_give_place_and_reason
	for device in local wd_soft-0 wd_pci-0; do
		echo "# Figures: $(wc -l <"$device.right") pass on $device"
		tap_run "$device.none_is_wrong" none_is_wrong_on "$device"
		tap_run "$device.at_least_$1_percent_pass" at_least "$1" "$device"
	done
	tap_end
}
