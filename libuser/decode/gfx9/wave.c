// SPDX-License-Identifier: MIT
/* The life of a traced gfx9 wave: its begin and end, calls, traps, context switches and states. */
#include "decode/gfx9/wave.h"

/* AMD's decoder starts from this estimate. */
#define FIRST_PHASE 3

void gfx9_unit_start(struct gfx9_unit *unit, struct trace_decoder *decoder)
{
	unit->decoder = decoder;
	unit->phase = FIRST_PHASE;
	unit->wants_states = decoder_wants(decoder, TRACE_STATE);
	memset(unit->waves, 0, sizeof(unit->waves));
	for (u32 simd = 0; simd < GFX9_SIMDS; simd++)
		unit->simds[simd] = (struct gfx9_simd){
			.careful = UINT32_MAX,
			.waves = &unit->waves[simd * GFX9_TRACKS_PER_SIMD],
		};
}

static void set_life(struct gfx9_unit *unit, struct gfx9_wave *wave, enum gfx9_life life)
{
	u32 code = GFX9_CODE_MASK << wave->track % GFX9_TRACKS_PER_SIMD * GFX9_CODE_BITS;
	struct gfx9_simd *simd = &unit->simds[wave->track / GFX9_TRACKS_PER_SIMD];

	wave->life = life;
	simd->careful |= code;
	if (life == GFX9_RUNNING && !unit->wants_states)
		simd->careful &= ~code;
}

static void forget_stall(struct gfx9_wave *wave)
{
	wave->stall = wave->earlier_stall = GFX9_NEVER;
}

void gfx9_wave_begin(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time, u32 site)
{
	u8 track = (u8)(wave - unit->waves);
	struct gfx9_record *ring =
		unit->rings[track / GFX9_TRACKS_PER_SIMD][track % GFX9_TRACKS_PER_SIMD];

	/* The first record's predecessor is the begin itself. */
	ring[0] = (struct gfx9_record){ .start = time, .end = time };
	for (u32 i = 0; i < GFX9_RING; i++)
		ring[i].next = &ring[(i + 1) % GFX9_RING];
	*wave = (struct gfx9_wave){
		.head = ring + 1,
		.open = ring + 1,
		.tail = ring + 1,
		.latest = time,
		.next_site = site,
		.track = track,
		.spans = &unit->spans[track],
		.ring = ring,
		.lane = decoder_lane(unit->decoder, track),
	};
	*wave->spans = (struct gfx9_spans){ .current = { STATE_IDLE, time } };
	forget_stall(wave);
	set_life(unit, wave, GFX9_RUNNING);
}

static void report_finished_span(struct gfx9_unit *unit, struct gfx9_wave *wave)
{
	if (wave->spans->finished.state != STATE_EMPTY)
		decoder_state(unit->decoder, wave->track, wave->spans->finished.state,
			      wave->spans->finished.begin, wave->spans->current.begin);
}

/* Even an empty span is kept. */
static void begin_span(struct gfx9_unit *unit, struct gfx9_wave *wave, enum wave_state state,
		       u64 time)
{
	report_finished_span(unit, wave);
	wave->spans->finished = wave->spans->current;
	wave->spans->current = (struct gfx9_span){ state, max(time, wave->spans->current.begin) };
}

/* Equal neighbours merge, but each wait stays a span of its own. */
void gfx9_wave_enter(struct gfx9_unit *unit, struct gfx9_wave *wave, enum wave_state state,
		     u64 time)
{
	if (state == wave->spans->current.state)
		return;
	if (time > wave->spans->current.begin) {
		begin_span(unit, wave, state, time);
	} else if (state == wave->spans->finished.state && state != STATE_WAITING) {
		wave->spans->current = wave->spans->finished;
		wave->spans->finished.state = STATE_EMPTY;
	} else {
		wave->spans->current.state = state;
	}
}

