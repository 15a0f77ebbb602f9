// SPDX-License-Identifier: MIT
/* A pane that is only read: the help, or the facts of the capture. */
#include "browser/pane.h"

struct text_pane {
	struct pane pane;
	struct fields text;
	struct scroller scroller; /* chooses the first row that is shown */
	u32 positions;
};

static void draw(struct pane *pane, struct area area)
{
	struct text_pane *text = (struct text_pane *)pane;

	text->positions = (u32)max(fields_rows(&text->text) - area.rows, 0) + 1;
	text->scroller.chosen = min(text->scroller.chosen, text->positions - 1);
	text->scroller.rows = area.rows;
	fields_draw(&text->text, area, (int)text->scroller.chosen);
	pane->enter = text->scroller.chosen + 1 < text->positions ? "more" : NULL;
}

static int press(struct pane *pane, int key)
{
	struct text_pane *text = (struct text_pane *)pane;

	scroller_press(&text->scroller, key == KEY_ENTER ? KEY_NPAGE : key, text->positions);
	return 0;
}

static void close_text(struct pane *pane)
{
	fields_free(&((struct text_pane *)pane)->text);
}

static const struct pane_type text_type = {
	.size = sizeof(struct text_pane),
	.keys = (const struct key_help[]){ { 0 } },
	.draw = draw,
	.press = press,
	.close = close_text,
};

int open_text(struct browser *browser, const char *title, struct fields *fields)
{
	struct text_pane *text = pane_new(browser, &text_type, title);

	if (!text) {
		fields_free(fields);
		return diag_no_memory(&ui_diag);
	}
	text->text = *fields;
	text->pane.link = browser->top->link;
	return pane_show(&text->pane, 0);
}
