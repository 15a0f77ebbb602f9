// SPDX-License-Identifier: MIT
/*
 * Sums the scopes and points that kernels mark in the trace with ROCm's device markers. Every wave
 * marks its own, so a scope stands for all visits by the same path of scopes in one window.
 */
#include "analyze/pass/pass.h"
#include "code/object/funcmap.h"

#define DEEPEST_SCOPE 32

/* One stream's part of a scope, or when joined, a window's. */
struct scope {
	u64 path, parent; /* hashes of the kernel and the ids that lead here; 0 for no parent */
	u32 stream;
	u32 id;
	enum region_kind kind;
	const char *name;
	struct code_address kernel;
	u64 visits, cycles;
	u64 begin, end;	    /* cycles; when joined, nanoseconds */
	u32 child, sibling; /* when joined: the first of each, plus one */
};

/* The wave in one slot. */
struct marking_wave {
	bool alive;
	u32 dispatch;
	u32 payload; /* values still to pass over */
	u32 depth;
	struct {
		u32 scope;
		u64 since;
	} open[DEEPEST_SCOPE];
};

struct scopes {
	VEC(struct funcmap) funcmaps;
	struct map funcmap_index;
	VEC(struct marking_wave) waves;
	struct map wave_index;
	VEC(struct scope) scopes;
	struct map scope_index;
};

static struct marking_wave *wave_in(struct scopes *state, u32 cu, u32 simd, u32 slot)
{
	return map_item(&state->waves, &state->wave_index, cu, simd << 8 | slot, { 0 });
}

/* NULL without memory. Damage to the object has been reported by whoever opened it. */
static const struct funcmap *funcmap_of(struct worker *worker, struct scopes *state, u32 object)
{
	const struct capture *capture = worker->pass->profile->capture;
	u32 known = state->funcmaps.count;
	struct funcmap *funcmap = map_item(&state->funcmaps, &state->funcmap_index, object, 0,
					   { 0 });

	if (funcmap && state->funcmaps.count > known && object != NO_INDEX &&
	    funcmap_read(funcmap, &capture->objects.items[object].source, &(struct diag){ 0 }) ==
		    -ENOMEM)
		return NULL;
	return funcmap;
}

static void leave(struct worker *worker, struct scopes *state, struct marking_wave *wave, u64 time)
{
	struct scope *scope;
	u64 since;

	if (!wave->depth || --wave->depth >= DEEPEST_SCOPE)
		return;
	scope = &state->scopes.items[wave->open[wave->depth].scope];
	since = wave->open[wave->depth].since;
	time = max(time, since);
	if (since >= worker->end_cycle || time < worker->first_cycle)
		return;
	scope->begin = scope->visits++ ? min(scope->begin, since) : since;
	scope->end = max(scope->end, time);
	scope->cycles += time - since;
}

static int enter(struct worker *worker, struct scopes *state, struct marking_wave *wave,
		 struct scope new, u64 time)
{
	u32 depth = wave->depth++;
	struct scope *scope;

	if (depth >= DEEPEST_SCOPE)
		return 0;
	new.parent = depth ? state->scopes.items[wave->open[depth - 1].scope].path : 0;
	new.path = hash_bytes((u64[]){ new.parent, new.id, new.kind, new.kernel.object,
				       new.kernel.vaddr },
			      sizeof(u64[5]))
			   .low;
	scope = map_item(&state->scopes, &state->scope_index, new.stream, new.path, { 0 });
	if (!scope)
		return -ENOMEM;
	if (!scope->path) {
		worker->kept_bytes += sizeof(*scope);
		*scope = new;
	}
	wave->open[depth].scope = vec_index(&state->scopes, scope);
	wave->open[depth].since = time;
	return 0;
}

static int take_value(struct worker *worker, struct scopes *state, struct marking_wave *wave,
		      u32 value, u64 time)
{
	struct scope new = { .stream = worker->stream,
			     .kind = value & FUNCMAP_ENTER ? REGION_SCOPE : REGION_POINT,
			     .kernel = dispatch_at(worker, wave->dispatch)->kernel };
	const struct funcmap *funcmap = funcmap_of(worker, state, new.kernel.object);
	const struct funcmap_marker *marker;

	if (!funcmap)
		return -ENOMEM;
	/* Without names, the values may mean anything. */
	if (!funcmap->markers.count)
		return 0;
	if (wave->payload) {
		wave->payload--;
		return 0;
	}
	new.id = funcmap_id(funcmap, value);
	marker = funcmap_find(funcmap, new.id);
	new.name = marker ? marker->name : NULL;
	if (value & FUNCMAP_LEAVE)
		leave(worker, state, wave, time);
	if (new.kind == REGION_POINT && ((value & FUNCMAP_LEAVE) || !new.id))
		return 0;
	wave->payload = marker ? marker->payload : 0;
	if (enter(worker, state, wave, new, time))
		return -ENOMEM;
	if (new.kind == REGION_POINT)
		leave(worker, state, wave, time);
	return 0;
}

static int take_event(struct worker *worker, void *state, const struct trace_event *event)
{
	const typeof(event->shader_data) *data = &event->shader_data;
	struct marking_wave *wave = event->kind == TRACE_SHADER_DATA
					    ? wave_in(state, data->cu, data->simd, data->slot)
					    : wave_in(state, event->wave.cu, event->wave.simd,
						      event->wave.slot);

	if (!wave)
		return -ENOMEM;
	if (event->kind == TRACE_SHADER_DATA)
		return wave->alive ? take_value(worker, state, wave, data->value, event->time) : 0;
	/* A wave's end closes what it left open. */
	while (event->kind == TRACE_WAVE_END && wave->alive && wave->depth)
		leave(worker, state, wave, event->wave.end);
	wave->alive = event->kind == TRACE_WAVE_BEGIN && wave_dispatch(worker)->selected &&
		      wave_dispatch(worker)->kernel_selected;
	wave->dispatch = worker->wave_dispatch;
	wave->depth = wave->payload = 0;
	return 0;
}

