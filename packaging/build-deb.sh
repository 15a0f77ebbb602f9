#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: build-deb.sh TARBALL VERSION OUT_DIR
#
# Builds the Debian packages from a release tarball. The changelog is made here, so that the
# version is stated only in the Makefile.
set -euo pipefail

tarball=$1 version=$2 out=$3
tree=$out/sqtrace-$version

rm -rf "$out"
mkdir -p "$out"
tar -xf "$tarball" -C "$out"
cp -r "$tree/packaging/debian" "$tree/debian"
cat >"$tree/debian/changelog" <<END
sqtrace ($version) unstable; urgency=medium

  * Release $version.

 -- $(sed -n 's/^Maintainer: //p' "$tree/debian/control")  $(date -R -r "$tree/Makefile")
END

(cd "$tree" && env -u MAKEFLAGS -u MAKELEVEL -u BUILD dpkg-buildpackage --build=binary --no-sign) \
	>"$out/build.log" 2>&1 || {
	tail -n 40 "$out/build.log" >&2
	exit 1
}
rm -rf "$tree"
ls "$out"/*.deb
