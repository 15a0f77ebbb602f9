// SPDX-License-Identifier: MIT
/* How ISSUE and INST tokens time an instruction: the hot path of the gfx9 decoder. */
#include "decode/gfx9_scan.h"
#include "decode/gfx9_wave.h"

#define PHASES 4

struct op_timing {
	u8 category;
	bool is_plain;	/* it needs nothing but timing */
	u8 lag[PHASES]; /* cycles by which its INST is late */
};

/* An op that is left out, such as a replay, takes back its issue. */
static const struct op_timing ops[GFX9_OP_COUNT] = {
	[GFX9_OP_SMEM_READ] = { CATEGORY_SMEM, true, { 4, 4, 4, 8 } },
	[GFX9_OP_SMEM_WRITE] = { CATEGORY_SMEM, true, { 4, 4, 4, 8 } },
	[GFX9_OP_SALU_32] = { CATEGORY_SALU, true, { 4, 4, 4, 8 } },
	[GFX9_OP_SALU_64] = { CATEGORY_SALU, true, { 4, 4, 4, 8 } },
	[GFX9_OP_VALU_32] = { CATEGORY_VALU, true, { 0, 0, 4, 4 } },
	[GFX9_OP_VALU_64] = { CATEGORY_VALU, true, { 0, 0, 4, 4 } },
	[GFX9_OP_MATRIX] = { CATEGORY_VALU, true, { 0, 0, 4, 4 } },
	[GFX9_OP_LDS] = { CATEGORY_LDS, true, { 0, 0, 0, 4 } },
	[GFX9_OP_NEXT] = { CATEGORY_NEXT, true, { 0, 0, 0, 4 } },
	[GFX9_OP_JUMP] = { CATEGORY_JUMP, false, { 0, 0, 0, 4 } },
	[GFX9_OP_VMEM_READ] = { CATEGORY_VMEM, true, { 0 } },
	[GFX9_OP_VMEM_WRITE] = { CATEGORY_VMEM, true, { 0 } },
	[GFX9_OP_FLAT_READ] = { CATEGORY_FLAT, true, { 0 } },
	[GFX9_OP_FLAT_WRITE] = { CATEGORY_FLAT, true, { 0 } },
	[GFX9_OP_PC] = { CATEGORY_SALU, false, { 0 } },
	[GFX9_OP_MESSAGE] = { CATEGORY_MESSAGE, false, { 0 } },
	[GFX9_OP_EXPORT_GDS] = { CATEGORY_NONE, true, { 0 } },
	[GFX9_OP_EXPORT] = { CATEGORY_NONE, true, { 0 } },
};

/* Good from one step before the present. */
static __always_inline struct gfx9_moment moment_at(const struct gfx9_simd *simd, u64 time)
{
	u64 after = max(time, simd->busy_until) - simd->busy_until;
	u64 before = simd->busy_since - min(time, simd->busy_since);

	return (struct gfx9_moment){ time, simd->quiet + after - before };
}

/* The wave's oldest open record has closed, so the one before it is final. */
static __always_inline void advance(struct gfx9_unit *unit, struct gfx9_wave *wave,
				    const struct gfx9_record *previous)
{
	wave->open++;
	if (likely(!wave->unusual && (previous->plain & BIT(previous->category)))) {
		wave->head++;
		gfx9_add_row(unit, wave, previous);
	} else {
		gfx9_release(unit, wave);
	}
}

static void use_matrix_pipe(struct gfx9_simd *simd, struct gfx9_record *record, u32 cycles)
{
	simd->matrix_until = max(simd->matrix_until, record->issue) + cycles;
	simd->busy_until = max(simd->busy_until, simd->matrix_until);
	record->own = 0;
}

