// SPDX-License-Identifier: MIT
/* The stack of panes, the rows above and below them, and the keys that work everywhere. */
#include "browser/browser.h"

#include <unistd.h>

#include "browser/pane.h"
#include "cli/analysis.h"
#include "cli/filter.h"
#include "export/export.h"
#include "ui/screen.h"
#include "view/caveat.h"
#include "view/views.h"

#define KEY_GAP 2
#define CONTROL(letter) ((letter)&0x1f)
#define CONTEXT_ROWS 3
#define UTF8_KIND_MASK 0xc0
#define UTF8_CONTINUATION 0x80

static const struct key_help common_keys[] = {
	{ "Up Down", NULL, "Move; so do k and j. PgUp, PgDn, Home and End move further" },
	{ "a", NULL, "Annotate: show the code of what is chosen" },
	{ "t", NULL, "Show it in the timeline" },
	{ "i", NULL, "Show what is known of the capture, with every caveat" },
	{ "q Esc", NULL, "Go back, or leave" },
	{ "Q Ctrl-C", NULL, "Leave" },
	{ 0 },
};

void *pane_new(struct browser *browser, const struct pane_type *type, const char *title)
{
	struct pane *pane = calloc(1, type->size);

	if (pane)
		*pane = (struct pane){ .type = type,
				       .browser = browser,
				       .title = title,
				       .link = { NO_INDEX, NO_INDEX, NO_INDEX } };
	return pane;
}

/* Frees the pane at @place in the stack. */
static void close_pane(struct pane **place)
{
	struct pane *pane = *place;

	*place = pane->below;
	if (pane->type->close)
		pane->type->close(pane);
	free(pane);
}

int pane_show(struct pane *pane, int result)
{
	struct pane **place = &pane->browser->top;

	if (result) {
		close_pane(&pane);
		return result;
	}
	while (*place && (pane->type->repeats || (*place)->type != pane->type))
		place = &(*place)->below;
	if (*place)
		close_pane(place);
	pane->below = pane->browser->top;
	pane->browser->top = pane;
	return 0;
}

bool scroller_press(struct scroller *scroller, int key, u32 count)
{
	u32 page = (u32)max(scroller->rows - 1, 1), last = count ? count - 1 : 0;

	if (key == KEY_UP || key == KEY_PPAGE || key == KEY_HOME)
		scroller->chosen -= min(scroller->chosen, key == KEY_UP	     ? 1
							  : key == KEY_PPAGE ? page
									     : last);
	else if (key == KEY_DOWN || key == KEY_NPAGE || key == KEY_END)
		scroller->chosen += min(last - scroller->chosen, key == KEY_DOWN    ? 1
								 : key == KEY_NPAGE ? page
										    : last);
	else
		return false;
	return true;
}

void scroller_fit(struct scroller *scroller, int rows, u32 count)
{
	s64 chosen = scroller->chosen, context = min(CONTEXT_ROWS, (rows - 1) / 2);
	s64 first = scroller->first;

	/* After a jump, what comes before the line matters as much as what follows. */
	if (chosen < first - 1 || chosen > first + rows)
		first = chosen - rows / 2;
	first = max(min(first, chosen - context), chosen + context + 1 - rows);
	scroller->first = (u32)max(min(first, (s64)count - rows), (s64)0);
	scroller->rows = rows;
}

static u32 add_caveats(const struct browser *browser, struct fields *fields)
{
	const char *caveats[CAVEATS_MAX];
	u32 count = list_caveats(browser->analysis, caveats);

	for (u32 i = 0; i < count; i++)
		fields_add(fields, STYLE_YELLOW, "Caveat", "%s", caveats[i]);
	count += ui_keep_messages()->texts.count;
	vec_for_each(text, &ui_keep_messages()->texts)
		fields_add(fields, STYLE_YELLOW, "Caveat", "%s", *text);
	for (u32 i = 0; screen_held(i); i++, count++)
		fields_add(fields, STYLE_YELLOW, "Caveat", "%s", screen_held(i));
	return count;
}

