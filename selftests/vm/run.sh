#!/bin/bash
# SPDX-License-Identifier: MIT
set -euo pipefail
shopt -s inherit_errexit nullglob

usage() {
	cat <<-END
		usage: run.sh [OPTION...] TEST...
		       run.sh [OPTION...] -- COMMAND [ARGUMENT...]

		Boots Linux in QEMU with simulated GPUs and sqtrace.ko, and runs programs that print TAP,
		or one command. The checkout, the build and reference folders and /usr are there under
		their own names, read-only. Run "make vm" first.

		  --kernel NAME    6.1, 6.12 (the default) or debug
		  --chip LIST      GPUs to plug in, such as navi31,vega10; navi31 by default
		  --out DIR        a folder that the guest may write to; \$SQTRACE_OUT there
		  --share DIR      one more folder that it may read
		  --timeout N      seconds for the whole run; 840 by default
		  --no-module      leave sqtrace.ko unloaded; \$SQTRACE_MODULE names it

		Exits with the command's status, or 1 if a test failed. A panic, a time-out, a kernel
		warning, a violation, a leak or a module that does not unload gives $RIG_FAILED.
	END
}

readonly RIG_FAILED=125
here=$(dirname "$(realpath "$0")")
source_root=$(realpath "$here/../..")
build=$(realpath -m "${SQTRACE_BUILD:-$source_root/build}")
reference=$(realpath -m "${SQTRACE_REFERENCE:-$source_root/../shared}")
kernel=6.12 chips=navi31 out='' load_module=true mode=tests
# Short of selftests/run.sh's limit, so that the console can still be shown.
time_limit=$((${SQTRACE_TEST_TIMEOUT:-900} - 60))
shares=("$source_root" "$build")
[[ ! -d $reference ]] || shares+=("$reference")

die() {
	echo "run.sh: $*" >&2
	exit $RIG_FAILED
}

