// SPDX-License-Identifier: MIT
/*
 * Our start and stop packets against those that RADV submitted, for each chip, queue and Mesa
 * release. After the differences listed here, both must do the same things in the same order.
 */
#include "unit/support.h"

#include "unit/record/radv_files.h"

#define CS_PARTIAL_FLUSH 0x407
#define PS_PARTIAL_FLUSH 0x410
#define ATOMIC_MEM 0x1e

/* One step, on its way to being compared. */
struct context {
	const struct radv_pair *pair;
	enum generation generation;
	bool ours;
	bool stop;
	bool before_first_drain, after_last_restore;
	struct step step;
	const struct step *previous; /* the last that was kept */
	bool dropped;
};

static bool writes(const struct step *step, u32 first, u32 last)
{
	return step->kind == STEP_WRITE && step->reg >= first && step->reg <= last;
}

#define writes_one(step, reg) writes(step, reg, reg)

static bool is_other(const struct step *step, u32 opcode)
{
	return step->kind == STEP_OTHER && step->value == opcode;
}

static bool drop_if(struct context *context, bool condition)
{
	context->dropped |= condition;
	return condition;
}

static bool keep_bits_if(struct context *context, bool condition, u32 kept)
{
	if (!condition || !(context->step.value & ~kept))
		return false;
	context->step.value &= kept;
	return true;
}

static bool preamble(struct context *c)
{
	return drop_if(c, c->before_first_drain && c->step.kind != STEP_STORE);
}

static bool epilogue(struct context *c)
{
	return drop_if(c, c->after_last_restore && c->step.kind != STEP_STORE);
}

static bool stores(struct context *c)
{
	return drop_if(c, c->step.kind == STEP_STORE);
}

static bool markers(struct context *c)
{
	return drop_if(c, !c->ours && writes(&c->step, 0x30d08, 0x30d0c));
}

static bool extra_status(struct context *c)
{
	static const u32 registers[] = { 0x30cd8, 0x8d1c, 0x8d3c, 0x367b0, 0x367d4 };
	bool listed = false;

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		listed |= c->step.reg == registers[i];
	return drop_if(c, c->ours && c->step.kind == STEP_READ && listed);
}

static bool finish_wait(struct context *c)
{
	if (c->ours || c->step.kind != STEP_WAIT || !c->step.value || c->step.mask != 0xfff000)
		return false;
	c->step.value = 0;
	c->step.mask = 0xfff;
	return true;
}

static bool pointer_subtraction(struct context *c)
{
	return drop_if(c, !c->ours && c->generation == GFX11 && is_other(&c->step, ATOMIC_MEM));
}

static bool gfx9_detail_cu(struct context *c)
{
	return keep_bits_if(c, !c->ours && writes_one(&c->step, 0x30cc8), ~1U);
}

static bool older_releases(struct context *c)
{
	bool idle_counters = c->generation == GFX9 && writes_one(&c->step, 0x36020);
	bool stop_event = c->generation == GFX11 && c->step.kind == STEP_EVENT &&
			  c->step.value == 0x18;

	return drop_if(c, !c->ours && c->pair->run->release < 26 &&
				  (idle_counters || stop_event || writes_one(&c->step, 0x36784)));
}

static bool bottom_of_pipe(struct context *c)
{
	return keep_bits_if(c,
			    c->ours && c->pair->run->release == 22 && writes_one(&c->step, 0x8d18),
			    ~BIT(12));
}

/* Only Mesa 25 on gfx11 samples just what we do, so its sizes are ours. */
static bool has_our_layout(const struct context *c)
{
	return c->pair->run->release == 25 && c->generation == GFX11;
}

static bool counter_choice(struct context *c)
{
	const struct step *step = &c->step;
	u32 first_mux = c->generation >= GFX11 ? 0x37220 : 0x3721c;
	bool size = c->generation >= GFX11 ? writes_one(step, 0x3721c)
					   : writes(step, 0x3727c, 0x37280);
	bool mux = writes(step, first_mux, first_mux + 12);
	bool select = writes(step, 0x36000, 0x371ff) && !writes_one(step, 0x36020) &&
		      !writes(step, 0x36760, 0x367e8);

	if (keep_bits_if(c, size && !has_our_layout(c), 0))
		return true;
	if (!select && !mux)
		return false;
	/* One step stands for the run, so that its place in the order is still compared. */
	c->step = (struct step){ .kind = STEP_OTHER };
	c->dropped = c->previous && is_other(c->previous, 0);
	return true;
}

