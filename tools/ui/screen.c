// SPDX-License-Identifier: MIT
#include "ui/screen.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "ui/ui.h"

/* The alternate screen, no cursor and no line wrap; and back. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[0m\033[?7h\033[?25h\033[?1049l"
#define CLEAR "\033[H\033[J"
#define DEFAULT_ROWS 24
#define HELD_MAX 20

/* After screen_open(), these only ask for a stop, which ends in screen_close(). */
static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static const int fatal_signals[] = { SIGQUIT, SIGILL,  SIGABRT, SIGBUS,	 SIGFPE, SIGSEGV,
				     SIGPIPE, SIGALRM, SIGUSR1, SIGXCPU, SIGSYS, SIGTRAP };

static struct termios saved_mode;
static volatile sig_atomic_t is_open, entered, has_keyboard, stale;

static void (*restore_terminal)(void);
static diag_listener *usual_listener;
static struct {
	enum diag_level level;
	char text[DIAG_TEXT_MAX];
} held[HELD_MAX];
static u32 held_count;

static void send_codes(const char *codes)
{
	stale |= write(STDOUT_FILENO, codes, strlen(codes)) < 0;
}

static void enter(void)
{
	struct termios mode;

	if (entered || !is_open)
		return;
	/* In the background, changing the mode stops us until we are in the foreground. */
	has_keyboard = !tcdrain(STDIN_FILENO) && !tcgetattr(STDIN_FILENO, &saved_mode);
	entered = true;
	if (has_keyboard) {
		mode = saved_mode;
		mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
		mode.c_cc[VMIN] = 0;
		mode.c_cc[VTIME] = 0;
		tcsetattr(STDIN_FILENO, TCSANOW, &mode);
	}
	send_codes(ENTER);
	stale = true;
}

static void leave(void)
{
	if (!entered)
		return;
	send_codes(LEAVE);
	if (has_keyboard)
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &saved_mode);
	entered = false;
}

static void catch_signal(int number, void (*handler)(int), int flags)
{
	sigaction(number, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
}

static void die(int number)
{
	restore_terminal();
	raise(number);
}

static void suspend(int number)
{
	int saved = errno;

	leave();
	raise(number);
	catch_signal(number, suspend, (int)(SA_RESETHAND | SA_NODEFER | SA_RESTART));
	enter();
	errno = saved;
}

static void note_change(int number __maybe_unused)
{
	stale = true;
}

static void hold_message(void *context __maybe_unused, enum diag_level level, const char *text)
{
	held_count += held_count < HELD_MAX;
	held[held_count - 1].level = level;
	snprintf(held[held_count - 1].text, DIAG_TEXT_MAX, "%s", text);
}

static void take_screen(void (*restore)(void))
{
	ui_progress_stop();
	restore_terminal = restore;
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		catch_signal(fatal_signals[i], die, (int)SA_RESETHAND);
	usual_listener = ui_diag.listener;
	ui_diag.listener = hold_message;
	is_open = true;
}

void screen_guard(void (*restore)(void))
{
	take_screen(restore);
	for (size_t i = 0; i < ARRAY_SIZE(stop_signals); i++)
		catch_signal(stop_signals[i], die, (int)SA_RESETHAND);
}

void screen_open(void)
{
	take_screen(leave);
	catch_signal(SIGTSTP, suspend, (int)(SA_RESETHAND | SA_NODEFER | SA_RESTART));
	catch_signal(SIGWINCH, note_change, SA_RESTART);
	catch_signal(SIGCONT, note_change, SA_RESTART);
	enter();
}

void screen_close(void)
{
	if (!is_open)
		return;
	is_open = false;
	restore_terminal();
	ui_diag.listener = usual_listener;
	for (u32 i = 0; i < held_count; i++)
		diag_notify(&ui_diag, held[i].level, "%s", held[i].text);
}

bool screen_is_stale(void)
{
	if (!stale)
		return false;
	stale = false;
	return true;
}

char screen_key(void)
{
	struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };
	char key;

	if (!has_keyboard || poll(&keyboard, 1, 0) <= 0 || read(STDIN_FILENO, &key, 1) != 1)
		return 0;
	return key;
}

u32 screen_rows(void)
{
	struct winsize size;

	return !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row ? size.ws_row : DEFAULT_ROWS;
}

void screen_clear(struct output *output)
{
	output_string(output, CLEAR);
}

void screen_move_to_last_row(struct output *output)
{
	output_printf(output, "\033[%u;1H", screen_rows());
}

const char *screen_held(u32 index)
{
	return index < held_count ? held[index].text : NULL;
}

const char *screen_message(void)
{
	return held_count ? held[held_count - 1].text : NULL;
}
