// SPDX-License-Identifier: MIT
/* Times AMD's rocprof-trace-decoder, through the one function of its public interface. */
#include <dlfcn.h>
#include <math.h>
#include <string.h>

#include "base/map.h"
#include "bench.h"
#include "code/cache.h"
#include "code/isa/isa.h"
#include "code/symbolize/disasm.h"

enum amd_status {
	AMD_DONE = 0,
	AMD_FAILED = 1,
	AMD_NEEDS_ROOM = 2,
	AMD_BAD_ADDRESS = 3,
};

#define AMD_RECORD_WAVE 3

/* An ELF address in the object of that number, or with object 0 a GPU address. */
struct amd_address {
	u64 address;
	u64 object;
};

struct amd_wave {
	u64 unused[5];
	u64 instruction_count;
	const void *unused_lists[2];
};

typedef u64 amd_bytes_callback(u8 **bytes, u64 *size, void *context);
typedef enum amd_status amd_record_callback(int type, void *records, u64 count, void *context);
typedef enum amd_status amd_text_callback(char *text, u64 *length, u64 *text_size,
					  struct amd_address address, void *context);
typedef enum amd_status amd_parse(amd_bytes_callback *, amd_record_callback *, amd_text_callback *,
				  void *context);

struct line {
	struct insn_text text;
	size_t text_size;
	u32 length;
};

struct amd_run {
	const struct workload *workload;
	size_t left; /* the bytes to give at the next call */
	u64 instructions;
	struct code_cache *code;
	struct disassembler disassembler;
	struct map by_address;
	VEC(struct line) lines;
	struct diag *diag;
};

static u64 give_bytes(u8 **bytes, u64 *size, void *context)
{
	struct amd_run *run = context;

	*bytes = run->workload->file;
	*size = run->left;
	run->left = 0;
	return *size;
}

static enum amd_status count_records(int type, void *records, u64 count, void *context)
{
	const struct amd_wave *waves = records;
	struct amd_run *run = context;

	for (u64 i = 0; type == AMD_RECORD_WAVE && i < count; i++)
		run->instructions += waves[i].instruction_count;
	return AMD_DONE;
}

static struct code_address locate(struct amd_run *run, struct amd_address at)
{
	const struct window *window = stream_window(&run->workload->capture, run->workload->stream);
	struct code_scope scope = { .origin = window->origin, .process = window->process };

	if (!at.object)
		return code_locate(run->code, &scope, at.address, GPU_ADDRESS_MASK);
	return (struct code_address){ code_cache_numbered(run->code, scope.process, at.object),
				      at.address };
}

static const struct line *find_line(struct amd_run *run, struct amd_address at)
{
	const struct target *target =
		stream_device(&run->workload->capture, run->workload->stream)->target;
	u32 known = map_get(&run->by_address, at.object, at.address);
	const struct code_image *image;
	struct code_address address;
	struct line *line;
	const u8 *bytes;
	size_t size;

	if (known != NO_INDEX)
		return &run->lines.items[known];
	address = locate(run, at);
	image = address.object == NO_INDEX ? NULL : code_cache_image(run->code, address.object);
	bytes = image ? image_code_at(image, address.vaddr, &size) : NULL;
	line = bytes ? vec_push(&run->lines) : NULL;
	if (!line || map_set(&run->by_address, at.object, at.address, run->lines.count - 1))
		return NULL;
	line->length = isa_decode(target, bytes, size).length;
	line->text = disassemble(&run->disassembler, target, !target_is_rdna(target), bytes, size,
				 run->diag);
	line->text_size = strlen(line->text.text);
	return line;
}

static enum amd_status give_text(char *text, u64 *length, u64 *text_size,
				 struct amd_address address, void *context)
{
	const struct line *line = find_line(context, address);
	u64 room = *text_size;

	if (!line)
		return AMD_BAD_ADDRESS;
	*length = line->length;
	*text_size = line->text_size;
	if (room < line->text_size)
		return AMD_NEEDS_ROOM;
	memcpy(text, line->text.text, line->text_size);
	return AMD_DONE;
}

/* The first pass fills the cache of disassembly, and does not count. */
static int time_passes(struct amd_run *run, amd_parse *parse, u32 runs, struct pass *best)
{
	best->seconds = INFINITY;
	for (u32 pass = 0; pass <= runs; pass++) {
		double start = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);

		run->left = run->workload->size;
		run->instructions = 0;
		if (parse(give_bytes, count_records, give_text, run) != AMD_DONE)
			return diag_fail(run->diag, EBADMSG, "AMD's decoder refused the trace");
		if (pass)
			best->seconds = min(best->seconds,
					    clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - start);
	}
	best->count = run->instructions;
	return 0;
}

int time_amd_decoder(const struct workload *workload, const char *library, u32 runs,
		     struct pass *best, struct diag *diag)
{
	void *handle = dlopen(library, RTLD_NOW);
	amd_parse *parse = handle ? dlsym(handle, "rocprof_trace_decoder_parse_data") : NULL;
	struct amd_run run = { .workload = workload, .diag = diag };
	int err;

	if (!parse)
		return diag_fail(diag, ENOENT, "%s", dlerror());
	run.code = code_cache_new(&workload->capture);
	if (!run.code)
		return diag_no_memory(diag);
	run.disassembler.helper = code_cache_helper(run.code);
	err = time_passes(&run, parse, runs, best);
	vec_free(&run.lines);
	map_free(&run.by_address);
	memo_free(&run.disassembler.texts);
	code_cache_free(run.code);
	return err;
}
