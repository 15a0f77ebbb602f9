// SPDX-License-Identifier: MIT
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "analyze/cost.h"
#include "analyze/counters.h"
#include "base/map.h"
#include "base/number.h"
#include "capture/counter.h"
#include "decode/spm.h"

#define NAME_MAX_LENGTH 128

/* A counter while it is summed. */
struct accumulator {
	struct counter_sums sums;
	enum counter_id id; /* COUNTER_ID_COUNT if it has no name */
	bool is_mean;
	u32 last_set; /* counted from 1: its instances in a set share their samples */
	double *step_sums;
	u64 *step_samples;
};

struct builder {
	struct counter_table *table;
	const struct capture *capture;
	const struct profile *profile; /* NULL for a single set */
	u32 most_steps;
	struct diag diag; /* notes damage, and passes every message on to @caller */
	struct diag *caller;
	VEC(struct accumulator) counters;
	struct map index;
	/* Of raw or of derived sets: all samples that count, and those before the present set. */
	u64 samples, samples_before;
	u32 set;
	u64 *step_ns; /* of those sets */
};

/* The samples of a set that count. */
struct sample_range {
	u32 first, end;
	double start_ns, each_ns; /* of the set's sample 0, and between two */
};

const char *counter_source_name(enum counter_source source)
{
	static const char *const names[] = { [COUNTER_RATE] = "rate",
					     [COUNTER_RAW] = "raw",
					     [COUNTER_DRIVER] = "driver",
					     [COUNTER_IN_TRACE] = "in_trace" };

	return names[source];
}

/* Adds it if it is new. @from is for messages. */
static int find_counter(struct builder *builder, enum counter_source source, const char *name,
			const struct source *from, struct accumulator **found)
{
	struct pool *pool = &builder->table->pool;
	u64 key = hash_bytes(name, strlen(name)).low;
	u32 index = map_get(&builder->index, key, source);
	struct accumulator new = {
		.sums = { .description = "",
			  .unit = derived_unit_name(UNIT_ITEMS),
			  .source = source,
			  .suspect = true,
			  .step_ns = builder->step_ns },
		.id = COUNTER_ID_COUNT,
	};

	if (index != NO_INDEX) {
		*found = &builder->counters.items[index];
		return 0;
	}
	if (builder->counters.count == COUNTERS_MAX)
		return diag_fail(&builder->diag, EFBIG,
				 "%s: offset %" PRIu64 ": more than %s different counters",
				 from->path, from->offset, count_text(COUNTERS_MAX).text);

	new.sums.name = pool_strdup(pool, name);
	new.step_sums = pool_alloc(pool, builder->table->steps, sizeof(*new.step_sums));
	new.step_samples = pool_alloc(pool, builder->table->steps, sizeof(*new.step_samples));
	if (!new.sums.name || !new.sums.step_ns || !new.step_sums || !new.step_samples ||
	    map_set(&builder->index, key, source, builder->counters.count) ||
	    vec_add(&builder->counters, new))
		return diag_no_memory(&builder->diag);
	*found = vec_last(&builder->counters);
	return 0;
}

static struct sample_range range_of(const struct builder *builder, u32 window, u32 interval,
				    u32 count, bool wrapped)
{
	const struct profile *profile = builder->profile;
	const struct window_span *span;
	double each, start;

	if (!profile || !profile->clock_map.windows)
		return (struct sample_range){ .end = count };
	span = &profile->clock_map.windows[window];
	each = max(interval, 1U) * (double)NSEC_PER_SEC / span->shader_hz;
	/* A ring that wrapped kept the end of its window. */
	start = wrapped ? (double)span->end_ns - count * each : (double)span->begin_ns;
	if (!profile->filter.by_time)
		return (struct sample_range){ 0, count, start, each };
	return (struct sample_range){
		(u32)fmin(fmax(ceil(((double)profile->filter.begin_ns - start) / each), 0), count),
		(u32)fmin(fmax(ceil(((double)profile->filter.end_ns - start) / each), 0), count),
		start,
		each,
	};
}

