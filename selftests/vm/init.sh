#!/busybox sh
# SPDX-License-Identifier: MIT
# shellcheck shell=dash
#
# The guest's first process. If it exits, the kernel panics and the run fails.
set -e

/busybox mount -t proc proc /proc
/busybox mount -t sysfs sysfs /sys
/busybox mount -t debugfs debugfs /sys/kernel/debug
/busybox mount -t devtmpfs devtmpfs /dev
/busybox mkdir /dev/pts /dev/shm
/busybox mount -t devpts devpts /dev/pts
/busybox mount -t tmpfs tmpfs /dev/shm
/busybox ln -s /proc/self/fd /dev/fd
/busybox ln -s fd/0 /dev/stdin
/busybox ln -s fd/1 /dev/stdout
/busybox ln -s fd/2 /dev/stderr
# The host's modules, the real amdgpu among them, will be in sight.
echo >/proc/sys/kernel/modprobe
echo guest >/proc/sys/kernel/hostname

for module in /modules/*.ko; do
	[ ! -f "$module" ] || /busybox insmod "$module"
done
while read -r tag options folder; do
	/busybox mkdir -p "$folder"
	/busybox mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$options" "$tag" "$folder"
done </shares

# Through a pipe, so that no program takes its output for a terminal.
exec >/dev/ttyS1
/busybox stty raw -echo 115200 <&1
/bin/bash /job </dev/null 2>&1 | /busybox cat
# The last close of a terminal waits until its output has gone.
exec >/dev/console
/busybox reboot -f
