// SPDX-License-Identifier: MIT
/* The listing of a dispatch's code, with the sums for each instruction: code.json, or the CSV. */

#include "base/number.h"
#include "base/text.h"
#include "code/isa/mnemonic.h"
#include "decode/pc/sample_record.h"
#include "format/csv.h"
#include "format/viewer/dispatch.h"

#define ELF_OBJECT (NO_INDEX - 1)
#define KERNEL_PREFIX "; "
/* The object for kernels that have only a name. No runtime counts so far. */
#define UNPLACED_OBJECT UINT32_MAX
#define UNPLACED_STEP 8
/* Each sum becomes that many samples, so this bounds the work that a small file can ask for. */
#define SAMPLES_MAX BIT(25)

/* A row of code.json. ROCm 6.4 ends it after the latency, and only PC sampling has the last three. */
enum code_column {
	CODE_TEXT,
	CODE_LINE_NUMBER = 2,
	CODE_SOURCE,
	CODE_OBJECT,
	CODE_VADDR,
	CODE_HITS,
	CODE_LATENCY,
	CODE_STALL,
	CODE_IDLE,
	CODE_ISSUED,
	CODE_STALLED,
	CODE_REASONS,
};

enum stats_column {
	STATS_OBJECT,
	STATS_VADDR,
	STATS_HITS,
	STATS_LATENCY,
	STATS_STALL,
	STATS_IDLE,
	STATS_TEXT,
	STATS_SOURCE,
};

static const struct csv_column stats_columns[] = {
	[STATS_OBJECT] = { .name = "CodeObj" },
	[STATS_VADDR] = { .name = "Vaddr" },
	[STATS_HITS] = { .name = "Hitcount" },
	[STATS_LATENCY] = { .name = "Latency" },
	[STATS_STALL] = { .name = "Stall", .optional = true },
	[STATS_IDLE] = { .name = "Idle", .optional = true },
	[STATS_TEXT] = { .name = "Instruction" },
	[STATS_SOURCE] = { .name = "Source", .optional = true },
	{},
};

struct viewer_object {
	u32 process;
	u64 number;
	const char *path;
	struct transcript_draft draft;
};

/* The samples of one line that share a reason. */
struct sample_count {
	u32 line;
	u32 count;
	enum stall_reason reason;
	bool issued;
};

struct line_reader {
	struct viewer_dispatch *dispatch;
	struct viewer_place kernel; /* the latest */
	u64 bad_rows;
	u64 samples;
};

/* Either of two columns will do, so that a file which lacks others is told which. */
bool viewer_is_stats(const struct source *source)
{
	return csv_detect(source, (const struct csv_column[]){ stats_columns[STATS_OBJECT], {} }) ||
	       csv_detect(source, (const struct csv_column[]){ stats_columns[STATS_HITS], {} });
}

int viewer_code_init(struct viewer_code *code, const struct capture *capture)
{
	vec_for_each(object, &capture->objects) {
		if (map_set(&code->by_number, object->number, object->process, ELF_OBJECT))
			return -ENOMEM;
	}
	return 0;
}

/* Leaves *@draft NULL for an object that the capture has. */
static int find_draft(struct viewer_dispatch *dispatch, u64 number, struct transcript_draft **draft)
{
	struct viewer_code *code = dispatch->code;
	u32 index = map_index(&code->objects, &code->by_number, number, dispatch->process,
			      { dispatch->process, number, dispatch->path, { .whole = true } });

	if (index == NO_INDEX)
		return -ENOMEM;
	*draft = index == ELF_OBJECT ? NULL : &code->objects.items[index].draft;
	return 0;
}

static int note_target(struct viewer_dispatch *dispatch, const char *text)
{
	struct map *asked = &dispatch->code->mnemonics;
	u32 mnemonic = text_operation(text);
	const struct target *target;

	if (map_get(asked, mnemonic, dispatch->process) != NO_INDEX)
		return 0;
	target = text_oldest_target(text);
	if (target && (!dispatch->oldest || target_is_newer(target, dispatch->oldest)))
		dispatch->oldest = target;
	return map_set(asked, mnemonic, dispatch->process, 0);
}

/* A kernel's name comes as a line of its own, before its first instruction. */
static int add_line(struct line_reader *reader, struct viewer_line line, const char *text,
		    const char *source)
{
	struct viewer_dispatch *dispatch = reader->dispatch;
	const char *name = starts_with(text, KERNEL_PREFIX) ? text + strlen(KERNEL_PREFIX) : NULL;
	struct transcript_draft *draft;
	int err = find_draft(dispatch, line.place.object_plus_one - 1, &draft);

	if (name) {
		reader->kernel = line.place;
		err = err ?: map_set_text(&dispatch->kernels_by_name, name, dispatch->lines.count);
	}
	if (!err && draft && name)
		err = transcript_add_kernel(draft, line.place.vaddr, name);
	else if (!err && draft)
		err = transcript_add_insn(draft, line.place.vaddr, text, source)
			      ?: note_target(dispatch, text);
	line.kernel_vaddr = reader->kernel.object_plus_one == line.place.object_plus_one
				    ? reader->kernel.vaddr
				    : line.place.vaddr;
	dispatch->hits += line.hits;
	return err || vec_add(&dispatch->lines, line) ? diag_no_memory(dispatch->reading->diag) : 0;
}

