// SPDX-License-Identifier: MIT
/* The route through our own agent, which ROCr loads into each ROCm process of the command. */
#include "base/number.h"
#include "record/rocm/session.h"
#include "record/via/needs.h"
#include "record/via/runtime.h"

static bool is_pattern(const char *text)
{
	regex_t compiled;

	if (regcomp(&compiled, text, REG_EXTENDED | REG_NOSUB))
		return false;
	regfree(&compiled);
	return true;
}

static const char *rocm_problem(const struct via_request *request)
{
	if (request->events & BIT(EVENT_SPM))
		return "through ROCm, the events are sqtt and pc";
	if (request->frame || request->trigger || request->per_submit)
		return "ROCm traces launches, so it takes no --frame, --trigger or --per-submit; use --kernel, --range, --skip and --count";
	if (request->extra_count)
		return "--via-option is for --via rocprofv3 and --via mesa";
	if (!(via_events(request) & BIT(EVENT_SQTT)) &&
	    (request->kernel || request->range || request->skip || request->count ||
	     request->max_size))
		return "ROCm samples the whole run, so --kernel, --range, --skip, --count and --max-size need -e sqtt";
	if (request->sample_rate && !(request->events & BIT(EVENT_PC)))
		return "--rate needs -e pc";
	if (request->kernel && !is_pattern(request->kernel))
		return "--kernel takes an extended regular expression; put \\ before any ( or [ of a name";
	if (request->range &&
	    (strlen(request->range) >= AGENT_TEXT_MAX || !is_pattern(request->range)))
		return "--range takes an extended regular expression of under 1,024 bytes; put \\ before any ( or [ of a name";
	return NULL;
}

/* What the user has set there stays, and comes first. */
static void extend_variable(struct via *via, const char *name, const char *separator,
			    const char *value)
{
	const char *old = getenv(name) ?: "";

	set_variable(via, "%s=%s%s%s", name, old, *old ? separator : "", value);
}

static int rocm_prepare(struct via *via, struct diag *diag)
{
	struct need needs[RUNTIME_NEEDS_MAX], agent;
	const struct need *unmet = first_unmet(needs, runtime_needs(RUNTIME_ROCM, needs));
	int err;

	if (unmet)
		return diag_fail(diag, ENOENT, "%s; %s", unmet->detail, unmet->fix);
	rocm_agent_need(&agent);
	err = via_make_folder(via, NULL, diag);
	err = err ?: rocm_open(&via->rocm, via->request, via->folder, diag);
	if (err)
		return err;
	set_variable(via, AGENT_VARIABLE "=%s", via->rocm->socket_name);
	/* Preloading is for ROCTx's calls, and for a program that clears HSA_TOOLS_LIB. */
	extend_variable(via, "LD_PRELOAD", ":", agent.detail);
	extend_variable(via, "HSA_TOOLS_LIB", " ", agent.detail);
	/* Else AMD's builds of ROCr load no such tool once the program uses rocprofiler-sdk. */
	set_variable(via, "HSA_TOOLS_ROCPROFILER_V1_TOOLS=1");
	/* Else a program that was built with ASan refuses to start after a preloaded library. */
	extend_variable(via, "ASAN_OPTIONS", ":", "verify_asan_link_order=0");
	return 0;
}

static int explain_no_launch(const struct rocm_session *session, struct diag *diag)
{
	if (session->capture.losses.list.count)
		return diag_fail(diag, ENODATA, "%s", session->capture.losses.list.items[0].text);
	if (!session->processes.count)
		return diag_fail(
			diag, ENODATA,
			"the agent was not loaded, as no process started ROCm with it; if the command goes through sudo, env -i, ssh or a container, run sqtrace inside that instead, and for Vulkan use --via mesa");
	if (!session->gpus.count)
		return diag_fail(
			diag, ENODATA,
			"the agent was loaded but saw no queue; if the program did use the GPU, its runtime makes queues in a way that the agent does not know, so try --via rocprofv3");
	return diag_fail(
		diag, ENODATA,
		"the program made queues but launched no kernel on them; if it did, unset DEBUG_CLR_DIRECT_DOORBELL, or try --via rocprofv3");
}

static int explain_no_trace(const struct rocm_session *session, struct diag *diag)
{
	const struct via_request *request = session->request;
	bool matched = false;

	vec_for_each(choice, &session->choices) {
		if ((*choice)->obstacle)
			return diag_fail(diag, ENODATA, "%s", (*choice)->obstacle);
		matched |= (*choice)->matches;
	}
	if (session->capture.losses.list.count)
		return diag_fail(diag, ENODATA, "%s", session->capture.losses.list.items[0].text);
	if (!(via_events(request) & BIT(EVENT_SQTT)))
		return diag_fail(diag, ENODATA,
				 "the kernels were too short for any sample; raise --rate");
	if (!session->choices.count && request->range)
		return diag_fail(
			diag, ENODATA,
			"no kernel was launched in a ROCTx range that matches '%s', unless tracing was paused",
			request->range);
	if (!session->choices.count)
		return diag_fail(
			diag, ENODATA,
			"the program had paused tracing, with roctxProfilerPause(), at every launch");
	if (!matched && request->kernel)
		return diag_fail(
			diag, ENODATA,
			"no kernel that matches '%s' was launched; \"sqtrace report\" lists those that were",
			request->kernel);
	if (!matched)
		return diag_fail(
			diag, ENODATA,
			"only HIP's own kernels were launched, which are traced if --kernel names them");
	return diag_fail(diag, ENODATA, "no chosen kernel was launched %s times; lower --skip",
			 count_text(request->skip + 1).text);
}

static int rocm_collect(struct via *via, struct capture *capture, struct diag *diag)
{
	struct rocm_session *session = via->rocm;
	int err = rocm_finish(session);

	if (err)
		return err;
	if (!session->launches)
		return explain_no_launch(session, diag);
	via->saved = true;
	if (!session->capture.streams.count && !session->capture.sample_sets.count)
		return explain_no_trace(session, diag);
	swap(*capture, session->capture);
	return 0;
}

const struct runtime rocm_runtime = {
	.problem = rocm_problem,
	.prepare = rocm_prepare,
	.collect = rocm_collect,
};
