// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

#define ESCAPE_MAX sizeof("\\u0000")
#define ELLIPSIS "..."
#define LAST_CODE_POINT 0x10ffff
#define REPLACEMENT_CHARACTER 0xfffd

struct character {
	u32 code; /* a byte's value if it is not UTF-8 */
	u32 length;
	bool valid;
};

static bool is_surrogate(u32 code)
{
	return code >= 0xd800 && code <= 0xdfff;
}

static struct character next_character(const char *text)
{
	static const u32 least_for_length[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const u8 *bytes = (const u8 *)text;
	struct character stray = { .code = bytes[0], .length = 1 };
	u32 length = (u32)__builtin_clz(~((u32)bytes[0] << 24)), code;

	if (!length)
		return (struct character){ bytes[0], 1, true };
	if (length == 1 || length >= ARRAY_SIZE(least_for_length))
		return stray;
	code = bytes[0] & (0x7fU >> length);
	for (u32 i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return stray;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < least_for_length[length] || code > LAST_CODE_POINT || is_surrogate(code))
		return stray;
	return (struct character){ code, length, true };
}

/* C0 and C1 controls, line and paragraph separators, direction overrides and isolates. */
static bool is_control(u32 code)
{
	return code < ' ' || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static const char *json_escape(struct character c, char *space)
{
	if (c.code == '"')
		return "\\\"";
	if (c.code == '\\')
		return "\\\\";
	if (c.valid && !is_control(c.code) && c.code != '<' && c.code != '>' && c.code != '&')
		return NULL;
	snprintf(space, ESCAPE_MAX, "\\u%04x", (u16)(c.valid ? c.code : REPLACEMENT_CHARACTER));
	return space;
}

/* What to write in place of @c, or NULL to write it as it is. */
static const char *escape(struct character c, enum text_style style, char *space)
{
	if (style == TEXT_JSON)
		return json_escape(c, space);
	if (!c.valid || is_control(c.code)) {
		if (c.code > UINT8_MAX)
			snprintf(space, ESCAPE_MAX, "\\u%04x", (u16)c.code);
		else
			snprintf(space, ESCAPE_MAX, "\\x%02x", c.code);
		return space;
	}
	return style == TEXT_CSV && c.code == '"' ? "\"\"" : NULL;
}

/* Writes what fits in @width columns, if there is an @output, and gives the columns used. */
static size_t write_escaped(struct output *output, const char *text, enum text_style style,
			    size_t width)
{
	size_t used = 0;

	while (*text) {
		struct character c = next_character(text);
		char space[ESCAPE_MAX];
		const char *escaped = escape(c, style, space);
		size_t columns = escaped ? strlen(escaped) : 1;

		if (columns > width - used)
			break;
		if (output)
			output_write(output, escaped ?: text, escaped ? columns : c.length);
		used += columns;
		text += c.length;
	}
	return used;
}

void output_text(struct output *output, const char *text, enum text_style style)
{
	bool formula = style == TEXT_CSV && *text && strchr("=+-@", *text);
	bool quoted = style == TEXT_JSON || (style == TEXT_CSV && strpbrk(text, ",\""));

	if (quoted)
		output_char(output, '"');
	if (formula)
		output_char(output, '\'');
	write_escaped(output, text, style, SIZE_MAX);
	if (quoted)
		output_char(output, '"');
}

void buffer_text(struct buffer *buffer, const char *text)
{
	while (*text) {
		struct character c = next_character(text);
		char space[ESCAPE_MAX];
		const char *escaped = escape(c, TEXT_TERMINAL, space);

		buffer_add(buffer, escaped ?: text, escaped ? strlen(escaped) : c.length);
		text += c.length;
	}
}

size_t text_width(const char *text)
{
	return write_escaped(NULL, text, TEXT_TERMINAL, SIZE_MAX);
}

size_t output_text_cut(struct output *output, const char *text, size_t width)
{
	size_t used;

	if (text_width(text) <= width || width < sizeof(ELLIPSIS))
		return write_escaped(output, text, TEXT_TERMINAL, width);
	used = write_escaped(output, text, TEXT_TERMINAL, width - strlen(ELLIPSIS));
	output_string(output, ELLIPSIS);
	return used + strlen(ELLIPSIS);
}

void output_text_wrapped(struct output *output, const char *text, size_t indent, size_t width)
{
	char *words = strdup(text), *rest = words, *word;
	size_t used = 0;

	if (!words)
		output->error = ENOMEM;
	while ((word = strsep(&rest, " "))) {
		if (used && used + 1 + text_width(word) > width) {
			output_printf(output, "\n%*s", (int)indent, "");
			used = 0;
		} else if (used) {
			output_char(output, ' ');
			used++;
		}
		used += output_text_cut(output, word, width);
	}
	free(words);
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

const char *path_leaf(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

size_t path_stem_length(const char *path)
{
	const char *leaf = path_leaf(path), *dot = strrchr(leaf, '.');

	return dot && dot != leaf ? (size_t)(dot - path) : strlen(path);
}
