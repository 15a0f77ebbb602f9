// SPDX-License-Identifier: MIT
/* The gfx9 back end: a stream's tokens, and the waves of every compute unit. */
#include "decode/gfx9/scan.h"
#include "decode/gfx9/wave.h"

#define PLACES (FIELD_GET(GFX9_PLACE, GFX9_PLACE) + 1)
#define CUS 16
#define WAVE_SIZE 64

/* The bytes that one step decodes. */
#define STEP_SIZE 4096

struct gfx9_stream {
	struct gfx9_unit unit;
	struct gfx9_clock clock;
	size_t at; /* in the window */
	u32 detail_cu;
	u64 last_samples[CUS][TRACE_BANKS]; /* of the in-trace counters; 0 before the first */
	u64 occupied[PLACES / 64];
	struct trace_wave places[PLACES];
};

static bool is_occupied(const struct gfx9_stream *stream, u32 place)
{
	return stream->occupied[place / 64] & BIT_ULL(place % 64);
}

static u8 cu_of(u64 token)
{
	return (u8)(gfx9_field(GFX9_PLACE_CU, token) +
		    (token & GFX9_PLACE_ARRAY ? SECOND_ARRAY_CU : 0));
}

/* The traced wave at the place that @token names, running or not; NULL on other compute units. */
static struct gfx9_wave *traced_at(struct gfx9_stream *stream, u64 token)
{
	if (cu_of(token) != stream->detail_cu)
		return NULL;
	return &stream->unit.waves[gfx9_field(GFX9_PLACE_SIMD, token) * GFX9_TRACKS_PER_SIMD +
				   gfx9_field(GFX9_PLACE_SLOT, token)];
}

static void end_wave(struct gfx9_stream *stream, u32 place, bool finished)
{
	struct trace_wave *wave = &stream->places[place];
	struct gfx9_wave *traced = wave->track == NO_TRACK ? NULL
							   : &stream->unit.waves[wave->track];

	wave->end = stream->clock.now;
	wave->incomplete |= !finished || (traced && traced->lost_data);
	if (traced)
		gfx9_wave_end(&stream->unit, traced, wave->end, finished);
	decoder_wave_end(stream->unit.decoder, wave, traced && traced->had_insns);
	stream->occupied[place / 64] &= ~BIT_ULL(place % 64);
}

/* @wave brings all that the place in @token does not say. */
static void begin_wave(struct gfx9_stream *stream, u64 token, struct trace_wave wave)
{
	struct gfx9_wave *traced = traced_at(stream, token);
	u32 place = gfx9_field(GFX9_PLACE, token);

	if (is_occupied(stream, place))
		end_wave(stream, place, false);
	if (traced)
		gfx9_wave_begin(&stream->unit, traced, wave.begin, wave.site);
	wave.cu = cu_of(token);
	wave.simd = (u8)gfx9_field(GFX9_PLACE_SIMD, token);
	wave.slot = (u8)gfx9_field(GFX9_PLACE_SLOT, token);
	wave.track = traced ? traced->track : NO_TRACK;
	wave.size = WAVE_SIZE;
	stream->places[place] = wave;
	stream->occupied[place / 64] |= BIT_ULL(place % 64);
	decoder_wave_begin(stream->unit.decoder, &wave);
}

void gfx9_adopt_wave(struct gfx9_unit *unit, u32 track, u64 time)
{
	struct gfx9_stream *stream = container_of(unit, struct gfx9_stream, unit);
	u64 token = FIELD_PREP(GFX9_PLACE_CU, stream->detail_cu) |
		    FIELD_PREP(GFX9_PLACE_SIMD, track / GFX9_TRACKS_PER_SIMD) |
		    FIELD_PREP(GFX9_PLACE_SLOT, track % GFX9_TRACKS_PER_SIMD);

	begin_wave(stream, token,
		   (struct trace_wave){ .begin = time, .dispatch = NO_INDEX, .incomplete = true });
	unit->waves[track].has_gap = true;
}

