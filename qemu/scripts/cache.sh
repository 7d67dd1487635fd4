# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
#
# The cache outside the checkout, and how a long step runs in it.

cache=${WD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/warpdrive}
mkdir -p "$cache"
cache=$(realpath "$cache")

# The builds in the cache are shared between checkouts, so the flags of
# whichever make started us must not reach them.
unset MAKEFLAGS MFLAGS MAKELEVEL CC CFLAGS CPPFLAGS LDFLAGS DEBUG LLVM

say()
{
	echo "warpdrive: $*" >&2
}

die()
{
	say "$@"
	exit 1
}

# A short name for whatever arrives on standard input.
key()
{
	sha256sum | cut -c1-12
}

# lock NAME: holds the lock until the calling shell or subshell exits.
lock()
{
	local fd

	exec {fd}>"$cache/$1.lock"
	flock -n "$fd" && return
	say "waiting for another build of $1"
	flock -w 7200 "$fd" || die "gave up waiting for $cache/$1.lock"
}

# Shows the newest line of a build: in place on a terminal, otherwise twice a
# minute. A step that ends within two seconds shows nothing.
progress()
{
	local what=$1 start=$SECONDS next=$((SECONDS + 2)) shown='' line took

	while IFS= read -r line; do
		((SECONDS >= next)) || continue
		shown=1
		took=$((SECONDS - start))
		printf -v line '%s %d:%02d  %s' "$what" $((took / 60)) $((took % 60)) "$line"
		if [ -t 2 ]; then
			printf '\r\033[K%.79s' "$line" >&2
			next=$((SECONDS + 1))
		else
			printf '%.100s\n' "$line" >&2
			next=$((SECONDS + 30))
		fi
	done
	[ -n "$shown" ] || return 0
	[ ! -t 2 ] || printf '\r\033[K' >&2
	say "$what took $((SECONDS - start)) s"
}

# step WHAT LOG COMMAND...
step()
{
	local what=$1 log=$2

	shift 2
	trap 'say "interrupted; the next run goes on from here"; exit 130' INT TERM
	"$@" </dev/null 2>&1 | tee "$log" | progress "$what" && return
	tail -n 30 "$log" >&2
	die "$what failed; the whole log is $log"
}

# update FILE: gives FILE the contents of standard input, and keeps its time
# when they are the same, so that make sees no change.
update()
{
	local new

	new=$(cat)
	[ "$new" = "$(cat "$1" 2>/dev/null)" ] || echo "$new" >"$1"
}
