// SPDX-License-Identifier: MIT
/* The kernels of the page, costliest first: their summaries, and as much of their code as fits. */
#include "analyze/flow.h"
#include "export/html/html.h"
#include "export/stack.h"
#include "view/rank.h"
#include "view/views.h"

#define SUMMARY_ROWS 20
/* Of the room that is left for code, so that a huge kernel leaves some for the others. */
#define ONE_LISTING_PERCENT 90
/* What an instruction usually takes, if its text is new. */
#define ROW_BYTES 60

static const struct {
	const char *key;
	const struct view_spec *spec;
} summary_views[] = {
	{ "causes", &top_causes_view }, { "facts", &kernel_facts_view },
	{ "findings", &findings_view }, { "advice", &advice_view },
	{ "loops", &loop_view },	{ "barriers", &barrier_view },
	{ "waits", &wait_view },	{ "instructions", &top_instructions_view },
};

static int write_summary(struct page *page, struct analysis *analysis,
			 const struct profile_kernel *kernel)
{
	struct view_request request = { .analysis = analysis,
					.limit = SUMMARY_ROWS,
					.kernel = kernel };
	int err = 0;

	json_text(json_key(page->output, "name"), kernel->name);
	output_char(json_key(page->output, "views"), '{');
	for (size_t i = 0; !err && i < ARRAY_SIZE(summary_views); i++)
		err = html_write_view(page, summary_views[i].key, summary_views[i].spec, &request);
	json_close(page->output, '}');
	return err;
}

int html_write_summaries(struct page *page, struct view *kernels)
{
	struct output *output = page->output;
	int err = 0;

	output_char(json_key(output, "summaries"), '[');
	for (u32 i = 0; !err && i < kernels->rows.count && page_room(page); i++) {
		const struct profile_kernel *kernel = kernels->rows.items[i];

		if (!kernel_was_seen(kernel))
			continue;
		output_char(output, '{');
		json_u64(json_key(output, "id"), vec_index(&kernels->profile->kernels, kernel));
		page_text_member(page, "label", kernel->label);
		err = write_summary(page, kernels->analysis, kernel);
		json_close(output, '}');
	}
	json_close(output, ']');
	return err;
}

struct listing_writer {
	struct page *page;
	const struct profile *profile;
	u64 (*charges)[BUCKET_COUNT]; /* of each site of the kernel */
	struct view view;
	u64 shown;
	u64 next_vaddr;
	struct buffer figures;
};

static void sum_charges(struct listing_writer *writer, const struct profile_kernel *kernel)
{
	/* A function's are with the kernels that called it, so all must be searched. */
	vec_for_each(charge, &writer->profile->charges) {
		if (charge->site - kernel->first_site < kernel->site_count)
			writer->charges[charge->site - kernel->first_site][charge->bucket] +=
				charge->cycles;
	}
}

static void write_part(struct output *output, u32 state, u64 time)
{
	if (time) {
		json_u64(output, state);
		json_u64(output, time);
	}
}

/* Its time by bucket of the top-down or, without a trace, by reason. */
static void write_parts(const struct listing_writer *writer, u32 index)
{
	const struct profile_site *site = &writer->profile->sites.items[index];
	const u64 *charges = writer->charges[index - writer->view.request.kernel->first_site];
	struct output *output = writer->page->output;

	for (enum bucket bucket = 0; bucket < BUCKET_COUNT; bucket++)
		write_part(output, bucket, charges[bucket]);
	if (writer->profile->total.exposed ||
	    site_main_reason(writer->profile, site) == REASON_COUNT)
		return;
	for (enum reason reason = 0; reason < REASON_COUNT; reason++)
		write_part(output, state_of_reason(reason),
			   stack_weight(writer->profile,
					site_share(writer->profile, site, reason)));
}

static void write_remarks(const struct listing_writer *writer, const struct flow_step *step)
{
	struct output *output = writer->page->output;
	const struct profile_blame *blames = NULL;
	u32 count = 0;

	if (step->site != NO_INDEX)
		blames = profile_blame_of(writer->profile, step->site, &count);
	if (!count && step->target == NO_INDEX)
		return;
	output_char(output, '{');
	if (count) {
		const struct profile_site *access = &writer->profile->sites.items[blames->access];

		json_u64(json_key(output, "heldIn"), access->kernel);
		json_u64(json_key(output, "heldBy"), access->address.vaddr);
		json_real(json_key(output, "heldPercent"),
			  rank_percent(blames->share,
				       &writer->profile->sites.items[step->site].cost));
		json_u64(json_key(output, "accesses"), count);
	}
	if (step->target != NO_INDEX)
		json_u64(json_key(output, "target"), branch_vaddr(step));
	if (step->trips > 0)
		json_real(json_key(output, "trips"), step->trips);
	json_close(output, '}');
}

