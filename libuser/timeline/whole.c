// SPDX-License-Identifier: MIT
/* The whole run: a lane for each compute unit, and the way from there into a stretch. */
#include <stdio.h>

#include "timeline/inside.h"

u64 timeline_ns(const struct timeline *timeline, u32 stream, u64 cycle)
{
	return whole_ns(clock_map_ns(&timeline->profile->clock_map, stream, cycle));
}

static const struct cu_index *cu_in(const struct timeline *timeline, const struct timeline_cu *cu,
				    u32 stream)
{
	return vec_find(indexed, &timeline->profile->index->streams[stream].cus,
			indexed->cu == cu->cu);
}

static int add_cu(struct timeline *timeline, struct map *known, u32 stream,
		  const struct cu_index *indexed)
{
	const struct capture *capture = timeline->profile->capture;
	const struct window *window = stream_window(capture, &capture->streams.items[stream]);
	struct timeline_cu new = { .origin = window->origin,
				   .device = window->device,
				   .engine = capture->streams.items[stream].engine,
				   .cu = indexed->cu };
	u64 gpu = (u64) new.origin << 32 | new.device, unit = (u64) new.engine << 32 | new.cu;
	struct timeline_cu *cu = map_item(&timeline->cus, known, gpu, unit, new);

	if (!cu)
		return -ENOMEM;
	if (!cu->streams.count)
		snprintf(cu->name, sizeof(cu->name), "SE %u CU %u", cu->engine, cu->cu);
	cu->is_traced |= indexed->is_traced;
	timeline->begin_ns = min(timeline->begin_ns, timeline_ns(timeline, stream, indexed->begin));
	timeline->end_ns = max(timeline->end_ns, timeline_ns(timeline, stream, indexed->end));
	return vec_add(&cu->streams, stream);
}

static int compare_cus(const void *first, const void *second)
{
	const struct timeline_cu *a = first, *b = second;

	return cmp_int(a->origin, b->origin) ?: cmp_int(a->device, b->device) ?:
	       cmp_int(a->engine, b->engine) ?: cmp_int(a->cu, b->cu);
}

int timeline_open(struct timeline *timeline, struct analysis *analysis)
{
	const struct trace_index *index = analysis->profile.index;
	struct map known = { 0 };
	int err = 0;

	*timeline = (struct timeline){ .analysis = analysis,
				       .profile = &analysis->profile,
				       .begin_ns = UINT64_MAX };
	for (u32 stream = 0; stream < index->stream_count; stream++) {
		vec_for_each(cu, &index->streams[stream].cus)
			err = err ?: add_cu(timeline, &known, stream, cu);
	}
	map_free(&known);
	vec_sort(&timeline->cus, compare_cus);
	compact_for_each(dispatch, &timeline->profile->dispatches) {
		if (!dispatch->cost.samples || !dispatch->duration_ns)
			continue;
		timeline->begin_ns = min(timeline->begin_ns, dispatch->begin_ns);
		timeline->end_ns = max(timeline->end_ns,
				       dispatch->begin_ns + dispatch->duration_ns);
	}
	timeline->has_run = timeline->begin_ns != UINT64_MAX;
	timeline->begin_ns = min(timeline->begin_ns, timeline->end_ns);
	timeline->end_ns = max(timeline->end_ns, timeline->begin_ns + 1);
	return err ? diag_no_memory(analysis->diag) : choose_highlights(timeline);
}

void timeline_close(struct timeline *timeline)
{
	vec_for_each(cu, &timeline->cus)
		vec_free(&cu->streams);
	vec_free(&timeline->cus);
	vec_free(&timeline->highlights);
	pool_free(&timeline->pool);
}

/* The mean number of things that were alive, in each of some equal steps. */
struct steps {
	double begin_ns, length_ns;
	double *means;
	u32 count;
};

static struct steps clear_steps(u64 begin_ns, u64 end_ns, double *means, u32 count)
{
	memset(means, 0, count * sizeof(*means));
	return (struct steps){ (double)begin_ns,
			       (double)(max(end_ns, begin_ns + 1) - begin_ns) / count, means,
			       count };
}

static void add_alive(const struct steps *steps, double begin_ns, double end_ns, double alive)
{
	double from = (begin_ns - steps->begin_ns) / steps->length_ns;
	double to = min((end_ns - steps->begin_ns) / steps->length_ns, (double)steps->count);

	from = min(max(from, 0.0), (double)steps->count);
	for (u32 step = (u32)from; step < to; step++)
		steps->means[step] += alive * (min(to, step + 1.0) - max(from, (double)step));
}

