// SPDX-License-Identifier: MIT
/* The tables that list a thread trace. */
#include "analyze/profile.h"
#include "cmd/script/script.h"
#include "decode/token.h"
#include "ui/ui.h"

#define PLACE NUMBER("cu"), NUMBER("simd"), NUMBER("slot")
/* Ranks reuse file names, so a name alone does not tell streams apart. */
#define STREAM_INDEX DATA_NUMBER("stream_index")

#define EVENT_VIEW(array, event_kind, add, reason, ...)                             \
	{                                                                           \
		SCRIPT_COLUMNS(array), .fill = list_events, .when_empty = (reason), \
				       .needs_trace = true, .kind = (event_kind),   \
				       .add_event = (add), __VA_ARGS__              \
	}

static void begin_row(struct script *script)
{
	table_label(script->table, script->inputs.capture.streams.items[script->stream].name);
}

static void stream_index_cell(struct script *script)
{
	table_u64(script->table, script->stream);
}

static void place_cells(struct table *table, const struct trace_wave *wave)
{
	table_u64(table, wave->cu);
	table_u64(table, wave->simd);
	table_u64(table, wave->slot);
}

static void note_wave(struct script *script, const struct trace_wave *wave)
{
	script->tracks[wave->track] = *wave;
	script->wave_cells[wave->track].cells = 0;
	script->kernel_cells[wave->track].cells = 0;
}

/* Begins a row with the cells from "stream" to "wave_begin". */
static void begin_wave_row(struct script *script, u8 track)
{
	if (table_repeat(script->table, &script->wave_cells[track]))
		return;
	begin_row(script);
	place_cells(script->table, &script->tracks[track]);
	table_u64(script->table, script->tracks[track].begin);
	table_keep(script->table, &script->wave_cells[track]);
}

static void site_cells(struct script *script, u32 site)
{
	address_cells(script->table, &script->inputs.capture,
		      trace_site(script->decoder, site).address);
}

static void kernel_cell(struct script *script, u32 site)
{
	table_label(script->table,
		    selection_kernel_name(&script->selection,
					  trace_site(script->decoder, site).address));
}

/* For something that the waves of @dispatch, which start at @site, did from @first to @last. */
static bool is_selected(const struct script *script, u32 dispatch, u32 site, u64 first, u64 last)
{
	return selects_cycles(&script->selection, script->stream, first, last) &&
	       selects_waves(&script->selection, script->stream, dispatch,
			     trace_site(script->decoder, site).address);
}

static int list_stream(struct script *script, const struct script_view *view)
{
	u32 wanted = BIT(view->kind) | BIT(TRACE_WAVE_BEGIN);
	const struct trace_event *event;
	int result = trace_start(script->decoder, script->stream, wanted, &ui_diag);

	while (result >= 0 && !script->output->error &&
	       (result = trace_next(script->decoder, &event)) > 0) {
		if (event->kind == TRACE_WAVE_BEGIN && event->wave.track != NO_TRACK)
			note_wave(script, &event->wave);
		if (event->kind == view->kind)
			view->add_event(script, event);
	}
	return diag_contain(&ui_diag, min(result, 0));
}

static int list_events(struct script *script, const struct script_view *view)
{
	struct inputs *inputs = &script->inputs;
	int err = 0;

	script->decoder = trace_decoder_new(&inputs->capture, inputs->code);
	if (!script->decoder)
		return diag_no_memory(&ui_diag);
	progress_begin(PHASE_DECODING, TALLY_DECODED, capture_trace_bytes(&inputs->capture));
	for (u32 i = 0; !err && !script->output->error && i < inputs->capture.streams.count; i++) {
		script->stream = i;
		err = list_stream(script, view);
	}
	trace_decoder_free(script->decoder);
	return err;
}

static const struct column wave_columns[] = {
	NAME("stream"),	    PLACE,   NUMBER("begin"),	   NUMBER("end"),
	NUMBER("dispatch"), ADDRESS, NUMBER("incomplete"), STREAM_INDEX,
	NAME("kernel"),
};

