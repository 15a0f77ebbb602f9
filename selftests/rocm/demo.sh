#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: demo.sh TARGET OUT_DIR
#
# Records a HIP program on the real ROCm runtime, over a simulated driver, and prints the report.
set -euo pipefail
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

target=$1 out=$2
steps=(push=solve times=20 launch=matmul_tiled times=20 "launch=$SCALE" pop push=finish launch=add pop)

skip() {
	fail "demo: $target needs ROCm 6.3 from conda-forge; install micromamba, or use CHIP=gfx90a or gfx1030"
}

use_gpu "$target"
mkdir -p "$out"
rm -f "$out"/hip.*
echo "Running the real HIP and ROCr on a simulated $target, whose timing is made up."
echo "$ sqtrace record -o $out/hip.data -- hip_app"
simkfd "$target" sqtrace record -o "$out/hip.data" -- "${hip[@]}" "${steps[@]}" >/dev/null
echo "$ sqtrace report -i $out/hip.data"
sqtrace report -i "$out/hip.data"
for view in range caller; do
	echo
	echo "$ sqtrace report -i $out/hip.data --by $view"
	sqtrace report -i "$out/hip.data" --by $view 2>/dev/null
done
echo
if [[ $target == gfx9* ]]; then
	echo "The capture is $out/hip.data."
else
	sqtrace convert -i "$out/hip.data" -o "$out/hip.rgp"
	echo "The capture is $out/hip.data; $out/hip.rgp is its first trace, for Radeon GPU Profiler."
fi
