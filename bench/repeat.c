// SPDX-License-Identifier: MIT
#include "base/io/output.h"
#include "bench.h"
#include "decode/gfx9/token.h"

/* An RDNA buffer can end inside a token. These zeros complete it. */
#define RDNA_PADDING 32

/* Cycles between one gfx9 copy's last token and the next one's first. */
#define GFX9_PAUSE 4096

/* Moves each TIMESTAMP @cycles later, and gives the length of the trace in cycles. */
static u64 delay_timestamps(struct trace_input *tokens, u64 cycles)
{
	struct gfx9_clock clock = { 0 };
	u64 token;

	for (size_t at = 0, size; (size = gfx9_read_token(tokens, at, &clock, &token)); at += size)
		if (FIELD_GET(GFX9_TYPE, token) == GFX9_TIMESTAMP)
			put_le64(tokens->bytes + at,
				 token + FIELD_PREP(GFX9_TIMESTAMP_CYCLES, cycles));
	return clock.now;
}

int write_repeated(struct workload *workload, u32 copies, const char *path, struct diag *diag)
{
	bool is_rdna = target_is_rdna(stream_device(&workload->capture, workload->stream)->target);
	struct trace_input tokens = { .bytes = workload->file + workload->header_size,
				      .size = workload->size - workload->header_size,
				      .last = true };
	u64 period = is_rdna ? 0 : delay_timestamps(&tokens, 0) + GFX9_PAUSE;
	struct output output;
	int err = output_create(&output, path, 0666, diag);

	if (err)
		return err;
	output_write(&output, workload->file, workload->header_size);
	while (copies--) {
		output_write(&output, tokens.bytes, tokens.size);
		if (is_rdna)
			output_zeros(&output, RDNA_PADDING);
		else
			delay_timestamps(&tokens, period);
	}
	return output_commit(&output, diag);
}
