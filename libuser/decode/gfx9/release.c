// SPDX-License-Identifier: MIT
/* Fits a gfx9 wave's records to its code, and releases them as executed instructions. */
#include "decode/gfx9/wave.h"

#define FITS(category) BIT(CATEGORY_##category)
#define FITS_CONTROL (FITS(IMMED) | FITS(MESSAGE))

/* The categories that an instruction's record can have. */
static const u16 fitting[INSN_CLASS_COUNT] = {
	[INSN_OPTIONAL] = FITS_CONTROL,
	[INSN_WAIT] = FITS_CONTROL,
	[INSN_BARRIER] = FITS_CONTROL,
	[INSN_END] = FITS_CONTROL,
	[INSN_CONTROL] = FITS_CONTROL | FITS(SALU),
	[INSN_BRANCH] = FITS(JUMP) | FITS(NEXT),
	[INSN_CALL] = FITS(SALU),
	[INSN_SALU] = FITS(SALU) | FITS(IMMED),
	[INSN_SMEM] = FITS(SMEM),
	[INSN_VALU] = FITS(VALU),
	[INSN_MATRIX] = FITS(VALU),
	[INSN_LDS] = FITS(LDS) | FITS(NONE),
	[INSN_FLAT] = FITS(FLAT),
	[INSN_VMEM] = FITS(VMEM),
	[INSN_EXPORT] = FITS(NONE),
};

static struct site_link *link_of(struct gfx9_unit *unit, u32 site)
{
	return &unit->decoder->sites.links.items[site];
}

static bool fits(struct gfx9_unit *unit, const struct gfx9_record *record, u32 site)
{
	return site != NO_SITE && (record->category == CATEGORY_OPEN ||
				   (fitting[link_of(unit, site)->class] & BIT(record->category)));
}

static u32 follow(struct gfx9_unit *unit, u32 site, enum trace_category category)
{
	bool taken = category == CATEGORY_JUMP && link_of(unit, site)->class == INSN_BRANCH;

	return site_follow(&unit->decoder->sites, unit->decoder->target, site,
			   taken ? EXIT_TAKEN : EXIT_NEXT);
}

/*
 * A site's note has its records' plain categories, and promises that its next site is known. Those
 * with no note always take the careful way.
 */
static u16 plain_categories(struct gfx9_unit *unit, u32 site)
{
	struct site_link link = *link_of(unit, site);

	if (link.note || link.class == INSN_BARRIER)
		return (u16)link.note;
	follow(unit, site, CATEGORY_NEXT);
	link.note = link.flags & INSN_SCALED_MATRIX ? GFX9_PLAIN_ONCE_WIDENED : fitting[link.class];
	link_of(unit, site)->note = link.note;
	return (u16)link.note;
}

u32 gfx9_site_after(struct gfx9_unit *unit, const struct gfx9_record *record)
{
	if (record->exit != GFX9_EXIT_BY_CODE)
		return record->exit == GFX9_EXIT_KNOWN ? record->target : NO_SITE;
	/* A barrier has two records: the arrival, and an immediate one for the release. */
	if (link_of(unit, record->site)->class == INSN_BARRIER &&
	    record->category != CATEGORY_IMMED)
		return record->site;
	return follow(unit, record->site, record->category);
}

void gfx9_walk(struct gfx9_unit *unit, struct gfx9_wave *wave, struct gfx9_record *record, u32 site)
{
	for (; record != wave->tail; record = record->next) {
		record->site = site;
		record->plain = plain_categories(unit, site);
		site = gfx9_site_after(unit, record);
	}
	wave->next_site = site;
}

void gfx9_gap(struct gfx9_unit *unit, enum gap_kind kind, u8 track, u64 time)
{
	const struct trace_input *input = &unit->decoder->input;
	u64 offset = input->offset + (u64)(unit->token - input->bytes);

	decoder_gap(unit->decoder, time, (struct trace_gap){ kind, offset, track });
}

/* The hardware can report two neighbours in the wrong order. Each keeps its times. */
static bool exchange_sites(struct gfx9_unit *unit, struct gfx9_wave *wave,
			   struct gfx9_record *record, struct gfx9_record *next)
{
	u32 first = record->site, second;

	if (!next || !fits(unit, next, first))
		return false;
	second = follow(unit, first, next->category);
	if (!fits(unit, record, second))
		return false;
	record->site = second;
	next->site = first;
	next->plain = plain_categories(unit, first);
	gfx9_walk(unit, wave, next->next, gfx9_site_after(unit, record));
	return true;
}

