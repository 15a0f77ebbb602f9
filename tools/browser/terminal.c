// SPDX-License-Identifier: MIT
#include "browser/terminal.h"

#include <locale.h>
#include <wchar.h>

#include "base/text.h"
#include "timeline/timeline.h"
#include "ui/print.h"
#include "ui/screen.h"

#define TEXT_MAX 4096	   /* bytes; more than a screen shows of one text */
#define ESCAPE_DELAY_MS 40 /* how long the rest of a key's sequence may take */
#define KEY_DELETE 127
#define FIRST_FINAL_BYTE '@' /* of a control sequence */
#define XTERM_COLOURS 256
#define XTERM_BLACK 16
#define XTERM_WHITE 231
#define DEFAULT_COLOUR (-1)

/* Their colours need light letters. */
#define DARK_STATES                                                                           \
	(BIT(BUCKET_MATRIX) | BIT(BUCKET_VMEM) | BIT(BUCKET_STALL_MEMORY) | BIT(BUCKET_LDS) | \
	 BIT(BUCKET_STALL_LDS))

enum {
	PAIR_STYLES = 1,
	PAIR_STATES = PAIR_STYLES + STYLE_CYAN + 1,
	PAIR_FILLED_STATES = PAIR_STATES + BUCKET_COUNT,
};

static SCREEN *screen;
static FILE *keyboard;
static bool coloured;

struct wide_text {
	wchar_t characters[TEXT_MAX];
	int count;
};

struct area take_top(struct area *area, int wanted)
{
	struct area taken = { area->top, min(wanted, area->rows / 2) };

	area->top += taken.rows;
	area->rows -= taken.rows;
	return taken;
}

struct area take_bottom(struct area *area, int wanted)
{
	int rows = min(wanted, area->rows / 2);

	area->rows -= rows;
	return (struct area){ area->top + area->rows, rows };
}

static void define_colours(void)
{
	bool rich = COLORS >= XTERM_COLOURS;
	short black = rich ? XTERM_BLACK : COLOR_BLACK, white = rich ? XTERM_WHITE : COLOR_WHITE;

	init_pair(PAIR_STYLES + STYLE_RED, COLOR_RED, DEFAULT_COLOUR);
	init_pair(PAIR_STYLES + STYLE_YELLOW, COLOR_YELLOW, DEFAULT_COLOUR);
	init_pair(PAIR_STYLES + STYLE_GREEN, COLOR_GREEN, DEFAULT_COLOUR);
	init_pair(PAIR_STYLES + STYLE_CYAN, COLOR_CYAN, DEFAULT_COLOUR);
	for (int state = 0; state < BUCKET_COUNT; state++) {
		const struct state_look *look = state_look((enum bucket)state);
		short colour = (short)(rich ? look->xterm : look->ansi);

		init_pair((short)(PAIR_STATES + state), colour, DEFAULT_COLOUR);
		init_pair((short)(PAIR_FILLED_STATES + state),
			  (short)(DARK_STATES & BIT(state) ? white : black), colour);
	}
}

static void restore(void)
{
	if (screen && !isendwin())
		endwin();
}

int terminal_open(void)
{
	/* Not standard input, which may have brought the capture. */
	keyboard = fopen("/dev/tty", "re");
	if (!keyboard)
		return diag_errno(&ui_diag, "cannot read keys from /dev/tty");
	/* Names are UTF-8, and the user's own locale is often missing from a container. */
	setlocale(LC_CTYPE, can_draw() ? "C.UTF-8" : "C");
	screen_guard(restore);
	screen = newterm(NULL, stdout, keyboard);
	if (!screen)
		return diag_fail(
			&ui_diag, ENOTTY,
			"the terminal type '%s' is not known here; try TERM=xterm-256color",
			getenv("TERM"));
	cbreak();
	noecho();
	keypad(stdscr, true);
	/* What tmux, screen and PuTTY send, though TERM often says xterm there. */
	define_key("\033[1~", KEY_HOME);
	define_key("\033[4~", KEY_END);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	coloured = !*(getenv("NO_COLOR") ?: "") && has_colors() && start_color() == OK &&
		   use_default_colors() == OK;
	if (coloured)
		define_colours();
	return 0;
}

void terminal_close(void)
{
	screen_close();
	if (screen)
		delscreen(screen);
	screen = NULL;
	if (keyboard)
		fclose(keyboard);
}

/* After an Escape: drops the rest of a key that ncurses does not know, and says if there was one. */
static bool skip_sequence(void)
{
	int next;

	nodelay(stdscr, true);
	next = getch();
	if (next == '[') {
		for (int byte = getch(); byte != ERR && byte < FIRST_FINAL_BYTE;)
			byte = getch();
	} else if (next != ERR) {
		ungetch(next);
	}
	nodelay(stdscr, false);
	return next == '[';
}

int terminal_key(void)
{
	int key;

	do {
		errno = 0;
		key = getch();
	} while ((key == ERR && errno == EINTR) || (key == KEY_ESCAPE && skip_sequence()));
	if (key == '\n' || key == '\r')
		return KEY_ENTER;
	return key == '\b' || key == KEY_DELETE ? KEY_BACKSPACE : key;
}

