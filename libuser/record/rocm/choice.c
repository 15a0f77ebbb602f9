// SPDX-License-Identifier: MIT
/*
 * Which launches to trace, and which traces to keep. Nobody knows whether a launch is its kernel's
 * last, so each that is wanted is traced until there are enough good traces, and the best are kept.
 */
#include "base/number.h"
#include "base/text.h"
#include "capture/status.h"
#include "code/symbolize/names.h"
#include "decode/trace.h"
#include "record/rocm/session.h"

/* Traces of one kernel that may go wrong before it is given up. */
#define MAX_FAILURES 4
#define LEAST_GROWTH 4
/* How far the buffers of the engines in detail may grow together, and those of the others. */
#define MOST_GROWN_BYTES GIB(1)
#define SIMDS_PER_UNIT 4
#define NAME_WIDTH 60
/* HIP copies and fills memory with kernels that its user cannot change. */
#define HIP_OWN_PREFIX "__amd_rocclr_"

static u64 wanted_count(const struct rocm_session *session)
{
	return session->request->count ?: 1;
}

static bool is_chosen(const struct rocm_session *session, const char *symbol, const char *name)
{
	if (!session->has_pattern)
		return !starts_with(symbol, HIP_OWN_PREFIX);
	return !regexec(&session->kernel_pattern, symbol, 0, NULL, 0) ||
	       !regexec(&session->kernel_pattern, name, 0, NULL, 0);
}

static int identify(struct rocm_process *process, const struct launch_question *question,
		    struct hash *identity, struct diag *diag)
{
	const struct rocm_kernel *kernel = &process->kernels.items[question->kernel];
	struct rocm_code *code = kernel->code == NO_INDEX ? NULL
							  : &process->code.items[kernel->code];
	struct hash parts[] = { { process->index, question->gpu },
				hash_bytes(kernel->symbol, strlen(kernel->symbol)),
				{ .low = question->kernel } };
	int err = code && !code->hashed ? source_hash(&code->source, &code->hash, diag) : 0;

	if (code) {
		code->hashed = true;
		parts[2] = code->hash;
	}
	*identity = hash_bytes(parts, sizeof(parts));
	return err;
}

int rocm_find_choice(struct rocm_session *session, struct rocm_process *process,
		     const struct launch_question *question, struct rocm_choice **choice)
{
	const char *symbol = process->kernels.items[question->kernel].symbol;
	struct hash identity;
	int err = identify(process, question, &identity, session->diag);
	u32 index = map_get(&session->choice_by_identity, identity.low, identity.high);

	if (err)
		return err;
	if (index != NO_INDEX) {
		*choice = session->choices.items[index];
		return 0;
	}
	*choice = pool_alloc(&session->pool, 1, sizeof(**choice));
	if (!*choice || vec_add(&session->choices, *choice) ||
	    map_set(&session->choice_by_identity, identity.low, identity.high,
		    session->choices.count - 1))
		return diag_no_memory(session->diag);
	(*choice)->name = code_demangle(session->names, symbol) ?: symbol;
	(*choice)->matches = is_chosen(session, symbol, (*choice)->name);
	(*choice)->plan = process->gpus.items[question->gpu]->plan;
	return 0;
}

static bool is_at_size_limit(const struct rocm_session *session)
{
	return session->request->max_size && session->trace_bytes >= session->request->max_size;
}

u64 rocm_launches_to_pass(const struct rocm_session *session, const struct rocm_choice *choice)
{
	u64 skip = session->request->skip;

	if (!choice->matches || !choice->plan.engines || choice->good >= wanted_count(session) ||
	    choice->failures >= MAX_FAILURES || is_at_size_limit(session))
		return UINT64_MAX;
	return skip - min(skip, choice->launches);
}

/* Where a trace's waves ran, in the first shader array of all engines together. */
struct census {
	bool found; /* what the trace was for: instructions, or without those tokens any wave */
	u64 waves[DEVICE_MAX_CUS][SIMDS_PER_UNIT];
};

/* Damage is for whoever reads the capture to report. */
static int take_census(const struct capture *capture, u32 first_stream, bool wants_instructions,
		       struct census *census)
{
	struct trace_decoder *decoder = trace_decoder_new(capture, NULL);
	const struct trace_event *event;
	struct diag ignored = {};

	if (!decoder)
		return -ENOMEM;
	for (u32 stream = first_stream; stream < capture->streams.count && !census->found;
	     stream++) {
		if (trace_start(decoder, stream, BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_INSNS),
				&ignored))
			continue;
		while (!census->found && trace_next(decoder, &event) > 0) {
			census->found = event->kind == TRACE_INSNS || !wants_instructions;
			if (event->kind == TRACE_WAVE_BEGIN && event->wave.cu < DEVICE_MAX_CUS)
				census->waves[event->wave.cu][event->wave.simd % SIMDS_PER_UNIT]++;
		}
	}
	trace_decoder_free(decoder);
	return 0;
}

