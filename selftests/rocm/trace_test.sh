#!/bin/bash
# SPDX-License-Identifier: MIT
#
# What "record" traces in a ROCm program: which launches, on which units, and how often.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

# usage: check_chip TARGET ENGINES
check_chip() {
	use_gpu "$1"
	record 0 -- "${hip[@]}" times=3 launch=add fill "launch=$SCALE"
	expect_match err 'recording via rocm'
	expect_no_match err 'warning|damage'
	expect_sound_trace
	# A warm launch of the one, the only launch of the other, and nothing of HIP's own.
	expect_equal "$(traced_launches)" '2 5'
	expect_equal "$(table target,streams info)" "$1,$((2 * $2))"
	expect_equal "$(table traced_waves info)" 32
	expect_equal "$(list_launches | cut -d' ' -f1 | paste -sd ' ')" '1 2 3 4 5'
	if [[ $1 == gfx9* ]]; then
		expect_equal "$(count_log '^traced detail_engines=0x1 .*stable_pstate=0')" 3
		return
	fi
	expect_equal "$(count_log '^traced detail_engines=0x1 .*stable_pstate=1')" 3
	need_reference
	sqtrace convert -o out.rgp
	"$reference/tools/rgpcheck" out.rgp --shows
}

test_gfx90a() { check_chip gfx90a 8; }
test_gfx942() { check_chip gfx942 32; }
# One of its four engines is fused off.
test_gfx1030() { check_chip gfx1030 3; }
test_gfx1100() { check_chip gfx1100 6; }
test_gfx1201() { check_chip gfx1201 4; }

