// SPDX-License-Identifier: MIT
/* The life of a traced gfx9 wave: its begin and end, calls, traps, context switches and states. */
#include "decode/gfx9_wave.h"

/* AMD's decoder starts from this estimate. */
#define FIRST_PHASE 3

void gfx9_unit_start(struct gfx9_unit *unit, struct trace_decoder *decoder)
{
	unit->decoder = decoder;
	unit->unresolved = 0;
	unit->phase = FIRST_PHASE;
	unit->wants_states = decoder_wants(decoder, TRACE_STATE);
	for (u32 simd = 0; simd < GFX9_SIMDS; simd++)
		unit->simds[simd] = (struct gfx9_simd){ .last_issue = GFX9_NEVER };
	for (u32 track = 0; track < TRACE_TRACKS; track++)
		memset(&unit->waves[track], 0, offsetof(struct gfx9_wave, ring));
}

static struct gfx9_simd *simd_of(struct gfx9_unit *unit, const struct gfx9_wave *wave)
{
	return &unit->simds[wave->track / GFX9_TRACKS_PER_SIMD];
}

static void set_life(struct gfx9_unit *unit, struct gfx9_wave *wave, enum gfx9_life life)
{
	u32 code = GFX9_CODE_MASK << wave->track % GFX9_TRACKS_PER_SIMD * GFX9_CODE_BITS;
	struct gfx9_simd *simd = simd_of(unit, wave);

	wave->life = life;
	simd->running = life == GFX9_RUNNING ? simd->running | code : simd->running & ~code;
}

static void forget_stall(struct gfx9_wave *wave)
{
	wave->stall = wave->earlier_stall = (struct gfx9_moment){ GFX9_NEVER, GFX9_NEVER };
}

void gfx9_wave_begin(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time, u32 site)
{
	memset(wave, 0, offsetof(struct gfx9_wave, ring));
	wave->track = (u8)(wave - unit->waves);
	wave->next_site = site;
	wave->latest = time;
	wave->unusual = true;
	wave->current = (struct gfx9_span){ STATE_IDLE, time };
	forget_stall(wave);
	set_life(unit, wave, GFX9_RUNNING);

	/* The first record's predecessor is the begin itself. */
	*gfx9_record(wave, wave->head - 1) = (struct gfx9_record){ .start.time = time,
								   .end.time = time };
}

static void report_finished_span(struct gfx9_unit *unit, struct gfx9_wave *wave)
{
	if (wave->finished.state != STATE_EMPTY)
		decoder_state(unit->decoder, wave->track, wave->finished.state,
			      wave->finished.begin, wave->current.begin);
}

/* Even an empty span is kept. */
static void begin_span(struct gfx9_unit *unit, struct gfx9_wave *wave, enum wave_state state,
		       u64 time)
{
	report_finished_span(unit, wave);
	wave->finished = wave->current;
	wave->current = (struct gfx9_span){ state, max(time, wave->current.begin) };
}

/* Equal neighbours merge, but each wait stays a span of its own. */
void gfx9_wave_enter(struct gfx9_unit *unit, struct gfx9_wave *wave, enum wave_state state,
		     u64 time)
{
	if (state == wave->current.state)
		return;
	if (time > wave->current.begin) {
		begin_span(unit, wave, state, time);
	} else if (state == wave->finished.state && state != STATE_WAITING) {
		wave->current = wave->finished;
		wave->finished.state = STATE_EMPTY;
	} else {
		wave->current.state = state;
	}
}

/* s_endpgm issues only once the wave has drained, so it covers the time since it could have. */
static void stretch_last_message(struct gfx9_unit *unit, struct gfx9_wave *wave)
{
	struct gfx9_record *last = gfx9_record(wave, wave->tail - 1);
	const struct gfx9_record *previous = gfx9_record(wave, wave->tail - 2);
	bool stalled = wave->message_stall.time < last->issue;

	if (wave->head == wave->tail || last->category != CATEGORY_MESSAGE)
		return;
	if (stalled) {
		last->start = wave->message_stall;
	} else if ((wave->had_rows || wave->tail - wave->head > 1) &&
		   previous->end.time < last->start.time) {
		last->start = previous->end;
		last->issue = last->start.time;
	}
	if (!unit->wants_states)
		return;
	if (wave->current.begin > last->start.time && wave->finished.state != STATE_EMPTY) {
		wave->current = wave->finished;
		wave->finished.state = STATE_EMPTY;
	}
	begin_span(unit, wave, stalled ? STATE_STALLED : STATE_WAITING, last->start.time);
	begin_span(unit, wave, STATE_IDLE, last->end.time);
}

