// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <xf86drm.h>

#include "base/text.h"
#include "record/amdgpu/gpu.h"
#include "record/system.h"

/* AMDGPU_INFO_HW_IP_INFO's answer, with a field that older headers lack. */
union ip_info {
	struct drm_amdgpu_info_hw_ip base;
	struct {
		u8 older[offsetof(struct drm_amdgpu_info_hw_ip, available_rings) + sizeof(u32)];
		u32 version;
	} later;
};

static void name_device(struct gpu *gpu)
{
	struct device *device = &gpu->device;
	const char *marketing = amdgpu_get_marketing_name(gpu->handle);

	gpu_read_attribute(&gpu->node, "product_name", device->name, sizeof(device->name));
	if (!device->name[0])
		snprintf(device->name, sizeof(device->name), "%s",
			 marketing ?: device->target->name);
	gethostname(device->host, sizeof(device->host) - 1);
	memcpy(device->pci_address, gpu->node.pci_address, sizeof(device->pci_address));
}

static int describe(struct gpu *gpu, struct diag *diag)
{
	struct drm_amdgpu_info_vram_gtt memory = {};
	union chip_info chip = {};
	union ip_info ip = {};
	struct drm_amdgpu_info request = { .return_pointer = (uintptr_t)&ip,
					   .return_size = sizeof(ip),
					   .query = AMDGPU_INFO_HW_IP_INFO,
					   .query_hw_ip.type = AMDGPU_HW_IP_COMPUTE };
	int err = drmCommandWrite(amdgpu_device_get_fd(gpu->handle), DRM_AMDGPU_INFO, &request,
				  sizeof(request));

	err = err ?: amdgpu_query_info(gpu->handle, AMDGPU_INFO_DEV_INFO, sizeof(chip), &chip);
	if (err)
		return diag_fail(diag, -err, "amdgpu does not describe it: %s", strerror(-err));
	gpu->gc_version = ip.later.version
				  ?: GC_VERSION(ip.base.hw_ip_version_major,
						ip.base.hw_ip_version_minor, 0);
	err = chip_describe(&gpu->device, gpu->gc_version, &chip, diag);
	if (err)
		return err;

	if (!amdgpu_query_info(gpu->handle, AMDGPU_INFO_VRAM_GTT, sizeof(memory), &memory))
		gpu->device.vram_bytes = memory.vram_size;
	gpu->compute_rings = ip.base.available_rings;
	gpu->virtual_function = chip_is_virtual_function(&chip);
	gpu->cu_places = chip.base.num_cu_per_sh;
	gpu->discovery = discovery_read(&gpu->node, gpu->device.target);
	name_device(gpu);
	return chip_add_xccs(&gpu->device, gpu->discovery.xcc_count, diag);
}

/* libdrm keeps one handle for each GPU in a process, so this may share one that is already open. */
static int initialize(struct gpu *gpu, const struct gpu_node *node, int fd, struct diag *diag)
{
	u32 major, minor;
	int err;

	*gpu = (struct gpu){ .node = *node };
	err = amdgpu_device_initialize(fd, &major, &minor, &gpu->handle);
	if (err)
		err = diag_fail(diag, EIO, "libdrm cannot use it: %s", strerror(abs(err)));
	else
		err = describe(gpu, diag);
	if (err) {
		diag_prefix(diag, "GPU %u (%s)", node->index, node->pci_address);
		gpu_close(gpu);
	}
	return err;
}

int gpu_open(struct gpu *gpu, const struct gpu_node *node, struct diag *diag)
{
	char path[PATH_MAX];
	int fd, err;

	*gpu = (struct gpu){};
	snprintf(path, sizeof(path), "/dev/dri/renderD%u", node->render);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return diag_errno(diag, "cannot open %s", path);
	err = initialize(gpu, node, fd, diag);
	close(fd);
	return err;
}

int gpu_share(struct gpu *gpu, amdgpu_device_handle handle, struct diag *diag)
{
	int fd = amdgpu_device_get_fd(handle);
	struct gpu_list list;
	struct stat file;
	int err;

	*gpu = (struct gpu){};
	if (fstat(fd, &file))
		return diag_errno(diag, "the device's descriptor is unusable");
	err = gpu_list_all(&list, diag);
	if (err)
		return err;
	err = diag_fail(diag, ENODEV, "sysfs does not list the device; is /sys mounted?");
	vec_for_each(node, &list.nodes) {
		if (minor(file.st_rdev) == node->render || minor(file.st_rdev) == node->card)
			err = initialize(gpu, node, fd, diag);
	}
	vec_free(&list.nodes);
	if (!err && gpu->handle != handle) {
		gpu_close(gpu);
		return diag_fail(diag, EOPNOTSUPP,
				 "the device must come from amdgpu_device_initialize()");
	}
	return err;
}

