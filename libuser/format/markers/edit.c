// SPDX-License-Identifier: MIT
/*
 * A token's time is the sum of the deltas up to it. So tokens with no delta can go anywhere, and
 * one that is taken out leaves a time token in its place. All else is copied.
 */
#include <stdio.h>

#include "capture/status.h"
#include "decode/rdna/cursor.h"
#include "decode/rdna/encode.h"
#include "format/markers/edit.h"

#define NIBBLE_MASK GENMASK(NIBBLE_BITS - 1, 0)

#define EDITED_KINDS                                                                \
	(BIT(RDNA_HEADER) | BIT(RDNA_REG) | BIT(RDNA_INITIATOR) | BIT(RDNA_START) | \
	 BIT(RDNA_START_EXT) | BIT(RDNA_END) | BIT(RDNA_DATA) | BIT(RDNA_DATA_SHORT))
/* These name a slot of the traced SIMD. */
#define SLOT_KINDS                                                                  \
	(BIT(RDNA_INST) | BIT(RDNA_VALU) | BIT(RDNA_IMMED) | BIT(RDNA_IMMED_MASK) | \
	 BIT(RDNA_READY) | BIT(RDNA_PC))

struct edited_queue {
	struct launch launch; /* its latest */
	u64 pipeline;	      /* that is bound */
};

struct editor {
	const struct stream_edit *edit;
	const struct engine_survey *engine;
	struct rdna_cursor cursor;
	bool has_header;
	struct rdna_format format; /* of the last header that was written */

	struct output *output;
	u64 nibbles; /* written so far */
	u8 odd_nibble;
	u64 taken;	 /* the stream has been copied or dropped up to this nibble */
	u64 owed_cycles; /* the deltas of the tokens just dropped */

	u32 launches_begun;
	struct launch coming; /* the next to begin */
	struct edited_queue queues[QUEUE_COUNT];
	u64 graphics_end; /* until this nibble, the graphics engine launches a dispatch */

	u32 traced_simd;
	u32 dropped_slots[RDNA_SIMDS]; /* a bit for each that holds a graphics wave */
};

static void put_nibble(struct editor *editor, u64 bits)
{
	u8 nibble = bits & NIBBLE_MASK;

	if (editor->nibbles++ % 2 && editor->output)
		output_char(editor->output, (char)(editor->odd_nibble | nibble << NIBBLE_BITS));
	editor->odd_nibble = nibble;
}

static void put_token(struct editor *editor, u64 word)
{
	for (u32 i = 0; i < editor->format.shapes[(u8)word].nibbles; i++)
		put_nibble(editor, word >> i * NIBBLE_BITS);
}

static void pay_cycles(struct editor *editor)
{
	const struct rdna_format *format = &editor->format;

	while (editor->owed_cycles) {
		u64 cycles = min(editor->owed_cycles, rdna_longest_time(format));

		put_token(editor, rdna_encode_time(format, cycles));
		editor->owed_cycles -= cycles;
	}
}

static void insert_token(struct editor *editor, u64 word)
{
	pay_cycles(editor);
	put_token(editor, word);
}

static void copy_bytes(struct output *output, const u8 *from, size_t size, bool starts_odd)
{
	u8 *to;

	if (!starts_odd) {
		output_write(output, from, size);
		return;
	}
	to = (u8 *)output_reserve(output, size);
	for (size_t i = 0; i < size; i++)
		to[i] = (u8)(get_le16(from + i) >> NIBBLE_BITS);
	output->at += size;
}

