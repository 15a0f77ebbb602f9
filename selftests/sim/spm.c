// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Streaming performance counters. The ring is filled when the unit stops, with the samples that
 * its running time would have given. Each value is followed from its muxsel entry to the event in
 * its select register, and events have fixed ratios, so a hit rate is right only if all of that
 * was programmed and decoded rightly. Selects are not banked: every instance counts alike.
 */
#include <linux/math64.h>

#include "sim.h"

#define CP_PERFMON_CNTL 0x36020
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
#define SQ_SELECT 0x36700
#define TCP_SELECT 0x36d00
#define GL2C_SELECT 0x36e00
#define GL1C_SELECT 0x36e80
#define SQ_EVENT GENMASK(8, 0)
#define EVEN_EVENT GENMASK(9, 0)
#define ODD_EVENT GENMASK(19, 10)

#define BLOCK_TCP 7
#define BLOCK_GL2C 8
#define BLOCK_GL1C 12
#define TCP_REQUEST 0x9
#define GL1C_REQUEST 0xe
#define GL1C_MISS 0x12
#define GL2C_REQUEST 0x3

#define LINE_BYTES 32
#define LINE_VALUES 16
#define MIN_INTERVAL 32
/* Activity goes up and down this many levels, and stays at each for as many samples. */
#define LEVELS 8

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

static u32 cache_rate(struct sim_gpu *gpu, u32 selects, u32 counter, struct rate requests,
		      struct rate misses)
{
	u32 select = *sim_register(gpu, selects + counter / 2 * 4);
	const struct rate rates[] = { requests, misses };

	return find_rate(rates, ARRAY_SIZE(rates),
			 sim_field(counter % 2 ? ODD_EVENT : EVEN_EVENT, select));
}

static u32 sq_rate(struct sim_gpu *gpu, u32 counter)
{
	const struct sim_spm_layout *layout = gpu->chip->generation->spm;
	u32 select = *sim_register(gpu, SQ_SELECT + counter / layout->sq_values_per_select * 4);
	const struct rate rates[] = {
		{ layout->scalar_hit, 18 },	    { layout->scalar_hit + 1, 1 },
		{ layout->scalar_hit + 2, 1 },	    { layout->instruction_hit, 48 },
		{ layout->instruction_hit + 1, 1 }, { layout->instruction_hit + 2, 1 },
	};

	/* The high half of a 32-bit counter. */
	if (counter % layout->sq_values_per_select)
		return 0;
	return find_rate(rates, ARRAY_SIZE(rates), select & SQ_EVENT);
}

/* Hit rates: L0 75%, L1 60%, L2 90%, scalar 90%, instruction 96%. */
static u32 muxsel_rate(struct sim_gpu *gpu, u16 muxsel, bool global)
{
	const struct sim_spm_layout *layout = gpu->chip->generation->spm;
	u32 block = sim_field(layout->block_mask, muxsel);
	u32 counter = sim_field(layout->counter_mask, muxsel);

	if (global && block == BLOCK_GL2C)
		return cache_rate(gpu, GL2C_SELECT, counter, (struct rate){ GL2C_REQUEST, 20 },
				  (struct rate){ layout->l2_miss, 2 });
	if (!global && block == BLOCK_TCP)
		return cache_rate(gpu, TCP_SELECT, counter, (struct rate){ TCP_REQUEST, 40 },
				  (struct rate){ layout->l0_miss, 10 });
	if (!global && block == BLOCK_GL1C)
		return cache_rate(gpu, GL1C_SELECT, counter, (struct rate){ GL1C_REQUEST, 10 },
				  (struct rate){ GL1C_MISS, 4 });
	return !global && block == layout->sq_block ? sq_rate(gpu, counter) : 0;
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
		*values++ = scale * muxsel_rate(gpu, muxsel[i], true);
	for (u32 engine = 0; engine < gpu->chip->engine_count; engine++) {
		bool fused = !(gpu->chip->engines & BIT(engine));

		muxsel = (u16 *)spm->engine_muxsel[engine];
		for (u32 i = 0; i < segments->engine[engine] * LINE_VALUES; i++)
			*values++ = fused ? 0 : scale * muxsel_rate(gpu, muxsel[i], false);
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

void sim_spm_write(const struct sim_access *access, u32 address, u32 value)
{
	struct sim_gpu *gpu = access->gpu;
	const struct sim_spm_layout *layout = gpu->chip->generation->spm;
	struct sim_spm_unit *spm = &gpu->hw->spm;
	bool counting = FIELD_GET(SPM_PERFMON_STATE, value) == STATE_COUNTING;

	if (address == layout->global_data)
		spm->global_muxsel[next_muxsel(gpu, layout->global_address)] = value;
	else if (address == layout->engine_data)
		write_engine_muxsel(access, next_muxsel(gpu, layout->engine_address), value);
	else if (address == CP_PERFMON_CNTL && counting && !spm->on)
		start(gpu, access->job);
	else if (address == CP_PERFMON_CNTL && !counting && spm->on)
		stop(gpu, access->job ? access->job->time : ktime_get_ns());
}
