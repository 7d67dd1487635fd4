#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests wd-vm, and other behaviour that needs a guest of its own.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/tap.sh"

vm()
{
	"$top/qemu/wd-vm" --timeout 120 "$@"
}

test_streams_are_separate_and_exact_and_the_status_comes_out()
{
	head -c 5000000 /dev/urandom >in
	exits 42 vm sh -c 'cat; printf "a\r\n\0b" >&2; exit 42' <in >out
	cmp in out
	printf 'a\r\n\0b' | cmp - err
}

test_arguments_and_variables_pass_in_unchanged()
{
	WD_ONE=$'a "b"\nc' OTHER=1 NAMED=2 vm --env NAMED --env 'SET=x=y' -- \
		sh -c 'printf "%s|" "$@" "$WD_ONE" "$OTHER" "$NAMED" "$SET"' sh '' 'a b' '$x*' --help >out
	same $'|a b|$x*|--help|a "b"\nc||2|x=y|' "$(cat out)"
}

test_only_the_working_directory_and_tmpdir_can_be_written()
{
	mkdir 'odd, name'
	echo outside >file
	cd 'odd, name'
	vm sh -ec 'pwd; cat ../file; echo made >new; echo a >"$TMPDIR/a"
		   if touch ../file || touch /tmp/wd-vm-test; then exit 1; fi' >out
	same "$PWD"$'\noutside' "$(cat out)"
	same made "$(cat new)"
}

slow_test_appends_locks_mappings_and_renames_are_as_on_the_host()
{
	mkdir host guest
	env -C host ${cross:+"qemu-$machine" -L "$build/root"} "$build/selftests/vm" | tee host.tap
	(cd guest && vm --timeout 900 "$build/selftests/vm") | tee guest.tap
	grep -E '^# Totals: pass:[1-9][0-9]* fail:0 xfail:0 xpass:0 skip:0' guest.tap
	diff <(grep ^ok host.tap) <(grep ^ok guest.tap)
}

# The lines are long, so that many lie across the end of a page.
test_the_host_and_the_guest_append_to_one_file()
{
	local lines=0

	vm bash -ec 'touch ready
		for ((i = 0; i < 300; i++)); do printf "guest %0900d\n" $i >>log; done' &
	within 100 test -e ready
	while kill -0 $! 2>/dev/null; do
		printf 'host %0900d\n' $((lines++)) >>log
		sleep 0.001
	done
	wait $!
	cmp <(seq -f 'guest %0900g' 0 299) <(grep -av ^host log)
	cmp <(seq -f 'host %0900g' 0 $((lines - 1))) <(grep -a ^host log)
}

# Each side takes a lock of each kind, and the guest then waits for the host's.
slow_test_locks_hold_between_the_host_and_the_guest()
{
	cat >locks.py <<-'END'
	import fcntl, os, sys, time
	me, other = sys.argv[1:]
	kinds = {"flock": fcntl.flock, "fcntl": fcntl.lockf}
	files = {(side, kind): open(f"{side}.{kind}", "r+b", 0) for side in (me, other) for kind in kinds}

	def meet(step):
	    open(f"{me}.{step}", "w").close()
	    deadline = time.time() + 100
	    while not os.path.exists(f"{other}.{step}"):
	        assert time.time() < deadline
	        time.sleep(0.02)

	for kind, lock in kinds.items():
	    lock(files[me, kind], fcntl.LOCK_EX)
	meet("locked")
	for kind, lock in kinds.items():
	    assert os.pread(files[other, kind].fileno(), 3, 0) == b"old"
	    try:
	        lock(files[other, kind], fcntl.LOCK_SH | fcntl.LOCK_NB)
	        sys.exit(f"the {me} got the {other}'s {kind} lock")
	    except BlockingIOError:
	        pass
	meet("refused")
	for kind, lock in kinds.items():
	    if me == "host":
	        time.sleep(0.3)
	        files[me, kind].write(b"new")
	        files[me, kind].close()
	    else:
	        lock(files[other, kind], fcntl.LOCK_SH)
	        assert os.pread(files[other, kind].fileno(), 3, 0) == b"new"
	END
	printf old | tee {host,guest}.{flock,fcntl}
	vm /usr/bin/python3 -S locks.py guest host &
	/usr/bin/python3 locks.py host guest
	wait $!
}

