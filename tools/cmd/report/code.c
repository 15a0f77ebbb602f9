// SPDX-License-Identifier: MIT
/* The views by instruction, line, reason and blame. */
#include <math.h>

#include "analyze/lines.h"
#include "cmd/report/report.h"
#include "ui/ui.h"

const char *main_reason_name(const struct breakdown *breakdown)
{
	enum reason reason = breakdown ? breakdown_main_reason(breakdown) : REASON_COUNT;

	return reason == REASON_COUNT ? NULL : reason_info(reason)->name;
}

/* In text, only where there is more than one. */
static void layout_kernel(struct layout *layout, const struct profile *profile)
{
	layout_add(layout, "kernel", COLUMN_NAME, profile->kernels.count > 1 ? "kernel" : NULL);
}

static bool any_has_line(struct report *report, const u32 *sites, u32 count)
{
	struct analysis *analysis = &report->analysis;

	for (u32 i = 0; sites && i < min(count, report->limit); i++) {
		if (*source_of(analysis->inspector, analysis->profile.sites.items[sites[i]].address)
			     .file)
			return true;
	}
	return false;
}

void layout_code(struct layout *layout, bool shows_lines)
{
	layout_add_if(layout, shows_code(), "instruction", COLUMN_NAME, "instruction");
	layout_add_text(layout, COLUMN_NAME, shows_lines ? "line" : NULL);
	layout_add_if(layout, shows_code(), "file", COLUMN_NAME, NULL);
	layout_add_if(layout, shows_code(), "line", COLUMN_NUMBER, NULL);
}

void code_cells(struct table *table, struct analysis *analysis, struct code_address address)
{
	struct source_frame source = { .file = "" };

	if (shows_code())
		source = source_of(analysis->inspector, address);
	table_text(table, shows_code() ? instruction_text(analysis, address) : NULL);
	table_text(table, *source.file ? source_text(analysis, &source) : NULL);
	table_text(table, *source.file ? source.file : NULL);
	table_u64_if(table, source.line, source.line);
}

void layout_blamed(struct layout *layout)
{
	layout_add_text(layout, COLUMN_PERCENT, "blamed");
	layout_add(layout, "blamed_cycles", COLUMN_COUNT, NULL);
	layout_add(layout, "blamed_exposed", COLUMN_COUNT, NULL);
	layout_add(layout, "blamed_samples", COLUMN_COUNT, NULL);
}

void blamed_cells(struct table *table, const struct profile *profile, struct share blamed)
{
	table_real(table, rank_percent(blamed, share_of(&profile->total)));
	table_u64(table, blamed.cycles);
	table_u64(table, blamed.exposed);
	table_u64(table, blamed.samples);
}

u32 *rank_sites(const struct profile *profile, u32 *count)
{
	u32 *order = profile_rank(&profile->sites);

	*count = 0;
	vec_for_each(site, &profile->sites)
		*count += site->cost.hits || site->cost.samples;
	return order;
}

static void instruction_row(struct report *report, struct table *table,
			    const void *context __maybe_unused, u32 index)
{
	struct analysis *analysis = &report->analysis;
	const struct profile *profile = &analysis->profile;
	const struct profile_site *site = &profile->sites.items[index];

	address_cells(table, profile->capture, site->address);
	cost_cells(table, analysis, &site->cost);
	code_cells(table, analysis, site->address);
	table_label(table, profile->kernels.items[site->kernel].label);
}

static int write_instructions(struct report *report)
{
	const struct profile *profile = &report->analysis.profile;
	struct layout layout = { 0 };
	u32 count, *order = rank_sites(profile, &count);

	layout_address(&layout, "code_object", "vaddr", "address");
	layout_cost(&layout, &report->analysis, COST_DETAILED);
	layout_code(&layout, chosen_format == FORMAT_TEXT && any_has_line(report, order, count));
	layout_kernel(&layout, profile);
	return write_rows(report, &layout, order, count, instruction_row, NULL);
}