static int on_stats_row(void *context, const struct csv_row *row)
{
	u64 cells[STATS_TEXT];

	for (u32 i = 0; i < ARRAY_SIZE(cells); i++) {
		int err = csv_integer(row, i, &cells[i]);

		if (err)
			return err;
	}
	return add_line(context,
			(struct viewer_line){
				.place = { cells[STATS_OBJECT] + 1, cells[STATS_VADDR] },
				.hits = cells[STATS_HITS],
				.latency = cells[STATS_LATENCY],
				.stall = cells[STATS_STALL],
				.idle = cells[STATS_IDLE],
				.has_stall = row->cells[STATS_STALL] && row->cells[STATS_IDLE],
			},
			row->cells[STATS_TEXT], row->cells[STATS_SOURCE] ?: "");
}

/* NULL unless @array has a value of @type there. */
static struct json_object *element(struct json_object *array, size_t index, enum json_type type)
{
	struct json_object *value = json_object_is_type(array, json_type_array)
					    ? json_object_array_get_idx(array, index)
					    : NULL;

	return json_object_is_type(value, type) ? value : NULL;
}

static u64 number_at(struct json_object *array, size_t index)
{
	return json_object_get_uint64(element(array, index, json_type_int));
}

static int count_samples(struct line_reader *reader, u64 count, enum stall_reason reason,
			 bool issued)
{
	struct viewer_dispatch *dispatch = reader->dispatch;
	struct sample_count sum = { dispatch->lines.count - 1, (u32)count, reason, issued };

	if (count > SAMPLES_MAX - reader->samples)
		return diag_fail(dispatch->reading->diag, EFBIG,
				 "%s: more PC samples than the limit of %s", dispatch->path,
				 count_text(SAMPLES_MAX).text);
	reader->samples += count;
	return count && vec_add(&dispatch->samples, sum) ? diag_no_memory(dispatch->reading->diag)
							 : 0;
}

static int add_sample_counts(struct line_reader *reader, struct json_object *row)
{
	struct json_object *reasons = element(row, CODE_REASONS, json_type_array);
	u64 stalled = number_at(row, CODE_STALLED);
	int err = count_samples(reader, number_at(row, CODE_ISSUED), NOT_ISSUED_NONE, true);

	for (enum stall_reason reason = NOT_ISSUED_NONE + 1; reason < NOT_ISSUED_COUNT; reason++) {
		u64 count = min(number_at(reasons, reason), stalled);

		stalled -= count;
		err = err ?: count_samples(reader, count, reason, false);
	}
	return err ?: count_samples(reader, stalled, NOT_ISSUED_NONE, false);
}

static int on_code_row(void *context, const struct json_key *key __maybe_unused,
		       struct json_object *row)
{
	struct line_reader *reader = context;
	struct viewer_dispatch *dispatch = reader->dispatch;
	const char *text = json_object_get_string(element(row, CODE_TEXT, json_type_string));
	const char *source = json_object_get_string(element(row, CODE_SOURCE, json_type_string));
	struct viewer_line line = {
		.place = { number_at(row, CODE_OBJECT) + 1, number_at(row, CODE_VADDR) },
		.hits = number_at(row, CODE_HITS),
		.latency = number_at(row, CODE_LATENCY),
		.stall = number_at(row, CODE_STALL),
		.idle = number_at(row, CODE_IDLE),
		.has_stall = element(row, CODE_IDLE, json_type_int),
	};
	bool is_whole = text && source;

	for (u32 i = CODE_OBJECT; i <= CODE_LATENCY; i++)
		is_whole = is_whole && element(row, i, json_type_int);
	if (!is_whole) {
		reader->bad_rows++;
		return 0;
	}
	/* A wave gives the number 0 to an instruction with no address, and that is a name's. */
	if (!starts_with(text, KERNEL_PREFIX) &&
	    map_set(&dispatch->by_line_number, number_at(row, CODE_LINE_NUMBER), 0,
		    dispatch->lines.count))
		return diag_no_memory(dispatch->reading->diag);
	return add_line(reader, line, text, source)
		       ?: element(row, CODE_REASONS, json_type_array)
			  ? add_sample_counts(reader, row)
			  : 0;
}

