# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
#
# Packages from a newer Debian than the host's, or for another architecture, fetched
# with a private apt state so that the system's own is untouched and no root is needed.
# Source cache.sh first.

suite=trixie
apt_dir=$cache/apt
apt_updated=
apt_architecture=

debian_mirror()
{
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# Prints the part of apt's configuration that says where packages come from.
apt_sources()
{
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror type from

	if [ -n "$apt_architecture" ]; then
		echo "#clear APT::Architectures;"
		echo "APT::Architectures { \"amd64\"; \"$apt_architecture\"; };"
		return
	fi
	mirror=${WD_MIRROR:-$(debian_mirror)}
	[ -n "$mirror" ] ||
		die "apt knows no Debian mirror: run 'apt-get update', or name one in WD_MIRROR"
	for type in deb deb-src; do
		for from in $suite $suite-backports; do
			echo "$type [signed-by=$keyring] $mirror $from main"
		done
	done >"$apt_dir/sources.list"
	cat <<-EOF
		Dir::Etc::sourcelist "$apt_dir/sources.list";
		Dir::Etc::sourceparts "$apt_dir/empty";
		APT::Default-Release "$suite-backports";
	EOF
}

# apt_use_system ARCHITECTURE: from now on, packages come from the host's own release.
apt_use_system()
{
	apt_architecture=$1 apt_dir=$cache/apt-$1 apt_updated=
}

apt_update()
{
	[ -z "$apt_updated" ] || return 0
	mkdir -p "$apt_dir"/{lists/partial,cache/archives/partial,empty}
	apt_sources >"$apt_dir/apt.conf"
	cat >>"$apt_dir/apt.conf" <<-EOF
		Dir::Etc::preferencesparts "$apt_dir/empty";
		Dir::State::lists "$apt_dir/lists";
		Dir::State::status "/dev/null";
		Dir::Cache "$apt_dir/cache";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
	EOF
	step "reading Debian's package lists" "$apt_dir/log" \
		apt-get -c "$apt_dir/apt.conf" --error-on=any update
	apt_updated=1
}

# apt_get ARGUMENTS...: downloads into the working directory.
apt_get()
{
	apt_update
	step "downloading" "$apt_dir/log" apt-get -c "$apt_dir/apt.conf" "$@"
}

# apt_unpack DIRECTORY PACKAGE...
apt_unpack()
{
	local into=$1 deb

	shift
	apt_get download "$@"
	for deb in ./*.deb; do
		dpkg-deb -x "$deb" "$into"
		rm "$deb"
	done
}

# fetch NAME FUNCTION: unless $cache/sources/NAME exists, FUNCTION makes it in
# an empty working directory, along with a file "version". It appears whole or
# not at all. Later runs use it as it is, and so need no network.
fetch()
(
	local dir=$cache/sources/$1

	[ ! -d "$dir" ] || exit 0
	lock sources
	[ ! -d "$dir" ] || exit 0
	say "fetching $1 from Debian into $dir"
	rm -rf "$dir.partial"
	mkdir -p "$dir.partial"
	cd "$dir.partial" || exit
	"$2"
	mv "$dir.partial" "$dir"
)
