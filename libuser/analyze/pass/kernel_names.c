// SPDX-License-Identifier: MIT
/*
 * Tells apart kernels that have the same symbol. A shader takes the name of the debug label around
 * its dispatch, and kernels that still share a name are numbered. Both follow from all that was
 * launched, so that a kernel has the same name under any filter.
 */
#include <string.h>

#include "analyze/pass/pass.h"

#define STAGE_OFFSET strlen("_amdgpu_")
#define COMPUTE_SHADER_SYMBOL "_amdgpu_cs_main"

#define DEEPEST_LABEL 32U

struct launched {
	struct code_address entry;
	const char *label; /* around its first labelled launch, or NULL */
	u32 stream;	   /* of that launch */
	bool several;	   /* others had other labels */
};

struct label_stack {
	const char *labels[DEEPEST_LABEL];
	u32 depth;
};

struct kernel_names {
	VEC(struct launched) kernels;
	struct map kernel_index;
	struct recent_texts recent;
	struct pool texts;

	/* Of the stream that is being read: */
	struct label_stack stacks[HARDWARE_QUEUES];
	COMPACT(const char *) event_labels;
};

static const char *innermost(const struct label_stack *stack)
{
	return stack->depth ? stack->labels[min(stack->depth, DEEPEST_LABEL) - 1] : NULL;
}

static int take_marker(struct worker *worker, void *context, const struct trace_event *event)
{
	const struct trace_marker *marker = &event->marker;
	struct kernel_names *state = context;
	struct label_stack *stack = &state->stacks[hardware_queue(marker->me, marker->pipe)];
	const char *label = innermost(stack);

	switch (marker->kind) {
	case MARKER_EVENT:
		return compact_add(&state->event_labels, label);
	case MARKER_LABEL_PUSH:
		worker->kept_bytes += strlen(marker->name);
		if (*marker->name &&
		    !(label = keep_text(&state->recent, &state->texts, marker->name)))
			return -ENOMEM;
		if (stack->depth++ < DEEPEST_LABEL)
			stack->labels[stack->depth - 1] = label;
		return 0;
	case MARKER_LABEL_POP:
		stack->depth -= !!stack->depth;
		return 0;
	case MARKER_COMMAND_BUFFER_END:
		stack->depth = 0;
		return 0;
	default:
		return 0;
	}
}

static int add_launched(struct kernel_names *state, const struct launched *new)
{
	struct launched *known = map_item(&state->kernels, &state->kernel_index, new->entry.object,
					  new->entry.vaddr, *new);
	bool several;

	if (!known)
		return -ENOMEM;
	if (!new->label)
		return 0;
	several = known->several || new->several ||
		  (known->label && strcmp(known->label, new->label) != 0);
	if (!known->label || new->stream < known->stream)
		*known = *new;
	known->several = several;
	return 0;
}

static int end_stream(struct worker *worker, void *context)
{
	struct kernel_names *state = context;

	compact_for_each(dispatch, &worker->sums->dispatches) {
		struct launched launched = { .entry = dispatch->kernel, .stream = worker->stream };

		if (dispatch->event)
			launched.label = *compact_peek(&state->event_labels, dispatch->event - 1);
		if (add_launched(state, &launched))
			return -ENOMEM;
	}
	if (compact_status(&state->event_labels))
		return -ENOMEM;
	compact_free(&state->event_labels);
	memset(state->stacks, 0, sizeof(state->stacks));
	return 0;
}

/* NULL without memory. */
static const char *name_of(struct profile *profile, const struct launched *kernel)
{
	const struct code_symbol *symbol = kernel_symbol(profile->code, kernel->entry);
	const char *others = kernel->several ? " and others" : "";

	if (!symbol)
		return kernel->entry.object == NO_INDEX ? "[unknown]" : "[no symbol]";
	if (!kernel->label || !is_shader_symbol(symbol->name))
		return code_demangle(profile->code, symbol->name);
	profile->has_shader_labels = true;
	if (!strcmp(symbol->name, COMPUTE_SHADER_SYMBOL))
		return pool_printf(&profile->pool, "%s%s", kernel->label, others);
	return pool_printf(&profile->pool, "%s%s [%.2s]", kernel->label, others,
			   symbol->name + STAGE_OFFSET);
}

static int name_kernel(struct profile *profile, const struct launched *launched, struct map *counts)
{
	u32 index = profile_find_kernel(profile, launched->entry), variant;
	const char *name = name_of(profile, launched);

	if (!name)
		return -ENOMEM;
	variant = map_get_text(counts, name);
	variant = variant == NO_INDEX ? 1 : variant + 1;
	if (index != NO_INDEX) {
		const struct code_symbol *symbol = kernel_symbol(profile->code, launched->entry);
		struct profile_kernel *kernel = &profile->kernels.items[index];

		kernel->symbol = symbol ? symbol->name : NULL;
		kernel->label = kernel->name = name;
		kernel->variant = variant;
	}
	return map_set_text(counts, name, variant);
}

static int compare_launched(const void *first, const void *second)
{
	const struct launched *a = first, *b = second;

	return address_compare(a->entry, b->entry);
}

static int join(struct pass *pass, void *context)
{
	struct kernel_names *states = context;
	struct map counts = { 0 };
	int err = 0;

	for (u32 i = 1; i < pass->worker_count; i++) {
		vec_for_each(kernel, &states[i].kernels)
			err = err ?: add_launched(states, kernel);
	}
	/* Called functions, and code that only samples show. */
	vec_for_each(kernel, &pass->profile->kernels)
		err = err ?: add_launched(states, &(struct launched){ .entry = kernel->entry });
	vec_sort(&states->kernels, compare_launched);
	vec_for_each(kernel, &states->kernels)
		err = err ?: name_kernel(pass->profile, kernel, &counts);
	map_free(&counts);
	return err;
}

static void free_state(void *context)
{
	struct kernel_names *state = context;

	vec_free(&state->kernels);
	map_free(&state->kernel_index);
	pool_free(&state->texts);
	compact_free(&state->event_labels);
}

const struct pass_analysis kernel_name_analysis = {
	.parts = PROFILE_COSTS,
	.events = BIT(TRACE_MARKER),
	.state_size = sizeof(struct kernel_names),
	.take_event = take_marker,
	.end_stream = end_stream,
	.join = join,
	.free = free_state,
};
