/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The ioctls of /dev/sqtrace. Opening it needs CAP_SYS_ADMIN. One open file serves one GPU, so
 * open it once for each.
 *
 *	Trace:	ATTACH, PIN each buffer, then for every window: ARM, submit the job, DISARM
 *	Sample:	ATTACH, SAMPLER, then READ_SAMPLES in a loop; alone or beside a trace
 *	Look:	ATTACH with SQTRACE_ATTACH_OBSERVE, SNAPSHOT
 *
 * The process that attaches is the owner. When it closes any descriptor of the file, or dies,
 * everything is undone. Once armed, the pinned buffers and the DRM file are not released until the
 * hardware has been seen to stop or the GPU is gone: if the stop cannot be verified at close, they
 * stay in quarantine until RECOVER. Disarm before unmapping a buffer or freeing the context.
 *
 * Every argument starts with its own size in bytes and has one layout for 32-bit and 64-bit
 * callers. Fields marked "later" were added to a structure's end: a caller whose size stops short
 * of them gets the effect of zeros. Fields marked "out" are ignored on entry and hold nothing after
 * an error, unless stated. Any ioctl can fail with:
 *
 *	EINVAL	size too small, unknown flag, non-zero reserved field, or value out of range
 *	E2BIG	size above 4096, or non-zero bytes past the fields that this module knows
 *	EFAULT	bad pointer
 *	ENOMEM	out of memory, or no room in the caller's address space for one page
 *	EINTR	a signal arrived; the call can be repeated
 *
 * and all but INFO, ATTACH and RECOVER with:
 *
 *	ENXIO	not attached
 *	EPERM	the caller is not the owner, or has called exec since it attached
 *	ENODEV	the GPU was unplugged
 *
 * A call that needs the GPU waits for a suspend to end. On Linux 6.12, but not yet on 6.1, it can
 * wait for a GPU reset too.
 */
#ifndef _UAPI_LINUX_SQTRACE_H
#define _UAPI_LINUX_SQTRACE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SQTRACE_ABI_VERSION 1

#define SQTRACE_MAX_XCCS 8    /* compute dies of a GPU, as on MI300 */
#define SQTRACE_MAX_ENGINES 8 /* shader engines (SE) of a GPU, or of one XCC */
#define SQTRACE_MAX_ARRAYS 2  /* shader arrays (SA, SH) of an engine */

/*
 * A shader array has two sides, each with room for 8 workgroup processors (WGP), and a register
 * bank names a WGP by its side and its place there. Only gfx10.1 uses the second side.
 */
#define SQTRACE_WGPS_PER_SIDE 8
#define SQTRACE_GFX10_1_WGPS_PER_SIDE 3

/*
 * The phase word is a __u32 in a pinned buffer, named by SQTRACE_PIN_STATUS. A job writes
 * SQTRACE_PHASE(window, phase) to it as it goes, where window differs from one job to the next.
 * A job's start and stop packets select register banks, and so do the module's reads. Hence the
 * module begins no read while the word is odd, and discards one during which the word changed.
 * A job should idle for some 100 us after writing an odd phase, to let a read in flight finish.
 * If a job is cut short, the owner writes an even phase itself.
 */
#define SQTRACE_PHASE_IDLE 0	 /* before the first job, and after the stop packets */
#define SQTRACE_PHASE_STARTING 1 /* before the start packets */
#define SQTRACE_PHASE_RUNNING 2	 /* after the start packets */
#define SQTRACE_PHASE_STOPPING 3 /* before the stop packets */
#define SQTRACE_PHASE_MASK 3
#define SQTRACE_PHASE(window, phase) ((window) << 2 | (phase))

enum sqtrace_state {
	SQTRACE_STATE_DETACHED = 0,
	SQTRACE_STATE_ATTACHED = 1,
	SQTRACE_STATE_ARMED = 2,
	/* Still armed, but the deadline or a suspend has stopped the hardware. DISARM is next. */
	SQTRACE_STATE_STOPPED = 3,
};

enum sqtrace_stop_cause {
	SQTRACE_STOP_NONE = 0,
	SQTRACE_STOP_DISARM = 1,
	SQTRACE_STOP_DEADLINE = 2,
	SQTRACE_STOP_SUSPEND = 3,
};

