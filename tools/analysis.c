// SPDX-License-Identifier: MIT
#include <math.h>

#include "analysis.h"
#include "analyze/place.h"
#include "base/text.h"
#include "ui.h"

#define FIELD_LABEL_WIDTH 11
#define TEXT_ROWS 30

static bool with_asm;
static u64 chosen_limit = UINT64_MAX;

const struct option_spec view_options[] = {
	{ .letter = 'n',
	  .name = "limit",
	  .kind = OPTION_NUMBER,
	  .variable = &chosen_limit,
	  .help = "The most rows of a table; 0 for all [30 in text, else all]",
	  .most = UINT32_MAX },

	{ .name = "asm",
	  .kind = OPTION_FLAG,
	  .variable = &with_asm,
	  .help = "Put disassembly and source lines in CSV and JSON too" },
	{ 0 },
};

u32 row_limit(void)
{
	if (chosen_limit != UINT64_MAX)
		return (u32)chosen_limit ?: UINT32_MAX;
	return chosen_format == FORMAT_TEXT ? TEXT_ROWS : UINT32_MAX;
}

int write_more(struct output *output, u64 rows, u32 limit)
{
	if (rows > limit && chosen_format == FORMAT_TEXT)
		output_printf(output, "and %s more; -n 0 shows all\n",
			      count_text(rows - limit).text);
	return output_status(output, &ui_diag);
}

bool shows_code(void)
{
	return with_asm || chosen_format == FORMAT_TEXT;
}

static void sum_health(struct analysis *analysis)
{
	const struct profile *profile = &analysis->profile;
	const struct capture *capture = profile->capture;

	health_init(&analysis->health, capture);
	for (u32 i = 0; i < capture->streams.count; i++)
		health_add_stream(&analysis->health, &capture->streams.items[i],
				  &profile->summaries[i]);
	analysis->health.valid_samples = profile->samples.valid;
	analysis->health.invalid_samples = profile->samples.invalid;
	analysis->health.damaged = ui_message_count(DIAG_DAMAGE);
	analysis->health.counters_unread = capture->counter_sets.count ||
					   capture->derived_sets.count;
}

int analysis_build(struct analysis *analysis, u32 parts, size_t label_width)
{
	struct inputs *inputs = &analysis->inputs;
	struct profile_request request = {
		.parts = parts,
		.filter = chosen_filter,
		/* What programs read must not depend on a terminal's width. */
		.label_width = chosen_format == FORMAT_TEXT ? label_width : 0,
		.threads = inputs->threads,
		.progress = &inputs->progress,
	};
	int err;

	ui_progress_start(&inputs->progress, "Decoding");
	err = profile_build(&analysis->profile, &inputs->capture, inputs->code, &request, &ui_diag);
	ui_progress_stop();
	if (err)
		return err;
	code_cache_report(inputs->code, &ui_diag);
	sum_health(analysis);
	analysis->inspector = inspector_new(inputs->code, &ui_diag);
	return analysis->inspector ? 0 : diag_no_memory(&ui_diag);
}

void analysis_close(struct analysis *analysis)
{
	if (analysis->inspector)
		inspector_free(analysis->inspector);
	profile_free(&analysis->profile);
	buffer_free(&analysis->scratch);
	inputs_close(&analysis->inputs);
}

const char *why_no_cost(const struct analysis *analysis)
{
	const struct capture *capture = &analysis->inputs.capture;
	const struct health *health = &analysis->health;

	if (health->trace.rows || health->valid_samples)
		return "no traced instruction or sample passes the filter";
	if (health->trace.waves)
		return "no wave ran on the one compute unit of each engine that is traced by "
		       "instruction; launch more workgroups, or trace another unit";
	if (health->invalid_samples)
		return "every PC sample is invalid";
	if (capture->streams.count)
		return "no wave ran while the trace did";
	if (capture->sample_sets.count)
		return "no wave was running when the GPU was sampled";
	return "the capture holds no thread trace and no PC samples";
}

double time_percent(struct share part, struct share whole)
{
	return whole.cycles ? percent_of(part.cycles, whole.cycles)
			    : percent_of(part.samples, whole.samples);
}

double rank_percent(struct share part, struct share whole)
{
	return whole.exposed ? percent_of(part.exposed, whole.exposed) : time_percent(part, whole);
}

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

static void add_column(struct layout *layout, struct column column)
{
	if (layout->count == LAYOUT_COLUMNS_MAX)
		abort();
	layout->columns[layout->count++] = column;
}

