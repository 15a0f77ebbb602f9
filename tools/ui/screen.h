/* SPDX-License-Identifier: MIT */
/* A full-screen view on standard output. The terminal is put back however the process ends or stops. */
#ifndef TOOLS_UI_SCREEN_H
#define TOOLS_UI_SCREEN_H

#include "base/io/output.h"

/* Holds ui_diag's messages back until screen_close(). */
void screen_open(void);
void screen_close(void);

/*
 * In place of screen_open(), for a screen that ncurses runs: holds messages back too, and calls
 * @restore before any signal ends the process.
 */
void screen_guard(void (*restore)(void));

/* Whether it was resized or resumed since the last call. */
bool screen_is_stale(void);

/* A key that was pressed, or 0. Never waits. */
char screen_key(void);

u32 screen_rows(void);

/* What is written next replaces the picture. */
void screen_clear(struct output *output);
void screen_move_to_last_row(struct output *output);

/* One of the messages that were held back, the oldest first, and the latest; or NULL. */
const char *screen_held(u32 index);
const char *screen_message(void);

#endif
