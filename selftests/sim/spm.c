// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Streaming performance counters. The ring is filled when the unit stops, with the samples that
 * its running time would have given. Each value is followed from its muxsel entry to the event in
 * its select register, and events have fixed ratios, so a hit rate is right only if all of that
 * was programmed and decoded rightly. Each instance has its own selects, and all count alike, so a
 * total is right only if every instance was reached. Instances are numbered as in AMD's PAL.
 */
#include <linux/math64.h>

#include "sim.h"

#define GRBM_INSTANCE GENMASK(7, 0)
#define GRBM_ARRAY GENMASK(15, 8)
#define GRBM_ALL_ARRAYS BIT(29)
#define GRBM_ALL_INSTANCES BIT(30)
#define INSTANCE_WGP GENMASK(4, 2)
#define INSTANCE_SECOND_SIDE BIT(5)
#define MUXSEL_ARRAY BIT(10)
#define SPM_PERFMON_STATE GENMASK(7, 4)
#define STATE_COUNTING 1
#define RLC_SPM_PERFMON_CNTL 0x37200
#define SAMPLE_INTERVAL GENMASK(31, 16)
#define RLC_SPM_RING_BASE_LO 0x37204
#define RLC_SPM_RING_BASE_HI 0x37208
#define RLC_SPM_RING_SIZE 0x3720c
#define GFX11_SEGMENT_SIZE 0x3721c
#define GFX10_SE_SEGMENT_SIZES 0x3727c
#define GFX10_GLOBAL_SEGMENT_SIZE 0x37280
#define SQ_EVENT GENMASK(8, 0)
#define EVEN_EVENT GENMASK(9, 0)
#define ODD_EVENT GENMASK(19, 10)

#define BLOCK_TCP 7
#define BLOCK_GL2C 8
#define BLOCK_GL1C 12
#define GL1C_PER_ARRAY 4
#define TCP_REQUEST 0x9
#define GL1C_REQUEST 0xe
#define GL1C_MISS 0x12
#define GL2C_REQUEST 0x3

#define LINE_BYTES 32
#define LINE_VALUES 16
#define MIN_INTERVAL 32
/* Activity goes up and down this many levels, and stays at each for as many samples. */
#define LEVELS 8

enum block {
	SQ,
	TCP,
	GL1C,
	GL2C
};

static const u32 first_select[SIM_SPM_BLOCKS] = {
	[SQ] = 0x36700, [TCP] = 0x36d00, [GL1C] = 0x36e80, [GL2C] = 0x36e00
};

#define GLOBAL_SEGMENT (-1)

struct segments {
	u32 total, global;
	u32 engine[SIM_MAX_ENGINES];
};

struct rate {
	u32 event, rate;
};

static u32 find_rate(const struct rate *rates, size_t count, u32 event)
{
	while (count--)
		if (rates[count].event == event)
			return rates[count].rate;
	return event ? 1 + event % 7 : 0;
}

static u32 cache_rate(const u32 *selects, u32 counter, struct rate requests, struct rate misses)
{
	const struct rate rates[] = { requests, misses };

	if (counter / 2 >= SIM_SPM_SELECTS)
		return 0;
	return find_rate(rates, ARRAY_SIZE(rates),
			 sim_field(counter % 2 ? ODD_EVENT : EVEN_EVENT, selects[counter / 2]));
}

static u32 sq_rate(const struct sim_spm_layout *layout, const u32 *selects, u32 counter)
{
	const struct rate rates[] = {
		{ layout->scalar_hit, 18 },	    { layout->scalar_hit + 1, 1 },
		{ layout->scalar_hit + 2, 1 },	    { layout->instruction_hit, 48 },
		{ layout->instruction_hit + 1, 1 }, { layout->instruction_hit + 2, 1 },
	};
	u32 select = counter / layout->sq_values_per_select;

	/* The remainder is the high half of a 32-bit counter. */
	if (counter % layout->sq_values_per_select || select >= SIM_SPM_SELECTS)
		return 0;
	return find_rate(rates, ARRAY_SIZE(rates), selects[select] & SQ_EVENT);
}

/* The multiplexer counts an array's WGPs straight through, but GRBM_GFX_INDEX by side. */
static u32 wgp_instance(const struct sim_chip *chip, u32 wgp)
{
	if (!chip->wgps_per_side || wgp < chip->wgps_per_side)
		return FIELD_PREP(INSTANCE_WGP, wgp);
	return INSTANCE_SECOND_SIDE | FIELD_PREP(INSTANCE_WGP, wgp - chip->wgps_per_side);
}

