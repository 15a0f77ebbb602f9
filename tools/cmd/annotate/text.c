// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "cmd/annotate/annotate.h"
#include "ui/annotation.h"
#include "view/views.h"

#define LEAST_CODE_WIDTH ((size_t)24)

struct printing_pen {
	struct pen pen;
	struct output *output;
	size_t width, used; /* of the line */
};

static void print_piece(struct pen *pen, enum ui_style style, const char *text, size_t width)
{
	struct printing_pen *printing = (struct printing_pen *)pen;
	size_t rest = max(printing->width, printing->used + LEAST_CODE_WIDTH) - printing->used;
	struct output *output = printing->output;
	size_t used;

	if (style != STYLE_PLAIN)
		ui_style(output, style);
	used = output_text_cut(output, text, width == REST_OF_LINE ? rest : width);
	if (style != STYLE_PLAIN)
		ui_style(output, STYLE_PLAIN);
	if (width == REST_OF_LINE)
		output_char(output, '\n');
	else
		output_printf(output, "%*s", (int)(width - used), "");
	printing->used = width == REST_OF_LINE ? 0 : printing->used + width;
}

int print_annotation(struct output *output, struct view *view, struct listings *sources,
		     bool unfolded)
{
	const struct profile_kernel *kernel = view->request.kernel;
	struct printing_pen printing = { { print_piece }, output, ui_width(), 0 };
	struct annotation annotation;
	int err;

	if (output_position(output))
		output_char(output, '\n');
	print_field(output, "Kernel", kernel->label);
	output_char(output, '\n');
	err = print_view(&(struct printer){ .output = output }, as_facts, &kernel_facts_view,
			 &view->request);
	if (!kernel->site_count)
		print_field(output, "Cost", "none: no wave of it was traced by instruction");
	if (err || !view->rows.count)
		return err;

	err = annotation_build(&annotation, view, sources, unfolded);
	output_char(output, '\n');
	annotation_put_headings(&annotation, &printing.pen);
	for (u32 line = 0; !err && line < annotation.lines.count && !output->error; line++)
		annotation_put_line(&annotation, line, &printing.pen);
	return annotation_free(&annotation, err);
}
