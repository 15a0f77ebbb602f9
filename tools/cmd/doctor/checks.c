// SPDX-License-Identifier: MIT
/* What the doctor can learn without tracing. */
#include <sys/utsname.h>

#include "cmd/doctor/doctor.h"
#include "code/helper/llvm.h"
#include "code/symbolize/disasm.h"
#include "record/system.h"
#include "record/via/needs.h"
#include "ui/ui.h"

static void describe_system(struct doctor *doctor)
{
	struct utsname system = {};
	char release[4096];
	const char *name;

	uname(&system);
	read_text(release, sizeof(release), "/etc/os-release");
	name = text_field(release, "PRETTY_NAME=\"") ?: "";
	doctor_add(doctor, "version", RESULT_OK, NULL,
		   "sqtrace " SQTRACE_VERSION " on Linux %s %s%s%.*s", system.release,
		   system.machine, *name ? ", " : "", (int)strcspn(name, "\"\n"), name);
}

/* Gives the GPU's target, or NULL if it does not open; a later check says why. */
static const struct target *describe_gpu(struct doctor *doctor, const struct gpu_node *node)
{
	struct diag ignored = {};
	struct gpu gpu;
	const struct device *device = &gpu.device;

	if (gpu_open(&gpu, node, &ignored)) {
		doctor_add(doctor, "device", RESULT_SKIPPED, NULL, "%s", node->pci_address);
		return NULL;
	}
	doctor->simulated |= device_is_simulated(device);
	doctor_add(doctor, "device", RESULT_OK, NULL,
		   "%s: %s, GC %u.%u.%u, PCI id %04x rev %02x at %s, engines %#x, %u CUs",
		   device->name, device->target->name, FIELD_GET(GC_MAJOR, gpu.gc_version),
		   FIELD_GET(GC_MINOR, gpu.gc_version), FIELD_GET(GC_REVISION, gpu.gc_version),
		   device->pci_id, device->pci_revision, node->pci_address,
		   chip_engine_mask(device), device_cu_count(device));
	gpu_close(&gpu);
	return device->target;
}

static void check_llvm(struct doctor *doctor, const struct target *target)
{
	struct helper *helper = helper_new();
	struct diag diag = {};
	int err = helper ? disassembler_check(helper, target, &diag) : diag_no_memory(&diag);

	helper_free(helper);
	if (!err)
		doctor_add(doctor, "llvm", RESULT_OK, NULL, "disassembles %s", target->name);
	else
		doctor_add(doctor, "llvm", RESULT_FAILED,
			   err == -ESRCH || strstr(diag.error, LLVM_FIX) ? NULL : LLVM_FIX,
			   "instructions will show as raw words: %s", diag.error);
}

static void add_findings(struct doctor *doctor)
{
	vec_for_each(finding, &doctor->findings.list) {
		doctor->gpu = finding->gpu;
		doctor_add(doctor, check_name(finding->check), (enum doctor_result)finding->outcome,
			   finding->fix, "%s",
			   finding->outcome == OUTCOME_SKIPPED ? "needs what failed above"
							       : finding->problem);
	}
}

static const struct finding *first_failure(const struct doctor *doctor, u32 gpu, u32 checks)
{
	return vec_find(finding, &doctor->findings.list,
			finding->outcome == OUTCOME_FAILED && (checks & BIT(finding->check)) &&
				(finding->gpu == gpu || finding->gpu == NO_INDEX));
}

const struct finding *doctor_obstacle(const struct doctor *doctor, u32 gpu, u32 events)
{
	return first_failure(doctor, gpu, recorder_checks(events));
}

static void add_route(struct doctor *doctor, const char *name, const char *commands,
		      const char *obstacle)
{
	if (obstacle)
		doctor_add(doctor, name, RESULT_FAILED, NULL, "%s: stopped by the %s check",
			   commands, obstacle);
	else
		doctor_add(doctor, name, RESULT_OK, NULL, "%s", commands);
}

static const char *name_of(const struct finding *finding)
{
	return finding ? check_name(finding->check) : NULL;
}

