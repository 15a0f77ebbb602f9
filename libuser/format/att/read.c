// SPDX-License-Identifier: MIT
/* Reads a folder of .att files: groups them into processes and windows, and finds their GPU. */
#include "base/bytes.h"
#include "base/text.h"
#include "capture/status.h"
#include "format/att/code.h"
#include "format/detect.h"

struct trace_file {
	struct att_name name;
	struct source source;
	u64 header;
	const struct target *like; /* a typical target with this header, or NULL */
};

struct att_reader {
	struct reading *reading;
	struct att_code code;
	VEC(struct trace_file) traces;
	struct att_process process;
	struct map devices; /* indices in the capture, by the GPU's name and target */
	u64 windows;	    /* how many have been added */
};

static int compare_text(const char *a, size_t a_length, const char *b, size_t b_length)
{
	return cmp_int(a_length, b_length) ?: memcmp(a, b, a_length);
}

static int compare_processes(const struct att_name *a, const struct att_name *b)
{
	return compare_text(a->leaf, a->process_length, b->leaf, b->process_length);
}

static int compare_windows(const struct att_name *a, const struct att_name *b)
{
	return compare_processes(a, b) ?: cmp_int(a->number, b->number) ?:
		       compare_text(a->leaf, a->stem_length, b->leaf, b->stem_length);
}

static int compare_traces(const void *left, const void *right)
{
	const struct trace_file *a = left, *b = right;

	return compare_windows(&a->name, &b->name) ?: cmp_int(a->name.engine, b->name.engine) ?:
		       strcmp(a->name.leaf, b->name.leaf);
}

static int find_trace(struct att_reader *reader, const char *path)
{
	struct reading *reading = reader->reading;
	struct trace_file trace = { 0 };
	u8 header[ATT_HEADER_SIZE] = { 0 };
	int err = reading_open(reading, path, &trace.source);

	if (!err && trace.source.size)
		err = source_peek(&trace.source, 0, header, sizeof(header), reading->diag)
			      ?: check_not_fill(&trace.source, reading->diag);
	if (err)
		return err;
	path = pool_strdup(&reading->capture->pool, path_leaf(path));
	if (!path)
		return diag_no_memory(reading->diag);
	trace.name = att_trace_name(path);
	trace.header = get_le64(header);
	trace.like = att_header_target(trace.header);
	return vec_add(&reader->traces, trace) ? diag_no_memory(reading->diag) : 0;
}

/*
 * The target that the user gave, or else that of the code, if it writes traces as @like does. With
 * a NULL @like, any will do. NULL if there is none.
 */
static const struct target *known_target(const struct att_reader *reader, const struct target *like)
{
	const struct target *target = reader->reading->hints->target;

	for (u32 i = 0; i < GENERATION_COUNT; i++) {
		if (target && (!like || same_trace_format(target, like)))
			return target;
		target = reader->process.targets[i];
	}
	return target && (!like || same_trace_format(target, like)) ? target : NULL;
}

static void report_misfit(const struct att_reader *reader, const struct trace_file *trace,
			  const struct target *like)
{
	const struct target *other = known_target(reader, NULL);

	if (other)
		diag_warn(reader->reading->diag, "%s: this is a %s trace, which does not fit %s",
			  trace->source.path, generation_name(like->generation), other->name);
}

static int find_device(struct att_reader *reader, const struct trace_file *trace,
		       const struct target *like, u32 *index)
{
	const struct target *known = known_target(reader, like), *target = known ?: like;
	const struct att_name *name = &trace->name;
	size_t gpu_length = name->process_length ? name->stem_length - name->process_length : 0;
	u64 gpu = hash_bytes(name->leaf + name->process_length, gpu_length).low;
	struct reading *reading = reader->reading;
	struct device device;

	if (!target)
		return not_a_capture(&trace->source, "a thread trace of gfx9 to gfx12",
				     reading->diag);
	*index = map_get(&reader->devices, gpu + !known, (uintptr_t)target);
	if (*index != NO_INDEX)
		return 0;
	if (!known)
		report_misfit(reader, trace, like);
	device_set_typical(&device, target);
	device.target_is_guess = !known;
	*index = reading_next(reading, devices);
	if (map_set(&reader->devices, gpu + !known, (uintptr_t)target, *index))
		return diag_no_memory(reading->diag);
	return reading_add(reading, devices, device);
}

