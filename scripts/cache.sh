# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# For the scripts that keep what is slow to get in $SQTRACE_CACHE. Debian packages are unpacked
# there and never installed, so none of this needs root or changes the machine.
set -euo pipefail
shopt -s inherit_errexit nullglob

cache=$(realpath -m "${SQTRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sqtrace}")

say() {
	echo "${0##*/}: $*" >&2
}

die() {
	say "$@"
	exit 1
}

# usage: cached NAME COMMAND...
# Prints the cache's folder of that name. If there is none, COMMAND first fills the working
# directory, which becomes that folder only if it succeeds.
cached() (
	folder=$cache/$1
	shift

	mkdir -p "$cache"
	exec 9>"$folder.lock"
	flock 9
	if [[ ! -d $folder ]]; then
		rm -rf "$folder.new"
		mkdir "$folder.new"
		cd "$folder.new"
		"$@" >&2
		mv "$folder.new" "$folder"
	fi
	echo "$folder"
)

# Gives apt fresh package lists of its own. The machine's may be missing, or name files that the
# mirror has dropped, and only root could update them.
refresh_package_lists() {
	command -v apt-get >/dev/null || die "this needs Debian 12's packages, and there is no apt here"
	mkdir -p .apt/{lists,archives}/partial
	cat >.apt/config <<-EOF
		Dir::State::Lists "$PWD/.apt/lists";
		Dir::Cache "$PWD/.apt";
		Acquire::Languages "none";
		Acquire::Retries "3";
		#clear APT::Update;
	EOF
	# apt's own user cannot reach the cache, which it warns of. A real failure shows at the next step.
	apt-get -c .apt/config -qq update 2>.apt/log || true
}

# usage: package_field PACKAGE FIELD
package_field() {
	apt-cache -c .apt/config show --no-all-versions "$1" 2>/dev/null | sed -n "s/^$2: //p" | grep . ||
		die "apt's sources have no $1, which is a package of Debian 12."$'\n'"$(<.apt/log)"
}

# usage: download PACKAGE...: leaves their .deb files in the working directory.
download() {
	local package size bytes=0

	for package; do
		size=$(package_field "$package" Size)
		bytes=$((bytes + size))
	done
	say "downloading $(numfmt --to=si --suffix=B $bytes) into $cache: $*"
	apt-get -c .apt/config -qq download "$@" 2>.apt/log || die "$(<.apt/log)"
	rm -rf .apt
}
