#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Tests the command line of wd gzip against gzip's, on the CPU. wd_commands.sh uses the devices.
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/tap.sh"

PATH=$build/bin:$PATH
export WD_DEVICE=host LC_ALL=C
unset GZIP

make_files()
{
	mkdir -p files/tree/below
	(
		cd files
		seq 3000 | tee text stored tree/one >tree/below/two
		touch empty
		touch -d @1100000000 stored
		gzip -c stored | tee packed.gz tree/three.gz archive.tgz upper.GZ other.sfx >taken.gz
		rm stored
		echo old | tee taken plain.gz linked sticky >setuid
		{ echo one | gzip && echo two | gzip; } >members.gz
		{ cat packed.gz && head -c 600 /dev/zero; } >padded.gz
		{ cat packed.gz && echo garbage; } >garbage.gz
		{ head -c -8 packed.gz && printf 12345678; } >corrupt.gz
		head -c 100 packed.gz >short.gz
		ln linked linked-too
		ln -s text symlink
		mkfifo fifo
		chmod 640 text packed.gz
		chmod +t sticky
		chmod u+s setuid
		find . -exec touch -h -d @1000000000 {} +
	)
}

# Two compressors give different bytes, so of gzip's format this shows the header and the data.
describe()
{
	perl -MIO::Uncompress::Gunzip -MDigest::MD5=md5_hex -MFile::Find -e '
		find({ no_chdir => 1, preprocess => sub { sort @_ }, wanted => sub {
			my @stat = lstat;
			printf "%s %o", $_, $stat[2];
			if (-f _) {
				print " time ", $stat[9] < $^T - 3600 ? $stat[9] : "now";
				local $/;
				open my $file, "<", $_ or die;
				my $data = <$file>;
				my @how = (Transparent => 0, MultiStream => 1, Strict => 1);
				if (my $packed = IO::Uncompress::Gunzip->new(\$data, @how)) {
					my $header = $packed->getHeaderInfo;
					print " @$header{qw(Name Time ExtraFlags OsID)}";
					$data = <$packed>;
					print " damaged" if $packed->error;
				}
				print " ", md5_hex($data);
			}
			print "\n";
		} }, ".")'
}

# outcome LINE COMMAND...: what LINE does to a copy of the files, with COMMAND as its "gzip".
outcome()
{
	local status=0

	cp -a files copy
	(
		cd copy
		timeout 60 bash -o pipefail -c "gzip() { command ${*:2} \"\$@\"; }; $1" \
			>stdout 2>../err || status=$?
		echo "status $status"
		[ ! -s ../err ] || echo 'has a message'
		describe
	)
	rm -r copy
}

# like_gzip LINE...: the status, the output, the files that are left, and whether there is a message.
like_gzip()
{
	local line differ=0

	[ -d files ] || make_files
	for line; do
		outcome "$line" gzip >theirs
		outcome "$line" wd gzip >ours
		diff theirs ours && continue
		echo "wd differs in: $line"
		cat err
		differ=1
	done
	return "$differ"
}

test_compressing_is_like_gzip()
{
	like_gzip 'gzip text empty' 'gzip -k text' 'gzip -c text empty' 'gzip <text' \
		'cat text | gzip -' 'gzip -c text - <empty' 'gzip -n text' 'gzip -nN text' \
		'gzip text -9k' 'gzip -v text' 'gzip -'{1..9}' text' 'gzip -9 -1 text' \
		'cp -p text ./-d && gzip -- -d' 'gzip -c <(cat text) | gzip -d'
}

test_decompressing_is_like_gzip()
{
	like_gzip 'gzip -d packed.gz members.gz padded.gz archive.tgz upper.GZ' 'gzip -d packed' \
		'gzip -dk packed.gz' 'gzip -dc packed.gz members.gz' 'gzip -d <packed.gz' \
		'gzip -dc other.sfx' 'gzip -dN packed.gz' 'gzip -dNn packed.gz' \
		'gzip -dN members.gz' 'gzip -dv packed.gz' 'gzip -dcf text packed.gz empty garbage.gz' \
		'gzip -df <text' 'gzip -dc garbage.gz' 'gzip -d <empty' \
		'gzip -'{d,df}' packed.gz '{plain.gz,corrupt.gz,short.gz,missing,text}
}

test_long_options_are_like_gzip()
{
	like_gzip 'gzip --'{stdout,to-stdout,keep,no-name,fast,best,verbose,synchronous}' text' \
		'gzip --'{decompress,uncompress,decomp,test,list}' packed.gz' 'gzip --force taken' \
		'gzip -d --name packed.gz' 'gzip --recursive tree' 'gzip --suffix=.x text' \
		'gzip --'{quiet,silent}' tree' 'gzip '{-0,-x,--nonsense}' text' 'gzip text -S'
}