static const struct {
	bool (*apply)(struct context *context);
	const char *reason;
} differences[] = {
	{ preamble,
	  "RADV's streams are jobs of their own, and newer ones open as any command buffer does; our start and stop share one job, with CONTEXT_CONTROL once" },
	{ epilogue,
	  "RADV copies its buffers out of video memory; ours are in system memory, and need only L2 written back" },
	{ stores,
	  "we write the phase word and timestamps, and idle so that the module's reads can finish" },
	{ markers,
	  "RADV's command buffers carry RGP markers, and our packets are not the program's work" },
	{ extra_status, "we also keep CTRL (MODE on gfx9) and STATUS2 with each stream" },
	{ finish_wait,
	  "we wait for FINISH_PENDING to clear, as aqlprofile does: FINISH_DONE never comes on a unit that the module has stopped, and the wait would reset the GPU" },
	{ pointer_subtraction,
	  "on gfx11.0 RADV subtracts the buffer's address from WPTR with an atomic; our buffers are aligned so that it is 0" },
	{ gfx9_detail_cu,
	  "on gfx9 RADV traces the CU after the first active one, which may be fused off" },
	{ older_releases,
	  "we follow Mesa 26, which no longer resets gfx9's unused counters, sends PERFCOUNTER_STOP on gfx11.0 or writes register 0x36784" },
	{ bottom_of_pipe, "Mesa 22 did not yet trace bottom-of-pipe events on gfx10.3" },
	{ counter_choice,
	  "we sample fewer counters than Mesa 26, both halves of gfx10's 32-bit ones, and the engines that are present, and we number CUs and WGPs as PAL does; radv_counter_test.c compares each counter" },
};

static u32 uses[ARRAY_SIZE(differences)];

static bool is_drain(const struct step *step)
{
	return step->kind == STEP_EVENT &&
	       (step->value == CS_PARTIAL_FLUSH || step->value == PS_PARTIAL_FLUSH);
}

/* Puts back the SQG's events or clock gating. */
static bool is_restore(const struct step *step)
{
	return writes_one(step, 0x31100) || writes_one(step, 0x31120) ||
	       writes_one(step, 0x372fc) || writes_one(step, 0x37390);
}

static void normalize(struct context *c, const struct steps *steps, struct steps *kept)
{
	u32 last_restore = 0;

	vec_for_each(step, &steps->list) {
		if (is_restore(step))
			last_restore = vec_index(&steps->list, step);
	}
	c->before_first_drain = true;
	vec_for_each(step, &steps->list) {
		c->before_first_drain &= !is_drain(step);
		c->after_last_restore = c->stop && vec_index(&steps->list, step) > last_restore;
		c->previous = kept->list.count ? vec_last(&kept->list) : NULL;
		c->step = *step;
		c->dropped = false;
		for (size_t i = 0; i < ARRAY_SIZE(differences) && !c->dropped; i++)
			uses[i] += differences[i].apply(c);
		if (c->dropped)
			continue;
		assert_non_null(vec_push(&kept->list));
		*vec_last(&kept->list) = c->step;
	}
}

/* Resetting the filter when it is not needed does no harm, except on a compute ring. */
static bool same_step(const struct step *theirs, const struct step *ours, enum queue_type queue)
{
	bool filter_ok = queue == QUEUE_GRAPHICS ? ours->resets_filter || !theirs->resets_filter
						 : !ours->resets_filter;

	return filter_ok && theirs->kind == ours->kind && theirs->bank == ours->bank &&
	       theirs->reg == ours->reg && theirs->value == ours->value &&
	       theirs->mask == ours->mask && theirs->privileged == ours->privileged;
}

static bool compare(const struct radv_pair *pair, bool stop)
{
	struct context context = { pair, pair->device.target->generation, .stop = stop };
	struct steps theirs = {}, ours = {};
	struct buffer text = {};
	bool same;
	u32 at = 0;

	normalize(&context, &pair->theirs[stop], &theirs);
	context.ours = true;
	normalize(&context, &pair->ours[stop], &ours);
	while (at < min(theirs.list.count, ours.list.count) &&
	       same_step(&theirs.list.items[at], &ours.list.items[at], pair->queue))
		at++;

	same = at && at == theirs.list.count && at == ours.list.count;
	if (!same) {
		buffer_printf(&text, "%s/%s, %s %s, step %u\n  RADV: ", pair->run->folder,
			      pair->run->chip, queue_type_name(pair->queue),
			      stop ? "stop" : "start", at);
		if (at < theirs.list.count)
			step_describe(&theirs.list.items[at], &text);
		buffer_printf(&text, "\n  ours: ");
		if (at < ours.list.count)
			step_describe(&ours.list.items[at], &text);
		print_error("%s\n", text.bytes);
	}
	buffer_free(&text);
	vec_free(&theirs.list);
	vec_free(&ours.list);
	return same;
}

static void does_what_radv_does(void **state __maybe_unused)
{
	static struct radv_pair pair;
	u32 mismatches = 0;

	for (size_t i = 0; i < RADV_RUN_COUNT; i++) {
		for (enum queue_type queue = QUEUE_GRAPHICS; queue <= QUEUE_COMPUTE; queue++) {
			radv_pair_load(&pair, &radv_runs[i], queue);
			mismatches += !compare(&pair, false);
			mismatches += !compare(&pair, true);
			radv_pair_free(&pair);
		}
	}
	assert_int_equal(mismatches, 0);
	for (size_t i = 0; i < ARRAY_SIZE(differences); i++) {
		if (!uses[i])
			fail_msg("this difference no longer exists: %s", differences[i].reason);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(does_what_radv_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
