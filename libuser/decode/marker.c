// SPDX-License-Identifier: MIT
#include "base/bytes.h"
#include "decode/marker.h"

#define ROCM_ENABLE_WORD 0x434f5200
#define ROCM_OPCODE GENMASK(7, 0)
#define ROCM_OPCODE_FIELD 4
#define ROCM_OPCODE_REALTIME 5
#define ROCM_OPCODE_INFO 6
#define ROCM_FIELD GENMASK(31, 8)
#define ROCM_INFO_KIND GENMASK(11, 8)
#define ROCM_INFO_REALTIME_KHZ 0
#define ROCM_INFO_COUNTER_INTERVAL 1
#define ROCM_INFO_VALUE GENMASK(31, 12)
#define ROCM_COMMIT_UNLOAD BIT(0)
#define ROCM_COMMIT_PRELOADED BIT(1)
#define ROCM_COMMIT_ID GENMASK(31, 2)
#define ROCM_WHOLE_LOAD GENMASK(ROCM_SIZE_HIGH, ROCM_COMMIT)
#define ROCM_REALTIME_WORDS 4

#define RGP_KIND GENMASK(3, 0)
#define RGP_EXTRA_WORDS GENMASK(6, 4)
#define RGP_COMMAND_BUFFER GENMASK(26, 7)
#define RGP_EVENT_TYPE GENMASK(30, 7)
#define RGP_EVENT_HAS_GRID BIT(31)
#define RGP_EVENT_VULKAN_DISPATCH 6
#define RGP_BIND_IS_COMPUTE BIT(7)
#define RGP_API_TYPE GENMASK(26, 7)
#define RGP_API_IS_END BIT(27)
#define RGP_USER_TYPE GENMASK(19, 12)
#define RGP_LABEL_FIRST_WORD 2
#define RGP_GRID_FIRST_WORD 3
#define RGP_NAME_MAX 4096

/* A longer label is taken for a stray word, which would otherwise swallow all later markers. */
#define RGP_LABEL_PLAUSIBLE KIB(64)

enum rgp_kind {
	RGP_EVENT = 0x0,
	RGP_COMMAND_BUFFER_BEGIN = 0x1,
	RGP_COMMAND_BUFFER_END = 0x2,
	RGP_BARRIER_BEGIN = 0x3,
	RGP_BARRIER_END = 0x4,
	RGP_USER_EVENT = 0x5,
	RGP_API = 0x6,
	RGP_LAYOUT_TRANSITION = 0x9,
	RGP_PIPELINE_BIND = 0xc,
};

enum rgp_user_type {
	RGP_USER_TRIGGER,
	RGP_USER_POP,
	RGP_USER_PUSH,
	RGP_USER_OBJECT_NAME,
};

/* The words that follow the first. */
static const u8 rgp_payload_words[RGP_KIND + 1] = {
	[RGP_EVENT] = 2,	 [RGP_COMMAND_BUFFER_BEGIN] = 3, [RGP_COMMAND_BUFFER_END] = 2,
	[RGP_BARRIER_BEGIN] = 1, [RGP_BARRIER_END] = 1,		 [RGP_LAYOUT_TRANSITION] = 1,
	[RGP_PIPELINE_BIND] = 2,
};

static u64 join_words(u32 low, u32 high)
{
	return (u64)high << 32 | low;
}

void marker_parser_resync(struct marker_parser *parser)
{
	for (u32 i = 0; i < MARKER_QUEUES; i++) {
		parser->has_stray_words |= parser->queues[i].count != 0;
		parser->queues[i].count = 0;
		parser->queues[i].fields_seen = 0;
	}
}

void marker_parser_start(struct marker_parser *parser, bool has_realtime_words)
{
	marker_parser_resync(parser);
	parser->has_realtime_words = has_realtime_words;
	parser->rocm_enabled = false;
	parser->is_rocm = false;
	parser->has_stray_words = false;
	parser->counter_interval = 0;
	parser->realtime_hz = 0;
}