/* The code is followed at the issue, not at the INST, so that the matrix pipe is never behind. */
static __always_inline struct gfx9_record *append(struct gfx9_unit *unit, struct gfx9_simd *simd,
						  struct gfx9_wave *wave, struct gfx9_moment now,
						  u8 own, u8 category)
{
	struct gfx9_record *record;
	const struct site_link *link;

	if (unlikely(wave->tail - wave->head == GFX9_RING - 1))
		gfx9_release_oldest(unit, wave);
	link = &unit->decoder->sites.links.items[wave->next_site];
	record = gfx9_record(wave, wave->tail++);
	record->end = now;
	record->issue = now.time;
	record->site = wave->next_site;
	record->plain = (u16)link->note;
	record->category = category;
	record->exit = GFX9_EXIT_BY_CODE;
	record->own = own;
	simd->last_issued = record;

	if (link->matrix_cycles)
		use_matrix_pipe(simd, record, link->matrix_cycles);
	wave->next_site = link->exits[EXIT_NEXT];
	if (unlikely(!record->plain || wave->next_site == NO_INDEX))
		gfx9_walk(unit, wave, wave->tail - 1, record->site);
	return record;
}

static __always_inline void note_stall(struct gfx9_wave *wave, struct gfx9_moment now)
{
	if (wave->stall.time != now.time)
		wave->earlier_stall = wave->stall;
	wave->stall = now;
}

static __always_inline void open_record(struct gfx9_wave *wave, struct gfx9_record *record,
					struct gfx9_moment now)
{
	/* A stall that begins in this very step is the next instruction's. */
	struct gfx9_moment *stall = &wave->stall;

	if (unlikely(stall->time == now.time))
		stall = &wave->earlier_stall;
	record->start.time = min(stall->time, now.time);
	record->start.quiet = min(stall->quiet, now.quiet);
	*stall = (struct gfx9_moment){ GFX9_NEVER, GFX9_NEVER };
}

/* A wait lasts from the end of what came before it, and all of it counts as stall. */
static void close_immediate(struct gfx9_unit *unit, struct gfx9_wave *wave,
			    struct gfx9_record *record, struct gfx9_moment now)
{
	u32 number = wave->tail - 1;
	struct gfx9_record *previous = gfx9_record(wave, number - 1);
	bool follows = number != wave->head && previous->category != CATEGORY_OPEN;

	record->start = now;
	if (follows) {
		gfx9_clip(previous, now);
		record->start.time = min(previous->end.time, now.time);
		record->start.quiet = previous->end.quiet;
	}
	record->issue = record->end.time = now.time + GFX9_STEP;
	if (unlikely(unit->wants_states)) {
		bool arrived = follows && previous->category == CATEGORY_MESSAGE;

		gfx9_wave_enter(unit, wave, STATE_WAITING,
				(arrived ? previous : record)->start.time);
		gfx9_wave_enter(unit, wave, STATE_EXECUTING, record->end.time);
	}
	if (wave->open == number)
		advance(unit, wave, previous);
	else
		wave->unusual = true;
}

/* Waves that the trace did not see start join it here. Suspended ones are not followed. */
static __cold u32 admit(struct gfx9_unit *unit, u32 simd, u32 codes, u64 time)
{
	for (u32 slot = 0; slot < GFX9_SLOTS; slot++) {
		u32 track = simd * GFX9_TRACKS_PER_SIMD + slot;

		if ((codes >> slot * GFX9_CODE_BITS & GFX9_CODE_MASK) &&
		    unit->waves[track].life == GFX9_ABSENT)
			gfx9_adopt_wave(unit, track, time);
	}
	return codes & unit->simds[simd].running;
}

/* The present step is not quiet after all. */
static __always_inline void settle(struct gfx9_simd *simd, struct gfx9_wave *waves)
{
	for (; simd->unsettled; simd->unsettled &= simd->unsettled - 1) {
		struct gfx9_wave *wave = &waves[__builtin_ctz(simd->unsettled)];
		struct gfx9_record *record = gfx9_record(wave, wave->open - 1);

		record->end.quiet = min(record->end.quiet, simd->quiet);
	}
}

