// SPDX-License-Identifier: MIT
/* The summary's short tables: the costliest processes, kernels and instructions. */
#include "view/by_kernel.h"
#include "view/caveat.h"
#include "view/views.h"

/* Samples rank only where there are no cycles. */
static bool is_only_sampled(const struct profile *profile)
{
	return !profile->total.hits && profile->total.samples;
}

/* Within @kernel, or if that is NULL within the capture. */
static void rank_columns(struct view *view, const struct profile_kernel *kernel,
			 const struct cost *cost, bool known)
{
	const struct cost *total = kernel ? &kernel->cost : &view->profile->total;
	bool by_samples = is_only_sampled(view->profile);

	if (kernel)
		COLUMN(view, NULL, COLUMN_PERCENT,
		       CELL_IF(known, kernel_percent(share_of(cost), kernel)),
		       "Its share of the kernel's time, or of its samples",
		       SHOWN_IF(has_cost(view->profile), "share"));
	else
		COLUMN(view, NULL, COLUMN_PERCENT,
		       CELL_IF(known, rank_percent(share_of(cost), total)),
		       "Its share of all exposed cycles, or of all samples",
		       SHOWN_IF(has_cost(view->profile), rank_heading(total)));
	COLUMN(view, NULL, COLUMN_NUMBER,
	       CELL_IF(known, sample_margin(cost->samples, total->samples)),
	       "That share's margin at 95% confidence, in points", SHOWN_IF(by_samples, "+/-"));
	COLUMN(view, NULL, COLUMN_COUNT, CELL_IF(known, cost->samples), "Valid PC samples",
	       SHOWN_IF(by_samples, "samples"));
}

/* Only where they have names that tell them apart. */
static int find_processes(struct view *view)
{
	const struct profile *profile = view->profile;
	u32 named = 0;

	vec_for_each(sums, &profile->processes)
		named += sums->process != NO_INDEX &&
			 *profile->capture->processes.items[sums->process].command;
	view->title = named > 1 ? "Processes" : NULL;
	return view->title ? process_view.find_rows(view) : 0;
}

static void top_process_columns(struct view *view, const void *item)
{
	const struct profile_process *sums = item;

	rank_columns(view, NULL, &sums->cost, true);
	process_columns(view, sums->process);
}

const struct view_spec top_processes_view = {
	.parts = PROFILE_WAVES,
	.item_size = sizeof(struct profile_process),
	.find_rows = find_processes,
	.columns = top_process_columns,
};

static int find_kernels(struct view *view)
{
	rank_all_kernels(view);
	view_cut(view);
	view->title = !view->rows.count		? "Kernels"
		      : view->profile->launches ? "Kernels by the time of all their launches"
		      : view->analysis->health.trace.summed_insns
			      ? "Kernels by their instructions' cycles"
		      : has_assumed_clock(view->profile) ? "Kernels by time, at an assumed clock"
		      : is_only_sampled(view->profile)
			      ? "Kernels by samples, and where their time goes"
			      : "Kernels by time";
	if (view->left_out)
		view->subject = pool_printf(&view->pool, " (%u of %u)", view->rows.count,
					    view->rows.count + view->left_out);
	return 0;
}

static const char *verdict_text(struct view *view, const struct profile_kernel *kernel)
{
	add_verdict(&view->text, &kernel->topdown);
	return view_text(view);
}

static void top_kernel_columns(struct view *view, const void *item)
{
	static const char *const headings[GROUP_COUNT] = {
		[GROUP_EXECUTING] = "exec", [GROUP_MEMORY] = "mem",    [GROUP_LDS] = "LDS",
		[GROUP_BARRIER] = "sync",   [GROUP_STALLED] = "stall", [GROUP_OTHER] = "other",
	};
	const struct profile *profile = view->profile;
	const struct profile_kernel *kernel = item;
	const struct cost *cost = &kernel->cost;

	if (profile->total.exposed || profile->launches)
		COLUMN(view, NULL, COLUMN_PERCENT, CELL_IF(kernel->launches, kernel->time_percent),
		       "Its share of the GPU time of all kernels", SHOWN("share"));
	else
		rank_columns(view, NULL, cost, true);
	COLUMN(view, NULL, COLUMN_DURATION, CELL_IF(kernel->launches, kernel->launch_ns),
	       "The time of its launches, summed",
	       SHOWN_IF(profile->waves.seen || profile->launches, "time"));
	COLUMN(view, NULL, COLUMN_COUNT, kernel->launches, "Its launches, traced or not",
	       SHOWN_IF(profile->launches, "runs"));
	COLUMN(view, NULL, COLUMN_COUNT, cost->samples, "Valid PC samples",
	       SHOWN_IF(profile->launches && profile->total.samples, "samples"));
	COLUMN(view, NULL, COLUMN_COUNT, kernel->waves.seen, "Waves seen on the traced engines",
	       SHOWN_IF(!has_cost(profile) && profile->capture->streams.count, "waves"));
	COLUMN(view, NULL, COLUMN_NAME, verdict_text(view, kernel),
	       "A pipe that is nearly full, or else the largest groups of its top-down",
	       SHOWN_UNLESS_EMPTY("bound"));
	for (enum reason_group group = 0; group < GROUP_COUNT; group++) {
		/* A sample that gives no reason cannot tell these two apart. */
		bool told = (group != GROUP_EXECUTING && group != GROUP_STALLED) ||
			    profile->samples.with_reason;

		COLUMN(view, NULL, COLUMN_WHOLE_PERCENT,
		       CELL_IF(cost_cycles(cost) || cost->samples,
			       time_percent(breakdown_group(&kernel->reasons, group), cost)),
		       "The share of its waves' time that went to this group of reasons",
		       SHOWN_IF(told && is_only_sampled(profile), headings[group]));
	}
	kernel_name_columns(view, kernel);
	kernel_input_columns(view, kernel);
}

