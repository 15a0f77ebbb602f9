// SPDX-License-Identifier: MIT
#include "format/rocprof/results.h"

#include <stdio.h>
#include <unistd.h>

#include "base/io/text_file.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "code/object/transcript.h"
#include "decode/pc/sample_record.h"
#include "format/rocprof/run.h"

/* One of a run's agents, with the samples that ran on it. */
struct gpu {
	const struct target *target; /* NULL for a CPU */
	struct buffer samples;
	u32 device; /* in the capture, or NO_INDEX until it is needed */
};

struct json_input {
	struct reading reading;
	const struct source *source;
	bool begun;
	u32 missing_objects;
	bool has_text;

	/* The run being added. */
	struct rocprof_run *run;
	u32 process;
	struct gpu *gpus; /* one for each agent */
	u32 default_agent;
	struct map agents;  /* by handle */
	struct map objects; /* by number */
	struct map kernels; /* by id */
	struct map sampled; /* the numbers of objects that have been added */
};

bool rocprof_json_detect(const u8 *head, size_t size)
{
	struct source source = source_from_memory("", head, size);
	struct diag ignored = { 0 };
	struct buffer text = { 0 };
	const char *start;
	bool found;

	/* @head may end inside a character, and the text before that is enough. */
	text_file_load(&source, size, &text, &ignored);
	start = (char *)text.bytes ?: "";
	found = start[strspn(start, " \t\r\n")] == '{' &&
		strstr(start, "\"" ROCPROF_JSON_ROOT "\"");
	buffer_free(&text);
	return found;
}

static int compare_kernels(const void *left, const void *right)
{
	const struct rocprof_kernel *a = left, *b = right;

	return cmp_int(a->object, b->object) ?: cmp_int(a->descriptor, b->descriptor);
}

static int compare_texts(const void *left, const void *right)
{
	const struct rocprof_text *a = left, *b = right;

	return cmp_int(a->object, b->object) ?: cmp_int(a->vaddr, b->vaddr);
}

static int index_run(struct json_input *input)
{
	const struct target *hint = input->reading.hints->target;
	struct rocprof_run *run = input->run;
	int err = 0;

	/* A last agent stands for a GPU that the file does not describe, and the user does. */
	if (!vec_push(&run->agents))
		return -ENOMEM;
	input->gpus = pool_alloc(&run->pool, run->agents.count, sizeof(*input->gpus));
	if (!input->gpus)
		return -ENOMEM;
	for (u32 i = 0; i < run->agents.count; i++)
		input->gpus[i].device = NO_INDEX;
	input->default_agent = run->agents.count - 1;
	input->gpus[input->default_agent].target = hint;
	for (u32 i = input->default_agent; !err && i--;) {
		input->gpus[i].target = target_by_name(run->agents.items[i].name ?: "");
		if (!input->gpus[i].target)
			continue;
		input->default_agent = i;
		err = map_set(&input->agents, run->agents.items[i].id, 0, i);
	}
	for (u32 i = 0; !err && i < run->objects.count; i++)
		err = map_set(&input->objects, run->objects.items[i].number, 0, i);
	vec_sort(&run->kernels, compare_kernels);
	vec_sort(&run->texts, compare_texts);
	vec_for_each(kernel, &run->kernels) {
		/* The names are the run's own copies. */
		if (kernel->name && ends_with(kernel->name, DESCRIPTOR_SUFFIX))
			((char *)kernel->name)[strlen(kernel->name) - strlen(DESCRIPTOR_SUFFIX)] =
				0;
		err = err
			      ?: map_set(&input->kernels, kernel->id, 0,
					 vec_index(&run->kernels, kernel));
	}
	return err;
}

/* Where the file of code object @number would be, beside the JSON. NULL without memory. */
static const char *object_path(struct json_input *input, u64 number, const struct target *target)
{
	const char *json = input->source->path, *leaf = path_leaf(json);
	struct pool *pool = &input->reading.capture->pool;
	const struct rocprof_run *run = input->run;
	size_t prefix = (size_t)(leaf - json);

	if (number < run->object_files.count && *path_leaf(run->object_files.items[number]))
		return pool_printf(pool, "%.*s%s", (int)prefix, json,
				   path_leaf(run->object_files.items[number]));
	if (ends_with(leaf, ROCPROF_JSON_SUFFIX))
		prefix = strlen(json) - strlen(ROCPROF_JSON_SUFFIX);
	return pool_printf(pool, "%.*s%s_code_object_id_%" PRIu64 ".out", (int)prefix, json,
			   target->name, number);
}