/* Only a compute wave has a known rule for where it starts. */
static struct trace_wave launched_wave(struct gfx9_stream *stream, u64 token)
{
	struct trace_decoder *decoder = stream->unit.decoder;
	const struct compute_pipe *pipe = decoder_pipe(decoder, gfx9_field(GFX9_START_ME, token),
						       gfx9_field(GFX9_START_PIPE, token));
	struct trace_wave wave = { .begin = stream->clock.now, .dispatch = NO_INDEX };

	if (!(token & GFX9_START_SOURCE)) {
		wave.site = decoder_program_site(decoder, &pipe->program);
		wave.dispatch = pipe->dispatch;
	}
	return wave;
}

/* A lane count that no wave can have stands for the saving or restoring of one. */
static void take_wave_start(struct gfx9_stream *stream, u64 token)
{
	struct gfx9_wave *traced = traced_at(stream, token);

	if (gfx9_field(GFX9_START_LANES, token) <= WAVE_SIZE)
		begin_wave(stream, token, launched_wave(stream, token));
	else if (traced && traced->life == GFX9_SAVE_ASKED)
		gfx9_wave_suspend(&stream->unit, traced, stream->clock.now, GFX9_SAVED);
	else if (traced && traced->life == GFX9_SAVED)
		traced->life = GFX9_RETURNING;
}

static void take_wave_end(struct gfx9_stream *stream, u64 token)
{
	const struct gfx9_wave *traced = traced_at(stream, token);
	u32 place = gfx9_field(GFX9_PLACE, token);

	if (is_occupied(stream, place) && !(traced && traced->life == GFX9_SAVED))
		end_wave(stream, place, true);
}

static void take_misc(struct gfx9_stream *stream, enum gfx9_misc_kind kind)
{
	struct gfx9_unit *unit = &stream->unit;

	if (kind != GFX9_MISC_DATA_LOST && kind != GFX9_MISC_CONTEXT_SAVE)
		return;
	for (struct gfx9_wave *wave = unit->waves; wave < unit->waves + TRACE_TRACKS; wave++) {
		if (kind == GFX9_MISC_CONTEXT_SAVE && wave->life == GFX9_RUNNING)
			wave->life = GFX9_SAVE_ASKED;
		if (kind == GFX9_MISC_DATA_LOST && wave->life != GFX9_ABSENT)
			gfx9_wave_lose_place(unit, wave, stream->clock.now);
	}
	if (kind == GFX9_MISC_DATA_LOST)
		gfx9_gap(unit, GAP_DATA_LOST, NO_TRACK, stream->clock.now);
}

static void take_compute_register(struct gfx9_stream *stream, u64 token)
{
	struct trace_decoder *decoder = stream->unit.decoder;
	u32 me = (gfx9_field(GFX9_REG_ME, token) + 1) % DECODER_MES;
	u32 pipe = gfx9_field(GFX9_REG_PIPE, token);
	u32 reg = gfx9_field(GFX9_REG_CS_REGISTER, token);
	u32 value = gfx9_field(GFX9_REG_CS_VALUE, token);

	compute_pipe_write(decoder_pipe(decoder, me, pipe), reg, value);
	if (reg == COMPUTE_DISPATCH_INITIATOR && (value & INITIATOR_COMPUTE_SHADER_EN))
		decoder_dispatch(decoder, stream->clock.now, me, pipe);
}

static void take_register(struct gfx9_stream *stream, u64 token)
{
	if (token & GFX9_REG_IS_WRITE)
		decoder_user_data(stream->unit.decoder, stream->clock.now,
				  (struct user_data){
					  .reg = gfx9_field(GFX9_REG_ADDRESS, token),
					  .value = gfx9_field(GFX9_REG_VALUE, token),
					  .me = (u8)gfx9_field(GFX9_REG_ME, token),
					  .pipe = (u8)gfx9_field(GFX9_REG_PIPE, token) });
}

