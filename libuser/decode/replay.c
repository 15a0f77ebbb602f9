// SPDX-License-Identifier: MIT
/* The back end for replays. It trusts no record: one that makes no sense where it stands is dropped. */
#include "decode/replay.h"

#include "decode/decoder.h"

#define RECORD_SIZE_MAX (1 + (1 + REPLAY_FIELDS_MAX) * VARINT_SIZE_MAX)
#define RECORDS_PER_STEP 1024
#define GFX9_SLOTS 16

static const u8 field_counts[REPLAY_KIND_COUNT] = {
	[REPLAY_DISPATCH] = 2, [REPLAY_BEGIN] = 5,    [REPLAY_END] = 2,	     [REPLAY_INSN] = 6,
	[REPLAY_STATE] = 3,    [REPLAY_REALTIME] = 2, [REPLAY_COUNTERS] = 6, [REPLAY_TOTALS] = 7,
};

struct replay {
	size_t at; /* in the input's window */
	struct replay_record record;
	u64 alive[REPLAY_PLACES / 64];
	struct trace_wave waves[REPLAY_PLACES];
	struct replay_track {
		bool busy, has_insns;
		u64 done; /* when all that its wave has done so far was complete */
	} tracks[TRACE_TRACKS];
};

void replay_put(struct buffer *out, u64 *time, const struct replay_record *record)
{
	u8 bytes[RECORD_SIZE_MAX] = { record->kind }, *end = bytes + 1;
	u64 now = record->time & REPLAY_TIME_MASK;

	end += put_varint(end, now < *time ? (*time - now) << 1 | 1 : (now - *time) << 1);
	for (u32 i = 0; i < field_counts[record->kind]; i++)
		end += put_varint(end, record->fields[i]);
	buffer_add(out, bytes, (size_t)(end - bytes));
	*time = now;
}

bool replay_get(struct cursor *in, struct replay_record *record)
{
	u64 change;

	record->kind = cursor_u8(in);
	change = cursor_varint(in);
	record->time = (record->time + (change & 1 ? -(change >> 1) : change >> 1)) &
		       REPLAY_TIME_MASK;
	for (u32 i = 0; record->kind < REPLAY_KIND_COUNT && i < field_counts[record->kind]; i++)
		record->fields[i] = cursor_varint(in);
	return record->kind < REPLAY_KIND_COUNT && !in->overrun;
}

static u32 site_of(struct trace_decoder *decoder, const u64 code[2])
{
	struct code_cache *cache = decoder->locator.code;
	u32 object = cache && code[0] ? code_cache_numbered(cache, decoder->locator.scope.process,
							    code[0] - 1)
				      : NO_INDEX;

	if (object == NO_INDEX)
		return NO_SITE;
	return site_at(&decoder->sites, decoder->target,
		       (struct code_address){ code_cache_canonical(cache, object), code[1] });
}

static struct trace_wave *wave_at(struct replay *replay, u64 place)
{
	return place < REPLAY_PLACES && (replay->alive[place / 64] & BIT_ULL(place % 64))
		       ? &replay->waves[place]
		       : NULL;
}

static void end_wave(struct trace_decoder *decoder, struct replay *replay, u64 place, u64 time,
		     bool incomplete)
{
	struct trace_wave *wave = wave_at(replay, place);
	bool had_insns = false;

	if (!wave)
		return;
	replay->alive[place / 64] &= ~BIT_ULL(place % 64);
	if (wave->track != NO_TRACK) {
		had_insns = replay->tracks[wave->track].has_insns;
		replay->tracks[wave->track].busy = false;
	}
	wave->end = max(time, wave->begin);
	wave->incomplete = incomplete;
	decoder_wave_end(decoder, wave, had_insns);
}

static void begin_wave(struct trace_decoder *decoder, struct replay *replay, u64 time,
		       const u64 *fields)
{
	bool is_rdna = target_is_rdna(decoder->target);
	u32 place = fields[0] % REPLAY_PLACES, track;
	struct trace_wave *wave = &replay->waves[place];

	end_wave(decoder, replay, place, time, true);
	*wave = (struct trace_wave){
		.begin = time,
		.site = site_of(decoder, fields + 1),
		.dispatch = fields[3] <= decoder->summary.dispatches ? (u32)fields[3] - 1
								     : NO_INDEX,
		.cu = (u8)FIELD_GET(REPLAY_PLACE_CU, place),
		.simd = (u8)FIELD_GET(REPLAY_PLACE_SIMD, place),
		.slot = (u8)FIELD_GET(REPLAY_PLACE_SLOT, place),
		.track = NO_TRACK,
		.size = is_rdna ? 0 : 64,
	};
	/* gfx9 traces the four SIMDs of a compute unit, and RDNA one. */
	track = is_rdna ? wave->slot : (u32)wave->simd * GFX9_SLOTS + wave->slot % GFX9_SLOTS;
	if (fields[4] && !replay->tracks[track].busy) {
		wave->track = (u8)track;
		replay->tracks[track] = (struct replay_track){ .busy = true, .done = time };
	}
	replay->alive[place / 64] |= BIT_ULL(place % 64);
	decoder_wave_begin(decoder, wave);
}

