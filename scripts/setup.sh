#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: setup.sh GROUP...
#
# Installs the missing packages of those groups of packages.txt. Off Debian it only lists them.
set -euo pipefail

list=$(dirname "$0")/packages.txt
wanted=()
for group; do
	read -ra packages <<<"$(sed -n "s/^$group\t//p" "$list" | tr '\n' ' ')"
	if ((${#packages[@]} == 0)); then
		echo "setup: $list has no group '$group'" >&2
		exit 2
	fi
	wanted+=("${packages[@]}")
done
mapfile -t wanted < <(printf '%s\n' "${wanted[@]}" | sort -u)

if ! grep -qsx 'ID=debian' /etc/os-release; then
	echo "setup: this is not Debian, so nothing is installed. These packages, or their" \
		"equivalents, are needed: ${wanted[*]}" >&2
	exit 0
fi

# shellcheck disable=SC2016 # The braces are dpkg-query's.
mapfile -t missing < <(comm -23 <(printf '%s\n' "${wanted[@]}") \
	<(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u))
((${#missing[@]})) || exit 0

echo "setup: installing ${missing[*]}" >&2
as_root=()
if ((EUID)); then
	if ! command -v sudo >/dev/null; then
		echo "setup: no sudo here; as root, run: apt-get install ${missing[*]}" >&2
		exit 1
	fi
	as_root=(sudo)
fi
apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=600)
"${apt[@]}" update >&2
"${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
