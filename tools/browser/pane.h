/* SPDX-License-Identifier: MIT */
/*
 * The browser is a stack of panes: the top one fills the screen between the title and the keys, and
 * 'q' takes it off. A failure leaves its reason in ui_diag, which is shown in place of the keys.
 */
#ifndef TOOLS_BROWSER_PANE_H
#define TOOLS_BROWSER_PANE_H

#include "browser/fields.h"
#include "timeline/timeline.h"

#define SEARCH_MAX 80
#define JUMPS_KEPT 64U /* that a pane can return from */

struct pane;

struct browser {
	struct analysis *analysis;
	const struct profile *profile;
	struct timeline timeline;
	struct pane *top;
	char message[DIAG_TEXT_MAX]; /* until the next key */
};

struct key_help {
	const char *keys;
	const char *brief; /* for the last row; NULL if only '?' lists it */
	const char *help;
};

/* Only draw() and press() are needed. */
struct pane_type {
	size_t size;		     /* of a struct that begins with a struct pane */
	bool repeats;		     /* else a new one takes the place of any that is open */
	const struct key_help *keys; /* ends with zeros */
	void (*draw)(struct pane *pane, struct area area);
	int (*press)(struct pane *pane, int key);
	int (*search)(struct pane *pane, const char *text);
	void (*explain)(struct pane *pane, struct fields *help);
	void (*close)(struct pane *pane);
};

struct pane {
	const struct pane_type *type;
	struct browser *browser;
	struct pane *below;
	const char *title;

	/* draw() keeps these true of what is chosen. */
	const char *enter;	 /* what Enter does, in a word or two; NULL for nothing */
	struct view_link link;	 /* where 'a' and 't' lead */
	const char *why_untimed; /* if 't' would find nothing for it */
};

/* All zeros but for its struct pane; NULL without memory. pane_show() must follow. */
void *pane_new(struct browser *browser, const struct pane_type *type, const char *title);

/* Puts @pane on top if @result is 0, and else frees it. That may free the pane that asked for it. */
int pane_show(struct pane *pane, int result);

/* For a key that finds nothing to do. */
#define refuse(...) diag_fail(&ui_diag, ENOENT, __VA_ARGS__)

/* Each opens a pane. @kernel is NO_INDEX for the whole capture. */
int open_tabs(struct browser *browser, u32 kernel, const struct view_spec *first);
int open_code(struct browser *browser, struct view_link link);
int open_timeline(struct browser *browser, struct view_link link);
int open_text(struct browser *browser, const char *title, struct fields *fields); /* takes them */

/* A chosen line in a list that may be longer than its area. */
struct scroller {
	u32 chosen, first;
	int rows; /* of the area */
};

/* Acts on the keys that move up and down, and says whether @key is one. */
bool scroller_press(struct scroller *scroller, int key, u32 count);

/* Scrolls so that the chosen line is among the @rows that are shown, with a few around it. */
void scroller_fit(struct scroller *scroller, int rows, u32 count);

#endif
