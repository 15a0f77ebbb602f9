/* SPDX-License-Identifier: MIT */
/* A profiled capture, and the options, columns and words that the commands which show one share. */
#ifndef TOOLS_CLI_ANALYSIS_H
#define TOOLS_CLI_ANALYSIS_H

#include "analyze/health.h"
#include "analyze/profile.h"
#include "base/number.h"
#include "cli/inputs.h"
#include "code/symbolize/inspect.h"
#include "ui/table.h"

/* --kernel, --pid, --dispatch and --time, and the filter that they make. */
extern const struct option_spec filter_options[];
extern struct profile_filter chosen_filter;

/* --limit and --asm; and the last of them alone. */
extern const struct option_spec view_options[];
#define ASM_OPTIONS (&view_options[1])

/* The entry for --by, whose @names end with NULL. */
#define BY_OPTION(chosen, names)                                                                \
	{                                                                                       \
		.name = "by", .kind = OPTION_CHOICE, .variable = &(chosen), .argument = "VIEW", \
		.help = "One table, in place of the summary", .choices = (names)                \
	}

/* The most rows of a table, and the line that says how many text left out. */
u32 row_limit(void);
int write_more(struct output *output, u64 rows, u32 limit);

/* Whether the output holds disassembly and source lines: text does, the others on request. */
bool shows_code(void);

struct analysis {
	struct inputs inputs;
	struct profile profile;
	struct health health;
	struct inspector *inspector; /* loads nothing until it is asked */
	struct output *output;	     /* for the command to open */
	struct buffer scratch;
};

/* Builds the profile of inputs that are open, through the chosen filter. */
int analysis_build(struct analysis *analysis, u32 parts, size_t label_width);
void analysis_close(struct analysis *analysis);

static inline bool has_cycles(const struct analysis *analysis)
{
	return analysis->profile.total.hits;
}

static inline bool has_samples(const struct analysis *analysis)
{
	return analysis->profile.total.samples;
}

static inline bool has_cost(const struct analysis *analysis)
{
	return has_cycles(analysis) || has_samples(analysis);
}

/* Why the profile has no instruction and no sample. */
const char *why_no_cost(const struct analysis *analysis);

/* What rankings go by, in percent of @whole: exposed cycles, else all cycles, else samples. */
double rank_percent(struct share part, struct share whole);

/* A part of the waves' time, in percent: of cycles, else of samples. */
double time_percent(struct share part, struct share whole);

/* Each lasts until the next use of analysis->scratch. */
const char *instruction_text(struct analysis *analysis, struct code_address address);
const char *source_text(struct analysis *analysis, const struct source_frame *source);

/* The columns of a table, gathered before it begins. */
#define LAYOUT_COLUMNS_MAX 64

struct layout {
	struct column columns[LAYOUT_COLUMNS_MAX];
	u32 count;
};

/* A column of CSV and JSON, that text has too if there is a @heading. */
void layout_add(struct layout *layout, const char *name, enum column_style style,
		const char *heading);

/* A column that is there, in any format, only if @shown. */
void layout_add_if(struct layout *layout, bool shown, const char *name, enum column_style style,
		   const char *heading);

/* A column of text alone, if there is a @heading. */
void layout_add_text(struct layout *layout, enum column_style style, const char *heading);

/* How much of a cost text shows. */
enum cost_detail {
	COST_NO_SAMPLES,
	COST_BRIEF,
	COST_DETAILED,
};

/* Each of these layouts has a function that fills its cells. */
void layout_cost(struct layout *layout, const struct analysis *analysis, enum cost_detail detail);
void cost_cells(struct table *table, const struct analysis *analysis, const struct cost *cost);

void layout_waves(struct layout *layout, bool in_text);
void wave_cells(struct table *table, const struct wave_sums *waves);

void layout_address(struct layout *layout, const char *object, const char *vaddr,
		    const char *heading);
void address_cells(struct table *table, const struct capture *capture, struct code_address address);

void layout_duration(struct layout *layout, const char *name, const char *heading);
void duration_cells(struct table *table, bool known, u64 nanoseconds);

/* Whether the locale has block and line characters. */
bool can_draw(void);

/* A label, and beside it @text, wrapped and escaped; nothing if that is empty. Empties @text. */
void write_field(struct analysis *analysis, const char *label, struct buffer *text);

/* After an empty line. @name may come from the capture. */
void write_heading(struct analysis *analysis, const char *words, const char *name);

/* A bar for each value, from 0 to @top; a space for NAN. Lasts as source_text()'s result does. */
const char *sparkline(struct analysis *analysis, const double *values, u32 count, double top);

#endif