static void add_wave(struct script *script, const struct trace_event *event)
{
	const struct trace_wave *wave = &event->wave;

	if (!is_selected(script, wave->dispatch, wave->site, wave->begin, wave->end))
		return;
	begin_row(script);
	place_cells(script->table, wave);
	table_u64(script->table, wave->begin);
	table_u64(script->table, wave->end);
	table_u64_if(script->table, wave->dispatch != NO_INDEX, wave->dispatch);
	site_cells(script, wave->site);
	table_u64(script->table, wave->incomplete);
	stream_index_cell(script);
	kernel_cell(script, wave->site);
}

const struct script_view waves_view =
	EVENT_VIEW(wave_columns, TRACE_WAVE_END, add_wave,
		   "no wave ran while the trace was on, or the input has only statistics",
		   .takes_filter = true);

static const struct column instruction_columns[] = {
	NAME("stream"),
	PLACE,
	NUMBER("wave_begin"),
	NUMBER("time"),
	NUMBER("stall"),
	NUMBER("duration"),
	NAME("category"),
	ADDRESS,
	NUMBER("exposed"),
	STREAM_INDEX,
	DATA_NAME("kernel"),
	DATA_NUMBER("workgroup"),
	NAME("unit"),
	NAME("state"),
	CODE,
};

static void category_and_site_cells(struct script *script, const struct listed_insn *listed)
{
	const struct trace_insn *insn = listed->insn;
	struct site_run *kept = &script->site_runs[insn->site % ARRAY_SIZE(script->site_runs)];

	if (kept->site != insn->site || kept->category != insn->category) {
		kept->site = insn->site;
		kept->category = insn->category;
		kept->run.cells = 0;
	}
	if (table_repeat(script->table, &kept->run))
		return;
	table_label(script->table, trace_category_name(insn->category));
	address_cells(script->table, &script->inputs.capture, listed->address);
	table_keep(script->table, &kept->run);
}

/* From "stream_index" to "workgroup". */
static void launch_cells(struct script *script, const struct listed_insn *listed)
{
	struct table_run *kept = &script->kernel_cells[listed->insn->track];

	if (table_repeat(script->table, kept))
		return;
	stream_index_cell(script);
	table_label(script->table, selection_kernel_name(&script->selection, listed->kernel));
	table_u64_if(script->table, listed->workgroup != NO_INDEX, listed->workgroup);
	table_keep(script->table, kept);
}

static bool add_instruction(void *context, const struct listed_insn *listed)
{
	const struct trace_insn *insn = listed->insn;
	struct script *script = context;
	struct table *table = script->table;

	if (script->stream != listed->stream) {
		script->stream = listed->stream;
		memset(script->wave_cells, 0, sizeof(script->wave_cells));
	}
	if (!script->wave_cells[insn->track].cells ||
	    script->tracks[insn->track].begin != listed->wave->begin)
		note_wave(script, listed->wave);
	begin_wave_row(script, insn->track);
	table_u64(table, insn->time);
	table_u64(table, insn->stall);
	table_u64(table, insn->duration);
	category_and_site_cells(script, listed);
	table_u64(table, listed->exposed);
	launch_cells(script, listed);
	table_label(table, unit_name(listed->unit));
	table_label(table, bucket_info(listed->state)->name);
	code_cells(script, listed->address);
	return !script->output->error;
}

/* An instruction's exposed cycles depend on the other waves, so these rows come from the analysis. */
static int list_instructions(struct script *script, const struct script_view *view __maybe_unused)
{
	struct inputs *inputs = &script->inputs;
	struct profile_request request = { .filter = script->selection.filter,
					   .list = add_instruction,
					   .context = script };
	struct profile profile;
	int err = profile_build(&profile, &inputs->capture, inputs->code, &request, &ui_diag);

	profile_free(&profile);
	return err;
}

#define NOT_TRACED \
	"no wave ran on the one unit of each engine that is traced by instruction, or instruction timing was switched off"

const struct script_view instructions_view = { SCRIPT_COLUMNS(instruction_columns),
					       .fill = list_instructions,
					       .when_empty = NOT_TRACED,
					       .needs_trace = true,
					       .takes_filter = true,
					       .has_code = true };

static const struct column state_columns[] = {
	NAME("stream"),	    PLACE,	  NUMBER("wave_begin"), NUMBER("time"), NAME("state"),
	NUMBER("duration"), STREAM_INDEX, NAME("kernel"),
};

