// SPDX-License-Identifier: MIT
#include "decode/pc/sample.h"

#include "decode/pc/sample_record.h"

#define RECORDS_PER_READ 256

struct attribution {
	const struct capture *capture;
	struct code_cache *code;
	const struct sample_set *set;
};

static struct code_address address_of(const struct attribution *attribution,
				      const struct sample *sample)
{
	const struct sample_set *set = attribution->set;
	struct code_scope scope = { set->origin, sample->process, set->begin_time, set->end_time };
	struct code_address none = { .object = NO_INDEX };
	u32 object;

	if (!sample->valid)
		return none;
	if (set->format == SAMPLES_MODULE) {
		/* Processes load code at the same addresses, so the PC alone proves nothing. */
		if (sample->process == NO_INDEX)
			return none;
		scope.begin_time = scope.end_time = sample->timestamp;
	}
	if (!(sample->fields & SAMPLE_HAS_OBJECT))
		return code_locate(attribution->code, &scope, sample->pc & GPU_ADDRESS_MASK,
				   GPU_ADDRESS_MASK);

	object = code_cache_numbered(attribution->code, sample->process, sample->object_number);
	if (object == NO_INDEX)
		return none;
	return (struct code_address){ code_cache_canonical(attribution->code, object), sample->pc };
}

static void decode_record(const struct attribution *attribution, const u8 *record,
			  struct sample *sample)
{
	const struct sample_set *set = attribution->set;

	sample_unpack(sample, record, set->format,
		      attribution->capture->devices.items[set->device].target);
	sample->process = set->process;
	if (sample->process == NO_INDEX && set->format == SAMPLES_MODULE)
		sample->process = code_cache_owner(attribution->code, set->device,
						   sample_pasid(record), sample->timestamp);
	sample->address = address_of(attribution, sample);
}

int sample_for_each(const struct capture *capture, struct code_cache *code, u32 sample_set,
		    sample_consumer *consume, void *context, struct diag *diag)
{
	const struct sample_set *set = &capture->sample_sets.items[sample_set];
	struct attribution attribution = { .capture = capture, .code = code, .set = set };
	u64 whole = set->source.size - set->source.size % SAMPLE_RECORD_SIZE;
	u8 records[RECORDS_PER_READ * SAMPLE_RECORD_SIZE];
	struct source_reader reader;
	int err = source_open(&reader, &set->source, diag);

	if (err)
		return err;
	for (u64 offset = 0; !err && offset < whole; offset += sizeof(records)) {
		size_t size = min(whole - offset, sizeof(records));

		err = source_read(&reader, offset, records, size, diag);
		for (size_t at = 0; !err && at < size; at += SAMPLE_RECORD_SIZE) {
			struct sample sample;

			decode_record(&attribution, records + at, &sample);
			err = consume(context, &sample);
		}
	}
	source_close(&reader);
	if (!err && whole < set->source.size)
		report_bad_data(diag, &set->source, whole, "the last PC sample is cut short");
	return err;
}

const char *stall_reason_name(enum stall_reason reason)
{
	static const char *const names[NOT_ISSUED_COUNT] = {
		[NOT_ISSUED_NONE] = "none",
		[NOT_ISSUED_NO_INSTRUCTION_AVAILABLE] = "no_instruction_available",
		[NOT_ISSUED_ALU_DEPENDENCY] = "alu_dependency",
		[NOT_ISSUED_WAITCNT] = "waitcnt",
		[NOT_ISSUED_INTERNAL_INSTRUCTION] = "internal_instruction",
		[NOT_ISSUED_BARRIER_WAIT] = "barrier_wait",
		[NOT_ISSUED_ARBITER_NOT_WIN] = "arbiter_not_win",
		[NOT_ISSUED_ARBITER_WIN_EX_STALL] = "arbiter_win_ex_stall",
		[NOT_ISSUED_OTHER_WAIT] = "other_wait",
		[NOT_ISSUED_SLEEP_WAIT] = "sleep_wait",
	};

	return names[reason];
}

const char *issue_type_name(enum issue_type type)
{
	static const char *const names[ISSUE_TYPE_COUNT] = {
		[ISSUE_NONE] = "none",
		[ISSUE_VALU] = "valu",
		[ISSUE_MATRIX] = "matrix",
		[ISSUE_SCALAR] = "scalar",
		[ISSUE_TEX] = "tex",
		[ISSUE_LDS] = "lds",
		[ISSUE_LDS_DIRECT] = "lds_direct",
		[ISSUE_FLAT] = "flat",
		[ISSUE_EXPORT] = "export",
		[ISSUE_MESSAGE] = "message",
		[ISSUE_BARRIER] = "barrier",
		[ISSUE_BRANCH_NOT_TAKEN] = "branch_not_taken",
		[ISSUE_BRANCH_TAKEN] = "branch_taken",
		[ISSUE_JUMP] = "jump",
		[ISSUE_OTHER] = "other",
		[ISSUE_NO_INST] = "no_inst",
		[ISSUE_DUAL_VALU] = "dual_valu",
	};

	return names[type];
}

const char *arbiter_pipe_name(enum arbiter_pipe pipe)
{
	static const char *const names[PIPE_COUNT] = {
		[PIPE_VALU] = "valu",	  [PIPE_MATRIX] = "matrix",
		[PIPE_LDS] = "lds",	  [PIPE_LDS_DIRECT] = "lds_direct",
		[PIPE_SCALAR] = "scalar", [PIPE_VMEM_TEX] = "vmem_tex",
		[PIPE_FLAT] = "flat",	  [PIPE_EXP] = "exp",
		[PIPE_MISC] = "misc",	  [PIPE_BRMSG] = "brmsg",
	};

	return names[pipe];
}