slow_test_the_guest_follows_the_host_s_renames()
{
	mkdir before
	echo old >file
	vm bash -ec 'exec 3<file; cat file; cd before; touch ready
		until [ -e ../moved ]; do sleep 0.05; done
		echo here >made; cat - ../file <&3' >out &
	within 100 test -e before/ready
	mv before after
	echo new >next
	mv next file
	touch moved
	wait $!
	same 'old old new here' "$(cat out after/made | xargs)"
}

slow_test_a_process_that_the_command_leaves_loses_nothing_of_its_mapping()
{
	cat >map.py <<-'END'
	import mmap, os, signal
	written, tell = os.pipe()
	if not os.fork():
	    memory = mmap.mmap(os.open("file", os.O_RDWR), 0)
	    memory.write(b"x" * len(memory))
	    os.close(tell)
	    signal.pause()
	os.close(tell)
	os.read(written, 1)
	END
	head -c 32M /dev/zero >file
	# Without these limits, all of the pages are still dirty at the end.
	vm sh -ec 'limits=/sys/class/bdi/$(mountpoint -d .)
		echo 0 >$limits/strict_limit; echo 100 >$limits/max_ratio; /usr/bin/python3 -S map.py'
	head -c 32M /dev/zero | tr '\0' x | cmp - file
}

slow_test_a_tree_is_copied_exactly_with_more_files_than_descriptors()
{
	mkdir -p tree/{a,b}/{1..10}
	touch tree/{a,b}/{1..10}/{1..4} tree/$'odd \n\xff'
	head -c 9000001 /dev/urandom >tree/large
	ln tree/large tree/hard
	ln -s nowhere tree/soft
	mkfifo tree/fifo
	chmod 751 tree/a
	(ulimit -n 128 && vm --timeout 900 cp -a tree copy)
	cmp <(tar -C tree --sort=name -c .) <(tar -C copy --sort=name -c .)
}

