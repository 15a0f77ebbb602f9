/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A simulated AMD GPU, for tests only.
 *
 * One mutex per GPU covers all its state. It nests inside the buffers' reservation locks, and user
 * memory is never touched under it. A running job holds it except while it sleeps.
 */
#ifndef SIM_H
#define SIM_H

#include <linux/bitfield.h>
#include <linux/kref.h>
#include <linux/mutex.h>
#include <linux/pci.h>
#include <linux/version.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include <drm/amdgpu_drm.h>
#include <drm/drm_device.h>
#include <drm/drm_file.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>

#include "chips.h"
#include "control.h"

/* The simulator is built for Debian's 6.1 and 6.12, and follows the amdgpu of each. */
#define SIM_OLD_KERNEL (LINUX_VERSION_MAJOR == 6 && LINUX_VERSION_PATCHLEVEL == 1)

#define SIM_VA_MASK GENMASK_ULL(47, 0)
#define SIM_REGISTER_BYTES 0x40000
#define SIM_BANKED_BYTES 0x60
#define SIM_MUXSEL_DWORDS 2048
#define SIM_SPM_BLOCKS 4
#define SIM_SPM_SELECTS 8
#define SIM_ARRAYS 2
#define SIM_INSTANCES 64
#define SIM_VMIDS 16
#define SIM_GFX_RING 0
#define SIM_COMPUTE_RINGS 4
#define SIM_RINGS (1 + SIM_COMPUTE_RINGS)
/* The hardware has two queues for each of the compute rings that a context sees. */
#define SIM_QUEUES (SIM_RINGS + SIM_COMPUTE_RINGS)
#define SIM_MAX_GFX_IBS 192
#define SIM_MAX_COMPUTE_IBS 125
#define SIM_ALL_ENGINES (-1)
#define SIM_MAX_XCCS 8
#define SIM_WAVE_DWORDS 32
/* Where blocks of registers begin, in dwords as in IP discovery. */
#define SIM_USUAL_IH_BASE 0x10a0
#define SIM_ATHUB_BASE 0xc20
#define SIM_XCC_STRIDE 0x10000

#define GB_ADDR_CONFIG 0x98f8
#define GRBM_GFX_INDEX 0x30800
#define CP_PERFMON_CNTL 0x36020

struct sim_bo {
	struct drm_gem_object gem;
	struct xarray pages; /* Filled as they are touched. */
	bool always_valid;
	u32 pins;
};

struct sim_mapping {
	struct list_head node;
	struct sim_client *client;
	struct sim_bo *bo;
	u64 va, size, offset;
	bool writable;
	bool unmapped; /* It lives on for the jobs up to @last_job. */
	u64 last_job;
};

/* An open DRM file, with its GPU address space. Its jobs may outlive the file. */
struct sim_client {
	struct kref ref;
	struct sim_gpu *gpu;
	u32 pasid;
	bool reserved_vmid;
	struct list_head mappings;
	struct xarray contexts;
	struct xarray bo_lists;

	struct sim_pc *pcs; /* With running totals for weights. */
	u32 pc_count, share, samples;
};

struct sim_bo_list {
	u32 count;
	struct drm_gem_object **objects;
};

struct sim_ib {
	u64 va;
	u32 dwords;
};

struct sim_job {
	struct work_struct work;
	struct list_head node;
	struct sim_client *client;
	struct dma_fence *fence;
	struct xarray dependencies;
	struct sim_bo_list bos;
	struct sim_bo *user_fence;
	u32 user_fence_offset;
	u32 ring, context;
	u32 xcc_bit; /* Of the XCC that runs it, if there are several. */
	u64 serial;
	bool reserved_vmid;
	int error;

	/* Modelled time, in CLOCK_MONOTONIC nanoseconds. */
	u64 started, time, last_sleep;
	struct sim_mapping *recent;
	u32 ib_count;
	struct sim_ib ibs[SIM_MAX_GFX_IBS];
};

/* Where a unit writes. The mapping is NULL once it is gone. */
struct sim_target {
	struct sim_mapping *mapping;
	u64 va, size;
	u32 pasid;
};

struct sim_sqtt_unit {
	u32 registers[SIM_BANKED_BYTES / 4];
	struct sim_target target;
	bool on, stuck, finish_pending, finished, full, failed;
	u32 start, wptr, produced; /* In units of 32 bytes. */
};

struct sim_spm_unit {
	u32 global_muxsel[SIM_MUXSEL_DWORDS];
	u32 engine_muxsel[SIM_MAX_ENGINES][SIM_MUXSEL_DWORDS];
	u32 selects[SIM_SPM_BLOCKS][SIM_MAX_ENGINES][SIM_ARRAYS][SIM_INSTANCES][SIM_SPM_SELECTS];
	struct sim_target target;
	bool on;
	u64 started;
};

