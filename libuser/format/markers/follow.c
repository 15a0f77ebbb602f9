// SPDX-License-Identifier: MIT
/*
 * On its queue, a dispatch is: markers, compute registers, an INITIATOR, the STARTs of its waves,
 * a write to COMPUTE_DISPATCH_END, and a THREAD_TRACE_MARKER event. A trace may begin, or lose
 * data, anywhere in that.
 */
#include "capture/status.h"
#include "decode/rdna/cursor.h"
#include "format/markers/survey.h"

#define FOLLOWED_KINDS                                                                    \
	(BIT(RDNA_HEADER) | BIT(RDNA_REG) | BIT(RDNA_INITIATOR) | BIT(RDNA_START) |       \
	 BIT(RDNA_START_EXT) | BIT(RDNA_EVENT) | BIT(RDNA_EVENT_SYNC) | BIT(RDNA_STAMP) | \
	 BIT(RDNA_STATUS))
#define INSTRUCTION_KINDS (BIT(RDNA_INST) | BIT(RDNA_VALU) | BIT(RDNA_IMMED) | BIT(RDNA_IMMED_MASK))
#define EXECUTION_KINDS (BIT(RDNA_ALU_EXEC) | BIT(RDNA_MEM_EXEC))

struct followed_queue {
	struct compute_pipe pipe;
	u32 index; /* of its latest launch, or NO_INDEX */
	struct launch launch;
	bool lost_data, changed_program; /* since that launch began */
	bool has_event;			 /* an event marker awaits its dispatch */
	bool is_marked;			 /* its latest dispatch had one */
};

struct follower {
	struct window_survey *survey;
	struct engine_survey *engine;
	struct rdna_cursor cursor;
	struct marker_parser markers;
	struct locator locator;
	struct followed_queue queues[QUEUE_COUNT];
	struct followed_queue *graphics; /* the one that the graphics engine last dispatched on */
	bool has_marked_dispatch, has_draw_events;
	bool failed; /* memory ran out */
};

static struct followed_queue *queue_of(struct follower *follower, enum rdna_field me,
				       enum rdna_field pipe)
{
	return &follower->queues[queue_number(rdna_cursor_get(&follower->cursor, me),
					      rdna_cursor_get(&follower->cursor, pipe))];
}

static void note_code(struct follower *follower, u32 object, u64 pipeline)
{
	struct window_survey *survey = follower->survey;

	if (map_set(&survey->objects_run, object, 0, 0))
		follower->failed = true;
	if (pipeline && survey->binds.count < SURVEY_CODE_MAX &&
	    !map_item(&survey->binds, &survey->binds_seen, pipeline, 0, { pipeline, object }))
		follower->failed = true;
}

static struct dispatch_event find_kernel(struct follower *follower,
					 const struct program_address *program)
{
	struct dispatch_event event = { .kernel.object = NO_INDEX };

	if (!program->has_low)
		return event;
	event.pc = program_pc(program);
	event.kernel = locator_find(&follower->locator, event.pc, program_known_bits(program));
	if (event.kernel.object == NO_INDEX)
		event.kernel = locator_find_bound(&follower->locator, program);
	if (event.kernel.object != NO_INDEX)
		note_code(follower, event.kernel.object, program->pipeline);
	return event;
}

static u32 group_size(const struct compute_pipe *pipe)
{
	u64 lanes = 1;

	for (u32 reg = COMPUTE_NUM_THREAD_X; reg <= COMPUTE_NUM_THREAD_Z; reg++)
		lanes *= FIELD_GET(NUM_THREAD_FULL, pipe->registers[reg]);
	return saturate_u32(lanes);
}

static void store_launch(struct follower *follower, const struct followed_queue *queue)
{
	if (queue->index != NO_INDEX)
		launch_set(&follower->survey->launches, queue->index, &queue->launch);
}

/* The token at hand is its first. */
static void begin_launch(struct follower *follower, struct followed_queue *queue,
			 enum rdna_field me, enum rdna_field pipe)
{
	const struct rdna_cursor *cursor = &follower->cursor;
	u32 index = launch_add(&follower->survey->launches);

	if (queue->index == NO_INDEX)
		follower->engine->first_on_queue[queue - follower->queues] = index;
	follower->engine->launch_count++;
	queue->launch.next = index;
	store_launch(follower, queue);

	queue->index = index;
	queue->launch = (struct launch){
		.begin = cursor->at,
		.end = cursor->end,
		.cycle = cursor->time,
		.event = find_kernel(follower, &queue->pipe.program),
		.group_size = group_size(&queue->pipe),
		.next = NO_INDEX,
		.me = (u8)rdna_cursor_get(cursor, me),
		.pipe = (u8)rdna_cursor_get(cursor, pipe),
		.follows_loss = queue->lost_data,
	};
	queue->lost_data = queue->changed_program = false;
}