static int add_stream(struct reading *reading, const struct trace_file *trace, u32 window,
		      const struct target *target)
{
	struct stream stream = {
		.window = window,
		.engine = trace->name.engine == NO_INDEX ? 0 : trace->name.engine,
		.name = trace->name.leaf,
		.source = trace->source,
		.detail_cu = NO_INDEX,
	};

	if (target_is_rdna(target)) {
		if (trace->like && !same_trace_format(trace->like, target))
			return bad_data(reading->diag, &trace->source, 0,
					"a %s trace among those of %s",
					generation_name(trace->like->generation), target->name);
		if (trace->like)
			stream.detail_cu = (u32)FIELD_GET(ATT_RDNA_WGP, trace->header);
	} else if (trace->like && !target_is_rdna(trace->like)) {
		stream.source = source_slice(&trace->source, ATT_HEADER_SIZE, UINT64_MAX);
		stream.detail_cu = (u32)FIELD_GET(ATT_GFX9_CU, trace->header);
		if (trace->name.engine == NO_INDEX)
			stream.engine = (u32)FIELD_GET(ATT_GFX9_ENGINE, trace->header);
	} else if (trace->source.size) {
		return bad_data(reading->diag, &trace->source, 0,
				"the header of a gfx9 trace is missing");
	}
	if (!trace->source.size)
		report_bad_data(reading->diag, &trace->source, 0,
				"the file is empty, though even an idle trace has a header");
	else if (stream.source.size % TRACE_LINE_BYTES)
		report_bad_data(reading->diag, &trace->source, trace->source.size,
				"cut short: the hardware writes whole blocks of %u bytes",
				TRACE_LINE_BYTES);
	return reading_add(reading, streams, stream);
}

/* The format that most of a window's files claim, so that one bad header costs one stream. */
static const struct target *likeliest_target(const struct trace_file *traces, u32 count)
{
	const struct target *best = NULL;
	u32 votes[GENERATION_COUNT] = { 0 };

	for (u32 i = 0; i < count; i++) {
		const struct target *like = traces[i].like;

		if (like && ++votes[like->generation] > (best ? votes[best->generation] : 0))
			best = like;
	}
	return best;
}

static int add_window(struct att_reader *reader, const struct trace_file *traces, u32 count)
{
	struct reading *reading = reader->reading;
	u32 index = reading_next(reading, windows);
	struct window window = { .origin = reading->origin, .process = reader->process.index };
	const struct target *like = likeliest_target(traces, count);
	int err;

	if (!like && att_header_is_newer(traces->header)) {
		reading->unsupported = pool_printf(
			&reading->capture->pool,
			"%s: trace format %u is that of gfx1250 or a newer GPU, which is not supported",
			traces->source.path, (u32)FIELD_GET(ATT_RDNA_VERSION, traces->header));
		return reading->unsupported ? 0 : diag_no_memory(reading->diag);
	}
	err = find_device(reader, traces, like, &window.device);
	if (err)
		return err;
	reader->windows++;
	window.number = traces->name.number ?: reader->process.dispatch ?: reader->windows;
	err = reading_add(reading, windows, window);
	for (u32 i = 0; !err && i < count; i++)
		err = diag_contain(reading->diag,
				   add_stream(reading, &traces[i], index,
					      window_device(reading->capture, &window)->target));
	return err;
}

/* rocprofv2's files do not say which run they are from, so each dispatch becomes a process. */
static bool starts_process(const struct att_reader *reader, const struct trace_file *trace)
{
	return trace == reader->traces.items || compare_processes(&trace[-1].name, &trace->name) ||
	       att_code_table(&reader->code, &trace->name) ||
	       att_code_table(&reader->code, &trace[-1].name);
}

static int add_windows(struct att_reader *reader)
{
	const struct trace_file *traces = reader->traces.items;
	int err = 0;

	for (u32 first = 0, end = 0; !err && first < reader->traces.count; first = end) {
		while (end < reader->traces.count &&
		       !compare_windows(&traces[first].name, &traces[end].name))
			end++;
		if (starts_process(reader, &traces[first]))
			err = att_code_add_process(&reader->code, &traces[first].name,
						   &reader->process);
		err = err
			      ?: diag_contain(reader->reading->diag,
					      add_window(reader, &traces[first], end - first));
	}
	return err;
}

static void name_format(const struct att_reader *reader)
{
	const struct att_name *first = &reader->traces.items[0].name;

	if (first->process_length)
		reading_origin(reader->reading)->format = "rocprofv3 traces";
	else if (att_code_table(&reader->code, first))
		reading_origin(reader->reading)->format = "rocprofv2 traces";
}

static int report_inherited(struct reading *reading, const struct folder *folder)
{
	vec_for_each(path, &folder->files) {
		struct source list;

		if (strcmp(path_leaf(*path), ATT_LOSS_LIST) != 0)
			continue;
		diag_damage(
			reading->diag,
			"%s: its folder was made from a damaged or incomplete input, as this file tells",
			*path);
		return diag_contain(reading->diag, reading_open(reading, *path, &list));
	}
	return 0;
}

int att_read_folder(struct reading *reading, const struct folder *folder, const char *only)
{
	struct att_reader reader = { .reading = reading, .code.reading = reading };
	u32 first_stream = reading_next(reading, streams);
	int err = only ? find_trace(&reader, only) : 0;

	for (u32 i = 0; !only && !err && i < folder->files.count; i++) {
		if (ends_with(folder->files.items[i], ATT_SUFFIX))
			err = diag_contain(reading->diag,
					   find_trace(&reader, folder->files.items[i]));
	}
	if (!err && reader.traces.count) {
		vec_sort(&reader.traces, compare_traces);
		err = report_inherited(reading, folder);
		err = err ?: att_code_find(&reader.code, folder) ?: add_windows(&reader) ?: att_code_match_rest(&reader.code, first_stream);
		name_format(&reader);
	}
	att_code_free(&reader.code);
	vec_free(&reader.traces);
	map_free(&reader.devices);
	return err;
}