const struct view_spec top_kernels_view = {
	.parts = PROFILE_REASONS | PROFILE_WAVES | PROFILE_LAUNCHED,
	.item_size = sizeof(struct profile_kernel),
	.find_rows = find_kernels,
	.columns = top_kernel_columns,
};

struct hot_spot {
	u32 site;
	u32 accesses; /* if not 0, the site is the main one of so many that the row above waited for */
};

/* Each wait is followed by the access that it was mostly for, even past the limit. */
static void add_hot_spots(struct view *view)
{
	u32 limit = view->request.limit ?: UINT32_MAX;
	typeof(view->rows) sites;

	rank_sites(view);
	view_cut(view);
	sites = view->rows;
	view->rows = (typeof(sites)){ 0 };
	view->request.limit = 0;
	vec_for_each(row, &sites) {
		u32 site = vec_index(&view->profile->sites, (const struct profile_site *)*row),
		    count;
		const struct profile_blame *blames = profile_blame_of(view->profile, site, &count);

		if (view->rows.count >= limit) {
			view->left_out++;
			continue;
		}
		view_copy_row(view, &(struct hot_spot){ site, 0 });
		if (count)
			view_copy_row(view, &(struct hot_spot){ blames->access, count });
	}
	vec_free(&sites);
}

static int find_instructions(struct view *view)
{
	const struct profile *profile = view->profile;
	const struct profile_kernel *kernel = view->request.kernel;

	view->title = kernel ? "Its costliest instructions" : "Costliest instructions";
	if (profile->total.exposed && !kernel)
		view->footnote =
			"Shares are of exposed cycles: the time for which the traced SIMDs held waves";
	if (kernel && kernel->site_count && kernel->entry.object == NO_INDEX)
		view->why_empty =
			profile->capture->objects.count
				? "what ran is not in the capture's code objects, or does not fit them"
				: "the capture holds no code objects";
	else
		add_hot_spots(view);

	vec_for_each(row, &view->rows) {
		const struct hot_spot *spot = *row;

		if (*source_of(view->analysis->inspector, view_site(view, spot->site)->address)
			     .file)
			return 0;
	}
	view->subject = view->rows.count ? " (compile with -g to see their source lines)" : NULL;
	return 0;
}

static const char *hot_spot_text(struct view *view, const struct hot_spot *spot)
{
	buffer_printf(&view->text, "%s", spot->accesses ? "  for " : "");
	instruction_text(view, view->analysis, view_site(view, spot->site)->address);
	return spot->accesses > 1 ? view_printf(view, " (+%u more)", spot->accesses - 1)
				  : view_text(view);
}

static void top_instruction_columns(struct view *view, const void *item)
{
	const struct hot_spot *spot = item;
	const struct profile_site *site = view_site(view, spot->site);

	LEADS_TO(view, site, spot->site);
	rank_columns(view, view->request.kernel, &site->cost, !spot->accesses);
	COLUMN(view, NULL, COLUMN_COUNT,
	       CELL_IF(!spot->accesses, (double)cost_cycles(&site->cost) / (double)site->cost.hits),
	       "Its cycles each time that it ran, with the idle time before it",
	       SHOWN_IF(view->profile->total.hits, "cycles/hit"));
	address_columns(view, site->address);
	COLUMN(view, NULL, COLUMN_NAME,
	       source_text(view, source_of(view->analysis->inspector, site->address)),
	       "Its source line", SHOWN_UNLESS_EMPTY("line"));
	COLUMN(view, NULL, COLUMN_NAME, hot_spot_text(view, spot),
	       "A wait is followed by the load or store that it was mostly for",
	       SHOWN("instruction"));
	kernel_column(view, site->kernel,
		      !view->request.kernel && view->profile->kernels.count > 1);
}

const struct view_spec top_instructions_view = {
	.parts = PROFILE_REASONS,
	.item_size = sizeof(struct hot_spot),
	.find_rows = find_instructions,
	.columns = top_instruction_columns,
};
