#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests wd top, wd monitor, and jobs in a container without privileges.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/tap.sh"
. "$top/selftests/support/devices.sh"

odd=$'a b\e[1m\n"\\\xff'
escaped='a\x20b\x1b[1m\x0a"\x5c\xff'
as_user=(setpriv --reuid 1234 --regid 1234 --clear-groups)
socket_size=/proc/sys/net/core/rmem_default
usual_socket_size=$(<$socket_size)

with_clean_up()
{
	export WD_DEVICE=$1
	settings=/sys/class/uacce/$1
	trap clean_up EXIT
	"$2"
}

clean_up()
{
	local pid

	for pid in $(jobs -p); do
		kill -KILL "$pid" || true
	done
	wait
	echo "$usual_socket_size" >"$socket_size"
	echo 0 >"$settings/max_job_ms"
	echo 0 >"$settings/isolate"
	chmod "${mode:-+0}" "/dev/uacce/$WD_DEVICE"
}

has_a_queue()
{
	grep -qs '^wd-jobs:.[1-9]' "/proc/$1"/fdinfo/*
}

# Leaves a process with an odd name compressing for ever.
start_work()
{
	ln -s "$build/bin/wd" "$odd"
	"./$odd" gzip -9 </dev/urandom >/dev/null &
	worker=$!
}

# Another user may be unable to reach the build directory.
copy_wd_here()
{
	install "$build/bin/wd" "$build"/lib/libwd{,a}.so.* .
	chmod 755 . ..
}

start_monitor()
{
	wd monitor "$@" >events 2>ready &
	monitor=$!
	within 20 grep -qs waiting ready
}

test_top_shows_a_busy_process_and_escapes_its_name()
{
	start_work
	within 20 has_a_queue "$worker"
	wd top --once -d "$WD_DEVICE" | tee table
	same 3 "$(wc -l <table)"
	# wd gzip opens a queue for each of the device's workers.
	same "$worker $(grep -oP 'workers \K[0-9]+' table) 1024 $escaped" \
		"$(awk 'END { print $1, $2, $3, $NF }' table)"
	wd top --json | tee json
	ODD=$odd perl -MJSON::PP -0e '
		($device) = grep { $_->{name} eq $ENV{WD_DEVICE} } @{decode_json <STDIN>};
		($p) = @{$device->{processes}};
		exit !($p->{pid} == shift && $p->{name} eq $ENV{ODD} && $p->{jobs} && $p->{bytes} &&
		       $p->{time_ns} && $p->{utilisation} > 0 && $p->{utilisation} <= 1)' "$worker" <json
	copy_wd_here
	same 2 "$(LD_LIBRARY_PATH=. "${as_user[@]}" ./wd top --once -d "$WD_DEVICE" | wc -l)"
}

test_monitor_prints_a_timeout_and_escapes_the_name()
{
	start_monitor -d "$WD_DEVICE"
	echo 1 >"$settings/max_job_ms"
	start_work
	within 20 grep -q 'timeout .* queue=0 ' events
	same "timeout $WD_DEVICE queue=0 pid=$worker uid=0 process=$escaped" \
		"$(grep -m1 ' queue=0 ' events | cut -d' ' -f2-)"
}

count_resets()
{
	wd top --once -d "$WD_DEVICE" | grep -oP 'resets \K[0-9]+'
}

top_counts_a_reset_that_linux_makes()
{
	local before

	before=$(count_resets)
	echo 1 >"$settings/device/reset"
	same $((before + 1)) "$(count_resets)"
}

test_list_says_why_an_isolated_device_is_missing()
{
	echo 1 >"$settings/isolate"
	wd list >table 2>err
	lacks "$WD_DEVICE" table
	grep "^wd: $WD_DEVICE has been taken out of service (write 0 to $settings/isolate" err
	echo 0 >"$settings/isolate"
	wd list 2>err | grep "^$WD_DEVICE "
	same '' "$(<err)"
}

isolate_briefly()
{
	echo 1 >"$settings/isolate"
	echo 0 >"$settings/isolate"
}

is_asleep()
{
	grep -q '^State:.S' "/proc/$1/status"
}

has_lines()
{
	(($(wc -l <events) == $1))
}

test_monitor_tells_of_an_overrun_and_carries_on()
{
	echo 8192 >"$socket_size"
	start_monitor
	kill -STOP "$monitor"
	for ((i = 0; i < 30; i++)); do
		isolate_briefly
	done
	kill -CONT "$monitor"
	within 20 grep -q overrun events
	within 20 is_asleep "$monitor"
	seen=$(wc -l <events)
	isolate_briefly
	within 20 has_lines $((seen + 1))
	tail -1 events | grep " isolated $WD_DEVICE$"
}

test_an_unprivileged_container_runs_jobs()
{
	local node=/dev/uacce/$WD_DEVICE

	copy_wd_here
	mode=$(stat -c %a "$node")
	chmod 666 "$node"
	raises jobs 0 "${as_user[@]}" bwrap --unshare-user --unshare-pid \
		--ro-bind /usr/lib /usr/lib --symlink usr/lib /lib --ro-bind-try /lib64 /lib64 \
		--ro-bind "$PWD" /app --setenv LD_LIBRARY_PATH /app \
		--ro-bind /sys /sys --dev-bind "$node" "$node" /app/wd sha256 <wd >sum
	same "$(sha256sum <wd)" "$(<sum)"
}

has_drawn_twice()
{
	(($(grep -c $'\e\\[H' shown) >= 2))
}

top_redraws_a_terminal()
{
	script -qec 'exec timeout --foreground 60 wd top' /dev/null >shown &
	trap 'kill $!' EXIT
	within 20 has_drawn_twice
}

mistakes_are_named()
{
	fails 1 'no device wd_pci-7' wd top -d wd_pci-7
	exits 1 wd monitor --once
	grep "unrecognized option '--once'" err
	grep 'the options of monitor' err
	fails 1 'takes no file' wd top file
}

for device in "${devices[@]}"; do
	for test in $(tap_tests); do
		tap_run "$device.${test#test_}" with_clean_up "$device" "$test"
	done
done
tap_run top_counts_a_reset_that_linux_makes with_clean_up wd_pci-0 top_counts_a_reset_that_linux_makes
tap_run_each top_redraws_a_terminal mistakes_are_named
tap_end
