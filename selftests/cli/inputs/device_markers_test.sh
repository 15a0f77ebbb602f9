#!/bin/bash
# SPDX-License-Identifier: MIT
#
# ROCm's device markers, named by a code object's section .sqtt_funcmap.
# shellcheck source=../lib.sh
. "$(dirname "$0")/../lib.sh"

# scopes FUNCMAP [OPTION...]: the marker rows of the events on standard input, on one line.
scopes() {
	rm -rf run
	cat >run.trace <<-END
		target gfx942
		code {
		kernel:
			s_endpgm
		.pushsection .sqtt_funcmap,""
		.ascii "$1"
		.popsection
		}
		stream d1_se0
		@8 dispatch kernel x=64
	END
	cat >>run.trace
	sqtrace-as run.trace run
	expect_status 0 sqtrace report --by marker -i run --format csv "${@:2}"
	columns kind,depth,name,visits,visit_cycles,waves <out | paste -sd' '
}

# Both waves load inside "tile". The first then goes straight on to "mfma", and never leaves it.
two_waves() {
	cat <<-END
		@100 start cu=3
		@104 start cu=4
		@120 data cu=3 value=6
		@140 data cu=4 value=6
		@200 data cu=3 value=10
		@220 data cu=4 value=10
		@300 data cu=3 value=15
		@420 data cu=4 value=1
		@440 data cu=4 value=1
		@1000 end cu=3
		@1100 end cu=4
	END
}

test_scopes_nest_in_each_wave() {
	local map='K:kernel\nU:1:tile\nF:2:_Z4loadv@k.hip:3\n\0U:3:mfma\n'

	expect_equal "$(two_waves | scopes "$map")" \
		'unmarked,0,,,,2 scope,1,tile,2,1180, scope,2,load(),2,300, scope,2,mfma,1,700,'
	expect_equal "$(two_waves | scopes "$map" -k other)" ''
}

test_values_with_no_names_are_no_markers() {
	expect_equal "$(two_waves | scopes '')" 'unmarked,0,,,,2'
}

test_payloads_and_clocks_are_no_markers() {
	printf '%s\n' '@100 start' '@120 data value=4' '@140 data value=10' '@160 data value=10' \
		'@200 end' >events
	expect_equal "$(scopes 'P:1:address\nR:1:extra_payload_count=1\nU:2:tile\n' <events)" \
		'unmarked,0,,,,1 point,1,address,1,, scope,1,tile,1,40,'

	printf '%s\n' '@100 start' '@120 data value=0xabc00006' '@180 data value=0xabd00001' \
		'@200 end' >events
	expect_equal "$(scopes 'M:shader_clock_bits=12;shader_clock_shift=4\nU:1:tile\n' <events)" \
		'unmarked,0,,,,1 scope,1,tile,1,60,'
}

run_tests