static void add_path(struct buffer *path, const struct pane *pane)
{
	if (pane->below)
		add_path(path, pane->below);
	buffer_printf(path, "%s%s", pane->below ? glyph(" › ", " > ") : "", pane->title);
}

static void draw_title(const struct browser *browser)
{
	struct fields caveats = { 0 };
	struct buffer path = { 0 };
	u32 count = add_caveats(browser, &caveats);
	struct short_text warning = { "" };
	int x, end;

	if (count)
		snprintf(warning.text, sizeof(warning.text), " %u caveat%s: press i ", count,
			 plural(count));
	end = COLS - text_columns(warning.text);
	fill_row(0, A_REVERSE);
	x = draw_text(0, 0, end, A_REVERSE | A_BOLD, " sqtrace  ");
	add_path(&path, browser->top);
	draw_text_ends(0, x, end - x - 1, A_REVERSE, path.failed ? "" : (char *)path.bytes);
	draw_text(0, max(end, 0), COLS, A_REVERSE | style_attributes(STYLE_YELLOW), warning.text);
	buffer_free(&path);
	fields_free(&caveats);
}

/* Draws it at @x if it ends before @end, and gives where the next one goes. */
static int draw_key(int x, int end, const char *keys, const char *brief)
{
	if (!brief || x + text_columns(keys) + 1 + text_columns(brief) > end)
		return x;
	x += draw_text(LINES - 1, x, COLS, A_BOLD | style_attributes(STYLE_CYAN), keys) + 1;
	return x + draw_text(LINES - 1, x, COLS, A_NORMAL, brief) + KEY_GAP;
}

static void draw_keys(const struct pane *pane)
{
	int end = max(COLS - (int)strlen("? help  q back"), 0);
	int x = draw_key(0, end - KEY_GAP, "Enter", pane->enter);

	for (const struct key_help *key = pane->type->keys; key->keys; key++)
		if (!pane->enter || strcmp(pane->enter, key->brief ?: "") != 0)
			x = draw_key(x, end - KEY_GAP, key->keys, key->brief);
	x = draw_key(end, COLS, "?", pane->type->explain ? "help" : NULL);
	draw_key(max(x, COLS - (int)strlen("q back")), COLS, "q", pane->below ? "back" : "quit");
}

static void draw(struct browser *browser)
{
	struct area area = { 1, max(LINES - 2, 1) };

	erase();
	browser->top->type->draw(browser->top, area);
	draw_title(browser);
	if (*browser->message) {
		int rows = draw_wrapped((struct area){ 0 }, 0, 0, COLS, A_NORMAL, browser->message);

		area = (struct area){ max(LINES - rows, 0), min(rows, LINES) };
		for (int y = area.top; y < LINES; y++)
			fill_row(y, A_NORMAL);
		draw_wrapped(area, area.top, 0, COLS, A_BOLD | style_attributes(STYLE_YELLOW),
			     browser->message);
	} else {
		draw_keys(browser->top);
	}
}

/* Reads a text on the last row, and gives it to the pane. */
static int search(struct browser *browser)
{
	char text[SEARCH_MAX] = "";
	size_t length = 0;

	for (;;) {
		int key;

		draw(browser);
		fill_row(LINES - 1, A_NORMAL);
		draw_text(LINES - 1, draw_format(LINES - 1, 0, A_NORMAL, "/%s", text), 1, A_REVERSE,
			  " ");
		key = terminal_key();
		if (key == KEY_ENTER)
			return browser->top->type->search(browser->top, text);
		if (key == KEY_ESCAPE || key == KEY_HANGUP || (key == KEY_BACKSPACE && !length))
			return 0;
		if (key == KEY_BACKSPACE) {
			while (--length && (text[length] & UTF8_KIND_MASK) == UTF8_CONTINUATION)
				continue;
		} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof(text)) {
			text[length++] = (char)key;
		}
		text[length] = '\0';
	}
}

static void add_keys(struct fields *help, const struct key_help *keys)
{
	for (; keys->keys; keys++) {
		if (keys->help)
			fields_add(help, STYLE_PLAIN, keys->keys, "%s", keys->help);
	}
}

