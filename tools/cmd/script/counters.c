// SPDX-License-Identifier: MIT
/* The table of raw SPM values. */
#include "capture/counter.h"
#include "cmd/script/script.h"
#include "decode/spm.h"
#include "ui/ui.h"

static const struct column columns[] = {
	NUMBER("block"), NUMBER("instance"), HEX("event"),     NUMBER("timestamp"),
	NUMBER("value"), NAME("name"),	     NUMBER("window"),
};

static int list_set(struct script *script, u32 index)
{
	const struct capture *capture = &script->inputs.capture;
	const struct counter_set *set = &capture->counter_sets.items[index];
	const struct window *window = &capture->windows.items[set->window];
	enum generation generation = window_device(capture, window)->target->generation;
	struct table *table = script->table;
	struct spm_reader *reader;
	int err = spm_open_to_show(capture, index, &reader, &ui_diag);

	if (err)
		return diag_contain(&ui_diag, err);
	for (u32 i = 0; i < set->series_count && !script->output->error; i++) {
		const struct counter_series *series = &set->series[i];
		enum counter_id id = counter_by_event(generation, series->block, series->event);

		for (u32 sample = 0; sample < spm_sample_count(reader); sample++) {
			table_u64(table, series->block);
			table_u64(table, series->instance);
			table_u64(table, series->event);
			table_u64(table, spm_timestamp(reader, sample));
			table_u64(table, spm_value(reader, i, sample));
			table_label(table, id == COUNTER_ID_COUNT ? NULL : counter_name(id));
			table_u64(table, window->number);
		}
	}
	spm_close(reader);
	return output_status(script->output, &ui_diag);
}

static int list_counters(struct script *script, const struct script_view *view __maybe_unused)
{
	int err = 0;

	for (u32 set = 0; !err && set < script->inputs.capture.counter_sets.count; set++)
		err = list_set(script, set);
	return err;
}

const struct script_view counters_view = {
	SCRIPT_COLUMNS(columns),
	.fill = list_counters,
	.when_empty =
		"the capture holds no raw SPM values; 'report --by counter' shows derived ones",
};
