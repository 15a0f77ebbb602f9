/* SPDX-License-Identifier: MIT */
/* Escaping names for a terminal, CSV or JSON, and small string helpers. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/bytes.h"
#include "base/io/output.h"

/*
 * Names come from strangers' files. In every style, bytes that are not UTF-8 and characters that
 * a terminal would act on (controls, direction overrides) come out as visible escapes.
 */
enum text_style {
	TEXT_TERMINAL,
	TEXT_CSV,  /* a whole field, quoted if it must be; a formula gets a leading ' */
	TEXT_JSON, /* a whole string, quotes included; safe inside an HTML script element */
};

void output_text(struct output *output, const char *text, enum text_style style);

/* Appends @text as escaped for a terminal, with no NUL. */
void buffer_text(struct buffer *buffer, const char *text);

/* The columns that @text takes once escaped for a terminal, at one for each character. */
size_t text_width(const char *text);

/* Writes @text for a terminal, cut to @width columns with "...". Gives the columns used. */
size_t output_text_cut(struct output *output, const char *text, size_t width);

/* The same in lines of @width, broken at spaces. Those after the first are indented. */
void output_text_wrapped(struct output *output, const char *text, size_t indent, size_t width);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* What follows the last slash. */
const char *path_leaf(const char *path);
/* The length of @path without an extension such as ".rgp". */
size_t path_stem_length(const char *path);

#endif
