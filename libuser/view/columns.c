// SPDX-License-Identifier: MIT
#include "view/columns.h"

#include "analyze/place.h"
#include "base/text.h"
#include "code/object/transcript.h"

#define EXPOSED_HELP                                                                           \
	"The SIMD cycles that the top-down charges to it. Each cycle is charged once: to the " \
	"instruction that keeps a pipe busy, or else in equal parts to those that hold the waves"

static void samples_column(struct view *view, u64 samples, bool shown)
{
	COLUMN(view, "samples", COLUMN_COUNT, samples,
	       "Valid PC samples. A sample's PC can be an instruction or so past the one that stalled",
	       SHOWN_IF(shown, "samples"));
}

static void sample_share_columns(struct view *view, u64 samples, bool shown)
{
	const struct cost *total = &view->profile->total;

	COLUMN(view, "sample_percent", COLUMN_PERCENT,
	       CELL_IF(total->samples, percent_of(samples, total->samples)),
	       "Their share of all samples; headed 'of all' beside a thread trace",
	       SHOWN_IF(shown, total->hits ? "of all" : "share"));
	COLUMN(view, "sample_margin", COLUMN_NUMBER, sample_margin(samples, total->samples),
	       "Half the width of that share's 95% Wilson interval, in points",
	       SHOWN_IF(shown, "+/-"));
}

void cost_columns(struct view *view, const struct cost *cost, enum cost_detail detail)
{
	const struct cost *total = &view->profile->total;
	const struct trace_summary *trace = &view->analysis->health.trace;
	/* Statistics have no exposed cycles, and those of ROCm 6.4 no stalls either. */
	bool timed = trace->rows || !trace->summed_insns, has_stalls = !trace->lacks_stalls;
	bool detailed = total->hits && (detail == COST_DETAILED || !timed);
	bool sampled = total->samples && detail != COST_NO_SAMPLES;

	COLUMN(view, NULL, COLUMN_PERCENT, rank_percent(share_of(cost), total),
	       "Its share of all exposed cycles", SHOWN_IF(total->hits, rank_heading(total)));
	COLUMN(view, NULL, COLUMN_COUNT, cost->exposed, SEE("exposed"),
	       SHOWN_IF(total->hits && timed, "exposed"));
	COLUMN(view, NULL, COLUMN_COUNT, cost->latency, SEE("latency"),
	       SHOWN_IF(detailed, "latency"));
	COLUMN(view, "hitcount", COLUMN_COUNT, cost->hits, "Instructions that traced waves ran",
	       SHOWN_IF(detailed, "hits"));
	COLUMN(view, "latency", COLUMN_COUNT, cost->latency,
	       "Their cycles from the first attempt to completion, summed over the traced waves");
	COLUMN(view, "stall", COLUMN_COUNT, CELL_IF(has_stalls, cost->stall),
	       "The part of latency before the issue. A wait is nearly all stall");
	COLUMN(view, "idle", COLUMN_COUNT, CELL_IF(has_stalls, cost->idle),
	       "Cycles before the first attempt in which the wave did nothing. On gfx10 and gfx11 "
	       "that includes most of a barrier's wait");
	COLUMN(view, "exposed", COLUMN_COUNT, CELL_IF(timed, cost->exposed), EXPOSED_HELP);
	samples_column(view, cost->samples, sampled);
	COLUMN(view, "issued", COLUMN_COUNT,
	       CELL_IF(view->profile->samples.with_reason, cost->issued),
	       "Samples in which the wave issued. Only stochastic samples say");
	sample_share_columns(view, cost->samples, sampled);
}

void share_columns(struct view *view, struct share share)
{
	const struct cost *total = &view->profile->total;

	COLUMN(view, "cycles", COLUMN_COUNT, share.cycles,
	       "The traced waves' time that it accounts for: latency and idle cycles together",
	       SHOWN_IF(total->hits, "cycles"));
	COLUMN(view, "exposed", COLUMN_COUNT, share.exposed, EXPOSED_HELP,
	       SHOWN_IF(total->hits, "exposed"));
	samples_column(view, share.samples, total->samples);
	sample_share_columns(view, share.samples, total->samples);
}

