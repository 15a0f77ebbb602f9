// SPDX-License-Identifier: MIT
/*
 * Reads PC samples as CSV. They have an instruction's text and source line but no address, so equal
 * ones count as one instruction. Where launches name their kernels, each kernel has its own code.
 */
#include "base/io/packer.h"
#include "base/text.h"
#include "code/isa/mnemonic.h"
#include "code/object/transcript.h"
#include "decode/pc/sample_record.h"
#include "format/rocprof/run.h"
#include "format/rocprof/side_run.h"

/* More than an instruction of unknown length takes, so that none seems to follow another. */
#define INSN_SPACING 8

enum sample_column {
	SAMPLE_TIME,
	SAMPLE_TEXT,
	SAMPLE_SOURCE,
	SAMPLE_EXEC,
	SAMPLE_DISPATCH,
	SAMPLE_ISSUED,
	SAMPLE_TYPE,
	SAMPLE_REASON,
	SAMPLE_WAVES,
};

const struct csv_column pc_sampling_columns[] = {
	[SAMPLE_TIME] = { .name = "Sample_Timestamp" },
	[SAMPLE_TEXT] = { .name = "Instruction" },
	[SAMPLE_SOURCE] = { .name = "Instruction_Comment", .optional = true },
	[SAMPLE_EXEC] = { .name = "Exec_Mask", .optional = true },
	[SAMPLE_DISPATCH] = { .name = "Dispatch_Id", .optional = true },
	[SAMPLE_ISSUED] = { .name = "Wave_Issued_Instruction", .optional = true },
	[SAMPLE_TYPE] = { .name = "Instruction_Type", .optional = true },
	[SAMPLE_REASON] = { .name = "Stall_Reason", .optional = true },
	[SAMPLE_WAVES] = { .name = "Wave_Count", .optional = true },
	{ 0 },
};

/* A kernel on one GPU. The first takes the samples whose launch is not known. */
struct sampled_kernel {
	const char *name;
	u32 gpu;
	u32 insns;
	struct transcript_draft draft;
};

struct sampling {
	struct side_run *run;
	VEC(struct sampled_kernel) kernels;
	struct map by_name, by_launch;
	struct map insns;	/* by kernel and text: the place in its kernel */
	struct packer *packers; /* for each GPU, and last for any */
	u32 first_object;	/* the number of the first kernel's code object */
	const struct target *oldest;
	bool told_rounding;
};

static int note_launch(void *context, const struct launch_record *launch)
{
	struct sampling *sampling = context;
	const struct sampled_kernel *kernel =
		map_item(&sampling->kernels, &sampling->by_name, (uintptr_t)launch->kernel,
			 launch->device, { .name = launch->kernel, .gpu = launch->device });

	if (!kernel || !launch->number)
		return kernel ? 0 : -ENOMEM;
	return map_set(&sampling->by_launch, launch->number, 0,
		       vec_index(&sampling->kernels, kernel));
}

static int place_insn(struct sampling *sampling, u32 index, const struct csv_row *row, u64 *vaddr)
{
	struct sampled_kernel *kernel = &sampling->kernels.items[index];
	const char *text = row->cells[SAMPLE_TEXT], *source = row->cells[SAMPLE_SOURCE] ?: "";
	u64 key1 = hash_bytes(text, strlen(text)).low;
	u64 key2 = hash_bytes(source, strlen(source)).low + index;
	u32 known = map_get(&sampling->insns, key1, key2);
	const struct target *target;

	*vaddr = UNPLACED_VADDR + (u64)(known == NO_INDEX ? kernel->insns : known) * INSN_SPACING;
	if (known != NO_INDEX)
		return 0;
	if (!vaddr_is_unplaced(*vaddr))
		return diag_fail(row->diag, EFBIG,
				 "%s: over the limit of %u different instructions", row->path,
				 kernel->insns);
	target = text_oldest_target(text);
	if (target && (!sampling->oldest || target_is_newer(target, sampling->oldest)))
		sampling->oldest = target;
	if (map_set(&sampling->insns, key1, key2, kernel->insns++) ||
	    transcript_add_insn(&kernel->draft, *vaddr, text, source))
		return diag_no_memory(row->diag);
	return 0;
}

/* A spreadsheet rounds times and masks, which are too long for it. No ranking needs them. */
static u64 long_integer(struct sampling *sampling, const struct csv_row *row, u32 column)
{
	u64 value;

	if (!csv_integer(row, column, &value))
		return value;
	if (!sampling->told_rounding)
		diag_warn(row->diag, "%s (such samples count, with no time or mask)",
			  row->diag->error);
	sampling->told_rounding = true;
	return 0;
}

static int take_issue(const struct csv_row *row, struct sample *sample)
{
	u64 issued, waves;
	int err = csv_integer(row, SAMPLE_ISSUED, &issued)
			  ?: csv_integer(row, SAMPLE_WAVES, &waves);

	if (err)
		return err;
	sample->fields |= SAMPLE_HAS_ISSUE | (row->cells[SAMPLE_WAVES] ? SAMPLE_HAS_WAVE_COUNT : 0);
	sample->issued = issued;
	sample->wave_count = (u8)waves;
	sample->type = rocprof_issue_type(row->cells[SAMPLE_TYPE] ?: "");
	sample->reason = rocprof_stall_reason(row->cells[SAMPLE_REASON]);
	return 0;
}

