#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: setup.sh [--dry-run] GROUP...
#
# Installs the missing packages of those groups of packages.txt. Off Debian it only lists them.
# It removes nothing, upgrades only what a new package requires, and refuses any plan that touches
# how the machine boots. --dry-run stops once it has shown the plan.
set -euo pipefail
shopt -s inherit_errexit

# Kernels and their hooks; makers of the initramfs and what they copy into it; boot loaders; init.
# Where a test needs the files of one, unpack.sh gives them.
readonly BOOT_PACKAGES=('linux-(image|headers|base|kbuild|source).*' dkms 'firmware-.*' '.*-microcode'
	'.*initramfs.*' 'dracut.*' 'klibc.*' 'busybox.*' 'plymouth.*' udev
	'grub.*' 'shim-.*' 'systemd-boot.*' '(sys|ext)linux.*' 'u-boot.*' efibootmgr flash-kernel kexec-tools
	init systemd-sysv sysvinit-core)
# By default, apt upgrades every package that is built from the same source as one that it needs.
readonly INSTALL=(install --no-install-recommends --no-remove
	-o APT::Get::Upgrade-By-Source-Package=false)

list=$(dirname "$0")/packages.txt

say() {
	echo "setup: $*" >&2
}

die() {
	say "$@"
	exit 1
}

wanted_packages() {
	local group

	for group; do
		sed -n "s/^$group\t//p" "$list" | tr ' ' '\n' | grep . || {
			say "$list has no group '$group'"
			exit 2
		}
	done
}

# usage: is_installed 'PACKAGE|ALTERNATIVE...'
is_installed() {
	grep -qxF "${1//|/$'\n'}" <<<"$installed"
}

apt_as_root() {
	local sudo=()

	if ((EUID)); then
		command -v sudo >/dev/null || die "no sudo here; as root, run: $0 ${groups[*]}"
		sudo=(sudo)
	fi
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600 "$@" >&2
}

# usage: check_plan PACKAGE...: says what installing them would do, and fails if that is too much.
check_plan() {
	local plan changed boot upgraded bytes

	plan=$(LC_ALL=C apt-get --simulate "${INSTALL[@]}" "$@" 2>&1) ||
		die "apt cannot add these packages and leave the others in place:"$'\n'"$plan"
	# A line is "Inst NAME (NEW VERSION...)", with "[OLD VERSION]" after the name for an upgrade.
	changed=$(awk '$1 == "Inst" { sub(/:.*/, "", $2); print $2 }' <<<"$plan")
	upgraded=$(awk '$1 == "Inst" && $3 ~ /^\[/ { print $2 }' <<<"$plan" | xargs)
	if boot=$(grep -xE "${BOOT_PACKAGES[@]/#/-e}" <<<"$changed"); then
		die "nothing was installed, because these would change how the machine boots:" \
			"${boot//$'\n'/ }"
	fi
	bytes=$(apt-get -qq --print-uris "${INSTALL[@]}" "$@" | awk '{ sum += $3 } END { printf "%.0f", sum }')
	say "$(wc -l <<<"$changed") packages with their dependencies," \
		"$(numfmt --to=si --suffix=B "$bytes") to download"
	[[ ! $upgraded ]] || say "they require an upgrade of $upgraded"
}

dry_run=false
[[ ${1:-} != --dry-run ]] || { dry_run=true && shift; }
(($#)) || { say "usage: $0 [--dry-run] GROUP..." && exit 2; }
groups=("$@")
wanted=$(wanted_packages "${groups[@]}" | sort -u)

if ! grep -qsx 'ID=debian' /etc/os-release; then
	say "this is not Debian, so nothing is installed. These packages, or their equivalents, are" \
		"needed: ${wanted//$'\n'/ }"
	exit 0
fi

# shellcheck disable=SC2016 # The braces are dpkg-query's.
installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
missing=()
for package in $wanted; do
	is_installed "$package" || missing+=("${package%%|*}")
done
((${#missing[@]})) || exit 0

say "missing: ${missing[*]}"
# One broken source among the user's must not stop the others from being used.
$dry_run || apt_as_root update || say "going on with the package lists that are here"
check_plan "${missing[@]}"
$dry_run || apt_as_root "${INSTALL[@]}" --yes "${missing[@]}"