/* Copies the stream up to nibble @end, which is in the input's window. */
static void copy_until(struct editor *editor, u64 end)
{
	const struct trace_input *input = editor->cursor.input;
	size_t at = (size_t)(editor->taken - 2 * input->offset), size;
	size_t left = (size_t)(end - editor->taken);

	editor->taken = end;
	if (!left || !editor->has_header)
		return;
	pay_cycles(editor);
	if (editor->nibbles % 2) {
		put_nibble(editor, input->bytes[at / 2] >> at % 2 * NIBBLE_BITS);
		at++;
		left--;
	}
	size = left / 2;
	if (editor->output)
		copy_bytes(editor->output, input->bytes + at / 2, size, at % 2);
	editor->nibbles += 2 * size;
	at += 2 * size;
	if (left % 2)
		put_nibble(editor, input->bytes[at / 2] >> at % 2 * NIBBLE_BITS);
}

/* Of the token at hand, only its time stays. */
static void drop_token(struct editor *editor)
{
	copy_until(editor, editor->cursor.at);
	editor->taken = editor->cursor.end;
	editor->owed_cycles += editor->cursor.delta;
}

static void insert_user_data(void *context, struct user_data write)
{
	struct editor *editor = context;

	insert_token(editor, rdna_encode_register(&editor->format, write, false));
}

static const char *kernel_name(const struct editor *editor, const struct dispatch_event *event,
			       char *room, size_t size)
{
	const struct window_survey *survey = editor->edit->survey;
	const struct code_image *image = code_cache_image(survey->code, event->kernel.object);
	const struct code_symbol *symbol = image ? image_symbol_at(image, event->kernel.vaddr)
						 : NULL;

	if (symbol)
		return symbol->name;
	if (!survey->launches.count)
		return "(no dispatch was traced)";
	if (!event->pc)
		return "(unknown kernel)";
	snprintf(room, size, "(kernel at %#" PRIx64 ")", event->pc);
	return room;
}

/* A bind lasts, so a dispatch with no code must undo the one before it. */
static void insert_opening(struct editor *editor, const struct launch *launch)
{
	struct edited_queue *queue = &editor->queues[queue_number(launch->me, launch->pipe)];
	const struct stream_edit *edit = editor->edit;
	u64 pipeline = edit->pipeline_of(edit->context, launch->event.kernel.object);
	char name[sizeof("(kernel at 0x0123456789abcdef)")];
	struct dispatch_markers markers = {
		.me = launch->me,
		.pipe = launch->pipe,
		.is_vulkan = edit->is_vulkan,
		.binds = pipeline || queue->pipeline,
		.pipeline = pipeline,
		.name = kernel_name(editor, &launch->event, name, sizeof(name)),
		.id = launch->event.id,
		.groups = { launch->event.groups, 1, 1 },
	};

	if (edit->survey->knows_grid)
		memcpy(markers.groups, edit->survey->parts->window->groups, sizeof(markers.groups));
	marker_write_dispatch(&markers, insert_user_data, editor);
	if (!(launch->tokens & LAUNCH_INITIATOR))
		insert_token(editor, rdna_encode_dispatch(&editor->format, launch->me, launch->pipe,
							  launch->is_wave32));
	queue->pipeline = pipeline;
	queue->launch = *launch;
}

static void insert_compute_write(struct editor *editor, const struct launch *launch, u32 reg,
				 u32 value)
{
	struct user_data write = { reg, value, launch->me, launch->pipe };

	insert_token(editor, rdna_encode_register(&editor->format, write, true));
}

static void insert_closing(struct editor *editor, const struct launch *launch)
{
	const struct rdna_format *format = &editor->format;

	if (!(launch->tokens & LAUNCH_DISPATCH_END))
		insert_compute_write(editor, launch, COMPUTE_DISPATCH_END, 0);
	if (!(launch->tokens & LAUNCH_EVENT_WRITE))
		insert_compute_write(editor, launch, COMPUTE_EVENT, THREAD_TRACE_MARKER);
	if (!(launch->tokens & LAUNCH_EVENT) && format->version < RDNA_GFX12)
		insert_token(editor, rdna_encode_event(format, launch->me, launch->pipe,
						       THREAD_TRACE_MARKER));
}

