// SPDX-License-Identifier: MIT
#include "base/number.h"
#include "base/text.h"
#include "code/object/image.h"
#include "format/att/att.h"
#include "format/rgp/device.h"
#include "format/rgp/import.h"

#define OBJECTS_CONSULTED 8

int rgp_import_begin(struct rgp_import *import, struct reading *reading, const struct source *file,
		     const char *format)
{
	*import = (struct rgp_import){
		.reading = reading,
		.file = file,
		.window = reading_next(reading, windows),
		.first_object = reading_next(reading, objects),
		.first_stream = reading_next(reading, streams),
		.first_queue = reading_next(reading, queues),
		.first_queue_event = reading_next(reading, queue_events),
	};
	return reading_begin(reading, file->path, format) ?:
	       reading_add_process(reading, 0, &import->process) ?:
	       reading_add(reading, windows,
			   (struct window){ .origin = reading->origin,
					    .device = reading_next(reading, devices),
					    .process = import->process,
					    .number = 1 });
}

int rgp_import_object(struct rgp_import *import, const struct source *source, struct hash hash)
{
	struct reading *reading = import->reading;
	u32 position = reading_next(reading, objects) - import->first_object;

	if (position >= RGP_OBJECTS_MAX)
		return diag_fail(reading->diag, EFBIG,
				 "%s: offset %" PRIu64 ": over the limit of %u code objects",
				 source->path, source->offset, RGP_OBJECTS_MAX);
	return reading_add(reading, objects,
			   (struct code_object){ .origin = reading->origin,
						 .process = import->process,
						 .number = position + 1,
						 .name = "",
						 .source = *source,
						 .driver_hash = hash });
}

int rgp_import_stream(struct rgp_import *import, const struct rgp_description *description,
		      const struct source *source)
{
	struct reading *reading = import->reading;
	struct stream stream = {
		.window = import->window,
		.engine = description->engine,
		.source = *source,
		.detail_cu = description->detail_cu,
	};

	if (reading_next(reading, streams) - import->first_stream >= RGP_STREAMS_MAX)
		return bad_data(reading->diag, source, 0, "over the limit of %u traces in a file",
				RGP_STREAMS_MAX);
	if (stream.engine >= STREAM_ENGINE_LIMIT)
		return bad_data(reading->diag, source, 0, "a trace of engine %u, which no GPU has",
				stream.engine);
	stream.name = pool_printf(&reading->capture->pool, "%s:se%u", path_leaf(source->path),
				  stream.engine);
	if (!stream.name)
		return diag_no_memory(reading->diag);
	import->trace_version = description->trace_version;
	reading_origin(reading)->marker_version = description->marker_version;
	return reading_add(reading, streams, stream);
}

int rgp_import_list(struct rgp_import *import, const struct source *list, u32 record_size,
		    rgp_record_taker *take)
{
	struct diag *diag = import->reading->diag;
	u64 bad = 0, first_bad = 0;
	u8 *bytes;
	int err = source_load(list, RGP_LIST_SIZE_MAX, &bytes, diag);

	if (err)
		return err;
	for (u64 at = 0; err != -ENOMEM && range_fits(at, record_size, list->size);
	     at += record_size) {
		struct codec codec = codec_reading(bytes + at, record_size);

		err = take(import, &codec);
		if (err && !bad++)
			first_bad = at;
	}
	free(bytes);
	if (err == -ENOMEM)
		return diag_no_memory(diag);
	if (bad)
		return bad_data(diag, list, first_bad,
				"left out %s record%s with impossible fields", count_text(bad).text,
				plural(bad));
	return 0;
}

int rgp_import_pipeline(struct rgp_import *import, struct codec *codec)
{
	struct rgp_pipeline *pipeline = vec_push(&import->pipelines);

	if (!pipeline)
		return -ENOMEM;
	rgp_code_pipeline(codec, pipeline);
	return 0;
}

int rgp_import_queue_event(struct rgp_import *import, struct queue_event event)
{
	if (event.kind >= QUEUE_EVENT_KIND_COUNT ||
	    event.queue >= reading_next(import->reading, queues) - import->first_queue)
		return -EBADMSG;
	event.queue += import->first_queue;
	return reading_add(import->reading, queue_events, event);
}

/* Mesa marks its code for a generation, so only ROCm's is trusted to name the very target. */
static const struct target *code_target(const struct rgp_import *import, const struct target *like)
{
	const struct capture *capture = import->reading->capture;
	u32 end = min(capture->objects.count, import->first_object + OBJECTS_CONSULTED);

	for (u32 i = import->first_object; i < end; i++) {
		const struct source *source = &capture->objects.items[i].source;
		struct diag ignored = { 0 };
		const struct target *target;

		if (rgp_object_abi(source) == OSABI_AMDGPU_HSA &&
		    !image_identify(source, &target, &ignored) && target &&
		    same_trace_format(target, like))
			return target;
	}
	return NULL;
}