/* What a reset clears. */
struct sim_hardware {
	u32 registers[SIM_REGISTER_BYTES / 4];
	struct sim_sqtt_unit sqtt[SIM_MAX_ENGINES];
	struct sim_spm_unit spm;
	bool tracing_waves;
};

/* A wave slot, as amdgpu's files name it. From gfx10, @instance picks the SIMD too. */
struct sim_slot {
	u32 xcc, engine, array, instance, simd, slot;
};

struct sim_wave {
	struct sim_slot where;
	u32 vmid;
	u64 pc;
};

struct sim_gpu {
	struct drm_device drm;
	const struct sim_chip *chip;
	u32 flags; /* SIM_PLUG_* */
	int idle_pm_references;
	struct workqueue_struct *rings[SIM_QUEUES];
	wait_queue_head_t changed; /* Jobs, faults. */
	u32 xcc_count; /* Or 0. The simulated KFD has a struct sim_gpu for each XCC instead. */
	struct sim_discovery *discovery;

	struct mutex lock; /* Everything below. */
	bool gone;
	struct sim_hardware *hw;
	struct sim_fault faults[SIM_FAULT_KINDS];
	struct list_head jobs;
	u64 last_job;
	struct list_head tapes;
	struct sim_client *vmids[SIM_VMIDS]; /* Those with waves. */
	struct sim_wave misread; /* The last wave read, if its record was spoilt; else VMID 0. */
	u32 garbage_turn;
	u64 reset_ends;	    /* Of a lasting reset, in CLOCK_MONOTONIC nanoseconds. */
	u32 calls_in_reset; /* To debugfs. */
	struct sim_context *pstate_owner;
	bool level_lost; /* A stable pstate ends in "auto", whatever level the user had set. */
	struct sim_state state; /* The counters; sim_judge_state() works out the rest. */
};

/* Who accesses a register: a job, or the host if that is NULL. */
struct sim_access {
	struct sim_gpu *gpu;
	struct sim_job *job;
	int engine;
};

static inline struct sim_gpu *to_sim_gpu(struct drm_device *drm)
{
	return container_of(drm, struct sim_gpu, drm);
}

static inline struct sim_bo *to_sim_bo(struct drm_gem_object *object)
{
	return container_of(object, struct sim_bo, gem);
}

/* In 48 bits. amdgpu keeps the top for itself. */
static inline u64 sim_va_end(const struct sim_gpu *gpu)
{
	return (gpu->flags & SIM_PLUG_SMALL_VA ? BIT_ULL(47) + BIT_ULL(39) : BIT_ULL(48)) - SZ_2M;
}

/* A register that is not banked, with no side effect. */
static inline u32 *sim_register(struct sim_gpu *gpu, u32 address)
{
	return &gpu->hw->registers[address / 4];
}

/* Two of an MI300 XCC's 40 CUs are fused off, and not the same ones in each. */
static inline u32 sim_cu_mask(const struct sim_gpu *gpu, u32 xcc, u32 engine)
{
	u32 count = gpu->chip->cus_per_array;
	bool lacks_one = gpu->xcc_count && (xcc + engine) % 2;

	return (BIT(count) - 1) & ~(lacks_one ? BIT((xcc + 3 * engine) % count) : 0);
}

/* FIELD_GET() for a mask from a table. */
static inline u32 sim_field(u32 mask, u32 value)
{
	return (value & mask) >> __ffs(mask);
}

/* bus.c */
extern struct mutex sim_slots_lock;
int sim_bus_plug(struct sim_plug *plug);
int sim_bus_unplug(u32 slot);
struct sim_gpu *sim_bus_gpu(u32 slot);
int sim_bus_bind(struct pci_dev *pdev, struct sim_gpu *gpu);
void sim_bus_unbind(struct pci_dev *pdev);

/* context.c */
drm_ioctl_t sim_ioctl_ctx, sim_ioctl_wait_cs;
int sim_context_init_fence(struct sim_job *job, u32 id);
struct dma_fence *sim_context_fence(struct sim_client *client, u32 id, u32 ip, u32 ring, u64 seq);
void sim_context_free_all(struct sim_client *client);
int sim_ring_index(u32 ip, u32 ring);

/* debugfs.c */
void sim_debugfs_init(struct sim_gpu *gpu);
void sim_need_power(struct sim_gpu *gpu, const char *what);
bool sim_is_unreachable(struct sim_gpu *gpu, u32 *value);

/* driver.c */
extern struct pci_driver sim_pci_driver;
void sim_client_put(struct sim_client *client);

/* gem.c */
drm_ioctl_t sim_ioctl_gem_create, sim_ioctl_gem_mmap, sim_ioctl_gem_wait_idle;
int sim_bo_copy(struct sim_bo *bo, u64 offset, void *data, size_t size, bool write);

/* info.c */
drm_ioctl_t sim_ioctl_info;
u64 sim_gpu_clock(const struct sim_gpu *gpu, u64 ns);
u32 sim_available_rings(const struct sim_gpu *gpu, u32 ip);

