// SPDX-License-Identifier: MIT
/*
 * The table of SQ_THREAD_TRACE registers: snapshots during a window, and each stream's final state.
 */
#include "cmd/script/script.h"

static const struct column columns[] = {
	NUMBER("window"),  NUMBER("engine"), NUMBER("time"),	    NAME("verdict"),
	HEX("control"),	   HEX("status"),    HEX("status2"),	    HEX("write_pointer"),
	NUMBER("counter"), NUMBER("bytes"),  NUMBER("buffer_size"),
};

static void register_cells(struct table *table, const struct trace_status *status)
{
	table_u64(table, status->control);
	table_u64(table, status->status);
	table_u64(table, status->status2);
	table_u64(table, status->write_pointer);
	table_u64(table, status->counter);
}

static int list_status(struct script *script, const struct script_view *view __maybe_unused)
{
	const struct capture *capture = &script->inputs.capture;
	struct table *table = script->table;

	vec_for_each(snapshot, &capture->snapshots) {
		table_u64(table, capture->windows.items[snapshot->window].number);
		table_u64(table, snapshot->engine);
		table_u64(table, snapshot->time);
		table_label(table, "snapshot");
		register_cells(table, &snapshot->status);
		table_empty(table);
		table_empty(table);
	}
	vec_for_each(stream, &capture->streams) {
		const struct window *window = stream_window(capture, stream);

		if (stream->verdict == VERDICT_UNKNOWN)
			continue;
		table_u64(table, window->number);
		table_u64(table, stream->engine);
		table_u64_if(table, window->end_time, window->end_time);
		table_label(table, stream_verdict_name(stream->verdict));
		register_cells(table, &stream->status);
		table_u64(table, stream->source.size);
		table_u64_if(table, stream->buffer_size, stream->buffer_size);
	}
	return 0;
}

const struct script_view status_view = {
	SCRIPT_COLUMNS(columns),
	.fill = list_status,
	.when_empty = "only a sqtrace.data that was recorded with -e sqtt keeps status registers",
	.needs_trace = true,
};