static int unknown_gpu(const struct rgp_import *import)
{
	struct diag *diag = import->reading->diag;

	if (!import->has_asic)
		return bad_data(diag, import->file, import->file->size,
				"it ends with neither a description of the GPU nor a trace");
	return diag_fail(diag, EOPNOTSUPP,
			 "%s: its GPU, \"%s\" (PCI id %#x), is not one of gfx9 to gfx12",
			 import->file->path, import->asic.name, import->asic.pci_id);
}

static int add_device(struct rgp_import *import)
{
	struct reading *reading = import->reading;
	const struct target *target = import->named_target, *better = reading->hints->target;
	const struct target *traced = rgp_trace_version_target(import->trace_version);
	struct window *window = rgp_import_window(import);
	struct device device;
	bool exact = target;

	if (!target && import->has_asic)
		target = rgp_asic_target(&import->asic, &exact);
	if (traced && (!target || !same_trace_format(target, traced))) {
		report_bad_data(
			reading->diag, import->file, 0,
			"its description of the GPU is missing or does not fit its %s traces",
			generation_name(traced->generation));
		import->faults |= import->has_asic ? BIT(FAULT_OTHER_GENERATION) : 0;
		target = traced;
		exact = import->has_asic = false;
	}
	if (!target)
		return unknown_gpu(import);
	if (!better || !same_trace_format(better, target))
		better = exact ? NULL : code_target(import, target);

	if (import->has_asic)
		rgp_device_from_asic(&device, &import->asic, better ?: target);
	else
		device_set_typical(&device, better ?: target);
	device.target_is_guess = !exact && !better;
	if (!device.facts_are_typical) {
		window->shader_hz = import->asic.trace_shader_hz;
		window->memory_hz = import->asic.trace_memory_hz;
	}
	return reading_add(reading, devices, device);
}

static void convert_times(const struct rgp_import *import)
{
	const struct host *host = &reading_origin(import->reading)->host;
	struct capture *capture = import->reading->capture;
	struct window *window = rgp_import_window(import);

	window->calibration_time = rgp_ticks_to_time(host, window->calibration_time);
	for (u32 i = import->first_queue_event; i < capture->queue_events.count; i++) {
		struct queue_event *event = &capture->queue_events.items[i];

		event->time = rgp_ticks_to_time(host, event->time);
	}
}

/* The capture has stand-ins for what is zero, so this is known only here. */
static u32 asic_faults(const struct rgp_asic *asic)
{
	const u64 clocks[] = { asic->trace_shader_hz, asic->trace_memory_hz, asic->timestamp_hz,
			       asic->max_shader_hz, asic->max_memory_hz };
	const u32 counts[] = { asic->pci_id,	     asic->vgprs_per_simd, asic->sgprs_per_simd,
			       asic->engines,	     asic->cus_per_engine, asic->simds_per_cu,
			       asic->waves_per_simd, asic->vgpr_minimum,   asic->vgpr_granule,
			       asic->sgpr_minimum,   asic->sgpr_granule };
	u32 faults = 0, cus = 0;

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		faults |= clocks[i] ? 0 : BIT(FAULT_ZERO_CLOCK);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		faults |= counts[i] ? 0 : BIT(FAULT_ZERO_COUNT);
	for (u32 engine = 0; engine < DEVICE_MAX_ENGINES; engine++)
		cus |= asic->cu_mask[engine][0] | asic->cu_mask[engine][1];
	return faults | (cus ? 0 : BIT(FAULT_ZERO_COUNT));
}

/* A file that names none has a fault of its own. */
static bool is_listed_api(enum api api)
{
	return api == API_UNKNOWN || api == API_DIRECTX_12 || api == API_VULKAN ||
	       api == API_OPENCL || api == API_HIP;
}

static void note_faults(const struct rgp_import *import)
{
	const struct capture *capture = import->reading->capture;
	struct origin *origin = reading_origin(import->reading);
	bool traced[STREAM_ENGINE_LIMIT] = { 0 };
	u32 faults = import->faults;

	if (import->has_asic)
		faults |= asic_faults(&import->asic);
	if (!is_listed_api(origin->api))
		faults |= BIT(FAULT_API);
	for (u32 i = import->first_stream; i < capture->streams.count; i++) {
		u32 engine = capture->streams.items[i].engine;

		if (traced[engine] || (import->has_asic && engine >= import->asic.engines))
			faults |= BIT(FAULT_ENGINE);
		traced[engine] = true;
	}
	origin->rgp_faults = faults | RGP_FILE_WAS_READ;
}

int rgp_import_end(struct rgp_import *import, int result)
{
	result = result ?: add_device(import) ?: rgp_link_code(import);
	if (!result) {
		convert_times(import);
		note_faults(import);
	}
	vec_free(&import->loads);
	vec_free(&import->pipelines);
	return result;
}