/* After a misfit nothing has an address, until a token gives the PC. */
static void check_fit(struct gfx9_unit *unit, struct gfx9_wave *wave, struct gfx9_record *record,
		      struct gfx9_record *next)
{
	if (record->site == NO_SITE) {
		if (!wave->has_gap)
			gfx9_gap(unit, GAP_NO_CODE, wave->track, record->start);
		wave->has_gap = true;
	} else if (!fits(unit, record, record->site) && !exchange_sites(unit, wave, record, next)) {
		gfx9_gap(unit, GAP_MISFIT, wave->track, record->start);
		wave->has_gap = true;
		gfx9_walk(unit, wave, record, NO_SITE);
	}
}

/* True if @record was the arrival at a barrier, and is now part of @next, its release. */
static bool join_barrier(struct gfx9_unit *unit, struct gfx9_wave *wave,
			 const struct gfx9_record *record, struct gfx9_record *next)
{
	bool is_barrier = link_of(unit, record->site)->class == INSN_BARRIER;

	if (!next || record->category != CATEGORY_MESSAGE)
		return false;
	if (next->category == CATEGORY_IMMED && (is_barrier || record->site == NO_SITE)) {
		next->start = record->start;
		return true;
	}
	if (is_barrier)
		gfx9_walk(unit, wave, next, follow(unit, record->site, CATEGORY_MESSAGE));
	return false;
}

static void add_insn(struct gfx9_unit *unit, struct gfx9_wave *wave,
		     const struct gfx9_record *record)
{
	u64 time = record->start, end = record->end;
	struct trace_insn insn = {
		.time = time,
		.stall = saturate_u32(min(record->issue, end) - time),
		.duration = saturate_u32(end - time),
		.idle = saturate_u32(max(time, wave->latest) - wave->latest),
		.site = record->site,
		.track = wave->track,
		.category = record->category,
	};

	decoder_insn(unit->decoder, &insn);
	wave->latest = max(wave->latest, end);
	wave->had_insns = true;
}

/* @limit stands for the start of the next record, if none has closed. */
static void release_head(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 limit)
{
	struct gfx9_record *record = wave->head, *next = record->next;

	if (next == wave->tail || next->category == CATEGORY_OPEN)
		next = NULL;
	if (record->category != CATEGORY_CONTEXT)
		check_fit(unit, wave, record, next);
	/* The INST that would have closed it never came. */
	if (record->category == CATEGORY_OPEN) {
		record->start = record->issue;
		record->category = CATEGORY_NONE;
	}
	if (link_of(unit, record->site)->flags & INSN_SCALED_MATRIX)
		gfx9_widen(record, gfx9_before(wave, record)->end, next ? next->start : limit);
	if (!join_barrier(unit, wave, record, next))
		add_insn(unit, wave, record);
	if (wave->open == record)
		wave->open = record->next;
	wave->head = record->next;
}

static bool is_plain(const struct gfx9_unit *unit, const struct gfx9_wave *wave)
{
	const struct gfx9_record *head = wave->head;
	u64 step;

	if (!wave->had_insns || head->next != wave->open || head->exit == GFX9_EXIT_AWAITED ||
	    head->category == CATEGORY_CONTEXT || head->start < wave->latest ||
	    head->issue > head->end)
		return false;
	step = head->category == CATEGORY_IMMED ? head->issue - GFX9_STEP : head->issue;
	for (const struct gfx9_record *open = wave->open; open != wave->tail; open = open->next) {
		if (open->category != CATEGORY_OPEN || open->issue <= step)
			return false;
		step = open->issue;
	}
	return step <= unit->simds[wave->track / GFX9_TRACKS_PER_SIMD].last;
}

void gfx9_release(struct gfx9_unit *unit, struct gfx9_wave *wave)
{
	while (wave->open != wave->tail && wave->open->category != CATEGORY_OPEN)
		wave->open = wave->open->next;
	while (wave->head != wave->open && wave->head->next != wave->open &&
	       wave->head->exit != GFX9_EXIT_AWAITED)
		release_head(unit, wave, 0);
	wave->is_plain = is_plain(unit, wave);
}

void gfx9_release_oldest(struct gfx9_unit *unit, struct gfx9_wave *wave)
{
	wave->late_pcs += wave->head->exit == GFX9_EXIT_AWAITED;
	release_head(unit, wave, 0);
	gfx9_release(unit, wave);
	wave->is_plain = false;
}

void gfx9_release_all(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time)
{
	while (wave->head != wave->tail)
		release_head(unit, wave, time + GFX9_STEP);
	wave->is_plain = false;
}
