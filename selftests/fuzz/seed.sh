#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: seed.sh FOLDER
#
# Makes the fuzzers' first inputs, in FOLDER/NAME for each.
set -euo pipefail

readonly GFX9_HEADER_BYTES=8 SAMPLE_FORMATS=5 VIEWER_JSON_FILES=8 ZERO='\0\0\0\0\0\0\0\0'

corpus=$1
here=$(dirname "$0")
build=${SQTRACE_BUILD:-build}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for target in "$here"/*_fuzz.c; do
	mkdir -p "$corpus/$(basename "$target" _fuzz.c)"
done

# add_trace FILE TARGET
add_trace() {
	local name stream
	name=$(basename "$1" .trace)-$2

	"$build/sqtrace-as" "$1" "$scratch/$name" "$2"
	"$build/sqtrace" convert -i "$scratch/$name" -o "$scratch/$name.data" 2>/dev/null
	cp "$scratch/$name.data" "$corpus/commands/"
	for stream in "$scratch/$name"/*.att; do
		if [[ $2 == gfx9* ]]; then
			tail -c +$((GFX9_HEADER_BYTES + 1)) "$stream" >"$corpus/gfx9/$name-${stream##*/}"
		else
			cp "$stream" "$corpus/rdna/$name-${stream##*/}"
			cp "$stream" "$corpus/markers/$name-${stream##*/}"
		fi
	done
}

for file in "$here"/../traces/cases/{,*/}*.trace; do
	add_trace "$file" "$(awk '$1 == "target" { print $2 }' "$file")"
done
for target in gfx900 gfx1030 gfx1100 gfx1201; do
	short=$scratch/short-$target
	add_trace "$here/short.trace" $target
	cp "$short/code_object_1.out" "$corpus/object/$target"
	cp "$short/load_addresses.txt" "$corpus/loads/$target"
	llvm-objcopy-22 -O binary -j .text "$short/code_object_1.out" "$corpus/isa/$target"
	"$build/sqtrace" convert -i "$short" -o "$corpus/rgp/$target.rgp" 2>/dev/null
	cp "$short.data" "$corpus/data/"
done
for ((format = 0; format < SAMPLE_FORMATS; format++)); do
	printf "\\x0a\\x0$format%0128d" 1 >"$corpus/samples/$format"
done
# The first byte is the width.
printf '\t%s\n' 'void ck::gemm<ck::Tile<64, 32u, (bool)1>, _Float16>(float const*, int (&)[4])' \
	'void ck::gemm<ck::Tile<64, 16u, (bool)1>, _Float16>(float const*, int (&)[4])' \
	'auto (anonymous namespace)::run(int)::{lambda(long)#1}::operator()<char>(long) const' \
	'bool at::operator< <int>(int&&) [clone .kd]' >"$corpus/names/kernels"
llvm-objcopy-22 --redefine-sym matmul_tiled=_ZN2ns4gemmIDF16bLi8EEEvPT_ \
	"$corpus/object/gfx1100" "$corpus/object/mangled"
printf 'M:shader_clock_bits=12\nF:1:f@a.c:1\nU:2:u\nP:3:p\nR:3:extra_payload_count=1\n' >"$scratch/funcmap"
llvm-objcopy-22 --add-section .sqtt_funcmap="$scratch/funcmap" "$corpus/object/gfx900" "$corpus/object/funcmap"
cat "$corpus"/object/gfx{900,1100} >"$corpus/embedded/two"
# A bundle of version 3 with zstd, whose two sizes have 64 bits.
zstd -qc "$corpus/embedded/two" | python3 -c 'import os, struct, sys
packed = sys.stdin.buffer.read()
header = struct.pack("<4sHHQQQ", b"CCOB", 3, 1, 32 + len(packed), os.path.getsize(sys.argv[1]), 0)
sys.stdout.buffer.write(header + packed)' "$corpus/embedded/two" >"$corpus/embedded/compressed"
ln -s ../load_addresses.txt "$short/link"
tar -C "$scratch" -cf "$corpus/archive/tar" "${short##*/}"/{link,load_addresses.txt}
gzip <"$corpus/archive/tar" >"$corpus/archive/tgz"
python3 -m zipfile -c "$corpus/archive/zip" "$short/load_addresses.txt"
head -c 512 /dev/zero >"$corpus/spm/zeros"
cp "$here/samples.json" "$corpus/json/"
iconv -f UTF-8 -t UTF-16 "$here/samples.json" >"$corpus/json/utf16"
for file in "$here"/viewer/{code,filenames,occupancy,realtime,snapshots,se0_*}.json; do
	cat "$file"
	printf '\0'
done >"$corpus/viewer/folder"
{
	head -c $VIEWER_JSON_FILES /dev/zero
	"$build/sqtrace" convert -i "$here/viewer" --to stats-csv -o -
} >"$corpus/viewer/stats" 2>/dev/null
"$build/sqtrace" convert -i "$here/viewer" -o "$corpus/data/viewer.data" 2>/dev/null
cp "$corpus/data/viewer.data" "$corpus/commands/"
for file in "$here"/side/*.csv; do
	cat "$file"
	printf '\0'
done >"$corpus/side/csv"
python3 -c 'import sqlite3, sys
sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())' "$scratch/db" <"$here/side/results.sql"
cat <(printf '\0\0\0') "$scratch/db" >"$corpus/side/database"
"$build/sqtrace" convert -i "$here/side" -o "$corpus/data/side.data" 2>/dev/null
cp "$corpus/data/side.data" "$corpus/commands/"
# A transcript of one instruction; then a replay of one wave that runs it.
printf '\0\x3aSQTEXT1\0\0\1%b\0%bk\0\0\1%bs_nop 0\0a.c:1 -> b\0' "$ZERO" "$ZERO" "$ZERO" >"$corpus/replay/wave"
printf '\0\0\1\0\1\2\0\1\0\1\1\3\2\0\1\0\2\0\4\4\0\0\2\4\2\x10\0\0' >>"$corpus/replay/wave"
"$build/selftests/fuzz/seeds" "$corpus"
cp "$corpus/data/all.data" "$corpus/commands/"
