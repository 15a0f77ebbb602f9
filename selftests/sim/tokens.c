// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Turns a tape's RDNA stream into what a trace unit would write under its own settings: the traced
 * waves move to the SIMD that it watches, and the classes of token that it excludes go. No token's
 * time changes.
 */
#include <linux/slab.h>

#include "sim.h"

#define HEADER_PREFIX_MASK GENMASK(6, 0)
#define HEADER_VERSION GENMASK(12, 7)
#define HEADER_SIMD GENMASK(14, 13)
#define HEADER_WGP GENMASK(17, 15)
#define HEADER_ARRAY BIT(19)
#define FIRST_GFX11_VERSION 3

/* SQ_THREAD_TRACE_MASK */
#define MASK_SIMD GENMASK(1, 0)
#define MASK_WGP GENMASK(7, 4)
#define MASK_ARRAY BIT(9)

/* The bits of SQ_THREAD_TRACE_TOKEN_MASK that exclude a class. */
#define MEM_EXEC BIT(0)
#define ALU_EXEC BIT(1)
#define VALU BIT(2)
#define READY BIT(3)
#define START_END BIT(4)
#define IMMEDIATE BIT(5)
#define REG BIT(6)
#define EVENT BIT(7)
#define INST BIT(8)
#define UTIL BIT(9)
#define ALLOC BIT(10)
#define CLASSES GENMASK(10, 0)
/* What a shader writes. The register cannot exclude it. */
#define SHADER_DATA BIT(11)
#define OF_WAVES ((CLASSES | SHADER_DATA) & ~(REG | EVENT))

#define TICK_PREFIX 0x8
#define TICK_EXTRA GENMASK(7, 4)
#define TICK_LEAST 4
#define TICK_MOST (TICK_LEAST + FIELD_MAX(TICK_EXTRA))
#define TICK_BITS 8
#define STAMP_PREFIX 0x01
#define GFX10_STAMP_OF_TIME BIT(14)

/* Every field that is read or changed here lies in a token's first 32 bits. */
#define WORD_BITS 32
#define PREFIX_BITS 8
/* At worst, a time stamp of 64 bits stands in for a token of 8, before another of 8. */
#define MOST_GROWTH 5

enum format {
	GFX10,
	GFX11,
	GFX12,
	FORMAT_COUNT
};

struct place_fields {
	u32 array, simd, wgp;
};

struct token {
	u8 prefix, prefix_bits;
	u8 bits[FORMAT_COUNT]; /* 0 in a format that lacks it */
	u32 delta;
	u32 class;
	struct place_fields place;
};

/* clang-format off */
#define START_OLD { BIT(7), GENMASK(9, 8), GENMASK(12, 10) }
#define START_NEW { BIT(7), GENMASK(9, 8), GENMASK(13, 10) }
#define END_OLD { BIT(8), GENMASK(10, 9), GENMASK(13, 11) }
#define END_NEW { BIT(8), GENMASK(10, 9), GENMASK(14, 11) }
#define DATA_OLD END_OLD
#define DATA_NEW { BIT(10), GENMASK(12, 11), GENMASK(16, 13) }

