// SPDX-License-Identifier: MIT
/* pprof's profile.proto, gzipped. Repeated fields may interleave, so it is written as it is made. */
#define ZLIB_CONST
#include <stdio.h>
#include <zlib.h>

#include "base/progress.h"
#include "export/protobuf.h"
#include "export/stack.h"
#include "format/sharing.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_MEMORY_LEVEL 8

/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_TIME_NANOS = 9, PROFILE_DURATION_NANOS, PROFILE_COMMENT = 13,
       PROFILE_DEFAULT_SAMPLE_TYPE };
enum { PAIR_FIRST = 1, PAIR_SECOND }; /* a ValueType's type and unit; a Label's key and string */
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
/* clang-format on */

struct pprof {
	const struct exporter *exporter;
	z_stream gzip;
	struct buffer message; /* of the Profile, not yet compressed */
	struct map strings;    /* by hash */
	struct map functions;  /* by name and file */
	struct map mappings;   /* by object */
	struct map locations;  /* by site, or else by function and line */
	const struct profile_call *call;
	VEC(u32) call_locations; /* of @call, outermost first */
	struct stack_maker maker;
};

static void compress_message(struct pprof *pprof, int flush)
{
	struct output *output = pprof->exporter->output;

	pprof->gzip.next_in = pprof->message.bytes;
	pprof->gzip.avail_in = (uInt)pprof->message.size;
	do {
		pprof->gzip.next_out = (Bytef *)output_reserve(output, KIB(4));
		pprof->gzip.avail_out = (uInt)(output->end - output->at);
		deflate(&pprof->gzip, flush);
		output->at = (char *)pprof->gzip.next_out;
	} while (!pprof->gzip.avail_out);
	pprof->message.size = 0;
}

/* Gives whether the key is new, and its number from 0 either way. */
static bool intern(struct pprof *pprof, struct map *map, u64 key1, u64 key2, u32 *number)
{
	*number = map_get(map, key1, key2);
	if (*number != NO_INDEX)
		return false;
	*number = (u32)map->count;
	if (map_set(map, key1, key2, *number))
		pprof->message.failed = true;
	return true;
}

/* These four may write a field of the Profile, so none may be called inside a nested message. */
static u32 string_of(struct pprof *pprof, const char *text)
{
	struct hash hash = hash_bytes(text, strlen(text));
	u32 index;

	if (intern(pprof, &pprof->strings, hash.low, hash.high, &index))
		proto_string(&pprof->message, PROFILE_STRING, text);
	return index;
}

static u32 function_of(struct pprof *pprof, const char *name, const char *file)
{
	u32 name_index = string_of(pprof, name), file_index = string_of(pprof, file), number;

	if (intern(pprof, &pprof->functions, name_index, file_index, &number)) {
		size_t begun = proto_begin(&pprof->message, PROFILE_FUNCTION);

		proto_number(&pprof->message, FUNCTION_ID, number + 1);
		proto_number(&pprof->message, FUNCTION_NAME, name_index);
		proto_number(&pprof->message, FUNCTION_FILE, file_index);
		proto_end(&pprof->message, begun);
	}
	return number + 1;
}

/* The content's hash as the build id lets a profile store merge the same code from many hosts. */
static u32 mapping_of(struct pprof *pprof, u32 index)
{
	const struct code_object *object = &pprof->exporter->profile->capture->objects.items[index];
	char build_id[2 * sizeof(struct hash) + 1] = "";
	u32 number, file, id;
	struct hash hash;
	size_t begun;

	if (!intern(pprof, &pprof->mappings, index, 0, &number))
		return number + 1;
	if (!source_hash(&object->source, &hash, &(struct diag){ 0 }))
		snprintf(build_id, sizeof(build_id), "%016" PRIx64 "%016" PRIx64, hash.high,
			 hash.low);
	file = string_of(pprof, object->name);
	id = string_of(pprof, build_id);
	begun = proto_begin(&pprof->message, PROFILE_MAPPING);
	proto_number(&pprof->message, MAPPING_ID, number + 1);
	proto_number(&pprof->message, MAPPING_LIMIT, GPU_ADDRESS_MASK);
	proto_number(&pprof->message, MAPPING_FILE, file);
	proto_number(&pprof->message, MAPPING_BUILD_ID, id);
	proto_number(&pprof->message, MAPPING_HAS_FUNCTIONS, true);
	proto_end(&pprof->message, begun);
	return number + 1;
}