/* Marks a step in which the waves of @issuing issue. Gives the cycles that one has to itself. */
static __always_inline u8 occupy(struct gfx9_simd *simd, struct gfx9_wave *waves, u32 issuing,
				 struct gfx9_moment now)
{
	bool alone = !(issuing & (issuing - 1)) & (simd->busy_until <= now.time);

	if (unlikely(simd->last_issue == now.time))
		simd->last_issued->own = 0;
	simd->last_issue = now.time;
	simd->busy_since = now.time > simd->busy_until ? now.time : simd->busy_since;
	simd->busy_until = max(simd->busy_until, now.time + GFX9_STEP);
	simd->quiet = now.quiet;
	settle(simd, waves);
	return alone * GFX9_STEP;
}

static __always_inline void take_issue(struct gfx9_unit *unit, u32 token, u64 time)
{
	u32 number = FIELD_GET(GFX9_ISSUE_SIMD, token), codes = FIELD_GET(GFX9_ISSUE_CODES, token);
	struct gfx9_wave *waves = &unit->waves[number * GFX9_TRACKS_PER_SIMD];
	struct gfx9_simd *simd = &unit->simds[number];
	struct gfx9_moment now = { time,
				   simd->quiet + max(time, simd->busy_until) - simd->busy_until };
	u8 own = 0;

	if (unlikely(codes & ~simd->running))
		codes = admit(unit, number, codes, time);
	if (codes & GFX9_CODES_ISSUING)
		own = occupy(simd, waves, codes & GFX9_CODES_ISSUING, now);

	while (codes) {
		u32 slot = (u32)__builtin_ctz(codes) / GFX9_CODE_BITS;
		u32 code = codes >> slot * GFX9_CODE_BITS & GFX9_CODE_MASK;
		struct gfx9_wave *wave = &waves[slot];

		codes ^= code << slot * GFX9_CODE_BITS;
		if (likely(code == GFX9_CODE_ISSUED)) {
			open_record(wave, append(unit, simd, wave, now, own, CATEGORY_OPEN), now);
			if (unlikely(unit->wants_states))
				gfx9_wave_enter(unit, wave, STATE_EXECUTING, time);
		} else if (code == GFX9_CODE_STALLED) {
			note_stall(wave, now);
			if (unlikely(unit->wants_states))
				gfx9_wave_enter(unit, wave, STATE_STALLED, time);
		} else {
			close_immediate(unit, wave,
					append(unit, simd, wave, now, own, CATEGORY_IMMED), now);
		}
	}
}

/* Times the oldest open record, whose INST came at @time. These are the rules of AMD's decoder. */
static __always_inline void close_record(struct gfx9_unit *unit, struct gfx9_wave *wave, u32 track,
					 const struct op_timing *op, u64 time)
{
	struct gfx9_record *record = gfx9_record(wave, wave->open);
	struct gfx9_record *previous = gfx9_record(wave, wave->open - 1);
	struct gfx9_simd *simd = &unit->simds[track / GFX9_TRACKS_PER_SIMD];
	struct gfx9_moment issue = record->end;
	u64 lag, end;

	unit->phase += (wave->open + 1 == wave->tail) & (issue.time < previous->end.time);
	gfx9_clip(previous, issue);
	lag = op->lag[(unit->phase + track / GFX9_TRACKS_PER_SIMD) % PHASES];
	end = max(issue.time + lag, time) - lag + GFX9_STEP;
	record->end = moment_at(simd, end);
	record->category = op->category;
	simd->unsettled |= (u32)(end > max(time, simd->busy_until)) << track % GFX9_TRACKS_PER_SIMD;

	/* A stall counts only from the end of the instruction before. */
	if (record->start.time < issue.time) {
		record->start.time = max(record->start.time, previous->end.time);
		record->start.quiet = max(record->start.quiet, previous->end.quiet);
		record->issue = max(issue.time, record->start.time);
		record->end.time = max(end, record->start.time + GFX9_STEP);
	}
}

