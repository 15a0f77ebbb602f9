// SPDX-License-Identifier: MIT
/*
 * How ISSUE and INST tokens time an instruction: the hot path of the gfx9 decoder. Each rule is
 * written once and compiled twice. Without @careful, what a plain wave cannot need drops out.
 */
#include "decode/gfx9/scan.h"
#include "decode/gfx9/wave.h"

#define PHASES 4

struct op_timing {
	u8 category;
	bool is_plain;	/* it needs nothing but timing */
	u8 lag[PHASES]; /* cycles by which its INST is late */
} __attribute__((aligned(8)));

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

/* Makes the head of a plain wave ready for release, unless that takes the careful way. */
static __always_inline bool finish_plainly(struct gfx9_wave *wave, struct gfx9_record *head)
{
	if (unlikely(head->end - wave->latest > UINT32_MAX - GFX9_STEP))
		return false;
	if (likely(head->plain & BIT(head->category)))
		return true;
	if (head->plain != GFX9_PLAIN_ONCE_WIDENED || head->category != CATEGORY_VALU ||
	    gfx9_before(wave, head)->end != wave->latest)
		return false;
	gfx9_widen(head, wave->latest, head->next->start);
	return true;
}

/* The wave's oldest open record has closed, so the one before it is final. */
static __always_inline void advance(struct gfx9_unit *unit, struct gfx9_wave *wave,
				    struct gfx9_record *previous, bool careful)
{
	struct gfx9_record *record = wave->open;
	u64 time, end, latest = wave->latest;

	wave->open = record->next;
	if (careful || !finish_plainly(wave, previous)) {
		gfx9_release(unit, wave);
		return;
	}
	time = previous->start;
	end = previous->end;
	wave->head = record;
	wave->latest = end;
	*lane_append(unit->decoder, wave->lane) = (struct trace_insn){
		.time = time,
		.stall = (u32)(previous->issue - time),
		.duration = (u32)(end - time),
		.idle = (u32)(time - latest),
		.site = previous->site,
		.track = wave->track,
		.category = previous->category,
	};
}

/* Opens a record of the instruction that comes next in the code. */
static __always_inline struct gfx9_record *append(struct gfx9_unit *unit, struct gfx9_wave *wave,
						  u64 now, u8 category)
{
	struct gfx9_record *record = wave->tail;
	const struct site_link *link;

	if (unlikely(record->next == wave->head))
		gfx9_release_oldest(unit, wave);
	link = &unit->decoder->sites.links.items[wave->next_site];
	wave->tail = record->next;
	record->end = now + GFX9_STEP;
	record->issue = now;
	record->site = wave->next_site;
	record->plain = (u16)link->note;
	record->category = category;
	record->exit = GFX9_EXIT_BY_CODE;

	if (likely(link->note))
		wave->next_site = link->exits[EXIT_NEXT];
	else
		gfx9_walk(unit, wave, record, record->site);
	return record;
}

static __always_inline void note_stall(struct gfx9_wave *wave, u64 now, bool careful)
{
	if (!careful || wave->stall != now)
		wave->earlier_stall = wave->stall;
	wave->stall = now;
}

static __always_inline void open_record(struct gfx9_wave *wave, struct gfx9_record *record, u64 now,
					bool careful)
{
	/* A stall that begins in this very step is the next instruction's. */
	bool too_late = careful && wave->stall == now;
	u64 *stall = too_late ? &wave->earlier_stall : &wave->stall;

	record->start = min(*stall, now);
	*stall = GFX9_NEVER;
}

/* A wait lasts from the end of what came before it, and all of it counts as stall. */
static void close_immediate(struct gfx9_unit *unit, struct gfx9_wave *wave,
			    struct gfx9_record *record, u64 now)
{
	struct gfx9_record *previous = gfx9_before(wave, record);
	bool follows = record != wave->head && previous->category != CATEGORY_OPEN;

