#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: kernel.sh release|headers|image KERNEL
#
# KERNEL is one of Debian's series, 6.1 or 6.12, or "debug". Prints its release; the folder to build
# modules against; or a folder with its vmlinux and the modules that the guest needs, numbered in
# the order to load them.
#
# A series' headers and image are fetched together, since the mirror drops both when it moves to a
# newer release. They stay as they are until their folder is deleted from the cache.
# shellcheck source=../../scripts/cache.sh
source "$(dirname "$0")/../../scripts/cache.sh"

readonly GUEST_MODULES=(virtio_pci 9pnet_virtio 9p drm vgem)
# The package that depends on the newest image of each series.
declare -rA NEWEST_IMAGE=([6.1]=linux-image-amd64 [6.12]=linux-image-6.12-amd64)
# Offsets in a bzImage, from the x86 boot protocol.
readonly SETUP_SECTS=0x1f1 PAYLOAD_OFFSET=0x248 PAYLOAD_LENGTH=0x24c SECTOR_BYTES=512

# usage: dependencies PACKAGE REGEX
dependencies() {
	package_field "$1" Depends | tr -s ', ' '\n' | grep -xE "$2" ||
		die "$1 depends on no $2, as it does in Debian 12"
}

# usage: read_number FILE OFFSET BYTES
read_number() {
	echo $(($(od -An -j "$2" -N "$3" -t "u$3" "$1")))
}

# QEMU boots a bare vmlinux seconds sooner than the guest can decompress a bzImage.
extract_vmlinux() {
	local image=$1 sectors start length

	sectors=$(($(read_number "$image" $SETUP_SECTS 1) + 1))
	start=$((sectors * SECTOR_BYTES + $(read_number "$image" $PAYLOAD_OFFSET 4)))
	# The payload's last four bytes are its size when decompressed.
	length=$(($(read_number "$image" $PAYLOAD_LENGTH 4) - 4))
	dd if="$image" of=package/payload bs=1M iflag=skip_bytes,count_bytes skip="$start" \
		count="$length" status=none
	zstd -qdc <package/payload 2>/dev/null || xz -dc <package/payload
}

# Copies a module after those that it depends on. One that is not found is built in.
add_module() {
	local name=${1//-/_} file dependency copies

	copies=(image/modules/*-"$name".ko)
	((${#copies[@]} == 0)) || return 0
	file=$(find package -name "${name//_/[-_]}.ko*" -print -quit)
	[[ $file ]] || return 0
	xz -dcf "$file" >"$name.ko"
	for dependency in $(PATH=$PATH:/sbin modinfo -F depends "$name.ko" | tr , ' '); do
		add_module "$dependency"
	done
	mv "$name.ko" "image/modules/$((++module_number))-$name.ko"
}

unpack_image() {
	local module module_number=10

	mkdir -p package image/modules
	dpkg-deb --fsys-tarfile linux-image-*.deb | tar -x -C package --wildcards './boot/vmlinuz-*' \
		--exclude='*/drm/amd' '*/kernel/drivers/'{gpu,virtio} '*/kernel/'{fs,net/9p}
	extract_vmlinux package/boot/vmlinuz-* >image/vmlinux
	for module in "${GUEST_MODULES[@]}"; do
		add_module "$module"
	done
	rm -r package
}

unpack_headers() {
	local headers=usr/src/linux-headers-$1 package

	for package in linux-{headers,kbuild}-*.deb; do
		dpkg-deb -x "$package" .
	done
	# The top Makefile includes the common one by its installed path.
	# shellcheck disable=SC2016 # make expands it.
	sed -i 's|/usr/src/|$(dir $(realpath $(lastword $(MAKEFILE_LIST))))../|' "$headers/Makefile"
	# Type information for modules would need pahole, and no test reads it.
	sed -i '/^CONFIG_DEBUG_INFO_BTF_MODULES=/d' "$headers/include/config/auto.conf"
	ln -s "$headers" headers
}

fetch() {
	local series=$1 image release parts

	refresh_package_lists
	image=$(dependencies "${NEWEST_IMAGE[$series]}" "linux-image-$series\..*")
	release=${image#linux-image-}
	parts=$(dependencies "linux-headers-$release" 'linux-headers-.*-common|linux-kbuild-.*')
	# shellcheck disable=SC2086 # One word a package.
	download "$image" "linux-headers-$release" $parts
	unpack_image
	unpack_headers "$release"
	rm ./*.deb
	echo "$release" >release
}

case ${1:-}:${2:-} in
release:debug)
	echo debug
	;;
headers:debug | image:debug)
	"$(dirname "$0")/debug-kernel.sh"
	;;
release:?* | headers:?* | image:?*)
	[[ ${NEWEST_IMAGE[$2]:-} ]] || die "there is no kernel '$2'; choose from: ${!NEWEST_IMAGE[*]} debug"
	folder=$(cached "linux-$2" fetch "$2")
	if [[ $1 == release ]]; then
		cat "$folder/release"
	else
		realpath "$folder/$1"
	fi
	;;
*)
	die "usage: $0 release|headers|image KERNEL"
	;;
esac
