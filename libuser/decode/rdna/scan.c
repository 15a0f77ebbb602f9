// SPDX-License-Identifier: MIT
#include "base/bytes.h"
#include "decode/decoder.h"
#include "decode/rdna/scan.h"

/*
 * The first READY of a cycle can overtake any number of tokens, as the markers that we add for RGP
 * may put a thousand there. Hardware writes no second one, so this limit only bounds the work.
 */
#define MAX_OVERTAKEN 64

static bool is_kept(const struct rdna_scan *scan, u32 op)
{
	enum rdna_action action = scan->format.ops[op].action;

	if (action == ACTION_OTHER_SIMD)
		return scan->wanted & BIT(TRACE_OTHER_SIMD);
	if (action == ACTION_INSN || op == RDNA_KIND_OP(RDNA_READY))
		return !(scan->wanted & TRACE_SKIM);
	return action != ACTION_NONE;
}

static void choose_kept(struct rdna_scan *scan)
{
	for (u32 op = 0; op < RDNA_OP_COUNT; op++)
		scan->kept[op] = is_kept(scan, op) ? sizeof(struct rdna_token) : 0;
}

void rdna_scan_start(struct rdna_scan *scan, u32 wanted)
{
	rdna_format_reset(&scan->format);
#ifdef VECTOR_TARGET
	scan->use_vectors = has_vectors();
#endif
	scan->wanted = wanted;
	scan->stop = SCAN_GOES_ON;
	scan->at = 0;
	scan->clock = 0;
	rdna_scan_drop(scan, scan->count);
	choose_kept(scan);
}

int rdna_fill_window(struct trace_input *input, u64 at, u64 nibbles, struct diag *diag)
{
	while (!input->last && at + nibbles > 2 * (input->offset + input->size)) {
		int result = trace_input_slide(input, (size_t)(at / 2 - input->offset), diag);

		if (result)
			return result;
	}
	return 0;
}

/* Always writes the token, and gives its size only if it is to be kept, so that nothing branches. */
static inline u32 put_token(struct rdna_scan *scan, struct rdna_token *token,
			    const struct rdna_shape *shape, u32 shift, u64 word, u64 time, u64 at)
{
	u32 op = ((u32)(word >> shift) & shape->op_mask) | shape->op;

	token->time = time;
	token->word = word;
	token->at = at;
	token->op = (u16)op;
	token->slot = (u8)((word >> shape->slot_shift) % RDNA_SLOTS);
	return scan->kept[op];
}

static void expand_immed_mask(struct rdna_scan *scan, u64 word)
{
	for (u64 slots = rdna_get(&scan->format, IMMED_MASK_SLOTS, word); slots;
	     slots &= slots - 1) {
		struct rdna_token *token = &scan->tokens[scan->count++];

		*token = (struct rdna_token){ .time = scan->clock,
					      .at = scan->at,
					      .op = RDNA_KIND_OP(RDNA_IMMED),
					      .slot = (u8)__builtin_ctzll(slots) };
	}
}

static enum scan_stop take_header(struct rdna_scan *scan, u64 word)
{
	if (word == scan->format.header)
		return SCAN_GOES_ON;
	if (scan->count)
		return SCAN_AT_HEADER;
	if (!rdna_format_load(&scan->format, word))
		return SCAN_AT_BAD_VERSION;
	choose_kept(scan);
	return SCAN_GOES_ON;
}

/* Register writes, stamps and status tokens are frequent, and most tell us nothing but the time. */
static __always_inline bool is_only_time(const struct rdna_scan *scan, enum rdna_kind kind,
					 u64 word)
{
	const struct rdna_format *format = &scan->format;

	if (kind == RDNA_REG) {
		u32 reg = rdna_compute_register(format, word);

		return reg >= COMPUTE_REGISTER_COUNT && reg != COMPUTE_DISPATCH_END &&
		       reg != NO_INDEX;
	}
	if (kind == RDNA_STAMP) {
		enum rdna_stamp meaning = rdna_stamp_meaning(format, word);

		return meaning == STAMP_IS_REALTIME ? !(scan->wanted & BIT(TRACE_REALTIME))
						    : meaning != STAMP_IS_DELTA_AFTER_LOSS;
	}
	return kind == RDNA_STATUS && !rdna_get(format, STATUS_DATA_LOST, word) &&
	       !rdna_get(format, STATUS_CONTEXT_SAVE, word);
}