	record->start = now;
	record->issue = record->end;
	if (follows) {
		gfx9_clip(previous, now);
		record->start = min(previous->end, now);
	}
	if (unlikely(unit->wants_states)) {
		bool arrived = follows && previous->category == CATEGORY_MESSAGE;

		gfx9_wave_enter(unit, wave, STATE_WAITING, (arrived ? previous : record)->start);
		gfx9_wave_enter(unit, wave, STATE_EXECUTING, record->end);
	}
	if (wave->open == record)
		advance(unit, wave, previous, !wave->is_plain);
	else
		wave->is_plain = false;
}

static __always_inline void take_codes(struct gfx9_unit *unit, struct gfx9_simd *simd, u32 codes,
				       u64 time, bool careful)
{
	bool shares_step = careful && simd->last == time;
	bool wants_states = careful && unit->wants_states;

	simd->last = time;
	while (codes) {
		u32 shift = (u32)__builtin_ctz(codes) / GFX9_CODE_BITS * GFX9_CODE_BITS;
		struct gfx9_wave *wave = &simd->waves[shift / GFX9_CODE_BITS];
		u32 code = codes >> shift & GFX9_CODE_MASK;

		codes ^= code << shift;
		if (shares_step)
			wave->is_plain = false;
		if (likely(code == GFX9_CODE_ISSUED))
			open_record(wave, append(unit, wave, time, CATEGORY_OPEN), time, careful);
		else if (code == GFX9_CODE_STALLED)
			note_stall(wave, time, careful);
		else
			close_immediate(unit, wave, append(unit, wave, time, CATEGORY_IMMED), time);
		if (wants_states && code != GFX9_CODE_IMMEDIATE)
			gfx9_wave_enter(unit, wave,
					code == GFX9_CODE_ISSUED ? STATE_EXECUTING : STATE_STALLED,
					time);
	}
}

/* Waves that the trace did not see start join it here. Suspended ones are not followed. */
static __attribute__((noinline)) void take_codes_carefully(struct gfx9_unit *unit,
							   struct gfx9_simd *simd, u32 codes,
							   u64 time)
{
	for (u32 slot = 0; slot < GFX9_SLOTS; slot++) {
		u32 mask = GFX9_CODE_MASK << slot * GFX9_CODE_BITS;

		if ((codes & mask) && simd->waves[slot].life == GFX9_ABSENT)
			gfx9_adopt_wave(unit, (u32)(simd->waves - unit->waves) + slot, time);
		if (!gfx9_is_running(&simd->waves[slot]))
			codes &= ~mask;
	}
	take_codes(unit, simd, codes, time, true);
}

static __attribute__((noinline)) void take_any_codes(struct gfx9_unit *unit, struct gfx9_simd *simd,
						     u32 codes, u64 time)
{
	if (unlikely((codes & simd->careful) || simd->last == time))
		take_codes_carefully(unit, simd, codes, time);
	else
		take_codes(unit, simd, codes, time, false);
}

/* Four ISSUEs in five say only that one wave issued. */
static __always_inline void take_issue(struct gfx9_unit *unit, u32 token, u64 time)
{
	struct gfx9_simd *simd = &unit->simds[gfx9_field(GFX9_ISSUE_SIMD, token)];
	u32 codes = gfx9_field(GFX9_ISSUE_CODES, token);
	struct gfx9_wave *wave;

	if (unlikely((codes & (codes - 1)) || !(codes & GFX9_CODES_ISSUING & ~simd->careful) ||
		     simd->last == time)) {
		take_any_codes(unit, simd, codes, time);
		return;
	}
	wave = &simd->waves[(u32)__builtin_ctz(codes) / GFX9_CODE_BITS];
	simd->last = time;
	open_record(wave, append(unit, wave, time, CATEGORY_OPEN), time, false);
}

