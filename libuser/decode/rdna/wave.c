// SPDX-License-Identifier: MIT
/* Waves, from START to END. Those tokens cover the engine; all others name a slot of one SIMD. */
#include "decode/rdna/backend.h"

#define PC_UNIT 4

static u32 place_of(const struct trace_wave *wave)
{
	u32 simd = rdna_simd_number(wave->cu / SECOND_ARRAY_CU, wave->cu % SECOND_ARRAY_CU,
				    wave->simd);

	return simd * RDNA_SLOTS + wave->slot;
}

static bool is_alive(const struct rdna_track *track)
{
	return track->phase == TRACK_RUNNING || track->phase == TRACK_IN_HANDLER;
}

static void free_track(struct rdna *rdna, u32 slot)
{
	struct rdna_track *track = &rdna->tracks[slot];

	if (track->phase == TRACK_FREE)
		return;
	rdna_lose_path(rdna, slot);
	rdna_flush_states(rdna, slot);
	decoder_wave_end(rdna->decoder, &track->wave, track->had_insns);
	track->phase = TRACK_FREE;
}

static void close_wave(struct rdna *rdna, u32 place, u64 time, bool incomplete)
{
	enum place_use use = rdna->uses[place];
	u32 slot = place % RDNA_SLOTS;
	struct rdna_track *track = &rdna->tracks[slot];
	struct trace_wave *wave = use == PLACE_TRACED ? &track->wave : &rdna->waves[place];

	rdna->uses[place] = PLACE_FREE;
	if (use != PLACE_TRACED && use != PLACE_UNTRACED)
		return;
	wave->end = max(time, wave->begin);
	wave->incomplete = incomplete || wave->begin < rdna->last_loss;
	if (use == PLACE_UNTRACED) {
		decoder_wave_end(rdna->decoder, wave, false);
		return;
	}
	rdna_enter_state(rdna, slot, STATE_EMPTY, wave->end);
	track->phase = TRACK_ENDED;
	rdna->timing[slot].quick = 0;
	if (!track->awaits_pc || !track->held_count)
		free_track(rdna, slot);
}

static void open_track(struct rdna *rdna, const struct trace_wave *wave, u32 place)
{
	struct rdna_track *track = &rdna->tracks[wave->slot];

	memset(track, 0, offsetof(struct rdna_track, held));
	track->wave = *wave;
	track->phase = TRACK_RUNNING;
	track->place = place;
	track->states = (struct state_log){ .state = STATE_IDLE, .since = wave->begin };
	rdna_start_timing(rdna, wave->slot, wave->begin, wave->site);
}

static void open_wave(struct rdna *rdna, struct trace_wave *wave, u32 place)
{
	rdna->uses[place] = PLACE_UNTRACED;
	if (place / RDNA_SLOTS == rdna->traced_simd) {
		free_track(rdna, wave->slot);
		rdna->uses[place] = PLACE_TRACED;
		wave->track = wave->slot;
		open_track(rdna, wave, place);
	}
	rdna->waves[place] = *wave;
	decoder_wave_begin(rdna->decoder, wave);
}

static void launch_wave(struct rdna *rdna, const struct rdna_token *token, struct trace_wave *wave,
			u32 place)
{
	u32 me = rdna_field_of(rdna, token, START_ME),
	    count = rdna_field_of(rdna, token, START_COUNT);
	const struct compute_pipe *pipe = decoder_pipe(rdna->decoder, me,
						       rdna_field_of(rdna, token, START_PIPE));
	bool may_be_graphics = me == GRAPHICS_ME && rdna->graphics.seen;

	wave->size = rdna_start_wave_size(count);
	if (!may_be_graphics || rdna->graphics.dispatching) {
		wave->dispatch = pipe->dispatch;
		wave->site = decoder_program_site(rdna->decoder, &pipe->program);
	}
	open_wave(rdna, wave, place);
	if (may_be_graphics && wave->track != NO_TRACK) {
		rdna->timing[wave->slot].site = NO_SITE;
		rdna_list_candidates(rdna, &rdna->tracks[wave->slot], &pipe->program);
	}
}

/* Nothing says which wave this is, or which slot it was saved from. */
static void restore_wave(struct rdna *rdna, struct trace_wave *wave, u32 place)
{
	open_wave(rdna, wave, place);
	if (wave->track != NO_TRACK)
		rdna_enter_handler(rdna, wave->slot);
}

static struct trace_wave wave_at(u32 array, u32 wgp, u32 simd, u32 slot)
{
	return (struct trace_wave){ .dispatch = NO_INDEX,
				    .cu = rdna_cu(array, wgp),
				    .simd = (u8)simd,
				    .slot = (u8)slot,
				    .track = NO_TRACK };
}

