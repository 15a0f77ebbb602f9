#!/bin/bash
# SPDX-License-Identifier: MIT
#
# The installed command and library, as a program that depends on them sees them.
# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

tape=$build/tapes/navi31

declared() {
	grep -ohP 'SQTRACE_API [^(]*\K\bsqtrace_\w+(?=\()' -z "$source_root"/include/sqtrace/*.h | tr '\0' '\n' | sort
}

need_plain_library() {
	[[ -z ${SANITIZE:-} ]] || skip "programs cannot link a sanitized library"
}

install_here() {
	need_plain_library
	env -u MAKEFLAGS make -C "$source_root" install BUILD="$build" PREFIX="$PWD/prefix" >install.log
	export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
}

test_only_the_declared_symbols_are_visible() {
	declared >want
	[[ -s want ]]
	sed -n 's/^\t\t\(sqtrace_.*\);/\1/p' "$source_root/libuser/libsqtrace.map" | sort >listed
	expect_same want listed
	nm -D --defined-only "$build/libsqtrace.so" | sed -n 's/.* T \(.*\)@@SQTRACE_.*/\1/p' | sort >shared
	expect_same want shared
	expect_equal "$(nm -D --defined-only "$build/libsqtrace.so" | grep -c -v ' A ')" "$(wc -l <want)"
	[[ -z ${SANITIZE:-} ]] || return 0
	nm -g --defined-only "$build/libsqtrace.a" | awk 'NF == 3 { print $3 }' | sort >static
	expect_same want static
}

test_the_library_neither_prints_nor_exits_nor_keeps_state() {
	[[ -z ${SANITIZE:-} ]] || skip "sanitizers add state of their own"
	nm "$build/libsqtrace.a" >symbols
	expect_match symbols ' T sqtrace_version'
	expect_no_match symbols ' U (stdout|stderr|printf|puts|perror|exit|abort|__assert_fail|signal|sigaction)$'
	# Constant tables that hold addresses are in .data.rel.ro, which is read-only once loaded.
	size -A "$build/libsqtrace.a" | awk '$1 ~ /^\.(data|bss|tdata|tbss)/ && $1 !~ /\.ro/ && $2' >writable
	expect_no_match writable .
}

test_headers_compile_alone_as_c_and_cpp() {
	local header
	local -a flags

	install_here
	read -ra flags < <(pkg-config --cflags sqtrace)
	for header in prefix/include/sqtrace/*.h prefix/include/linux/sqtrace.h; do
		echo "#include <${header#prefix/include/}>" >alone.c
		gcc -std=c99 -Wall -Wextra -Wpedantic -Werror -fsyntax-only "${flags[@]}" alone.c
		g++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only "${flags[@]}" -x c++ alone.c
	done
}

test_examples_build_and_run_against_the_installed_copy() {
	local -a shared static
	local examples=prefix/share/doc/sqtrace/examples

	install_here
	read -ra shared < <(pkg-config --cflags --libs sqtrace)
	read -ra static < <(pkg-config --cflags --libs --static sqtrace | sed 's/-lsqtrace/-l:libsqtrace.a/')
	gcc -o write-rgp $examples/write-rgp.c "${shared[@]}"
	gcc -o decode-capture $examples/decode-capture.c "${static[@]}"

	LD_LIBRARY_PATH=prefix/lib expect_status 0 ./write-rgp "$tape" out.rgp
	expect_match err '^note: the capture does not describe its GPU'
	./decode-capture out.rgp >summary
	expect_equal "$(grep -c ': 192 waves' summary)" 2
	expect_match summary 'longest: [0-9]+ cycles at 0x[0-9a-f]+ in matmul_tiled'
	gcc -o explain-kernel $examples/explain-kernel.c "${shared[@]}"
	LD_LIBRARY_PATH=prefix/lib expect_status 0 ./explain-kernel "$tape" matmul
	expect_match out '^ +[0-9.]+%  matmul_tiled  wait_memory$'
	grep -qF "$(sqtrace report -i "$tape" --by advice --format json | jq -r '.[0].advice')" out
	expect_status 1 bash -c './decode-capture out.rgp >/dev/full'
	expect_status 1 ./decode-capture missing.rgp
	expect_match err 'missing.rgp: No such file'
}

test_the_example_shows_no_gain_that_samples_do_not_give() {
	need_reference
	need_plain_library
	gcc -o explain-kernel -I "$source_root/include" "$source_root/examples/explain-kernel.c" -L "$build" -lsqtrace
	LD_LIBRARY_PATH=$build expect_status 0 ./explain-kernel "$reference/corpus/gfx9-pcsampling-viewer" .
	expect_match out '^ +-  .* samples go to vector memory'
}

# usage: expect_binding_agrees CAPTURE [KERNEL]
expect_binding_agrees() {
	local input=(-i "$1" ${2:+-k "$2"} --format json --asm) file view

	need_plain_library
	"$source_root/selftests/cli/binding.py" "$build/libsqtrace.so" "$@"
	mv view-code.json code.json
	for file in view-*.json; do
		view=${file#view-}
		sqtrace report --by "${view%.json}" "${input[@]}" 2>/dev/null | jq . >want
		jq . "$file" >got
		expect_same got want
	done
	expect_equal "$(jq 'map(.exposed) | add' code.json)" "$(jq '.[0].exposed' view-kernel.json)"
	sqtrace script --show instructions "${input[@]}" |
		jq -c '.[] | {stream_index, slot, time, stall, category, vaddr, exposed, kernel, unit, state, instruction}' >want
	jq -c '.[]' instructions.json >got
	[[ -s got ]]
	expect_same got want
}

test_a_binding_reads_what_the_command_prints() {
	expect_binding_agrees "$tape"
}

test_a_binding_reads_one_kernel_of_a_real_capture() {
	need_reference
	expect_binding_agrees "$reference/corpus/gfx1200-gemm64-3kernels" '^r_'
}

test_install_honours_destdir() {
	[[ -z ${SANITIZE:-} ]] || skip "a sanitized build is not installed"
	env -u MAKEFLAGS make -C "$source_root" install BUILD="$build" DESTDIR="$PWD/stage" PREFIX=/opt/x >install.log
	expect_equal "$(ls stage)" opt
	expect_match stage/opt/x/lib/pkgconfig/sqtrace.pc '^libdir=/opt/x/lib$'
	[[ -f stage/opt/x/share/man/man1/sqtrace-script.1 && -f stage/opt/x/share/zsh/site-functions/_sqtrace ]]
	[[ -f stage/opt/x/share/bash-completion/completions/sqtrace ]]
	stage/opt/x/bin/sqtrace info --check -i "$tape"
	stage/opt/x/bin/sqtrace doctor --format csv >checks || true
	expect_match checks "^runtimes,agent,,ok,$PWD/stage/opt/x/lib/sqtrace/"
}

run_tests