static void take_pc(struct gfx9_stream *stream, u64 token)
{
	struct gfx9_wave *wave = &stream->unit.waves[gfx9_field(GFX9_INST_TRACK, token)];

	if (gfx9_is_running(wave))
		gfx9_wave_set_pc(&stream->unit, wave,
				 FIELD_GET(GFX9_PC_DWORD, token) * sizeof(u32));
}

static void take_shader_data(struct gfx9_stream *stream, u64 token)
{
	struct trace_event event = { .kind = TRACE_SHADER_DATA, .time = stream->clock.now };

	event.shader_data.value = gfx9_field(GFX9_DATA_VALUE, token);
	event.shader_data.cu = cu_of(token);
	event.shader_data.simd = (u8)gfx9_field(GFX9_PLACE_SIMD, token);
	event.shader_data.slot = (u8)gfx9_field(GFX9_PLACE_SLOT, token);
	decoder_emit(stream->unit.decoder, &event);
}

/* @token gives the counts, so 0 gives zeros. */
static void emit_counters(struct gfx9_stream *stream, u64 time, u32 cu, u32 bank, u64 token)
{
	struct trace_event event = { .kind = TRACE_COUNTERS, .time = time };

	event.counters.cu = (u8)cu;
	event.counters.bank = (u8)bank;
	for (u32 i = 0; i < ARRAY_SIZE(event.counters.values); i++)
		event.counters.values[i] = (u16)gfx9_field(GFX9_PERF_COUNT(i), token);
	decoder_emit(stream->unit.decoder, &event);
}

/* The hardware leaves out samples of all zeros. Where ROCm gave the interval, mark the edges. */
static u32 counter_interval(const struct gfx9_stream *stream)
{
	const struct marker_parser *markers = &stream->unit.decoder->markers;

	return markers->rocm_enabled ? markers->counter_interval : 0;
}

static void take_counters(struct gfx9_stream *stream, u64 token)
{
	u32 cu = gfx9_field(GFX9_PLACE_CU, token), bank = gfx9_field(GFX9_PERF_BANK, token);
	u32 interval = counter_interval(stream);
	u64 *last = &stream->last_samples[cu][bank];
	/* Compute units sample together, and report in turn. */
	u64 time = stream->clock.now - min(stream->clock.now, (u64)cu * GFX9_STEP);

	if (token & GFX9_PLACE_ARRAY)
		return;
	if (interval && *last && time > *last + interval)
		emit_counters(stream, time, cu, bank, 0);
	emit_counters(stream, time, cu, bank, token);
	*last = time;
}

static void finish(struct gfx9_stream *stream)
{
	u32 interval = counter_interval(stream);

	for (u32 word = 0; word < ARRAY_SIZE(stream->occupied); word++)
		while (stream->occupied[word])
			end_wave(stream, word * 64 + (u32)__builtin_ctzll(stream->occupied[word]),
				 false);
	for (u32 cu = 0; interval && cu < CUS; cu++)
		for (u32 bank = 0; bank < TRACE_BANKS; bank++)
			if (stream->last_samples[cu][bank])
				emit_counters(stream, stream->last_samples[cu][bank] + interval, cu,
					      bank, 0);
	stream->unit.decoder->summary.cycles = stream->clock.now;
}