/* @frames are outermost first. */
static void add_location(struct pprof *pprof, u32 id, struct code_address address,
			 const struct source_frame *frames, u32 count)
{
	u32 mapping = address.object == NO_INDEX ? 0 : mapping_of(pprof, address.object);
	u32 functions[SOURCE_FRAMES_MAX];
	size_t begun;

	for (u32 i = 0; i < count; i++)
		functions[i] = function_of(pprof, frames[i].function,
					   shared_source_path(frames[i].file));
	begun = proto_begin(&pprof->message, PROFILE_LOCATION);
	proto_number(&pprof->message, LOCATION_ID, id);
	proto_number(&pprof->message, LOCATION_MAPPING, mapping);
	proto_number(&pprof->message, LOCATION_ADDRESS, mapping ? address.vaddr : 0);
	while (count--) {
		size_t line = proto_begin(&pprof->message, LOCATION_LINE);

		proto_number(&pprof->message, LINE_FUNCTION, functions[count]);
		proto_number(&pprof->message, LINE_NUMBER, frames[count].line);
		proto_end(&pprof->message, line);
	}
	proto_end(&pprof->message, begun);
}

static u32 location_of_frame(struct pprof *pprof, struct source_frame frame)
{
	u32 function = function_of(pprof, frame.function, shared_source_path(frame.file)), number;

	if (intern(pprof, &pprof->locations, function, frame.line, &number))
		add_location(pprof, number + 1, (struct code_address){ NO_INDEX, 0 }, &frame, 1);
	return number + 1;
}

static u32 location_of_name(struct pprof *pprof, const char *name)
{
	return location_of_frame(pprof, (struct source_frame){ .function = name, .file = "" });
}

/* No function has the id 0, so this key is no frame's. */
static u32 location_of_site(struct pprof *pprof, u32 site, struct stack *stack)
{
	u32 number;

	if (!intern(pprof, &pprof->locations, 0, site, &number))
		return number + 1;
	/* The label tells apart builds of a kernel that share their name. */
	if (!stack->frame_count)
		stack->frames[stack->frame_count++] = (struct source_frame){ .file = "" };
	stack->frames[0].function = stack->kernel->label;
	add_location(pprof, number + 1, stack->site->address, stack->frames, stack->frame_count);
	return number + 1;
}

static void add_pair(struct pprof *pprof, u32 field, u32 first, u32 second)
{
	size_t begun = proto_begin(&pprof->message, field);

	proto_number(&pprof->message, PAIR_FIRST, first);
	proto_number(&pprof->message, PAIR_SECOND, second);
	proto_end(&pprof->message, begun);
}

/* Every profile has the same four values, so that any two merge. */
static void add_header(struct pprof *pprof, const struct caveat *caveat)
{
	static const char *const types[] = { "cycles", "exposed_cycles", "samples" };
	const struct profile *profile = pprof->exporter->profile;
	struct buffer *message = &pprof->message;
	u32 count, time;

	string_of(pprof, "");
	count = string_of(pprof, "count");
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		add_pair(pprof, PROFILE_SAMPLE_TYPE, string_of(pprof, types[i]), count);
	time = string_of(pprof, "gpu_time");
	add_pair(pprof, PROFILE_SAMPLE_TYPE, time, string_of(pprof, "nanoseconds"));
	proto_number(message, PROFILE_DEFAULT_SAMPLE_TYPE,
		     string_of(pprof, stacks_are_timed(profile) ? "gpu_time"
				      : profile->total.exposed	? "exposed_cycles"
				      : profile->total.hits	? "cycles"
								: "samples"));
	if (profile->capture->origins.count)
		proto_number(message, PROFILE_TIME_NANOS,
			     profile->capture->origins.items[0].date * NSEC_PER_SEC);
	proto_number(message, PROFILE_DURATION_NANOS, pprof->exporter->analysis->health.covered_ns);
	if (stacks_are_timed(profile))
		proto_number(
			message, PROFILE_COMMENT,
			string_of(
				pprof,
				"gpu_time with the tag 'launches' is divided as in the kernel's traced launches"));
	if (*caveat->text)
		proto_number(message, PROFILE_COMMENT, string_of(pprof, caveat->text));
}

/* Its stack is @location below @pprof->call_locations. */
struct pprof_sample {
	u32 location;
	struct share share;
	u64 ns;
	const char *cause, *instruction;
	bool is_estimate;
};

