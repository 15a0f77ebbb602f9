/* SPDX-License-Identifier: MIT */
/*
 * The page's data: JSON that the scripts in script/ draw, and whose types script/data.js states.
 * Each part is given a share of the room that is left, stops when that is full, and says what it
 * left out. So the page stays small whatever the capture holds.
 */
#ifndef EXPORT_HTML_HTML_H
#define EXPORT_HTML_HTML_H

#include "export/export.h"
#include "export/json.h"
#include "timeline/timeline.h"
#include "view/view.h"

/* A source line, with the place that it was inlined into. */
struct page_frame {
	struct source_frame source;
	u32 caller; /* or NO_INDEX */
};

/* Set the first two, and zero the rest. Running out of memory becomes the output's error. */
struct page {
	const struct exporter *exporter;
	struct output *output;
	u64 end;      /* the size that the page may reach with the capture that is being written */
	u64 part_end; /* the same for the part that is being written */

	/* These are written last. Whatever uses one gives its index. */
	VEC(const char *) texts;
	VEC(struct page_frame) frames;
	struct map text_index, frame_index;
	u64 text_bytes; /* the most that @texts will take */
	struct pool pool;
};

/* assets.c */
extern const char page_styles[], page_script[];

/* page.c */
u64 page_size(const struct page *page);
u64 page_room(const struct page *page);		      /* in the present part */
void page_begin_part(struct page *page, u32 percent); /* of the room up to @end */
void page_free(struct page *page);

/* A value: the text itself if it is short, else its index. A long one is cut, and NULL is "". */
void page_text(struct page *page, const char *text);
void page_text_member(struct page *page, const char *key, const char *text);
void page_write_texts(struct page *page);

/* A value: the index of the innermost frame at @address plus one, or 0 if it has no source. */
void page_frame(struct page *page, struct analysis *analysis, struct code_address address);
void page_write_frames(struct page *page);

/* view.c. Any view, as the member @key, or as an element of an array if that is NULL. */
int html_write_view(struct page *page, const char *key, const struct view_spec *spec,
		    const struct view_request *request);

/* The same for a view that is open. */
void html_write_rows(struct page *page, const char *key, struct view *view);

/* Its members but for the rows. Gives a bit for each column that is shown. */
u64 html_describe_view(struct page *page, struct view *view);

/* Each writes members of one capture. @kernels is an open view of them, costliest first. */
int html_write_summaries(struct page *page, struct view *kernels);
int html_write_listings(struct page *page, struct view *kernels);
int html_write_flame(struct page *page, struct analysis *analysis);
int html_write_waves_plot(struct page *page, const struct profile *profile);
void html_write_counter_plots(struct page *page, const struct counter_table *table);
int html_write_timeline(struct page *page, const struct view *kernels);

/* An element of the timeline's stretches, with about @most_insns instructions at most. */
int html_write_stretch(struct page *page, struct timeline *timeline,
		       const struct timeline_highlight *highlight, u32 most_insns);

/* The member "diff". */
int html_write_comparison(struct page *page, struct comparison *comparison);

/* A state's index in the member "states": the buckets, and then the reasons. */
static inline u32 state_of_reason(enum reason reason)
{
	return BUCKET_COUNT + (u32)reason;
}

#endif
