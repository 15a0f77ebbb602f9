// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "cli/gpus.h"
#include "cli/launch.h"
#include "cli/record_options.h"
#include "record/system.h"
#include "ui/ui.h"

struct recording_settings recording;

static u64 spm_interval, detail_simd, detail_cu = NO_INDEX;

static int take_pid(const char *item, void *variable __maybe_unused, struct diag *diag)
{
	u64 pid;

	if (!parse_u64(item, &pid) || !pid || pid > INT32_MAX)
		return diag_fail(diag, EINVAL, "'%s' is not a process id", item);
	return vec_add(&recording.pids, (u32)pid) ? diag_no_memory(diag) : 0;
}

static int take_engines(const char *item, void *mask, struct diag *diag)
{
	const char *dash = strchr(item, '-'), *to = dash ? dash + 1 : item;
	char from[U64_TEXT_MAX];
	u64 first, last;

	snprintf(from, sizeof(from), "%.*s", (int)strcspn(item, "-"), item);
	if (!parse_u64(from, &first) || !parse_u64(to, &last) || first > last ||
	    last >= DEVICE_MAX_ENGINES)
		return diag_fail(diag, EINVAL, "give engines from 0 to %u, as in 0,2-3",
				 DEVICE_MAX_ENGINES - 1);
	*(u32 *)mask |= GENMASK(last, first);
	return 0;
}

static int take_counter(const char *item, void *mask, struct diag *diag)
{
	struct suggestion suggestion = { .typed = item };
	enum counter_id id = counter_by_name(item);

	if (id != COUNTER_ID_COUNT) {
		*(u32 *)mask |= BIT(id);
		return 0;
	}
	for (id = 0; id < COUNTER_ID_COUNT; id++)
		suggestion_consider(&suggestion, counter_name(id));
	if (suggestion.best)
		return diag_fail(diag, EINVAL, "there is no counter '%s'; did you mean '%s'?", item,
				 suggestion.best);
	return diag_fail(diag, EINVAL, "there is no counter '%s'; \"sqtrace list\" shows them",
			 item);
}

static int take_detail_engines(const char *item, void *mask, struct diag *diag)
{
	if (strcmp(item, "all"))
		return take_engines(item, mask, diag);
	*(u32 *)mask = UINT32_MAX;
	return 0;
}

const struct option_spec scope_options[] = {
	{ .letter = 'a',
	  .name = "all",
	  .kind = OPTION_FLAG,
	  .variable = &recording.all,
	  .help = "Every process [without -p or a command]" },
	{ .letter = 'p',
	  .name = "pid",
	  .kind = OPTION_ITEMS,
	  .parse = take_pid,
	  .argument = "PID,...",
	  .help = "These processes and their children, until they end" },
	{ .name = "gpu",
	  .kind = OPTION_STRING,
	  .variable = &gpu_choice,
	  .argument = "GPU,...",
	  .help = "By index or PCI address [all that work]" },
	{ .name = "duration",
	  .kind = OPTION_DURATION,
	  .variable = &recording.duration_ns,
	  .help = "Stop recording after this long; a command runs on" },
	{ .name = "window",
	  .kind = OPTION_DURATION,
	  .variable = &recording.trace.window_ns,
	  .least = MIN_WINDOW_NS,
	  .most = MAX_WINDOW_NS,
	  .help = "Length of each stretch of tracing [100ms]" },
	{ 0 },
};

const struct option_spec sampling_options[] = {
	{ .letter = 'F',
	  .name = "rate",
	  .kind = OPTION_NUMBER,
	  .variable = &recording.sample_rate,
	  .least = 1,
	  .most = UINT32_MAX,
	  .help = "Wave slots to probe each second [5000]; with record --via, times to sample [1000]" },
	{ 0 },
};

const struct option_spec counter_options[] = {
	{ .name = "counters",
	  .kind = OPTION_ITEMS,
	  .parse = take_counter,
	  .variable = &recording.trace.counters,
	  .argument = "NAME,...",
	  .help = "Counters to collect [all that the GPU has]" },
	{ .name = "spm-interval",
	  .kind = OPTION_NUMBER,
	  .variable = &spm_interval,
	  .argument = "CYCLES",
	  .least = SPM_MIN_INTERVAL,
	  .most = SPM_MAX_INTERVAL,
	  .help = "Between readings of the counters [to suit the window]" },
	{ 0 },
};

static const char *const token_classes[TOKEN_CLASS_COUNT + 1] = {
	[TOKENS_INSTRUCTIONS] = "instructions",
	[TOKENS_EXECUTION] = "execution",
	[TOKENS_READINESS] = "readiness",
	[TOKENS_REGISTERS] = "registers",
	[TOKENS_EVENTS] = "events",
};