static void add_state(struct script *script, const struct trace_event *event)
{
	const struct trace_wave *wave = &script->tracks[event->state.track];

	if (!is_selected(script, wave->dispatch, wave->site, event->time,
			 event->time + event->state.duration))
		return;
	begin_wave_row(script, event->state.track);
	table_u64(script->table, event->time);
	table_label(script->table, wave_state_name(event->state.state));
	table_u64(script->table, event->state.duration);
	stream_index_cell(script);
	kernel_cell(script, wave->site);
}

const struct script_view states_view = EVENT_VIEW(state_columns, TRACE_STATE, add_state, NOT_TRACED,
						  .takes_filter = true);

static const struct column dispatch_columns[] = {
	NAME("stream"), NUMBER("time"),	   NUMBER("dispatch"), HEX("pc"),
	ADDRESS,	NUMBER("group_x"), NUMBER("group_y"),  NUMBER("group_z"),
	NUMBER("me"),	NUMBER("pipe"),	   STREAM_INDEX,       NAME("kernel"),
};

static void add_dispatch(struct script *script, const struct trace_event *event)
{
	const struct trace_dispatch *dispatch = &event->dispatch;

	/* A launch passes with its waves, which begin later. */
	if (!selects_waves(&script->selection, script->stream, dispatch->index,
			   trace_site(script->decoder, dispatch->site).address))
		return;
	begin_row(script);
	table_u64(script->table, event->time);
	table_u64(script->table, dispatch->index);
	table_u64(script->table, dispatch->pc);
	site_cells(script, dispatch->site);
	for (size_t axis = 0; axis < ARRAY_SIZE(dispatch->group_size); axis++)
		table_u64(script->table, dispatch->group_size[axis]);
	table_u64(script->table, dispatch->me);
	table_u64(script->table, dispatch->pipe);
	stream_index_cell(script);
	kernel_cell(script, dispatch->site);
}

const struct script_view dispatches_view =
	EVENT_VIEW(dispatch_columns, TRACE_DISPATCH, add_dispatch,
		   "no compute dispatch began while the trace was on", .takes_filter = true);

static const struct column marker_columns[] = {
	NAME("stream"),	  NUMBER("time"),   NAME("kind"),   NAME("name"),
	HEX("id"),	  HEX("address"),   NUMBER("size"), NUMBER("grid_x"),
	NUMBER("grid_y"), NUMBER("grid_z"), STREAM_INDEX,
};

static void add_marker(struct script *script, const struct trace_event *event)
{
	const struct trace_marker *marker = &event->marker;

	begin_row(script);
	table_u64(script->table, event->time);
	table_label(script->table, marker_kind_name(marker->kind));
	table_text(script->table, marker->name);
	table_u64(script->table, marker->id);
	table_u64_if(script->table, marker->kind == MARKER_CODE_LOAD, marker->address);
	table_u64_if(script->table, marker->kind == MARKER_CODE_LOAD, marker->size);
	for (size_t axis = 0; axis < ARRAY_SIZE(marker->grid); axis++)
		table_u64_if(script->table, marker->grid[axis], marker->grid[axis]);
	stream_index_cell(script);
}

const struct script_view markers_view =
	EVENT_VIEW(marker_columns, TRACE_MARKER, add_marker,
		   "only a runtime that traces itself writes markers");

static const struct column realtime_columns[] = {
	NAME("stream"),
	NUMBER("shader_clock"),
	NUMBER("realtime_clock"),
	STREAM_INDEX,
};

static void add_realtime(struct script *script, const struct trace_event *event)
{
	begin_row(script);
	table_u64(script->table, event->time);
	table_u64(script->table, event->realtime);
	stream_index_cell(script);
}

const struct script_view realtime_view = EVENT_VIEW(realtime_columns, TRACE_REALTIME, add_realtime,
						    "the trace holds no realtime stamps");

static const struct column other_simd_columns[] = {
	NAME("stream"), NUMBER("time"),	  NUMBER("cycles"),
	NUMBER("cu"),	NAME("category"), STREAM_INDEX,
};

static void add_other_simd(struct script *script, const struct trace_event *event)
{
	begin_row(script);
	table_u64(script->table, event->time);
	table_u64(script->table, event->other_simd.cycles);
	table_u64(script->table, event->other_simd.cu);
	table_label(script->table, trace_category_name(event->other_simd.category));
	stream_index_cell(script);
}

