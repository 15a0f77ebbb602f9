// SPDX-License-Identifier: MIT
/* One kernel's code with its cost. People are shown the figures; a front end draws the code. */
#include "analyze/flow.h"
#include "view/columns.h"
#include "view/views.h"

/* For a kernel that is over the limit: the steps that have a cost, costliest first. */
static void rank_steps(struct view *view, const struct flow *flow)
{
	rank_sites(view);
	vec_for_each(row, &view->rows)
		*row = flow_step_at(flow, ((const struct profile_site *)*row)->address.vaddr);
	view->left_out = flow->steps.count - view->rows.count;
}

static int find_steps(struct view *view)
{
	u32 kernel = vec_index(&view->profile->kernels, view->request.kernel);
	struct flow flow;
	int err = flow_build(&flow, view->profile, kernel, view->analysis->diag);

	view_adopt_rows(view, flow.steps.items, flow.steps.count);
	if (!err && !view->failed && view->request.limit &&
	    flow.steps.count > view->request.limit) {
		view->rows.count = 0;
		rank_steps(view, &flow);
	}
	if (flow.cut)
		view->warning = pool_printf(
			&view->pool,
			"after a kernel's first %s instructions, only those with a cost are shown",
			count_text(FLOW_MAX_STEPS).text);
	return err;
}

static struct cell percent_cell(const struct view *view, struct share part)
{
	double percent = view->request.kernel ? kernel_percent(part, view->request.kernel) : 0;

	return CELL_IF(percent > 0, percent);
}

static struct cell live_cell(const struct profile_site *site)
{
	return CELL_IF(site->has_live_registers, site->live_registers);
}

static void figure_columns(struct view *view, const struct profile_site *site,
			   const struct cost *whole)
{
	const struct cost *cost = &site->cost;
	bool sampled = !whole->hits && whole->samples;

	COLUMN(view, NULL, COLUMN_PERCENT, percent_cell(view, share_of(cost)),
	       "Its share of the kernel's time, or of its samples", SHOWN("share"));
	COLUMN(view, NULL, COLUMN_PERCENT, percent_cell(view, site_blamed(view->profile, site)),
	       "The share that went into waits for this load or store", SHOWN("blame"));
	COLUMN(view, NULL, COLUMN_COUNT, CELL_IF(cost->hits, cost->hits),
	       "Times that traced waves ran it", SHOWN_IF(!sampled, "hits"));
	COLUMN(view, NULL, COLUMN_COUNT,
	       CELL_IF(cost->hits, (cost_cycles(cost) + cost->hits / 2) / cost->hits),
	       "Its cycles for each hit, with the idle time before it",
	       SHOWN_IF(!sampled, "cycles"));
	COLUMN(view, NULL, COLUMN_COUNT, CELL_IF(cost->samples, cost->samples), SEE("samples"),
	       SHOWN_IF(sampled, "samples"));
	COLUMN(view, NULL, COLUMN_NUMBER,
	       CELL_IF(cost->samples, sample_margin(cost->samples, whole->samples)),
	       "The margin of a share of samples at 95% confidence, in points",
	       SHOWN_IF(sampled, "+/-"));
	COLUMN(view, NULL, COLUMN_NUMBER, live_cell(site), SEE("live_registers"),
	       SHOWN_UNLESS_EMPTY("live"));
	COLUMN(view, NULL, COLUMN_NAME,
	       CELL_IF(is_notable(cost, whole),
		       main_reason_name(site_main_reason(view->profile, site))),
	       "Its main_reason, if it takes at least 1% of the kernel", SHOWN("mostly"));
}

static void data_columns(struct view *view, const struct flow_step *step,
			 const struct profile_site *site)
{
	address_columns(view, step->address);
	COLUMN(view, "class", COLUMN_NAME, insn_class_name(step->insn.class),
	       "The kind of instruction, such as valu or branch");
	cost_columns(view, &site->cost, COST_BRIEF);
	blamed_columns(view, site_blamed(view->profile, site));
	main_reason_column(view, site_main_reason(view->profile, site));
	COLUMN(view, "branch_target", COLUMN_HEX,
	       CELL_IF(step->target != NO_INDEX, branch_vaddr(step)),
	       "The address that a branch goes to");
	COLUMN(view, "taken", COLUMN_COUNT,
	       CELL_IF(step->insn.class == INSN_BRANCH && site->cost.hits, site->taken),
	       "Times that traced waves took that branch");
	COLUMN(view, "trips", COLUMN_NUMBER, CELL_IF(step->trips > 0, step->trips),
	       "On the last branch back to a loop's head: the runs of that head each time that the "
	       "loop was entered");
	code_columns(view, view->analysis, step->address);
	kernel_column(view,
		      view->request.kernel
			      ? vec_index(&view->profile->kernels, view->request.kernel)
			      : NO_INDEX,
		      false);
	COLUMN(view, "live_registers", COLUMN_NUMBER, live_cell(site),
	       "The most VGPRs and AGPRs that held a value still needed, just before it, in the "
	       "kernel's longest traced wave. It is a lower bound: a write to some lanes counts as whole");
	call_site_columns(view, view->analysis, step->address);
}

static void columns(struct view *view, const void *item)
{
	const struct profile_kernel *kernel = view->request.kernel;
	const struct flow_step *step = item;

	LEADS_TO(view, site, step->site);
	figure_columns(view, view_site(view, step->site),
		       kernel ? &kernel->cost : &view->profile->total);
	DATA_ONLY(view, data_columns(view, step, view_site(view, step->site)));
}

const struct view_spec listing_view = {
	.help = "A row for each instruction of a kernel, in address order, whether it ran or not",
	.parts = PROFILE_REASONS | PROFILE_REGISTERS,
	.item_size = sizeof(struct flow_step),
	.find_rows = find_steps,
	.columns = columns,
};
