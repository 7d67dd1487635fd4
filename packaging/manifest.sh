# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
#
# Puts things below $DESTDIR, and lists each in the file $manifest before it is
# made. So an installation can be removed without its build, even an interrupted
# or an older one, and a directory that was there before it stays.

# note file|tree|directory PLACE
note()
{
	echo "$1 $2" >>"$manifest"
}

put_directory()
{
	[[ -n $1 && ! -d $DESTDIR$1 ]] || return 0
	put_directory "${1%/*}"
	note directory "$1"
	mkdir -p "$DESTDIR$1"
}

# start_manifest DIRECTORY: the manifest's own, which cannot be listed until it exists.
start_manifest()
{
	local place=$1 made=()

	while [[ -n $place && ! -d $DESTDIR$place ]]; do
		made+=("$place")
		place=${place%/*}
	done
	mkdir -p "$DESTDIR$1"
	for place in "${made[@]}"; do
		note directory "$place"
	done
}

make_room()
{
	put_directory "${1%/*}"
	note file "$1"
}

# put_file FILE PLACE [MODE]
put_file()
{
	local mode=644

	[ ! -x "$1" ] || mode=755
	make_room "$2"
	install -T -m "${3:-$mode}" "$1" "$DESTDIR$2"
}

# put_text PLACE: from standard input.
put_text()
{
	put_file /dev/stdin "$1" 644
}

# put_outside_link TARGET PLACE
put_outside_link()
{
	make_room "$2"
	ln -sfT "$1" "$DESTDIR$2"
}

# put_link TARGET PLACE: a relative one, so that the whole installation can be moved.
put_link()
{
	local from to

	put_directory "${2%/*}"
	from=$(realpath "$DESTDIR${2%/*}")
	to=$(realpath -m --relative-to="$from" "$DESTDIR${1%/*}")/${1##*/}
	put_outside_link "${to#./}" "$2"
}

# put_tree PLACE: an empty directory, and all that is ever in it is ours.
put_tree()
{
	put_directory "${1%/*}"
	note tree "$1"
	rm -rf "${DESTDIR:-}${1:?}"
	mkdir "$DESTDIR$1"
}

# listed KIND: the deepest first.
listed()
{
	local place

	sed -n "s/^$1 //p" <<<"$list" | LC_ALL=C sort -ru | while read -r place; do
		printf '%s\0' "$DESTDIR$place"
	done
}

remove_all()
{
	local list place

	list=$(<"$manifest")
	listed file | xargs -0r rm -f --
	listed tree | xargs -0r rm -rf --
	rm "$manifest"
	listed directory | while read -r -d '' place; do
		[ ! -d "$place" ] || rmdir --ignore-fail-on-non-empty -- "$place"
	done
}