static void add_module_routes(struct doctor *doctor, const struct target *target)
{
	u32 gpu = doctor->gpu;
	const struct finding *tracing = doctor_obstacle(doctor, gpu, BIT(EVENT_SQTT));

	add_route(doctor, "pc", "record, top",
		  name_of(doctor_obstacle(doctor, gpu, BIT(EVENT_PC))));
	if (target && !spm_counters_of(target->generation))
		doctor_add(doctor, "spm", RESULT_SKIPPED, NULL, "%s has no such counters",
			   generation_name(target->generation));
	else
		add_route(doctor, "spm", "record -e spm, stat",
			  name_of(doctor_obstacle(doctor, gpu, BIT(EVENT_SPM))));
	/* On gfx12 the switch for all processes is a register that only the module can reach. */
	if (!tracing && target && target->generation >= GFX12)
		tracing = first_failure(doctor, gpu, BIT(CHECK_LOCKDOWN));
	add_route(doctor, "sqtt", "record -e sqtt --experimental", name_of(tracing));
}

/* What stops the runtime on every GPU, or NULL. */
static const char *runtime_obstacle(const struct doctor *doctor, u32 checks)
{
	const struct finding *failure = first_failure(doctor, NO_INDEX, BIT(CHECK_GPU));

	vec_for_each(node, &doctor->gpus.nodes) {
		failure = first_failure(doctor, node->index, checks);
		if (!failure)
			break;
	}
	return name_of(failure);
}

/* Adds a row for each need of @runtime. Gives the name of the first that is not met, or NULL. */
static const char *add_needs(struct doctor *doctor, enum runtime_id runtime)
{
	struct need needs[RUNTIME_NEEDS_MAX];
	u32 count = runtime_needs(runtime, needs);
	const struct need *unmet = first_unmet(needs, count);

	for (u32 i = 0; i < count; i++)
		doctor_add(doctor, needs[i].name, (enum doctor_result)needs[i].outcome,
			   needs[i].fix, "%s", needs[i].detail);
	return unmet ? unmet->name : NULL;
}

static void examine_routes(struct doctor *doctor, const struct target **targets)
{
	/* RADV creates no device for tracing unless it can fix the clocks and reserve a VMID. */
	const u32 radv_checks = BIT(CHECK_ACCESS) | BIT(CHECK_POWER_STATE) |
				BIT(CHECK_OTHER_TRACER);
	const char *rocm, *kfd, *mesa, *rocprofv3;

	doctor->section = SECTION_RUNTIMES;
	doctor->gpu = NO_INDEX;
	rocm = add_needs(doctor, RUNTIME_ROCM);
	kfd = rocm && !strcmp(rocm, "kfd") ? rocm : NULL;
	mesa = add_needs(doctor, RUNTIME_MESA);
	rocprofv3 = add_needs(doctor, RUNTIME_ROCPROFV3);

	doctor->section = SECTION_ROUTES;
	add_route(doctor, "via_rocm", "record --via rocm",
		  runtime_obstacle(doctor, BIT(CHECK_ACCESS)) ?: rocm);
	add_route(doctor, "via_mesa", "record --via mesa",
		  runtime_obstacle(doctor, radv_checks) ?: mesa);
	add_route(doctor, "via_rocprofv3", "record --via rocprofv3",
		  runtime_obstacle(doctor, BIT(CHECK_ACCESS)) ?: rocprofv3 ?: kfd);
	vec_for_each(node, &doctor->gpus.nodes) {
		doctor->gpu = node->index;
		add_module_routes(doctor, targets[vec_index(&doctor->gpus.nodes, node)]);
	}
	if (doctor->gpus.nodes.count)
		return;
	add_module_routes(doctor, NULL);
	doctor_add(
		doctor, "analysis", RESULT_MANUAL, NULL,
		"report, annotate and the rest need no GPU: give -i a capture from another machine");
}

int doctor_examine(struct doctor *doctor)
{
	const struct target **targets = pool_alloc(&doctor->pool, doctor->gpus.nodes.count + 1,
						   sizeof(const struct target *));
	const struct target *newest = NULL;

	if (!targets)
		return diag_no_memory(&ui_diag);
	doctor->gpu = NO_INDEX;
	describe_system(doctor);
	vec_for_each(node, &doctor->gpus.nodes) {
		const struct target *target;

		doctor->gpu = node->index;
		target = describe_gpu(doctor, node);
		targets[vec_index(&doctor->gpus.nodes, node)] = target;
		if (target && (!newest || target->generation > newest->generation ||
			       target->cdna > newest->cdna))
			newest = target;
	}
	doctor->gpu = NO_INDEX;
	check_llvm(doctor, newest ?: target_typical(GENERATION_COUNT - 1));

	if (checks_run(ALL_CHECKS, &doctor->gpus, &doctor->findings, &ui_diag))
		return -ENOMEM;
	doctor->section = SECTION_MODULE;
	add_findings(doctor);
	examine_routes(doctor, targets);
	return 0;
}