/* A label's length is in its second word, so the answer can grow until that has come. */
static u32 rgp_length(const struct marker_queue *queue)
{
	u32 first = queue->words[0], kind = FIELD_GET(RGP_KIND, first);
	u32 length = 1 + rgp_payload_words[kind] + FIELD_GET(RGP_EXTRA_WORDS, first);

	if (kind == RGP_EVENT && (first & RGP_EVENT_HAS_GRID))
		return length + 3;
	if (kind != RGP_USER_EVENT)
		return length;
	if (FIELD_GET(RGP_USER_TYPE, first) == RGP_USER_POP)
		return 1;
	if (queue->count < RGP_LABEL_FIRST_WORD || queue->words[1] > RGP_LABEL_PLAUSIBLE)
		return RGP_LABEL_FIRST_WORD;
	return RGP_LABEL_FIRST_WORD + DIV_ROUND_UP(queue->words[1], 4);
}

static void describe_user_event(struct marker_queue *queue, struct trace_marker *marker)
{
	u32 type = FIELD_GET(RGP_USER_TYPE, queue->words[0]);

	if (type == RGP_USER_POP) {
		marker->kind = MARKER_LABEL_POP;
		return;
	}
	if (queue->words[1] > RGP_LABEL_PLAUSIBLE)
		return;
	queue->label[min(queue->words[1], (u32)MARKER_LABEL_MAX)] = '\0';
	marker->name = queue->label;
	if (type == RGP_USER_PUSH)
		marker->kind = MARKER_LABEL_PUSH;
	else if (type == RGP_USER_TRIGGER)
		marker->kind = MARKER_LABEL;
}

static void describe_rgp(struct marker_queue *queue, struct trace_marker *marker)
{
	const u32 *words = queue->words;

	marker->id = FIELD_GET(RGP_COMMAND_BUFFER, words[0]);
	switch (FIELD_GET(RGP_KIND, words[0])) {
	case RGP_EVENT:
		marker->kind = MARKER_EVENT;
		marker->name = rgp_event_name(FIELD_GET(RGP_EVENT_TYPE, words[0]));
		marker->id = words[2];
		if (!(words[0] & RGP_EVENT_HAS_GRID))
			break;
		memcpy(marker->grid, &words[RGP_GRID_FIRST_WORD], sizeof(marker->grid));
		/* Compute runtimes leave the type 0, which would be a draw, and draws have no grid. */
		if (!FIELD_GET(RGP_EVENT_TYPE, words[0]))
			marker->name = "dispatch";
		break;
	case RGP_COMMAND_BUFFER_BEGIN:
		marker->kind = MARKER_COMMAND_BUFFER_BEGIN;
		break;
	case RGP_COMMAND_BUFFER_END:
		marker->kind = MARKER_COMMAND_BUFFER_END;
		break;
	case RGP_BARRIER_BEGIN:
		marker->kind = MARKER_BARRIER_BEGIN;
		break;
	case RGP_BARRIER_END:
		marker->kind = MARKER_BARRIER_END;
		break;
	case RGP_USER_EVENT:
		marker->id = 0;
		describe_user_event(queue, marker);
		break;
	case RGP_API:
		marker->kind = words[0] & RGP_API_IS_END ? MARKER_API_END : MARKER_API_BEGIN;
		marker->id = FIELD_GET(RGP_API_TYPE, words[0]);
		marker->name = rgp_api_name((u32)marker->id);
		break;
	case RGP_PIPELINE_BIND:
		marker->kind = MARKER_PIPELINE_BIND;
		marker->id = join_words(words[1], words[2]);
		break;
	default:
		marker->id = FIELD_GET(RGP_KIND, words[0]);
		break;
	}
}

static void add_word(struct marker_queue *queue, u32 word)
{
	size_t in_label = (size_t)(queue->count - RGP_LABEL_FIRST_WORD) * sizeof(word);

	if (queue->count < MARKER_MAX_WORDS)
		queue->words[queue->count] = word;
	if (queue->count >= RGP_LABEL_FIRST_WORD && in_label < MARKER_LABEL_MAX)
		put_le32(queue->label + in_label, word);
	queue->count++;
}