static const struct token tokens[] = {
	{ 0x00, 4, {  4,  4,  4 } },					/* PAD */
	{ 0x08, 4, {  8,  8,  8 } },					/* TICK */
	{ 0x01, 7, { 64, 48, 64 } },					/* STAMP */
	{ 0x11, 7, { 64, 64, 64 }, .place = { HEADER_ARRAY, HEADER_SIMD, HEADER_WGP } },
	{ 0x51, 7, { 24, 24, 24 }, GENMASK(15, 7) },			/* STATUS */
	{ 0x02, 3, { 20, 20,  0 }, GENMASK(6, 4),  INST },
	{ 0x02, 3, {  0,  0, 20 }, GENMASK(5, 3),  INST },
	{ 0x21, 7, { 64, 64, 72 }, GENMASK(10, 8), INST },		/* PC */
	{ 0x03, 3, { 12, 12, 12 }, GENMASK(5, 3),  VALU },
	{ 0x0d, 4, { 12, 12, 12 }, GENMASK(6, 4),  IMMEDIATE },
	{ 0x04, 5, { 24, 24, 24 }, GENMASK(7, 5),  IMMEDIATE },		/* IMMED_MASK */
	{ 0x14, 5, { 24, 24, 24 }, GENMASK(7, 5),  READY },
	{ 0x0e, 4, {  8,  8,  8 }, GENMASK(5, 4),  ALU_EXEC },
	{ 0x0f, 4, {  8,  8,  8 }, GENMASK(5, 4),  MEM_EXEC },
	{ 0x0c, 5, { 32, 32,  0 }, GENMASK(6, 5),  START_END, START_OLD },
	{ 0x0c, 5, {  0,  0, 32 }, GENMASK(6, 5),  START_END, START_NEW },
	{ 0x15, 5, { 20, 20,  0 }, GENMASK(7, 5),  START_END, END_OLD },
	{ 0x15, 5, {  0,  0, 20 }, GENMASK(7, 5),  START_END, END_NEW },
	{ 0x05, 5, { 20, 20, 24 }, GENMASK(7, 5),  ALLOC },
	{ 0x09, 4, { 64, 64, 64 }, GENMASK(6, 4),  REG },
	{ 0x71, 7, { 64, 64, 64 }, GENMASK(9, 7),  REG },		/* INITIATOR */
	{ 0x61, 8, { 24, 24, 24 }, GENMASK(10, 8), EVENT },
	{ 0xe1, 8, { 32, 32, 32 }, GENMASK(10, 8), EVENT },
	{ 0x31, 7, { 64, 48, 48 }, GENMASK(8, 7),  UTIL },
	{ 0x06, 5, { 52, 52,  0 }, GENMASK(7, 5),  SHADER_DATA, DATA_OLD },
	{ 0x16, 5, { 28, 28,  0 }, GENMASK(7, 5),  SHADER_DATA, DATA_OLD },
	{ 0x06, 7, {  0,  0, 56 }, GENMASK(9, 7),  SHADER_DATA, DATA_NEW },
	{ 0x46, 7, {  0,  0, 32 }, GENMASK(9, 7),  SHADER_DATA, DATA_NEW },
};

/* clang-format on */

struct editor {
	const struct sim_stream *input;
	enum format format;
	u32 old_header, new_header;
	u64 owed; /* Cycles of the tokens that were left out since the last that was kept. */

	u8 *output;
	u64 pending; /* Bits that do not yet fill a byte of the output. */
	u32 pending_bits;
	u8 token_at[1 << PREFIX_BITS]; /* 1 + the index in tokens[], by a token's first byte */
};

static u32 read_word(const struct sim_stream *stream, u64 bit)
{
	__le64 bytes = 0;

	if (bit / 8 + sizeof(bytes) <= stream->size)
		memcpy(&bytes, stream->data + bit / 8, sizeof(bytes));
	else
		memcpy(&bytes, stream->data + bit / 8, stream->size - bit / 8);
	return le64_to_cpu(bytes) >> bit % 8;
}

static void put_bits(struct editor *editor, u32 value, u32 count)
{
	editor->pending |= (value & GENMASK_ULL(count - 1, 0)) << editor->pending_bits;
	for (editor->pending_bits += count; editor->pending_bits >= 8; editor->pending_bits -= 8) {
		*editor->output++ = editor->pending;
		editor->pending >>= 8;
	}
}

static void copy_bits(struct editor *editor, u64 start, u64 end)
{
	for (u64 bit = start; bit < end; bit += WORD_BITS)
		put_bits(editor, read_word(editor->input, bit), min_t(u64, end - bit, WORD_BITS));
}

static u32 with_field(u32 word, u32 mask, u32 value)
{
	return (word & ~mask) | (value << __ffs(mask) & mask);
}

static void put_owed_time(struct editor *editor)
{
	u64 cycles = editor->owed;
	u64 stamp = STAMP_PREFIX |
		    (editor->format == GFX10 ? GFX10_STAMP_OF_TIME | cycles << 16 : cycles << 12);

	editor->owed = 0;
	if (cycles >= TICK_LEAST && cycles <= TICK_MOST) {
		put_bits(editor, with_field(TICK_PREFIX, TICK_EXTRA, cycles - TICK_LEAST),
			 TICK_BITS);
	} else if (cycles) {
		put_bits(editor, stamp, WORD_BITS);
		put_bits(editor, stamp >> WORD_BITS, editor->format == GFX11 ? 16 : WORD_BITS);
	}
}

/* The time that is owed goes into the token's delta if it fits, and otherwise before the token. */
static u32 settle_time(struct editor *editor, const struct token *token, u32 word)
{
	if (token->delta) {
		editor->owed += sim_field(token->delta, word);
		word &= ~token->delta;
		if (editor->owed <= sim_field(token->delta, U32_MAX)) {
			word = with_field(word, token->delta, editor->owed);
			editor->owed = 0;
		}
	}
	put_owed_time(editor);
	return word;
}

