/* SPDX-License-Identifier: MIT */
/* Names that stay text wherever they are shown, and small string helpers. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/bytes.h"
#include "base/output.h"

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

/* Appends TEXT_TERMINAL, with no NUL. */
void buffer_text(struct buffer *buffer, const char *text);

/* The columns that TEXT_TERMINAL takes, counting one for each character. */
size_t text_width(const char *text);

/* At most @width columns of TEXT_TERMINAL, ending in "..." if cut. Gives the columns used. */
size_t output_text_cut(struct output *output, const char *text, size_t width);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* What follows the last slash. */
const char *path_leaf(const char *path);
/* Of all but an ending such as ".rgp". */
size_t path_stem_length(const char *path);

#endif
