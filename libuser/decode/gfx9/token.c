// SPDX-License-Identifier: MIT
#include "decode/gfx9/token.h"

#define MAX_FIELDS 9

struct token_format {
	const char *name;
	u32 size;
	struct {
		const char *name;
		u64 mask;
	} fields[MAX_FIELDS];
};

/* clang-format off */
#define ARRAY_FIELD { "array", GFX9_PLACE_ARRAY }
#define PLACE_FIELDS ARRAY_FIELD, { "cu", GFX9_PLACE_CU }, \
	{ "simd", GFX9_PLACE_SIMD }, { "slot", GFX9_PLACE_SLOT }
#define QUEUE_FIELDS { "me", GFX9_REG_ME }, { "pipe", GFX9_REG_PIPE }
#define REG_CS_FIELDS QUEUE_FIELDS, { "register", GFX9_REG_CS_REGISTER }, \
	{ "value", GFX9_REG_CS_VALUE }
#define EVENT_FIELDS ARRAY_FIELD, { "stage", GFX9_EVENT_STAGE }, { "event", GFX9_EVENT_NUMBER }
#define TRACK_FIELDS { "simd", GFX9_INST_SIMD }, { "slot", GFX9_INST_SLOT }

static const struct token_format formats[GFX9_TYPE_COUNT] = {
	[GFX9_MISC] = { "MISC", 2, { { "array", GFX9_MISC_ARRAY }, { "kind", GFX9_MISC_KIND } } },
	[GFX9_TIMESTAMP] = { "TIMESTAMP", 8, { { "cycles", GFX9_TIMESTAMP_CYCLES } } },
	[GFX9_REG] = { "REG", 8, {
		QUEUE_FIELDS, { "dropped", GFX9_REG_DROPPED }, { "class", GFX9_REG_CLASS },
		{ "write", GFX9_REG_IS_WRITE }, { "address", GFX9_REG_ADDRESS },
		{ "value", GFX9_REG_VALUE } } },
	[GFX9_WAVE_START] = { "WAVE_START", 4, {
		PLACE_FIELDS, { "me", GFX9_START_ME }, { "pipe", GFX9_START_PIPE },
		{ "source", GFX9_START_SOURCE }, { "lanes", GFX9_START_LANES },
		{ "group", GFX9_START_GROUP } } },
	[GFX9_WAVE_ALLOC] = { "WAVE_ALLOC", 2, { PLACE_FIELDS } },
	[GFX9_REG_CS_PRIV] = { "REG_CS_PRIV", 6, { REG_CS_FIELDS } },
	[GFX9_WAVE_END] = { "WAVE_END", 2, { PLACE_FIELDS } },
	[GFX9_EVENT] = { "EVENT", 2, { EVENT_FIELDS } },
	[GFX9_EVENT_CS] = { "EVENT_CS", 2, { EVENT_FIELDS } },
	[GFX9_EVENT_GFX1] = { "EVENT_GFX1", 2, { EVENT_FIELDS } },
	[GFX9_INST] = { "INST", 2, { TRACK_FIELDS, { "op", GFX9_INST_OP } } },
	[GFX9_INST_PC] = { "INST_PC", 8, {
		TRACK_FIELDS, { "trap_error", GFX9_PC_TRAP_ERROR }, { "dword", GFX9_PC_DWORD } } },
	[GFX9_SHADER_DATA] = { "SHADER_DATA", 6, { PLACE_FIELDS, { "value", GFX9_DATA_VALUE } } },
	[GFX9_ISSUE] = { "ISSUE", 4, { { "simd", GFX9_ISSUE_SIMD }, { "codes", GFX9_ISSUE_CODES } } },
	[GFX9_PERF] = { "PERF", 8, {
		ARRAY_FIELD, { "cu", GFX9_PLACE_CU }, { "bank", GFX9_PERF_BANK },
		{ "count0", GFX9_PERF_COUNT(0) }, { "count1", GFX9_PERF_COUNT(1) },
		{ "count2", GFX9_PERF_COUNT(2) }, { "count3", GFX9_PERF_COUNT(3) } } },
	[GFX9_REG_CS] = { "REG_CS", 6, { REG_CS_FIELDS } },
};
/* clang-format on */

