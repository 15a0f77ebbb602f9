// SPDX-License-Identifier: MIT
/* The report's views side by side, for the whole capture or for one kernel. */
#include "base/text.h"
#include "browser/sheet.h"
#include "view/views.h"

#define HELP_ROWS 2
#define ROOMY_LINES 24 /* so many leave room for an empty one above the table */

static const struct view_spec *const report_views[] = { REPORT_VIEWS(VIEW_ADDRESS) };

struct tab {
	const struct view_spec *spec;
	const char *name;
	bool is_open;
	struct sheet sheet;
};

struct tabs_pane {
	struct pane pane;
	u32 kernel;	     /* NO_INDEX for the whole capture */
	struct fields facts; /* above the first tab's table */
	struct tab tabs[ARRAY_SIZE(report_views) + 1];
	u32 count, chosen, first_shown;
};

enum destination {
	TO_NOWHERE,
	TO_KERNEL,
	TO_CODE,
	TO_TIMELINE,
};

static struct sheet *chosen_sheet(struct pane *pane)
{
	struct tabs_pane *tabs = (struct tabs_pane *)pane;

	return &tabs->tabs[tabs->chosen].sheet;
}

static int choose(struct tabs_pane *tabs, u32 index)
{
	struct tab *tab = &tabs->tabs[index];
	int err = 0;

	if (!tab->is_open)
		err = sheet_open(&tab->sheet, tabs->pane.browser->analysis, tab->spec,
				 tabs->kernel);
	if (err) {
		sheet_close(&tab->sheet);
		return err;
	}
	tab->is_open = true;
	tabs->chosen = index;
	return 0;
}

static int tab_width(const struct tab *tab)
{
	return (int)strlen(tab->name) + 2;
}

static void draw_names(struct tabs_pane *tabs, int y)
{
	int x = 0, needed = 0;
	u32 i;

	/* The next one is kept in sight too, and a column at each end says that there are more. */
	tabs->first_shown = min(tabs->first_shown, tabs->chosen - !!tabs->chosen);
	for (i = min(tabs->chosen + 2, tabs->count); i-- > tabs->first_shown;) {
		needed += tab_width(&tabs->tabs[i]);
		if (needed > COLS - 2)
			tabs->first_shown = min(i + 1, tabs->chosen);
	}
	if (tabs->first_shown)
		x += draw_text(y, x, 1, A_BOLD, "<");
	for (i = tabs->first_shown; i < tabs->count; i++) {
		attr_t chosen = A_REVERSE | A_BOLD | style_attributes(STYLE_CYAN);

		if (i > tabs->chosen && x + tab_width(&tabs->tabs[i]) >= COLS)
			break;
		x += draw_format(y, x, i == tabs->chosen ? chosen : A_NORMAL, " %s ",
				 tabs->tabs[i].name);
	}
	if (i < tabs->count)
		draw_text(y, COLS - 1, 1, A_BOLD, ">");
}

static enum destination destination(const struct tabs_pane *tabs)
{
	const struct profile *profile = tabs->pane.browser->profile;
	struct view_link link = tabs->pane.link;

	if (link.dispatch != NO_INDEX && profile->waves.seen)
		return TO_TIMELINE;
	/* A barrier's code says nothing of who was late for it. */
	if (link.site != NO_INDEX && profile->sites.items[link.site].insn.class == INSN_BARRIER &&
	    profile->sites.items[link.site].cost.hits &&
	    !tabs->pane.browser->timeline.why_no_stretch)
		return TO_TIMELINE;
	if (link.site != NO_INDEX)
		return TO_CODE;
	return link.kernel != tabs->kernel ? TO_KERNEL : TO_NOWHERE;
}

static void draw(struct pane *pane, struct area area)
{
	static const char *const words[] = {
		[TO_KERNEL] = "open", [TO_CODE] = "code", [TO_TIMELINE] = "timeline"
	};
	struct tabs_pane *tabs = (struct tabs_pane *)pane;
	struct sheet *sheet = chosen_sheet(pane);
	struct area names = take_top(&area, 1);
	struct fields help = { 0 };
	const struct fields *preface = tabs->chosen ? &help : &tabs->facts;
	int rows;

	if (names.rows)
		draw_names(tabs, names.top);
	fields_add(&help, STYLE_DIM, "", "%s.", sheet->view.spec->help ?: "");
	rows = tabs->chosen ? min(fields_rows(preface), HELP_ROWS) : fields_rows(preface);
	fields_draw(preface, take_top(&area, rows), 0);
	take_top(&area, LINES >= ROOMY_LINES);
	sheet_draw(sheet, area);
	pane->link = sheet_link(sheet);
	pane->enter = words[destination(tabs)];
	fields_free(&help);
}

