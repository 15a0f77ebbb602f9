// SPDX-License-Identifier: MIT
/* RDNA tokens one by one, with their fields named. */
#include "decode/rdna/backend.h"
#include "decode/rdna/cursor.h"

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

int rdna_list_tokens(struct trace_input *input, token_consumer *consume, void *context,
		     struct diag *diag)
{
	struct rdna_cursor cursor;
	struct token token = { 0 };
	int result;

	rdna_cursor_start(&cursor, input);
	while ((result = rdna_cursor_read(&cursor, diag)) > 0) {
		while (rdna_cursor_next(&cursor, RDNA_ALL_KINDS & ~BIT(RDNA_PAD))) {
			token.time = cursor.time;
			token.bit_offset = cursor.at * NIBBLE_BITS;
			token.bits = (u32)(cursor.end - cursor.at) * NIBBLE_BITS;
			describe(&cursor.format, cursor.kind, cursor.word, &token);
			result = consume(context, &token);
			if (result)
				return result;
		}
	}
	rdna_cursor_report(&cursor, diag);
	return result;
}