static bool opens_rocm_field(u32 word)
{
	return FIELD_GET(ROCM_OPCODE, word) == ROCM_OPCODE_FIELD &&
	       FIELD_GET(ROCM_FIELD, word) < ROCM_FIELD_COUNT;
}

static bool commit_rocm(struct marker_parser *parser, struct marker_queue *queue,
			struct trace_marker *marker)
{
	u32 *fields = queue->fields, seen = queue->fields_seen;

	queue->fields_seen = 0;
	/* The enable word does not reach every engine, so a whole load is proof enough. */
	if (!parser->is_rocm && (seen & ROCM_WHOLE_LOAD) != ROCM_WHOLE_LOAD)
		return false;
	parser->is_rocm = true;
	for (u32 field = 0; field < ROCM_FIELD_COUNT; field++) {
		if (!(seen & BIT(field)))
			fields[field] = 0;
	}
	/* rocprofv2 repeats the low half of the size. */
	if (fields[ROCM_SIZE_HIGH] == fields[ROCM_SIZE_LOW])
		fields[ROCM_SIZE_HIGH] = 0;

	marker->kind = fields[ROCM_COMMIT] & ROCM_COMMIT_UNLOAD ? MARKER_CODE_UNLOAD
								: MARKER_CODE_LOAD;
	marker->preloaded = fields[ROCM_COMMIT] & ROCM_COMMIT_PRELOADED;
	marker->id = FIELD_GET(ROCM_COMMIT_ID, fields[ROCM_COMMIT]);
	if (!marker->id)
		marker->id = join_words(fields[ROCM_ID_LOW], fields[ROCM_ID_HIGH]);
	marker->address = join_words(fields[ROCM_ADDRESS_LOW], fields[ROCM_ADDRESS_HIGH]) &
			  GPU_ADDRESS_MASK;
	marker->size = join_words(fields[ROCM_SIZE_LOW], fields[ROCM_SIZE_HIGH]);
	return true;
}

static bool set_rocm_field(struct marker_parser *parser, struct marker_queue *queue, u32 value,
			   struct trace_marker *marker)
{
	u32 field = FIELD_GET(ROCM_FIELD, queue->words[0]);

	queue->count = 0;
	queue->fields[field] = value;
	queue->fields_seen |= BIT(field);
	return field == ROCM_COMMIT && commit_rocm(parser, queue, marker);
}

static void read_rocm_info(struct marker_parser *parser, u32 word)
{
	if (FIELD_GET(ROCM_OPCODE, word) != ROCM_OPCODE_INFO)
		return;
	if (FIELD_GET(ROCM_INFO_KIND, word) == ROCM_INFO_COUNTER_INTERVAL)
		parser->counter_interval = FIELD_GET(ROCM_INFO_VALUE, word);
	else if (FIELD_GET(ROCM_INFO_KIND, word) == ROCM_INFO_REALTIME_KHZ)
		parser->realtime_hz = FIELD_GET(ROCM_INFO_VALUE, word) * UINT64_C(1000);
}

/* The clock is read low, high, low, so that a carry between the halves shows. */
static bool read_realtime(struct marker_queue *queue, struct trace_event *event)
{
	const u32 *words = queue->words;

	if (queue->count < ROCM_REALTIME_WORDS)
		return false;
	queue->count = 0;
	event->kind = TRACE_REALTIME;
	event->realtime = join_words(words[3], words[2] + (words[3] < words[1]));
	return true;
}

/* False if the word stands alone, or means nothing. */
static bool begins_marker(struct marker_parser *parser, struct marker_queue *queue,
			  struct user_data write)
{
	queue->is_realtime = parser->has_realtime_words && write.reg == REG_USERDATA_3 &&
			     write.value == ROCM_OPCODE_REALTIME;
	if (queue->is_realtime)
		return true;
	if (write.reg == REG_USERDATA_2 && write.value == ROCM_ENABLE_WORD) {
		parser->rocm_enabled = parser->is_rocm = true;
		return false;
	}
	if (!parser->is_rocm)
		return true;
	if (write.reg != REG_USERDATA_2)
		return false;
	read_rocm_info(parser, write.value);
	return opens_rocm_field(write.value);
}

