// SPDX-License-Identifier: MIT
/* RDNA tokens one by one, with their fields named. */
#include "decode/rdna/backend.h"

static void describe(const struct rdna_format *format, enum rdna_kind kind, u64 word,
		     struct token *token)
{
	token->name = rdna_kind_name(kind);
	token->field_count = 0;
	for (u32 field = 0; field < RDNA_FIELD_COUNT; field++) {
		const struct rdna_field_layout *layout = &rdna_fields[field];

		if (!(layout->kinds & BIT(kind)) || !layout->masks[format->version])
			continue;
		token->fields[token->field_count].name = layout->name;
		token->fields[token->field_count++].value = rdna_get(format, field, word);
	}
}

const char *rdna_unreadable_cause(const struct rdna_format *format, enum scan_stop stop)
{
	if (stop == SCAN_AT_BAD_VERSION)
		return "the header names a token format other than gfx10's, gfx11's or gfx12's";
	return format->header ? BAD_TOKEN_CAUSE : "the trace does not begin with a header";
}

static int report_stop(const struct trace_input *input, const struct rdna_format *format, u64 at,
		       enum scan_stop stop, struct diag *diag)
{
	const struct source *source = &input->reader.source;

	diag_damage(diag, "%s: offset %" PRIu64 ": %s", source->path,
		    source_file_offset(source, at / 2), rdna_unreadable_cause(format, stop));
	return 0;
}

int rdna_list_tokens(struct trace_input *input, token_consumer *consume, void *context,
		     struct diag *diag)
{
	struct rdna_format format;
	struct token token = { 0 };
	int result;

	rdna_format_reset(&format);
	for (u64 at = 0; !(result = rdna_fill_window(input, at, RDNA_MAX_TOKEN_NIBBLES, diag));) {
		u64 word = rdna_read(&format, input->bytes, (size_t)(at - 2 * input->offset));
		u64 left = 2 * (input->offset + input->size) - at;
		struct rdna_shape shape = format.shapes[(u8)word];

		if (left < 2 || left < shape.nibbles)
			break;
		if (shape.kind == RDNA_INVALID)
			return report_stop(input, &format, at, SCAN_AT_BAD_TOKEN, diag);
		if (shape.kind == RDNA_HEADER && !rdna_format_load(&format, word))
			return report_stop(input, &format, at, SCAN_AT_BAD_VERSION, diag);

		token.time = rdna_advance(&format, token.time, word);
		token.bit_offset = at * NIBBLE_BITS;
		token.bits = (u32)shape.nibbles * NIBBLE_BITS;
		at += shape.nibbles;
		if (shape.kind == RDNA_PAD)
			continue;
		describe(&format, shape.kind, word, &token);
		result = consume(context, &token);
		if (result)
			break;
	}
	return result;
}