void blamed_columns(struct view *view, struct share blamed)
{
	bool known = !view->analysis->health.trace.summed_insns;

	COLUMN(view, NULL, COLUMN_PERCENT, rank_percent(blamed, &view->profile->total),
	       "The share of the whole cost that went into waits for its loads and stores",
	       SHOWN_IF(known, "blamed"));
	COLUMN(view, "blamed_cycles", COLUMN_COUNT, CELL_IF(known, blamed.cycles),
	       "Cycles that waves spent in waits for its loads and stores");
	COLUMN(view, "blamed_exposed", COLUMN_COUNT, CELL_IF(known, blamed.exposed),
	       "The exposed cycles of those waits");
	COLUMN(view, "blamed_samples", COLUMN_COUNT, blamed.samples,
	       "Samples taken in those waits");
}

void main_reason_column(struct view *view, enum reason reason)
{
	COLUMN(view, "main_reason", COLUMN_NAME, main_reason_name(reason),
	       "What most of its time went to, named as in 'report --by reason'",
	       SHOWN_IF(has_cost(view->profile), "mostly"));
}

void wave_columns(struct view *view, const struct wave_sums *waves)
{
	COLUMN(view, "waves", COLUMN_COUNT, waves->seen,
	       "Waves seen to begin or end, on any compute unit of the traced engines",
	       SHOWN_IF(view->profile->waves.seen, "waves"));
	COLUMN(view, "traced_waves", COLUMN_COUNT, waves->traced,
	       "Those whose instructions were traced: the waves of one compute unit (gfx9) or "
	       "one SIMD (RDNA) in each engine");
	COLUMN(view, "wave_cycles", COLUMN_COUNT, waves->cycles,
	       "The lives of all the waves seen, summed");
}

struct cell object_cell(const struct view *view, struct code_address address)
{
	return CELL_IF(address.object != NO_INDEX && !vaddr_is_unplaced(address.vaddr),
		       view->profile->capture->objects.items[address.object].number);
}

struct cell vaddr_cell(struct code_address address)
{
	return CELL_IF(address.object != NO_INDEX && address.vaddr != NO_SYMBOL_VADDR &&
			       !vaddr_is_unplaced(address.vaddr),
		       address.vaddr);
}

void address_columns(struct view *view, struct code_address address)
{
	COLUMN(view, "code_object", COLUMN_NUMBER, object_cell(view, address),
	       "The number of the code object that holds it");
	COLUMN(view, "vaddr", COLUMN_HEX, vaddr_cell(address),
	       "Its address in that ELF file, as a disassembler shows it", SHOWN("address"));
}

const char *instruction_text(struct view *view, const struct analysis *analysis,
			     struct code_address address)
{
	if (address.object == NO_INDEX)
		return view_printf(view, "[no address]");
	return view_printf(view, "%s", instruction_at(analysis, address).text) ?: "";
}

static void add_place(struct buffer *text, const char *before, const char *file, u32 line)
{
	buffer_printf(text, "%s%s", before, path_leaf(file));
	if (line)
		buffer_printf(text, ":%u", line);
}

const char *source_text(struct view *view, struct source_frame source)
{
	if (!*source.file)
		return NULL;
	add_place(&view->text, "", source.file, source.line);
	if (source.call_file)
		add_place(&view->text, " from ", source.call_file, source.call_line);
	return view_text(view);
}

struct cell file_cell(struct source_frame source)
{
	return CELL_IF(*source.file, source.file);
}

struct cell line_cell(struct source_frame source)
{
	return CELL_IF(source.line, source.line);
}

struct cell call_line_cell(struct source_frame source)
{
	return CELL_IF(source.call_line, source.call_line);
}

void source_line_columns(struct view *view, const struct analysis *analysis,
			 struct code_address address)
{
	struct inspector *inspector = analysis->inspector;

	COLUMN(view, NULL, COLUMN_NAME, source_text(view, source_of(inspector, address)),
	       "Its source file and line, and the call that it was inlined into",
	       SHOWN_UNLESS_EMPTY("line"), .is_code = true);
	COLUMN(view, "file", COLUMN_NAME, file_cell(source_of(inspector, address)),
	       "Its source file, if it was compiled with -g", .is_code = true);
	COLUMN(view, "line", COLUMN_NUMBER, line_cell(source_of(inspector, address)),
	       "Its line there", .is_code = true);
}

void code_columns(struct view *view, const struct analysis *analysis, struct code_address address)
{
	COLUMN(view, "instruction", COLUMN_NAME, instruction_text(view, analysis, address),
	       "Its disassembly", SHOWN("instruction"), .is_code = true);
	source_line_columns(view, analysis, address);
}