/* Swaps the two values that the old and the new header have in one field, so no waves collide. */
static u32 swap_place(const struct editor *editor, u32 word, u32 field, u32 header_field)
{
	u32 old = sim_field(header_field, editor->old_header);
	u32 new = sim_field(header_field, editor->new_header);
	u32 value = sim_field(field, word);

	return with_field(word, field, value == old ? new : value == new ? old : value);
}

static void put_token(struct editor *editor, const struct token *token, u32 word, u64 start)
{
	u32 bits = token->bits[editor->format];

	if (editor->owed)
		word = settle_time(editor, token, word);
	if (token->place.wgp) {
		word = swap_place(editor, word, token->place.array, HEADER_ARRAY);
		word = swap_place(editor, word, token->place.simd, HEADER_SIMD);
		word = swap_place(editor, word, token->place.wgp, HEADER_WGP);
	}
	put_bits(editor, word, min_t(u32, bits, WORD_BITS));
	copy_bits(editor, start + WORD_BITS, start + bits);
}

static void index_tokens(struct editor *editor)
{
	for (u32 i = 0; i < ARRAY_SIZE(tokens); i++) {
		if (!tokens[i].bits[editor->format])
			continue;
		for (u32 byte = tokens[i].prefix; byte < ARRAY_SIZE(editor->token_at);
		     byte += BIT(tokens[i].prefix_bits))
			editor->token_at[byte] = 1 + i;
	}
}

/* Returns the bit at which it stopped: the end, or a token that is unknown or cut short. */
static u64 edit_tokens(struct editor *editor, u32 excluded)
{
	u64 bit = 0, end = editor->input->size * 8ull;

	while (bit < end) {
		u32 word = read_word(editor->input, bit);
		u32 index = editor->token_at[(u8)word];
		const struct token *token = index ? &tokens[index - 1] : NULL;

		if (!token || bit + token->bits[editor->format] > end)
			break;
		if (token->class & excluded)
			editor->owed += sim_field(token->delta, word);
		else if (editor->owed && token->prefix == TICK_PREFIX)
			editor->owed += TICK_LEAST + FIELD_GET(TICK_EXTRA, word);
		else
			put_token(editor, token, word, bit);
		bit += token->bits[editor->format];
	}
	return bit;
}

static int edit(const struct sim_stream *input, u32 new_header, u32 excluded,
		struct sim_stream *output)
{
	u32 version = FIELD_GET(HEADER_VERSION, new_header);
	struct editor editor = {
		.input = input,
		.format = version < FIRST_GFX11_VERSION ? GFX10
							: GFX11 + version - FIRST_GFX11_VERSION,
		.old_header = read_word(input, 0),
		.new_header = new_header,
	};
	u64 stop;

	output->data = kvmalloc_array(input->size, MOST_GROWTH, GFP_KERNEL);
	if (!output->data)
		return -ENOMEM;
	editor.output = output->data;
	index_tokens(&editor);
	stop = edit_tokens(&editor, excluded);
	/* Keep a last token that is cut short only if nothing moved, or padding completes it. */
	if ((editor.output - output->data) * 8 + editor.pending_bits == stop)
		copy_bits(&editor, stop, input->size * 8ull);
	if (editor.pending_bits)
		put_bits(&editor, 0, 8 - editor.pending_bits);
	output->size = editor.output - output->data;
	return 0;
}

/* Whether the stream starts as this chip's own do. Tests play arbitrary bytes too. */
bool sim_tokens_fit(const struct sim_sqtt_layout *layout, const struct sim_stream *stream)
{
	return layout->token_mask && stream->size >= sizeof(layout->header) &&
	       !((read_word(stream, 0) ^ layout->header) & (HEADER_PREFIX_MASK | HEADER_VERSION));
}

u64 sim_tokens_header(const struct sim_sqtt_layout *layout, u32 mask)
{
	return layout->header | FIELD_PREP(HEADER_SIMD, FIELD_GET(MASK_SIMD, mask)) |
	       FIELD_PREP(HEADER_WGP, FIELD_GET(MASK_WGP, mask)) |
	       FIELD_PREP(HEADER_ARRAY, FIELD_GET(MASK_ARRAY, mask));
}

/* As a unit with that header and TOKEN_MASK writes it. The caller frees the output's data. */
int sim_tokens_trace(const struct sim_stream *input, u64 header, u32 token_mask,
		     struct sim_stream *output)
{
	return edit(input, header, token_mask & CLASSES, output);
}

/* What an engine that gets no wave sees of the same work: its registers, events and clock. */
int sim_tokens_without_waves(const struct sim_stream *input, struct sim_stream *output)
{
	return edit(input, read_word(input, 0), OF_WAVES, output);
}