void rdna_wave_start(struct rdna *rdna, const struct rdna_token *token)
{
	struct trace_wave wave = wave_at(rdna_field_of(rdna, token, START_ARRAY),
					 rdna_field_of(rdna, token, START_WGP),
					 rdna_field_of(rdna, token, START_SIMD),
					 rdna_field_of(rdna, token, START_SLOT));
	enum rdna_start_meaning meaning =
		rdna_start_meaning(rdna_field_of(rdna, token, START_COUNT));
	u32 place = place_of(&wave);

	if (meaning == START_IS_NOTHING)
		return;
	if (meaning == START_IS_SAVE) {
		close_wave(rdna, place, token->time, false);
		rdna->uses[place] = PLACE_SAVED;
		return;
	}
	/* If a wave is still here, its END was lost. */
	close_wave(rdna, place, token->time ? token->time - 1 : 0, true);
	wave.begin = token->time;
	if (meaning == START_IS_RESTORE)
		restore_wave(rdna, &wave, place);
	else
		launch_wave(rdna, token, &wave, place);
}

void rdna_wave_end(struct rdna *rdna, const struct rdna_token *token)
{
	struct trace_wave wave =
		wave_at(rdna_field_of(rdna, token, END_ARRAY), rdna_field_of(rdna, token, END_WGP),
			rdna_field_of(rdna, token, END_SIMD), rdna_field_of(rdna, token, END_SLOT));
	u32 place = place_of(&wave);

	if (rdna->uses[place] == PLACE_FREE) {
		/* It began before the trace did. */
		decoder_wave_begin(rdna->decoder, &wave);
		wave.end = token->time;
		wave.incomplete = true;
		decoder_wave_end(rdna->decoder, &wave, false);
		return;
	}
	if (rdna->uses[place] == PLACE_TRACED && rdna->tracks[wave.slot].phase == TRACK_RUNNING)
		rdna_end_insn(rdna, wave.slot, token);
	close_wave(rdna, place, token->time, false);
}

void rdna_wave_pc(struct rdna *rdna, const struct rdna_token *token)
{
	u64 pc = rdna_get(&rdna->scan.format, PC_DWORD, token->word) * PC_UNIT;
	u32 slot = rdna_field_of(rdna, token, PC_SLOT);
	const struct rdna_track *track = &rdna->tracks[slot];

	if (track->phase != TRACK_RUNNING && track->phase != TRACK_ENDED)
		return;
	rdna_take_pc(rdna, slot,
		     rdna_field_of(rdna, token, PC_ERROR) ? NO_SITE
							  : decoder_site_at(rdna->decoder, pc));
	if (track->phase == TRACK_ENDED && !track->held_count)
		free_track(rdna, slot);
}

/* A trap handler's instructions are not the program's, so its tokens are dropped. */
void rdna_enter_handler(struct rdna *rdna, u32 slot)
{
	if (rdna->tracks[slot].phase != TRACK_RUNNING)
		return;
	rdna_lose_path(rdna, slot);
	rdna->tracks[slot].phase = TRACK_IN_HANDLER;
}

void rdna_leave_handler(struct rdna *rdna, u32 slot)
{
	struct rdna_track *track = &rdna->tracks[slot];

	if (track->phase != TRACK_IN_HANDLER)
		return;
	track->phase = TRACK_RUNNING;
	track->awaits_pc = true;
}

void rdna_lose_waves(struct rdna *rdna, u64 time)
{
	rdna->last_loss = time;
	for (u32 slot = 0; slot < RDNA_SLOTS; slot++) {
		if (is_alive(&rdna->tracks[slot]))
			rdna_lose_path(rdna, slot);
		else
			free_track(rdna, slot);
	}
}

static void cut_tracks(struct rdna *rdna, u64 time)
{
	for (u32 slot = 0; slot < RDNA_SLOTS; slot++) {
		if (is_alive(&rdna->tracks[slot]))
			close_wave(rdna, rdna->tracks[slot].place, time, true);
		free_track(rdna, slot);
	}
}

void rdna_cut_waves(struct rdna *rdna, u64 time)
{
	cut_tracks(rdna, time);
	for (u32 place = 0; place < RDNA_PLACES; place++) {
		if (rdna->uses[place] != PLACE_FREE)
			close_wave(rdna, place, time, true);
	}
}

/* Streams can be joined, and the next may trace another SIMD. */
void rdna_follow_header(struct rdna *rdna, u64 time)
{
	u32 simd = rdna_traced_simd(&rdna->scan.format);

	if (simd != rdna->traced_simd)
		cut_tracks(rdna, time);
	rdna->traced_simd = simd;
}