static void close_unusual(struct gfx9_unit *unit, struct gfx9_wave *wave, enum gfx9_op op, u64 time)
{
	struct gfx9_record *record = gfx9_record(wave, wave->open);
	struct gfx9_moment issue = record->end;

	close_record(unit, wave, wave->track, &ops[op], time);
	if (op == GFX9_OP_MESSAGE) {
		wave->message_stall = record->start;
		record->start = issue;
		record->issue = issue.time;
		record->end = (struct gfx9_moment){ issue.time + GFX9_STEP, issue.quiet };
	} else if (op == GFX9_OP_PC && record->exit == GFX9_EXIT_BY_CODE) {
		record->exit = GFX9_EXIT_AWAITED;
		wave->unusual = true;
	}
	gfx9_walk(unit, wave, wave->open + 1, gfx9_site_after(unit, record));
	advance(unit, wave, gfx9_record(wave, wave->open - 1));
}

static bool take_unusual_inst(struct gfx9_unit *unit, u32 token, u64 time)
{
	struct gfx9_wave *wave = &unit->waves[FIELD_GET(GFX9_INST_TRACK, token)];
	enum gfx9_op op = FIELD_GET(GFX9_INST_OP, token);

	if (FIELD_GET(GFX9_INST_SLOT, token) >= GFX9_SLOTS)
		return false;
	if (wave->life == GFX9_RETURNING && op == GFX9_OP_PC)
		gfx9_wave_resume(unit, wave, time);
	else if (op == GFX9_OP_TRAP)
		gfx9_wave_suspend(unit, wave, time, GFX9_RETURNING);
	else if (wave->open == wave->tail || op == GFX9_OP_GRANT_COLOUR ||
		 op == GFX9_OP_GRANT_POSITION)
		return true;
	else if (ops[op].category == CATEGORY_NONE)
		gfx9_wave_discard_issue(unit, wave);
	else
		close_unusual(unit, wave, op, time);
	return true;
}

static __always_inline bool take_inst(struct gfx9_unit *unit, u32 token, u64 time)
{
	const struct op_timing *op = &ops[FIELD_GET(GFX9_INST_OP, token)];
	u32 track = FIELD_GET(GFX9_INST_TRACK, token);
	struct gfx9_wave *wave = &unit->waves[track];
	const struct gfx9_record *previous = gfx9_record(wave, wave->open - 1);

	if (unlikely(!op->is_plain || wave->open == wave->tail))
		return take_unusual_inst(unit, token, time);
	close_record(unit, wave, track, op, time);
	advance(unit, wave, previous);
	return true;
}

void gfx9_issue(struct gfx9_unit *unit, u32 token, u64 time)
{
	take_issue(unit, token, time);
}

bool gfx9_inst(struct gfx9_unit *unit, u32 token, u64 time)
{
	return take_inst(unit, token, time);
}

size_t gfx9_run(struct gfx9_unit *unit, const u8 *bytes, struct gfx9_clock *clock)
{
	struct gfx9_block block;
	u64 start = clock->now;

	gfx9_scan(bytes, &block);
	for (u64 tokens = block.tokens; tokens; tokens &= tokens - 1) {
		u32 word = (u32)__builtin_ctzll(tokens);
		u32 token = get_le32(bytes + word * GFX9_WORD);
		u64 time = start + block.cycles[word];

		unit->token = bytes + word * GFX9_WORD;
		if (FIELD_GET(GFX9_TYPE, token) == GFX9_ISSUE) {
			take_issue(unit, token, time);
		} else if (unlikely(!take_inst(unit, token, time))) {
			block.words = word;
			break;
		}
	}
	if (block.words)
		clock->now = start + block.cycles[block.words - 1];
	return block.words * GFX9_WORD;
}