/**
 * struct sqtrace_info - SQTRACE_IOC_INFO: the module's limits and this file's state
 * @size: sizeof(struct sqtrace_info)
 * @abi_version: out: SQTRACE_ABI_VERSION; later versions only add
 * @max_pinned_bytes: out: cap on the memory pinned by all users together
 * @pinned_bytes: out: memory pinned now by all users together, quarantine included
 * @max_buffers: out: cap on the buffers pinned through one file
 * @max_deadline_ms: out: longest deadline that ARM accepts
 * @max_rate: out: highest rate that SAMPLER grants
 * @max_ring_samples: out: largest ring that SAMPLER grants
 * @quarantined: out: GPUs that wait for RECOVER
 * @state: out: enum sqtrace_state of this file
 * @stop_cause: out: enum sqtrace_stop_cause of the last attempt to stop since ARM
 * @stop_error: out: 0 if that stop was verified, else a positive errno of DISARM
 *
 * Never waits for the GPU, and has no errors of its own.
 */
struct sqtrace_info {
	__u32 size;
	__u32 abi_version;
	__aligned_u64 max_pinned_bytes;
	__aligned_u64 pinned_bytes;
	__u32 max_buffers;
	__u32 max_deadline_ms;
	__u32 max_rate;
	__u32 max_ring_samples;
	__u32 quarantined;
	__u32 state;
	__u32 stop_cause;
	__u32 stop_error;
};

/* Only SNAPSHOT is wanted. Works beside a recorder, and on a quarantined GPU. */
#define SQTRACE_ATTACH_OBSERVE (1U << 0)

#define SQTRACE_CAP_PIN (1U << 0)
#define SQTRACE_CAP_SNAPSHOT (1U << 1)
#define SQTRACE_CAP_SQTT (1U << 2) /* ARM with SQTRACE_ARM_SQTT */
#define SQTRACE_CAP_SPM (1U << 3)  /* ARM with SQTRACE_ARM_SPM */
#define SQTRACE_CAP_SAMPLER (1U << 4)

/**
 * struct sqtrace_attach - SQTRACE_IOC_ATTACH: bind this file to a GPU
 * @size: sizeof(struct sqtrace_attach)
 * @flags: SQTRACE_ATTACH_*
 * @drm_fd: the amdgpu node through which the jobs will be submitted
 * @regs_fd: that GPU's debugfs file amdgpu_regs, open for reading and writing, or -1
 * @gfxoff_fd: its amdgpu_gfxoff, open for writing; -1 if and only if @regs_fd is
 * @wave_fd: its amdgpu_wave, open for reading, or -1; needs @regs_fd
 * @gc_major: version of the graphics core (GC): 9 to 12
 * @gc_minor: as in GC 10.3
 * @engine_mask: a bit for each shader engine that is present; not 0
 * @capabilities: out: SQTRACE_CAP_*
 * @pasid_table: later: byte offset of the registers that give each VMID's PASID, by IP discovery:
 *	IH_VMID_0_LUT, or with @xcc_count ATC_VMID0_PASID_MAPPING. 0 means the former's usual place
 * @xcc_count: later: the XCCs to reach on GC 9.4.3 and up. 0 reaches the first or only one
 * @xcc_offsets: later: how many bytes each XCC's registers lie past those of a GPU without XCCs
 * @xcc_cus: later, out: for each XCC and engine, a bit for each CU that is not fused off. Bits
 *	above amdgpu's num_cu_per_sh mean nothing
 *
 * Keeps the GPU awake and out of GFXOFF until close, except during a suspend. The module takes its
 * own references, so the four descriptors may be closed afterwards. With no debugfs files, as under
 * lockdown, only PIN works and nothing is promised about stopping.
 *
 * With @xcc_count, @regs_fd is amdgpu_regs2, @wave_fd is amdgpu_gprwave, and @engine_mask is that
 * of one XCC. Nothing can then be armed, since a job cannot choose its XCC.
 *
 *	EALREADY	this file is attached
 *	EBADF		a descriptor is not open, is the wrong file or lacks the access mode
 *	EXDEV		a debugfs file belongs to another GPU
 *	EOPNOTSUPP	unknown GC version
 *	EBUSY		another file is attached to this GPU, other than to observe
 *	EUCLEAN		this GPU is in quarantine
 *	ENODEV		the GPU was unplugged
 *	EIO		the GPU does not wake, or its registers read as nonsense
 */
