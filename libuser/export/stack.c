// SPDX-License-Identifier: MIT
#include "export/stack.h"

/* NULL without memory. */
static const char *short_name(struct stack_maker *maker, struct code_cache *code,
			      const char *mangled)
{
	const char *const *name = map_item(&maker->names, &maker->by_name, (uintptr_t)mangled, 0,
					   pool_adopt(&maker->pool, function_label(code, mangled)));

	return name ? *name : NULL;
}

int stack_of_site(struct stack_maker *maker, const struct exporter *exporter, u32 site,
		  struct stack *stack)
{
	const struct profile *profile = exporter->profile;
	struct code_address address = profile->sites.items[site].address;
	struct source_frame frames[SOURCE_FRAMES_MAX];

	stack->site = &profile->sites.items[site];
	stack->kernel = &profile->kernels.items[stack->site->kernel];
	stack->instruction = instruction_at(exporter->analysis, address);
	stack->frame_count = source_frames(exporter->analysis->inspector, address, frames);
	for (u32 i = 0; i < stack->frame_count; i++) {
		stack->frames[i] = frames[stack->frame_count - 1 - i];
		stack->frames[i].function = short_name(maker, profile->code,
						       stack->frames[i].function);
		if (!stack->frames[i].function)
			return diag_no_memory(exporter->diag);
	}
	return 0;
}

static bool add_frames(struct stack_maker *maker, const struct profile *profile, u32 innermost,
		       struct host_stack *stack)
{
	const char *const *names = profile->capture->names.items;
	const struct host_frame *path[HOST_DEPTH_MAX];
	u32 count = frame_path(profile->capture, innermost, path);

	for (u32 i = 0; i < count; i++) {
		const char *name = names[path[i]->name];

		if (path[i]->kind != FRAME_RANGE)
			name = short_name(maker, profile->code, name);
		if (!name)
			return false;
		stack->frames[stack->frame_count++] = (struct source_frame){
			.function = name, .file = names[path[i]->file], .line = path[i]->line
		};
	}
	return true;
}

int stack_of_call(struct stack_maker *maker, const struct exporter *exporter,
		  const struct profile_call *call, struct host_stack *stack)
{
	stack->frame_count = 0;
	if (!add_frames(maker, exporter->profile, call->stack, stack))
		return diag_no_memory(exporter->diag);
	stack->first_range = stack->frame_count;
	if (call->range == OTHER_RANGES)
		stack->frames[stack->frame_count++] =
			(struct source_frame){ .function = OTHER_RANGES_NAME, .file = "" };
	return add_frames(maker, exporter->profile, call->range, stack)
		       ? 0
		       : diag_no_memory(exporter->diag);
}

void stack_maker_free(struct stack_maker *maker)
{
	map_free(&maker->by_name);
	vec_free(&maker->names);
	pool_free(&maker->pool);
}