parse_options() {
	while [[ ${1:-} == -* && $mode == tests ]]; do
		case $1 in
		--kernel) kernel=${2:?} && shift ;;
		--chip) chips=${2:?} && shift ;;
		--out) mkdir -p "${2:?}" && out=$(realpath "$2") && shift ;;
		--share) shares+=("$(realpath -e "${2:?}")") && shift ;;
		--timeout) time_limit=${2:?} && shift ;;
		--no-module) load_module=false ;;
		--) mode='command' ;;
		-h | --help) usage && exit ;;
		*) usage >&2 && exit 2 ;;
		esac
		shift
	done
	(($#)) || { usage >&2 && exit 2; }
	programs=("$@")
	[[ $mode == command ]] || mapfile -t programs < <(realpath -m "$@")
}

# usage: share ro|rw HOST_FOLDER [GUEST_FOLDER]
share() {
	local tag=share${#qemu_shares[@]} option=readonly=on cache=loose

	[[ $1 == ro ]] || option=readonly=off cache=mmap
	qemu_shares+=(-virtfs
		"local,path=${2//,/,,},mount_tag=$tag,security_model=none,multidevs=remap,$option")
	echo "$tag $1,cache=$cache ${3:-$2}" >>"$work/root/shares"
}

share_folders() {
	local folder

	qemu_shares=()
	share ro /usr
	# Outer folders first, or they would hide the inner ones.
	while read -r folder; do
		share ro "$folder"
	done < <(printf '%s\n' "${shares[@]}" | LC_ALL=C sort -u)
	[[ ! $out ]] || share rw "$out"
	mkdir "$work/result"
	share rw "$work/result" /result
}

write_job() {
	local name

	export SQTRACE_BUILD=$build SQTRACE_REFERENCE=$reference SQTRACE_OUT=$out
	export SQTRACE_MODULE=$build/kmod/$release/sqtrace.ko SQTRACE_GUEST=$kernel
	for name in "${!SQTRACE_@}" ${CI:+CI}; do
		printf 'export %s=%q\n' "$name" "${!name}"
	done
	declare -p chips load_module mode programs
	printf 'directory=%q\nsource %q\n' "$PWD" "$here/supervisor.sh"
}

make_initramfs() {
	local root=$work/root modules=("$image"/modules/*.ko) link

	mkdir -p "$root"/{dev,etc,modules,proc,root,run,sys,tmp,var/tmp}
	chmod 1777 "$root/tmp" "$root/var/tmp"
	for link in bin sbin lib lib32 lib64; do
		ln -s "usr/$link" "$root/$link"
	done
	cp "$busybox/bin/busybox" "$root/busybox"
	cp "$here/init.sh" "$root/init"
	((${#modules[@]} == 0)) || cp "${modules[@]}" "$root/modules"
	cp -a /etc/alternatives /etc/ld.so.cache "$root/etc"
	printf '%s\n' root:x:0:0::/root:/bin/bash nobody:x:65534:65534::/tmp:/bin/sh >"$root/etc/passwd"
	printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
	write_job >"$root/job"
	(cd "$root" && find . | cpio -o -H newc -R 0:0 --quiet) >"$work/initramfs"
}

# Emulated time is the host's, so on a busy host the guest must not take slowness for a hang.
# Without random addresses QEMU can reuse the code that it translated for an earlier process.
# With a thread for each CPU, QEMU 7.2 now and then runs a stale translation of code that the kernel
# has just patched, and the guest dies of an int3.
boot() {
	local options=(console=ttyS0 loglevel=6 panic=-1 oops=panic reboot=t cryptomgr.notests
		mitigations=off tsc=reliable no_timer_check nosoftlockup nmi_watchdog=0
		rcupdate.rcu_cpu_stall_suppress=1 log_buf_len=4M norandmaps)
	local machine

	if [[ $kernel == debug ]]; then
		# With KASAN, a bare vmlinux dies before its first message. This kernel also fails to
		# calibrate its timers on a busy host, so its clock counts instructions.
		machine=(-m 2G -kernel "$image/arch/x86/boot/bzImage" -icount 1)
	else
		machine=(-m 1G -kernel "$image/vmlinux")
		options+=(slub_debug=FZP)
	fi
	timeout --foreground --kill-after=5 "$time_limit" qemu-system-x86_64 -accel tcg,thread=single \
		-M q35 -smp 2,sockets=2 "${machine[@]}" -nodefaults -no-user-config -nic none -display none \
		-no-reboot -serial "file:$work/console" -serial stdio "${qemu_shares[@]}" \
		-initrd "$work/initramfs" -append "${options[*]}" </dev/null &
	qemu=$!
	wait $qemu
}

# shellcheck disable=SC2317 # A trap calls it.
finish() {
	[[ ! ${qemu:-} ]] || kill "$qemu" 2>/dev/null || true
	rm -rf "$work"
}

parse_options "$@"
release=$("$here/kernel.sh" release "$kernel")
for file in "sim/$release/amdgpu.ko" "kmod/$release/sqtrace.ko" vm/simctl; do
	[[ -f $build/$file ]] || die "$build/$file is missing; run: make vm KERNEL=$kernel"
done
image=$("$here/kernel.sh" image "$kernel")
busybox=$("$source_root/scripts/unpack.sh" busybox-static)
work=$(mktemp -d)
trap finish EXIT
umask 022
mkdir "$work/root"
share_folders
make_initramfs

status=0
boot || status=$?
qemu=''
[[ ! -s $work/result/status ]] || exit "$(<"$work/result/status")"

if ((status == 124 || status == 137)); then
	echo "not ok - Linux $kernel: timed out after $time_limit s"
else
	echo "not ok - Linux $kernel: the guest died"
fi
[[ ! -f $work/console ]] || tail -n 60 "$work/console" | sed 's/^/# /'
exit $RIG_FAILED
