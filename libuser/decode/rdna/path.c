// SPDX-License-Identifier: MIT
/*
 * Gives executed instructions their addresses. Each token is one instruction, in program order, and
 * the code is never searched for a better match: after a token that does not fit, the wave has no
 * addresses until a PC token. Instructions are held while their address hangs on tokens still to
 * come.
 */
#include "decode/rdna/backend.h"

/* How many tokens may go by before an optional instruction is settled without them. */
#define OPTIONAL_LOOKAHEAD 64

/* How many optional instructions may lie between two tokens: far more than compilers emit. */
#define MAX_TOKENLESS_RUN 16

/* The most ways through optional instructions that a trial walk follows at once. */
#define MAX_WALKS 16

/* The steps that a stream's trial walks may take: so many, and so many for each of its bytes. */
#define WALK_STEPS_BASE BIT(20)
#define WALK_STEPS_PER_BYTE 64

/* The operand of the workgroup's own barrier. */
#define BARRIER_WORKGROUP (-1)

#define FITS_CONTROL (FIT_IMMED | FIT_SALU | FIT_MESSAGE | FIT_HALT)

/* An instruction that the hardware skips, for an empty EXEC say, arrives as IMMED. */
static const u16 class_fits[INSN_CLASS_COUNT] = {
	[INSN_OPTIONAL] = FIT_IMMED,
	[INSN_WAIT] = FIT_IMMED,
	[INSN_BARRIER] = FITS_CONTROL,
	[INSN_CONTROL] = FITS_CONTROL,
	[INSN_BRANCH] = FIT_TAKEN | FIT_NOT_TAKEN,
	[INSN_CALL] = FIT_SET_PC,
	[INSN_END] = FIT_END | FIT_MESSAGE,
	[INSN_SALU] = FIT_SALU | FIT_SUBVECTOR,
	[INSN_SMEM] = FIT_SMEM | FIT_IMMED,
	[INSN_VALU] = FIT_VALU | FIT_IMMED,
	[INSN_MATRIX] = FIT_VALU | FIT_IMMED,
	[INSN_LDS] = FIT_MEMORY | FIT_IMMED,
	[INSN_FLAT] = FIT_MEMORY | FIT_IMMED,
	[INSN_VMEM] = FIT_MEMORY | FIT_IMMED,
};

#define FITS_WITH_NO_NEXT (FIT_SET_PC | FIT_SUBVECTOR)

static struct site_link *link_of(const struct rdna *rdna, u32 site)
{
	return &rdna->decoder->sites.links.items[site];
}

static bool fits(const struct rdna *rdna, u32 site, u16 fit)
{
	return class_fits[link_of(rdna, site)->class] & fit;
}

static u32 site_after(struct rdna *rdna, u32 site, u16 fit)
{
	if (link_of(rdna, site)->class == INSN_END)
		return site;
	return site_follow(&rdna->decoder->sites, rdna->decoder->target, site,
			   fit == FIT_TAKEN ? EXIT_TAKEN : EXIT_NEXT);
}

/* s_barrier_wait always has a token, unless the header says that they are left out. */
static bool may_lack_token(const struct rdna *rdna, u32 site)
{
	const struct rdna_format *format = &rdna->scan.format;
	const struct site_link *link = link_of(rdna, site);

	return link->class == INSN_OPTIONAL &&
	       (!(link->flags & INSN_BARRIER_WAIT) ||
		rdna_get(format, HEADER_NO_BARRIER_WAITS, format->header));
}

struct walks {
	u32 count;
	u32 sites[MAX_WALKS];
};

static void add_walk(struct walks *walks, u32 site)
{
	for (u32 i = 0; i < walks->count; i++) {
		if (walks->sites[i] == site)
			return;
	}
	if (walks->count < MAX_WALKS)
		walks->sites[walks->count++] = site;
}

static bool may_walk(const struct rdna *rdna, const struct held_insn *from)
{
	return rdna->walk_steps < WALK_STEPS_BASE + WALK_STEPS_PER_BYTE * from->offset;
}

