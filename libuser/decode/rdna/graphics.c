// SPDX-License-Identifier: MIT
/*
 * How a START names its shader stage is not known. So on the graphics queue a traced wave gets a
 * list of the programs that it could be, and its tokens decide among them.
 */
#include "decode/rdna/backend.h"

/* SPI_SHADER_PGM_LO and _HI of each stage, as dword numbers. */
static const struct {
	u16 low, high;
} program_registers[STAGE_COUNT][RDNA_VERSION_COUNT] = {
	[STAGE_PIXEL] = { { 0x2c08, 0x2c09 }, { 0x2c08, 0x2c09 }, { 0x2c08, 0x2c09 } },
	[STAGE_GEOMETRY] = { { 0x2cc8, 0x2cc9 }, { 0x2cc8, 0x2cc9 }, { 0x2c89, 0x2c86 } },
	[STAGE_HULL] = { { 0x2d48, 0x2d49 }, { 0x2d48, 0x2d49 }, { 0x2d09, 0x2d06 } },
	[STAGE_VERTEX] = { { 0x2c48, 0x2c49 } },
};

/* Later versions keep other things in the high register's upper bits. */
#define PROGRAM_HIGH_ADDRESS GENMASK(7, 0)

static void write_low(struct program_address history[STAGE_HISTORY], u32 value)
{
	if (history->has_low && history->low != value)
		memmove(history + 1, history, (STAGE_HISTORY - 1) * sizeof(*history));
	history->low = value;
	history->has_low = true;
}

void rdna_graphics_write(struct rdna *rdna, u32 reg, u32 value)
{
	enum rdna_version version = rdna->scan.format.version;

	for (u32 stage = 0; reg && stage < STAGE_COUNT; stage++) {
		struct program_address *history = rdna->graphics.history[stage];

		if (reg == program_registers[stage][version].low) {
			write_low(history, value);
			rdna->graphics.seen = true;
		} else if (reg == program_registers[stage][version].high) {
			history->high = FIELD_GET(PROGRAM_HIGH_ADDRESS, value);
			history->has_high = true;
		}
	}
}

/* False if the program is one with no code. */
static bool add_candidate(struct rdna *rdna, struct rdna_track *track,
			  const struct program_address *program)
{
	u32 site = decoder_program_site(rdna->decoder, program);

	if (site == NO_SITE)
		return !program->has_low || !program->low;
	if (!find_first(known, track->candidates, track->candidate_count, *known == site))
		track->candidates[track->candidate_count++] = site;
	return true;
}

/* A current program with no code can never be ruled out, so then there are no candidates. */
void rdna_list_candidates(struct rdna *rdna, struct rdna_track *track,
			  const struct program_address *compute)
{
	bool decidable = add_candidate(rdna, track, compute) || !rdna->graphics.dispatching;

	for (u32 stage = 0; stage < STAGE_COUNT; stage++) {
		const struct program_address *history = rdna->graphics.history[stage];

		decidable &= add_candidate(rdna, track, history);
		for (u32 age = 1; age < STAGE_HISTORY; age++)
			add_candidate(rdna, track, &history[age]);
	}
	if (!decidable)
		track->candidate_count = 0;
}