# usage: check_real_capture CAPTURE DISPATCH OBJECT KERNEL_ADDRESS
check_real_capture() {
	local capture=$reference/corpus/$1 file kernel cu

	mkdir tape
	for file in "$capture"/*_shader_engine_*_"$2".att; do
		[[ $file =~ engine_([0-9]+)_ ]]
		ln -s "$file" "tape/se${BASH_REMATCH[1]}.att"
	done
	file=$(echo "$capture"/*_code_object_id_"$3".out)
	kernel=$(llvm-nm-22 "$file" | awk -v entry="$4" '$1 ~ "^0*" entry "$" && $2 ~ /[TW]/ { print $3 }')
	# A file's first dword has the traced CU in bits 23:20.
	cu=$(($(od -An -N 4 -t u4 tape/se0.att) >> 20 & 0xf))
	machine=(--tape tape)
	record 0 --detail-engines all --detail-cu "$cu" -- env HSA_OVERRIDE_GFX_VERSION=9.4.2 "${hsa[@]}" \
		init queue "load-as-gfx942=$file" "run=$kernel"
	expect_equal "$(table target info)" gfx950
	sqtrace report --by instruction --format csv | columns vaddr,hitcount,latency,stall,idle | sort >got
	grep -E "^(code_object|$3)," "$capture/expected/instructions.csv" |
		columns vaddr,hitcount,latency,stall,idle | sort >want
	[[ -s want ]]
	expect_same got want
	rm -r tape
}

# ROCr 6.3 does not know gfx950, and is told that it is a gfx942. The capture must know better.
test_a_real_capture_comes_back_exactly() {
	need_reference
	use_gpu gfx950
	check_real_capture gfx950-gemm-perfcounters 3 3 1600
	check_real_capture gfx950-pytorch 5 4 292c00
}

# The simulated GPU takes a little over --extra-ms for each.
test_records_every_launch() {
	use_gpu gfx90a
	machine=(--extra-ms 3)
	record 0 --kernel add -- "${hip[@]}" groups=7 times=2 launch=add sync stream groups=9 "launch=$SCALE"
	list_launches >got
	cat >want <<-EOF
		1 add grid=112,16,1 group=16,16,1 ms=3
		2 add grid=112,16,1 group=16,16,1 ms=3
		3 $SCALE grid=144,16,1 group=16,16,1 ms=3
	EOF
	expect_equal "$(cut -d' ' -f3 got | uniq | wc -l)" 2
	expect_same <(cut -d' ' -f1,2,4- got) want

	machine=()
	record_hsa 0 -- times=2000 run=add
	expect_equal "$(list_launches | cut -d' ' -f1 | sort -nu | wc -l)" 2000
}

test_skip_and_count() {
	use_gpu gfx90a
	record_hsa 0 --skip 0 -- times=3 run=add
	expect_equal "$(traced_launches) $(count_log ^traced)" '1 1'
	record_hsa 0 --skip 3 --count 2 -- times=9 launch=add times=4 "run=$SCALE"
	expect_equal "$(traced_launches)" '4 5 13'
	record_hsa 0 --count 3 -- times=9 launch=add times=3 "run=$SCALE"
	expect_equal "$(traced_launches)" '2 3 4 10 11 12'
	record_hsa 1 --skip 3 -- times=3 run=add
	expect_match err 'no chosen kernel was launched 4 times; lower --skip'
}

test_kernel_matches_either_name() {
	use_gpu gfx90a
	record_hsa 0 --kernel '^blas::scale\(' -- launch=add "run=$SCALE"
	expect_equal "$(traced_launches)" 2
	record_hsa 0 --kernel '_ZN4blas|^add$' -- launch=add launch=matmul_tiled "run=$SCALE"
	expect_equal "$(traced_launches)" '1 3'
	record_hsa 1 --kernel gemm -- run=add
	expect_match err "no kernel that matches 'gemm' was launched"
	record 2 --kernel 'scale(' -- true
	expect_match err 'regular expression'
}

test_ranges_and_pauses() {
	use_gpu gfx90a
	local steps=(launch=add push=step push=inner launch=add pop pop launch=add
		start=epoch launch=add stop launch=add
		pause push=step launch=add resume launch=add pop)

	on_gpu "${hip[@]}" "${steps[@]}" >plain
	record 0 --range '^(step|epoch)$' --count 9 -- "${hip[@]}" "${steps[@]}"
	expect_equal "$(traced_launches)" '2 4 7'
	# The real library still gets every call, and its answers reach the program.
	expect_match plain 'roctx stop 1001'
	expect_same out plain

	record 1 --range nowhere -- "${hip[@]}" push=step launch=add
	expect_match err "no kernel was launched in a ROCTx range that matches 'nowhere'"
	record 1 -- "${hip[@]}" pause launch=add
	expect_match err 'had paused tracing'
}

# usage: check_other_unit TARGET ENGINES
check_other_unit() {
	use_gpu "$1"
	machine=(--first-cu 3)
	record_hsa 0 --skip 1 -- times=5 run=add
	expect_equal "$(grep ^traced gpu.log | cut -d' ' -f2,3 | paste -sd ' ')" \
		"detail_engines=0x1 cu=0 detail_engines=$2 cu=3"
	expect_equal "$(traced_launches)" 3
	expect_no_match err 'warning|damage'
	expect_sound_trace
}

test_takes_a_trace_without_waves_again() {
	check_other_unit gfx90a 0xff
	check_other_unit gfx1030 0xd

	record_hsa 0 -- run=add
	expect_match err 'no instructions of add were traced: no wave .* no later launch'
	record_hsa 0 --detail-cu 1 -- times=9 run=add
	expect_equal "$(count_log '^traced .* cu=1 ') $(count_log ^traced)" '4 4'
	expect_match err 'no instructions of add were traced: .*--detail-cu'
}

# Its one workgroup runs on engine 1.
test_finds_a_small_launch_at_once() {
	use_gpu gfx90a
	record 0 -- "${hip[@]}" groups=1 launch=add
	expect_sound_trace
}

test_takes_a_full_trace_again() {
	use_gpu gfx1030
	record_hsa 0 --skip 0 --buffer-size 4K --engines 0 -- times=5 run=matmul_tiled
	expect_equal "$(traced_launches)" "$(count_log ^traced)"
	(($(count_log ^traced) > 1))
	expect_no_match err 'warning|damage'
	expect_sound_trace

	record_hsa 0 --buffer-size 4K --engines 0 -- run=matmul_tiled
	expect_match err 'damage: .*record again with --buffer-size'
}

test_a_failed_write_is_damage() {
	use_gpu gfx90a
	machine=(--write-errors 2)
	record_hsa 0 -- times=9 run=add
	expect_equal "$(count_log ^traced) $(table windows info)" '4 1'
	expect_match err 'damage: .*engine 1 '
}

test_makes_do_with_less_memory() {
	use_gpu gfx90a
	machine=(--largest-mib 16)
	record_hsa 0 -- times=3 run=add
	expect_sound_trace
	record_hsa 1 -- run=add
	expect_match err 'no memory to spare; try a smaller --buffer-size'
}

test_obeys_the_choice_of_units() {
	use_gpu gfx942
	record_hsa 0 --engines 0,5,31 --detail-engines 5,31 --detail-cu 2 -- run=add
	expect_match gpu.log '^traced detail_engines=0x80000020 cu=2 '
	expect_equal "$(table streams,traced_waves info)" 3,32
	use_gpu gfx1030
	record_hsa 0 --detail-simd 2 -- run=add
	expect_match gpu.log '^traced .* simd=2 '
	expect_sound_trace
	record_hsa 1 --engines 1 -- run=add
	expect_match err 'navi21 has no shader engine 1'
}

test_stops_tracing_at_the_size_limit() {
	use_gpu gfx90a
	record_hsa 0 --max-size 1K -- launch=add "launch=$SCALE" run=matmul_tiled
	expect_equal "$(traced_launches)" 1
	expect_match err 'blas::scale and 1 other kernel were traced: --max-size'
}

test_reloaded_code_is_the_same_kernel() {
	use_gpu gfx90a
	record_hsa 0 -- run=add unload "load=$code" run=add unload "load=$code" run=add
	expect_equal "$(traced_launches) $(count_log ^traced)" '2 2'
	expect_sound_trace
}

test_traces_at_the_level_that_the_user_has_set() {
	use_gpu gfx1030
	# shellcheck disable=SC2016 # The inner shell expands it.
	expect_status 0 on_gpu bash -c \
		'echo high >"$SIMKFD_ROOT"/sys/class/drm/renderD128/device/power_dpm_force_performance_level && "$@"' \
		- sqtrace record -- "${hsa[@]}" init queue "load=$code" run=add
	expect_match err 'level of GPU 0 is "high".*tracing at the clocks that it has'
	expect_match gpu.log 'stable_pstate=0'
	expect_sound_trace
}

test_traces_a_gpu_that_sysfs_hides() {
	use_gpu gfx90a
	# shellcheck disable=SC2016 # The inner shell expands it.
	expect_status 0 on_gpu bash -c 'rm -r "$SIMKFD_ROOT"/sys/class/drm && "$@"' \
		- sqtrace record -- "${hsa[@]}" init queue "load=$code" run=add
	expect_match err 'those of a typical gfx90a'
	expect_sound_trace
}

test_samples() {
	use_gpu gfx942
	machine=(--samples)
	record_hsa 0 --via rocm -e pc -F 2000 -- times=3 launch=add "run=$SCALE"
	expect_match gpu.log '^sampling interval=500$'
	expect_equal "$(count_log ^traced)" 0
	expect_equal "$(table samples report --by kernel -k '^add') $(table samples report --by kernel -k scale)" '30 10'
	sqtrace annotate -k '^add' >listing
	expect_match listing s_endpgm

	# Without the module, -e pc comes here by itself.
	record_hsa 0 -e pc -- run=add
	expect_match err 'falling back to --via rocm'
	record_hsa 0 --via rocm -e pc,sqtt -- run=add
	expect_equal "$(table samples,windows info)" 10,1

	machine=()
	record_hsa 1 --via rocm -e pc -- run=add
	expect_match err 'nothing was traced: .*driver offers no PC sampling'
	use_gpu gfx90a
	record_hsa 1 --via rocm -e pc -- run=add
	expect_match err 'needs ROCm 6.2'
}

run_tests
