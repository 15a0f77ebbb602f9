// SPDX-License-Identifier: MIT
/* Gathers a run's GPUs and launches, and ties them to the devices and windows of its traces. */
#include "format/rocprof/side_run.h"

#include "base/text.h"

/* A spreadsheet keeps 15 digits, so copies of a launch may differ in the last ones of a time. */
#define SAME_TIME_NS 1000

static int find_gpu(struct side_run *run, u64 node, struct side_gpu **gpu)
{
	vec_for_each(known, &run->gpus) {
		*gpu = known;
		if (known->agent.id == node)
			return 0;
	}
	if (run->gpus.count == SIDE_GPUS_MAX)
		return diag_fail(run->reading->diag, EFBIG, "%s: over the limit of %u GPUs",
				 run->path, SIDE_GPUS_MAX);
	if (vec_add(&run->gpus, (struct side_gpu){ .agent.id = node, .device = NO_INDEX }))
		return diag_no_memory(run->reading->diag);
	*gpu = vec_last(&run->gpus);
	return 0;
}

int side_add_gpu(struct side_run *run, const struct rocprof_agent *agent)
{
	struct side_gpu *gpu;
	int err = find_gpu(run, agent->id, &gpu);

	if (err || gpu->agent.name)
		return err;
	gpu->agent = *agent;
	gpu->agent.name = pool_strdup(&run->staged.pool, agent->name);
	gpu->agent.product = pool_strdup(&run->staged.pool, agent->product ?: "");
	return gpu->agent.name && gpu->agent.product ? 0 : diag_no_memory(run->reading->diag);
}

int side_add_launch(struct side_run *run, u64 node, struct launch_record *launch)
{
	struct side_gpu *gpu;
	char *symbol = NULL;
	int err = find_gpu(run, node, &gpu);

	if (err)
		return err;
	launch->device = vec_index(&run->gpus, gpu);
	if (ends_with(launch->kernel, DESCRIPTOR_SUFFIX))
		launch->kernel = symbol =
			strndup(launch->kernel, strlen(launch->kernel) - strlen(DESCRIPTOR_SUFFIX));
	if (!launch->kernel || launch_writer_add(&run->writer, &run->staged, launch))
		err = diag_no_memory(run->reading->diag);
	free(symbol);
	return err;
}

static const struct target *target_of(const struct side_gpu *gpu)
{
	return target_by_name(gpu->agent.name ?: "");
}

static bool gpu_fits(const struct side_gpu *gpu, const struct device *device)
{
	const struct target *target = target_of(gpu);

	return target &&
	       (!device || target == device->target ||
		(device->target_is_guess && target->generation == device->target->generation));
}

static bool gpus_are_alike(const struct side_gpu *a, const struct side_gpu *b)
{
	return target_of(a) == target_of(b) && !strcmp(a->agent.product, b->agent.product) &&
	       a->agent.cus == b->agent.cus && a->agent.shader_mhz == b->agent.shader_mhz;
}

/* The first of the GPUs that @device may be, if they are all alike. NULL for @device is any. */
static struct side_gpu *likely_gpu(const struct side_run *run, const struct device *device)
{
	struct side_gpu *first = NULL;

	vec_for_each(gpu, &run->gpus) {
		if (!gpu_fits(gpu, device))
			continue;
		if (first && !gpus_are_alike(first, gpu))
			return NULL;
		first = first ?: gpu;
	}
	return first;
}

static void describe(struct device *device, const struct side_gpu *gpu)
{
	if (gpu && device->facts_are_typical && gpu_fits(gpu, device))
		device_from_agent(device, &gpu->agent, target_of(gpu));
}

void side_describe_devices(struct side_run *run, u32 process)
{
	struct capture *capture = run->reading->capture;

	vec_for_each(window, &capture->windows) {
		struct device *device = &capture->devices.items[window->device];

		if (window->process == process)
			describe(device, likely_gpu(run, device));
	}
	vec_for_each(set, &capture->sample_sets) {
		struct device *device = &capture->devices.items[set->device];

		if (set->process == process)
			describe(device, likely_gpu(run, device));
	}
}

