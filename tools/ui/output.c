// SPDX-License-Identifier: MIT
/* Standard output: pager, width and colour. */
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "ui/ui.h"

#define COMFORTABLE_WIDTH 120
#define DEFAULT_PAGER "if command -v less >/dev/null; then exec less; else exec cat; fi"
/* Quit if one screen is enough, pass colour, chop long lines, leave the text on the screen. */
#define LESS_OPTIONS "FRSX"

static struct output standard_output;
static pid_t pager;

bool ui_is_terminal(int fd)
{
	return isatty(fd) && strcmp(getenv("TERM") ?: "dumb", "dumb");
}

/* Gives the descriptor to write to. */
static int start_pager(void)
{
	char *argv[] = { "sh", "-c", getenv("PAGER") ?: DEFAULT_PAGER, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (!argv[2][0] || pipe2(ends, O_CLOEXEC))
		return STDOUT_FILENO;
	setenv("LESS", LESS_OPTIONS, false);
	posix_spawn_file_actions_init(&actions);
	if (posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO) ||
	    posix_spawn(&pager, "/bin/sh", &actions, NULL, argv, environ))
		pager = 0;
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	if (!pager) {
		close(ends[1]);
		return STDOUT_FILENO;
	}
	/* Leaving the pager early must end in ui_output_close(), which waits for it. */
	signal(SIGPIPE, SIG_IGN);
	return ends[1];
}

struct output *ui_output_open(bool paged)
{
	if (output_to_fd(&standard_output, STDOUT_FILENO, "standard output", &ui_diag))
		return NULL;
	/* What goes into a pipe usually reaches the terminal too, and would mix with the bar. */
	if (isatty(STDOUT_FILENO) || lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0)
		standard_output.before_write = ui_progress_stop;
	if (paged && ui_is_terminal(STDOUT_FILENO))
		standard_output.fd = start_pager();
	return &standard_output;
}

int ui_output_close(int result)
{
	int fd = standard_output.fd;

	if (!standard_output.buffer)
		return result;
	output_flush(&standard_output);
	result = output_finish(&standard_output, result, &ui_diag);
	if (!pager)
		return result;
	close(fd);
	while (waitpid(pager, NULL, 0) < 0 && errno == EINTR)
		continue;
	pager = 0;
	return result == -EPIPE ? 0 : result;
}

size_t ui_width(void)
{
	struct winsize size;
	u64 columns;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_col)
		return size.ws_col;
	if (parse_u64(getenv("COLUMNS") ?: "", &columns) && columns && columns <= UINT16_MAX)
		return columns;
	return COMFORTABLE_WIDTH;
}

static bool is_coloured(void)
{
	static bool decided, coloured;

	if (!decided)
		coloured = ui_is_terminal(STDOUT_FILENO) && !*(getenv("NO_COLOR") ?: "");
	decided = true;
	return coloured;
}

void ui_colour(struct output *output, u8 xterm)
{
	if (is_coloured())
		output_printf(output, "\033[38;5;%um", xterm);
}

void ui_style(struct output *output, enum ui_style style)
{
	static const u8 codes[] = {
		[STYLE_PLAIN] = 0,   [STYLE_BOLD] = 1,	 [STYLE_DIM] = 2,   [STYLE_RED] = 31,
		[STYLE_YELLOW] = 33, [STYLE_GREEN] = 32, [STYLE_CYAN] = 36,
	};

	if (is_coloured())
		output_printf(output, "\033[%um", codes[style]);
}
