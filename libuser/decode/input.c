// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "base/progress.h"
#include "decode/input.h"

int trace_input_init(struct trace_input *input)
{
	*input = (struct trace_input){ .read_size = INPUT_WINDOW_SIZE };
	input->bytes = malloc(INPUT_WINDOW_SIZE + INPUT_SLACK);
	return input->bytes ? 0 : -ENOMEM;
}

void trace_input_free(struct trace_input *input)
{
	trace_input_close(input);
	free(input->bytes);
}

int trace_input_open(struct trace_input *input, const struct source *source, struct diag *diag)
{
	int result;

	trace_input_close(input);
	input->size = 0;
	input->offset = 0;
	input->last = false;
	input->cut = false;
	memset(input->bytes, 0, INPUT_SLACK);
	result = source_open(&input->reader, source, diag);
	input->open = !result;
	return result;
}

static u64 unread_bytes(const struct trace_input *input)
{
	return input->reader.source.size - input->offset - input->size;
}

void trace_input_close(struct trace_input *input)
{
	if (!input->open)
		return;
	progress_count(TALLY_DECODED, unread_bytes(input));
	source_close(&input->reader);
	input->open = false;
}

int trace_input_slide(struct trace_input *input, size_t used, struct diag *diag)
{
	size_t size;
	int result;

	input->size -= used;
	input->offset += used;
	memmove(input->bytes, input->bytes + used, input->size);

	size = min(input->read_size, INPUT_WINDOW_SIZE - input->size);
	size = input->cut ? 0 : (size_t)min((u64)size, unread_bytes(input));
	result = source_read(&input->reader, input->offset + input->size,
			     input->bytes + input->size, size, diag);
	if (result) {
		input->cut = true;
	} else {
		input->size += size;
		progress_count(TALLY_DECODED, size);
	}
	input->last = input->cut || !unread_bytes(input);
	memset(input->bytes + input->size, 0, INPUT_SLACK);
	return diag_contain(diag, result);
}
