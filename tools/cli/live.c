// SPDX-License-Identifier: MIT
#include "cli/live.h"

#include "cli/launch.h"
#include "cli/record_options.h"
#include "record/system.h"
#include "ui/ui.h"

int live_start(struct live *live, struct recorder_options *options, bool has_command)
{
	int err = recording_choose(recorder_checks(options->events), &live->gpus);
	if (err)
		return err;

	recording_apply(options, has_command);
	launch_catch_signals();
	err = recorder_open(&live->gpus, options, &live->capture, &live->recorder, &ui_diag);
	live->start_time = monotonic_ns();
	return err ?: recorder_start(live->recorder, &ui_diag);
}

int live_stop(struct live *live, int result)
{
	/* After one failure, those that it causes are not worth reporting. */
	struct diag unheard = {};
	int err = live->recorder ? recorder_stop(live->recorder, result ? &unheard : &ui_diag) : 0;

	recorder_close(live->recorder, &ui_diag);
	live->recorder = NULL;
	return result ?: err;
}

void live_free(struct live *live)
{
	capture_free(&live->capture);
	vec_free(&live->gpus.nodes);
}
