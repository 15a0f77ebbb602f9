// SPDX-License-Identifier: MIT
/* What the parts of the page share: its room, and its tables of texts and source lines. */
#include <ctype.h>

#include "base/progress.h"
#include "export/html/html.h"
#include "format/sharing.h"

#define TEXT_BYTES_MAX 800
#define SOURCE_BYTES_MAX 200
/* A text up to this long takes hardly more room than an index. */
#define SHORT_TEXT 7
#define ESCAPE_BYTES strlen("\\u0000")

u64 page_size(const struct page *page)
{
	return output_position(page->output) + page->text_bytes;
}

static u64 room_until(const struct page *page, u64 end)
{
	return end - min(end, page_size(page));
}

u64 page_room(const struct page *page)
{
	return room_until(page, page->part_end);
}

void page_begin_part(struct page *page, u32 percent)
{
	page->part_end = page_size(page) + room_until(page, page->end) * percent / 100;
	progress_count(TALLY_STEPS, 1);
}

void page_free(struct page *page)
{
	vec_free(&page->texts);
	vec_free(&page->frames);
	map_free(&page->text_index);
	map_free(&page->frame_index);
	pool_free(&page->pool);
}

static u64 most_json_bytes(const char *text)
{
	u64 bytes = strlen("\"\",");

	for (; *text; text++)
		bytes += isprint((u8)*text) && !strchr("\"\\<>&", *text) ? 1 : ESCAPE_BYTES;
	return bytes;
}

static u32 add_text(struct page *page, const char *text, size_t length)
{
	struct hash hash = hash_bytes(text, length);
	u32 index = map_get(&page->text_index, hash.low, hash.high);
	const char *copy;

	if (index != NO_INDEX)
		return index;
	index = page->texts.count;
	copy = pool_printf(&page->pool, "%.*s%s", (int)length, text, text[length] ? "..." : "");
	if (!copy || vec_add(&page->texts, copy) ||
	    map_set(&page->text_index, hash.low, hash.high, index))
		page->output->error = ENOMEM;
	else
		page->text_bytes += most_json_bytes(copy);
	return index;
}

static void write_text(struct page *page, const char *text, size_t most)
{
	size_t length = text ? strnlen(text, most) : 0;

	if (length <= SHORT_TEXT)
		json_text(page->output, text);
	else
		json_u64(page->output, add_text(page, text, length));
}

void page_text(struct page *page, const char *text)
{
	write_text(page, text, TEXT_BYTES_MAX);
}

void page_text_member(struct page *page, const char *key, const char *text)
{
	json_key(page->output, key);
	page_text(page, text);
}

void page_write_texts(struct page *page)
{
	output_char(json_key(page->output, "texts"), '[');
	vec_for_each(text, &page->texts)
		json_text(page->output, *text);
	json_close(page->output, ']');
}

static u32 add_frame(struct page *page, const struct source_frame *source, u32 caller)
{
	/* Two builds may have had different text at one path. */
	u64 file = hash_bytes(source->file, strlen(source->file)).low +
		   (source->md5 ? get_le64(source->md5) : 0);
	u64 place = (u64)caller << 32 | source->line;
	u32 index = map_index(&page->frames, &page->frame_index, file, place, { *source, caller });

	if (index == NO_INDEX)
		page->output->error = ENOMEM;
	return index;
}

void page_frame(struct page *page, struct analysis *analysis, struct code_address address)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	u32 index = NO_INDEX;

	for (u32 i = source_frames(analysis->inspector, address, frames); i--;)
		index = add_frame(page, &frames[i], index);
	json_u64(page->output, (u32)(index + 1));
}

void page_write_frames(struct page *page)
{
	struct output *output = page->output;

	output_char(json_key(output, "frames"), '[');
	for (u32 i = 0; i < page->frames.count && page_room(page); i++) {
		const struct page_frame *frame = &page->frames.items[i];
		const char *text = listings_shared_line(page->exporter->listings, &frame->source,
							page->exporter->diag);

		output_char(output, '[');
		page_text(page, shared_source_path(frame->source.file));
		json_u64(output, frame->source.line);
		json_u64(output, (u32)(frame->caller + 1));
		if (text)
			write_text(page, text + strspn(text, " \t"), SOURCE_BYTES_MAX);
		json_close(output, ']');
	}
	json_close(output, ']');
}
