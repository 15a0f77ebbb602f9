// SPDX-License-Identifier: MIT
#include "cmd/doctor/doctor.h"

#include "base/number.h"
#include "cli/gpus.h"
#include "command.h"
#include "record/amdgpu/module.h"
#include "ui/ui.h"

static bool self_test, risky, recover;

static const struct option_spec options[] = {
	{ .name = "self-test",
	  .kind = OPTION_FLAG,
	  .variable = &self_test,
	  .help = "Also try the hardware, and print a report to paste into a bug" },
	{ .name = "risky",
	  .kind = OPTION_FLAG,
	  .variable = &risky,
	  .help = "Add the steps most likely to hang the GPU or corrupt other programs" },
	{ .name = "recover",
	  .kind = OPTION_FLAG,
	  .variable = &recover,
	  .help = "Only try again to stop the GPUs in quarantine, and release their buffers" },
	{ 0 },
};

static bool is_well(const struct doctor *doctor)
{
	const u32 *steps = doctor->counts[SECTION_SELF_TEST];

	if (!self_test)
		return doctor->counts[SECTION_ROUTES][RESULT_OK];
	return steps[RESULT_OK] && !steps[RESULT_FAILED];
}

static int examine(void)
{
	struct doctor doctor = { .self_test = self_test };
	int err = gpus_chosen(&doctor.gpus) ?: doctor_report_open(&doctor), status;

	err = err ?: doctor_examine(&doctor);
	if (!err && self_test)
		doctor_self_test(&doctor, risky);
	status = ui_exit_status(doctor_report_close(&doctor, err));
	if (!status && !is_well(&doctor))
		status = EXIT_CHECK_FAILED;
	vec_free(&doctor.gpus.nodes);
	vec_free(&doctor.findings.list);
	pool_free(&doctor.pool);
	return status;
}

static int clear_quarantine(void)
{
	struct sqtrace_recover result = {};
	struct module module;
	int err = module_open(&module, &ui_diag), status;

	if (err) {
		diag_prefix(&ui_diag, "%s",
			    err == -ENOENT ? "without the module there is no quarantine"
					   : "recovering needs root");
		return ui_exit_status(err);
	}
	err = module_recover(&module, &result, &ui_diag);
	module_close(&module);
	if (result.released)
		diag_note(&ui_diag, "released %u GPU%s from quarantine", result.released,
			  plural(result.released));
	else if (!err)
		diag_note(&ui_diag, "no GPU was in quarantine");
	status = ui_exit_status(err);
	if (err)
		diag_note(
			&ui_diag,
			"\"sudo sqtrace status\" shows the unit. Reboot; or reset the GPU, which ends its other work, with \"sudo cat " DEBUGFS_DRI
			"/N/amdgpu_gpu_recover\" and try again");
	return status;
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	if (risky && !self_test)
		return ui_usage_error("--risky needs --self-test");
	if (recover && self_test)
		return ui_usage_error("give --recover or --self-test, not both");
	return recover ? clear_quarantine() : examine();
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what recording lacks here, and each fix",
	.description =
		"Checks the GPUs, the module and what it needs, the ROCm agent, Mesa, rocprofv3 and "
		"LLVM, then says which ways to record will work. It exits 3 if none will.\n"
		"--self-test goes on to try each GPU, from the safest step to the riskiest, and exits 3 "
		"if a step fails or none can run. Each result is also saved at once to " SELF_TEST_FILE
		". Only its trace of a small HIP kernel needs no root. Any step could hang a GPU, so "
		"save your work.\n"
		"--risky also probes waves and traces other programs, so keep a GPU program running "
		"meanwhile. Use it only on a machine that you can afford to reboot.",
	.examples = "sqtrace doctor\n"
		    "sudo sqtrace doctor --self-test\n"
		    "sudo sqtrace doctor --recover",
	.options = { options, gpu_options, format_options },
	.run = run,
};
