// SPDX-License-Identifier: MIT
#include "analyze/calls.h"

#include "code/symbolize/names.h"

/* Numbered steps, times stacks, times kernels, can be as many as the launches. */
#define CALLS_WITH_RANGES_MAX 20000
#define FUNCTION_LABEL_WIDTH 80

static int find_alike_frames(struct profile_calls *calls, const struct capture *capture)
{
	struct hash *names = calloc((size_t)capture->names.count + 1, sizeof(*names));
	struct map seen = { 0 };
	int err;

	calls->first_alike = calloc(capture->frames.count, sizeof(*calls->first_alike));
	err = names && calls->first_alike ? 0 : -ENOMEM;
	for (u32 i = 0; !err && i < capture->names.count; i++)
		names[i] = hash_bytes(capture->names.items[i], strlen(capture->names.items[i]));
	for (u32 i = 0; !err && i < capture->frames.count; i++) {
		const struct host_frame *frame = &capture->frames.items[i];
		u64 content[] = { frame->outer == NO_INDEX ? NO_INDEX
							   : calls->first_alike[frame->outer],
				  frame->kind, names[frame->name].low, names[frame->file].low,
				  frame->line };

		calls->first_alike[i] = min(map_get_bytes(&seen, content, sizeof(content)), i);
		err = map_set_bytes(&seen, content, sizeof(content), calls->first_alike[i]);
	}
	map_free(&seen);
	free(names);
	return err;
}

static u64 place_of(const struct profile_call *call)
{
	return (u64)call->stack << 32 | call->range;
}

static int add_call(call_list *list, struct map *index, struct profile_call call)
{
	struct profile_call *sum =
		map_item(list, index, place_of(&call), call.kernel,
			 (struct profile_call){ call.kernel, call.stack, call.range, 0, 0, 0 });

	if (!sum)
		return -ENOMEM;
	sum->launches++;
	sum->ns += call.ns;
	sum->traced_ns += call.traced_ns;
	return 0;
}

static u32 first_alike(const struct profile_calls *calls, u32 frame_plus_one)
{
	return frame_plus_one ? calls->first_alike[frame_plus_one - 1] : NO_INDEX;
}

int calls_add(struct profile_calls *calls, const struct capture *capture,
	      const struct launch_record *launch, u32 kernel, u64 ns, bool traced)
{
	struct profile_call both = { .kernel = kernel, .ns = ns }, by_stack, by_range;

	if (!capture->frames.count)
		return 0;
	if (!calls->first_alike && find_alike_frames(calls, capture))
		return -ENOMEM;
	both.stack = first_alike(calls, launch->stack_plus_one);
	both.range = first_alike(calls, launch->range_plus_one);
	both.traced_ns = traced ? ns : 0;
	by_stack = by_range = both;
	by_stack.range = by_range.stack = NO_INDEX;
	if (calls->by_both.count >= CALLS_WITH_RANGES_MAX && both.range != NO_INDEX &&
	    map_get(&calls->both_index, place_of(&both), kernel) == NO_INDEX)
		both.range = OTHER_RANGES;
	calls->ns += ns;
	return add_call(&calls->by_stack, &calls->stack_index, by_stack)
		       ?: add_call(&calls->by_range, &calls->range_index, by_range)
		       ?: add_call(&calls->by_both, &calls->both_index, both);
}

void calls_free(struct profile_calls *calls)
{
	vec_free(&calls->by_stack);
	vec_free(&calls->by_range);
	vec_free(&calls->by_both);
	map_free(&calls->stack_index);
	map_free(&calls->range_index);
	map_free(&calls->both_index);
	free(calls->first_alike);
}

u32 frame_path(const struct capture *capture, u32 innermost,
	       const struct host_frame *path[HOST_DEPTH_MAX])
{
	u32 count = 0;

	for (u32 at = innermost; at < capture->frames.count && count < HOST_DEPTH_MAX;
	     at = capture->frames.items[at].outer)
		path[count++] = &capture->frames.items[at];
	for (u32 i = 0; i < count / 2; i++)
		swap(path[i], path[count - 1 - i]);
	return count;
}

const struct host_frame *frame_of_caller(const struct capture *capture, u32 stack)
{
	const struct host_frame *path[HOST_DEPTH_MAX];
	u32 count = frame_path(capture, stack, path);

	for (u32 i = count; i--;) {
		if (path[i]->kind == FRAME_PROGRAM)
			return path[i];
	}
	return count ? path[count - 1] : NULL;
}

char *function_label(struct code_cache *code, const char *name)
{
	const char *demangled = code_demangle(code, name);

	if (!demangled)
		return NULL;
	return strcmp(demangled, name) ? name_shorten(demangled, FUNCTION_LABEL_WIDTH)
				       : strdup(name);
}
