// SPDX-License-Identifier: MIT
/* Recording through rocprofv3, which writes to a folder of our choice and execs the command. */
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "format/att/att.h"
#include "record/system.h"
#include "record/via/needs.h"
#include "record/via/runtime.h"

#define KFD_NODES "/sys/devices/virtual/kfd/kfd/topology/nodes"
#define FIRST_RDNA_VERSION 100000 /* as gfx_target_version counts */

/* Its one buffer keeps a page for each of 64 engines that is not traced. The rest share what is left. */
#define BUFFER_ENGINES 64
#define LEAST_SHARE KIB(128)
#define LEAST_BUFFER MIB(1)
#define USUAL_BUFFER MIB(256)

#define NO_SAMPLES \
	"rocprofv3 wrote no samples; \"rocprofv3 --list-avail\" shows whether the GPU can be sampled, and -e sqtt works on more"

#define add_argument(via, ...) \
	via_add_word(via, &(via)->argv, pool_printf(&(via)->pool, __VA_ARGS__))

static bool traces(const struct via_request *request)
{
	return via_events(request) & BIT(EVENT_SQTT);
}

static const char *rocprofv3_problem(const struct via_request *request)
{
	const struct trace_options *trace = &request->trace;

	if (request->events & BIT(EVENT_SPM))
		return "through rocprofv3, the events are sqtt and pc";
	if (request->frame || request->trigger || request->per_submit)
		return "rocprofv3 traces dispatches, so it takes no --frame, --trigger or --per-submit; use --kernel, --skip and --count";
	if (trace->tokens || trace->detail_engines)
		return "rocprofv3 takes no --tokens or --detail-engines; it traces each of --engines in detail";
	if (!traces(request) &&
	    (request->kernel || request->skip || request->count || request->max_size))
		return "rocprofv3 samples the whole run, so --kernel, --skip, --count and --max-size need -e sqtt";
	if (request->sample_rate && !(request->events & BIT(EVENT_PC)))
		return "--rate needs -e pc";
	return NULL;
}

struct gpu_shape {
	u32 engines; /* of all its XCCs */
	bool is_rdna;
};

static u64 property(const char *properties, const char *key)
{
	return strtoul(text_field(properties, key) ?: "", NULL, 10);
}

/* rocprofv3 has one setting for all GPUs, so the largest decides. It clips the mask for the others. */
static struct gpu_shape largest_gpu(void)
{
	struct gpu_shape largest = { .engines = 1 };
	char text[KIB(4)];

	/* In a container, the GPUs that it was not given are there but cannot be read. */
	for (u32 node = 0;
	     read_text(text, sizeof(text), KFD_NODES "/%u/properties", node) || errno == EPERM;
	     node++) {
		u64 engines = property(text, "array_count ") /
			      (property(text, "simd_arrays_per_engine ") ?: 1);

		if (engines < largest.engines)
			continue;
		largest.engines = (u32)min(engines, (u64)DEVICE_MAX_ENGINES);
		largest.is_rdna = property(text, "gfx_target_version ") >= FIRST_RDNA_VERSION;
	}
	return largest;
}

/* It cannot take a trace again if the buffer fills, so by default ours is no smaller than its own. */
static u64 shared_buffer_size(u64 each, u32 engines)
{
	u64 share = max(round_up(each ?: DEFAULT_BUFFER_SIZE, SQTT_PAGE_SIZE), LEAST_SHARE);

	return max(engines * share + (u64)(BUFFER_ENGINES - engines) * SQTT_PAGE_SIZE,
		   each ? LEAST_BUFFER : USUAL_BUFFER);
}

/* Values are joined to their options, so that none that starts with a dash is taken for one. */
static void ask_for_traces(struct via *via)
{
	const struct via_request *request = via->request;
	const struct trace_options *trace = &request->trace;
	struct gpu_shape gpu = largest_gpu();
	u32 engines = trace->engines ?: GENMASK(gpu.engines - 1, 0);
	char folder[PATH_MAX];

	add_argument(via, "--att");
	/* ROCm 7.0 takes each letter of the variable for a folder, and so would search all of "/". */
	if (rocprofv3_chosen_decoder(folder))
		add_argument(via, "--att-library-path=%s", folder);
	if (request->kernel)
		add_argument(via, "--kernel-include-regex=%s", request->kernel);
	/* It counts each kernel's launches from 1, and without a range traces the first. */
	if (request->skip || request->count)
		add_argument(via, "--kernel-iteration-range=[%" PRIu64 "-%" PRIu64 "]",
			     request->skip + 1, request->skip + (request->count ?: 1));
	add_argument(via, "--att-buffer-size=%" PRIu64,
		     shared_buffer_size(trace->buffer_size, (u32)__builtin_popcount(engines)));
	add_argument(via, "--att-shader-engine-mask=%#x", engines);
	if (trace->detail_cu_given)
		add_argument(via, "--att-target-cu=%u", trace->detail_cu);
	/* Its default is SIMD 3 there. On gfx9 this is a mask, and the default has all four. */
	if (gpu.is_rdna)
		add_argument(via, "--att-simd-select=%u", trace->detail_simd);
}

