# SPDX-License-Identifier: MIT
#
# Writes one engine of a viewer folder into `folder`, until its waves take about `bytes`.
# Eight waves run at once, and each goes round one loop with random stalls.

function write_code(    i, rows) {
	rows = "[\"; loop\",0,0,\"\",1,4096,0,0,0,0]"
	for (i = 1; i <= LINES; i++)
		rows = rows sprintf(",[\"%s\",0,%d,\"loop.hip:%d\",1,%d,0,0,0,0]",
				    text[i % KINDS + 1], i, i, 4096 + 4 * (i - 1))
	print "{\"code\":[" rows "]}" >(folder "/code.json")
}

# Gives its end.
function write_wave(file, time,    i, stall, stalls, row) {
	printf "{\"wave\":{\"begin\":%d,\"cu\":1,\"instructions\":[", time >file
	for (i = 0; i < LINES * TRIPS; i++) {
		stall = stalls[i] = rand() < 0.3 ? 4 * int(rand() * 50) : 0
		row = sprintf("%s[%d,%d,%d,%d,%d]", i ? "," : "", time,
			      category[(i + 1) % KINDS + 1], stall, stall + 4, i % LINES + 1)
		printf "%s", row >file
		bytes -= length(row)
		time += stall + 4
	}
	printf "],\"end\":%d,\"timeline\":[[1,0]", time >file
	for (i = 0; i < LINES * TRIPS; i++) {
		row = stalls[i] ? ",[4," stalls[i] "],[2,4]" : ",[2,4]"
		printf "%s", row >file
		bytes -= length(row)
	}
	print "]}}" >file
	close(file)
	return time
}

BEGIN {
	LINES = 400; TRIPS = 25; SIMDS = 4; AT_ONCE = 8
	KINDS = split("global_load_dword v0, v1, s[0:1]|v_add_f32_e32 v2, v2, v3|" \
		      "s_waitcnt vmcnt(0)|s_add_i32 s2, s2, 1", text, "|")
	split("4 6 9 2", category)
	write_code()
	for (wave = 0; bytes > 0; wave++) {
		place = wave % AT_ONCE
		ends[place] = write_wave(sprintf("%s/se0_sm%d_sl%d_wv%d.json", folder, place % SIMDS,
						 place / SIMDS, wave / AT_ONCE), ends[place] + 4)
	}
}
