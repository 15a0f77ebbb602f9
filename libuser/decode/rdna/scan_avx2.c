// SPDX-License-Identifier: MIT
/*
 * Walking tokens is slow because each length waits for two loads, and most tokens are fillers:
 * padding and execution reports, which only move the clock. So the lengths are worked out here for
 * every nibble at once, whether a token starts there or not, with the fillers that follow folded in.
 */
#include "decode/rdna/scan.h"

#ifdef VECTOR_TARGET
#include <immintrin.h>

#define VECTOR sizeof(__m256i)
#define LANE ((int)sizeof(__m128i))

#define HIGH_THEN_NEXT_LOW 0x21

_Static_assert(SKIP_TABLE_LAG == 3 * VECTOR, "a vector for each step from ones to strides");

/* A run of fillers is a byte: its nibbles in the low half and its cycles in the high half. */
#define RUN_NIBBLES 0x0f
#define EXEC_DELTA 0x30

static VECTOR_TARGET void store(u8 *to, __m256i value)
{
	_mm256_storeu_si256((__m256i *)to, value);
}

static VECTOR_TARGET __m256i mask(__m256i value, char bits)
{
	return _mm256_and_si256(value, _mm256_set1_epi8(bits));
}

static VECTOR_TARGET __m256i look_up(const u8 table[LANE], __m256i index)
{
	return _mm256_shuffle_epi8(
		_mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)table)), index);
}

/* The byte that starts at each of 32 nibbles. */
static VECTOR_TARGET __m256i bytes_at_nibbles(const u8 *bytes)
{
	__m256i even = _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)bytes));
	__m256i next = _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)(bytes + 1)));
	__m256i odd = _mm256_or_si256(_mm256_slli_epi16(mask(even, (char)0xf0), NIBBLE_BITS),
				      _mm256_slli_epi16(next, 3 * NIBBLE_BITS));

	return _mm256_or_si256(even, odd);
}

/* For each byte of @here, the one that lies @distance further on, which may be in @next. */
static VECTOR_TARGET __m256i gather_ahead(__m256i here, __m256i next, __m256i distance)
{
	const __m256i place = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
	/* A shuffle stays within its lane, and gives 0 for an index with its top bit set. */
	__m256i near = _mm256_add_epi8(_mm256_add_epi8(place, _mm256_set1_epi8(0x80 - LANE)),
				       distance);
	__m256i far = _mm256_xor_si256(near, _mm256_set1_epi8((char)0x80));
	__m256i next_lanes = _mm256_permute2x128_si256(here, next, HIGH_THEN_NEXT_LOW);

	return _mm256_or_si256(_mm256_shuffle_epi8(here, near),
			       _mm256_shuffle_epi8(next_lanes, far));
}

/* Joins each run to the one that starts where it ends. */
static VECTOR_TARGET __m256i double_runs(__m256i runs, __m256i next)
{
	return _mm256_add_epi8(runs, gather_ahead(runs, next, mask(runs, RUN_NIBBLES)));
}

VECTOR_TARGET void rdna_find_skip_table(struct rdna_skip_table *skip_table, const u8 *bytes,
					size_t size)
{
	/* By a token's first nibble, which for these is the same in every version. */
	static const u8 filler_nibbles[LANE] = { [0x0] = 1, [0xe] = 2, [0xf] = 2 };
	static const u8 filler_delta[LANE] = { [0xe] = EXEC_DELTA, [0xf] = EXEC_DELTA };
	static const u8 common_nibbles[LANE] = {
		[0x0] = 1,	      /* PAD */
		[0x8] = 2,	      /* TICK */
		[0xe] = 2, [0xf] = 2, /* ALU_EXEC, MEM_EXEC */
		[0x2] = 5, [0xa] = 5, /* INST */
		[0x3] = 3, [0xb] = 3, /* VALU */
		[0xd] = 3,	      /* IMMED */
		[0x4] = 6,	      /* READY */
	};
	__m256i ones = _mm256_setzero_si256(), twos = ones, fours = ones;

	/*
	 * Runs of up to one filler, two, then four: any longer and their cycles would not fit. Each
	 * needs the next vector of the one before, so it comes a turn later.
	 */
	for (size_t i = 0; i < 2 * size + SKIP_TABLE_LAG; i += VECTOR) {
		__m256i byte = bytes_at_nibbles(bytes + i / 2), first = mask(byte, RUN_NIBBLES);
		__m256i next_ones =
			_mm256_or_si256(look_up(filler_nibbles, first),
					_mm256_and_si256(look_up(filler_delta, first), byte));
		__m256i next_twos = double_runs(ones, next_ones);
		__m256i next_fours = double_runs(twos, next_twos);

		store(skip_table->spread + i, byte);
		if (i >= SKIP_TABLE_LAG) {
			size_t at = i - SKIP_TABLE_LAG;
			__m256i earlier =
				_mm256_loadu_si256((const void *)(skip_table->spread + at));
			__m256i length = look_up(common_nibbles, mask(earlier, RUN_NIBBLES));
			__m256i run = gather_ahead(fours, next_fours, length);

			store(skip_table->nibbles + at,
			      _mm256_add_epi8(length, mask(run, RUN_NIBBLES)));
			store(skip_table->cycles + at,
			      mask(_mm256_srli_epi16(run, NIBBLE_BITS), RUN_NIBBLES));
		}
		ones = next_ones;
		twos = next_twos;
		fours = next_fours;
	}
}
#endif
