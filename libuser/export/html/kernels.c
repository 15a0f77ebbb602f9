// SPDX-License-Identifier: MIT
/* The kernels of the page, costliest first, each with as much of its code as there is room for. */
#include <stdio.h>

#include "analyze/flow.h"
#include "analyze/occupancy.h"
#include "analyze/place.h"
#include "base/bytes.h"
#include "export/html/html.h"
#include "export/stack.h"
#include "format/sharing.h"

#define KERNELS_MAX 300U
#define KERNEL_ROWS_MAX 5000U
#define BLAMES_MAX 4U
/* With the kernels' own figures and the frames, the page stays under 10 MB. */
#define CODE_BYTES_MAX MIB(5)
#define FRAME_BYTES_MAX MIB(2)
#define SOURCE_TEXT_MAX 200

struct kernel_writer {
	const struct exporter *exporter;
	const struct profile *profile;
	struct output *output;
	struct stack_maker maker;
	VEC(struct source_frame) frames;
	struct map frame_index;
	u64 code_bytes;
};

static void write_breakdown(struct output *output, const struct breakdown *reasons)
{
	output_char(json_key(output, "causes"), '{');
	for (enum reason reason = 0; reason < REASON_COUNT; reason++) {
		if (!reasons->of[reason].cycles && !reasons->of[reason].samples)
			continue;
		output_printf(output, "\"%d\":", reason);
		json_share(output, reasons->of[reason]);
	}
	json_close(output, '}');
}

static int write_frames(struct kernel_writer *writer, const struct stack *stack)
{
	output_char(json_key(writer->output, "frames"), '[');
	for (const struct source_frame *frame = stack->frames;
	     frame < stack->frames + stack->frame_count; frame++) {
		u64 where = hash_bytes(frame->file, strlen(frame->file)).low + frame->line;
		u64 function = hash_bytes(frame->function, strlen(frame->function)).low;
		u32 index;

		/* Two builds may have had different text at one path. */
		where += frame->md5 ? get_le64(frame->md5) : 0;
		index = map_get(&writer->frame_index, where, function);
		if (index == NO_INDEX) {
			index = writer->frames.count;
			if (!vec_push(&writer->frames) ||
			    map_set(&writer->frame_index, where, function, index))
				return diag_no_memory(writer->exporter->diag);
			writer->frames.items[index] = *frame;
		}
		json_u64(writer->output, index);
	}
	json_close(writer->output, ']');
	return 0;
}

static int write_site(struct kernel_writer *writer, u32 site)
{
	struct output *output = writer->output;
	const struct profile_blame *blames;
	struct stack stack;
	u32 count;
	int err = stack_of_site(&writer->maker, writer->exporter, site, &stack);

	if (err)
		return err;
	json_text(json_key(output, "text"),
		  *stack.instruction.text ? stack.instruction.text : "(no address)");
	json_u64(json_key(output, "hits"), stack.site->cost.hits);
	json_share(json_key(output, "share"), share_of(&stack.site->cost));
	write_breakdown(output, stack.site->reasons);
	blames = profile_blame_of(writer->profile, site, &count);
	output_char(json_key(output, "waitsFor"), '[');
	for (u32 i = 0; i < min(count, BLAMES_MAX); i++) {
		if (writer->profile->sites.items[blames[i].access].kernel == stack.site->kernel)
			json_u64(output,
				 writer->profile->sites.items[blames[i].access].address.vaddr);
	}
	json_close(output, ']');
	return write_frames(writer, &stack);
}

/* Gives 1 if it was written, and 0 if there is no more room. */
static int write_row(struct kernel_writer *writer, const struct flow_step *step,
		     const struct flow *flow)
{
	const struct target *target = code_target(writer->profile->capture, writer->profile->code,
						  step->address);
	struct output *output = writer->output;
	u64 start = output_position(output);
	int err = 0;

	if (writer->code_bytes > CODE_BYTES_MAX)
		return 0;
	output_char(output, '{');
	json_u64(json_key(output, "at"),
		 step->address.object == NO_INDEX ? 0 : step->address.vaddr);
	if (step->target != NO_INDEX)
		json_u64(json_key(output, "target"), flow->steps.items[step->target].address.vaddr);
	if (step->trips > 0)
		json_real(json_key(output, "trips"), step->trips);
	if (step->site == NO_INDEX)
		json_text(json_key(output, "text"),
			  inspect_text(writer->exporter->inspector, step->address, target).text);
	else
		err = write_site(writer, step->site);
	json_close(output, '}');
	writer->code_bytes += output_position(output) - start;
	return err ?: 1;
}