/* s_endpgm issues only once the wave has drained, so it covers the time since it could have. */
static void stretch_last_message(struct gfx9_unit *unit, struct gfx9_wave *wave)
{
	struct gfx9_record *last = gfx9_before(wave, wave->tail);
	const struct gfx9_record *previous = gfx9_before(wave, last);
	bool stalled;

	if (wave->head == wave->tail || last->category != CATEGORY_MESSAGE)
		return;
	stalled = wave->message_stall < last->issue;
	if (stalled) {
		last->start = wave->message_stall;
	} else if ((wave->had_insns || wave->head != last) && previous->end < last->start) {
		last->start = previous->end;
		last->issue = last->start;
	}
	if (!unit->wants_states)
		return;
	if (wave->spans->current.begin > last->start &&
	    wave->spans->finished.state != STATE_EMPTY) {
		wave->spans->current = wave->spans->finished;
		wave->spans->finished.state = STATE_EMPTY;
	}
	begin_span(unit, wave, stalled ? STATE_STALLED : STATE_WAITING, last->start);
	begin_span(unit, wave, STATE_IDLE, last->end);
}

void gfx9_wave_end(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time, bool finished)
{
	if (!gfx9_is_running(wave))
		gfx9_wave_resume(unit, wave, time);
	if (finished)
		stretch_last_message(unit, wave);
	gfx9_release_all(unit, wave, time);
	/* Many buffers have no instruction tokens, and that does not make their waves idle. */
	if (unit->wants_states && wave->had_insns) {
		report_finished_span(unit, wave);
		if (time > wave->spans->current.begin)
			decoder_state(unit->decoder, wave->track, wave->spans->current.state,
				      wave->spans->current.begin, time);
	}
	set_life(unit, wave, GFX9_ABSENT);
}

void gfx9_wave_lose_place(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time)
{
	if (gfx9_is_running(wave))
		gfx9_release_all(unit, wave, time);
	forget_stall(wave);
	wave->next_site = NO_SITE;
	wave->late_pcs = 0;
	wave->has_gap = wave->lost_data = true;
}

/* The PC belongs after the oldest write to it that has none, or else after the newest record. */
void gfx9_wave_set_pc(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 pc)
{
	struct gfx9_record *record = wave->head;

	if (wave->late_pcs) {
		wave->late_pcs--;
		return;
	}
	while (record != wave->tail && record->exit != GFX9_EXIT_AWAITED)
		record = record->next;
	if (record == wave->tail)
		record = gfx9_before(wave, record);
	record->exit = GFX9_EXIT_KNOWN;
	record->target = decoder_site_at(unit->decoder, pc);
	gfx9_walk(unit, wave, record->next, record->target);
	gfx9_release(unit, wave);
}

/* A record keeps its place in the ring. */
static void overwrite(struct gfx9_record *record, struct gfx9_record with)
{
	with.next = record->next;
	*record = with;
}

/* The instruction will issue again, so the next record takes its place in the code. */
void gfx9_wave_discard_issue(struct gfx9_unit *unit, struct gfx9_wave *wave)
{
	u32 site = wave->open->site;

	wave->tail = gfx9_before(wave, wave->tail);
	for (struct gfx9_record *record = wave->open; record != wave->tail; record = record->next)
		overwrite(record, *record->next);
	gfx9_walk(unit, wave, wave->open, site);
	gfx9_release(unit, wave);
}

/* One record stands for all the time in a trap handler or off the GPU. */
void gfx9_wave_suspend(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time,
		       enum gfx9_life life)
{
	if (!gfx9_is_running(wave))
		return;
	/* A trap's own issue is where its record begins. */
	if (life == GFX9_RETURNING && wave->open->next == wave->tail) {
		wave->tail = wave->open;
		time = wave->open->issue;
	}
	if (wave->head != wave->tail && wave->open == wave->tail)
		gfx9_clip(gfx9_before(wave, wave->tail), time);
	gfx9_release_all(unit, wave, time);
	forget_stall(wave);
	overwrite(wave->tail, (struct gfx9_record){
				      .start = time, .issue = time, .category = CATEGORY_CONTEXT });
	wave->open = wave->tail = wave->tail->next;
	wave->next_site = NO_SITE;
	set_life(unit, wave, life);
	if (unit->wants_states)
		gfx9_wave_enter(unit, wave, STATE_IDLE, time);
}

void gfx9_wave_resume(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time)
{
	struct gfx9_record *record = gfx9_before(wave, wave->tail);

	record->end = time + GFX9_STEP;
	record->exit = GFX9_EXIT_AWAITED;
	wave->next_site = NO_SITE;
	set_life(unit, wave, GFX9_RUNNING);
}
