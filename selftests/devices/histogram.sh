#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Follows Documentation/devices/bring-up.md word for word, and then tests what it has built.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/devices/histogram/variants.sh"

old_commit=3dbcbd0
guide=$top/Documentation/devices/bring-up.md
folder=$(mktemp -d)
unit=$folder/unit
trap 'rm -rf "$folder"' EXIT
IFS=: read -r -a corpus <<<"${WD_TEST_FILES:-$top/README.md}"
unset MAKEFLAGS MAKELEVEL LD_LIBRARY_PATH PKG_CONFIG_PATH DESTDIR FLAVOUR LLVM

vm()
{
	"$folder/tools/bin/wd-vm" --timeout 600 "$@"
}

# blocks KIND: the guide's, with a line "@" after each that shows output.
blocks()
{
	awk -v kind="$1" '
		/^```$/ { if (inside == "text") print (kind == "sh" ? "echo @" : "@"); inside = "" }
		inside == kind
		/^```./ { inside = substr($0, 4) }' "$guide"
}

# Gives each line the number of its part.
number_parts()
{
	awk '$0 == "@" { part++; next } $0 != "..." { print part + 0, $0 }'
}

follow_the_guide()
{
	blocks sh >commands
	blocks text | number_parts >promised
	[ -s promised ]
	WARPDRIVE=$top timeout 900 env -C "$folder" bash -ex "$PWD/commands" | tee output
	lacks -vxFf <(number_parts <output) promised
}

# failing_model NAME COMMAND: the Verilog model, to which COMMAND is done when NAME.now appears.
failing_model()
{
	cat >"$1" <<-EOF
	#!/bin/bash
	while kill -0 \$\$ 2>/dev/null; do
		[ ! -e "$PWD/$1.now" ] || { $2; break; }
		sleep 0.1
	done &
	exec "$unit/histogram-verilog"
	EOF
	chmod +x "$1"
}

# One guest has both models and three more that will fail. Its results are left in the folder.
run_five_units()
{
	failing_model dies 'kill -KILL $$'
	failing_model garbles 'printf nonsense >&$WD_MODEL_FD'
	failing_model stalls 'kill -STOP $$'
	cat >in-guest <<-EOF
	for device in histogram-0 histogram-1; do
		"$unit/histogram-test" \$device "\$@" >\$device.tap || exit
	done
	"$build/selftests/histogram_sharing" \
		-t longer_jobs_and_more_queues_win_only_under_round_robin \
		-t fdinfo_has_the_jobs_and_the_time_of_its_own_queue >sharing.tap || exit
	"$build/selftests/histogram" >guest.tap
	EOF
	trap 'cat ./*.tap; cp ./*.tap "$folder"' EXIT
	exits 0 vm --module "$unit/driver/histogram.ko" --model "$unit/model" \
		--model "$unit/histogram-verilog" --model dies --model garbles \
		--qemu -device --qemu wd-remote,addr=1e,program=./stalls,timeout-ms=3000 \
		sh in-guest "${corpus[@]}"
	cat err
	grep 'dies: the device has failed: its model has gone' err
	grep 'garbles: the device has failed: its model sent a message of 8 bytes' err
	grep 'stalls: the device has failed: its model did not answer a register access' err
	grep 'histogram-verilog: QEMU gave up: the model sent a message of 8 bytes' err
	same 4 "$(wc -l <err)"
}

# Nothing may be skipped: the guest has swap, and the check may unbind the driver.
both_models_pass_the_whole_check()
{
	vm --module "$unit/driver/histogram.ko" --model "$unit/model" \
		--model "$unit/histogram-verilog" -- sh -ec '
		mkswap /dev/ram0 >/dev/null && swapon /dev/ram0
		for device in histogram-0 histogram-1; do
			wd check $device --adapter "$0" --unbind
		done' "$unit/histogram-check.so" | tee out
	same 2 "$(grep -c ' passed, 0 failed, 0 skipped, 0 left out' out)"
}

# The sample of that commit has no ring, and its driver has none of the later callbacks.
the_old_sample_builds_and_passes()
{
	git -C "$top" archive "$old_commit:samples/histogram" | tar -x
	# At that commit, pkg-config knew libwd by the name that is now left to UADK's library.
	ln -s "$folder/tools/lib/pkgconfig/libwarpdrive.pc" libwd.pc
	PKG_CONFIG_PATH=$PWD:$folder/tools/lib/pkgconfig make
	vm --module driver/histogram.ko --model model --model histogram-verilog -- sh -ec '
		for device in histogram-0 histogram-1; do
			./histogram-test $device registers.h
			wd check $device
		done'
}

a_bad_model_is_refused_with_the_reason()
{
	mkdir model
	touch plain
	fails 125 'absent: there is no such file' vm --model absent true
	fails 125 'neither a directory' vm --model plain true
	fails 125 'it has no C file' vm --model model true
	echo 'int a = ;' >model/a.c
	fails 125 'it did not compile' vm --model model true
	echo 'int a = FROM_FLAGS;' >model/a.c
	echo -DFROM_FLAGS=1 >model/flags
	fails 125 'it defines no PCI device' vm --model model true
	echo 'extern int missing; int *a = &missing;' >model/a.c
	fails 125 'undefined symbol: missing' vm --model model true
	fails 125 'the model has gone' vm --model /bin/true true
}

tap_run the_guide_works_word_for_word follow_the_guide
tap_run both_models_pass_and_qemu_outlives_three_that_fail run_five_units
pass_on_results "$folder"/*.tap
tap_run_each a_bad_model_is_refused_with_the_reason
[ -n "${ALL:-}" ] || tap_end
tap_run_each both_models_pass_the_whole_check
if git -C "$top" cat-file -e "$old_commit" 2>/dev/null; then
	tap_run_each the_old_sample_builds_and_passes
else
	tap_skip the_old_sample_builds_and_passes "this checkout lacks the commit $old_commit"
fi
tap_end