/* judge.c */
extern atomic_t sim_pins, sim_buffers, sim_files;
__printf(3, 4) void sim_violation(struct sim_gpu *gpu, enum sim_violation kind, const char *format,
				  ...);
void sim_judge_verdict(struct sim_verdict *verdict, bool forgive);
void sim_judge_state(struct sim_gpu *gpu, struct sim_state *state);
void sim_judge_audit(struct sim_gpu *gpu);
void sim_judge_unmap(struct sim_mapping *mapping);
void sim_judge_unpin(struct sim_gpu *gpu, struct sim_bo *bo);
void sim_fault_set(struct sim_gpu *gpu, const struct sim_fault *fault);
u32 sim_fault_take(struct sim_gpu *gpu, enum sim_fault_kind kind);

/* kfd.c */
void sim_kfd_remove(void);

/* pm4.c */
int sim_pm4_run(struct sim_job *job, struct sim_ib ib);

/* registers.c */
void sim_registers_reset(struct sim_gpu *gpu);
u32 sim_register_read(const struct sim_access *access, u32 address);
void sim_register_write(const struct sim_access *access, u32 address, u32 value);
int sim_selected_engine(struct sim_gpu *gpu);

/* ring.c */
void sim_job_queue(struct sim_job *job);
void sim_job_free(struct sim_job *job);
int sim_job_spend(struct sim_job *job, u64 ns);
int sim_job_stall(struct sim_job *job);
bool sim_has_jobs(const struct sim_client *client, u64 up_to);
void sim_reset(struct sim_gpu *gpu, u32 flags);
void sim_rings_drain(struct sim_gpu *gpu);

/* spm.c */
void sim_spm_write(const struct sim_access *access, u32 address, u32 value);

/* sqtt.c */
bool sim_sqtt_is_banked(const struct sim_gpu *gpu, u32 address);
u32 sim_sqtt_read(struct sim_gpu *gpu, int engine, u32 address);
void sim_sqtt_write(const struct sim_access *access, int engine, u32 address, u32 value);
u32 sim_sqtt_engines_on(const struct sim_gpu *gpu);
void sim_sqtt_enable(struct sim_gpu *gpu);
void sim_sqtt_finish(struct sim_gpu *gpu);
void sim_sqtt_unstick(struct sim_gpu *gpu);
void sim_sqtt_end_window(struct sim_gpu *gpu);

/* submit.c */
drm_ioctl_t sim_ioctl_bo_list, sim_ioctl_cs;
void sim_bo_list_clear(struct sim_bo_list *list);
void sim_bo_lists_free(struct sim_client *client);

/* sysfs.c */
extern const struct attribute_group *sim_sysfs_groups[];
int sim_discovery_add(struct sim_gpu *gpu);
void sim_discovery_remove(struct sim_gpu *gpu);

/* vm.c */
drm_ioctl_t sim_ioctl_gem_va, sim_ioctl_vm;
void sim_vm_unmap_bo(struct sim_client *client, struct sim_bo *bo);
void sim_vm_reap(struct sim_client *client);
void sim_vm_release_vmid(struct sim_client *client);
int sim_vm_copy(struct sim_job *job, u64 va, void *data, size_t size, bool write);
void sim_target_aim(struct sim_target *target, struct sim_job *job, u64 va, u64 size);
int sim_target_write(const struct sim_target *target, u64 offset, void *data, size_t size);

/* tokens.c */
struct sim_stream {
	u8 *data;
	u32 size;
};

bool sim_tokens_fit(const struct sim_sqtt_layout *layout, const struct sim_stream *stream);
u64 sim_tokens_header(const struct sim_sqtt_layout *layout, u32 mask);
int sim_tokens_trace(const struct sim_stream *input, u64 header, u32 token_mask,
		     struct sim_stream *output);
int sim_tokens_without_waves(const struct sim_stream *input, struct sim_stream *output);

/* wave.c */
void sim_wave_read(struct sim_gpu *gpu, const struct sim_slot *where, u32 record[SIM_WAVE_DWORDS]);

/* xcc.c */
u32 sim_xcc_register_read(const struct sim_access *access, u32 bank_xcc, u32 address);

/* workload.c */
struct sim_queued_tape {
	struct list_head node;
	struct sim_client *client;
	struct sim_stream streams[SIM_MAX_ENGINES];
	struct sim_stream idle; /* For the engines that have none: dispatches reach them too. */
	bool any_process, playing;
};

drm_ioctl_t sim_ioctl_tape, sim_ioctl_waves, sim_ioctl_progress;
struct sim_queued_tape *sim_tape_play(struct sim_gpu *gpu, u32 pasid, bool all_vmids);
void sim_tape_eject(struct sim_gpu *gpu);
bool sim_wave_pick(struct sim_gpu *gpu, u32 *vmid, u64 *pc);
void sim_workload_end(struct sim_client *client);

#endif
