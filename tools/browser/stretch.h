/* SPDX-License-Identifier: MIT */
/* The pane of waves against cycles. stretch.c moves in it, and stretch_draw.c draws it. */
#ifndef TOOLS_BROWSER_STRETCH_H
#define TOOLS_BROWSER_STRETCH_H

#include "browser/lanes.h"

/* Where the user stood, in terms that outlast a stretch. */
struct bookmark {
	struct timeline_place place;
	const char *subject;
	/* The chosen instruction: its wave, its first attempt and its address, or NO_INDEX. */
	u32 serial;
	u64 time, vaddr;
};

struct stretch_pane {
	struct pane pane;
	struct stretch stretch;
	const char *subject; /* what the stretch is, if it is more than some cycles */
	u32 highlight;	     /* of the timeline's, the one that was last shown */

	struct scroller lanes;
	u64 cursor; /* a cycle */
	u32 insn;   /* the chosen one, or NO_INDEX */

	struct bookmark jumps[JUMPS_KEPT];
	u32 jump_count;
};

static inline struct period shown_period(const struct stretch_pane *pane)
{
	return (struct period){ pane->stretch.place.begin, pane->stretch.place.end };
}

/* NULL if there is none. */
static inline const struct stretch_insn *chosen_insn(const struct stretch_pane *pane)
{
	return pane->insn == NO_INDEX ? NULL : &pane->stretch.insns.items[pane->insn];
}

void draw_stretch(struct pane *base, struct area area);
void explain_stretch(struct pane *base, struct fields *help);

#endif
