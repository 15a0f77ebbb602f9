// SPDX-License-Identifier: MIT
#include "base/budget.h"
#include "code/symbolize/lines.h"

static const struct span_frame *frames_of(const struct span *span)
{
	return (const struct span_frame *)(span->words + span->word_count);
}

/* Crafted DWARF may have corrupted the helper's memory, so its reply is not trusted. */
static bool is_sound(const struct buffer *reply, u64 code_size)
{
	struct cursor rest = cursor_over(reply->bytes, reply->size);
	const struct span *span = (const void *)cursor_take(&rest, sizeof(*span));

	if (!span || span->word_count != DIV_ROUND_UP(code_size, SPAN_WORD_SIZE) ||
	    !cursor_take(&rest, span->word_count * sizeof(*span->words) +
					span->frame_count * sizeof(struct span_frame)))
		return false;
	for (u32 i = 0; i < span->frame_count; i++) {
		const struct span_frame *frame = &frames_of(span)[i];

		if (frame->function >= rest.left || frame->file >= rest.left ||
		    (frame->md5 != NO_INDEX && !range_fits(frame->md5, MD5_SIZE, rest.left)))
			return false;
	}
	return true;
}

static int ask(struct line_cache *cache, const struct lines_request *request, bool with_object,
	       struct buffer *message, struct diag *diag)
{
	const struct source *source = image_source(cache->image);
	u64 input_size = request->size + (with_object ? request->stored_size : 0);
	int err = 0;

	message->size = 0;
	buffer_add(message, request, sizeof(*request));
	if (with_object && buffer_extend(message, source->size))
		err = source_peek(source, 0, message->bytes + sizeof(*request), source->size, diag);
	return err ?: helper_ask(cache->helper, SERVICE_LINES, input_size, message, diag);
}

/* NULL, and @diag says why, if it cannot be had. */
static const struct span *fetch_span(struct line_cache *cache, struct code_extent code, u64 start,
				     struct diag *diag)
{
	struct lines_request request = {
		.object = cache->object,
		.span_count = (u32)DIV_ROUND_UP(code.size, SPAN_SIZE),
		.stored_size = source_stored_size(image_source(cache->image)),
		.vaddr = code.vaddr + start,
		.size = min(code.size - start, SPAN_SIZE),
	};
	struct buffer message = { 0 };
	const struct span *span = NULL;
	int err = ask(cache, &request, !cache->spans.size, &message, diag);

	/* Something else has crashed the process that had the object. */
	if (err == -ENODATA)
		err = ask(cache, &request, true, &message, diag);
	if (!err && !is_sound(&message, request.size))
		err = diag_fail(diag, EBADMSG, "it confuses the helper process");
	/* There may be any number of objects, so none draws on the base of the budget. */
	if (!err && budget_excess(request.stored_size, cache->spans.size + message.size))
		err = diag_fail(diag, EFBIG, "it expands past the limit");
	if (!err) {
		diag_set(diag, "out of memory");
		span = memo_put(&cache->spans, (struct hash){ start, 0 }, message.bytes,
				message.size + 1);
	}
	buffer_free(&message);
	return span;
}

u32 line_cache_frames(struct line_cache *cache, u64 vaddr, struct source_frame *frames, u32 limit,
		      struct diag *diag)
{
	const struct source *source = image_source(cache->image);
	struct code_extent code = image_code_extent(cache->image);
	u64 offset = vaddr - code.vaddr, start = offset - offset % SPAN_SIZE;
	const struct span *span = memo_get(&cache->spans, (struct hash){ start, 0 });
	const char *strings;
	u32 count = 0;

	if (offset >= code.size || !image_may_have_dwarf(cache->image))
		return 0;
	if (!span && !cache->failed) {
		span = fetch_span(cache, code, start, diag);
		cache->failed = !span;
		if (!span)
			diag_warn(diag,
				  "%s: offset %" PRIu64
				  ": source lines are missing, as its DWARF cannot be read: %s",
				  source->path, source->offset, diag->error);
	}
	if (!span)
		return 0;

	strings = (const char *)(frames_of(span) + span->frame_count);
	for (u32 at = span->words[(offset - start) / SPAN_WORD_SIZE];
	     at < span->frame_count && count < limit; at = frames_of(span)[at].caller) {
		const struct span_frame *frame = &frames_of(span)[at];

		frames[count++] = (struct source_frame){
			.function = strings + frame->function,
			.file = strings + frame->file,
			.line = frame->line,
			.md5 = frame->md5 == NO_INDEX ? NULL : (const u8 *)strings + frame->md5,
		};
	}
	return count;
}