static void add_sample(struct pprof *pprof, const struct pprof_sample *sample)
{
	const char *labels[][2] = {
		{ "cause", sample->cause },
		{ "instruction", sample->instruction },
		{ "launches", sample->is_estimate ? ESTIMATE_NAME : "" },
	};
	struct buffer *message = &pprof->message;
	u32 strings[ARRAY_SIZE(labels)][2];
	size_t begun;

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		strings[i][0] = string_of(pprof, labels[i][0]);
		strings[i][1] = string_of(pprof, labels[i][1]);
	}
	begun = proto_begin(message, PROFILE_SAMPLE);
	proto_number(message, SAMPLE_LOCATION, sample->location);
	for (u32 i = pprof->call_locations.count; i--;)
		proto_number(message, SAMPLE_LOCATION, pprof->call_locations.items[i]);
	proto_number(message, SAMPLE_VALUE, sample->share.cycles);
	proto_number(message, SAMPLE_VALUE, sample->share.exposed);
	proto_number(message, SAMPLE_VALUE, sample->share.samples);
	proto_number(message, SAMPLE_VALUE, sample->ns);
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++) {
		if (strings[i][1])
			add_pair(pprof, SAMPLE_LABEL, strings[i][0], strings[i][1]);
	}
	proto_end(message, begun);
	compress_message(pprof, Z_NO_FLUSH);
}

/* What was measured at a site is summed over its callers, so it has no host frames. */
static int add_site(struct pprof *pprof, u32 site)
{
	struct stack stack;
	int err = stack_of_site(&pprof->maker, pprof->exporter, site, &stack);

	for (enum reason reason = 0; !err && reason < REASON_COUNT; reason++) {
		struct share share = site_share(pprof->exporter->profile, stack.site, reason);

		if (share.cycles || share.exposed || share.samples)
			add_sample(pprof, &(struct pprof_sample){
						  .location = location_of_site(pprof, site, &stack),
						  .share = share,
						  .cause = reason_info(reason)->name,
						  .instruction = stack.instruction.text });
	}
	return err;
}

static void push_location(struct pprof *pprof, u32 location)
{
	if (vec_add(&pprof->call_locations, location))
		pprof->message.failed = true;
}

static int start_call(struct pprof *pprof, const struct profile_call *call)
{
	struct host_stack host;
	int err = stack_of_call(&pprof->maker, pprof->exporter, call, &host);

	pprof->call = call;
	pprof->call_locations.count = 0;
	for (u32 i = 0; !err && i < host.frame_count; i++)
		push_location(pprof, location_of_frame(pprof, host.frames[i]));
	return err;
}

static int add_part(void *context, const struct call_part *part)
{
	struct pprof *pprof = context;
	const struct profile_kernel *kernel =
		&pprof->exporter->profile->kernels.items[part->call->kernel];
	struct pprof_sample sample = { .ns = part->ns,
				       .instruction = "",
				       .is_estimate = part->is_estimate };
	int err = part->call == pprof->call ? 0 : start_call(pprof, part->call);
	u32 depth = pprof->call_locations.count;
	struct stack stack;

	if (!err && part->site != NO_INDEX)
		err = stack_of_site(&pprof->maker, pprof->exporter, part->site, &stack);
	if (err)
		return err;
	if (part->site == NO_INDEX) {
		sample.location = location_of_name(pprof, kernel->label);
		sample.cause = part->rest;
	} else {
		if (stack.kernel != kernel)
			push_location(pprof, location_of_name(pprof, kernel->label));
		sample.location = location_of_site(pprof, part->site, &stack);
		sample.cause = reason_info(part->reason)->name;
		sample.instruction = stack.instruction.text;
	}
	add_sample(pprof, &sample);
	pprof->call_locations.count = depth;
	return 0;
}

int export_pprof(const struct exporter *exporter)
{
	struct caveat caveat = analysis_caveat(exporter->analysis);
	struct pprof pprof = { .exporter = exporter };
	int err = 0;

	if (deflateInit2(&pprof.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return diag_no_memory(exporter->diag);
	add_header(&pprof, &caveat);
	progress_begin(PHASE_WRITING, TALLY_INSNS, exporter->profile->sites.count);
	for (u32 site = 0; !err && site < exporter->profile->sites.count; site++) {
		err = add_site(&pprof, site);
		progress_count(TALLY_INSNS, 1);
	}
	if (!err && stacks_are_timed(exporter->profile))
		err = for_each_call_part(exporter, add_part, &pprof);
	compress_message(&pprof, Z_FINISH);
	if (pprof.message.failed)
		err = diag_no_memory(exporter->diag);

	deflateEnd(&pprof.gzip);
	buffer_free(&pprof.message);
	map_free(&pprof.strings);
	map_free(&pprof.functions);
	map_free(&pprof.mappings);
	map_free(&pprof.locations);
	vec_free(&pprof.call_locations);
	stack_maker_free(&pprof.maker);
	return err;
}