static const char *string_at(const rocprof_strings *list, u64 index)
{
	return index < list->count ? list->items[index] : "";
}

/* Makes do with what the JSON knows of an object whose file is missing. */
static int transcribe(struct json_input *input, const struct rocprof_object *object,
		      const struct target *target, const char *path, struct source *source)
{
	/* Objects with equal bytes are merged, so one with no kernels gets its number as its size. */
	struct transcript_draft draft = { .target = target, .end = object->number };
	struct rocprof_run *run = input->run;
	int err = 0;

	vec_for_each_with(kernel, &run->kernels, object, object->number) {
		u64 vaddr = kernel->descriptor + kernel->entry_offset - object->delta;

		if (!kernel->name || !kernel->entry_offset)
			continue;
		draft.end = object->base + object->size - object->delta;
		err = err ?: transcript_add_kernel(&draft, vaddr, kernel->name);
	}
	vec_for_each_with(text, &run->texts, object, object->number) {
		const char *instruction = string_at(&run->instructions, text->index);

		input->has_text |= *instruction;
		if (!err && *instruction)
			err = transcript_add_insn(&draft, text->vaddr, instruction,
						  string_at(&run->comments, text->index));
	}
	input->missing_objects++;
	err = err ?: transcript_finish(&draft, &input->reading.capture->pool, path, source);
	transcript_draft_free(&draft);
	return err;
}

static int add_object(struct json_input *input, const struct rocprof_object *object,
		      const struct target *target)
{
	struct reading *reading = &input->reading;
	const char *path = object_path(input, object->number, target);
	struct code_object item = { .origin = reading->origin,
				    .process = input->process,
				    .number = object->number };

	if (!path)
		return diag_no_memory(reading->diag);
	item.name = path_leaf(path);
	if (unpacked_has(reading->unpacked, path) || !access(path, F_OK)) {
		int err = reading_look(reading, path, &item.source, reading->diag);

		if (!err)
			return reading_add(reading, objects, item);
		err = diag_contain(reading->diag, err);
		if (err)
			return err;
	}
	if (transcribe(input, object, target, path, &item.source))
		return diag_no_memory(reading->diag);
	return reading_add(reading, objects, item);
}

static struct gpu *gpu_of(const struct json_input *input, u64 handle)
{
	u32 agent = map_get(&input->agents, handle, 0);

	return &input->gpus[agent == NO_INDEX ? input->default_agent : agent];
}

/* A sample does not name its GPU, but its code object does. */
static int route_sample(struct json_input *input, const u8 *record)
{
	struct sample sample;
	struct rocprof_object object;
	struct gpu *gpu;
	u32 index;

	sample_unpack(&sample, record, SAMPLES_RESOLVED, NULL);
	index = map_get(&input->objects, sample.object_number, 0);
	object = index == NO_INDEX ? (struct rocprof_object){ .number = sample.object_number }
				   : input->run->objects.items[index];
	gpu = gpu_of(input, object.agent);
	buffer_add(&gpu->samples, record, SAMPLE_RECORD_SIZE);
	if (gpu->samples.failed)
		return diag_no_memory(input->reading.diag);

	if (!object.number || map_get(&input->sampled, object.number, 0) != NO_INDEX)
		return 0;
	if (map_set(&input->sampled, object.number, 0, 0))
		return diag_no_memory(input->reading.diag);
	return add_object(input, &object, gpu->target);
}

static int add_device(struct json_input *input, struct gpu *gpu)
{
	struct device device;

	if (gpu->device != NO_INDEX)
		return 0;
	device_from_agent(&device, &input->run->agents.items[gpu - input->gpus], gpu->target);
	snprintf(device.host, sizeof(device.host), "%s", input->run->host ?: "");
	gpu->device = reading_next(&input->reading, devices);
	return reading_add(&input->reading, devices, device);
}

