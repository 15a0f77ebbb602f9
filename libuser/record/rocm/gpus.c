// SPDX-License-Identifier: MIT
/* The GPUs that the agents report: what they are, how to trace them, and whose turn it is. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "record/origin.h"
#include "record/rocm/session.h"
#include "record/system.h"

#define PCI_BUS GENMASK(15, 8)
#define PCI_DEVICE GENMASK(7, 3)
#define PCI_FUNCTION GENMASK(2, 0)
/* Without instructions, a wave takes about ten bytes. */
#define DEFAULT_OTHER_SIZE MIB(4)

/* A partition has its number in the place of the function, so for one of those function 0 serves. */
static const struct gpu_node *find_node(const struct gpu_list *list, const struct log_gpu *identity,
					char *address, size_t size)
{
	const struct gpu_node *found = NULL;
	int length = snprintf(address, size, "%04x:%02x:%02x.%x", identity->pci_domain,
			      FIELD_GET(PCI_BUS, identity->pci_location),
			      FIELD_GET(PCI_DEVICE, identity->pci_location),
			      FIELD_GET(PCI_FUNCTION, identity->pci_location));

	vec_for_each(node, &list->nodes) {
		if (!strcmp(node->pci_address, address) ||
		    (!found && !strncmp(node->pci_address, address, (size_t)length - 1)))
			found = node;
	}
	return found;
}

/*
 * amdgpu knows the chip for certain, while ROCr can be told to take it for another. -EOPNOTSUPP
 * for one that we do not know.
 */
static int ask_amdgpu(struct rocm_gpu *gpu, char *address, size_t size, struct diag *diag)
{
	const struct gpu_node *node;
	struct gpu_list list;
	char path[PATH_MAX];
	int err = gpu_list_all(&list, diag);

	if (err)
		return err;
	node = find_node(&list, &gpu->identity, address, size);
	err = node ? gpu_open(&gpu->gpu, node, diag)
		   : diag_fail(diag, ENODEV, "sysfs lists no GPU at %s", address);
	if (!err) {
		snprintf(path, sizeof(path), "/dev/dri/renderD%u", node->render);
		gpu->lock = open(path, O_RDONLY | O_CLOEXEC);
	}
	vec_free(&list.nodes);
	return err;
}

/*
 * Only ROCr knows how many XCCs a partition has. amdgpu describes the first, and the others have as
 * many CUs, if not the same ones. But ROCr 5.2 counts RDNA's arrays as engines.
 */
static void count_engines(struct device *device, const struct log_gpu *identity)
{
	u32 known = device->engines;

	device->engines = target_is_rdna(device->target) ? min(known, identity->engines)
							 : identity->engines;
	for (u32 engine = 0; engine < DEVICE_MAX_ENGINES; engine++) {
		for (u32 array = 0; array < DEVICE_MAX_ARRAYS; array++)
			device->cu_mask[engine][array] =
				engine < device->engines ? device->cu_mask[engine % known][array]
							 : 0;
	}
}

static int describe(struct rocm_gpu *gpu, struct device *device, struct diag *diag)
{
	const struct log_gpu *identity = &gpu->identity;
	const struct target *target = target_by_name(identity->target);
	char address[sizeof(device->pci_address)] = "";
	int err = ask_amdgpu(gpu, address, sizeof(address), diag);

	if (err == -EOPNOTSUPP || err == -ENOMEM)
		return err;
	if (!identity->engines || identity->engines > AGENT_MAX_ENGINES || !identity->xccs ||
	    identity->engines % identity->xccs || (err && !target) ||
	    (target && !chip_traces_are_known(target)))
		return diag_fail(diag, EOPNOTSUPP,
				 "%s with %u shader engines is no GPU that we know",
				 identity->target, identity->engines);
	if (err) {
		diag_warn(diag, "%s, so its figures are those of a typical %s", diag->error,
			  target->name);
		device_set_typical(device, target);
	} else {
		*device = gpu->gpu.device;
	}
	memcpy(device->pci_address, address, sizeof(address));
	count_engines(device, identity);
	return 0;
}