static void add_waves(const struct timeline *timeline, const struct steps *steps, u32 stream,
		      u64 begin, u64 end, double waves)
{
	const struct clock_map *clock = &timeline->profile->clock_map;

	add_alive(steps, clock_map_ns(clock, stream, begin), clock_map_ns(clock, stream, end),
		  waves);
}

void timeline_kernel_dispatches(const struct timeline *timeline, u32 kernel, u64 begin_ns,
				u64 end_ns, double *dispatches, u32 count)
{
	struct steps steps = clear_steps(begin_ns, end_ns, dispatches, count);

	compact_for_each(dispatch, &timeline->profile->dispatches) {
		if (dispatch->kernel == kernel && (dispatch->waves.seen || dispatch->cost.samples))
			add_alive(&steps, (double)dispatch->begin_ns,
				  (double)(dispatch->begin_ns + dispatch->duration_ns), 1);
	}
}

void timeline_cu_waves(const struct timeline *timeline, const struct timeline_cu *cu, u64 begin_ns,
		       u64 end_ns, double *waves, u32 count)
{
	struct steps steps = clear_steps(begin_ns, end_ns, waves, count);

	vec_for_each(stream, &cu->streams) {
		const struct cu_index *indexed = cu_in(timeline, cu, *stream);
		const struct series *alive = &indexed->alive;

		vec_for_each(life, &indexed->lives)
			add_waves(timeline, &steps, *stream, life->begin, life->end, 1);
		for (u32 i = 0; i < alive->wave_cycles.count; i++) {
			u64 begin = max((u64)i << alive->shift, indexed->begin);
			u64 end = min((u64)(i + 1) << alive->shift, indexed->end);

			if (begin < end)
				add_waves(timeline, &steps, *stream, begin, end,
					  (double)alive->wave_cycles.items[i] /
						  (double)(end - begin));
		}
	}
}

bool timeline_cu_lives(const struct timeline *timeline, const struct timeline_cu *cu,
		       void (*take)(void *context, const struct timeline_life *life), void *context)
{
	if (vec_find(stream, &cu->streams, !cu_in(timeline, cu, *stream)->lives.count))
		return false;
	vec_for_each(stream, &cu->streams) {
		const struct cu_index *indexed = cu_in(timeline, cu, *stream);

		vec_for_each(life, &indexed->lives)
			take(context,
			     &(struct timeline_life){ timeline_ns(timeline, *stream, life->begin),
						      timeline_ns(timeline, *stream, life->end),
						      life->kernel, life->simd, life->slot,
						      life->is_traced });
	}
	return true;
}

/* How much a traced compute unit has in common with the wanted one. */
static u32 kinship(const struct timeline_cu *wanted, const struct timeline_cu *cu)
{
	if (!wanted || wanted->origin != cu->origin || wanted->device != cu->device)
		return 0;
	return 1U + (wanted->engine == cu->engine) + (wanted == cu);
}

bool timeline_place_at(const struct timeline *timeline, const struct timeline_cu *wanted,
		       u64 begin_ns, u64 end_ns, struct timeline_place *place)
{
	const struct clock_map *clock = &timeline->profile->clock_map;
	u32 best_kinship = 0;
	u64 best_cycles = 0;

	vec_for_each(cu, &timeline->cus) {
		vec_for_each(stream, &cu->streams) {
			const struct cu_index *indexed = cu_in(timeline, cu, *stream);
			u64 begin = clock_map_cycle(clock, *stream, (double)begin_ns);
			u64 end = clock_map_cycle(clock, *stream, (double)end_ns);

			begin = max(begin, indexed->begin);
			end = min(end, indexed->end);
			if (!indexed->is_traced || end <= begin ||
			    (cmp_int(kinship(wanted, cu), best_kinship)
				     ?: cmp_int(end - begin, best_cycles)) <= 0)
				continue;
			best_kinship = kinship(wanted, cu);
			best_cycles = end - begin;
			*place = (struct timeline_place){ .stream = *stream,
							  .begin = begin,
							  .end = end,
							  .scope = SCOPE_CU,
							  .wave = NO_INDEX,
							  .loop = NO_INDEX };
		}
	}
	return best_cycles;
}
