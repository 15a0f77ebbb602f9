// SPDX-License-Identifier: MIT
#include "decode/rdna/backend.h"

static void take_register(struct rdna *rdna, const struct rdna_token *token)
{
	struct user_data write = { .reg = rdna_field_of(rdna, token, REG_NUMBER),
				   .value = rdna_field_of(rdna, token, REG_VALUE),
				   .me = (u8)rdna_field_of(rdna, token, REG_ME),
				   .pipe = (u8)rdna_field_of(rdna, token, REG_PIPE) };
	bool is_relative = rdna_field_of(rdna, token, REG_IS_COMPUTE);
	u32 compute = rdna_compute_register(&rdna->scan.format, token->word);

	if (compute != NO_INDEX) {
		compute_pipe_write(decoder_pipe(rdna->decoder, write.me, write.pipe), compute,
				   write.value);
		if (compute == COMPUTE_DISPATCH_END && write.me % DECODER_MES == GRAPHICS_ME)
			rdna->graphics.dispatching = false;
	} else if (!is_relative || rdna->scan.format.version == RDNA_GFX10) {
		rdna_graphics_write(rdna, write.reg, write.value);
		decoder_user_data(rdna->decoder, token->time, write);
	}
}

static void take_initiator(struct rdna *rdna, const struct rdna_token *token)
{
	u32 me = rdna_field_of(rdna, token, INITIATOR_ME);

	if (!rdna_is_dispatch(&rdna->scan.format, token->word))
		return;
	decoder_dispatch(rdna->decoder, token->time, me,
			 rdna_field_of(rdna, token, INITIATOR_PIPE));
	if (me % DECODER_MES == GRAPHICS_ME)
		rdna->graphics.dispatching = true;
}

static void lose_data(struct rdna *rdna, const struct rdna_token *token)
{
	rdna_lose_waves(rdna, token->time);
	decoder_gap(rdna->decoder, token->time,
		    (struct trace_gap){ GAP_DATA_LOST, token_offset(token), NO_TRACK });
}

static void release_realtime(struct rdna *rdna)
{
	struct trace_event event = { .kind = TRACE_REALTIME,
				     .time = rdna->realtime.time,
				     .realtime = rdna->realtime.value };

	if (rdna->has_realtime)
		decoder_emit(rdna->decoder, &event);
	rdna->has_realtime = false;
}

/* The token holds only the clock's low bits: 36 on gfx11, which wrap in 11 minutes. */
static u64 unwrap_realtime(struct rdna *rdna, u64 word)
{
	u64 range = rdna_get(&rdna->scan.format, STAMP_VALUE, UINT64_MAX) + 1;
	u64 last = rdna->realtime_unwrapped;
	u64 value = last - last % range + rdna_get(&rdna->scan.format, STAMP_VALUE, word);

	if (value + range / 2 < last)
		value += range;
	rdna->realtime_unwrapped = value;
	return value;
}

/* Two samples that do not both move forward become their mean, so that rates are finite. */
static void take_realtime(struct rdna *rdna, const struct rdna_token *token)
{
	struct realtime_sample sample = { token->time, unwrap_realtime(rdna, token->word) };
	struct realtime_sample *held = &rdna->realtime;

	if (rdna->has_realtime && (sample.time <= held->time || sample.value <= held->value)) {
		held->time = (held->time + sample.time) / 2;
		held->value = (held->value + sample.value) / 2;
		return;
	}
	release_realtime(rdna);
	*held = sample;
	rdna->has_realtime = true;
}

static void take_stamp(struct rdna *rdna, const struct rdna_token *token)
{
	enum rdna_stamp meaning = rdna_stamp_meaning(&rdna->scan.format, token->word);

	if (meaning == STAMP_IS_REALTIME)
		take_realtime(rdna, token);
	else if (meaning == STAMP_IS_DELTA_AFTER_LOSS)
		lose_data(rdna, token);
}

static void take_status(struct rdna *rdna, const struct rdna_token *token)
{
	if (rdna_field_of(rdna, token, STATUS_DATA_LOST))
		lose_data(rdna, token);
	if (rdna_field_of(rdna, token, STATUS_CONTEXT_SAVE)) {
		for (u32 slot = 0; slot < RDNA_SLOTS; slot++)
			rdna_enter_handler(rdna, slot);
	}
}

static void take_shader_data(struct rdna *rdna, const struct rdna_token *token,
			     enum rdna_field value)
{
	struct trace_event event = { .kind = TRACE_SHADER_DATA, .time = token->time };

	if (rdna_field_of(rdna, token, DATA_DISCARD))
		return;
	event.shader_data.value = rdna_field_of(rdna, token, value);
	event.shader_data.cu = rdna_cu(rdna_field_of(rdna, token, DATA_ARRAY),
				       rdna_field_of(rdna, token, DATA_WGP));
	event.shader_data.simd = (u8)rdna_field_of(rdna, token, DATA_SIMD);
	event.shader_data.slot = (u8)rdna_field_of(rdna, token, DATA_SLOT);
	decoder_emit(rdna->decoder, &event);
}