const struct report_view instruction_view = { .lists_code = true, .write = write_instructions };

static void line_row(struct report *report, struct table *table, const void *context, u32 index)
{
	const struct profile_line *line =
		&((const struct profile_lines *)context)->lines.items[index];
	struct analysis *analysis = &report->analysis;
	const struct profile *profile = &analysis->profile;
	const char *function = code_demangle(profile->code, line->source.function);

	cost_cells(table, analysis, &line->cost);
	blamed_cells(table, profile, line->blamed);
	table_text(table, main_reason_name(&line->reasons));
	table_u64_if(table, line->source.line, line->source.line);
	table_text(table, *line->source.file ? source_text(analysis, &line->source) : "[no line]");
	table_text(table, *line->source.file ? line->source.file : NULL);
	table_text(table, function && *function ? function : NULL);
	table_label(table, profile->kernels.items[line->kernel].label);
}

static int write_lines(struct report *report)
{
	struct analysis *analysis = &report->analysis;
	const struct profile *profile = &analysis->profile;
	struct layout layout = { 0 };
	struct profile_lines lines;
	int err = profile_lines_build(&lines, profile, analysis->inspector, &ui_diag);

	layout_cost(&layout, analysis, COST_BRIEF);
	layout_blamed(&layout);
	layout_add(&layout, "main_reason", COLUMN_NAME, "mostly");
	layout_add(&layout, "line", COLUMN_NUMBER, NULL);
	layout_add_text(&layout, COLUMN_NAME, "line");
	layout_add(&layout, "file", COLUMN_NAME, NULL);
	layout_add(&layout, "function", COLUMN_NAME, has_lines(&lines) ? "function" : NULL);
	layout_kernel(&layout, profile);
	if (!err && lines.lines.count && !has_lines(&lines))
		diag_note(&ui_diag, "the code that ran has no line tables; compile it with -g");
	if (!err)
		err = write_rows(report, &layout, profile_rank(&lines.lines), lines.lines.count,
				 line_row, &lines);
	profile_lines_free(&lines);
	return err;
}

const struct report_view line_view = { .parts = PROFILE_REASONS,
				       .lists_code = true,
				       .write = write_lines };

u32 rank_reasons(const struct breakdown *breakdown, enum reason order[REASON_COUNT])
{
	struct breakdown left = *breakdown;
	enum reason reason;
	u32 count = 0;

	while ((reason = breakdown_main_reason(&left)) != REASON_COUNT) {
		order[count++] = reason;
		left.of[reason] = (struct share){ 0 };
	}
	return count;
}

static void layout_share(struct layout *layout, const struct analysis *analysis)
{
	bool cycles = has_cycles(analysis), samples = has_samples(analysis);

	layout_add(layout, "cycles", COLUMN_COUNT, cycles ? "cycles" : NULL);
	layout_add(layout, "exposed", COLUMN_COUNT, cycles ? "exposed" : NULL);
	layout_add(layout, "samples", COLUMN_COUNT, samples ? "samples" : NULL);
	layout_add(layout, "sample_percent", COLUMN_PERCENT,
		   !samples ? NULL
		   : cycles ? "of all"
			    : "share");
	layout_add(layout, "sample_margin", COLUMN_NUMBER, samples ? "+/-" : NULL);
}

static void share_cells(struct table *table, const struct profile *profile, struct share share)
{
	u64 samples = profile->total.samples;

	table_u64(table, share.cycles);
	table_u64(table, share.exposed);
	table_u64(table, share.samples);
	table_real(table, samples ? percent_of(share.samples, samples) : NAN);
	table_real(table, sample_margin(share.samples, samples));
}

