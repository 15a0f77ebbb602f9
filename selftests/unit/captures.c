// SPDX-License-Identifier: MIT
#include "unit/captures.h"

#include <stdio.h>

#include "capture/counter.h"
#include "format/input.h"
#include "traces/assembler.h"
#include "unit/memory_input.h"

#define SAMPLES 3

static const char trace_text[] = "target gfx1100\n"
				 "code {\n"
				 "first:\n"
				 "	v_mov_b32 v0, 0\n"
				 "	s_endpgm\n"
				 "}\n"
				 "code {\n"
				 "second:\n"
				 "	s_endpgm\n"
				 "}\n"
				 "stream d7_se0\n"
				 "user_data 0 0 1\n"
				 "@10 dispatch first\n"
				 "@100 start slot=3\n"
				 "+10 valu slot=3\n"
				 "+10 end slot=3\n"
				 "stream d7_se1\n"
				 "user_data 0 0 1\n"
				 "@10 dispatch second\n"
				 "@100 start slot=1\n"
				 "+10 end slot=1\n";

#define add(list, ...) (*vec_push(&capture->list) = (typeof(*capture->list.items)){ __VA_ARGS__ })

static void add_recording(struct capture *capture)
{
	struct origin *origin = capture->origins.items;
	struct device *device = capture->devices.items;
	struct window *window = capture->windows.items;
	const struct trace_status status = { 1, 2, 3, 4, 5 };

	*origin = (struct origin){ "here",
				   "recording",
				   "./app --fast",
				   1700000000,
				   API_VULKAN,
				   1,
				   3,
				   0x50001,
				   { "Vendor", "Brand", 3000, 16, 8, 65536, 10000000 },
				   { 0 },
				   0 };
	*device = (struct device){ device->target,
				   false,
				   false,
				   false,
				   true,
				   "Card",
				   "node1",
				   "0000:03:00.0",
				   0x744c,
				   0xc8,
				   2,
				   2,
				   8,
				   { { 0xff, 0xfc }, { 0x3f, 0xff } },
				   8,
				   100000000,
				   2400000000,
				   1250000000,
				   GIB(24),
				   9,
				   384,
				   KIB(32),
				   KIB(16),
				   KIB(31),
				   KIB(256),
				   MIB(6),
				   24,
				   MIB(96) };
	*window = (struct window){ 0,
				   0,
				   0,
				   7,
				   1000,
				   9000,
				   100,
				   900,
				   1200,
				   120,
				   2300000000,
				   1200000000,
				   .clocks_forced = true };
	capture->processes.items[0] = (struct process){ 0, 4321, "app" };
	capture->loads.items[1].time = 500;
	capture->loads.items[1].base_top = 0xffff;
	capture->streams.items[1].verdict = VERDICT_COMPLETE;
	capture->streams.items[1].status = status;
	capture->streams.items[1].buffer_size = MIB(32);
	capture->streams.items[1].detail_cu = 0;
	add(pasid_owners, 0, 32769, 0, 700);
	add(snapshots, 0, 1, 5000, status);
}

static void add_driver_records(struct capture *capture)
{
	for (u32 i = 0; i < capture->objects.count; i++) {
		struct hash hash = { 0x1111 + i, 0x2222 };

		capture->objects.items[i].driver_hash = hash;
		add(pipelines, 0, i, 0x3333 + i, hash, i ? "blur" : "sharpen");
	}
	add(queues, 0, 0xaaa, 0xccc, QUEUE_GRAPHICS, 1);
	add(queues, 0, 0xbbb, 0xccc, QUEUE_COMPUTE, 2);
	add(queue_events, 1, QUEUE_SUBMIT, 5, 2, 9, 0xddd, 2000, 210, 260);
	add(queue_events, 0, QUEUE_PRESENT, 0, 0, 9, 0, 3000, 310, 0);
}

static struct source keep(struct capture *capture, struct buffer *bytes)
{
	return source_from_memory("memory", pool_adopt(&capture->pool, bytes->bytes), bytes->size);
}