static void ask_for_samples(struct via *via)
{
	add_argument(via, "--pc-sampling-beta-enabled");
	add_argument(via, "--pc-sampling-method=host_trap");
	add_argument(via, "--pc-sampling-unit=time");
	add_argument(via, "--pc-sampling-interval=%u", via_sample_interval_us(via->request));
}

static int rocprofv3_prepare(struct via *via, struct diag *diag)
{
	const struct via_request *request = via->request;
	bool samples = via_events(request) & BIT(EVENT_PC);
	char program[PATH_MAX];
	int err;

	if (!rocprofv3_find(program))
		return diag_fail(diag, ENOENT, ROCPROFV3_MISSING "; " ROCPROFV3_FIX);
	err = via_make_folder(via, NULL, diag);
	if (err)
		return err;

	add_argument(via, "%s", program);
	add_argument(via, "--output-directory=%s", via->folder);
	add_argument(via, "--output-file=%%pid%%");
	/* Only its JSON has the samples' addresses; CSV is the least that it can write besides. */
	add_argument(via, "--output-format=%s", samples ? "json" : "csv");
	if (traces(request))
		ask_for_traces(via);
	if (samples)
		ask_for_samples(via);
	for (u32 i = 0; i < request->extra_count; i++)
		add_argument(via, "%s", request->extras[i]);
	add_argument(via, "--");
	return 0;
}

struct trace_file {
	const char *path;
	u64 dispatch;
	u64 size;
};

struct harvest {
	struct folder_tree tree;
	VEC(struct trace_file) traces;
	bool has_code;
};

static int note_file(struct via *via, struct harvest *harvest, const char *path)
{
	struct stat file;

	if (ends_with(path, "_results.json"))
		via_add_input(via, path);
	harvest->has_code |= ends_with(path, ".out");
	if (!ends_with(path, ATT_SUFFIX) || stat(path, &file))
		return 0;
	return vec_add(&harvest->traces,
		       (struct trace_file){ path, att_trace_name(path).number, (u64)file.st_size });
}

static int by_dispatch(const void *a, const void *b)
{
	return cmp_int(((const struct trace_file *)a)->dispatch,
		       ((const struct trace_file *)b)->dispatch);
}

/* rocprofv3 cannot be told to stop, so the cap keeps the earliest dispatches, each whole. */
static void apply_cap(struct harvest *harvest, u64 cap, struct diag *diag)
{
	u64 bytes = 0, last_kept = 0, left_out = 0;

	vec_sort(&harvest->traces, by_dispatch);
	vec_for_each(trace, &harvest->traces) {
		if (bytes < cap || trace->dispatch == last_kept) {
			bytes += trace->size;
			last_kept = trace->dispatch;
		} else {
			left_out += !unlink(trace->path);
		}
	}
	if (left_out)
		diag_warn(diag,
			  "left out %s trace%s past --max-size: those after dispatch %" PRIu64,
			  count_text(left_out).text, plural(left_out), last_kept);
}

static int explain_nothing(const struct via_request *request, const struct harvest *harvest,
			   struct diag *diag)
{
	struct need needs[RUNTIME_NEEDS_MAX];
	const struct need *unmet = first_unmet(needs, runtime_needs(RUNTIME_ROCPROFV3, needs));

	if (!traces(request))
		return diag_fail(diag, ENODATA, NO_SAMPLES);
	if (!harvest->has_code && unmet)
		return diag_fail(diag, ENODATA, "%s; %s", unmet->detail, unmet->fix);
	if (!harvest->has_code)
		return diag_fail(
			diag, ENODATA,
			"rocprofv3 saw no code being loaded, so it failed or the command does not use ROCm; for Vulkan or OpenGL, use --via mesa");
	if (request->kernel || request->skip)
		return diag_fail(diag, ENODATA,
				 "no kernel that matches '%s' was launched %s time%s",
				 request->kernel ?: ".*", count_text(request->skip + 1).text,
				 plural(request->skip + 1));
	return diag_fail(
		diag, ENODATA,
		"the command loaded code but launched no kernel, or ended too abruptly for rocprofv3 to save");
}

static int rocprofv3_gather(struct via *via, struct diag *diag)
{
	const struct via_request *request = via->request;
	struct harvest harvest = {};
	int err = folder_tree_list(&harvest.tree, via->folder, FOLDER_DEPTH_MAX, diag);

	vec_for_each(folder, &harvest.tree.folders) {
		vec_for_each(path, &folder->files)
			via->out_of_memory |= note_file(via, &harvest, *path) != 0;
	}
	if (!err && !harvest.traces.count && !via->inputs.count)
		err = explain_nothing(request, &harvest, diag);
	if (!err && request->max_size)
		apply_cap(&harvest, request->max_size, diag);
	/* Traces are read by the folder, which brings in the samples too. */
	if (harvest.traces.count) {
		via->inputs.count = 0;
		via_add_input(via, via->folder);
	}
	vec_free(&harvest.traces);
	folder_tree_free(&harvest.tree);
	return err;
}

const struct runtime rocprofv3_runtime = {
	.problem = rocprofv3_problem,
	.prepare = rocprofv3_prepare,
	.gather = rocprofv3_gather,
	.when_empty = NO_SAMPLES,
};