/* Times the oldest open record, whose INST came at @time. These are the rules of AMD's decoder. */
static __always_inline void close_record(struct gfx9_unit *unit, struct gfx9_wave *wave,
					 struct gfx9_record *previous, const struct op_timing *op,
					 u64 time, bool careful)
{
	struct gfx9_record *record = wave->open;
	u32 simd = wave->track / GFX9_TRACKS_PER_SIMD;
	u64 issue = record->issue, lag;

	record->category = op->category;
	if (unlikely(issue < previous->end)) {
		unit->phase += record->next == wave->tail;
		gfx9_clip(previous, issue);
	}

	lag = op->lag[(unit->phase + simd) % PHASES];
	if (unlikely(issue + lag < time))
		record->end = time - lag + GFX9_STEP;

	/* A stall counts only from the end of the instruction before. */
	if (careful && record->start == issue)
		return;
	record->start = max(record->start, previous->end);
	if (careful) {
		record->issue = max(issue, record->start);
		record->end = max(record->end, record->start + GFX9_STEP);
	}
}

static void close_carefully(struct gfx9_unit *unit, struct gfx9_wave *wave, enum gfx9_op op,
			    u64 time)
{
	struct gfx9_record *record = wave->open, *previous = gfx9_before(wave, record);
	u64 issue = record->issue;

	close_record(unit, wave, previous, &ops[op], time, true);
	if (op == GFX9_OP_MESSAGE) {
		wave->message_stall = record->start;
		record->start = issue;
		record->issue = issue;
		record->end = issue + GFX9_STEP;
	} else if (op == GFX9_OP_PC && record->exit == GFX9_EXIT_BY_CODE) {
		record->exit = GFX9_EXIT_AWAITED;
		wave->is_plain = false;
	}
	if (op == GFX9_OP_JUMP || op == GFX9_OP_PC)
		gfx9_walk(unit, wave, record->next, gfx9_site_after(unit, record));
	advance(unit, wave, previous, !wave->is_plain);
}

static __attribute__((noinline)) bool take_inst_carefully(struct gfx9_unit *unit, u32 token,
							  u64 time)
{
	struct gfx9_wave *wave = &unit->waves[gfx9_field(GFX9_INST_TRACK, token)];
	enum gfx9_op op = gfx9_field(GFX9_INST_OP, token);

	if (gfx9_field(GFX9_INST_SLOT, token) >= GFX9_SLOTS)
		return false;
	if (wave->life == GFX9_RETURNING && op == GFX9_OP_PC)
		gfx9_wave_resume(unit, wave, time);
	else if (op == GFX9_OP_TRAP)
		gfx9_wave_suspend(unit, wave, time, GFX9_RETURNING);
	else if (wave->open == wave->tail || op == GFX9_OP_GRANT_COLOUR ||
		 op == GFX9_OP_GRANT_POSITION)
		return true;
	else if (ops[op].category == CATEGORY_NONE && !ops[op].is_plain)
		gfx9_wave_discard_issue(unit, wave);
	else
		close_carefully(unit, wave, op, time);
	return true;
}

static __always_inline bool take_inst(struct gfx9_unit *unit, u32 token, u64 time)
{
	const struct op_timing *op = opaque(&ops[gfx9_field(GFX9_INST_OP, token)]);
	struct gfx9_wave *wave = opaque(&unit->waves[gfx9_field(GFX9_INST_TRACK, token)]);
	struct gfx9_record *previous = wave->head;

	if (unlikely(!op->is_plain || !wave->is_plain || wave->open == wave->tail))
		return take_inst_carefully(unit, token, time);
	close_record(unit, wave, previous, op, time, false);
	advance(unit, wave, previous, false);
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

#ifdef VECTOR_TARGET
VECTOR_TARGET size_t gfx9_run(struct gfx9_unit *unit, const u8 *bytes, struct gfx9_clock *clock)
{
	struct gfx9_block block;
	u64 start = clock->now;

	gfx9_scan(bytes, &block);
	if (unit->decoder->wanted & TRACE_SKIM)
		block.tokens = 0;
	for (u64 tokens = block.tokens, issues = block.issues; tokens; tokens &= tokens - 1) {
		u32 word = (u32)__builtin_ctzll(tokens);
		u32 token = get_le32(bytes + word * GFX9_WORD);
		u64 time = start + block.cycles[word];

		unit->token = bytes + word * GFX9_WORD;
		/* The mask needs no load, so a wrong guess here is found out sooner. */
		if (tokens & -tokens & issues) {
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
#endif
