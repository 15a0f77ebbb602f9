// SPDX-License-Identifier: MIT
#include "unit/support.h"

#include <stdio.h>

#include "record/system.h"
#include "unit/record/radv_files.h"

#define RADV_SPM_INTERVAL 4096

const struct radv_run radv_runs[RADV_RUN_COUNT] = {
	{ ".", "vega10", 26 },		 { ".", "navi21", 26 },
	{ ".", "navi31", 26 },		 { ".", "gfx1201", 26 },
	{ "more-chips", "navi10", 26 },	 { "more-chips", "strix1", 26 },
	{ "mesa-25.0.7", "vega10", 25 }, { "mesa-25.0.7", "navi21", 25 },
	{ "mesa-25.0.7", "navi31", 25 }, { "mesa-22.3.6", "vega10", 22 },
	{ "mesa-22.3.6", "navi21", 22 },
};

const char *radv_text(const struct radv_run *run, const char *ending)
{
	return (const char *)read_file(
		reference_path("mesa/%s/%s.%s", run->folder, run->chip, ending), NULL);
}

static const char *after(const char *text, const char *key)
{
	const char *value = text_field(text, key);

	if (!value)
		fail_msg("no line starts with '%s'", key);
	return value ?: "";
}

static u32 fact(const char *text, const char *key)
{
	return (u32)strtoul(after(text, key), NULL, 10);
}

/* Every release was given the same answers, which lie beside the newest one's files. */
static void load_device(struct device *device, const struct radv_run *run)
{
	struct radv_run newest = { run->release == 26 ? run->folder : ".", run->chip, 26 };
	const char *text = radv_text(&newest, "device.txt");
	union chip_info info = { .base = {
					 .num_shader_engines = fact(text, "num_shader_engines ="),
					 .num_shader_arrays_per_engine =
						 fact(text, "num_shader_arrays_per_engine ="),
					 .gpu_counter_freq = fact(text, "gpu_counter_freq ="),
					 .max_engine_clock = fact(text, "max_engine_clock ="),
					 .num_tcc_blocks = fact(text, "num_tcc_blocks ="),
				 } };
	struct diag diag = {};
	char key[32], *at;

	for (u32 row = 0; row < ARRAY_SIZE(info.base.cu_bitmap); row++) {
		snprintf(key, sizeof(key), "cu_bitmap[%u] =", row);
		at = (char *)after(text, key);
		for (u32 column = 0; column < ARRAY_SIZE(info.base.cu_bitmap[row]); column++)
			info.base.cu_bitmap[row][column] = (u32)strtoul(at, &at, 16);
	}
	assert_ok(chip_describe(device, fact(text, "ip_discovery_version ="), &info, &diag), &diag);
	assert_int_equal(device_cu_count(device), fact(text, "num_cu ="));
}

static void run_theirs(struct steps *steps, const char *text)
{
	char *at = strchr(after(text, "[raw ib=0"), '\n'), *next;
	struct buffer packets = {};

	for (u32 word; word = (u32)strtoul(at, &next, 16), next != at; at = next)
		buffer_u32(&packets, word);
	pm4_run(&packets, steps);
	buffer_free(&packets);
}

/* From a remark such as "# SPM ring: va 0x1000 size 0x100". */
static void find_buffer(const char *text, const char *key, u64 *address, u64 *size)
{
	char *rest;

	/* The files have 48 bits of an address, and libdrm gives it with its sign extended. */
	*address = (u64)((s64)(strtoull(after(text, key), &rest, 16) << 16) >> 16);
	*size = strtoull(rest + strlen(" size "), NULL, 16);
}

static void plan_like_radv(struct radv_pair *pair, const char *start)
{
	struct trace_options options = { .sqtt = true,
					 .spm = text_field(start, "# SPM ring: va"),
					 .detail_engines = UINT32_MAX,
					 .spm_interval = RADV_SPM_INTERVAL };
	struct tracer *tracer = &pair->tracer;
	struct diag diag = {};
	char key[32];

	assert_ok(tracer_plan(tracer, &pair->device, &options, &diag), &diag);
	for_each_engine(engine, tracer->sqtt.engine_mask) {
		snprintf(key, sizeof(key), "#   SE%u data: va", engine);
		find_buffer(start, key, &tracer->sqtt.engines[engine].address,
			    &tracer->sqtt.buffer_size);
	}
	if (options.spm)
		find_buffer(start, "# SPM ring: va", &tracer->spm.address, &tracer->spm.ring_size);
}

static void run_ours(struct radv_pair *pair, struct steps *steps,
		     void (*emit)(struct pm4 *pm4, const struct program *program))
{
	struct pm4 pm4 = { .generation = pair->device.target->generation, .queue = pair->queue };

	emit(&pm4, &(struct program){ .sqtt = &pair->tracer.sqtt,
				      .spm = pair->tracer.options.spm ? &pair->tracer.spm : NULL,
				      .settle_packets = 1 });
	assert_int_equal(pm4.packets.size % PM4_ALIGNMENT, 0);
	pm4_run(&pm4.packets, steps);
	buffer_free(&pm4.packets);
}

void radv_pair_load(struct radv_pair *pair, const struct radv_run *run, enum queue_type queue)
{
	bool graphics = queue == QUEUE_GRAPHICS;
	const char *start = radv_text(run, graphics ? "gfx.start.txt" : "compute.start.txt");

	*pair = (struct radv_pair){ .run = run, .queue = queue };
	load_device(&pair->device, run);
	run_theirs(&pair->theirs[0], start);
	run_theirs(&pair->theirs[1],
		   radv_text(run, graphics ? "gfx.stop.txt" : "compute.stop.txt"));
	plan_like_radv(pair, start);
	run_ours(pair, &pair->ours[0], program_emit_start);
	run_ours(pair, &pair->ours[1], program_emit_stop);
}

void radv_pair_free(struct radv_pair *pair)
{
	for (size_t i = 0; i < ARRAY_SIZE(pair->ours); i++) {
		vec_free(&pair->theirs[i].list);
		vec_free(&pair->ours[i].list);
	}
	spm_plan_free(&pair->tracer.spm);
}