static int take_sample(void *context, const struct csv_row *row)
{
	struct sampling *sampling = context;
	struct sample sample = { .valid = true };
	u8 record[SAMPLE_RECORD_SIZE];
	struct packer *packer;
	u64 dispatch;
	u32 index;
	int err = csv_integer(row, SAMPLE_DISPATCH, &dispatch);

	if (!err && row->cells[SAMPLE_ISSUED] && row->cells[SAMPLE_REASON])
		err = take_issue(row, &sample);
	if (err)
		return err;
	sample.timestamp = long_integer(sampling, row, SAMPLE_TIME);
	sample.exec_mask = long_integer(sampling, row, SAMPLE_EXEC);
	sample.dispatch = (u32)dispatch;
	sample.fields |= dispatch && dispatch <= UINT32_MAX ? SAMPLE_HAS_DISPATCH : 0;
	index = map_get(&sampling->by_launch, dispatch, 0);
	index = index == NO_INDEX ? 0 : index;
	/* A sample outside every code object has no text. */
	if (*row->cells[SAMPLE_TEXT]) {
		sample.fields |= SAMPLE_HAS_OBJECT;
		sample.object_number = sampling->first_object + index;
		err = place_insn(sampling, index, row, &sample.pc);
	}
	packer = &sampling->packers[min(sampling->kernels.items[index].gpu,
					sampling->run->gpus.count)];
	sample_pack(record, &sample);
	buffer_add(&packer->plain, record, sizeof(record));
	packer_drain(packer);
	return err;
}

static int add_set(struct sampling *sampling, u32 gpu, struct packer *packer, const char *path)
{
	struct reading *reading = sampling->run->reading;
	struct sample_set set = { .origin = reading->origin,
				  .process = sampling->run->process,
				  .format = SAMPLES_RESOLVED };
	int err = side_device(sampling->run, gpu, &set.device);
	struct device *device;

	if (err)
		return err;
	device = &reading->capture->devices.items[set.device];
	if (device->target_is_unknown && sampling->oldest)
		device->target = sampling->oldest;
	if (packer_finish(packer, &reading->capture->pool, path, &set.source))
		return diag_no_memory(reading->diag);
	return reading_add(reading, sample_sets, set);
}

static int add_code(struct sampling *sampling, struct sampled_kernel *kernel, const char *path)
{
	struct reading *reading = sampling->run->reading;
	struct code_object object = {
		.origin = reading->origin,
		.process = sampling->run->process,
		.number = sampling->first_object + vec_index(&sampling->kernels, kernel),
		.name = path_leaf(path),
	};
	u32 device;
	int err = side_device(sampling->run, kernel->gpu, &device);

	if (err)
		return err;
	kernel->draft.target = reading->capture->devices.items[device].target;
	if ((kernel->name && transcript_add_kernel(&kernel->draft, UNPLACED_VADDR, kernel->name)) ||
	    transcript_finish(&kernel->draft, &reading->capture->pool, path, &object.source))
		return diag_no_memory(reading->diag);
	return reading_add(reading, objects, object);
}

static int read_samples(struct sampling *sampling, const struct source *source)
{
	struct side_run *run = sampling->run;
	struct diag *diag = run->reading->diag;
	int err;

	if (vec_add(&sampling->kernels, (struct sampled_kernel){ .gpu = NO_INDEX }) ||
	    launch_for_each(&run->staged, note_launch, sampling, diag))
		return diag_no_memory(diag);
	err = csv_read(source, pc_sampling_columns, take_sample, sampling, diag);
	for (u32 i = 0, gpus = run->gpus.count; !err && i <= gpus; i++) {
		struct packer *packer = &sampling->packers[i];

		if (packer->size || packer->plain.size || packer->plain.failed)
			err = add_set(sampling, i < gpus ? i : NO_INDEX, packer, source->path);
	}
	vec_for_each(kernel, &sampling->kernels) {
		if (!err && kernel->insns)
			err = add_code(sampling, kernel, source->path);
	}
	if (!err && sampling->insns.count)
		diag_note(
			diag,
			"%s: has no addresses%s, so instructions with equal text and line count as one; rocprofv3 --output-format json gives them",
			source->path, sampling->by_launch.count ? "" : " or kernels");
	return err;
}

int read_pc_sampling(struct side_run *run, const struct source *source)
{
	u32 packers = run->gpus.count + 1;
	struct sampling sampling = { .run = run,
				     .packers = calloc(packers, sizeof(*sampling.packers)),
				     .first_object = 1 };
	int err;

	if (!sampling.packers)
		return diag_no_memory(run->reading->diag);
	vec_for_each(object, &run->reading->capture->objects) {
		if (object->process == run->process)
			sampling.first_object = max(sampling.first_object, (u32)object->number + 1);
	}
	err = read_samples(&sampling, source);
	for (u32 i = 0; i < packers; i++)
		packer_free(&sampling.packers[i]);
	free(sampling.packers);
	vec_for_each(kernel, &sampling.kernels)
		transcript_draft_free(&kernel->draft);
	vec_free(&sampling.kernels);
	map_free(&sampling.by_name);
	map_free(&sampling.by_launch);
	map_free(&sampling.insns);
	return err;
}