/* Another launch may start on another engine, so all are watched. What the user chose stays. */
static void watch_busiest_unit(struct aql_plan *plan, const struct trace_options *options,
			       const struct census *census)
{
	u64 most = 0;

	if (!options->detail_engines)
		plan->detail_engines = plan->engines;
	for (u32 place = 0; place < DEVICE_MAX_CUS * SIMDS_PER_UNIT; place++) {
		u32 cu = place / SIMDS_PER_UNIT, simd = place % SIMDS_PER_UNIT;

		if (census->waves[cu][simd] <= most ||
		    (options->detail_cu_given && cu != options->detail_cu) ||
		    (options->detail_simd && simd != options->detail_simd))
			continue;
		most = census->waves[cu][simd];
		plan->cu = cu;
		plan->simd = simd;
	}
}

static void grow_buffer(struct aql_plan *plan, const struct aql_plan *tried,
			const struct stream *stream)
{
	bool detail = tried->detail_engines & BIT(stream->engine);
	u32 alike = detail ? tried->detail_engines : tried->engines & ~tried->detail_engines;
	u64 *size = detail ? &plan->detail_size : &plan->other_size;
	u64 wanted = max(status_size_to_try(plan->generation, &stream->status, stream->buffer_size),
			 LEAST_GROWTH * stream->buffer_size);
	u64 most = MOST_GROWN_BYTES / (u32)__builtin_popcount(alike) / SQTT_PAGE_SIZE *
		   SQTT_PAGE_SIZE;

	*size = max(*size, min(wanted, most));
}

int rocm_judge_trace(struct rocm_session *session, const struct rocm_trace *trace)
{
	const struct capture *capture = &session->capture;
	u32 first = capture->streams.count - (u32)__builtin_popcount(trace->plan.engines);
	struct rocm_choice *choice = trace->choice;
	struct taken_trace taken = { capture->windows.count - 1,
				     trace->cold ? QUALITY_COLD : QUALITY_GOOD };
	struct census census = {};

	for (u32 i = first; i < capture->streams.count; i++) {
		const struct stream *stream = &capture->streams.items[i];

		if (stream_is_faulty(stream))
			taken.quality = QUALITY_CUT;
		if (stream->verdict == VERDICT_FULL)
			grow_buffer(&choice->plan, &trace->plan, stream);
	}
	if (take_census(capture, first, trace->plan.tokens & BIT(TOKENS_INSTRUCTIONS), &census))
		return diag_no_memory(session->diag);
	if (!census.found) {
		taken.quality = QUALITY_NO_WAVE;
		watch_busiest_unit(&choice->plan, &session->request->trace, &census);
	}
	choice->good += taken.quality == QUALITY_GOOD;
	choice->failures += taken.quality < QUALITY_COLD;
	return vec_add(&choice->traces, taken) ? diag_no_memory(session->diag) : 0;
}

/* Of two that are equally good, the later one was taken with more care. */
static int best_first(const void *left, const void *right)
{
	const struct taken_trace *a = left, *b = right;

	return cmp_int(b->quality, a->quality) ?: cmp_int(b->window, a->window);
}

/* Why none of a wanted kernel's instructions are in the capture; or NULL. */
static const char *lack_of(const struct rocm_session *session, const struct rocm_choice *choice)
{
	if (!choice->matches || !choice->plan.engines)
		return NULL;
	if (choice->traces.count && choice->traces.items[0].quality > QUALITY_NO_WAVE)
		return NULL;
	if (choice->traces.count &&
	    choice->traces.count == choice->launches - session->request->skip)
		return "no wave ran on the traced unit, and there was no later launch to try again; see --detail-cu";
	if (choice->traces.count)
		return "no wave ran on the traced unit; see --engines and --detail-cu";
	return choice->obstacle ?: is_at_size_limit(session) ? "--max-size was reached" : NULL;
}

static void warn_of_lack(const struct rocm_session *session, const struct rocm_choice *first)
{
	const char *reason = lack_of(session, first);
	char *name = name_shorten(first->name, NAME_WIDTH);
	u64 others = 0;

	vec_for_each(choice, &session->choices) {
		if (*choice != first && lack_of(session, *choice) == reason) {
			(*choice)->matches = false;
			others++;
		}
	}
	if (others)
		diag_warn(session->diag,
			  "no instructions of %s and %s other kernel%s were traced: %s", name ?: "",
			  count_text(others).text, plural(others), reason);
	else
		diag_warn(session->diag, "no instructions of %s were traced: %s", name ?: "",
			  reason);
	free(name);
}

void rocm_keep_best(struct rocm_session *session, bool *kept)
{
	vec_for_each(item, &session->choices) {
		struct rocm_choice *choice = *item;

		vec_sort(&choice->traces, best_first);
		/* One that went wrong is kept only for want of any other. */
		for (u32 i = 0; i < min((u64)choice->traces.count, wanted_count(session)); i++)
			kept[choice->traces.items[i].window] =
				!i || choice->traces.items[i].quality >= QUALITY_COLD;
	}
	vec_for_each(choice, &session->choices) {
		if (lack_of(session, *choice))
			warn_of_lack(session, *choice);
	}
}
