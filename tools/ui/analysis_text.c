// SPDX-License-Identifier: MIT
/* Text for people: instructions, source lines, fields, headings and sparklines. */
#include <math.h>

#include "analyze/place.h"
#include "base/text.h"
#include "cli/analysis.h"
#include "ui/ui.h"

#define FIELD_LABEL_WIDTH 11

static struct buffer *empty_scratch(struct analysis *analysis)
{
	analysis->scratch.size = 0;
	buffer_printf(&analysis->scratch, "%s", "");
	return &analysis->scratch;
}

static const char *scratch_text(struct analysis *analysis)
{
	if (!analysis->scratch.failed)
		return (const char *)analysis->scratch.bytes;
	analysis->output->error = ENOMEM;
	return "";
}

const char *instruction_text(struct analysis *analysis, struct code_address address)
{
	const struct inputs *inputs = &analysis->inputs;

	if (address.object == NO_INDEX)
		return "[no address]";
	buffer_printf(empty_scratch(analysis), "%s",
		      inspect_text(analysis->inspector, address,
				   code_target(&inputs->capture, inputs->code, address))
			      .text);
	return scratch_text(analysis);
}

const char *source_text(struct analysis *analysis, const struct source_frame *source)
{
	struct buffer *text = empty_scratch(analysis);

	buffer_printf(text, "%s", path_leaf(source->file));
	if (source->line)
		buffer_printf(text, ":%u", source->line);
	return scratch_text(analysis);
}

bool can_draw(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *locale = getenv(variables[i]);

		if (locale && *locale)
			return strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8");
	}
	return false;
}

void write_field(struct analysis *analysis, const char *label, struct buffer *text)
{
	size_t room = max(ui_width(), (size_t)2 * FIELD_LABEL_WIDTH) - FIELD_LABEL_WIDTH, used = 0;
	struct output *output = analysis->output;
	char *rest = (char *)text->bytes, *word;

	if (text->failed)
		output->error = ENOMEM;
	if (text->failed || !text->size)
		return;
	ui_style(output, STYLE_BOLD);
	output_printf(output, "%-*s", FIELD_LABEL_WIDTH, label);
	ui_style(output, STYLE_PLAIN);
	while ((word = strsep(&rest, " "))) {
		if (used && used + 1 + text_width(word) > room) {
			output_printf(output, "\n%*s", FIELD_LABEL_WIDTH, "");
			used = 0;
		} else if (used) {
			output_char(output, ' ');
			used++;
		}
		used += output_text_cut(output, word, room);
	}
	output_char(output, '\n');
	text->size = 0;
}

void write_heading(struct analysis *analysis, const char *words, const char *name)
{
	struct output *output = analysis->output;
	size_t width = max(ui_width(), 2 * strlen(words));

	output_char(output, '\n');
	ui_style(output, STYLE_CYAN);
	output_string(output, words);
	output_text_cut(output, name, width - strlen(words));
	ui_style(output, STYLE_PLAIN);
	output_char(output, '\n');
}

const char *sparkline(struct analysis *analysis, const double *values, u32 count, double top)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const plain[ARRAY_SIZE(blocks)] = { "_", ".", ":", "-",
							       "=", "+", "*", "#" };
	const size_t highest = ARRAY_SIZE(blocks) - 1;
	const char *const *bars = can_draw() ? blocks : plain;
	struct buffer *text = empty_scratch(analysis);

	for (u32 i = 0; i < count; i++) {
		double level = top > 0 ? fmin(fmax(values[i] / top, 0), 1) : 0;

		buffer_printf(text, "%s",
			      isnan(values[i]) ? " " : bars[lround(level * (double)highest)]);
	}
	return scratch_text(analysis);
}
