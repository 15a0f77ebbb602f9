// SPDX-License-Identifier: MIT
#include "unit/decode/gfx9_program.h"

#include "unit/support.h"

#define SIMDS 4
#define SLOTS 6
#define STEPS 12000
#define IMMEDIATE (-1)

void make_random_gfx9_run(struct buffer *text, u64 seed)
{
	static const struct {
		const char *text;
		int op;
	} program[] = {
		{ "v_add_f32 v0, v0, v0", 5 },
		{ "global_load_dword v1, v0, s[0:1]", 14 },
		{ "ds_read_b32 v2, v0", 6 },
		{ "v_mfma_f32_4x4x4_16b_f16 a[0:3], v[0:1], v[2:3], a[0:3]", 28 },
		{ "s_waitcnt vmcnt(0)", IMMEDIATE },
		{ "s_barrier", 15 },
		{ "", IMMEDIATE },
		{ "s_branch kernel", 12 },
	};
	u32 lines[SIMDS][SLOTS] = { 0 }; /* the next of each wave, plus 1 */
	u64 random = seed;

	buffer_printf(text, "target gfx942\ncode {\nkernel:\n");
	for (size_t i = 0; i < ARRAY_SIZE(program); i++)
		buffer_printf(text, "%s\n", program[i].text);
	buffer_printf(text, "}\nstream d1_se0\ndispatch kernel\ndispatch kernel pipe=1\n");
	for (u32 step = 0; step < STEPS; step++) {
		u32 simd = random_below(&random, SIMDS), slot = random_below(&random, SLOTS);
		u32 *line = &lines[simd][slot];
		int op = *line ? program[*line - 1].op : 0;

		buffer_printf(text, "+%u ",
			      random_below(&random, 500) ? 4 * random_below(&random, 2) + 4
							 : 20000);
		if (!*line || !random_below(&random, 100)) {
			buffer_printf(text, "%s simd=%u slot=%u%s\n", *line ? "end" : "start", simd,
				      slot, !*line && !slot ? " pipe=1" : "");
			*line = !*line;
			continue;
		}
		buffer_printf(text, "issue simd=%u slot%u=%u\n", simd, slot,
			      op == IMMEDIATE ? 3 : 2);
		if (op != IMMEDIATE)
			buffer_printf(text, "inst simd=%u slot=%u op=%d\n", simd, slot, op);
		*line = *line % ARRAY_SIZE(program) + 1;
	}
}