/* Hit rates: L0 75%, L1 60%, L2 90%, scalar 90%, instruction 96%. An absent instance gives 0. */
static u32 muxsel_rate(struct sim_gpu *gpu, u16 muxsel, int engine)
{
	const struct sim_chip *chip = gpu->chip;
	const struct sim_spm_layout *layout = chip->generation->spm;
	struct sim_spm_unit *spm = &gpu->hw->spm;
	u32 block = sim_field(layout->block_mask, muxsel);
	u32 counter = sim_field(layout->counter_mask, muxsel);
	u32 index = sim_field(layout->instance_mask, muxsel);
	u32 array = FIELD_GET(MUXSEL_ARRAY, muxsel), wgp;

	if (engine == GLOBAL_SEGMENT) {
		if (block != BLOCK_GL2C || index >= chip->l2_blocks)
			return 0;
		return cache_rate(spm->selects[GL2C][0][0][index], counter,
				  (struct rate){ GL2C_REQUEST, 20 },
				  (struct rate){ layout->l2_miss, 2 });
	}
	if (array >= chip->arrays)
		return 0;
	if (block == BLOCK_TCP && index < chip->cus_per_array)
		return cache_rate(
			spm->selects[TCP][engine][array][wgp_instance(chip, index / 2) + index % 2],
			counter, (struct rate){ TCP_REQUEST, 40 },
			(struct rate){ layout->l0_miss, 10 });
	if (block == BLOCK_GL1C && index < GL1C_PER_ARRAY)
		return cache_rate(spm->selects[GL1C][engine][array][index], counter,
				  (struct rate){ GL1C_REQUEST, 10 }, (struct rate){ GL1C_MISS, 4 });
	if (block != layout->sq_block)
		return 0;
	if (!layout->sq_wgp_mask)
		return sq_rate(layout, spm->selects[SQ][engine][0][0], counter);
	wgp = sim_field(layout->sq_wgp_mask, muxsel);
	if (muxsel & layout->instance_mask & ~layout->sq_wgp_mask || wgp >= chip->cus_per_array / 2)
		return 0;
	return sq_rate(layout, spm->selects[SQ][engine][array][wgp_instance(chip, wgp)], counter);
}

/* Returns whether the sizes add up. */
static bool read_segments(struct sim_gpu *gpu, struct segments *segments)
{
	bool equal = gpu->chip->generation->spm->equal_segments;
	u32 sizes = *sim_register(gpu, equal ? GFX11_SEGMENT_SIZE : GFX10_GLOBAL_SEGMENT_SIZE);
	u64 engine_sizes = *sim_register(gpu, GFX10_SE_SEGMENT_SIZES);
	u32 sum;

	segments->total = sim_field(equal ? GENMASK(15, 0) : GENMASK(7, 0), sizes);
	segments->global = sim_field(equal ? GENMASK(23, 16) : GENMASK(15, 8), sizes);
	sum = segments->global;
	for (u32 engine = 0; engine < gpu->chip->engine_count; engine++) {
		segments->engine[engine] = equal ? sizes >> 24 : engine_sizes >> 8 * engine & 0xff;
		sum += segments->engine[engine];
	}
	return segments->global && sum == segments->total;
}

static void fill_sample(struct sim_gpu *gpu, const struct segments *segments, u16 *values,
			u32 scale)
{
	struct sim_spm_unit *spm = &gpu->hw->spm;
	const u16 *muxsel = (u16 *)spm->global_muxsel;

	for (u32 i = 0; i < segments->global * LINE_VALUES; i++)
		*values++ = scale * muxsel_rate(gpu, muxsel[i], GLOBAL_SEGMENT);
	for (u32 engine = 0; engine < gpu->chip->engine_count; engine++) {
		bool fused = !(gpu->chip->engines & BIT(engine));

		muxsel = (u16 *)spm->engine_muxsel[engine];
		for (u32 i = 0; i < segments->engine[engine] * LINE_VALUES; i++)
			*values++ = fused ? 0 : scale * muxsel_rate(gpu, muxsel[i], engine);
	}
}

/* The ring follows a header of one line, and a sample may straddle its end. */
static void write_ring(const struct sim_target *ring, u64 position, void *sample, size_t size)
{
	u64 capacity = ring->size - LINE_BYTES;

	while (size) {
		u64 offset = position % capacity;
		size_t part = min_t(u64, size, capacity - offset);

		sim_target_write(ring, LINE_BYTES + offset, sample, part);
		position += part;
		sample += part;
		size -= part;
	}
}

