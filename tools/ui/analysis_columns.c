// SPDX-License-Identifier: MIT
/* The columns that several tables have. */
#include <math.h>

#include "analyze/place.h"
#include "cli/analysis.h"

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
