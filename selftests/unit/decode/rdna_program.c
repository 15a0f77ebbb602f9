// SPDX-License-Identifier: MIT
#include "unit/support.h"

#include "unit/decode/rdna_program.h"

#define TEXT_START 0x1000
#define SLOTS 16
#define NEVER UINT64_MAX
#define OP_NOT_TAKEN 4

enum line {
	LOOP,
	TRANSCENDENTAL,
	LOAD,
	LDS,
	WAIT,
	LONG,
	MATRIX,
	OPTIONAL,
	SECOND_WAIT,
	SCALAR,
	CALL,
	BRANCH,
	END,
	FUNCTION,
	RETURN,
	LINE_COUNT,
};

#define NO_OP (-1)

static const struct {
	const char *text;
	int op;
	u8 cycles, category;
} lines[LINE_COUNT] = {
	[LOOP] = { "kernel: .Lloop: v_add_f32 v1, v1, v1", NO_OP, 1, CATEGORY_VALU },
	[TRANSCENDENTAL] = { "v_rcp_f32 v1, v1", 11, 4, CATEGORY_VALU },
	[LOAD] = { "global_load_dword v1, v0, s[0:1]", 38, 0, CATEGORY_VMEM },
	[LDS] = { "ds_swizzle_b32 v1, v1", 43, 2, CATEGORY_LDS },
	[WAIT] = { "s_waitcnt vmcnt(0)", NO_OP, 1, CATEGORY_IMMED },
	[LONG] = { "v_mov_b32 v2, v1", 15, 16, CATEGORY_VALU },
	[MATRIX] = { NULL, NO_OP, 1, CATEGORY_VALU },
	[OPTIONAL] = { "s_waitcnt_depctr 0xfffe", NO_OP, 1, CATEGORY_IMMED },
	[SECOND_WAIT] = { "s_nop 0", NO_OP, 1, CATEGORY_IMMED },
	[SCALAR] = { "s_mov_b32 s0, 0", 0, 1, CATEGORY_SALU },
	[CALL] = { "s_swappc_b64 s[2:3], s[4:5]", 5, 1, CATEGORY_SALU },
	[BRANCH] = { "s_cbranch_scc1 .Lloop", 3, 1, CATEGORY_JUMP },
	[END] = { "s_endpgm", NO_OP, 0, CATEGORY_MESSAGE },
	[FUNCTION] = { "v_mul_f32 v1, v1, v1", NO_OP, 1, CATEGORY_VALU },
	[RETURN] = { "s_setpc_b64 s[2:3]", 5, 1, CATEGORY_SALU },
};

/* The filler is an instruction that leaves no token. */
static const struct dialect {
	const char *matrix, *filler;
	u8 load_cycles;
} gfx10 = { "v_fma_f32 v1, v1, v1, v1", NULL, 3 },
  gfx11 = { "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]", "s_delay_alu 0", 4 },
  gfx12 = { "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7]", "s_delay_alu 0", 4 };

struct wave {
	bool alive;
	u32 index;
	enum line line;
	u64 stalled, done, latest_end, wait_end, free_at;
	u32 owed_pcs;
	enum line pcs[2];
};

struct generator {
	struct random_run *run;
	const struct dialect *dialect;
	u64 random, clock;
	u64 last_held; /* the latest issue of a row that must wait for a PC token */
	u64 vaddrs[LINE_COUNT];
	struct wave waves[SLOTS];
};

#define say(generator, format, ...)                                                             \
	buffer_printf(&(generator)->run->text, "@%" PRIu64 " " format "\n", (generator)->clock, \
		      __VA_ARGS__)

static bool chance(struct generator *generator, u32 one_in)
{
	return !random_below(&generator->random, one_in);
}

static void write_code(struct generator *generator)
{
	struct buffer *text = &generator->run->text;
	u64 vaddr = TEXT_START;

	buffer_printf(text, "code {\n");
	for (enum line line = 0; line < LINE_COUNT; line++) {
		bool is_new = generator->dialect == &gfx12;

		generator->vaddrs[line] = vaddr;
		buffer_printf(text, "%s\n", lines[line].text ?: generator->dialect->matrix);
		vaddr += line == LOAD ? (is_new ? 12 : 8) : line == LDS || line == MATRIX ? 8 : 4;
		if (generator->dialect->filler && line != CALL && chance(generator, 3)) {
			buffer_printf(text, "%s\n", generator->dialect->filler);
			vaddr += 4;
		}
	}
	buffer_printf(text, "}\nstream d1_se0\ndispatch kernel\n");
}

static void expect_row(struct generator *generator, struct wave *wave, u64 time, u64 stall,
		       u64 duration, u8 category)
{
	*vec_push(&generator->run->expected.rows) = (struct decoded_row){
		.row = { .time = time,
			 .stall = (u32)stall,
			 .duration = (u32)duration,
			 .idle = (u32)(time - min(time, wave->latest_end)),
			 .category = category },
		.site.address.vaddr = generator->vaddrs[wave->line],
		.wave = wave->index,
	};
	wave->done = time + duration;
	wave->latest_end = max(wave->latest_end, wave->done);
	wave->stalled = NEVER;
}

static void send_pc(struct generator *generator, u32 slot)
{
	struct wave *wave = &generator->waves[slot];

	say(generator, "pc slot=%u pc=kernel+%" PRIu64, slot,
	    generator->vaddrs[wave->pcs[0]] - TEXT_START);
	wave->pcs[0] = wave->pcs[1];
	wave->owed_pcs--;
}

