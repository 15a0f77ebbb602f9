#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: unpack.sh PACKAGE
#
# Prints a cached folder with the files of a Debian package that must not be installed.
# shellcheck source=cache.sh
source "$(dirname "$0")/cache.sh"

unpack() {
	refresh_package_lists
	download "$1"
	dpkg-deb -x ./*.deb .
	rm ./*.deb
}

cached "${1:?usage: unpack.sh PACKAGE}" unpack "$1"