/* False for a token that is not valid. */
static bool take_token(struct gfx9_stream *stream, u64 token)
{
	enum gfx9_type type = gfx9_field(GFX9_TYPE, token);

	if ((type == GFX9_WAVE_START || type == GFX9_WAVE_END) &&
	    gfx9_field(GFX9_PLACE_SLOT, token) >= GFX9_SLOTS)
		return false;
	if ((stream->unit.decoder->wanted & TRACE_SKIM) &&
	    (type == GFX9_INST || type == GFX9_ISSUE))
		return true;

	switch (type) {
	case GFX9_INST:
		return gfx9_inst(&stream->unit, (u32)token, stream->clock.now);
	case GFX9_ISSUE:
		gfx9_issue(&stream->unit, (u32)token, stream->clock.now);
		break;
	case GFX9_MISC:
		take_misc(stream, gfx9_field(GFX9_MISC_KIND, token));
		break;
	case GFX9_WAVE_START:
		take_wave_start(stream, token);
		break;
	case GFX9_WAVE_END:
		take_wave_end(stream, token);
		break;
	case GFX9_REG:
		take_register(stream, token);
		break;
	case GFX9_REG_CS:
		take_compute_register(stream, token);
		break;
	case GFX9_INST_PC:
		take_pc(stream, token);
		break;
	case GFX9_SHADER_DATA:
		take_shader_data(stream, token);
		break;
	case GFX9_PERF:
		take_counters(stream, token);
		break;
	default:
		break;
	}
	return true;
}

/* Gives the bytes that it decoded, which may be none. */
static size_t take_block(struct gfx9_stream *stream __maybe_unused,
			 const struct trace_input *input __maybe_unused)
{
#ifdef VECTOR_TARGET
	if (input->size - stream->at >= GFX9_BLOCK_SIZE && has_vectors())
		return gfx9_run(&stream->unit, input->bytes + stream->at, &stream->clock);
#endif
	return 0;
}

enum piece_end {
	STEP_DONE,
	WINDOW_USED,
	TOKEN_BAD
};

static enum piece_end decode_piece(struct gfx9_stream *stream, const struct trace_input *input)
{
	size_t end = stream->at + STEP_SIZE;

	while (stream->at < end) {
		size_t size = take_block(stream, input);
		u64 token;

		stream->at += size;
		if (size >= GFX9_BLOCK_SIZE - GFX9_WORD)
			continue;

		stream->unit.token = input->bytes + stream->at;
		size = gfx9_read_token(input, stream->at, &stream->clock, &token);
		if (!size)
			return WINDOW_USED;
		if (!take_token(stream, token))
			return TOKEN_BAD;
		stream->at += size;
	}
	return STEP_DONE;
}

static int gfx9_step(struct trace_decoder *decoder, void *state)
{
	struct gfx9_stream *stream = state;
	enum piece_end result;
	bool ended;
	size_t used;

	result = decode_piece(stream, &decoder->input);
	ended = result == TOKEN_BAD || (result == WINDOW_USED && decoder->input.last);
	if (result == TOKEN_BAD)
		gfx9_gap(&stream->unit, GAP_BAD_TOKEN, NO_TRACK, stream->clock.now);
	if (ended)
		finish(stream);
	if (ended || result == STEP_DONE)
		return !ended;

	used = stream->at;
	stream->at = 0;
	return trace_input_slide(&decoder->input, used, decoder->diag) ?: 1;
}

static void gfx9_start(struct trace_decoder *decoder, void *state)
{
	struct gfx9_stream *stream = state;

	gfx9_unit_start(&stream->unit, decoder);
	stream->clock = (struct gfx9_clock){ 0 };
	stream->at = 0;
	stream->detail_cu = decoder->stream->detail_cu < CUS ? decoder->stream->detail_cu : 0;
	memset(stream->last_samples, 0, sizeof(stream->last_samples));
	memset(stream->occupied, 0, sizeof(stream->occupied));
}

static void gfx9_carry(struct carrier *carrier, void *state)
{
	struct gfx9_stream *stream = state;

	carry_before(carrier, stream, places);
	for (u32 place = 0; place < PLACES; place++) {
		if (is_occupied(stream, place))
			carry_value(carrier, stream->places[place]);
	}
}

const struct trace_backend gfx9_backend = {
	.state_size = sizeof(struct gfx9_stream),
	.start = gfx9_start,
	.step = gfx9_step,
	.carry = gfx9_carry,
	.list_tokens = gfx9_list_tokens,
};