/* All of a kernel that is short enough; of a longer one, its costliest instructions. */
static int write_rows(struct kernel_writer *writer, u32 index)
{
	const struct profile_kernel *kernel = &writer->profile->kernels.items[index];
	const struct profile_site *sites =
		kernel->site_count ? &writer->profile->sites.items[kernel->first_site] : NULL;
	struct flow flow = { 0 };
	u32 *ranks = NULL, on_path = 0;
	int result = kernel->symbol
			     ? flow_build(&flow, writer->profile, index, writer->exporter->diag)
			     : 0;
	bool whole;

	vec_for_each(step, &flow.steps)
		on_path += step->site != NO_INDEX;
	whole = flow.steps.count && flow.steps.count <= KERNEL_ROWS_MAX &&
		on_path == kernel->site_count;
	if (!result && !whole) {
		ranks = rank_costs(sites, kernel->site_count, sizeof(*sites),
				   offsetof(struct profile_site, cost));
		result = ranks ? 0 : diag_no_memory(writer->exporter->diag);
	}
	result = result ?: 1;

	output_char(json_key(writer->output, "rows"), '[');
	for (u32 i = 0; whole && result > 0 && i < flow.steps.count; i++)
		result = write_row(writer, &flow.steps.items[i], &flow);
	for (u32 i = 0; ranks && result > 0 && i < min(kernel->site_count, KERNEL_ROWS_MAX); i++) {
		struct flow_step step = {
			.address = sites[ranks[i]].address,
			.site = kernel->first_site + ranks[i],
			.target = NO_INDEX,
		};

		result = write_row(writer, &step, &flow);
	}
	json_close(writer->output, ']');
	json_u64(json_key(writer->output, "partial"), kernel->symbol && (!whole || !result));
	free(ranks);
	flow_free(&flow);
	return min(result, 0);
}

static void write_resources(struct kernel_writer *writer, u32 index)
{
	struct occupancy occupancy = kernel_occupancy(writer->profile, writer->exporter->inspector,
						      index);
	struct output *output = writer->output;

	json_real(json_key(output, "meanWaves"), occupancy.mean);
	if (!occupancy.known)
		return;
	output_char(json_key(output, "resources"), '{');
	json_u64(json_key(output, "vgprs"), occupancy.resources.vgprs);
	json_u64(json_key(output, "agprs"), occupancy.resources.agprs);
	json_u64(json_key(output, "sgprs"), occupancy.resources.sgprs);
	json_u64(json_key(output, "lds"), occupancy.resources.lds_bytes);
	json_u64(json_key(output, "scratch"), occupancy.resources.scratch_bytes);
	json_u64(json_key(output, "limit"), occupancy.limits[occupancy.limiter]);
	json_text(json_key(output, "limiter"), limiter_name(occupancy.limiter));
	json_close(output, '}');
}

static int write_kernel(struct kernel_writer *writer, u32 index)
{
	const struct profile_kernel *kernel = &writer->profile->kernels.items[index];
	struct output *output = writer->output;
	int err;

	output_char(output, '{');
	json_text(json_key(output, "label"), kernel->label);
	json_text(json_key(output, "name"),
		  writer->code_bytes > CODE_BYTES_MAX ? kernel->label : kernel->name);
	writer->code_bytes += strlen(kernel->name);
	json_share(json_key(output, "share"), share_of(&kernel->cost));
	json_u64(json_key(output, "dispatches"), kernel->dispatches);
	json_u64(json_key(output, "ns"), kernel->dispatch_ns);
	json_u64(json_key(output, "waves"), kernel->waves.seen);
	json_u64(json_key(output, "tracedWaves"), kernel->waves.traced);
	json_real(json_key(output, "matrix"), kernel_matrix_percent(kernel));
	write_breakdown(output, &kernel->reasons);
	write_resources(writer, index);
	err = write_rows(writer, index);
	json_close(output, '}');
	return err;
}

/* Frames past the limit are left out, and the page shows their instructions without source. */
static void write_frame_table(struct kernel_writer *writer)
{
	struct output *output = writer->output;
	u64 start = output_position(output);

	output_char(json_key(output, "frames"), '[');
	vec_for_each(frame, &writer->frames) {
		const char *text = listings_shared_line(writer->exporter->listings, frame,
							writer->exporter->diag);
		char cut[SOURCE_TEXT_MAX] = "";

		if (output_position(output) - start > FRAME_BYTES_MAX)
			break;
		if (text)
			snprintf(cut, sizeof(cut), "%s", text + strspn(text, " \t"));
		output_char(output, '{');
		json_text(json_key(output, "name"), frame->function);
		json_text(json_key(output, "file"), shared_source_path(frame->file));
		json_u64(json_key(output, "line"), frame->line);
		json_text(json_key(output, "text"), cut);
		json_close(output, '}');
	}
	json_close(output, ']');
}

int html_write_kernels(const struct exporter *exporter)
{
	const struct profile *profile = exporter->profile;
	struct kernel_writer writer = { .exporter = exporter,
					.profile = profile,
					.output = exporter->output };
	u32 *ranks = profile_rank(&profile->kernels);
	int err = ranks ? 0 : diag_no_memory(exporter->diag);

	json_u64(json_key(writer.output, "kernelCount"), profile->kernels.count);
	output_char(json_key(writer.output, "kernels"), '[');
	for (u32 i = 0; !err && i < min(profile->kernels.count, KERNELS_MAX); i++)
		err = write_kernel(&writer, ranks[i]);
	json_close(writer.output, ']');
	write_frame_table(&writer);

	free(ranks);
	vec_free(&writer.frames);
	map_free(&writer.frame_index);
	stack_maker_free(&writer.maker);
	return err;
}