void layout_add_if(struct layout *layout, bool shown, const char *name, enum column_style style,
		   const char *heading)
{
	enum column_use use = heading ? COLUMN_ALWAYS : COLUMN_DATA_ONLY;

	add_column(layout, (struct column){ name, style, shown ? use : COLUMN_HIDDEN, heading });
}

void layout_add(struct layout *layout, const char *name, enum column_style style,
		const char *heading)
{
	layout_add_if(layout, true, name, style, heading);
}

void layout_add_text(struct layout *layout, enum column_style style, const char *heading)
{
	add_column(layout, (struct column){ heading, style,
					    heading ? COLUMN_TEXT_ONLY : COLUMN_HIDDEN, NULL });
}

void layout_cost(struct layout *layout, const struct analysis *analysis, enum cost_detail detail)
{
	bool cycles = has_cycles(analysis), detailed = detail == COST_DETAILED;
	bool samples = has_samples(analysis) && detail != COST_NO_SAMPLES;

	layout_add_text(layout, COLUMN_PERCENT, cycles ? "share" : NULL);
	layout_add_text(layout, COLUMN_COUNT, cycles ? "exposed" : NULL);
	layout_add_text(layout, COLUMN_COUNT, cycles && detailed ? "latency" : NULL);
	layout_add(layout, "hitcount", COLUMN_COUNT, cycles && detailed ? "hits" : NULL);
	layout_add(layout, "latency", COLUMN_COUNT, NULL);
	layout_add(layout, "stall", COLUMN_COUNT, NULL);
	layout_add(layout, "idle", COLUMN_COUNT, NULL);
	layout_add(layout, "exposed", COLUMN_COUNT, NULL);
	layout_add(layout, "samples", COLUMN_COUNT, samples ? "samples" : NULL);
	layout_add(layout, "issued", COLUMN_COUNT, NULL);
	layout_add(layout, "sample_percent", COLUMN_PERCENT,
		   !samples ? NULL
		   : cycles ? "of all"
			    : "share");
	layout_add(layout, "sample_margin", COLUMN_NUMBER, samples ? "+/-" : NULL);
}

void cost_cells(struct table *table, const struct analysis *analysis, const struct cost *cost)
{
	const struct profile *profile = &analysis->profile;
	u64 samples = profile->total.samples;

	table_real(table, rank_percent(share_of(cost), share_of(&profile->total)));
	table_u64(table, cost->exposed);
	table_u64(table, cost->latency);
	table_u64(table, cost->hits);
	table_u64(table, cost->latency);
	table_u64(table, cost->stall);
	table_u64(table, cost->idle);
	table_u64(table, cost->exposed);
	table_u64(table, cost->samples);
	table_u64_if(table, profile->samples.with_reason, cost->issued);
	table_real(table, samples ? percent_of(cost->samples, samples) : NAN);
	table_real(table, sample_margin(cost->samples, samples));
}

void layout_waves(struct layout *layout, bool in_text)
{
	layout_add(layout, "waves", COLUMN_COUNT, in_text ? "waves" : NULL);
	layout_add(layout, "traced_waves", COLUMN_COUNT, NULL);
	layout_add(layout, "wave_cycles", COLUMN_COUNT, NULL);
}

void wave_cells(struct table *table, const struct wave_sums *waves)
{
	table_u64(table, waves->seen);
	table_u64(table, waves->traced);
	table_u64(table, waves->cycles);
}

void layout_address(struct layout *layout, const char *object, const char *vaddr,
		    const char *heading)
{
	layout_add(layout, object, COLUMN_NUMBER, NULL);
	layout_add(layout, vaddr, COLUMN_HEX, heading);
}

void address_cells(struct table *table, const struct capture *capture, struct code_address address)
{
	bool known = address.object != NO_INDEX;

	table_u64_if(table, known, known ? capture->objects.items[address.object].number : 0);
	table_u64_if(table, known && address.vaddr != NO_SYMBOL_VADDR, address.vaddr);
}

void layout_duration(struct layout *layout, const char *name, const char *heading)
{
	layout_add(layout, name, COLUMN_NUMBER, NULL);
	layout_add_text(layout, COLUMN_NUMBER, heading);
}

void duration_cells(struct table *table, bool known, u64 nanoseconds)
{
	table_u64_if(table, known, nanoseconds);
	table_text(table, known ? duration_text(nanoseconds).text : NULL);
}
