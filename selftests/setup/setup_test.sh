#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What set-up does to a machine. The real apt runs, on a made-up machine and mirror in the test's
# folder, and its dpkg only takes notes.
# shellcheck source=../cli/lib.sh
source "$(dirname "$0")/../cli/lib.sh"

need_debian() {
	grep -qsx ID=debian /etc/os-release || skip "this is not Debian"
}

# usage: stand_in NAME COMMANDS
stand_in() {
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

make_machine() {
	need_debian
	mkdir -p bin mirror scripts machine/etc/apt/{apt.conf.d,preferences.d} machine/var/log/apt \
		machine/var/{lib/{apt/lists/partial,dpkg/updates},cache/apt/archives/partial}
	touch machine/var/lib/dpkg/status dpkg.log
	echo "deb [trusted=yes] copy:$PWD/mirror ./" >machine/etc/apt/sources.list
	stand_in dpkg "echo \"\$*\" >>'$PWD/dpkg.log'"
	stand_in sudo 'exec "$@"'
	printf '%s\n' "Dir \"$PWD/machine\";" "Dir::Bin::dpkg \"$PWD/bin/dpkg\";" >apt.conf
	cp "$source_root/scripts/setup.sh" scripts
	export APT_CONFIG=$PWD/apt.conf DPKG_ADMINDIR=$PWD/machine/var/lib/dpkg SQTRACE_CACHE=$PWD/cache
	PATH=$PWD/bin:$PATH
}

# usage: control NAME VERSION [FIELD...]
control() {
	printf '%s\n' "Package: $1" "Version: $2" 'Architecture: all' 'Maintainer: none' \
		'Description: none' "${@:3}"
}

# usage: installed NAME VERSION [FIELD...]
installed() {
	control "$@" 'Status: install ok installed' '' >>"$DPKG_ADMINDIR/status"
}

# usage: publish NAME VERSION [FIELD...]: the package holds one file, "version".
publish() {
	local file=mirror/$1_$2_all.deb

	install -d -m 755 package/DEBIAN
	control "$@" >package/DEBIAN/control
	echo "$2" >package/version
	dpkg-deb -Znone -b package "$file" >/dev/null
	control "$@" "Filename: ${file#mirror/}" "Size: $(stat -c %s "$file")" \
		"SHA256: $(sha256sum <"$file" | cut -d ' ' -f 1)" '' >>mirror/Packages
}

# usage: expect_setup STATUS PACKAGES
expect_setup() {
	printf 'group\t%s\n' "$2" >scripts/packages.txt
	expect_status "$1" scripts/setup.sh group
}

unpacked() {
	grep -e --unpack dpkg.log | grep -oE '[^/]+_all\.deb' | sort | xargs
}

test_upgrades_only_what_a_new_package_requires() {
	make_machine
	installed library 1 'Source: suite'
	installed daemon 1 'Source: suite'
	installed old-tool 1
	installed bus 1
	publish library 2 'Source: suite'
	publish daemon 2 'Source: suite'
	publish old-tool 2
	publish extra 1
	publish other-bus 1
	publish tool 1 'Depends: library (>= 2)' 'Recommends: extra'
	expect_setup 0 'tool old-tool other-bus|bus'
	expect_equal "$(unpacked)" 'library_2_all.deb tool_1_all.deb'
	expect_match err 'upgrade of library$'
	expect_match err "2 packages .* $(cat mirror/{library,tool}_* | wc -c | numfmt --to=si)B to download"
}

test_refuses_a_dependency_that_changes_the_boot() {
	local package number=0

	make_machine
	installed grub-pc 1
	for package in linux-image-7.0-amd64 linux-base initramfs-tools-core dracut grub-pc systemd-sysv; do
		publish $package 2
		publish middle$((++number)) 1 "Depends: $package (>= 2)"
		publish top$number 1 "Depends: middle$number"
		expect_setup 1 top$number
		expect_match err "how the machine boots: $package\$"
	done
	expect_no_match dpkg.log --unpack
}

test_removes_nothing() {
	make_machine
	installed theirs 1
	publish ours 1 'Conflicts: theirs'
	expect_setup 1 ours
	expect_match err theirs
	expect_no_match dpkg.log '--(unpack|remove)'
}

test_unpacks_from_a_mirror_that_has_moved_on() {
	local folder

	make_machine
	publish tool 1
	apt-get -qq update
	rm mirror/*
	publish tool 2
	expect_status 0 "$source_root/scripts/unpack.sh" tool
	expect_match err 'downloading [0-9.]+KB'
	folder=$(<out)
	expect_equal "$(<"$folder/version")" 2
	expect_no_match dpkg.log --unpack

	rm mirror/*
	expect_equal "$("$source_root/scripts/unpack.sh" tool)" "$folder"
	expect_status 1 "$source_root/scripts/unpack.sh" missing
	expect_match err 'have no missing'
	[[ ! -e cache/missing ]]
}

# Against this machine's own package lists, as if nothing were installed.
test_every_group_is_harmless_on_a_bare_machine() {
	local -a groups

	need_debian
	apt-cache policy gcc | grep -E '^ +[0-9]+ [a-z+]+:' >/dev/null || skip "apt has no package lists"
	touch status
	echo "Dir::State::status \"$PWD/status\"; Dir::Cache \"$PWD\";" >apt.conf
	mkdir -p archives/partial
	mapfile -t groups < <(grep -oE '^[a-z-]+' "$source_root/scripts/packages.txt" | sort -u)
	APT_CONFIG=$PWD/apt.conf DPKG_ADMINDIR=$PWD \
		expect_status 0 "$source_root/scripts/setup.sh" --dry-run "${groups[@]}"
	expect_match err 'missing: .*qemu'
}

run_tests
