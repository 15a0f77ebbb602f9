// SPDX-License-Identifier: MIT
#include "base/map.h"
#include "code/object/transcript.h"
#include "format/window_parts.h"

int check_raw_parts(const struct capture *capture, struct diag *diag)
{
	const struct stream *replay = NULL;
	bool has_tokens = false;

	vec_for_each(stream, &capture->streams) {
		has_tokens |= stream->format == STREAM_TOKENS;
		replay = replay ?: stream->format == STREAM_REPLAY ? stream : NULL;
	}
	if (replay && !has_tokens)
		return diag_fail(diag, EOPNOTSUPP, "%s: " NO_TOKENS_CAUSE, replay->source.path);
	if (replay)
		diag_damage(diag, "left out %s: " NO_TOKENS_CAUSE, replay->source.path);
	vec_for_each(object, &capture->objects) {
		if (has_tokens && is_transcript(&object->source)) {
			diag_warn(diag, "left out the code that is known only as text");
			break;
		}
	}
	return 0;
}

int stream_order_make(struct stream_order *order, const struct capture *capture, struct diag *diag)
{
	order->streams = calloc(capture->streams.count + 1, sizeof(u32));
	order->starts = calloc(capture->windows.count + 1, sizeof(u32));
	if (!order->streams || !order->starts)
		return diag_no_memory(diag);
	vec_for_each(stream, &capture->streams)
		order->starts[stream->window] += stream->format == STREAM_TOKENS;
	for (u32 i = 1; i <= capture->windows.count; i++)
		order->starts[i] += order->starts[i - 1];
	for (u32 i = capture->streams.count; i--;) {
		if (capture->streams.items[i].format == STREAM_TOKENS)
			order->streams[--order->starts[capture->streams.items[i].window]] = i;
	}
	return 0;
}

void stream_order_free(struct stream_order *order)
{
	free(order->streams);
	free(order->starts);
}

struct window_parts window_parts_of(const struct capture *capture, const struct stream_order *order,
				    u32 window)
{
	return (struct window_parts){
		.capture = capture,
		.window = &capture->windows.items[window],
		.index = window,
		.streams = order->streams + order->starts[window],
		.stream_count = order->starts[window + 1] - order->starts[window],
	};
}

bool window_has_process(const struct capture *capture, const struct window *window, u32 process)
{
	if (process == NO_INDEX)
		return false;
	if (window->process != NO_INDEX)
		return process == window->process;
	return capture->processes.items[process].origin == window->origin;
}

/* Whether @load unloads or replaces the code that @earlier loaded at the same address. */
static bool ends_load(const struct code_load *load, const struct code_load *earlier)
{
	return load->unload ? load->object == earlier->object : load->time > earlier->time;
}

/* Lists the window's loads. One that had ended before the window leaves NO_INDEX in its place. */
static int find_loads(struct window_code *code, const struct capture *capture,
		      const struct window *window, struct map *latest)
{
	vec_for_each(load, &capture->loads) {
		u32 place = map_get(latest, load->process, load->base), *slot;
		bool before = load->time && load->time < window->begin_time;

		if (!window_has_process(capture, window, load->process) ||
		    (window->end_time && load->time > window->end_time))
			continue;
		slot = place != NO_INDEX ? &code->loads.items[place] : NULL;
		if (before && slot && *slot != NO_INDEX &&
		    ends_load(load, &capture->loads.items[*slot]))
			*slot = NO_INDEX;
		if (before && load->unload)
			continue;
		if (map_set(latest, load->process, load->base, code->loads.count) ||
		    vec_add(&code->loads, vec_index(&capture->loads, load)))
			return -ENOMEM;
	}
	return 0;
}

static int find_objects(struct window_code *code, const struct capture *capture,
			const struct window *window, bool *loaded)
{
	vec_keep(load, &code->loads, *load != NO_INDEX);
	vec_for_each(load, &code->loads)
		loaded[capture->loads.items[*load].object] = true;

	/* The streams' own markers may load any of the process's objects. */
	for (u32 i = 0; i < capture->objects.count; i++) {
		bool wanted = loaded[i] || window_has_process(capture, window,
							      capture->objects.items[i].process);

		if (wanted && !is_transcript(&capture->objects.items[i].source) &&
		    vec_add(&code->objects, i))
			return -ENOMEM;
	}
	return 0;
}

int window_code_find(struct window_code *code, const struct capture *capture,
		     const struct window *window, struct diag *diag)
{
	bool *loaded = calloc(capture->objects.count + 1, sizeof(*loaded));
	struct map latest = { 0 };
	int err = loaded ? find_loads(code, capture, window, &latest) : -ENOMEM;

	err = err ?: find_objects(code, capture, window, loaded);
	map_free(&latest);
	free(loaded);
	return err ? diag_no_memory(diag) : 0;
}

void window_code_free(struct window_code *code)
{
	vec_free(&code->objects);
	vec_free(&code->loads);
}
