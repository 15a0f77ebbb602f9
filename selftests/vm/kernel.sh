#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: kernel.sh release|image KERNEL
#
# KERNEL is a series whose Debian headers are installed, such as 6.12, or "debug". Prints its
# release, or a folder with its vmlinux and the modules that the guest needs, numbered in the order
# to load them. A Debian image is downloaded unless it is installed, and is cached.
set -euo pipefail
shopt -s inherit_errexit nullglob

readonly GUEST_MODULES=(virtio_pci 9pnet_virtio 9p drm vgem)
cache=${SQTRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sqtrace}

die() {
	echo "kernel: $*" >&2
	exit 1
}

debian_release() {
	local headers=(/usr/src/linux-headers-"$1".*[0-9]-amd64)

	((${#headers[@]})) || die "Linux $1 has no headers here; run scripts/setup.sh vm"
	printf '%s\n' "${headers[@]#/usr/src/linux-headers-}" | sort -V | tail -n 1
}

# usage: read_number FILE OFFSET BYTES
read_number() {
	echo $(($(od -An -j "$2" -N "$3" -t "u$3" "$1")))
}

# QEMU boots a bare vmlinux seconds sooner than the guest can decompress a bzImage. The offsets are
# those of setup_sects, payload_offset and payload_length in the x86 boot protocol.
extract_vmlinux() {
	local image=$1 start length
	start=$((($(read_number "$image" 497 1) + 1) * 512 + $(read_number "$image" 584 4)))
	length=$(($(read_number "$image" 588 4) - 4))

	dd if="$image" of="$work/payload" bs=1M iflag=skip_bytes,count_bytes skip="$start" \
		count="$length" status=none
	zstd -qdc <"$work/payload" 2>/dev/null || xz -dc <"$work/payload"
}

# Copies a module after those that it depends on. One that is not found is built in.
add_module() {
	local name=${1//-/_} file dependency copies

	copies=("$work"/image/modules/*-"$name".ko)
	((${#copies[@]} == 0)) || return 0
	file=$(find "$root/lib/modules/$release/kernel" -name "${name//_/[-_]}.ko*" -print -quit)
	[[ $file ]] || return 0
	xz -dcf "$file" >"$work/$name.ko"
	for dependency in $(PATH=$PATH:/sbin modinfo -F depends "$work/$name.ko" | tr , ' '); do
		add_module "$dependency"
	done
	mv "$work/$name.ko" "$work/image/modules/$((++module_number))-$name.ko"
}

download() {
	echo "kernel: downloading linux-image-$release into $cache" >&2
	(cd "$work" && apt-get -qq download "linux-image-$release") >&2 ||
		die "cannot download linux-image-$release; try \"apt-get update\", and upgrade the headers"
	mkdir "$root"
	dpkg-deb --fsys-tarfile "$work"/*.deb | tar -x -C "$root" --wildcards './boot/vmlinuz-*' \
		--exclude='*/drm/amd' '*/kernel/drivers/'{gpu,virtio} '*/kernel/'{fs,net/9p}
}

prepare() {
	local module module_number=10 root='' work=$folder.new

	rm -rf "$work"
	mkdir -p "$work/image/modules"
	if [[ ! -r /boot/vmlinuz-$release || ! -d /lib/modules/$release/kernel ]]; then
		root=$work/root
		download
	fi
	extract_vmlinux "$root/boot/vmlinuz-$release" >"$work/image/vmlinux"
	for module in "${GUEST_MODULES[@]}"; do
		add_module "$module"
	done
	mv "$work/image" "$folder"
	rm -rf "$work"
}

case ${1:-}:${2:-} in
release:debug)
	echo debug
	;;
image:debug)
	"$(dirname "$0")/debug-kernel.sh"
	;;
release:?*)
	debian_release "$2"
	;;
image:?*)
	release=$(debian_release "$2")
	folder=$cache/linux-$release
	mkdir -p "$cache"
	exec 9>"$folder.lock"
	flock 9
	[[ -d $folder ]] || prepare
	echo "$folder"
	;;
*)
	die "usage: $0 release|image KERNEL"
	;;
esac
