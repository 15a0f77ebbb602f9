// SPDX-License-Identifier: MIT
#include "code/object/transcript.h"

#include "base/budget.h"
#include "base/number.h"
#include "capture/capture.h"
#include "code/isa/encoding.h"
#include "code/isa/isa.h"
#include "code/object/elf_file.h"

#define MAGIC "SQTEXT1"
#define FLAG_WHOLE BIT(0)
#define CALL_SEPARATOR " -> "

/* An opened transcript takes up to so many times its size. */
#define OPENED_FACTOR 8

enum entry_kind {
	ENTRY_KERNEL,
	ENTRY_INSN,
};

struct draft_entry {
	u64 vaddr;
	size_t offset, size; /* of its two strings, in the draft's texts */
	u8 kind;
};

static void add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strnlen(text, SYMBOL_NAME_MAX));
	buffer_u8(buffer, '\0');
}

static int add_entry(struct transcript_draft *draft, enum entry_kind kind, u64 vaddr,
		     const char *text, const char *source)
{
	struct draft_entry entry = { vaddr, draft->texts.size, .kind = (u8)kind };

	if (vaddr > GPU_ADDRESS_MASK || map_get(&draft->by_vaddr, vaddr, kind) != NO_INDEX)
		return 0;
	add_string(&draft->texts, text);
	add_string(&draft->texts, source);
	entry.size = draft->texts.size - entry.offset;
	if (draft->texts.failed)
		return -ENOMEM;
	return vec_add(&draft->entries, entry) ?: map_set(&draft->by_vaddr, vaddr, kind, 0);
}

int transcript_add_kernel(struct transcript_draft *draft, u64 vaddr, const char *name)
{
	return add_entry(draft, ENTRY_KERNEL, vaddr, name, "");
}

int transcript_add_insn(struct transcript_draft *draft, u64 vaddr, const char *text,
			const char *source)
{
	return add_entry(draft, ENTRY_INSN, vaddr, text, source);
}

static int compare_entries(const void *left, const void *right)
{
	const struct draft_entry *a = left, *b = right;

	return cmp_int(a->vaddr, b->vaddr) ?: cmp_int(a->kind, b->kind);
}

int transcript_finish(struct transcript_draft *draft, struct pool *pool, const char *path,
		      struct source *source)
{
	struct buffer file = { 0 };

	add_string(&file, MAGIC);
	add_string(&file, draft->target ? draft->target->name : "");
	buffer_u8(&file, draft->whole ? FLAG_WHOLE : 0);
	buffer_u64(&file, draft->end);
	vec_sort(&draft->entries, compare_entries);
	vec_for_each(entry, &draft->entries) {
		buffer_u8(&file, entry->kind);
		buffer_u64(&file, entry->vaddr);
		buffer_add(&file, draft->texts.bytes + entry->offset, entry->size);
	}
	transcript_draft_free(draft);
	*source = source_from_memory(path, file.bytes, file.size);
	return pool_adopt(pool, file.bytes) && !file.failed ? 0 : -ENOMEM;
}

void transcript_draft_free(struct transcript_draft *draft)
{
	vec_free(&draft->entries);
	map_free(&draft->by_vaddr);
	buffer_free(&draft->texts);
}

bool is_transcript(const struct source *source)
{
	return source_has_magic(source, 0, MAGIC);
}

/* A NUL follows the loaded bytes, so a string that is cut short is an overrun. */
static char *take_string(struct cursor *in)
{
	char *text = (char *)in->at;

	return cursor_take(in, strlen(text) + 1) ? text : strchr(text, '\0');
}

/* Cuts @source into its files. A line of "?" means that the code belongs to no one line. */
static int add_frames(struct transcript *transcript, char *source, u8 *count)
{
	while (source && *source && *count < SOURCE_FRAMES_MAX) {
		struct source_frame frame = { .function = "", .file = source };
		char *colon;
		u64 line = 0;

		source = strstr(source, CALL_SEPARATOR);
		if (source) {
			*source = '\0';
			source += strlen(CALL_SEPARATOR);
		}
		colon = strrchr(frame.file, ':');
		if (colon && (parse_u64(colon + 1, &line) || !strcmp(colon, ":?"))) {
			*colon = '\0';
			frame.line = line <= UINT32_MAX ? (u32)line : 0;
		}
		if (vec_add(&transcript->frames, frame))
			return -ENOMEM;
		++*count;
	}
	return 0;
}