static void write_samples(struct sim_gpu *gpu, const struct segments *segments, u32 interval,
			  u64 now)
{
	struct sim_spm_unit *spm = &gpu->hw->spm;
	u32 khz = gpu->chip->engine_khz;
	u64 first_clock = mul_u64_u32_div(spm->started, khz, NSEC_PER_MSEC);
	u64 count = mul_u64_u32_div(max(now, spm->started) - spm->started, khz, NSEC_PER_MSEC) /
		    interval;
	u64 capacity = spm->target.size - LINE_BYTES;
	size_t size = segments->total * LINE_BYTES;
	void *samples = kvmalloc_array(LEVELS, size, GFP_KERNEL);
	u32 wptr = count * size % capacity / gpu->chip->generation->spm_wptr_unit;

	if (!samples)
		return;
	for (u32 level = 0; level < LEVELS; level++)
		fill_sample(gpu, segments, samples + level * size,
			    (1 + interval / 1024) * (4 + level));

	/* Earlier samples would only be overwritten. */
	for (u64 n = count - min(count, capacity / size + 1); n < count; n++) {
		u32 step = n / LEVELS % (2 * LEVELS);
		u64 *sample = samples + min(step, 2 * LEVELS - 1 - step) * size;

		sample[0] = first_clock + (n + 1) * interval;
		write_ring(&spm->target, n * size, sample, size);
	}
	sim_target_write(&spm->target, 0, &wptr, sizeof(wptr));
	kvfree(samples);
}

static void stop(struct sim_gpu *gpu, u64 now)
{
	u32 interval = FIELD_GET(SAMPLE_INTERVAL, *sim_register(gpu, RLC_SPM_PERFMON_CNTL));
	struct sim_spm_unit *spm = &gpu->hw->spm;
	struct segments segments;

	spm->on = false;
	if (!read_segments(gpu, &segments) || interval < MIN_INTERVAL ||
	    spm->target.size <= LINE_BYTES || (spm->target.va | spm->target.size) % LINE_BYTES)
		sim_violation(gpu, SIM_VIOLATION_MISUSE, "bad SPM segments, interval or ring");
	else
		write_samples(gpu, &segments, interval, now);
}

static void start(struct sim_gpu *gpu, struct sim_job *job)
{
	u64 base = (u64)*sim_register(gpu, RLC_SPM_RING_BASE_HI) << 32 |
		   *sim_register(gpu, RLC_SPM_RING_BASE_LO);
	struct sim_spm_unit *spm = &gpu->hw->spm;

	if (!job) {
		sim_violation(gpu, SIM_VIOLATION_MISUSE, "SPM started by MMIO");
		return;
	}
	if (!job->reserved_vmid)
		sim_violation(gpu, SIM_VIOLATION_MEMORY, "SPM started without a reserved VMID");
	sim_target_aim(&spm->target, job, base, *sim_register(gpu, RLC_SPM_RING_SIZE));
	spm->on = true;
	spm->started = job->time;
}

static void write_engine_muxsel(const struct sim_access *access, u32 index, u32 value)
{
	for (int engine = 0; engine < SIM_MAX_ENGINES; engine++)
		if (access->engine == SIM_ALL_ENGINES || access->engine == engine)
			access->gpu->hw->spm.engine_muxsel[engine][index] = value;
}

static u32 next_muxsel(struct sim_gpu *gpu, u32 address_register)
{
	return (*sim_register(gpu, address_register))++ % SIM_MUXSEL_DWORDS;
}

static void write_select(const struct sim_access *access, enum block block, u32 select, u32 value)
{
	u32 bank = *sim_register(access->gpu, GRBM_GFX_INDEX);

	for (int engine = 0; engine < SIM_MAX_ENGINES; engine++) {
		if (access->engine != SIM_ALL_ENGINES && access->engine != engine)
			continue;
		for (u32 array = 0; array < SIM_ARRAYS; array++) {
			if (!(bank & GRBM_ALL_ARRAYS) && FIELD_GET(GRBM_ARRAY, bank) != array)
				continue;
			for (u32 i = 0; i < SIM_INSTANCES; i++)
				if (bank & GRBM_ALL_INSTANCES ||
				    FIELD_GET(GRBM_INSTANCE, bank) == i)
					access->gpu->hw->spm
						.selects[block][engine][array][i][select] = value;
		}
	}
}

void sim_spm_write(const struct sim_access *access, u32 address, u32 value)
{
	struct sim_gpu *gpu = access->gpu;
	const struct sim_spm_layout *layout = gpu->chip->generation->spm;
	struct sim_spm_unit *spm = &gpu->hw->spm;
	bool counting = FIELD_GET(SPM_PERFMON_STATE, value) == STATE_COUNTING;

	for (enum block block = 0; block < SIM_SPM_BLOCKS; block++)
		if (address - first_select[block] < SIM_SPM_SELECTS * 4)
			write_select(access, block, (address - first_select[block]) / 4, value);
	if (address == layout->global_data)
		spm->global_muxsel[next_muxsel(gpu, layout->global_address)] = value;
	else if (address == layout->engine_data)
		write_engine_muxsel(access, next_muxsel(gpu, layout->engine_address), value);
	else if (address == CP_PERFMON_CNTL && counting && !spm->on)
		start(gpu, access->job);
	else if (address == CP_PERFMON_CNTL && !counting && spm->on)
		stop(gpu, access->job ? access->job->time : ktime_get_ns());
}
