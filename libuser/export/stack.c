// SPDX-License-Identifier: MIT
#include "code/symbolize/names.h"
#include "export/stack.h"

#define FUNCTION_NAME_WIDTH 80

/* NULL without memory. */
static const char *short_name(struct stack_maker *maker, struct code_cache *code,
			      const char *mangled)
{
	u32 index = map_get(&maker->by_name, (uintptr_t)mangled, 0);
	const char *demangled, *name;

	if (index != NO_INDEX)
		return maker->names.items[index];
	demangled = code_demangle(code, mangled);
	name = demangled ? pool_adopt(&maker->pool, name_shorten(demangled, FUNCTION_NAME_WIDTH))
			 : NULL;
	if (!name || vec_add(&maker->names, name) ||
	    map_set(&maker->by_name, (uintptr_t)mangled, 0, maker->names.count - 1))
		return NULL;
	return name;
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

void stack_maker_free(struct stack_maker *maker)
{
	map_free(&maker->by_name);
	vec_free(&maker->names);
	pool_free(&maker->pool);
}
