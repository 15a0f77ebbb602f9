// SPDX-License-Identifier: MIT
/* One stretch of the page's timeline: a highlight, with as much time around it as fits. */
#include "export/html/html.h"

/* The most time on each side of a highlight, in multiples of its length. */
#define MARGIN_MAX 16.0
/* Of the limit. The time around a highlight may be busier than the highlight itself. */
#define AIMED_FOR 0.9

struct stretch_writer {
	struct page *page;
	struct timeline *timeline;
	struct stretch stretch;
	u32 *numbers; /* of each instruction in the page, from 1; 0 if its wave has no lane */
	VEC(struct code_address) sites;
	struct map site_index;
};

static u32 number_of(const struct stretch_writer *writer, u32 insn)
{
	return insn == NO_INDEX ? 0 : writer->numbers[insn];
}

/* The limit on instructions cannot foresee how long their texts are. */
static void write_words(struct page *page, const char *text)
{
	page_text(page, page_room(page) ? text : "no room in this page for its text");
}

static int write_insns(struct stretch_writer *writer)
{
	const struct stretch *stretch = &writer->stretch;
	struct output *output = writer->page->output;
	u32 count = 0;

	output_char(json_key(output, "insns"), '[');
	for (u32 i = 0; i < stretch->insns.count; i++) {
		const struct stretch_insn *insn = &stretch->insns.items[i];
		struct code_address address = insn->timed.address;
		u32 site;

		if (stretch->waves.items[insn->wave].lane == NO_INDEX)
			continue;
		site = map_index(&writer->sites, &writer->site_index, address.object, address.vaddr,
				 address);
		if (site == NO_INDEX)
			return -ENOMEM;
		writer->numbers[i] = ++count;
		output_char(output, '[');
		json_u64(output, site);
		write_words(writer->page, stretch_explain(writer->timeline, stretch, i).text);
		if (insn->load != NO_INDEX || insn->episode != NO_INDEX)
			json_u64(output, number_of(writer, insn->load));
		if (insn->episode != NO_INDEX)
			json_u64(output, insn->episode);
		json_close(output, ']');
	}
	json_close(output, ']');
	return 0;
}

static void write_sites(const struct stretch_writer *writer)
{
	struct analysis *analysis = writer->timeline->analysis;
	struct output *output = writer->page->output;

	output_char(json_key(output, "sites"), '[');
	vec_for_each(address, &writer->sites) {
		u32 site = profile_find_site(&analysis->profile, *address);

		output_char(output, '[');
		write_words(writer->page, instruction_at(analysis, *address).text);
		page_frame(writer->page, analysis, *address);
		if (address->object != NO_INDEX)
			json_u64(output, address->vaddr);
		if (address->object != NO_INDEX && site != NO_INDEX)
			json_u64(output, analysis->profile.sites.items[site].kernel);
		json_close(output, ']');
	}
	json_close(output, ']');
}

static void write_lane(const struct stretch_writer *writer, const struct stretch_lane *lane)
{
	struct output *output = writer->page->output;
	u64 time = writer->stretch.place.begin;

	output_char(output, '{');
	json_text(json_key(output, "name"), lane->name);
	json_u64(json_key(output, "isPipe"), lane->is_pipe);
	output_char(json_key(output, "spans"), '[');
	vec_for_each(span, &lane->spans) {
		json_u64(output, span->begin - time);
		json_u64(output, span->end - span->begin);
		json_u64(output, span->state);
		json_u64(output, number_of(writer, span->insn));
		time = span->end;
	}
	json_close(output, ']');
	json_close(output, '}');
}

static void write_episode(const struct stretch_writer *writer,
			  const struct stretch_episode *episode)
{
	const struct stretch *stretch = &writer->stretch;
	const struct stretch_wave *late = &stretch->waves.items[episode->late_wave];
	struct output *output = writer->page->output;

	output_char(output, '{');
	json_u64(json_key(output, "first"), episode->first_arrival);
	json_u64(json_key(output, "last"), episode->last_arrival);
	json_u64(json_key(output, "barrier"), number_of(writer, episode->late_insn));
	json_u64(json_key(output, "longest"),
		 number_of(writer,
			   stretch_find_insn(stretch, late->serial, episode->longest.time)));
	if (late->lane != NO_INDEX)
		json_u64(json_key(output, "lane"), late->lane);
	json_close(output, '}');
}

