// SPDX-License-Identifier: MIT
#include "decode/gfx9/scan.h"

#ifdef VECTOR_TARGET
#include <immintrin.h>

#define LANES 16
#define EVEN_BITS UINT64_C(0x5555555555555555)

/* A bit for each word, taken for the start of a token. */
struct word_kinds {
	u64 issue, inst, time;
};

static VECTOR_TARGET __m256i load_words(const u8 *bytes, u32 word)
{
	return _mm256_loadu_si256((const __m256i *)(bytes + word * GFX9_WORD));
}

static VECTOR_TARGET __m256i bits_of(__m256i words, u64 mask)
{
	return _mm256_and_si256(words, _mm256_set1_epi16((short)mask));
}

static VECTOR_TARGET __m256i matches(__m256i words, u64 mask, u16 value)
{
	return _mm256_cmpeq_epi16(bits_of(words, mask), _mm256_set1_epi16((short)value));
}

static VECTOR_TARGET u64 match_bits(__m256i low, __m256i high, u64 mask, u16 value)
{
	__m256i packed = _mm256_packs_epi16(matches(low, mask, value), matches(high, mask, value));

	return (u32)_mm256_movemask_epi8(_mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0)));
}

static VECTOR_TARGET struct word_kinds classify(const u8 *bytes)
{
	struct word_kinds kinds = { 0 };

#pragma GCC unroll 2
	for (u32 word = 0; word < GFX9_BLOCK_WORDS; word += 2 * LANES) {
		__m256i low = load_words(bytes, word), high = load_words(bytes, word + LANES);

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

/* Fills each half of the vector with its last word. */
static VECTOR_TARGET __m256i last_of_halves(__m256i words)
{
	return _mm256_shuffle_epi8(words, _mm256_set1_epi16(15 << 8 | 14));
}

static VECTOR_TARGET __m256i running_sum(__m256i words)
{
	__m256i last;

	words = _mm256_add_epi16(words, _mm256_slli_si256(words, 1 * GFX9_WORD));
	words = _mm256_add_epi16(words, _mm256_slli_si256(words, 2 * GFX9_WORD));
	words = _mm256_add_epi16(words, _mm256_slli_si256(words, 4 * GFX9_WORD));
	last = last_of_halves(words);
	return _mm256_add_epi16(words, _mm256_inserti128_si256(_mm256_setzero_si256(),
							       _mm256_castsi256_si128(last), 1));
}

static VECTOR_TARGET void sum_cycles(const u8 *bytes, u64 starts, u16 *cycles)
{
	const __m256i lane_bits = _mm256_setr_epi16(0x1, 0x2, 0x4, 0x8, 0x10, 0x20, 0x40, 0x80,
						    0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000,
						    0x4000, INT16_MIN);
	__m256i before = _mm256_setzero_si256();

#pragma GCC unroll 4
	for (u32 word = 0; word < GFX9_BLOCK_WORDS; word += LANES, starts >>= LANES) {
		__m256i words = load_words(bytes, word);
		__m256i is_start = _mm256_cmpeq_epi16(bits_of(lane_bits, starts), lane_bits);
		__m256i field = _mm256_or_si256(bits_of(matches(words, GFX9_TYPE, GFX9_MISC),
							GFX9_MISC_DELTA),
						_mm256_set1_epi16(GFX9_DELTA));
		__m256i deltas = _mm256_and_si256(_mm256_and_si256(words, field), is_start);
		__m256i sums = running_sum(
			_mm256_srli_epi16(deltas, __builtin_ctzll(GFX9_DELTA / GFX9_STEP)));

		_mm256_storeu_si256((__m256i *)(cycles + word), _mm256_add_epi16(sums, before));
		before = _mm256_add_epi16(before,
					  _mm256_permute4x64_epi64(last_of_halves(sums),
								   _MM_SHUFFLE(3, 3, 3, 3)));
	}
}

VECTOR_TARGET void gfx9_scan(const u8 *bytes, struct gfx9_block *block)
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

#endif
