/* SPDX-License-Identifier: MIT */
/*
 * Inside the trace decoder: what all generations share, and what each one's back end supplies.
 * Nothing that a back end calls here can fail. Running out of memory is remembered, and ends the
 * stream once the back end's step is over.
 */
#ifndef DECODE_DECODER_H
#define DECODE_DECODER_H

#include "decode/checkpoint.h"
#include "decode/input.h"
#include "decode/lane.h"
#include "decode/locate.h"
#include "decode/marker.h"
#include "decode/site.h"
#include "decode/token.h"

#define BAD_TOKEN_CAUSE "not a valid token, so the rest cannot be read"

/* What a wave's unit has added to its number if it is in the second shader array. */
#define SECOND_ARRAY_CU 128

struct trace_backend {
	size_t state_size; /* zeroed when it is made, then kept from stream to stream */

	/* The input's window is empty. */
	void (*start)(struct trace_decoder *decoder, void *state);

	/*
	 * Decodes some hundreds of instructions. Gives 1 if there is more, 0 once all is queued, or
	 * trace_input_slide()'s failure.
	 */
	int (*step)(struct trace_decoder *decoder, void *state);

	/* Lists all of @state that lasts from one step to the next. Restoring follows start(). */
	state_lister *carry;

	/* token_for_each() over @input, which is open and empty. */
	int (*list_tokens)(struct trace_input *input, token_consumer *consume, void *context,
			   struct diag *diag);
};

extern const struct trace_backend gfx9_backend, rdna_backend, replay_backend;

/* Dword numbers from COMPUTE_DISPATCH_INITIATOR. */
enum compute_register {
	COMPUTE_DISPATCH_INITIATOR = 0x00,
	COMPUTE_NUM_THREAD_X = 0x07,
	COMPUTE_NUM_THREAD_Y = 0x08,
	COMPUTE_NUM_THREAD_Z = 0x09,
	COMPUTE_PGM_LO = 0x0c,
	COMPUTE_PGM_HI = 0x0d,
	COMPUTE_PGM_RSRC1 = 0x12,
	COMPUTE_PGM_RSRC2 = 0x13,
	COMPUTE_REGISTER_COUNT, /* of those that are kept */
	COMPUTE_DISPATCH_END = 0x7e,
	COMPUTE_EVENT = 0xff,
};

#define INITIATOR_COMPUTE_SHADER_EN BIT(0)
#define NUM_THREAD_FULL GENMASK(15, 0)

#define DECODER_MES 2
#define DECODER_PIPES 4

struct compute_pipe {
	u32 registers[COMPUTE_REGISTER_COUNT];
	struct program_address program;
	u32 dispatch; /* its latest, or NO_INDEX */
};

#define PC_CACHE_SIZE 64

/* The sites of the addresses that were last looked up. */
struct pc_cache {
	u64 valid; /* a bit for each entry */
	struct {
		u64 key;
		u32 site;
	} entries[PC_CACHE_SIZE];
};

struct queued_event {
	struct trace_event event;
	size_t offset; /* of its name, which may move until it is delivered */
};

struct checkpoint {
	u32 stream, wanted;
	u64 step, end_step; /* the back end's steps up to it, and up to the next */
	struct saved_state saved;
};

struct trace_decoder {
	/* For back ends: */
	const struct stream *stream;
	const struct target *target;
	u32 wanted;
	struct diag *diag;
	struct trace_input input;
	struct site_table sites;
	struct marker_parser markers;
	struct trace_summary summary;
	const char *unreadable; /* the cause of a GAP_BAD_TOKEN, if there is more to say */

	const struct capture *capture;
	const struct trace_backend *backend;
	void *state; /* never moves, since checkpoints hold pointers into it */
	int result;  /* of the latest step */
	bool failed;
	struct compute_pipe pipes[DECODER_MES][DECODER_PIPES];
	struct locator locator;
	struct pc_cache pc_cache;
	u64 first_gaps[GAP_KIND_COUNT]; /* their offsets */

	u64 steps, end_step;
	u64 checkpoint_spacing, next_checkpoint; /* in bytes of the stream */
	VEC(struct checkpoint) checkpoints;

	VEC(struct queued_event) events;
	u32 events_delivered;
	struct buffer names;
	struct lanes lanes;
};

static inline bool decoder_wants(const struct trace_decoder *decoder, enum trace_event_kind kind)
{
	return decoder->wanted & BIT(kind);
}

/* Events are delivered in the order of these calls. One that is not wanted is dropped. */
void decoder_emit(struct trace_decoder *decoder, const struct trace_event *event);

static inline struct lane *decoder_lane(struct trace_decoder *decoder, u32 track)
{
	return &decoder->lanes.of[decoder->wanted & TRACE_BY_WAVE ? track : 0];
}

/* Each of these also keeps the summary. Its cycles are the back end's to set. */
void decoder_insn(struct trace_decoder *decoder, const struct trace_insn *insn);
void decoder_wave_begin(struct trace_decoder *decoder, const struct trace_wave *wave);
void decoder_wave_end(struct trace_decoder *decoder, const struct trace_wave *wave, bool had_insns);
void decoder_state(struct trace_decoder *decoder, u8 track, enum wave_state state, u64 begin,
		   u64 end);

/* Raise GAP_NO_CODE only once a wave runs an instruction, since many waves are never seen to. */
void decoder_gap(struct trace_decoder *decoder, u64 time, struct trace_gap gap);

/* Takes any register write, and picks out the markers and gfx9's realtime stamps. */
void decoder_user_data(struct trace_decoder *decoder, u64 time, struct user_data write);

/* @me is the index that wave starts use. */
static inline struct compute_pipe *decoder_pipe(struct trace_decoder *decoder, u32 me, u32 pipe)
{
	return &decoder->pipes[me % DECODER_MES][pipe % DECODER_PIPES];
}

/* Takes any compute register, and launches nothing. */
void compute_pipe_write(struct compute_pipe *pipe, u32 reg, u32 value);
void decoder_dispatch(struct trace_decoder *decoder, u64 time, u32 me, u32 pipe);

/* Through the stream's own markers, else the capture's loads. NO_SITE if there is no code. */
u32 decoder_site_at(struct trace_decoder *decoder, u64 pc);
u32 decoder_program_site(struct trace_decoder *decoder, const struct program_address *program);

static inline u32 saturate_u32(u64 value)
{
	return value > UINT32_MAX ? UINT32_MAX : (u32)value;
}

/* Between the files of the common part. */
bool checkpoint_is_due(const struct trace_decoder *decoder);
void checkpoint_take(struct trace_decoder *decoder);
void queue_clear(struct trace_decoder *decoder);
void queue_push(struct trace_decoder *decoder, const struct trace_event *event);
const struct trace_event *queue_pop(struct trace_decoder *decoder);

#endif
