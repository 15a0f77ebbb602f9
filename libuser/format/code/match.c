// SPDX-License-Identifier: MIT
#include "base/progress.h"
#include "base/text.h"
#include "format/att/att.h"
#include "format/code/match.h"
#include "format/code/missing.h"

/* Runtimes load an object at the start of a page. */
#define LOAD_ALIGNMENT KIB(4)
/* Hardware that preloads a kernel's arguments enters it this far past its symbol. */
#define PRELOAD_SKIP 256
/* For one missing object. A misfit later than so many instructions is the decoder's to report. */
#define TRIAL_ROWS_MAX 4000000
#define TRIALS_MAX 4096

/* Why one object is likelier than another, weakest first. Only the likeliest that fit count. */
enum evidence {
	SAME_TARGET = BIT(0),
	SAME_SIZE = BIT(1),
	NAMED_BY_USER = BIT(2),
	EVIDENCE_END = BIT(3),
};

/* A loose object in the place of a missing one. */
struct placement {
	struct loose_file *file;
	const struct embedded_object *object;
	u64 base;
	struct hash kernel; /* of the name and bytes of the kernel that would have run */
};

/* The search for one missing object. */
struct matcher {
	struct reading *reading;
	const struct missing_code *missing;
	const struct stream *first_stream;
	u32 trials;
	struct placement best;
	const struct loose_file *rival; /* it fits too, but with another kernel */
	bool target_is_open;		/* objects for different targets fit */
};

int loose_code_add(struct loose_code *code, const struct source *file, struct diag *diag)
{
	return vec_add(&code->files, (struct loose_file){ .source = *file }) ? diag_no_memory(diag)
									     : 0;
}

void loose_code_free(struct loose_code *code)
{
	vec_for_each(file, &code->files)
		vec_free(&file->objects.list);
	vec_free(&code->files);
}

/* A file may be both named and found beside the traces, and be used as only one of those. */
static bool is_in_use(const struct capture *capture, const struct loose_file *file)
{
	return vec_find(object, &capture->objects,
			object->source.path && !strcmp(object->source.path, file->source.path));
}

void loose_code_tell(const struct loose_code *code, const struct reading *reading)
{
	struct diag *diag = reading->diag;
	const struct loose_file *misfit = NULL, *unused = NULL;
	u32 misfits = 0, unused_count = 0;

	vec_for_each(file, &code->files) {
		if (!file->fits && file->misfit && !misfits++)
			misfit = file;
		if (!file->fits && !file->misfit && !is_in_use(reading->capture, file) &&
		    !unused_count++)
			unused = file;
	}
	if (misfit)
		diag_warn(diag,
			  "left out %s%s: its code does not fit the instructions that ran in %s, "
			  "so it is from another build",
			  misfit->source.path, misfits > 1 ? " and more" : "", misfit->misfit);
	if (unused)
		diag_note(diag, "left out %s%s: %s", unused->source.path,
			  unused_count > 1 ? " and more" : "",
			  unused->searched && !unused->objects.list.count
				  ? "it holds no GPU code"
				  : "no traced instruction needs its code");
}

static struct code_object object_of(const struct matcher *matcher, const struct placement *place)
{
	return (struct code_object){ .origin = matcher->reading->capture->processes
						       .items[matcher->missing->process]
						       .origin,
				     .process = matcher->missing->process,
				     .number = matcher->missing->load.number,
				     .name = path_leaf(place->file->source.path),
				     .source = place->object->source };
}

/* Gives 1 if the missing object's streams fit the code of @decoder, 0 if not, or -ENOMEM. */
static int streams_fit(const struct missing_code *missing, struct trace_decoder *decoder)
{
	const struct trace_summary *summary = trace_summary(decoder);
	u64 rows = 0;

	for (u32 i = 0; i < missing->streams.count && rows < TRIAL_ROWS_MAX; i++) {
		const struct trace_event *event;
		struct diag ignored = { 0 };
		int result = trace_start(decoder, missing->streams.items[i],
					 BIT(TRACE_GAP) | BIT(TRACE_INSNS), &ignored);

		while (result >= 0 &&
		       rows + summary->rows - summary->unresolved_rows < TRIAL_ROWS_MAX &&
		       (result = trace_next(decoder, &event)) > 0) {
			if (event->kind != TRACE_GAP || event->gap.kind == GAP_NO_CODE)
				continue;
			if (event->gap.kind == GAP_MISFIT)
				return 0;
			/* What follows damage says nothing of the code. */
			break;
		}
		if (result == -ENOMEM)
			return result;
		rows += summary->rows - summary->unresolved_rows;
	}
	return rows != 0;
}

