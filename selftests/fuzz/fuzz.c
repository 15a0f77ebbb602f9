// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "analyze/health.h"
#include "base/io/tree.h"
#include "capture/launches.h"
#include "decode/decoder.h"
#include "decode/pc/sample.h"
#include "decode/spm.h"
#include "decode/token.h"
#include "fuzz/fuzz.h"
#include "unit/memory_input.h"

#define TAPES_MAX 4
/* Series may overlap, so a small file can hold very many values. */
#define VALUES_READ_MAX 4096

/* Volatile, so that every byte handed out is really read. */
static volatile size_t sink;

static void listen(void *context __maybe_unused, enum diag_level level __maybe_unused,
		   const char *text)
{
	check(*text);
}

const struct target *fuzz_pick_target(struct cursor *input)
{
	size_t count = 1;

	while (target_at(count))
		count++;
	return target_at(cursor_u8(input) % count);
}

void fuzz_begin_capture(struct capture *capture, const struct target *target)
{
	*capture = (struct capture){ 0 };
	check(vec_push(&capture->origins) && vec_push(&capture->devices) &&
	      vec_push(&capture->processes) && vec_push(&capture->windows));
	capture->origins.items[0] = (struct origin){ .path = "fuzz", .format = "", .command = "" };
	capture->processes.items[0].command = "";
	device_set_typical(capture->devices.items, target);
}

struct tally {
	bool alive[TRACE_TRACKS];
	u64 rows, begins, ends;
};

static void check_rows(const struct trace_decoder *decoder, const struct trace_event *event,
		       struct tally *tally)
{
	for (u32 i = 0; i < event->insns.count; i++) {
		const struct trace_insn *row = &event->insns.items[i];

		check(row->track < TRACE_TRACKS && tally->alive[row->track]);
		check(row->site < decoder->sites.sites.count && row->category < CATEGORY_COUNT);
	}
	tally->rows += event->insns.count;
}

static void check_event(const struct trace_decoder *decoder, const struct trace_event *event,
			struct tally *tally)
{
	const struct trace_wave *wave = &event->wave;
	bool begins = event->kind == TRACE_WAVE_BEGIN;

	if (event->kind == TRACE_INSNS) {
		check_rows(decoder, event, tally);
	} else if (begins || event->kind == TRACE_WAVE_END) {
		*(begins ? &tally->begins : &tally->ends) += 1;
		check(wave->site < decoder->sites.sites.count &&
		      (begins || wave->begin <= wave->end));
		if (wave->track != NO_TRACK) {
			check(wave->track < TRACE_TRACKS && tally->alive[wave->track] != begins);
			tally->alive[wave->track] = begins;
		}
	} else if (event->kind == TRACE_STATE) {
		check(event->state.track < TRACE_TRACKS && event->state.state < STATE_COUNT);
	} else if (event->kind == TRACE_GAP) {
		check(event->gap.track < TRACE_TRACKS || event->gap.track == NO_TRACK);
	} else if (event->kind == TRACE_MARKER) {
		sink = strlen(event->marker.name) + strlen(marker_kind_name(event->marker.kind));
	}
}

static int check_token(void *context __maybe_unused, const struct token *token)
{
	check(token->bits && token->field_count <= TOKEN_MAX_FIELDS && *token->name);
	return 0;
}

static void exercise_streams(const struct capture *capture, struct code_cache *code,
			     struct diag *diag)
{
	struct trace_decoder *decoder = capture->streams.count ? trace_decoder_new(capture, code)
							       : NULL;

	for (u32 stream = 0; decoder && stream < capture->streams.count; stream++) {
		/* Either order of instructions gets half of the inputs. */
		u32 order = capture->streams.items[stream].source.size % 2 ? TRACE_BY_WAVE : 0;
		int result = trace_start(decoder, stream, (BIT(TRACE_EVENT_KIND_COUNT) - 1) | order,
					 diag);
		const struct trace_event *event;
		struct tally tally = { 0 };

		if (result)
			continue;
		while ((result = trace_next(decoder, &event)) > 0)
			check_event(decoder, event, &tally);
		check(result ||
		      (tally.rows == trace_summary(decoder)->rows && tally.begins == tally.ends &&
		       tally.ends == trace_summary(decoder)->waves));
		token_for_each(capture, stream, check_token, NULL, diag);
	}
	if (decoder)
		trace_decoder_free(decoder);
}

static int check_sample(void *context, const struct sample *sample)
{
	const struct capture *capture = context;

	check(sample->process == NO_INDEX || sample->process < capture->processes.count);
	check(sample->address.object == NO_INDEX ||
	      sample->address.object < capture->objects.count);
	check(sample->reason < NOT_ISSUED_COUNT && sample->type < ISSUE_TYPE_COUNT);
	return 0;
}

static void exercise_counters(const struct capture *capture, u32 set, struct diag *diag)
{
	u32 series_count = capture->counter_sets.items[set].series_count, samples;
	struct spm_reader *reader;

	if (spm_open(capture, set, &reader, diag))
		return;
	samples = spm_sample_count(reader);
	for (u32 i = 0; samples && i < min(series_count, (u32)VALUES_READ_MAX); i++)
		sink = spm_value(reader, i, 0) + spm_value(reader, i, samples - 1);
	for (u32 i = 0; i < min(samples, (u32)VALUES_READ_MAX); i++)
		sink = spm_timestamp(reader, i);
	spm_close(reader);
}

