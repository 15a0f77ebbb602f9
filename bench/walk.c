// SPDX-License-Identifier: MIT
/* The bare walk: from each token to the next by its length, and nothing else. */
#include <math.h>

#include "bench.h"
#include "decode/gfx9/token.h"
#include "decode/rdna/format.h"

#define BYTE_VALUES 256

/* In both formats the low byte of a token gives its length. */
static void find_lengths(const struct workload *workload, u8 nibbles[BYTE_VALUES])
{
	bool is_rdna = target_is_rdna(stream_device(&workload->capture, workload->stream)->target);
	struct rdna_format format;

	rdna_format_reset(&format);
	if (is_rdna)
		rdna_format_load(&format, get_le64(workload->file));
	for (u32 low = 0; low < BYTE_VALUES; low++)
		nibbles[low] = is_rdna ? (u8)max(format.shapes[low].nibbles, 1)
				       : (u8)(2 * gfx9_token_size(FIELD_GET(GFX9_TYPE, low)));
}

struct pass time_bare_walk(const struct workload *workload, u32 runs)
{
	struct pass best = { .seconds = INFINITY };
	u8 nibbles[BYTE_VALUES];

	find_lengths(workload, nibbles);
	while (runs--) {
		double start = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
		u64 tokens = 0;

		for (size_t at = 2 * workload->header_size; at < 2 * workload->size; tokens++)
			at += nibbles[(u8)(get_le16(workload->file + at / 2) >>
					   at % 2 * NIBBLE_BITS)];
		best.count = tokens;
		best.seconds = min(best.seconds, clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - start);
	}
	return best;
}
