/* SPDX-License-Identifier: MIT */
/* The terminal through ncurses: keys, colours, and text that may come from the capture. */
#ifndef TOOLS_BROWSER_TERMINAL_H
#define TOOLS_BROWSER_TERMINAL_H

/* Else common words, such as move and clear, would be macros. */
#define NCURSES_NOMACROS
#include <curses.h>

#include "analyze/topdown.h"
#include "ui/ui.h"

#define KEY_ESCAPE 27
#define KEY_HANGUP ERR

/* Some whole rows of the screen. */
struct area {
	int top, rows;
};

/* Each takes rows from @area: as many as are @wanted, but never more than half. */
struct area take_top(struct area *area, int wanted);
struct area take_bottom(struct area *area, int wanted);

int terminal_open(void);
void terminal_close(void);

/* Shows what was drawn and waits. Enter is always KEY_ENTER, and Backspace KEY_BACKSPACE. */
int terminal_key(void);

attr_t style_attributes(enum ui_style style);

/* The state's colour: as the background if @filled, else as the text's. Plain without colours. */
attr_t state_attributes(enum bucket state, bool filled);
bool terminal_has_colour(void);

/* @unicode if the locale has it. */
const char *glyph(const char *unicode, const char *ascii);

/* The columns that @text takes on the screen, where a character may take two or none. */
int text_columns(const char *text);

/* Each cuts @text to @width, or at the screen's edge, and gives the columns used. */
int draw_text(int y, int x, int width, attr_t attributes, const char *text);
int draw_text_ends(int y, int x, int width, attr_t attributes,
		   const char *text); /* in the middle */
__printf(4, 5) int draw_format(int y, int x, attr_t attributes, const char *format, ...);

/* In lines of @width from row @y on, of which only those in @area are drawn. Gives their number. */
int draw_wrapped(struct area area, int y, int x, int width, attr_t attributes, const char *text);

void draw_rule(int y);
void fill_row(int y, attr_t attributes);
void highlight_row(int y);

#endif
