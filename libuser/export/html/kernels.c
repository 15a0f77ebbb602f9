// SPDX-License-Identifier: MIT
/* The kernels of the page, costliest first, each with as much of its code as there is room for. */
#include <stdio.h>

#include "analyze/flow.h"
#include "base/bytes.h"
#include "export/html/html.h"
#include "export/stack.h"
#include "format/sharing.h"
#include "view/rank.h"
#include "view/views.h"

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

/* The time of @cost and of its reasons, the largest first: for bars and the flame graph. */
static void write_time(const struct kernel_writer *writer, const struct cost *cost,
		       const struct breakdown *reasons)
{
	enum reason order[REASON_COUNT];
	u32 count = rank_reasons(reasons, order);

	json_u64(json_key(writer->output, "time"), stack_weight(writer->profile, share_of(cost)));
	output_char(json_key(writer->output, "reasons"), '[');
	for (u32 i = 0; i < count; i++)
		output_printf(writer->output, "[%d,%" PRIu64 "],", order[i],
			      stack_weight(writer->profile, reasons->of[order[i]]));
	json_close(writer->output, ']');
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
	write_time(writer, &stack.site->cost, stack.site->reasons);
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

static int write_step(struct kernel_writer *writer, struct view *view, u32 row)
{
	const struct flow_step *step = view->rows.items[row];
	struct output *output = writer->output;

	json_u64(json_key(output, "at"),
		 step->address.object == NO_INDEX ? 0 : step->address.vaddr);
	json_text(json_key(output, "text"),
		  view_cell(view, row, view_find(view, "instruction")).text);
	if (step->target != NO_INDEX)
		json_u64(json_key(output, "target"), branch_vaddr(step));
	if (step->trips > 0)
		json_real(json_key(output, "trips"), step->trips);
	return step->site == NO_INDEX ? 0 : write_site(writer, step->site);
}

static int write_listing(struct kernel_writer *writer, const struct view_request *request)
{
	struct output *output = writer->output;
	struct view view;
	int err = view_open(&view, &listing_view, request);
	u64 columns = html_begin_view(output, "listing", &view);
	bool whole = !view.left_out;

	for (u32 row = 0; !err && row < view.rows.count; row++) {
		u64 start = output_position(output);

		if (writer->code_bytes > CODE_BYTES_MAX) {
			whole = false;
			break;
		}
		html_begin_row(output, &view, row, columns);
		err = write_step(writer, &view, row);
		json_close(output, '}');
		writer->code_bytes += output_position(output) - start;
	}
	err = html_end_view(output, &view, err);
	json_u64(json_key(output, "partial"), !whole);
	return err;
}

static int write_kernel(struct kernel_writer *writer, const struct profile_kernel *kernel)
{
	struct view_request request = { .analysis = writer->exporter->analysis,
					.limit = KERNEL_ROWS_MAX,
					.kernel = kernel };
	struct output *output = writer->output;
	int err;

	json_text(json_key(output, "kernel"), kernel->label);
	json_text(json_key(output, "name"),
		  writer->code_bytes > CODE_BYTES_MAX ? kernel->label : kernel->name);
	writer->code_bytes += strlen(kernel->name);
	write_time(writer, &kernel->cost, &kernel->reasons);
	err = html_write_view(output, "facts", &kernel_facts_view, &request);
	err = err ?: html_write_view(output, "findings", &findings_view, &request);
	err = err ?: html_write_view(output, "causes", &top_causes_view, &request);
	return err ?: write_listing(writer, &request);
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
	struct view_request request = { .analysis = exporter->analysis, .limit = KERNELS_MAX };
	struct view view;
	int err = view_open(&view, &top_kernels_view, &request);
	u64 columns = html_begin_view(writer.output, "kernels", &view);

	for (u32 row = 0; !err && row < view.rows.count; row++) {
		html_begin_row(writer.output, &view, row, columns);
		err = write_kernel(&writer, view.rows.items[row]);
		json_close(writer.output, '}');
	}
	err = html_end_view(writer.output, &view, err);
	json_u64(json_key(writer.output, "time"), stack_weight(profile, share_of(&profile->total)));
	json_text(json_key(writer.output, "unit"), profile->total.hits ? "cycles" : "samples");
	write_frame_table(&writer);

	vec_free(&writer.frames);
	map_free(&writer.frame_index);
	stack_maker_free(&writer.maker);
	return err;
}