static void take_other_simd(struct rdna *rdna, const struct rdna_token *token, struct rdna_op op)
{
	const struct rdna_format *format = &rdna->scan.format;
	struct trace_event event = { .kind = TRACE_OTHER_SIMD, .time = token->time };

	event.other_simd.cycles = op.cycles;
	event.other_simd.cu = rdna_cu((u32)rdna_get(format, HEADER_ARRAY, format->header),
				      (u32)rdna_get(format, HEADER_WGP, format->header));
	event.other_simd.category = op.category;
	decoder_emit(rdna->decoder, &event);
}

static void take_by_kind(struct rdna *rdna, const struct rdna_token *token)
{
	switch (token->op - RDNA_INST_OPS) {
	case RDNA_START:
	case RDNA_START_EXT:
		rdna_wave_start(rdna, token);
		break;
	case RDNA_END:
		rdna_wave_end(rdna, token);
		break;
	case RDNA_PC:
		rdna_wave_pc(rdna, token);
		break;
	case RDNA_REG:
		take_register(rdna, token);
		break;
	case RDNA_INITIATOR:
		take_initiator(rdna, token);
		break;
	case RDNA_STAMP:
		take_stamp(rdna, token);
		break;
	case RDNA_STATUS:
		take_status(rdna, token);
		break;
	case RDNA_DATA:
		take_shader_data(rdna, token, DATA_VALUE);
		break;
	case RDNA_DATA_SHORT:
		take_shader_data(rdna, token, DATA_SHORT_VALUE);
		break;
	default:
		break;
	}
}

void rdna_take_other(struct rdna *rdna, const struct rdna_token *token)
{
	struct rdna_op op = rdna->scan.format.ops[token->op];

	if (op.action == ACTION_OTHER_SIMD)
		take_other_simd(rdna, token, op);
	else if (op.action == ACTION_ENTER_HANDLER)
		rdna_enter_handler(rdna, token->slot);
	else if (op.action == ACTION_LEAVE_HANDLER)
		rdna_leave_handler(rdna, token->slot);
	else
		take_by_kind(rdna, token);
}

/*
 * Before gfx12, a READY still to come can overtake the tokens of the newest cycle. So those wait
 * for the next batch, unless none is coming.
 */
static void take_tokens(struct rdna *rdna)
{
	struct rdna_scan *scan = &rdna->scan;
	u32 count = scan->count;

	while (!scan->stop && count && scan->count - count < SCAN_MAX_KEPT &&
	       scan->tokens[count - 1].time == scan->clock)
		count--;
	if (count)
		rdna_run_tokens(rdna, scan->tokens, scan->tokens + count);
	rdna_scan_drop(scan, count);
}

static void finish(struct rdna *rdna)
{
	struct trace_decoder *decoder = rdna->decoder;
	const struct rdna_scan *scan = &rdna->scan;

	rdna_cut_waves(rdna, scan->clock);
	release_realtime(rdna);
	decoder->summary.cycles = scan->clock;
	if (scan->stop == SCAN_AT_END)
		return;
	decoder->unreadable = rdna_unreadable_cause(&scan->format, scan->stop);
	decoder_gap(decoder, scan->clock,
		    (struct trace_gap){ GAP_BAD_TOKEN, scan->at / 2, NO_TRACK });
}

static int rdna_step(struct trace_decoder *decoder, void *state)
{
	struct rdna *rdna = state;
	struct rdna_scan *scan = &rdna->scan;
	u64 clock = scan->clock;
	int result = rdna_scan_batch(scan, &decoder->input, decoder->diag);

	if (result)
		return result;
	if (rdna->header != scan->format.header) {
		rdna->header = scan->format.header;
		rdna_follow_header(rdna, clock);
		rdna_load_steps(rdna);
	}
	take_tokens(rdna);
	if (scan->stop == SCAN_GOES_ON || scan->stop == SCAN_AT_HEADER)
		return 1;
	finish(rdna);
	return 0;
}

static void rdna_start(struct trace_decoder *decoder, void *state)
{
	struct rdna *rdna = state;

	/* A stream that was left half read may have waves alive. */
	for (u32 slot = 0; rdna->decoder && slot < RDNA_SLOTS; slot++)
		rdna->tracks[slot].phase = TRACK_FREE;
	memset(rdna, 0, offsetof(struct rdna, scan));
	rdna->decoder = decoder;
	rdna_scan_start(&rdna->scan, decoder->wanted);
}

static void rdna_carry(struct carrier *carrier, void *state)
{
	struct rdna *rdna = state;
	struct rdna_scan *scan = &rdna->scan;

	carry_before(carrier, rdna, scan);
	carry_before(carrier, scan, skip_table);
	carry(carrier, scan->tokens, scan->count * sizeof(*scan->tokens));
	carry_value(carrier, rdna->steps);
	for (u32 place = 0; place < RDNA_PLACES; place++) {
		if (rdna->uses[place] == PLACE_UNTRACED)
			carry_value(carrier, rdna->waves[place]);
	}
	for (struct rdna_track *track = rdna->tracks; track < rdna->tracks + RDNA_SLOTS; track++) {
		carry_before(carrier, track, held);
		carry(carrier, track->held, track->held_count * sizeof(*track->held));
	}
}

const struct trace_backend rdna_backend = {
	.state_size = sizeof(struct rdna),
	.start = rdna_start,
	.step = rdna_step,
	.carry = rdna_carry,
	.list_tokens = rdna_list_tokens,
};