static void fetch_launch(struct editor *editor)
{
	const struct engine_survey *engine = editor->engine;

	if (editor->launches_begun < engine->launch_count)
		editor->coming = launch_get(&editor->edit->survey->launches,
					    engine->first_launch + editor->launches_begun);
	else
		editor->coming.begin = UINT64_MAX;
}

static void begin_launch(struct editor *editor)
{
	copy_until(editor, editor->cursor.at);
	insert_opening(editor, &editor->coming);
	if (editor->coming.me % DECODER_MES == GRAPHICS_ME)
		editor->graphics_end = editor->coming.end;
	editor->launches_begun++;
	fetch_launch(editor);
}

static void end_launches(struct editor *editor)
{
	for (u32 i = 0; i < QUEUE_COUNT; i++) {
		if (editor->queues[i].launch.end != editor->cursor.end)
			continue;
		copy_until(editor, editor->cursor.end);
		insert_closing(editor, &editor->queues[i].launch);
	}
}

/* RGP wants the first header at the very start. Streams that were joined have more of them. */
static void take_header(struct editor *editor)
{
	const struct engine_survey *engine = editor->engine;

	copy_until(editor, editor->cursor.at);
	pay_cycles(editor);
	editor->format = editor->cursor.format;
	editor->traced_simd = rdna_traced_simd(&editor->format);
	if (editor->has_header)
		return;
	editor->has_header = true;
	copy_until(editor, editor->cursor.end);
	for (u32 queue = 0; queue < QUEUE_COUNT; queue++) {
		const struct launch launch = { .event = engine->openings[queue],
					       .me = (u8)(queue / DECODER_PIPES),
					       .pipe = queue % DECODER_PIPES };

		if (!(engine->opening_queues & BIT(queue)))
			continue;
		insert_opening(editor, &launch);
		insert_closing(editor, &launch);
	}
}

/* The fields of a token that say where its wave is. */
struct place_fields {
	enum rdna_field array, wgp, simd, slot;
};

static const struct place_fields start_place = { START_ARRAY, START_WGP, START_SIMD, START_SLOT };
static const struct place_fields end_place = { END_ARRAY, END_WGP, END_SIMD, END_SLOT };
static const struct place_fields data_place = { DATA_ARRAY, DATA_WGP, DATA_SIMD, DATA_SLOT };

static u32 *dropped_slots_at(struct editor *editor, const struct place_fields *place, u32 *slot_bit)
{
	const struct rdna_cursor *cursor = &editor->cursor;

	*slot_bit = BIT(rdna_cursor_get(cursor, place->slot));
	return &editor->dropped_slots[rdna_simd_number(rdna_cursor_get(cursor, place->array),
						       rdna_cursor_get(cursor, place->wgp),
						       rdna_cursor_get(cursor, place->simd))];
}

/* How a draw is marked is not known, and a wave with no event can crash RGP. */
static void take_start(struct editor *editor)
{
	const struct rdna_cursor *cursor = &editor->cursor;
	u32 bit, *slots = dropped_slots_at(editor, &start_place, &bit);
	enum rdna_start_meaning meaning = rdna_start_meaning(rdna_cursor_get(cursor, START_COUNT));

	if (meaning == START_IS_NEW && rdna_cursor_get(cursor, START_ME) == GRAPHICS_ME &&
	    cursor->end > editor->graphics_end) {
		*slots |= bit;
		drop_token(editor);
	} else if (meaning != START_IS_NOTHING) {
		*slots &= ~bit;
	}
}

static void take_placed_token(struct editor *editor, const struct place_fields *place)
{
	u32 bit, *slots = dropped_slots_at(editor, place, &bit);

	if (*slots & bit)
		drop_token(editor);
	if (editor->cursor.kind == RDNA_END)
		*slots &= ~bit;
}

static void take_slot_token(struct editor *editor, enum rdna_field slot)
{
	if (editor->dropped_slots[editor->traced_simd] &
	    BIT(rdna_cursor_get(&editor->cursor, slot)))
		drop_token(editor);
}