void call_site_columns(struct view *view, const struct analysis *analysis,
		       struct code_address address)
{
	COLUMN(view, "call_file", COLUMN_NAME, source_of(analysis->inspector, address).call_file,
	       "If it was inlined, the file of the outermost call that is in no system header",
	       .is_code = true);
	COLUMN(view, "call_line", COLUMN_NUMBER,
	       call_line_cell(source_of(analysis->inspector, address)), "That call's line",
	       .is_code = true);
}

const struct profile_site *view_site(const struct view *view, u32 site)
{
	static const struct profile_site never_ran;

	return site < view->profile->sites.count ? &view->profile->sites.items[site] : &never_ran;
}

#define KERNEL_HELP \
	"The kernel's short name, unique in this table. Later builds of one name end in #2, #3..."

void kernel_column(struct view *view, u32 kernel, bool shown)
{
	LEADS_TO(view, kernel, kernel);
	COLUMN(view, "kernel", COLUMN_NAME,
	       CELL_IF(kernel != NO_INDEX, view->profile->kernels.items[kernel].label), KERNEL_HELP,
	       SHOWN_IF(shown, "kernel"));
}

void kernel_name_columns(struct view *view, const struct profile_kernel *kernel)
{
	LEADS_TO(view, kernel, vec_index(&view->profile->kernels, kernel));
	COLUMN(view, "kernel", COLUMN_NAME, kernel->label, KERNEL_HELP, SHOWN("kernel"));
	COLUMN(view, "symbol", COLUMN_NAME, kernel->symbol, "Its ELF symbol");
	COLUMN(view, "name", COLUMN_NAME, kernel->name, "Its whole name, demangled");
}

struct cell pid_cell(const struct view *view, u32 process)
{
	const struct process *processes = view->profile->capture->processes.items;

	return CELL_IF(process != NO_INDEX && processes[process].pid, processes[process].pid);
}

void process_columns(struct view *view, u32 process)
{
	const struct process *processes = view->profile->capture->processes.items;

	COLUMN(view, "pid", COLUMN_NUMBER, pid_cell(view, process), "The process's id",
	       SHOWN("pid"));
	COLUMN(view, "command", COLUMN_NAME,
	       process != NO_INDEX && *processes[process].command ? processes[process].command
								  : "[unknown]",
	       "The name of its program", SHOWN("command"));
}

void input_columns(struct view *view, struct provenance from)
{
	const struct provenances *all = &view->analysis->provenances;
	const struct capture *capture = view->profile->capture;
	bool known = from.origin < capture->origins.count;
	const struct origin *origin = known ? &capture->origins.items[from.origin] : NULL;

	COLUMN(view, NULL, COLUMN_NAME, CELL_IF(known, origin->path + all->shared_folder),
	       SEE("input"), SHOWN_IF(capture->origins.count > 1, "input"), .unless_empty = true);
	COLUMN(view, "input", COLUMN_NAME, CELL_IF(known, origin->path),
	       "The file or folder that it came from. Empty for a row of several, and for the kernels "
	       "of a lone input");
	COLUMN(view, "rank", COLUMN_NUMBER,
	       CELL_IF(known && origin->job.rank_plus_one, origin->job.rank_plus_one - 1),
	       "That input's rank in its job", SHOWN_UNLESS_EMPTY("rank"));
	COLUMN(view, "gpu", COLUMN_NAME, from.gpu,
	       "The GPU that it ran on: its PCI address, else the agent in rocprofv3's file names, "
	       "else its place among those that 'info' lists, from 0",
	       SHOWN_IF(all->gpus.devices.count > 1, "gpu"), .unless_empty = true);
}

void kernel_input_columns(struct view *view, const struct profile_kernel *kernel)
{
	const struct provenances *all = &view->analysis->provenances;
	/* A lone input gives the same table of kernels, whatever its name and format. */
	bool tells_apart = kernel->name && (view->profile->capture->origins.count > 1 ||
					    all->gpus.devices.count > 1);

	input_columns(view, tells_apart ? all->of_kernel[vec_index(&view->profile->kernels, kernel)]
					: NO_PROVENANCE);
}

void note_own_starts(struct view *view)
{
	if (view->rows.count && view->profile->capture->origins.count > 1)
		view_note(view, "each input counts 'begin' from its own start");
}

struct occupancy occupancy_of(const struct view *view, const struct profile_kernel *kernel)
{
	return kernel_occupancy(view->profile, view->analysis->inspector,
				vec_index(&view->profile->kernels, kernel));
}