/* Decodes with a capture that has no code but @place's. Gives the same as streams_fit(). */
static int placement_fits(const struct matcher *matcher, const struct placement *place)
{
	struct code_object object = object_of(matcher, place);
	struct code_load load = { .process = object.process, .base = place->base };
	struct capture trial = *matcher->reading->capture;
	struct trace_decoder *decoder;
	struct code_cache *code;
	int result;

	trial.objects.items = &object;
	trial.objects.count = 1;
	trial.loads.items = &load;
	trial.loads.count = !matcher->missing->load.size;
	trial.pipelines.count = 0;
	code = code_cache_new(&trial);
	decoder = code ? trace_decoder_new(&trial, code) : NULL;
	result = decoder ? streams_fit(matcher->missing, decoder) : -ENOMEM;
	trace_decoder_free(decoder);
	code_cache_free(code);
	return result;
}

static struct hash hash_kernel(const struct code_image *image, u64 vaddr)
{
	const struct code_symbol *symbol = image_symbol_at(image, vaddr);
	struct hash hash = { 0 };
	const u8 *code;
	size_t size;

	code = symbol ? image_code_at(image, symbol->vaddr, &size) : NULL;
	if (code)
		return (struct hash){ hash_bytes(code, min(size, symbol->size)).low,
				      hash_bytes(symbol->name, strlen(symbol->name)).low };
	return source_hash(image_source(image), &hash, &(struct diag){ 0 }) ? (struct hash){ 0 }
									    : hash;
}

static int try_at(struct matcher *matcher, struct placement place, const struct code_image *image,
		  u64 vaddr)
{
	const struct placement *best = &matcher->best;
	int fits;

	place.base = (matcher->missing->pc - vaddr) & GPU_ADDRESS_MASK;
	if (!image_has_code(image, vaddr) || matcher->trials++ >= TRIALS_MAX)
		return 0;
	fits = placement_fits(matcher, &place);
	if (fits <= 0)
		return fits ? diag_no_memory(matcher->reading->diag) : 0;
	place.kernel = hash_kernel(image, vaddr);
	place.file->fits = true;
	if (!best->file)
		matcher->best = place;
	else if (memcmp(&best->kernel, &place.kernel, sizeof(place.kernel)) != 0)
		matcher->rival = place.file;
	else if (best->object->target != place.object->target)
		matcher->target_is_open = true;
	return 0;
}

/* With no marker to say where the object was, any kernel at the right offset in a page may be it. */
static int try_object(struct matcher *matcher, struct placement place)
{
	const struct missing_code *missing = matcher->missing;
	const struct code_symbol *symbols;
	struct code_image *image;
	u32 count;
	int err = image_open(&place.object->source, &image, matcher->reading->diag);

	if (err)
		return diag_contain(matcher->reading->diag, err);
	symbols = image_symbols(image, &count);
	if (missing->load.size)
		err = try_at(matcher, place, image,
			     (missing->pc - missing->load.address) & GPU_ADDRESS_MASK);
	for (u32 i = 0; !err && !missing->load.size && i < (count ?: 1); i++) {
		u64 start = count ? symbols[i].vaddr : image_code_extent(image).vaddr;
		u64 skip = (missing->pc - start) % LOAD_ALIGNMENT;

		if (!skip || (skip == PRELOAD_SKIP && (!count || skip < symbols[i].size)))
			err = try_at(matcher, place, image, start + skip);
	}
	image_close(image);
	return err;
}

static bool may_run_on(const struct embedded_object *object, const struct target *traced)
{
	return object->target ? same_trace_format(object->target, traced) : !object->unsupported;
}