static int add_samples(struct json_input *input, struct gpu *gpu)
{
	struct reading *reading = &input->reading;
	struct sample_set set = {
		.origin = reading->origin,
		.process = input->process,
		.format = SAMPLES_RESOLVED,
		.source = source_from_memory(input->source->path, gpu->samples.bytes,
					     gpu->samples.size),
	};
	void *kept = pool_adopt(&reading->capture->pool, gpu->samples.bytes);
	int err = kept ? add_device(input, gpu) : diag_no_memory(reading->diag);

	gpu->samples = (struct buffer){ 0 };
	set.device = gpu->device;
	return err ?: reading_add(reading, sample_sets, set);
}

static int add_launches(struct json_input *input)
{
	struct capture *capture = input->reading.capture;
	struct launch_writer writer = { 0 };
	int err = 0;

	vec_for_each(launch, &input->run->launches) {
		u32 kernel = map_get(&input->kernels, launch->kernel, 0);
		const char *name = kernel == NO_INDEX ? NULL
						      : input->run->kernels.items[kernel].name;
		struct gpu *gpu = gpu_of(input, launch->agent);

		err = err ?: add_device(input, gpu);
		launch->record.process = input->process;
		launch->record.device = gpu->device;
		launch->record.kernel = name ?: "";
		err = err ?: launch_writer_add(&writer, capture, &launch->record);
	}
	err = err ?: launch_writer_flush(&writer, capture);
	launch_writer_free(&writer);
	return err ? diag_no_memory(input->reading.diag) : 0;
}

static int add_process(struct json_input *input)
{
	struct reading *reading = &input->reading;
	struct pool *pool = &reading->capture->pool;
	const struct rocprof_run *run = input->run;
	const char *command = pool_strdup(pool, (char *)run->command.bytes ?: "");
	const char *program = pool_strdup(pool, run->program ?: "");

	if (!command || !program)
		return diag_no_memory(reading->diag);
	if (!input->begun) {
		int err = reading_begin(reading, input->source->path, "rocprofv3 JSON");

		if (err)
			return err;
		reading_origin(reading)->command = command;
		input->begun = true;
	}
	input->process = reading_next(reading, processes);
	return reading_add(reading, processes,
			   (struct process){ reading->origin, run->pid, program });
}

static int add_run(void *context, struct rocprof_run *run)
{
	struct json_input *input = context;
	int err = 0;

	input->run = run;
	input->gpus = NULL;
	if (index_run(input))
		err = diag_no_memory(input->reading.diag);
	else if (!input->gpus[input->default_agent].target)
		err = diag_fail(input->reading.diag, EOPNOTSUPP,
				"%s: process %u has no GPU that is known here; give a target",
				input->source->path, run->pid);
	err = err ?: add_process(input);
	for (size_t at = 0; !err && at < run->samples.size; at += SAMPLE_RECORD_SIZE)
		err = route_sample(input, run->samples.bytes + at);
	for (u32 i = 0; input->gpus && i < run->agents.count; i++) {
		if (!err && input->gpus[i].samples.size)
			err = add_samples(input, &input->gpus[i]);
		buffer_free(&input->gpus[i].samples);
	}
	err = err ?: add_launches(input);
	map_free(&input->kernels);
	map_free(&input->agents);
	map_free(&input->objects);
	map_free(&input->sampled);
	return err;
}

int rocprof_json_read(struct reading *reading, const struct source *source)
{
	struct json_input input = { .reading = *reading, .source = source };
	int err = rocprof_for_each_run(source, add_run, &input, reading->diag);

	if (!input.begun)
		return err
			       ?: diag_fail(reading->diag, ENODATA,
					    "%s: this rocprofv3 output holds no PC samples",
					    source->path);
	if (input.missing_objects)
		diag_note(reading->diag, "%s: no file beside it for %u code object%s, so %s",
			  source->path, input.missing_objects, plural(input.missing_objects),
			  input.has_text
				  ? "only the sampled instructions are known there"
				  : "samples there have kernels and addresses but no instructions");
	return diag_contain(reading->diag, err);
}
