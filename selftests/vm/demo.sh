#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: demo.sh [--prepare] CAPTURE OUT_DIR [CHIP]
#
# Has a simulated GPU play a capture while sqtrace records it in QEMU, and prints the report.
# On mi300x, where the module only samples, two processes run the capture's code instead.
# --prepare only leaves the guest's part in OUT_DIR/record.sh, so that tests can share a boot.
set -euo pipefail
shopt -s inherit_errexit nullglob

readonly LINE_BYTES=32

here=$(dirname "$0")
prepare_only=false
[[ $1 != --prepare ]] || { prepare_only=true && shift; }
capture=$1 out=$(realpath -m "$2") chip=${3:-}
tape=$out/tape
# shellcheck source=../cli/lib.sh
source "$here/../cli/lib.sh"

die() {
	echo "demo: $*" >&2
	exit 1
}

# A folder in another layout, or a file, is converted to the one that the workload plays.
copy_tape() {
	local streams=("$capture"/*.att) name

	if [[ ${#streams[@]} == 0 || ! -f $capture/load_addresses.txt ]]; then
		sqtrace convert -i "$capture" --to att -o "$tape"
		return
	fi
	mkdir "$tape"
	for name in "${streams[@]}" "$capture"/{*.out,load_addresses.txt,[p]cs.txt}; do
		install -m 644 "$name" "$tape"
	done
}

# usage: table NAME,NAME... COMMAND...: those columns of a table about the tape.
table() {
	sqtrace "${@:2}" -i "$tape" --format csv | columns "$1" | tr , ' '
}

# rocprofv3 leaves the addresses in the trace itself.
derive_load_addresses() {
	local kind id address

	table kind,id,address script --show markers | sort -u | while read -r kind id address; do
		[[ $kind != code_load || ! -f $tape/code_object_$id.out ]] ||
			printf 'code_object_%d.out 0x%x\n' "$id" "$address"
	done >"$out/addresses"
	mv "$out/addresses" "$tape/load_addresses.txt"
}

# Waves are found at an instruction as often as the trace says that they spent time there.
derive_pcs() {
	local -A load_address
	local name address object vaddr latency

	while read -r name address; do
		name=${name%.out}
		load_address[${name##*_}]=$((16#${address#0x}))
	done <"$tape/load_addresses.txt"
	table code_object,vaddr,latency report --by instruction |
		while read -r object vaddr latency; do
			[[ ! $latency || ! ${load_address[$object]:-} ]] ||
				printf '%x %d\n' $((load_address[$object] + vaddr)) $((latency + 1))
		done >"$tape/pcs.txt"
}

# The first dword of a trace gives its format's version in bits 12:7, and the traced unit: on gfx9 a
# CU in bits 23:20, on RDNA a WGP in 17:15 and its SIMD in 14:13.
choose_chip() {
	local streams=("$tape"/*.att) header fitting

	((${#streams[@]})) || die "$capture has no thread trace"
	header=$(od -An -N 4 -t u4 "${streams[0]}")
	events=sqtt,spm,pc options=(--detail-cu $((header >> 15 & 7)) --detail-simd $((header >> 13 & 3)))
	case $((header >> 7 & 0x3f)) in
	0) fitting=(vega10 mi300x) events=sqtt,pc options=(--detail-cu $((header >> 20 & 0xf))) ;;
	1 | 2) fitting=(navi21 navi10) ;;
	3) fitting=(navi31 strix1) ;;
	4) fitting=(gfx1201) ;;
	*) die "no simulated GPU writes traces like ${streams[0]##*/}" ;;
	esac
	# Two generations share each of these formats, and only the code tells them apart.
	case $(sqtrace info -i "$tape" | awk '$1 == "Device" { print $2 }') in
	gfx101?) chip=${chip:-navi10} ;;
	gfx115?) chip=${chip:-strix1} ;;
	esac
	chip=${chip:-${fitting[0]}}
	[[ " ${fitting[*]} " == *" $chip "* ]] || die "$capture fits ${fitting[*]}, not $chip"
}

# Each dispatch would be played into a window of its own, and an RGP file holds only one window.
join_dispatches() {
	local names name
	local -A first_of_engine

	names=$(find "$tape" -name 'd*_se*.att' -printf '%f\n' | sort -V)
	for name in $names; do
		if [[ ${first_of_engine[${name#*_}]:-} ]]; then
			# A stream may end inside a token, which a line of zeros completes.
			head -c $LINE_BYTES /dev/zero | cat - "$tape/$name" >>"$tape/${first_of_engine[${name#*_}]}"
			rm "$tape/$name"
		else
			first_of_engine[${name#*_}]=$name
		fi
	done
}

count_by_xcc() {
	printf '%3s %7s %8s  %s\n' xcc pid samples kernel
	sqtrace script --show samples -i "$out/sqtrace.data" --format csv |
		columns chiplet,pid,kernel | sort | uniq -c | tr , ' ' |
		awk '{ printf "%3s %7s %8s  %s\n", $2, $3, $1, $4 }'
}

[[ -e $capture ]] || die "$capture does not exist"
[[ $(realpath "$capture")/ != "$out"/* ]] || die "copy $capture out of $out, which is emptied first"
mkdir -p "$out"
# "make demo-hip" keeps its own files in the same folder.
mapfile -d '' earlier < <(find "$out" -mindepth 1 -maxdepth 1 ! -name 'hip.*' -print0)
[[ -d $tape || ${#earlier[@]} == 0 ]] || die "$out holds something other than a demo"
rm -rf "${earlier[@]}"
copy_tape
[[ -f $tape/load_addresses.txt ]] || derive_load_addresses
[[ -f $tape/pcs.txt ]] || derive_pcs
choose_chip
[[ $chip == vega10 || $chip == mi300x ]] || join_dispatches
# On a busy host the tape can be over before the sampler has had its turn.
sampled=()
[[ ! -s $tape/pcs.txt ]] || sampled=(--samples 200)

record=(sqtrace record -a -e "$events" --experimental --detail-engines all "${options[@]}"
	--window 30ms --spm-interval 65535 -o demo.rgp --
	workload --watched --played "${sampled[@]}" tape)
if [[ $chip == mi300x ]]; then
	[[ -s $tape/pcs.txt ]] || die "$capture has no code to sample"
	rm "$tape"/*.att
	record=(sqtrace record -a -- sh -c "'workload --watched --share 60 --samples 900 tape &"
		"workload --watched --share 20 --samples 300 tape; wait'")
fi
# The shared folder is slow, which would widen the gaps between windows.
cat >"$out/record.sh" <<END
set -e
simctl replug $chip
cd "\$(mktemp -d)"
cp -r ${tape@Q} .
${record[*]}
shopt -s nullglob
cp sqtrace.data ./*.rgp ${out@Q}
END
! $prepare_only || exit 0

echo "Booting Linux in QEMU with a simulated $chip, which plays $capture."
echo "# ${record[*]}"
"$here/run.sh" --out "$out" -- bash "$out/record.sh"
echo "$ sqtrace report"
sqtrace report -i "$out/sqtrace.data"
echo
if [[ $chip == mi300x ]]; then
	echo "Samples by XCC and process, from \"sqtrace script --show samples\":"
	count_by_xcc
	echo
	echo "The capture is $2/sqtrace.data."
elif [[ $chip == vega10 ]]; then
	echo "The capture is $2/sqtrace.data. Radeon GPU Profiler opens no gfx9 trace, such as $2/demo.rgp."
else
	echo "The capture is $2/sqtrace.data; $2/demo.rgp is its trace for Radeon GPU Profiler."
fi
