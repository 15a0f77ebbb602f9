// SPDX-License-Identifier: MIT
#include "decode/rdna/backend.h"
#include "decode/rdna/cursor.h"

/* Enough to tell a token's kind. */
#define PREFIX_NIBBLES 2

void rdna_cursor_start(struct rdna_cursor *cursor, struct trace_input *input)
{
	*cursor = (struct rdna_cursor){ .input = input };
	rdna_format_reset(&cursor->format);
}

int rdna_cursor_read(struct rdna_cursor *cursor, struct diag *diag)
{
	if (cursor->stop)
		return 0;
	return rdna_fill_window(cursor->input, cursor->end, RDNA_MAX_TOKEN_NIBBLES, diag) ?: 1;
}

/* Most tokens are instructions, whose low byte says all that it takes to step over them. */
static void skip_common(struct rdna_cursor *cursor, u32 kinds, u64 held)
{
	const u8 *bytes = cursor->input->bytes;
	u64 base = 2 * cursor->input->offset, time = cursor->time;
	size_t at = (size_t)(cursor->end - base), size = (size_t)(held - base);
	u32 seen = 0;

	while (at + RDNA_MAX_TOKEN_NIBBLES <= size) {
		u8 prefix = (u8)(get_le16(bytes + at / 2) >> at % 2 * NIBBLE_BITS);
		const struct rdna_shape *shape = &cursor->format.shapes[prefix];

		if (!shape->is_common || (kinds & BIT(shape->kind)))
			break;
		seen |= BIT(shape->kind);
		time += shape->delta;
		at += shape->nibbles;
	}
	cursor->kinds_seen |= seen;
	cursor->time = time;
	cursor->end = base + at;
}

/* A stream may end inside a token, which is no damage. */
static enum scan_stop take_token(struct rdna_cursor *cursor, u64 left)
{
	const struct trace_input *input = cursor->input;
	struct rdna_format *format = &cursor->format;
	u64 word = rdna_read(format, input->bytes, (size_t)(cursor->end - 2 * input->offset));
	struct rdna_shape shape = format->shapes[(u8)word];

	if (left < PREFIX_NIBBLES || left < shape.nibbles)
		return SCAN_AT_END;
	if (shape.kind == RDNA_INVALID)
		return SCAN_AT_BAD_TOKEN;
	if (shape.kind == RDNA_HEADER && !rdna_format_load(format, word))
		return SCAN_AT_BAD_VERSION;
	cursor->kind = shape.kind;
	cursor->kinds_seen |= BIT(shape.kind);
	cursor->word = word;
	cursor->at = cursor->end;
	cursor->end += shape.nibbles;
	cursor->delta = rdna_advance(format, cursor->time, word) - cursor->time;
	cursor->time += cursor->delta;
	return SCAN_GOES_ON;
}

bool rdna_cursor_next(struct rdna_cursor *cursor, u32 kinds)
{
	const struct trace_input *input = cursor->input;
	u64 held = 2 * (input->offset + input->size);

	do {
		skip_common(cursor, kinds, held);
		if (!input->last && held - cursor->end < RDNA_MAX_TOKEN_NIBBLES)
			return false;
		cursor->stop = take_token(cursor, held - cursor->end);
	} while (!cursor->stop && !(kinds & BIT(cursor->kind)));
	return !cursor->stop;
}

const char *rdna_unreadable_cause(const struct rdna_format *format, enum scan_stop stop)
{
	if (stop == SCAN_AT_BAD_VERSION)
		return "the header names a token format other than gfx10's, gfx11's or gfx12's";
	return format->header ? BAD_TOKEN_CAUSE : "the trace does not begin with a header";
}

void rdna_cursor_report(const struct rdna_cursor *cursor, struct diag *diag)
{
	const struct source *source = &cursor->input->reader.source;

	if (cursor->stop > SCAN_AT_END)
		diag_damage(diag, "%s: offset %" PRIu64 ": %s", source->path,
			    source_file_offset(source, cursor->end / 2),
			    rdna_unreadable_cause(&cursor->format, cursor->stop));
}
