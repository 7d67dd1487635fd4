# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# These functions install files below $DESTDIR, and record each one in the file $manifest first.
# So even an interrupted or older installation can be removed without its build, and a directory
# that existed before the installation stays.

# record file|tree|directory PATH
record()
{
	echo "$1 $2" >>"$manifest"
}

put_directory()
{
	[[ -n $1 && ! -d $DESTDIR$1 ]] || return 0
	put_directory "${1%/*}"
	record directory "$1"
	mkdir -p "$DESTDIR$1"
}

# start_manifest DIRECTORY: makes the manifest's own directory, and can only record it afterwards.
start_manifest()
{
	local path=$1 made=()

	while [[ -n $path && ! -d $DESTDIR$path ]]; do
		made+=("$path")
		path=${path%/*}
	done
	mkdir -p "$DESTDIR$1"
	for path in "${made[@]}"; do
		record directory "$path"
	done
}

prepare_file()
{
	put_directory "${1%/*}"
	record file "$1"
}

# put_file FILE PATH [MODE]
put_file()
{
	local mode=644

	[ ! -x "$1" ] || mode=755
	prepare_file "$2"
	install -T -m "${3:-$mode}" "$1" "$DESTDIR$2"
}

# put_text PATH: installs standard input.
put_text()
{
	put_file /dev/stdin "$1" 644
}

# put_symlink TARGET PATH
put_symlink()
{
	prepare_file "$2"
	ln -sfT "$1" "$DESTDIR$2"
}

# put_relative_link TARGET PATH: a relative link lets the whole installation be moved.
put_relative_link()
{
	local from to

	put_directory "${2%/*}"
	from=$(realpath "$DESTDIR${2%/*}")
	to=$(realpath -m --relative-to="$from" "$DESTDIR${1%/*}")/${1##*/}
	put_symlink "${to#./}" "$2"
}

# put_tree PATH: makes an empty directory. Uninstalling removes everything in it.
put_tree()
{
	put_directory "${1%/*}"
	record tree "$1"
	rm -rf "${DESTDIR:-}${1:?}"
	mkdir "$DESTDIR$1"
}

# recorded KIND: prints the manifest's paths of that kind, the deepest first.
recorded()
{
	local path

	sed -n "s/^$1 //p" <<<"$list" | LC_ALL=C sort -ru | while read -r path; do
		printf '%s\0' "$DESTDIR$path"
	done
}

remove_all()
{
	local list path

	list=$(<"$manifest")
	recorded file | xargs -0r rm -f --
	recorded tree | xargs -0r rm -rf --
	rm "$manifest"
	recorded directory | while read -r -d '' path; do
		[ ! -d "$path" ] || rmdir --ignore-fail-on-non-empty -- "$path"
	done
}