/* A marker's words go to the two registers in turn. */
static u32 register_of_word(u32 index)
{
	return index % 2 ? REG_USERDATA_3 : REG_USERDATA_2;
}

static bool fits_rgp(const struct marker_queue *queue, struct user_data write)
{
	u32 kind = FIELD_GET(RGP_KIND, write.value);

	return write.reg == register_of_word(queue->count) &&
	       (queue->count || rgp_payload_words[kind] || kind == RGP_USER_EVENT ||
		kind == RGP_API);
}

bool marker_parse(struct marker_parser *parser, struct user_data write, struct trace_event *event)
{
	struct marker_queue *queue = &parser->queues[(write.me * 4U + write.pipe) % MARKER_QUEUES];

	if (!is_marker_register(write.reg))
		return false;
	*event = (struct trace_event){
		.kind = TRACE_MARKER,
		.marker = { .kind = MARKER_OTHER, .name = "", .me = write.me, .pipe = write.pipe },
	};

	parser->has_stray_words |= !fits_rgp(queue, write);

	/* RGP's barrier end opens with the same word, but continues in the other register. */
	if (queue->count == 1 && opens_rocm_field(queue->words[0])) {
		if (write.reg == REG_USERDATA_2)
			return set_rocm_field(parser, queue, write.value, &event->marker);
		if (parser->is_rocm)
			return false;
	}
	if (!queue->count && !begins_marker(parser, queue, write))
		return false;

	add_word(queue, write.value);
	if (queue->is_realtime)
		return read_realtime(queue, event);
	if (queue->count < rgp_length(queue))
		return false;
	queue->count = 0;
	describe_rgp(queue, &event->marker);
	return true;
}

static void write_marker(const struct dispatch_markers *markers, const u32 *words, size_t count,
			 user_data_consumer *consume, void *context)
{
	for (u32 i = 0; i < count; i++)
		consume(context, (struct user_data){ register_of_word(i), words[i], markers->me,
						     markers->pipe });
}

static void write_name(const struct dispatch_markers *markers, user_data_consumer *consume,
		       void *context)
{
	u32 words[RGP_LABEL_FIRST_WORD + RGP_NAME_MAX / sizeof(u32)];
	u32 length = (u32)strnlen(markers->name, RGP_NAME_MAX), count = 0;

	words[count++] = RGP_USER_EVENT | FIELD_PREP(RGP_USER_TYPE, RGP_USER_OBJECT_NAME);
	words[count++] = length;
	for (size_t at = 0; at < length; at += sizeof(u32)) {
		u8 text[sizeof(u32)] = { 0 };

		memcpy(text, markers->name + at, min(length - at, sizeof(text)));
		words[count++] = get_le32(text);
	}
	write_marker(markers, words, count, consume, context);
}

void marker_write_dispatch(const struct dispatch_markers *markers, user_data_consumer *consume,
			   void *context)
{
	const u32 command = markers->is_vulkan ? RGP_EVENT_VULKAN_DISPATCH : 0, command_buffer = 0;
	const u32 bind[] = { RGP_PIPELINE_BIND | RGP_BIND_IS_COMPUTE, (u32)markers->pipeline,
			     (u32)(markers->pipeline >> 32) };
	const u32 event[] = { RGP_EVENT | RGP_EVENT_HAS_GRID | FIELD_PREP(RGP_EVENT_TYPE, command),
			      command_buffer,
			      markers->id,
			      markers->groups[0],
			      markers->groups[1],
			      markers->groups[2] };

	if (markers->binds)
		write_marker(markers, bind, ARRAY_SIZE(bind), consume, context);
	write_name(markers, consume, context);
	write_marker(markers, event, ARRAY_SIZE(event), consume, context);
}