/* The cells as one text, since most instructions have the same figures as many others. */
static void write_figures(struct listing_writer *writer, u32 row)
{
	struct view *view = &writer->view;
	struct short_text room;

	writer->figures.size = 0;
	for (u32 i = 0; i < view->column_count; i++) {
		if (writer->shown & BIT_ULL(i))
			buffer_printf(&writer->figures, "%s|",
				      cell_format(view_cell(view, row, i), view->columns[i].style,
						  &room));
	}
	view->failed |= writer->figures.failed;
	page_text(writer->page, view->failed ? NULL : (const char *)writer->figures.bytes);
}

static void write_step(struct listing_writer *writer, u32 row)
{
	const struct flow_step *step = writer->view.rows.items[row];
	struct analysis *analysis = writer->view.analysis;
	struct output *output = writer->page->output;

	output_printf(output, "[%" PRId64 ",", (s64)(step->address.vaddr - writer->next_vaddr));
	writer->next_vaddr = step->address.vaddr + step->insn.length;
	json_u64(output, step->insn.length);
	write_figures(writer, row);
	page_text(writer->page, instruction_at(analysis, step->address).text);
	page_frame(writer->page, analysis, step->address);
	output_char(output, '[');
	if (step->site != NO_INDEX)
		write_parts(writer, step->site);
	json_close(output, ']');
	write_remarks(writer, step);
	json_close(output, ']');
}

/* Once @room is used, only the instructions that matter follow. Gives the number left out. */
static u32 write_steps(struct listing_writer *writer, u64 room)
{
	const struct view *view = &writer->view;
	u64 end = page_size(writer->page) + room;
	u32 left_out = 0;

	for (u32 row = 0; row < view->rows.count; row++) {
		u32 site = ((const struct flow_step *)view->rows.items[row])->site;

		if (page_size(writer->page) < end ||
		    (site != NO_INDEX && page_room(writer->page) &&
		     is_notable(&view->profile->sites.items[site].cost,
				&view->request.kernel->cost)))
			write_step(writer, row);
		else
			left_out++;
	}
	return left_out;
}

static int write_listing(struct page *page, struct analysis *analysis,
			 const struct profile_kernel *kernel)
{
	u64 room = page_room(page) * ONE_LISTING_PERCENT / 100;
	struct view_request request = { .analysis = analysis,
					.limit = (u32)(room / ROW_BYTES) + 1,
					.kernel = kernel };
	struct listing_writer writer = { .page = page, .profile = &analysis->profile };
	struct output *output = page->output;
	int err = view_open(&writer.view, &listing_view, &request);
	u32 left_out;

	writer.charges = pool_alloc(&writer.view.pool, kernel->site_count + 1,
				    sizeof(*writer.charges));
	if (err || !writer.charges)
		return view_close(&writer.view, err ?: diag_no_memory(analysis->diag));
	sum_charges(&writer, kernel);

	output_char(output, '{');
	json_u64(json_key(output, "id"), vec_index(&writer.profile->kernels, kernel));
	writer.shown = html_describe_view(page, &writer.view);
	output_char(json_key(output, "rows"), '[');
	left_out = write_steps(&writer, room);
	json_close(output, ']');
	json_u64(json_key(output, "leftOut"), writer.view.left_out + left_out);
	json_close(output, '}');
	buffer_free(&writer.figures);
	return view_close(&writer.view, 0);
}

int html_write_listings(struct page *page, struct view *kernels)
{
	int err = 0;

	output_char(json_key(page->output, "listings"), '[');
	for (u32 i = 0; !err && i < kernels->rows.count && page_room(page); i++) {
		const struct profile_kernel *kernel = kernels->rows.items[i];

		if (kernel_was_seen(kernel) && kernel->entry.object != NO_INDEX)
			err = write_listing(page, kernels->analysis, kernel);
	}
	json_close(page->output, ']');
	return err;
}
