// SPDX-License-Identifier: MIT
#include "view/by_kernel.h"

const struct profile_kernel *view_kernel(const struct view *view, u32 kernel)
{
	static const struct profile_kernel never_ran;

	return kernel < view->profile->kernels.count ? &view->profile->kernels.items[kernel]
						     : &never_ran;
}

void note_untypical_waves(struct view *view)
{
	const struct profile_kernel *worst = NULL;
	const char *note;
	u32 count = 0;

	if (view->request.kernel)
		return;
	vec_for_each(kernel, &view->profile->kernels) {
		if (!waves_are_untypical(&kernel->waves))
			continue;
		count++;
		if (!worst || kernel->dispatch_ns > worst->dispatch_ns)
			worst = kernel;
	}
	if (!worst)
		return;
	note = pool_printf(
		&view->pool,
		"the traced waves of %s lived %.2f times as long as its average wave, so what their instructions show may not hold for the others%s",
		worst->label, waves_typical(&worst->waves),
		count > 1 ? "; 'typical' in 'report --by kernel' shows more such kernels" : "");
	if (note)
		view_note(view, note);
}

int add_rows_by_kernel(struct view *view, void (*add)(struct view *view, u32 kernel))
{
	const struct profile *profile = view->profile;
	typeof(view->rows) kernels;

	if (view->request.kernel)
		find_requested_kernel(view);
	else
		rank_kernels(view);
	kernels = view->rows;
	view->rows = (typeof(view->rows)){ 0 };
	for (u32 i = 0; i < kernels.count; i++)
		add(view,
		    vec_index(&profile->kernels, (const struct profile_kernel *)kernels.items[i]));
	vec_free(&kernels);

	note_untypical_waves(view);
	if (!profile->waves.seen && has_cost(profile))
		view->why_empty =
			"this needs the waves of a thread trace; try 'report --by reason' or '--by instruction'";
	return 0;
}

u32 rank_buckets(const struct topdown *topdown, enum bucket order[BUCKET_COUNT])
{
	u32 count = 0;

	for (enum bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
		u32 at = count;

		if (!topdown->buckets[bucket])
			continue;
		for (; at && topdown->buckets[order[at - 1]] < topdown->buckets[bucket]; at--)
			order[at] = order[at - 1];
		order[at] = bucket;
		count++;
	}
	return count;
}

u32 bucket_main_site(const struct profile *profile, u32 kernel, enum bucket bucket)
{
	for_each_of_kernel(charge, &profile->charges, kernel) {
		if (charge->bucket == bucket)
			return charge->site;
	}
	return NO_INDEX;
}

void add_verdict(struct buffer *text, const struct topdown *topdown)
{
	struct topdown_verdict verdict = topdown_verdict(topdown);

	for (u32 i = 0; i < verdict.count; i++)
		buffer_printf(text, "%s%s%s %.0f%%", i ? ", " : "",
			      bound_name(verdict.bounds[i].bound), verdict.is_pipe ? " pipe" : "",
			      percent_of(verdict.bounds[i].cycles, topdown->cycles));
	if (topdown->cycles && !verdict.count)
		buffer_printf(text, "no single bound");
}

struct cell site_vaddr_cell(const struct view *view, u32 site)
{
	return CELL_IF(site != NO_INDEX, vaddr_cell(view_site(view, site)->address));
}

void site_line_columns(struct view *view, u32 site)
{
	struct code_address address = site == NO_INDEX ? (struct code_address){ .object = NO_INDEX }
						       : view_site(view, site)->address;

	COLUMN(view, "code_object", COLUMN_NUMBER, object_cell(view, address),
	       "The number of the code object that holds it");
	source_line_columns(view, view->analysis, address);
	call_site_columns(view, view->analysis, address);
}

void last_kernel_column(struct view *view, u32 kernel)
{
	COLUMN(view, NULL, COLUMN_NAME, view_kernel(view, kernel)->label, SEE("kernel"),
	       SHOWN_IF(!view->request.kernel && view->profile->kernels.count > 1, "kernel"));
}