struct sqtrace_attach {
	__u32 size;
	__u32 flags;
	__s32 drm_fd;
	__s32 regs_fd;
	__s32 gfxoff_fd;
	__s32 wave_fd;
	__u32 gc_major;
	__u32 gc_minor;
	__u32 engine_mask;
	__u32 capabilities;
	__u32 pasid_table;
	__u32 xcc_count;
	__u32 xcc_offsets[SQTRACE_MAX_XCCS];
	__u16 xcc_cus[SQTRACE_MAX_XCCS][SQTRACE_MAX_ENGINES];
};

/* This buffer holds the phase word. */
#define SQTRACE_PIN_STATUS (1U << 0)

/**
 * struct sqtrace_pin - SQTRACE_IOC_PIN: keep a buffer in place until close
 * @size: sizeof(struct sqtrace_pin)
 * @flags: SQTRACE_PIN_*
 * @dmabuf_fd: a dma-buf exported by the attached GPU; may be closed afterwards
 * @phase_offset: with SQTRACE_PIN_STATUS, where the phase word is: a multiple of 4; else 0
 * @bytes: out: the buffer's size
 * @total_bytes: out: all that is pinned through this file
 *
 * Every job must list the pinned buffers that it uses: their fences are how a stop finds it.
 *
 *	EBADF		not a dma-buf
 *	EOPNOTSUPP	its exporter cannot pin, or this file only observes
 *	EXDEV		it belongs to another device
 *	EEXIST		it is pinned already, or there is a phase word already
 *	ENOSPC		over max_buffers or max_pinned_bytes
 *	EBUSY		armed
 *	other		the exporter's refusal to pin or map it
 */
struct sqtrace_pin {
	__u32 size;
	__u32 flags;
	__s32 dmabuf_fd;
	__u32 phase_offset;
	__aligned_u64 bytes;
	__aligned_u64 total_bytes;
};

#define SQTRACE_ARM_SQTT (1U << 0)
#define SQTRACE_ARM_SPM (1U << 1)
/*
 * With SQTRACE_ARM_SQTT: the trace is to see every process. No packet reaches gfx12's switch for
 * that, so the module holds it on until the stop. On older GPUs the job sets it.
 */
#define SQTRACE_ARM_ALL_VMID (1U << 2)

/**
 * struct sqtrace_arm - SQTRACE_IOC_ARM: announce that a job is about to start the hardware
 * @size: sizeof(struct sqtrace_arm)
 * @flags: SQTRACE_ARM_*, with at least one of SQTT and SPM: the units to watch over
 * @deadline_ms: 1 to max_deadline_ms; if still armed by then, the module stops the hardware
 * @reserved: 0
 *
 * Starts nothing. Costs a few register reads, and may be repeated after each DISARM. If a job on
 * the pinned buffers fails, as in a ring reset, the module switches the units off at once.
 *
 *	EOPNOTSUPP	the capability for a unit is missing
 *	ENOBUFS		nothing is pinned
 *	EALREADY	armed
 *	EBUSY		a unit is on already, or with SPM plain counters are: someone else profiles
 *	EIO		the registers cannot be read, or read as nonsense
 */
struct sqtrace_arm {
	__u32 size;
	__u32 flags;
	__u32 deadline_ms;
	__u32 reserved;
};

/**
 * struct sqtrace_engine_status - one shader engine's SQ_THREAD_TRACE_* registers, raw
 * @engine: which one
 * @control: MODE on gfx9, else CTRL
 * @status: STATUS
 * @status2: STATUS2; 0 before gfx10.3
 * @write_pointer: WPTR
 * @counter: CNTR on gfx9, else DROPPED_CNTR
 * @buffer_size: SIZE on gfx9, else BUF0_SIZE
 * @mask: MASK
 */
struct sqtrace_engine_status {
	__u32 engine;
	__u32 control;
	__u32 status;
	__u32 status2;
	__u32 write_pointer;
	__u32 counter;
	__u32 buffer_size;
	__u32 mask;
};

/**
 * struct sqtrace_snapshot - SQTRACE_IOC_SNAPSHOT: read the trace units' registers
 * @size: sizeof(struct sqtrace_snapshot)
 * @capacity: length of the array at @engines
 * @engines: pointer to struct sqtrace_engine_status[], filled in the order of engine_mask
 * @timestamp_ns: out: CLOCK_MONOTONIC
 * @count: out: engines filled in; after ENOSPC, the capacity needed
 * @phase: out: the phase word of whoever records on this GPU, or 0
 * @perfmon_control: out: CP_PERFMON_CNTL: SPM's state in bits 7:4, plain counters' in 3:0
 * @reserved: 0
 * @xcc: later: which XCC to read
 * @reserved2: later: 0
 *
 * Needs neither a pin nor a trace.
 *
 *	EOPNOTSUPP	no SQTRACE_CAP_SNAPSHOT
 *	ENOSPC		@capacity is too small
 *	EAGAIN		for some 50 ms, every try met a job's start or stop packets
 *	EIO		the registers cannot be read, or read as nonsense
 */