int viewer_read_lines(struct viewer_dispatch *dispatch, bool needs_line_numbers)
{
	static const struct json_key keys[] = { { "code", .handle = on_code_row }, {} };
	const char *json = viewer_file(dispatch->folder, CODE_FILE);
	struct reading *reading = dispatch->reading;
	struct line_reader reader = { .dispatch = dispatch };
	struct source source;
	int err;

	if (dispatch->named_stats)
		return csv_read(dispatch->named_stats, stats_columns, on_stats_row, &reader,
				reading->diag);
	if (dispatch->stats && !(json && needs_line_numbers))
		return reading_open(reading, dispatch->stats, &source)
			       ?: csv_read(&source, stats_columns, on_stats_row, &reader,
					   reading->diag);
	err = viewer_read_json(dispatch, CODE_FILE, keys, &reader);
	if (!err && reader.bad_rows)
		diag_damage(reading->diag,
			    "%s: left out %s row%s without text, source, address and counts", json,
			    count_text(reader.bad_rows).text, plural(reader.bad_rows));
	return err;
}

/* Where no wave of a kernel was traced, the folder lists none of its code. */
static int add_unplaced_kernel(struct viewer_dispatch *dispatch, const char *name,
			       struct viewer_place *place)
{
	struct map *unplaced = &dispatch->code->unplaced;
	u32 index = min(map_get_text(unplaced, name), (u32)unplaced->count);
	struct transcript_draft *draft;
	int err = find_draft(dispatch, UNPLACED_OBJECT, &draft);

	*place = (struct viewer_place){ UNPLACED_OBJECT + UINT64_C(1),
					UNPLACED_VADDR + (u64)index * UNPLACED_STEP };
	if (err || !draft)
		return err;
	return map_set_text(unplaced, name, index)
		       ?: transcript_add_kernel(draft, place->vaddr, name)
		       ?: transcript_add_insn(draft, place->vaddr, "", "");
}

int viewer_find_kernel(struct viewer_dispatch *dispatch, const char *name,
		       struct viewer_place *place)
{
	u32 line = map_get_text(&dispatch->kernels_by_name, name);
	char *end;

	*place = (struct viewer_place){ strtoull(name, &end, 10) + 1, 0 };
	/* An entry that has no symbol is named by object and address, and "0 / 0x0" is none. */
	if (starts_with(end, " / ") && parse_u64(end + strlen(" / "), &place->vaddr)) {
		if (place->object_plus_one == 1 && !place->vaddr)
			place->object_plus_one = 0;
	} else if (line != NO_INDEX) {
		*place = dispatch->lines.items[line].place;
	} else if (add_unplaced_kernel(dispatch, name, place)) {
		return diag_no_memory(dispatch->reading->diag);
	}
	return 0;
}

int viewer_add_code(struct viewer_code *code, struct reading *reading)
{
	struct capture *capture = reading->capture;

	vec_for_each(object, &code->objects) {
		struct code_object item = {
			.origin = capture->processes.items[object->process].origin,
			.process = object->process,
			.number = object->number,
			.name = "(text only)",
		};

		if (transcript_finish(&object->draft, &capture->pool, object->path, &item.source) ||
		    vec_add(&capture->objects, item))
			return diag_no_memory(reading->diag);
	}
	return 0;
}

void viewer_code_free(struct viewer_code *code)
{
	vec_for_each(object, &code->objects)
		transcript_draft_free(&object->draft);
	vec_free(&code->objects);
	map_free(&code->by_number);
	map_free(&code->unplaced);
	map_free(&code->mnemonics);
}

int viewer_add_samples(struct viewer_dispatch *dispatch, u32 device)
{
	struct reading *reading = dispatch->reading;
	struct sample_set set = { reading->origin, device, dispatch->process,
				  .format = SAMPLES_RESOLVED };
	struct packer packer = { 0 };
	u32 fields = SAMPLE_HAS_OBJECT;

	/* Only stochastic sampling gives reasons, and only then is it known whether a wave issued. */
	vec_for_each(sum, &dispatch->samples)
		fields |= sum->reason ? SAMPLE_HAS_ISSUE : 0;
	vec_for_each(sum, &dispatch->samples) {
		struct viewer_place place = dispatch->lines.items[sum->line].place;
		u8 record[SAMPLE_RECORD_SIZE];

		sample_pack(record,
			    &(struct sample){ .fields = fields,
					      .valid = place.vaddr <= UINT32_MAX,
					      .pc = place.vaddr,
					      .object_number = (u32)place.object_plus_one - 1,
					      .issued = sum->issued,
					      .reason = sum->reason });
		for (u32 i = 0; i < sum->count; i++) {
			buffer_add(&packer.plain, record, sizeof(record));
			packer_drain(&packer);
		}
	}
	if (packer_finish(&packer, &reading->capture->pool, dispatch->path, &set.source))
		return diag_no_memory(reading->diag);
	return reading_add(reading, sample_sets, set);
}
