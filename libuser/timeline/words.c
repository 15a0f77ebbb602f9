// SPDX-License-Identifier: MIT
/* What front ends say about a state, an instruction or a barrier. */
#include <stdarg.h>
#include <stdio.h>

#include "analyze/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "timeline/timeline.h"

enum ansi_colour {
	ANSI_RED = 1,
	ANSI_GREEN,
	ANSI_YELLOW,
	ANSI_BLUE,
	ANSI_MAGENTA,
	ANSI_CYAN,
	ANSI_WHITE,
};

/* A gap that is this many times shorter than the state after it is not worth a clause. */
#define NEGLIGIBLE_GAP 20

#define GREY 245, ANSI_WHITE

/* A resource has one hue and one letter: a capital while the wave issues, a small one while it waits. */
const struct state_look *state_look(enum bucket state)
{
	static const struct state_look looks[BUCKET_COUNT] = {
		[BUCKET_MATRIX] = { 'X', "issuing a matrix instruction", 25, ANSI_BLUE },
		[BUCKET_VALU] = { 'V', "issuing to the vector ALU", 36, ANSI_GREEN },
		[BUCKET_LDS] = { 'L', "issuing to LDS", 132, ANSI_MAGENTA },
		[BUCKET_VMEM] = { 'M', "issuing to vector memory", 166, ANSI_RED },
		[BUCKET_SCALAR] = { 'S', "issuing a scalar instruction", 74, ANSI_CYAN },
		[BUCKET_LAUNCH] = { '>', "starting", GREY },
		[BUCKET_BRANCH] = { 'j', "fetching after a taken branch", GREY },
		[BUCKET_DEPENDENCY] = { '.', "waiting for a result or a fetch", GREY },
		[BUCKET_STALL_MEMORY] = { '=', "stalled issuing to vector memory", 166, ANSI_RED },
		[BUCKET_STALL_LDS] = { '~', "stalled issuing to LDS", 132, ANSI_MAGENTA },
		[BUCKET_STALL_ALU] = { '-', "stalled issuing to an ALU or matrix pipe", 36,
				       ANSI_GREEN },
		[BUCKET_WAIT_MEMORY] = { 'm', "waiting for vector memory", 215, ANSI_RED },
		[BUCKET_WAIT_LDS] = { 'l', "waiting for LDS", 182, ANSI_MAGENTA },
		[BUCKET_WAIT_SCALAR] = { 's', "waiting for scalar loads", 153, ANSI_CYAN },
		[BUCKET_WAIT_UNKNOWN] = { 'w', "waiting; only the code would say for what", GREY },
		[BUCKET_NOP] = { 'z', "in a sleep, a no-op or another wait", GREY },
		[BUCKET_BARRIER] = { 'b', "waiting at a barrier", 221, ANSI_YELLOW },
		[BUCKET_ENDING] = { '<', "ending, while its stores drain", GREY },
		[BUCKET_EMPTY] = { ' ', "not there", GREY },
	};

	return &looks[state];
}

/* As in 'report --by barrier', a late wave's stalls include the steps in which it issued. */
static const char *late_description(enum bucket state)
{
	switch (state) {
	case BUCKET_STALL_ALU:
		return "running ALU and matrix instructions, or stalled on them";
	case BUCKET_STALL_MEMORY:
		return "issuing to vector memory, or stalled on that";
	case BUCKET_STALL_LDS:
		return "issuing to LDS, or stalled on that";
	default:
		return state_look(state)->description;
	}
}

static __printf(2, 3) void say(struct sentence *sentence, const char *format, ...)
{
	size_t used = strlen(sentence->text);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(sentence->text + used, sizeof(sentence->text) - used, format, arguments);
	va_end(arguments);
}

static void say_cycles(struct sentence *sentence, const char *before, u64 cycles)
{
	say(sentence, "%s%s cycle%s", before, count_text(cycles).text, plural(cycles));
}

struct sentence timeline_source_line(const struct timeline *timeline, struct code_address address)
{
	struct source_frame source = source_of(timeline->analysis->inspector, address);
	struct sentence line = { 0 };

	if (*source.file && source.line)
		say(&line, "%s:%u", path_leaf(source.file), source.line);
	return line;
}

/* "ds_read_b128 at 0x1a00 (gemm.py:41)" */
static void say_insn(struct sentence *sentence, const struct timeline *timeline, const char *before,
		     struct code_address address)
{
	struct insn_text text = instruction_at(timeline->analysis, address);
	struct sentence line = timeline_source_line(timeline, address);