static int add_insn(struct transcript *transcript, bool whole, u64 vaddr, const char *text,
		    char *source)
{
	struct transcript_insn insn = { vaddr, text, transcript->frames.count,
					.length = WORD_SIZE };

	if (whole && transcript->insns.count &&
	    vaddr - vec_last(&transcript->insns)->vaddr <= INSN_MAX_LENGTH)
		vec_last(&transcript->insns)->length =
			(u8)(vaddr - vec_last(&transcript->insns)->vaddr);
	return add_frames(transcript, source, &insn.frame_count)
		       ?: vec_add(&transcript->insns, insn);
}

static int read_entries(struct transcript *transcript, const struct source *source,
			struct diag *diag)
{
	struct cursor in = cursor_over(transcript->bytes, source->size);
	struct draft_entry last = { 0 };
	bool whole;
	u64 end;

	take_string(&in);
	transcript->target = target_by_name(take_string(&in));
	whole = cursor_u8(&in) & FLAG_WHOLE;
	end = cursor_u64(&in);
	if (end > GPU_ADDRESS_MASK)
		return bad_data(diag, source, 0, "its code has an impossible address");
	for (u64 count = 0; in.left; count++) {
		struct draft_entry entry = { .offset = source->size - in.left };
		char *text, *place;

		entry.kind = cursor_u8(&in);
		entry.vaddr = cursor_u64(&in);
		text = take_string(&in);
		place = take_string(&in);
		if (in.overrun || entry.kind > ENTRY_INSN || entry.vaddr > GPU_ADDRESS_MASK ||
		    strlen(text) > SYMBOL_NAME_MAX ||
		    (count && compare_entries(&last, &entry) >= 0))
			return bad_data(diag, source, entry.offset, "the code's text is damaged");
		if (entry.kind == ENTRY_INSN
			    ? add_insn(transcript, whole, entry.vaddr, text, place)
			    : vec_add(&transcript->kernels,
				      (struct code_symbol){ text, entry.vaddr, 0 }))
			return diag_no_memory(diag);
		end = min(max(end, entry.vaddr + WORD_SIZE), GPU_ADDRESS_MASK);
		last = entry;
	}
	transcript->end = end;
	vec_for_each(kernel, &transcript->kernels)
		kernel->size = (kernel == vec_last(&transcript->kernels) ? end : kernel[1].vaddr) -
			       kernel->vaddr;
	return 0;
}

int transcript_open(struct transcript *transcript, const struct source *source, struct diag *diag)
{
	u64 limit = budget_for(source_stored_size(source)) / OPENED_FACTOR;

	return source_load(source, min(limit, CODE_OBJECT_SIZE_MAX), &transcript->bytes, diag)
		       ?: read_entries(transcript, source, diag);
}

void transcript_close(struct transcript *transcript)
{
	vec_free(&transcript->kernels);
	vec_free(&transcript->insns);
	vec_free(&transcript->frames);
	free(transcript->bytes);
}

const struct transcript_insn *transcript_insn_at(const struct transcript *transcript, u64 vaddr)
{
	vec_for_each_with(insn, &transcript->insns, vaddr, vaddr)
		return insn;
	return NULL;
}

u32 transcript_frames(const struct transcript *transcript, u64 vaddr, struct source_frame *frames,
		      u32 limit)
{
	const struct transcript_insn *insn = transcript_insn_at(transcript, vaddr);
	u32 count = insn ? min(limit, (u32)insn->frame_count) : 0;

	for (u32 i = 0; i < count; i++)
		frames[i] = transcript->frames.items[insn->first_frame + i];
	return count;
}