attr_t style_attributes(enum ui_style style)
{
	if (style == STYLE_PLAIN || style == STYLE_DIM)
		return style == STYLE_DIM ? A_DIM : A_NORMAL;
	if (style == STYLE_BOLD || !coloured)
		return style == STYLE_BOLD || style == STYLE_RED ? A_BOLD : A_NORMAL;
	return (attr_t)COLOR_PAIR(PAIR_STYLES + (int)style);
}

attr_t state_attributes(enum bucket state, bool filled)
{
	if (!coloured || (filled && state == BUCKET_EMPTY))
		return A_NORMAL;
	return (attr_t)COLOR_PAIR((filled ? PAIR_FILLED_STATES : PAIR_STATES) + (int)state);
}

bool terminal_has_colour(void)
{
	return coloured;
}

const char *glyph(const char *unicode, const char *ascii)
{
	return MB_CUR_MAX > 1 ? unicode : ascii;
}

/* Escapes @text as everywhere else. What the locale cannot show becomes a question mark. */
static void widen(struct wide_text *wide, const char *text)
{
	struct buffer escaped = { 0 };
	char start[TEXT_MAX];

	*(char *)mempcpy(start, text, strnlen(text, sizeof(start) - 1)) = '\0';
	buffer_text(&escaped, start);
	wide->count = 0;
	for (size_t at = 0; at < escaped.size && wide->count < TEXT_MAX;) {
		wchar_t character = 0;
		int length = mbtowc(&character, (char *)escaped.bytes + at, escaped.size - at);

		wide->characters[wide->count++] = length > 0 && wcwidth(character) >= 0 ? character
											: L'?';
		at += (size_t)max(length, 1);
	}
	buffer_free(&escaped);
}

static int columns_of(const wchar_t *characters, int count)
{
	return wcswidth(characters, (size_t)count);
}

/* How many of the first characters fit in @width. */
static int count_fitting(const wchar_t *characters, int count, int width)
{
	int fitting = 0;

	while (fitting < count && (width -= wcwidth(characters[fitting])) >= 0)
		fitting++;
	return fitting;
}

static int put(int y, int x, attr_t attributes, const wchar_t *characters, int count)
{
	attrset((int)attributes);
	if (count)
		mvaddnwstr(y, x, characters, count);
	return columns_of(characters, count);
}

static int put_cut(int y, int x, int width, attr_t attributes, const wchar_t *characters, int count,
		   int kept_end)
{
	int end = count, used;

	width = min(width, COLS - x);
	if (width <= 0)
		return 0;
	if (columns_of(characters, count) <= width)
		return put(y, x, attributes, characters, count);
	while (columns_of(characters + end - 1, count - end + 1) <= min(kept_end, width - 1))
		end--;
	width -= 1 + columns_of(characters + end, count - end);
	used = put(y, x, attributes, characters, count_fitting(characters, count, width));
	used += put(y, x + used, attributes, MB_CUR_MAX > 1 ? L"…" : L"~", 1);
	return used + put(y, x + used, attributes, characters + end, count - end);
}

int text_columns(const char *text)
{
	struct wide_text wide;

	widen(&wide, text);
	return columns_of(wide.characters, wide.count);
}

int draw_text(int y, int x, int width, attr_t attributes, const char *text)
{
	struct wide_text wide;

	widen(&wide, text);
	return put_cut(y, x, width, attributes, wide.characters, wide.count, 0);
}

int draw_text_ends(int y, int x, int width, attr_t attributes, const char *text)
{
	struct wide_text wide;

	widen(&wide, text);
	return put_cut(y, x, width, attributes, wide.characters, wide.count, width / 3);
}

int draw_format(int y, int x, attr_t attributes, const char *format, ...)
{
	char text[TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return draw_text(y, x, COLS, attributes, text);
}

int draw_wrapped(struct area area, int y, int x, int width, attr_t attributes, const char *text)
{
	struct wide_text wide;
	int last = area.top + area.rows - 1, rows = 0, at = 0;

	widen(&wide, text);
	do {
		const wchar_t *rest = wide.characters + at;
		int left = wide.count - at, fitting = count_fitting(rest, left, width);
		int length = fitting;

		while (length && length < left && rest[length] != L' ')
			length--;
		length = length ?: min(max(fitting, 1), left);
		/* The area's last row takes all that is left, so that the cut shows. */
		if (y + rows >= area.top && y + rows <= last)
			put_cut(y + rows, x, width, attributes, rest,
				y + rows == last ? left : length, 0);
		at += length + (length < left && rest[length] == L' ');
		rows++;
	} while (at < wide.count);
	return rows;
}

void draw_rule(int y)
{
	for (int x = 0; x < COLS; x++)
		put(y, x, A_DIM, MB_CUR_MAX > 1 ? L"─" : L"-", 1);
}

void fill_row(int y, attr_t attributes)
{
	mvhline(y, 0, ' ' | attributes, COLS);
}

void highlight_row(int y)
{
	mvchgat(y, 0, -1, A_REVERSE, 0, NULL);
}