/* In sample n the L2 cache has 100000 * (n + 1) requests and 25000 misses. */
static void add_counters(struct capture *capture)
{
	static const struct counter_series series[] = {
		{ BLOCK_GL2C, 0, 0x03, 4, 24, 26, 4 },
		{ BLOCK_GL2C, 1, 0x2b, 2, 36, 38, 2 },
	};
	struct buffer bytes = { 0 };

	for (u32 i = 0; i < SAMPLES; i++)
		buffer_u64(&bytes, 4096 * (i + UINT64_C(1)));
	for (u32 i = 0; i < SAMPLES; i++)
		buffer_u32(&bytes, 100000 * (i + 1));
	for (u32 i = 0; i < SAMPLES; i++)
		buffer_u16(&bytes, 25000);
	add(counter_sets, 0, 4096, keep(capture, &bytes), false, 0, SAMPLES, 0, 8, series, 2);
}

/* Row r of sample n holds 10 * r + n + 0.5. */
static void add_derived(struct capture *capture)
{
	static const u32 children[] = { 0 };
	static const struct derived_item items[] = {
		{ "Memory", "", 0, children, 1 },
		{ "Fetch size", "What was read", UNIT_BYTES, children, 1 },
		{ "Reads", "", UNIT_ITEMS, NULL, 0 },
	};
	struct buffer bytes = { 0 };

	for (u32 i = 0; i < SAMPLES; i++)
		buffer_u64(&bytes, 512 * (i + UINT64_C(1)));
	for (u32 row = 0; row < 2; row++) {
		for (u32 i = 0; i < SAMPLES; i++)
			buffer_add(&bytes, &(double){ 10 * row + i + 0.5 }, sizeof(double));
	}
	add(derived_sets, 0, 512, SAMPLES, keep(capture, &bytes), 0, SAMPLES * sizeof(u64),
	    { &items[0], &items[1], &items[2] }, { 1, 1, 1 });
}

void build_capture(struct capture *capture)
{
	static const u8 samples[2 * SAMPLE_RECORD_SIZE] = { 0, 0x10 };
	static const char *folder;
	struct diag diag = { 0 };

	if (!folder) {
		folder = scratch_path("built");
		assert_ok(assemble_trace("built.trace", trace_text, NULL, folder, &diag), &diag);
	}
	*capture = (struct capture){ 0 };
	assert_ok(capture_read(capture, folder, &(struct input_hints){ 0 }, &diag), &diag);
	add_recording(capture);
	add_driver_records(capture);
	add_counters(capture);
	add_derived(capture);
	add(sample_sets, 0, 0, 0, SAMPLES_HOST_TRAP,
	    source_from_memory("memory", samples, sizeof(samples)), 1000, 9000, 50, 40, 5, 3);
}

int read_bytes(struct capture *capture, const void *bytes, size_t size, struct heard *heard)
{
	struct source source = source_from_memory("input", bytes, size);

	*capture = (struct capture){ 0 };
	heard_init(heard);
	return read_memory(capture, &source, &heard->diag);
}

static u64 digest(const struct source *source)
{
	struct diag diag = { 0 };
	struct hash hash;

	return source_hash(source, &hash, &diag) ? 0 : hash.low;
}

static void print_line(struct buffer *text, const char *kind, const char *names, const u64 *numbers,
		       size_t count)
{
	buffer_printf(text, "%s %s", kind, names);
	for (size_t i = 0; i < count; i++)
		buffer_printf(text, " %" PRIx64, numbers[i]);
	buffer_printf(text, "\n");
}

#define line(kind, names, ...) \
	print_line(text, kind, names, (u64[]){ __VA_ARGS__ }, ARRAY_SIZE(((u64[]){ __VA_ARGS__ })))
#define STATUS(s) (s).control, (s).status, (s).status2, (s).write_pointer, (s).counter