/* Samples that name no launch ran on the GPU that has run something, or else on one like it. */
static struct side_gpu *default_gpu(struct side_run *run)
{
	struct side_gpu *used = NULL;
	u32 count = 0;

	vec_for_each(gpu, &run->gpus) {
		if (gpu->device != NO_INDEX && !count++)
			used = gpu;
	}
	return count == 1 ? used : likely_gpu(run, NULL) ?: &run->unknown_gpu;
}

int side_device(struct side_run *run, u32 index, u32 *device)
{
	struct side_gpu *gpu = index == NO_INDEX ? default_gpu(run) : &run->gpus.items[index];
	struct reading *reading = run->reading;
	struct device new;

	if (gpu->device == NO_INDEX) {
		device_from_agent(&new, &gpu->agent, target_of(gpu) ?: reading->hints->target);
		if (reading_add(reading, devices, new))
			return -ENOMEM;
		gpu->device = reading->capture->devices.count - 1;
	}
	*device = gpu->device;
	return 0;
}

struct merger {
	struct side_run *run;
	struct map windows; /* the process's, by number */
	struct map seen;    /* launches, by number and time */
	struct launch_writer writer;
	bool may_repeat;
};

static int remember(void *context, const struct launch_record *launch)
{
	struct merger *merger = context;

	return map_set(&merger->seen, launch->number ?: launch->end_time,
		       launch->begin_time / SAME_TIME_NS, 0);
}

static int tie_to_window(void *context, const struct launch_record *launch)
{
	struct merger *merger = context;
	struct capture *capture = merger->run->reading->capture;
	struct side_gpu *gpu = &merger->run->gpus.items[launch->device];
	u32 index = launch->number ? map_get(&merger->windows, launch->number, 0) : NO_INDEX;
	struct window *window;

	if (index == NO_INDEX)
		return 0;
	window = &capture->windows.items[index];
	window->begin_time = launch->begin_time;
	launch_describe_window(launch, window);
	gpu->device = window->device;
	describe(&capture->devices.items[window->device], gpu);
	return 0;
}

static int add_launch(void *context, const struct launch_record *staged)
{
	struct merger *merger = context;
	struct launch_record launch = *staged;
	size_t known = merger->seen.count;

	if (merger->may_repeat && remember(merger, staged))
		return -ENOMEM;
	if (merger->may_repeat && merger->seen.count == known)
		return 0;
	launch.process = merger->run->process;
	return side_device(merger->run, staged->device, &launch.device)
		       ?: launch_writer_add(&merger->writer, merger->run->reading->capture,
					    &launch);
}

int side_merge_launches(struct side_run *run, u32 files)
{
	struct capture *capture = run->reading->capture;
	struct merger merger = { .run = run, .may_repeat = files > 1 || run->joins_launches };
	struct diag ignored = { 0 };
	int err = launch_writer_flush(&run->writer, &run->staged);

	vec_for_each(window, &capture->windows) {
		if (!err && window->process == run->process)
			err = map_set(&merger.windows, window->number, 0,
				      vec_index(&capture->windows, window));
	}
	if (!err && run->joins_launches)
		err = launch_for_each(capture, remember, &merger, &ignored);
	err = err ?: launch_for_each(&run->staged, tie_to_window, &merger, &ignored)
		  ?: launch_for_each(&run->staged, add_launch, &merger, &ignored)
		  ?: launch_writer_flush(&merger.writer, capture);
	map_free(&merger.windows);
	map_free(&merger.seen);
	launch_writer_free(&merger.writer);
	return err ? diag_no_memory(run->reading->diag) : 0;
}

void side_run_free(struct side_run *run)
{
	vec_free(&run->gpus);
	launch_writer_free(&run->writer);
	capture_free(&run->staged);
}