static void exercise_derived(const struct derived_set *set, struct diag *diag)
{
	static double values[VALUES_READ_MAX];

	for (u32 level = 0; level < DERIVED_LEVEL_COUNT; level++) {
		for (u32 i = 0; i < set->counts[level]; i++) {
			const struct derived_item *item = &set->items[level][i];

			sink = strlen(item->name) + strlen(item->description);
			for (u32 child = 0; child < item->child_count; child++)
				check(level + 1 < DERIVED_LEVEL_COUNT &&
				      item->children[child] < set->counts[level + 1]);
			if (level != DERIVED_GROUP && set->sample_count <= VALUES_READ_MAX)
				derived_read_values(set, level, i, values, diag);
		}
	}
}

static int check_launch(void *context, const struct launch_record *launch)
{
	const struct capture *capture = context;

	check(launch->process < capture->processes.count &&
	      launch->device < capture->devices.count);
	sink = strlen(launch->kernel);
	return 0;
}

void fuzz_exercise(struct capture *capture)
{
	struct code_cache *code = code_cache_new(capture);
	struct diag diag = { .listener = listen };

	check(code);
	health_report_losses(capture, &diag);
	exercise_streams(capture, code, &diag);
	for (u32 set = 0; set < capture->sample_sets.count; set++)
		sample_for_each(capture, code, set, check_sample, capture, &diag);
	for (u32 set = 0; set < capture->counter_sets.count; set++)
		exercise_counters(capture, set, &diag);
	launch_for_each(capture, check_launch, capture, &diag);
	vec_for_each(set, &capture->derived_sets)
		exercise_derived(set, &diag);
	vec_for_each(event, &capture->queue_events)
		check(event->queue < capture->queues.count && event->kind < QUEUE_EVENT_KIND_COUNT);
	code_cache_report(code, &diag);
	code_cache_free(code);
	capture_free(capture);
}

void fuzz_file(const u8 *data, size_t size)
{
	struct source source = source_from_memory("fuzz", data, size);
	struct diag diag = { .listener = listen };
	struct capture capture = { 0 };

	if (read_memory(&capture, &source, &diag)) {
		check(*diag.error);
		capture_free(&capture);
		return;
	}
	fuzz_exercise(&capture);
}

static const char *made_folder;

static void remove_folder(void)
{
	tree_remove(made_folder);
}

static void put_file(const char *name, const u8 *bytes, size_t size)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", made_folder, name);
	unlink(path);
	if (!size)
		return;
	file = fopen(path, "wb");
	check(file && fwrite(bytes, size, 1, file) && !fclose(file));
}

void fuzz_folder(char *folder, const char *const *names, size_t count, const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size);
	struct diag diag = { .listener = listen };
	struct capture capture = { 0 };

	check(made_folder || (mkdtemp(folder) && !atexit(remove_folder)));
	made_folder = folder;
	for (size_t i = 0; i < count; i++) {
		size_t length = in.left && i + 1 < count ? strnlen((const char *)in.at, in.left)
							 : in.left;

		put_file(names[i], in.at, length);
		cursor_take(&in, min(length + 1, in.left));
	}
	check(!capture_read(&capture, folder, &(struct input_hints){ 0 }, &diag) || *diag.error);
	fuzz_exercise(&capture);
}

struct tape {
	const char *chip;
	struct capture capture;
	struct source code; /* in memory */
};

static const struct tape *tape_of(const char *chip)
{
	static struct tape tapes[TAPES_MAX];
	struct tape *tape = tapes;
	struct diag diag = { 0 };
	char path[PATH_MAX];
	u8 *bytes;

	while (tape->chip && strcmp(tape->chip, chip))
		tape++;
	if (tape->chip)
		return tape;
	snprintf(path, sizeof(path), "%s/tapes/%s", getenv("SQTRACE_BUILD") ?: "build", chip);
	if (capture_read(&tape->capture, path, &(struct input_hints){ 0 }, &diag) ||
	    source_load(&tape->capture.objects.items[0].source, MIB(1), &bytes, &diag)) {
		fprintf(stderr, "%s\n", diag.error);
		exit(1);
	}
	tape->chip = chip;
	tape->code = source_from_memory("code", bytes, tape->capture.objects.items[0].source.size);
	return tape;
}

void fuzz_begin_stream(struct capture *capture, const char *chip, const u8 *data, size_t size)
{
	const struct tape *tape = tape_of(chip);

	fuzz_begin_capture(capture, tape->capture.devices.items[0].target);
	check(vec_push(&capture->objects) && vec_push(&capture->loads) &&
	      vec_push(&capture->streams));
	capture->objects.items[0] =
		(struct code_object){ .number = 1, .name = "code", .source = tape->code };
	capture->loads.items[0].base = tape->capture.loads.items[0].base;
	capture->streams.items[0] =
		(struct stream){ .name = "fuzz", .source = source_from_memory("fuzz", data, size) };
}

void fuzz_stream(const char *chip, const u8 *data, size_t size)
{
	struct capture capture;

	fuzz_begin_stream(&capture, chip, data, size);
	fuzz_exercise(&capture);
}