/* Takes one token of any kind, anywhere. A stream may end inside one, which is no damage. */
static void scan_any(struct rdna_scan *scan, const struct trace_input *input)
{
	const struct rdna_format *format = &scan->format;
	size_t at = (size_t)(scan->at - 2 * input->offset), left = 2 * input->size - at;
	u64 word = rdna_read(format, input->bytes, at);
	struct rdna_shape shape = format->shapes[(u8)word];

	if (left < 2 || left < shape.nibbles)
		scan->stop = SCAN_AT_END;
	else if (shape.kind == RDNA_INVALID)
		scan->stop = SCAN_AT_BAD_TOKEN;
	else if (shape.kind == RDNA_HEADER)
		scan->stop = take_header(scan, word);
	if (scan->stop)
		return;

	scan->clock = rdna_advance(format, scan->clock, word);
	if (shape.kind == RDNA_IMMED_MASK && !(scan->wanted & TRACE_SKIM))
		expand_immed_mask(scan, word);
	else if (!is_only_time(scan, shape.kind, word))
		scan->count += !!put_token(scan, &scan->tokens[scan->count], &shape,
					   rdna_spread_shift(format, INST_OP),
					   shape.is_common ? spread_token(word) : word, scan->clock,
					   scan->at);
	scan->at += shape.nibbles;
}

/*
 * Takes common tokens until another kind comes, or nibble @end. Nibbles count from @bytes, which is
 * at nibble @base of the stream. Nothing here branches on what a token is.
 */
static __always_inline void scan_common(struct rdna_scan *scan, const u8 *bytes, u64 base,
					size_t end, bool use_skip_table)
{
	struct rdna_token *token = &scan->tokens[scan->count];
	u32 shift = rdna_spread_shift(&scan->format, INST_OP);
	size_t at = (size_t)(scan->at - base);
	u64 clock = scan->clock;

	while (at < end) {
		u64 word = use_skip_table
				   ? get_le64(scan->skip_table.spread + at)
				   : spread_token(get_le32(bytes + at / 2) >> at % 2 * NIBBLE_BITS);
		const struct rdna_shape *shape = opaque(&scan->format.shapes[(u8)word]);

		if (unlikely(!shape->is_common))
			break;
		clock += shape->delta;
		token = (void *)token +
			put_token(scan, token, shape, shift, word, clock, base + at);
		if (use_skip_table) {
			clock += scan->skip_table.cycles[at];
			at += scan->skip_table.nibbles[at];
		} else {
			at += shape->nibbles;
		}
	}
	scan->count = (u32)(token - scan->tokens);
	scan->at = base + at;
	scan->clock = clock;
}

/* The same for tokens of one @kind. As their length is known, each need not wait for the last. */
static __always_inline void scan_run(struct rdna_scan *scan, const u8 *bytes, u64 base, size_t end,
				     enum rdna_kind kind)
{
	const struct rdna_format *format = &scan->format;
	size_t at = (size_t)(scan->at - base),
	       nibbles = format->shapes[format->prefixes[kind]].nibbles;
	u64 clock = scan->clock;

	for (; at < end; at += nibbles) {
		u64 word = rdna_read(format, bytes, at);
		const struct rdna_shape *shape = &format->shapes[(u8)word];

		if (shape->kind != kind)
			break;
		clock = rdna_advance(format, clock, word);
		if (!is_only_time(scan, kind, word))
			scan->count += !!put_token(scan, &scan->tokens[scan->count], shape, 0, word,
						   clock, base + at);
	}
	scan->at = base + at;
	scan->clock = clock;
}