	if (address.object == NO_INDEX) {
		say(sentence, "%san instruction whose code is missing", before);
		return;
	}
	say(sentence, "%s%.*s at %#" PRIx64, before,
	    (int)strcspn(*text.text ? text.text : "code", " "), *text.text ? text.text : "code",
	    address.vaddr);
	if (*line.text)
		say(sentence, " (%s)", line.text);
}

static void say_episode(struct sentence *sentence, const struct timeline *timeline,
			const struct stretch *stretch, const struct stretch_episode *episode)
{
	const struct timed_insn *longest = &episode->longest;

	say(sentence, "%s was late: it reached the barrier at %#" PRIx64,
	    stretch->waves.items[episode->late_wave].name, episode->address.vaddr);
	say(sentence, " as the last of %u waves", episode->waves);
	say_cycles(sentence, ", ", episode->last_arrival - episode->first_arrival);
	say(sentence, " after the first; for %.0f%% of their wait it was %s (%s)",
	    percent_of(episode->states[episode->late_state], episode->cycles),
	    late_description(episode->late_state), bucket_info(episode->late_state)->name);
	say_insn(sentence, timeline,
		 longest->state == episode->late_state ? ", longest in " : ", longest before ",
		 longest->address);
	if (longest->has_load && longest->state == episode->late_state)
		say_insn(sentence, timeline, ", held by ", longest->load_address);
}

struct sentence stretch_explain_episode(const struct timeline *timeline,
					const struct stretch *stretch, u32 episode)
{
	struct sentence sentence = { 0 };

	say_episode(&sentence, timeline, stretch, &stretch->episodes.items[episode]);
	return sentence;
}

static void say_barrier(struct sentence *sentence, const struct timeline *timeline,
			const struct stretch *stretch, const struct stretch_insn *insn)
{
	const struct stretch_wave *wave = &stretch->waves.items[insn->wave];
	const struct capture *capture = timeline->profile->capture;
	const struct stream *stream = &capture->streams.items[stretch->place.stream];
	const struct stretch_episode *episode = insn->episode == NO_INDEX
							? NULL
							: &stretch->episodes.items[insn->episode];

	if (!episode || episode->late_wave != insn->wave) {
		say(sentence, "%s waited", wave->name);
		say_cycles(sentence, " ",
			   insn->timed.end - (insn->timed.gap == BUCKET_BARRIER
						      ? insn->timed.gap_begin
						      : insn->timed.begin));
		say(sentence, " at the barrier; ");
	}
	if (episode)
		say_episode(sentence, timeline, stretch, episode);
	else if (target_is_rdna(stream_device(capture, stream)->target))
		say(sentence, "RDNA traces one SIMD, so the late wave is not seen");
	else
		say(sentence, "no wave of its workgroup is seen to be late");
}

struct sentence stretch_explain(const struct timeline *timeline, const struct stretch *stretch,
				u32 index)
{
	const struct stretch_insn *insn = &stretch->insns.items[index];
	const struct timed_insn *timed = &insn->timed;
	u64 stall = timed->issue - min(timed->begin, timed->issue);
	struct sentence sentence = { 0 };

	if (timed->state == BUCKET_BARRIER) {
		say_barrier(&sentence, timeline, stretch, insn);
		return sentence;
	}
	say(&sentence, "%s ", stretch->waves.items[insn->wave].name);
	if (timed->begin - timed->gap_begin > (timed->end - timed->begin) / NEGLIGIBLE_GAP) {
		say(&sentence, "was %s", state_look(timed->gap)->description);
		say_cycles(&sentence, " for ", timed->begin - timed->gap_begin);
		say(&sentence, ", then ");
	}
	if (timed->unit >= PIPE_UNITS) {
		say_cycles(&sentence, "spent ", timed->end - timed->begin);
		say(&sentence, " %s", state_look(timed->state)->description);
	} else {
		if (stall)
			say_cycles(&sentence, "stalled for ", stall);
		say(&sentence, "%skept the %s pipe busy", stall ? " and " : "",
		    unit_name(timed->unit));
		say_cycles(&sentence, " for ", timed->busy);
	}
	if (timed->has_load) {
		say_insn(&sentence, timeline, "; the last access that it needed was ",
			 timed->load_address);
		say_cycles(&sentence, ", issued ",
			   timed->time - min(timed->load_issue, timed->time));
		say(&sentence, " before the wait began");
	}
	return sentence;
}
