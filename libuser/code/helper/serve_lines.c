// SPDX-License-Identifier: MIT
#include "base/budget.h"
#include "base/map.h"
#include "code/helper/dwarf.h"
#include "code/helper/services.h"

struct open_object {
	struct code_image *image;
	struct line_table *table;
	u32 spans_given;
	u64 memory; /* that the process has grown by for its sake */
};

/* Each frame and each string goes into a reply once. */
struct span_builder {
	struct buffer frames, strings;
	struct map frame_by_content, string_by_address;
};

/* @size is 0 for text. */
static u32 add_string(struct span_builder *builder, const void *bytes, size_t size)
{
	u32 offset = map_get(&builder->string_by_address, (uintptr_t)bytes, size);

	if (offset != NO_INDEX || !bytes)
		return offset;
	offset = (u32)builder->strings.size;
	buffer_add(&builder->strings, bytes, size ?: strlen(bytes) + 1);
	builder->strings.failed |= map_set(&builder->string_by_address, (uintptr_t)bytes, size,
					   offset) != 0;
	return offset;
}

static u32 add_frame(struct span_builder *builder, const struct source_frame *frame, u32 caller)
{
	struct span_frame added = { add_string(builder, frame->function, 0),
				    add_string(builder, frame->file, 0),
				    add_string(builder, frame->md5, MD5_SIZE), frame->line,
				    caller };
	u32 index = map_get_bytes(&builder->frame_by_content, &added, sizeof(added));

	if (index != NO_INDEX)
		return index;
	index = (u32)(builder->frames.size / sizeof(added));
	buffer_add(&builder->frames, &added, sizeof(added));
	builder->frames.failed |= map_set_bytes(&builder->frame_by_content, &added, sizeof(added),
						index) != 0;
	return index;
}

static void write_span(struct line_table *table, const struct lines_request *request,
		       struct buffer *reply)
{
	struct span span = { .word_count = (u32)DIV_ROUND_UP(request->size, SPAN_WORD_SIZE) };
	struct span_builder builder = { 0 };

	buffer_extend(reply, sizeof(span));
	for (u32 word = 0; word < span.word_count; word++) {
		struct source_frame frames[SOURCE_FRAMES_MAX];
		u32 count = lines_at(table, request->vaddr + word * SPAN_WORD_SIZE, frames,
				     ARRAY_SIZE(frames));
		u32 frame = NO_INDEX;

		while (count--)
			frame = add_frame(&builder, &frames[count], frame);
		buffer_add(reply, &frame, sizeof(frame));
	}
	span.frame_count = (u32)builder.frame_by_content.count;
	buffer_add(reply, builder.frames.bytes, builder.frames.size);
	buffer_add(reply, builder.strings.bytes, builder.strings.size);
	reply->failed |= builder.frames.failed || builder.strings.failed;
	if (!reply->failed)
		memcpy(reply->bytes, &span, sizeof(span));
	buffer_free(&builder.frames);
	buffer_free(&builder.strings);
	map_free(&builder.frame_by_content);
	map_free(&builder.string_by_address);
}

int serve_lines(struct cursor request, struct buffer *reply, struct diag *diag)
{
	static VEC(struct open_object) objects;
	static u64 stored_size, memory; /* of all that are open, which have one budget */
	const struct lines_request *head = (const void *)cursor_take(&request, sizeof(*head));
	struct source source = source_from_memory("code object", request.at, request.left);
	struct open_object *object;
	u64 size_before, growth;
	int err = 0;

	if (head->object >= objects.count &&
	    !vec_extend(&objects, head->object + 1 - objects.count))
		return -ENOMEM;
	object = &objects.items[head->object];
	if (!object->image && !source.size)
		return -ENODATA;
	if (!object->image)
		stored_size += head->stored_size;

	size_before = limit_growth(budget_for(stored_size) - min(budget_for(stored_size), memory));
	/* These copy all that they will need from the request. */
	if (!object->image)
		err = image_open(&source, &object->image, diag)
			      ?: lines_open(object->image, &object->table, diag);
	if (!err)
		write_span(object->table, head, reply);
	growth = max(limit_growth(BUDGET_BASE), size_before) - size_before;
	object->memory += growth;
	memory += growth;

	if (err || ++object->spans_given == head->span_count) {
		stored_size -= head->stored_size;
		memory -= object->memory;
		lines_close(object->table);
		image_close(object->image);
		*object = (struct open_object){ 0 };
	}
	return err;
}