static void add_insn(struct trace_decoder *decoder, struct replay *replay,
		     const struct trace_wave *wave, u64 time, const u64 *fields)
{
	struct replay_track *track = &replay->tracks[wave->track];
	struct trace_insn insn = {
		.time = time,
		.site = site_of(decoder, fields + 1),
		.category = fields[3] < CATEGORY_COUNT ? (u8)fields[3] : CATEGORY_NONE,
		.stall = saturate_u32(fields[4]),
		.duration = saturate_u32(fields[5]),
		.idle = saturate_u32(time - min(time, track->done)),
		.track = wave->track,
	};

	track->done = max(track->done, time + insn.duration);
	track->has_insns = true;
	decoder_insn(decoder, &insn);
}

static void add_totals(struct trace_decoder *decoder, const u64 *fields)
{
	struct trace_event event = {
		.kind = TRACE_TOTALS,
		.totals = { site_of(decoder, fields), fields[2], fields[3], fields[5], fields[6] },
	};

	decoder->summary.summed_insns += event.totals.hits;
	decoder->summary.lacks_stalls |= !fields[4];
	decoder_emit(decoder, &event);
}

static void play(struct trace_decoder *decoder, struct replay *replay)
{
	const u64 *fields = replay->record.fields, time = replay->record.time;
	const struct trace_wave *wave = wave_at(replay, fields[0]);
	bool is_traced = wave && wave->track != NO_TRACK;
	struct trace_event event = { .time = time };

	decoder->summary.cycles = max(decoder->summary.cycles, time);
	switch (replay->record.kind) {
	case REPLAY_DISPATCH:
		event.kind = TRACE_DISPATCH;
		event.dispatch =
			(struct trace_dispatch){ .index = (u32)decoder->summary.dispatches++,
						 .site = site_of(decoder, fields) };
		decoder_emit(decoder, &event);
		break;
	case REPLAY_BEGIN:
		begin_wave(decoder, replay, time, fields);
		break;
	case REPLAY_END:
		end_wave(decoder, replay, fields[0], time, fields[1]);
		break;
	case REPLAY_INSN:
		if (is_traced)
			add_insn(decoder, replay, wave, time, fields);
		break;
	case REPLAY_STATE:
		if (is_traced && fields[1] < STATE_COUNT)
			decoder_state(decoder, wave->track, (enum wave_state)fields[1], time,
				      time + saturate_u32(fields[2]));
		break;
	case REPLAY_REALTIME:
		event.kind = TRACE_REALTIME;
		event.realtime = fields[0];
		decoder->markers.realtime_hz = fields[1];
		decoder_emit(decoder, &event);
		break;
	case REPLAY_COUNTERS:
		event.kind = TRACE_COUNTERS;
		for (u32 i = 0; i < TRACE_BANK_COUNTERS; i++)
			event.counters.values[i] = (u16)fields[i];
		event.counters.cu = (u8)fields[TRACE_BANK_COUNTERS];
		event.counters.bank = fields[TRACE_BANK_COUNTERS + 1] % TRACE_BANKS;
		decoder_emit(decoder, &event);
		break;
	default:
		add_totals(decoder, fields);
	}
}

static void start(struct trace_decoder *decoder __maybe_unused, void *state)
{
	struct replay *replay = state;

	memset(replay, 0, offsetof(struct replay, waves));
	memset(replay->tracks, 0, sizeof(replay->tracks));
}

static int end_stream(struct trace_decoder *decoder, struct replay *replay)
{
	for (u32 word = 0; word < ARRAY_SIZE(replay->alive); word++) {
		while (replay->alive[word])
			end_wave(decoder, replay,
				 word * 64 + (u32)__builtin_ctzll(replay->alive[word]),
				 decoder->summary.cycles, true);
	}
	return 0;
}

static int step(struct trace_decoder *decoder, void *state)
{
	struct trace_input *input = &decoder->input;
	struct replay *replay = state;

	for (u32 i = 0; i < RECORDS_PER_STEP; i++) {
		struct cursor in = cursor_over(input->bytes + replay->at, input->size - replay->at);

		if (in.left < RECORD_SIZE_MAX && !input->last) {
			size_t used = replay->at;

			replay->at = 0;
			return trace_input_slide(input, used, decoder->diag) ?: 1;
		}
		if (!in.left)
			return end_stream(decoder, replay);
		if (!replay_get(&in, &replay->record)) {
			decoder_gap(decoder, decoder->summary.cycles,
				    (struct trace_gap){ GAP_BAD_TOKEN, input->offset + replay->at,
							NO_TRACK });
			return end_stream(decoder, replay);
		}
		replay->at = input->size - in.left;
		play(decoder, replay);
	}
	return 1;
}

static void carry_replay(struct carrier *carrier, void *state)
{
	struct replay *replay = state;

	carry_before(carrier, replay, waves);
	carry_value(carrier, replay->tracks);
	for (u32 place = 0; place < REPLAY_PLACES; place++) {
		if (wave_at(replay, place))
			carry_value(carrier, replay->waves[place]);
	}
}

static int list_tokens(struct trace_input *input, token_consumer *consume __maybe_unused,
		       void *context __maybe_unused, struct diag *diag)
{
	return diag_fail(diag, EOPNOTSUPP, "%s: " NO_TOKENS_CAUSE, input->reader.source.path);
}

const struct trace_backend replay_backend = {
	.state_size = sizeof(struct replay),
	.start = start,
	.step = step,
	.carry = carry_replay,
	.list_tokens = list_tokens,
};