static void take_mask_token(struct editor *editor, enum rdna_field mask)
{
	const struct rdna_cursor *cursor = &editor->cursor;
	u32 dropped = rdna_cursor_get(cursor, mask) & editor->dropped_slots[editor->traced_simd];

	if (dropped == rdna_cursor_get(cursor, mask)) {
		drop_token(editor);
	} else if (dropped) {
		copy_until(editor, cursor->at);
		insert_token(editor, cursor->word & ~rdna_prep(&cursor->format, mask, dropped));
		editor->taken = cursor->end;
	}
}

static void take_token(struct editor *editor)
{
	const struct rdna_cursor *cursor = &editor->cursor;

	if (cursor->at == editor->coming.begin)
		begin_launch(editor);
	switch (cursor->kind) {
	case RDNA_HEADER:
		take_header(editor);
		break;
	case RDNA_REG:
		if (is_marker_register(rdna_cursor_get(cursor, REG_NUMBER)))
			drop_token(editor);
		break;
	case RDNA_START:
	case RDNA_START_EXT:
		take_start(editor);
		break;
	case RDNA_END:
		take_placed_token(editor, &end_place);
		break;
	case RDNA_DATA:
	case RDNA_DATA_SHORT:
		take_placed_token(editor, &data_place);
		break;
	case RDNA_INST:
		if (cursor->format.ops[rdna_cursor_get(cursor, INST_OP)].action !=
		    ACTION_OTHER_SIMD)
			take_slot_token(editor, INST_SLOT);
		break;
	case RDNA_VALU:
		take_slot_token(editor, VALU_SLOT);
		break;
	case RDNA_IMMED:
		take_slot_token(editor, IMMED_SLOT);
		break;
	case RDNA_PC:
		take_slot_token(editor, PC_SLOT);
		break;
	case RDNA_IMMED_MASK:
		take_mask_token(editor, IMMED_MASK_SLOTS);
		break;
	case RDNA_READY:
		take_mask_token(editor, READY_SLOTS);
		break;
	default:
		break;
	}
	end_launches(editor);
}

static u32 wanted_kinds(const struct editor *editor)
{
	return EDITED_KINDS | (editor->dropped_slots[editor->traced_simd] ? SLOT_KINDS : 0);
}

/* The cursor stops before a last token that is cut short, which the padding would complete. */
static int edit_stream(struct editor *editor, struct diag *diag)
{
	int result;

	fetch_launch(editor);
	while ((result = rdna_cursor_read(&editor->cursor, diag)) > 0) {
		while (rdna_cursor_next(&editor->cursor, wanted_kinds(editor)))
			take_token(editor);
		copy_until(editor, editor->cursor.end);
		if (editor->output && editor->output->error)
			return output_status(editor->output, diag);
	}
	rdna_cursor_report(&editor->cursor, diag);
	pay_cycles(editor);
	while (editor->nibbles % (2 * TRACE_LINE_BYTES))
		put_nibble(editor, editor->format.prefixes[RDNA_PAD]);
	return result ?: launch_table_status(&editor->edit->survey->launches, diag);
}

int stream_edit_write(const struct stream_edit *edit, const struct engine_survey *engine,
		      struct output *output, u64 *size, struct diag *diag)
{
	const struct stream *stream = &edit->survey->parts->capture->streams.items[engine->stream];
	struct editor editor = { .edit = edit, .engine = engine, .output = output };
	struct trace_input input;
	int err = trace_input_init(&input) ? diag_no_memory(diag)
					   : trace_input_open(&input, &stream->source, diag);

	rdna_cursor_start(&editor.cursor, &input);
	err = err ? diag_contain(diag, err) : edit_stream(&editor, diag);
	trace_input_free(&input);
	*size = editor.nibbles / 2;
	return err;
}
