# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154 # bench.sh, which this is a part of, sets the variables.
#
# What the ROCm agent costs a launch that is not traced, and what a million launches take.

readonly LAUNCHES=100000

# usage: launch_cost COUNT WAY [RECORDER...]: microseconds of the program's own CPU for each launch.
# The first launches are traced, and so not counted. WAY is as in selftests/rocm/through.c.
launch_cost() {
	local before after
	# shellcheck disable=SC2016 # The inner shell expands them.
	measure 1 "$build/kfd/simkfd" gfx90a "${@:3}" sh -c '"$@" >"$0"' "$work/times" "$build/rocm/hip_app" \
		"$build/rocm/gfx90a.co" groups=1 times=100 launch=add sync cpu "times=$1" "through=$2" sync cpu \
		2>"$work/notices" || { cat "$work/notices" >&2 && exit 1; }
	{ read -r _ before && read -r _ after; } <"$work/times"
	calc "($after - $before) / 1000 / $1"
}

# usage: least_launch_cost WAY [RECORDER...]
least_launch_cost() {
	for ((run = 0; run < RUNS; run++)); do
		launch_cost $LAUNCHES "$@"
		echo
	done | sort -n | head -1
}

part_agent() {
	local record=("$build/sqtrace" record -o "$work/agent.data") bare view
	bare=$(least_launch_cost plain)
	figure "HIP launch over the simulated KFD, without the agent" "$bare" us
	figure "the agent adds, without stacks" \
		"$(calc "$(least_launch_cost plain "${record[@]}" --no-call-graph --) - $bare")" us '<= 5'
	figure "the agent adds, with stacks" \
		"$(calc "$(least_launch_cost plain "${record[@]}" --) - $bare")" us '<= 15'
	figure "the agent adds, with stacks 100 frames deeper" \
		"$(calc "$(least_launch_cost deep "${record[@]}" --) - $bare")" us '<= 15'

	launch_cost "$MB" deep "${record[@]}" -- >/dev/null
	figure "a million launches: the file" "$(calc "$(stat -c %s "$work/agent.data") / $MB" 1)" MB '<= 50'
	for view in '' caller; do
		measure 1 "${report[@]}" ${view:+--by "$view"} -i "$work/agent.data" 2>"$work/notices"
		figure "a million launches: report${view:+ --by $view}" "$(calc "$cpu")" s
		figure "a million launches: its peak memory" "$(calc "$peak_kib / 1024" 0)" MiB '<= 128'
	done
}