slow_test_a_write_that_the_host_refuses_fails_in_the_guest()
{
	# The first is one long write, whose error only the close can give.
	(ulimit -f 100 && vm sh -ec '! dd if=/dev/zero of=long bs=128K count=1 &&
		! dd if=/dev/zero of=short bs=1K seek=100 count=1 conv=notrunc') 2>err
	grep 'long.*File too large' err
	grep 'writing.*short.*File too large' err
}

slow_test_a_child_s_close_does_not_hide_a_refused_write()
{
	cat >write.py <<-'END'
	import os
	fd = os.open("file", os.O_WRONLY | os.O_CREAT)
	os.write(fd, bytes(128 * 1024))
	os.waitpid(os.fork() or os._exit(0), 0)
	os.fsync(fd)
	END
	(ulimit -f 100 && fails 1 'File too large' vm /usr/bin/python3 -S write.py)
}

slow_test_a_lock_shows_the_host_s_stores_to_a_mapping()
{
	cat >store.py <<-'END'
	import mmap, os, subprocess, sys, time
	memory = mmap.mmap(os.open("file", os.O_RDWR), 0)
	memory[:3] = b"old"
	# Until the file's time is no longer recent.
	time.sleep(3)
	script = "cat file; echo; read -r go; flock file cat file"
	guest = subprocess.Popen(sys.argv[1:] + ["sh", "-c", script], stdin=-1, stdout=-1)
	assert guest.stdout.readline() == b"old\n"
	memory[:3] = b"new"
	assert guest.communicate(b"\n")[0] == b"new"
	END
	printf abc >file
	/usr/bin/python3 store.py "$top/qemu/wd-vm" --timeout 120
}

# tmpfs keeps the time if truncate() changes nothing.
slow_test_emptying_an_empty_file_sets_its_time()
{
	directory=$(mktemp -d -p /dev/shm)
	trap 'rm -r "$directory"' EXIT
	touch -d 2001-01-01 "$directory/stamp"
	(cd "$directory" && vm sh -c ': >stamp')
	same "$directory/stamp" "$(find "$directory/stamp" -newermt 2002-01-01)"
}

# The RTC starts years behind, so that a lucky boot cannot pass. The guest may still set its clock.
slow_test_a_new_file_does_not_lie_in_the_future()
{
	cat >times.py <<-'END'
		import os, time
		open("new", "w").close()
		ahead = os.stat("new").st_mtime - time.time()
		assert -10 < ahead < 0.05, ahead
		time.clock_settime(time.CLOCK_REALTIME, 1e9)
		time.sleep(6)
		assert time.time() < 1e9 + 100
	END
	vm --qemu -rtc --qemu base=2020-01-01 /usr/bin/python3 times.py
}

slow_test_a_user_who_is_not_root_is_root_in_the_guest()
{
	touch file
	tar --owner=12 --group=34 -cf archive file
	unshare --map-user=1000 --map-group=1000 "$top/qemu/wd-vm" --timeout 120 sh -ec \
		'git init -q --template= .; git status -s >/dev/null; tar -xf archive; stat -c %u:%g file' >out
	same 0:0 "$(cat out)"
}

slow_test_a_directory_with_no_descriptor_follows_a_rename_above_it()
{
	mkdir -p before/inner many/{1..40}
	(ulimit -n 128 && vm sh -ec 'top=$PWD; cd before/inner; ls -d "$top"/many/*/. >/dev/null
		env -C "$top" mv before after; echo here >made')
	same here "$(cat after/inner/made)"
}

slow_test_what_cannot_start_or_is_killed_says_so()
{
	fails 127 no-such-command vm no-such-command
	fails 125 'init: .*sh: Exec format error' vm --module /bin/sh true
	exits 137 vm sh -c 'sleep 1000 & kill -KILL $$'
}

slow_test_a_reader_that_leaves_ends_the_command()
{
	same y "$( (yes || true) | (vm cat || echo $? >status) | head -n 1)"
	same 141 "$(cat status)"
}

slow_test_a_signal_reaches_the_command()
{
	"$top/qemu/wd-vm" --timeout 120 sh -c 'trap "exit 7" TERM; touch ready; sleep 100 & wait' &
	within 100 test -e ready
	kill -TERM $!
	exits 7 wait $!
}

slow_test_with_no_command_there_is_a_shell()
{
	same wd-vm "$(echo 'cat /proc/sys/kernel/hostname' | vm)"
	# On a terminal it has one too.
	mkfifo typed
	(echo 'tty >answer; exit 3' && exec sleep 100) >typed &
	exits 3 script -qec "$top/qemu/wd-vm --timeout 120" /dev/null <typed
	kill $!
	same /dev/pts/0 "$(cat answer)"
}

# The guest reads nothing, and more has been typed than its port can take.
slow_test_a_key_leaves_a_hung_guest_and_restores_the_terminal()
{
	cat >guest <<-'END'
	stty raw -echo
	touch ready
	head -c 4 >keys
	exec sleep 1000
	END
	mkfifo typed
	exec {keys}<>typed
	script -qec "stty -g >before; '$top/qemu/wd-vm' --timeout 60 sh guest; echo \$? >status
		     stty -g >after" /dev/null <typed >out &
	within 100 test -e ready
	printf '\35\35a\35' >&"$keys"
	within 30 test -s keys
	timeout 30 head -c 2M /dev/zero >&"$keys"
	printf '\35\35\35' >&"$keys"
	wait $!
	same $'\35\35a\35' "$(cat keys)"
	same 130 "$(cat status)"
	cmp before after
	grep -a "guest's log" out
}

slow_test_the_log_can_be_followed_while_the_guest_runs()
{
	local script='echo "<4>first" >/dev/kmsg; echo own >&2
		until [ -e seen ]; do sleep 0.05; done; echo "<4>last" >/dev/kmsg'

	vm --log log sh -c "$script" &
	within 60 grep -sq 'first$' log
	touch seen
	wait $!
	grep 'last$' log
	vm --log /dev/stderr sh -c "$script" 2>err
	same 'first last own' "$(grep -owE '(first|last|own)$' err | sort | xargs)"
	fails 125 'cannot write /dev/full' vm --log /dev/full sh -c "$script"
}

slow_test_a_module_takes_parameters_and_a_wrong_one_is_named()
{
	cp "$build/modules/release/warpdrive.ko" 'a core.ko'
	same Y "$(vm --no-modules --module 'a core.ko own_class=1' \
		cat /sys/module/warpdrive/parameters/own_class)"
	fails 125 "unknown parameter 'own_glass'" \
		vm --no-modules --module 'a core.ko own_class=1 own_glass=1' true
	fails 125 'no module missing.ko ' vm --module 'missing.ko a=1' true
}

test_a_panic_is_a_failure_that_shows_the_log()
{
	fails 125 'Kernel panic - not syncing: sysrq' vm sh -c 'echo c >/proc/sysrq-trigger'
}

test_a_warning_is_a_failure_that_shows_the_log()
{
	fails 125 'WARNING: planted' vm sh -c 'echo "<4>WARNING: planted" >/dev/kmsg'
	# Even on a silenced console: 512 is the taint that a warning leaves.
	fails 125 'kernel is tainted' \
		vm sh -c 'echo 1 >/proc/sys/kernel/printk; echo 512 >/proc/sys/kernel/tainted'
}

# Patch 0008. QEMU's messages are only shown after a failure.
slow_test_a_device_s_page_fault_is_no_error_of_qemu_s()
{
	exits 125 vm sh -ec 'echo a | wd -d wd_pci-0 gzip >/dev/null
		cat /sys/class/uacce/wd_pci-0/stats/faults; echo "<4>WARNING: planted" >/dev/kmsg' >faults
	(($(<faults) > 0))
	grep "QEMU's messages" err
	lacks 'translation failure' err
}

slow_test_a_timeout_or_a_power_off_is_a_failure_that_shows_the_log()
{
	fails 124 "guest's log" vm --timeout 2 sleep 100
	fails 125 'ended before its command' vm sh -c 'echo o >/proc/sysrq-trigger; sleep 100'
}

slow_test_the_machine_has_the_size_that_was_asked_for()
{
	vm --cpus 1 --memory 512M sh -ec 'wd -d wd_soft-0 crc32 >&2; wd -d wd_pci-0 crc32 >&2
		echo $(nproc) $(($(grep MemTotal /proc/meminfo | tr -dc 0-9) / 1024))' >out
	read -r cpus megabytes <out
	((cpus == 1 && megabytes > 400 && megabytes <= 512))
}

test_bad_options_are_named()
{
	fails 125 'from 1 to 64' vm --cpus 0 true
	fails 125 'like 512M' vm --memory lots true
	fails 125 'unknown option --frobnicate' vm --frobnicate
	fails 125 'needs a value' vm --trace
	fails 125 "or arm64, not 'riscv'" vm --arch riscv true
	fails 125 'or 64K with --arch arm64' vm --arch x86_64 --pages 64K true
	fails 125 'is for --arch arm64' vm --arch x86_64 --package gdb true
	fails 125 'not the name of a package' vm --arch arm64 --package 'a;b' true
	fails 125 'is a program for x86-64' vm --arch arm64 "$top/build/guest/relay"
	WD_JIT=yes fails 125 'WD_JIT must be' vm true
	fails 125 'must be dsa, iaa or' vm --device gpu true
	fails 125 'only for x86_64' vm --arch arm64 --device dsa true
	fails 125 'add --arch arm64' vm --arch x86_64 /usr/aarch64-linux-gnu/lib/libc.so.6
	fails 125 'for arm64, set LINUX_SRC' vm --arch arm64 --kernel 6.12 true
	WD_NO_BUILD='' LINUX_SRC=. fails 125 'is not a Linux source tree' vm true
}

test_a_trace_has_translations_page_requests_and_invalidations()
{
	vm --trace trace "$build/selftests/memory" \
		-r memory.pci.an_address_that_is_mapped_anew_is_translated_anew
	for event in translate page_request page_response invalidate; do
		grep -q "^[a-z]*_$event pasid [0-9]" trace
	done
}

slow_test_gdb_makes_the_guest_wait_for_a_debugger()
{
	local port=$((20000 + $$ % 20000)) tries registers

	WD_GDB_PORT=$port vm --gdb touch ran &
	for ((tries = 0; tries < 600; tries++)); do
		exec 9<>"/dev/tcp/127.0.0.1/$port" && break
		sleep 0.1
	done 2>/dev/null
	local before_pc=256 reset_pc=f0ff000000000000

	[ "$arch" != arm64 ] || before_pc=512 reset_pc=0000004000000000
	# "g" reads the registers. The program counter is still where a reset leaves it.
	printf '$g#67' >&9
	until [[ ${registers:-} =~ \$[0-9a-f]{$before_pc}([0-9a-f]{16}) ]]; do
		read -r -t 60 -d '#' -u 9 registers
	done
	same "$reset_pc" "${BASH_REMATCH[1]}"
	# "c" continues.
	printf '$c#63' >&9
	wait $!
	holds ran
}

test_without_sva_the_driver_says_why_and_does_not_bind()
{
	vm --append intel_iommu=off --log log wd list >out
	grep 'wd_pci .*no shared virtual addressing: no IOMMU' log
	same 'NAME wd_soft-0' "$(cut -d' ' -f1 out | xargs)"
	vm --qemu -global --qemu intel-iommu.fs1gp=off --log log wd list >out
	grep "wd_pci .*no shared virtual addressing: .*this CPU's page tables" log
	same 'NAME wd_soft-0' "$(cut -d' ' -f1 out | xargs)"
}

[ "$arch" = x86_64 ] || unset test_without_sva_the_driver_says_why_and_does_not_bind

test_the_modules_unload_under_a_running_job_and_load_again()
{
	vm --env "MODULES=$build/modules/release" bash -ec '
		for device in wd_soft wd_pci; do
			wd -d $device-0 sha256 /dev/zero &
			until [ "$(cat /sys/class/uacce/$device-0/stats/jobs)" != 0 ]; do sleep 0.1; done
			rmmod $device
			if wait $!; then exit 1; fi
		done
		rmmod warpdrive
		for module in warpdrive wd_pci wd_soft; do insmod $MODULES/$module.ko; done
		printf 123456789 | wd -d wd_pci-0 crc32' >out
	same 'cbf43926  -' "$(cat out)"
}

test_the_demonstration_checks_a_file()
{
	# The arm64 guest has another file of this name.
	"$top/scripts/demo" guest /usr/bin/env >out
	same 2 "$(grep -c 'matches sha256sum' out)"
	same 2 "$(grep -c '^wd_.* found the sum' out)"
	same 6 "$(grep -c 'MB/s .* device page faults' out)"
	touch empty
	"$top/scripts/demo" guest empty
	exits 1 "$top/scripts/demo" guest missing
}

slow_test_the_benchmark_writes_its_rows()
{
	"$top/build/bench/bench" out syscalls "$top/qemu/wd-vm" --timeout 900 \
		--module "$build/classic/release/wd_classic.ko" "$build/bench/bench" --guest
	same 'name syscalls.soft.classic syscalls.pci.classic' "$(cut -f1 out | xargs)"
	same 'baseline 1000.0000 1000.0000' "$(cut -f3 out | xargs)"
}

tap_main
