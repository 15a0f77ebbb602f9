/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * How tests drive the simulated GPU. The product never includes this.
 *
 * SIM_IOC_* go to SIM_CONTROL_PATH and name a GPU by its slot. SIM_DRM_* go to a render node, and
 * describe the work of the process that opened it. Layouts are the same for 32-bit callers.
 */
#ifndef SIM_CONTROL_H
#define SIM_CONTROL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SIM_CONTROL_PATH "/dev/gpu-sim"
#define SIM_MAX_GPUS 4
#define SIM_MAX_ENGINES 8
#define SIM_NAME_SIZE 16

#define SIM_PLUG_LOCKDOWN 0x1	    /* No register files in debugfs. */
#define SIM_PLUG_ISOLATION 0x2	    /* enforce_isolation reads 1 in sysfs. */
#define SIM_PLUG_SRIOV 0x4	    /* A virtual function: debugfs gives EPERM. */
#define SIM_PLUG_PARTITIONED 0x8    /* Each XCC is a compute partition of its own. */
#define SIM_PLUG_SMALL_VA 0x10	    /* The upper addresses end after 512 GiB, as on Raven 2. */
#define SIM_PLUG_HIGH_LEVEL 0x20    /* The user has set the performance level to "high". */
#define SIM_PLUG_NO_RINGS 0x40	    /* Kernel queues are off, so no job can be submitted. */
#define SIM_PLUG_FUSED_RB 0x80	    /* The first render backend is fused off. */
#define SIM_PLUG_SHARED_PIPES 0x100 /* Every context's compute jobs wait for the others'. */

struct sim_plug {
	char chip[SIM_NAME_SIZE]; /* A name in chips.c. */
	__u32 flags;
	__u32 slot; /* Out: the lowest one that was free. */
};

enum sim_fault_kind {
	/* Jobs stay queued. */
	SIM_FAULT_HOLD_JOBS,
	/* A job that has started a trace gets no further, and its fence stays pending. */
	SIM_FAULT_STALL_JOBS,
	/* amdgpu_regs and amdgpu_wave read all ones, or zeros. Either drops writes. */
	SIM_FAULT_ALL_ONES,
	SIM_FAULT_ALL_ZEROS,
	/* The value is the errno that every debugfs file, or dma_buf_pin(), fails with. */
	SIM_FAULT_DEBUGFS_ERROR,
	SIM_FAULT_PIN_ERROR,
	/* A wave that amdgpu_wave finds is its process's last, and the VMID is free at once. */
	SIM_FAULT_LAST_WAVE,
	/* While a unit is on, a packet's write to memory takes this many times as long. */
	SIM_FAULT_SLOW_WRITES,
	/* Someone else's plain counters are running. Touching their state is a violation. */
	SIM_FAULT_COMPETING_COUNTERS,
	/* The percentage of a wave's words that are unreadable. Real, so it starts out at 15. */
	SIM_FAULT_GARBAGE,
	/* For the rest, the value is a mask of shader engines. */
	/* A unit that is switched off stays BUSY and goes on writing. */
	SIM_FAULT_STUCK_BUSY,
	SIM_FAULT_WRITE_ERROR,
	SIM_FAULT_NEVER_WRITTEN,
	SIM_FAULT_WILD_POINTER,
	/* Someone else's trace is running. Touching it is a violation. */
	SIM_FAULT_COMPETING_TRACER,
	SIM_FAULT_KINDS
};

/*
 * A value of 0 clears the fault. ALL_ONES to LAST_WAVE let @skip calls through and then spoil
 * @times calls, or all of them if that is 0.
 */
struct sim_fault {
	__u32 slot;
	__u32 kind;
	__u32 value;
	__u32 skip;
	__u32 times;
};

/* Cuts jobs short but leaves the registers, and so a running trace, as they are. */
#define SIM_RESET_RINGS_ONLY 0x1
/* The reset goes on for half a second after the call, and debugfs must be left alone meanwhile. */
#define SIM_RESET_LASTING 0x2

struct sim_reset {
	__u32 slot;
	__u32 flags;
};

/* What a tracer must put back before it goes. */
#define SIM_CHANGED_SQTT 0x001
#define SIM_CHANGED_SPM 0x002
#define SIM_CHANGED_SQG_EVENTS 0x004
#define SIM_CHANGED_CLOCK_GATING 0x008
#define SIM_CHANGED_ALL_VMID 0x010
#define SIM_CHANGED_BANK 0x020
#define SIM_CHANGED_VETOES 0x040
#define SIM_CHANGED_PSTATE 0x080
#define SIM_CHANGED_PINS 0x100
#define SIM_CHANGED_PM 0x200
#define SIM_CHANGED_VMID 0x400