static void take_initiator(struct follower *follower)
{
	struct followed_queue *queue = queue_of(follower, INITIATOR_ME, INITIATOR_PIPE);

	if (!rdna_is_dispatch(&follower->cursor.format, follower->cursor.word))
		return;
	begin_launch(follower, queue, INITIATOR_ME, INITIATOR_PIPE);
	queue->launch.tokens = LAUNCH_INITIATOR;
	queue->is_marked = queue->has_event;
	queue->has_event = false;
	follower->has_marked_dispatch |= queue->is_marked;
	if (queue->launch.me % DECODER_MES == GRAPHICS_ME)
		follower->graphics = queue;
}

static bool is_launching(const struct followed_queue *queue)
{
	return queue && queue->index != NO_INDEX && !(queue->launch.tokens & LAUNCH_DISPATCH_END);
}

/*
 * Waves have no INITIATOR if their dispatch began before the trace, or if it was lost, or if the
 * pipe has switched back to a queue that was in the middle of one.
 */
static bool lacks_initiator(const struct followed_queue *queue)
{
	return queue->index == NO_INDEX ||
	       (!is_launching(queue) && (queue->lost_data || queue->changed_program));
}

static void take_start(struct follower *follower)
{
	const struct rdna_cursor *cursor = &follower->cursor;
	struct followed_queue *queue = queue_of(follower, START_ME, START_PIPE);
	struct window_survey *survey = follower->survey;
	u32 count = rdna_cursor_get(cursor, START_COUNT);

	if (rdna_start_meaning(count) != START_IS_NEW)
		return;
	if (rdna_cursor_get(cursor, START_ME) == GRAPHICS_ME) {
		queue = follower->graphics;
		if (!is_launching(queue)) {
			survey->graphics_waves++;
			survey->faults |= follower->has_draw_events ? 0 : BIT(FAULT_UNMARKED_WAVES);
			return;
		}
	} else if (lacks_initiator(queue)) {
		begin_launch(follower, queue, START_ME, START_PIPE);
		queue->launch.is_wave32 = rdna_start_wave_size(count) == 32;
	}
	queue->launch.lanes += rdna_start_lanes(count);
	queue->launch.end = cursor->end;
	survey->faults |= queue->is_marked ? 0 : BIT(FAULT_UNMARKED_WAVES);
}

static void take_user_data(struct follower *follower, struct followed_queue *queue,
			   struct user_data write)
{
	struct trace_event event;

	if (!marker_parse(&follower->markers, write, &event))
		return;
	locator_apply(&follower->locator, &event.marker);
	if (event.marker.kind == MARKER_PIPELINE_BIND)
		queue->pipe.program.pipeline = event.marker.id;
	if (event.marker.kind != MARKER_EVENT)
		return;
	queue->has_event = true;
	follower->has_draw_events |= write.me % DECODER_MES == GRAPHICS_ME;
}

static void take_register(struct follower *follower)
{
	const struct rdna_cursor *cursor = &follower->cursor;
	struct followed_queue *queue = queue_of(follower, REG_ME, REG_PIPE);
	u32 reg = rdna_compute_register(&cursor->format, cursor->word);
	struct user_data write = { .reg = rdna_cursor_get(cursor, REG_NUMBER),
				   .value = rdna_cursor_get(cursor, REG_VALUE),
				   .me = (u8)rdna_cursor_get(cursor, REG_ME),
				   .pipe = (u8)rdna_cursor_get(cursor, REG_PIPE) };

	if (reg == NO_INDEX) {
		take_user_data(follower, queue, write);
	} else if (reg == COMPUTE_DISPATCH_END && is_launching(queue)) {
		queue->launch.tokens |= LAUNCH_DISPATCH_END;
		queue->launch.end = cursor->end;
	} else if (reg == COMPUTE_EVENT && write.value == THREAD_TRACE_MARKER) {
		queue->launch.tokens |= LAUNCH_EVENT_WRITE;
	} else {
		compute_pipe_write(&queue->pipe, reg, write.value);
		queue->changed_program |= reg == COMPUTE_PGM_LO;
	}
}

static void take_header(struct follower *follower)
{
	struct engine_survey *engine = follower->engine;

	if (engine->has_header)
		return;
	engine->has_header = true;
	engine->version = follower->cursor.format.version;
	engine->wgp = rdna_cursor_get(&follower->cursor, HEADER_WGP);
	if (follower->cursor.at)
		follower->survey->faults |= BIT(FAULT_NO_HEADER);
}