static void start_wave(struct generator *generator, u32 slot)
{
	struct decoded *expected = &generator->run->expected;

	generator->waves[slot] = (struct wave){ .alive = true,
						.index = expected->waves.count,
						.stalled = NEVER,
						.done = NEVER,
						.latest_end = generator->clock };
	*vec_push(&expected->waves) = (struct trace_wave){ .begin = generator->clock,
							   .slot = (u8)slot };
	say(generator, "start slot=%u", slot);
}

static void end_wave(struct generator *generator, u32 slot)
{
	struct wave *wave = &generator->waves[slot];

	if (wave->done < generator->clock)
		expect_row(generator, wave, wave->done, 0, generator->clock - wave->done,
			   CATEGORY_MESSAGE);
	generator->run->expected.waves.items[wave->index].end = generator->clock;
	wave->alive = false;
	say(generator, "end slot=%u", slot);
	while (wave->owed_pcs)
		send_pc(generator, slot);
}

static void issue(struct generator *generator, u32 slot, bool may_loop)
{
	struct wave *wave = &generator->waves[slot];
	enum line line = wave->line, next = line + 1;
	u32 cycles = lines[line].cycles ?: generator->dialect->load_cycles;
	u8 category = lines[line].category;
	u64 time = min(category == CATEGORY_IMMED ? wave->done : wave->stalled, generator->clock);
	int op = lines[line].op;

	if (line == BRANCH && may_loop && !chance(generator, 4)) {
		next = LOOP;
	} else if (line == BRANCH) {
		op = OP_NOT_TAKEN;
		category = CATEGORY_NEXT;
	} else if (line == CALL || line == RETURN) {
		next = line == CALL ? FUNCTION : BRANCH;
		wave->pcs[wave->owed_pcs++] = next;
	}

	if (op != NO_OP)
		say(generator, "inst slot=%u op=%d wave64=%d", slot, op, chance(generator, 2));
	else if (category == CATEGORY_VALU)
		say(generator, "valu slot=%u wave64=%d", slot, chance(generator, 2));
	else if (chance(generator, 4))
		say(generator, "immed_mask mask=%u", BIT(slot));
	else
		say(generator, "immed slot=%u", slot);
	expect_row(generator, wave, time, generator->clock - time, generator->clock - time + cycles,
		   category);

	if (category == CATEGORY_IMMED)
		wave->wait_end = wave->done;

	/* gfx12 has the same instruction as s_wait_alu, which never has a token. */
	if (next == OPTIONAL && (generator->dialect == &gfx12 || chance(generator, 2)))
		next++;
	wave->line = next;
}

static void move_wave(struct generator *generator, u32 slot, bool may_go_on)
{
	struct wave *wave = &generator->waves[slot];
	u64 ready_time = generator->clock - (generator->dialect != &gfx12);

	if (generator->clock < wave->free_at)
		return;
	if (!wave->alive) {
		if (may_go_on)
			start_wave(generator, slot);
	} else if (wave->owed_pcs &&
		   (wave->line == MATRIX || wave->line == CALL || chance(generator, 3))) {
		send_pc(generator, slot);
	} else if (wave->line == END) {
		end_wave(generator, slot);
	} else if (chance(generator, 5)) {
		say(generator, "ready mask=%u", BIT(slot));
		wave->stalled = max(ready_time, wave->wait_end);
		return;
	} else if (wave->line == MATRIX && generator->last_held == generator->clock) {
		/* The rows would no longer show which of the two came first. */
		return;
	} else {
		if (wave->owed_pcs)
			generator->last_held = generator->clock;
		issue(generator, slot, may_go_on);
	}
	wave->free_at = generator->clock + 1;
}

static void add_noise(struct generator *generator)
{
	static const char *const noise[] = {
		"pad",	      "alu_exec",	"mem_exec", "alu_exec unit=3", "pad",
		"util",	      "alloc",		"event",    "status stall=1",  "data value=7",
		"inst op=20", "reg reg=0x1234",
	};
	u32 choice = random_below(&generator->random, chance(generator, 4) ? ARRAY_SIZE(noise) : 5);

	if (strcmp(noise[choice], "pad"))
		say(generator, "%s", noise[choice]);
	else
		buffer_printf(&generator->run->text, "pad\n");
}

static bool any_alive(const struct generator *generator)
{
	for (u32 slot = 0; slot < SLOTS; slot++) {
		if (generator->waves[slot].alive)
			return true;
	}
	return false;
}

void make_random_run(struct random_run *run, const struct target *target, u64 seed, u32 tokens)
{
	struct generator generator = { .run = run, .random = seed, .clock = 1 };
	u32 slots = 1 + random_below(&generator.random, SLOTS);

	*run = (struct random_run){ 0 };
	generator.dialect = target->generation >= GFX12	  ? &gfx12
			    : target->generation >= GFX11 ? &gfx11
							  : &gfx10;
	buffer_printf(&run->text, "target %s\n", target->name);
	write_code(&generator);

	for (u32 step = 0; step < tokens || any_alive(&generator); step++) {
		generator.clock += random_below(&generator.random,
						chance(&generator, 30) ? 300 : 3);
		while (chance(&generator, 2))
			add_noise(&generator);
		move_wave(&generator, random_below(&generator.random, slots), step < tokens);
	}
}

void random_run_free(struct random_run *run)
{
	buffer_free(&run->text);
	decoded_free(&run->expected);
}