static void describe_machines(struct buffer *text, const struct capture *capture)
{
	vec_for_each(o, &capture->origins) {
		buffer_printf(text, "origin %s %s %s %s ", o->path, o->format, o->command,
			      o->host.cpu_vendor);
		line("host", o->host.cpu_brand, o->date, o->api, o->api_major, o->api_minor,
		     o->marker_version, o->host.cpu_mhz, o->host.cpu_threads, o->host.cpu_cores,
		     o->host.memory_mib, o->host.tick_hz);
	}
	vec_for_each(d, &capture->devices) {
		buffer_printf(text, "device %s %s ", d->host, d->pci_address);
		line(d->target->name, d->name, d->target_is_guess, d->facts_are_typical,
		     d->integrated, d->pci_id, d->pci_revision, d->engines, d->arrays_per_engine,
		     d->cus_per_array, hash_bytes(d->cu_mask, sizeof(d->cu_mask)).low,
		     d->hardware_contexts, d->timestamp_hz, d->max_shader_hz, d->max_memory_hz,
		     d->vram_bytes, d->vram_type, d->vram_bus_bits, d->vector_cache_bytes,
		     d->scalar_cache_bytes, d->instruction_cache_bytes, d->gl1_cache_bytes,
		     d->l2_cache_bytes, d->l2_channels, d->mall_bytes);
	}
	vec_for_each(p, &capture->processes)
		line("process", p->command, p->origin, p->pid);
	vec_for_each(p, &capture->pasid_owners)
		line("pasid", "", p->device, p->pasid, p->process, p->time);
}

static void describe_code(struct buffer *text, const struct capture *capture)
{
	const struct code_object *objects = capture->objects.items;

	vec_for_each(o, &capture->objects)
		line("object", o->name, o->origin, o->process, o->number, o->driver_hash.low,
		     o->driver_hash.high, digest(&o->source));
	vec_for_each(l, &capture->loads)
		line("load", "", l->process, objects[l->object].number, l->unload, l->base_top,
		     l->base, l->time);
	vec_for_each(p, &capture->pipelines)
		line("pipeline", p->name, p->process,
		     p->object == NO_INDEX ? 0 : objects[p->object].number, p->api_hash,
		     p->driver_hash.low, p->driver_hash.high);
}

static void describe_windows(struct buffer *text, const struct capture *capture)
{
	vec_for_each(w, &capture->windows)
		line("window", "", w->origin, w->device, w->process, w->number, w->begin_time,
		     w->end_time, w->begin_timestamp, w->end_timestamp, w->calibration_time,
		     w->calibration_timestamp, w->shader_hz, w->memory_hz, w->clocks_forced);
	vec_for_each(s, &capture->streams)
		line("stream", s->name, s->window, s->engine, s->detail_cu, s->verdict,
		     STATUS(s->status), s->buffer_size, digest(&s->source));
	vec_for_each(s, &capture->snapshots)
		line("snapshot", "", s->window, s->engine, s->time, STATUS(s->status));
	vec_for_each(s, &capture->sample_sets)
		line("samples", "", s->origin, s->device, s->process, s->format, s->begin_time,
		     s->end_time, s->probes, s->empty, s->rejected, s->dropped, digest(&s->source));
	vec_for_each(q, &capture->queues)
		line("queue", "", q->window, q->id, q->context, q->type, q->engine);
	vec_for_each(e, &capture->queue_events)
		line("event", "", capture->queues.items[e->queue].id, e->kind, e->command_buffer,
		     e->submit_index, e->frame, e->api_id, e->time, e->begin_timestamp,
		     e->end_timestamp);
}

static void describe_counters(struct buffer *text, const struct capture *capture)
{
	vec_for_each(s, &capture->counter_sets) {
		line("counters", "", s->window, s->interval, s->is_ring, s->ring_size,
		     s->sample_count, s->timestamp_offset, s->timestamp_stride, digest(&s->source));
		for (const struct counter_series *c = s->series; c < s->series + s->series_count;
		     c++)
			line("series", "", c->block, c->instance, c->event, c->width, c->offset,
			     c->high_offset, c->stride);
	}
	vec_for_each(s, &capture->derived_sets) {
		line("derived", "", s->window, s->interval, s->sample_count, s->timestamp_offset,
		     s->value_offset, digest(&s->source));
		for (u32 level = 0; level < DERIVED_LEVEL_COUNT; level++) {
			for (u32 i = 0; i < s->counts[level]; i++) {
				const struct derived_item *item = &s->items[level][i];

				buffer_printf(text, "item ");
				line(item->name, item->description, level, item->unit,
				     item->child_count, item->child_count ? item->children[0] : 0);
			}
		}
	}
}

char *describe_capture(const struct capture *capture)
{
	struct buffer text = { 0 };

	buffer_printf(&text, "\n");
	describe_machines(&text, capture);
	describe_code(&text, capture);
	describe_windows(&text, capture);
	describe_counters(&text, capture);
	return (char *)text.bytes;
}