/* Notes the time of each step whose first sample is in @range, and moves past that. */
static void end_set(struct builder *builder, struct sample_range range)
{
	u64 before = builder->samples_before, steps = builder->table->steps;

	builder->samples_before += range.end - range.first;
	for (u64 step = 0; builder->step_ns && step < steps; step++) {
		u64 sample = DIV_ROUND_UP(step * builder->samples, steps);

		if (sample >= before && sample < builder->samples_before)
			builder->step_ns[step] =
				whole_ns(range.start_ns +
					 (double)(range.first + sample - before) * range.each_ns);
	}
}

/* @sample counts from the first in the present set's range. */
static void add_value(const struct builder *builder, struct accumulator *counter, u32 sample,
		      double value)
{
	u32 steps = builder->table->steps;
	u64 step = (builder->samples_before + sample) * steps / max(builder->samples, (u64)1);
	bool is_new = counter->last_set != builder->set;

	if (!isfinite(value))
		return;
	step = min(step, (u64)steps - 1);
	counter->sums.value += value;
	counter->sums.suspect &= value == 0;
	counter->sums.samples += is_new;
	counter->step_sums[step] += value;
	counter->step_samples[step] += is_new;
}

static int find_raw_counter(struct builder *builder, const struct counter_set *set,
			    const struct counter_series *series, struct accumulator **found)
{
	const struct capture *capture = builder->capture;
	const struct device *device = window_device(capture, &capture->windows.items[set->window]);
	enum counter_id id = counter_by_event(device->target->generation, series->block,
					      series->event);
	const char *block = counter_block_name(series->block);
	char name[NAME_MAX_LENGTH];
	int err;

	if (block)
		snprintf(name, sizeof(name), "%s:0x%x", block, series->event);
	else
		snprintf(name, sizeof(name), "0x%x:0x%x", series->block, series->event);
	err = find_counter(builder, COUNTER_RAW, id == COUNTER_ID_COUNT ? name : counter_name(id),
			   &set->source, found);
	if (!err && id != COUNTER_ID_COUNT) {
		(*found)->id = id;
		(*found)->sums.description = counter_description(id);
	}
	return err;
}

static struct sample_range raw_range(const struct builder *builder, const struct counter_set *set,
				     const struct spm_reader *reader)
{
	return range_of(builder, set->window, set->interval, spm_sample_count(reader),
			spm_wrapped(reader));
}

static struct sample_range derived_range(const struct builder *builder,
					 const struct derived_set *set)
{
	return range_of(builder, set->window, set->interval, set->sample_count, false);
}

/* Closes @reader. */
static int sum_raw_set(struct builder *builder, const struct counter_set *set,
		       struct spm_reader *reader)
{
	struct sample_range range = raw_range(builder, set, reader);
	int err = 0;

	builder->set++;
	for (u32 i = 0; range.first < range.end && i < set->series_count; i++) {
		struct accumulator *counter;

		err = find_raw_counter(builder, set, &set->series[i], &counter);
		if (err)
			break;
		for (u32 sample = range.first; sample < range.end; sample++)
			add_value(builder, counter, sample - range.first,
				  spm_value(reader, i, sample));
		counter->last_set = builder->set;
	}
	end_set(builder, range);
	builder->table->samples += spm_sample_count(reader);
	builder->table->wrapped_rings += spm_wrapped(reader);
	spm_close(reader);
	return err;
}

static int sum_derived_set(struct builder *builder, const struct derived_set *set)
{
	struct sample_range range = derived_range(builder, set);
	double *values = calloc((size_t)set->sample_count + 1, sizeof(*values));
	int err = values ? 0 : diag_no_memory(&builder->diag);

	builder->set++;
	for (u32 i = 0; !err && range.first < range.end && i < set->counts[DERIVED_COUNTER]; i++) {
		const struct derived_item *item = &set->items[DERIVED_COUNTER][i];
		struct accumulator *counter;

		err = derived_read_values(set, DERIVED_COUNTER, i, values, &builder->diag)
			      ?: find_counter(builder, COUNTER_DRIVER, item->name, &set->source,
					      &counter);
		if (err)
			break;
		counter->sums.description = item->description;
		counter->sums.unit = derived_unit_name(item->unit);
		counter->is_mean = item->unit == UNIT_PERCENT;
		for (u32 sample = range.first; sample < range.end; sample++)
			add_value(builder, counter, sample - range.first, values[sample]);
	}
	end_set(builder, range);
	builder->table->samples += set->sample_count;
	free(values);
	return err;
}