static void write_numbers(struct output *output, const char *key, const u64 *numbers, u32 count)
{
	output_char(json_key(output, key), '[');
	for (u32 i = 0; i < count; i++)
		json_u64(output, numbers[i]);
	json_close(output, ']');
}

static void write_place(const struct stretch_writer *writer, const struct timeline_place *opening)
{
	const struct timeline *timeline = writer->timeline;
	const struct timeline_place *place = &writer->stretch.place;
	struct output *output = writer->page->output;
	u64 ns[] = { timeline_ns(timeline, place->stream, place->begin),
		     timeline_ns(timeline, place->stream, place->end) };

	json_u64(json_key(output, "simd"), place->simd);
	write_numbers(output, "ns", ns, ARRAY_SIZE(ns));
	write_numbers(output, "cycles", (u64[]){ place->begin, place->end }, 2);
	write_numbers(output, "opening", (u64[]){ opening->begin, opening->end }, 2);
	vec_for_each(cu, &timeline->cus) {
		if (cu->is_traced && vec_find(stream, &cu->streams, *stream == place->stream)) {
			json_u64(json_key(output, "cu"), vec_index(&timeline->cus, cu));
			return;
		}
	}
}

/* Replaces the stretch by a longer one around it, unless that would not hold all of it. */
static int widen(struct stretch_writer *writer, u32 most_insns)
{
	struct timeline_place place = writer->stretch.place;
	double spare = AIMED_FOR * most_insns / max(writer->stretch.insns.count, 1U) - 1;
	u64 margin =
		(u64)(fmin(fmax(spare / 2, 0), MARGIN_MAX) * (double)(place.end - place.begin));
	u64 stream_end = writer->timeline->profile->clock_map.streams[place.stream].cycles;
	struct stretch wider;
	int err;

	if (!margin)
		return 0;
	place.begin -= min(margin, place.begin);
	place.end += min(margin, stream_end - min(stream_end, place.end));
	err = stretch_load(&wider, writer->timeline, &place, most_insns);
	if (!err && wider.place.end >= writer->stretch.place.end)
		swap(wider, writer->stretch);
	stretch_free(&wider);
	return err;
}

static int write_contents(struct stretch_writer *writer)
{
	const struct stretch *stretch = &writer->stretch;
	struct output *output = writer->page->output;

	writer->numbers = calloc(stretch->insns.count + 1, sizeof(*writer->numbers));
	if (!writer->numbers || write_insns(writer))
		return diag_no_memory(writer->timeline->analysis->diag);
	write_sites(writer);
	page_text_member(writer->page, "where", stretch->title);
	write_numbers(output, "trips", stretch->trips.items, stretch->trips.count);
	write_numbers(output, "losses", stretch->losses.items, stretch->losses.count);
	output_char(json_key(output, "lanes"), '[');
	vec_for_each(lane, &stretch->lanes)
		write_lane(writer, lane);
	json_close(output, ']');
	output_char(json_key(output, "episodes"), '[');
	vec_for_each(episode, &stretch->episodes)
		write_episode(writer, episode);
	json_close(output, ']');
	return 0;
}

int html_write_stretch(struct page *page, struct timeline *timeline,
		       const struct timeline_highlight *highlight, u32 most_insns)
{
	struct stretch_writer writer = { .page = page, .timeline = timeline };
	struct stretch *stretch = &writer.stretch;
	struct output *output = page->output;
	int err = stretch_load(stretch, timeline, &highlight->place, most_insns);
	struct timeline_place opening = stretch->place;
	u32 chosen = err ? NO_INDEX : stretch_main_insn(stretch), serial = NO_INDEX;
	u64 time = 0;

	if (chosen != NO_INDEX) {
		serial = stretch->waves.items[stretch->insns.items[chosen].wave].serial;
		time = stretch->insns.items[chosen].timed.time;
	}
	output_char(output, '{');
	page_text_member(page, "title", highlight->title);
	json_u64(json_key(output, "kernel"), highlight->kernel);
	json_u64(json_key(output, "isCut"), stretch->is_cut);
	err = err ?: widen(&writer, most_insns) ?: write_contents(&writer);
	if (!err) {
		write_place(&writer, &opening);
		json_u64(json_key(output, "chosen"),
			 number_of(&writer, stretch_find_insn(stretch, serial, time)));
	}
	json_close(output, '}');

	free(writer.numbers);
	vec_free(&writer.sites);
	map_free(&writer.site_index);
	stretch_free(stretch);
	return err;
}