struct sim_state {
	__u32 slot; /* In. */
	char chip[SIM_NAME_SIZE];
	char pci_address[SIM_NAME_SIZE];
	__u32 card;	  /* N of /dev/dri/cardN and of /sys/kernel/debug/dri/N */
	__u32 render;	  /* N of /dev/dri/renderDN */
	__u32 gc_version; /* major << 16 | minor << 8 | revision */
	__u32 engines;	  /* Mask of the shader engines that are not fused off. */

	__u32 changed; /* SIM_CHANGED_* */
	__u32 sqtt_on; /* Mask of the engines that are on or still BUSY. */
	__u32 spm_on;
	__u32 pins;
	__u32 vetoes; /* Taken through amdgpu_gfxoff. */
	__u32 pstate; /* AMDGPU_CTX_STABLE_PSTATE_* */
	__u32 pm_references;
	__u32 reserved_vmids;
	__u32 files;	    /* Open DRM files. */
	__u32 jobs;	    /* Queued or running. */
	__u32 stalled_jobs; /* Waiting because of HOLD_JOBS or STALL_JOBS. */
	__u32 workloads;    /* Files that have waves running. */
	__u32 tapes;	    /* Tapes that wait for a window. */

	/* Totals since the GPU was plugged in. */
	__u32 windows;	  /* Thread traces that have ended. */
	__u32 wave_reads; /* Less those that repeat a spoilt one. */
	__u32 debugfs_calls;
	__u32 resets;
};

enum sim_violation {
	/* A packet or a running unit reached memory that is unmapped, unlisted or released. */
	SIM_VIOLATION_MEMORY,
	/* The graphics core was accessed with neither a GFXOFF veto nor a stable pstate. */
	SIM_VIOLATION_NO_VETO,
	/* A wait that can never pass, or a job that outlasts amdgpu's time-out. */
	SIM_VIOLATION_HANG,
	/* A packet that is malformed, unknown, or not allowed on its ring. */
	SIM_VIOLATION_PACKET,
	/* Such as a start by MMIO, a veto dropped twice, or tampering with another's trace. */
	SIM_VIOLATION_MISUSE,
	/* Something was left changed at an audit, or a unit was on at suspend. */
	SIM_VIOLATION_STATE,
	SIM_VIOLATION_KINDS
};

/* These cover every GPU, unplugged ones too. The kernel log says what each violation was. */
struct sim_verdict {
	__u32 violations[SIM_VIOLATION_KINDS];
	__u32 pins;
	__u32 buffers;
	__u32 files;
};

#define SIM_IOC_PLUG _IOWR('G', 0xe0, struct sim_plug)
/* The argument is the slot itself. Returns when the driver's remove has. */
#define SIM_IOC_UNPLUG _IO('G', 0xe1)
#define SIM_IOC_FAULT _IOW('G', 0xe2, struct sim_fault)
#define SIM_IOC_RESET _IOW('G', 0xe3, struct sim_reset)
/* ENODEV for an empty slot. */
#define SIM_IOC_STATE _IOWR('G', 0xe4, struct sim_state)
#define SIM_IOC_VERDICT _IOR('G', 0xe5, struct sim_verdict)
/* The same, and zeroes the violations: for a test that provoked them. */
#define SIM_IOC_FORGIVE _IOR('G', 0xe6, struct sim_verdict)
/* Waits for jobs to end, then counts a violation for each GPU whose state is changed. */
#define SIM_IOC_AUDIT _IO('G', 0xe7)

/* The tape counts as the work of whoever traces next, so it needs no all-VMID bit. */
#define SIM_TAPE_ANY_PROCESS 0x1

/*
 * Raw trace bytes for each engine, which are played into the next window that sees them. Streams in
 * an RDNA chip's own format obey each unit's masks, and engines without one get their dispatches.
 */
struct sim_tape {
	__u64 data[SIM_MAX_ENGINES];
	__u32 size[SIM_MAX_ENGINES];
	__u32 flags;
	__u32 pad;
};

struct sim_pc {
	__u64 pc;
	__u32 weight;
	__u32 pad;
};

/* Replaces what amdgpu_wave shows of this process. A count of 0 means no waves. */
struct sim_waves {
	__u64 pcs; /* Array of struct sim_pc. */
	__u32 count;
	__u32 share; /* Percent of the wave slots; scaled down if all shares pass 100. */
};

struct sim_progress {
	__u32 tapes_left; /* Not yet played into a window that has ended. */
	__u32 samples;	  /* Wave reads that found this process. */
	__u32 engines;	  /* As in struct sim_state, */
	__u32 gc_version; /* and this too. */
};

/* Driver-private DRM ioctls, far above amdgpu's own. */
#define SIM_DRM_TAPE _IOW('d', 0x90, struct sim_tape)
#define SIM_DRM_WAVES _IOW('d', 0x91, struct sim_waves)
#define SIM_DRM_PROGRESS _IOR('d', 0x92, struct sim_progress)

#endif