/* The name of the event that counter @index counts, if all windows give the same; else NULL. */
static const char *in_trace_event(struct builder *builder, u32 index)
{
	const struct capture *capture = builder->capture;
	const char *names = capture->windows.items->counter_names ?: "";

	if (vec_find(window, &capture->windows, strcmp(window->counter_names ?: "", names)))
		return NULL;
	for (; index && strchr(names, '\n'); index--)
		names = strchr(names, '\n') + 1;
	return *names ? pool_strndup(&builder->table->pool, names, strcspn(names, "\n")) : NULL;
}

/* The pass over the traces has summed these already. */
static int add_banks(struct builder *builder, const struct counter_bank *banks)
{
	for (u32 i = 0; i < TRACE_BANKS * TRACE_BANK_COUNTERS; i++) {
		u32 bank = i / TRACE_BANK_COUNTERS, index = i % TRACE_BANK_COUNTERS;
		struct accumulator *counter;
		char name[NAME_MAX_LENGTH];
		int err;

		if (!banks[bank].samples)
			continue;
		snprintf(name, sizeof(name), "sq_bank%u_counter%u", bank, index);
		err = find_counter(builder, COUNTER_IN_TRACE, name,
				   &builder->capture->streams.items->source, &counter);
		if (err)
			return diag_contain(&builder->diag, err);
		counter->sums.description = in_trace_event(builder, i)
						    ?: "An SQ event that the recording chose";
		counter->sums.value = (double)banks[bank].sums[index];
		counter->sums.suspect = !banks[bank].sums[index];
		counter->sums.samples = banks[bank].samples;
	}
	return 0;
}

/* Over all samples for a @step of NO_INDEX. */
static struct cache_use use_in_step(const struct accumulator *const *named, enum cache_id cache,
				    u32 step)
{
	u64 sums[COUNTER_ID_COUNT] = { 0 };

	for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++) {
		if (named[id])
			sums[id] = (u64)fmin(step == NO_INDEX ? named[id]->sums.value
							      : named[id]->step_sums[step],
					     (double)INT64_MAX);
	}
	return cache_use_of(cache, sums);
}

static double hit_percent(struct cache_use use)
{
	return use.requests ? percent_of(use.hits, use.requests) : NAN;
}

static int add_rate(struct counter_table *table, const struct accumulator *const *named,
		    enum cache_id cache)
{
	struct cache_use use = use_in_step(named, cache, NO_INDEX);
	struct counter_sums rate = {
		.name = cache_rate_name(cache),
		.description = "Hits among requests",
		.unit = derived_unit_name(UNIT_PERCENT),
		.source = COUNTER_RATE,
		.value = hit_percent(use),
		.requests = use.requests,
	};

	for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++) {
		if (!(cache_counters(cache) & BIT(id)))
			continue;
		if (!named[id])
			return 0;
		rate.suspect |= named[id]->sums.suspect;
		rate.samples = named[id]->sums.samples;
		rate.step_ns = named[id]->sums.step_ns;
	}
	rate.steps = pool_alloc(&table->pool, table->steps, sizeof(*rate.steps));
	if (!rate.steps)
		return -ENOMEM;
	for (u32 step = 0; step < table->steps; step++)
		rate.steps[step] = hit_percent(use_in_step(named, cache, step));
	return vec_add(&table->counters, rate);
}

static int fill_table(struct builder *builder)
{
	const struct accumulator *named[COUNTER_ID_COUNT + 1] = { 0 };
	struct counter_table *table = builder->table;

	vec_for_each(counter, &builder->counters)
		named[counter->id] = counter;
	for (enum cache_id cache = 0; cache < CACHE_ID_COUNT; cache++) {
		if (add_rate(table, named, cache))
			return -ENOMEM;
	}
	vec_for_each(counter, &builder->counters) {
		if (counter->is_mean)
			counter->sums.value /= (double)counter->sums.samples;
		for (u32 step = 0; step < table->steps; step++)
			counter->step_sums[step] /= (double)counter->step_samples[step];
		if (counter->sums.source != COUNTER_IN_TRACE)
			counter->sums.steps = counter->step_sums;
		if (vec_add(&table->counters, counter->sums))
			return -ENOMEM;
	}
	return 0;
}

