#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The packages of "make deb". They are unpacked, never installed, and the module that DKMS builds is
# loaded only in the virtual machine.
# shellcheck source=../cli/lib.sh
. "$(dirname "$0")/../cli/lib.sh"

PATH=$PATH:/usr/sbin

unpack() {
	local package

	for package; do
		dpkg-deb -x "$build/deb/$package"_*.deb root
	done
}

test_the_command_runs() {
	unpack sqtrace
	root/usr/bin/sqtrace info --check -i "$build/tapes/navi31"
	[[ -f root/usr/share/man/man1/sqtrace-record.1.gz ]]
	root/usr/bin/sqtrace doctor --format csv >checks || true
	expect_match checks "^runtimes,agent,,ok,$PWD/root/usr/lib/sqtrace/"
	[[ -f root/usr/share/zsh/vendor-completions/_sqtrace ]]
	dpkg-deb -f "$build"/deb/sqtrace_*.deb Depends >depends
	expect_match depends libdrm-amdgpu1
	expect_no_match depends llvm
}

test_the_manual_is_whole() {
	local page

	unpack sqtrace
	diff -r "$source_root/docs" root/usr/share/doc/sqtrace/docs
	for page in "$source_root"/*.md; do
		cmp "$page" "root/usr/share/doc/sqtrace/${page##*/}"
	done
}

test_a_program_builds_against_the_library() {
	local libraries

	unpack libsqtrace0 libsqtrace-dev
	libraries=$(dirname root/usr/lib/*/libsqtrace.so)
	gcc -Iroot/usr/include root/usr/share/doc/libsqtrace-dev/examples/decode-capture.c -L"$libraries" -lsqtrace
	LD_LIBRARY_PATH=$libraries ./a.out "$build/tapes/navi31" >summary
	expect_match summary matmul_tiled
	# Its views disassemble, with or without the command's package.
	dpkg-deb -f "$build"/deb/libsqtrace0_*.deb Recommends >recommends
	expect_match recommends libllvm
}

check_dkms() {
	local kernel=$1 release version headers dkms
	local -a as_user=()

	unpack sqtrace-dkms
	dpkg-deb --ctrl-tarfile "$build"/deb/sqtrace-dkms_*.deb | tar -xO ./postinst >postinst
	expect_match postinst 'DKMS_NAME=sqtrace'
	version=$(dpkg-deb -f "$build"/deb/sqtrace-dkms_*.deb Version)
	release=$("$source_root/selftests/vm/kernel.sh" release "$kernel")
	headers=$("$source_root/selftests/vm/kernel.sh" headers "$kernel")
	dkms=$("$source_root/scripts/unpack.sh" dkms)

	# As root, DKMS would leave a signing key on this machine. Another user cannot read root's cache.
	cp -a "${headers%/usr/src/*}/usr" "$dkms/usr" root
	mkdir -m 777 tree
	chmod a+x ..
	((EUID)) || as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	"${as_user[@]}" env -i PATH="$PATH" root/usr/sbin/dkms build "sqtrace/$version" -k "$release" \
		--dkmstree "$PWD/tree" --sourcetree "$PWD/root/usr/src" \
		--kernelsourcedir "$PWD/root/usr/src/${headers##*/}" >dkms.log 2>&1 || fail "$(cat dkms.log)"
	# DKMS compresses the module if that kernel's own are compressed.
	xz -dcf tree/sqtrace/"$version/$release"/*/module/sqtrace.ko* >sqtrace.ko

	# shellcheck disable=SC2016 # The guest expands these.
	"$source_root/selftests/vm/run.sh" --kernel "$kernel" --no-module --share "$PWD" -- \
		sh -c 'insmod "$1" && sqtrace status && rmmod sqtrace' sh "$PWD/sqtrace.ko" >status
	expect_match status simulated
}

test_dkms_builds_a_module_that_loads_on_linux_6_1() {
	check_dkms 6.1
}

test_dkms_builds_a_module_that_loads_on_linux_6_12() {
	check_dkms 6.12
}

run_tests