/* Whether the code from @site on can have made these instructions, as far as it can be followed. */
static bool walk_fits(struct rdna *rdna, u32 site, const struct held_insn *insns, u32 count)
{
	struct walks walks = { 1, { site } };

	for (const struct held_insn *held = insns; held < insns + count; held++) {
		struct walks next = { 0 };

		for (u32 i = 0; i < walks.count; i++) {
			site = walks.sites[i];
			if (fits(rdna, site, held->fit))
				add_walk(&next, site_after(rdna, site, held->fit));
			if (may_lack_token(rdna, site))
				add_walk(&walks, site_after(rdna, site, FIT_IMMED));
		}
		rdna->walk_steps += walks.count;
		if (!next.count || (held->fit & FITS_WITH_NO_NEXT))
			return next.count;
		walks = next;
	}
	return true;
}

enum verdict {
	HAS_TOKEN,
	HAS_NO_TOKEN,
	TOO_EARLY,
};

/* Whether the first token is the optional instruction's own. The first that is no IMMED tells. */
static enum verdict judge_optional(struct rdna *rdna, u32 site, const struct held_insn *insns,
				   u32 count, bool no_more_insns)
{
	struct insn code = trace_site(rdna->decoder, site).insn;
	u32 immeds = 0;

	count = min(count, (u32)OPTIONAL_LOOKAHEAD);
	while (immeds < count && insns[immeds].fit == FIT_IMMED)
		immeds++;
	if (!immeds)
		return HAS_NO_TOKEN;
	if (immeds < count && may_walk(rdna, insns)) {
		u32 next = site_after(rdna, site, FIT_IMMED);
		bool without = walk_fits(rdna, next, insns, immeds + 1);

		if (without != walk_fits(rdna, next, insns + 1, immeds))
			return without ? HAS_NO_TOKEN : HAS_TOKEN;
	} else if (immeds == count && count < OPTIONAL_LOOKAHEAD && !no_more_insns) {
		return TOO_EARLY;
	}
	return (code.flags & INSN_BARRIER_WAIT) && code.immediate == BARRIER_WORKGROUP
		       ? HAS_NO_TOKEN
		       : HAS_TOKEN;
}

/* A barrier wait with no token gets the time between its neighbours, as in AMD's decoder. */
static void add_barrier_insn(struct rdna *rdna, u32 site, struct held_insn *next)
{
	struct trace_insn *after = &next->insn;
	struct trace_insn insn = { .time = min(next->previous_end, after->time),
				   .site = site,
				   .track = after->track,
				   .category = CATEGORY_IMMED };

	if (next->previous_end == NEVER)
		return;
	insn.duration = saturate_u32(after->time - insn.time);
	rdna_mark_barrier(rdna, insn.track, insn.time, after->time);
	if (next->previous_end == after->time && after->duration > 1) {
		insn.duration = 1;
		after->time++;
		after->duration--;
	}
	after->idle = 0;
	next->previous_end = after->time;
	decoder_insn(rdna->decoder, &insn);
}

static void explain(struct rdna *rdna, const struct held_insn *held, enum gap_kind kind)
{
	rdna->tracks[held->insn.track].explained = true;
	decoder_gap(rdna->decoder, held->insn.time,
		    (struct trace_gap){ kind, held->offset, held->insn.track });
}

/* Lets the hot loop repeat a step that needed nothing else. */
static void allow_quick_step(struct rdna *rdna, u32 site, u32 next, u16 fit)
{
	struct site_link *link = link_of(rdna, site);

	if (link->class != INSN_OPTIONAL && link->class != INSN_END &&
	    (next != NO_SITE || site == NO_SITE))
		link->note |= fit;
}

static void release_insn(struct rdna *rdna, u32 slot, struct held_insn *held)
{
	struct rdna_track *track = &rdna->tracks[slot];
	u32 site = rdna->timing[slot].site, next = NO_SITE;

	if (site == NO_SITE && !track->explained) {
		explain(rdna, held, GAP_NO_CODE);
	} else if (site != NO_SITE && !fits(rdna, site, held->fit)) {
		explain(rdna, held, GAP_MISFIT);
		site = NO_SITE;
	}
	held->insn.site = site;
	decoder_insn(rdna->decoder, &held->insn);

	if (held->fit & FITS_WITH_NO_NEXT) {
		track->awaits_pc = held->fit == FIT_SET_PC;
		track->explained = true;
	} else {
		next = site_after(rdna, site, held->fit);
		allow_quick_step(rdna, site, next, held->fit);
	}
	rdna->timing[slot].site = next;
}

