// SPDX-License-Identifier: MIT
#include "browser/fields.h"

#include "base/text.h"
#include "cli/sources.h"
#include "ui/annotation.h"

#define LABEL_GAP 2
#define FIELD_MAX 4096

void fields_add(struct fields *fields, enum ui_style style, const char *label, const char *format,
		...)
{
	char text[FIELD_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	buffer_u8(&fields->packed, (u8)style);
	buffer_add(&fields->packed, label, strlen(label) + 1);
	buffer_add(&fields->packed, text, strlen(text) + 1);
	fields->label_width = max(fields->label_width, text_columns(label) + LABEL_GAP);
}

void fields_add_heading(struct fields *fields, const char *heading)
{
	if (fields->packed.size)
		fields_add(fields, STYLE_PLAIN, "", " ");
	fields_add(fields, STYLE_CYAN, "", "%s", heading);
}

int fields_add_facts(struct fields *fields, const struct view_spec *spec,
		     const struct view_request *request)
{
	struct view view;
	int err = view_open(&view, spec, request);

	for (u32 i = 0; !err && i < view.column_count; i++) {
		if (view.columns[i].name && view_shows(&view, i))
			fields_add(fields, STYLE_PLAIN, view.columns[i].heading, "%s",
				   view_cell(&view, 0, i).text ?: "");
	}
	return view_close(&view, err);
}

void fields_add_notes(struct fields *fields, const struct view *view)
{
	if (view->warning)
		fields_add(fields, STYLE_YELLOW, "Warning", "%s", view->warning);
	vec_for_each(note, &view->notes)
		fields_add(fields, STYLE_YELLOW, "Note", "%s", *note);
}

void fields_add_meanings(struct fields *fields, struct view *view)
{
	fields_add_heading(fields, "Columns");
	if (view->spec->help)
		fields_add(fields, STYLE_PLAIN, "", "%s.", view->spec->help);
	for (u32 i = 0; i < view->column_count; i++) {
		if (view_meaning(view, i) && view_shows(view, i) && *view->columns[i].heading)
			fields_add(fields, STYLE_PLAIN, view->columns[i].heading, "%s",
				   view_meaning(view, i));
	}
	fields_add_notes(fields, view);
}

void fields_add_code(struct fields *fields, const struct analysis *analysis, const char *label,
		     struct code_address address)
{
	if (address.object == NO_INDEX)
		fields_add(fields, STYLE_DIM, label, "not in the capture");
	else
		fields_add(fields, STYLE_PLAIN, label, "%#" PRIx64 "  %s", address.vaddr,
			   instruction_at(analysis, address).text);
}

void fields_add_source(struct fields *fields, const struct analysis *analysis,
		       struct code_address address)
{
	struct source_frame source = source_of(analysis->inspector, address);
	struct buffer text = { 0 };

	if (!source.line)
		return;
	buffer_printf(&text, "%s:%u  ", path_leaf(source.file), source.line);
	add_source_line(&text, &source_files, &source);
	fields_add(fields, STYLE_CYAN, "Source", "%s", text.failed ? "" : (char *)text.bytes);
	buffer_free(&text);
}

int fields_draw(const struct fields *fields, struct area area, int skipped)
{
	const char *packed = (const char *)fields->packed.bytes;
	int first = area.top - skipped, y = first;

	if (fields->packed.failed)
		return draw_wrapped(area, area.top, 0, COLS, A_BOLD, "out of memory");
	for (size_t at = 0; at < fields->packed.size;) {
		const char *label = packed + at + 1, *text = label + strlen(label) + 1;
		int indent = *label ? min(fields->label_width, COLS / 2) : 0;

		if (y >= area.top && y < area.top + area.rows)
			draw_text(y, 0, indent - 1, A_BOLD, label);
		y += draw_wrapped(area, y, indent, COLS - indent,
				  style_attributes((enum ui_style)packed[at]), text);
		at = (size_t)(text - packed) + strlen(text) + 1;
	}
	return y - first;
}

void fields_free(struct fields *fields)
{
	buffer_free(&fields->packed);
	fields->label_width = 0;
}
