/* SPDX-License-Identifier: MIT */
/* The terminal: messages on stderr, data on stdout; colour, pager and progress only for people. */
#ifndef TOOLS_UI_UI_H
#define TOOLS_UI_UI_H

#include "base/io/output.h"
#include "base/progress.h"

/* The main thread's diag. It shows notes, warnings and damage as they come. */
extern struct diag ui_diag;

/* How many messages of @level it has had. */
u64 ui_message_count(enum diag_level level);

/* Keeps those that it shows from now on, for a page that repeats them. */
const struct messages *ui_keep_messages(void);

/* EXIT_DONE for 0; for a negative errno, shows ui_diag's reason and gives EXIT_FAILED. */
int ui_exit_status(int result);

/* Shows the message and where to find help, and gives EXIT_USAGE. */
__printf(1, 2) int ui_usage_error(const char *format, ...);

/* Names the running subcommand in usage errors. */
void ui_set_command(const char *name);

/* Standard output, through a pager if it is a terminal and @paged. NULL without memory. */
struct output *ui_output_open(bool paged);

/* Flushes it and waits for the pager. Gives @result, or else any failure to write. */
int ui_output_close(int result);

/* Whether @fd is a terminal that can do more than print lines. */
bool ui_is_terminal(int fd);

/* The terminal's columns; a comfortable width if standard output is not one. */
size_t ui_width(void);

enum ui_style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_RED,
	STYLE_YELLOW,
	STYLE_GREEN,
	STYLE_CYAN,
};

/* Does nothing unless standard output is a terminal that wants colour. */
void ui_style(struct output *output, enum ui_style style);

/* The same with one of xterm's 256 colours, until the next style. */
void ui_colour(struct output *output, u8 xterm);

/* Shows the process's progress on stderr, if that is a terminal and the work lasts. */
void ui_progress_start(void);
void ui_progress_stop(void);

#endif
