# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# Builds changed copies of the histogram sample, and runs guests with them. It needs tap.sh.

sample=${top:?}/samples/histogram
flavour=${FLAVOUR:-release}
# shellcheck disable=SC2034
driver=$build/histogram/$flavour/histogram.ko
unset MAKEFLAGS MAKELEVEL LLVM

# change_sample COPY FILE SED-SCRIPT: fails if the script changes nothing.
change_sample()
{
	cp -r "$sample" "$1"
	sed -i "$3" "$1/$2"
	exits 1 cmp -s "$sample/$2" "$1/$2"
}

# change_driver COPY SED-SCRIPT: builds COPY/driver/histogram.ko.
change_driver()
{
	change_sample "$1" driver/histogram.c "$2"
	make -s -C "$build/guest/linux-$flavour" M="$PWD/$1/driver" \
		ARCH="$arch" CROSS_COMPILE="$cross" \
		KBUILD_EXTRA_SYMBOLS="$build/modules/$flavour/Module.symvers" \
		KCPPFLAGS="-I$top/kernel/include -I$top/include -Wno-unused-function"
}

flavoured_vm()
{
	[ "$flavour" = release ] || set -- --debug "$@"
	"$top/qemu/wd-vm" --timeout 900 "$@"
}

# pass_on_results FILE...: makes the results of the guest's programs ours.
pass_on_results()
{
	local file line program

	for file; do
		program=$(basename "$file" .tap)
		while IFS= read -r line; do
			[[ $line =~ ^((not )?ok)\ [0-9]+\ (/.*/)?(.*) ]] || continue
			echo "${BASH_REMATCH[1]} $((++tap_count)) $program: ${BASH_REMATCH[4]}"
		done <"$file"
	done
}