static int follow(struct tabs_pane *tabs)
{
	struct pane *pane = &tabs->pane;

	switch (destination(tabs)) {
	case TO_KERNEL:
		return open_tabs(pane->browser, pane->link.kernel, NULL);
	case TO_CODE:
		return open_code(pane->browser, pane->link);
	case TO_TIMELINE:
		return open_timeline(pane->browser, pane->link);
	case TO_NOWHERE:
		break;
	}
	return 0;
}

static int press(struct pane *pane, int key)
{
	struct tabs_pane *tabs = (struct tabs_pane *)pane;

	if (key == KEY_ENTER)
		return follow(tabs);
	if (key == '\t' || key == KEY_BTAB)
		return choose(tabs,
			      (tabs->chosen + (key == '\t' ? 1 : tabs->count - 1)) % tabs->count);
	return sheet_press(chosen_sheet(pane), key);
}

static int search(struct pane *pane, const char *text)
{
	return sheet_filter(chosen_sheet(pane), text);
}

static void explain(struct pane *pane, struct fields *help)
{
	fields_add_meanings(help, &chosen_sheet(pane)->view);
}

static void close_tabs(struct pane *pane)
{
	struct tabs_pane *tabs = (struct tabs_pane *)pane;

	for (u32 i = 0; i < tabs->count; i++) {
		if (tabs->tabs[i].is_open)
			sheet_close(&tabs->tabs[i].sheet);
	}
	fields_free(&tabs->facts);
}

static const struct key_help keys[] = {
	{ "Enter", NULL, "Open what the row stands for: its kernel, its code or its time" },
	{ "Tab", "views", "Show the next view; Shift-Tab the one before" },
	{ "t", "timeline", NULL },
	{ "a", "code", NULL },
	{ "Left Right", NULL, "Choose a column; its meaning is below the table" },
	{ "s", "sort", "Sort by that column; again, the other way; again, as at first" },
	{ "/", "filter", "Show only the rows that hold a text" },
	{ 0 },
};

static const struct pane_type tabs_type = {
	.size = sizeof(struct tabs_pane),
	.repeats = true,
	.keys = keys,
	.draw = draw,
	.press = press,
	.search = search,
	.explain = explain,
	.close = close_tabs,
};

static void add_tab(struct tabs_pane *tabs, const struct view_spec *spec, const char *name)
{
	tabs->tabs[tabs->count++] = (struct tab){ .spec = spec, .name = name };
}

static int add_capture_tabs(struct tabs_pane *tabs)
{
	struct view_request request = { .analysis = tabs->pane.browser->analysis };

	for (size_t i = 0; i < ARRAY_SIZE(report_views); i++)
		add_tab(tabs, report_views[i], report_views[i]->name);
	return fields_add_facts(&tabs->facts, &capture_facts_view, &request);
}

/* Its summary, then each view whose rows name their kernel, from the advice on. */
static int add_kernel_tabs(struct tabs_pane *tabs)
{
	struct browser *browser = tabs->pane.browser;
	struct view_request request = { .analysis = browser->analysis,
					.kernel = &browser->profile->kernels.items[tabs->kernel] };
	size_t first = 0;
	int err = 0;

	while (report_views[first] != &advice_view)
		first++;
	add_tab(tabs, &top_causes_view, "summary");
	for (size_t i = 0; !err && i < ARRAY_SIZE(report_views); i++) {
		const struct view_spec *spec = report_views[(first + i) % ARRAY_SIZE(report_views)];
		struct view blank;

		err = view_open_blank(&blank, spec, &ui_diag);
		if (spec != &kernel_view && view_find(&blank, "kernel") != NO_INDEX)
			add_tab(tabs, spec, spec->name);
		err = view_close(&blank, err);
	}
	err = err ?: fields_add_facts(&tabs->facts, &findings_view, &request);
	return err ?: fields_add_facts(&tabs->facts, &kernel_facts_view, &request);
}

static const char *capture_name(const struct capture *capture)
{
	if (capture->origins.count != 1)
		return "all inputs";
	return *path_leaf(capture->origins.items->path) ? path_leaf(capture->origins.items->path)
							: capture->origins.items->path;
}

int open_tabs(struct browser *browser, u32 kernel, const struct view_spec *first)
{
	const struct profile *profile = browser->profile;
	struct tabs_pane *tabs = pane_new(browser, &tabs_type,
					  kernel == NO_INDEX
						  ? capture_name(profile->capture)
						  : profile->kernels.items[kernel].label);
	u32 index;
	int err;

	if (!tabs)
		return diag_no_memory(&ui_diag);
	tabs->kernel = kernel;
	err = kernel == NO_INDEX ? add_capture_tabs(tabs) : add_kernel_tabs(tabs);
	for (index = tabs->count - 1; index && tabs->tabs[index].spec != first;)
		index--;
	return pane_show(&tabs->pane, err ?: choose(tabs, index));
}