static void reason_row(struct report *report, struct table *table,
		       const void *context __maybe_unused, u32 reason)
{
	const struct profile *profile = &report->analysis.profile;
	const struct reason_info *info = reason_info(reason);

	table_text(table, info->name);
	table_text(table, reason_group_name(info->group));
	table_real(table, time_percent(profile->reasons.of[reason], share_of(&profile->total)));
	share_cells(table, profile, profile->reasons.of[reason]);
	table_text(table, info->description);
}

static int write_reasons(struct report *report)
{
	const struct profile *profile = &report->analysis.profile;
	enum reason *order = calloc(REASON_COUNT, sizeof(*order));
	struct layout layout = { 0 };

	layout_add(&layout, "reason", COLUMN_NAME, "reason");
	layout_add(&layout, "group", COLUMN_NAME, NULL);
	layout_add_text(&layout, COLUMN_PERCENT, has_cycles(&report->analysis) ? "time" : NULL);
	layout_share(&layout, &report->analysis);
	layout_add(&layout, "description", COLUMN_NAME, "waves were");
	if (profile->total.samples > profile->samples.with_reason)
		diag_note(&ui_diag,
			  "only stochastic samples say why a wave stalled; for the others "
			  "the instruction at their PC has to tell");
	return write_rows(report, &layout, order,
			  order ? rank_reasons(&profile->reasons, order) : 0, reason_row, NULL);
}

const struct report_view reason_view = { .parts = PROFILE_REASONS, .write = write_reasons };

static int compare_blamed(const void *first, const void *second, void *context)
{
	const struct profile_site *sites = context;
	u32 a = *(const u32 *)first, b = *(const u32 *)second;

	return share_compare(&sites[a].blamed, &sites[b].blamed) ?: cmp_int(a, b);
}

/* @context holds, for each access, the blame from the wait that was longest held by it. */
static void blame_row(struct report *report, struct table *table, const void *context, u32 index)
{
	const struct profile_blame *main = ((const struct profile_blame *const *)context)[index];
	struct analysis *analysis = &report->analysis;
	const struct profile *profile = &analysis->profile;
	const struct profile_site *site = &profile->sites.items[index];

	address_cells(table, profile->capture, site->address);
	table_real(table, rank_percent(site->blamed, share_of(&profile->total)));
	share_cells(table, profile, site->blamed);
	table_u64(table, site->cost.hits);
	address_cells(table, profile->capture, profile->sites.items[main->wait].address);
	code_cells(table, analysis, site->address);
	table_label(table, profile->kernels.items[site->kernel].label);
}

static int write_blame(struct report *report)
{
	const struct profile *profile = &report->analysis.profile;
	const struct profile_blame **mains = calloc(profile->sites.count + 1, sizeof(*mains));
	struct layout layout = { 0 };
	u32 count = 0, *order;
	int err;

	if (!mains)
		return diag_no_memory(&ui_diag);
	vec_for_each(blame, &profile->blames) {
		count += !mains[blame->access];
		if (!mains[blame->access] ||
		    share_compare(&blame->share, &mains[blame->access]->share) < 0)
			mains[blame->access] = blame;
	}
	order = sort_indices(profile->sites.count, compare_blamed, profile->sites.items);

	layout_address(&layout, "code_object", "vaddr", "address");
	layout_add_text(&layout, COLUMN_PERCENT, has_cycles(&report->analysis) ? "share" : NULL);
	layout_share(&layout, &report->analysis);
	layout_add(&layout, "hitcount", COLUMN_COUNT, NULL);
	layout_address(&layout, "wait_code_object", "wait_vaddr", "wait at");
	layout_code(&layout, chosen_format == FORMAT_TEXT && any_has_line(report, order, count));
	layout_kernel(&layout, profile);
	if (profile->sites.count)
		report->empty = "no wave waited for a load or store whose code is known";
	err = write_rows(report, &layout, order, count, blame_row, mains);
	free(mains);
	return err;
}

const struct report_view blame_view = { .parts = PROFILE_REASONS,
					.lists_code = true,
					.write = write_blame };
