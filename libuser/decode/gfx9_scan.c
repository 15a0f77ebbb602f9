// SPDX-License-Identifier: MIT
#include "decode/gfx9_scan.h"

#ifdef __SSE2__
#include <emmintrin.h>

#define LANES 8
#define EVEN_BITS UINT64_C(0x5555555555555555)

/* A bit for each word, taken for the start of a token. */
struct word_kinds {
	u64 issue, inst, time;
};

static __m128i load_words(const u8 *bytes, u32 word)
{
	return _mm_loadu_si128((const __m128i *)(bytes + word * GFX9_WORD));
}

static __m128i bits_of(__m128i words, u64 mask)
{
	return _mm_and_si128(words, _mm_set1_epi16((short)mask));
}

static __m128i matches(__m128i words, u64 mask, u16 value)
{
	return _mm_cmpeq_epi16(bits_of(words, mask), _mm_set1_epi16((short)value));
}

static u64 match_bits(__m128i low, __m128i high, u64 mask, u16 value)
{
	return (u32)_mm_movemask_epi8(
		_mm_packs_epi16(matches(low, mask, value), matches(high, mask, value)));
}

static struct word_kinds classify(const u8 *bytes)
{
	struct word_kinds kinds = { 0 };

#pragma GCC unroll 4
	for (u32 word = 0; word < GFX9_BLOCK_WORDS; word += 2 * LANES) {
		__m128i low = load_words(bytes, word), high = load_words(bytes, word + LANES);

		kinds.issue |= match_bits(low, high, GFX9_TYPE, GFX9_ISSUE) << word;
		kinds.inst |= match_bits(low, high, GFX9_TYPE, GFX9_INST) << word;
		kinds.time |= match_bits(low, high, GFX9_TYPE | GFX9_MISC_KIND, GFX9_MISC) << word;
	}
	return kinds;
}

/*
 * An ISSUE's second word can look like anything, another ISSUE included. In a run of words that
 * look so, the first is one, and then every other. An addition's carry finds the runs that start
 * on an even word.
 */
static u64 second_words(u64 looks_like_issue)
{
	u64 run_starts = looks_like_issue & ~(looks_like_issue << 1);
	u64 even_runs = looks_like_issue & ~(looks_like_issue + (run_starts & EVEN_BITS));

	return ((even_runs & EVEN_BITS) | (looks_like_issue & ~even_runs & ~EVEN_BITS)) << 1;
}

static __m128i running_sum(__m128i values)
{
	values = _mm_add_epi16(values, _mm_slli_epi64(values, 16));
	values = _mm_add_epi16(values, _mm_slli_epi64(values, 32));
	return _mm_add_epi16(values, _mm_slli_si128(_mm_shufflelo_epi16(values, 0xff), 8));
}

static void sum_cycles(const u8 *bytes, u64 starts, u16 *cycles)
{
	const __m128i lane_bits = _mm_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128);
	__m128i before = _mm_setzero_si128();

#pragma GCC unroll 8
	for (u32 word = 0; word < GFX9_BLOCK_WORDS; word += LANES, starts >>= LANES) {
		__m128i words = load_words(bytes, word);
		__m128i is_start = _mm_cmpeq_epi16(bits_of(lane_bits, starts), lane_bits);
		__m128i field =
			_mm_or_si128(bits_of(matches(words, GFX9_TYPE, GFX9_MISC), GFX9_MISC_DELTA),
				     _mm_set1_epi16(GFX9_DELTA));
		__m128i deltas = _mm_and_si128(_mm_and_si128(words, field), is_start);
		__m128i sums = running_sum(
			_mm_srli_epi16(deltas, __builtin_ctzll(GFX9_DELTA / GFX9_STEP)));

		sums = _mm_add_epi16(sums, before);
		_mm_storeu_si128((__m128i *)(cycles + word), sums);
		before = _mm_shuffle_epi32(_mm_shufflehi_epi16(sums, 0xff), 0xff);
	}
}

void gfx9_scan(const u8 *bytes, struct gfx9_block *block)
{
	struct word_kinds kinds = classify(bytes);
	u64 starts = ~second_words(kinds.issue);
	u64 whole_issues = kinds.issue & ~BIT_ULL(GFX9_BLOCK_WORDS - 1);
	u64 others = starts & ~(whole_issues | kinds.inst | kinds.time);

	block->words = others ? (u32)__builtin_ctzll(others) : GFX9_BLOCK_WORDS;
	block->tokens = starts & ~kinds.time & ~others & (others - 1);
	block->issues = kinds.issue;
	if (block->words)
		sum_cycles(bytes, starts, block->cycles);
}

#else

void gfx9_scan(const u8 *bytes __maybe_unused, struct gfx9_block *block)
{
	*block = (struct gfx9_block){ 0 };
}

#endif
