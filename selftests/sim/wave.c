// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a read of a wave slot gives, faults of real hardware included. */
#include <linux/jhash.h>

#include "sim.h"

#define WAVE_VALID BIT(16)
#define NO_ANSWER 0xbebebeef
#define SIMDS 4
/* A wave ends during the read this many times more seldom than a word is unreadable. */
#define ENDINGS_RARER_BY 5

#define INSTANCE_SIMD GENMASK(1, 0)
#define INSTANCE_PLACE GENMASK(4, 2)
#define INSTANCE_SIDE GENMASK(7, 5)

#define GFX9_ID_SLOT GENMASK(3, 0)
#define GFX9_ID_SIMD GENMASK(5, 4)
#define GFX9_ID_CU GENMASK(11, 8)
#define GFX9_ID_SH BIT(12)
#define GFX9_ID_SE GENMASK(15, 13)
#define GFX9_ID_VMID GENMASK(23, 20)
#define ID1_SLOT GENMASK(4, 0)
#define ID1_SIMD GENMASK(9, 8)
#define ID1_WGP GENMASK(13, 10)
#define ID1_SA BIT(16)
#define ID1_SE GENMASK(20, 18)
#define ID2_VMID GENMASK(27, 24)

enum {
	FORMAT,
	STATUS,
	PC_LO,
	PC_HI,
	EXEC_LO,
	EXEC_HI,
	HW_ID,
	HW_ID2,
	WORDS
};

static bool wgp_exists(const struct sim_chip *chip, u32 instance)
{
	u32 wgps = chip->cus_per_array / 2, first_side = chip->wgps_per_side ?: wgps;
	u32 side = FIELD_GET(INSTANCE_SIDE, instance), place = FIELD_GET(INSTANCE_PLACE, instance);

	return side ? side == 1 && first_side + place < wgps : place < first_side;
}

static bool slot_exists(const struct sim_gpu *gpu, const struct sim_slot *where)
{
	const struct sim_chip *chip = gpu->chip;

	if (where->engine >= chip->engine_count || !(chip->engines & BIT(where->engine)) ||
	    where->array >= chip->arrays || where->simd >= SIMDS ||
	    where->slot >= chip->generation->wave_slots)
		return false;
	if (chip->generation->has_wgps)
		return wgp_exists(chip, where->instance);
	return where->instance < chip->cus_per_array &&
	       sim_cu_mask(gpu, where->xcc, where->engine) & BIT(where->instance);
}

static void describe(const struct sim_gpu *gpu, const struct sim_wave *wave, u32 *record)
{
	const struct sim_slot *where = &wave->where;

	record[STATUS] = WAVE_VALID;
	record[PC_LO] = lower_32_bits(wave->pc);
	record[PC_HI] = upper_32_bits(wave->pc & SIM_VA_MASK);
	record[EXEC_LO] = U32_MAX;
	if (gpu->chip->generation->has_wgps) {
		record[HW_ID] = FIELD_PREP(ID1_SLOT, where->slot) |
				FIELD_PREP(ID1_SIMD, FIELD_GET(INSTANCE_SIMD, where->instance)) |
				FIELD_PREP(ID1_WGP, where->instance / SIMDS) |
				FIELD_PREP(ID1_SA, where->array) |
				FIELD_PREP(ID1_SE, where->engine);
		record[HW_ID2] = FIELD_PREP(ID2_VMID, wave->vmid);
	} else {
		record[EXEC_HI] = U32_MAX;
		record[HW_ID] = FIELD_PREP(GFX9_ID_SLOT, where->slot) |
				FIELD_PREP(GFX9_ID_SIMD, where->simd) |
				FIELD_PREP(GFX9_ID_CU, where->instance) |
				FIELD_PREP(GFX9_ID_SH, where->array) |
				FIELD_PREP(GFX9_ID_SE, where->engine) |
				FIELD_PREP(GFX9_ID_VMID, wave->vmid);
	}
}

/* The same sequence on every run. */
static u32 roll(struct sim_gpu *gpu, u32 sides)
{
	return jhash_1word(gpu->garbage_turn++, 0) % sides;
}

/*
 * As seen on a gfx1013: the words of a running wave fail one at a time, and some records turn to
 * zeros part of the way through. Returns whether the wave's PC or owner was lost.
 */
static bool spoil(struct sim_gpu *gpu, u32 *record)
{
	u32 percent = gpu->faults[SIM_FAULT_GARBAGE].value, zeros_from = WORDS;
	u32 last = gpu->chip->generation->has_wgps ? HW_ID2 : HW_ID;
	bool lost = false;

	if (roll(gpu, 100 * ENDINGS_RARER_BY) < percent)
		zeros_from = PC_LO + roll(gpu, last - STATUS);
	for (u32 word = STATUS; word <= last; word++) {
		if (word >= zeros_from)
			record[word] = 0;
		else if (roll(gpu, 100) < percent)
			record[word] = NO_ANSWER;
		else
			continue;
		lost |= word != EXEC_LO && word != EXEC_HI;
	}
	return lost;
}

static bool is_second_try(const struct sim_gpu *gpu, const struct sim_slot *where)
{
	return gpu->misread.vmid && !memcmp(&gpu->misread.where, where, sizeof(*where));
}

/* A slot holds a new wave at each read, except straight after a read that was spoilt. */
static void read_slot(struct sim_gpu *gpu, const struct sim_slot *where, u32 *record)
{
	bool same_wave = is_second_try(gpu, where);
	struct sim_wave wave = gpu->misread;

	gpu->misread.vmid = 0;
	if (!same_wave) {
		wave.where = *where;
		if (!sim_wave_pick(gpu, &wave.vmid, &wave.pc))
			return;
	}
	describe(gpu, &wave, record);
	if (spoil(gpu, record))
		gpu->misread = wave;
}

static void check_conditions(struct sim_gpu *gpu, const struct sim_slot *where)
{
	sim_need_power(gpu, "a wave");
	/* umr's manual warns of this. A stable pstate ends power gating; a veto does not. */
	if (gpu->chip->is_apu && !gpu->xcc_count && !gpu->state.pstate)
		sim_violation(gpu, SIM_VIOLATION_MISUSE, "a wave was read under power gating");
	if (gpu->chip->generation->has_wgps && where->simd)
		sim_violation(gpu, SIM_VIOLATION_MISUSE,
			      "amdgpu warns of a SIMD field that is not 0");
	if (where->xcc >= (gpu->xcc_count ?: 1))
		sim_violation(gpu, SIM_VIOLATION_MISUSE, "amdgpu does not check XCC %u",
			      where->xcc);
}

void sim_wave_read(struct sim_gpu *gpu, const struct sim_slot *where, u32 record[SIM_WAVE_DWORDS])
{
	u32 junk;

	check_conditions(gpu, where);
	gpu->state.wave_reads += !is_second_try(gpu, where);
	if (sim_is_unreachable(gpu, &junk))
		memset32(record, junk, SIM_WAVE_DWORDS);
	else if (!slot_exists(gpu, where))
		memset32(record, NO_ANSWER, SIM_WAVE_DWORDS);
	else
		read_slot(gpu, where, record);
	record[FORMAT] = gpu->chip->generation->wave_format;
}