void gpu_close(struct gpu *gpu)
{
	if (gpu->handle)
		amdgpu_device_deinitialize(gpu->handle);
	gpu->handle = NULL;
}

static int check_xccs(const struct gpu *gpu, struct diag *diag)
{
	char mode[16];

	if (!gpu->discovery.xcc_count || !gpu->discovery.pasid_table)
		return diag_fail(
			diag, EOPNOTSUPP,
			"sysfs has no ip_discovery table for GPU %u, so its XCCs (compute dies) cannot be found",
			gpu->node.index);
	/* Each partition gives out the same VMIDs, and we can read only one table of their owners. */
	if (gpu_read_attribute(&gpu->node, "current_compute_partition", mode, sizeof(mode)) &&
	    strcmp(mode, "SPX") != 0)
		return diag_fail(
			diag, EOPNOTSUPP,
			"GPU %u is split into partitions (%s), in which the module cannot tell whose a wave is",
			gpu->node.index, mode);
	return 0;
}

int gpu_check_drivable(const struct gpu *gpu, struct diag *diag)
{
	if (gpu->virtual_function)
		return diag_fail(
			diag, EOPNOTSUPP,
			"GPU %u is an SR-IOV virtual function, whose trace registers belong to the host",
			gpu->node.index);
	return gpu->device.target->cdna >= CDNA3 ? check_xccs(gpu, diag) : 0;
}

int gpu_check_traceable(const struct gpu *gpu, struct diag *diag)
{
	/* amdgpu runs a job on whichever XCC it likes, and has no stable pstate for these GPUs. */
	if (gpu->device.target->cdna >= CDNA3)
		return diag_fail(
			diag, EOPNOTSUPP,
			"GPU %u has several XCCs (compute dies), which the module can only sample",
			gpu->node.index);
	if (!chip_traces_are_known(gpu->device.target))
		return diag_fail(
			diag, EOPNOTSUPP,
			"GPU %u is a %s, whose traces and counters are not known yet; the module can only sample it",
			gpu->node.index, gpu->device.target->name);
	return gpu_check_drivable(gpu, diag);
}

/* When our context ends, amdgpu resets "high", "low", "manual" and "perf_determinism" to "auto". */
static int check_level_returns(const struct gpu *gpu, struct diag *diag)
{
	char level[32];

	if (!gpu_read_attribute(&gpu->node, "power_dpm_force_performance_level", level,
				sizeof(level)) ||
	    !strcmp(level, "auto") || starts_with(level, "profile_"))
		return 0;
	return diag_fail(
		diag, EOPNOTSUPP,
		"the performance level of GPU %u is \"%s\", which amdgpu would not restore after a trace",
		gpu->node.index, level);
}

int gpu_fix_clocks(const struct gpu *gpu, amdgpu_context_handle context, struct diag *diag)
{
	int err = check_level_returns(gpu, diag);

	if (err)
		return err;
	err = amdgpu_cs_ctx_stable_pstate(context, AMDGPU_CTX_OP_SET_STABLE_PSTATE,
					  AMDGPU_CTX_STABLE_PSTATE_PEAK, NULL);
	if (err == -EBUSY)
		return diag_fail(diag, EBUSY,
				 "another program has fixed the clocks of GPU %u, as profilers do",
				 gpu->node.index);
	if (err)
		return diag_fail(diag, -err, "cannot fix the clocks of GPU %u: %s", gpu->node.index,
				 strerror(-err));
	return 0;
}

static u64 sensor_hz(const struct gpu *gpu, u32 sensor)
{
	u32 mhz;

	return amdgpu_query_sensor_info(gpu->handle, sensor, sizeof(mhz), &mhz) ? 0
										: mhz * HZ_PER_MHZ;
}

struct gpu_clocks gpu_read_clocks(const struct gpu *gpu)
{
	struct gpu_clocks clocks = { .shader_hz = sensor_hz(gpu, AMDGPU_INFO_SENSOR_GFX_SCLK),
				     .memory_hz = sensor_hz(gpu, AMDGPU_INFO_SENSOR_GFX_MCLK) };
	u64 before = monotonic_ns();

	if (!amdgpu_query_info(gpu->handle, AMDGPU_INFO_TIMESTAMP, sizeof(clocks.timestamp),
			       &clocks.timestamp))
		clocks.time = before + (monotonic_ns() - before) / 2;
	return clocks;
}