void gfx9_wave_end(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time, bool finished)
{
	if (wave->life >= GFX9_SAVED)
		gfx9_wave_resume(unit, wave, time);
	if (finished)
		stretch_last_message(unit, wave);
	gfx9_release_all(unit, wave, time);
	gfx9_commit_rows(unit);
	/* Many buffers have no instruction tokens, and that does not make their waves idle. */
	if (unit->wants_states && wave->had_rows) {
		report_finished_span(unit, wave);
		if (time > wave->current.begin)
			decoder_state(unit->decoder, wave->track, wave->current.state,
				      wave->current.begin, time);
	}
	set_life(unit, wave, GFX9_ABSENT);
}

void gfx9_wave_lose_place(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time)
{
	if (wave->life < GFX9_SAVED)
		gfx9_release_all(unit, wave, time);
	forget_stall(wave);
	wave->next_site = NO_SITE;
	wave->has_gap = true;
}

/* The PC belongs after the oldest write to it that has none, or else after the newest record. */
void gfx9_wave_set_pc(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 pc)
{
	u32 site = decoder_site_at(unit->decoder, pc), number = wave->head;

	while (number != wave->tail && gfx9_record(wave, number++)->exit != GFX9_EXIT_AWAITED)
		continue;
	gfx9_record(wave, number - 1)->exit = GFX9_EXIT_KNOWN;
	gfx9_record(wave, number - 1)->target = site;
	gfx9_walk(unit, wave, number, site);
	gfx9_release(unit, wave);
}

/* The instruction will issue again, so the next record takes its place in the code. */
void gfx9_wave_discard_issue(struct gfx9_unit *unit, struct gfx9_wave *wave)
{
	u32 site = gfx9_record(wave, wave->open)->site;

	wave->tail--;
	for (u32 number = wave->open; number != wave->tail; number++)
		*gfx9_record(wave, number) = *gfx9_record(wave, number + 1);
	gfx9_walk(unit, wave, wave->open, site);
	gfx9_release(unit, wave);
}

/* One record stands for all the time in a trap handler or off the GPU. None of it is exposed. */
void gfx9_wave_suspend(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time,
		       enum gfx9_life life)
{
	if (wave->life != GFX9_RUNNING && wave->life != GFX9_SAVE_ASKED)
		return;
	/* A trap's own issue is where its record begins. */
	if (life == GFX9_RETURNING && wave->open + 1 == wave->tail)
		time = gfx9_record(wave, --wave->tail)->issue;
	if (wave->head != wave->tail && wave->open == wave->tail)
		gfx9_clip(gfx9_record(wave, wave->tail - 1),
			  (struct gfx9_moment){ time, GFX9_NEVER });
	gfx9_release_all(unit, wave, time);
	forget_stall(wave);
	*gfx9_record(wave, wave->tail++) = (struct gfx9_record){ .start.time = time,
								 .issue = time,
								 .category = CATEGORY_CONTEXT };
	wave->open = wave->tail;
	wave->next_site = NO_SITE;
	set_life(unit, wave, life);
	if (unit->wants_states)
		gfx9_wave_enter(unit, wave, STATE_IDLE, time);
}

void gfx9_wave_resume(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time)
{
	struct gfx9_record *record = gfx9_record(wave, wave->tail - 1);

	record->end.time = time + GFX9_STEP;
	record->exit = GFX9_EXIT_AWAITED;
	wave->next_site = NO_SITE;
	set_life(unit, wave, GFX9_RUNNING);
}