static __always_inline void scan_inside(struct rdna_scan *scan, const struct trace_input *input,
					u64 end, bool use_skip_table)
{
	const u8 *bytes = input->bytes + (scan->at / 2 - input->offset);
	u64 base = scan->at - scan->at % 2;
	size_t size = (size_t)(end - base);

#ifdef VECTOR_TARGET
	if (use_skip_table)
		rdna_find_skip_table(&scan->skip_table, bytes, size / 2);
#endif
	while (!scan->stop && scan->at < end) {
		u8 prefix = (u8)rdna_read(&scan->format, bytes, (size_t)(scan->at - base));
		const struct rdna_shape *shape = &scan->format.shapes[prefix];

		if (shape->is_common)
			scan_common(scan, bytes, base, size, use_skip_table);
		else if (shape->kind == RDNA_REG)
			scan_run(scan, bytes, base, size, RDNA_REG);
		else if (shape->kind == RDNA_STATUS)
			scan_run(scan, bytes, base, size, RDNA_STATUS);
		else if (shape->kind == RDNA_STAMP)
			scan_run(scan, bytes, base, size, RDNA_STAMP);
		else
			scan_any(scan, input);
	}
}

#ifdef VECTOR_TARGET
static VECTOR_TARGET void scan_by_skip_table(struct rdna_scan *scan,
					     const struct trace_input *input, u64 end)
{
	scan_inside(scan, input, end, true);
}
#endif

static void scan_piece(struct rdna_scan *scan, const struct trace_input *input, u64 end)
{
	u64 held = 2 * (input->offset + input->size);

	/*
	 * The stream's last tokens may be cut. Before a header, strides would step over execution
	 * reports that are not valid yet.
	 */
	end = min(end, held - min(held, (u64)SCAN_REACH));
	if (scan->at >= end || !scan->format.header) {
		scan_any(scan, input);
		return;
	}
#ifdef VECTOR_TARGET
	if (scan->use_vectors) {
		scan_by_skip_table(scan, input, end);
		return;
	}
#endif
	scan_inside(scan, input, end, false);
}

/* Before gfx12 a READY comes a cycle late, so it takes effect before all else of its own cycle. */
static void advance_ready_tokens(struct rdna_scan *scan, u32 first)
{
	u64 previous = 0;

	for (struct rdna_token *token = scan->tokens + first; token < scan->tokens + scan->count;
	     token++) {
		struct rdna_token *place = token, ready;
		ptrdiff_t limit = token->time == previous ? MAX_OVERTAKEN : SCAN_CAPACITY;

		if (token->op != RDNA_KIND_OP(RDNA_READY) || !token->time)
			continue;
		ready = *token;
		previous = ready.time;
		while (place > scan->tokens && place[-1].time == ready.time &&
		       token - place < limit) {
			*place = place[-1];
			place--;
		}
		if (token - place < limit)
			ready.time--;
		*place = ready;
	}
}

int rdna_scan_batch(struct rdna_scan *scan, struct trace_input *input, struct diag *diag)
{
	u32 first = scan->count;

	if (scan->stop == SCAN_AT_HEADER)
		scan->stop = SCAN_GOES_ON;
	while (!scan->stop && scan->count < first + SCAN_BATCH) {
		u64 end = round_up(scan->at + 1, SCAN_PIECE);
		int result = rdna_fill_window(input, scan->at, end + SCAN_REACH - scan->at, diag);

		if (result)
			return result;
		while (!scan->stop && scan->at < end)
			scan_piece(scan, input, end);
	}
	if (scan->format.version < RDNA_GFX12)
		advance_ready_tokens(scan, first);
	return 0;
}

void rdna_scan_drop(struct rdna_scan *scan, u32 count)
{
	scan->count -= count;
	memmove(scan->tokens, scan->tokens + count, scan->count * sizeof(*scan->tokens));
}
