#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: rocm.sh install | path
#
# Debian 12's ROCm knows no GPU after gfx1030. "install" puts conda-forge's, which knows gfx942,
# gfx1100 and gfx1201, into the cache if micromamba is there to fetch it. "path" prints its folder,
# and fails if it has not been installed.
# shellcheck source=cache.sh
source "$(dirname "$0")/cache.sh"

readonly VERSION=6.3.3
folder=$cache/rocm-$VERSION

create() {
	say "downloading ROCm $VERSION from conda-forge into $cache, where it takes 450 MB"
	MAMBA_ROOT_PREFIX=$PWD/.mamba micromamba create --yes --quiet --prefix "$PWD/rocm" \
		--relocate-prefix "$folder/rocm" --override-channels --channel conda-forge \
		"hip-runtime-amd=$VERSION" "rocr-runtime=$VERSION"
	rm -rf .mamba
}

case ${1:-} in
install)
	if [[ -d $folder ]] || command -v micromamba >/dev/null; then
		cached "${folder##*/}" create >/dev/null
	else
		say "without micromamba there is no ROCm $VERSION, so gfx942, gfx1100 and gfx1201 cannot run"
	fi
	;;
path)
	[[ -d $folder ]] && echo "$folder/rocm"
	;;
*)
	die "usage: rocm.sh install | path"
	;;
esac