struct sqtrace_snapshot {
	__u32 size;
	__u32 capacity;
	__aligned_u64 engines;
	__aligned_u64 timestamp_ns;
	__u32 count;
	__u32 phase;
	__u32 perfmon_control;
	__u32 reserved;
	__u32 xcc;
	__u32 reserved2;
};

/**
 * struct sqtrace_disarm - SQTRACE_IOC_DISARM: see the hardware stopped, by force if need be
 * @size: sizeof(struct sqtrace_disarm)
 * @cause: out: enum sqtrace_stop_cause: DISARM, unless the deadline or a suspend came first
 * @forced: out: SQTRACE_ARM_SQTT and SQTRACE_ARM_SPM, for units that the module had to switch
 *	off since ARM; their data may be cut short
 * @count: out: entries of @engines filled in
 * @engines: out: the registers after the stop, in the order of engine_mask
 *
 * First waits for the jobs on the pinned buffers, until the deadline and for two seconds more.
 * Pins and the sampler are left as they are. After an error the file is still armed, and the
 * call may be repeated.
 *
 *	EALREADY	not armed
 *	ETIMEDOUT	a job is still pending
 *	EBUSY		a unit does not stop
 *	EIO		the registers cannot be reached, or read as nonsense
 */
struct sqtrace_disarm {
	__u32 size;
	__u32 cause;
	__u32 forced;
	__u32 count;
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
};

/**
 * struct sqtrace_sampler - SQTRACE_IOC_SAMPLER: start or stop probing wave slots at random
 * @size: sizeof(struct sqtrace_sampler)
 * @rate: probes per second; out: the rate granted. 0 stops, and the other fields are then ignored
 * @duty_percent: most of the time that probes may take, which wins over @rate: up to 50, or 0
 *	for 10; out: the limit in force
 * @ring_samples: the ring's length, or 0 for two seconds' worth; out: the length granted
 * @slots: wave slots of a SIMD, or 0 for the most that the generation has; out: the number used
 * @reserved: 0
 * @cu_mask: the compute units to probe, a bit each, as in amdgpu's cu_bitmap but indexed by the
 *	true engine: bits 15:0, not all 0, and only in engines of engine_mask. With xcc_count it
 *	applies to each XCC, less the CUs that are fused off there
 *
 * Needs neither a pin nor a job, and halts no wave. Probing may yet hang a GPU, above all while it
 * gates power: on an APU, hold a stable pstate meanwhile. The sampler outlasts DISARM and the
 * deadline, pauses during a suspend, and gives up at a reset. Stopping keeps the ring for
 * READ_SAMPLES, and is no error if nothing runs. Starting discards the old ring and its totals.
 *
 *	EOPNOTSUPP	no SQTRACE_CAP_SAMPLER
 *	EBUSY		started already, and not stopped since
 */
struct sqtrace_sampler {
	__u32 size;
	__u32 rate;
	__u32 duty_percent;
	__u32 ring_samples;
	__u32 slots;
	__u32 reserved;
	__u32 cu_mask[SQTRACE_MAX_ENGINES][SQTRACE_MAX_ARRAYS];
};

/* What a register gives when the hardware does not answer the read. */
#define SQTRACE_UNREADABLE 0xbebebeefU

/**
 * struct sqtrace_wave_sample - a wave that a probe found; 64 bytes
 * @pc: the program counter, 48 bits
 * @exec: the EXEC mask; a half that is SQTRACE_UNREADABLE is not known, and the high half means
 *	nothing for a 32-lane wave
 * @status: SQ_WAVE_STATUS
 * @pasid: the address space that held @vmid at that moment; 0 if none
 * @vmid: the wave's VMID
 * @engine: shader engine, within @xcc
 * @array: shader array
 * @cu: compute unit on gfx9, else workgroup processor
 * @simd: 0 to 3, within @cu
 * @slot: wave slot, within @simd
 * @xcc: 0 unless ATTACH had an xcc_count
 * @hw_id: SQ_WAVE_HW_ID on gfx9, else SQ_WAVE_HW_ID1
 * @hw_id2: SQ_WAVE_HW_ID2; 0 on gfx9
 * @phase: the phase word, or 0
 * @reserved2: 0
 * @timestamp_ns: CLOCK_MONOTONIC
 * @sequence: samples produced before this one, so a gap shows where the ring overflowed
 *
 * @pc, @exec, @hw_id and @timestamp_ns lie where ROCr's PC-sample records have them.
 */