static int plan_traces(struct rocm_gpu *gpu, const struct device *device,
		       const struct trace_options *options, struct diag *diag)
{
	u32 cus_per_unit = target_is_rdna(device->target) ? 2 : 1;
	u32 present = chip_engine_mask(device), cus;
	struct aql_plan plan = { .generation = device->target->generation,
				 .bad_finish = sqtt_has_bad_finish(device->target),
				 .engine_count = device->engines,
				 .xccs = gpu->identity.xccs,
				 .simd = options->detail_simd,
				 .tokens = options->tokens ?: ALL_TOKEN_CLASSES };

	if (options->engines & ~present)
		return diag_fail(diag, EINVAL, "%s has no shader engine %d", device->name,
				 __builtin_ctz(options->engines & ~present));
	plan.engines = options->engines ?: present;
	plan.detail_engines = (options->detail_engines ?: plan.engines & -plan.engines) &
			      plan.engines;
	if (!plan.detail_engines)
		return diag_fail(diag, EINVAL,
				 "none of the engines chosen for detail is traced on %s",
				 device->name);
	/* A small launch starts on the first unit, and may get no further. */
	cus = device->cu_mask[__builtin_ctz(plan.detail_engines)][0];
	plan.cu = options->detail_cu_given ? options->detail_cu
					   : (u32)__builtin_ctz(cus ?: 1) / cus_per_unit;
	if (options->detail_cu_given && !((u64)cus >> plan.cu * cus_per_unit & 1))
		return diag_fail(diag, EINVAL,
				 "%s has no unit %u for --detail-cu, or it is fused off",
				 device->name, plan.cu);
	plan.detail_size = round_up(options->buffer_size ?: DEFAULT_BUFFER_SIZE, SQTT_PAGE_SIZE);
	plan.other_size = options->buffer_size ? plan.detail_size : DEFAULT_OTHER_SIZE;
	gpu->plan = plan;
	return 0;
}

/* They stay fixed to the end, so that every launch is timed at the same clocks. */
static void fix_clocks(struct rocm_gpu *gpu, struct diag *diag)
{
	int err = amdgpu_cs_ctx_create(gpu->gpu.handle, &gpu->context);

	if (err)
		diag_set(diag, "cannot fix the clocks of GPU %u: %s", gpu->gpu.node.index,
			 strerror(-err));
	gpu->clocks_fixed = !err && !gpu_fix_clocks(&gpu->gpu, gpu->context, diag);
	if (!gpu->clocks_fixed)
		diag_warn(diag, "%s; tracing at the clocks that it has, which can lose data",
			  diag->error);
}

static int add_gpu(struct rocm_session *session, struct rocm_gpu *gpu)
{
	struct diag *diag = session->diag;
	struct device device;
	int err = describe(gpu, &device, diag);

	if (err == -EOPNOTSUPP)
		return rocm_lose(session, "%s, so its work is not recorded", diag->error);
	err = err ?: origin_add_device(&session->capture, &device, diag);
	if (err)
		return err;
	gpu->device = session->capture.devices.count - 1;
	if (!(via_events(session->request) & BIT(EVENT_SQTT)))
		return 0;
	if (plan_traces(gpu, &device, &session->request->trace, diag))
		return rocm_lose(session, "%s, so it is not traced", diag->error);
	if (target_is_rdna(device.target) && gpu->gpu.handle)
		fix_clocks(gpu, diag);
	return 0;
}

int rocm_find_gpu(struct rocm_session *session, const struct log_gpu *identity,
		  struct rocm_gpu **gpu)
{
	vec_for_each(known, &session->gpus) {
		*gpu = *known;
		if ((*gpu)->identity.pci_domain == identity->pci_domain &&
		    (*gpu)->identity.pci_location == identity->pci_location)
			return 0;
	}
	*gpu = pool_alloc(&session->pool, 1, sizeof(**gpu));
	if (!*gpu || vec_add(&session->gpus, *gpu))
		return diag_no_memory(session->diag);
	**gpu = (struct rocm_gpu){
		.identity = *identity, .device = NO_INDEX, .lock = -1, .patience = AGENT_PATIENCE_NS
	};
	(*gpu)->identity.target[sizeof(identity->target) - 1] = '\0';
	return add_gpu(session, *gpu);
}

bool rocm_claim_gpu(struct rocm_gpu *gpu)
{
	bool is_free = !gpu->trace && (gpu->lock < 0 || !flock(gpu->lock, LOCK_EX | LOCK_NB) ||
				       errno != EWOULDBLOCK);

	if (is_free || !gpu->busy_since)
		gpu->busy_since = monotonic_ns();
	return is_free;
}

void rocm_release_gpu(struct rocm_gpu *gpu)
{
	gpu->trace = NULL;
	gpu->busy_since = 0;
	if (gpu->lock >= 0)
		flock(gpu->lock, LOCK_UN);
}

void rocm_close_gpu(struct rocm_gpu *gpu)
{
	if (gpu->context)
		amdgpu_cs_ctx_free(gpu->context);
	if (gpu->lock >= 0)
		close(gpu->lock);
	gpu_close(&gpu->gpu);
}