test_files_are_left_alone_like_gzip()
{
	like_gzip 'gzip '{,-f,-k,-q}' '{taken,packed.gz,linked,sticky,setuid,symlink,fifo,tree,missing} \
		'gzip -c linked sticky setuid symlink' 'gzip -d'{,f,q}' taken.gz' 'gzip -dq text' \
		'gzip tree missing text' 'gzip missing tree text' 'gzip ""' 'gzip text text'
}

test_the_test_option_is_like_gzip()
{
	like_gzip 'gzip -t '{packed.gz,packed,other.sfx,padded.gz,garbage.gz,corrupt.gz,short.gz,text} \
		'gzip -tq garbage.gz' 'gzip -t <packed.gz' 'gzip -tv packed.gz members.gz 2>&1' \
		'gzip -t corrupt.gz garbage.gz packed.gz'
}

test_the_list_option_is_like_gzip()
{
	like_gzip 'gzip -l'{,v,q,N,vN}' packed.gz' 'gzip -l'{,v,q}' packed.gz archive.tgz' \
		'gzip -l <packed.gz' 'gzip -l other.sfx' 'gzip -l text packed.gz' 'gzip -lr tree' \
		'gzip -l short.gz' 'gzip -l corrupt.gz' 'command gzip empty && gzip -l empty.gz >&2'
}

test_the_recursive_option_is_like_gzip()
{
	like_gzip 'gzip -'{r,rk,rv,rf,dr,drv,tr,drc}' tree' 'gzip -r tree/ text' \
		'gzip -r tree && gzip -dr tree' 'mv symlink fifo tree && gzip -r tree'
}

test_the_suffix_option_is_like_gzip()
{
	like_gzip 'gzip -S .sfx text other.sfx packed.gz' 'gzip -dS .sfx other.sfx packed.gz' \
		'gzip -d -S.sfx other' 'gzip -S _x text' 'gzip -S "" text' 'gzip -rS .sfx tree' \
		'gzip -lS .sfx other.sfx'
}

test_a_time_that_the_header_cannot_hold_is_like_gzip()
{
	like_gzip 'touch -d @0 text && gzip '{,-n,-q}' text'
}

test_a_damaged_file_does_not_stop_the_rest()
{
	make_files
	exits 1 wd gzip -d files/{corrupt,short,packed}.gz
	cmp files/packed files/text
}

test_the_list_counts_every_member()
{
	make_files
	same "$(stat -c %s files/members.gz) 8" "$(wd gzip -lq files/members.gz | awk '{ print $1, $2 }')"
}

test_tar_uses_wd_gzip_both_ways()
{
	make_files
	mkdir ours theirs
	tar -I 'wd gzip -9' -cf ours.tgz files
	tar -xzf ours.tgz -C theirs
	tar -czf theirs.tgz files
	WD_DEVICE=absent tar -I 'wd -d host gzip' -xf theirs.tgz -C ours
	same "$(cd files && describe)" "$(cd ours/files && describe)"
	same "$(cd files && describe)" "$(cd theirs/files && describe)"
	head -c -4 ours.tgz >short.tgz
	exits 2 tar -I 'wd gzip' -tf short.tgz
}

test_a_terminal_is_asked_before_a_file_is_overwritten()
{
	echo new >file
	echo old >file.gz
	# A background job ignores SIGINT, and is not asked.
	exits 2 env --default-signal script -qec 'wd gzip file' /dev/null <<<n >shown
	grep 'file.gz already exists; overwrite' shown
	same old "$(cat file.gz)"
	env --default-signal script -qec 'wd gzip file' /dev/null <<<y >shown
	same new "$(gzip -dc file.gz)"
	holds file.gz shown
}

storing()
{
	printf '\x1f\x8b\x08\x08\0\0\0\0\0\x03%s\0' "$1"
	echo data | gzip | tail -c +11
}

test_a_stored_name_cannot_leave_the_directory()
{
	mkdir inner
	storing ../relative >inner/a.gz
	storing "$PWD/absolute" >inner/b.gz
	storing .. >inner/c.gz
	storing d.gz >inner/d.gz
	wd gzip -dN inner/{a,b,c}.gz
	exits 1 wd gzip -dNf inner/d.gz
	holds inner inner/{absolute,c,d.gz,relative}
	storing d.gz | cmp - inner/d.gz
}

test_recursion_stops_at_a_loop()
{
	mkdir tree
	seq 3000 >tree/file
	ln -s . tree/loop
	exits 2 wd gzip -rc tree >tree/output
	grep 'tree/loop leads back up' err
	grep 'tree/output is also the output' err
	gzip -dc <tree/output | cmp - tree/file
}

test_older_formats_are_named_and_not_copied()
{
	printf '\x1f\x9d\x90data' >old.Z
	printf 'PK\x03\x04data' >new.zip
	exits 1 wd gzip -dcf old.Z new.zip >out
	grep "old.Z: .* compress's" err
	grep 'new.zip: .* zip archive' err
	same '' "$(cat out)"
}

tap_main
