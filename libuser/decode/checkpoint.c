// SPDX-License-Identifier: MIT
/* A decoder's checkpoints: its whole state between two steps, from which it can go on again. */
#include <zstd.h>

#include "decode/decoder.h"

#define FASTEST_LEVEL 1

/* A larger checkpoint puts the next one further off in proportion, which bounds their memory. */
#define USUAL_CHECKPOINT_SIZE KIB(16)

void carry(struct carrier *carrier, void *bytes, size_t size)
{
	if (carrier->restoring)
		memcpy(bytes, cursor_take(&carrier->left, size), size);
	else
		buffer_add(&carrier->saved, bytes, size);
}

int state_save(struct saved_state *saved, state_lister *list, void *state)
{
	struct carrier carrier = { 0 };
	size_t room, size;
	void *packed;

	list(&carrier, state);
	room = ZSTD_compressBound(carrier.saved.size);
	packed = carrier.saved.failed ? NULL : malloc(room);
	size = packed ? ZSTD_compress(packed, room, carrier.saved.bytes, carrier.saved.size,
				      FASTEST_LEVEL)
		      : 0;
	*saved = (struct saved_state){ size && !ZSTD_isError(size) ? malloc(size) : NULL, size };
	if (packed && saved->bytes)
		memcpy(saved->bytes, packed, size);
	free(packed);
	buffer_free(&carrier.saved);
	return saved->bytes ? 0 : -ENOMEM;
}

int state_restore(const struct saved_state *saved, state_lister *list, void *state)
{
	size_t size = (size_t)ZSTD_getFrameContentSize(saved->bytes, saved->size);
	struct carrier carrier = { .restoring = true };
	u8 *bytes = buffer_extend(&carrier.saved, size);

	carrier.left = cursor_over(bytes, size);
	carrier.failed = !bytes || ZSTD_decompress(bytes, size, saved->bytes, saved->size) != size;
	if (!carrier.failed)
		list(&carrier, state);
	buffer_free(&carrier.saved);
	return carrier.failed ? -ENOMEM : 0;
}

/* Between two steps the queue is empty. Sites are only ever added, so their numbers stay good. */
static void list_decoder(struct carrier *carrier, void *state)
{
	struct trace_decoder *decoder = state;

	carry_value(carrier, decoder->input.offset);
	carry_value(carrier, decoder->input.size);
	carry_value(carrier, decoder->input.last);
	carry_value(carrier, decoder->input.cut);
	carry_value(carrier, decoder->markers);
	carry_value(carrier, decoder->summary);
	carry_value(carrier, decoder->pipes);
	carry_value(carrier, decoder->pc_cache);
	carry_value(carrier, decoder->first_gaps);
	carry_value(carrier, decoder->locator.searched);
	load_set_carry(carrier, &decoder->locator.loaded);
	load_set_carry(carrier, &decoder->locator.later);
	decoder->backend->carry(carrier, decoder->state);
}

bool checkpoint_is_due(const struct trace_decoder *decoder)
{
	return decoder_wants(decoder, TRACE_CHECKPOINT) &&
	       decoder->input.offset >= decoder->next_checkpoint;
}

/* A stream's first saves nothing. */
void checkpoint_take(struct trace_decoder *decoder)
{
	struct trace_event event = { .kind = TRACE_CHECKPOINT,
				     .checkpoint = decoder->checkpoints.count };
	struct checkpoint *checkpoint = vec_push(&decoder->checkpoints);

	if (!checkpoint ||
	    (decoder->steps && state_save(&checkpoint->saved, list_decoder, decoder))) {
		decoder->failed = true;
		return;
	}
	if (decoder->steps)
		checkpoint[-1].end_step = decoder->steps;
	checkpoint->stream = vec_index(&decoder->capture->streams, decoder->stream);
	checkpoint->wanted = decoder->wanted & ~BIT(TRACE_CHECKPOINT);
	checkpoint->step = decoder->steps;
	checkpoint->end_step = UINT64_MAX;
	decoder->next_checkpoint = decoder->input.offset +
				   max(decoder->checkpoint_spacing, (u64)1) *
					   (1 + checkpoint->saved.size / USUAL_CHECKPOINT_SIZE);
	decoder_emit(decoder, &event);
}

void trace_set_checkpoint_spacing(struct trace_decoder *decoder, u64 bytes)
{
	decoder->checkpoint_spacing = bytes;
	trace_set_read_size(decoder, (size_t)min(bytes, (u64)INPUT_WINDOW_SIZE));
}

int trace_resume(struct trace_decoder *decoder, u32 number, const struct source *source,
		 struct diag *diag)
{
	const struct checkpoint *checkpoint = &decoder->checkpoints.items[number];
	struct trace_input *input = &decoder->input;
	int err;

	err = trace_start(decoder, checkpoint->stream, checkpoint->wanted, diag);
	decoder->steps = checkpoint->step;
	decoder->end_step = checkpoint->end_step;
	if (err || !checkpoint->step)
		return err;

	err = trace_input_open(input, source, diag);
	if (!err && state_restore(&checkpoint->saved, list_decoder, decoder))
		err = diag_no_memory(diag);
	err = err ?: source_read(&input->reader, input->offset, input->bytes, input->size, diag);
	memset(input->bytes + input->size, 0, INPUT_SLACK);
	decoder->result = !err;
	return err;
}
