/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What differs between GPU generations. Registers are byte offsets, as amdgpu_regs takes them. */
#ifndef SQTRACE_CHIP_H
#define SQTRACE_CHIP_H

#include <linux/bits.h>
#include <linux/types.h>

/* The same from gfx9 to gfx12. */
#define GB_ADDR_CONFIG 0x98f8
#define CP_PERFMON_CNTL 0x36020
#define PERFMON_STATE GENMASK(3, 0)
#define SPM_PERFMON_STATE GENMASK(7, 4)
#define PERFMON_COUNTING 1
#define SQTRACE_VMIDS 16
#define SQ_WAVE_STATUS_VALID BIT(16)

/* Where every known chip has it. From gfx11 only IP discovery can say for certain. */
#define IH_VMID_0_LUT 0x4280
#define VMID_PASID GENMASK(15, 0)
#define ATC_MAPPING_VALID BIT(31)

/* On gfx9, the CUs of an array that fuses and the driver have switched off. */
#define CC_GC_SHADER_ARRAY_CONFIG 0x89bc
#define GC_USER_SHADER_ARRAY_CONFIG 0x89c0
#define INACTIVE_CUS GENMASK(31, 16)

/* Some bits of a register. Offset 0 means that the generation lacks it. */
struct sqtrace_field {
	u32 reg;
	u32 mask;
};

/*
 * Settings that a job turns on besides the units themselves. One that is cut short leaves them on.
 */
enum sqtrace_switch {
	SQTRACE_SWITCH_SQG_EVENTS,
	SQTRACE_SWITCH_CLOCK_INHIBIT,
	SQTRACE_SWITCH_ALL_VMID,
	SQTRACE_SWITCH_COUNT
};

/* SQ_THREAD_TRACE_*, of which each shader engine has a set. */
struct sqtrace_sqtt_regs {
	struct sqtrace_field mode;
	struct sqtrace_field busy;
	u32 status2;
	u32 write_pointer;
	u32 counter;
	u32 buffer_size;
	u32 mask;
};

/* The leading dwords of a record of amdgpu_wave. */
enum sqtrace_wave_word {
	WAVE_FORMAT,
	WAVE_STATUS,
	WAVE_PC_LO,
	WAVE_PC_HI,
	WAVE_EXEC_LO,
	WAVE_EXEC_HI,
	WAVE_HW_ID,
	WAVE_HW_ID2,
	WAVE_WORDS
};

struct sqtrace_wave_layout {
	/* Masks in the hardware id. @engine has only the bits that every chip has. */
	u32 slot, simd, cu, array, engine;
	/* The last word of the hardware id, which holds the VMID. */
	enum sqtrace_wave_word vmid_word;
	u32 vmid;
};

struct sqtrace_chip {
	u32 major, first_minor, last_minor;
	bool has_spm;
	struct sqtrace_sqtt_regs sqtt;
	struct sqtrace_field switches[SQTRACE_SWITCH_COUNT];
	const struct sqtrace_wave_layout *wave;
	u32 wave_format;
	u32 wave_slots;
	/* From gfx10, where CUs pair up as workgroup processors (WGP); else 0. */
	u32 wgps_per_side;
};

const struct sqtrace_chip *sqtrace_chip_find(u32 major, u32 minor);

#endif