static void plan_steps(struct builder *builder, u64 samples)
{
	builder->table->steps = (u32)max(min(samples, builder->most_steps), 1U);
}

/* The sets that follow have @samples that count, and share the steps among them. */
static void begin_sets(struct builder *builder, u64 samples)
{
	builder->samples = samples;
	builder->samples_before = 0;
	builder->step_ns = pool_alloc(&builder->table->pool, builder->table->steps, sizeof(u64));
}

/* Only a ring itself says how many it holds. Damage is left for the summing to report. */
static u64 count_raw_samples(const struct builder *builder)
{
	const struct capture *capture = builder->capture;
	u64 samples = 0;

	for (u32 i = 0; i < capture->counter_sets.count; i++) {
		struct sample_range range;
		struct spm_reader *reader;

		if (spm_open(capture, i, &reader, &(struct diag){ 0 }))
			continue;
		range = raw_range(builder, &capture->counter_sets.items[i], reader);
		samples += range.end - range.first;
		spm_close(reader);
	}
	return samples;
}

static int read_all(struct builder *builder)
{
	const struct capture *capture = builder->capture;
	u64 raw = builder->most_steps > 1 ? count_raw_samples(builder) : 0, derived = 0;
	int err = 0;

	vec_for_each(set, &capture->derived_sets) {
		struct sample_range range = derived_range(builder, set);

		derived += range.end - range.first;
	}
	plan_steps(builder, max(raw, derived));

	begin_sets(builder, raw);
	for (u32 i = 0; !err && i < capture->counter_sets.count; i++) {
		struct spm_reader *reader;

		err = spm_open_to_show(capture, i, &reader, &builder->diag)
			      ?: sum_raw_set(builder, &capture->counter_sets.items[i], reader);
		err = diag_contain(&builder->diag, err);
	}
	begin_sets(builder, derived);
	for (u32 i = 0; !err && i < capture->derived_sets.count; i++)
		err = diag_contain(&builder->diag,
				   sum_derived_set(builder, &capture->derived_sets.items[i]));
	return err ?: add_banks(builder, builder->profile->banks);
}

static int read_one(struct builder *builder, enum counter_source source, u32 index)
{
	const struct capture *capture = builder->capture;
	struct spm_reader *reader = NULL;
	u32 samples;
	int err;

	if (source == COUNTER_RAW) {
		err = spm_open_to_show(capture, index, &reader, &builder->diag);
		if (err)
			return err;
	}
	samples = reader ? spm_sample_count(reader)
			 : capture->derived_sets.items[index].sample_count;
	plan_steps(builder, samples);
	begin_sets(builder, samples);
	return reader ? sum_raw_set(builder, &capture->counter_sets.items[index], reader)
		      : sum_derived_set(builder, &capture->derived_sets.items[index]);
}

static void pass_on(void *context, enum diag_level level, const char *text)
{
	struct builder *builder = context;

	builder->table->damaged |= level == DIAG_DAMAGE;
	diag_notify(builder->caller, level, "%s", text);
}

static void start(struct builder *builder, struct counter_table *table, struct diag *caller)
{
	*table = (struct counter_table){ 0 };
	builder->table = table;
	builder->caller = caller;
	builder->diag.listener = pass_on;
	builder->diag.context = builder;
}

static int finish(struct builder *builder, int result)
{
	if (result)
		diag_set(builder->caller, "%s", builder->diag.error);
	else if (fill_table(builder))
		result = diag_no_memory(builder->caller);
	vec_free(&builder->counters);
	map_free(&builder->index);
	return result;
}

int counter_table_build(struct counter_table *table, const struct profile *profile, u32 steps,
			struct diag *diag)
{
	struct builder builder = { .capture = profile->capture,
				   .profile = profile,
				   .most_steps = steps };

	start(&builder, table, diag);
	return finish(&builder, read_all(&builder));
}

int counter_table_of_set(struct counter_table *table, const struct capture *capture,
			 enum counter_source source, u32 set, u32 steps, struct diag *diag)
{
	struct builder builder = { .capture = capture, .most_steps = steps };

	start(&builder, table, diag);
	return finish(&builder, diag_contain(&builder.diag, read_one(&builder, source, set)));
}

void counter_table_free(struct counter_table *table)
{
	vec_free(&table->counters);
	pool_free(&table->pool);
}