const struct script_view other_simd_view =
	EVENT_VIEW(other_simd_columns, TRACE_OTHER_SIMD, add_other_simd,
		   "the neighbouring SIMD made no memory access, or the GPU is older than gfx11");

static const struct column shader_data_columns[] = {
	NAME("stream"), NUMBER("time"), PLACE, HEX("value"), STREAM_INDEX,
};

static void add_shader_data(struct script *script, const struct trace_event *event)
{
	begin_row(script);
	table_u64(script->table, event->time);
	table_u64(script->table, event->shader_data.cu);
	table_u64(script->table, event->shader_data.simd);
	table_u64(script->table, event->shader_data.slot);
	table_u64(script->table, event->shader_data.value);
	stream_index_cell(script);
}

const struct script_view shader_data_view = EVENT_VIEW(shader_data_columns, TRACE_SHADER_DATA,
						       add_shader_data, "no wave ran s_ttracedata");

static const struct column trace_counter_columns[] = {
	NAME("stream"),	    NUMBER("time"),	NUMBER("cu"),
	NUMBER("bank"),	    NUMBER("counter0"), NUMBER("counter1"),
	NUMBER("counter2"), NUMBER("counter3"), STREAM_INDEX,
};

static void add_trace_counters(struct script *script, const struct trace_event *event)
{
	begin_row(script);
	table_u64(script->table, event->time);
	table_u64(script->table, event->counters.cu);
	table_u64(script->table, event->counters.bank);
	for (size_t i = 0; i < ARRAY_SIZE(event->counters.values); i++)
		table_u64(script->table, event->counters.values[i]);
	stream_index_cell(script);
}

const struct script_view trace_counters_view =
	EVENT_VIEW(trace_counter_columns, TRACE_COUNTERS, add_trace_counters,
		   "only gfx9 puts counters in a trace, and only on request; try --show counters");

static const struct column gap_columns[] = {
	NAME("stream"), NUMBER("time"), NAME("kind"), NUMBER("offset"), PLACE, STREAM_INDEX,
};

static void add_gap(struct script *script, const struct trace_event *event)
{
	bool of_wave = event->gap.track != NO_TRACK;
	const struct trace_wave *wave = &script->tracks[of_wave ? event->gap.track : 0];

	begin_row(script);
	table_u64(script->table, event->time);
	table_label(script->table, gap_kind_name(event->gap.kind));
	table_u64(script->table, event->gap.offset);
	table_u64_if(script->table, of_wave, wave->cu);
	table_u64_if(script->table, of_wave, wave->simd);
	table_u64_if(script->table, of_wave, wave->slot);
	stream_index_cell(script);
}

const struct script_view gaps_view = EVENT_VIEW(gap_columns, TRACE_GAP, add_gap,
						"nothing was lost, and every wave fits its code");

static const struct column token_columns[] = {
	NAME("stream"), NUMBER("bit_offset"), NUMBER("bits"), NUMBER("time"),
	NAME("token"),	NAME("fields"),	      STREAM_INDEX,
};

static int add_token(void *context, const struct token *token)
{
	struct script *script = context;
	struct buffer *fields = &script->scratch;

	fields->size = 0;
	for (u32 i = 0; i < token->field_count; i++)
		buffer_printf(fields, "%s%s=%" PRIu64, i ? " " : "", token->fields[i].name,
			      token->fields[i].value);
	if (fields->failed)
		return diag_no_memory(&ui_diag);

	begin_row(script);
	table_u64(script->table, token->bit_offset);
	table_u64(script->table, token->bits);
	table_u64(script->table, token->time);
	table_label(script->table, token->name);
	table_text(script->table, fields->size ? (const char *)fields->bytes : "");
	stream_index_cell(script);
	return script->output->error ? -ECANCELED : 0;
}

static int list_tokens(struct script *script, const struct script_view *view __maybe_unused)
{
	const struct capture *capture = &script->inputs.capture;
	int err = 0;

	for (script->stream = 0; !err && script->stream < capture->streams.count; script->stream++)
		err = diag_contain(&ui_diag, token_for_each(capture, script->stream, add_token,
							    script, &ui_diag));
	buffer_free(&script->scratch);
	return output_status(script->output, &ui_diag) ?: err;
}

const struct script_view tokens_view = {
	SCRIPT_COLUMNS(token_columns),
	.fill = list_tokens,
	.when_empty = "the streams hold only padding",
	.needs_trace = true,
};