/* The write of another kernel's address may be among what was lost. */
static void lose_data(struct follower *follower)
{
	marker_parser_resync(&follower->markers);
	for (u32 i = 0; i < QUEUE_COUNT; i++) {
		follower->queues[i].lost_data = true;
		follower->queues[i].pipe.program.has_low = false;
	}
}

static void take_token(struct follower *follower)
{
	const struct rdna_cursor *cursor = &follower->cursor;

	switch (cursor->kind) {
	case RDNA_HEADER:
		take_header(follower);
		break;
	case RDNA_REG:
		take_register(follower);
		break;
	case RDNA_INITIATOR:
		take_initiator(follower);
		break;
	case RDNA_START:
	case RDNA_START_EXT:
		take_start(follower);
		break;
	case RDNA_EVENT:
	case RDNA_EVENT_SYNC:
		if (rdna_cursor_get(cursor, EVENT_NUMBER) == THREAD_TRACE_MARKER)
			queue_of(follower, EVENT_ME, EVENT_PIPE)->launch.tokens |= LAUNCH_EVENT;
		break;
	case RDNA_STAMP:
		if (rdna_stamp_meaning(&cursor->format, cursor->word) == STAMP_IS_DELTA_AFTER_LOSS)
			lose_data(follower);
		break;
	default:
		if (rdna_cursor_get(cursor, STATUS_DATA_LOST))
			lose_data(follower);
		break;
	}
}

static void end_stream(struct follower *follower, const struct trace_input *input)
{
	const struct marker_parser *markers = &follower->markers;
	struct engine_survey *engine = follower->engine;
	const bool faults[STREAM_FAULT_COUNT] = {
		[FAULT_NO_EVENTS] = engine->launch_count && !follower->has_marked_dispatch &&
				    !follower->has_draw_events,
		[FAULT_ROCM_WORDS] = markers->is_rocm,
		[FAULT_STRAY_WORDS] = markers->has_stray_words && !markers->is_rocm,
		[FAULT_NO_HEADER] = !engine->has_header,
		[FAULT_BAD_TOKEN] = engine->has_header &&
				    (input->cut || follower->cursor.stop != SCAN_AT_END),
		[FAULT_PARTIAL_LINE] = input->reader.source.size % TRACE_LINE_BYTES,
	};

	for (u32 fault = 0; fault < STREAM_FAULT_COUNT; fault++)
		follower->survey->faults |= faults[fault] ? BIT(fault) : 0;
	for (u32 i = 0; i < QUEUE_COUNT; i++)
		store_launch(follower, &follower->queues[i]);
	engine->has_instructions = follower->cursor.kinds_seen & INSTRUCTION_KINDS;
	engine->has_executions = follower->cursor.kinds_seen & EXECUTION_KINDS;
}

static int follow_stream(struct follower *follower, struct trace_input *input)
{
	struct window_survey *survey = follower->survey;
	struct engine_survey *engine = follower->engine;
	const struct capture *capture = survey->parts->capture;
	struct diag ignored = { 0 };
	int result = trace_input_open(input, &capture->streams.items[engine->stream].source,
				      &ignored);

	engine->first_launch = survey->launches.count;
	for (u32 i = 0; i < QUEUE_COUNT; i++)
		follower->queues[i].index = engine->first_on_queue[i] = NO_INDEX;
	follower->locator = (struct locator){ .capture = capture, .code = survey->code };
	locator_start(&follower->locator, engine->stream);
	marker_parser_start(&follower->markers, false);
	rdna_cursor_start(&follower->cursor, input);

	while (result >= 0 && !survey->launches.error &&
	       (result = rdna_cursor_read(&follower->cursor, &ignored)) > 0) {
		while (rdna_cursor_next(&follower->cursor, FOLLOWED_KINDS))
			take_token(follower);
	}
	end_stream(follower, input);
	locator_free(&follower->locator);
	return result == -ENOMEM || follower->failed || follower->locator.failed ? -ENOMEM : 0;
}

int survey_follow_tokens(struct window_survey *survey, struct engine_survey *engine)
{
	struct follower *follower = calloc(1, sizeof(*follower));
	struct trace_input input;
	int err = trace_input_init(&input);

	if (!err && follower) {
		follower->survey = survey;
		follower->engine = engine;
		err = follow_stream(follower, &input);
	}
	err = follower ? err : -ENOMEM;
	trace_input_free(&input);
	free(follower);
	return err;
}