/* Where a graphics wave began is certain only if one program alone fits all that it ran. */
static void choose_candidate(struct rdna *rdna, u32 slot)
{
	struct rdna_track *track = &rdna->tracks[slot];
	bool decidable = track->held_count && may_walk(rdna, track->held);
	u32 fitting = 0, site = NO_SITE;

	for (u32 i = 0; decidable && i < track->candidate_count; i++) {
		if (walk_fits(rdna, track->candidates[i], track->held, track->held_count)) {
			site = track->candidates[i];
			fitting++;
		}
	}
	track->candidate_count = 0;
	if (fitting != 1)
		site = NO_SITE;
	if (site != track->wave.site)
		track->wave.dispatch = NO_INDEX;
	track->wave.site = rdna->timing[slot].site = site;
}

/* Gives how many of the @count instructions have gone. */
static u32 release_insns(struct rdna *rdna, u32 slot, struct held_insn *insns, u32 count,
			 bool no_more_insns)
{
	struct rdna_track *track = &rdna->tracks[slot];
	u32 *site = &rdna->timing[slot].site, gone = 0, tokenless = 0;

	while (gone < count) {
		enum verdict verdict = HAS_TOKEN;

		if (track->awaits_pc) {
			if (!no_more_insns)
				break;
			track->awaits_pc = false;
			track->stale_pcs++;
		}
		if (may_lack_token(rdna, *site) && tokenless < MAX_TOKENLESS_RUN)
			verdict = judge_optional(rdna, *site, insns + gone, count - gone,
						 no_more_insns);
		if (verdict == TOO_EARLY)
			break;
		if (verdict == HAS_TOKEN) {
			release_insn(rdna, slot, &insns[gone++]);
			tokenless = 0;
			continue;
		}
		if (link_of(rdna, *site)->flags & INSN_BARRIER_WAIT)
			add_barrier_insn(rdna, *site, &insns[gone]);
		*site = site_after(rdna, *site, FIT_IMMED);
		tokenless++;
	}
	return gone;
}

static void release_held(struct rdna *rdna, u32 slot, bool no_more_insns)
{
	struct rdna_track *track = &rdna->tracks[slot];
	bool quick;
	u32 gone;

	if (track->candidate_count) {
		if (!no_more_insns)
			return;
		choose_candidate(rdna, slot);
	}
	gone = release_insns(rdna, slot, track->held, track->held_count, no_more_insns);
	track->held_count -= gone;
	if (gone && track->held_count)
		memmove(track->held, track->held + gone, track->held_count * sizeof(*track->held));

	quick = track->phase == TRACK_RUNNING && track->had_insns && !track->held_count &&
		!track->awaits_pc && (rdna->timing[slot].site != NO_SITE || track->explained);
	quick &= rdna->timing[slot].latest_end >= rdna->quick_since;
	rdna->timing[slot].quick = quick ? UINT32_MAX : 0;
}

void rdna_place_insn(struct rdna *rdna, u32 slot, const struct held_insn *insn)
{
	struct rdna_track *track = &rdna->tracks[slot];

	track->had_insns = true;
	track->held[track->held_count++] = *insn;
	/* No candidate can be followed past a call, and no more instructions come after the end. */
	if (track->candidate_count &&
	    ((insn->fit & (FITS_WITH_NO_NEXT | FIT_END)) || track->held_count == RDNA_MAX_HELD))
		choose_candidate(rdna, slot);
	release_held(rdna, slot, false);
	if (track->held_count == RDNA_MAX_HELD)
		release_held(rdna, slot, true);
}

/* Each call or return is answered by one PC token, in order. */
void rdna_take_pc(struct rdna *rdna, u32 slot, u32 site)
{
	struct rdna_track *track = &rdna->tracks[slot];

	if (track->stale_pcs) {
		track->stale_pcs--;
		return;
	}
	if (!track->awaits_pc)
		release_held(rdna, slot, true);
	track->awaits_pc = false;
	track->explained = false;
	rdna->timing[slot].site = site;
	release_held(rdna, slot, false);
}

void rdna_lose_path(struct rdna *rdna, u32 slot)
{
	struct rdna_track *track = &rdna->tracks[slot];

	release_held(rdna, slot, true);
	track->awaits_pc = false;
	track->stale_pcs = 0;
	track->explained = true;
	rdna->timing[slot].site = NO_SITE;
	rdna->timing[slot].quick = 0;
}