static void begin_stream(struct worker *worker __maybe_unused, void *context)
{
	struct scopes *state = context;

	vec_for_each(wave, &state->waves)
		wave->alive = false;
}

struct scope_tree {
	struct profile *profile;
	VEC(struct scope) scopes; /* with a window in place of each one's stream */
	struct map index;
	u32 *roots; /* for each window: its first scope, plus one */
};

static int add_part(struct scope_tree *tree, struct scope part)
{
	const struct profile *profile = tree->profile;
	struct scope *scope;

	part.begin = whole_ns(clock_map_ns(&profile->clock_map, part.stream, part.begin));
	part.end = whole_ns(clock_map_ns(&profile->clock_map, part.stream, part.end));
	part.stream = profile->capture->streams.items[part.stream].window;
	scope = map_item(&tree->scopes, &tree->index, part.stream, part.path, { 0 });
	if (!scope)
		return -ENOMEM;
	if (scope->visits) {
		part.visits += scope->visits;
		part.cycles += scope->cycles;
		part.begin = min(part.begin, scope->begin);
		part.end = max(part.end, scope->end);
	}
	*scope = part;
	return 0;
}

static int latest_first(const void *first, const void *second)
{
	const struct scope *a = first, *b = second;

	return cmp_int(b->begin, a->begin) ?: cmp_int(b->id, a->id) ?: cmp_int(b->path, a->path);
}

static int link_scopes(struct scope_tree *tree)
{
	vec_sort(&tree->scopes, latest_first);
	vec_for_each(scope, &tree->scopes) {
		if (map_set(&tree->index, scope->stream, scope->path,
			    vec_index(&tree->scopes, scope)))
			return -ENOMEM;
	}
	vec_for_each(scope, &tree->scopes) {
		u32 parent = map_get(&tree->index, scope->stream, scope->parent);
		u32 *first = parent == NO_INDEX ? &tree->roots[scope->stream]
						: &tree->scopes.items[parent].child;

		scope->sibling = *first;
		*first = vec_index(&tree->scopes, scope) + 1;
	}
	return 0;
}

static int add_regions(struct scope_tree *tree, u32 first, u32 depth)
{
	struct profile *profile = tree->profile;

	for (u32 next = first; next; next = tree->scopes.items[next - 1].sibling) {
		const struct scope *scope = &tree->scopes.items[next - 1];
		const char *name = scope->name ? pool_strdup(&profile->pool, scope->name)
					       : pool_printf(&profile->pool, "#%u", scope->id);
		struct profile_region region = {
			.kind = scope->kind,
			.name = name ? code_demangle(profile->code, name) : NULL,
			.id = scope->id,
			.window = scope->stream,
			.depth = depth,
			.kernel = profile_find_kernel(profile, scope->kernel),
			.begin_ns = scope->begin,
			.duration_ns = scope->end - scope->begin,
			.visits = scope->visits,
			.visit_cycles = scope->cycles,
		};

		if (!region.name || compact_add(&profile->regions, region) ||
		    add_regions(tree, scope->child, depth + 1))
			return -ENOMEM;
	}
	return 0;
}

/* A window's scopes go inside its last region, which on ROCm is its only one. */
static int insert_scopes(struct scope_tree *tree)
{
	typeof(tree->profile->regions) others = tree->profile->regions;
	u32 next = 0;
	int err = 0;

	tree->profile->regions = (typeof(others)){ 0 };
	while (!err && next < others.count) {
		struct profile_region region = *compact_peek(&others, next++);

		err = compact_add(&tree->profile->regions, region);
		if (next == others.count || compact_peek(&others, next)->window != region.window)
			err = err
				      ?: add_regions(tree, tree->roots[region.window],
						     region.depth + 1);
	}
	err = err ?: compact_status(&others) ?: compact_status(&tree->profile->regions);
	compact_free(&others);
	return err;
}

static int join(struct pass *pass, void *context)
{
	struct scope_tree tree = { .profile = pass->profile };
	const struct scopes *states = context;
	int err = 0;

	for (u32 i = 0; i < pass->worker_count; i++) {
		vec_for_each(part, &states[i].scopes) {
			if (!err && part->visits)
				err = add_part(&tree, *part);
		}
	}
	if (!err && tree.scopes.count) {
		tree.roots = calloc(pass->profile->capture->windows.count, sizeof(*tree.roots));
		err = tree.roots ? link_scopes(&tree) ?: insert_scopes(&tree) : -ENOMEM;
	}
	free(tree.roots);
	vec_free(&tree.scopes);
	map_free(&tree.index);
	return err;
}

static void free_state(void *context)
{
	struct scopes *state = context;

	vec_for_each(funcmap, &state->funcmaps)
		funcmap_free(funcmap);
	vec_free(&state->funcmaps);
	map_free(&state->funcmap_index);
	vec_free(&state->waves);
	map_free(&state->wave_index);
	vec_free(&state->scopes);
	map_free(&state->scope_index);
}

const struct pass_analysis scope_analysis = {
	.parts = PROFILE_MARKERS,
	.events = BIT(TRACE_SHADER_DATA) | BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END),
	.state_size = sizeof(struct scopes),
	.begin_stream = begin_stream,
	.take_event = take_event,
	.join = join,
	.free = free_state,
};