void resource_columns(struct view *view, const struct profile_kernel *kernel)
{
	/* The blank item, which has no name, is not in the profile. */
	struct occupancy occupancy = kernel->name ? occupancy_of(view, kernel)
						  : (struct occupancy){ 0 };
	const struct kernel_resources *uses = &occupancy.resources;
	bool known = occupancy.known, from_code = known && !occupancy.from_launch;

	COLUMN(view, "mean_occupancy", COLUMN_NUMBER, occupancy.mean,
	       "Waves on a SIMD, on average over its dispatches and the SIMDs that had any",
	       SHOWN("mean"));
	COLUMN(view, "peak_occupancy", COLUMN_NUMBER,
	       CELL_IF(kernel->waves.seen, kernel->peak_waves),
	       "The most waves that one SIMD held at once, other kernels' included", SHOWN("peak"));
	COLUMN(view, "max_occupancy", COLUMN_NUMBER,
	       CELL_IF(known, occupancy.limits[occupancy.limiter]),
	       "The most waves on a SIMD that its resources allow", SHOWN("max"));
	COLUMN(view, "limiter", COLUMN_NUMBER, CELL_IF(known, limiter_name(occupancy.limiter)),
	       "What sets that: vgprs, sgprs, lds, workgroup (only whole ones fit) or slots (only "
	       "the hardware)",
	       SHOWN("limit"));
	COLUMN(view, "vgprs", COLUMN_NUMBER, CELL_IF(known, uses->vgprs),
	       "Vector registers of a wave", SHOWN("VGPR"));
	COLUMN(view, "agprs", COLUMN_NUMBER, CELL_IF(from_code, uses->agprs),
	       "Accumulation registers of a wave, on CDNA", SHOWN("AGPR"));
	COLUMN(view, "sgprs", COLUMN_NUMBER, CELL_IF(from_code, uses->sgprs),
	       "Scalar registers of a wave", SHOWN("SGPR"));
	COLUMN(view, "lds_bytes", COLUMN_NUMBER, CELL_IF(known, uses->lds_bytes),
	       "LDS of a workgroup, with the dynamic LDS of the longest launch", SHOWN("LDS"));
	COLUMN(view, "scratch_bytes", COLUMN_NUMBER, CELL_IF(from_code, uses->scratch_bytes),
	       "Scratch memory of a work-item", SHOWN("scratch"));
	COLUMN(view, "spilled_vgprs", COLUMN_NUMBER, CELL_IF(from_code, uses->spilled_vgprs),
	       "Vector registers that the compiler spilled");
	COLUMN(view, "spilled_sgprs", COLUMN_NUMBER, CELL_IF(from_code, uses->spilled_sgprs),
	       "Scalar registers that the compiler spilled");
	COLUMN(view, "wave_size", COLUMN_NUMBER, CELL_IF(uses->wave_size, uses->wave_size),
	       "Work-items in a wave: 32 or 64");
	COLUMN(view, "workgroup_size", COLUMN_NUMBER,
	       CELL_IF(uses->workgroup_size, uses->workgroup_size),
	       "Work-items in a workgroup of the longest launch");
}

const char *plot_text(struct view *view, const double *values, u32 count, u32 bars, double top)
{
	static const char *const blocks[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	static const char *const plain[] = { "_", ".", ":", "-", "=", "+", "*", "#" };
	const char *const *glyphs = view->analysis->request.display.ascii ? plain : blocks;
	const size_t highest = ARRAY_SIZE(blocks) - 1;

	for (u32 bar = 0; bar < bars; bar++) {
		u32 first = bar * count / bars, end = (bar + 1) * count / bars;
		double mean = 0, level;

		for (u32 i = first; i < end; i++)
			mean += values[i] / (end - first);
		level = top > 0 ? fmin(fmax(mean / top, 0), 1) : 0;
		buffer_printf(&view->text, "%s",
			      isnan(mean) ? " " : glyphs[lround(level * (double)highest)]);
	}
	return view_text(view);
}

/* The waves on a SIMD through a dispatch, against the most that it could hold. */
const char *shape_text(struct view *view, const struct profile_kernel *kernel, u32 bars)
{
	struct occupancy occupancy = occupancy_of(view, kernel);

	return plot_text(view, kernel->shape, PROFILE_SHAPE_STEPS, kernel->waves.seen ? bars : 0,
			 max(occupancy.limits[occupancy.limiter], kernel->peak_waves));
}
