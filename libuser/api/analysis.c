// SPDX-License-Identifier: MIT
/* Opens an analysis for <sqtrace/view.h>: its options become a request. */
#include "api/handle.h"
#include "base/parallel.h"
#include "view/caveat.h"
#include "view/labels.h"

#define KNOWN_FLAGS (SQTRACE_ASCII_PLOTS | SQTRACE_NARROW_PLOTS)

static int check_options(const struct sqtrace_analysis_options *options, struct diag *diag)
{
	if (options->flags & ~(u64)KNOWN_FLAGS)
		return diag_fail(diag, E2BIG, "a flag needs a later libsqtrace than %s",
				 SQTRACE_VERSION);
	if (options->name_width && options->name_width < LEAST_LABEL_WIDTH)
		return diag_fail(diag, EINVAL, "name_width must be at least %zu",
				 LEAST_LABEL_WIDTH);
	if (options->threads > THREADS_MAX)
		return diag_fail(diag, EINVAL, "more than %d threads", THREADS_MAX);
	if (options->pid_count > (options->pids ? UINT32_MAX : 0))
		return diag_fail(diag, EINVAL, "pid_count does not fit pids");
	if ((options->dispatch_end && options->dispatch_end <= options->dispatch_begin) ||
	    (options->end_ns && options->end_ns <= options->begin_ns))
		return diag_fail(diag, EINVAL, "a range must end after it begins");
	return 0;
}

/* The views read the filter later, so it must not point into the caller's memory. */
static int make_filter(struct sqtrace_analysis *made,
		       const struct sqtrace_analysis_options *options,
		       struct profile_filter *filter)
{
	*filter = (struct profile_filter){
		.pid_count = (u32)options->pid_count,
		.by_dispatch = options->dispatch_begin || options->dispatch_end,
		.first_dispatch = options->dispatch_begin,
		.last_dispatch = options->dispatch_end - (options->dispatch_end < UINT64_MAX),
		.by_time = options->begin_ns || options->end_ns,
		.begin_ns = options->begin_ns,
		.end_ns = options->end_ns ?: UINT64_MAX,
	};
	if (options->pid_count)
		filter->pids = pool_copy(&made->pool, options->pids,
					 options->pid_count * sizeof(*options->pids));
	if (options->kernel)
		filter->kernel = pool_strdup(&made->pool, options->kernel);
	if ((options->pid_count && !filter->pids) || (options->kernel && !filter->kernel))
		return diag_no_memory(&made->diag);
	if (filter->kernel && !regcomp(&made->pattern, filter->kernel, REG_EXTENDED | REG_NOSUB))
		filter->kernel_pattern = &made->pattern;
	return 0;
}

static int analyze(struct sqtrace_analysis *made, const struct sqtrace_analysis_options *options)
{
	const struct sqtrace_capture *capture = made->capture;
	struct analysis_request request = {
		.profile = { .threads = (u32)options->threads },
		.display = { .label_width = (size_t)options->name_width,
			     .narrow = options->flags & SQTRACE_NARROW_PLOTS,
			     .ascii = options->flags & SQTRACE_ASCII_PLOTS },
	};
	bool states_conditions = false;
	int err = options->views ? 0 : api_add_parts(NULL, &request.profile.parts, &made->diag);

	for (const char *const *name = options->views; !err && name && *name; name++) {
		err = api_add_parts(*name, &request.profile.parts, &made->diag);
		states_conditions |= !strcmp(*name, "summary.capture");
		request.shows_code |= !strcmp(*name, "summary.instructions");
	}
	err = err ?: make_filter(made, options, &request.profile.filter);
	err = err
		      ?: analysis_build(&made->analysis, capture->index, capture->code, &request,
					&made->diag);
	if (err)
		return err;
	made->analysis.health.damaged |= capture->listener.heard_damage;
	if (!states_conditions)
		note_conditions(&made->analysis, 1);
	return 0;
}

int sqtrace_analysis_open(const struct sqtrace_capture *capture,
			  const struct sqtrace_analysis_options *options,
			  struct sqtrace_analysis **analysis, struct sqtrace_error *error)
{
	struct sqtrace_analysis_options known;
	struct sqtrace_analysis *made;
	struct diag diag = { 0 };
	int err = api_copy_in(&known, sizeof(known), options, &diag)
			  ?: check_options(&known, &diag);

	*analysis = NULL;
	made = err ? NULL : calloc(1, sizeof(*made));
	if (!made)
		return api_result(err ?: diag_no_memory(&diag), &diag, error);

	made->capture = capture;
	made->diag = api_diag(&capture->listener);
	err = api_result(analyze(made, &known), &made->diag, error);
	if (err)
		sqtrace_analysis_close(made);
	else
		*analysis = made;
	return err;
}

void sqtrace_analysis_close(struct sqtrace_analysis *analysis)
{
	if (!analysis)
		return;
	if (analysis->analysis.request.profile.filter.kernel_pattern)
		regfree(&analysis->pattern);
	analysis_free(&analysis->analysis);
	pool_free(&analysis->pool);
	free(analysis);
}