const struct option_spec tracing_options[] = {
	{ .name = "engines",
	  .kind = OPTION_ITEMS,
	  .parse = take_engines,
	  .variable = &recording.trace.engines,
	  .argument = "LIST",
	  .help = "Shader engines to trace, such as 0,2-3 [all]" },
	{ .name = "detail-engines",
	  .kind = OPTION_ITEMS,
	  .parse = take_detail_engines,
	  .variable = &recording.trace.detail_engines,
	  .argument = "LIST",
	  .help = "Those to trace by instruction, or 'all' [the first]" },
	{ .name = "detail-cu",
	  .kind = OPTION_NUMBER,
	  .variable = &detail_cu,
	  .most = DEVICE_MAX_CUS - 1,
	  .help = "Their compute unit to trace so; on RDNA, a workgroup processor [one that is present]" },
	{ .name = "detail-simd",
	  .kind = OPTION_NUMBER,
	  .variable = &detail_simd,
	  .most = 3,
	  .help = "On RDNA, its SIMD [0]" },
	{ .name = "tokens",
	  .kind = OPTION_SET,
	  .variable = &recording.trace.tokens,
	  .choices = token_classes,
	  .help = "What to trace besides waves' starts and ends [all]" },
	{ .name = "buffer-size",
	  .kind = OPTION_SIZE,
	  .variable = &recording.trace.buffer_size,
	  .least = SQTT_PAGE_SIZE,
	  .most = SQTT_MAX_BUFFER_SIZE,
	  .help = "For each engine's trace of one window [16M]" },
	{ 0 },
};

const char *recording_usage_problem(void)
{
	return recording.all && recording.pids.count ? "give -a or -p, not both" : NULL;
}

void recording_apply(struct recorder_options *options, bool has_command)
{
	static u32 self;

	options->trace = recording.trace;
	options->trace.spm_interval = (u32)spm_interval;
	options->trace.detail_cu_given = detail_cu != NO_INDEX;
	options->trace.detail_cu = (u32)detail_cu;
	options->trace.detail_simd = (u32)detail_simd;
	options->sample_rate = (u32)recording.sample_rate;

	self = (u32)getpid();
	if (recording.pids.count)
		options->scope = (struct process_scope){ recording.pids.items,
							 recording.pids.count };
	else if (has_command && !recording.all)
		options->scope = (struct process_scope){ &self, 1 };
}

bool recording_is_possible(const struct gpu_list *gpus, const struct findings *findings)
{
	u32 usable = 0;

	vec_for_each(node, &gpus->nodes)
		usable += checks_allow(findings, node->index);
	return usable && (!gpu_choice || usable == gpus->nodes.count);
}

static int keep_usable(struct gpu_list *gpus, const struct findings *findings)
{
	bool possible = recording_is_possible(gpus, findings);
	int err = 0;

	vec_for_each(finding, &findings->list) {
		if (finding->outcome != OUTCOME_FAILED)
			continue;
		/* The caller shows the last reason, so only those before it are shown here. */
		ui_exit_status(err);
		if (possible)
			diag_warn(&ui_diag, "leaving GPU %u out: %s; %s", finding->gpu,
				  finding->problem, finding->fix);
		else
			err = diag_fail(&ui_diag, ENODEV, "%s; %s", finding->problem, finding->fix);
	}
	vec_keep(node, &gpus->nodes, checks_allow(findings, node->index));
	return err;
}

/* A zombie still has a folder in /proc, but its size is 0. */
static bool is_alive(u32 pid)
{
	char size[16];

	return read_text(size, sizeof(size), "/proc/%u/statm", pid) && size[0] != '0';
}

int recording_choose(u32 checks, struct gpu_list *gpus)
{
	struct findings findings = {};
	int err = gpus_chosen(gpus) ?: checks_run(checks, gpus, &findings, &ui_diag);

	err = err ?: keep_usable(gpus, &findings);
	vec_free(&findings.list);
	vec_for_each(pid, &recording.pids) {
		if (!err && !is_alive(*pid))
			err = diag_fail(&ui_diag, ESRCH, "there is no process %u", *pid);
	}
	return err;
}

bool recording_is_over(u64 start_time)
{
	bool pids_ended = recording.pids.count && !vec_find(pid, &recording.pids, is_alive(*pid));
	return pids_ended || launch_has_ended() || launch_stop_requested() ||
	       (recording.duration_ns && monotonic_ns() - start_time >= recording.duration_ns);
}
