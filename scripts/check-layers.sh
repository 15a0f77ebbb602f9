#!/bin/bash
# SPDX-License-Identifier: MIT
#
# Data moves one way through the library: a folder includes only from itself and those before it.
set -euo pipefail

layers=(base capture code decode format record analyze view timeline export api)
allowed='' status=0

for folder in libuser/*/; do
	if [[ " ${layers[*]} " != *" $(basename "$folder") "* ]]; then
		echo "$folder has no place in $0" >&2
		status=1
	fi
done
for layer in "${layers[@]}"; do
	allowed+=${allowed:+|}$layer
	if grep -rnsE '^#\s*include "' "libuser/$layer" | grep -vE "include \"($allowed)/[^.]+\.h\""; then
		echo "libuser/$layer may include only \"LAYER/.../file.h\" from: ${allowed//|/ }" >&2
		status=1
	fi
done
exit $status
