/* SPDX-License-Identifier: MIT */
/* The page's data, which is JSON that report.js draws. */
#ifndef EXPORT_HTML_HTML_H
#define EXPORT_HTML_HTML_H

#include "export/export.h"
#include "export/json.h"
#include "view/view.h"

/* Any view, as the member @key, or as an element of an array if that is NULL. */
int html_write_view(struct output *output, const char *key, const struct view_spec *spec,
		    const struct view_request *request);

/*
 * The same in steps, for a caller that adds members of its own to each row. The first gives a bit
 * for each column that is shown. The caller closes each row's object.
 */
u64 html_begin_view(struct output *output, const char *key, struct view *view);
void html_begin_row(struct output *output, struct view *view, u32 row, u64 columns);
int html_end_view(struct output *output, struct view *view, int result); /* closes @view */

/* The members "kernels" and "frames", cut so that the page stays small. */
int html_write_kernels(const struct exporter *exporter);

#endif