static int try_file(struct matcher *matcher, struct loose_file *file, u32 evidence)
{
	struct reading *reading = matcher->reading;
	const struct device *device = stream_device(reading->capture, matcher->first_stream);
	int err = 0;

	if (!file->searched)
		err = embedded_find(&reading->unpacked->spill, &file->source, &file->objects,
				    reading->diag);
	file->searched = true;
	vec_for_each(object, &file->objects.list) {
		bool same_target = !device->target_is_guess && object->target == device->target;
		bool same_size = object->load_size == matcher->missing->load.size;

		if (same_target != !!(evidence & SAME_TARGET) ||
		    same_size != !!(evidence & SAME_SIZE))
			continue;
		file->misfit = matcher->first_stream->source.path;
		if (!err && may_run_on(object, device->target))
			err = try_object(matcher,
					 (struct placement){ .file = file, .object = object });
	}
	return err;
}

static u64 unused_number(const struct capture *capture, u32 process)
{
	u64 highest = 0;

	vec_for_each(object, &capture->objects) {
		if (object->process == process)
			highest = max(highest, object->number);
	}
	return highest + 1;
}

static int adopt(const struct matcher *matcher)
{
	struct reading *reading = matcher->reading;
	struct capture *capture = reading->capture;
	const struct placement *best = &matcher->best;
	struct code_object object = object_of(matcher, best);
	struct code_load load = { .process = object.process,
				  .object = reading_next(reading, objects),
				  .base = best->base };

	vec_for_each(stream, &matcher->missing->streams) {
		u32 index = stream_window(capture, &capture->streams.items[*stream])->device;
		struct device *device = &capture->devices.items[index];

		if (device->target_is_guess && device->facts_are_typical && best->object->target &&
		    !matcher->target_is_open)
			device_set_typical(device, best->object->target);
	}
	if (matcher->missing->load.size)
		return reading_add(reading, objects, object);
	object.number = unused_number(capture, object.process);
	return reading_add(reading, objects, object) ?: reading_add(reading, loads, load);
}

static int match_one(struct reading *reading, const struct missing_code *missing,
		     struct loose_code *beside)
{
	struct matcher matcher = {
		.reading = reading,
		.missing = missing,
		.first_stream = &reading->capture->streams.items[missing->streams.items[0]],
	};
	int err = 0;

	for (u32 evidence = EVIDENCE_END; !err && !matcher.best.file && evidence--;) {
		struct loose_code *code = evidence & NAMED_BY_USER ? reading->named_code : beside;

		for (u32 i = 0; !err && code && i < code->files.count; i++)
			err = try_file(&matcher, &code->files.items[i], evidence);
	}
	if (err || (!matcher.best.file && matcher.trials <= TRIALS_MAX))
		return err;
	if (matcher.trials > TRIALS_MAX)
		diag_warn(
			reading->diag,
			"%s: its code could be in more than %u places; name just its file with -i",
			matcher.first_stream->source.path, TRIALS_MAX);
	else if (matcher.rival)
		diag_warn(
			reading->diag,
			"%s: different kernels in %s and %s fit the instructions that ran, "
			"so neither is used; name the right file with -i, or the GPU with --target",
			matcher.first_stream->source.path, matcher.best.file->source.path,
			matcher.rival->source.path);
	else
		return adopt(&matcher);
	return 0;
}

/* An object that was placed for one kernel brings its other kernels along. */
static bool was_placed(const struct capture *capture, u32 first_load,
		       const struct missing_code *missing)
{
	for (u32 i = first_load; !missing->load.size && i < capture->loads.count; i++) {
		const struct code_load *load = &capture->loads.items[i];
		struct code_extent extent;

		if (load->process == missing->process &&
		    !image_extent(&capture->objects.items[load->object].source, &extent,
				  &(struct diag){ 0 }) &&
		    missing->pc - load->base - extent.vaddr < extent.size)
			return true;
	}
	return false;
}

int code_match(struct reading *reading, u32 first_stream, struct loose_code *beside)
{
	u32 first_load = reading_next(reading, loads);
	struct missing_list missing = { 0 };
	struct progress_goal outer;
	int err = 0;

	if (!reading->named_code && (!beside || !beside->files.count))
		return 0;
	outer = progress_begin(PHASE_LOADING_CODE, TALLY_READ, 0);
	if (missing_find(&missing, reading->capture, first_stream))
		err = diag_no_memory(reading->diag);
	vec_for_each(code, &missing.list) {
		if (!err && !was_placed(reading->capture, first_load, code))
			err = match_one(reading, code, beside);
	}
	missing_free(&missing);
	progress_resume(outer);
	return err;
}