struct sqtrace_wave_sample {
	__aligned_u64 pc;
	__aligned_u64 exec;
	__u32 status;
	__u32 pasid;
	__u8 vmid;
	__u8 engine;
	__u8 array;
	__u8 cu;
	__u8 simd;
	__u8 slot;
	__u16 xcc;
	__u32 hw_id;
	__u32 hw_id2;
	__u32 phase;
	__u32 reserved2;
	__aligned_u64 timestamp_ns;
	__aligned_u64 sequence;
};

/**
 * struct sqtrace_sampler_totals - what became of the probes since the sampler started
 * @probes: always @empty + @rejected + @overlapped + @produced
 * @empty: the slot held no wave
 * @rejected: the read failed or kept giving nonsense, or the wave's VMID kept changing hands
 * @overlapped: discarded, because the phase word changed meanwhile
 * @produced: samples: delivered, still in the ring, or dropped
 * @dropped: samples that found the ring full
 */
struct sqtrace_sampler_totals {
	__aligned_u64 probes;
	__aligned_u64 empty;
	__aligned_u64 rejected;
	__aligned_u64 overlapped;
	__aligned_u64 produced;
	__aligned_u64 dropped;
};

/**
 * struct sqtrace_read_samples - SQTRACE_IOC_READ_SAMPLES: take the oldest samples from the ring
 * @size: sizeof(struct sqtrace_read_samples)
 * @capacity: length of the array at @samples; 0 gets the totals alone
 * @samples: pointer to struct sqtrace_wave_sample[]
 * @timeout_ms: longest wait for @capacity samples or a half-full ring; 0 does not wait, and
 *	nor does a stopped sampler
 * @count: out: samples taken, perhaps 0
 * @totals: out
 * @unreadable: later, out: those of totals.rejected that found a wave, but never a sound record of
 *	it. Unlike the others, they may bias the profile
 *
 * Other ioctls go on while this one waits. ENODEV and EIO come only once the ring is empty.
 *
 *	ENODATA		the sampler was never started
 *	EIO		the sampler gave up, because of a reset or because amdgpu refused its reads
 */
struct sqtrace_read_samples {
	__u32 size;
	__u32 capacity;
	__aligned_u64 samples;
	__u32 timeout_ms;
	__u32 count;
	struct sqtrace_sampler_totals totals;
	__aligned_u64 unreadable;
};

/**
 * struct sqtrace_recover - SQTRACE_IOC_RECOVER: try again to stop every quarantined GPU
 * @size: sizeof(struct sqtrace_recover)
 * @flags: 0
 * @released: out, after an error too: GPUs that left quarantine
 * @remaining: out, after an error too: GPUs still in it
 *
 * Needs no ATTACH. If a GPU remains, fails as DISARM does: ETIMEDOUT, EBUSY or EIO.
 */
struct sqtrace_recover {
	__u32 size;
	__u32 flags;
	__u32 released;
	__u32 remaining;
};

/* The numbers hold no size, so that an argument can grow. */
#define SQTRACE_IOC_TYPE 0xB9
#define SQTRACE_IOC_INFO _IO(SQTRACE_IOC_TYPE, 0x40)
#define SQTRACE_IOC_ATTACH _IO(SQTRACE_IOC_TYPE, 0x41)
#define SQTRACE_IOC_PIN _IO(SQTRACE_IOC_TYPE, 0x42)
#define SQTRACE_IOC_ARM _IO(SQTRACE_IOC_TYPE, 0x43)
#define SQTRACE_IOC_SNAPSHOT _IO(SQTRACE_IOC_TYPE, 0x44)
#define SQTRACE_IOC_DISARM _IO(SQTRACE_IOC_TYPE, 0x45)
#define SQTRACE_IOC_SAMPLER _IO(SQTRACE_IOC_TYPE, 0x46)
#define SQTRACE_IOC_READ_SAMPLES _IO(SQTRACE_IOC_TYPE, 0x47)
#define SQTRACE_IOC_RECOVER _IO(SQTRACE_IOC_TYPE, 0x48)

#endif /* _UAPI_LINUX_SQTRACE_H */