u32 gfx9_token_size(enum gfx9_type type)
{
	return formats[type].size;
}

static bool is_time_reset(u64 token)
{
	return FIELD_GET(GFX9_TYPE, token) == GFX9_MISC &&
	       FIELD_GET(GFX9_MISC_KIND, token) == GFX9_MISC_TIME_RESET;
}

/* The TIMESTAMP that belongs to the time reset at @bytes, or 0. */
static u64 announced_cycles(const u8 *bytes, size_t size)
{
	for (size_t at = GFX9_WORD; at < size;) {
		u64 token = get_le64(bytes + at);

		at += gfx9_token_size(FIELD_GET(GFX9_TYPE, token));
		if (at > size || is_time_reset(token))
			break;
		if (FIELD_GET(GFX9_TYPE, token) == GFX9_TIMESTAMP)
			return FIELD_GET(GFX9_TIMESTAMP_CYCLES, token);
	}
	return 0;
}

/* An unknown time has passed. The token that says how much comes later, but applies from here. */
static void reset_clock(struct gfx9_clock *clock, u64 before, u64 cycles)
{
	s64 since_base;

	if (!cycles)
		return;
	if (!clock->has_base) {
		clock->base = cycles - clock->now + GFX9_STEP;
		clock->has_base = true;
	}
	since_base = (s64)(cycles - clock->base);
	if (since_base > 0)
		clock->now = max(before, (u64)since_base / GFX9_STEP * GFX9_STEP);
}

u32 gfx9_read_token(const struct trace_input *input, size_t at, struct gfx9_clock *clock,
		    u64 *token)
{
	u64 word = get_le64(input->bytes + at), before = clock->now;
	enum gfx9_type type = FIELD_GET(GFX9_TYPE, word);
	size_t left = input->size - at;
	u32 size = gfx9_token_size(type);

	if (size > left || (is_time_reset(word) && left < GFX9_LOOK_AHEAD && !input->last))
		return 0;
	if (type == GFX9_MISC)
		clock->now += GFX9_STEP * FIELD_GET(GFX9_MISC_DELTA, word);
	else if (type != GFX9_TIMESTAMP)
		clock->now += GFX9_STEP * FIELD_GET(GFX9_DELTA, word);
	if (is_time_reset(word))
		reset_clock(clock, before,
			    announced_cycles(input->bytes + at,
					     min(left, (size_t)GFX9_LOOK_AHEAD)));
	*token = word & GENMASK_ULL(size * 8 - 1, 0);
	return size;
}

static void describe(struct token *token, u64 word)
{
	const struct token_format *format = &formats[FIELD_GET(GFX9_TYPE, word)];
	u32 i;

	token->name = format->name;
	token->bits = format->size * 8;
	for (i = 0; i < MAX_FIELDS && format->fields[i].name; i++) {
		token->fields[i].name = format->fields[i].name;
		token->fields[i].value = FIELD_GET(format->fields[i].mask, word);
	}
	token->field_count = i;
}

int gfx9_list_tokens(struct trace_input *input, token_consumer *consume, void *context,
		     struct diag *diag)
{
	struct gfx9_clock clock = { 0 };
	size_t at = 0;
	int result = 0;

	while (!result) {
		struct token token;
		u64 word;
		u32 size = gfx9_read_token(input, at, &clock, &word);

		if (!size && input->last)
			break;
		if (!size) {
			result = trace_input_slide(input, at, diag);
			at = 0;
			continue;
		}
		token.bit_offset = (input->offset + at) * 8;
		token.time = clock.now;
		at += size;
		if (word) {
			describe(&token, word);
			result = consume(context, &token);
		}
	}
	return result;
}
