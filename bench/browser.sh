#!/bin/bash
# SPDX-License-Identifier: MIT
#
# usage: browser.sh SQTRACE CAPTURE
#
# Presses keys in the terminal browser, under tmux, and prints the CPU milliseconds that each took.
set -euo pipefail

readonly KEYS=(Tab Tab BTab BTab Enter Tab Tab Tab Tab Tab Tab Tab Tab End Right Right Right Right Right s
	a End H Tab t Right ']' ']' '[' b Enter BSpace n + + + + NPage End Home Tab w
	- - - - - - - - - - - - - - r Down + Right Enter)

folder=$(mktemp -d)
terminal=(tmux -u -f /dev/null -S "$folder/socket")
trap '"${terminal[@]}" kill-server; rm -rf "$folder"' EXIT

pid=$("${terminal[@]}" new-session -d -x 160 -y 50 -P -F '#{pane_pid}' "$1" report --tui "$2")

# Its own, and that of the helper which disassembles for it.
cpu_ns() {
	local process total=0 ns

	for process in "$pid" $(<"/proc/$pid/task/$pid/children"); do
		read -r ns _ <"/proc/$process/schedstat"
		total=$((total + ns))
	done
	echo "$total"
}

# wait_for_rest BEFORE: until it has run since its time was BEFORE, and sleeps again.
wait_for_rest() {
	local last=$1 now

	while sleep 0.1; do
		now=$(cpu_ns)
		((now == $1 || now != last)) || ! grep -q '^State:.S' "/proc/$pid/status" || return 0
		last=$now
	done
}

until "${terminal[@]}" capture-pane -p | grep -q 'q quit'; do
	sleep 0.2
done
for key in "${KEYS[@]}"; do
	before=$(cpu_ns)
	"${terminal[@]}" send-keys -- "$key"
	wait_for_rest "$before"
	echo "$((($(cpu_ns) - before) / 1000000)) $key"
done