static int show_help(struct browser *browser)
{
	struct fields help = { 0 };

	fields_add_heading(&help, "Keys");
	add_keys(&help, browser->top->type->keys);
	add_keys(&help, common_keys);
	if (browser->top->type->explain)
		browser->top->type->explain(browser->top, &help);
	return open_text(browser, "help", &help);
}

static int show_facts(struct browser *browser, u32 kernel)
{
	struct view_request request = { .analysis = browser->analysis };
	struct fields facts = { 0 };
	int err;

	fields_add_heading(&facts, "The capture");
	add_caveats(browser, &facts);
	err = fields_add_facts(&facts, &capture_facts_view, &request);
	if (!err && kernel != NO_INDEX) {
		request.kernel = &browser->profile->kernels.items[kernel];
		fields_add_heading(&facts, "The kernel");
		fields_add(&facts, STYLE_PLAIN, "Name", "%s", request.kernel->name);
		err = fields_add_facts(&facts, &findings_view, &request)
			      ?: fields_add_facts(&facts, &kernel_facts_view, &request);
	}
	if (!err)
		return open_text(browser, "facts", &facts);
	fields_free(&facts);
	return err;
}

static int press(struct browser *browser, int key)
{
	struct pane *pane = browser->top;

	switch (key) {
	case 'Q':
	case KEY_HANGUP:
		while (browser->top)
			close_pane(&browser->top);
		return 0;
	case 'q':
	case KEY_ESCAPE:
		if (pane->below || key == 'q')
			close_pane(&browser->top);
		return 0;
	case '?':
	case 'h':
	case KEY_F(1):
		return pane->type->explain ? show_help(browser) : 0;
	case 'i':
		return show_facts(browser, pane->link.kernel);
	case 'a':
		return open_code(browser, pane->link);
	case 't':
		return pane->why_untimed ? refuse("%s", pane->why_untimed)
					 : open_timeline(browser, pane->link);
	case '/':
		return pane->type->search ? search(browser) : 0;
	case CONTROL('L'):
		clearok(curscr, true);
		return 0;
	case 'j':
		return pane->type->press(pane, KEY_DOWN);
	case 'k':
		return pane->type->press(pane, KEY_UP);
	case ' ':
		return pane->type->press(pane, KEY_NPAGE);
	default:
		return pane->type->press(pane, key);
	}
}

static int run(struct analysis *analysis, const struct view_spec *first)
{
	struct browser browser = { .analysis = analysis, .profile = &analysis->profile };
	int err = timeline_open(&browser.timeline, analysis);

	err = err ?: open_tabs(&browser, NO_INDEX, first);
	err = err ?: terminal_open();
	while (!err && browser.top) {
		int key;

		draw(&browser);
		key = terminal_key();
		*browser.message = '\0';
		if (press(&browser, key))
			snprintf(browser.message, sizeof(browser.message), "%s", ui_diag.error);
	}
	while (browser.top)
		close_pane(&browser.top);
	terminal_close();
	timeline_close(&browser.timeline);
	return err;
}

int browse(const struct view_spec *first, size_t label_width)
{
	static const struct view_spec *const specs[] = { REPORT_VIEWS(VIEW_ADDRESS) };
	struct analysis_request request = {
		.profile = { .parts = SUMMARY_PARTS | listing_view.parts, .filter = chosen_filter },
		.display = display_for(FORMAT_TEXT, label_width),
	};
	struct analysis analysis = { 0 };
	struct inputs inputs;
	int err;

	if (chosen_format != FORMAT_TEXT)
		return ui_usage_error("--tui draws on the terminal, so it takes no --format");
	if (!ui_is_terminal(STDOUT_FILENO))
		return ui_usage_error(
			"--tui needs a terminal: standard output is not one, or TERM is unset or dumb");
	request.profile.parts |= TIMELINE_PARTS | PROFILE_SEARCH;
	for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
		request.profile.parts |= specs[i]->parts;
	ui_keep_messages();
	err = inputs_open(&inputs) ?: analyze_inputs(&analysis, &inputs, request);
	err = err ?: run(&analysis, first);
	analysis_free(&analysis);
	inputs_close(&inputs);
	return ui_exit_status(err);
}
